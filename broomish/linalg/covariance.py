"""A factorization taken from a covariance matrix, rather than from the data."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from broomish.core.arrays import Array
from broomish.linalg.matrix import Matrix
from broomish.linalg.qr import Factorization


@dataclass(frozen=True, eq=False)
class CovarianceFactor(Factorization):
    """W'W is `covariance`, whose rank is `n_free`: less than its size under constraints."""

    covariance: Array
    n_free: int

    @property
    def rank(self) -> int:
        return self.n_free

    @cached_property
    def kept(self) -> Array:  # type: ignore[override]
        return np.arange(len(self.covariance))

    @cached_property
    def norms(self) -> Array:  # type: ignore[override]
        """Those that would make the covariance a correlation."""
        spread = np.sqrt(np.maximum(self.covariance.diagonal(), 0))
        return 1 / np.where(spread > 0, spread, 1)

    @cached_property
    def whitening(self) -> Array:
        values, vectors = np.linalg.eigh(self.covariance * self.norms * self.norms[:, None])
        first = len(values) - self.n_free
        return (vectors[:, first:] * np.sqrt(np.maximum(values[first:], 0))).T / self.norms

    def inestimable_rows(self, matrix: Matrix, n_fitted: int) -> Array:
        return np.zeros(matrix.n_rows, dtype=bool)  # a covariance does not tell


class RootFactor(CovarianceFactor):
    """For a square W that is known, and keeps more digits than W'W does."""

    def __init__(self, root: Array) -> None:
        super().__init__(root.T @ root, len(root))
        vars(self)["whitening"] = root


@dataclass(frozen=True, eq=False)
class CorrectedFactor(CovarianceFactor):
    """W'W is the inverse of X'X under `weights`, on the columns that `covariance` leaves free.

    The covariance may be a robust one, or from the observed information, where leverages
    need the expected. Once X is whitened by it, one well-conditioned Cholesky factor corrects that.
    """

    matrix: Matrix
    weights: Array | None

    @cached_property
    def whitening(self) -> Array:
        rough = CovarianceFactor(self.covariance, self.n_free).whitening
        root = np.linalg.cholesky(self.matrix.gram(rough, self.weights))
        return np.linalg.solve(root, rough)
