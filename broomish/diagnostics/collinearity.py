"""Variance inflation factors."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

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
    design, parameters = fit.prepared.design, fit.parameters
    estimated = dict(zip(parameters.names, ~np.isnan(parameters.estimates)))
    first = int(design.terms.has_intercept)
    if aliased := [name for name in design.names[first:] if not estimated.get(name)]:
        raise BroomishError(
            f"The model has aliased coefficients: {listing(aliased)}. Leave them out."
        )
    if len(design.terms.terms) < 2:
        raise BroomishError("vif() needs a model with two or more terms.")
    if not design.terms.has_intercept:
        warn("The model has no intercept, so its inflation factors may not be sensible.")

    # Roots of the slopes' covariance and of its inverse, whose columns are the slopes.
    root, owners = fit.slope_whitening(), design.assign[first:]
    root = root / np.linalg.norm(root, axis=0)
    precision_root = np.linalg.inv(root).T
    logs, df = [], np.bincount(owners)[1:]
    for term in range(1, len(df) + 1):
        own = [matrix[:, owners == term] for matrix in (precision_root, root)]
        logs.append(sum(np.linalg.slogdet(columns.T @ columns)[1] for columns in own))
    factors = np.exp(logs)
    if (df == 1).all():
        return pd.Series(factors, design.terms.labels)
    table = {"GVIF": factors, "Df": df, "GVIF^(1/(2*Df))": factors ** (1 / (2 * df))}
    return pd.DataFrame(table, design.terms.labels)
