"""Variance inflation factors."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from broomish.base.model import as_model
from broomish.core.checks import public
from broomish.core.errors import BroomishError, listing, warn


@public
def vif(model: Any) -> Any:
    """How much each term's variance owes to the other terms. R: ``car::vif``.

    Returns
    -------
    Series or DataFrame
        If a term has several columns, the generalized factors of Fox and Monette (1992):
        ``GVIF``, ``Df`` and ``GVIF^(1/(2*Df))``.

    Examples
    --------
    >>> br.vif(br.lm("mpg ~ wt + hp", mtcars)).round(3).to_dict()
    {'wt': 1.767, 'hp': 1.767}
    """
    fit = as_model(model)
    design, factor = fit.prepared.design, fit.predictor.factor
    if factor.rank < len(design.names):
        aliased = listing(np.delete(design.names, factor.kept))
        raise BroomishError(f"The model has aliased coefficients: {aliased}. Leave them out.")
    if len(design.terms.terms) < 2:
        raise BroomishError("vif() needs a model with two or more terms.")
    if not design.terms.has_intercept:
        warn("The model has no intercept, so its inflation factors may not be sensible.")

    # Past the intercept's row, the triangular factor is that of the centred columns.
    first = int(design.terms.has_intercept)
    inverse = factor.whitening[first:, first:]
    triangle = lapack.dtrtri(inverse.T)[0]
    owners = design.assign[first:]
    logs, df = [], np.bincount(owners)[1:]
    for term in range(1, len(df) + 1):
        own = [matrix[:, owners == term] for matrix in (triangle, inverse)]
        logs.append(sum(np.linalg.slogdet(columns.T @ columns)[1] for columns in own))
    factors = np.exp(logs)
    if (df == 1).all():
        return pd.Series(factors, design.terms.labels)
    table = {"GVIF": factors, "Df": df, "GVIF^(1/(2*Df))": factors ** (1 / (2 * df))}
    return pd.DataFrame(table, design.terms.labels)
