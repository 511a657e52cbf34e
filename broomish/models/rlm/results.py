"""`m.results`: the fit as statsmodels' RLM results. Loaded on first use."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from statsmodels.robust import robust_linear_model as robust

from broomish.core.arrays import weigh
from broomish.models.interop import endog_and_exog, without_formula
from broomish.models.regression import RegressionModel
from broomish.models.rlm.reweighting import MEstimator, RobustFit


def robust_results(ours: RegressionModel, fit: RobustFit, estimator: MEstimator) -> Any:
    y, x = endog_and_exog(ours, fit.less_offset, slice(None))
    root = weigh(np.ones(len(y)), fit.prior_weights)
    model = without_formula(robust.RLM(y * root, x.mul(root, axis=0), M=copy.copy(estimator.norm)))
    model.normalized_cov_params = covariance = ours.predictor.factor.unscaled_covariance()
    model.cov, model.weights, model.scale = "H1", fit.robustness.copy(), fit.scale
    model.df_model, model.df_resid = float(fit.rank - 1), float(len(y) - fit.rank)
    results = robust.RLMResults(model, fit.coefficients.copy(), covariance, fit.scale)
    results.cov_params_default = results._cache["bcov_scaled"] = ours.parameters.covariance.copy()
    results.fit_history = {"iteration": fit.steps}
    results.fit_options = {
        "cov": "H1",
        "scale_est": estimator.scale_est,
        "norm": type(estimator.norm).__name__,
    }
    return robust.RLMResultsWrapper(results)
