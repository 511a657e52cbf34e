"""R's functions that take one thing out of a model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from broomish.base.comparable import why_incomparable
from broomish.base.data import code_frame
from broomish.base.model import as_model
from broomish.base.parameters import Likelihood
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import fresh_index
from broomish.core.checks import check_positive, public
from broomish.core.errors import BroomishError, warn
from broomish.formula.build import read_frame
from broomish.formula.contrasts import read_contrasts
from broomish.formula.language.deparser import deparse
from broomish.formula.row_options import RowOptions
from broomish.inputs.caller import variable_name
from broomish.text.numerals import format_number


@public
def coef(model: Any, id: Any = None) -> Any:
    """The coefficients, with NaN for an aliased one; of a summary, its table. R: ``coef``.

    For `regsubsets`, `id` is the model's number in its summary, counted from 1.

    Examples
    --------
    >>> br.coef(br.lm("mpg ~ wt + I(2 * wt)", mtcars)).round(3).to_dict()
    {'(Intercept)': 37.285, 'wt': -5.344, 'I(2 * wt)': nan}
    """
    if hasattr(model, "coefficients_of"):
        return model.coefficients_of(id)
    if id is not None:
        raise BroomishError("id is only for the result of regsubsets(). Leave it out.")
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
def residuals(model: Any, type: str | None = None) -> pd.Series | pd.DataFrame:
    """The residuals. R: ``residuals`` and ``resid``.

    Parameters
    ----------
    model : model
    type : {"deviance", "pearson", "working", "response", "partial"}, optional
        Deviance residuals for a `glm`, and response residuals otherwise. Partial residuals have
        a column for each term: its share of the linear predictor, plus the working residual.

    Examples
    --------
    >>> br.residuals(br.lm("mpg ~ wt", mtcars)).head(1).round(2).to_dict()
    {'Mazda RX4': -2.28}
    """
    fit = as_model(model)
    if type is None or len(type) < len("pa") or not "partial".startswith(type):
        return fit.residual_rows(type)
    effects, cases = fit.term_effects, fit.cases
    shares = effects.predict(range(len(effects.labels)), PredictOptions("terms"))["fit"]
    partial = cases.padded(shares + fit.residual_values("working")[:, None])
    return pd.DataFrame(partial, cases.labels(cases.reported_rows), effects.labels, copy=False)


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


class LogLik(float):
    """A number that also has R's attributes, and prints as R's."""

    df: float
    nobs: float

    def __repr__(self) -> str:
        return f"'log Lik.' {format_number(self, nan='NA')} (df={format_number(self.df)})"


@public
def logLik(model: Any) -> LogLik:
    """The maximised log-likelihood: a float, with its ``df`` and ``nobs``. R: ``logLik``.

    Examples
    --------
    >>> br.logLik(br.lm("mpg ~ wt", mtcars))
    'log Lik.' -80.01471 (df=3)
    """
    likelihood = as_model(model).likelihood
    value = LogLik(likelihood.value)
    value.df, value.nobs = likelihood.df, likelihood.n
    return value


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
    if reason := why_incomparable(fits):
        warn(reason)
    rows = [(likelihood.df, criterion(likelihood)) for likelihood in likelihoods]
    return pd.DataFrame(rows, list(map(model_name, models)), ["df", name])


@public
def model_matrix(
    model: Any, data: Any = None, contrasts_arg: Any = None, *, env: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """The model matrix, aliased columns included. R: ``model.matrix``.

    Parameters
    ----------
    model : model or str
        A formula needs no response. Unlike a fit, it keeps a factor's unused levels.
    data, contrasts_arg, env
        For a formula, as `data`, `contrasts` and `env` are for `lm`.

    Examples
    --------
    >>> list(br.model_matrix(br.lm("mpg ~ factor(cyl)", mtcars)))
    ['(Intercept)', 'factor(cyl)6', 'factor(cyl)8']
    """
    if isinstance(model, str):
        frame, choices = read_frame(model, data, RowOptions(), env), read_contrasts(contrasts_arg)
        design, matrix = code_frame(frame, choices, keep_unused=True)
    else:
        prepared = as_model(model).prepared
        _only_for_formulas(data=data, contrasts_arg=contrasts_arg, env=env)
        frame, design, matrix = prepared.frame, prepared.design, prepared.matrix
    labels, names = frame.labels(frame.rows), fresh_index(design.names)
    return pd.DataFrame(matrix.dense().columns.T, labels, names, copy=False)


@public
def model_frame(
    model: Any,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    *,
    weights: Any = None,
    offset: Any = None,
    env: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """The formula's variables, on the rows that were or would be fitted. R: ``model.frame``.

    Parameters
    ----------
    model : model or str
        A formula needs no response.
    data, subset, na_action, weights, offset, env
        For a formula, as for `lm`.

    Examples
    --------
    >>> list(br.model_frame(br.lm("log(mpg) ~ wt", mtcars, weights="cyl")))
    ['log(mpg)', 'wt', '(weights)']
    """
    if isinstance(model, str):
        options = RowOptions.of(subset, weights, offset, na_action or "omit")
        return read_frame(model, data, options, env).to_pandas()
    cases = as_model(model).cases
    _only_for_formulas(
        data=data, subset=subset, na_action=na_action, weights=weights, offset=offset, env=env
    )
    return cases.to_pandas()


def _only_for_formulas(**given: Any) -> None:
    for name, value in given.items():
        if value is not None:
            raise BroomishError(f"{name} goes with a formula, not a model. Pass formula(model).")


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
