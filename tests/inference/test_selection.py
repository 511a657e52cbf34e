import numpy as np
import pandas as pd

import broomish as br
from broomish.linalg.matrix import Matrix
from tests.support import refuses, warns


def test_models_of_different_rows_are_not_compared(d):
    model = br.lm("y ~ x", d, subset="1:30")
    for other in (
        br.lm("y ~ x + k", d),
        br.lm("y ~ x + k", d, subset="11:40"),
        model.update(weights="w"),
    ):
        with refuses("same rows and weights"):
            br.anova(model, other)
    with refuses("different responses"):
        br.anova(model, model.update("log(.) ~ ."))
    with warns("different numbers of rows"):
        br.AIC(model, br.lm("y ~ x", d))


def test_the_same_rows_in_another_frame_are_compared(d):
    small, expected = br.lm("y ~ x", d), br.anova(br.lm("y ~ x", d), br.lm("y ~ x + k", d))
    actual = br.anova(small, br.lm("y ~ x + k", d.iloc[::-1]))
    pd.testing.assert_frame_equal(actual.table, expected.table)


def test_an_lms_tables_make_no_pass_over_the_rows(mtcars, monkeypatch):
    model, passes, chunks = br.lm("mpg ~ .", mtcars), [], Matrix.chunks
    monkeypatch.setattr(
        Matrix, "chunks", lambda *args, **kw: passes.append(1) or chunks(*args, **kw)
    )
    br.anova(model), br.anova(model, type=2), br.drop1(model)
    assert not passes
    br.step(model, direction="both", trace=False)
    assert len(passes) == 1  # the chosen model's own fit


def test_missing_values_in_a_candidate(d):
    d.loc[:4, "k"] = np.nan
    with warns("35 of 40 rows"):
        actual = br.add1(br.lm("y ~ x", d), "~ . + k")
    pd.testing.assert_frame_equal(
        actual.table, br.add1(br.lm("y ~ x", d.dropna()), "~ . + k").table
    )
    with refuses("from 40 to 35", "'k'", "dropna()"):
        br.step(br.lm("y ~ x", d), "~ . + k", trace=False)
    with refuses("from 35 to 40"):
        br.step(br.lm("y ~ x + k", d), k=100, trace=False)


def test_unsupported_requests_are_refused_by_name(d):
    with refuses("finite AIC"):
        br.step(br.glm("k ~ x", "quasipoisson", d))
    with refuses("finite AIC", "perfect fit"):
        br.step(br.glm("y ~ x", br.Gamma("log"), {"x": [1, 2], "y": [15, 8]}))
    with refuses("'Wald' is not supported"):
        br.anova(br.glm("k ~ x", "poisson", d), test="Wald")
    with refuses("anova() is not supported for rlm()"):
        br.anova(br.rlm("y ~ x", d))
    with refuses("upper scope lacks", "'x'"):
        br.step(br.lm("y ~ x", d), "~ k")
