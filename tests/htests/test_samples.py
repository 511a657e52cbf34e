"""The forms in which tests take samples and groups, and what they refuse."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import broomish as br
from tests.support import refuses, warns

D = br.data("mtcars")
MPG, WT, CYL = D["mpg"], D["wt"], D["cyl"]
GROUPED = [br.kruskal_test, br.bartlett_test, br.leveneTest, br.pairwise_t_test]


def same(a, b):
    pd.testing.assert_frame_equal(br.tidy(a), br.tidy(b))


@pytest.mark.parametrize("form", [list, np.array, lambda s: s.astype("Float64")])
def test_forms_of_a_sample(form):
    same(br.t_test(form(MPG), form(WT), paired=True), br.t_test("Pair(mpg, wt) ~ 1", D))


def test_polars():
    pl = pytest.importorskip("polars")
    d = pl.DataFrame(D.to_dict("list"))
    same(br.t_test("mpg ~ am", d), br.t_test("mpg ~ am", D))
    same(br.kruskal_test(d["mpg"], d["cyl"]), br.kruskal_test(MPG, CYL))
    same(br.fisher_test(d["am"], d["cyl"]), br.fisher_test(D["am"], CYL))


def test_series_pair_by_index():
    same(br.t_test(MPG, WT.sort_values(), paired=True), br.t_test(MPG, WT, paired=True))


@pytest.mark.parametrize("test", GROUPED)
def test_forms_of_groups(test):
    expected = test("mpg ~ factor(cyl)", data=D)
    same(test(MPG, CYL.sort_values()), expected)
    same(test(MPG.tolist(), pd.Categorical(CYL, [4, 5, 6, 8])), expected)
    same(test(dict(list(MPG.groupby(CYL)))), expected)
    same(test(D.pivot(columns="cyl", values="mpg")), expected)


def test_a_formula_finds_variables_and_rows():
    limit = 5
    expected = br.t_test("mpg ~ am", D[D["wt"] < limit])
    same(br.t_test("mpg ~ am", D, subset="wt < limit"), expected)
    same(br.t_test("mpg ~ am", D, subset=D["wt"] < limit), expected)
    same(br.t_test("y ~ am", D, subset="wt < 5", env={"y": MPG}), expected)
    with refuses("'Ozone' is missing", "'fail'"):
        br.kruskal_test("Ozone ~ Month", br.data("airquality"), na_action="fail")


@pytest.mark.filterwarnings("ignore::broomish.BroomishWarning")
def test_data_is_unchanged_and_results_pickle():
    x, y = MPG.to_numpy(copy=True), WT.to_numpy(copy=True)
    for result in (
        br.wilcox_test(x, y, conf_int=True),
        br.leveneTest([x, y], center="mean", trim=0.1),
        br.pairwise_t_test([x, y]),
        br.chisq_test(CYL, D["am"]),
        br.power_t_test(20, 1),
    ):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert (x == MPG).all()
    assert (y == WT).all()


def test_a_large_mean_costs_no_accuracy():
    x, y = np.arange(10.0), np.arange(12.0) * 2
    assert br.t_test(x + 2**40, y + 2**40).p_value == pytest.approx(br.t_test(x, y).p_value)


def test_the_approximate_estimate_is_the_median_shift():
    x, y = np.random.default_rng(1).normal(size=(2, 300)).round(2)
    assert br.wilcox_test(x, y, conf_int=True).estimate == pytest.approx(np.median(x[:, None] - y))
    kept = x[x != 0]
    walsh = np.add.outer(kept, kept)[np.triu_indices(len(kept))] / 2
    assert br.wilcox_test(x, conf_int=True).estimate == pytest.approx(np.median(walsh))


def test_an_interval_states_the_level_that_it_has():
    with warns("too few values", "0.938"):
        test = br.wilcox_test([1, 2, 3, 4, 6], conf_int=True)
    assert (test.conf_int, test.conf_level) == ((1, 6), pytest.approx(1 - 2 / 32))


def test_ties_and_zeros_warn():
    with warns("exact p-value with ties"):
        br.wilcox_test("mpg ~ am", D)
    with warns("exact p-value with zeros"):
        br.wilcox_test([0, 1, 2, -3])


def test_power_inverts():
    n = br.power_t_test(delta=0.001, sd=3, power=0.8).n
    assert n == pytest.approx(2 * (3000 * stats.norm.ppf([0.975, 0.8]).sum()) ** 2, rel=1e-6)
    n = br.power_t_test(delta=20, power=0.8).n
    assert n < 2
    assert br.power_t_test(n, 20).power == pytest.approx(0.8)


REFUSED = [
    (lambda: br.t_test("mpg ~ cyl", D), "exactly 2 groups", "'cyl' has 3"),
    (lambda: br.t_test("mpg ~ am + vs", D), "'response ~ group'"),
    (lambda: br.t_test("mgp ~ am", D), "mgp", "mpg"),
    (lambda: br.t_test("mpg", data=D), "not a formula"),
    (lambda: br.t_test("mpg ~ am", D, paired=True), "Pair(before, after)"),
    (lambda: br.t_test("Pair(mpg, wt) ~ am", D), "'Pair(x, y) ~ 1'"),
    (lambda: br.t_test("mpg ~ am", D, data=D), "data once"),
    (lambda: br.t_test("factor(am) ~ vs", D), "column of numbers"),
    (lambda: br.t_test(MPG, subset="wt < 3"), "subset= goes only with a formula"),
    (lambda: br.t_test(MPG, paired=True), "y is missing"),
    (lambda: br.t_test([1, 2, 3], [1, 2], paired=True), "paired", "3 and 2"),
    (lambda: br.t_test([1, None], [None, 2], paired=True), "no complete pairs"),
    (lambda: br.t_test([0.1] * 1000), "constant"),
    (lambda: br.t_test(MPG + 0.1, MPG, paired=True), "constant"),
    (lambda: br.pairwise_t_test([MPG + 0.1, MPG], paired=True), "constant"),
    (lambda: br.t_test([1, 1], [2, 2]), "constant"),
    (lambda: br.t_test([1], [2, 3]), "too few values in 'x'"),
    (lambda: br.t_test([1], [2], var_equal=True), "too few values"),
    (lambda: br.t_test([np.nan]), "no values"),
    (lambda: br.t_test(MPG, mu=np.nan), "mu=nan"),
    (lambda: br.t_test(MPG, alternative="bigger"), "alternative='bigger'"),
    (lambda: br.wilcox_test([2, 2], mu=2), "constant"),
    (lambda: br.wilcox_test([1, 1], [1, 1]), "constant"),
    (lambda: br.wilcox_test(np.arange(1, 1000), exact=True), "limit", "exact=False"),
    (lambda: br.wilcox_test(np.arange(400), np.arange(400) + 0.5, exact=True), "limit"),
    (lambda: br.var_test(MPG), "two samples"),
    (lambda: br.var_test([1, 2], [3, 3]), "'y' are constant"),
    (lambda: br.kruskal_test(MPG), "groups are missing"),
    (lambda: br.kruskal_test([1, 2], ["a", "a"]), "2 or more groups"),
    (lambda: br.kruskal_test([[1, 1], [1]]), "constant"),
    (lambda: br.oneway_test("mpg ~ carb", D), "too few values in '6', '8'"),
    (lambda: br.bartlett_test("am ~ gear", D), "'3', '5' are constant"),
    (lambda: br.leveneTest("mpg ~ cyl", D), "factor(cyl)"),
    (lambda: br.leveneTest(br.lm("mpg ~ factor(cyl) + factor(am)", D)), "completely crossed"),
    (lambda: br.leveneTest([[1, 2], [3, 7]]), "3 or more"),
    (lambda: br.leveneTest(MPG, CYL, trim=0.1), "center='mean'"),
    (lambda: br.pairwise_t_test(MPG, CYL, paired=True), "one size", "7, 11, 14"),
    (lambda: br.pairwise_t_test(MPG, CYL, pool_sd=True, paired=True), "cannot pool"),
    (lambda: br.pairwise_t_test(range(2000), range(2000)), "1,000 groups"),
    (lambda: br.cor_test("mpg ~ wt", D), "'~ x + y'"),
    (lambda: br.power_t_test(n=10), "Exactly one"),
    (lambda: br.power_t_test(1, 1), "more than 1"),
    (lambda: br.power_t_test(delta=0, power=0.8), "No n gives"),
    (lambda: br.power_t_test(n=9, power=0.01), "No delta gives"),
    (lambda: br.power_t_test(n=9, power=80), "power=80", "probability"),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case[1])
def test_refusal(case):
    with refuses(*case[1:]):
        case[0]()
