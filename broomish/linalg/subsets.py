"""The subsets of columns with the least residual sums of squares, from one triangular factor.

The factor is of ``[X y]``, with whatever every subset must have already taken out.
"""

from __future__ import annotations

import numpy as np

from broomish.core.arrays import Array

_BATCH = 256


class Best:
    """The `count` best subsets of each size up to `most`, as bit masks of their columns."""

    def __init__(self, most: int, count: int) -> None:
        self.most, self._count = most, count
        self.found: list[dict[int, float]] = [{} for _ in range(most + 1)]
        self.bounds = np.full(most + 1, np.inf)  # what a subset of each size must beat

    def offer(self, subsets: Array, rss: Array) -> None:
        """Each row of `subsets` lists the columns of one."""
        if (size := subsets.shape[1]) > self.most:
            return
        better, found = np.flatnonzero(rss < self.bounds[size]), self.found[size]
        for i in better[np.argsort(rss[better], kind="stable")[: self._count]]:
            found.setdefault(sum(1 << j for j in subsets[i].tolist()), float(rss[i]))
        self.found[size] = dict(sorted(found.items(), key=lambda item: item[1])[: self._count])
        if len(self.found[size]) == self._count:
            self.bounds[size] = max(self.found[size].values())


def _factors(factor: Array, subsets: Array) -> Array:
    """The stack of the factors of these columns and the response."""
    columns = np.column_stack([subsets, np.full(len(subsets), -1)])
    return np.asarray(np.linalg.qr(factor.T[columns].transpose(0, 2, 1), mode="r"))


def _leading_rss(factors: Array) -> Array:
    """At [i, k], of the first k columns of subset i."""
    return np.cumsum(factors[:, ::-1, -1] ** 2, axis=1)[:, ::-1]


def _rss_without(factors: Array) -> Array:
    """At [i, j], of subset i less its column j."""
    inverses = np.linalg.inv(factors[:, :-1, :-1])
    coefficients = np.einsum("ijk,ik->ij", inverses, factors[:, :-1, -1])
    rises = coefficients**2 / np.einsum("ijk,ijk->ij", inverses, inverses)
    return np.asarray(factors[:, -1:, -1] ** 2 + rises)


def exhaustive(factor: Array, best: Best) -> None:
    """Branch and bound on the dropping tree of Gatu and Kontoghiorghes (2006).

    A node stands for all the subsets of its columns that have its first few, the fixed ones. None
    of them fits better than the whole, so it is given up once the whole is beaten at each of their
    sizes. Putting the most useful columns first gives the largest branches the worst wholes.
    """
    width = len(factor) - 1
    pending = [(np.arange(width)[None], np.zeros(1, dtype=int), np.zeros(1))]
    while pending:
        subsets, fixed, rss = pending.pop()
        size = subsets.shape[1]
        # At k, the worst bound on the sizes that a node with k fixed columns has still to try.
        bounds = np.pad(best.bounds, (0, width + 1), constant_values=-np.inf)
        loosest = np.maximum.accumulate(bounds[size:0:-1])[::-1]
        is_open = rss < loosest[fixed]
        subsets, fixed, rss = subsets[is_open], fixed[is_open], rss[is_open]
        if len(subsets) > _BATCH:
            pending.append((subsets[_BATCH:], fixed[_BATCH:], rss[_BATCH:]))
            subsets, fixed = subsets[:_BATCH], fixed[:_BATCH]
        if not len(subsets):
            continue
        without, is_free = (
            _rss_without(_factors(factor, subsets)),
            np.arange(size) >= fixed[:, None],
        )
        order = np.argsort(np.where(is_free, -without, -np.inf), axis=1, kind="stable")
        subsets, without = (np.take_along_axis(own, order, axis=1) for own in (subsets, without))
        leading = _leading_rss(_factors(factor, subsets))
        leading[:, 1:][~is_free] = np.inf
        for k in np.flatnonzero((leading < bounds[: size + 1]).any(axis=0)):
            best.offer(subsets[:, :k], leading[:, k])
        parents, dropped = np.nonzero(is_free[:, : min(size - 1, best.most)])
        children = subsets[parents][np.arange(size) != dropped[:, None]].reshape(
            len(parents), size - 1
        )
        if len(children):
            pending.append((children, dropped, without[parents, dropped]))


def forward(factor: Array, best: Best) -> None:
    """Add the column that helps most, again and again."""
    rest, chosen = factor.copy(), np.empty(0, dtype=int)
    for _ in range(best.most):
        others = np.setdiff1d(np.arange(len(factor) - 1), chosen)
        x, y = rest[:, others] / np.linalg.norm(rest[:, others], axis=0), rest[:, -1]
        rss = np.sum((y[:, None] - x * (y @ x)) ** 2, axis=0)
        best.offer(np.column_stack([np.tile(chosen, (len(others), 1)), others]), rss)
        chosen, direction = np.append(chosen, others[rss.argmin()]), x[:, rss.argmin()]
        rest -= np.outer(direction, direction @ rest)


def backward(factor: Array, best: Best) -> None:
    """Drop the column that is missed least, again and again."""
    kept = np.arange(len(factor) - 1)
    best.offer(kept[None], factor[-1:, -1] ** 2)
    while len(kept) > 1:
        (rss,) = _rss_without(_factors(factor, kept[None]))
        smaller = np.tile(kept, (len(kept), 1))[~np.eye(len(kept), dtype=bool)].reshape(
            len(kept), -1
        )
        best.offer(smaller, rss)
        kept = smaller[rss.argmin()]
