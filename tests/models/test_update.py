"""A refit reads the user's frame as it is now, and never mixes old and new values."""

import pickle

import numpy as np
import pandas as pd
import pytest

import broomish as br
from tests.support import assert_same_fit, refuses

REFITS = pytest.mark.parametrize(
    "refit",
    [
        lambda m, term: br.tidy(br.update(m, f". ~ . + {term}")),
        lambda m, term: br.add1(m, f"~ . + {term}").table,
        lambda m, term: br.tidy(br.step(m, f"~ . + {term}", trace=False)),
    ],
    ids=["update", "add1", "step"],
)
CHANGES = {
    "edited": lambda d: d.assign(hp=np.log(d["hp"])),
    "sorted": lambda d: d.assign(hp=np.log(d["hp"])).sort_values("qsec"),
    "renumbered": lambda d: d.assign(hp=np.log(d["hp"])).reset_index(),
}


@REFITS
def test_a_column_edited_or_added_in_place_is_read_as_it_is_now(mtcars, refit):
    model = br.lm("mpg ~ wt", mtcars)
    mtcars["hp"] = mtcars["new"] = np.log(mtcars["hp"])
    for term in ("hp", "new"):
        pd.testing.assert_frame_equal(refit(model, term), refit(br.lm("mpg ~ wt", mtcars), term))


@REFITS
@pytest.mark.parametrize("change", CHANGES)
def test_a_variable_that_holds_a_new_frame_is_read_as_it_is_now(mtcars, refit, change):
    d = mtcars
    model = br.lm("mpg ~ wt", d)
    d = CHANGES[change](d)
    pd.testing.assert_frame_equal(refit(model, "hp"), refit(br.lm("mpg ~ wt", d), "hp"))


@REFITS
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.assign(wt=d["wt"] * 2), "differs in 'wt'"),
        (lambda d: d.drop(columns="wt"), "differs in 'wt'"),
        (lambda d: d.sort_values("hp").reset_index(), "differs in 'mpg', 'wt'"),
        (lambda d: d.head(20), "20 rows, not 32"),
    ],
)
def test_other_rows_or_values_are_refused_with_both_choices(mtcars, refit, change, cause):
    d = mtcars
    model = br.lm("mpg ~ wt", d)
    d = change(d)
    with refuses(cause, "data=d)", "data=m.data"):
        refit(model, "hp")
    assert_same_fit(br.update(model, ". ~ . + hp", data=model.data), br.lm("mpg ~ wt + hp", mtcars))


def test_a_plain_update_does_not_keep_old_levels_in_silence(d):
    d["g"] = br.factor(d["g"])
    model, groups = br.lm("y ~ g", d), br.lm("y ~ g", d, by="flag")
    d["g"] = br.relevel(d["g"], "c")
    for fit in (model, groups, groups[True]):
        with refuses("differs in 'g'"):
            br.update(fit)
    assert_same_fit(br.update(model, data=d), br.lm("y ~ g", d))
    assert br.step(model, k=0, trace=False) is model


def test_a_write_to_the_array_under_a_frame_is_seen(d):
    values = d[["y", "x", "k"]].to_numpy(float, copy=True)
    model = br.lm("y ~ x", pd.DataFrame(values, columns=["y", "x", "k"], copy=False))
    values[:, 2] **= 2
    assert_same_fit(br.update(model, ". ~ . + k"), br.lm("y ~ x + k", d.assign(k=d["k"] ** 2)))
    values[:, 1] += 1
    with refuses("differs in 'x'"):
        br.update(model, ". ~ . + k")


def test_a_variable_of_the_same_name_in_another_function_is_not_the_data(d, mtcars):
    def fit(d):
        return br.lm("mpg ~ wt", d)

    assert_same_fit(br.update(fit(mtcars), ". ~ . + hp"), br.lm("mpg ~ wt + hp", mtcars))


def test_a_pickled_model_needs_its_frame_for_new_columns(mtcars):
    model = pickle.loads(pickle.dumps(br.lm("mpg ~ wt + qsec", mtcars.head(30))))
    assert_same_fit(br.update(model, ". ~ . - qsec"), br.lm("mpg ~ wt", mtcars.head(30)))
    with refuses("pickled model", "'hp'", "data="):
        br.update(model, ". ~ . + hp")


def test_a_changed_variable_is_refused_unless_the_change_says_which_is_meant(d):
    degree, z, u = 2, d["k"].to_numpy(), np.ones(40)
    model = br.lm("y ~ poly(x, degree) + z", d, weights=u)
    degree = 3
    with refuses("'degree' has changed", "env={'degree'"):
        br.update(model)
    assert br.update(model, env={"degree": 2}).rank == 4
    assert br.update(model, ". ~ poly(x, degree)").rank == degree + 1
    degree, z = 2, z[::-1]
    for refit in (br.update, br.add1):
        with refuses("'z' has changed"):
            refit(model, ". ~ . + w")
    u = d["w"].to_numpy()
    with refuses("'u' has changed", "weights="):
        br.update(model, ". ~ x")
    assert_same_fit(br.update(model, ". ~ x", weights=u), br.lm("y ~ x", d, weights="w"))


def test_new_data_keeps_the_models_unit_of_time(d):
    d["t"] = pd.Timestamp("1970-01-01") + pd.to_timedelta(d["k"] * 12, "h")
    midnights = d[d["k"] % 2 == 0]
    actual = br.update(br.lm("y ~ t", d), data=midnights)
    assert_same_fit(actual, br.lm("y ~ t", midnights.assign(t=midnights["k"] * 43_200)))


def test_a_vector_is_not_carried_to_other_rows_that_have_its_labels(d):
    model = br.lm("y ~ x", d, weights=d["w"], subset=d["k"] > 9)
    assert_same_fit(br.update(model, data=d.sort_values("x")), model)
    for other in (d.sort_values("x", ignore_index=True), d.assign(w=1 / d["w"])):
        with refuses("'weights'", "Give update() that again"):
            br.update(model, data=other, subset=None)
    d["w"] = 1 / d["w"]
    with refuses("differs in 'w'"):
        br.update(model)


def test_data_made_by_an_expression_is_not_read_after_its_source_has_changed(d):
    model = br.lm("y ~ x", d[d["flag"]])
    d["w"] = d["z"] = d["k"] ** 2
    assert_same_fit(br.update(model, ". ~ . + k"), br.lm("y ~ x + k", d, subset="flag"))
    for name in "wz":
        with refuses(f"made from d, whose {name!r} has changed", "data=m.data"):
            br.update(model, f". ~ . + {name}")


def test_groups_have_their_data(d):
    groups, expected = br.lm("y ~ x", d, by="g"), br.lm("y ~ x + k", d, by="g")
    d = d.head(25)
    assert_same_fit(br.update(groups, ". ~ . + k", data=groups.data), expected)
