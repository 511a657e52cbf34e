"""One table of an analysis of variance, in the layouts that `aov` prints."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from broomish.base.anova_table import AnovaTable, Column, f_test
from broomish.core.arrays import Array, Columns
from broomish.formula.design import INTERCEPT, Design
from broomish.linalg.qr import QRFactor
from broomish.text import layout
from broomish.text.numerals import format_number, format_numbers, zap_small
from broomish.text.tables import anova_table


@dataclass(frozen=True, eq=False, repr=False)
class AovSummary(AnovaTable):
    """The summary of an `aov`."""

    margin: int = 0
    note: str = ""

    def body(self) -> str:
        rows = [layout.left(row, self.margin) for row in self.rows]
        return anova_table(rows, self.columns, digits=4) + self.note


@dataclass(frozen=True, eq=False)
class Stratum:
    """The fit of a design's columns within one space of errors. Those outside it are zero."""

    design: Design
    factor: QRFactor
    df_residual: int
    is_partial: bool = False  # whether the model has other strata

    @property
    def mean_square(self) -> float:
        return self.factor.rss / self.df_residual if self.df_residual else math.nan

    @property
    def has_terms(self) -> bool:
        return bool(self.design.assign[self.factor.kept].any())

    def _rows(self, intercept: bool) -> tuple[list[str], Array, Array]:
        """The names, degrees of freedom and sums of squares, with any residuals last."""
        labels = [INTERCEPT, *self.design.terms.labels, "Residuals"]
        owners, effects = (
            self.design.assign[self.factor.kept],
            self.factor.effects[self.factor.kept],
        )
        df, squares = (np.bincount(owners, w, len(labels)) for w in (None, effects**2))
        df[0], df[-1] = df[0] * bool(intercept), self.df_residual
        squares = np.append(squares[:-1], self.factor.rss)
        return [label for label, own in zip(labels, df) if own], df[df > 0], squares[df > 0]

    def summary(self, intercept: bool = False, note: str = "") -> AovSummary:
        labels, df, squares = self._rows(intercept)
        values = {"Df": df, "Sum Sq": squares, "Mean Sq": squares / df}
        columns = {name: Column.of(own) for name, own in values.items()}
        if self.df_residual:
            tests = f_test(squares[:-1], df[:-1], self.mean_square, self.df_residual)
            columns["F value"], columns["Pr(>F)"] = (own.before_blank() for own in tests)
        # R leaves room for the intercept's row, shown or not.
        return AovSummary((), labels, columns, (), layout.widest(self._rows(True)[0]), note)

    def tidy_columns(self, intercept: bool = False) -> Columns:
        table = self.summary(intercept)
        names = "df", "sumsq", "meansq", "statistic", "p.value"
        values = (column.values for column in table.columns.values())
        return {"term": np.array(table.rows, dtype=object), **dict(zip(names, values))}

    def text(self) -> str:
        labels, df, squares = self._rows(False)
        cells = zip(
            format_numbers(zap_small(squares, 7) if self.has_terms else squares), format_numbers(df)
        )
        rows = "Sum of Squares", "Deg. of Freedom"
        text = f"Terms:\n{layout.matrix(rows, list(zip(labels, cells)))}\n"
        if self.df_residual:
            text += f"Residual standard error: {format_number(math.sqrt(self.mean_square))}\n"
        if not self.has_terms:
            return text
        # One of several strata counts only the columns that reach into it.
        count = np.count_nonzero(self.factor.norms) if self.is_partial else len(self.factor.norms)
        if lost := count - self.factor.rank:
            text += f"{lost} out of {count} effects not estimable\n"
        cosines = np.triu(self.factor.triangle, 1) / self.factor.norms[self.factor.kept]
        balance = "are balanced" if np.abs(cosines).max() < 1e-8 else "may be unbalanced"
        return f"{text}Estimated effects {balance}\n"
