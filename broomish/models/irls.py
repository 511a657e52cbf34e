"""Fisher scoring: iteratively reweighted least squares, with R's start and stopping rule."""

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
        point = self._first_point(x, start, eta)
        halved = converged = False
        steps = 0
        while not converged and steps < self.maxit:
            solution, weights = self._step(x, point)
            coefficients, before = solution.coefficients, point.deviance
            point = self.move(x, coefficients)
            # Back off towards the last good estimate until the family allows the means.
            for _ in range(self.maxit):
                if math.isfinite(point.deviance) or start is None:
                    break
                coefficients, halved = (coefficients + start) / 2, True
                point = self.move(x, coefficients)
            self._require_valid(point)
            change = abs(point.deviance - before) / (abs(point.deviance) + 0.1)
            start, converged = coefficients, change < self.epsilon or x.width == 0
            steps += x.width > 0
        solution = replace(solution, coefficients=coefficients)
        return Scored(solution, point, weights, steps, converged, halved)

    def _first_point(self, x: Dense, start: Array | None, eta: Array | None) -> Point:
        if eta is not None:
            point = self.at(eta)
        elif start is not None or x.width == 0:
            point = self.move(x, np.empty(0) if start is None else start)
        else:
            means = self.outcome.starting_means(self.family)
            if self.family.link == "log" and means.min() <= 0:
                means = means * np.nan  # statsmodels would clip them silently
            point = self.at(np.asarray(self.family.distribution.link(means)))
        self._require_valid(point)
        return point

    def working_weights(self, point: Point, slope: Array) -> Array:
        weights: Array = slope**2 / self.family.distribution.variance(point.mu)
        return weights if self.outcome.weights is None else weights * self.outcome.weights

    def _step(self, x: Dense, point: Point) -> tuple[Solution, Array]:
        slope = self.family.slope(point.eta)
        weights = self.working_weights(point, slope)
        working = point.eta + (self.outcome.y - point.mu) / slope
        if self.offset is not None:
            working -= self.offset
        return least_squares(x, working, weights, min(1e-7, self.epsilon / 1000)), weights

    def _require_valid(self, point: Point) -> None:
        if not math.isfinite(point.deviance):
            raise BroomishError(
                f"No valid set of coefficients has been found for the {self.family.family} family "
                f"with the {self.family.link} link. Give starting values as start=, or use "
                "another link."
            )
