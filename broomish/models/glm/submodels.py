"""A generalized linear model's submodels, and R's tables of their deviances."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from broomish.base.anova_table import AnovaTable, Column, read_test
from broomish.base.data import ModelData
from broomish.base.model import FittedModel
from broomish.base.submodels import SubmodelFit, Submodels
from broomish.comparison.anova_types import MarginalTerms, read_marginal_test, require_error_df
from broomish.comparison.deviances import (
    change_tests,
    side_by_side,
    single_term_f_tests,
    single_term_ratio_tests,
)
from broomish.core.arrays import Array
from broomish.core.errors import warn
from broomish.formula.design import Block
from broomish.formula.terms import Terms
from broomish.models.glm.fit import GLMFit


class Deviances(Submodels):
    def __init__(self, model: FittedModel, wider: ModelData | None, fit: GLMFit) -> None:
        super().__init__(model, wider)
        self._fit = fit

    @property
    def family(self) -> str:
        return self._fit.family.family

    @property
    def whole(self) -> SubmodelFit:
        return SubmodelFit(self._fit.rank, self._fit.deviance)

    def fit(self, blocks: Sequence[Block]) -> SubmodelFit:
        result = self._fit.irls.fit(self.matrix(blocks).dense())
        return SubmodelFit(result.factor.rank, result.point.deviance)

    def criterion(self, terms: Terms, k: float) -> float:
        return self._fit.likelihood.criterion() + (k - 2) * self._fit.rank

    def change_columns(
        self, ranks: Array, deviances: Array, sign: int, test: str, k: float
    ) -> dict[str, Column]:
        fit, n = self._fit, len(self._fit.observed)
        # -2 log L, up to a constant.
        is_normal = self.family == "gaussian"
        misfits = n * np.log(deviances / n) if is_normal else deviances / fit.dispersion
        aic = fit.likelihood.criterion() + misfits - misfits[0] + k * ranks - 2 * ranks[0]
        columns = {"Deviance": Column.of(deviances)}
        if not np.isnan(aic[0]):
            columns["AIC"] = Column.of(aic)
        if self._checked(test) == "F":
            columns |= single_term_f_tests(ranks, deviances, sign, fit.nobs)
        elif test == "Chisq":
            name = "LRT" if fit.dispersion == 1 else "scaled dev."
            columns |= single_term_ratio_tests(ranks, misfits, sign, name)
        return columns

    def sequential_table(self, test: str | bool | None) -> AnovaTable:
        design = self.prepared.design
        intercept, blocks = design.intercept_blocks, design.term_blocks
        fits = [SubmodelFit(len(intercept), self._fit.null_deviance)]
        fits += [self.fit(intercept + blocks[:end]) for end in range(1, len(blocks))]
        fits += [self.whole] if blocks else []
        ranks, deviances = map(np.array, zip(*fits))
        df = np.diff(ranks)
        change = np.where(df == 0, 0, np.maximum(-np.diff(deviances), 0))  # less rounding noise
        columns = {
            "Df": Column.of(df).after_blank(),
            "Deviance": Column.of(change).after_blank(),
            "Resid. Df": Column.of(self._fit.nobs - ranks),
            "Resid. Dev": Column.of(deviances),
            **self._change_tests(test, change, df),
        }
        heading = (
            "Analysis of Deviance Table\n",
            f"Model: {self.family}, link: {self._fit.family.link}\n",
            f"{self.response_line}\n",
            "Terms added sequentially (first to last)\n\n",
        )
        return AnovaTable(heading, ["NULL", *design.terms.labels], columns)

    def marginal_table(self, kind: int, test: str | bool | None) -> AnovaTable:
        fit, test = self._fit, self._checked(read_marginal_test(test, ["Chisq", "F"]))
        if test == "F" or not fit.family.has_fixed_dispersion:
            require_error_df(fit.df_residual)
        terms = MarginalTerms.of(self, kind)
        if test == "Chisq":
            return terms.ratio_table(self.response_line, fit.dispersion)
        heading = terms.title(), self.response_line, "Error estimate based on Pearson residuals \n"
        error, name = float(np.sum(fit.pearson_residuals**2)), "F value" + "s" * (terms.kind == 3)
        return terms.f_table(heading, error, fit.df_residual, name)

    def comparison_table(self, others: Sequence[Deviances], test: str | bool | None) -> AnovaTable:
        largest = min((self, *others), key=lambda own: own._fit.df_residual)
        models = [own.model for own in (self, *others)]
        names = "Resid. Df", "Resid. Dev", "Df", "Deviance"
        return side_by_side(models, "Deviance", names, partial(largest._change_tests, test))

    def _change_tests(self, test: str | bool | None, change: Array, df: Array) -> dict[str, Column]:
        fit = self._fit
        test = self._checked(read_test(test, "Chisq" if fit.family.has_fixed_dispersion else "F"))
        return change_tests(test, change, df, fit.dispersion, fit.test_df)

    def _checked(self, test: str) -> str:
        if test == "F" and self._fit.family.has_fixed_dispersion:
            warn(f"An F test is inappropriate for the {self.family} family. Use test='Chisq'.")
        return test
