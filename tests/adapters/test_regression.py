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


def test_other_results_are_refused_with_the_list(data):
    with refuses("QuantReg", "OLS, WLS, RLM, GLM, Logit, Probit, Poisson"):
        br.tidy(smf.quantreg("y ~ x", data).fit())
    with refuses("newdata"):
        br.augment(smf.ols("y ~ g", data).fit(), newdata={"g": "new"})
