"""statsmodels' MNLogit, extended. It is slow to import, so this is loaded on first use."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import linalg
from statsmodels.discrete.discrete_model import MNLogit

from broomish.core.arrays import Array
from broomish.linalg.matrix import Dense
from broomish.models.multinom.fit import log_chances


class WeightedMNLogit(MNLogit):  # type: ignore[misc]
    """Adds frequency weights and an offset, and does not overflow when the classes separate."""

    def __init__(self, endog: Any, exog: Any, offset: Array, weights: Array) -> None:
        super().__init__(endog, exog, check_rank=False)
        self.offset, self.weights = offset, weights
        self._last: tuple[Array, Array, Array] | None = None

    def _get_init_kwds(self) -> dict[str, Any]:
        return {"offset": self.offset, "weights": self.weights}

    def loglike(self, params: Array) -> float:
        own = np.take_along_axis(self._at(params)[1], self.endog[None], axis=0)[0]
        return float(self.weights @ own)

    def score(self, params: Array) -> Array:
        gaps = self.wendog.T[1:] - self._at(params)[2][1:]
        return np.ravel((self.weights * gaps) @ self.exog)

    def hessian(self, params: Array) -> Array:
        chances, size = self._at(params)[2][1:], self.K * (self.J - 1)
        between, within = np.zeros((size, size)), np.zeros((size, self.K))
        for rows, x in Dense(self.exog.T).chunks():
            x *= np.sqrt(self.weights[rows])
            by_class = (chances[:, None, rows] * x).reshape(size, -1)
            between += by_class @ by_class.T
            within += by_class @ x.T
        return np.asarray(between - linalg.block_diag(*np.split(within, self.J - 1)))

    def _at(self, params: Array) -> tuple[Array, Array, Array]:
        """The parameters as one vector, and the logs and values of the chances there."""
        params = np.ravel(params, "F")
        if self._last is None or not np.array_equal(params, self._last[0]):
            logs = log_chances(params.reshape(-1, self.K) @ self.exog.T + self.offset)
            self._last = params.copy(), logs, np.exp(logs)
        return self._last
