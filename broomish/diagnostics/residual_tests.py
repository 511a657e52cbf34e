"""Tests of the residuals of a least-squares fit."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pandas.api.types import is_list_like
from scipy import special

from broomish.base.accessors import model_name
from broomish.base.companions import companion_matrix, one_sided, row_order
from broomish.base.htest import HypothesisTest, chi_squared_test
from broomish.base.linear import LeastSquaresFit, less_offset
from broomish.base.model import FittedModel, as_model
from broomish.base.plain_fit import model_or_formula
from broomish.core.arrays import Array, weigh
from broomish.core.checks import check_count, choose, public
from broomish.core.errors import BroomishError
from broomish.formula.language.deparser import deparse
from broomish.formula.language.parser import parse_formula
from broomish.inputs.convert import measurements
from broomish.linalg.matrix import Dense, Matrix
from broomish.linalg.qr import QRFactor, factorize
from broomish.text.numerals import format_number
from broomish.text.p_values import format_p_values


@public
def bptest(
    model: Any, varformula: str | None = None, studentize: bool = True, data: Any = None
) -> HypothesisTest:
    """The Breusch-Pagan test of equal variance. R: ``lmtest::bptest``.

    Parameters
    ----------
    model : model or str
        From `lm`, or a formula over `data`. A weighted fit is tested on its weighted residuals.
    varformula : str, optional
        What the variance may depend on, such as ``"~ wt + I(wt^2)"``. By default the predictors.
    studentize : bool
        Use Koenker's version, which does not assume normal errors.

    Examples
    --------
    >>> round(br.bptest(br.lm("mpg ~ wt", mtcars)).p_value, 4)
    0.8406
    """
    fitted, fit, name = residuals_to_test(model, data, "bptest")
    if varformula is None and fit.rank < 2:
        raise BroomishError("bptest() needs a model with an intercept and a predictor.")
    matrix = fit.matrix
    if varformula is not None:
        matrix = companion_matrix(fitted, varformula, "varformula", data)
    statistic, df = _variance_score(fit, matrix, studentize)
    method = "studentized " * bool(studentize) + "Breusch-Pagan test"
    return chi_squared_test(method, name, "BP", statistic, df)


@dataclass(frozen=True, repr=False)
class VarianceTest(HypothesisTest):
    """The result of `ncvTest`, with car's names for its parts too."""

    formula = property(operator.attrgetter("data_name"))
    ChiSquare = property(operator.attrgetter("statistic"))
    Df = property(operator.attrgetter("parameter"))
    p = property(operator.attrgetter("p_value"))

    def __repr__(self) -> str:
        return (
            f"{self.method} \nVariance formula: {self.formula} \n"
            f"Chisquare = {format_number(self.statistic)}, Df = {self.Df}, "
            f"p = {format_p_values([self.p_value], 5)[0]}"
        )


@public
def ncvTest(model: Any, var_formula: str | None = None, data: Any = None) -> VarianceTest:
    """The score test of equal variance, for normal errors. R: ``car::ncvTest``.

    Parameters
    ----------
    model : model
        From `lm`.
    var_formula : str, optional
        What the variance may depend on, such as ``"~ wt + hp"``. By default the fitted values.
    data : DataFrame, optional
        Where those variables are, if not in the model's data.

    Examples
    --------
    >>> round(br.ncvTest(br.lm("mpg ~ wt", mtcars)).p, 4)
    0.8456
    """
    fitted, fit, _ = residuals_to_test(as_model(model), None, "ncvTest")
    if var_formula is None:
        matrix: Matrix = Dense(np.array([np.ones(len(fit.means)), fit.means]))
        written = "fitted.values"
    else:
        matrix = companion_matrix(fitted, var_formula, "var_formula", data)
        written = deparse(one_sided(var_formula, "var_formula").formula.right)
    statistic, df = _variance_score(fit, matrix, studentize=False)
    method, p_value = "Non-constant Variance Score Test", float(special.chdtrc(df, statistic))
    return VarianceTest(method, f"~ {written}", "Chisquare", statistic, p_value, {"df": df})


def _variance_score(fit: LeastSquaresFit, matrix: Matrix, studentize: bool) -> tuple[float, int]:
    """How well some columns explain the squared residuals, and on what degrees of freedom."""
    present = None if fit.prior_weights is None else (fit.prior_weights > 0).astype(float)
    variance = fit.deviance / fit.nobs
    factor = factorize(matrix, fit.deviance_residuals**2 - variance, present)
    if factor.rank < 2:
        raise BroomishError("What the variance should depend on is constant. Give a predictor.")
    spread = (factor.explained + factor.rss) / fit.nobs if studentize else 2 * variance**2
    return factor.explained / spread, factor.rank - 1


@public
def bgtest(
    model: Any, order: int = 1, type: str = "Chisq", order_by: Any = None, data: Any = None
) -> HypothesisTest:
    """The Breusch-Godfrey test of serial correlation. R: ``lmtest::bgtest``.

    Parameters
    ----------
    model : model or str
        From `lm`, or a formula over `data`. A weighted fit is tested on its weighted residuals.
    order : int
        The longest lag.
    type : {"Chisq", "F"}
    order_by : str or vector, optional
        The time of each row, such as ``"~ year"``. By default the rows are taken to be in order.

    Examples
    --------
    >>> round(br.bgtest(br.lm("mpg ~ wt", mtcars)).p_value, 4)
    0.0312
    """
    fitted, fit, name = residuals_to_test(model, data, "bgtest")
    check_count("order", order)
    if order >= fit.df_residual:
        raise BroomishError(
            f"order must be below the {fit.df_residual} residual degrees of freedom."
        )
    in_time = row_order(fitted, order_by, data)
    residuals = fit.deviance_residuals[fit.carrying_weight][in_time]
    lags = np.empty((order, len(residuals)))
    lags[:, in_time] = [np.pad(residuals[:-lag], (lag, 0)) for lag in range(1, order + 1)]
    factor = regress_residuals(fit, lags)
    method = f"Breusch-Godfrey test for serial correlation of order up to {order}"
    if choose("type", type, ("Chisq", "F")) == "F":
        return added_columns_test(fit, factor, method, name, "LM test")
    statistic = fit.nobs * factor.explained / fit.deviance
    return chi_squared_test(method, name, "LM test", statistic, order)


@public
def resettest(
    model: Any, power: Any = (2, 3), type: str = "fitted", data: Any = None
) -> HypothesisTest:
    """Ramsey's test of whether powers improve a linear model. R: ``lmtest::resettest``.

    Parameters
    ----------
    model : model or str
        From `lm`, or a formula over `data`.
    power : int or sequence of int
    type : {"fitted", "regressor", "princomp"}
        Add powers of the fitted values, of each numeric predictor, or of their first principal
        component.

    Examples
    --------
    >>> round(br.resettest("mpg ~ wt", data=mtcars).p_value, 4)
    0.0126
    """
    fitted, fit, name = residuals_to_test(model, data, "resettest")
    kind = choose("type", type, ("fitted", "regressor", "princomp"))
    powers = np.unique(measurements(power if is_list_like(power) else [power], "power"))
    if not (len(powers) and np.isin(powers, range(2, 21)).all()):
        raise BroomishError("power must hold whole numbers from 2 to 20, such as [2, 3].")
    if kind == "fitted":
        bases = less_offset(fit.means, fit.offset)[None]
        if _has_intercept(fit):  # as in lmtest; it also keeps the digits of the powers
            bases = bases - bases[:, fit.carrying_weight].mean()
    else:
        bases = _numeric_predictors(fitted)
    if kind == "princomp":
        covariance = np.atleast_2d(np.cov(bases[:, fit.carrying_weight]))
        bases = (np.linalg.eigh(covariance)[1][:, -1] @ bases)[None]
    test = powers_test(fit, bases, powers.tolist(), name)
    if 0 in test.parameters.values():
        raise BroomishError(
            "The powers add nothing to the model, or leave no degrees of freedom. resettest() "
            "needs a predictor with many values, and more rows than columns."
        )
    return test


def powers_test(
    fit: LeastSquaresFit, bases: Array, powers: Sequence[float], name: str
) -> HypothesisTest:
    """The F test of adding these powers of each row of `bases`."""
    ladder = itertools.accumulate([bases] * int(max(powers)), np.multiply)  # ** is far slower
    extra = np.vstack([values for i, values in enumerate(ladder, 1) if i in powers])
    factor = regress_residuals(fit, weigh(extra, fit.prior_weights)[:, fit.carrying_weight])
    return added_columns_test(fit, factor, "RESET test", name, "RESET")


def _has_intercept(fit: LeastSquaresFit) -> bool:
    return fit.rank > 0 and bool((fit.matrix.times(np.eye(1, fit.matrix.width)[0]) == 1).all())


def _numeric_predictors(model: FittedModel) -> Array:
    predictors = model.prepared.matrix.predictors.values()
    columns = [vector.values.T for vector in predictors if not vector.is_coded]
    if not columns:
        raise BroomishError("The model has no numeric predictor. Use type='fitted'.")
    return np.vstack(columns)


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


def residuals_to_test(
    model: Any, data: Any, function: str
) -> tuple[FittedModel, LeastSquaresFit, str]:
    """A model or a formula as a model, as its fit, and as the printout names it."""
    fitted = model_or_formula(model, data)
    if fitted.least_squares.deviance == 0:
        raise BroomishError(f"{function}() needs residuals, but this fit is perfect.")
    name = deparse(parse_formula(model)) if isinstance(model, str) else model_name(model)
    return fitted, fitted.least_squares, name
