"""The result of a hypothesis test."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from broomish.core.checks import choose
from broomish.core.verbs import Pipeable
from broomish.inputs.caller import variable_name
from broomish.text import layout
from broomish.text.numerals import format_number, format_numbers
from broomish.text.p_values import format_p_values

_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


@dataclass(frozen=True, repr=False)
class HypothesisTest(Pipeable):
    """The result of a test. R: an ``htest``."""

    method: str
    data_name: str
    statistic_name: str
    statistic: float
    p_value: float
    parameters: Mapping[str, float] = field(default_factory=dict)
    estimates: Mapping[str, float] = field(default_factory=dict)
    null_values: Mapping[str, float] = field(default_factory=dict)
    alternative: str | None = None
    conf_int: tuple[float, float] | None = None
    conf_level: float = 0.95

    @property
    def parameter(self) -> Any:
        return _component(self.parameters)

    @property
    def estimate(self) -> Any:
        return _component(self.estimates)

    @property
    def null_value(self) -> Any:
        return _component(self.null_values)

    def __getitem__(self, name: str) -> Any:
        names = [*vars(self), "parameter", "estimate", "null_value"]
        return getattr(self, choose("component", name.replace(".", "_"), names))

    def result_line(self) -> str:
        (p_value,) = format_p_values([self.p_value], 4)
        values = {self.statistic_name: self.statistic, **self.parameters}
        parts = [f"{name} = {format_number(value, 5)}" for name, value in values.items()]
        return ", ".join([*parts, f"p-value {'' if p_value.startswith('<') else '= '}{p_value}"])

    def __repr__(self) -> str:
        text = f"\n\t{self.method}\n\ndata:  {self.data_name}\n"
        text += f"{textwrap.fill(self.result_line(), 71)}\n"
        for name, value in self.null_values.items():
            relation = f"{_RELATIONS[self.alternative or 'two.sided']} {format_number(value)}"
            text += f"alternative hypothesis: true {name} is {relation}\n"
        if self.conf_int is not None:
            text += f"{format_number(100 * self.conf_level)} percent confidence interval:\n"
            text += f" {' '.join(format_numbers(self.conf_int))}\n"
        if self.estimates:
            cells = format_numbers(self.estimates.values())
            text += f"sample estimates:\n{layout.named_vector(list(self.estimates), cells)}"
        return text


def _component(values: Mapping[str, float]) -> Any:
    """None, the one number, or a Series of several."""
    return pd.Series(values) if len(values) > 1 else next(iter(values.values()), None)


def name_of(sample: Any, default: str) -> str:
    """What the printout calls a sample: its variable, or its column."""
    column = getattr(sample, "name", None)
    return variable_name(sample) or (column if isinstance(column, str) and column else default)
