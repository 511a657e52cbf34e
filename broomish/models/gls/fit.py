"""Finds the correlation that maximises the likelihood.

At any one correlation the coefficients and sigma are those of least squares on whitened rows, so
the search has one dimension. It looks along the whole range before it climbs, since a start at 0
is a stationary point whenever no two times are adjacent.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from broomish.base.parameters import Likelihood
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, listing
from broomish.linalg.matrix import Dense, Matrix, product
from broomish.linalg.qr import QRFactor, drop_aliased, factorize, reduce
from broomish.models.gls.whitening import Errors

# How far the search looks past its even grid. At the last, a correlation is within 1e-9 of its end.
_OUTSKIRTS = np.array([2, 5, 9, 13, 17])
_STEP = 0.002  # of the differences that give derivatives in the position


class Uncertainty(NamedTuple):
    """Of a position at a maximum, with the fits a little to either side of it."""

    variance: float
    below: QRFactor
    above: QRFactor

    def slope(self, statistic: Callable[[QRFactor], Array]) -> Array:
        """Of the log of a statistic of the fit, as the position moves."""
        return np.log(statistic(self.above) / statistic(self.below)) / (2 * _STEP)


class GlsFit(NamedTuple):
    factor: QRFactor  # of the whitened rows
    likelihood: Likelihood
    position: float
    is_at_edge: bool
    uncertainty: Uncertainty | None  # None unless the position is a curved maximum

    @property
    def sigma(self) -> float:
        return math.sqrt(self.factor.rss / self.likelihood.n)

    def log_variance(self, statistic: Callable[[QRFactor], Array]) -> Array | float:
        """The variance of the log of a statistic that is proportional to sigma squared.

        It is that of a chi-squared variable, plus what the position's uncertainty adds.
        """
        own = self.uncertainty
        return 2 / self.likelihood.n + (own.variance * own.slope(statistic) ** 2 if own else 0)

    def satterthwaite(self, to_rows: Array, roots: Array) -> Array:
        """Degrees of freedom, for the combinations of coefficients that are ``roots @ to_rows``."""
        rows = roots @ to_rows
        with np.errstate(all="ignore"):
            spread = self.log_variance(lambda f: f.rss * np.sum((rows @ f.whitening.T) ** 2, 1))
        return np.where(rows.any(axis=1), 2 / spread, self.likelihood.n)


class Problem(NamedTuple):
    """A response and its errors, ready to be fitted to any columns."""

    y: Array
    errors: Errors | None  # None if they are independent
    value: float  # the correlation that the user gave
    is_fixed: bool
    is_restricted: bool

    def fit(self, x: Matrix, names: Sequence[str]) -> GlsFit:
        plain, errors = _least_squares(x, self.y, names), self.errors
        if errors is None:
            return GlsFit(plain, self._likelihood(plain.upper, 0), 0, False, None)
        # Whitening orthonormal columns keeps the digits that scales and offsets would cost.
        whole = np.vstack([x.dense().columns, self.y])
        whiten = errors.whitener(linalg.solve_triangular(plain.upper, whole, trans="T"))

        @functools.cache
        def reduced(position: float) -> tuple[Array, float]:
            rows, log_determinant = whiten(position)
            return reduce(Dense(rows[:-1]), rows[-1]), log_determinant

        def factor_at(position: float) -> QRFactor:
            return drop_aliased(product(reduced(position)[0], plain.upper), 0)

        def height(position: float) -> float:
            return self._likelihood(*reduced(position)).value

        position, variance, is_at_edge = errors.position(self.value), None, False
        if not self.is_fixed:
            position, variance, is_at_edge = _maximum(height, errors, 1e-9 + 1e-12 * len(self.y))
            if errors.hides_sign:
                position = math.copysign(position, self.value)
        factor, sides = factor_at(position), (position - _STEP, position + _STEP)
        likelihood = self._likelihood(factor.upper, reduced(position)[1])
        uncertainty = Uncertainty(variance, *map(factor_at, sides)) if variance else None
        return GlsFit(factor, likelihood, position, is_at_edge, uncertainty)

    def _likelihood(self, upper: Array, log_determinant: float) -> Likelihood:
        """From the triangular factor of the whitened ``[X y]``."""
        logs, width = np.log(np.abs(upper.diagonal())), len(upper) - 1
        n = len(self.y) - width * self.is_restricted
        value = -n * (logs[-1] + (1 + math.log(2 * math.pi / n)) / 2) - log_determinant / 2
        value -= logs[:-1].sum() if self.is_restricted else 0
        is_estimated = self.errors is not None and not self.is_fixed
        return Likelihood(float(value), width + 1 + is_estimated, n, self.is_restricted)


def _least_squares(x: Matrix, y: Array, names: Sequence[str]) -> QRFactor:
    if x.n_rows <= x.width:
        raise BroomishError(
            f"gls() needs more rows than coefficients, but has {x.n_rows} for {x.width}. Fit "
            "fewer terms."
        )
    factor = factorize(x, y)
    if aliased := [names[j] for j in factor.aliased]:
        raise BroomishError(
            f"The gls() fit is singular: {listing(aliased)} follows from the columns before it. "
            "Leave that term out, or centre a predictor that varies little beside its mean."
        )
    if math.sqrt(factor.rss) <= 1e-13 * factor.response_norm:
        raise BroomishError(
            "The predictors fit the response exactly, so gls() has no errors to model. Check that "
            "the response varies, and is not computed from them."
        )
    return factor


def _maximum(
    height: Callable[[float], float], errors: Errors, noise: float
) -> tuple[float, float | None, bool]:
    """The best position, its variance if it has one, and whether it is at the edge of the range."""
    reach = 4 + math.ceil(math.log(errors.span))
    for spacing in (1 / 2, 1 / 16):  # a shallow peak can hide between the first grid's points
        half = np.append(np.arange(spacing, reach + spacing, spacing), reach + _OUTSKIRTS)
        grid = np.concatenate([-half[::-1], [0], half])
        heights = np.array(list(map(height, grid)))
        if np.ptp(heights) < 1000 * noise:
            raise BroomishError(
                f"The data say nothing about the correlation {errors.parameter}: the likelihood "
                "is the same for every value. It needs groups of two or more rows, which are not "
                "also terms of the formula. Change form=, or give a value with fixed=True."
            )
        around = np.array([heights[:-2], heights[2:]])
        is_peak = (heights[1:-1] >= around.max(0)) & (heights[1:-1] > around.min(0) + noise)
        is_peak[heights[1:-1].argmax()] |= heights[1:-1].max() == heights.max()  # or a plateau
        peaks = [_summit(height, *grid[j : j + 3]) for j in np.flatnonzero(is_peak)]
        # Where the likelihood rises without limit, a group's mean or trend is being fitted
        # exactly. Only an edge at which it levels off is a rival to the peaks.
        edges = [grid[j] for j, k in ((0, 1), (-1, -2)) if -noise < heights[j] - heights[k] < 0.1]
        if peaks or edges:
            break
    else:
        raise BroomishError(
            f"The likelihood has no maximum: it grows without limit as {errors.parameter} nears "
            "the edge of its range. Use method='REML', more groups, or a value with fixed=True."
        )
    best = max([*edges, *peaks], key=lambda own: height(own) + noise * (own in edges))
    if best in edges:
        return best, None, True
    if height(best) < height(0) + noise:
        best = 0  # exactly, since with long gaps all small correlations are equally likely
    return *_polished(height, best, noise), False


def _summit(height: Callable[[float], float], low: float, middle: float, high: float) -> float:
    found = optimize.minimize_scalar(
        lambda position: -height(position), bounds=(low, high), options={"xatol": 1e-4}
    )
    return float(max(found.x, middle, key=height))


def _polished(
    height: Callable[[float], float], position: float, noise: float
) -> tuple[float, float | None]:
    """The position after Newton's steps, which check the slope, and its variance."""
    for _ in range(5):
        far_low, low, middle, high, far_high = (height(position + k * _STEP) for k in range(-2, 3))
        slope = (8 * (high - low) - (far_high - far_low)) / (12 * _STEP)
        curvature = (far_high - 2 * middle + far_low) / (2 * _STEP) ** 2
        if abs(slope) < 1e4 * noise and curvature > -1e4 * noise:
            return position, None  # too flat to say more
        position -= (step := slope / curvature)
        if curvature < 0 and abs(step) < 1e-5:
            return float(position), float(-1 / curvature)
    raise BroomishError(
        "gls() did not converge: the likelihood still rises at the best correlation found. Try a "
        "simpler model, or a value with fixed=True."
    )
