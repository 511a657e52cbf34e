"""The regressions of many groups, held as arrays and seen as one model.

Its parameters are the groups' one after another, and each row is predicted by its own group's fit.
What is one number for a single fit is an array here, so the same formulas serve both.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from broomish.base.data import ModelData
from broomish.base.formula_model import FormulaModel
from broomish.base.parameters import Parameters
from broomish.base.prediction import LinearPredictor, Link, PredictOptions
from broomish.base.regression import Regression
from broomish.core.arrays import Array, Columns
from broomish.inputs.table import Table
from broomish.linalg.matrix import Matrix
from broomish.linalg.qr import Factorization
from broomish.linalg.stacks import Solutions, Stack, stacks


def group_stacks(prepared: ModelData, codes: Array, count: int) -> Iterator[tuple[Stack, Array]]:
    """The groups that have every level of every factor, with their (columns, sets, rows) of X."""
    matrix, sizes = prepared.matrix, np.bincount(codes, minlength=count)
    coded = [own for own in matrix.predictors.values() if own.is_coded]
    coded += [prepared.frame.response.drop_unused()] if prepared.frame.response.is_coded else []
    for stack in stacks(np.argsort(codes, kind="stable"), sizes, matrix.width):
        for factor in coded:
            levels = np.sort(factor.values[stack.rows])
            is_whole = np.count_nonzero(np.diff(levels), axis=1) + 1 == len(factor.labels)
            stack = stack.take(is_whole)
        if len(stack.members):
            x = np.empty((matrix.width, stack.rows.size))
            matrix.fill(x, stack.rows.ravel())
            yield stack, x.reshape(-1, *stack.rows.shape)


@dataclass(eq=False)
class GroupedMatrix(Matrix):
    """Each row is multiplied by its own group's coefficients, or transform."""

    matrix: Matrix
    codes: Array

    def __post_init__(self) -> None:
        self.n_rows, self.width = self.matrix.n_rows, self.matrix.width

    def _products(self, vectors: Array, rows: slice, chunk: Array) -> Array:
        return np.einsum("ij,ji->i", vectors.take(self.codes[rows], axis=0), chunk)

    def times(self, coefficients: Array) -> Array:
        values = np.empty(self.n_rows)
        for rows, chunk in self.matrix.chunks():
            values[rows] = self._products(coefficients, rows, chunk)
        return values

    def squared_norms(self, transform: Array) -> Array:
        norms, transform = np.zeros(self.n_rows), transform.swapaxes(0, 1).copy()
        for rows, chunk in self.matrix.chunks():
            for vectors in transform:
                norms[rows] += self._products(vectors, rows, chunk) ** 2
        return norms


@dataclass(frozen=True, eq=False)
class _Factors(Factorization):
    solutions: Solutions
    codes: Array

    @property
    def whitening(self) -> Array:
        return self.solutions.whitening

    @property
    def rank(self) -> int:
        return self.whitening.shape[1]

    @property
    def condition(self) -> Any:
        return self.solutions.condition[self.codes]

    def inestimable_rows(self, matrix: Matrix, n_fitted: int) -> Array:
        return np.zeros(matrix.n_rows, dtype=bool)


@dataclass(frozen=True, eq=False, kw_only=True)
class _StackedParameters(Parameters):
    errors: Array

    @property
    def std_errors(self) -> Array:
        return self.errors


class FromTotals:
    """Makes a `LinearFit` take its totals from `model`, for the groups that `picks` says."""

    model: StackedModel
    picks: Array | slice

    def with_totals_of(self, model: StackedModel, picks: Array | slice) -> Any:
        """Call it once, on a new fit."""
        vars(self).update(model=model, picks=picks)
        return self

    @property
    def nobs(self) -> Any:
        return self.model.counts[self.picks]

    @property
    def deviance(self) -> Any:
        return self.model.deviances[self.picks]

    @property
    def dispersion(self) -> Any:
        return self.model.dispersions[self.picks]

    @property
    def scale(self) -> Any:
        return np.sqrt(self.dispersion)


@dataclass(frozen=True, eq=False, repr=False)
class StackedModel(FormulaModel, Regression):
    """It is prepared on all the rows. A group that is not `is_regular` has no valid values here."""

    codes: Array  # the group of each row in use
    solutions: Solutions
    deviances: Array
    new_codes: Array | None = field(default=None, kw_only=True)  # of the rows to predict

    @cached_property
    def counts(self) -> Array:
        """Of each group's rows that carry weight."""
        weights = self.case_weights
        codes = self.codes if weights is None else self.codes[weights > 0]
        return np.bincount(codes, minlength=len(self.deviances))

    @property
    def residual_df(self) -> Array:
        return self.counts - self.prepared.matrix.width

    @cached_property
    def is_regular(self) -> Array:
        return np.asarray(self.solutions.is_regular & (self.residual_df > 0))

    @property
    def groups(self) -> Array:
        """The positions of the regular ones."""
        return np.flatnonzero(self.is_regular)

    @cached_property
    @np.errstate(all="ignore")
    def dispersions(self) -> Array:
        return np.asarray(self.deviances / self.residual_df)

    @property
    def test_df(self) -> Any:
        """Of each group's t statistics."""
        return self.residual_df

    @property
    def link(self) -> Link | None:
        return None

    @property
    def grouped_matrix(self) -> GroupedMatrix:
        return GroupedMatrix(self.prepared.matrix, self.codes)

    @property
    def factors(self) -> Factorization:
        return _Factors(self.solutions, self.codes)

    @cached_property
    def parameters(self) -> Parameters:
        """Of the regular groups."""
        names, kept = self.prepared.design.names, self.is_regular
        whitening, df = self.solutions.whitening[kept], self.test_df[kept].repeat(len(names))
        variances = np.einsum("gij,gij->gj", whitening, whitening) * self.dispersions[kept, None]
        every: Any = np.tile(np.array(names, dtype=object), len(whitening))
        estimates, errors = self.solutions.coefficients[kept].ravel(), np.sqrt(variances).ravel()
        return _StackedParameters(every, estimates, np.empty(0), df, errors=errors)

    def for_rows_of(self, codes: Array) -> StackedModel:
        """Ready to predict new rows, which are in these groups."""
        return replace(self, new_codes=codes)

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return ("response",) if self.link is None else ("link", "response")

    @cached_property
    def predictor(self) -> LinearPredictor:
        return self._predictor(self.codes)

    @np.errstate(all="ignore")
    def _predictor(self, codes: Array) -> LinearPredictor:
        scale: Any = np.sqrt(self.dispersions)[codes]
        coefficients, factors = self.solutions.coefficients, self.factors
        if self.link is not None:
            return LinearPredictor(coefficients, factors, 0, scale, np.inf, self.link)
        return LinearPredictor(coefficients, factors, 0, scale, self.test_df[codes], None, scale)

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        assert self.new_codes is not None
        if options.interval == "prediction" and self.case_weights is not None:
            raise self.lacks("weights for new rows")  # each group's own model says so
        rows = self.new_rows(table)
        matrix = GroupedMatrix(rows.matrix, self.new_codes[rows.complete])
        predictor = self._predictor(matrix.codes)
        return predictor.predict_new(replace(rows, matrix=matrix), table.index, options)
