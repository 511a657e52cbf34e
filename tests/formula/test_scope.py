import functools

import numpy as np
import pandas as pd
import polars as pl
import pytest

import broomish as br
from tests.support import assert_same_fit, refuses, warns


def test_variables_need_no_frame(d):
    y, x, g = d["y"], d["x"].to_numpy(), list(d["g"])  # noqa: F841
    assert_same_fit(br.lm("y ~ x + g"), br.lm("y ~ x + g", d))


def test_data_comes_before_env_and_env_before_the_caller(d):
    x, degree = np.zeros(40), 3  # noqa: F841
    assert br.lm("y ~ poly(x, degree)", d).rank == 4
    assert br.lm("y ~ poly(x, degree)", d, env={"degree": 2, "x": x}).rank == 3


def test_a_comprehension_sees_the_variables_around_it(d):
    shift = 1  # noqa: F841
    assert [br.lm("y ~ poly(x, n + shift)", d).rank for n in (1, 2)] == [3, 4]


def test_a_series_is_aligned_by_index(d):
    z, expected = d["k"].iloc[::-1], br.lm("y ~ k", d, weights="w", subset="flag")  # noqa: F841
    actual = br.lm("y ~ z", d, weights=d["w"].iloc[::-1], subset=d["flag"].iloc[::-1])
    assert_same_fit(actual, expected, names=False)


def test_a_matrix_gives_numbered_columns(d):
    M = d[["x", "k"]].to_numpy()  # noqa: F841
    assert list(br.coef(br.lm("y ~ M", d)).index) == ["(Intercept)", "M1", "M2"]


def test_a_function_comes_through_env_and_cannot_change_the_model(d):
    def halve(values, by=2):
        values /= by
        return values

    model = br.lm("y ~ halve(x, by = 4) + x:k", d, env={"halve": halve})
    assert_same_fit(model, br.lm("y ~ I(x/4) + x:k", d), names=False)
    pd.testing.assert_series_equal(br.predict(model, d), br.fitted(model))


def test_a_per_row_variable_is_never_taken_from_the_caller_when_predicting(d):
    x, z = d["x"], d["k"]  # noqa: F841
    with refuses("newdata has no column 'x'"):
        br.predict(br.lm("y ~ x + g", d), d[["g"]])
    with refuses("newdata has no column 'z'"):
        br.predict(br.lm("y ~ x + z", d), d)
    with refuses("'d$x'", "data="):
        br.predict(br.lm("d$y ~ d$x"), d)
    with refuses("newdata has no column 'T'"):
        br.predict(br.lm("y ~ T", d.rename(columns={"x": "T"})), {"t": 1})


def test_constants_keep_their_values_from_the_fit(d):
    power = 2
    model = br.lm("y ~ I(x^power) + I(k - mean(d$k))", d)
    power = 5  # noqa: F841
    pd.testing.assert_series_equal(br.predict(model, d.head(3)), br.fitted(model).head(3))


def test_one_row_is_predicted_with_the_fitted_levels(d):
    formula = "y ~ relevel(factor(g), 'c') + factor(w, labels = c('lo', 'mid', 'hi')) + flag"
    model = br.lm(formula, d)
    for row in range(5):
        assert np.isclose(br.predict(model, d.iloc[[row]]).item(), br.fitted(model)[row])
    with refuses("new level '7'"):
        br.predict(model, d.assign(w=7))


def test_new_data_gets_the_fitted_codes_of_a_categorical(d):
    model = br.lm("y ~ as.numeric(g)", d.assign(g=pd.Categorical(d["g"], ["c", "a", "B"])))
    pd.testing.assert_series_equal(br.predict(model, d), br.fitted(model))


def test_a_new_categorical_is_read_by_its_labels_if_the_column_was_not_one(d):
    model = br.lm("y ~ as.numeric(k)", d)
    pd.testing.assert_series_equal(br.predict(model, d.astype({"k": "category"})), br.fitted(model))


def test_the_response_is_dropped_from_the_right(d):
    with warns("also on the right"):
        assert br.lm("y ~ y + x", d).rank == 2


def test_subset_by_labels_positions_and_booleans_agree(d):
    d.index += 100
    expected = br.lm("y ~ x", d.iloc[:10])
    for subset in ("1:10", d.index[:10], np.arange(40) < 10):
        assert_same_fit(br.lm("y ~ x", d, subset=subset), expected)
    with refuses("ambiguous", "df.index[positions]"):
        br.lm("y ~ x", d, subset=[1, 2, 3])


def test_a_lambda_sees_the_function_that_it_is_written_in(d):
    degree = 3  # noqa: F841
    assert d.pipe(lambda rows: br.lm("y ~ poly(x, degree)", rows)).rank == 4


def test_the_fitted_values_and_residuals_of_a_model_can_be_named(d):
    m = br.lm("y ~ x", d)
    spread = br.lm("abs(resid(m)) ~ m$fitted.values")
    assert_same_fit(spread, br.lm("e ~ f", {"e": m.resid.abs(), "f": m.fitted}), names=False)
    expected = br.lm("y ~ x", d, weights=1 / br.fitted(spread) ** 2)
    assert_same_fit(br.lm("y ~ x", d, weights="1/fitted(spread)^2"), expected)
    with refuses("can use only fitted(m)"):
        br.lm("y ~ m$rank", d)


def test_a_leftover_variable_does_not_stand_in_for_a_mistyped_column(d):
    K, X = 8, np.arange(40.0)  # noqa: F841
    with refuses("no column 'K', but has 'k'", "env="):
        br.lm("y ~ x", d, subset="K == 8 & x > 0")
    with refuses("no column 'X', but has 'x'"):
        br.lm("y ~ X", d)
    assert_same_fit(br.lm("y ~ X", d, env={"X": X}), br.lm("y ~ X", d.assign(X=X)))


def test_a_subset_of_one_value_is_refused(d):
    size, half = 8, d.head(20)  # noqa: F841
    for subset in ("size == 8", True):
        with refuses("subset is one value"):
            br.lm("y ~ x", d, subset=subset)
    with refuses("subset has 20 values"):
        br.lm("y ~ x", d, subset="half$flag")
    assert_same_fit(br.lm("y ~ x", d, subset="c(T, FALSE)"), br.lm("y ~ x", d.iloc[::2]))


ORDER, POWER = 1, 2


def fitter(ORDER, formula):
    return lambda d, **options: br.lm(formula, d, **options)


class Fitters:
    @staticmethod
    def deep(ORDER):
        return (lambda: lambda d: br.lm("y ~ poly(x, ORDER)", d))()


def test_a_global_does_not_stand_in_for_a_variable_out_of_reach(d):
    for fit in (fitter(3, "y ~ poly(x, ORDER)"), Fitters.deep(3)):
        with refuses("'ORDER'", "has returned", "env="):
            fit(d)
    assert fitter(3, "y ~ poly(x, ORDER)")(d, env={"ORDER": 3}).rank == 4
    assert fitter(3, "y ~ poly(x, POWER)")(d).rank == 3


@pytest.mark.parametrize("library", [pd, pl])
def test_a_pipe_sees_the_callers_variables(d, library):
    data, degree = library.DataFrame(d.to_dict("list")), 3  # noqa: F841
    assert data.pipe(functools.partial(br.lm, "y ~ poly(x, degree)")).rank == 4


@pytest.mark.parametrize(
    ("right", "advice"),
    [
        ("np.log(x)", "as log(x)"),
        ("I(x - k.mean())", "as mean(k)"),
        ("trimmed.mean(x, 0.1)", "trimmed.mean() is not supported in formulas. Pass"),
        ("I(mean(x)[flag])", "picks from only 1"),
        ("rep(x, cbind(w, w))", "times must be one count"),
    ],
)
def test_advice_is_about_what_was_written(d, right, advice):
    with refuses(advice):
        br.lm(f"y ~ {right}", d)


@pytest.mark.parametrize("formula", ["aq$Ozone ~ aq$Temp", "log(aq[['Ozone']]) ~ aq[, 'Solar.R']"])
def test_a_frames_column_may_have_missing_values(formula):
    aq = br.data("airquality")
    plain = (
        formula.replace("aq$", "")
        .replace("aq[['Ozone']]", "Ozone")
        .replace("aq[, 'Solar.R']", "Solar.R")
    )
    assert br.coef(br.lm(formula)).tolist() == br.coef(br.lm(plain, aq)).tolist()
