"""The tests of changes in deviance that `lm` and `glm` share."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from broomish.base.anova_table import AnovaTable, Column, chi_squared_p, f_test
from broomish.base.model import FittedModel
from broomish.core.arrays import Array
from broomish.formula.language.deparser import deparse


@np.errstate(all="ignore")
def change_tests(
    test: str, ranks: Array, deviances: Array, change: Array, dispersion: float, error_df: float
) -> dict[str, Column]:
    """The columns that test each row against the one before, from which it gains `change`."""
    if test == "Cp":
        return {"Cp": Column.of(deviances + 2 * dispersion * ranks)}
    if test == "F":
        statistic, p_value = f_test(change, np.diff(ranks), dispersion, error_df)
        return {"F": statistic.after_blank(), "Pr(>F)": p_value.after_blank()}
    # For least squares, Rao's statistic is the change in deviance too.
    return {} if test == "none" else change_p_values(change / dispersion, np.diff(ranks))


def change_p_values(statistics: Array, df: Array) -> dict[str, Column]:
    """Both are negative where a model follows a larger one."""
    return {"Pr(>Chi)": chi_squared_p(statistics * np.sign(df), np.abs(df)).after_blank()}


def side_by_side(
    models: Sequence[FittedModel], title: str, names: Sequence[str], tests: dict[str, Column]
) -> AnovaTable:
    """A row for each model. `names` head its df and deviance, and their changes."""
    df_residual = np.array([model.df_residual for model in models])
    deviances = np.array([model.deviance for model in models])
    df, change = -np.diff(df_residual), -np.diff(deviances)
    columns = [Column.of(df_residual), Column.of(deviances)]
    columns += [Column.of(df).after_blank(), Column.of(change).after_blank()]
    return models_table(f"Analysis of {title} Table", models, dict(zip(names, columns)) | tests)


def models_table(
    title: str, models: Sequence[FittedModel], columns: dict[str, Column]
) -> AnovaTable:
    numbers = [str(i + 1) for i in range(len(models))]
    listed = (f"Model {i:>{len(numbers[-1])}}: {model_heading(m)}" for i, m in zip(numbers, models))
    formulas = [model.formula_text or model.kind for model in models]
    return AnovaTable((f"{title}\n", *listed), numbers, columns, formulas)


def model_heading(model: FittedModel) -> str:
    """Its formula, in lines that fit a printout."""
    return deparse(model.prepared.design.terms.formula, 60) if model.formula_text else model.kind


def gains(values: Array, sign: int) -> Array:
    """How much lower each larger model's value is, where the first is the current model's."""
    return sign * (values[0] - values[1:])


def single_term_f_tests(
    ranks: Array, deviances: Array, sign: int, nobs: float
) -> dict[str, Column]:
    """Each pair is tested against the error of its larger model."""
    larger = slice(1, None) if sign > 0 else 0
    error_df, change = nobs - ranks[larger], np.maximum(gains(deviances, sign), 0)
    statistic, p_value = f_test(change, -gains(ranks, sign), deviances[larger] / error_df, error_df)
    return {"F value": statistic.after_blank(), "Pr(>F)": p_value.after_blank()}


def single_term_ratio_tests(
    ranks: Array, misfits: Array, sign: int, name: str | None
) -> dict[str, Column]:
    """Likelihood-ratio tests from -2 log L, with the statistic too if it has a `name`."""
    ratio = np.maximum(gains(misfits, sign), 0)
    statistic = {} if name is None else {name: Column.of(ratio).after_blank()}
    return {**statistic, "Pr(>Chi)": chi_squared_p(ratio, -gains(ranks, sign)).after_blank()}
