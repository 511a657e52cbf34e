"""Tests of regressions: forms of input, refusals, and the cases where R is no reference."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import integrate, linalg

import broomish as br
from tests.support import refuses, warns

D = br.data("mtcars")
M, SMALL = br.lm("mpg ~ wt + hp", D), br.lm("mpg ~ wt", D)
G = br.glm("carb ~ wt + hp", "poisson", D)
ORDINAL = br.polr("factor(gear) ~ wt + drat", D)
GAPS = D.assign(hp=D.hp.mask(D.hp > 240))


@pytest.mark.parametrize(
    "cluster",
    [
        "~ carb",
        "carb",
        GAPS.carb,
        GAPS.carb.iloc[::-1],
        GAPS.carb.to_numpy(),
        GAPS.dropna().carb.tolist(),
        GAPS.carb.astype(str),
        GAPS.carb.astype("Int64"),
        GAPS.carb.astype("category"),
        GAPS[["carb"]],
        {"carb": GAPS.carb},
        [GAPS.carb],
    ],
)
@pytest.mark.parametrize("na_action", ["omit", "exclude"])
def test_clusters_line_up_with_the_rows_in_use(cluster, na_action):
    expected = br.vcovCL(br.lm("mpg ~ hp", GAPS.dropna()), "~ carb")
    assert_allclose(br.vcovCL(br.lm("mpg ~ hp", GAPS, na_action=na_action), cluster), expected)


def test_clusters_from_polars_and_from_a_column_added_later():
    pl = pytest.importorskip("polars")
    two_ways = pl.DataFrame({name: D[name].to_numpy() for name in ("carb", "qsec")})
    assert_allclose(br.vcovCL(M, two_ways), br.vcovCL(M, "~ carb + qsec"))
    d = D.copy()
    m = br.lm("mpg ~ wt + hp", d)
    d["firm"] = d.carb
    assert_allclose(br.vcovCL(m, "~ firm"), br.vcovCL(M, "~ carb"))


def test_rows_of_zero_weight_count_for_nothing():
    d = D.assign(w=np.arange(32) % 5)
    whole, part = (br.lm("mpg ~ wt", rows, weights="w") for rows in (d, d[d.w > 0]))
    for measure in (
        lambda m: br.vcovHC(m, "HC4"),
        lambda m: br.vcovCL(m, "~ carb", "HC2"),
        lambda m: br.NeweyWest(m, order_by="~ qsec"),
        lambda m: br.dwtest(m, "~ qsec").p_value,
        lambda m: br.resettest(m, 3).p_value,
        lambda m: br.ncvTest(m, "~ hp").p,
        lambda m: br.outlierTest(m, np.inf).bonf_p,
    ):
        assert_allclose(measure(whole), measure(part))


def test_clustered_hc3_of_a_weighted_fit_is_the_jackknife():
    m = br.lm("mpg ~ wt", D, weights="hp")
    refits = [br.lm("mpg ~ wt", D[D.carb != k], weights="hp") for k in D.carb.unique()]
    changes = np.array([br.coef(refit) - br.coef(m) for refit in refits])
    assert_allclose(br.vcovCL(m, "~ carb", "HC3"), changes.T @ changes)


def test_the_weights_of_polr_count_cases():
    weighted = br.polr("factor(gear) ~ wt", D, weights="carb")
    repeated = br.polr("factor(gear) ~ wt", D.loc[D.index.repeat(D.carb)].reset_index())
    assert_allclose(br.vcovCL(weighted, "~ cyl"), br.vcovCL(repeated, "~ cyl"), rtol=1e-6)


def test_a_weighted_rlm_has_the_covariance_of_its_scaled_rows():
    scaled = br.rlm("I(mpg * sqrt(hp)) ~ 0 + sqrt(hp) + I(wt * sqrt(hp))", D)
    assert_allclose(br.vcovHC(br.rlm("mpg ~ wt", D, weights="hp")), br.vcovHC(scaled))


def test_the_bread_of_a_redescending_rlm_is_the_slope_of_its_equations():
    m = br.rlm("mpg ~ wt", D, psi="bisquare")
    x, b = br.model_matrix(m).to_numpy(), br.coef(m).to_numpy()

    def pulls(b):
        u = (D.mpg.to_numpy() - x @ b) / m.s
        return x.T * u * np.maximum(1 - (u / 4.685) ** 2, 0) ** 2

    slope = [(pulls(b + h) - pulls(b - h)).sum(axis=1) / 2e-6 for h in 1e-6 * np.eye(2)]
    root = np.linalg.solve(slope, pulls(b))
    assert_allclose(br.vcovHC(m, "HC0"), root @ root.T, rtol=1e-6)


@pytest.mark.parametrize("n", [5, 12, 60, 99])
def test_dwtest_agrees_with_imhofs_integral(n):
    d = pd.DataFrame(np.random.default_rng(n).normal(size=(n, 2)), columns=["x", "y"])
    test = br.dwtest("y ~ x", data=d)
    steps = np.diff(linalg.null_space([np.ones(n), d.x]), axis=0)
    w = np.linalg.eigvalsh(steps.T @ steps) - test.statistic

    def integrand(u):
        return np.sin(np.arctan(w * u).sum() / 2) * np.exp(-np.log1p((w * u) ** 2).sum() / 4) / u

    area = integrate.quad(integrand, 0, np.inf, epsabs=1e-12)[0]
    assert test.p_value == pytest.approx(0.5 - area / np.pi, abs=1e-9)


def test_a_lag_longer_than_the_series():
    pulls = br.model_matrix(M).to_numpy().T * br.residuals(M).to_numpy()
    root = br.summary(M).cov_unscaled.to_numpy() @ pulls
    expected = root @ linalg.toeplitz(1 - np.arange(32) / 51) @ root.T
    assert_allclose(br.NeweyWest(M, lag=50, prewhite=False), expected)


def test_equations_take_any_coefficient_names():
    d = D.assign(g=np.resize(["a", "b - c", "b", "x=1"], 32), **{"2x": D.qsec})
    m = br.lm("mpg ~ g + poly(wt, 2) + I(hp - drat) + `2x`", d)
    text = "gb - c - 2 * gb + gx=1 = poly(wt,  2)1 - 3 I(hp-drat) + `2x` * 1e-1 - 4"
    expected = br.linearHypothesis(m, [0, -2, 1, 1, -1, 0, 3, -0.1], -4)
    assert repr(br.linearHypothesis(m, text)) == repr(expected)


def test_a_labelled_hypothesis_is_matched_by_name():
    row = pd.Series({"hp": 2, "wt": 1, "(Intercept)": 0})
    assert repr(br.linearHypothesis(M, row)) == repr(br.linearHypothesis(M, "wt + 2 hp"))


@pytest.mark.parametrize("vcov", ["HC3", br.vcovHC, br.vcovHC(M), br.vcovHC(M).to_numpy()])
def test_every_form_of_vcov(vcov):
    t = br.tidy(M, vcov="HC3", conf_int=True).set_index("term")
    assert_allclose(br.coeftest(M, vcov)["t value"], t.statistic)
    assert_allclose(br.confint(M, vcov=vcov), t[["conf.low", "conf.high"]])
    for table in (br.waldtest(M, "hp", vcov=vcov), br.linearHypothesis(M, "hp", vcov=vcov)):
        assert table["F"].iloc[1] == pytest.approx(t.statistic["hp"] ** 2)
    assert br.Anova(M, vcov=vcov)["F"]["hp"] == pytest.approx(t.statistic["hp"] ** 2)


def test_results_of_statsmodels():
    large, small = smf.ols("mpg ~ wt + hp", D).fit(), smf.ols("mpg ~ wt", D).fit()
    for test in (br.waldtest, br.lrtest):
        assert_allclose(test(small, large).table, test(SMALL, M).table)
    assert_allclose(br.coeftest(large, br.vcovHC).table, br.coeftest(M, "HC3").table)
    assert_allclose(br.vcovCL(large, D.carb), br.vcovCL(M, "~ carb"))
    assert_allclose(br.linearHypothesis(large, "hp").table, br.linearHypothesis(M, "hp").table)
    robust = br.linearHypothesis(smf.ols("mpg ~ wt + hp", D).fit(cov_type="HC1"), "hp")
    assert_allclose(robust.table, br.linearHypothesis(M, "hp", vcov="HC1").table)
    counts = [smf.poisson(f"carb ~ {right}", D).fit(disp=0) for right in ("wt + hp", "wt")]
    assert_allclose(br.lrtest(*counts).table, br.lrtest(G, "hp").table, rtol=1e-6)


def test_dropping_a_term_keeps_to_the_models_rows():
    tables = (br.lrtest(br.lm("mpg ~ wt + hp", d), "hp").table for d in (GAPS, GAPS.dropna()))
    assert_allclose(*tables)


def test_models_of_one_size_have_no_p_value():
    assert br.lrtest(SMALL, br.lm("mpg ~ hp", D))["Pr(>Chisq)"].isna().all()


def test_doubtful_results_warn():
    with warns("lower likelihood"):
        br.lrtest(SMALL, br.lm("mpg ~ qsec + gear", D))
    with warns("negative", "fix=True"):
        chessboard = {"y": [1, -1, -1, 1], "row": [1, 1, 2, 2], "column": [1, 2, 1, 2]}
        br.vcovCL(br.lm("y ~ 1", chessboard), "~ row + column")


def test_the_path_of_step_comes_with_its_model():
    chosen, path = br.step(SMALL, "~ . + hp", trace=False, path=True)
    assert br.formula(chosen) == "mpg ~ wt + hp"
    assert path["AIC"].tolist() == pytest.approx([br.extractAIC(m)[1] for m in (SMALL, M)])


def test_boxcox_plots_only_when_asked():
    pyplot.close("all")
    assert (len(br.boxcox(M).x), pyplot.get_fignums()) == (41, [])
    assert (len(br.boxcox("mpg ~ wt", plotit=True, data=D).x), pyplot.get_fignums()) == (100, [1])
    pyplot.close("all")


def test_tidy_outliers():
    table = br.tidy(br.outlierTest(M, np.inf, 32))
    assert_allclose(table["adj.p.value"], np.minimum(32 * table["p.value"], 1))


REFUSALS = [
    (lambda: br.linearHypothesis(M, "wtt = 0"), "Did you mean 'wt'"),
    (lambda: br.linearHypothesis(M, "wt * hp = 0"), "one linear equation"),
    (lambda: br.linearHypothesis(M, "wt = hp = 0"), "one linear equation"),
    (lambda: br.linearHypothesis(M, "wt ="), "one linear equation"),
    (lambda: br.linearHypothesis(M, "wt = wt"), "no coefficient in it"),
    (lambda: br.linearHypothesis(M, ["wt", "2 wt = 1"]), "follows from the others"),
    (lambda: br.linearHypothesis(M, [0, 1]), "each of the 3 coefficients"),
    (lambda: br.linearHypothesis(M, "wt", [1, 2]), "rhs needs one number"),
    (lambda: br.linearHypothesis(M, "wt = 1", 2), "Leave rhs out"),
    (lambda: br.linearHypothesis(M, "wt", vcov="HC1", white_adjust=True), "Give only one"),
    (lambda: br.linearHypothesis(br.lm("mpg ~ wt + I(2 * wt)", D), "wt"), "singular_ok"),
    (lambda: br.waldtest(M, vcov=br.vcovCL(M, "~ am")), "fewer than there are clusters"),
    (lambda: br.waldtest(M, br.lm("mpg ~ qsec", D)), "nested models"),
    (lambda: br.waldtest(M, 2, 1, vcov=br.vcovHC(M)), "vcov as a function"),
    (lambda: br.waldtest(M, "qsec"), "no term 'qsec'"),
    (lambda: br.lrtest(M, br.lm("log(mpg) ~ wt", D)), "different responses"),
    (lambda: br.lrtest(SMALL, br.lm("mpg ~ wt + hp", GAPS)), "same rows"),
    (lambda: br.lrtest(br.glm("carb ~ wt", "quasipoisson", D)), "no likelihood"),
    (lambda: br.coeftest(M, type="HC1"), "type= needs a function"),
    (lambda: br.coeftest(M, lambda m: 1), "a row and a column"),
    (lambda: br.Anova(br.lm("mpg ~ wt + I(2 * wt)", D), vcov="HC0"), "are aliased"),
    (lambda: br.Anova(M, type=1), "anova() for type 1"),
    (lambda: br.Anova(G, vcov="HC0"), "test_statistic='Wald'"),
    (lambda: br.vcovCL(M, GAPS.hp), "cluster is missing in rows 'Duster 360'"),
    (lambda: br.vcovCL(M, [1, 2]), "has 2 values, but the data has 32"),
    (lambda: br.vcovCL(M, [1] * 32), "one cluster"),
    (lambda: br.vcovCL(M, "mpg ~ cyl"), "nothing before the ~"),
    (lambda: br.vcovCL(M, D), "limit of 5 variables"),
    (lambda: br.vcovCL(ORDINAL, "~ cyl", "HC2"), "no leverages"),
    (lambda: br.NeweyWest(br.lm("mpg ~ factor(carb)", D)), "prewhite=False"),
    (lambda: br.NeweyWest(M, order_by=list(D.index)), "numbers or dates"),
    (lambda: br.dwtest(G), "no least-squares fit"),
    (lambda: br.dwtest("mpg ~ wt", data=D.head(3)), "2 or more residual"),
    (lambda: br.dwtest("y ~ 1", exact=True, data={"y": np.arange(5001)}), "5,000 rows"),
    (lambda: br.ncvTest(br.lm("mpg ~ 1", D)), "is constant"),
    (lambda: br.ncvTest(SMALL, "~ hp", GAPS), "var_formula is missing in rows"),
    (lambda: br.bptest(M, "~ qsec", data=D.head(9)), "rows that were fitted"),
    (lambda: br.resettest(M, 1), "from 2 to 20"),
    (lambda: br.resettest("mpg ~ am", data=D), "add nothing"),
    (lambda: br.drop1(M, test="Cp"), "give scale="),
    (lambda: br.drop1(M, test="Rao"), "is for glm()"),
    (lambda: br.drop1(ORDINAL, scale=2), "no dispersion"),
    (lambda: br.anova(G, br.glm("carb ~ wt", "poisson", D[::-1]), test="Rao"), "in one order"),
]


@pytest.mark.parametrize(("request_", "words"), REFUSALS, ids=[words for _, words in REFUSALS])
def test_bad_input_is_refused(request_, words):
    with refuses(words):
        request_()


def test_the_default_wald_test_without_an_intercept_is_of_every_coefficient(mtcars):
    model = br.lm("mpg ~ 0 + wt + hp", mtcars)
    assert br.waldtest(model)["F"].iloc[1] == pytest.approx(br.glance(model)["statistic"].item())
