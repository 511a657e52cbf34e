"""Profile-likelihood intervals, by the method of Venables and Ripley (2002, section 8.4).

A coefficient is held at evenly spaced values on each side of its estimate while the others are
fitted again. The signed root of the rise in deviance is close to linear in the coefficient, and
the limits are read off a spline through it. Finding the roots exactly would differ from R's
printed limits in about the fourth digit.

Those digits depend on where the profile is evaluated. The constants here come from
``?profile.glm`` and from R's profiles and limits in tests/reference/recorded.json.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeAlias

import numpy as np

from broomish.base.parameters import Parameters, critical_value
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.linalg.spline import interpolate

Rises: TypeAlias = Callable[[Iterable[float]], Iterable[float]]
"""Yields the rise in deviance, over the dispersion, with a coefficient held at each given value.

It is called once for each side. The values lead away from the estimate, so each fit can start
from the one before. As a generator, it is spared the fits beyond the last that is needed.
"""

RisesAtOnce: TypeAlias = Callable[[Array, Array, float], Array]
"""The same for many sides, given their coefficients' positions, a row of values for each, and the
rise that is enough. A row is NaN after that rise, or from any fit that it leaves to `Rises`.
"""

_TAIL_SHARE = 1 / 4  # the profile aims past the limits, to where this share of the tails is left
_STEPS_TO_REACH = 5  # how many steps that would take if the deviance were quadratic
_MOST_STEPS = 9  # on each side
_PLACES = np.outer([-1, 1], np.arange(1, _MOST_STEPS + 1))  # in steps, below and above
_UNKNOWN = np.full(_PLACES.shape, math.nan)
_MOST_CURVED_STEPS = 100  # from ?profile.nls
_LEAST_GAIN = 0.1  # a step that adds less to the root shows that the profile has levelled off
_SPLINE_DENSITY = 3  # points on the spline for each point of the profile
_DEVIANCE_NOISE = 1e-3  # a fall of up to this much is put down to the fits' own tolerance


def profile_interval(
    estimate: float,
    std_error: float,
    level: float,
    df: float,
    rises: Rises,
    known: Array = _UNKNOWN,
) -> tuple[float, float]:
    """The limits for one coefficient of any model that is fitted by maximum likelihood.

    `df` is that of an estimated dispersion, or else infinite. As in R, it only spaces the profile:
    the cut-off is always the normal one. A limit is NaN if the profile does not reach it, and both
    are if `std_error` is 0 or NaN. `rises` is spared a side whose rises are all `known`.
    """
    reach = _reach(level, df)
    step = std_error * reach / _STEPS_TO_REACH
    if not step > 0:
        return math.nan, math.nan

    def side(places: Array, found: Array) -> Array:
        roots = _roots(found, reach)
        return _roots(rises(estimate + step * places), reach) if np.isnan(roots).any() else roots

    below, above = map(side, _PLACES, known)
    signed_roots = np.concatenate([-below[::-1], [0], above])
    steps = np.arange(-len(below), len(above) + 1)
    low, high = estimate + step * _crossings(steps, signed_roots, level, math.inf)
    return float(low), float(high)


def curved_profile_interval(
    estimate: float,
    std_error: float,
    level: float,
    df: float,
    new_side: Callable[[], Callable[[float], float]],
) -> tuple[float, float]:
    """The limits for a parameter of a nonlinear curve, whose profile may be far from straight.

    Each step is scaled by how much the last one gained, and the cut-off is t's. `new_side` makes a
    function from a value to the rise in deviance there, or to NaN if there is no fit.
    """
    reach = _reach(level, df)
    wanted, points = reach / _STEPS_TO_REACH, [(0.0, 0.0)]
    for side in (-1, 1) if std_error > 0 else ():
        rise, distance, root, step = new_side(), 0.0, 0.0, wanted
        for _ in range(_MOST_CURVED_STEPS):
            distance += step
            before, root = (
                root,
                _root(rise(estimate + side * distance * std_error), "another start"),
            )
            if not root - before > _LEAST_GAIN:
                break
            points.append((side * distance, side * root))
            if root > reach:
                break
            step *= wanted / (root - before)
    if len(points) == 1:
        return math.nan, math.nan
    distances, roots = np.transpose(sorted(points))
    low, high = estimate + std_error * _crossings(distances, roots, level, df)
    return float(low), float(high)


def _reach(level: float, df: float) -> float:
    return critical_value((1 - level) * _TAIL_SHARE, df)


def _crossings(places: Array, signed_roots: Array, level: float, df: float) -> Array:
    grid, curve = interpolate(places, signed_roots, _SPLINE_DENSITY * len(places))
    cutoff = critical_value(1 - level, df)
    rising = np.argsort(curve)  # the spline wiggles where the likelihood is flat
    return np.interp([-cutoff, cutoff], curve[rising], grid[rising], math.nan, math.nan)


def _root(rise: float, remedy: str) -> float:
    if rise < -_DEVIANCE_NOISE:
        raise BroomishError(
            "Profiling has found a better solution, so the fit had not converged. Fit it "
            f"again with {remedy}."
        )
    return math.sqrt(max(rise, 0))


def _roots(rises: Iterable[float], reach: float) -> Array:
    """The square roots of the rises, as far as the first that gets to `reach`."""
    roots = []
    for rise in rises:
        roots.append(_root(rise, "a larger maxit"))
        if roots[-1] >= reach:
            break
    return np.array(roots)


def profile_intervals(
    parameters: Parameters,
    columns: Array,
    level: float,
    rises: Callable[[int, Iterable[float]], Iterable[float]],
    at_once: RisesAtOnce | None = None,
) -> tuple[Array, Array]:
    """The lower and the upper limits at these positions. `rises` takes the position first."""
    estimates, std_errors, df = parameters.estimates, parameters.std_errors, parameters.df
    known = np.tile(_UNKNOWN, (len(estimates), 1, 1))
    if at_once is not None:
        reach, held = _reach(level, df), columns[std_errors[columns] > 0]
        steps = std_errors[held, None, None] * reach / _STEPS_TO_REACH
        values = estimates[held, None, None] + steps * _PLACES
        found = at_once(held.repeat(len(_PLACES)), values.reshape(-1, _MOST_STEPS), reach**2)
        known[held] = found.reshape(values.shape)
    limits = [
        profile_interval(estimates[j], std_errors[j], level, df, partial(rises, j), known[j])
        for j in columns
    ]
    low, high = np.reshape(limits, (-1, 2)).T
    return low, high
