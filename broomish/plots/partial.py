"""The numbers in car's regression plots, all from the model's one QR factor."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import special

from broomish.base.linear import LinearFit
from broomish.base.model import FittedModel
from broomish.core.arrays import Array
from broomish.plots.panels import Panels


def added_variable(fit: LinearFit, column: int) -> tuple[Array, Array]:
    """What the other columns leave of this one, and of the working response."""
    whitening = fit.factor.whitening
    inverse = whitening.T @ whitening[:, column]  # a column of the inverse of X'WX
    x = fit.matrix.times(inverse / inverse[column])
    return x, fit.working_residuals + fit.coefficients[column] * x


def curvature(fit: LinearFit, x: Array) -> float:
    """The t statistic of x squared, were it added. NaN if the model has it already."""
    weights = np.ones(len(x)) if fit.hat_weights is None else fit.hat_weights
    left = _unexplained(fit, x**2, weights)
    size, df = weights @ left**2, fit.df_residual - 1
    if df < 1 or size <= 1e-24 * (weights @ x**4):
        return np.nan
    effect = (weights * left) @ fit.working_residuals / np.sqrt(size)
    return float(effect / np.sqrt((fit.deviance - effect**2) / df))


def _unexplained(fit: LinearFit, values: Array, weights: Array) -> Array:
    whitening = fit.factor.whitening
    for _ in range(2):  # the second pass removes what rounding left in the first
        weighted = weights * values
        cross = np.sum([chunk @ weighted[rows] for rows, chunk in fit.matrix.chunks()], axis=0)
        values = values - fit.matrix.times(whitening.T @ (whitening @ cross))
    return values


def curvature_tests(fit: LinearFit, predictors: dict[str, Array]) -> pd.DataFrame:
    """A t test for each predictor, and Tukey's test, which car refers to the normal."""
    t = np.array([curvature(fit, x) for x in (*predictors.values(), fit.linear)])
    p = 2 * np.append(special.stdtr(fit.df_residual - 1, -abs(t[:-1])), special.ndtr(-abs(t[-1])))
    return pd.DataFrame({"Test stat": t, "Pr(>|Test stat|)": p}, [*predictors, "Tukey test"])


def largest(values: Array, count: int) -> Array:
    """The positions of the largest values that are not NaN."""
    return np.argsort(-values, kind="stable")[: min(count, int((~np.isnan(values)).sum()))]


def influence_measures(source: Panels) -> pd.DataFrame:
    studentized = source.shown(source.influence.studentized())
    hat = source.shown(source.influence.hat)
    columns = {"StudRes": studentized, "Hat": hat, "CookD": source.cooks_distance}
    return pd.DataFrame(columns, source.labels)


def ellipse(model: FittedModel, pair: list[int], level: float, segments: int = 51) -> Array:
    """The edge of the joint Wald region of two coefficients, with a row for each point."""
    parameters = model.for_inference()
    df, covariance = model.df_residual, parameters.covariance[np.ix_(pair, pair)]
    squared = 2 * special.fdtri(2, df, level)  # car uses F for a glm too
    order = np.argsort(-covariance.diagonal(), kind="stable")  # car starts on the wider axis
    root = np.linalg.cholesky(covariance[np.ix_(order, order)])[order]
    angles = np.linspace(0, 2 * np.pi, segments + 1)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return parameters.estimates[pair] + np.sqrt(squared) * circle @ root.T
