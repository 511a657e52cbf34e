"""statsmodels' OrderedModel, extended. It is slow to import, so this is loaded on first use."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from broomish.core.arrays import Array
from broomish.models.polr.latent import FAR, LATENTS, Latent, as_gaps, between, threshold_jacobian


class WeightedOrderedModel(OrderedModel):  # type: ignore[misc]
    """Adds frequency weights, and exact derivatives in place of numerical ones.

    After the coefficients, its parameters are the first threshold and the logs of the gaps.
    """

    def __init__(self, endog: Any, exog: Any, offset: Any, weights: Array, method: str) -> None:
        self.method, self.weights = method, weights
        distribution = getattr(stats, self.latent.name)
        super().__init__(endog, exog, offset, distribution, hasconst=False)
        x = np.empty((self.nobs, 0)) if exog is None else self.exog
        # How each row's lower and upper bound move with the coefficients and thresholds.
        picks = np.eye(self.k_levels + 1)[:, 1:-1]
        self._moves = [np.hstack([-x, picks[self.endog + side]]) for side in (0, 1)]
        self._last: tuple[Array, Array, Array] | None = None

    @property
    def latent(self) -> Latent:
        return LATENTS[self.method]

    @property
    def start_params(self) -> Array:
        """The fit with no predictors, from which statsmodels takes its null likelihood."""
        shares = np.bincount(self.endog, self.weights).cumsum()[:-1] / self.weights.sum()
        return np.append(np.zeros(self.k_vars), as_gaps(self.latent.quantile(shares)))

    def prob(self, low: Array, upp: Array) -> Array:
        return between(self.latent, low, upp)

    def loglikeobs(self, params: Array) -> Array:
        return self.weights * np.log(np.maximum(self.prob(*self._bounds(params)), 1e-300))

    def score(self, params: Array) -> Array:
        return self._derivatives(params)[1]

    def hessian(self, params: Array) -> Array:
        """Less a term that is 0 at the maximum, so that it is negative definite everywhere."""
        return self._derivatives(params)[2]

    def _derivatives(self, params: Array) -> tuple[Array, Array, Array]:
        if self._last is None or not np.array_equal(params, self._last[0]):
            bounds = np.clip(self._bounds(params), -FAR, FAR)
            chance, (lower, upper) = np.maximum(self.prob(*bounds), 1e-300), self._moves
            first = self.latent.pdf(bounds) / chance
            second = self.weights * first * self.latent.log_pdf_slope(bounds)
            scores = first[1, :, None] * upper - first[0, :, None] * lower
            hessian = (second[1] * upper.T) @ upper - (second[0] * lower.T) @ lower
            hessian -= (self.weights * scores.T) @ scores
            chain = threshold_jacobian(params, self.k_vars)
            self._last = params.copy(), self.weights @ scores @ chain, chain.T @ hessian @ chain
        return self._last
