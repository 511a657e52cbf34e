"""Least squares and M-estimation, by R's definitions: OLS, WLS and RLM."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np

from broomish.adapters.statsmodels.results import Adapted
from broomish.base.influence import Influence
from broomish.base.linear import LeastSquaresFit
from broomish.base.parameters import WITHOUT_P_VALUES, Likelihood
from broomish.base.prediction import LinearPredictor
from broomish.base.regression import Regression
from broomish.core.arrays import Array
from broomish.linalg.covariance import CorrectedFactor, CovarianceFactor
from broomish.models.rlm.reweighting import RobustFit, RobustInfluence


class AdaptedRegression(Adapted, Regression):
    @property
    def n_free(self) -> int:
        """The parameters that were estimated, which constraints and selection make fewer."""
        return round(len(self.source.endog) - self.results.df_resid)

    @property
    def has_intercept(self) -> bool:
        """A constant column counts, unless its coefficient was held at 0."""
        column = self.source.data.const_idx
        return column is not None and bool(self.results.params[column] != 0)

    @property
    def has_plain_covariance(self) -> bool:
        return getattr(self.results, "cov_type", "nonrobust") in ("nonrobust", "fixed scale")

    @property
    def nobs(self) -> int:
        return self.linear_fit.nobs

    def _predictor(self, covariance: Array, df: float, *rest: Any) -> LinearPredictor:
        factor = CovarianceFactor(covariance, len(covariance))
        return LinearPredictor(self.estimates[: self.width], factor, self.nobs, 1, df, *rest)


class LeastSquares(AdaptedRegression):
    @property
    def case_weights(self) -> Array | None:
        return self._weights("weights") if type(self.source).__name__ == "WLS" else None

    @cached_property
    def linear_fit(self) -> LeastSquaresFit:
        covariance, weights = np.asarray(self.results.normalized_cov_params), self.case_weights
        factor = CovarianceFactor(covariance, self.n_free)
        correlation = covariance * factor.norms * factor.norms[:, None]
        if not 0 < factor.rank == len(covariance) or np.linalg.cond(correlation) > 1e4:
            factor = CorrectedFactor(covariance, factor.rank, self.matrix, weights)
        estimates, rss = np.asarray(self.results.params), float(self.results.ssr)
        return LeastSquaresFit(self.matrix, self.observed, None, weights, estimates, factor, rss)

    @cached_property
    def predictor(self) -> LinearPredictor:
        return self._predictor(self.covariance, self.test_df, None, self.linear_fit.scale)

    @property
    def likelihood(self) -> Likelihood:
        return self.linear_fit.normal_likelihood()

    @property
    def scores(self) -> Array:
        return self.linear_fit.scores

    @property
    def least_squares(self) -> LeastSquaresFit:
        return self.linear_fit

    def glance_row(self) -> dict[str, Any]:
        fit, results = self.linear_fit, self.results
        total = results.centered_tss if self.has_intercept else results.uncentered_tss
        overall = fit.overall(total - fit.rss, self.has_intercept)
        if overall.df and not self.has_plain_covariance:
            overall = overall._replace(
                statistic=float(results.fvalue), p_value=float(results.f_pvalue)
            )
        return fit.glance_row(overall)


class Robust(AdaptedRegression):
    reports = WITHOUT_P_VALUES

    @cached_property
    def linear_fit(self) -> RobustFit:
        results, history = self.results, self.results.fit_history
        robustness = np.asarray(results.weights, dtype=float)
        unscaled = np.asarray(results.normalized_cov_params)
        factor = CorrectedFactor(unscaled, self.n_free, self.matrix, robustness)
        # statsmodels keeps no flag, so judge by its last step.
        steps = history.get("params", [])[-2:]
        converged = len(steps) < 2 or bool(np.allclose(steps[0], steps[1], rtol=1e-4, atol=1e-8))
        return RobustFit(
            *(self.matrix, self.observed, None, None, np.asarray(results.params), factor),
            *(robustness, float(results.scale), converged, history["iteration"]),
        )

    @cached_property
    def predictor(self) -> LinearPredictor:
        # MASS scales its predictions by s alone, and statsmodels keeps the matrix for that.
        scale, unscaled = float(self.results.scale), np.asarray(self.results.normalized_cov_params)
        return self._predictor(scale**2 * unscaled, math.inf, None, scale)

    @property
    def likelihood(self) -> Likelihood:
        return self.linear_fit.normal_likelihood()

    @property
    def influence(self) -> Influence:
        return RobustInfluence(self.linear_fit)

    def glance_row(self) -> dict[str, Any]:
        return self.linear_fit.glance_row()
