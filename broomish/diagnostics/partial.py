"""The numbers in car's regression plots. For least squares they need no further fit."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from broomish.base.influence import Influence
from broomish.base.linear import LinearFit
from broomish.base.parameters import t_tail
from broomish.core.arrays import Array, weigh


class AddedVariable(NamedTuple):
    """What the other columns leave of one column, and of the response; and the line among them."""

    x: Array
    y: Array
    intercept: float
    slope: float


def added_variable(influence: Influence, column: int) -> AddedVariable:
    """For a glm, y is the Pearson residuals of the fit without that column (Wang 1985)."""
    fit = influence.fit
    inverse = fit.factor.whitening.T @ fit.factor.whitening[:, column]  # a column of inv(X'WX)
    x = fit.matrix.times(inverse / inverse[column])
    if influence.has_normal_errors:
        slope = float(fit.coefficients[column])
        return AddedVariable(x, fit.working_residuals + slope * x, 0, slope)
    y = fit.with_columns(fit.kept_columns()[fit.factor.kept != column]).pearson_residuals
    slope, intercept = np.polyfit(x, y, 1, w=weigh(np.ones(len(x)), fit.hat_weights))
    return AddedVariable(x, y, intercept, slope)


def curvature_tests(
    influence: Influence, predictors: Mapping[str, Array | None], with_tukey: bool
) -> pd.DataFrame:
    """Of each predictor's square, were it added. One that is None, such as a factor, has no test.

    Least squares has t tests, and Tukey's of the fitted values, which car refers to the normal. A
    glm has likelihood-ratio tests.
    """
    fit, rows = influence.fit, {}
    for name, x in predictors.items():
        if x is None or np.isnan(t := _curvature(fit, x)):
            rows[name] = math.nan, math.nan
        elif influence.has_normal_errors:
            rows[name] = t, 2 * float(t_tail(abs(t), fit.df_residual - 1))
        else:
            wider = fit.with_columns(np.vstack([fit.kept_columns(), _square(fit, x)]))
            ratio = max(fit.deviance - wider.deviance, 0) / fit.scale**2
            rows[name] = ratio, special.chdtrc(1, ratio)
    if with_tukey and influence.has_normal_errors:
        rows["Tukey test"] = (t := _curvature(fit, fit.linear)), 2 * special.ndtr(-abs(t))
    return pd.DataFrame(rows.values(), list(rows), ["Test stat", "Pr(>|Test stat|)"])


def _square(fit: LinearFit, x: Array) -> Array:
    """What the model's columns leave of x squared."""
    whitening, left = fit.factor.whitening, x**2
    for _ in range(2):  # the second pass removes what rounding left in the first
        weighted = left if fit.hat_weights is None else fit.hat_weights * left
        cross = np.sum([chunk @ weighted[rows] for rows, chunk in fit.matrix.chunks()], axis=0)
        left = left - fit.matrix.times(whitening.T @ (whitening @ cross))
    return left


@np.errstate(invalid="ignore", divide="ignore")
def _curvature(fit: LinearFit, x: Array) -> float:
    """The t statistic of x squared in least squares. NaN if the model has it already."""
    left, residuals, whole = weigh(
        np.array([_square(fit, x), fit.working_residuals, x**2]), fit.hat_weights
    )
    if fit.df_residual < 2 or (size := np.linalg.norm(left)) <= 1e-12 * np.linalg.norm(whole):
        return math.nan
    effect = left @ residuals / size
    return float(
        effect / np.sqrt(max(residuals @ residuals - effect**2, 0) / (fit.df_residual - 1))
    )


def ellipse(centre: Array, covariance: Array, df: float, level: float, dimensions: int) -> Array:
    """The edge of a Wald region, with a row for each point. It starts where car's does."""
    is_normal = not math.isfinite(df)
    squared = (
        special.chdtri(dimensions, 1 - level)
        if is_normal
        else dimensions * special.fdtri(dimensions, df, level)
    )
    order = np.argsort(-covariance.diagonal(), kind="stable")
    root = np.linalg.cholesky(covariance[np.ix_(order, order)])[order]
    angles = np.linspace(0, 2 * np.pi, 52)
    return np.asarray(
        centre + np.sqrt(squared) * np.column_stack([np.cos(angles), np.sin(angles)]) @ root.T
    )
