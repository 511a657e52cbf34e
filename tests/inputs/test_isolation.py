"""A model and the user's objects never change each other."""

import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest

import broomish as br

FITS = pytest.mark.parametrize("fit", [br.lm, br.rlm, br.glm])


def tables(model):
    return [
        *(verb(model) for verb in (br.tidy, br.glance, br.augment, br.confint, br.vcov)),
        *(verb(model) for verb in (br.coef, br.fitted, br.resid, br.hatvalues, br.predict)),
        *(br.model_frame(model), br.model_matrix(model), br.summary(model).coefficients),
        *(model.coefficients, model.residuals, model.fitted_values, model.weights),
        br.diagnose(model, 1),
        br.tidy(br.update(model, ". ~ . + k")),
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
    actual = tables(model)
    assert_equal_tables(actual[:-2], expected[:-2])
    assert_equal_tables(actual[-1:], expected[-1:])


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
        assert_equal_tables(tables(twin), tables(model))
        assert str(br.summary(twin)) == str(br.summary(model))


def test_other_results_pickle(d):
    model = br.lm("y ~ x", d)
    for result in (
        br.lm("y ~ x", d, by="g"),
        br.linear_reg().fit("y ~ x", d),
        br.summary(model),
        br.anova(model),
    ):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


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
