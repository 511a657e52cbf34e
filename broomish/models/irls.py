"""Fisher scoring: iteratively reweighted least squares (McCullagh and Nelder 1989, section 2.5).

It starts and stops as ?glm and ?glm.control describe, so that the iterations are R's. Where those
fail or run away, a slower descent from the mean finds the maximum if there is one.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from broomish.errors import BroomishError
from broomish.formula.matrix import Dense
from broomish.models.families import Family
from broomish.models.least_squares import Solution, least_squares
from broomish.models.outcome import Outcome
from broomish.numerals import Array

DEFAULT_MAXIT = 25
_MOST_DESCENT_STEPS = 500


class Point(NamedTuple):
    """A linear predictor with its means. The deviance is NaN if the family rules them out."""

    eta: Array
    mu: Array
    deviance: float


class Scored(NamedTuple):
    solution: Solution
    point: Point
    weights: Array  # of the last step, and so from before its update, as in R
    steps: int
    converged: bool
    halved: bool


@dataclass(frozen=True, eq=False)
class Scoring:
    """One response under one family, ready to be fitted to any columns."""

    family: Family
    outcome: Outcome
    offset: Array | None
    maxit: int
    epsilon: float

    def at(self, eta: Array) -> Point:
        mu = self.family.mean(eta)
        if not self.family.allows(eta, mu):
            return Point(eta, mu, math.nan)
        return Point(eta, mu, self.family.deviance(self.outcome.y, mu, self.outcome.weights))

    def move(self, x: Dense, coefficients: Array) -> Point:
        eta = x.times(coefficients)
        return self.at(eta if self.offset is None else eta + self.offset)

    @np.errstate(all="ignore")
    def fit(self, x: Dense, start: Array | None = None, eta: Array | None = None) -> Scored:
        """Maximise the likelihood from coefficients, from a linear predictor, or from the data."""
        scored, lowest = self._iterate(x, self._first_point(x, start, eta), start)
        # Means that saturate hold the deviance still, so a runaway can pass for convergence.
        if scored and scored.converged and scored.point.deviance <= 1.001 * lowest + 1e-6:
            return scored
        # Someone who gives a start, or stops the iterations early, wants to see that path.
        if start is None and self.maxit >= DEFAULT_MAXIT and x.width:
            other = self._descend(x)
            if other and not (scored and scored.point.deviance < other.point.deviance * (1 - 1e-9)):
                return other
        if scored is None:
            raise BroomishError(
                f"No valid set of coefficients has been found for the {self.family.family} family "
                f"with the {self.family.link} link. Give starting values as start=, or use "
                "another link."
            )
        return scored

    def _iterate(self, x: Dense, point: Point, start: Array | None) -> tuple[Scored | None, float]:
        """Take full steps. Gives the fit, or None if it breaks down, and the lowest deviance."""
        halved, lowest = False, math.inf
        for steps in range(1, self.maxit + 1):
            if not math.isfinite(before := point.deviance) or not (step := self._step(x, point)):
                return None, lowest
            solution, weights = step
            point = self.move(x, solution.coefficients)
            if not math.isfinite(point.deviance) and start is not None:
                solution, point = self._shortened(x, start, solution, math.inf)
                halved = True
            start, lowest = solution.coefficients, min(lowest, point.deviance)
            converged = _change(before, point.deviance) < self.epsilon or x.width == 0
            scored = Scored(solution, point, weights, steps if x.width else 0, converged, halved)
            if converged:
                break
        return scored if math.isfinite(point.deviance) else None, lowest

    def _descend(self, x: Dense) -> Scored | None:
        """From the mean, take only steps that lower the deviance. None if there is no maximum."""
        y, weights, _ = self.outcome
        level = self.family.linear(np.full(len(y), np.average(y, weights=weights)))
        if not np.isfinite(level).all():
            return None
        start = least_squares(x, level if self.offset is None else level - self.offset).coefficients
        point = self.move(x, start)
        for steps in range(1, _MOST_DESCENT_STEPS + 1):
            if not math.isfinite(point.deviance) or not (step := self._step(x, point)):
                break
            stride = np.abs(x.times(step[0].coefficients - start)).max()
            before = point.deviance
            solution, point = self._shortened(x, start, step[0], before)
            start = solution.coefficients
            if _change(before, point.deviance) < self.epsilon / 1e5:
                # Under separation or at a boundary the deviance settles, but the steps stay long.
                is_maximum = stride < 1e-3 * (
                    np.abs(point.eta).max() if self.family.has_units else 1
                )
                return Scored(solution, point, step[1], steps, True, False) if is_maximum else None
        return None

    def _shortened(
        self, x: Dense, start: Array, step: Solution, ceiling: float
    ) -> tuple[Solution, Point]:
        """The longest of a step, its half, its quarter, ... whose deviance is under `ceiling`."""
        for share in 0.5 ** np.arange(40):
            coefficients = start + share * (step.coefficients - start)
            if (point := self.move(x, coefficients)).deviance < ceiling:
                break
        return replace(step, coefficients=coefficients), point

    def _first_point(self, x: Dense, start: Array | None, eta: Array | None) -> Point:
        if eta is not None:
            return self.at(eta)
        if start is not None or x.width == 0:
            return self.move(x, np.empty(0) if start is None else start)
        means = self.outcome.starting_means(self.family)
        return self.at(self.family.linear(means))

    def working_weights(self, point: Point, slope: Array) -> Array:
        weights: Array = slope**2 / self.family.distribution.variance(point.mu)
        return weights if self.outcome.weights is None else weights * self.outcome.weights

    def _step(self, x: Dense, point: Point) -> tuple[Solution, Array] | None:
        """One weighted fit to the working response, with its weights. None if they overflow."""
        slope = self.family.slope(point.eta)
        weights = self.working_weights(point, slope)
        working = point.eta + (self.outcome.y - point.mu) / slope
        if self.offset is not None:
            working -= self.offset
        try:
            return least_squares(x, working, weights, min(1e-7, self.epsilon / 1000)), weights
        except BroomishError:
            return None


def _change(before: float, after: float) -> float:
    return abs(after - before) / (abs(after) + 0.1)
