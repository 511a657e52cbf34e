"""Takes any curve to its least sum of squares, and checks that it got there."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import optimize

from broomish.core.arrays import Array
from broomish.linalg.matrix import Dense
from broomish.linalg.qr import QRFactor, factorize

Heights: TypeAlias = Callable[[Array], Array]

_ROUNDING = 1e-14  # relative to the response, a residual this small is noise
_TRIALS_PER_ITERATION = 10  # a trust region takes more and shorter steps than R's method


@np.errstate(all="ignore")
def derivatives(curve: Heights, theta: Array, columns: Any = None) -> Array:
    """Central differences, of shape (parameters, rows)."""
    centre = curve(theta)
    columns = range(len(theta)) if columns is None else columns
    return np.array([_derivative(curve, theta, j, centre) for j in columns]).reshape(
        len(columns), len(centre)
    )


def _derivative(curve: Heights, theta: Array, j: int, centre: Array) -> Array:
    """A parameter's size says little about the step that it needs, so the step is adapted.

    The curve must be straight over the step, and yet move by far more than its rounding error.
    """
    step, noise = 1e-5 * (abs(theta[j]) or 1), np.spacing(_largest(centre))
    for _ in range(10):
        above, below = theta.copy(), theta.copy()
        above[j] += step
        below[j] -= step
        up, down = curve(above) - centre, centre - curve(below)
        rise, bend, width = _largest(up + down), _largest(up - down), above[j] - below[j]
        # The slope's relative errors, from the curve's bend and from rounding.
        crooked, rounded = (max(bend - 4 * noise, 0) / rise) ** 2, noise / rise
        if math.isinf(rise) or (crooked > max(1e-8, 30 * rounded) and rounded < 1e-5):
            step /= 30
        elif not rise or rounded > max(1e-8, 900 * crooked):
            step *= 30
        else:
            break
    # At the edge of the curve's domain only one side has a value.
    change = np.where(np.isfinite(down), up + down, 2 * up)
    return np.where(np.isfinite(up), change, 2 * down) / width


def _largest(values: Array) -> np.float64:
    return np.fmax.reduce(np.abs(values), initial=0)


class CurveFit(NamedTuple):
    theta: Array
    free: Array  # marks the parameters that are neither held nor on a bound
    factor: QRFactor  # of their derivatives, with the residuals as the response
    rss: float
    relative_offset: float  # Bates and Watts' measure of convergence, which is 0 at a minimum
    iterations: int
    results: Any

    @property
    def is_singular(self) -> bool:
        return self.factor.rank < len(self.factor.norms)


@dataclass(frozen=True, eq=False)
class Problem:
    curve: Heights
    y: Array
    weights: Array
    lower: Array
    upper: Array
    maxiter: int
    tol: float
    scale_offset: float

    @property
    def _aim(self) -> float:
        """The offset that the search is after: well within `tol`, so that printed digits hold."""
        return self.tol / 100

    def has_converged(self, fit: CurveFit) -> bool:
        return fit.relative_offset <= self.tol and not fit.is_singular

    def holding(self, j: int, value: float) -> Problem:
        lower, upper = self.lower.copy(), self.upper.copy()
        lower[j] = upper[j] = value
        return replace(self, lower=lower, upper=upper)

    @np.errstate(all="ignore")
    def solve(self, start: Array) -> CurveFit:
        theta, free = np.clip(start, self.lower, self.upper), self.lower < self.upper
        if not np.isfinite(self.curve(theta)).all():
            return self._at(theta, free, None)._replace(relative_offset=math.inf)
        fit = self._search(theta, free)
        if np.isfinite([self.lower[free], self.upper[free]]).any():
            fit = self._onto_bounds(fit)
        return self._polished(fit)

    def _search(self, theta: Array, free: Array) -> CurveFit:
        roots, columns = np.sqrt(self.weights), np.flatnonzero(free)
        if not free.any():
            return self._at(theta, free, None)

        def whole(values: Array) -> Array:
            filled = theta.copy()
            filled[free] = values
            return filled

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Setting `gtol` below")
            results = optimize.least_squares(
                lambda values: roots * (self.curve(whole(values)) - self.y),
                theta[free],
                lambda values: (roots * self.slopes(whole(values), columns)).T,
                (self.lower[free], self.upper[free]),
                x_scale="jac",
                ftol=max(10 * self._aim**2, 1e-15),
                xtol=1e-15,
                gtol=1e-300,  # the gradient's size depends on the units, so only 0 will do
                max_nfev=_TRIALS_PER_ITERATION * self.maxiter,
            )
        return self._at(whole(results.x), free, results)

    def _onto_bounds(self, fit: CurveFit) -> CurveFit:
        """The search stays just inside. Hold each parameter that its own next step takes out."""
        slopes = self.slopes(fit.theta)
        pull = slopes @ (self.weights * (self.y - self.curve(fit.theta)))
        wanted = fit.theta + pull / (slopes**2 @ self.weights)
        held = (wanted <= self.lower) | (wanted >= self.upper)
        if not (held & fit.free).any():
            return fit
        theta = np.where(held, np.clip(wanted, self.lower, self.upper), fit.theta)
        if not np.isfinite(self.curve(theta)).all():
            return fit
        bounded = self._search(theta, fit.free & ~held)
        if bounded.rss > fit.rss * (1 + 1e-8):
            return fit
        return bounded._replace(iterations=fit.iterations + bounded.iterations)

    def _polished(self, fit: CurveFit) -> CurveFit:
        """Near the minimum the sum of squares is flat to rounding, but Gauss-Newton steps go on."""
        for _ in range(10):
            if not self._aim < fit.relative_offset < 1e-2:
                break
            theta = fit.theta.copy()
            theta[fit.free] += fit.factor.solve()
            after = self._at(np.clip(theta, self.lower, self.upper), fit.free, fit.results)
            if not after.relative_offset < fit.relative_offset:
                break
            fit = after._replace(iterations=fit.iterations + 1)
        return fit

    def slopes(self, theta: Array, columns: Any = None) -> Array:
        slopes = derivatives(self.curve, theta, columns)
        return np.where(np.isfinite(slopes), slopes, 0)

    def _at(self, theta: Array, free: Array, results: Any) -> CurveFit:
        errors = self.y - self.curve(theta)
        factor = factorize(Dense(self.slopes(theta, np.flatnonzero(free))), errors, self.weights)
        rss = float(self.weights @ errors**2)
        # No step can gain less than the rounding of the response and of the parameters.
        coarseness = factor.norms @ np.abs(np.spacing(theta[free]))
        is_exact = factor.explained <= _ROUNDING**2 * (self.weights @ self.y**2) + coarseness**2
        left = np.float64(factor.rss + self.scale_offset**2 * (len(errors) - len(theta)))
        offset = 0.0 if is_exact else float(np.sqrt(factor.explained / left))
        iterations = 0 if results is None else results.njev - 1
        return CurveFit(theta, free, factor, rss, offset, iterations, results)
