"""aov and TukeyHSD: refusals, and the verbs that they share with lm."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import broomish as br
from broomish.probability.tukey import range_quantile, range_tail
from tests.support import refuses, warns

NPK = br.data("npk")


@pytest.mark.parametrize(
    ("formula", "options", "fragments"),
    [
        ("yield ~ N + Error(as.numeric(block))", {}, ["needs factors", "factor(as.numeric"]),
        ("yield ~ N * Error(block)", {}, ["just one Error()"]),
        ("yield ~ Error(block) + Error(P)", {}, ["just one Error()"]),
        ("yield ~ 0 + N + Error(block)", {}, ["without an intercept"]),
        ("yield ~ N + Error(block)", {"weights": "yield"}, ["not supported with Error()"]),
    ],
)
def test_a_bad_error_term_is_refused(formula, options, fragments):
    with refuses(*fragments):
        br.aov(formula, NPK, **options)


@pytest.mark.parametrize("verb", [br.glance, br.augment, br.TukeyHSD, br.confint, br.residuals])
def test_a_model_with_strata_points_to_what_it_has(verb):
    with refuses(f"{verb.__name__}() is not supported for aov() with Error()", "emmeans()"):
        verb(br.aov("yield ~ N + Error(block)", NPK))


def test_means_of_unbalanced_strata_are_refused():
    with refuses("balanced design"):
        br.emmeans(br.aov("yield ~ N + Error(block)", NPK[1:]), "N")


def test_a_model_with_strata_pickles():
    model = br.aov("yield ~ N * P + Error(block)", NPK)
    again = pickle.loads(pickle.dumps(model))
    assert repr(br.summary(again)["Within"]) == repr(br.summary(model)["Error: Within"])


def test_without_strata_it_is_an_lm(d):
    ours, plain = br.aov("y ~ g + x", d), br.lm("y ~ g + x", d)
    for verb in (br.augment, br.confint, lambda m: br.drop1(m).table):
        pd.testing.assert_frame_equal(verb(ours), verb(plain))
    assert repr(br.step(ours, trace=False)).startswith("Call:\n   aov(")


def test_a_table_for_each_group(d):
    groups, alone = br.aov("y ~ g", d, by="flag"), br.aov("y ~ g", d[d["flag"]])
    table = br.tidy(groups).query("flag").drop(columns="flag").reset_index(drop=True)
    pd.testing.assert_frame_equal(table, br.tidy(alone))
    assert repr(br.summary(groups)[True]) == repr(br.summary(alone))


def test_tukey_needs_a_factor_and_equal_weights(d):
    with refuses("levels of factors", "factor(x)"):
        br.TukeyHSD(br.aov("y ~ w", d))
    with refuses("Did you mean 'flag'"):
        br.TukeyHSD(br.aov("y ~ flag", d), "flagg")
    with refuses("no weights", "emmeans"):
        br.TukeyHSD(br.aov("y ~ g", d, weights="w"))


def test_tukey_warns_where_the_order_of_the_terms_matters(d):
    br.TukeyHSD(model := br.aov("y ~ g + flag", d), "g")
    with warns("unbalanced for flag", "emmeans"):
        br.TukeyHSD(model, "flag")


@pytest.mark.parametrize(("k", "df"), [(3, 1), (10, 5), (100, 48), (4, np.inf)])
def test_the_studentized_range_is_scipys(k, df):
    q = np.array([0.5, 4, 7])
    lower = range_tail(q, k, df, upper=False)
    np.testing.assert_allclose(lower, stats.studentized_range.cdf(q, k, df), atol=1e-10)
    np.testing.assert_allclose(range_tail(q, k, df, upper=True), 1 - lower, atol=1e-10)
    np.testing.assert_allclose(range_quantile(lower, k, df, upper=False), q, rtol=1e-8)


@pytest.mark.parametrize("df", [1, 3, 48, 1e5])
def test_the_range_of_two_is_t_far_into_the_tail(df):
    q = np.array([1e-6, 1, 10, 30])
    np.testing.assert_allclose(
        range_tail(q, 2, df, True), 2 * stats.t.sf(q / 2**0.5, df), rtol=1e-9
    )


def test_the_table_takes_no_options_of_coefficients(d):
    with refuses("shows no coefficients", "Anova(vcov=)"):
        br.tidy(br.aov("y ~ g", d), vcov="HC1")
