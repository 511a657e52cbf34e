"""The table that `anova`, `drop1` and `add1` return, and the tests that fill it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from broomish.checks import choose
from broomish.errors import warn
from broomish.generics import Pipeable
from broomish.models.glm import GeneralizedModel
from broomish.models.model import Model
from broomish.numerals import NA, Array, is_na


@dataclass(frozen=True, eq=False, repr=False)
class AnovaTable(Pipeable):
    """Prints as R's. ``a["Sum Sq"]`` is a column, and `table` is the whole as a DataFrame."""

    heading: tuple[str, ...]
    rows: Sequence[str]
    columns: Mapping[str, Array]
    models: Sequence[str] = ()  # the formulas, where the rows are models

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(dict(self.columns), list(self.rows), copy=True)

    def __getitem__(self, column: str) -> pd.Series:
        return self.table[choose("column", column, self.columns)]


def read_test(test: Any, default: str, model: Model) -> str:
    """One of "F", "Chisq" and "none"."""
    test = "none" if test is False else test or default
    test = choose("test", test, ("F", "Chisq", "LRT", "LR", "none"))
    if test == "F" and isinstance(model, GeneralizedModel) and model.family.has_fixed_dispersion:
        warn(f"An F test is inappropriate for the {model.family.family} family. Use test='Chisq'.")
    return "Chisq" if test.startswith("LR") else test


@np.errstate(all="ignore")
def f_test(change: Array, df: Array, dispersion: Any, error_df: Any) -> tuple[Array, Array]:
    """F and its p-value for changes in deviance; NA where nothing was added."""
    statistic = np.where(np.abs(df) > 0, change / df / dispersion, NA)
    statistic[statistic < 0] = NA
    if np.ndim(error_df) == 0 and math.isinf(error_df):
        return statistic, chi_squared_p(statistic * np.abs(df), np.abs(df))
    return statistic, np.where(is_na(statistic), NA, special.fdtrc(np.abs(df), error_df, statistic))


def chi_squared_p(statistic: Array, df: Array) -> Array:
    return np.where((df > 0) & ~(statistic < 0), special.chdtrc(df, np.abs(statistic)), NA)


def after_blank(values: Any) -> Array:
    """A column whose first row, the baseline, has no value."""
    return np.append(NA, values)
