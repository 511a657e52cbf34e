"""rq and rlm(method="MM"): what R's recorded answers do not cover."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse

import broomish as br
from tests.support import assert_same_fit, refuses, warns

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be nonunique")


@pytest.fixture
def d():
    rng = np.random.default_rng(1)
    x, w = rng.normal(size=120), rng.integers(1, 4, 120)
    return pd.DataFrame({"x": x, "y": x + rng.normal(size=120), "w": w, "g": list("ab") * 60})


@pytest.mark.parametrize("tau", [0.03, 0.5, 0.8])
@pytest.mark.parametrize("decimals", [0, 8])
def test_the_loss_is_the_linear_programs_least(tau, decimals):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(1500, 4)).round(decimals)
    y = (x.sum(axis=1) + rng.standard_t(2, 1500)).round(decimals)
    m = br.rq("y ~ .", tau, pd.DataFrame(x, columns=list("abcd")).assign(y=y))
    design = sparse.csr_array(br.model_matrix(m).to_numpy().T)
    dual = optimize.linprog(-y, A_eq=design, b_eq=np.zeros(5), bounds=(tau - 1, tau))
    assert m.rho == pytest.approx(-dual.fun, rel=1e-9)


def test_a_solution_that_is_not_unique_warns():
    with warns("Solution may be nonunique", "0.5"):
        br.rq("y ~ 1", [0.3, 0.5], {"y": [1.0, 2, 4, 8]})


def test_a_rank_limit_with_ties_lies_where_the_test_still_accepts():
    cars = br.data("cars")
    limit = br.summary(br.rq("dist ~ speed", data=cars)).coefficients["upper bd"].iloc[0]
    spread = np.sqrt(0.25 * br.deviance(br.lm("one ~ 0 + speed", cars.assign(one=1))))

    def statistic(b):
        """The slope of the least loss, with the intercept held at b."""
        low, high = (br.rq(f"I(dist - {v}) ~ 0 + speed", data=cars).rho for v in (b, b + 1e-4))
        return (high - low) / 1e-4 / spread

    assert statistic(limit) < br.qt(0.95, 48) < statistic(limit + 1)


def test_a_rank_limit_that_the_data_cannot_set_is_infinite():
    table = br.tidy(br.rq("mpg ~ wt", 0.02, br.data("mtcars")))
    assert np.isneginf(table["conf.low"]).all()


def test_the_default_errors_depend_on_the_size(d):
    many = pd.concat([d] * 9).assign(y=np.random.default_rng(3).normal(size=1080))
    assert "std.error" not in br.tidy(br.rq("y ~ x", data=many[:1000]))
    m = br.rq("y ~ x", data=many[:1001])
    pd.testing.assert_frame_equal(br.tidy(m), br.tidy(m, se_type="nid"))


def test_intervals_agree_between_verbs(d):
    m = br.rq("y ~ x", 0.3, d)
    assert_allclose(br.confint(m), br.tidy(m)[["conf.low", "conf.high"]])
    pd.testing.assert_frame_equal(br.tidy(br.summary(m)), br.tidy(m, conf_level=0.9))


def test_weights_count_rows_and_zero_leaves_one_out(d):
    m = br.rq("y ~ x", 0.3, d, weights="w")
    repeated = br.rq("y ~ x", 0.3, d.loc[d.index.repeat(d["w"])])
    assert_allclose([*m.coef, m.rho], [*repeated.coef, repeated.rho])
    assert br.AIC(br.update(m, weights="w * 10")) == pytest.approx(br.AIC(m))
    assert_same_fit(br.update(m, weights="w - 1"), br.update(m, weights="w - 1", subset="w > 1"))


def test_an_offset_is_fitted_and_predicted(d):
    m, plain = br.rq("y ~ x + offset(w)", 0.3, d), br.rq("I(y - w) ~ x", 0.3, d)
    assert_same_fit(m, plain)
    assert_allclose(br.predict(m, d), br.fitted(plain) + d["w"])


def test_excluded_rows_keep_their_places(d):
    d.loc[3, "x"] = np.nan
    m = br.rq("y ~ x", [0.3, 0.6], d, na_action="exclude")
    assert br.resid(m).isna().sum().to_dict() == {"tau= 0.3": 1, "tau= 0.6": 1}
    assert br.augment(m, data=d)[".fitted"].isna().to_numpy().nonzero()[0].tolist() == [6, 7]


@pytest.mark.parametrize("tau", [0.31, [0.31, 0.62]])
def test_groups_and_pickles(d, tau):
    groups, m = br.rq("y ~ x", tau, d, by="g"), br.rq("y ~ x", tau, d[d["g"] == "b"])
    table = br.tidy(groups, se_type="ker").query("g == 'b'").drop(columns="g")
    pd.testing.assert_frame_equal(table.reset_index(drop=True), br.tidy(m, se_type="ker"))
    assert "NA" not in repr(groups)
    assert_same_fit(pickle.loads(pickle.dumps(m)), m)


def test_results_are_statsmodels_own(d):
    m = br.rq("y ~ x", 0.3, d)
    assert type(m.results.model).__name__ == "QuantReg"
    pd.testing.assert_frame_equal(br.tidy(m.results), br.tidy(m, se_type="nid"))


def test_crossing_quantiles_warn():
    with warns("2 non-positive fis"):
        br.anova(br.rq("mpg ~ wt + hp", [0.25, 0.5, 0.75], br.data("mtcars")))


def test_singular_resamples_are_left_out(d):
    d.loc[0, "g"] = "rare"
    br.set_seed(1)
    with warns("resamples are singular"):
        assert 10 < len(br.summary(br.rq("y ~ g", 0.31, d), se="boot", R=30).B) < 30


def test_the_plot_has_each_coefficient_with_its_band(d):
    m = br.rq("y ~ x", [0.31, 0.62], d)
    axes = br.plot(br.summary(m)).axes
    assert_allclose([ax.lines[0].get_ydata() for ax in axes], m.coef)
    assert_allclose([ax.lines[1].get_ydata()[0] for ax in axes], br.lm("y ~ x", d).coef)
    band = axes[1].collections[0].get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx(br.tidy(m, conf_level=0.9)["conf.high"][1::2].max())


def test_the_line_of_a_fit_is_drawn(d):
    m = br.rq("y ~ x", 0.31, d)
    x, y = br.plot_fit(m).axes[0].lines[0].get_data()
    assert_allclose(y, br.predict(m, {"x": x}))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda d: br.rq("y ~ x", d), "The data come third"),
        (lambda d: br.rq("y ~ x", [], d), "a list of numbers"),
        (lambda d: br.rq("y ~ x", -1, d), "between 0 and 1"),
        (lambda d: br.rq("y ~ x", [0.5, np.nan], d), "between 0 and 1"),
        (lambda d: br.rq("y ~ x", data=d, method="lasso"), "'br'"),
        (lambda d: br.rq("y ~ x + I(2 * x)", data=d), "'I(2 * x)' can be written"),
        (lambda d: br.rq("y ~ x", data=d[:2]), "more rows than coefficients"),
        (lambda d: br.summary(br.rq("y ~ x", data=d), se="BLB"), "'boot'"),
        (lambda d: br.summary(br.rq("y ~ x", data=d), se="boot", R=1), "no spread"),
        (lambda d: br.tidy(br.rq("y ~ x", data=d), se_typo="nid"), "'se_type'"),
        (lambda d: br.tidy(br.rq("y ~ x", data=d), vcov="HC3"), "se_type="),
        *[
            (lambda d, se=se: br.summary(br.rq("I(2 * x) ~ x", data=d), se), "too few distinct")
            for se in ("iid", "nid", "ker")
        ],
        (lambda d: br.anova(br.rq("y ~ x", data=d)), "one rq() fit"),
        (lambda d: br.anova(br.rq("y ~ 1", [0.3, 0.6], d)), "no slopes"),
        (lambda d: br.anova(br.rq("y ~ x", data=d), br.lm("y ~ 1", d)), "different kinds"),
        (lambda d: br.anova(br.rq("y ~ x + g", data=d), br.rq("y ~ w", data=d)), "not nested"),
        (lambda d: br.anova(br.rq("y ~ x", 0.3, d), br.rq("y ~ w", 0.6, d)), "one model at"),
        (lambda d: br.anova(br.rq("y ~ x", data=d), br.rq("y ~ 1", data=d[1:])), "same rows"),
        (lambda d: br.drop1(br.rq("y ~ x", data=d), test="Chisq"), "Compare two fits"),
        (lambda d: br.Anova(br.rq("y ~ x", data=d)), "Compare two fits"),
        (lambda d: br.rlm("y ~ x", d, method="MM", c=1.5), "above 1.548"),
        (lambda d: br.rlm("y ~ x", d, method="MM", psi="hampel"), "always uses the bisquare"),
        (lambda d: br.rlm("y ~ cut(rank, 30)", d.assign(rank=d.index), method="MM"), "no start"),
    ],
)
def test_refusals(d, call, cause):
    with refuses(cause):
        call(d)


@pytest.mark.parametrize("verb", [br.hatvalues, br.sigma, br.deviance, br.vcovHC])
def test_least_squares_verbs_refuse(d, verb):
    with refuses("is not supported for rq()"):
        verb(br.rq("y ~ x", data=d))


@pytest.mark.parametrize("verb", [br.glance, br.confint, br.vcov, br.AIC, br.drop1])
def test_verbs_of_one_fit_refuse_several(d, verb):
    with refuses("several values of tau"):
        verb(br.rq("y ~ x", [0.3, 0.6], d))


def test_mm_resists_outliers_in_the_predictor(d):
    d.loc[:29, ["x", "y"]] += [20, -20]
    br.set_seed(1)
    m = br.rlm("y ~ x", d, method="MM")
    low, high = br.confint(br.lm("y ~ x", d[30:])).loc["x"]
    assert br.rlm("y ~ x", d).coef["x"] < 0 < low < m.coef["x"] < high
    assert not m.w[:30].any()
    assert_same_fit(pickle.loads(pickle.dumps(m)), m)


def test_mm_finds_a_line_that_most_rows_lie_on():
    with warns("scale is essentially 0"):
        m = br.rlm("y ~ x", {"x": range(10), "y": [*range(8), 20, 3]}, method="MM")
    assert_allclose(m.coef, [0, 1], atol=1e-12)


def test_the_size_of_an_outlier_does_not_matter(d):
    def with_outlier(size):
        spoilt = d.assign(y=d["y"].mask(d.index == 5, size))
        br.set_seed(1)
        return *br.rq("y ~ x", data=spoilt).coef, br.rlm("y ~ x", spoilt, method="MM").s

    assert_allclose(with_outlier(1e20), with_outlier(1e3), rtol=1e-4)


def test_likelihoods_of_different_quantiles_are_not_compared(d):
    with refuses("different quantiles"):
        br.lrtest(br.rq("y ~ 1", 0.11, d), br.rq("y ~ x", 0.52, d))
