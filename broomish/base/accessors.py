"""R's functions that take one thing out of a model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pandas as pd

from broomish.base.model import as_model
from broomish.base.parameters import Likelihood
from broomish.core.arrays import fresh_index
from broomish.core.checks import check_positive, public
from broomish.core.errors import warn
from broomish.formula.language.deparser import deparse
from broomish.inputs.caller import variable_name


@public
def coef(model: Any) -> Any:
    """The coefficients, with NaN for an aliased one; of a summary, its table. R: ``coef``.

    Examples
    --------
    >>> br.coef(br.lm("mpg ~ wt + I(2 * wt)", mtcars)).round(3).to_dict()
    {'(Intercept)': 37.285, 'wt': -5.344, 'I(2 * wt)': nan}
    """
    return (model if hasattr(model, "coefficients") else as_model(model)).coefficients


@public
def fitted(model: Any) -> pd.Series | pd.DataFrame:
    """The fitted means, or each class's fitted probability. R: ``fitted``.

    Examples
    --------
    >>> br.fitted(br.lm("mpg ~ wt", mtcars)).head(1).round(2).to_dict()
    {'Mazda RX4': 23.28}
    """
    return as_model(model).fitted_rows()


@public
def residuals(model: Any, type: str | None = None) -> pd.Series:
    """The residuals. R: ``residuals`` and ``resid``.

    Parameters
    ----------
    model : model
    type : {"deviance", "pearson", "working", "response"}, optional
        Deviance residuals for a `glm`, and response residuals otherwise.

    Examples
    --------
    >>> br.residuals(br.lm("mpg ~ wt", mtcars)).head(1).round(2).to_dict()
    {'Mazda RX4': -2.28}
    """
    fit = as_model(model)
    return fit.cases.series(fit.residual_values(type))


@public
def sigma(model: Any) -> float:
    """The residual standard deviation; for a `glm`, the root of the dispersion. R: ``sigma``.

    Examples
    --------
    >>> round(br.sigma(br.lm("mpg ~ wt", mtcars)), 3)
    3.046
    """
    return as_model(model).residual_sd


@public
def nobs(model: Any) -> float:
    """The number of rows fitted, less those of zero weight. R: ``nobs``.

    Examples
    --------
    >>> br.nobs(br.lm("Ozone ~ Wind", br.data("airquality")))
    116
    """
    return as_model(model).nobs


@public
def deviance(model: Any) -> float:
    """The deviance, which for `lm` is the residual sum of squares. R: ``deviance``.

    Examples
    --------
    >>> round(br.deviance(br.lm("mpg ~ wt", mtcars)), 2)
    278.32
    """
    return float(as_model(model).deviance)


@public
def df_residual(model: Any) -> Any:
    """The residual degrees of freedom. R: ``df.residual``.

    Examples
    --------
    >>> br.df_residual(br.lm("mpg ~ wt", mtcars))
    30
    """
    return as_model(model).df_residual


@public
def logLik(model: Any) -> float:
    """The maximised log-likelihood. R: ``logLik``.

    Examples
    --------
    >>> round(br.logLik(br.lm("mpg ~ wt", mtcars)), 3)
    -80.015
    """
    return float(as_model(model).likelihood.value)


@public
def AIC(model: Any, *others: Any, k: float = 2) -> Any:
    """Akaike's criterion, with the penalty `k`; of several models, a table. R: ``AIC``.

    Examples
    --------
    >>> small, large = br.lm("mpg ~ wt", mtcars), br.lm("mpg ~ wt + hp", mtcars)
    >>> br.AIC(small, large).round(2)
           df     AIC
    small   3  166.03
    large   4  156.65
    """
    check_positive("k", k, or_zero=True)
    return _criteria("AIC", (model, *others), lambda likelihood: likelihood.criterion(k))


@public
def BIC(model: Any, *others: Any) -> Any:
    """Schwarz's criterion; of several models, a table. R: ``BIC``.

    Examples
    --------
    >>> round(br.BIC(br.lm("mpg ~ wt", mtcars)), 2)
    170.43
    """
    return _criteria("BIC", (model, *others), lambda likelihood: likelihood.bic)


def _criteria(name: str, models: tuple[Any, ...], criterion: Callable[[Likelihood], float]) -> Any:
    fits = list(map(as_model, models))
    likelihoods = [fit.likelihood for fit in fits]
    if len(models) == 1:
        return criterion(likelihoods[0])
    if len({likelihood.n for likelihood in likelihoods}) > 1:
        warn(f"The models are fitted to different numbers of rows, so {name} cannot compare them.")
    terms = [fit.prepared.design.terms for fit in fits if fit.formula_text]
    if len({own.response.label for own in terms}) > 1:
        warn(f"The models have different responses, so {name} may not be comparable.")
    rows = [(likelihood.df, criterion(likelihood)) for likelihood in likelihoods]
    return pd.DataFrame(rows, list(map(model_name, models)), ["df", name])


@public
def model_matrix(model: Any) -> pd.DataFrame:
    """The model matrix, aliased columns included. R: ``model.matrix``.

    Examples
    --------
    >>> list(br.model_matrix(br.lm("mpg ~ factor(cyl)", mtcars)))
    ['(Intercept)', 'factor(cyl)6', 'factor(cyl)8']
    """
    prepared = as_model(model).prepared
    labels, names = prepared.frame.labels(prepared.frame.rows), fresh_index(prepared.design.names)
    return pd.DataFrame(prepared.matrix.dense().columns.T, labels, names, copy=False)


@public
def model_frame(model: Any) -> pd.DataFrame:
    """The formula's variables, on the rows that were fitted. R: ``model.frame``.

    Examples
    --------
    >>> list(br.model_frame(br.lm("log(mpg) ~ wt", mtcars, weights="cyl")))
    ['log(mpg)', 'wt', '(weights)']
    """
    return as_model(model).cases.to_pandas()


@public
def formula(model: Any) -> str:
    """The model's formula, with any dot written out. R: ``formula``.

    Examples
    --------
    >>> br.formula(br.lm("dist~.", br.data("cars")))
    'dist ~ speed'
    """
    return deparse(as_model(model).prepared.design.terms.formula)


def model_name(model: Any) -> str:
    """What a printout calls a model: its variable, or else its formula or kind."""
    fit = as_model(model)
    return variable_name(model) or fit.formula_text or fit.kind
