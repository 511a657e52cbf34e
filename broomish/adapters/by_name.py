"""Recognises another library's classes by their names, so that we need not import them."""

from __future__ import annotations

import abc
import functools
from collections.abc import Callable, Mapping
from typing import Any


def is_from(kind: type, package: str) -> bool:
    return kind.__module__.startswith(f"{package}.")


@functools.cache
def classes_named(package: str, *names: str) -> type:
    """A stand-in for these classes, to register a verb's method for. A subclass is not one."""

    def is_one(cls: type, kind: type) -> bool:
        return kind.__name__ in names and is_from(kind, package)

    members = {"__subclasshook__": classmethod(is_one), "package": package, "names": names}
    return abc.ABCMeta(f"{package}'s results", (), members)


def by_name(
    package: str, methods: Mapping[str, Callable[..., Any]]
) -> dict[Any, Callable[..., Any]]:
    """Entries for the registry, from each class's name and its method."""
    return {
        classes_named(package, *(name for name in methods if methods[name] is method)): method
        for method in dict.fromkeys(methods.values())
    }
