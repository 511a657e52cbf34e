"""What every fitted model has. `lm`, `rlm` and `glm` are siblings under this record."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from broomish.errors import BroomishError
from broomish.formula.design import Design
from broomish.formula.frame import ModelFrame
from broomish.formula.matrix import ModelMatrix
from broomish.generics import Pipeable
from broomish.models.least_squares import Reduced, Solution
from broomish.models.request import Problem, Request
from broomish.numerals import EPSILON, Array


class Likelihood(NamedTuple):
    value: float
    df: int
    n: int

    def criterion(self, penalty: float = 2) -> float:
        return -2 * self.value + penalty * self.df

    @property
    def bic(self) -> float:
        return self.criterion(math.log(self.n))


@dataclass(frozen=True, eq=False, repr=False)
class Model(Pipeable):
    """A fit. Attributes under R's names return fresh pandas objects; the arrays are internal.

    Whatever has a value for each row is computed on first use.
    """

    function_name: ClassVar[str]

    problem: Problem
    solution: Solution
    observed: Array
    prior: Array | None  # the weights that were given

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    # What each kind of model defines.

    @property
    def dispersion(self) -> float:
        """What turns the unscaled covariance into that of the coefficients."""
        raise NotImplementedError

    @property
    def test_df(self) -> float:
        """The degrees of freedom of a coefficient's t statistic; infinite for a z statistic."""
        raise NotImplementedError

    @property
    def deviance(self) -> float:
        return float(np.sum(self.weighted_residuals**2))

    @property
    def likelihood(self) -> Likelihood:
        """The normal likelihood. The variance counts as a parameter."""
        n = self.nobs
        log_weights = 0 if self.prior is None else np.log(self.prior[self.prior > 0]).sum()
        log_variance = math.log(self.deviance / n) if self.deviance else -math.inf
        value = (log_weights - n * (math.log(2 * math.pi) + 1 + log_variance)) / 2
        return Likelihood(float(value), self.rank + 1, n)

    @property
    def hat_system(self) -> tuple[Reduced, Array | None]:
        """The last least-squares step and its weights, from which the leverages come."""
        return self.solution.system, self.prior

    @property
    def means(self) -> Array:
        return self.linear

    @property
    def working_residuals(self) -> Array:
        return self.observed - self.means

    @cached_property
    def weighted_residuals(self) -> Array:
        """The residuals whose squares add up to the deviance."""
        return weigh(self.working_residuals, self.prior)

    @property
    def pearson_residuals(self) -> Array:
        return self.weighted_residuals

    @property
    def scale(self) -> float:
        """The standard deviation that a residual of unit weight is judged by."""
        return math.sqrt(self.dispersion)

    # Shared arrays.

    @property
    def request(self) -> Request:
        return self.problem.request

    @property
    def frame(self) -> ModelFrame:
        return self.problem.frame

    @property
    def design(self) -> Design:
        return self.problem.design

    @property
    def matrix(self) -> ModelMatrix:
        return self.problem.matrix

    @cached_property
    def linear(self) -> Array:
        """The linear predictor, with any offset."""
        product, offset = self.matrix.times(self.solution.coefficients), self.frame.offset
        return product if offset is None else product + offset

    @cached_property
    def leverage(self) -> Array:
        system, weights = self.hat_system
        hat = self.matrix.squared_norms(system.whitening)
        if weights is not None:
            hat *= weights
        # Rounding grows with the condition number, and must not hide a leverage of exactly 1.
        condition = np.linalg.norm(system.whitening * system.norms) * math.sqrt(self.rank)
        hat[hat > 1 - 20 * EPSILON * min(condition, 1e8)] = 1
        return hat

    def kept_columns(self, weighted: bool = False) -> Array:
        """The columns that are not aliased, transposed as `Dense` takes them."""
        columns = self.matrix.dense().columns
        columns = columns if self.rank == len(columns) else columns[self.solution.system.kept]
        return weigh(columns, self.prior if weighted else None)

    @property
    def room(self) -> Array:
        """One less the leverage, and NaN where that is 0."""
        return np.where(self.leverage < 1, 1 - self.leverage, np.nan)

    def with_aliased(self, values: Array) -> Array:
        """A vector or matrix over the kept columns, with NaN added for the aliased ones."""
        if len(values) == len(self.design.names):
            return values
        full = np.full([len(self.design.names)] * values.ndim, np.nan)
        full[np.ix_(*[self.solution.system.kept] * values.ndim)] = values
        return full

    @property
    def estimates(self) -> Array:
        return self.with_aliased(self.solution.coefficients[self.solution.system.kept])

    @property
    def covariance(self) -> Array:
        return self.with_aliased(self.dispersion * self.solution.unscaled_covariance)

    @property
    def carrying_weight(self) -> slice | Array:
        """Picks the rows whose weight is not zero."""
        return slice(None) if self.prior is None else self.prior > 0

    @property
    def residual_df(self) -> int:
        return self.nobs - self.rank

    # R's components.

    @property
    def rank(self) -> int:
        return self.solution.system.rank

    @cached_property
    def nobs(self) -> int:
        return len(self.observed) if self.prior is None else int(np.count_nonzero(self.prior))

    @property
    def df_residual(self) -> float:
        return self.residual_df

    @property
    def coefficients(self) -> pd.Series:
        return pd.Series(self.estimates, self.design.index(), copy=False)

    @property
    def residuals(self) -> pd.Series:
        return self.by_row(self.working_residuals)

    @property
    def fitted_values(self) -> pd.Series:
        return self.by_row(self.means)

    @property
    def weights(self) -> pd.Series | None:
        return None if self.prior is None else self.by_row(self.prior)

    @property
    def model(self) -> pd.DataFrame:
        rows = self.frame.rows
        return pd.DataFrame(self.frame.columns(rows), self.frame.labels(rows), copy=False)

    @property
    def data(self) -> pd.DataFrame | None:
        """The data as it was at the fit."""
        return None if self.frame.table is None else self.frame.table.snapshot()

    # R completes these abbreviations, and course code relies on it.
    coef, resid, fitted = coefficients, residuals, fitted_values

    def by_row(self, values: Array) -> pd.Series:
        return pd.Series(values, self.frame.labels(self.frame.rows), copy=True)


def weigh(values: Array, weights: Array | None) -> Array:
    return values if weights is None else values * np.sqrt(weights)


def less_offset(y: Array, frame: ModelFrame) -> Array:
    offset = frame.offset
    return y if offset is None else y - offset


def as_model(x: Any, function: str, *kinds: type[Model]) -> Any:
    """The model in `x`, which may be a tidymodels fit, if it is of a kind that `function` takes."""
    model = x.fit if isinstance(getattr(x, "fit", None), Model) else x
    if not isinstance(model, kinds or Model):
        wanted = " or ".join(f"{kind.function_name}()" for kind in kinds) or "lm(), rlm() or glm()"
        raise BroomishError(
            f"{function}() needs a model fitted by broomish's {wanted}, not {type(x).__name__}."
        )
    return model
