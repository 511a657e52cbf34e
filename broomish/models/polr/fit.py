"""Fits ordered classes to any columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from broomish.core.arrays import Array, spread
from broomish.linalg.matrix import Dense, Matrix
from broomish.linalg.qr import QRFactor
from broomish.models.optimize import maximize, unit_columns
from broomish.models.polr.latent import FAR, LATENTS, as_gaps, between, threshold_jacobian


class OrdinalFit(NamedTuple):
    factor: QRFactor  # of the columns, the first of which is an intercept
    coefficients: Array  # for each of those, with 0 for the intercept and where aliased
    thresholds: Array
    covariance: Array  # of the kept coefficients and the thresholds
    deviance: float
    converged: bool

    @property
    def estimates(self) -> Array:
        return np.append(self.coefficients[self.factor.kept[1:]], self.thresholds)

    def linear(self, x: Matrix, offset: Array | None) -> Array:
        return x.times(self.coefficients) + (0 if offset is None else offset)


@dataclass(frozen=True, eq=False)
class OrdinalResponse:
    """Ordered classes, counted from 0, ready to be fitted to any columns."""

    codes: Array
    weights: Array
    offset: Array
    method: str

    def fit(self, x: Array, near: tuple[Array, Array] | None = None) -> OrdinalFit:
        """`x` is (columns, rows). `near` is a linear predictor and thresholds to start from."""
        factor, transform = unit_columns(Dense(x), self.weights)
        z, shares = transform[1:] @ x, self.weights / self.weights.sum()
        if near is None:
            totals = np.bincount(self.codes, shares)
            near = (
                np.zeros(len(shares)),
                LATENTS[self.method].quantile(totals[totals > 0].cumsum()[:-1]),
            )
        wanted = shares * (near[0] - self.offset)
        start = np.append(z @ wanted, as_gaps(near[1] - wanted.sum()))
        model = self.model(z.T)
        maximum = maximize(model, start, self.weights.mean())

        # Back to the data's columns. The thresholds absorb the means that centring took off.
        slopes, n_slopes = transform[1:].T, len(z)
        back = linalg.block_diag(slopes[factor.kept[1:]], np.eye(len(start) - n_slopes))
        back[n_slopes:, :n_slopes] = -slopes[0]
        thresholds = model.transform_threshold_params(maximum.params)[1:-1]
        estimates = back @ np.append(maximum.params[:n_slopes], thresholds)
        back = back @ threshold_jacobian(maximum.params, n_slopes)
        return OrdinalFit(
            factor,
            spread(estimates[:n_slopes], factor.kept[1:], len(x), 0),
            estimates[n_slopes:],
            back @ maximum.covariance @ back.T,
            -2 * maximum.value,
            maximum.converged,
        )

    def gradients(self, x: Array, linear: Array, thresholds: Array) -> Array:
        """Of each row's log-likelihood, in the coefficients of `x` and then the thresholds."""
        latent, edges = LATENTS[self.method], np.concatenate([[-np.inf], thresholds, [np.inf]])
        bounds = np.clip(edges[np.array([self.codes, self.codes + 1])] - linear, -FAR, FAR)
        low, high = latent.pdf(bounds) / np.maximum(between(latent, *bounds), 1e-300)
        below = np.arange(len(thresholds))[:, None]  # the class below each threshold
        return np.vstack(
            [x * (low - high), high * (self.codes == below) - low * (self.codes == below + 1)]
        )

    def model(self, x: Any, endog: Any = None) -> Any:
        """statsmodels' model of the rows that carry weight, for `x` of shape (rows, columns)."""
        from broomish.models.polr.ordered import WeightedOrderedModel

        rows = self.weights > 0
        y, x = (self.codes if endog is None else endog)[rows], x[rows] if x.shape[1] else None
        return WeightedOrderedModel(y, x, self.offset[rows], self.weights[rows], self.method)
