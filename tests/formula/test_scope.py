import numpy as np
import pandas as pd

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
    X = d[["x", "k"]].to_numpy()  # noqa: F841
    assert list(br.coef(br.lm("y ~ X", d)).index) == ["(Intercept)", "X1", "X2"]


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


def test_update_keeps_old_values_and_looks_up_new_names(d):
    degree, u = 2, np.ones(40)
    model = br.lm("y ~ poly(x, degree)", d, weights="u")
    degree, u = 3, d["w"].to_numpy()  # noqa: F841
    assert_same_fit(br.update(model), model)
    expected = br.lm("y ~ poly(x, 2)", d, weights="w")
    assert_same_fit(br.update(model, weights="u"), expected, names=False)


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
