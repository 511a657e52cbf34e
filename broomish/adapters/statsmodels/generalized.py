"""Generalized linear models, by R's definitions: GLM, Logit, Probit and Poisson."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from statsmodels.genmod import families as sm

from broomish.adapters.statsmodels.regression import AdaptedRegression
from broomish.base.influence import Influence
from broomish.base.linear import normal_likelihood
from broomish.base.parameters import Likelihood
from broomish.base.prediction import LinearPredictor
from broomish.core.arrays import Array
from broomish.linalg.covariance import CorrectedFactor
from broomish.linalg.qr import Factorization
from broomish.models.glm.families import KINDS, LINKS, Family
from broomish.models.glm.fit import GLMFit, GLMInfluence
from broomish.models.glm.irls import DEFAULT_MAXIT, IRLS
from broomish.models.glm.outcome import Outcome

_DISCRETE = {
    "Logit": ("binomial", "logit"),
    "Probit": ("binomial", "probit"),
    "Poisson": ("poisson", "log"),
}


def family_of_model(model: Any, is_quasi: bool = False) -> Family:
    if (name := type(model).__name__) in _DISCRETE:
        return Family.named(*_DISCRETE[name])
    return family_of(model.family, is_quasi)


def family_of(distribution: Any, is_quasi: bool = False) -> Family:
    """R's family for one of statsmodels'."""
    link = next(
        (name for name, known in LINKS.items() if type(distribution.link) is known),
        type(distribution.link).__name__.lower(),
    )
    for name, known in KINDS.items():
        if type(distribution) in known.distribution.__mro__:
            # A fresh one, since a fitted binomial family has absorbed the numbers of trials.
            fresh = known.distribution(distribution.link, check_link=False)
            return Family(
                "quasi" * (is_quasi and name in ("binomial", "poisson")) + name, link, fresh
            )
    is_negative_binomial = isinstance(distribution, sm.NegativeBinomial)
    name = "negative.binomial" if is_negative_binomial else type(distribution).__name__
    return Family(name, link, distribution)


@dataclass(frozen=True, eq=False)
class _Fit(GLMFit):
    """A fit whose dispersion is settled, and each of whose rows may stand for several."""

    given_dispersion: float
    frequencies: Array | None

    @property
    def dispersion(self) -> float:
        return self.given_dispersion

    @cached_property
    def nobs(self) -> int:
        return super().nobs if self.frequencies is None else round(self.frequencies.sum())

    @cached_property
    def likelihood(self) -> Likelihood:
        plain = super().likelihood
        if self.frequencies is None:
            return plain
        if self.family.family != "gaussian":
            return plain._replace(n=self.nobs)
        counts = self.frequencies[self.carrying_weight]
        weights = np.asarray(self.prior_weights)[self.carrying_weight] / counts
        return normal_likelihood(self.deviance, self.nobs, counts @ np.log(weights), self.rank)


class Generalized(AdaptedRegression):
    @cached_property
    def family(self) -> Family:
        return family_of_model(self.results.model, is_quasi=self.results.scale != 1)

    @property
    def test_df(self) -> float:
        """R tests with t wherever the dispersion was estimated."""
        is_given = isinstance(getattr(self.results.model, "scaletype", None), float | int)
        if self.has_plain_covariance and not (is_given or self.family.has_fixed_dispersion):
            return self.results.df_resid
        return super().test_df

    @cached_property
    def case_weights(self) -> Array | None:
        return self._weights("var_weights", "freq_weights", "n_trials")

    @property
    def n_free(self) -> int:
        frequencies = self._weights("freq_weights")
        n = len(self.source.endog) if frequencies is None else frequencies.sum()
        return round(n - self.results.df_resid)

    @cached_property
    def linear_fit(self) -> GLMFit:
        y, weights, trials = self.observed, self.case_weights, self._weights("n_trials")
        if trials is None and self.family.is_binomial:
            trials = self._weights("var_weights")
        irls = IRLS(self.family, Outcome(y, weights, trials), self.offset, DEFAULT_MAXIT, 1e-8)
        estimates = self.estimates[: self.width]
        with np.errstate(all="ignore"):
            point = irls.move(self.matrix, estimates)
        working = irls.working_weights(point, self.family.slope(point.eta))
        return _Fit(
            *(self.matrix, y, irls.offset, weights, estimates, self._factor(working)),
            *(irls, point, working, self.has_intercept),
            *(float(self.results.scale), self._weights("freq_weights")),
        )

    def _factor(self, weights: Array) -> Factorization:
        # A robust covariance can have too low a rank, and a constrained fit has no other.
        unscaled = np.asarray(self.results.normalized_cov_params, dtype=float)
        covariance = unscaled if np.isfinite(unscaled).all() else self.covariance
        return CorrectedFactor(
            covariance[: self.width, : self.width], self.n_free, self.matrix, weights
        )

    @cached_property
    def predictor(self) -> LinearPredictor:
        return self._predictor(self.covariance[: self.width, : self.width], math.inf, self.family)

    @property
    def coeftest_df(self) -> float:
        return math.inf

    @property
    def likelihood(self) -> Likelihood:
        return self.linear_fit.likelihood

    @property
    def influence(self) -> Influence:
        return GLMInfluence(self.linear_fit)

    @property
    def scores(self) -> Array:
        if self._weights("freq_weights") is not None:
            raise self.lacks("scores for each case, under frequency weights")
        return self.linear_fit.scores

    def glance_row(self) -> dict[str, Any]:
        return self.linear_fit.glance_row()
