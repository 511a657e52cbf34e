"""Tests of the residuals of a least-squares fit."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import special

from broomish.base.accessors import model_name
from broomish.base.htest import HypothesisTest
from broomish.base.linear import LeastSquaresFit
from broomish.base.model import as_model
from broomish.core.arrays import Array
from broomish.core.checks import check_count, choose, public
from broomish.core.errors import BroomishError
from broomish.linalg.matrix import Dense
from broomish.linalg.qr import QRFactor, factorize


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
    present = None if fit.prior_weights is None else (fit.prior_weights > 0).astype(float)
    variance = fit.deviance / fit.nobs
    factor = factorize(fit.matrix, fit.deviance_residuals**2 - variance, present)
    explained = factor.explained
    spread = (explained + factor.rss) / fit.nobs if studentize else 2 * variance**2
    method = "studentized " * studentize + "Breusch-Pagan test"
    return _chi_squared(method, model_name(model), "BP", explained / spread, factor.rank - 1)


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
    if order >= fit.df_residual:
        raise BroomishError(
            f"order must be below the {fit.df_residual} residual degrees of freedom."
        )
    residuals = fit.deviance_residuals[fit.carrying_weight]
    lags = np.array([np.pad(residuals[:-lag], (lag, 0)) for lag in range(1, order + 1)])
    factor = regress_residuals(fit, lags)
    method = f"Breusch-Godfrey test for serial correlation of order up to {order}"
    if choose("type", type, ("Chisq", "F")) == "F":
        return added_columns_test(fit, factor, method, model_name(model), "LM test")
    statistic = fit.nobs * factor.explained / fit.deviance
    return _chi_squared(method, model_name(model), "LM test", statistic, order)


def regress_residuals(fit: LeastSquaresFit, extra: Array) -> QRFactor:
    """The weighted residuals on the model's weighted columns and some `extra` ones."""
    rows = fit.carrying_weight
    columns = fit.kept_columns(weighted=True)[:, rows]
    return factorize(Dense(np.vstack([columns, extra])), fit.deviance_residuals[rows])


def added_columns_test(
    fit: LeastSquaresFit, factor: QRFactor, method: str, data_name: str, statistic_name: str
) -> HypothesisTest:
    """The F test of the extra columns in `regress_residuals`."""
    df1, df2 = factor.rank - fit.rank, fit.nobs - factor.rank
    explained = factor.explained
    statistic = explained / df1 / (factor.rss / df2) if df1 > 0 < df2 and factor.rss else math.nan
    p_value = float(special.fdtrc(df1, df2, statistic))
    parameters = {"df1": df1, "df2": df2}
    return HypothesisTest(method, data_name, statistic_name, statistic, p_value, parameters)


def _chi_squared(method: str, data: str, name: str, statistic: float, df: int) -> HypothesisTest:
    p_value = float(special.chdtrc(df, statistic))
    return HypothesisTest(method, data, name, statistic, p_value, {"df": df})


def _testable(model: Any, function: str) -> LeastSquaresFit:
    fit = as_model(model).least_squares
    if fit.deviance == 0:
        raise BroomishError(f"{function}() needs residuals, but this fit is perfect.")
    return fit
