"""The table that `anova`, `drop1` and `add1` return, and the tests that fill it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from broomish.core.arrays import Array
from broomish.core.checks import choose
from broomish.core.verbs import Pipeable
from broomish.text.tables import anova_table


class Column(NamedTuple):
    """Numbers, with a mask of the cells that do not apply. Those print blank, unlike 0/0."""

    values: Array  # NaN where blank
    blank: Array

    @classmethod
    def of(cls, values: Any, blank: Any = None) -> Column:
        if blank is None:
            return cls(np.asarray(values), np.zeros(len(values), dtype=bool))
        return cls(np.where(blank, np.nan, values), blank)

    def after_blank(self) -> Column:
        """With a first row, the baseline, that has no value."""
        return Column(np.concatenate([[np.nan], self.values]), np.concatenate([[True], self.blank]))

    def before_blank(self) -> Column:
        return Column(np.concatenate([self.values, [np.nan]]), np.concatenate([self.blank, [True]]))


@dataclass(frozen=True, eq=False, repr=False)
class AnovaTable(Pipeable):
    """Prints as R's. ``a["Sum Sq"]`` is a column, and `table` is the whole as a DataFrame."""

    heading: tuple[str, ...]
    rows: Sequence[str]
    columns: Mapping[str, Column]
    models: Sequence[str] = ()  # the formulas, where the rows are models

    @property
    def table(self) -> pd.DataFrame:
        values = {name: column.values for name, column in self.columns.items()}
        return pd.DataFrame(values, list(self.rows), copy=True)

    def __getitem__(self, column: str) -> pd.Series:
        return self.table[choose("column", column, self.columns)]

    def __repr__(self) -> str:
        return ("".join(line + "\n" for line in self.heading) + self.body()).removesuffix("\n")

    def body(self) -> str:
        return anova_table(self.rows, self.columns)


def read_test(test: str | bool | None, default: str) -> str:
    """One of "F", "Chisq", "Rao", "Cp" and "none"."""
    test = "none" if test is False else test or default
    test = choose("test", test, ("F", "Chisq", "LRT", "LR", "Rao", "Cp", "none"))
    return "Chisq" if test.startswith("LR") else test


@np.errstate(all="ignore")
def f_test(change: Array, df: Array, dispersion: Any, error_df: Any) -> tuple[Column, Column]:
    """F and its p-value for changes in deviance; blank where nothing was added."""
    statistic = change / df / dispersion
    blank = (df == 0) | (statistic < 0)
    if np.ndim(error_df) == 0 and math.isinf(error_df):
        p_value = special.chdtrc(np.abs(df), statistic * np.abs(df))
    else:
        p_value = special.fdtrc(np.abs(df), error_df, statistic)
    return Column.of(statistic, blank), Column.of(p_value, blank)


def chi_squared_p(statistic: Array, df: Array) -> Column:
    return Column.of(special.chdtrc(df, np.abs(statistic)), (df <= 0) | (statistic < 0))
