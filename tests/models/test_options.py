"""Abbreviated keywords, and the options of predict, summary, logLik and glm."""

import pickle

import numpy as np
import pytest

import broomish as br
from tests.support import assert_same_fit, refuses

CARS = br.data("mtcars")
M, G = br.lm("mpg ~ wt + hp", CARS), br.glm("am ~ wt", "binomial", CARS)


def test_keywords_may_be_abbreviated():
    assert "se.fit" in M.predict(se=True)
    assert br.pt(2, 5, lower=False) == br.pt(2, 5, lower_tail=False)
    assert br.cor_test(CARS.wt, CARS.hp, alt="less", conf=0.9).p_value > 0.99
    assert_same_fit(br.update(M, weight="cyl"), br.lm("mpg ~ wt + hp", CARS, weights="cyl"))
    assert "conf.low" in br.tidy(br.lm("mpg ~ wt", CARS, by="am"), conf_i=True)


def test_terms_and_constant_add_up_to_the_link():
    terms = br.predict(G, CARS.head(), type="terms")
    np.testing.assert_allclose(terms.sum(axis=1) + terms.attrs["constant"], G.predict(CARS.head()))


def test_log_likelihood_is_a_float():
    value = pickle.loads(pickle.dumps(br.logLik(M)))
    assert (value.df, value.nobs, f"{value:.1f}") == (4, 32, "-74.3")
    assert -2 * value + 2 * value.df == br.AIC(M)


def test_a_given_dispersion_is_the_summarys_alone():
    before = br.tidy(G)["std.error"]
    np.testing.assert_allclose(br.tidy(br.summary(G, dispersion=4))["std.error"], 2 * before)
    np.testing.assert_array_equal(br.tidy(G)["std.error"], before)


def test_control_is_kept_by_update():
    loose = br.glm("am ~ wt", "binomial", CARS, control={"eps": 0.1})
    assert br.update(loose).iter == loose.iter < G.iter


@pytest.mark.parametrize(
    ("call", "fragment"),
    [
        (lambda: br.tidy(M, conf=0.9), "'conf_int' or 'conf_level'"),
        (lambda: br.predict(M, se=True, se_f=True), "'se_fit' twice"),
        (lambda: br.predict(M, sefit=True), "Did you mean 'se_fit'?"),
        (lambda: br.predict(M, se="yes"), "True or False"),
        (lambda: br.predict(M, type="terms", terms="w"), "no term 'w'"),
        (lambda: br.predict(M, type="terms", terms=0), "a position counted from 1"),
        (lambda: br.predict(M, terms="wt"), "type='terms'"),
        (lambda: br.rstandard(G, type="predictive"), "least-squares"),
        (lambda: br.summary(M, dispersion=2), "no dispersion"),
        (lambda: br.summary(G, dispersion=0), "positive"),
        (lambda: br.update(G, control={"maxiter": 9}), "Did you mean 'maxit'?"),
        (lambda: br.update(G, control={"maxit": 9}, maxit=50), "not both"),
        (lambda: br.glm_control(trace=True), "not supported"),
    ],
)
def test_refusals(call, fragment):
    with refuses(fragment):
        call()
