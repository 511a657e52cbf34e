"""`m.results`: the fit as statsmodels' GLM results. Loaded on first use."""

from __future__ import annotations

import copy
import math
import warnings
from typing import Any

import pandas as pd
from statsmodels.genmod import generalized_linear_model as generalized

from broomish.models.glm.fit import GLMFit
from broomish.models.interop import endog_and_exog, without_formula
from broomish.models.regression import RegressionModel


def glm_results(ours: RegressionModel, fit: GLMFit, steps: int, converged: bool) -> Any:
    rows = fit.carrying_weight
    y, x = endog_and_exog(ours, fit.observed, rows)
    given = fit.offset, fit.prior_weights, fit.irls.outcome.trials
    offset, weights, trials = (None if values is None else values[rows].copy() for values in given)
    if fit.family.is_binomial and weights is not None and (y % 1 > 0).any():
        # Only as two columns of counts do proportions get the binomial likelihood.
        trials = weights if trials is None else trials
        y = pd.DataFrame({"successes": y * trials, "failures": (1 - y) * trials})
        weights = weights / trials
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", generalized.DomainWarning)  # R allows these links
        family = copy.deepcopy(fit.family.distribution)
        model = without_formula(generalized.GLM(y, x, family, offset=offset, var_weights=weights))
    model.df_model, model.df_resid = float(fit.rank - 1), float(fit.df_residual)
    model.scale = fit.dispersion
    model.scaletype = None if fit.family.has_fixed_dispersion else "X2"
    model.mu, model.weights = fit.means[rows].copy(), fit.working_weights[rows].copy()
    estimates = fit.coefficients[fit.factor.kept], fit.factor.unscaled_covariance()
    uses_t = math.isfinite(fit.test_df)
    results = generalized.GLMResults(model, *estimates, fit.dispersion, use_t=uses_t)
    results.method, results.converged = "IRLS", converged
    results.fit_history, results.mle_settings = {"iteration": steps}, {"optimizer": "IRLS"}
    return generalized.GLMResultsWrapper(results)
