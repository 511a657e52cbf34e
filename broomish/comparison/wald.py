"""What the Wald tests share: the statistic, its degrees of freedom and its columns."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from broomish.base.anova_table import Column, chi_squared_p, f_test
from broomish.base.model import FittedModel
from broomish.base.parameters import Parameters
from broomish.comparison.anova_types import require_error_df
from broomish.core.arrays import Array
from broomish.core.checks import choose
from broomish.core.errors import BroomishError


def wald_statistic(values: Array, covariance: Array) -> float:
    """Of the hypothesis that `values` estimate zeros. It is NaN if their covariance is."""
    if not (len(values) and np.isfinite(covariance).all()):
        return math.nan if len(values) else 0.0
    errors = np.sqrt(np.abs(covariance.diagonal()))
    errors[errors == 0] = 1
    sizes, axes = np.linalg.eigh(covariance / errors / errors[:, None])
    if sizes[0] <= 1e-13 * sizes[-1]:
        raise BroomishError(
            "The covariance of what is tested is singular, or has a negative variance. Leave out "
            "any equation that follows from the others, and test fewer than there are clusters."
        )
    return float(np.sum((values / errors @ axes) ** 2 / sizes))


def joint_statistic(parameters: Parameters, positions: Array) -> float:
    """Of the hypothesis that these parameters are all 0."""
    covariance = parameters.covariance[np.ix_(positions, positions)]
    return wald_statistic(parameters.estimates[positions], covariance)


def error_df(model: FittedModel) -> float:
    """For the denominator of F. An `rlm` has no exact count, so it takes that of an `lm`."""
    if math.isfinite(df := model.parameters.df):
        require_error_df(df)
        return df
    if math.isnan(df := getattr(model, "df_residual", math.nan)):
        return getattr(model, "nobs", math.inf) - int(np.isfinite(model.parameters.estimates).sum())
    return df


def robust_choice(vcov: Any, white_adjust: bool | str) -> Any:
    """The covariance that either of car's two arguments asks for."""
    if not isinstance(white_adjust, str) and not white_adjust:
        return vcov
    if vcov is not None:
        raise BroomishError("vcov and white_adjust both choose a covariance. Give only one.")
    kind = white_adjust.lower() if isinstance(white_adjust, str) else "hc3"
    return choose("white_adjust", kind, ("hc0", "hc1", "hc2", "hc3", "hc4")).upper()


def wald_columns(test: str, statistics: Array, df: Array, error: Any) -> dict[str, Column]:
    """Chi-squared or F, with its p-value."""
    if test == "F":
        return dict(zip(("F", "Pr(>F)"), f_test(statistics, df, 1, error)))
    return {"Chisq": Column.of(statistics, df == 0), "Pr(>Chisq)": chi_squared_p(statistics, df)}


def is_linear(model: FittedModel) -> bool:
    """Whether it is like an `lm` or `rlm`, which car tests by F."""
    return model.has("influence") and model.influence.has_normal_errors
