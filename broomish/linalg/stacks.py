"""Many small systems at once. The stack is the last axis, so that each step is one long loop."""

from __future__ import annotations

import numpy as np

from broomish.core.arrays import Array


def forward_solve(a: Array, b: Array) -> tuple[float, Array]:
    """The sum of log det(A), and L^-1 B, where each A is LL'.

    `a` is (k, k, stack) and `b` is (k, m, stack).
    """
    size, rows = len(a), np.concatenate([a, b], axis=1)
    log_det = 0.0
    for j in range(size):
        log_det += float(np.log(rows[j, j]).sum())
        rows[j] /= np.sqrt(rows[j, j])
        rows[j + 1 :] -= rows[j, j + 1 : size, None] * rows[j]
    return log_det, rows[:, size:]
