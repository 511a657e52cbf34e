"""Matrices that are made a block of rows at a time, so that they need never exist whole.

Arrays here are transposed, with the shape (columns, rows). Each column is then
contiguous, which suits both the filling and LAPACK.

Long products avoid ``@``. NumPy and SciPy each bring a BLAS, whose idle threads spin, so switching
between the two can halve the speed of the next reduction.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas

from broomish.core import limits
from broomish.core.arrays import Array, weigh

_WIDE = 256  # columns
_LARGE = 2**24  # numbers, or 134 MB


def product(a: Array, b: Array) -> Array:
    """``a @ b``, by SciPy's BLAS."""
    return blas.dgemm(1, b.T, a.T).T if a.size and b.size else a @ b


def _combine(coefficients: Array, columns: Array) -> Array:
    return np.einsum("j,ji->i", coefficients, columns)


class Matrix:
    """A matrix that can write any run of its rows into a buffer."""

    n_rows: int
    width: int

    def fill(self, out: Array, rows: slice | Array) -> None:
        raise NotImplementedError

    def chunks(self, spare: int = 0) -> Iterator[tuple[slice, Array]]:
        """Each run of rows in one reused buffer, which has `spare` further columns."""
        # About 4 MB: long enough to hide Python's overhead, short enough to stay in cache.
        step = min(16_384, max(2_048, 2**19 // (self.width + spare + 1)))
        buffer = np.empty(0)
        for start in range(0, self.n_rows, step):
            rows = slice(start, min(start + step, self.n_rows))
            if buffer.shape[-1] != rows.stop - start:
                buffer = np.empty((self.width + spare, rows.stop - start))
            self.fill(buffer[: self.width], rows)
            yield rows, buffer

    def dense(self) -> Dense:
        shape = f"{self.n_rows:,} rows and {self.width:,} columns"
        limits.HELD.check(self.n_rows * self.width, f"A whole model matrix of {shape}")
        columns = np.empty((self.width, self.n_rows))
        self.fill(columns, slice(None))
        return Dense(columns)

    def for_passes(self, weights: Array | None = None) -> Matrix:
        """For a fit that passes over the rows many times, each times the root of its weight.

        A large and wide matrix is made afresh in each pass, which is quick beside reducing it.
        """
        most = limits.HELD.most if self.width < _WIDE else _LARGE
        if self.n_rows * self.width <= most:
            return Dense(weigh(self.dense().columns, weights))
        return self if weights is None else _Weighted(self, weights)

    def times(self, coefficients: Array) -> Array:
        values = np.empty(self.n_rows)
        for rows, chunk in self.chunks():
            values[rows] = _combine(coefficients, chunk)
        return values

    def squared_norms(self, transform: Array) -> Array:
        """For each row x, the squared length of ``transform @ x``."""
        norms = np.empty(self.n_rows)
        for rows, chunk in self.chunks():
            transformed = product(transform, chunk)
            norms[rows] = np.einsum("ij,ij->j", transformed, transformed)
        return norms

    def gram(self, transform: Array, weights: Array | None) -> Array:
        """Z'Z under `weights`, where each row x has become ``transform @ x`` in Z."""
        total = np.zeros((len(transform), len(transform)))
        for rows, chunk in self.chunks():
            transformed = product(transform, chunk)
            weighted = transformed if weights is None else transformed * weights[rows]
            total += product(weighted, transformed.T)
        return total


class _Weighted(Matrix):
    def __init__(self, matrix: Matrix, weights: Array) -> None:
        self.matrix, self.roots = matrix, np.sqrt(weights)
        self.width, self.n_rows = matrix.width, matrix.n_rows

    def fill(self, out: Array, rows: slice | Array) -> None:
        self.matrix.fill(out, rows)
        out *= self.roots[rows]


class Dense(Matrix):
    """A matrix held in memory, for fits that pass over it many times."""

    def __init__(self, columns: Array) -> None:
        self.columns = columns
        self.width, self.n_rows = columns.shape

    def fill(self, out: Array, rows: slice | Array) -> None:
        out[...] = self.columns[:, rows]

    def times(self, coefficients: Array) -> Array:
        return _combine(coefficients, self.columns)
