"""Tests of each term given the others: types II and III, laid out as car's ``Anova``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from broomish.base.anova_table import AnovaTable, Column, chi_squared_p, f_test, read_test
from broomish.base.submodels import Submodels
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, warn
from broomish.formula.design import INTERCEPT
from broomish.formula.terms import Terms


class MarginalTerms(NamedTuple):
    """Each term's degrees of freedom, and the deviance that it removes."""

    kind: int
    labels: list[str]
    df: Array
    change: Array  # NaN where df is 0

    @classmethod
    def of(cls, submodels: Submodels, kind: int, with_intercept: bool = False) -> MarginalTerms:
        design, whole = submodels.prepared.design, submodels.whole
        terms, first = design.terms, int(design.terms.has_intercept)
        kind = marginal_kind(terms, kind)
        # For each row, the blocks that its smaller and its larger model leave out.
        omitted: dict[str, tuple[frozenset[int], frozenset[int]]] = {}
        if with_intercept and first and kind == 3:
            omitted[INTERCEPT] = frozenset({0}), frozenset()
        for i, (label, above) in enumerate(zip(terms.labels, containing(terms.identities))):
            also = frozenset(first + j for j in above if kind == 2)
            omitted[label] = also | {first + i}, also
        needed = list(dict.fromkeys(own for pair in omitted.values() for own in pair if own))
        fits = dict(zip(needed, submodels.fits_without(design.blocks, needed)))
        pairs = {k: (fits[small], fits.get(large, whole)) for k, (small, large) in omitted.items()}
        df = np.array([large.rank - small.rank for small, large in pairs.values()], dtype=int)
        change = np.array([small.deviance - large.deviance for small, large in pairs.values()])
        return cls(kind, list(pairs), df, np.where(df > 0, np.maximum(change, 0), np.nan))

    def title(self, name: str = "Analysis of Deviance Table") -> str:
        return f"{name} (Type {'I' * self.kind} tests)\n"

    def ratio_table(self, response_line: str, dispersion: float = 1) -> AnovaTable:
        statistic = self.change / dispersion
        columns = {
            "LR Chisq": Column.of(statistic, self.df == 0),
            "Df": Column.of(self.df),
            "Pr(>Chisq)": chi_squared_p(statistic, self.df),
        }
        return AnovaTable((self.title(), response_line), self.labels, columns)

    def f_table(
        self, heading: tuple[str, ...], error: float, error_df: int, name: str = "F value"
    ) -> AnovaTable:
        statistic, p_value = f_test(self.change, self.df, error / error_df, error_df)
        columns = {
            "Sum Sq": Column.of(np.append(self.change, error), np.append(self.df == 0, False)),
            "Df": Column.of(np.append(self.df, error_df)),
            name: statistic.before_blank(),
            "Pr(>F)": p_value.before_blank(),
        }
        return AnovaTable(heading, [*self.labels, "Residuals"], columns)


def marginal_kind(terms: Terms, kind: int) -> int:
    if not terms.terms and kind == 2:
        warn("The model has only an intercept, so a type III test is given.")
        return 3
    return kind


def containing(identities: Sequence[frozenset[str]]) -> list[set[int]]:
    """For each of these terms, the positions of those of higher order that contain it."""
    having: dict[str, set[int]] = {}
    for i, term in enumerate(identities):
        for variable in term:
            having.setdefault(variable, set()).add(i)
    return [set.intersection(*(having[v] for v in term)) - {i} for i, term in enumerate(identities)]


def read_marginal_test(test: str | bool | None, allowed: Sequence[str]) -> str:
    """One of the `allowed` tests, the first by default."""
    if (chosen := read_test(test, allowed[0])) not in allowed:
        raise BroomishError(f"test={test!r} is not supported for this table. Leave it out.")
    return chosen


def require_error_df(df_residual: float) -> None:
    if df_residual == 0:
        raise BroomishError("No degrees of freedom are left to test with. Fit fewer terms.")
