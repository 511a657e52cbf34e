from functools import partial

import numpy as np
import pandas as pd
import pytest

import broomish as br
from tests.support import assert_same_fit, refuses, warns


@pytest.mark.parametrize("fit", [br.lm, br.rlm, br.glm])
def test_each_group_is_a_separate_fit(d, fit):
    formula, z = "y ~ scale(x) + cut(k, 2) + z", np.sin(range(40))
    models = fit(formula, data=d, by="flag", weights=d["w"].to_numpy(), subset="k > 3")
    assert list(models) == [False, True]
    for flag, rows in d.assign(z=z).groupby("flag"):
        alone = fit(formula, data=rows, weights="w", subset="k > 3")
        assert_same_fit(models[flag], alone)
        for verb in (br.tidy, br.glance, br.augment):
            table = verb(models)
            assert table.columns[0] == "flag"
            own = table[table["flag"] == flag].select_dtypes("number")
            np.testing.assert_allclose(own, verb(alone).select_dtypes("number"))


def test_several_columns_missing_keys_and_the_dot(d):
    d = d[["y", "x", "g", "flag"]].assign(g=d["g"].mask(d["g"] == "c"))
    models = br.lm("y ~ .", d, by=["g", "flag"])
    table = br.glance(models)
    assert list(table.columns[:2]) == ["g", "flag"]
    assert table["nobs"].sum() == 40
    assert br.formula(models["a", True]) == "y ~ x"
    assert br.augment(models, data=d)[".fitted"].notna().all()


def test_a_group_that_fails_is_named_and_the_others_are_kept(d):
    d.loc[d["g"] == "B", "x"] = np.nan
    with warns("could not be fitted", "'B'", "No row is complete"):
        models = br.lm("y ~ x", d, by="g")
    assert list(models) == ["a", "c"]
    assert "Not fitted: 'B'" in str(models)
    for table, column in (
        (br.tidy(models, conf_int=True), "conf.low"),
        (br.glance(models), "sigma"),
        (br.augment(models), ".fitted"),
        (br.augment(models, data=d), ".hat"),
    ):
        assert table[column].isna().equals(table["g"] == "B")
        assert set(table["g"]) == {"a", "B", "c"}


def test_a_fault_in_the_call_is_an_error(d):
    with refuses("no column 'xx'"):
        br.lm("y ~ xx", d, by="g")
    with refuses("Did you mean 'g'?"):
        br.lm("y ~ x", d, by="G")


def test_new_rows_use_their_own_groups_model(d):
    models = br.lm("y ~ x", d, by="g")
    rows = br.augment(models, newdata=d.iloc[::-1])
    pd.testing.assert_series_equal(
        rows[".fitted"].sort_index(),
        br.augment(models)[".fitted"].sort_index(),
        check_index_type=False,
    )
    with refuses("group 'z'"):
        br.augment(models, newdata={"g": "z", "x": 1})
    assert_same_fit(br.update(models, ". ~ . + k")["a"], br.lm("y ~ x + k", d[d["g"] == "a"]))


def test_a_warning_comes_once_and_names_its_groups(d):
    with warns("In the groups 'B', 'a', 'c': Fitted probabilities") as caught:
        br.glm("I(x > 20) ~ x", "binomial", d, by="g", maxit=99)
    assert len(caught) == 1


def test_a_failed_group_has_the_rows_of_the_others(d):
    d = d.assign(x=d["x"].where(d["flag"]), y=d["y"] + 30 * np.sin(d["w"]))
    for fit in (partial(br.rq, "y ~ x", [0.31, 0.62]), partial(br.lmer, "y ~ x + (1 | w)")):
        with warns("could not be fitted"):
            table = br.tidy(fit(data=d, by="flag")).filter(["effect", "group", "term", "tau"])
        pd.testing.assert_frame_equal(table[:4], table[4:].reset_index(drop=True))
