"""glm_nb and multinom: hard data, bad input, and what they refuse."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import broomish as br
from tests.support import refuses, warns

FITS = {
    "glm_nb": lambda right, d, **options: br.glm_nb(f"n ~ {right}", d, **options),
    "multinom": lambda right, d, **options: br.multinom(f"y ~ {right}", d, **options),
}
both = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)


@pytest.fixture
def d():
    rng = np.random.default_rng(3)
    x = rng.normal(size=120)
    codes = (np.outer(x, [0, 1, -1]) + rng.gumbel(size=(120, 3))).argmax(axis=1)
    return pd.DataFrame(
        {
            "x": x,
            "g": np.tile(["p", "q"], 60),
            "w": rng.integers(0, 4, 120),
            "n": rng.negative_binomial(2, 2 / (2 + np.exp(1.5 + x / 2))),
            "y": pd.Categorical.from_codes(codes, ["a", "b", "c"]),
        }
    )


@both
def test_weights_count_cases(fit, d):
    weighted, repeated = fit("x + g", d, weights="w"), fit("x + g", d.loc[d.index.repeat(d["w"])])
    pd.testing.assert_frame_equal(br.tidy(weighted), br.tidy(repeated), rtol=1e-7)
    assert br.logLik(weighted) == pytest.approx(br.logLik(repeated))


@both
@pytest.mark.parametrize("column", ["I(x * 1e-8)", "I(x * 1e8)", "I(x + 1e8)"])
def test_the_scale_of_a_column_changes_no_test(fit, column, d):
    plain, scaled = (br.tidy(fit(right, d))["statistic"].iloc[-1] for right in ("x", column))
    assert scaled == pytest.approx(plain, rel=1e-5)


@both
def test_an_aliased_column_has_no_estimate(fit, d):
    plain, aliased = fit("x", d), fit("x + I(2 * x)", d)
    assert np.isnan(br.coef(aliased)["I(2 * x)"]).all()
    assert br.AIC(aliased) == pytest.approx(br.AIC(plain))


@both
def test_groups_pickles_and_resamples(fit, d):
    groups, alone = fit("x", d, by="g"), fit("x", d[d["g"] == "q"])
    table = br.tidy(groups).query("g == 'q'")
    np.testing.assert_allclose(table["estimate"], br.tidy(alone)["estimate"])
    assert "2 models by g" in repr(groups)
    assert repr(pickle.loads(pickle.dumps(alone)).summary()) == repr(alone.summary())
    drawn = np.random.default_rng(1).integers(len(d), size=len(d))
    first = br.bootstrap(fit("x", d), 2, seed=1).replicates.iloc[0]
    np.testing.assert_allclose(first, br.tidy(fit("x", d.iloc[drawn]))["estimate"], rtol=1e-6)


@both
@pytest.mark.parametrize("options", [{}, {"weights": "w"}])
def test_results_are_statsmodels_own(fit, options, d):
    m = fit("x + g", d, **options)
    results, table = m.results, br.tidy(m)
    assert type(results).__module__.startswith("statsmodels.")
    np.testing.assert_allclose(np.ravel(results.params.T)[: len(table)], table["estimate"])
    assert results.llf == pytest.approx(br.logLik(m))
    assert results.llnull == pytest.approx(br.logLik(fit("1", d, **options)), rel=1e-5)
    assert "coef" in str(results.summary())


@pytest.mark.parametrize("size", [1, 1e8])
def test_theta_is_at_the_maximum_for_counts_of_any_size(size, d):
    d["n"] = np.round(d["n"] * size)
    m = br.glm_nb("n ~ x", d)

    def likelihood(theta):
        return stats.nbinom.logpmf(d["n"], theta, theta / (theta + m.fitted_values)).sum()

    assert likelihood(m.theta) == pytest.approx(br.logLik(m))
    assert likelihood(m.theta) > max(likelihood(m.theta * 0.99), likelihood(m.theta * 1.01))
    assert m.results.params["alpha"] == pytest.approx(1 / m.theta)


@pytest.mark.parametrize("guess", [1e-6, 1e9, math.inf])
def test_a_poor_init_theta_changes_nothing(guess, d):
    assert br.glm_nb("n ~ x", d, init_theta=guess).theta == pytest.approx(
        br.glm_nb("n ~ x", d).theta
    )


def test_under_dispersed_counts_get_the_poisson_fit(mtcars):
    with warns("not over-dispersed", "theta is infinite"):
        m = br.glm_nb("gear ~ wt", mtcars)
    poisson = br.glm("gear ~ wt", "poisson", mtcars, epsilon=1e-14)
    pd.testing.assert_frame_equal(br.tidy(m), br.tidy(poisson), rtol=1e-6)
    assert (m.theta, br.AIC(m)) == (math.inf, pytest.approx(br.AIC(poisson) + 2))
    assert "Theta:  Inf" in repr(m.summary())


def test_a_group_of_zeros_is_named(d):
    d.loc[d["g"] == "q", "n"] = 0
    with pytest.warns(br.BroomishWarning) as caught:
        m = br.glm_nb("n ~ x + g", d)
    messages = " ".join(str(warning.message) for warning in caught)
    assert "no events where g is 'q'" in messages
    assert "did not converge" in messages
    assert not m.converged


def test_tests_that_hold_theta_say_so(d):
    with warns("hold theta fixed"):
        br.anova(br.glm_nb("n ~ x", d))


def test_separated_classes_do_not_converge():
    with warns("did not converge", "separate the classes"):
        m = br.multinom("Species ~ .", br.data("iris"))
    assert not m.converged
    assert m.deviance == pytest.approx(11.8985, abs=1e-4)  # that of the two classes that overlap


def test_an_empty_class_is_left_out(d):
    with warns("no cases", "'a'"):
        assert br.multinom("y ~ x", d, subset="y != 'a'").lev == ("b", "c")


def test_two_classes_are_a_logistic_regression(d):
    formula = "y == 'a' ~ x + offset(w / 4)"
    ours, logistic = br.multinom(formula, d), br.glm(formula, "binomial", d, epsilon=1e-14)
    pd.testing.assert_frame_equal(br.tidy(ours).iloc[:, 1:], br.tidy(logistic), rtol=1e-6)
    new = d[:5].assign(w=3)
    np.testing.assert_allclose(
        ours.predict(new, type="probs"), logistic.predict(new, type="response")
    )
    assert list(br.augment(ours, type_predict="probs"))[-2:] == [".pred_FALSE", ".pred_TRUE"]


def test_excluded_rows_are_padded(d):
    d.loc[2, "x"] = np.nan
    m = br.multinom("y ~ x", d, na_action="exclude")
    for table in (br.fitted(m), br.residuals(m)):
        assert table.isna().any(axis=1).tolist() == (d.index == 2).tolist()


def test_marginal_means_always_show_the_classes(d):
    m = br.multinom("y ~ g", d)
    shares = pd.crosstab(d["y"], d["g"], normalize="columns")
    np.testing.assert_allclose(br.tidy(br.emmeans(m, "g"))["prob"], shares.to_numpy().ravel())


def test_a_wald_test_takes_a_term_in_every_class(d):
    m = br.multinom("y ~ x + g", d)
    joint = br.linearHypothesis(m, ["b:x = 0", "c:x = 0"])["Chisq"].iloc[1]
    assert br.Anova(m, test_statistic="Wald")["Chisq"]["x"] == pytest.approx(joint)


def test_poisson_reg_is_the_poisson_glm(d):
    fit, means = br.poisson_reg().fit("n ~ x", d), br.fitted(br.glm("n ~ x", "poisson", d))
    np.testing.assert_allclose(br.augment(fit, d)[[".pred", ".resid"]].T, [means, d["n"] - means])
    assert "family = stats::poisson" in repr(fit)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("br.glm_nb('I(n - 1) ~ x', d)", "negative values"),
        ("br.glm_nb('I(0 * n) ~ x', d)", "is 0 in every row"),
        ("br.glm_nb('y ~ x', d)", "must be numeric"),
        ("br.glm_nb('n ~ 0', d)", "at least one coefficient"),
        ("br.glm_nb('n ~ x', d, link='logit')", "link='logit' is not supported"),
        ("br.glm_nb('n ~ x', d, init_theta=0)", "init_theta=0 must be a positive"),
        ("br.glm('n ~ x', br.negative_binomial, d)", "needs its theta"),
        ("br.negative_binomial(-1)", "theta=-1 must be a positive"),
        ("br.anova(br.glm_nb('n ~ x', d), br.glm('n ~ x', 'poisson', d))", "different kinds"),
        ("br.simulate(br.glm_nb('n ~ x', d))", "simulate() gives R's draws for"),
        ("br.multinom('x ~ g', d)", "has fractions"),
        ("br.multinom('I(0 * n) ~ x', d)", "needs 2 or more classes"),
        ("br.multinom('y ~ 0', d)", "at least one coefficient"),
        ("br.multinom('y ~ x + offset(w)', d)", "offset only for two classes"),
        ("br.multinom('cbind(n, w - 1) ~ x', d)", "negative counts"),
        ("br.multinom('cbind(n, none = 0 * w) ~ x', d)", "no cases of 'none'"),
        ("br.multinom('y ~ x', d, MaxNWts=3)", "4 coefficients, but MaxNWts=3"),
        ("br.multinom('y ~ x', d, decay=1)", "decay"),
        ("br.multinom('y ~ x', d).anova()", "anova() of one multinom() model"),
        ("br.residuals(br.multinom('y ~ x', d), 'pearson')", "type='pearson' is not supported"),
        ("br.emmeans(br.multinom('y ~ x', d), 'y', offset=0)", "offset= is not supported"),
        ("br.bootstrap(br.multinom('y ~ x', d, weights='w'))", "way to resample weights"),
        ("br.multinom_reg().fit('w ~ x', d)", "multinom_reg() needs a factor"),
        ("br.multinom_reg(engine='glmnet')", "Choose from 'nnet'"),
    ],
)
def test_refusals(code, message, d):
    with refuses(message):
        eval(code)


@pytest.mark.parametrize(
    "verb",
    [br.hatvalues, br.vif, br.vcovHC, br.sigma, br.plot, br.simulate, br.boxcox, br.diagnose],
)
def test_multinom_refuses_verbs_that_have_no_meaning(verb, d):
    with refuses(f"{verb.__name__}() is not supported for multinom()"):
        verb(br.multinom("y ~ x + g", d))
