"""The tidiers of `lm`, `rlm` and `glm`."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np
import pandas as pd

from broomish.checks import check_level, choose
from broomish.diagnostics.influence import Influence
from broomish.diagnostics.measures import unless_robust
from broomish.errors import BroomishError
from broomish.formula.replay import new_response
from broomish.generics import augment, glance, tidy
from broomish.inference.confint import intervals
from broomish.inference.predict import Columns, Wanted, predict_fitted, predict_new
from broomish.inference.wald import Wald
from broomish.inputs.table import Table
from broomish.models.glm import GeneralizedModel
from broomish.models.lm import LinearModel
from broomish.models.model import Model
from broomish.models.rlm import RobustModel
from broomish.tidiers import assemble


def tidy_columns(
    x: Model,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    vcov: Any = None,
) -> Columns:
    check_level("conf_level", conf_level)
    wald, names, limits = Wald.of(x, vcov), x.design.names, None
    if conf_int and vcov is None:
        limits = intervals(x, wald, np.arange(len(names)), conf_level)
    elif conf_int:
        limits = wald.interval(conf_level)
    has_p_value = not isinstance(x, RobustModel)
    return assemble.coefficient_columns(names, wald, limits, exponentiate, has_p_value)


@tidy.register(Model)
def tidy_model(
    x: Model,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    vcov: Any = None,
) -> pd.DataFrame:
    return pd.DataFrame(tidy_columns(x, conf_int, conf_level, exponentiate, vcov), copy=False)


@functools.singledispatch
def glance_values(x: Model) -> dict[str, Any]:
    """The one row, as plain values that a fit with `by` can stack."""
    raise NotImplementedError


@glance_values.register
def _(x: LinearModel) -> dict[str, Any]:
    x.warn_if_perfect()
    overall = x.overall
    return {
        "r.squared": overall.r_squared,
        "adj.r.squared": overall.adj_r_squared,
        "sigma": x.scale,
        "statistic": overall.statistic,
        "p.value": overall.p_value,
        "df": overall.df or math.nan,
        **_criteria(x),
        "df.residual": x.residual_df,
        "nobs": x.nobs,
    }


@glance_values.register
def _(x: RobustModel) -> dict[str, Any]:
    return {"sigma": x.s, "converged": x.converged, **_criteria(x), "nobs": x.nobs}


@glance_values.register
def _(x: GeneralizedModel) -> dict[str, Any]:
    null = {"null.deviance": x.null_deviance, "df.null": x.df_null}
    return {**null, **_criteria(x), "df.residual": x.residual_df, "nobs": x.nobs}


def _criteria(x: Model) -> dict[str, float]:
    fit = x.likelihood
    return {"logLik": fit.value, "AIC": fit.criterion(), "BIC": fit.bic, "deviance": x.deviance}


@glance.register(Model)
def glance_model(x: Model) -> pd.DataFrame:
    return assemble.one_row(glance_values(x))


@augment.register(Model)
def augment_model(
    x: Model,
    data: Any = None,
    newdata: Any = None,
    se_fit: bool = False,
    interval: str = "none",
    conf_level: float = 0.95,
    type_predict: str | None = None,
    type_residuals: str = "deviance",
) -> pd.DataFrame:
    wanted = read_wanted(x, data, newdata, se_fit, interval, conf_level, type_predict)
    if newdata is not None:
        table = Table.of(newdata, "newdata")
        return assemble.beside(table, new_row_columns(x, table, wanted))
    columns = fitted_row_columns(x, predict_fitted(x, wanted, None), type_residuals)
    frame = x.frame
    if data is not None:
        table = Table.of(data)
        return assemble.beside(table, assemble.spread_over(table, frame, columns))
    labels = frame.labels(frame.reported_rows)
    own = frame.columns(frame.reported_rows)
    own |= {name: frame.padded(values) for name, values in columns.items()}
    return pd.DataFrame({**assemble.row_names(labels), **own}, labels, copy=False)


def read_wanted(
    x: Model, data: Any, newdata: Any, se_fit: bool, interval: str, level: float, scale: str | None
) -> Wanted:
    if data is not None and newdata is not None:
        raise BroomishError("Give data= for the fitted rows or newdata= for others, not both.")
    check_level("conf_level", level)
    if scale is not None and not isinstance(x, GeneralizedModel):
        raise BroomishError("type_predict is for glm() only. Leave it out.")
    return Wanted.of(x, interval, level, se_fit, scale)


def new_row_columns(x: Model, table: Table, wanted: Wanted) -> Columns:
    columns = assemble.prediction_columns(predict_new(x, table, wanted))
    response = None if isinstance(x, GeneralizedModel) else new_response(x.frame, table)
    return columns if response is None else {**columns, ".resid": response - columns[".fitted"]}


def fitted_row_columns(x: Model, predicted: Columns, type_residuals: str) -> Columns:
    pearson = choose("type_residuals", type_residuals, ("deviance", "pearson")) == "pearson"
    if isinstance(x, GeneralizedModel):
        residuals = x.pearson_residuals if pearson else x.weighted_residuals
    else:
        residuals = x.working_residuals
    influence = Influence(x)
    sigma, standardized = influence.sigma, influence.standardized(pearson)
    if x.prior is not None and not x.prior.all():  # as broom fills in the rows of zero weight
        sigma, standardized = sigma * (x.prior > 0), np.where(x.prior > 0, standardized, np.nan)
    return {
        **assemble.prediction_columns(predicted),
        ".resid": residuals,
        ".hat": influence.hat,
        ".sigma": sigma,
        ".cooksd": unless_robust(x, influence.cooks_distance()),
        ".std.resid": unless_robust(x, standardized),
    }
