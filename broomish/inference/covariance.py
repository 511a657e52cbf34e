"""The covariance of the coefficients: the model's own, or consistent under unequal variance."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import FittedModel, as_model
from broomish.core.arrays import Array
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError, Unsupported, listing, warn
from broomish.inputs.convert import from_python

_TYPES = ("const", "HC0", "HC1", "HC2", "HC3")


@public
def vcov(model: Any, type: str = "const") -> pd.DataFrame:
    """The covariance matrix of the coefficients. R: ``vcov``, and ``sandwich::vcovHC``.

    Parameters
    ----------
    model : model
    type : {"const", "HC0", "HC1", "HC2", "HC3"}
        The model's own covariance, or for `lm` and `glm` a heteroskedasticity-consistent one.

    Examples
    --------
    >>> br.vcov(br.lm("mpg ~ wt", mtcars), "HC3").round(3)
                 (Intercept)     wt
    (Intercept)        5.889 -1.742
    wt                -1.742  0.545
    """
    fit = as_model(model)
    return pd.DataFrame(
        covariance_matrix(fit, type), fit.parameters.index(), fit.parameters.index(), copy=True
    )


def covariance_matrix(model: FittedModel, choice: Any) -> Array:
    """The covariance that a name picks, or the user's own matrix once it is checked."""
    names = list(model.parameters.labels)
    if isinstance(choice, pd.DataFrame | np.ndarray):
        if isinstance(choice, pd.DataFrame) and set(choice.index) == set(choice) == set(names):
            choice = choice.loc[names, names].to_numpy()
        if isinstance(choice, pd.DataFrame) or choice.shape != (len(names), len(names)):
            raise BroomishError(f"vcov needs a row and a column for each of {listing(names)}.")
        return from_python(choice, "vcov").values.reshape(choice.shape)
    kind = choose("vcov", choice, _TYPES)
    if kind == "const":
        return model.parameters.covariance
    try:
        return _sandwich(model, kind)
    except Unsupported as refusal:
        raise BroomishError(f"The covariance {kind!r} {refusal.args[0]}") from None


def _sandwich(model: FittedModel, kind: str) -> Array:
    scores, influence = model.scores, model.influence
    fit, factor = influence.fit, influence.fit.factor
    with np.errstate(all="ignore"):
        if kind == "HC1":
            scores = scores * np.sqrt(np.divide(fit.nobs, fit.df_residual))
        elif kind != "HC0":
            shrinkage = influence.one_minus_hat
            if np.isnan(shrinkage).any():
                rows = model.cases.labels(model.cases.rows)[np.isnan(shrinkage)]
                warn(f"{kind} is undefined, since rows {listing(rows)} have leverage 1. Use HC1.")
            scores = scores / (shrinkage if kind == "HC3" else np.sqrt(shrinkage))
    # Summing in whitened coordinates keeps the accuracy that X'X would lose.
    meat = fit.matrix.gram(factor.whitening, scores**2)
    bread = factor.whitening[:, factor.kept]
    return factor.with_aliased(bread.T @ meat @ bread)
