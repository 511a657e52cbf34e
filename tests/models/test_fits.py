import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.regression.linear_model import OLSResults

import broomish as br
from tests.support import assert_same_fit, refuses, warns


def test_lm_delegates_to_statsmodels_ols(mtcars, monkeypatch):
    shapes, fit = [], sm.OLS.fit
    monkeypatch.setattr(sm.OLS, "fit", lambda self: shapes.append(self.exog.shape) or fit(self))
    br.lm("mpg ~ wt + hp", mtcars)
    assert shapes == [(4, 3)]


def test_results_do_what_statsmodels_own_would(mtcars):
    ours = br.lm("mpg ~ wt + hp", mtcars, weights="carb").results
    theirs = smf.wls("mpg ~ wt + hp", mtcars, weights=mtcars["carb"]).fit()
    for name in ("rsquared", "fvalue", "llf", "resid", "HC3_se", "condition_number", "pvalues"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), err_msg=name)
    assert ours.t_test("wt = -3").pvalue == pytest.approx(theirs.t_test("wt = -3").pvalue)
    logit = br.glm("am ~ wt", "binomial", mtcars)
    np.testing.assert_allclose(logit.results.predict(), br.fitted(logit))
    assert logit.results.llf == pytest.approx(br.logLik(logit))


def test_a_polynomial_of_degree_five_is_recovered():
    x = np.arange(21.0)
    model = br.lm("y ~ poly(x, 5, raw = TRUE)", {"x": x, "y": np.polyval(np.ones(6), x)})
    np.testing.assert_allclose(br.coef(model), 1, rtol=1e-8)
    with warns("perfect fit"):
        br.summary(model)


def test_only_rows_that_an_aliased_fit_cannot_estimate_warn(mtcars):
    model = br.lm("mpg ~ factor(cyl) * factor(gear)", mtcars)
    pd.testing.assert_series_equal(br.predict(model, mtcars), br.fitted(model))
    with warns("cannot estimate the rows 1 of"):
        br.predict(model, {"cyl": [4, 8], "gear": 4})


def test_new_rows_under_weights_and_vector_offsets(mtcars):
    with warns("weight 1"):
        br.predict(br.lm("mpg ~ wt", mtcars, weights="hp"), {"wt": 3}, "prediction")
    with refuses("offset is a vector"):
        br.predict(br.lm("mpg ~ wt", mtcars, offset=mtcars["am"]), mtcars)


def test_the_call_names_the_callers_variables(mtcars):
    cars, w = mtcars.head(20), np.ones(20)
    assert "lm(formula = mpg ~ wt, data = cars, weights = w)" in str(
        br.lm("mpg~wt", cars, weights=w)
    )
    assert "data = data)" in str(br.lm("mpg ~ wt", mtcars.head(20)))


def test_update_can_remove_an_argument_or_a_factor_with_contrasts(d):
    model = br.lm("y ~ x + g", d, weights="w", contrasts={"g": "contr.sum"})
    assert_same_fit(br.update(model, ". ~ . - g", weights=None), br.lm("y ~ x", d))
    assert_same_fit(br.update(model, "~ x", data=d.head(9)), br.lm("y ~ x", d.head(9), weights="w"))


def test_a_term_in_parentheses_survives_update(d):
    assert br.formula(br.update(br.lm("y ~ (x > 20)", d), ". ~ . + k")) == "y ~ (x > 20) + k"


@pytest.mark.parametrize(
    ("member", "columns"),
    [("bse", ["std.error"]), ("tvalues", ["statistic"]), ("pvalues", ["p.value"])],
)
def test_the_tables_of_an_lm_read_statsmodels_results(mtcars, monkeypatch, member, columns):
    marked = property(lambda results: np.full(2, np.nan))
    monkeypatch.setattr(OLSResults, member, marked)
    model = br.lm("mpg ~ wt", mtcars)
    assert br.tidy(model)[columns].isna().all(axis=None)
    assert br.summary(model).coefficients.isna().any(axis=None)
    assert br.confint(model).isna().all(axis=None) == (member == "bse")


def test_a_group_is_the_same_fit_without_that_call(mtcars, monkeypatch):
    expected = br.lm("mpg ~ wt", mtcars[mtcars["am"] == 1])
    monkeypatch.setattr(sm.OLS, "fit", None)
    assert_same_fit(br.lm("mpg ~ wt", mtcars, by="am")[1], expected)


def test_a_robust_scale_that_collapses_warns():
    d = {"x": np.arange(10) / 7, "y": np.append(np.arange(8) / 3, [9, -4])}
    with warns("scale is essentially 0"):
        br.rlm("y ~ x", d, psi="hampel")
