"""`m.results`: a fit as statsmodels' own results, holding our estimates and the full data.

Aliased columns and rows of zero weight are left out, since statsmodels would count them.
"""

from __future__ import annotations

import copy
import warnings
from typing import Any

import numpy as np
import pandas as pd

from broomish.errors import BroomishError
from broomish.models.model import Model, less_offset, weigh
from broomish.numerals import Array


def regression_results(fit: Model) -> Any:
    from statsmodels.regression import linear_model

    rows = fit.carrying_weight
    y, x = _data(fit, less_offset(fit.observed, fit.frame), rows)
    has_constant = fit.design.terms.has_intercept
    if fit.prior is None:
        model = linear_model.OLS(y, x, hasconst=has_constant)
    else:
        model = linear_model.WLS(y, x, weights=fit.prior[rows], hasconst=has_constant)
    params, covariance = _estimates(fit)
    # What fit() would have left on the model, for robust covariances and the summary.
    model.rank, model.normalized_cov_params = fit.rank, covariance
    model.df_model, model.df_resid = float(fit.rank - has_constant), float(fit.residual_df)
    whitening = fit.solution.system.whitening[:, fit.solution.system.kept]
    model.pinv_wexog = whitening.T @ (whitening @ model.wexog.T)
    kind = linear_model.OLSResults if fit.prior is None else linear_model.RegressionResults
    return linear_model.RegressionResultsWrapper(kind(model, params, covariance))


def robust_results(fit: Model, norm: Any, robustness: Array, steps: int) -> Any:
    from statsmodels.robust import robust_linear_model as robust

    y, x = _data(fit, less_offset(fit.observed, fit.frame), slice(None))
    root = weigh(np.ones(len(y)), fit.prior)
    model = robust.RLM(y * root, x.mul(root, axis=0), M=copy.copy(norm))
    params, model.normalized_cov_params = _estimates(fit)
    model.cov, model.weights, model.scale = "H1", robustness.copy(), fit.scale
    model.df_model, model.df_resid = float(fit.rank - 1), float(len(y) - fit.rank)
    results = robust.RLMResults(model, params, model.normalized_cov_params, fit.scale)
    results.cov_params_default = results._cache["bcov_scaled"] = fit.covariance
    results.fit_history = {"iteration": steps}
    scale = fit.request.settings["scale_est"]
    results.fit_options = {"cov": "H1", "scale_est": scale, "norm": type(norm).__name__}
    return robust.RLMResultsWrapper(results)


def glm_results(fit: Model, family: Any, steps: int, converged: bool) -> Any:
    from statsmodels.genmod import generalized_linear_model as generalized

    rows = fit.carrying_weight
    y, x = _data(fit, fit.observed, rows)
    offset, weights = (None if v is None else v[rows].copy() for v in (fit.frame.offset, fit.prior))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", generalized.DomainWarning)  # R allows these links
        model = generalized.GLM(y, x, copy.deepcopy(family), offset=offset, var_weights=weights)
    model.df_model, model.df_resid = float(fit.rank - 1), float(fit.residual_df)
    model.scale = model.scaletype = fit.dispersion
    model.mu = fit.means[rows].copy()
    model.weights = np.array(fit.hat_system[1])[rows]
    uses_t = bool(np.isfinite(fit.test_df))
    results = generalized.GLMResults(model, *_estimates(fit), fit.dispersion, use_t=uses_t)
    results.method, results.converged = "IRLS", converged
    results.fit_history, results.mle_settings = {"iteration": steps}, {"optimizer": "IRLS"}
    return generalized.GLMResultsWrapper(results)


def _data(fit: Model, y: Array, rows: slice | Array) -> tuple[pd.Series, pd.DataFrame]:
    kept = fit.solution.system.kept
    if len(kept) == 0:
        raise BroomishError("statsmodels cannot hold a model that has no coefficients.")
    labels = fit.frame.labels(fit.frame.rows)[rows]
    x = fit.kept_columns().T[rows]
    return (
        pd.Series(y[rows], labels, name=fit.frame.terms.response.name, copy=True),
        pd.DataFrame(x, labels, [fit.design.names[j] for j in kept]),
    )


def _estimates(fit: Model) -> tuple[Array, Array]:
    solution = fit.solution
    return solution.coefficients[solution.system.kept], solution.unscaled_covariance.copy()
