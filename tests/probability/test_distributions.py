"""Forms of input, refusals, and what must hold between the d, p and q functions."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import broomish as br
from broomish.probability.law import Law
from tests.support import refuses, warns


@pytest.mark.parametrize("log_p", [False, True])
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(
    ("name", "given"), [("binom", (40, 0.3)), ("binom", (2000, 0.5)), ("pois", (7.5,))]
)
def test_a_cumulative_probability_finds_its_own_count(name, given, lower, log_p):
    k, options = np.arange(1200.0), {"lower_tail": lower, "log_p": log_p}
    p = getattr(br, f"p{name}")(k, *given, **options)
    size = -p if log_p else p
    distinct = (size > 1e-300) & (size < (np.inf if log_p else 1 - 1e-13))
    assert distinct.sum() > 30
    found = getattr(br, f"q{name}")(p[distinct], *given, **options)
    np.testing.assert_array_equal(found, k[distinct])


def test_a_far_quantile_inverts_its_tail():
    assert br.pt(br.qt(-800, 700, log_p=True), 700, log_p=True) == pytest.approx(-800, rel=1e-13)


@pytest.mark.parametrize("function", [br.dpois, br.ppois])
def test_a_long_vector_of_counts_agrees_with_a_short_one(function):
    k = np.arange(-1, 19)
    np.testing.assert_array_equal(function(np.tile(k, 99), 4), np.tile(function(k, 4), 99))


def test_the_short_side_of_a_noncentral_t():
    assert br.dt(-3.78236975, 232.353764, ncp=2.77674206) == pytest.approx(3.2665e-10, rel=1e-2)


def test_summed_probabilities_find_their_counts():
    k = np.arange(10)
    np.testing.assert_array_equal(br.qbinom(br.dbinom(k, 10, 0.5).cumsum(), 10, 0.5), k)


def test_series_pair_by_index_and_keep_missing_values():
    x = pd.Series([1, None, 3], list("abc"), dtype="Int64")
    result = br.pnorm(x, pd.Series([3, 0, 1], list("cba")))
    pd.testing.assert_series_equal(result, pd.Series([0.5, np.nan, 0.5], list("abc")))
    with refuses("different row labels"):
        br.pnorm(x, pd.Series([1, 2, 3]))


def test_bad_arguments():
    with refuses("Name the rest"):
        br.pt(2, 5, False)
    with refuses("ncp", "a number"):
        br.pbeta(0.5, 2, 3, False)
    with refuses("rate or scale"):
        br.pgamma(1, 2, rate=2, scale=2)
    with refuses("ncp must be at most"):
        br.dbeta(0.5, 2, 3, ncp=np.inf)
    with refuses("below -745"):
        br.qchisq(-800, 3, ncp=1, log_p=True)
    assert br.pnorm(1, 0, 1, False) == br.pnorm(-1)


def test_warnings():
    with warns("NaNs produced"):
        assert np.isnan(br.dbinom(1, 5, 1.2))
    with warns("1.5 has probability 0"):
        assert br.dpois(1.5, 2) == 0
    with warns("too small for a double"):
        assert br.pchisq(1e5, 3, ncp=1, lower_tail=False, log_p=True) == -np.inf


def test_a_law_needs_only_its_tail_and_inverse():
    law = Law(
        lambda x, a, upper: (special.gammaincc if upper else special.gammainc)(a, x),
        lambda p, a, upper: (special.gammainccinv if upper else special.gammaincinv)(a, p),
        lambda a: a > 0,
    )
    x, shape = np.array([0.5, 9]), np.array(2.0)
    logs = law.probability(x, shape, upper=True, log=True)
    np.testing.assert_allclose(law.quantile(logs, shape, upper=True, log=True), x)


def test_the_noncentral_t_has_a_density_on_its_short_side_with_many_df():
    x = np.linspace(-6, 12, 721)
    assert br.dt(x, 600, ncp=2.5).sum() * (x[1] - x[0]) == pytest.approx(1, abs=1e-9)
