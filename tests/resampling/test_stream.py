"""The stream: what it leaves alone, what it refuses, and threads."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest

import broomish as br
from tests.support import refuses, warns


def test_numpys_own_state_is_untouched():
    before = np.random.get_state()[1].copy()
    br.set_seed(1)
    br.rnorm(5)
    np.testing.assert_array_equal(np.random.get_state()[1], before)


def test_threads_share_the_stream_without_losing_or_repeating_a_draw():
    br.set_seed(1)
    alone = br.rexp(40_000)
    br.set_seed(1)
    with ThreadPoolExecutor(8) as pool:
        parts = list(pool.map(br.rexp, [500] * 80))
    np.testing.assert_array_equal(np.sort(np.concatenate(parts)), np.sort(alone))


def test_a_seed_of_numpys_takes_nothing_from_the_stream(d):
    model, draws = br.lm("y ~ x", d), []
    for seed in (1, 2):
        br.set_seed(seed)
        draws.append(br.bootstrap(model, 5, seed=3).draws)
    np.testing.assert_array_equal(*draws)
    rows = np.random.default_rng(3).integers(len(d), size=len(d))
    np.testing.assert_allclose(draws[0][0], br.coef(br.lm("y ~ x", d.iloc[rows])))
    after = br.runif(1)
    br.set_seed(2)
    assert br.runif(1) == after


def test_without_a_seed_our_own_resampling_follows_set_seed(d):
    def draws(seed):
        br.set_seed(seed)
        return br.permutation_test(br.lm("y ~ x", d), "x", 9).replicates.tolist()

    assert draws(1) == draws(1) != draws(2)


def test_random_tables_say_that_they_are_not_rs():
    br.set_seed(1)
    with warns("not R's"):
        br.chisq_test([[3, 1], [2, 5]], simulate_p_value=True)


def test_a_shuffled_column_stays_shuffled_and_keeps_its_levels(d):
    br.set_seed(1)
    order = br.sample(len(d)) - 1
    for column in (d["x"], br.factor(d["g"]), pl.Series(d["x"].to_numpy())):
        br.set_seed(1)
        assert d.assign(new=br.sample(column))["new"].tolist() == [list(column)[i] for i in order]
    assert br.sample([7]).tolist() == [7]


def test_parameters_pair_by_their_index(d):
    br.set_seed(1)
    plain = br.rnorm(len(d), d["x"], d["w"])
    br.set_seed(1)
    np.testing.assert_array_equal(br.rnorm(len(d), d["x"], d["w"][::-1]), plain)


@pytest.mark.parametrize(
    ("call", "fragments"),
    [
        (lambda: br.sample(3, 4), ["4 from 3", "replace=True"]),
        (lambda: br.sample(3, prob=[1, 2]), ["2 probabilities for 3"]),
        (lambda: br.sample(3, 3, prob=[1, 0, 1]), ["3 or more must be positive"]),
        (lambda: br.sample(300, 5, True, np.ones(300)), ["cannot be reproduced", "default_rng"]),
        (lambda: br.sample(pd.DataFrame({"x": [1]})), ["slice_sample()"]),
        (lambda: br.sample(10**9), ["limit"]),
        (lambda: br.rnorm(10**9), ["limit"]),
        (lambda: br.rnorm(5, sd=-1), ["sd must be 0 or more"]),
        (lambda: br.rnorm(5, [1, 2]), ["recycle evenly"]),
        (lambda: br.rbinom(1, 2.5, 0.5), ["whole number"]),
        (lambda: br.rpois(1, 1e9), ["cannot be reproduced", "default_rng"]),
        (lambda: br.mvrnorm(2, [0, 0], [[1, 2], [2, 1]]), ["positive definite"]),
        (lambda: br.mvrnorm(2, [0], [[1]], empirical=True), ["cannot be reproduced"]),
        (lambda: br.set_seed(2**31), ["2,147,483,648"]),
        (lambda: br.simulate(br.glm("y ~ 1", "Gamma", {"y": [1, 2]})), ["default_rng"]),
        (
            lambda: br.lm("y ~ sample(x)", {"y": [1, 3, 2], "x": [1, 2, 3]}).predict({"x": 1}),
            ["other rows"],
        ),
    ],
)
def test_refusals(call, fragments):
    with refuses(*fragments):
        call()


def test_a_labelled_covariance_goes_by_its_labels(d):
    def draws(columns):
        br.set_seed(1)
        return br.mvrnorm(3, d[["x", "k"]].mean(), d[columns].cov())

    pd.testing.assert_frame_equal(draws(["k", "x"]), draws(["x", "k"]))
