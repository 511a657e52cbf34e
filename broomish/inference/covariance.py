"""The covariance of the coefficients: the model's own, or consistent under unequal variance."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from broomish.checks import choose, public
from broomish.errors import BroomishError, listing, warn
from broomish.formula.matrix import product
from broomish.models.glm import GeneralizedModel
from broomish.models.lm import LinearModel
from broomish.models.model import Model, as_model
from broomish.numerals import Array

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
    fit = as_model(model, "vcov")
    return pd.DataFrame(covariance_matrix(fit, type), fit.design.index(), fit.design.index())


def covariance_matrix(model: Model, choice: Any) -> Array:
    """The covariance that a name picks, or the user's own matrix once it is checked."""
    names = list(model.design.names)
    if isinstance(choice, pd.DataFrame | np.ndarray):
        if isinstance(choice, pd.DataFrame) and set(choice.index) == set(choice) == set(names):
            choice = choice.loc[names, names].to_numpy()
        if isinstance(choice, pd.DataFrame) or choice.shape != (len(names), len(names)):
            raise BroomishError(f"vcov needs a row and a column for each of {listing(names)}.")
        return choice.astype(float)
    kind = choose("vcov", choice, _TYPES)
    if kind == "const":
        return model.covariance
    return _sandwich(as_model(model, f"vcov={kind!r} in tidy() or vcov", *_SANDWICHED), kind)


_SANDWICHED = (LinearModel, GeneralizedModel)


def _sandwich(model: Model, kind: str) -> Array:
    system, weights = model.hat_system
    scores = model.working_residuals * (1 if weights is None else weights)
    with np.errstate(all="ignore"):
        if kind == "HC1":
            scores = scores * np.sqrt(np.divide(model.nobs, model.residual_df))
        elif kind != "HC0":
            room = model.room
            if np.isnan(room).any():
                rows = model.frame.labels(model.frame.rows)[np.isnan(room)]
                warn(f"{kind} is undefined, since rows {listing(rows)} have leverage 1. Use HC1.")
            scores = scores / (room if kind == "HC3" else np.sqrt(room))
    # Summing in whitened coordinates keeps the accuracy that X'X would lose.
    meat = np.zeros((model.rank, model.rank))
    for rows, chunk in model.matrix.chunks():
        whitened = product(system.whitening, chunk)
        whitened *= scores[rows]
        meat += whitened @ whitened.T
    bread = system.whitening[:, system.kept]
    return model.with_aliased(bread.T @ meat @ bread)
