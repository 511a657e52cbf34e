"""The numbers of a generalized linear model, at its estimates."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from broomish.base.influence import Influence, without_infinities
from broomish.base.linear import LinearFit
from broomish.base.parameters import Likelihood
from broomish.core.arrays import Array, weigh
from broomish.linalg.matrix import Dense
from broomish.models.glm.families import Family
from broomish.models.glm.irls import IRLS, Point


@dataclass(frozen=True, eq=False)
class GLMFit(LinearFit):
    irls: IRLS
    point: Point
    working_weights: Array
    has_intercept: bool

    @property
    def family(self) -> Family:
        return self.irls.family

    @property
    def hat_weights(self) -> Array:
        return self.working_weights

    @property
    def linear(self) -> Array:
        return self.point.eta

    @property
    def means(self) -> Array:
        return self.point.mu

    @property
    def deviance(self) -> float:
        return self.point.deviance

    @property
    def working_residuals(self) -> Array:
        return (self.observed - self.means) / self.family.slope(self.linear)

    @cached_property
    def deviance_residuals(self) -> Array:
        residuals = self.family.distribution.resid_dev(self.observed, self.means)
        return weigh(residuals, self.prior_weights)

    @property
    def pearson_residuals(self) -> Array:
        spread = np.sqrt(self.family.distribution.variance(self.means))
        return weigh((self.observed - self.means) / spread, self.prior_weights)

    @cached_property
    def dispersion(self) -> float:
        if self.family.has_fixed_dispersion:
            return 1.0
        pearson = float(np.sum(self.working_weights * self.working_residuals**2))
        return pearson / self.df_residual if self.df_residual else math.nan

    @property
    def scale(self) -> float:
        return math.sqrt(self.dispersion)

    @property
    def test_df(self) -> float:
        """The degrees of freedom of a coefficient's t statistic; infinite for a z statistic."""
        return math.inf if self.family.has_fixed_dispersion else self.df_residual

    @cached_property
    def likelihood(self) -> Likelihood:
        (y, weights, trials), family = self.irls.outcome, self.family
        value = family.log_likelihood(y, self.means, weights, trials, self.deviance)
        if family.has_scale_parameter and self.df_residual == 0:
            value = math.inf  # as for lm, rather than rounding noise
        has_extra = family.has_scale_parameter or family.family.startswith("quasi")
        return Likelihood(value, self.rank + has_extra, len(y))

    @cached_property
    def null_deviance(self) -> float:
        """Of the intercept alone if the model has one, and else of a linear predictor of 0."""
        y, weights, ones = self.observed, self.prior_weights, np.ones(len(self.observed))
        if not self.has_intercept:
            with np.errstate(all="ignore"):
                means = self.family.mean(0 * ones if self.offset is None else self.offset)
                return self.family.deviance(y, means, weights)
        if self.offset is not None:
            return self.irls.fit(Dense(ones[None]), eta=self.linear).point.deviance
        return self.family.deviance(y, ones * np.average(y, weights=weights), weights)

    def with_columns(self, x: Array) -> GLMFit:
        result = self.irls.fit(matrix := Dense(x))
        fitted: dict[str, Any] = {
            k: getattr(result, k) for k in ("coefficients", "factor", "point")
        }
        return replace(self, matrix=matrix, working_weights=result.weights, **fitted)

    @property
    def df_null(self) -> int:
        return self.nobs - self.has_intercept

    def glance_row(self) -> dict[str, Any]:
        return {
            "null.deviance": self.null_deviance,
            "df.null": self.df_null,
            **self.likelihood.glance_columns(),
            "deviance": self.deviance,
            "df.residual": self.df_residual,
            "nobs": self.nobs,
        }


@dataclass(frozen=True)
class GLMInfluence(Influence):
    fit: GLMFit
    has_normal_errors = False

    @np.errstate(all="ignore")
    def studentized(self) -> Array:
        """The signed root of about how far the deviance drops without the row (Williams 1987)."""
        fit, residuals = self.fit, self.fit.deviance_residuals
        drop = residuals**2 + self.hat * fit.pearson_residuals**2 / self.one_minus_hat
        scale = 1 if fit.family.family in ("binomial", "poisson") else self.sigma
        return without_infinities(np.sign(residuals) * np.sqrt(drop) / scale)
