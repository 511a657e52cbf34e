"""Any rows of a fit predict their fitted values, whatever the terms learned."""

import pickle

import numpy as np
import pandas as pd
import pytest

import broomish as br
from tests.support import refuses

ENV = {
    "rate": np.array([1.0, 5, 2]),
    "root": np.cbrt,
    "middle": np.median,
    "centre": lambda x: x - x.mean(),
    "lead": lambda x: np.roll(x, -1),
    "coded": lambda g: np.asarray(g) == "a",
}


@pytest.mark.parametrize(
    "right",
    [
        *("I(x - mean(x))", "I(scale(x)^2)", "poly(scale(x), 2)", "I(x > median(x))", "cut(x, 3)"),
        *("log(x/max(x))", "I(x - x[1])", "I(x - mean(x[g == 'a']))", "I(x/length(x))"),
        *("cut(x, 3, labels = FALSE)", "cut(x, quantile(x), include.lowest = TRUE)"),
        *("cut(breaks = c(0, median(x), Inf), x = x)", "relevel(cut(x, 3), 2)", "ns(scale(x), 3)"),
        *("as.numeric(factor(g))", "as.integer(interaction(g, flag, drop = TRUE))"),
        *("ordered(w, labels = c('p', 'q', 'r'))", "I(ordered(w) > '1')", "poly(x, 3)[, 2]"),
        *("I(k %in% k[1:9])", "I(x - weighted.mean(x, w))", "I(x - x[which.max(k)])", "rate[w]"),
        *(
            "x + offset(k - mean(k))",
            "root(x - mean(x))",
            "I(x - middle(x))",
            "coded(g)",
            "I(x * ifelse(TRUE, k, w))",
        ),
    ],
)
def test_rows_predict_their_fitted_values(d, right):
    model = br.lm(f"scale(y)^2 ~ {right}", d, offset="k/sum(k)", env=ENV)
    for rows in ([14, 15, 16], [3], list(range(39, -1, -1))):
        new = br.augment(model, newdata=d.iloc[rows])
        np.testing.assert_allclose(new[".fitted"], br.fitted(model)[rows])
        np.testing.assert_allclose(new[".resid"], br.resid(model)[rows])


@pytest.mark.parametrize(
    ("right", "cause"),
    [
        ("rank(x)", "rank(x)"),
        ("I(x + log(cumsum(k)))", "cumsum(k)"),
        ("I(1:40)", "I(1:40)"),
        ("I(x * c(1, 2))", "c(1, 2)"),
        ("x[40:1]", "x[40:1]"),
        ("centre(x)", "centre(x)"),
        ("lead(x)", "lead(x)"),
    ],
)
def test_what_cannot_be_replayed_is_refused(d, right, cause):
    with refuses(f"{cause} depends on the other rows", "Compute it as a column"):
        br.predict(br.lm(f"y ~ {right}", d, env=ENV), d.iloc[5:].iloc[[0, 1] * 20])


def test_a_value_beyond_the_intervals_that_cut_learned_is_refused(d):
    with refuses("values 99.0, outside the intervals"):
        br.predict(br.lm("y ~ cut(x, 3)", d), {"x": [20, 99]})


def test_a_pickled_model_replays_too(d):
    model = br.lm("y ~ poly(x - median(x), 2)", d)
    br.predict(model, d)
    twin = pickle.loads(pickle.dumps(model))
    pd.testing.assert_series_equal(br.predict(twin, d.head(3)), br.fitted(model).head(3))


def test_a_time_keeps_its_label_among_other_rows(d):
    d["t"] = pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + pd.to_timedelta(d["w"] * 12, "h")
    model = br.lm("y ~ factor(t)", d)
    assert list(br.coef(model).index[1:]) == ["factor(t)2020-01-02", "factor(t)2020-01-02 12:00:00"]
    midnights = d[d["w"] == 2]
    np.testing.assert_allclose(br.predict(model, midnights), midnights["y"].mean())
