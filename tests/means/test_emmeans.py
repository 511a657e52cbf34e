"""Marginal means: what R cannot check, which is refusals, other inputs and R's own faults."""

import contextlib
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import broomish as br
from tests.inputs.test_wrong_arguments import WRONG
from tests.support import refuses, warns


@pytest.fixture
def m(d):
    return br.lm("y ~ g + flag + x", d)


@pytest.mark.parametrize(
    ("call", "fragments"),
    [
        (lambda m: br.emmeans(m, "gg"), ["'gg'", "Did you mean 'g'"]),
        (lambda m: br.emmeans(m, "~ g - x"), ["Join the predictors"]),
        (lambda m: br.emmeans(m, "g", at={"g": "z"}), ["'z'", "'a', 'B', 'c'"]),
        (lambda m: br.emmeans(m, "g", at={"x": "2"}), ["'x'", "finite numbers"]),
        (lambda m: br.emmeans(m, "g", at={"k": 2}), ["at names 'k'"]),
        (lambda m: br.emmeans(m, "g", levle=0.9), ["no argument 'levle'", "'level'"]),
        (lambda m: br.emmeans(m, "g", cov_reduce="g ~ x"), ["must predict a covariate"]),
        (lambda m: br.emmeans(m, "g", at={"x": np.arange(10**6)}), ["reference grid", "limit"]),
        (lambda m: br.pairs(br.emmeans(m, "x", at={"x": np.arange(700)})), ["all pairs", "limit"]),
        (lambda m: br.emtrends(m, "flag", var="g"), ["numeric covariate"]),
        (lambda m: br.pairs(br.emmeans(m, "x")), ["two or more means"]),
        (lambda m: br.pairs(br.emmeans(m, "g"), by="g"), ["no means to contrast"]),
        (lambda m: br.contrast(br.emmeans(m, "g"), {"c": [1, -1]}), ["each of the 3 means"]),
        (lambda m: br.contrast(br.emmeans(m, "g"), "trt.vs.ctrl", ref=0), ["counted from 1"]),
        (lambda m: br.contrast(br.emmeans(m, "g"), "eff", ref=1), ["ref names a control"]),
        (lambda m: br.pairs(m), ["pairs() does not support LinearModel"]),
        (lambda m: br.emmeans(m.results, "g"), ["no formula"]),
    ],
)
def test_bad_input_is_refused(m, call, fragments):
    with refuses(*fragments):
        call(m)


def test_a_term_of_the_rows_order_is_refused(d):
    with refuses("rank(x) depends on the other rows"):
        br.emmeans(br.lm("y ~ g + rank(x)", d), "g")


def test_averaging_over_an_interaction_warns(d):
    with warns("'g' interacts with 'flag'", "~ g | flag"):
        br.emmeans(br.lm("y ~ g * flag", d), "g")


def test_tukeys_method_gives_way_where_it_does_not_apply(m):
    with warns("only for one set of all pairs"):
        assert "sidak method" in repr(br.emmeans(m, "g", adjust="tukey"))


@pytest.mark.parametrize(
    ("response", "inverse"),
    [
        ("log(y, 10)", lambda v: 10**v),
        ("I(log(y))", np.exp),
        ("log(y - 0.25)", lambda v: np.exp(v) + 0.25),
        ("log(y) * 100", lambda v: np.exp(v / 100)),
        ("I(1/y)", np.reciprocal),
        ("asin(sqrt(y/200))", lambda v: np.sin(v) ** 2),
    ],
)
def test_a_response_is_transformed_back_however_it_is_written(d, response, inverse):
    means = br.emmeans(br.lm(f"{response} ~ g", d), "g")
    linear, back = means.table, br.summary(means, type="response").table
    np.testing.assert_allclose(back["response"], inverse(linear["emmean"]))
    slopes = (inverse(linear["emmean"] + 1e-8) - inverse(linear["emmean"] - 1e-8)) / 2e-8
    np.testing.assert_allclose(back["SE"], linear["SE"] * abs(slopes), rtol=1e-5)
    assert (back["lower.CL"] < back["upper.CL"]).all()


@pytest.mark.parametrize(
    "response",
    [
        "I(y^2)",
        "log(y, 3)",
        "rank(y)",
        "scale(y)",
        "log(log(y))",
        "1/sqrt(y)",
        "-1/y",
        "log(y) + 1",
    ],
)
def test_a_transformation_with_no_known_inverse_is_not_taken_for_none(d, response):
    with refuses("cannot be undone"):
        br.emmeans(br.lm(f"{response} ~ g", d), "g", type="response")


def test_comparisons_with_a_control_follow_dunnetts_distribution(d):
    groups = [d.loc[d["g"] == level, "y"] for level in ("a", "B", "c")]
    expected = stats.dunnett(*groups[1:], control=groups[0], random_state=1)
    means = br.emmeans(br.lm("y ~ g", d), "g")
    for options in ({}, {"adjust": "dunnett"}):
        ours = br.tidy(br.contrast(means, "trt.vs.ctrl", **options))
        np.testing.assert_allclose(ours["adj.p.value"], expected.pvalue, atol=5e-4)


def test_the_multivariate_t_of_all_pairs_is_tukeys():
    means = br.emmeans(br.lm("count ~ spray", br.data("InsectSprays")), "spray")
    exact, simulated = (br.pairs(means, adjust=own, infer=True).table for own in ("tukey", "mvt"))
    np.testing.assert_allclose(simulated["p.value"], exact["p.value"], atol=3e-4)
    np.testing.assert_allclose(simulated["upper.CL"], exact["upper.CL"], atol=3e-3)


def test_means_that_the_model_makes_equal_have_no_test(d):
    slopes = br.emtrends(br.lm("y ~ g + log(x)", d), "g", var="x")
    table = br.pairs(slopes).table
    assert (table[["estimate", "SE"]] == 0).all(axis=None)
    assert table["p.value"].isna().all()


@pytest.mark.parametrize("scale", [1e-6, 1, 1e7])
def test_estimability_does_not_depend_on_units(d, scale):
    d = d.assign(x=np.where(d["g"] == "c", 3.0, d["x"]) * scale)
    slopes = br.emtrends(br.lm("y ~ g * x", d), "g", var="x")
    assert slopes.table["x.trend"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("fit", "ours", "theirs"),
    [
        ("ols", "log(y) ~ g * x + factor(w) + flag", "np.log(y) ~ g * x + C(w) + flag"),
        ("poisson", "k ~ g + log(x)", "k ~ g + np.log(x)"),
    ],
)
@pytest.mark.filterwarnings("ignore::broomish.BroomishWarning")
def test_statsmodels_results_give_the_same_means(d, fit, ours, theirs):
    d = d.assign(g=pd.Categorical(d["g"], ["c", "a", "B"]), x=d["x"].mask(d.index == 3))
    model = br.lm(ours, d) if fit == "ols" else br.glm(ours, fit, d)
    results = getattr(smf, fit)(theirs, d).fit(**({} if fit == "ols" else {"disp": 0}))
    tables = (br.emmeans(own, "g", type="response").table for own in (results, model))
    pd.testing.assert_frame_equal(*tables)


def test_dates_and_odd_names_are_predictors_too(d):
    d = d.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(d["k"], "D"))
    d = d.rename(columns={"g": "the group"})
    by_date = br.emmeans(
        br.lm("y ~ `the group` + day", d), "~ `the group`", at={"day": d["day"][:1]}
    )
    by_count = br.emmeans(br.lm("y ~ `the group` + k", d), "the group", at={"k": d["k"][:1]})
    pd.testing.assert_frame_equal(by_date.table, by_count.table)


def test_results_pickle_and_keep_nothing_of_the_data(m):
    both = br.emmeans(m, "pairwise ~ g")
    assert repr(pickle.loads(pickle.dumps(both))) == repr(both)
    assert repr(both.emmeans.pairs()) == repr(both.contrasts)


def test_an_interval_that_passes_zero_on_the_inverse_scale_has_no_upper_end():
    model = br.glm("y ~ 1", "Gamma", {"y": [0.1, 1, 30]})
    (row,) = br.emmeans(model, "~ 1", type="response").table.to_dict("records")
    assert 0 < row["lower.CL"] < row["response"] < row["upper.CL"] == np.inf


@pytest.mark.filterwarnings("ignore::broomish.BroomishWarning")
@pytest.mark.parametrize(
    "option",
    [
        "method",
        "interaction",
        "simple",
        "ref",
        "reverse",
        "include",
        "exclude",
        "scale",
        "offset",
        "enhance_levels",
        "combine",
        "infer",
        "level",
        "adjust",
        "by",
        "type",
        "df",
        "null",
        "delta",
        "side",
    ],
)
def test_any_value_of_an_option_gives_an_answer_or_our_error(m, option):
    means = br.emmeans(m, "~ g | flag")
    for value in WRONG:
        with contextlib.suppress(br.BroomishError):
            repr(br.contrast(means, **{"method": "trt.vs.ctrl", "adjust": "sidak", option: value}))


@pytest.mark.parametrize("options", [{"null": 2}, {"delta": 2}, {"adj": "none"}, {"sid": ">"}])
def test_options_reach_the_contrasts_however_they_are_asked_for(m, options):
    plain, means = br.emmeans(m, "pairwise ~ g").contrasts, br.emmeans(m, "g")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of Tukey's method, in a one-sided test
        asked = br.emmeans(m, "pairwise ~ g", **options).contrasts
        assert repr(asked) == repr(br.pairs(means, **options)) != repr(plain)


@pytest.mark.parametrize("labelled", [dict, pd.Series])
def test_coefficients_with_labels_go_by_them(m, labelled):
    means = br.emmeans(m, "g")
    by_label = br.contrast(means, {"k": labelled({"c": 1, "a": -1})})
    assert by_label["estimate"].item() == br.contrast(means, {"k": [-1, 0, 1]})["estimate"].item()
    with refuses("no level 'z'"):
        br.contrast(means, {"k": labelled({"z": 1, "a": -1})})
