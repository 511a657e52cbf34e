"""The formula functions that learn from the sample: `scale`, `poly`, `bs` and `ns`.

Each returns, as `learned`, the arguments that reproduce its columns on new data.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.interpolate import BSpline

from broomish import limits
from broomish.errors import BroomishError, warn
from broomish.formula.arguments import count, flag
from broomish.formula.operators import numeric, shaped_like
from broomish.inputs.vector import Vector, matrix, numbers
from broomish.numerals import Array


def scale(x: Vector, center: Vector | None = None, scale: Vector | None = None) -> Vector:
    values = numeric(x)
    present = np.count_nonzero(~np.isnan(values), axis=0)

    def setting(given: Vector | None, estimate: Array, neutral: float) -> Vector:
        if given is None or given.kind == "logical":
            return numbers(estimate if flag(given, True) else neutral)
        if len(given) not in (1, np.size(present)):
            raise BroomishError("scale() needs one center and one scale for each column.")
        return numbers(numeric(given))

    center = setting(center, np.nansum(values, axis=0) / present, 0)
    values = values - center.values
    scale = setting(scale, np.sqrt(np.nansum(values**2, axis=0) / np.maximum(present - 1, 1)), 1)
    scaled = shaped_like(values / scale.values, x)
    return replace(scaled, learned={"center": center, "scale": scale})


def poly(
    x: Vector,
    *others: Vector,
    degree: Vector | None = None,
    raw: Vector | None = None,
    _recurrences: Array | None = None,
) -> Vector:
    if len(others) == 1 and len(others[0]) == 1 and degree is None:
        degree, others = others[0], ()
    order = 1 if degree is None else count(degree, "degree", limits.DEGREE)
    if any(len(other) != len(x) for other in others):
        raise BroomishError("With several variables name the degree: poly(x, z, degree = 2).")
    width = math.comb(order + sum(numeric(v)[:1].size for v in (x, *others)), order) - 1
    limits.WIDTH.check(width, "poly()")
    limits.HELD.check(3 * width * len(x), "poly()")  # the basis, its products and the result
    variables = np.column_stack([variable.values for variable in (x, *others)]).T
    if flag(raw, False):
        bases = [np.array([values**k for k in range(order + 1)]) for values in variables]
    else:
        if _recurrences is None:
            _recurrences = np.array([_recurrence(values, order) for values in variables])
        bases = [_orthogonal(*pair) for pair in zip(variables, _recurrences)]
    powers = list(_exponents(len(variables), order))[1:]
    columns = [math.prod(basis[k] for basis, k in zip(bases, power)) for power in powers]
    names = [".".join(map(str, power)) for power in powers]
    return replace(matrix(np.array(columns).T, names), learned={"_recurrences": _recurrences})


def _exponents(n_variables: int, most: int) -> Iterator[tuple[int, ...]]:
    """Every tuple of powers that add up to `most` or less, the first varying fastest."""
    power = [0] * n_variables
    while True:
        yield tuple(power)
        position = 0
        while sum(power) == most:
            power[position] = 0
            position += 1
            if position == n_variables:
                return
        power[position] += 1


def _recurrence(x: Array, degree: int) -> Array:
    """The three-term recurrence of the polynomials that are orthonormal on `x` (Stieltjes)."""
    if not np.isfinite(x).all():
        raise BroomishError(
            "poly() cannot take missing or infinite values, as in R. Drop those rows first with "
            "dropna(), or use raw = TRUE."
        )
    # A short head nearly always settles it, without sorting a long column.
    if all(len(np.unique(part)) <= degree for part in (x[:1000], x)):
        raise BroomishError(f"poly() of degree {degree} needs over {degree} distinct values.")
    shifts, norms = [x.mean()], [math.sqrt(len(x))]
    x = x - shifts[0]
    before, current = np.zeros_like(x), np.full_like(x, 1 / norms[0])
    for _ in range(degree):
        shifts.append((x * current) @ current)
        following = (x - shifts[-1]) * current - norms[-1] * before
        norms.append(float(np.linalg.norm(following)))
        before, current = current, following / norms[-1]
    return np.array([shifts, norms])


def _orthogonal(x: Array, recurrence: Array) -> Array:
    shifts, norms = recurrence
    x = x - shifts[0]
    basis = [np.zeros_like(x), np.full_like(x, 1 / norms[0])]
    for k in range(1, len(shifts)):
        basis.append(((x - shifts[k]) * basis[-1] - norms[k - 1] * basis[-2]) / norms[k])
    return np.array([np.ones_like(x), *basis[2:]])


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
    """The inner and boundary knots. With no inner knots the basis has `df_without` columns."""
    finite = x[np.isfinite(x)]
    ends = np.sort(numeric(boundary) if boundary is not None else finite)
    if len(ends) < 2 or not -np.inf < ends[0] < ends[-1] < np.inf:
        raise BroomishError("A spline needs values, or boundary knots, that differ.")
    low, high = ends = ends[[0, -1]]
    if knots is not None:
        inner = np.sort(numeric(knots).ravel())
        limits.WIDTH.check(len(inner), "The spline")
        if not ((inner > low) & (inner < high)).all():
            raise BroomishError(f"The knots must lie between the boundaries {low:g} and {high:g}.")
        return inner, ends
    n_inner = 0 if df is None else count(df, "df", limits.WIDTH) - df_without
    if n_inner < 0:
        warn(f"This spline has at least {df_without} degrees of freedom, so df was raised to that.")
    if n_inner <= 0:
        return np.empty(0), ends
    within = finite[(finite >= low) & (finite <= high)]
    inner = np.quantile(within if len(within) else ends, np.linspace(0, 1, n_inner + 2)[1:-1])
    if (inner == low).all() or (inner == high).all():
        raise BroomishError("Ties put every knot of the spline on its boundary. Give knots=.")
    # R moves a knot that ties put on a boundary an eighth of the way to the next one.
    inner[inner == low] += (inner[inner > low].min() - low) / 8
    inner[inner == high] -= (high - inner[inner < high].max()) / 8
    return inner, ends


def _b_splines(inner: Array, ends: Array, degree: int) -> BSpline:
    knots = np.concatenate([[ends[0]] * (degree + 1), inner, [ends[1]] * (degree + 1)])
    return BSpline(knots, np.eye(len(inner) + degree + 1), degree)


def _spline_columns(columns: Array, inner: Array, ends: Array) -> Vector:
    learned = {"knots": numbers(inner), "Boundary_knots": numbers(ends)}
    return replace(matrix(columns), learned=learned)
