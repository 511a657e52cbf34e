"""Classical tests of samples and of residuals, which print as R's."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special, stats

from broomish.checks import check_count, choose, public
from broomish.errors import BroomishError
from broomish.formula.deparser import deparse
from broomish.formula.matrix import Dense
from broomish.generics import Pipeable
from broomish.inputs.caller import variable_name
from broomish.inputs.convert import measurements
from broomish.models.least_squares import DEFAULT_TOL, Reduced, drop_aliased, reduce
from broomish.models.lm import LinearModel
from broomish.models.model import Model, as_model
from broomish.numerals import Array

SHAPIRO_MOST = 5_000


@dataclass(frozen=True, repr=False)
class HypothesisTest(Pipeable):
    """The result of a test. R: an ``htest``."""

    method: str
    data_name: str
    statistic_name: str
    statistic: float
    p_value: float
    parameters: Mapping[str, int] = field(default_factory=dict)
    estimate: float | None = None
    estimate_name: str = ""
    alternative: str | None = None
    conf_int: tuple[float, float] | None = None
    conf_level: float = 0.95

    def __getitem__(self, name: str) -> Any:
        return getattr(self, choose("component", name.replace(".", "_"), vars(self)))


def name_of(sample: Any, default: str) -> str:
    """What the printout calls a sample: its variable, or its column."""
    column = getattr(sample, "name", None)
    return variable_name(sample) or (column if isinstance(column, str) and column else default)


@public
def shapiro_test(x: Any) -> HypothesisTest:
    """The Shapiro-Wilk test of normality, for 3 to 5,000 values. R: ``shapiro.test``.

    Examples
    --------
    >>> round(br.shapiro_test(br.resid(br.lm("mpg ~ wt", mtcars))).p_value, 4)
    0.1044
    """
    name = name_of(x, "x")
    values = measurements(x, name)
    values = values[~np.isnan(values)]
    if not 3 <= len(values) <= SHAPIRO_MOST:
        raise BroomishError(
            f"shapiro_test() needs 3 to 5,000 values, not {len(values)}. For more, use a Q-Q plot."
        )
    if np.ptp(values) == 0:
        raise BroomishError(
            f"All the values of {name!r} are identical, so there is nothing to test."
        )
    statistic, p_value = map(float, stats.shapiro((values - values[0]) / np.ptp(values)))
    return HypothesisTest("Shapiro-Wilk normality test", name, "W", statistic, p_value)


@public
def bptest(model: Any, studentize: bool = True) -> HypothesisTest:
    """The Breusch-Pagan test of equal variance. R: ``lmtest::bptest``.

    Parameters
    ----------
    model : model
        From `lm`. A weighted fit is tested on its weighted residuals.
    studentize : bool
        Use Koenker's version, which does not assume normal errors.

    Examples
    --------
    >>> round(br.bptest(br.lm("mpg ~ wt", mtcars)).p_value, 4)
    0.8406
    """
    fit = _testable(model, "bptest")
    if fit.rank < 2:
        raise BroomishError("bptest() needs a model with an intercept and a predictor.")
    present = None if fit.prior is None else (fit.prior > 0).astype(float)
    variance = fit.deviance / fit.nobs
    system = drop_aliased(
        reduce(fit.matrix, fit.weighted_residuals**2 - variance, present), DEFAULT_TOL
    )
    explained = system.explained
    spread = (explained + system.rss) / fit.nobs if studentize else 2 * variance**2
    method = "studentized " * studentize + "Breusch-Pagan test"
    return _chi_squared(method, _model_name(model), "BP", explained / spread, system.rank - 1)


@public
def bgtest(model: Any, order: int = 1, type: str = "Chisq") -> HypothesisTest:
    """The Breusch-Godfrey test of serial correlation, in row order. R: ``lmtest::bgtest``.

    Parameters
    ----------
    model : model
        From `lm`. A weighted fit is tested on its weighted residuals.
    order : int
        The longest lag.
    type : {"Chisq", "F"}

    Examples
    --------
    >>> round(br.bgtest(br.lm("mpg ~ wt", mtcars)).p_value, 4)
    0.0312
    """
    fit = _testable(model, "bgtest")
    check_count("order", order)
    if order >= fit.residual_df:
        raise BroomishError(
            f"order must be below the {fit.residual_df} residual degrees of freedom."
        )
    residuals = fit.weighted_residuals[fit.carrying_weight]
    lags = np.array([np.pad(residuals[:-lag], (lag, 0)) for lag in range(1, order + 1)])
    system = regress_residuals(fit, lags)
    method = f"Breusch-Godfrey test for serial correlation of order up to {order}"
    if choose("type", type, ("Chisq", "F")) == "F":
        return added_columns_test(fit, system, method, _model_name(model), "LM test")
    statistic = fit.nobs * system.explained / fit.deviance
    return _chi_squared(method, _model_name(model), "LM test", statistic, order)


def regress_residuals(model: Model, extra: Array) -> Reduced:
    """The weighted residuals on the model's weighted columns and some `extra` ones."""
    rows = model.carrying_weight
    columns = model.kept_columns(weighted=True)[:, rows]
    factor = reduce(Dense(np.vstack([columns, extra])), model.weighted_residuals[rows])
    return drop_aliased(factor, DEFAULT_TOL)


def added_columns_test(
    model: Model, system: Reduced, method: str, data_name: str, statistic_name: str
) -> HypothesisTest:
    """The F test of the extra columns in `regress_residuals`."""
    df1, df2 = system.rank - model.rank, model.nobs - system.rank
    explained = system.explained
    statistic = explained / df1 / (system.rss / df2) if df1 > 0 < df2 and system.rss else math.nan
    p_value = float(special.fdtrc(df1, df2, statistic))
    parameters = {"df1": df1, "df2": df2}
    return HypothesisTest(method, data_name, statistic_name, statistic, p_value, parameters)


def _chi_squared(method: str, data: str, name: str, statistic: float, df: int) -> HypothesisTest:
    p_value = float(special.chdtrc(df, statistic))
    return HypothesisTest(method, data, name, statistic, p_value, {"df": df})


def _testable(model: Any, function: str) -> LinearModel:
    fit: LinearModel = as_model(model, function, LinearModel)
    if fit.deviance == 0:
        raise BroomishError(f"{function}() needs residuals, but this fit is perfect.")
    return fit


def _model_name(model: Any) -> str:
    return variable_name(model) or deparse(as_model(model, "test").design.terms.formula)
