"""R's operators on vectors, with its recycling and its logic of missing values."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, listing
from broomish.inputs.collation import sort_key
from broomish.inputs.misreads import warn_of_near_miss
from broomish.inputs.vector import DESCRIPTIONS, SECONDS_PER_DAY, Vector, numbers

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "%%": operator.mod,
    "%/%": lambda a, b: np.round((a - a % b) / b),
}
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class NotNumeric(BroomishError):
    """Text or a factor where numbers are needed. The evaluator adds the column's name."""

    def __init__(self, vector: Vector) -> None:
        super().__init__(
            f"This needs numbers, but was given {DESCRIPTIONS[vector.kind]} with the values "
            f"{listing(vector.labels)}. Convert the column with pd.to_numeric."
        )
        self.vector = vector


def numeric(vector: Vector) -> Array:
    if vector.is_coded:
        raise NotNumeric(vector)
    return vector.values


def shaped_like(values: Array, *operands: Vector) -> Vector:
    """Plain numbers, or a matrix with the column names of a matrix among the operands."""
    if values.ndim == 1:
        return Vector(values)
    return Vector(values, "matrix", next(v.labels for v in operands if v.kind == "matrix"))


def recycled(*arrays: Array) -> list[Array]:
    """Repeat the shorter arrays to the longest, leaving single values to broadcast."""
    longest = max(map(len, arrays))
    if any(len(a) == 0 or longest % len(a) for a in arrays if len(a) != longest):
        lengths = " and ".join(str(len(a)) for a in arrays)
        raise BroomishError(f"Vectors of lengths {lengths} cannot be combined. Make them match.")
    if any(a.ndim == 2 and len(a) != longest for a in arrays):
        raise BroomishError(f"A matrix must have {longest} rows here, like the other values.")
    arrays = tuple(a if len(a) in (1, longest) else np.resize(a, longest) for a in arrays)
    is_matrix = any(a.ndim == 2 for a in arrays)
    return [a[:, None] if is_matrix and a.ndim == 1 else a for a in arrays]


def paired(*arrays: Array) -> list[Array]:
    """Arrays that are to be combined value by value."""
    if len({x.shape for x in arrays if x.ndim == 2}) > 1:
        raise BroomishError("Matrices of different shapes cannot be combined. Make them match.")
    return recycled(*arrays)


def unary(sign: str, x: Vector) -> Vector:
    values = numeric(x)
    if sign == "!":
        return _logical(values == 0, np.isnan(values))
    return shaped_like(-values if sign == "-" else values, x)


def binary(sign: str, a: Vector, b: Vector) -> Vector:
    if a.is_time and b.is_time and a.kind != b.kind:
        a, b = a.in_unit("seconds"), b.in_unit("seconds")
    if sign in _ARITHMETIC:
        left, right = paired(numeric(a), numeric(b))
        # NumPy has exact, fast powers such as x ** 2 only for a scalar exponent.
        values = _ARITHMETIC[sign](left, right.item() if right.size == 1 else right)
        if sign in "+-" and a.is_time and not b.is_time and values.ndim == 1:
            return Vector(values, a.kind, a.labels)
        return shaped_like(values, a, b)
    if sign in _COMPARISONS:
        left, right = paired(*_comparable(a, b, sign in ("==", "!=")))
        return _logical(_COMPARISONS[sign](left, right), np.isnan(left) | np.isnan(right))
    if sign in ("&", "|"):
        left, right = paired(numeric(a), numeric(b))
        if sign == "&":
            decided = (left == 0) | (right == 0)
        else:
            decided = (np.abs(left) > 0) | (np.abs(right) > 0)
        return _logical(decided == (sign == "|"), ~decided & (np.isnan(left) | np.isnan(right)))
    if sign == "%in%":
        return numbers(match(a, b) >= 0, "logical")
    if sign == ":":
        start, stop = scalar(a, "Each end of a range"), scalar(b, "Each end of a range")
        return sequence(start, stop, 1 if stop >= start else -1)
    remedy = f"Use {sign[0]}, which works row by row." if sign[0] in "&|" else "Add a column."
    raise BroomishError(f"The operator {sign} is not supported. {remedy}")


def scalar(vector: Vector, what: str) -> float:
    if vector.is_coded or vector.values.size != 1 or not vector.is_finite():
        raise BroomishError(f"{what} must be a single finite number.")
    return float(vector.values.item())


def sequence(start: float, stop: float, step: float) -> Vector:
    steps = (stop - start) / step if step else -1
    if steps < 0:
        raise BroomishError(f"Steps of {step:g} do not lead from {start:g} to {stop:g}.")
    limits.RANGE_LENGTH.check(steps + 1, "The range")
    values = start + step * np.arange(int(steps + 1e-10) + 1)
    return numbers(values, "integer" if abs(step) == 1 and start.is_integer() else "number")


def match(x: Vector, table: Vector) -> Array:
    """R's `match`, from 0, and -1 for none. NA matches NA."""
    needles, haystack = _comparable(x, table, True)
    distinct, first = np.unique(haystack, return_index=True)
    return np.append(first, -1)[pd.Index(distinct).get_indexer(needles.ravel())]


def subscript(positions: Vector, length: int) -> Array:
    """The 0-based positions that an R subscript picks, with -1 where it is NA."""
    values = numeric(positions)
    if positions.kind == "logical":
        if len(values) > length:
            raise BroomishError(
                f"The condition has {len(values)} values, but picks from only {length}. Put it "
                "beside the column, as in mean(x[g == 1])."
            )
        flags = np.broadcast_to(recycled(values, np.empty(length))[0], length)
        return np.where(np.isnan(flags), -1, np.arange(length))[flags != 0]
    values = np.trunc(values).ravel("F")
    if (values < 0).any():
        if not (values <= 0).all():
            raise BroomishError("Negative positions cannot be mixed with positive or missing ones.")
        return np.flatnonzero(~np.isin(np.arange(1, length + 1), -values))
    if (values > length).any():
        raise BroomishError(f"Position {np.nanmax(values):.0f} is past the last one, {length}.")
    return np.nan_to_num(values[values != 0]).astype(np.intp) - 1


def pick(x: Vector, positions: Array) -> Vector:
    """The values at the positions from `subscript`."""
    values = np.full((len(positions), *x.values.shape[1:]), -1 if x.is_coded else np.nan)
    values[positions >= 0] = x.values[positions[positions >= 0]]
    return Vector(values, x.kind, x.labels)


def read_dates(x: Vector, like: Vector | None = None) -> Vector:
    """Text in R's default date format, as days or in the unit and zone of `like`."""
    try:
        times = pd.to_datetime(list(x.labels), format="ISO8601")
    except ValueError:
        raise BroomishError(f"Write dates as '2020-01-31', not as {listing(x.labels)}.") from None
    if like is not None and like.labels and times.tz is None:
        times = times.tz_localize(like.labels[0])
    seconds = (times - pd.Timestamp(0, tz=times.tz).as_unit("s")).total_seconds()
    days = Vector(np.append(seconds / SECONDS_PER_DAY, np.nan)[x.values], "days")
    return days if like is None else days.in_unit(like.kind)


def _logical(truth: Array, missing: Array) -> Vector:
    if truth.ndim > 1:
        raise BroomishError("A matrix cannot be compared. Pick a column, as in X[, 1].")
    return Vector(np.where(missing, np.nan, truth), "logical")


def _comparable(a: Vector, b: Vector, for_equality: bool) -> tuple[Array, Array]:
    """Two arrays of doubles that compare as the vectors do."""
    if for_equality and (a.exact is not None or b.exact is not None):
        a, b = map(_by_digits, (a, b))
    if not (a.is_coded or b.is_coded):
        return a.values, b.values
    if not a.is_coded:
        return _comparable(b, a, for_equality)[::-1]
    if b.is_time:
        return read_dates(a, like=b).values, b.values
    if for_equality:
        b = _labelled_like(b, a)
        warn_of_near_miss(*sorted((a.labels, b.labels), key=len))
        levels = list(dict.fromkeys((*a.labels, *b.labels)))
    elif "ordered" in (a.kind, b.kind):
        levels = list(a.labels if a.kind == "ordered" else b.labels)
        if unknown := {*a.labels, *b.coded().labels} - set(levels):
            raise BroomishError(f"{listing(unknown)} is not among the levels {listing(levels)}.")
    elif a.kind == b.kind == "text":
        levels = sorted({*a.labels, *b.labels}, key=sort_key)
    else:
        raise NotNumeric(a)  # R would compare as text, where "10" < "9"
    codes = (x.coded().with_levels(levels).values for x in (a, b))
    left, right = (np.where(code < 0, np.nan, code) for code in codes)
    return left, right


def _by_digits(x: Vector) -> Vector:
    """One side of a comparison with integers that are too long for a double."""
    if x.exact is None and not x.is_coded and (np.abs(x.values) >= 2**53).any():
        raise BroomishError(
            "A number of 16 or more digits is rounded, and would match its neighbours too. Put "
            "it in quotes, as in id == '1234567890123456781'."
        )
    return x.coded() if x.exact is not None else x


def _labelled_like(x: Vector, coded: Vector) -> Vector:
    """Label numbers as `coded` does, since 100000 may be "100000" there or "1e+05"."""
    if x.kind not in ("number", "integer"):
        return x.coded()
    spellings = (Vector(x.values, "integer").coded(), Vector(x.values, "number").coded())
    return max(spellings, key=lambda spelling: len(set(spelling.labels) & set(coded.labels)))
