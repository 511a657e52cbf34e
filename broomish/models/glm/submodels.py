"""A generalized linear model's submodels, and R's tables of their deviances."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from broomish.base.anova_table import AnovaTable, Column, chi_squared_p, read_test
from broomish.base.data import ModelData
from broomish.base.model import FittedModel
from broomish.base.submodels import Nested, Scoring, SubmodelFit, Submodels
from broomish.comparison.anova_types import MarginalTerms, read_marginal_test, require_error_df
from broomish.comparison.deviances import (
    change_p_values,
    change_tests,
    side_by_side,
    single_term_f_tests,
    single_term_ratio_tests,
)
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, warn
from broomish.formula.design import Block
from broomish.formula.terms import Terms
from broomish.linalg.matrix import Matrix
from broomish.linalg.qr import factorize
from broomish.linalg.stacks import repeats
from broomish.models.glm.families import KINDS
from broomish.models.glm.fit import GLMFit
from broomish.models.glm.irls import IRLSResult, Point
from broomish.models.glm.stacked import score_stack


class Deviances(Submodels):
    def __init__(self, model: FittedModel, wider: ModelData | None, fit: GLMFit) -> None:
        super().__init__(model, wider)
        self._fit = fit
        self._last: tuple[list[object], IRLSResult] | None = None

    @property
    def family(self) -> str:
        return self._fit.family.family

    @property
    def whole(self) -> SubmodelFit:
        return SubmodelFit(self._fit.rank, self._fit.deviance)

    def fit(self, blocks: Sequence[Block]) -> SubmodelFit:
        result = self._result(blocks)
        return SubmodelFit(result.factor.rank, result.point.deviance)

    def fit_each(self, models: Iterable[Sequence[Block]]) -> list[SubmodelFit]:
        """Small models of one width are fitted as a stack."""
        matrices = [self.matrix(blocks) for blocks in models]
        widths, deviances = [own.width for own in matrices], np.full(len(matrices), np.nan)
        for width, count in Counter(widths).items():
            for stack in repeats(len(self._fit.observed), count, width):
                sets = np.flatnonzero(np.equal(widths, width))[stack.members]
                x = np.stack([matrices[i].dense().columns for i in sets], axis=1)
                irls = self._fit.irls.on_rows(stack.rows)
                deviances[sets] = score_stack(irls, stack, x).deviances
        return [
            self.fit(own.blocks) if math.isnan(deviance) else SubmodelFit(own.width, deviance)
            for own, deviance in zip(matrices, deviances.tolist())
        ]

    def _result(self, blocks: Sequence[Block]) -> IRLSResult:
        """The last fit is kept, since every term that is added is scored from the same one."""
        keys: list[object] = [block.key for block in blocks]
        if self._last is None or self._last[0] != keys:
            self._last = keys, self._fit.irls.fit(self.matrix(blocks).for_passes())
        return self._last[1]

    def criterion(self, terms: Terms, scoring: Scoring) -> float:
        return self._fit.likelihood.criterion() + (scoring.k - 2) * self._fit.rank

    def change_columns(
        self, ranks: Array, deviances: Array, sign: int, scoring: Scoring
    ) -> dict[str, Column]:
        fit, n = self._fit, len(self._fit.observed)
        test, k, scale = scoring
        dispersion = scale or fit.dispersion
        # -2 log L, up to a constant.
        is_normal = self.family == "gaussian" and not scale
        misfits = n * np.log(deviances / n) if is_normal else deviances / dispersion
        aic = fit.likelihood.criterion() + misfits - misfits[0] + k * ranks - 2 * ranks[0]
        columns = {"Deviance": Column.of(deviances)}
        if not np.isnan(aic[0]):
            columns["AIC"] = Column.of(aic)
        if self._checked(test) == "F":
            columns |= single_term_f_tests(ranks, deviances, sign, fit.nobs)
        elif test == "Chisq":
            name = "LRT" if dispersion == 1 else "scaled dev."
            columns |= single_term_ratio_tests(ranks, misfits, sign, name)
        return columns

    def score_columns(self, pairs: Iterable[Nested], df: Array, scale: float) -> dict[str, Column]:
        dispersion = scale or self._fit.dispersion
        statistics = np.array([self._score(*pair) for pair in pairs]) * (df > 0) / dispersion
        name = "Rao score" if dispersion == 1 else "scaled Rao sc."
        p_values = chi_squared_p(statistics, df)
        return {name: Column.of(statistics).after_blank(), "Pr(>Chi)": p_values.after_blank()}

    def _score(self, smaller: Sequence[Block], larger: Sequence[Block]) -> float:
        result = self._result(smaller)
        return _score_statistic(self._fit, result.point, result.weights, self.matrix(larger))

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
        }
        if (test := self._read_test(test)) == "Rao":
            nested = [intercept + blocks[:end] for end in range(len(blocks) + 1)]
            scores = np.array([self._score(*pair) for pair in itertools.pairwise(nested)])
            columns |= self._score_tests(scores * (df > 0), df)
        else:
            columns |= self._change_tests(test, ranks, deviances, change)
        heading = (
            "Analysis of Deviance Table\n",
            f"Model: {self._fit.family.family}, link: {self._fit.family.link}\n",
            f"{self.response_line}\n",
            "Terms added sequentially (first to last)\n\n",
        )
        return AnovaTable(heading, ["NULL", *design.terms.labels], columns)

    def marginal_table(self, kind: int, test: str | bool | None) -> AnovaTable:
        fit, test = self._fit, read_marginal_test(test, ["Chisq", "F"])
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
        fits = [own._fit for own in (self, *others)]
        ranks = np.array([fit.rank for fit in fits])
        if (test := largest._read_test(test)) == "Rao":
            scores = np.array([_signed_score(*pair) for pair in itertools.pairwise(fits)])
            tests = largest._score_tests(scores, np.diff(ranks))
        else:
            deviances = np.array([fit.deviance for fit in fits])
            tests = largest._change_tests(test, ranks, deviances, -np.diff(deviances))
        return side_by_side(models, "Deviance", names, tests)

    def _change_tests(
        self, test: str, ranks: Array, deviances: Array, change: Array
    ) -> dict[str, Column]:
        return change_tests(test, ranks, deviances, change, self._fit.dispersion, self._fit.test_df)

    def _score_tests(self, scores: Array, df: Array) -> dict[str, Column]:
        p_values = change_p_values(scores / self._fit.dispersion, df)
        return {"Rao": Column.of(scores).after_blank(), **p_values}

    def _read_test(self, test: str | bool | None) -> str:
        if self._fit.family.has_fixed_dispersion:
            return self._checked(read_test(test, "Chisq"))
        return read_test(
            test, "F" if self.family in KINDS else "none"
        )  # R has no default for others

    def _checked(self, test: str) -> str:
        if test == "F" and self._fit.family.has_fixed_dispersion:
            warn(f"An F test is inappropriate for the {self.family} family. Use test='Chisq'.")
        return test


def _score_statistic(fit: GLMFit, point: Point, weights: Array, larger: Matrix) -> float:
    """Rao's: how much of the working residuals at a `point` the `larger` columns explain."""
    residuals = (fit.observed - point.mu) / fit.family.slope(point.eta)
    return factorize(larger, residuals, weights).explained


def _signed_score(before: GLMFit, after: GLMFit) -> float:
    if not np.array_equal(before.observed, after.observed):
        raise BroomishError("test='Rao' needs the same rows in one order. Fit both to one frame.")
    smaller, larger = sorted((before, after), key=lambda fit: fit.rank)
    score = _score_statistic(smaller, smaller.point, smaller.working_weights, larger.matrix)
    return score * int(np.sign(after.rank - before.rank))
