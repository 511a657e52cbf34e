"""How the arguments of a call in a formula reach a Python function."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from broomish.core.checks import completion
from broomish.core.errors import BroomishError, suggestion
from broomish.core.limits import Limit
from broomish.formula.language.operators import scalar
from broomish.inputs.vector import Vector

_signature = functools.cache(inspect.signature)


def bind(
    name: str, function: Callable[..., Any], arguments: Sequence[tuple[str | None, Any]]
) -> inspect.BoundArguments:
    """Match as R does: by name or abbreviation first, then the rest by position."""
    signature = _signature(function)
    kinds = {parameter.kind: key for key, parameter in signature.parameters.items()}
    variadic = kinds.get(inspect.Parameter.VAR_POSITIONAL), kinds.get(inspect.Parameter.VAR_KEYWORD)
    # A parameter with a leading underscore is for what a fit learned, and not for formulas.
    public = (key for key in signature.parameters if key not in variadic and key[0] != "_")
    known = {key.rstrip("_").replace("_", "."): key for key in public}
    named: dict[str, Any] = {}
    for keyword, value in arguments:
        if keyword is not None:
            match = completion(keyword.replace("_", "."), known)
            if match is None and not variadic[1]:
                raise BroomishError(
                    f"{name}() does not support an argument {keyword!r}."
                    f"{suggestion(keyword, known)} It takes {', '.join(known)}."
                )
            key = keyword if match is None else known[match]
            if key in named:
                raise BroomishError(f"{name}() was given {keyword!r} twice.")
            named[key] = value

    unnamed = [value for keyword, value in arguments if keyword is None]
    positional = []
    for key, parameter in signature.parameters.items():
        if parameter.kind is not parameter.POSITIONAL_OR_KEYWORD or not unnamed:
            break
        if key[0] == "_":
            raise BroomishError(f"{name}() takes only {', '.join(known)}.")
        positional.append(named.pop(key) if key in named else unnamed.pop(0))
    try:
        bound = signature.bind(*positional, *unnamed, **named)
    except TypeError as error:
        raise BroomishError(f"{name}() takes {', '.join(known)}: {error}.") from None
    for key, value in bound.arguments.items():
        required = signature.parameters[key].default is inspect.Parameter.empty
        if required and name != "c" and None in (value if key == variadic[0] else [value]):
            raise BroomishError(f"{name}() cannot work on NULL.")
    return bound


def flag(value: Vector | None, default: bool) -> bool:
    return default if value is None else scalar(value, "TRUE or FALSE") != 0


def count(value: Vector, what: str, limit: Limit) -> int:
    number = scalar(value, what)
    if number < 1:
        raise BroomishError(f"{what} must be at least 1, not {number:g}.")
    limit.check(number, f"{what} = {number:g}")
    return int(number)
