"""The submodels of any model that is fitted by maximum likelihood, with R's tables for those."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from broomish.base.anova_table import AnovaTable, Column
from broomish.base.data import ModelData
from broomish.base.model import FittedModel
from broomish.base.submodels import Scoring, SubmodelFit, Submodels
from broomish.comparison.anova_types import MarginalTerms, read_marginal_test
from broomish.comparison.deviances import single_term_ratio_tests
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.formula.design import Block
from broomish.formula.language.deparser import deparse
from broomish.formula.language.syntax import Name, Node
from broomish.formula.matrix import ModelMatrix
from broomish.formula.terms import Terms
from broomish.text import layout
from broomish.text.numerals import format_numbers

# In a comparison of models R's p-values are whole multiples of this, so the very smallest are 0.
_P_VALUE_STEP = 2.0**-53
# Headings that R prints wider than their names.
_PADDED = {name: f"   {name}" for name in ("Df", "df", "2 x log-lik.")}


class LikelihoodRatios(Submodels):
    """`refit` gives the count of parameters and -2 log L for a model matrix."""

    def __init__(
        self,
        model: FittedModel,
        wider: ModelData | None,
        refit: Callable[[ModelMatrix], SubmodelFit],
        title: str,
        link: str = "",
    ) -> None:
        super().__init__(model, wider)
        self._refit, self._title, self._link = refit, title, link

    @property
    def family(self) -> str:
        return f"{self._link} {self.model.kind}".strip()

    @property
    def whole(self) -> SubmodelFit:
        likelihood = self.model.likelihood
        return SubmodelFit(int(likelihood.df), -2 * likelihood.value)

    def fit(self, blocks: Sequence[Block]) -> SubmodelFit:
        return self._refit(self.matrix(blocks))

    def criterion(self, terms: Terms, scoring: Scoring) -> float:
        return self.model.likelihood.criterion(self._penalty(scoring))

    def _penalty(self, scoring: Scoring) -> float:
        if scoring.scale:
            raise BroomishError(f"{self.model.kind} has no dispersion. Leave scale= out.")
        return scoring.k

    def change_columns(
        self, ranks: Array, deviances: Array, sign: int, scoring: Scoring
    ) -> dict[str, Column]:
        columns = {"AIC": Column.of(deviances + self._penalty(scoring) * ranks)}
        if read_marginal_test(scoring.test, ["Chisq", "none"]) == "Chisq":
            columns |= single_term_ratio_tests(ranks, deviances, sign, "LRT")
        return columns

    def sequential_table(self, test: str | bool | None) -> AnovaTable:
        raise BroomishError(
            f"anova() of one {self.model.kind} model is not supported, as in R. Compare two "
            "models, or test each term with type=2 or drop1()."
        )

    def marginal_table(self, kind: int, test: str | bool | None) -> AnovaTable:
        read_marginal_test(test, ["Chisq"])
        return MarginalTerms.of(self, kind).ratio_table(self.response_line)

    def comparison_table(self, others: Sequence[Submodels], test: str | bool | None) -> AnovaTable:
        return ratio_table([self, *others], self._title, test, _deviance_columns)


def _deviance_columns(models: Sequence[FittedModel]) -> dict[str, Column]:
    return {
        "Resid. df": Column.of([model.df_residual for model in models]),
        "Resid. Dev": Column.of([-2 * model.likelihood.value for model in models]),
    }


def ratio_table(
    compared: Sequence[Submodels],
    title: str,
    test: str | bool | None,
    fit_columns: Callable[[Sequence[FittedModel]], dict[str, Column]],
    df_heading: str = "Df",
) -> AnovaTable:
    """The models from fewest parameters to most, each tested against the one above it.

    The order, the headings and the p-values are read off R's printouts of ``anova`` for
    ``polr``, ``multinom`` and ``glm.nb`` fits, such as those in tests/reference/recorded.json.
    """
    models = sorted((own.model for own in compared), key=lambda model: -model.df_residual)
    formulas = [model.prepared.design.terms.formula for model in models]
    rows = [str(number) for number, _ in enumerate(models, 1)]
    df = -np.diff([model.df_residual for model in models])
    statistics = 2 * np.diff([model.likelihood.value for model in models])
    columns = {
        "Model": Column.of([_label(formula.right) for formula in formulas]),
        **fit_columns(models),
        "Test": Column.of(["", *map(" vs ".join, itertools.pairwise(rows))]),
        df_heading: Column.of(df).after_blank(),
        "LR stat.": Column.of(statistics).after_blank(),
    }
    if read_marginal_test(test, ["Chisq", "none"]) == "Chisq":
        columns["Pr(Chi)"] = Column.of(_ratio_p_values(statistics, df)).after_blank()
    heading = f"Likelihood ratio tests of {title}\n", compared[0].response_line
    return _RatioTable(heading, rows, columns, [deparse(formula) for formula in formulas])


def _label(side: Node) -> str:
    """A name that stands alone loses its backticks."""
    return side.name if isinstance(side, Name) else deparse(side)


def _ratio_p_values(statistics: Array, df: Array) -> Array:
    """No gain in likelihood has a p-value of 1, and a gain on no degrees of freedom one of 0."""
    tails = np.select([statistics <= 0, df == 0], [1.0, 0.0], special.chdtrc(df, statistics))
    return np.round(tails / _P_VALUE_STEP) * _P_VALUE_STEP


class _RatioTable(AnovaTable):
    """MASS prints this one as a plain data frame."""

    def body(self) -> str:
        table = [(_PADDED.get(name, name), _cells(column)) for name, column in self.columns.items()]
        return layout.matrix(self.rows, table)


def _cells(column: Column) -> list[str]:
    """Text as it is, and numbers to R's usual seven digits."""
    is_text = column.values.dtype.kind == "U"
    cells = column.values.tolist() if is_text else format_numbers(column.values)
    return ["" if blank else cell for blank, cell in zip(column.blank, cells)]
