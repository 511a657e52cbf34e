"""What every robust covariance is made of: the bread, and each row's pull on the estimates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from broomish.core.arrays import Array
from broomish.linalg.matrix import Matrix, product
from broomish.linalg.qr import Factorization


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The estimates solve ``sum(scores[i] * matrix[i]) = 0``, whose slope `factor` factorizes.

    Sums are taken in whitened coordinates, which keeps the accuracy that X'X would lose.
    """

    matrix: Matrix
    scores: Array
    factor: Factorization
    weights: Array | None  # a row whose weight is 0 is no observation

    @property
    def present(self) -> slice | Array:
        return slice(None) if self.weights is None or self.weights.all() else self.weights > 0

    @property
    def nobs(self) -> int:
        return len(self.scores) if self.weights is None else int(np.count_nonzero(self.weights))

    @property
    def df_residual(self) -> int:
        return self.nobs - self.factor.rank

    def whitened(self, multipliers: Array) -> Array:
        """Each observation's row times its multiplier, of shape (rank, nobs)."""
        rows = product(self.factor.whitening, self.matrix.dense().columns)
        rows *= multipliers
        return rows[:, self.present]

    def covariance(self, meat: Array) -> Array:
        """From the variance of the whitened equations. It is NaN where aliased."""
        bread = self.factor.whitening[:, self.factor.kept]
        return self.factor.with_aliased(bread.T @ meat @ bread)
