"""The forms in which tests take counts, their exact and random p-values, and what they refuse."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import broomish as br
from tests.htests.test_samples import same
from tests.support import refuses, warns

pytestmark = pytest.mark.filterwarnings("ignore:The chi-squared approximation")

D = br.data("mtcars")
AM, VS, CYL = D["am"], D["vs"], D["cyl"]
TABLE = pd.crosstab(AM, VS)
TWO_WAY = [br.chisq_test, br.fisher_test, br.mcnemar_test, br.prop_test]


@pytest.mark.parametrize("test", TWO_WAY)
def test_forms_of_a_table(test):
    for table in (
        TABLE.to_numpy(),
        TABLE.to_numpy().tolist(),
        TABLE.astype("Int64"),
        D.groupby(["am", "vs"]).size(),
        D[["am", "vs"]].value_counts(),
    ):
        same(test(table), test(TABLE))


@pytest.mark.parametrize("test", TWO_WAY)
@pytest.mark.parametrize("label", ["All", "Everyone"])
def test_margins_are_left_out(test, label):
    with warns(repr(label), "left out"):
        same(test(pd.crosstab(AM, VS, margins=True, margins_name=label)), test(TABLE))


def test_a_level_named_all_is_kept():
    assert br.chisq_test({"None": 10, "Some": 20, "All": 25}).parameter == 2


def test_probabilities_follow_their_labels():
    expected = br.chisq_test([11, 7, 14], p=[0.5, 0.2, 0.3])
    same(br.chisq_test(CYL.value_counts(), p={6: 0.2, 4: 0.5, 8: 0.3}), expected)
    same(br.chisq_test(CYL.value_counts().sort_index(), p=[0.5, 0.2, 0.3]), expected)


def test_numbers_are_labels_too():
    expected = br.chisq_test([19, 13], p=[0.7, 0.3])
    same(br.chisq_test(AM.value_counts(), p={1: 0.3, 0: 0.7}), expected)
    same(br.chisq_test({1: 13, 0: 19}, p=pd.Series([0.7, 0.3])), expected)


def test_trials_follow_their_labels():
    same(br.prop_test({"a": 9, "b": 20}, {"b": 50, "a": 30}), br.prop_test([9, 20], [30, 50]))


def test_mcnemar_lines_up_the_levels():
    same(br.mcnemar_test(TABLE.iloc[:, ::-1]), br.mcnemar_test(TABLE))
    same(br.mcnemar_test(["no"] * 5, ["no", *["yes"] * 4]), br.mcnemar_test([[1, 4], [0, 0]]))


def test_components_keep_the_labels_and_are_copies():
    test = br.chisq_test(TABLE)
    pd.testing.assert_frame_equal(test["observed"], TABLE)
    changed = test.expected
    changed.iloc[0, 0] = 0
    assert test.expected.loc[0, 0] == 19 * 18 / 32


def test_a_count_is_not_named_after_an_unrelated_variable():
    unrelated = 3
    assert br.binom_test(3, 10).data_name == "3 and 10"
    assert br.binom_test(unrelated, 10).data_name == "unrelated and 10"


def test_small_expected_counts_warn():
    with warns("below 5", "fisher_test"):
        br.chisq_test(AM, CYL)
    with warns("below 5", "binom_test"):
        br.prop_test(1, 6)


def test_a_perfect_fit_has_no_correction():
    assert br.prop_test([5, 10], [10, 40], [0.5, 0.25]).statistic == 0


@pytest.mark.parametrize("table", [[[3, 1], [1, 3]], [[2, 15], [10, 3]], [[900, 40], [700, 1]]])
def test_the_odds_ratio_is_scipys(table):
    ours, theirs = br.fisher_test(table), stats.contingency.odds_ratio(table)
    expected = theirs.statistic, *theirs.confidence_interval()
    assert (ours.estimate, *ours.conf_int) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("table", [[[30, 1, 0], [0, 25, 40]], [[5, 5, 5], [5, 5, 5]]])
def test_the_network_agrees_with_listing_every_table(table):
    columns = np.sum(table, axis=0)
    tops = [t for t in itertools.product(*map(range, columns + 1)) if sum(t) == sum(table[0])]
    chance = stats.multivariate_hypergeom(columns, sum(table[0])).pmf
    chances = chance(tops)
    expected = chances[chances <= chance(table[0]) * (1 + 1e-7)].sum()
    assert br.fisher_test(table).p_value == pytest.approx(expected, rel=1e-9, abs=0)


def test_simulation_nears_the_exact_p_value():
    options = {"simulate_p_value": True, "B": 40_000, "seed": 1}
    for table in ([[3, 1, 4, 0], [1, 5, 2, 0], [2, 2, 6, 0]], [[30, 41, 44], [51, 35, 42]]):
        simulated = br.fisher_test(table, **options).p_value
        assert simulated == br.fisher_test(table, **options).p_value
        assert simulated == pytest.approx(br.fisher_test(table).p_value, abs=0.01)
    # With equal margins or chances, Pearson's statistic orders the tables as the exact tests do.
    for counts, exact in (([[3, 1], [1, 3]], br.fisher_test), ([3, 9], br.binom_test)):
        simulated = br.chisq_test(counts, **options).p_value
        assert simulated == pytest.approx(exact(counts).p_value, abs=0.01)


REFUSED = [
    (lambda: br.chisq_test([3, -1]), "negative", "-1"),
    (lambda: br.chisq_test(pd.crosstab(AM, VS, normalize=True)), "fractional"),
    (lambda: br.chisq_test([3, None]), "missing"),
    (lambda: br.chisq_test(["a", "b"]), "must hold counts", "value_counts()"),
    (lambda: br.chisq_test("~ am + vs", D), "no formula"),
    (lambda: br.chisq_test(D.groupby(["am", "vs", "cyl"]).size()), "three or more ways"),
    (lambda: br.chisq_test([0, 0]), "are 0"),
    (lambda: br.chisq_test([5]), "2 or more counts"),
    (lambda: br.chisq_test([[1, 2], [3]]), "differ in length"),
    (lambda: br.chisq_test([[1, 0], [3, 0]]), "column 'B'", "empty"),
    (lambda: br.chisq_test(CYL.value_counts().reset_index()), "column 'count'"),
    (lambda: br.chisq_test([1, 2], p=[40, 60]), "sum to 1", "rescale_p"),
    (lambda: br.chisq_test([1, 2], p=[0, 1]), "above 0"),
    (lambda: br.chisq_test([1, 2], p=[1]), "2 counts but 1"),
    (lambda: br.chisq_test(TABLE, p=[0.5, 0.5]), "one-way"),
    (lambda: br.chisq_test(AM.value_counts(), p={0: 0.4, 2: 0.6}), "p names '0', '2'"),
    (lambda: br.chisq_test(CYL.value_counts(), p=[0.5, 0.2, 0.3]), "order of frequency"),
    (lambda: br.chisq_test([1, 2, 1], [1, 2]), "paired", "3 and 2"),
    (lambda: br.chisq_test(["a", "a"], ["u", "v"]), "1 by 2"),
    (lambda: br.chisq_test(range(5000), range(5000)), "limit", "cells"),
    (lambda: br.chisq_test(TABLE, simulate_p_value=True, B=0), "B=0"),
    (lambda: br.chisq_test(TABLE, simulate_p_value=True, seed="a"), "seed='a'"),
    (lambda: br.fisher_test(np.full((6, 6), 200)), "limit", "simulate_p_value=True"),
    (lambda: br.fisher_test(AM, CYL, alternative="less"), "2 by 2"),
    (lambda: br.fisher_test([1, 2]), "2 or more rows"),
    (lambda: br.mcnemar_test([[1, 2, 3], [4, 5, 6]]), "square"),
    (lambda: br.mcnemar_test(AM, VS + 1), "same levels"),
    (lambda: br.mcnemar_test([[4, 0], [0, 5]]), "No pair changes"),
    (lambda: br.prop_test(11, 10), "more successes than trials"),
    (lambda: br.prop_test(0.3, 10), "fractional"),
    (lambda: br.prop_test(3), "number of trials"),
    (lambda: br.prop_test([1, 0], [4, 0]), "no trials"),
    (lambda: br.prop_test([0, 0], [4, 5]), "constant"),
    (lambda: br.prop_test(3, 10, p=50), "p=50", "probability"),
    (lambda: br.prop_test(TABLE, 32), "Leave n out"),
    (lambda: br.binom_test((1 - AM).value_counts()), "order of frequency", "success"),
    (lambda: br.binom_test([1, 2], [5, 5]), "one group"),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case[1])
def test_refusal(case):
    with refuses(*case[1:]):
        case[0]()


@pytest.mark.parametrize(
    "tally",
    [
        lambda x: x.value_counts(sort=False),
        lambda x: x.value_counts(ascending=True),
        lambda x: x.groupby(x, sort=False).size(),
        Counter,
    ],
)
def test_no_tally_is_matched_by_position_unless_it_is_in_order(mtcars, tally):
    with refuses("not by level as in R", "dict"):
        br.chisq_test(tally(mtcars["cyl"]), p=[0.4, 0.2, 0.4])


def test_a_column_of_labels_is_not_taken_for_counts(mtcars):
    flat = pd.crosstab(mtcars["am"], mtcars["vs"]).reset_index()
    for table in (flat, flat.rename(columns=str).rename_axis(columns=None)):
        with refuses("'am'", "rows' labels"):
            br.fisher_test(table)


def test_probabilities_are_not_taken_for_a_factor():
    with refuses("p=p"):
        br.chisq_test([20, 30, 50], [0.2, 0.3, 0.5])


def test_a_level_that_may_mark_missing_values_warns(d):
    groups = d["g"].replace("c", "NA")
    for test, x in ((br.chisq_test, d["flag"]), (br.kruskal_test, d["y"])):
        with pytest.warns(br.BroomishWarning) as caught:
            test(x, groups)
        assert any("'NA'" in str(warning.message) for warning in caught)
