"""Least squares by a QR factor that is built a block of rows at a time.

An orthogonal transformation changes no least-squares problem, so the n rows of ``[X y]`` can be
replaced by their triangular factor, which is (p + 1) by (p + 1). Any subset of the factor's columns
stands for the same subset of the data's, so smaller models need no further pass over the rows.
"""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from broomish.core.arrays import Array, spread
from broomish.core.errors import BroomishError
from broomish.linalg.matrix import Matrix, product

DEFAULT_TOL = 1e-7


class Factorization(ABC):
    """What leverages and standard errors need to know of a weighted matrix X."""

    kept: Array  # the positions of the columns that are not aliased
    norms: Array  # of all p columns

    @property
    @abstractmethod
    def whitening(self) -> Array:
        """W, of shape (rank, p), such that W'W is the inverse of X'X on the kept columns."""

    @property
    def rank(self) -> int:
        return len(self.whitening)

    @property
    def aliased(self) -> Array:
        """The positions of the other columns than those `kept`."""
        return np.delete(np.arange(len(self.norms)), self.kept)

    @abstractmethod
    def inestimable_rows(self, matrix: Matrix, n_fitted: int) -> Array:
        """Which rows of another matrix break the dependencies that the columns of X have."""

    def null_directions(self) -> Array:
        """For each aliased column, a combination of columns that is zero on every fitted row."""
        return np.empty((0, len(self.norms)))

    @property
    def condition(self) -> float:
        """A bound on the condition number of X, once its columns have unit length."""
        return math.sqrt(self.rank * np.sum((self.whitening * self.norms) ** 2))

    def unscaled_covariance(self) -> Array:
        """The inverse of X'X, over the kept columns."""
        root = self.whitening[:, self.kept]
        return product(root.T, root)

    def with_aliased(self, values: Array) -> Array:
        """A vector or square matrix over the kept columns, with NaN added for the others."""
        if len(values) == len(self.norms):
            return values
        rows = spread(values, self.kept, len(self.norms))
        return spread(rows.T, self.kept, len(self.norms)).T if values.ndim == 2 else rows


@dataclass(frozen=True, eq=False)
class QRFactor(Factorization):
    """The triangular factor of ``[X y]``, from which the aliased columns have been eliminated."""

    kept: Array
    norms: Array
    upper: Array  # (p + 1, p + 1), with a row of zeros for each aliased column
    response_norm: float

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def rss(self) -> float:
        return float(self.upper[-1, -1] ** 2)

    @property
    def effects(self) -> Array:
        """Squared, what each column takes off the residual sum of squares in its turn."""
        return self.upper[:-1, -1]

    @property
    def explained(self) -> float:
        """The sum of squares that all the columns account for, an intercept included."""
        return float(self.effects @ self.effects)

    @property
    def triangle(self) -> Array:
        """The factor of the kept columns of X."""
        is_whole = self.rank == len(self.norms)
        return self.upper[:-1, :-1] if is_whole else self.upper[np.ix_(self.kept, self.kept)]

    @functools.cached_property
    def whitening(self) -> Array:
        whitening = np.zeros((self.rank, len(self.norms)))
        if self.rank:
            whitening[:, self.kept] = lapack.dtrtri(self.triangle)[0].T
        return whitening

    def null_directions(self) -> Array:
        aliased = self.aliased
        directions = -self.upper[self.kept][:, aliased].T @ self.whitening
        directions[np.arange(len(aliased)), aliased] = 1
        return directions

    def inestimable_rows(self, matrix: Matrix, n_fitted: int) -> Array:
        doubtful = np.zeros(matrix.n_rows, dtype=bool)
        if self.rank < len(self.norms):
            directions, typical = self.null_directions(), self.norms[:, None] / math.sqrt(n_fitted)
            for rows, chunk in matrix.chunks():
                size = np.abs(directions) @ (np.abs(chunk) + typical)
                doubtful[rows] = (np.abs(directions @ chunk) > 1e-6 * size).any(axis=0)
        return doubtful

    def solve(self) -> Array:
        """The coefficients, with 0 where aliased, by back-substitution."""
        if self.rank == 0:
            return np.zeros(len(self.norms))
        solved = lapack.dtrtrs(self.triangle, self.effects[self.kept])[0]
        return (
            solved
            if self.rank == len(self.norms)
            else spread(solved, self.kept, len(self.norms), 0)
        )

    def estimable(self, coefficients: Array) -> Array:
        """`coefficients`, with NaN for each whose meaning an aliased column has changed."""
        if self.rank == len(self.norms):
            return coefficients
        shares = np.abs(self.null_directions()) * self.norms
        entangled = (shares > 1e-7 * shares.max(axis=1, keepdims=True)).any(axis=0)
        return np.where(entangled | (self.norms == 0), np.nan, coefficients)


def factorize(
    matrix: Matrix, y: Array, weights: Array | None = None, tol: float = DEFAULT_TOL
) -> QRFactor:
    return drop_aliased(reduce(matrix, y, weights), tol)


def reduce(matrix: Matrix, y: Array, weights: Array | None = None) -> Array:
    """The triangular factor of ``[X y]`` times the roots of the weights.

    Several responses can be reduced at once, as the rows of `y`.
    """
    responses = y.reshape(-1, matrix.n_rows)
    size = matrix.width + len(responses)
    factor = np.zeros((size, size), order="F")
    for rows, chunk in matrix.chunks(spare=len(responses)):
        chunk[matrix.width :] = responses[:, rows]
        if weights is not None:
            chunk *= np.sqrt(weights[rows])
        factor = _absorb(factor, chunk.T)
    return factor


def reduce_columns(factor: Array, columns: Array) -> Array:
    """The factor for the same response and only these columns of X."""
    size = len(columns) + 1
    return _absorb(np.zeros((size, size), order="F"), factor[:, np.append(columns, -1)])


def drop_aliased(factor: Array, tol: float | Array) -> QRFactor:
    """R's rule: from the left, drop a column if the earlier ones leave under `tol` of its norm."""
    norms = np.hypot.reduce(factor, axis=0)
    if not norms.max() < 1e150:
        raise BroomishError("The values are too large to square. Divide them by a power of ten.")
    norms, response_norm = norms[:-1], float(norms[-1])
    floors = tol * norms
    is_kept = np.abs(factor.diagonal()[:-1]) > floors
    if is_kept.all():
        return QRFactor(np.arange(len(norms)), norms, factor, response_norm)
    factor = factor.copy(order="F")
    start = int(is_kept.argmin())
    while start < len(norms):
        end = start  # of a run of aliased columns, which are dropped together
        while end < len(norms) and not blas.dnrm2(factor[start : end + 1, end]) > floors[end]:
            end += 1
        # Their rows still hold a part of each later column, so fold them into the rows below.
        rows, below = factor[start:end, end:].copy(), factor[end:, end:]
        if rows.any():
            below[...] = _absorb(below, rows)
        factor[start:end], is_kept[start:end], is_kept[end : end + 1] = 0, False, True
        start = end + 1
    return QRFactor(np.flatnonzero(is_kept), norms, factor, response_norm)


def _absorb(factor: Array, rows: Array) -> Array:
    """The triangular factor of `factor` stacked on `rows`. Either may be overwritten."""
    panel = min(len(factor), 4 if len(factor) < 24 else 8 if len(factor) < 256 else 32)
    return lapack.dtpqrt(0, panel, factor, rows, overwrite_a=1, overwrite_b=1)[0]
