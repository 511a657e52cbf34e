"""Least squares for many groups at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from broomish.base.data import ModelData
from broomish.base.linear import LeastSquaresFit, less_offset, normal_likelihood
from broomish.base.parameters import Likelihood
from broomish.base.stacked import FromTotals, StackedModel, group_stacks
from broomish.core.arrays import Array
from broomish.formula.frame import numeric_response
from broomish.linalg.stacks import Solutions, solve_stack


class _Fits(FromTotals, LeastSquaresFit):
    def normal_likelihood(self) -> Likelihood:
        logs: Any = 0
        if (weights := self.prior_weights) is not None:
            each = np.log(np.where(weights > 0, weights, 1))
            logs = np.bincount(self.model.codes, each, len(self.model.counts))[self.picks]
        return normal_likelihood(self.deviance, self.nobs, logs, self.rank)


@dataclass(frozen=True, eq=False, repr=False)
class StackedLeastSquares(StackedModel):
    @property
    def case_weights(self) -> Array | None:
        return self.cases.weights

    def _fits(self, picks: Array) -> Any:
        frame, coefficients = self.cases, self.solutions.coefficients
        data = self.grouped_matrix, frame.response.values, frame.offset, frame.weights
        return _Fits(*data, coefficients, self.factors, np.nan).with_totals_of(self, picks)

    @cached_property
    def linear_fit(self) -> LeastSquaresFit:
        return self._fits(self.codes)

    def glance_row(self) -> dict[str, Any]:
        fits, has_intercept = self._fits(self.is_regular), self.prepared.design.terms.has_intercept
        effects = self.solutions.effects[self.is_regular, int(has_intercept) : -1]
        return fits.glance_row(fits.overall(np.sum(effects**2, axis=1), has_intercept))


def fit_stacked(prepared: ModelData, codes: Array, count: int, tol: float) -> StackedModel:
    frame, solutions = prepared.frame, Solutions.blank(count, prepared.matrix.width)
    y, weights = less_offset(numeric_response(frame, "lm()"), frame.offset), frame.weights
    for stack, x in group_stacks(prepared, codes, count):
        own = stack.masked(None if weights is None else weights[stack.rows])
        solutions.put(stack.members, solve_stack(x, y[stack.rows], own, tol))
    squares = solutions.effects**2
    # A perfect fit needs its own model, which warns of it.
    solutions.is_regular[~(squares[:, -1] > 1e-26 * squares.sum(axis=1))] = False
    return StackedLeastSquares(prepared, codes, solutions, squares[:, -1])
