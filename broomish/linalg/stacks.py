"""Many small systems at once, so that Python's cost is paid once for all of them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from broomish.core.arrays import Array, members_of

_CELLS = 2**17  # in a stack: enough to hide Python's overhead, and few enough to stay in cache
_MOST_REPEATED = 8_000  # cells in a set: past this, Python's overhead is a small part of a fit
_MOST_CONDITION = 1e12


class Stack(NamedTuple):
    """Sets of rows, each padded with repeats of its last row to the length of the longest."""

    members: Array  # which sets these are
    rows: Array  # (sets, rows)
    present: Array | None  # False for the padding; None if there is none

    def take(self, sets: Array) -> Stack:
        return Stack._make(part if part is None else part[sets] for part in self)

    def masked(self, weights: Array | None) -> Array | None:
        """Weights of the shape of `rows`, with 0 for the padding."""
        if weights is None or self.present is None:
            return self.present if weights is None else weights
        return np.asarray(weights * self.present)


def stacks(order: Array, sizes: Array, width: int) -> Iterator[Stack]:
    """For the sets of these `sizes` that lie one after another in `order`.

    Those in a stack are within a fifth of one size, so that padding costs little. A set that has no
    more rows than `width`, or fills a stack alone, is in none.
    """
    ends, classes = sizes.cumsum(), np.ceil(4 * np.log2(np.maximum(sizes, 1))).astype(np.int16)
    wanted = np.flatnonzero((sizes > width) & (sizes * (width + 1) <= 8 * _CELLS))
    for alike in members_of(classes[wanted]):
        steps = np.arange(sizes[wanted[alike]].max())
        count = max(_CELLS // (len(steps) * (width + 1)), 1)
        for start in range(0, len(alike), count):
            members = wanted[alike[start : start + count]]
            own = sizes[members, None]
            rows = order[ends[members, None] - own + np.minimum(steps, own - 1)]
            yield Stack(members, rows, None if own.min() == len(steps) else steps < own)


def repeats(n_rows: int, count: int, width: int) -> Iterator[Stack]:
    """For `count` fits to all the rows. There are none if the fits are as quick one at a time."""
    if count > 3 and 0 < n_rows * width <= _MOST_REPEATED:
        yield from stacks(np.tile(np.arange(n_rows), count), np.full(count, n_rows), width)


class Solutions(NamedTuple):
    """Least squares for each set. Any that is not regular is to be fitted on its own."""

    coefficients: Array  # (sets, p)
    whitening: Array  # (sets, p, p), as in `Factorization`
    effects: Array  # (sets, p + 1): the last is the root of the residual sum of squares
    condition: Array
    is_regular: Array  # clear of aliasing and overflow

    @classmethod
    def blank(cls, count: int, width: int) -> Solutions:
        shapes = (width,), (width, width), (width + 1,), ()
        values = [np.full((count, *shape), np.nan) for shape in shapes]
        return cls._make([*values, np.zeros(count, dtype=bool)])

    def take(self, sets: Array) -> Solutions:
        return Solutions._make(own[sets] for own in self)

    def put(self, sets: Array, values: Solutions) -> None:
        for own, new in zip(self, values):
            own[sets] = new


@np.errstate(all="ignore")
def solve_stack(x: Array, y: Array, weights: Array | None, tol: float) -> Solutions:
    """By LAPACK's QR. `x` is (columns, sets, rows), and the others are (sets, rows)."""
    xy = np.concatenate([x, y[None]])
    if weights is not None:
        xy *= np.sqrt(weights, dtype=float)
    upper = np.asarray(np.linalg.qr(xy.transpose(1, 2, 0), mode="r"))
    norms, triangles = np.linalg.norm(upper, axis=1), upper[:, :-1, :-1]
    is_clear = np.abs(triangles.diagonal(axis1=1, axis2=2)) > 10 * tol * norms[:, :-1]
    is_regular = is_clear.all(axis=1) & (norms < 1e150).all(axis=1) & (norms > 1e-150).all(axis=1)
    triangles[~is_regular] = np.eye(len(x))
    inverses, effects = np.linalg.inv(triangles), upper[:, :, -1]
    condition = np.sqrt(len(x) * np.einsum("gij,gi->g", inverses**2, norms[:, :-1] ** 2))
    coefficients = np.einsum("gij,gj->gi", inverses, effects[:, :-1])
    is_regular &= condition < _MOST_CONDITION
    return Solutions(coefficients, inverses.swapaxes(1, 2), effects, condition, is_regular)


def forward_solve(a: Array, b: Array) -> tuple[float, Array]:
    """The sum of log det(A), and L^-1 B, where each A is LL'.

    `a` is (k, k, sets) and `b` is (k, m, sets): with the sets last, each step is one long loop.
    """
    size, rows = len(a), np.concatenate([a, b], axis=1)
    log_det = 0.0
    for j in range(size):
        log_det += float(np.log(rows[j, j]).sum())
        rows[j] /= np.sqrt(rows[j, j])
        rows[j + 1 :] -= rows[j, j + 1 : size, None] * rows[j]
    return log_det, rows[:, size:]
