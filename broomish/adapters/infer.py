"""infer's `fit`: a regression on a specification's data, or on each of its replicates."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

import numpy as np
import pandas as pd

from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, warn
from broomish.formula.design import INTERCEPT
from broomish.models.glm.model import glm
from broomish.models.lm.model import lm
from broomish.resampling.infer.specification import Specification


def fit_specification(x: Specification) -> pd.DataFrame:
    if x.response.is_coded and len(x.response.labels) != 2:
        raise BroomishError("fit() needs a numeric response, or one with two levels.")

    def estimates(values: Mapping[str, Array]) -> pd.Series:
        frame = x.frame(values)
        if not x.response.is_coded:
            return lm(x.formula, frame).coefficients
        if x.success is not None:
            frame[frame.columns[0]] = frame.iloc[:, 0] == x.success
        return glm(x.formula, "binomial", frame).coefficients

    observed = estimates({name: own.values for name, own in x.variables.items()})
    terms = [name.replace(INTERCEPT, "intercept") for name in observed.index]
    if x.replicates is None:
        return pd.DataFrame({"term": terms, "estimate": observed.to_numpy()})

    rows = np.full((x.replicates.draws.reps, len(terms)), np.nan)
    replicates = (dict(zip(batch, own)) for batch in x.batches() for own in zip(*batch.values()))
    for row, values in zip(rows, replicates):
        with contextlib.suppress(BroomishError):
            # Without one of its levels, a factor may have another baseline.
            if (own := estimates(values)).index.equals(observed.index):
                row[:] = own
    if lost := np.isnan(rows).any(axis=1).sum():
        warn(f"{lost} of {len(rows)} replicates lack a level or a coefficient, and have NaN.")
    numbers = np.repeat(np.arange(1, len(rows) + 1), len(terms))
    return pd.DataFrame({"replicate": numbers, "term": terms * len(rows), "estimate": rows.ravel()})
