"""Contrasts and bases outside a formula, and the formula functions that go with them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import broomish as br
from tests.support import assert_same_fit, refuses, warns

CARS = br.data("mtcars").assign(g=lambda d: br.factor(d["cyl"]))


def test_counted_rows_go_to_levels_by_position():
    d = CARS.assign(g=br.factor(CARS["gear"] - 2, levels=[3, 1, 2]))
    by_matrix = br.lm("mpg ~ g", d, contrasts={"g": br.contr_sum(3)})
    assert_same_fit(by_matrix, br.lm("mpg ~ g", d, contrasts={"g": "contr.sum"}))


def test_contrasts_survive_update_and_pickle():
    for model in br.lm("mpg ~ C(g, sum)", CARS), br.lm("mpg ~ g", CARS, contrasts=br.contr_sum):
        wider = br.update(pickle.loads(pickle.dumps(model)), ". ~ . + wt")
        assert_same_fit(wider, br.lm("mpg ~ g + wt", CARS, contrasts="contr.sum"), names=False)


def test_c_with_a_lost_level_warns():
    with warns("default contrasts"):
        assert list(br.coef(br.lm("mpg ~ C(g, sum)", CARS, subset="cyl < 8")).index)[1:] == [
            "C(g, sum)6"
        ]


@pytest.mark.parametrize("name", ["poly", "bs", "ns"])
def test_a_basis_is_a_variable_that_new_rows_must_supply(name):
    env = {"B": getattr(br, name)(CARS["wt"].sort_values(), 4)}
    model = br.lm("mpg ~ B", CARS, env=env)
    assert_same_fit(model, br.lm(f"mpg ~ {name}(wt, 4)", CARS), names=False)
    with refuses("no column 'B'"):
        br.predict(model, CARS)


def test_scale_keeps_the_form_and_can_be_repeated():
    z = br.scale(CARS[["wt", "hp"]])
    again = br.scale(CARS[["hp", "wt"]].head(3), **z.attrs)
    pd.testing.assert_frame_equal(again, z[["hp", "wt"]].head(3))
    assert br.scale(CARS["wt"]).index.equals(CARS.index)
    np.testing.assert_allclose(br.scale(pl.Series(CARS["wt"].to_numpy())), z["wt"])
    assert CARS.assign(p=br.poly(CARS["wt"]))["p"].corr(CARS["wt"]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("call", "fragment"),
    [
        (lambda: br.contr_sum(1), "2 or more"),
        (lambda: br.contr_treatment(3, base=0), "from 1 to 3"),
        (lambda: br.contr_poly(3, [1, 2]), "one for each level"),
        (lambda: br.contrasts(CARS["wt"]), "needs a factor"),
        (lambda: br.poly([1, 2, None], 1), "missing"),
        (lambda: br.poly([1, 2, 3], 2, coefs=[1]), "coefs must be"),
        (lambda: br.bs(CARS[["wt", "hp"]]), "one column"),
        (lambda: br.model_matrix(br.lm("mpg ~ wt", CARS), CARS), "goes with a formula"),
        (lambda: br.model_matrix("~ C(g, Treatment('6'))", CARS), "base = 2"),
        (lambda: br.model_matrix("~ C(g, c(1, 1, 1))", CARS), "singular"),
        (lambda: br.model_matrix("~ C(g, c(1, -1))", CARS), "for each of"),
        (lambda: br.model_matrix("~ C(g, sum, base = 2)", CARS), "base is for"),
        (lambda: br.model_frame("~ rownames(wt)", CARS), "data frames"),
        (lambda: br.model_frame("~ rownames(d)", env={"d": CARS.reset_index()}), "from 0"),
        (lambda: br.predict(br.lm("mpg ~ head(wt, 32)", CARS), CARS), "other rows"),
    ],
)
def test_refusals(call, fragment):
    with refuses(fragment):
        call()
