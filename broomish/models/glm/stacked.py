"""Fisher scoring for many sets of rows at once. Each takes the steps that it would take alone."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from broomish.base.data import ModelData
from broomish.base.influence import Influence
from broomish.base.stacked import FromTotals, StackedModel, group_stacks
from broomish.core.arrays import Array, members_of
from broomish.linalg.stacks import Solutions, Stack, solve_stack
from broomish.models.glm.families import Family
from broomish.models.glm.fit import GLMFit, GLMInfluence
from broomish.models.glm.irls import IRLS, Point, relative_change
from broomish.models.glm.outcome import read_outcome

_EDGE = 1e-13  # a mean nearer than this to 0 or 1 draws a warning from a single fit


class Scored(NamedTuple):
    solutions: Solutions  # regular only where full steps went straight to a maximum
    deviances: Array
    weights: Array  # of the last step, in the shape of the stack
    eta: Array


@np.errstate(all="ignore")
def score_stack(own: IRLS, stack: Stack, x: Array, eta: Array | None = None) -> Scored:
    """`own` is on the stack's rows, and `x` is (columns, sets, rows). `eta` is a start.

    A set leaves the stack when it converges, or goes astray.
    """
    family, count, shape = own.family, len(stack.members), x.shape[1:]
    blank = Solutions.blank(count, len(x))
    scored = Scored(blank, np.full(count, np.nan), np.ones(shape), np.zeros(shape))
    stack = stack._replace(members=np.arange(count))
    eta = family.linear(own.outcome.starting_means(family)) if eta is None else eta
    point = _at(own, stack, eta)
    lowest = np.full(count, np.inf)
    for _ in range(own.maxit):
        working, weights = own.linearised(point)
        solved, before = solve_stack(x, working, stack.masked(weights), 1e-7), point
        eta = np.einsum("jgi,gj->gi", x, solved.coefficients)
        point = _at(own, stack, eta if own.offset is None else eta + own.offset)
        lowest, is_valid = np.minimum(lowest, point.deviance), solved.is_regular
        is_valid &= np.isfinite(point.deviance + before.deviance)
        is_done = relative_change(before.deviance, point.deviance) < own.epsilon
        if not (is_going := is_valid & ~is_done).all():
            is_done &= (
                is_valid & (point.deviance <= lowest + 1e-6) & _is_inside(family, before, point)
            )
            sets = stack.members[is_done]
            scored.solutions.put(sets, solved.take(is_done))
            scored.deviances[sets] = np.asarray(point.deviance)[is_done]
            scored.weights[sets], scored.eta[sets] = weights[is_done], point.eta[is_done]
            if not is_going.any():
                break
            stack = stack.take(is_going)
            point = Point._make(np.asarray(part)[is_going] for part in point)
            own, x, lowest = own.on_rows(is_going), x[:, is_going], lowest[is_going]
    return scored


def _at(irls: IRLS, stack: Stack, eta: Array) -> Point:
    family, (y, weights, _) = irls.family, irls.outcome
    squares, weights = (
        family.distribution.resid_dev(y, mu := family.mean(eta)) ** 2,
        stack.masked(weights),
    )
    deviance = np.sum(squares if weights is None else squares * weights, axis=1)
    deviance[~family.allows(eta, mu)] = np.nan
    return Point(eta, mu, deviance)


def _is_inside(family: Family, before: Point, point: Point) -> Any:
    """Under separation the deviance settles while the steps stay long."""
    if not (family.is_binomial or family.is_count):
        return True
    nearest = np.minimum(point.mu, 1 - point.mu) if family.is_binomial else point.mu
    is_settled = np.abs(point.mu - before.mu) < 0.1 * nearest
    return (is_settled & (nearest > _EDGE)).all(axis=1)


class _Fits(FromTotals, GLMFit):
    pass


@dataclass(frozen=True, eq=False, repr=False)
class StackedGeneralized(StackedModel):
    irls: IRLS
    working_weights: Array

    @property
    def link(self) -> Family:
        return self.irls.family

    @property
    def case_weights(self) -> Array | None:
        return self.irls.outcome.weights

    @property
    def test_df(self) -> Any:
        is_normal = self.link.has_fixed_dispersion
        return np.full(len(self.deviances), np.inf) if is_normal else self.residual_df

    @cached_property
    @np.errstate(all="ignore")
    def dispersions(self) -> Array:
        if self.link.has_fixed_dispersion:
            return np.ones(len(self.deviances))
        squares = self.working_weights * self.linear_fit.working_residuals**2
        return np.bincount(self.codes, squares, len(self.deviances)) / self.residual_df

    def intervals(self, columns: Array, level: float) -> tuple[Array, Array]:
        raise self.lacks("profiles")

    @cached_property
    @np.errstate(all="ignore")
    def linear_fit(self) -> GLMFit:
        eta = self.grouped_matrix.times(self.solutions.coefficients)
        eta = eta if self.irls.offset is None else eta + self.irls.offset
        point = Point(eta, self.link.mean(eta), np.nan)
        return self._fit(_Fits, self.irls, point, self.working_weights).with_totals_of(
            self, self.codes
        )

    def _fit(self, kind: type[GLMFit], irls: IRLS, point: Point, weights: Array) -> Any:
        data = self.grouped_matrix, irls.outcome.y, irls.offset, irls.outcome.weights
        estimates = self.solutions.coefficients, self.factors
        return kind(
            *data, *estimates, irls, point, weights, self.prepared.design.terms.has_intercept
        )

    @property
    def influence(self) -> Influence:
        return GLMInfluence(self.linear_fit)

    def glance_row(self) -> dict[str, Any]:
        """Each family has its own likelihood, so each group's rows are handed to it in turn."""
        fit, rows = self.linear_fit, []
        for own in members_of(self.codes):
            if self.is_regular[group := self.codes[own[0]]]:
                point = Point(fit.linear[own], fit.means[own], self.deviances[group])
                single = self._fit(GLMFit, self.irls.on_rows(own), point, fit.working_weights[own])
                rows.append(single.glance_row())
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def fit_stacked(
    prepared: ModelData, codes: Array, count: int, family: Family, maxit: int, epsilon: float
) -> StackedModel:
    irls = IRLS(family, read_outcome(prepared.frame, family), prepared.frame.offset, maxit, epsilon)
    solutions, deviances = Solutions.blank(count, prepared.matrix.width), np.full(count, np.nan)
    weights = np.full(len(codes), np.nan)
    for stack, x in group_stacks(prepared, codes, count):
        scored = score_stack(irls.on_rows(stack.rows), stack, x)
        solutions.put(stack.members, scored.solutions)
        deviances[stack.members], weights[stack.rows] = scored.deviances, scored.weights
    return StackedGeneralized(prepared, codes, solutions, deviances, irls, weights)
