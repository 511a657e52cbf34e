"""statsmodels' NegativeBinomial, extended. It is slow to import, so this is loaded on first use."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from statsmodels.discrete import discrete_model

from broomish.core.arrays import Array
from broomish.models.glm.families import Family
from broomish.models.glm.negative_binomial import poisson_saturated, saturated_gap, unit_deviances


class _Expansion(NamedTuple):
    """The log-likelihood at a point, with its derivatives in the coefficients and log(alpha)."""

    value: float
    score: Array
    hessian: Array


class WeightedNegativeBinomial(discrete_model.NegativeBinomial):  # type: ignore[misc]
    """Adds weights and other links, and stays accurate where alpha, 1 / theta, is near 0.

    The last parameter is alpha, or its log while statsmodels searches with `_transparams` set.
    """

    def __init__(self, endog: Any, exog: Any, offset: Array, weights: Array, link: str) -> None:
        super().__init__(endog, exog, offset=offset, check_rank=False)
        self.weights, self.link_name, self._family = weights, link, Family.named("poisson", link)
        # The gamma functions are slow, and are needed only once for each distinct count.
        self._counts, places = np.unique(self.endog, return_inverse=True)
        self._frequencies = np.bincount(places, weights)
        self._last: tuple[Array, _Expansion] | None = None

    def _initialize(self) -> None:
        self._transparams = False

    def _get_init_kwds(self) -> dict[str, Any]:
        return {"offset": self.offset, "weights": self.weights, "link": self.link_name}

    def loglike(self, params: Array) -> float:
        return self._expansion(params).value

    def score(self, params: Array) -> Array:
        return self._expansion(params).score / self._chain(params)

    def hessian(self, params: Array) -> Array:
        _, score, hessian = self._expansion(params)
        chain = self._chain(params)
        hessian = hessian / chain / chain[:, None]
        if not self._transparams:
            hessian[-1, -1] -= score[-1] / params[-1] ** 2
        return hessian

    def _chain(self, params: Array) -> Array:
        """How fast each of `params` moves with the coefficients and log(alpha)."""
        return np.append(np.ones(len(params) - 1), 1 if self._transparams else params[-1])

    @np.errstate(all="ignore")
    def _expansion(self, params: Array) -> _Expansion:
        point = np.append(params[:-1], np.exp(params[-1]) if self._transparams else params[-1])
        if self._last is None or not np.array_equal(point, self._last[0]):
            eta = self.exog @ point[:-1] + self.offset
            mu = self._family.mean(eta)
            is_valid = point[-1] > 0 and self._family.allows(eta, mu)
            found = self._expand(eta, mu, 1 / point[-1]) if is_valid else None
            if not (found and all(np.isfinite(v).all() for v in found)):
                # The search steps back from here, but wants finite derivatives first.
                found = _Expansion(-math.inf, np.ones(len(point)), -np.eye(len(point)))
            self._last = point, found
        return self._last[1]

    def _expand(self, eta: Array, mu: Array, theta: float) -> _Expansion:
        y, x, weights = self.endog, self.exog, self.weights
        saturated, by_theta, by_theta_twice = saturated_gap(self._counts, theta) @ self._frequencies
        saturated += poisson_saturated(self._counts) @ self._frequencies
        value = saturated - weights @ unit_deviances(y, mu, theta) / 2

        excess = (y - mu) / (mu + theta)
        by_theta += weights @ (np.log1p(excess) - excess)
        by_theta_twice += weights @ (excess**2 / (y + theta))

        # log(mu) grows with eta at this rate, which itself changes at rate^2 times the bend.
        rate = self._family.slope(eta) / mu
        bend = {"log": 0, "sqrt": -1 / 2, "identity": -1}[self.link_name]
        share = mu / (mu + theta)
        by_eta = weights * theta * excess * rate
        by_eta_twice = weights * theta * rate**2 * (bend * excess - share * (1 + excess))

        hessian = np.empty((x.shape[1] + 1,) * 2)
        hessian[:-1, :-1] = (by_eta_twice * x.T) @ x
        hessian[-1, :-1] = hessian[:-1, -1] = -(by_eta * share) @ x
        hessian[-1, -1] = theta * by_theta + theta**2 * by_theta_twice
        return _Expansion(float(value), np.append(by_eta @ x, -theta * by_theta), hessian)
