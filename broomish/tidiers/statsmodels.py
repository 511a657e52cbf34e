"""The tidiers of results that users fitted with statsmodels themselves."""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd
import patsy

from broomish.checks import check_level
from broomish.errors import BroomishError, listing
from broomish.formula.deparser import quote_name
from broomish.formula.design import INTERCEPT
from broomish.formula.frame import OFFSET, WEIGHTS
from broomish.generics import augment, glance, tidy
from broomish.inference.predict import Columns, Wanted, describe
from broomish.inference.wald import Wald
from broomish.inputs.table import Table
from broomish.models.foreign import StatsmodelsResults, adopt, family_of, kind_of
from broomish.models.glm import GeneralizedModel
from broomish.models.model import Model
from broomish.models.rlm import RobustModel
from broomish.numerals import Array
from broomish.tidiers import assemble, models
from broomish.tidiers.term_names import has_formula, term_names, variable_label, variable_labels


@tidy.register(StatsmodelsResults)
def tidy_results(
    x: Any,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    vcov: Any = None,
) -> pd.DataFrame:
    kind = kind_of(x)
    check_level("conf_level", conf_level)
    if vcov is not None:
        raise BroomishError(
            "vcov= is not supported for statsmodels' results, whose covariance stays as you chose "
            "it. Fit with cov_type='HC3', or use broomish's lm() or glm()."
        )
    # R tests with t wherever the dispersion is estimated.
    uses_t = x.use_t or (
        kind == "GLM" and _has_plain_covariance(x) and not family_of(x).has_fixed_dispersion
    )
    df = getattr(x, "df_resid_inference", None) or x.df_resid
    wald = Wald(np.array(x.params), np.array(x.bse), df if uses_t else math.inf)
    limits = wald.interval(conf_level) if conf_int else None
    names = term_names(x.model)
    return pd.DataFrame(
        assemble.coefficient_columns(names, wald, limits, exponentiate, kind != "RLM")
    )


@glance.register(StatsmodelsResults)
def glance_results(x: Any) -> pd.DataFrame:
    values = models.glance_values(adopt(x))
    if values.get("df", 0) > 0 and not _has_plain_covariance(x):
        values["statistic"], values["p.value"] = float(x.fvalue), float(x.f_pvalue)
    return assemble.one_row(values)


@augment.register(StatsmodelsResults)
def augment_results(
    x: Any,
    data: Any = None,
    newdata: Any = None,
    se_fit: bool = False,
    interval: str = "none",
    conf_level: float = 0.95,
    type_predict: str | None = None,
    type_residuals: str = "deviance",
) -> pd.DataFrame:
    model = adopt(x)
    wanted = models.read_wanted(model, data, newdata, se_fit, interval, conf_level, type_predict)
    if newdata is not None:
        return _augment_new(x, model, wanted, newdata)
    predicted = _predict(x, model, wanted, np.asarray(x.model.exog, dtype=float), model.linear)
    columns = models.fitted_row_columns(model, predicted, type_residuals)
    if data is not None:
        table = Table.of(data)
        return assemble.beside(table, assemble.spread_over(table, model.frame, columns))
    labels = model.frame.labels(model.frame.rows)
    return pd.DataFrame({**assemble.row_names(labels), **_variables(x, model), **columns}, labels)


def _has_plain_covariance(results: Any) -> bool:
    return bool(getattr(results, "cov_type", "nonrobust") == "nonrobust")


def _predict(results: Any, model: Model, wanted: Wanted, x: Array, linear: Array) -> Columns:
    variances = np.empty(0)
    if wanted.needs_variance:
        # MASS scales an rlm's predictions by its s, and statsmodels keeps the matrix for that.
        is_robust = isinstance(model, RobustModel)
        own = (
            results.normalized_cov_params * results.scale**2 if is_robust else results.cov_params()
        )
        variances = np.einsum("ij,ij->i", x @ np.asarray(own), x)
    return describe(model, wanted, linear, np.sqrt(variances), None)


def _variables(results: Any, model: Model) -> Columns:
    """The nearest thing to R's model frame that statsmodels has kept."""
    source = results.model
    by_term = dict(zip(term_names(source), np.asarray(source.exog, dtype=float).T))
    if has_formula(source):
        data = source.data.frame
        data = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)
        rows = np.delete(np.arange(len(data)), getattr(source.data, "missing_row_idx", []))
        if data.index.is_unique and source.data.row_labels is not None:  # it may have been sorted
            rows = data.index.get_indexer(source.data.row_labels)
        if len(rows) == len(model.observed) and rows.min() >= 0:
            for name, column in data.items():
                label = quote_name(str(name))
                by_term[f"factor({label})"] = column.array[rows]
                by_term.setdefault(label, column.array[rows])
        labels = [label for label in variable_labels(source) if label in by_term]
        predictors = {
            label.strip("`"): pd.Categorical(by_term[label])
            if label.startswith("factor(")
            else by_term[label]
            for label in labels
        }
    else:
        predictors = {name: values for name, values in by_term.items() if name != INTERCEPT}
    extras = {name: v.values for name, v in model.frame.used.items() if name in (WEIGHTS, OFFSET)}
    return {_response_name(source): model.observed, **predictors, **extras}


def _response_name(source: Any) -> str:
    name = source.endog_names
    if isinstance(name, list):  # of two columns, statsmodels keeps the share of the first
        name = name[0]
    return variable_label(name).strip("`") if has_formula(source) else str(name)


def _augment_new(results: Any, model: Model, wanted: Wanted, newdata: Any) -> pd.DataFrame:
    source = results.model
    if model.frame.offset is not None:
        raise BroomishError(
            "These results hold their offset as a vector, which has no values for new rows. Fit "
            "with broomish's glm() and an offset() term."
        )
    if isinstance(newdata, np.ndarray) and newdata.shape[1:] == (len(source.exog_names),):
        newdata = pd.DataFrame(newdata, columns=source.exog_names)
    table = Table.of(newdata, "newdata")
    x = _new_matrix(source, table)
    linear = x @ np.asarray(results.params)
    columns = assemble.prediction_columns(_predict(results, model, wanted, x, linear))
    response = _response_name(source)
    if response in table and not isinstance(model, GeneralizedModel):
        columns[".resid"] = table.column(response).values - linear
    return assemble.beside(table, columns)


def _new_matrix(source: Any, table: Table) -> Array:
    frame = table.frame.reset_index(drop=True)
    if not has_formula(source):
        frame = frame.rename(columns=str)
        frame = frame.assign(**{name: 1.0 for name in ("const", "Intercept") if name not in frame})
        if absent := [name for name in source.exog_names if str(name) not in frame]:
            raise BroomishError(
                f"newdata lacks the columns {listing(absent)}, which the model uses."
            )
        return np.asarray(frame[list(map(str, source.exog_names))], dtype=float)
    spec = getattr(source.data, "model_spec", None) or source.data.design_info
    try:
        with warnings.catch_warnings():
            # formulaic only warns of a new level, and then predicts for the baseline.
            warnings.filterwarnings("error", message=".*categories outside.*")
            if isinstance(spec, patsy.DesignInfo):
                built = patsy.dmatrix(spec, frame, return_type="dataframe")
            else:
                built = pd.DataFrame(spec.get_model_matrix(frame, context={"np": np}))
    except Exception as error:
        raise BroomishError(f"newdata does not suit the model's formula: {error}") from error
    return np.asarray(built.reindex(frame.index), dtype=float)
