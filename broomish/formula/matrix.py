"""The model matrix, multiplied out a block of rows at a time so that it never exists whole.

Arrays here are transposed, with one row for each column of the matrix. Each column is then
contiguous, which suits both the filling and LAPACK.

Long products avoid ``@``. NumPy and SciPy each bring a BLAS, whose idle threads spin, so switching
between the two can halve the speed of the next reduction.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from broomish import limits
from broomish.formula.design import Block, Part
from broomish.inputs.vector import Vector
from broomish.numerals import Array


def product(a: Array, b: Array) -> Array:
    """``a @ b``, by SciPy's BLAS."""
    return blas.dgemm(1, b.T, a.T).T if a.size and b.size else a @ b


def _combine(coefficients: Array, columns: Array) -> Array:
    return np.einsum("j,ji->i", coefficients, columns)


class Matrix:
    """A matrix that can write any run of its rows into a buffer."""

    n_rows: int
    width: int

    def fill(self, out: Array, rows: slice) -> None:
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


class Dense(Matrix):
    """A matrix held in memory, for fits that pass over it many times."""

    def __init__(self, columns: Array) -> None:
        self.columns = columns
        self.width, self.n_rows = columns.shape

    def fill(self, out: Array, rows: slice) -> None:
        out[...] = self.columns[:, rows]

    def times(self, coefficients: Array) -> Array:
        return _combine(coefficients, self.columns)


@dataclass(eq=False)
class ModelMatrix(Matrix):
    """The columns of some terms, computed from complete predictors."""

    blocks: Sequence[Block]
    predictors: Mapping[str, Vector]
    n_rows: int

    def __post_init__(self) -> None:
        self.width = sum(len(block.names) for block in self.blocks)

    def fill(self, out: Array, rows: slice) -> None:
        start = 0
        for parts, names, _ in self.blocks:
            target = out[start : start + len(names)]
            start += len(names)
            if not parts:
                target[...] = 1
            elif len(parts) == 1 and parts[0].coding is not None:
                self._columns(parts[0], rows, target)
            else:
                crossed = self._columns(parts[0], rows)
                for part in parts[1:]:  # the first variable's columns vary fastest
                    crossed = self._columns(part, rows)[:, None] * crossed
                    crossed = crossed.reshape(-1, out.shape[1])
                target[...] = crossed

    def _columns(self, part: Part, rows: slice, out: Array | None = None) -> Array:
        values = self.predictors[part.label].values[rows]
        if part.coding is None:
            return values.T if values.ndim == 2 else values[None]
        # Any mode but "raise" lets NumPy write straight into `out`.
        return part.coding.table.take(values, axis=1, out=out, mode="clip")
