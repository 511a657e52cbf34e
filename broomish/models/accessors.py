"""R's functions that take one thing out of a model."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from broomish.checks import check_positive, choose, public
from broomish.errors import BroomishError, warn
from broomish.formula.deparser import deparse
from broomish.generics import component
from broomish.inputs.caller import variable_name
from broomish.models.glm import GeneralizedModel
from broomish.models.model import Likelihood, Model, as_model
from broomish.numerals import Array


@public
def coef(model: Any) -> pd.Series:
    """The coefficients, with NaN for an aliased one; of a summary, its table. R: ``coef``.

    Examples
    --------
    >>> br.coef(br.lm("mpg ~ wt + I(2 * wt)", mtcars)).round(3).to_dict()
    {'(Intercept)': 37.285, 'wt': -5.344, 'I(2 * wt)': nan}
    """
    return (model if hasattr(model, "coefficients") else as_model(model, "coef")).coefficients


@public
def fitted(model: Any) -> pd.Series:
    """The fitted means. R: ``fitted``.

    Examples
    --------
    >>> br.fitted(br.lm("mpg ~ wt", mtcars)).head(1).round(2).to_dict()
    {'Mazda RX4': 23.28}
    """
    fit = as_model(model, "fitted")
    return fit.frame.series(fit.means)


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
    fit = as_model(model, "residuals")
    return fit.frame.series(residual_values(fit, type))


def residual_values(model: Model, kind: str | None) -> Array:
    default = "deviance" if isinstance(model, GeneralizedModel) else "working"
    kind = choose("type", kind or default, ("deviance", "pearson", "working", "response"))
    if kind == "response":
        return model.observed - model.means
    if kind == "working":
        return model.working_residuals
    return model.weighted_residuals if kind == "deviance" else model.pearson_residuals


@public
def sigma(model: Any) -> float:
    """The residual standard deviation; for a `glm`, the root of the dispersion. R: ``sigma``.

    Examples
    --------
    >>> round(br.sigma(br.lm("mpg ~ wt", mtcars)), 3)
    3.046
    """
    fit = as_model(model, "sigma")
    if isinstance(fit, GeneralizedModel):
        return fit.scale
    return math.sqrt(fit.deviance / fit.residual_df) if fit.residual_df else math.nan


@public
def nobs(model: Any) -> int:
    """The number of rows fitted, less those of zero weight. R: ``nobs``.

    Examples
    --------
    >>> br.nobs(br.lm("Ozone ~ Wind", br.data("airquality")))
    116
    """
    return int(as_model(model, "nobs").nobs)


@public
def deviance(model: Any) -> float:
    """The deviance, which for `lm` is the residual sum of squares. R: ``deviance``.

    Examples
    --------
    >>> round(br.deviance(br.lm("mpg ~ wt", mtcars)), 2)
    278.32
    """
    return float(as_model(model, "deviance").deviance)


@public
def df_residual(model: Any) -> Any:
    """The residual degrees of freedom. R: ``df.residual``.

    Examples
    --------
    >>> br.df_residual(br.lm("mpg ~ wt", mtcars))
    30
    """
    return as_model(model, "df_residual").df_residual


@public
def logLik(model: Any) -> float:
    """The maximised log-likelihood. R: ``logLik``.

    Examples
    --------
    >>> round(br.logLik(br.lm("mpg ~ wt", mtcars)), 3)
    -80.015
    """
    return float(as_model(model, "logLik").likelihood.value)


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
    likelihoods = [as_model(model, name).likelihood for model in models]
    if len(models) == 1:
        return criterion(likelihoods[0])
    if len({likelihood.n for likelihood in likelihoods}) > 1:
        warn(f"The models are fitted to different numbers of rows, so {name} cannot compare them.")
    if len({as_model(model, name).design.terms.response.label for model in models}) > 1:
        warn(f"The models have different responses, so {name} may not be comparable.")
    rows = [(likelihood.df, criterion(likelihood)) for likelihood in likelihoods]
    return pd.DataFrame(rows, [variable_name(m) or formula(m) for m in models], ["df", name])


@public
def model_matrix(model: Any) -> pd.DataFrame:
    """The model matrix, aliased columns included. R: ``model.matrix``.

    Examples
    --------
    >>> list(br.model_matrix(br.lm("mpg ~ factor(cyl)", mtcars)))
    ['(Intercept)', 'factor(cyl)6', 'factor(cyl)8']
    """
    fit = as_model(model, "model_matrix")
    labels = fit.frame.labels(fit.frame.rows)
    return pd.DataFrame(fit.matrix.dense().columns.T, labels, fit.design.index(), copy=False)


@public
def model_frame(model: Any) -> pd.DataFrame:
    """The formula's variables, on the rows that were fitted. R: ``model.frame``.

    Examples
    --------
    >>> list(br.model_frame(br.lm("log(mpg) ~ wt", mtcars, weights="cyl")))
    ['log(mpg)', 'wt', '(weights)']
    """
    return as_model(model, "model_frame").model


@public
def formula(model: Any) -> str:
    """The model's formula, with any dot written out. R: ``formula``.

    Examples
    --------
    >>> br.formula(br.lm("dist~.", br.data("cars")))
    'dist ~ speed'
    """
    return deparse(as_model(model, "formula").design.terms.formula)


_IN_FORMULAS: dict[str, Callable[[Model], pd.Series]] = {
    **dict.fromkeys(("fitted(m)", "fitted.values(m)"), fitted),
    **dict.fromkeys(("resid(m)", "residuals(m)"), residuals),
    **dict.fromkeys(("m$fitted", "m$fitted.values"), lambda model: model.fitted_values),
    **dict.fromkeys(("m$resid", "m$residuals"), lambda model: model.residuals),
}


@component.register(Model)
def model_component(x: Model, expression: str) -> pd.Series:
    if expression not in _IN_FORMULAS:
        raise BroomishError(
            f"Of a model, a formula can use only {', '.join(_IN_FORMULAS)}. Compute anything else "
            "as a variable first."
        )
    return _IN_FORMULAS[expression](x)
