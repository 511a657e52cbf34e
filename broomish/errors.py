"""The root error and warning, and the checks that word them alike everywhere."""

from __future__ import annotations

import contextlib
import difflib
import functools
import inspect
import itertools
import math
import numbers
import os
import sys
import warnings
from collections.abc import Callable, Collection, Iterable
from types import FrameType
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd

P = ParamSpec("P")
T = TypeVar("T")

# Libraries stand between the user and us in df.pipe(), decorators and cached properties.
_NOT_THE_USERS = (
    *(os.path.dirname(path) + os.sep for path in (__file__, pd.__file__, np.__file__)),
    functools.__file__,
    contextlib.__file__,
)


class BroomishError(ValueError):
    """Input that broomish cannot use. The message names the cause and the remedy."""


class KeywordError(BroomishError, TypeError):
    """An unknown keyword argument, which Python code expects to be a TypeError."""


class BroomishWarning(UserWarning):
    """A result that stands, but may not be what was meant."""


def user_frame() -> tuple[FrameType, int]:
    """The nearest frame of the user's own code, and its distance from our caller."""
    frame, depth = sys._getframe(1), 0
    while frame.f_back and frame.f_code.co_filename.startswith(_NOT_THE_USERS):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def warn(message: str) -> None:
    """Warn at the user's line, however deep the cause was found."""
    warnings.warn(message, BroomishWarning, stacklevel=user_frame()[1] + 1)


def listing(values: Iterable[object], most: int = 5) -> str:
    """The first few values, as Python would write them."""
    first = [getattr(v, "item", lambda v=v: v)() for v in itertools.islice(values, most + 1)]
    return ", ".join(map(repr, first[:most])) + (", ..." if len(first) > most else "")


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is most likely a slip for."""

    def loosely(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    candidates = {loosely(candidate): candidate for candidate in known}
    close = difflib.get_close_matches(loosely(name), candidates, n=1, cutoff=0.65)
    return candidates[close[0]] if close else None


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that proposes the nearest known name, or nothing."""
    near = nearest(name, known)
    return "" if near is None else f" Did you mean {near!r}?"


def choose(option: str, value: object, choices: Collection[str]) -> str:
    """The choice that `value` names. As in R, an unambiguous abbreviation will do."""
    if isinstance(value, str) and value:
        matches = [value] if value in choices else [c for c in choices if c.startswith(value)]
        if len(matches) == 1:
            return matches[0]
    raise BroomishError(
        f"{option}={value!r} is not supported.{suggestion(str(value), choices)} "
        f"Choose from {listing(choices, 20)}."
    )


def check_level(option: str, level: float) -> None:
    """Refuse a confidence level that is not a proportion."""
    is_number = isinstance(level, numbers.Real)
    if not (is_number and 0 < level < 1):
        meant = level / 100 if is_number and 1 < level < 100 else 0.95
        raise BroomishError(
            f"{option}={level!r} must lie between 0 and 1: "
            f"write {option}={meant:g} for {100 * meant:g}%."
        )


def check_positive(option: str, value: float) -> None:
    """Refuse a tuning constant or tolerance that is not a positive number."""
    if not (isinstance(value, numbers.Real) and 0 < value < math.inf):
        raise BroomishError(f"{option}={value!r} must be a positive number.")


def check_count(option: str, value: int, least: int = 1) -> None:
    """Refuse a count that is not a whole number."""
    if not (isinstance(value, numbers.Integral) and value >= least):
        raise BroomishError(f"{option}={value!r} must be a whole number, {least} or more.")


@functools.lru_cache(maxsize=256)
def _parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(function).parameters)


def check_keywords(name: str, function: Callable[..., Any], given: dict[str, Any]) -> None:
    """Refuse unknown keywords, and switches set to text: Python takes "FALSE" for true."""
    known = _parameters(function)
    for keyword, value in given.items():
        if keyword in known:
            if isinstance(known[keyword].default, bool) and isinstance(value, str):
                raise BroomishError(f"{keyword}={value!r} must be True or False.")
        elif not any(p.kind is p.VAR_KEYWORD for p in known.values()):
            raise KeywordError(
                f"{name}() has no argument {keyword!r}.{suggestion(keyword, known)} "
                f"Its arguments are {', '.join(known)}."
            )


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function answer a misspelt keyword with the right one."""

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        check_keywords(function.__name__, function, kwargs)
        return function(*args, **kwargs)

    return checked
