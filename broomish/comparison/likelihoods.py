"""The submodels of any model that is fitted by maximum likelihood, with R's tables for those."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from broomish.base.anova_table import AnovaTable, Column, chi_squared_p
from broomish.base.data import ModelData
from broomish.base.model import FittedModel
from broomish.base.submodels import SubmodelFit, Submodels
from broomish.comparison.anova_types import MarginalTerms, read_marginal_test
from broomish.comparison.deviances import single_term_ratio_tests
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.formula.design import Block
from broomish.formula.language.deparser import deparse
from broomish.formula.matrix import ModelMatrix
from broomish.formula.terms import Terms
from broomish.text import layout
from broomish.text.numerals import format_numbers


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

    def criterion(self, terms: Terms, k: float) -> float:
        return self.model.likelihood.criterion(k)

    def change_columns(
        self, ranks: Array, deviances: Array, sign: int, test: str, k: float
    ) -> dict[str, Column]:
        columns = {"AIC": Column.of(deviances + k * ranks)}
        if read_marginal_test(test, ["Chisq", "none"]) == "Chisq":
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
        models = sorted((own.model for own in (self, *others)), key=lambda m: -m.df_residual)
        formulas = [model.prepared.design.terms.formula for model in models]
        df_residual = np.array([model.df_residual for model in models])
        deviances = np.array([model.deviance for model in models])
        df, ratio = -np.diff(df_residual), -np.diff(deviances)
        numbers = [str(i + 1) for i in range(len(models))]
        columns = {
            "Model": Column.of([deparse(formula.right) for formula in formulas]),
            "Resid. df": Column.of(df_residual),
            "Resid. Dev": Column.of(deviances),
            "Test": Column.of(["", *map(" vs ".join, itertools.pairwise(numbers))]),
            "Df": Column.of(df).after_blank(),
            "LR stat.": Column.of(ratio).after_blank(),
        }
        if read_marginal_test(test, ["Chisq", "none"]) == "Chisq":
            columns["Pr(Chi)"] = chi_squared_p(ratio, df).after_blank()
        heading = f"Likelihood ratio tests of {self._title}\n", self.response_line
        return _RatioTable(heading, numbers, columns, list(map(deparse, formulas)))


class _RatioTable(AnovaTable):
    """MASS prints this one as a plain data frame."""

    def body(self) -> str:
        table = []
        for name, (values, blank) in self.columns.items():
            if name == "Pr(Chi)":  # MASS shows 1 less the lower tail, which is 0 below 1e-16
                values = 1 - (1 - values)
            cells = values.tolist() if values.dtype.kind == "U" else format_numbers(values)
            heading = name.rjust(5) if name == "Df" else name
            table.append((heading, ["" if gone else cell for gone, cell in zip(blank, cells)]))
        return layout.matrix(self.rows, table)
