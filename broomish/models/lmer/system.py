"""The likelihood of a mixed model at given variances, from sums that are taken once.

The effects are b = L u, where u has the residuals' variance, and L repeats one small `root` for
each group (Bates, Maechler, Bolker and Walker 2015). Eliminating u from the normal equations leaves
X'V^-1 X and the rest of generalised least squares. That is done in two stages:

1. The factor with the most effects, a group at a time, since its groups share no rows.
2. The other factors, a bin at a time. Bins share no groups: nested factors give many small ones,
   and crossed factors one large one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from broomish.core import limits
from broomish.core.arrays import Array, spread
from broomish.linalg.stacks import forward_solve

_DENSE = 0.05  # the share of filled cells from which dense products are quicker


class Factor(NamedTuple):
    codes: Array  # each row's group
    effects: Array  # which of all the random effects are its own
    z: Array  # (effects, rows)

    @property
    def n_groups(self) -> int:
        return int(self.codes.max()) + 1

    def columns(self, places: Array, width: int) -> sparse.csr_array:
        """Its part of Z, where `places` (effects, groups) gives each effect's column."""
        size, n_rows = self.z.shape
        entries = self.z.T.ravel(), places.T[self.codes].ravel(), np.arange(n_rows + 1) * size
        return sparse.csr_array(entries, shape=(n_rows, width))


class Reduced(NamedTuple):
    """What is left of the system once the random effects are eliminated."""

    log_det: float  # of V, the rows' covariance over the residual variance
    upper: Array  # the triangular factor of [X y]' V^-1 [X y]


class Conditional(NamedTuple):
    """Given beta, b has the mean R'R Z'(y - X beta) and the covariance sigma^2 R'R."""

    z: sparse.csr_array
    root: sparse.csr_array  # R
    places: Sequence[Array]  # of each random effect's groups among the columns of Z

    def effects(self, residuals: Array) -> Array:
        return np.asarray(self.root.T @ (self.root @ (self.z.T @ residuals)))

    def decorrelated(self, columns: Array) -> Array:
        """V^-1 times `columns`."""
        return np.asarray(columns - self.z @ self.effects(columns))

    def leverages(self) -> Array:
        """The share of each row's own value that the random effects fit."""
        parts = (self.z[i : i + 4096] @ self.root.T for i in range(0, self.z.shape[0], 4096))
        return np.concatenate([(part * part).sum(axis=1) for part in parts])


class MixedSystem:
    """`xy` is (columns, rows), with the response last. Any weights are already applied."""

    def __init__(self, xy: Array, factors: Sequence[Factor]) -> None:
        self.first, *self.others = sorted(factors, key=lambda f: -f.n_groups * len(f.z))
        self._lay_out()
        size, slots = len(self.first.z), self.n_bins * self.depth
        places = self.slots + slots * np.arange(size)[:, None]

        # Each group's own columns are made orthonormal. What lies outside their span is `within`,
        # and no variance of the first factor changes it: so nothing large is ever subtracted.
        z = self.first.columns(places, size * slots)
        grams = (z.T @ self.first.z.T).reshape(size, slots, size).swapaxes(0, 1)
        squares, axes = np.linalg.eigh(grams)
        lengths = np.sqrt(np.where(squares > 1e-13 * squares[:, -1:], squares, 0))
        inverses = axes / np.where(lengths > 0, lengths, np.inf)[:, None]
        self.spans = np.einsum("gji,gi->ijg", axes, lengths).copy()
        unit = np.einsum("ij,jik->kj", self.first.z, inverses[self.slots[self.first.codes]])
        basis = self.first._replace(z=unit).columns(places, size * slots)
        between = basis.T @ xy.T
        rest = xy.T - basis @ between
        self.within, self.between = rest.T @ rest, between
        if self.others:
            local, whole = self._other_columns(in_bins=False), self._other_columns(in_bins=True)
            self.shared, self.shared_whole = basis.T @ local, basis.T @ whole
            if self.shared.nnz > _DENSE * size * slots * self.width:
                self.shared, self.shared_whole = self.shared.toarray(), None
            sums = np.hstack([(whole.T @ local).toarray(), whole.T @ rest])
            unchanged = np.broadcast_to(self._identity, self.spans.shape)
            spanned = self._sums_between(unchanged, np.zeros(between.shape))
            self.others_within = sums.reshape(spanned.shape) - spanned

    def _lay_out(self) -> None:
        """Gives each group a bin, and a place in it. Unfilled places are columns of zeros."""
        bins = _bins([self.first, *self.others])
        ranks = list(map(_ranks, bins))
        self.n_bins, self.depth = int(bins[0].max()) + 1, int(ranks[0].max()) + 1
        self.slots = bins[0] * self.depth + ranks[0]
        self.width, self.sections, self.local, self.bins = 0, [], [], bins[1:]
        for factor, own in zip(self.others, ranks[1:]):
            count, size = int(own.max()) + 1, len(factor.z)
            self.sections.append(slice(self.width, self.width + size * count))
            self.local.append(self.width + own + count * np.arange(size)[:, None])
            self.width += size * count
        limits.CROSSED.check(self.width, "The set of crossed factors after the largest")

    def _other_columns(self, in_bins: bool) -> sparse.csr_array:
        """The other factors' part of Z: in full, or with all the bins laid over each other."""
        step = self.width * in_bins
        parts = [
            factor.columns(local + step * bins, self.width + step * (self.n_bins - 1))
            for factor, local, bins in zip(self.others, self.local, self.bins)
        ]
        return sum(parts[1:], parts[0])

    def _sums_between(self, inverse: Array, xy: Array) -> Array:
        """In each bin, the other factors' products with themselves and with [X y].

        They are taken along the first factor's columns, whitened by `inverse` as `xy` already is.
        """
        if self.shared_whole is not None:
            whiten = sparse.csr_array(
                sparse.bmat([list(map(sparse.diags, row)) for row in inverse])
            )
            left = (whiten @ self.shared_whole).T
            sums = np.hstack([(left @ (whiten @ self.shared)).toarray(), left @ xy])
            return sums.reshape(self.n_bins, self.width, -1)
        rows = np.hstack([_times(inverse, self.shared), xy])
        rows = rows.reshape(len(inverse), self.n_bins, self.depth, -1)
        return np.asarray(sum(own[..., : self.width].swapaxes(1, 2) @ own for own in rows))

    def _scaled(self, rows: Array, root: Array) -> Array:
        """L' times each bin's `rows`, which are one for each effect of the other factors."""
        parts = [
            own_root(root, factor).T @ rows[:, section].reshape(self.n_bins, len(factor.z), -1)
            for factor, section in zip(self.others, self.sections)
        ]
        return np.hstack([part.reshape(self.n_bins, -1, rows.shape[2]) for part in parts])

    def _first_stage(self, root: Array) -> tuple[float, Array]:
        """Its part of the log determinant, and the inverse root of each group's covariance."""
        spreads, identity = own_root(root, self.first).T @ self.spans, self._identity
        covariances = np.einsum("ikg,jkg->ijg", spreads, spreads) + identity
        return forward_solve(covariances, np.broadcast_to(identity, spreads.shape))

    @property
    def _identity(self) -> Array:
        return np.eye(len(self.first.z))[:, :, None]

    def _second_stage(self, root: Array, inverse: Array, xy: Array) -> tuple[Array, Array]:
        """Each bin's Cholesky factor, and its products with [X y]."""
        width = self.width
        sums = self.others_within + self._sums_between(inverse, xy)
        sums = self._scaled(sums, root)
        own = self._scaled(sums[..., :width].swapaxes(1, 2), root) + np.eye(width)
        return np.linalg.cholesky(own), sums[..., width:]

    def reduce(self, root: Array) -> Reduced:
        log_det, inverse = self._first_stage(root)
        xy = _times(inverse, self.between)
        sums = self.within + xy.T @ xy
        if self.others:
            lower, crossed = self._second_stage(root, inverse, xy)
            log_det += 2 * float(np.log(lower.diagonal(axis1=1, axis2=2)).sum())
            taken = _solve_lower(lower, crossed).reshape(-1, len(sums))
            sums -= taken.T @ taken
        return Reduced(log_det, np.linalg.cholesky(sums).T)

    def conditional(self, root: Array) -> Conditional:
        size, slots, own = len(self.first.z), self.n_bins * self.depth, own_root(root, self.first)
        # Here the first factor's columns go by group, so that its part of R is block diagonal.
        places = [size * self.slots + np.arange(size)[:, None]]
        z, spreads = self.first.columns(places[0], size * slots), own.T @ self.spans
        precisions = np.einsum("kig,kjg->ijg", spreads, spreads) + self._identity
        first = forward_solve(precisions, np.broadcast_to(own.T[:, :, None], spreads.shape))[1]
        blocks = _block_diagonal(first.transpose(2, 0, 1))
        if self.others:
            inverse = self._first_stage(root)[1]
            lower = self._second_stage(root, inverse, _times(inverse, self.between))[0]
            identity = np.broadcast_to(np.eye(self.width), lower.shape)
            second = _block_diagonal(_solve_lower(lower, self._scaled(identity, root)))
            others = self._other_columns(in_bins=True)
            link = second @ (others.T @ z @ (blocks.T @ blocks))
            blocks, z = sparse.bmat([[blocks, None], [-link, second]]), sparse.hstack([z, others])
            places += [size * slots + at + self.width * b for at, b in zip(self.local, self.bins)]
        effects = np.concatenate([factor.effects for factor in (self.first, *self.others)])
        rows = [row for own in places for row in own]
        return Conditional(
            sparse.csr_array(z), sparse.csr_array(blocks), [rows[j] for j in np.argsort(effects)]
        )


def own_root(root: Array, factor: Factor) -> Array:
    return root[factor.effects[:, None], factor.effects]


def _times(blocks: Array, rows: Array) -> Array:
    """Each group's block, of (k, k, groups), times its k of the `rows`."""
    stacked = rows.reshape(*blocks.shape[1:], -1)
    return np.einsum("ijg,jgm->igm", blocks, stacked).reshape(rows.shape)


def _bins(factors: Sequence[Factor]) -> list[Array]:
    """The bin of each group of each factor. Groups that are linked by rows share one."""
    first, starts = factors[0], np.cumsum([0, *(factor.n_groups for factor in factors)])
    if len(factors) == 1:
        return [np.zeros(first.n_groups, dtype=int)]
    ends = np.concatenate([factor.codes + at for factor, at in zip(factors[1:], starts[1:])])
    links = np.ones(len(ends)), (np.tile(first.codes, len(factors) - 1), ends)
    graph = sparse.coo_array(links, shape=(starts[-1], starts[-1]))
    clusters = csgraph.connected_components(graph, directed=False)[1]
    # Small clusters are packed together, since every bin is padded to the size of the largest.
    sizes = np.bincount(clusters[: first.n_groups])
    order = np.argsort(-sizes, kind="stable")
    bins = spread((sizes[order].cumsum() - sizes[order]) // sizes.max(), order, len(order), 0)
    return np.split(bins[clusters], starts[1:-1])


def _ranks(bins: Array) -> Array:
    """How many groups come before each one in its bin."""
    order = np.argsort(bins, kind="stable")
    return spread(
        np.arange(len(bins)) - np.searchsorted(bins[order], bins[order]), order, len(bins), 0
    )


def _solve_lower(lower: Array, rows: Array) -> Array:
    if len(lower) >= lower.shape[1]:  # many small systems
        return np.linalg.solve(lower, rows)
    return np.array(
        [linalg.solve_triangular(a, b, lower=True, check_finite=False) for a, b in zip(lower, rows)]
    )


def _block_diagonal(blocks: Array) -> sparse.csr_array:
    return sparse.bsr_array((blocks, np.arange(len(blocks)), np.arange(len(blocks) + 1))).tocsr()
