"""Fits unordered classes to any columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from broomish.core.arrays import Array
from broomish.linalg.covariance import CovarianceFactor
from broomish.linalg.matrix import Dense, Matrix
from broomish.linalg.qr import QRFactor
from broomish.models.optimize import maximize, unit_columns

_TOLERANCE = 1e-11  # for aliased columns, as in glm


def log_chances(logits: Array) -> Array:
    """Of every class, from the log odds of the later ones against the first: (classes, rows)."""
    logs = np.vstack([np.zeros(logits.shape[1]), logits])
    logs -= logs.max(axis=0)
    logs -= np.log(np.exp(logs).sum(axis=0))
    return logs


class MultinomialFit(NamedTuple):
    factor: QRFactor
    coefficients: Array  # a row for each class after the first, with 0 where aliased
    root: Array  # of the covariance of those rows, end to end
    deviance: float
    converged: bool

    @property
    def n_free(self) -> int:
        return len(self.coefficients) * self.factor.rank

    def chances(self, x: Matrix, offset: Array | None) -> Array:
        """Of shape (classes, rows)."""
        logits = np.array([x.times(own) for own in self.coefficients])
        return np.exp(log_chances(logits if offset is None else logits + offset))


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """Each pair of a row and a class that has any cases, ready to be fitted to any columns."""

    rows: Array
    codes: Array  # the classes, counted from 0
    weights: Array
    offset: Array | None  # for each row of the data

    def fit(self, x: Matrix) -> MultinomialFit:
        columns = x.dense().columns.take(self.rows, axis=1)
        factor, transform = unit_columns(Dense(columns), self.weights, _TOLERANCE)
        z, totals = transform @ columns, np.bincount(self.codes, self.weights)
        n_later = len(totals) - 1
        if factor.rank == 0:
            logs = log_chances(np.zeros((n_later, 1)) + self._offsets())
            deviance = -2 * self.weights @ logs[self.codes, np.arange(len(self.codes))]
            none = np.zeros((n_later, x.width))
            return MultinomialFit(factor, none, np.empty((none.size, 0)), float(deviance), True)
        # The start is as near as these columns come to the overall shares of the classes.
        logits = np.log(totals[1:, None] / totals[0]) - self._offsets()
        start = (logits * self.weights / totals.sum()) @ z.T
        maximum = maximize(self.model(self.codes, z.T), start.ravel(), self.weights.mean())
        root = maximum.covariance
        if np.isfinite(root).all():
            root = CovarianceFactor(root, len(root)).whitening.T
        return MultinomialFit(
            factor,
            maximum.params.reshape(n_later, -1) @ transform,
            (transform.T @ root.reshape(n_later, factor.rank, -1)).reshape(-1, len(root)),
            -2 * maximum.value,
            maximum.converged,
        )

    def model(self, y: Any, x: Any) -> Any:
        """statsmodels' model, for `x` of shape (pairs, columns)."""
        from broomish.models.multinom.likelihood import WeightedMNLogit

        return WeightedMNLogit(y, x, self._offsets(), self.weights)

    def _offsets(self) -> Array:
        return np.zeros(len(self.rows)) if self.offset is None else self.offset[self.rows]
