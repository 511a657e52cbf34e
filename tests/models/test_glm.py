import warnings

import numpy as np
import pytest

import broomish as br
from tests.support import assert_same_fit, refuses, warns


@pytest.mark.parametrize("words", [("No", "yes"), ("false", "TRUE"), ("0", "1"), ("no ", "YES")])
def test_text_that_names_its_event_is_a_binomial_response(mtcars, words):
    cars = mtcars.assign(manual=np.take(words, mtcars["am"].astype(int)))
    assert_same_fit(br.glm("manual ~ wt", "binomial", cars), br.glm("am ~ wt", "binomial", cars))


def test_other_text_is_refused_and_a_factor_is_not(mtcars):
    cars = mtcars.assign(status=np.where(mtcars["am"], "case", "control"))
    for fit in (lambda f: br.glm(f, "binomial", cars), lambda f: br.logistic_reg().fit(f, cars)):
        with refuses("what the event is", "I(status == 'case')"):
            fit("status ~ wt")
        assert_same_fit(fit("factor(status) ~ wt"), br.glm("I(1 - am) ~ wt", "binomial", cars))


def test_a_lone_second_level_is_still_success():
    for y in (["yes"] * 4, br.factor(["won"] * 4, levels=["lost", "won"])):
        assert list(br.glm("y ~ 1", "binomial", {"y": y}).y) == [1, 1, 1, 1]


def test_fractions_of_successes_warn(mtcars):
    with warns("Non-integer"):
        br.glm("I(carb/10) ~ wt", "binomial", mtcars)


@pytest.mark.parametrize("seed", range(20))
def test_very_skewed_amounts_reach_the_maximum(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=300)
    y = rng.gamma(0.15, np.exp(1 + x))
    model = br.glm("y ~ x", br.Gamma("log"), {"x": x, "y": y})
    ratio = y / br.fitted(model).to_numpy()
    assert model.converged
    np.testing.assert_allclose([np.mean(ratio - 1), np.mean(x * (ratio - 1))], 0, atol=1e-4)
    assert model.deviance == pytest.approx(2 * np.sum(ratio - 1 - np.log(ratio)), rel=1e-10)
    low, high = br.confint(model).loc["x"]
    assert low < br.coef(model)["x"] < high < low + 1


def test_a_separated_fit_is_not_passed_off_as_a_maximum(mtcars):
    with warns("did not converge"), warns("numerically 0 or 1"):
        assert br.glm("I(wt > 3.3) ~ wt", "binomial", mtcars).iter == 25


def test_resamples_start_afresh(mtcars):
    model = br.glm("am ~ wt", "binomial", mtcars)
    draws = br.bootstrap(model, 200, seed=1).replicates
    warnings.simplefilter("ignore", br.BroomishWarning)
    samples = np.random.default_rng(1).integers(32, size=(200, 32))
    fresh = [br.coef(br.glm("am ~ wt", "binomial", mtcars.iloc[rows])) for rows in samples]
    np.testing.assert_allclose(draws, fresh, rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "family", "where"),
    [
        ("vs ~ factor(cyl)", "binomial", "no events where factor(cyl) is '8'"),
        ("I(1 - vs) ~ factor(cyl)", "quasibinomial", "only events where factor(cyl) is '8'"),
        ("vs ~ as.numeric(cyl == 8) + qsec", "poisson", "as.numeric(cyl == 8) is '1'"),
        (
            "I(carb * (am | vs)) ~ factor(am) * factor(vs)",
            "poisson",
            "no events where factor(am) is '0' and factor(vs) is '0'.",
        ),
    ],
)
def test_a_level_with_one_outcome_is_named(mtcars, formula, family, where):
    with warns(where):
        br.glm(formula, family, mtcars)


def test_the_call_shows_a_family_that_was_given(mtcars):
    for family in ("gaussian", br.gaussian):
        model = br.glm("mpg ~ wt", family, mtcars)
        assert "family = gaussian, data" in str(model) == str(br.update(model))
    assert "family" not in str(br.update(br.glm("mpg ~ wt", data=mtcars)))


def test_a_familys_link_under_rs_names(mtcars):
    model = br.glm("am ~ wt", "binomial", mtcars)
    means = model.family.linkinv(br.predict(model))
    assert means.to_dict() == pytest.approx(br.fitted(model).to_dict())
    assert model.family.linkfun(0.5) == 0
