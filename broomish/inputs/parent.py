"""The frame from which an expression such as ``d.dropna()`` made a model's data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from broomish.core.errors import BroomishError
from broomish.inputs.caller import Binding, binding_named, caller_variables, names_in_call


class Parent(NamedTuple):
    """R would evaluate the expression again. We cannot, but can tell when that would matter."""

    binding: Binding
    then: pd.DataFrame  # a shallow copy

    @classmethod
    def of_call(cls) -> Parent | None:
        variables = caller_variables()
        for name in names_in_call():
            if isinstance(frame := variables.get(name), pd.DataFrame):
                return cls(binding_named(name), frame.copy(deep=False))
        return None

    def require_same(self, names: Iterable[str]) -> None:
        if not isinstance(now := self.binding.value(), pd.DataFrame):
            return
        for name in names:
            if name in now and not (name in self.then and now[name].equals(self.then[name])):
                raise BroomishError(
                    f"The model's data was made from {self.binding.name}, whose {name!r} has "
                    "changed since. Say which is meant: give update() data= with the same "
                    "expression, or data=m.data for the frame that was fitted."
                )
