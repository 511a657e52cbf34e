"""The table of R functions that a formula may call, and those on plain vectors.

Each takes `Vector` arguments under R's names, with underscores for dots; None is NULL or absent.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import read_count
from broomish.core.errors import BroomishError
from broomish.formula.contrasts import SCHEMES
from broomish.formula.language import bases, codings, curves, factors
from broomish.formula.language.arguments import count, flag
from broomish.formula.language.operators import (
    numeric,
    paired,
    read_dates,
    recycled,
    scalar,
    sequence,
    shaped_like,
)
from broomish.formula.language.splines import bs, ns
from broomish.formula.language.syntax import Call
from broomish.inputs.vector import Vector, matrix, numbers, relabel, text
from broomish.probability.sampling import sample_positions
from broomish.probability.stream import drawing
from broomish.text.numerals import round_decimal

Builtin = Callable[..., Vector]


def _elementwise(function: Callable[[Array], Array]) -> Builtin:
    return lambda x: shaped_like(function(numeric(x)), x)


def _summary(function: Callable[[Array], Any], keeps_unit: bool = False) -> Builtin:
    def summarise(x: Vector, *, na_rm: Vector | None = None) -> Vector:
        values = numeric(x).ravel()
        if flag(na_rm, False):
            values = values[~np.isnan(values)]
        kind = x.kind if keeps_unit and x.is_time else "number"
        return numbers(function(values) if len(values) else np.nan, kind)

    return summarise


def _of_all(summary: Builtin) -> Builtin:
    """`min`, `max` and `sum` pool any number of arguments."""
    return lambda *values, na_rm=None: summary(concatenate(*values), na_rm=na_rm)


def _parallel(keeping_na: np.ufunc, skipping_na: np.ufunc) -> Builtin:
    def extreme(first: Vector, *others: Vector, na_rm: Vector | None = None) -> Vector:
        arrays = paired(*map(numeric, (first, *others)))
        values = functools.reduce(skipping_na if flag(na_rm, False) else keeping_na, arrays)
        return shaped_like(values, first, *others)

    return extreme


def _variance(values: Array) -> float:
    return float(values.var(ddof=1)) if len(values) > 1 else np.nan


def _mean(values: Array) -> float:
    # R's mean is right to the last bit, so that x > mean(x) is FALSE where x equals it.
    return float(values.mean(dtype=np.longdouble))


def log(x: Vector, base: Vector | None = None) -> Vector:
    radix = np.e if base is None else scalar(base, "The base")
    exact = {np.e: np.log, 2.0: np.log2, 10.0: np.log10}.get(radix)
    return shaped_like(exact(numeric(x)) if exact else np.log(numeric(x)) / np.log(radix), x)


def round_(x: Vector, digits: Vector | None = None) -> Vector:
    places = 0 if digits is None else int(np.clip(scalar(digits, "digits"), -300, 300))
    return shaped_like(round_decimal(numeric(x), places), x)


def quantile(x: Vector, probs: Vector | None = None, na_rm: Vector | None = None) -> Vector:
    points = np.linspace(0, 1, 5) if probs is None else numeric(probs)
    if not ((points >= 0) & (points <= 1)).all():
        raise BroomishError("The probabilities of quantile() must lie between 0 and 1.")
    if x.missing().any() and not flag(na_rm, False):
        raise BroomishError("quantile() met missing values. Add na.rm = TRUE.")
    return _summary(lambda values: np.quantile(values, points), True)(x, na_rm=na_rm)


def weighted_mean(x: Vector, w: Vector | None = None, *, na_rm: Vector | None = None) -> Vector:
    values = numeric(x).ravel("F")
    weights = np.ones(len(values)) if w is None else numeric(w).ravel("F")
    if len(weights) != len(values):
        raise BroomishError("weighted.mean() needs one weight for each value.")
    counted = (weights != 0) & ~(np.isnan(values) & flag(na_rm, False))
    return numbers(np.sum(values * weights, where=counted) / np.sum(weights, where=counted))


def _position_of(find: Callable[[Array], Any]) -> Builtin:
    def position(x: Vector) -> Vector:
        values = numeric(x).ravel("F")
        return numbers([] if np.isnan(values).all() else find(values) + 1, "integer")

    return position


def rank(x: Vector) -> Vector:
    ranks = pd.Series(as_numeric(x.as_factor() if x.is_coded else x).values.ravel()).rank()
    missing = ranks.isna().to_numpy()
    # R ranks missing values last, in their order of appearance.
    return numbers(np.where(missing, ranks.count() + missing.cumsum(), ranks))


def concatenate(*parts: Vector, **named: Vector) -> Vector:
    parts = tuple(part for part in (*parts, *named.values()) if part is not None)
    if not parts:
        return numbers([])
    limits.RANGE_LENGTH.check(sum(map(len, parts)) - max(map(len, parts)), "The vector")
    if any(part.is_coded for part in parts):
        coded = [part.coded() for part in parts]
        labels = tuple(dict.fromkeys(label for part in coded for label in part.labels))
        codes = np.concatenate([part.with_levels(labels).values for part in coded])
        return relabel(codes, labels, "text")
    kinds = {part.kind for part in parts}
    kind = kinds.pop() if len(kinds) == 1 and "matrix" not in kinds else "number"
    return numbers(np.concatenate([part.values.ravel("F") for part in parts]), kind)


def ifelse(test: Vector, yes: Vector, no: Vector) -> Vector:
    # As in R, a factor gives its codes.
    yes, no = (as_numeric(x) if x.is_factor else x for x in (yes, no))
    if not (len(yes) and len(no)) or "matrix" in (test.kind, yes.kind, no.kind):
        raise BroomishError("ifelse() needs a plain vector or value for each of its arguments.")
    both, rows = concatenate(yes, no), np.arange(len(test))
    values = both.values[np.where(numeric(test), rows % len(yes), len(yes) + rows % len(no))]
    values[test.missing()] = -1 if both.is_coded else np.nan
    return Vector(values, both.kind, both.labels)


def as_numeric(x: Vector) -> Vector:
    if not x.is_coded:
        return Vector(x.values.ravel("F"))
    if x.kind == "text":
        per_label = pd.to_numeric(np.array(x.labels, dtype=object), errors="coerce")
    else:
        per_label = np.arange(1, len(x.labels) + 1)
    return numbers(np.append(per_label, np.nan)[x.values])


def as_date(x: Vector) -> Vector:
    if x.is_coded:
        return read_dates(x)
    return numbers(np.floor(x.in_unit("days").values if x.is_time else x.values.ravel("F")), "days")


def cbind(columns: list[tuple[str, Vector]]) -> Vector:
    """Takes each argument with its name, which the evaluator alone knows."""
    if not columns:
        raise BroomishError("cbind() needs at least one column.")
    names = [n for name, x in columns for n in (x.labels if x.kind == "matrix" else [name])]
    limits.WIDTH.check(len(names), "The matrix")
    arrays = recycled(*(numeric(x) for _, x in columns))
    rows = max(map(len, arrays))
    limits.HELD.check(rows * len(names), "The matrix")
    return matrix(
        np.column_stack([np.broadcast_to(a, (rows, *a.shape[1:])) for a in arrays]), names
    )


def seq(
    from_: Vector,
    to: Vector,
    by: Vector | None = None,
    length_out: Vector | None = None,
) -> Vector:
    start, stop = scalar(from_, "from"), scalar(to, "to")
    if length_out is not None:
        length = count(length_out, "length.out", limits.RANGE_LENGTH)
        return numbers(np.linspace(start, stop, length))
    return sequence(start, stop, (1 if stop >= start else -1) if by is None else scalar(by, "by"))


def rep(x: Vector, times: Vector | None = None, each: Vector | None = None) -> Vector:
    repeats = 1 if each is None else count(each, "each", limits.RANGE_LENGTH)
    counts = np.ones(1) if times is None else numeric(times)
    if counts.shape not in ((1,), (len(x) * repeats,)) or not (counts >= 0).all():
        raise BroomishError("times must be one count, or a count for each value.")
    limits.RANGE_LENGTH.check(len(x) * repeats * max(1, counts.mean()), "The vector")
    rows = np.repeat(np.arange(len(x)), repeats)
    spread = np.tile if len(counts) == 1 else np.repeat
    return x.take(spread(rows, counts.astype(np.intp)))


def sample(
    x: Vector,
    size: Vector | None = None,
    replace: Vector | None = None,
    prob: Vector | None = None,
) -> Vector:
    """A lone number n stands for 1 to n."""
    is_count = len(x) == 1 and not x.is_coded and 1 <= x.values.item(0) < math.inf
    n = int(x.values.item(0)) if is_count else len(x)
    wanted = n if size is None else read_count("size", scalar(size, "size"))
    limits.RANGE_LENGTH.check(wanted, "sample()")
    weights = None if prob is None else numeric(prob).ravel()
    with drawing() as stream:
        positions = sample_positions(
            stream, n, wanted, replace is not None and bool(scalar(replace, "replace")), weights
        )
    return numbers(positions + 1, "integer") if is_count else x.take(positions)


def _end(is_head: bool) -> Builtin:
    """`head` or `tail`. A negative `n` counts the rows to leave out."""

    def end(x: Vector, n: Vector | None = None) -> Vector:
        wanted = 6 if n is None else scalar(n, "n")
        kept = int(np.clip(len(x) + wanted if wanted < 0 else wanted, 0, len(x)))
        return x.take(np.arange(kept) + (0 if is_head else len(x) - kept))

    return end


_ELEMENTWISE: dict[str, Callable[[Array], Array]] = {
    **{name: getattr(np, name) for name in ("log2", "log10", "log1p", "exp", "expm1", "sqrt")},
    **{name: getattr(np, name) for name in ("abs", "sign", "floor", "trunc", "cumsum")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sinh", "cosh", "tanh")},
    "ceiling": np.ceil,
    "qlogis": special.logit,
    "plogis": special.expit,
    "diff": lambda values: np.diff(values, axis=0),
}

SUMMARIES: dict[str, Builtin] = {
    "mean": _summary(_mean, keeps_unit=True),
    "median": _summary(np.median, keeps_unit=True),
    "sd": _summary(lambda values: np.sqrt(_variance(values))),
    "var": _summary(_variance),
    "min": _of_all(_summary(np.min, keeps_unit=True)),
    "max": _of_all(_summary(np.max, keeps_unit=True)),
    "range": _of_all(_summary(lambda values: [values.min(), values.max()], keeps_unit=True)),
    "sum": _of_all(_summary(np.sum)),
    "quantile": quantile,
    "weighted.mean": weighted_mean,
    "which.min": _position_of(np.nanargmin),
    "which.max": _position_of(np.nanargmax),
    "length": lambda x: numbers(x.values.size, "integer"),
}
"""The functions that reduce a sample to a few numbers."""

POSITIONAL = frozenset(
    {"rank", "cumsum", "diff", "which", "c", "rep", "seq", "head", "tail", "sample"}
)
"""The functions whose result at one position depends on the others."""

ROW_BY_ROW = frozenset({*_ELEMENTWISE, "I", "offset", "log", "factor", "as.factor"}) - POSITIONAL
"""The functions that learn nothing from the other rows, unless it is a factor's levels."""

_WITH_SETTINGS = frozenset({"factor", "ordered", "relevel", "cut", "scale", "bs", "ns", "C"})

FUNCTIONS: dict[str, Builtin] = {
    **{name: _elementwise(function) for name, function in _ELEMENTWISE.items()},
    **SUMMARIES,
    "I": lambda x: x,
    "offset": lambda object: shaped_like(numeric(object), object),
    "log": log,
    "round": round_,
    "atan2": lambda y, x: shaped_like(np.arctan2(*paired(numeric(y), numeric(x))), y, x),
    "pmin": _parallel(np.minimum, np.fmin),
    "pmax": _parallel(np.maximum, np.fmax),
    "rank": rank,
    "ifelse": ifelse,
    "is.na": lambda x: numbers(x.missing(), "logical"),
    "is.finite": lambda x: numbers(np.isfinite(numeric(x)).ravel("F"), "logical"),
    "which": lambda x: numbers(np.flatnonzero(np.abs(numeric(x)) > 0) + 1, "integer"),
    "as.numeric": as_numeric,
    "as.double": as_numeric,
    "as.integer": lambda x: numbers(np.trunc(as_numeric(x).values), "integer"),
    "as.logical": lambda x: numbers(np.sign(np.abs(numeric(x))).ravel("F"), "logical"),
    "as.character": lambda x: text(x),
    "as.Date": as_date,
    "c": concatenate,
    "cbind": cbind,
    "seq": seq,
    "rep": rep,
    "sample": sample,
    "head": _end(is_head=True),
    "tail": _end(is_head=False),
    "C": codings.C,
    **{scheme: codings.in_formula(scheme) for scheme in SCHEMES},
    "factor": factors.factor,
    "as.factor": lambda x: x.as_factor(),
    "ordered": factors.ordered,
    "as.ordered": lambda x: factors.ordered(x),
    "droplevels": lambda x: factors.factor(x),
    "relevel": factors.relevel,
    "interaction": factors.interaction,
    "cut": factors.cut,
    "scale": bases.scale,
    "poly": bases.poly,
    "polym": bases.polym,
    "bs": bs,
    "ns": ns,
    **{name: curves.in_formula(curve) for name, curve in curves.CURVES.items()},
}


def is_setting(call: Call, position: int) -> bool:
    """Whether an argument is a sample or a setting, rather than a value for each row."""
    if call.function not in _WITH_SETTINGS:
        return call.function in SUMMARIES
    keys = [key for key, _ in call.arguments]
    return position != next((keys.index(key) for key in ("x", "object", None) if key in keys), 0)
