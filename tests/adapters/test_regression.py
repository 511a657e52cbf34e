"""statsmodels' own results, against our fits of the same models, which are held against R."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf

import broomish as br
from tests.support import refuses

ENGINES = ["patsy", "formulaic"] if hasattr(statsmodels.formula, "options") else [None]
GAMMA = sm.families.Gamma(sm.families.links.Log())
TIGHT = {"epsilon": 1e-14, "maxit": 99}
PAIRS = {
    "ols": lambda d: (smf.ols("y ~ C(w) + np.log(x)", d).fit(), br.lm("y ~ factor(w) + log(x)", d)),
    "wls": lambda d: (smf.wls("y ~ x", d, weights=d["w"]).fit(), br.lm("y ~ x", d, weights="w")),
    "origin": lambda d: (smf.ols("y ~ 0 + C(w)", d).fit(), br.lm("y ~ 0 + factor(w)", d)),
    "logit": lambda d: (
        smf.logit("hit ~ x", d).fit(disp=0),
        br.glm("hit ~ x", "binomial", d, **TIGHT),
    ),
    "poisson": lambda d: (
        smf.poisson("k ~ x", d, exposure=d["w"]).fit(disp=0),
        br.glm("k ~ x", "poisson", d, offset="log(w)", **TIGHT),
    ),
    "gamma": lambda d: (
        smf.glm("y ~ x", d, family=GAMMA, var_weights=d["w"]).fit(tol=1e-13),
        br.glm("y ~ x", br.Gamma("log"), d, weights="w", **TIGHT),
    ),
    "arrays": lambda d: (
        sm.OLS(d["y"], sm.add_constant(d[["x", "k"]])).fit(),
        br.lm("y ~ x + k", d),
    ),
}


@pytest.fixture(params=ENGINES)
def data(request, d, monkeypatch):
    if request.param:
        monkeypatch.setattr(statsmodels.formula.options, "formula_engine", request.param)
    return d.assign(hit=d["flag"].astype(int)).set_axis(d.index + 5)


def assert_same(actual, expected):
    pd.testing.assert_frame_equal(
        actual, expected, rtol=1e-5, check_dtype=False, check_categorical=False
    )


@pytest.mark.parametrize("name", PAIRS)
def test_tables_are_brooms(data, name):
    theirs, ours = PAIRS[name](data)
    assert_same(br.tidy(theirs), br.tidy(ours))
    assert_same(br.glance(theirs), br.glance(ours))
    actual, expected = (br.augment(model, se_fit=True) for model in (theirs, ours))
    assert list(actual) == list(expected)
    assert_same(actual.filter(regex=r"^\."), expected.filter(regex=r"^\."))
    assert_same(br.augment(theirs, data=data), br.augment(ours, data=data))
    if name != "poisson":
        new = data.head(4).assign(x=[1, np.nan, 3, 4])
        assert_same(*(br.augment(model, newdata=new, se_fit=True) for model in (theirs, ours)))


def test_probit_and_two_column_responses_use_rs_definitions(data):
    probit = smf.probit("hit ~ x", data).fit(disp=0)
    expected = br.hatvalues(br.glm("hit ~ x", br.binomial("probit"), data, **TIGHT))
    np.testing.assert_allclose(br.augment(probit)[".hat"], expected, rtol=1e-6)
    np.testing.assert_array_equal(br.tidy(probit)["std.error"], probit.bse)
    pairs = smf.glm("k + w ~ x", data, family=sm.families.Binomial()).fit()
    assert_same(br.glance(pairs), br.glance(br.glm("cbind(k, w) ~ x", "binomial", data)))


def test_the_users_estimates_and_covariance_are_untouched(data):
    robust = smf.rlm("y ~ x", data).fit()
    clustered = smf.ols("y ~ x", data).fit(
        cov_type="cluster", cov_kwds={"groups": data["k"] % 7}, use_t=True
    )
    for results in (robust, clustered, smf.ols("y ~ x", data).fit(cov_type="HC3")):
        table = br.tidy(results, conf_int=True)
        np.testing.assert_array_equal(
            table[["estimate", "std.error"]].T, [results.params, results.bse]
        )
        np.testing.assert_allclose(table[["conf.low", "conf.high"]], results.conf_int())
        np.testing.assert_allclose(br.augment(results)[".fitted"], results.fittedvalues)
    assert "p.value" not in br.tidy(robust)
    assert br.glance(robust)[["sigma", "converged"]].iloc[0].tolist() == [robust.scale, True]
    assert br.glance(clustered)["statistic"].item() == clustered.fvalue


def test_names_are_in_rs_style(data):
    data = data.rename(columns={"k": "a b"}).assign(g=data["g"].str.lower())
    results = smf.ols("y ~ g * x + flag + I(x**2) + Q('a b')", data).fit()
    expected = {"(Intercept)", "gb", "gc", "x", "gb:x", "gc:x", "I(x^2)", "`a b`"}
    assert set(br.tidy(results)["term"]) - {"flag", "flagTRUE"} == expected


def test_dropped_rows_keep_their_labels(data):
    data.loc[[6, 9], "x"] = np.nan
    rows, expected = br.augment(smf.ols("y ~ x", data).fit()), br.augment(br.lm("y ~ x", data))
    assert_same(rows, expected)


def test_other_results_and_unknown_subclasses_are_refused(data):
    class Mine(sm.OLS):
        pass

    with refuses("RecursiveLS", "OLS, WLS, GLS", "@tidy.register"):
        br.tidy(sm.RecursiveLS(data["y"].to_numpy(), data[["x"]].to_numpy()).fit())
    with refuses("of Mine"):
        br.glance(Mine(data["y"], data[["x"]]).fit())
    with refuses("newdata"):
        br.augment(smf.ols("y ~ g", data).fit(), newdata={"g": "new"})
    with refuses("Several responses"):
        br.tidy(sm.OLS(data[["y", "k"]], data[["x"]]).fit())


def test_a_name_is_rs_or_is_untouched(data):
    formula = "y ~ C(w, levels=[3, 1, 2]) + C(g, Poly) + bs(x, df=3) + np.sqrt((k + 1) * 2)"
    results = smf.ols(formula, data).fit()
    levels = "factor(w, levels = c(3, 1, 2))"
    assert set(br.tidy(results)["term"]) == {
        *("(Intercept)", f"{levels}1", f"{levels}2", "factor(g).L", "factor(g).Q"),
        *(f"bs(x, df = 3){j}" for j in "123"),
        "sqrt((k + 1) * 2)",
    }
    rows = br.augment(results)
    assert {levels, "factor(g)", "bs(x, df = 3)3"} < set(rows)
    assert list(rows["factor(g)"]) == list(data["g"])
    for right in ("pd.cut(x, [0, 20, 99])", "C(g, Sum)", "np.power(x, 2)"):
        results = smf.ols(f"y ~ {right}", data).fit()
        assert list(br.tidy(results)["term"][1:]) == list(results.params.index[1:])
        assert right in br.augment(results)


def test_a_dispersion_that_was_given_is_tested_by_z(data):
    results = smf.glm("y ~ x", data, family=GAMMA).fit(scale=1.0)
    np.testing.assert_allclose(br.tidy(results)["p.value"], results.pvalues)


def test_a_repeated_index_with_a_missing_row(d):  # which formulaic cannot fit
    data = d.assign(x=d["x"].mask(d.index == 8)).set_axis([0, 1] * 20)
    results = smf.ols("y ~ x", data).fit()
    assert_same(br.augment(results, data=data), br.augment(br.lm("y ~ x", data), data=data))


def test_editing_the_frame_changes_nothing_or_is_named(data):
    plain, crossed = smf.ols("y ~ x + g", data).fit(), smf.ols("y ~ x:g", data).fit()
    before = br.augment(plain)
    assert {"x", "g"} < set(br.augment(crossed))
    data["x"], data["g"] = 0.0, "a"
    pd.testing.assert_frame_equal(br.augment(plain), before)
    with refuses("frame has changed"):
        br.augment(crossed)


def test_results_without_their_data(data):
    results, unread = (smf.ols("y ~ x", data).fit() for _ in range(2))
    before = br.tidy(results)
    results.remove_data(), unread.remove_data()
    pd.testing.assert_frame_equal(br.tidy(results), before)
    for verb, x in ((br.glance, results), (br.augment, results), (br.tidy, unread)):
        with refuses("remove_data()"):
            verb(x)


def test_the_results_of_our_own_models(mtcars):
    for formula, weights in (
        ("cbind(carb, 10 - carb) ~ wt", "gear"),
        ("carb/10 ~ wt", "10 + 0 * wt"),
    ):
        model = br.glm(formula, "binomial", mtcars, weights=weights)
        assert model.results.aic == pytest.approx(br.AIC(model))
        assert_same(br.glance(model.results), br.glance(model))
    model = br.lm("mpg ~ wt", mtcars)
    assert_same(*(br.augment(x, newdata=mtcars.head(3)) for x in (model.results, model)))
    with refuses("anova(m)"):
        sm.stats.anova_lm(model.results)
    with refuses("pass m itself"):
        br.augment(br.lm("mpg ~ log(wt)", mtcars).results, newdata=mtcars)


def test_a_covariance_function_is_given_the_results(mtcars):
    results = smf.ols("mpg ~ wt", mtcars).fit()
    own, ours = (br.tidy(results, vcov=f) for f in (lambda r: r.cov_HC3, br.vcovHC))
    pd.testing.assert_frame_equal(own, ours)


def test_a_robust_covariance_of_a_negative_binomial_is_refused(mtcars):
    with refuses("vcovHC() is not supported", "cov_type="):
        br.vcovHC(smf.negativebinomial("hp ~ wt", mtcars).fit(disp=0))
