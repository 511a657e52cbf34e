"""Intervals that invert the regression rank-score test (Koenker 1994; 2005, section 3.5).

To test that a coefficient is b, the others are fitted with it held at b. The statistic is the
product of that fit's duals with the held column. It is a step function of b, whose steps are the
vertices that are met as b moves away from the estimate.
"""

from __future__ import annotations

import copy
import math

import numpy as np

from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.models.rq.simplex import TOLERANCE, Program, Vertex


def rank_limits(program: Program, tau: float, cutoff: float) -> Array:
    """The lower and upper limits, (2, p), at which the statistic reaches the `cutoff`."""
    start = Vertex(program, tau)
    start.optimize()
    limits = np.empty((2, len(program.z)))
    for j, picker in enumerate(program.transform.T):
        for end, sign in enumerate((-1, 1)):
            walk = copy.deepcopy(start, {id(program): program})
            limits[end, j] = sign * _upper_limit(walk, sign * picker, cutoff)
    return limits


def _upper_limit(vertex: Vertex, picker: Array, cutoff: float) -> float:
    """For ``picker @ coordinates``. As ``?rq.fit.br`` says, it lies between two steps."""
    tau = vertex.tau
    # With the coefficient held, the duals move by this much for each unit of the statistic.
    pull = -picker / np.linalg.norm(picker) * math.sqrt(tau * (1 - tau))
    before = picker @ vertex.coordinates, 0.0
    for _ in range(1_000 + 20 * len(vertex.sides)):
        drifts = pull @ vertex.edges
        moving = np.flatnonzero(np.abs(drifts) > TOLERANCE * np.abs(drifts).max())
        reach = (tau - (drifts < 0) - vertex.duals())[moving] / drifts[moving]
        value, statistic = picker @ vertex.coordinates, reach.min()
        place = moving[reach <= statistic + TOLERANCE][-1]  # so that rounding breaks no tie
        length = vertex.move(place, 1 if drifts[place] > 0 else -1, gain=0)
        if length == 0:  # tied rows take several pivots at one vertex, and make one step
            continue
        if statistic > cutoff:
            return float(np.interp(cutoff, [before[1], statistic], [before[0], value]))
        if length is None:
            return math.inf
        before = value, statistic
    raise BroomishError("Ties keep the rank intervals from being found. Use se='boot'.")
