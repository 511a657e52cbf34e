"""Every ordinary form of the same data gives the same result."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import broomish as br
from tests.support import assert_same_fit, refuses

FORMULA = "y ~ x * g + I(k^4) + flag + factor(w)"
FORMS = {
    "nullable": lambda d: d.convert_dtypes(),
    "arrow-backed": lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
    "object": lambda d: d.astype(object),
    "narrow": lambda d: d.astype({"x": "float32", "y": "float32", "k": "int8", "w": "uint8"}),
    "decimal": lambda d: d.assign(x=d["x"].map(Decimal)),
    "arrow decimal": lambda d: d.astype({"x": pd.ArrowDtype(pa.decimal128(10, 3))}),
    "categorical": lambda d: d.assign(g=pd.Categorical(d["g"], ["unused", "a", "B", "c"])),
    "sparse": lambda d: d.astype({"x": pd.SparseDtype(float)}),
    "dict": lambda d: d.to_dict("list"),
    "polars": lambda d: pl.DataFrame(d.to_dict("list")),
    "polars categorical": lambda d: pl.DataFrame(d.to_dict("list")).cast({"g": pl.Categorical}),
    "polars enum": lambda d: pl.DataFrame(d.to_dict("list")).cast({"g": pl.Enum(["a", "B", "c"])}),
    "arrow": lambda d: pa.Table.from_pandas(d),
    "empty rows": lambda d: d.reindex(np.arange(0, 40, 0.5)).reset_index(drop=True),
    "shuffled": lambda d: d.sample(frac=1, random_state=1),
    "repeated index": lambda d: d.set_axis([0, 1] * 20),
    "text index": lambda d: d.set_axis([f"é{i}" for i in range(40)]),
    "multi-level index": lambda d: d.set_index([d["g"].rename("group"), d.index]),
    "odd unused columns": lambda d: pd.concat(
        [d, pd.DataFrame([[[1], 2, 3, 4, 5]] * 40, columns=[0, (1, 2), None, "twin", "twin"])],
        axis=1,
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("fit", [br.lm, br.rlm, br.glm])
def test_same_model(d, form, fit):
    data, expected = FORMS[form](d), fit(FORMULA, data=d, weights="w")
    model = fit(FORMULA, data=data, weights="w")
    assert_same_fit(model, expected)
    for column in (
        br.augment(model)[".fitted"],
        br.augment(model, data=data)[".fitted"],
        br.augment(model, newdata=data)[".fitted"],
        br.predict(expected, data),
    ):
        np.testing.assert_allclose(np.sort(column.dropna()), np.sort(br.fitted(expected)))


@pytest.mark.filterwarnings("ignore:These groups could not be fitted")  # the empty rows' group
@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_function_takes_it(d, form, capsys):
    data = FORMS[form](d)
    model, expected = br.lm("y ~ x + k", data), br.lm("y ~ x + k", d)
    assert len(br.diagnose(model, 1)) == len(br.diagnose(expected, 1)) > 0
    pd.testing.assert_frame_equal(br.sensitivity(model), br.sensitivity(expected))
    pd.testing.assert_frame_equal(br.rmse(data, "y", "x"), br.rmse(d, "y", "x"))
    assert np.isclose(
        br.cor_test(data["x"], data["y"]).p_value, br.cor_test(d["x"], d["y"]).p_value
    )
    assert br.glance(br.lm("y ~ x", data, by="g"))["nobs"].sum() == 40
    br.glimpse(data)
    assert "$ x" in capsys.readouterr().out
    assert "Median" in str(br.summary(data))
    assert "flag" in str(br.kable(data))


def test_missing_values_of_every_type_drop_their_rows(d):
    holes = d.convert_dtypes()
    for row, name in enumerate(["x", "k", "g", "flag"]):
        holes.loc[row, name] = pd.NA
    for data in (holes, holes.astype(object), pl.from_pandas(holes), pa.Table.from_pandas(holes)):
        assert_same_fit(br.lm(FORMULA, data), br.lm(FORMULA, d.iloc[4:]))


def test_dates_count_days(d):
    stamps = pd.Timestamp("1970-01-01") + pd.to_timedelta(d["k"], "D")
    dates = list(stamps.dt.date)
    for k in (stamps, dates, stamps.astype("datetime64[s]"), pd.array(dates, "date32[pyarrow]")):
        assert_same_fit(br.lm("y ~ k", d.assign(k=k)), br.lm("y ~ k", d))
    assert_same_fit(
        br.lm("y ~ k", pl.DataFrame({"y": list(d["y"]), "k": dates})), br.lm("y ~ k", d)
    )
    model = br.lm("y ~ k", d.assign(k=stamps), subset="k > '1970-01-21'")
    assert_same_fit(model, br.lm("y ~ k", d, subset="k > 20"))
    noon = br.predict(model, {"k": datetime.datetime(1970, 1, 2, 12)}).item()
    assert np.isclose(noon, br.coef(model) @ [1, 1.5])


def test_timestamps_count_seconds_also_in_new_data_at_midnight(d):
    stamps = pd.Timestamp("1970-01-01") + pd.to_timedelta(d["k"], "s")
    for k in (stamps, stamps.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")):
        assert_same_fit(br.lm("y ~ k", d.assign(k=k)), br.lm("y ~ k", d))
    model = br.lm("y ~ k", d.assign(k=stamps))
    midnight = br.predict(model, {"k": pd.Timestamp("1970-01-02")}).item()
    assert np.isclose(midnight, br.coef(model) @ [1, 86_400])


def test_both_unicode_spellings_of_an_accent_are_one(d):
    one, two = "\u00e9", "e\u0301"
    expected = br.lm(f"y ~ {one}", d.assign(**{one: np.resize([one, "z"], 40)}))
    assert_same_fit(
        br.lm(f"y ~ {one}", d.assign(**{two: np.resize([one, "z", two, "z"], 40)})), expected
    )


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_zoned_times_are_the_same_from_every_library(d, zone):
    d["t"] = (pd.Timestamp("2020-01-01") + pd.to_timedelta(d["k"], "D")).dt.tz_localize(zone)
    seconds = (d["t"] - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    expected = br.lm("y ~ t", d.assign(t=seconds), subset="k <= 50")
    for data in (d, d.astype(object), pl.from_pandas(d), pa.Table.from_pandas(d)):
        for table in (data, {name: data[name] for name in ("y", "t")}):
            assert_same_fit(br.lm("y ~ t", table, subset="t < '2020-02-20 01:00'"), expected)


def test_unused_polars_columns_of_any_type_are_no_obstacle(d):
    odd = {"s": pl.struct("x", "g"), "a": pl.concat_arr("x", "y"), "i": pl.col("k").cast(pl.Int128)}
    data = pl.from_pandas(d).with_columns(**odd)
    assert_same_fit(br.lm("y ~ i", data), br.lm("y ~ k", d), names=False)
    with refuses("'s' holds", "a dict"):
        br.lm("y ~ s", data)


def test_long_identifiers_stay_apart(d):
    ids = [None, *(1234567890123456780 + int(w) for w in d["w"][1:])]
    expected = br.lm("y ~ factor(w)", d[1:])
    for column in (pd.array(ids, "Int64"), pd.array(ids, object), pl.Series(ids), pa.array(ids)):
        data = {"y": d["y"].to_numpy(), "id": column}
        assert list(br.factor(column).categories) == [f"123456789012345678{w}" for w in "123"]
        assert_same_fit(br.lm("y ~ factor(id)", data), expected, names=False)
        one = br.lm("y ~ 1", data, subset="id == '1234567890123456782'")
        assert one.nobs == (d["w"][1:] == 2).sum()
        with refuses("16 or more digits", "in quotes"):
            br.lm("y ~ 1", data, subset="id == 1234567890123456782")


def test_intervals_are_an_unordered_factor_in_their_own_order(d):
    expected = br.lm("y ~ cut(k, c(0, 9, 50, 100))", d)
    g = pd.cut(d["k"], [0, 9, 50, 100])
    for column in (g, pd.arrays.IntervalArray(g)):
        assert_same_fit(br.lm("y ~ g", d.assign(g=column)), expected, names=False)
