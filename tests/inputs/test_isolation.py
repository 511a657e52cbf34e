"""A model and the user's objects never change each other."""

import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest

import broomish as br
from tests.support import assert_same_fit

FITS = pytest.mark.parametrize("fit", [br.lm, br.rlm, br.glm])


def tables(model):
    return [
        *(verb(model) for verb in (br.tidy, br.glance, br.augment, br.confint, br.vcov)),
        *(verb(model) for verb in (br.coef, br.fitted, br.resid, br.hatvalues, br.predict)),
        *(br.model_frame(model), br.model_matrix(model), br.summary(model).coefficients),
        *(model.coefficients, model.residuals, model.fitted_values, model.weights),
        br.diagnose(model, 1),
    ]


def assert_equal_tables(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        pd.testing.assert_frame_equal(pd.DataFrame(ours), pd.DataFrame(theirs), check_exact=True)


def scribble(table):
    table.iloc[:] = (
        table.iloc[::-1].to_numpy() if table.ndim == 1 else table.iloc[::-1].set_axis(table.index)
    )
    table.index.name = "changed"


@FITS
def test_editing_the_frame_or_a_result_leaves_the_model(d, fit):
    weights = d["w"].to_numpy(float, copy=True)
    expected = tables(fit("y ~ x + g", data=d.copy(), weights=weights.copy()))
    model = fit("y ~ x + g", data=d, weights=weights)
    weights[:] = 1
    d["x"].array[:5] = 0
    d.loc[:, "y"], d.loc[:9, "k"], d.loc[:9, "g"] = 0.0, 0, "z"
    d.index.name = "renamed"
    model.results.model.endog.flags.writeable = True
    model.results.model.endog[:] = 0
    for table in tables(model):
        scribble(table)
    assert_equal_tables(tables(model)[:-1], expected[:-1])


def test_editing_the_array_under_a_frame_leaves_the_model():
    values = np.random.default_rng(0).normal(size=(20, 2))
    expected = br.augment(br.lm("y ~ x", pd.DataFrame(values.copy(), columns=["y", "x"])))
    model = br.lm("y ~ x", pd.DataFrame(values, columns=["y", "x"], copy=False))
    values[:] = 0
    pd.testing.assert_frame_equal(br.augment(model), expected)


@FITS
def test_the_frame_is_never_changed(d, fit):
    before = d.copy(deep=True)
    model = fit("y ~ x + g", data=d, weights="w")
    for table in (*tables(model), br.augment(model, data=d), br.augment(model, newdata=d)):
        scribble(table)
    scribble(br.clean_names(d))
    pd.testing.assert_frame_equal(d, before)


@FITS
def test_pickle_and_deepcopy(d, fit):
    degree = 2  # noqa: F841
    model = fit("y ~ poly(x, degree) + g", data=d, weights=d["w"], contrasts={"g": "contr.sum"})
    assert model.results.params.size == 5
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert_equal_tables(tables(twin)[:-1], tables(model)[:-1])
        assert_same_fit(br.update(twin, ". ~ . + k"), br.update(model, ". ~ . + k"))
        assert str(br.summary(twin)) == str(br.summary(model))


@pytest.mark.parametrize("form", [pd.DataFrame, dict, pl.from_pandas])
def test_a_pickle_holds_only_the_columns_that_the_fit_used(d, form):
    d = form(d.assign(secret=np.resize(["123-45-6789", "123-45-0000"], 40)))
    model, groups = br.lm("y ~ x", d), br.lm("y ~ x", d, by="g")
    wider = br.update(model, ". ~ . + secret")
    assert b"123-45" in pickle.dumps(wider)
    br.add1(model, "~ . + secret"), br.update(groups, ". ~ . + secret"), br.diagnose(model)
    for result in (
        *(model, groups, groups["a"], br.update(wider, ". ~ x"), br.step(wider, k=99, trace=False)),
        br.bootstrap(model, 5),
        br.check_conditions(model),
        br.linear_reg().fit("y ~ x", d),
        br.summary(model),
        br.anova(model),
    ):
        assert b"123-45" not in (stored := pickle.dumps(result))
        assert repr(pickle.loads(stored)) == repr(result)


def test_joblib_and_threads(d):
    formulas = [f"y ~ poly(x, {degree}) + g" for degree in (1, 2, 3)] * 4
    expected = [br.augment(br.lm(formula, d)) for formula in formulas]
    models = joblib.Parallel(2)(joblib.delayed(br.lm)(formula, d) for formula in formulas)
    with ThreadPoolExecutor(6) as pool:
        assert_equal_tables(pool.map(lambda f: br.augment(br.lm(f, d)), formulas), expected)
        assert_equal_tables(pool.map(br.augment, models * 3), expected * 3)


def test_a_model_keeps_no_reference_to_the_callers_scope(d):
    def fit():
        unused, used = np.zeros(3), np.arange(40.0)
        models = br.lm("y ~ used", d, env=locals()), br.lm("y ~ used", d, by="g", subset="g != 'z'")
        return br.update(models[0], ". ~ . + x"), models, weakref.ref(unused), weakref.ref(used)

    *_, unused, used = fit()
    gc.collect()
    assert unused() is None
    assert used() is None


def test_a_write_to_long_results_reaches_neither_the_model_nor_the_data(d, monkeypatch):
    monkeypatch.setattr("broomish.inputs.table._SHARED_ROWS", 1)
    d = d.assign(g=d["g"].astype("category")).set_axis(["same"] * len(d))
    model, given = br.lm("y ~ x + g", d), d.copy()
    before = br.augment(model).copy()
    for frame in (br.augment(model), model.model):
        frame.iloc[0, frame.columns.get_loc("x")] = -1
        frame.iloc[:, frame.columns.get_loc("g")] = "a"
    pd.testing.assert_frame_equal(br.augment(model), before)
    pd.testing.assert_frame_equal(d, given)


def test_long_columns_are_copied_together():
    values = np.random.default_rng(0).normal(size=(20_000, 3))
    model = br.lm("y ~ x", pd.DataFrame(values, columns=["y", "x", "unused"], copy=False))
    expected, unused = values[:, 0].copy(), values[:, 2].tobytes()[:64]
    values[:] = 0
    np.testing.assert_allclose(br.fitted(model) + br.resid(model), expected)
    assert unused not in pickle.dumps(model)
