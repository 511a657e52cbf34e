"""`functools.singledispatch`, with methods that are looked up when a type is first met."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

Result = TypeVar("Result")


class Dispatcher(Generic[Result]):
    """A function that is open to new types. The one that it wraps answers for any other."""

    find_methods: ClassVar[Callable[[str, type | None], Mapping[Any, Callable[..., Any]]]]
    """The package sets this to the registry's, which is in a layer above."""

    def __init__(self, default: Callable[..., Result]) -> None:
        self._methods, self._name = functools.singledispatch(default), default.__name__
        self._met: set[type] = set()
        self.default, self.register = default, self._methods.register
        functools.update_wrapper(self, default)

    def __call__(self, x: Any, *args: Any, **kwargs: Any) -> Result:
        return self.dispatch(type(x))(x, *args, **kwargs)

    def dispatch(self, kind: type) -> Callable[..., Result]:
        if kind not in self._met:
            self._load(kind)
            self._met.add(kind)
        return self._methods.dispatch(kind)

    def kinds(self) -> list[type]:
        """All that have a method of their own."""
        self._load(None)
        return [kind for kind in self._methods.registry if kind is not object]

    def _load(self, kind: type | None) -> None:
        for own, method in Dispatcher.find_methods(self._name, kind).items():
            if own not in self._methods.registry:  # a user's own method comes first
                self.register(own, method)
