"""What leaving out each row would do, in closed form from its residual and leverage."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from broomish.base.linear import LinearFit
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.linalg.matrix import product


@dataclass(frozen=True)
class Influence:
    """The measures for every row that was fitted. Those that divide by 1 - h are NaN at h = 1."""

    fit: LinearFit
    has_normal_errors: ClassVar[bool] = True
    has_exact_df: ClassVar[bool] = True

    @property
    def hat(self) -> Array:
        return self.fit.leverage

    @cached_property
    def one_minus_hat(self) -> Array:
        """NaN where the leverage is 1."""
        rest = 1 - self.hat
        rest[rest <= 0] = np.nan
        return rest

    @cached_property
    def sigma(self) -> Array:
        """The residual standard deviation without the row."""
        fit = self.fit
        if not np.any(fit.df_residual):
            return np.zeros(len(self.hat))
        rest = fit.deviance_residuals**2  # and on in place, since the rows may be many
        rest /= self.one_minus_hat
        rest[self.hat == 1] = 0
        np.subtract(fit.deviance, rest, out=rest)
        # A glm's one-step approximation can overshoot; below zero by less is rounding.
        rest[rest < -1e-12 * fit.deviance] = np.nan
        np.maximum(rest, 0, out=rest)
        rest /= np.where(fit.df_residual > 1, fit.df_residual - 1, np.nan)
        return np.sqrt(rest, out=rest)

    @np.errstate(all="ignore")
    def standardized(self, pearson: bool = False) -> Array:
        residuals = self.fit.pearson_residuals if pearson else self.fit.deviance_residuals
        return without_infinities(residuals / (self.fit.scale * np.sqrt(self.one_minus_hat)))

    def studentized(self) -> Array:
        return self._deleted()

    def if_exact_df(self, values: Array) -> Array:
        """R has no value where a measure needs residual degrees of freedom that the fit lacks."""
        return values if self.has_exact_df else np.full(len(values), np.nan)

    @np.errstate(all="ignore")
    def cooks_distance(self) -> Array:
        return without_infinities(
            self.standardized(True) ** 2 * self.hat / (self.one_minus_hat * self.fit.rank)
        )

    def dffits(self) -> Array:
        return self._deleted() * np.sqrt(self.hat / self.one_minus_hat)

    @np.errstate(all="ignore")
    def covratio(self) -> Array:
        df = self.fit.df_residual
        return 1 / (self.one_minus_hat * ((df - 1 + self._deleted() ** 2) / df) ** self.fit.rank)

    def dfbeta(self) -> Array:
        """A row for each case, and a column for each coefficient that is not aliased."""
        factor, weights = self.fit.factor, self.fit.hat_weights
        pull = np.where(self.hat < 1, self.fit.deviance_residuals / self.one_minus_hat, 0)
        if weights is not None:
            pull *= np.sqrt(weights)
        limits.HELD.check(factor.rank * len(pull), "A table of each row's pull on each coefficient")
        back, changes = factor.whitening[:, factor.kept].T, np.empty((factor.rank, len(pull)))
        for rows, chunk in self.fit.matrix.chunks():
            changes[:, rows] = product(back, product(factor.whitening, chunk))
        changes *= pull
        return changes.T

    @np.errstate(all="ignore")
    def dfbetas(self) -> Array:
        factor = self.fit.factor
        spread = np.linalg.norm(factor.whitening[:, factor.kept], axis=0)
        return self.dfbeta() / spread / self.sigma[:, None]

    @np.errstate(all="ignore")
    def _deleted(self) -> Array:
        return without_infinities(
            self.fit.deviance_residuals / (self.sigma * np.sqrt(self.one_minus_hat))
        )


def without_infinities(values: Array) -> Array:
    values[np.isinf(values)] = np.nan
    return values
