"""The spline bases `bs` and `ns`. Each returns its knots as what it `learned`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.interpolate import BSpline

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, warn
from broomish.formula.language.arguments import count, flag
from broomish.formula.language.operators import numeric, scalar
from broomish.inputs.vector import Vector, matrix, numbers

_INWARD_SHARE = 1 / 8
_ALL_ON_AN_END = (
    "All the inner knots fall on a boundary knot, since so many values are tied there. Give knots "
    "instead of df."
)


def bs(
    x: Vector,
    df: Vector | None = None,
    knots: Vector | None = None,
    degree: Vector | None = None,
    intercept: Vector | None = None,
    Boundary_knots: Vector | None = None,
) -> Vector:
    order = 3 if degree is None else count(degree, "degree", limits.DEGREE)
    values, first = numeric(x).ravel(), 0 if flag(intercept, False) else 1
    inner, ends = _knots(values, df, knots, Boundary_knots, order + 1 - first)
    if knots is None and _all_on_an_end(inner, ends):
        warn(_ALL_ON_AN_END)
    limits.HELD.check(len(values) * (len(inner) + order), "bs()")
    if ((values < ends[0]) | (values > ends[1])).any():
        warn("Some values lie beyond the boundary knots of bs(), where its curve is unreliable.")
    return _spline_columns(_b_splines(inner, ends, order)(values)[:, first:], inner, ends)


def ns(
    x: Vector,
    df: Vector | None = None,
    knots: Vector | None = None,
    intercept: Vector | None = None,
    Boundary_knots: Vector | None = None,
) -> Vector:
    values, first = numeric(x).ravel(), 0 if flag(intercept, False) else 1
    inner, ends = _knots(values, df, knots, Boundary_knots, 2 - first)
    if knots is None and _all_on_an_end(inner, ends):
        raise BroomishError(_ALL_ON_AN_END)
    if (inner >= ends[1]).any():
        raise BroomishError(f"ns() needs knots below its upper boundary knot, {ends[1]:g}.")
    limits.HELD.check(len(values) * (len(inner) + 1), "ns()")
    splines = _b_splines(inner, ends, 3)
    # Natural splines are those with no curvature at the ends, and are straight beyond them.
    rotation, _ = np.linalg.qr(splines(ends, nu=2)[:, first:].T, mode="complete")
    natural = BSpline(splines.t, splines.c[:, first:] @ rotation[:, 2:], 3)
    inside = np.clip(values, *ends)
    columns = natural(inside)
    beyond = inside != values
    columns[beyond] += natural(inside[beyond], nu=1) * (values - inside)[beyond, None]
    return _spline_columns(columns, inner, ends)


def _knots(
    x: Array, df: Vector | None, knots: Vector | None, boundary: Vector | None, df_without: int
) -> tuple[Array, Array]:
    """The inner and the boundary knots of a basis that has `df_without` columns with no inner ones.

    As ``?bs`` and ``?ns`` say, `df` buys a knot for each further column, at evenly spaced
    quantiles. What they leave open is read off R's knots in tests/reference/recorded.json.
    """
    if np.isinf(x).any():
        raise BroomishError("A spline cannot take infinite values. Drop those rows first.")
    ends = _ends(x, boundary)
    if knots is not None:  # before df, which new data brings along with the knots of the fit
        limits.WIDTH.check(knots.values.size + df_without, "The spline")
        return _sorted_knots(knots, "knots"), ends
    n_inner = 0 if df is None else _inner_count(df, df_without)
    if n_inner == 0:
        return np.empty(0), ends
    covered = x[(ends[0] <= x) & (x <= ends[1])]
    if len(covered) == 0:
        raise BroomishError("No values lie between the Boundary.knots. Widen them, or give knots.")
    return _off_the_ends(_even_quantiles(covered, n_inner), ends), ends


def _ends(x: Array, boundary: Vector | None) -> Array:
    if boundary is not None:
        ends = _sorted_knots(boundary, "Boundary.knots")
        if len(ends) != 2 or ends[0] == ends[1]:
            raise BroomishError("Boundary.knots must be two different numbers, such as c(0, 10).")
        return ends
    present = x[~np.isnan(x)]
    if len(present) == 0 or present.min() == present.max():
        raise BroomishError("A spline needs at least two distinct values. Leave the term out.")
    return np.array([present.min(), present.max()])


def _sorted_knots(given: Vector, name: str) -> Array:
    values = np.sort(numeric(given), axis=None)
    if not np.isfinite(values).all():
        raise BroomishError(f"{name} must be finite. Leave out the missing and infinite ones.")
    return values


def _inner_count(df: Vector, df_without: int) -> int:
    columns = scalar(df, "df")
    limits.WIDTH.check(columns, f"df = {columns:g}")
    if columns < df_without:
        warn(f"df = {columns:g} is too small for this spline, so {df_without} is used.")
        return 0
    if not columns.is_integer():
        raise BroomishError(f"df counts columns, so it must be a whole number, not {columns:g}.")
    return int(columns) - df_without


def _even_quantiles(x: Array, n: int) -> Array:
    """The `n` quantiles, of type 7 in ``?quantile``, that cut `x` into equal shares.

    np.quantile rounds differently, and the last bit decides whether a knot is on a boundary.
    """
    rank, share = np.divmod(1 + (len(x) - 1) * np.linspace(0, 1, n + 2)[1:-1], 1)
    below, above = np.sort(x).take(rank.astype(int) + np.array([[-1], [0]]), mode="clip")
    return np.where(below == above, below, (1 - share) * below + share * above)


def _off_the_ends(inner: Array, ends: Array) -> Array:
    """Move knots on an end, where they add nothing, towards the nearest other knot, if any."""
    moved = inner.copy()
    for end in ends:
        others = moved[moved != end]
        if len(others):
            nearest = others[np.abs(others - end).argmin()]
            moved[moved == end] += _INWARD_SHARE * (nearest - end)
    if (moved != inner).any():
        warn("Some inner knots fell on a boundary knot, where values are tied, and were moved in.")
    return moved


def _all_on_an_end(inner: Array, ends: Array) -> bool:
    return len(inner) > 0 and bool(np.isin(inner, ends).all())


def _b_splines(inner: Array, ends: Array, degree: int) -> BSpline:
    # A knot on or beyond an end bends nothing, and only adds a column of zeros on that side.
    between = inner[(ends[0] < inner) & (inner < ends[1])]
    knots = np.concatenate([[ends[0]] * (degree + 1), between, [ends[1]] * (degree + 1)])
    n_before = np.count_nonzero(inner <= ends[0])
    columns = np.eye(len(between) + degree + 1, len(inner) + degree + 1, int(n_before))
    return BSpline(knots, columns, degree)


def _spline_columns(columns: Array, inner: Array, ends: Array) -> Vector:
    learned = {"knots": numbers(inner), "Boundary_knots": numbers(ends)}
    return replace(matrix(columns), learned=learned)
