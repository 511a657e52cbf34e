"""The results of SciPy's and statsmodels' tests, against R's and against their own values."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.multicomp import pairwise_tukeyhsd

import broomish as br
from broomish.adapters.scipy import SCIPY_TIDIERS
from tests.adapters.cases import REFERENCE, D, assert_as_r
from tests.support import refuses

A, B = D["y"][:40].to_numpy(), D["z"][40:80].to_numpy()
GROUPS = [rows.to_numpy() for _, rows in D.groupby("g")["y"]]
# Each result, then R's columns that it does not keep, then those that it words otherwise.
WITH_COUNTERPARTS = {
    "ttest_1samp": (stats.ttest_1samp(A, 1, alternative="less"), "", "method"),
    "ttest_ind": (stats.ttest_ind(A, B, equal_var=False), "estimate1 estimate2", "method"),
    "ttest_rel": (stats.ttest_rel(A, B), "", "method"),
    "pearsonr": (stats.pearsonr(A, B), "", ""),
    "spearmanr": (stats.spearmanr(A, B), "statistic method alternative", ""),
    "kendalltau": (stats.kendalltau(A, B), "statistic method alternative", ""),
    "f_oneway": (stats.f_oneway(*GROUPS), "num.df den.df", ""),
    "kruskal": (stats.kruskal(*GROUPS), "parameter", ""),
    "mannwhitneyu": (stats.mannwhitneyu(A, B), "alternative", "method"),
    "wilcoxon": (stats.wilcoxon(-A, correction=True, method="approx"), "alternative", "method"),
    "chi2_contingency": (stats.chi2_contingency(pd.crosstab(D["g"], D["hit"])), "", ""),
    "chisquare": (stats.chisquare([12, 20, 31]), "parameter", ""),
    "binomtest": (stats.binomtest(3, 14, 0.4), "", ""),
    "shapiro": (stats.shapiro(A), "", ""),
    "bartlett": (stats.bartlett(*GROUPS), "parameter", ""),
    "linregress": (stats.linregress(D["x"], D["y"]), "sigma logLik AIC BIC deviance", ""),
}
OTHERS = [
    *(stats.normaltest(A), stats.skewtest(A), stats.kurtosistest(A), stats.jarque_bera(A)),
    *(stats.kstest(A, "norm"), stats.cramervonmises(A, "norm"), stats.ranksums(A, B)),
    *(stats.levene(A, B), stats.fligner(A, B), stats.alexandergovern(A, B)),
    *(stats.brunnermunzel(A, B), stats.friedmanchisquare(A, B, A * B)),
    stats.ttest_ind_from_stats(1, 1, 9, 2, 1, 9),
    stats.permutation_test((A[:4], B[:4]), lambda a, b: a.mean() - b.mean()),
]


@pytest.mark.parametrize("name", WITH_COUNTERPARTS)
@pytest.mark.parametrize("verb", [br.tidy, br.glance])
def test_scipys_tests_have_brooms_tables(name, verb):
    result, lacks, own = WITH_COUNTERPARTS[name]
    # The oldest SciPy computes Shapiro-Wilk in single precision.
    tolerance = 1e-4 if name == "shapiro" else 1e-8
    assert_as_r(verb(result), REFERENCE["cases"][name][verb.__name__], lacks, own, tolerance)


@pytest.mark.parametrize("result", OTHERS, ids=lambda result: type(result).__name__)
def test_other_tests_have_their_own_values(result):
    row = br.tidy(result).iloc[0]
    assert (row["statistic"], row["p.value"]) == (result.statistic, result.pvalue)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_every_listed_class_is_one_of_scipys():
    more = [
        stats.anderson(A),
        stats.tukey_hsd(*GROUPS),
        stats.bootstrap((A,), np.mean, n_resamples=9),
    ]
    results = [*(result for result, *_ in WITH_COUNTERPARTS.values()), *OTHERS, *more]
    assert {type(result).__name__ for result in results} == set(SCIPY_TIDIERS)
    assert br.tidy(more[0])["statistic"].item() == more[0].statistic
    assert br.tidy(more[2]).iloc[0].tolist() == [
        more[2].standard_error,
        *more[2].confidence_interval,
    ]


def test_tests_along_an_axis_get_a_row_each():
    table = br.tidy(stats.ttest_1samp(np.column_stack([A, B]), 0), conf_level=0.9)
    each = [br.tidy(stats.ttest_1samp(values, 0), conf_level=0.9) for values in (A, B)]
    pd.testing.assert_frame_equal(table, pd.concat(each, ignore_index=True))
    with refuses("matrix of correlations"):
        br.tidy(stats.spearmanr(D[["x", "y", "z"]]))


def test_tukeys_comparisons_are_rs():
    expected = REFERENCE["cases"]["TukeyHSDResults"]["tidy"]
    assert_as_r(br.tidy(pairwise_tukeyhsd(D["y"], D["g"])), expected)
    numbered = br.tidy(stats.tukey_hsd(*GROUPS))
    assert list(numbered["contrast"]) == ["1-0", "2-0", "2-1"]
    assert_as_r(numbered, expected, own="contrast")


def test_contrasts():
    results = smf.ols("y ~ x + C(g)", D).fit()
    t = br.tidy(results.t_test("x = 0.5"))
    expected = REFERENCE["cases"]["t contrast"]["tidy"]
    assert_as_r(
        t.assign(estimate=t["estimate"] - 0.5, statistic=t["statistic"] ** 2),
        expected,
        "df.residual rss df sumsq",
        "term",
    )
    several = results.t_test(np.eye(4), use_t=False)
    table = br.tidy(several, conf_int=True, conf_level=0.9)
    np.testing.assert_allclose(table[["conf.low", "conf.high"]], several.conf_int(0.1))
    assert list(table["null.value"]) == [0] * 4

    dropped = br.drop1(br.lm("y ~ x + g", D), test="F").table.loc["g"]
    f, p_value = pytest.approx(dropped["F value"]), pytest.approx(dropped["Pr(>F)"])
    assert br.tidy(results.f_test(np.eye(4)[1:3])).iloc[0].tolist() == [116, 2, f, p_value]
    wald = br.tidy(results.wald_test(np.eye(4)[1:3], use_f=False, scalar=True)).iloc[0]
    assert [wald["df"], wald["statistic"] / 2] == [2, f]
    by_term = br.tidy(results.wald_test_terms(scalar=True)).set_index("term")
    assert by_term.loc["factor(g)"].tolist() == [2, f, p_value, 116]


def test_predictions():
    new, ours = D.head(3), br.lm("y ~ x", D)
    linear = smf.ols("y ~ x", D).fit().get_prediction(new)
    for interval in ("confidence", "prediction"):
        expected = br.predict(ours, new, interval, 0.9, se_fit=True)
        np.testing.assert_allclose(br.augment(linear, interval=interval, conf_level=0.9), expected)
    expected = br.predict(
        br.glm("hit ~ x", "binomial", D), new, "confidence", se_fit=True, type="response"
    )
    for results in (
        smf.logit("hit ~ x", D).fit(disp=0),
        smf.glm("hit ~ x", D, family=sm.families.Binomial()).fit(),
    ):
        table = br.tidy(results.get_prediction(new))
        np.testing.assert_allclose(
            table[["estimate", "conf.low", "conf.high", "std.error"]], expected, rtol=1e-4
        )
        with refuses("Only a linear model"):
            br.augment(results.get_prediction(new), interval="prediction")
    forecast = sm.tsa.ARIMA(D["series"].to_numpy(), order=(1, 0, 0)).fit().get_forecast(3)
    np.testing.assert_allclose(br.tidy(forecast)[["conf.low", "conf.high"]], forecast.conf_int())


def test_a_survival_curve_is_rs_with_the_error_of_the_estimate_itself():
    curve, expected = sm.SurvfuncRight(D["time"], D["hit"]), REFERENCE["cases"]["SurvfuncRight"]
    table = br.tidy(curve)
    assert_as_r(table, expected["tidy"], own="std.error")
    np.testing.assert_array_equal(table["std.error"][table["n.event"] > 0], curve.surv_prob_se)
    assert_as_r(br.glance(curve), expected["glance"])
    late = sm.SurvfuncRight(D["time"], D["hit"], entry=D["time"] / 2 - 0.1, freq_weights=D["w"])
    np.testing.assert_array_equal(br.tidy(late).query("`n.event` > 0")["n.risk"], late.n_risk)


def test_marginal_effects():
    for results in (
        smf.logit("hit ~ x + g", D),
        smf.mnlogit("w ~ x + g", D),
        smf.negativebinomial("count ~ x + g", D),
    ):
        margins = results.fit(disp=0).get_margeff()
        table = br.tidy(margins, conf_int=True)
        assert set(table["term"]) == {"x", "gb", "gc"}
        own = (margins.margeff, margins.margeff_se, margins.pvalues)
        np.testing.assert_allclose(
            table[["estimate", "std.error", "p.value"]].T, [v.ravel("F") for v in own]
        )
    with refuses("at='all'"):
        br.tidy(results.fit(disp=0).get_margeff(at="all"))
