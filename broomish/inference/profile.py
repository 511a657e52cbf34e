"""Profile-likelihood intervals for a `glm`, by the method of Venables and Ripley (2002).

A coefficient is held at evenly spaced values on each side of its estimate while the others are
fitted again. The signed root of the rise in deviance is close to linear in the coefficient, and
the limits are read off a spline through it. Finding the roots exactly would differ from R's
printed limits in about the fourth digit.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from broomish.errors import BroomishError
from broomish.formula.matrix import Dense
from broomish.inference.splines import interpolate
from broomish.inference.wald import critical_value
from broomish.models.glm import GeneralizedModel
from broomish.numerals import Array

_STEPS_TO_REACH = 5
_MOST_STEPS = 9


def profile_intervals(model: GeneralizedModel, columns: Array, level: float) -> tuple[Array, Array]:
    """The lower and upper limits; NaN where a column is aliased or the profile is too flat."""
    kept = model.solution.system.kept
    x = model.kept_columns()
    tail = (1 - level) / 2
    limits = np.full((len(columns), 2), np.nan)
    for row, column in enumerate(columns):
        if column in kept and model.dispersion > 0:
            position = int(np.searchsorted(kept, column))
            points = [(model.solution.coefficients[column], 0.0)]
            for side in (-1, 1):
                points += _walk(model, x, position, side, tail / 2)
            values, roots = np.array(sorted(points)).T
            values, roots = interpolate(values, roots, 3 * len(values))
            order = np.argsort(roots)
            cutoffs = special.ndtri([tail, 1 - tail])
            limits[row] = np.interp(cutoffs, roots[order], values[order], np.nan, np.nan)
    return limits[:, 0], limits[:, 1]


def _walk(
    model: GeneralizedModel, x: Array, position: int, side: int, alpha: float
) -> Iterator[tuple[float, float]]:
    """Step away from one estimate until the signed root is past the `alpha` critical value."""
    # R's spacing counts aliased columns and rows of zero weight, and the limits follow it.
    df = max(len(model.observed) - len(model.design.names), 1)
    reach = critical_value(alpha, math.inf if math.isinf(model.test_df) else df)
    column = model.solution.system.kept[position]
    std_error = math.sqrt(model.dispersion * model.solution.unscaled_covariance[position, position])
    others, eta = Dense(np.delete(x, position, axis=0)), model.linear
    offset = 0 if model.scoring.offset is None else model.scoring.offset
    for step in range(1, _MOST_STEPS + 1):
        value = (
            model.solution.coefficients[column] + side * step * reach / _STEPS_TO_REACH * std_error
        )
        try:
            point = (
                replace(model.scoring, offset=offset + value * x[position])
                .fit(others, eta=eta)
                .point
            )
        except BroomishError:
            point = None
        rise = math.nan if point is None else (point.deviance - model.deviance) / model.dispersion
        if point is None or rise < -1e-3:
            raise BroomishError(
                f"The likelihood of {model.design.names[column]!r} cannot be profiled: the fit has "
                "not converged, or lies near a boundary. Use confint_default() for Wald intervals."
            )
        root, eta = math.sqrt(max(rise, 0)), point.eta
        yield value, side * root
        if root >= reach:
            return
