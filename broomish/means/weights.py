"""How much each row of the reference grid counts in a marginal mean."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from broomish.core.arrays import Array
from broomish.core.checks import choose
from broomish.means.grid import ReferenceGrid

WEIGHTINGS = ("equal", "proportional", "outer", "cells", "flat")


def averaging_matrix(
    grid: ReferenceGrid, shown: Sequence[str], weighting: str, case_weights: Array | None
) -> tuple[Any, Array]:
    """A sparse matrix from the rows to the means for `shown`, and a row that names each."""
    weights, exists = np.ones(grid.shape), np.ones(grid.shape, dtype=bool)
    others = [name for name in grid.codes if name not in shown]
    weighting = choose("weights", weighting, WEIGHTINGS)
    for inner, parents in grid.nesting.items():
        exists &= (seen := grid.counts([inner, *parents], None) > 0)
        if weighting == "equal" and inner in others:
            weights /= np.maximum(seen.sum(list(grid.levels).index(inner), keepdims=True), 1)
    if weighting == "proportional":
        weights *= grid.counts(others, case_weights)
    elif weighting == "outer":
        weights *= math.prod(grid.counts([name], case_weights) for name in others)
    elif weighting != "equal" and any(len(v) > 1 for k, v in grid.levels.items() if k not in shown):
        counts = grid.counts(list(grid.codes), case_weights)
        weights *= counts if weighting == "cells" else counts > 0
    rows = np.flatnonzero(exists.ravel(order="F"))
    cells = np.zeros(len(rows), dtype=np.int64)
    for name in reversed(shown):
        cells = cells * len(grid.levels[name]) + grid.places[name][rows]
    _, first, cells = np.unique(cells, return_index=True, return_inverse=True)
    weights = weights.ravel(order="F")[rows]
    totals = np.bincount(cells, weights)
    weights /= np.where(totals > 0, totals, 1)[cells]
    matrix = sparse.csc_array((weights, (cells, rows)), (len(first), exists.size))
    return matrix, rows[first]
