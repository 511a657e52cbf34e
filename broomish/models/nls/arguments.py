"""Reads the starting values and bounds of `nls`, and tells its parameters from its variables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, listing, shown
from broomish.formula.language.curves import CURVES
from broomish.formula.language.evaluate import evaluate
from broomish.formula.language.parser import parse_formula
from broomish.formula.language.scope import CONSTANTS, Environment, Scope
from broomish.formula.language.syntax import Call, Name, Node
from broomish.inputs.convert import from_python, is_value
from broomish.inputs.misreads import require_numbers
from broomish.inputs.variable import CallerVariable
from broomish.models.nls.curve import Curve, Start, leaves
from broomish.models.nls.starts import self_starter


def _numbers(value: Any, name: str) -> tuple[float, ...]:
    vector = from_python(value, name)
    require_numbers(vector, name)
    if not len(vector) or vector.missing().any():
        raise BroomishError(f"{name} has a missing value. Give numbers.")
    return tuple(vector.values.tolist())


def _by_name(values: Any, option: str) -> Start | None:
    if not (isinstance(values, Mapping | pd.Series) and len(values)):
        return None
    if not all(isinstance(name, str) for name, _ in values.items()):
        return None
    return {name: _numbers(value, f"{option}[{name!r}]") for name, value in values.items()}


def read_start(start: Any) -> Start | None:
    if start is None:
        return None
    if (named := _by_name(start, "start")) is None:
        raise BroomishError(f"start={shown(start)} must name its values, as in {{'a': 1, 'b': 2}}.")
    values = np.concatenate(list(named.values()))
    limits.WIDTH.check(len(values), "start")
    if np.isinf(values).any():
        raise BroomishError("start has an infinite value. Give finite numbers.")
    return named


def read_bound(bound: Any, option: str) -> Start | tuple[float, ...] | None:
    return None if bound is None else _by_name(bound, option) or _numbers(bound, option)


def bounds_of(settings: Mapping[str, Any], curve: Curve) -> tuple[Array, Array]:
    """The lower and the upper bound of each of the curve's parameters."""
    lower = _bound(settings["lower"], "lower", -np.inf, curve)
    upper = _bound(settings["upper"], "upper", np.inf, curve)
    is_outside = (lower > upper) | (lower == np.inf) | (upper == -np.inf)
    if settings["start"]:
        start = np.concatenate(list(curve.start.values()))
        is_outside |= (start < lower) | (start > upper)
    if is_outside.any():
        names = listing(np.array(curve.names)[is_outside])
        raise BroomishError(f"The start of {names} must lie between lower and upper.")
    return lower, upper


def _bound(given: Any, option: str, default: float, curve: Curve) -> Array:
    def recycled(values: tuple[float, ...], n: int) -> Array:
        if len(values) not in (1, n):
            raise BroomishError(f"{option} has {len(values)} values. Give 1, or {n} in all.")
        return np.resize(values, n)

    if not isinstance(given, Mapping):
        return recycled(given or (default,), len(curve.names))
    if unknown := [name for name in given if name not in curve.start]:
        raise BroomishError(f"{option} names {listing(unknown)}, which is not a parameter.")
    parts = (recycled(given.get(name, (default,)), len(own)) for name, own in curve.start.items())
    return np.concatenate(list(parts))


def split_names(
    call: ModelCall, start: Start | None, environment: Environment
) -> tuple[list[str], tuple[Node, ...]]:
    """The parameters, and the variables that have a value for each row. The rest are constants."""
    formula = parse_formula(call.formula)
    if formula.left is None:
        raise BroomishError("nls() without a response is not supported. Write y ~ the curve.")
    right, scope = formula.right, Scope(call.table and call.table.fork(), environment)
    if start:
        names = list(start)
    elif starter := self_starter(right):
        names = starter[1]
    else:
        names = _unknown_names(right, scope)
    if unused := [name for name in names if name not in right.names()]:
        raise BroomishError(f"The right side has no {listing(unused)}. Leave that out of start.")
    if both := [name for name in names if name in formula.left.names()]:
        raise BroomishError(f"The parameter {listing(both)} is in the response. Move or rename it.")
    if not names:
        raise BroomishError("nls() found no parameters. Name them in start, as in {'a': 1}.")
    for name in _unknown_names(right, scope):
        if name not in names:
            try:
                scope.lookup(name)
            except BroomishError as error:
                raise BroomishError(f"{error} If it is a parameter, add it to start.") from None
    n_rows = len(evaluate(formula.left, scope))
    others = dict.fromkeys(leaves(right, names))
    columns = [leaf for leaf in others if getattr(leaf, "name", "") in (call.table or ())]
    return names, tuple(v for v in others if v in columns or len(evaluate(v, scope)) == n_rows > 1)


def _unknown_names(right: Node, scope: Scope) -> list[str]:
    for node in right.walk():
        name = node.function if isinstance(node, Call) else ""
        if name.startswith("SS") and name not in CURVES and not scope.function(name):
            raise BroomishError(
                f"{name}() is not supported. The self-starting curves are {listing(CURVES, 20)}. "
                "Write any other out, and give start=."
            )

    def is_known(name: str) -> bool:
        if name in (scope.table or ()) or name in CONSTANTS:
            return True
        value = scope.environment.get(name)
        return isinstance(value, CallerVariable) or is_value(value)

    names = dict.fromkeys(leaf.name for leaf in leaves(right) if isinstance(leaf, Name))
    return [name for name in names if not is_known(name)]
