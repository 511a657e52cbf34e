"""The numbers of a fit that came from weighted least squares, once or by reweighting.

Whatever has a value for each row is computed on first use.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from broomish.base.parameters import Likelihood
from broomish.core.arrays import EPSILON, Array, Record, as_float, weigh
from broomish.core.errors import Unsupported
from broomish.linalg.matrix import Matrix
from broomish.linalg.qr import Factorization


@dataclass(frozen=True, eq=False)
class LinearFit(Record, ABC):
    matrix: Matrix
    observed: Array
    offset: Array | None
    prior_weights: Array | None
    coefficients: Array  # 0 where aliased
    factor: Factorization  # of the last least-squares step, from which the leverages come

    @property
    @abstractmethod
    def hat_weights(self) -> Array | None:
        """The weights of that step."""

    @property
    @abstractmethod
    def means(self) -> Array: ...

    @property
    @abstractmethod
    def working_residuals(self) -> Array: ...

    @property
    @abstractmethod
    def deviance_residuals(self) -> Array:
        """The residuals whose squares add up to the deviance."""

    @property
    @abstractmethod
    def pearson_residuals(self) -> Array: ...

    @property
    @abstractmethod
    def scale(self) -> float:
        """The standard deviation that a residual of unit weight is judged by."""

    @property
    def deviance(self) -> float:
        return float(np.sum(self.deviance_residuals**2))

    @property
    def rank(self) -> int:
        return self.factor.rank

    @cached_property
    def nobs(self) -> int:
        weights = self.prior_weights
        return len(self.observed) if weights is None else int(np.count_nonzero(weights))

    @property
    def df_residual(self) -> int:
        return self.nobs - self.rank

    @property
    def carrying_weight(self) -> slice | Array:
        """Picks the rows whose weight is not zero."""
        return slice(None) if self.prior_weights is None else self.prior_weights > 0

    @property
    def estimates(self) -> Array:
        """The coefficients, with NaN where aliased."""
        return self.factor.with_aliased(self.coefficients[self.factor.kept])

    @property
    def scores(self) -> Array:
        return self.working_residuals * (1 if self.hat_weights is None else self.hat_weights)

    @cached_property
    def linear(self) -> Array:
        """The linear predictor, with any offset."""
        product = self.matrix.times(self.coefficients)
        return product if self.offset is None else product + self.offset

    @cached_property
    def leverage(self) -> Array:
        hat = self.matrix.squared_norms(self.factor.whitening)
        if self.hat_weights is not None:
            hat *= self.hat_weights
        # Rounding grows with the condition number, and must not hide a leverage of exactly 1.
        hat[hat > 1 - 20 * EPSILON * np.minimum(self.factor.condition, 1e8)] = 1
        return hat

    def with_columns(self, x: Array) -> LinearFit:
        """The fit of the same response to other columns, where no formula gives it."""
        raise Unsupported(
            "is not supported for this model, which cannot be fitted to other columns."
        )

    def kept_columns(self, weighted: bool = False) -> Array:
        """The columns that are not aliased, of shape (rank, rows)."""
        columns = self.matrix.dense().columns
        columns = columns if len(self.factor.kept) == len(columns) else columns[self.factor.kept]
        return weigh(columns, self.prior_weights if weighted else None)


class IdentityFit(LinearFit):
    """A fit whose means are its linear predictor."""

    @property
    def means(self) -> Array:
        return self.linear

    @property
    def working_residuals(self) -> Array:
        return self.observed - self.means

    @cached_property
    def deviance_residuals(self) -> Array:
        return weigh(self.working_residuals, self.prior_weights)

    @property
    def pearson_residuals(self) -> Array:
        return self.deviance_residuals

    @property
    def less_offset(self) -> Array:
        return less_offset(self.observed, self.offset)

    def normal_likelihood(self) -> Likelihood:
        weights = self.prior_weights
        log_weights = 0 if weights is None else np.log(weights[weights > 0]).sum()
        return normal_likelihood(self.deviance, self.nobs, log_weights, self.rank)


class OverallFit(NamedTuple):
    """The model against its intercept alone. `df` is 0 if there is nothing else to test."""

    r_squared: float
    adj_r_squared: float
    statistic: float
    p_value: float
    df: int


@dataclass(frozen=True, eq=False)
class LeastSquaresFit(IdentityFit):
    rss: float

    @property
    def hat_weights(self) -> Array | None:
        return self.prior_weights

    @property
    def deviance(self) -> float:
        return self.rss if self.df_residual else 0.0

    @property
    def dispersion(self) -> float:
        return self.rss / self.df_residual if self.df_residual else math.nan

    @property
    def scale(self) -> float:
        return math.sqrt(self.dispersion)

    @property
    def working_residuals(self) -> Array:
        residuals = super().working_residuals
        if np.ndim(self.df_residual) == 0 and self.df_residual == 0:
            residuals[self.carrying_weight] = 0
        return residuals

    @np.errstate(all="ignore")
    def overall(self, explained: float, has_intercept: bool) -> OverallFit:
        """From the sum of squares that the columns after the intercept account for."""
        if (df := self.rank - has_intercept) == 0:
            return OverallFit(0.0, 0.0, math.nan, math.nan, 0)
        total = np.add(explained, self.deviance)
        adjusted = 1 - self.dispersion / (total / (self.nobs - has_intercept))
        statistic = np.divide(explained, df) / self.dispersion
        p_value = special.fdtrc(df, self.df_residual, statistic)
        return OverallFit._make(
            [*map(as_float, (explained / total, adjusted, statistic, p_value)), df]
        )

    def glance_row(self, overall: OverallFit) -> dict[str, Any]:
        return {
            "r.squared": overall.r_squared,
            "adj.r.squared": overall.adj_r_squared,
            "sigma": self.scale,
            "statistic": overall.statistic,
            "p.value": overall.p_value,
            "df": overall.df or math.nan,
            **self.normal_likelihood().glance_columns(),
            "deviance": self.deviance,
            "df.residual": self.df_residual,
            "nobs": self.nobs,
        }


def less_offset(y: Array, offset: Array | None) -> Array:
    return y if offset is None else y - offset


def normal_likelihood(rss: float, n: int, log_weights: float, rank: int) -> Likelihood:
    """`log_weights` is the sum of those of the n cases. The variance counts as a parameter."""
    with np.errstate(divide="ignore"):
        value = (log_weights - n * (math.log(2 * math.pi) + 1 + np.log(rss / n))) / 2
    return Likelihood(as_float(value), rank + 1, n)


def quantile_likelihood(residuals: Array, tau: float, n_parameters: int) -> Likelihood:
    """Of asymmetric Laplace errors (Koenker and Machado 1999)."""
    n, loss = len(residuals), float(np.mean(residuals * (tau - (residuals < 0))))
    value = n * (math.log(tau * (1 - tau)) - 1 - math.log(loss)) if loss else math.inf
    return Likelihood(value, n_parameters, n, tau=tau)
