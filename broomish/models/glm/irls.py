"""Fisher scoring: iteratively reweighted least squares (McCullagh and Nelder 1989, section 2.5).

It starts and stops as ?glm and ?glm.control describe, so that the iterations are R's. Where those
fail or run away, a slower descent from the mean finds the maximum if there is one.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from broomish.base.linear import less_offset
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.linalg.matrix import Matrix
from broomish.linalg.qr import QRFactor, factorize
from broomish.models.glm.families import Family
from broomish.models.glm.outcome import Outcome

DEFAULT_MAXIT = 25
_MOST_DESCENT_STEPS = 500


class Point(NamedTuple):
    """A linear predictor with its means. The deviance is NaN if the family rules them out."""

    eta: Array
    mu: Array
    deviance: float


class IRLSResult(NamedTuple):
    factor: QRFactor  # of the last step
    coefficients: Array  # 0 where aliased
    point: Point
    weights: Array  # of the last step, and so from before its update, as in R
    steps: int
    converged: bool
    halved: bool


@dataclass(frozen=True, eq=False)
class IRLS:
    """One response under one family, ready to be fitted to any columns."""

    family: Family
    outcome: Outcome
    offset: Array | None
    maxit: int
    epsilon: float

    @property
    def tolerance(self) -> float:
        """For aliased columns."""
        return min(1e-7, self.epsilon / 1000)

    def on_rows(self, rows: Array) -> IRLS:
        *outcome, offset = (None if v is None else v[rows] for v in (*self.outcome, self.offset))
        return replace(self, outcome=Outcome._make(outcome), offset=offset)

    def at(self, eta: Array) -> Point:
        mu = self.family.mean(eta)
        if not self.family.allows(eta, mu):
            return Point(eta, mu, math.nan)
        return Point(eta, mu, self.family.deviance(self.outcome.y, mu, self.outcome.weights))

    def move(self, x: Matrix, coefficients: Array) -> Point:
        eta = x.times(coefficients)
        return self.at(eta if self.offset is None else eta + self.offset)

    @np.errstate(all="ignore")
    def fit(self, x: Matrix, start: Array | None = None, eta: Array | None = None) -> IRLSResult:
        """Maximise the likelihood from coefficients, from a linear predictor, or from the data."""
        result, lowest = self._iterate(x, self._first_point(x, start, eta), start)
        # Once all the means are at 0 or 1 the deviance stops changing, even far from the maximum.
        if result and result.converged and result.point.deviance <= 1.001 * lowest + 1e-6:
            return result
        # Someone who gives a start, or stops the iterations early, wants to see that path.
        if start is None and self.maxit >= DEFAULT_MAXIT and x.width:
            other = self._descend(x)
            if other and not (result and result.point.deviance < other.point.deviance * (1 - 1e-9)):
                return other
        if result is None:
            raise BroomishError(
                f"No valid set of coefficients has been found for the {self.family.family} family "
                f"with the {self.family.link} link. Give starting values as start=, or use "
                "another link."
            )
        return result

    def _iterate(
        self, x: Matrix, point: Point, start: Array | None
    ) -> tuple[IRLSResult | None, float]:
        """Take full steps. Gives the fit, or None if it breaks down, and the lowest deviance."""
        halved, lowest = False, math.inf
        for steps in range(1, self.maxit + 1):
            if not math.isfinite(before := point.deviance) or not (step := self._step(x, point)):
                return None, lowest
            factor, weights = step
            point = self.move(x, coefficients := factor.solve())
            if not math.isfinite(point.deviance) and start is not None:
                coefficients, point = self._shortened(x, start, coefficients, math.inf)
                halved = True
            start, lowest = coefficients, min(lowest, point.deviance)
            converged = relative_change(before, point.deviance) < self.epsilon or x.width == 0
            result = IRLSResult(
                factor, start, point, weights, steps if x.width else 0, converged, halved
            )
            if converged:
                break
        return result if math.isfinite(point.deviance) else None, lowest

    def _descend(self, x: Matrix) -> IRLSResult | None:
        """From the mean, take only steps that lower the deviance. None if there is no maximum."""
        y, prior_weights, _ = self.outcome
        level = self.family.linear(np.full(len(y), np.average(y, weights=prior_weights)))
        if not np.isfinite(level).all():
            return None
        start = factorize(x, less_offset(level, self.offset)).solve()
        point = self.move(x, start)
        for steps in range(1, _MOST_DESCENT_STEPS + 1):
            if not math.isfinite(point.deviance) or not (step := self._step(x, point)):
                break
            (factor, weights), before = step, point.deviance
            stride = np.abs(x.times((target := factor.solve()) - start)).max()
            start, point = self._shortened(x, start, target, before)
            if relative_change(before, point.deviance) < self.epsilon / 1e5:
                # Under separation or at a boundary the deviance settles, but the steps stay long.
                is_maximum = stride < 1e-3 * (
                    np.abs(point.eta).max() if self.family.has_units else 1
                )
                return (
                    IRLSResult(factor, start, point, weights, steps, True, False)
                    if is_maximum
                    else None
                )
        return None

    def _shortened(
        self, x: Matrix, start: Array, target: Array, ceiling: float
    ) -> tuple[Array, Point]:
        """The longest of a step, its half, its quarter, ... whose deviance is under `ceiling`."""
        for share in 0.5 ** np.arange(40):
            coefficients = start + share * (target - start)
            if (point := self.move(x, coefficients)).deviance < ceiling:
                break
        return coefficients, point

    def _first_point(self, x: Matrix, start: Array | None, eta: Array | None) -> Point:
        if eta is not None:
            return self.at(eta)
        if start is not None or x.width == 0:
            return self.move(x, np.empty(0) if start is None else start)
        means = self.outcome.starting_means(self.family)
        return self.at(self.family.linear(means))

    def working_weights(self, point: Point, slope: Array) -> Array:
        weights: Array = slope**2 / self.family.distribution.variance(point.mu)
        return weights if self.outcome.weights is None else weights * self.outcome.weights

    def linearised(self, point: Point) -> tuple[Array, Array]:
        """The working response, less any offset, and its weights."""
        slope = self.family.slope(point.eta)
        working = point.eta + (self.outcome.y - point.mu) / slope
        return less_offset(working, self.offset), self.working_weights(point, slope)

    def _step(self, x: Matrix, point: Point) -> tuple[QRFactor, Array] | None:
        """One weighted fit to the working response, with its weights. None if they overflow."""
        working, weights = self.linearised(point)
        try:
            return factorize(x, working, weights, self.tolerance), weights
        except BroomishError:
            return None


def relative_change(before: Any, after: Any) -> Any:
    return abs(after - before) / (abs(after) + 0.1)
