"""Checks of the arguments that users pass, worded alike everywhere."""

from __future__ import annotations

import functools
import inspect
import math
import numbers
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np
from pandas.api.types import is_integer, is_list_like

from broomish.core.errors import BroomishError, CallError, Unsupported, listing, shown, suggestion

P = ParamSpec("P")
T = TypeVar("T")


def completion(start: str, names: Collection[str]) -> str | None:
    """The name that is `start`, or else the only one that begins with it."""
    matches = [start] if start in names else [n for n in names if start and n.startswith(start)]
    return matches[0] if len(matches) == 1 else None


def choose(option: str, value: object, choices: Collection[str]) -> str:
    """The choice that `value` names. As in R, an unambiguous abbreviation will do."""
    if isinstance(value, str) and (choice := completion(value, choices)) is not None:
        return choice
    raise BroomishError(
        f"{option}={shown(value)} is not supported.{suggestion(str(value), choices)} "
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


def check_positive(option: str, value: float, or_zero: bool = False) -> None:
    """Refuse a tuning constant, penalty or tolerance that is not a positive number."""
    if not (isinstance(value, numbers.Real) and (0 < value < math.inf or (or_zero and value == 0))):
        raise BroomishError(f"{option}={value!r} must be a positive number.")


def check_count(option: str, value: int, least: int = 1) -> None:
    """Refuse a count that is not a whole number."""
    if not (isinstance(value, numbers.Integral) and value >= least):
        raise BroomishError(f"{option}={value!r} must be a whole number, {least} or more.")


def check_finite(option: str, value: float) -> None:
    if not math.isfinite(value):
        raise BroomishError(f"{option}={value!r} must be a finite number.")


def check_probability(option: str, value: float) -> None:
    if not 0 < value < 1:
        raise BroomishError(f"{option}={value!r} must be a probability, between 0 and 1.")


def positions_of(wanted: Any, names: Sequence[str], kind: str) -> list[int]:
    """Of one or several things that are given by name, or by R's count from 1."""
    positions = []
    for item in wanted if is_list_like(wanted) else [wanted]:
        if is_integer(item) and 1 <= item <= len(names):
            positions.append(int(item) - 1)
        elif isinstance(item, str) and item in names:
            positions.append(names.index(item))
        else:
            raise BroomishError(
                f"There is no {kind} {shown(item)}.{suggestion(str(item), names)} Give one of "
                f"{listing(names, 20)}, or a position counted from 1."
            )
    return positions


def read_count(option: str, value: Any) -> int:
    """As in R, the 156.8 of ``0.4 * 392`` is 156."""
    if isinstance(value, bool) or not (
        isinstance(value, int | float | np.integer | np.floating) and 0 <= value < 2**52
    ):
        raise BroomishError(f"{option}={shown(value)} must be a number, 0 or more.")
    return math.floor(value)


def check_function(option: str, function: Any, takes: str, /, *args: Any, **kwargs: Any) -> None:
    """Refuse what could not be called with arguments like these, which `takes` describes."""
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except (TypeError, ValueError) as error:
        raise BroomishError(f"{option} must be a function of {takes}: {error}.") from None


class _Kind(NamedTuple):
    words: str
    fits: Callable[[Any], object]


_KINDS = {
    "None": _Kind("", lambda v: v is None),
    "str": _Kind("a string", lambda v: isinstance(v, str)),
    # R's switches may be numbers, as in trace = 0. The text "FALSE" would be true.
    "bool": _Kind("True or False", lambda v: isinstance(v, int | np.integer | np.bool_) and v >= 0),
    "int": _Kind("a whole number", is_integer),
    "float": _Kind("a number", lambda v: is_integer(v) or isinstance(v, float | np.floating)),
    "Sequence[str]": _Kind(
        "a list of strings", lambda v: is_list_like(v) and all(isinstance(s, str) for s in v)
    ),
}


@functools.cache
def _plain_kinds(annotation: object) -> tuple[_Kind, ...]:
    names = str(annotation).split(" | ")
    return tuple(_KINDS[name] for name in names) if _KINDS.keys() >= set(names) else ()


@functools.lru_cache(maxsize=256)
def _parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(function).parameters)


@functools.lru_cache(maxsize=256)
def _positional(function: Callable[..., Any]) -> list[str]:
    return [key for key, p in _parameters(function).items() if p.kind is p.POSITIONAL_OR_KEYWORD]


def check_arguments(
    name: str,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    also_known: tuple[str, ...] = (),
) -> None:
    """Refuse what does not fit the signature, or a plain annotation such as ``str | None``."""
    known = _parameters(function)
    forms = {parameter.kind for parameter in known.values()}
    positional = _positional(function)
    for keyword in kwargs:
        if keyword not in known and inspect.Parameter.VAR_KEYWORD not in forms:
            names = [*also_known, *list(known)[len(args) if also_known else 0 :]]
            names = ["x" if key == "self" else key for key in names]
            raise CallError(
                f"{name}() has no argument {keyword!r}.{suggestion(keyword, names)} "
                f"Its arguments are {', '.join(names)}."
            )
    if len(args) > len(positional) and inspect.Parameter.VAR_POSITIONAL not in forms:
        raise CallError(f"{name}() takes only {', '.join(positional)} by position. Name the rest.")
    for keyword, value in (*zip(positional, args), *kwargs.items()):
        kinds = _plain_kinds(known[keyword].annotation) if keyword in known else ()
        # The parser has better advice for a formula.
        if kinds and keyword != "formula" and not any(kind.fits(value) for kind in kinds):
            wanted = " or ".join(kind.words for kind in kinds if kind.words)
            raise BroomishError(f"{keyword}={shown(value)} must be {wanted}.")


def spell_out(
    name: str, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """The keywords in full. As in R, one may be the start of just one argument not yet given."""
    known = _parameters(function)
    if known.keys() >= kwargs.keys():
        return kwargs
    positional = _positional(function)
    named = [*positional[len(args) :], *(k for k, p in known.items() if p.kind is p.KEYWORD_ONLY)]
    spelt: dict[str, Any] = {}
    for keyword, value in kwargs.items():
        meant = [key for key in named if key.startswith(keyword) and key not in kwargs]
        if keyword in known or not meant:
            meant = [keyword]
        if len(meant) > 1:
            choices = " or ".join(map(repr, meant))
            raise CallError(f"In {name}(), {keyword!r} could mean {choices}. Write it out.")
        if meant[0] in spelt:
            raise CallError(f"{name}() was given {meant[0]!r} twice. Leave one out.")
        spelt[meant[0]] = value
    return spelt


def _matched(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """As in R, unnamed arguments fill the places that named ones leave: glm(f, d, family=)."""
    places = _positional(function)
    if kwargs.keys().isdisjoint(places[: len(args)]):
        return args, kwargs
    if len(free := [place for place in places if place not in kwargs]) < len(args):
        twice = next(place for place in places[: len(args)] if place in kwargs)
        raise CallError(f"{twice!r} was given both by position and by name. Leave one out.")
    return (), dict(zip(free, args)) | kwargs


def call_checked(
    name: str, function: Callable[..., T], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> T:
    args, kwargs = _matched(function, args, spell_out(name, function, args, kwargs))
    check_arguments(name, function, args, kwargs)
    try:
        return function(*args, **kwargs)
    except Unsupported as refusal:
        raise refusal.naming(name) from None


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function check its arguments, and put its name to a model's refusal."""

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        return call_checked(function.__name__, function, args, kwargs)

    return checked


def read_control(control: Any, checked: Callable[..., dict[str, Any]]) -> dict[str, Any]:
    """All the settings of a function such as `nls_control`, from a dict of some of them."""
    control = {} if control is None else control
    if not (isinstance(control, Mapping) and all(isinstance(key, str) for key in control)):
        raise BroomishError(f"control={shown(control)} must be a dict, from {checked.__name__}().")
    return checked(**{key.replace(".", "_"): value for key, value in control.items()})
