"""Finds the levels of a factor whose rows all have one outcome, and so no finite estimate."""

from __future__ import annotations

import numpy as np
import pandas as pd

from broomish.core.arrays import Array
from broomish.core.errors import warn
from broomish.formula.matrix import ModelMatrix
from broomish.inputs.vector import Vector
from broomish.models.glm.outcome import Outcome

_NEAR = 0.01  # a mean that is heading for 0 or 1 is closer than this when the iterations stop


def warn_of_pure_levels(
    matrix: ModelMatrix, outcome: Outcome, means: Array, is_binomial: bool
) -> None:
    counted = np.full(len(means), True) if outcome.weights is None else outcome.weights > 0
    ends = {0: "no events", 1: "only events"} if is_binomial else {0: "no events"}
    for end, what in ends.items():
        is_pinned = (outcome.y == end) & (np.abs(means - end) < _NEAR)
        if is_pinned.any() and (cells := _cells_within(matrix, is_pinned, counted)):
            warn(
                f"There are {what} where {'; or where '.join(cells[:5])}. The estimates that "
                "involve those rows are infinite in truth, so their values and tests mean "
                "nothing. Merge levels, or test with drop1(test='Chisq')."
            )


def _cells_within(matrix: ModelMatrix, rows: Array, counted: Array) -> list[str]:
    """The cells whose `counted` rows are all among `rows`, from the first term that has any."""
    for block in matrix.blocks:
        named = {part.label: matrix.predictors[part.label] for part in block.parts}
        if not named or not all(map(_is_grouping, named.values())):
            continue
        factors = [vector.coded() for vector in named.values()]
        shape = [len(factor.labels) for factor in factors]
        cells = np.ravel_multi_index([factor.values for factor in factors], shape)
        inside, outside = (pd.unique(cells[counted & side]) for side in (rows, ~rows))
        if len(pure := np.setdiff1d(inside, outside)):
            return [
                " and ".join(f"{n} is {f.labels[c]!r}" for n, f, c in zip(named, factors, codes))
                for codes in zip(*np.unravel_index(pure, shape))
            ]
    return []


def _is_grouping(vector: Vector) -> bool:
    """A factor, or numbers with only two values."""
    parts = (vector.values[:100], vector.values)  # the head nearly always settles it
    is_plain = vector.values.ndim == 1
    return vector.is_coded or (is_plain and all(len(pd.unique(part)) <= 2 for part in parts))
