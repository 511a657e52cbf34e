"""The one least-squares routine: reduce, drop aliased columns, and let statsmodels solve.

An orthogonal transformation changes no least-squares problem, so the n rows of ``[X y]`` can be
replaced by their triangular QR factor, which has a row for each column. That factor is built a
block of rows at a time, and `statsmodels.OLS` then solves a tiny, well-scaled system.

Any subset of the factor's columns stands for the same subset of the data's. ANOVA and stepwise
selection use that to fit smaller models without another pass over the rows.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from broomish.errors import BroomishError
from broomish.formula.matrix import Matrix
from broomish.numerals import EPSILON, Array

DEFAULT_TOL = 1e-7
_WIDEST_CALL = 32


@dataclass(frozen=True, eq=False)
class Reduced:
    """A reduced system from which the aliased columns have been eliminated."""

    factor: Array  # of [X y], with a row of zeros for each aliased column
    kept: Array  # the positions of the other columns
    norms: Array  # of the columns of X
    response_norm: float

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def rss(self) -> float:
        return float(self.factor[-1, -1] ** 2)

    @property
    def effects(self) -> Array:
        """Squared, what each column takes off the residual sum of squares in its turn."""
        return self.factor[:-1, -1]

    @property
    def explained(self) -> float:
        """The sum of squares that all the columns account for, an intercept included."""
        return float(self.effects @ self.effects)

    @property
    def triangle(self) -> Array:
        """The factor of the kept columns of X."""
        is_whole = self.rank == len(self.norms)
        return self.factor[:-1, :-1] if is_whole else self.factor[np.ix_(self.kept, self.kept)]

    @functools.cached_property
    def whitening(self) -> Array:
        """W such that the unscaled variance of the fit at a row x is the squared length of W x."""
        whitening = np.zeros((self.rank, len(self.norms)))
        if self.rank:
            whitening[:, self.kept] = lapack.dtrtri(self.triangle)[0].T
        return whitening

    def null_directions(self) -> Array:
        """For each aliased column, a combination of columns that is zero on every fitted row."""
        aliased = np.setdiff1d(np.arange(len(self.norms)), self.kept)
        directions = -self.factor[self.kept][:, aliased].T @ self.whitening
        directions[np.arange(len(aliased)), aliased] = 1
        return directions


@dataclass(frozen=True, eq=False)
class Solution:
    system: Reduced
    coefficients: Array  # 0 where aliased
    unscaled_covariance: Array  # of the kept columns


def least_squares(
    matrix: Matrix, y: Array, weights: Array | None = None, tol: float = DEFAULT_TOL
) -> Solution:
    return solve([drop_aliased(reduce(matrix, y, weights), tol)])[0]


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


def drop_aliased(factor: Array, tol: float) -> Reduced:
    """R's rule: from the left, drop a column if the earlier ones leave under `tol` of its norm."""
    norms = np.hypot.reduce(factor, axis=0)
    if not norms.max() < 1e150:
        raise BroomishError("The values are too large to square. Divide them by a power of ten.")
    norms, response_norm = norms[:-1], float(norms[-1])
    is_kept = np.abs(factor.diagonal()[:-1]) > tol * norms
    if is_kept.all():
        return Reduced(factor, np.arange(len(norms)), norms, response_norm)
    factor = factor.copy(order="F")
    for j in range(int(is_kept.argmin()), len(norms)):
        is_kept[j] = abs(factor[j, j]) > tol * norms[j]
        if not is_kept[j]:
            # This row still holds a part of each later column, so fold it into the rows below.
            row, below = factor[j : j + 1, j + 1 :].copy(), factor[j + 1 :, j + 1 :]
            if row.any():
                below[...] = _absorb(below, row)
            factor[j] = 0
    return Reduced(factor, np.flatnonzero(is_kept), norms, response_norm)


def solve(systems: Sequence[Reduced]) -> list[Solution]:
    """Solve independent systems. Small ones share a call, which costs more than their sums."""
    per_call = max(1, _WIDEST_CALL // max([1, *(system.rank for system in systems)]))
    calls = (systems[start : start + per_call] for start in range(0, len(systems), per_call))
    return [solution for call in calls for solution in _solve_together(call)]


def _solve_together(systems: Sequence[Reduced]) -> Iterator[Solution]:
    ends = list(itertools.accumulate((system.rank for system in systems), initial=0))
    places = [slice(*pair) for pair in itertools.pairwise(ends)]
    x, y, units = np.zeros((ends[-1], ends[-1])), np.zeros(ends[-1]), []
    for system, place in zip(systems, places):
        # Unit columns make the pseudo-inverse independent of the data's units.
        norms, size = system.norms[system.kept], system.response_norm or 1.0
        x[place, place] = system.triangle / norms
        y[place] = system.effects[system.kept] / size
        units.append((norms, size))
    params, covariance = _ols(x, y)
    for system, place, (norms, size) in zip(systems, places, units):
        coefficients = np.zeros(len(system.norms))
        coefficients[system.kept] = params[place] / norms * size
        yield Solution(system, coefficients, covariance[place, place] / norms / norms[:, None])


def _ols(x: Array, y: Array) -> tuple[Array, Array]:
    """The estimates and unscaled covariance of a triangular system."""
    from statsmodels.regression.linear_model import OLS  # slow to import, so on first use

    if len(y) == 0:
        return y, x
    if len(y) > _WIDEST_CALL:
        # statsmodels' SVD is slow when wide. The later half is a problem of its own, and the
        # earlier half is one given the later estimates (Frisch-Waugh).
        half = len(y) // 2
        late, late_covariance = _ols(x[half:, half:], y[half:])
        early, early_covariance = _ols(x[:half, :half], y[:half] - x[:half, half:] @ late)
        overlap = blas.dtrsm(1, x[:half, :half], x[:half, half:])
        cross = blas.dgemm(-1, overlap, late_covariance)
        early_covariance = early_covariance - blas.dgemm(1, cross, overlap, trans_b=True)
        covariance = np.block([[early_covariance, cross], [cross.T, late_covariance]])
        return np.append(early, late), covariance
    results = OLS(y, x, hasconst=False).fit()
    spectrum = results.model.wexog_singular_values
    if spectrum[-1] < 5 * EPSILON * spectrum[0]:  # where the pseudo-inverse starts to truncate
        raise BroomishError(
            "The columns are too nearly collinear for double precision. Centre the predictors, "
            "use poly() for powers, or raise tol."
        )
    return results.params, results.normalized_cov_params


def _absorb(factor: Array, rows: Array) -> Array:
    """The triangular factor of `factor` stacked on `rows`. Either may be overwritten."""
    panel = min(len(factor), 4 if len(factor) < 24 else 8 if len(factor) < 256 else 32)
    return lapack.dtpqrt(0, panel, factor, rows, overwrite_a=1, overwrite_b=1)[0]
