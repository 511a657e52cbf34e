"""The call that fitted a model, as R would have recorded it."""

from __future__ import annotations

import inspect
import numbers
from collections.abc import Mapping
from typing import Any

from broomish.formula.deparser import deparse
from broomish.formula.parser import parse
from broomish.formula.syntax import Argument, Call, Name, Node, Number, String
from broomish.inputs.loose import Loose
from broomish.inputs.table import Table
from broomish.models.families import Family
from broomish.models.request import Request

# R lists a call's arguments in the order of the function's own, and then any others.
_ORDER = {
    "lm": "formula data subset weights na_action contrasts offset tol",
    "rlm": (
        "formula data weights psi k a b c scale_est k2 maxit acc offset subset na_action contrasts"
    ),
    "glm": "formula family data weights subset na_action start offset contrasts epsilon maxit",
}


def call_node(request: Request) -> Call:
    name, given = request.function.__name__, request.arguments
    defaults = inspect.signature(request.function).parameters
    arguments = []
    for key in _ORDER[name].split():
        value, default = given[key], defaults[key].default
        is_default = value is default or (isinstance(value, str | int | float) and value == default)
        if not is_default and getattr(value, "written", True):
            arguments.append(Argument(key.replace("_", "."), _written(key, value)))
    return Call(name, tuple(arguments))


def call_text(request: Request) -> str:
    return deparse(call_node(request), 60)


def _written(key: str, value: Any) -> Node:
    match key, value:
        case "formula", _:
            return parse(value)
        case _, Family():
            return parse(value.written)
        case "na_action", _:
            return Name(f"na.{value}")
        case "psi", _:
            return Name(f"psi.{value}")
        case _, Node():
            return value
        case _, str():
            return String(value)
        case _, numbers.Real():
            return Number(float(value))
        case _, tuple():
            return Call("c", tuple(Argument(None, _written(key, item)) for item in value))
        case _, Mapping():
            return Call("list", tuple(Argument(k, _written("matrix", v)) for k, v in value.items()))
    binding = value.binding if isinstance(value, Table | Loose) else None
    return Name(binding.name if binding else key)
