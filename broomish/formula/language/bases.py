"""`scale` and `poly`, which learn from the sample.

Each returns, as `learned`, the arguments that reproduce its columns on new data.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.formula.language.arguments import count, flag
from broomish.formula.language.operators import numeric, shaped_like
from broomish.inputs.vector import Vector, matrix, numbers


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


def polym(
    x: Vector,
    *others: Vector,
    degree: Vector | None = None,
    raw: Vector | None = None,
    _recurrences: Array | None = None,
) -> Vector:
    """`poly`, but for its reading of a lone number as the degree."""
    degree = numbers(1) if degree is None else degree
    return poly(x, *others, degree=degree, raw=raw, _recurrences=_recurrences)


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
