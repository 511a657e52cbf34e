"""The covariance of the coefficients: the model's own, or consistent under unequal variance."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import FittedModel, as_model
from broomish.base.parameters import Parameters
from broomish.core.arrays import Array
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError, Unsupported, listing, warn
from broomish.inputs.convert import from_python

_TYPES = ("const", "HC0", "HC1", "HC2", "HC3", "HC4")


@public
def vcov(model: Any, type: str = "const") -> pd.DataFrame:
    """The covariance matrix of the coefficients. R: ``vcov``, and ``sandwich::vcovHC``.

    Parameters
    ----------
    model : model
    type : {"const", "HC0", "HC1", "HC2", "HC3", "HC4"}
        The model's own covariance, or a heteroskedasticity-consistent one as from `vcovHC`.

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


@public
def vcovHC(model: Any, type: str = "HC3") -> pd.DataFrame:
    """A covariance that allows for unequal variances. R: ``sandwich::vcovHC``.

    Parameters
    ----------
    model : model
        From `lm`, `glm` or `rlm`. Aliased coefficients are left out.
    type : {"HC3", "const", "HC0", "HC1", "HC2", "HC4"}
        "HC0", or "HC", is White's; "HC1" is Stata's; and "const" is the model's own.

    Examples
    --------
    >>> br.vcovHC(br.lm("mpg ~ wt", mtcars), "HC1").loc["wt"].round(3).tolist()
    [-1.393, 0.428]
    """
    fit, kind = as_model(model), choose("type", "HC0" if type == "HC" else type, _TYPES)
    return covariance_frame(fit, _of_type(fit, kind))


def covariance_frame(model: FittedModel, covariance: Array) -> pd.DataFrame:
    """Without the aliased coefficients, as sandwich has it."""
    kept = np.flatnonzero(~np.isnan(model.parameters.estimates))
    names = model.parameters.index()[kept]
    return pd.DataFrame(covariance[np.ix_(kept, kept)], names, names.copy())


def covariance_matrix(model: FittedModel, choice: Any) -> Array:
    """The covariance that a name picks or a function computes, or a matrix once it is checked."""
    if callable(choice):
        return _checked(model, _called(choice, model))
    if isinstance(choice, pd.DataFrame | np.ndarray):
        return _checked(model, choice)
    kind = choose("vcov", choice, _TYPES)
    try:
        return _of_type(model, kind)
    except Unsupported as refusal:
        raise BroomishError(f"The covariance {kind!r} {refusal.args[0]}") from None


def parameters_under(model: FittedModel, vcov: Any) -> Parameters:
    """The parameters as ``lmtest::coeftest`` tests them, under `vcov` or their own covariance."""
    parameters = model.for_inference()
    covariance = parameters.covariance if vcov is None else covariance_matrix(model, vcov)
    return parameters.with_covariance(covariance, model.coeftest_df)


def _called(function: Callable[[Any], Any], model: FittedModel) -> Any:
    try:
        return function(model.original)
    except TypeError as error:
        raise BroomishError(f"The function given as vcov failed on the model: {error}") from error


def _checked(model: FittedModel, given: Any) -> Array:
    """A matrix may leave out the aliased coefficients."""
    labels = np.array(model.parameters.labels, dtype=object)
    for present in (np.ones(len(labels), dtype=bool), ~np.isnan(model.parameters.estimates)):
        names, matrix = list(labels[present]), given
        if isinstance(given, pd.DataFrame) and set(given.index) == set(given) == set(names):
            matrix = given.loc[names, names].to_numpy()
        if isinstance(matrix, np.ndarray) and matrix.shape == (len(names), len(names)):
            covariance = np.full((len(labels), len(labels)), np.nan)
            values = from_python(matrix, "vcov").values
            covariance[np.ix_(present, present)] = values.reshape(matrix.shape)
            return covariance
    raise BroomishError(f"vcov needs a row and a column for each of {listing(labels)}.")


@np.errstate(all="ignore")
def _of_type(model: FittedModel, kind: str) -> Array:
    if kind == "const":
        return model.parameters.covariance
    equations, influence = model.sandwich, model.influence
    n, squares = equations.nobs, equations.scores**2
    if kind == "HC1":
        squares *= np.divide(n, equations.df_residual)
    elif kind != "HC0":
        shrinkage = influence.one_minus_hat
        if np.isnan(shrinkage).any():
            rows = model.cases.labels(model.cases.rows)[np.isnan(shrinkage)]
            warn(f"{kind} is undefined, since rows {listing(rows)} have leverage 1. Use HC1.")
        if kind == "HC4":  # Cribari-Neto (2004)
            squares /= shrinkage ** np.minimum(4, influence.hat * n / equations.factor.rank)
        else:
            squares /= shrinkage**2 if kind == "HC3" else shrinkage
    return equations.covariance(equations.matrix.gram(equations.factor.whitening, squares))
