"""`m.results`: the fit as statsmodels' OLS or WLS results. Loaded on first use."""

from __future__ import annotations

from typing import Any

from statsmodels.regression import linear_model

from broomish.models.interop import endog_and_exog, without_formula
from broomish.models.regression import RegressionModel


def regression_results(ours: RegressionModel) -> Any:
    fit = ours.least_squares
    rows, factor = fit.carrying_weight, fit.factor
    y, x = endog_and_exog(ours, fit.less_offset, rows)
    has_constant = ours.prepared.design.terms.has_intercept
    if fit.prior_weights is None:
        model = linear_model.OLS(y, x, hasconst=has_constant)
    else:
        model = linear_model.WLS(y, x, weights=fit.prior_weights[rows], hasconst=has_constant)
    # What fit() would have left on the model, for robust covariances and the summary.
    model.rank, model.normalized_cov_params = fit.rank, factor.unscaled_covariance()
    model.df_model, model.df_resid = float(fit.rank - has_constant), float(fit.df_residual)
    whitening = factor.whitening[:, factor.kept]
    model.pinv_wexog = whitening.T @ (whitening @ model.wexog.T)
    kind = linear_model.OLSResults if fit.prior_weights is None else linear_model.RegressionResults
    params = fit.coefficients[factor.kept]
    results = kind(without_formula(model), params, model.normalized_cov_params)
    return linear_model.RegressionResultsWrapper(results)
