"""The numbers of quantile-quantile plots."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from broomish.base.influence import Influence
from broomish.base.parameters import critical_value
from broomish.core import limits
from broomish.core.arrays import Array, weigh
from broomish.core.errors import BroomishError
from broomish.probability.stream import drawing
from broomish.probability.variates import normals

Quantile: TypeAlias = Callable[[Array], Array]

_MOST_FITTED = 10_000  # evenly spaced ranks fix a line as well as all would


class Line(NamedTuple):
    intercept: float
    slope: float


def ppoints(n: int) -> Array:
    """R's evenly spread probabilities for the n order statistics."""
    shift = 3 / 8 if n <= 10 else 1 / 2
    return (np.arange(1, n + 1) - shift) / (n + 1 - 2 * shift)


def increasing(values: Array) -> Array:
    """The positions of the values that are present, from the least."""
    return np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]


def matching_quantiles(y: Array, quantile: Quantile) -> Array:
    """The theoretical quantile of each value, or NaN for a missing one."""
    order, x = increasing(y), np.full(len(y), np.nan)
    x[order] = quantile(ppoints(len(order)))
    return x


def line_through_quantiles(
    y: Array, quantile: Quantile, probs: Sequence[float] = (0.25, 0.75)
) -> Line | None:
    if np.isnan(y).all():
        return None
    across, up = quantile(np.array(probs)), np.nanquantile(y, probs)
    slope = (up[1] - up[0]) / (across[1] - across[0])
    return Line(up[0] - slope * across[0], slope)


class QuantilePlot(NamedTuple):
    """car's plot of a sample, in increasing order."""

    order: Array  # of the values that are present
    x: Array
    y: Array
    line: Line
    envelope: Array | None = None  # its lower and upper edge

    @classmethod
    def of(cls, values: Array, quantile: Quantile, is_robust: bool) -> QuantilePlot:
        order = increasing(values)
        x, y = quantile(ppoints(len(order))), values[order]
        if len(y) < 3 or not np.isfinite(x).all() or x[0] == x[-1]:
            raise BroomishError("A quantile plot needs 3 or more values, and finite quantiles.")
        line = line_through_quantiles(y, quantile)
        assert line is not None
        return cls(order, x, y, _robust_line(x, y) if is_robust and line.slope else line)

    @np.errstate(all="ignore")
    def with_envelope(self, density: Quantile, level: float) -> QuantilePlot:
        """Pointwise, from the large-sample variance of an order statistic."""
        p, (intercept, slope) = ppoints(len(self.x)), self.line
        errors = slope / density(self.x) * np.sqrt(p * (1 - p) / len(p))
        margins = np.outer([-1, 1], critical_value(1 - level, math.inf) * errors)
        return self._replace(envelope=intercept + slope * self.x + margins)


def _robust_line(x: Array, y: Array) -> Line:
    from statsmodels.robust.robust_linear_model import RLM  # slow to import

    step = len(x) // _MOST_FITTED + 1
    x, y = x[step // 2 :: step], y[step // 2 :: step]
    return Line(*RLM(y, np.column_stack([np.ones(len(x)), x])).fit().params)


def simulated_envelope(influence: Influence, reps: int, level: float) -> Array:
    """Of the sorted studentized residuals of new normal responses, from R's random stream."""
    fit, rows = influence.fit, influence.fit.carrying_weight
    basis = weigh(fit.factor.whitening @ fit.matrix.dense().columns, fit.prior_weights)[:, rows]
    limits.HELD.check(10 * reps * basis.shape[1], "The simulation")
    with drawing() as stream:
        errors = normals(stream, reps * basis.shape[1]).reshape(reps, -1)
    residuals, shares = errors - errors @ basis.T @ basis, influence.one_minus_hat[rows]
    squares = np.sum(residuals**2, axis=1, keepdims=True) - residuals**2 / shares
    studentized = (residuals / np.sqrt(squares / (fit.df_residual - 1) * shares))[:, shares > 0]
    return np.quantile(np.sort(studentized), [(1 - level) / 2, (1 + level) / 2], axis=0)


def half_normal_quantiles(n: int) -> Array:
    """Faraway's, for n values in increasing order of size."""
    return np.asarray(special.ndtri((n + np.arange(1, n + 1)) / (2 * n + 1)))
