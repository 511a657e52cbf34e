"""Labels line rows up where both sides have them, and position does where either has none."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm

import broomish as br
from tests.support import assert_same_fit, refuses, warns


@pytest.fixture
def s(d):
    return d.sort_values("x")


def test_a_table_without_labels_takes_a_series_by_position(s):
    expected = br.lm("y ~ x", s, weights="w", subset="flag")
    for data in (pl.DataFrame(s.to_dict("list")), s.to_dict("list")):
        assert_same_fit(br.lm("y ~ x", data, weights=s["w"], subset=s["flag"]), expected)


@pytest.mark.parametrize("form", [np.asarray, list, pl.Series])
def test_a_factor_of_values_with_no_index_is_assigned_by_position(s, form):
    g, x = form(s["g"].tolist()), form(s["x"].tolist())
    for made, labelled in (
        (br.factor(g), br.factor(s["g"])),
        (br.relevel(g, "c"), br.relevel(s["g"], "c")),
        (br.cut(x, 3), br.cut(s["x"], 3)),
    ):
        assert isinstance(made, pd.Categorical)
        assert s.assign(f=made)["f"].equals(labelled)


@pytest.mark.parametrize("first", [0, 1])
def test_labels_that_only_count_rows_cannot_match_a_longer_series(d, first):
    d.index += first
    some = d[d["flag"]]
    assert_same_fit(br.lm("y ~ x", some, weights=d["w"]), br.lm("y ~ x", some, weights="w"))
    renumbered = some.set_axis(range(first, first + len(some)))
    for option in ({"weights": d["w"]}, {"subset": d["k"] > 9}, {"offset": d["k"]}):
        with refuses("40 values for", "only count them"):
            br.lm("y ~ x", renumbered, **option)


def test_a_dict_of_series_is_aligned_but_never_joined(d, s):
    assert_same_fit(br.lm("y ~ x", {"y": d["y"], "x": s["x"]}), br.lm("y ~ x", d))
    with refuses("index of 'x' differs"):
        br.lm("y ~ x", {"y": d["y"], "x": d["x"].set_axis(d.index + 1)})


def test_a_series_inside_a_summary_is_aligned_too(d, s):
    chosen = s["flag"]  # noqa: F841
    expected = br.lm("y ~ I(x - mean(x[flag]))", d)
    assert_same_fit(br.lm("y ~ I(x - mean(x[chosen]))", d), expected, names=False)


def test_a_condition_on_other_rows_is_not_recycled(d):
    fewer = d.head(31)  # noqa: F841
    with refuses("subset has 31 values"):
        br.lm("y ~ x", d, subset="fewer$x > 10")


def test_a_repeated_label_warns(d):
    with warns("names 20 rows"):
        br.lm("y ~ x", d.set_axis([0, 1] * 20), subset=pd.Index([0]))


def test_augment_lays_a_fit_of_bare_arrays_on_data_by_position(s):
    s.loc[[3, 20], "y"] = np.nan
    y, x = s["y"].to_numpy(), s["x"].to_numpy()
    expected = br.augment(br.lm("y ~ x", s), data=s)
    for model in (br.lm("y ~ x"), sm.OLS(y, sm.add_constant(x), missing="drop").fit()):
        pd.testing.assert_frame_equal(br.augment(model, data=s), expected)


def test_augment_checks_data_against_a_fit_that_had_no_frame(d, s):
    for model in (br.lm("d$y ~ d$x"), sm.OLS(d["y"], d[["x"]]).fit()):
        with refuses("not the frame that was fitted"):
            br.augment(model, data=s.reset_index(drop=True))


def test_update_takes_bare_weights_along_to_reordered_data(d, s):
    model = br.lm("y ~ x", d, weights=d["w"].to_numpy())
    assert_same_fit(br.update(model, data=s.head(30)), br.lm("y ~ x", s.head(30), weights="w"))


def test_add1_stays_on_the_rows_of_a_model_that_removed_an_incomplete_column(d):
    data = d[["y", "x", "k", "w"]].assign(w=d["w"].mask(d.index < 3))
    actual = br.add1(br.lm("y ~ . - w - k", data), "~ . + k")
    expected = br.add1(br.lm("y ~ x", data.dropna()), "~ . + k")
    pd.testing.assert_frame_equal(actual.table, expected.table)


def test_groups_take_row_labels_and_a_missing_key(d):
    d["key"] = d["w"].mask(d["w"] == 1)
    models = br.lm("y ~ x", d, by="key", subset=d.index[5:])
    assert_same_fit(models[np.nan], br.lm("y ~ x", d.iloc[5:].query("w == 1")))
    assert br.augment(models, data=d)[".fitted"].count() == 35


def test_times_with_and_without_a_zone_are_not_mixed(d):
    t = pd.date_range("2020", periods=40, freq="h")
    with refuses("time zone"):
        br.predict(br.lm("y ~ t", d.assign(t=t.tz_localize("Asia/Tokyo"))), {"t": t})
