"""A small model's profiles, with all its coefficients and both sides of each as one stack."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from broomish.core.arrays import Array
from broomish.linalg.stacks import repeats
from broomish.models.glm.fit import GLMFit
from broomish.models.glm.stacked import score_stack


def stacked_rises(
    fit: GLMFit, x: Array, dispersion: float, columns: Array, values: Array, enough: float
) -> Array:
    """The `RisesAtOnce` of a fit with the kept columns `x`. Each fit starts from the one before."""
    rises, (width, n) = np.full(values.shape, np.nan), x.shape
    places, others = np.searchsorted(fit.factor.kept, columns), np.arange(width - 1)[:, None]
    for stack in repeats(n, len(values), width - 1):
        eta = fit.linear[stack.rows]
        for step in range(values.shape[1]):
            sides, held = stack.members, places[stack.members]
            offset = values[sides, step, None] * x[held] + (0 if fit.offset is None else fit.offset)
            free = x[others + (others >= held)]
            irls = replace(fit.irls.on_rows(stack.rows), offset=offset)
            scored = score_stack(irls, stack, free, eta)
            rises[sides, step] = (scored.deviances - fit.deviance) / dispersion
            if not (is_going := rises[sides, step] < enough).any():
                break
            stack, eta = stack.take(is_going), scored.eta[is_going]
    return rises
