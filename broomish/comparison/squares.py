"""The submodels of a least-squares fit, scored on subsets of the columns of its QR factor."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from broomish.base.anova_table import AnovaTable, Column, f_test, read_test
from broomish.base.data import ModelData
from broomish.base.model import FittedModel
from broomish.base.submodels import Scoring, SubmodelFit, Submodels, without
from broomish.comparison.anova_types import MarginalTerms, read_marginal_test, require_error_df
from broomish.comparison.deviances import (
    change_tests,
    gains,
    side_by_side,
    single_term_f_tests,
    single_term_ratio_tests,
)
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, warn
from broomish.formula.design import Block
from broomish.formula.terms import Terms
from broomish.linalg import neighbours
from broomish.linalg.qr import QRFactor, drop_aliased, reduce, reduce_columns


class SumsOfSquares(Submodels):
    """Passes over the data only when it meets columns that it has not yet reduced."""

    needs_refit = False

    def __init__(
        self, model: FittedModel, wider: ModelData | None, factor: QRFactor, tol: float
    ) -> None:
        super().__init__(model, wider)
        self._fit, self._factor, self._tol = model.least_squares, factor, tol
        # Dropping aliased columns discards only rounding error, so this still stands for the data.
        self._upper = factor.upper
        self._places: dict[object, tuple[Block, range]] = {}  # of each block's columns in that
        self._width, self._nobs = 0, self._fit.nobs
        self._register(self.prepared.design.blocks)

    @property
    def whole(self) -> SubmodelFit:
        return SubmodelFit(self._fit.rank, self._fit.deviance)

    def fit(self, blocks: Sequence[Block]) -> SubmodelFit:
        factor = self._factor_of(blocks)
        return self._scored(factor.rank, factor.rss)

    def fits_without(
        self, blocks: Sequence[Block], omissions: Sequence[Collection[int]]
    ) -> list[SubmodelFit]:
        ends = [0, *itertools.accumulate(len(block.names) for block in blocks)]
        columns = ([j for i in own for j in range(ends[i], ends[i + 1])] for own in omissions)
        fits = neighbours.fits_without(self._factor_of(blocks), columns, self._tol)
        return [
            self._scored(*fit) if fit else self.fit(without(blocks, omitted))
            for fit, omitted in zip(fits, omissions)
        ]

    def fits_with(self, blocks: Sequence[Block], extras: Sequence[int]) -> list[SubmodelFit]:
        self._include(blocks)
        columns = self._columns(without(blocks, absent := set(extras)))
        places = [self._places[blocks[i].key][1] for i in extras]
        fits = neighbours.fits_with(self._upper, columns, places, self._tol)
        return [
            self._scored(*fit) if fit else self.fit(without(blocks, absent - {i}))
            for fit, i in zip(fits, extras)
        ]

    def _scored(self, rank: int, rss: float) -> SubmodelFit:
        return SubmodelFit(rank, rss if rank < self._nobs else 0.0)

    def _factor_of(self, blocks: Sequence[Block]) -> QRFactor:
        self._include(blocks)
        return drop_aliased(reduce_columns(self._upper, self._columns(blocks)), self._tol)

    def _columns(self, blocks: Sequence[Block]) -> Array:
        return np.array([j for block in blocks for j in self._places[block.key][1]], dtype=int)

    def _include(self, blocks: Iterable[Block]) -> None:
        """Reduce any new ones of these blocks, all in one pass."""
        if self._register(blocks):
            matrix = self.matrix([block for block, _ in self._places.values()])
            self._upper = reduce(matrix, self._fit.less_offset, self._fit.prior_weights)

    def _register(self, blocks: Iterable[Block]) -> bool:
        before = len(self._places)
        for block in blocks:
            if block.key not in self._places:
                start, self._width = self._width, self._width + len(block.names)
                self._places[block.key] = block, range(start, self._width)
        return len(self._places) > before

    def criterion(self, terms: Terms, scoring: Scoring) -> float:
        """Unlike `AIC`, this leaves out the likelihood's constant. With a scale it is Cp."""
        rank, rss = self.fit_terms(terms)
        # R counts each row of zero weight as a parameter.
        parameters = rank + len(self._fit.observed) - self._fit.nobs
        return float(self._misfits(rss, scoring.scale) + scoring.k * parameters)

    @np.errstate(divide="ignore")
    def _misfits(self, rss: Any, scale: float) -> Any:
        """-2 log L, up to a constant."""
        n = len(self._fit.observed)
        return rss / scale - n if scale else n * np.log(rss / n)

    def change_columns(
        self, ranks: Array, deviances: Array, sign: int, scoring: Scoring
    ) -> dict[str, Column]:
        test, k, scale = scoring
        misfits = self._misfits(deviances, scale)
        columns = {
            "Sum of Sq": Column.of(gains(deviances, sign)).after_blank(),
            "RSS": Column.of(deviances),
            "Cp" if scale else "AIC": Column.of(misfits + k * ranks),
        }
        if test == "F":
            columns |= single_term_f_tests(ranks, deviances, sign, self._fit.nobs)
        elif test == "Chisq":
            columns |= single_term_ratio_tests(ranks, misfits, sign, None)
        return columns

    @np.errstate(all="ignore")
    def sequential_table(self, test: str | bool | None) -> AnovaTable:
        if read_test(test, "F") != "F":
            raise BroomishError("The table of one lm() has F tests only. Leave test= out.")
        fit, factor, design = self._fit, self._factor, self.prepared.design
        if fit.deviance < 1e-10 * factor.explained:
            warn("ANOVA F-tests on an essentially perfect fit are unreliable.")
        owners, size = design.assign[factor.kept], len(design.terms.terms) + 1
        df = np.bincount(owners, minlength=size)[1:]
        squares = np.bincount(owners, factor.effects[factor.kept] ** 2, size)[1:][df > 0]
        labels, df = [label for label, own in zip(design.terms.labels, df) if own], df[df > 0]
        statistic, p_value = f_test(squares, df, fit.dispersion, fit.df_residual)
        columns = {
            "Df": Column.of(np.append(df, fit.df_residual)),
            "Sum Sq": Column.of(np.append(squares, fit.deviance)),
            "Mean Sq": Column.of(np.append(squares / df, fit.dispersion)),
            "F value": statistic.before_blank(),
            "Pr(>F)": p_value.before_blank(),
        }
        heading = "Analysis of Variance Table\n", self.response_line
        return AnovaTable(heading, [*labels, "Residuals"], columns)

    def marginal_table(self, kind: int, test: str | bool | None) -> AnovaTable:
        read_marginal_test(test, ["F"])
        require_error_df(self._fit.df_residual)
        if kind == 3 and self._fit.rank < len(self.prepared.design.names):
            raise BroomishError(
                "Type III tests are undefined when coefficients are aliased. Use type=2, or leave "
                "the aliased terms out."
            )
        terms = MarginalTerms.of(self, kind, with_intercept=True)
        heading = terms.title("Anova Table"), self.response_line
        return terms.f_table(heading, self._fit.deviance, self._fit.df_residual)

    def comparison_table(
        self, others: Sequence[SumsOfSquares], test: str | bool | None
    ) -> AnovaTable:
        models = [own.model for own in (self, *others)]
        largest = min(models, key=lambda model: model.df_residual).least_squares
        ranks = np.array([model.least_squares.rank for model in models])
        rss = np.array([model.deviance for model in models])
        error = largest.dispersion, largest.df_residual
        tests = change_tests(read_test(test, "F"), ranks, rss, -np.diff(rss), *error)
        return side_by_side(models, "Variance", ("Res.Df", "RSS", "Df", "Sum of Sq"), tests)
