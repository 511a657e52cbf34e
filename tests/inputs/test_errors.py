"""Bad input gets an error that names the cause and the remedy."""

import inspect
import io
import warnings

import numpy as np
import pandas as pd
import pytest

import broomish as br
from tests.support import refuses, warns


def with_stray(d, stray):
    return d["x"].astype(str).mask(d.index == 17, stray)


@pytest.mark.parametrize(
    ("spoil", "fragments"),
    [
        (lambda d: d["x"].astype(str).str.replace(".", ","), [",", "decimal=','"]),
        (lambda d: (d["k"] * 1000).map("{:,}".format), [",000'", "thousands="]),
        (lambda d: d["k"].map("{}%".format), ["%'", "pd.to_numeric"]),
        (lambda d: d["x"].map("${}".format), ["'$", "pd.to_numeric"]),
        (lambda d: d["x"].map("{} kg".format), [" kg'", "units"]),
        (lambda d: with_stray(d, "?"), ["'?'", "na_values="]),
        (lambda d: with_stray(d, "."), ["'.'", "na_values="]),
        (lambda d: with_stray(d, "x"), ["holds 'x'"]),
        (lambda d: with_stray(d, "not measured"), ["'not measured'"]),
        (lambda d: d["x"].astype(object).mask(d.index == 3, "n/a"), ["'n/a'"]),
        (lambda d: d["w"].astype(str).mask(d.index == 3, "?"), ["'?'"]),
        (lambda d: (d["k"] // 4 + 50).astype(str), ["pd.to_numeric"]),
        (lambda d: pd.date_range("2020", periods=40).strftime("%b %d, %Y"), ["dates"]),
        (lambda d: d["x"].astype(str), ["pd.to_numeric(df['x'])"]),
        (lambda d: pd.date_range("2020", periods=40).astype(str), ["dates", "pd.to_datetime"]),
    ],
)
def test_a_measurement_read_as_text(d, spoil, fragments):
    bad = d.assign(x=spoil(d))
    for formula in ("y ~ x", "y ~ .", "y ~ log(x)", "y ~ I(x > 3)", "x ~ y"):
        with refuses("'x'", *fragments):
            br.lm(formula, bad)
    for call in (br.shapiro_test, br.ladder, lambda x: br.rmse(bad, "y", "x")):
        with refuses(*fragments):
            call(bad["x"])
    warnings.filterwarnings("ignore", ".*which is fitted as a group")
    assert br.lm("y ~ factor(x)", bad).rank == bad["x"].nunique()


@pytest.mark.parametrize(
    "codes", [["4", "6", "8"], ["0.5", "1.0", "2.0"], ["1", "2", "3+"], ["1", "2", "other"]]
)
def test_real_codes_are_a_factor(d, codes):
    assert br.lm("y ~ code", d.assign(code=np.resize(codes, 40))).rank == 3


@pytest.mark.parametrize(
    ("text", "fragments"),
    [
        ("y;x\n1;2\n3;5\n", ["one unsplit column", "sep=';'"]),
        ("y\tx\n1\t2\n3\t5\n", ["one unsplit column", r"sep='\t'"]),
        ("My survey,\ny,x\n1,2\n3,5\n", ["data row 1", "skiprows="]),
        ("My survey\ny,x\n1,2\n3,5\n", ["data row 1", "skiprows="]),
        ("1,2\n3,5\n4,9\n", ["no header", "names="]),
        ("y, x\n1, 2\n3, 5\n", ["' x'", "str.strip()"]),
        ("Y,x\n1,2\n3,5\n", ["Did you mean 'Y'?"]),
        ("y,x\n1,\n,5\n", ["No row is complete"]),
        ("y,x\n", ["no rows"]),
    ],
)
def test_a_misread_file(text, fragments):
    with refuses(*fragments):
        br.lm("y ~ x", pd.read_csv(io.StringIO(text)))


@pytest.mark.parametrize(
    ("call", "fragments"),
    [
        (lambda d: br.lm("g ~ x", d), ["response 'g'", "binomial"]),
        (lambda d: br.lm("y ~ flg", d), ["no column 'flg'", "Did you mean 'flag'?"]),
        (lambda d: br.lm("y ~ x", d.set_index("x")), ["index", "reset_index('x')"]),
        (lambda d: br.lm("y ~ x", pd.concat([d, d["x"]], axis=1)), ["2 columns named 'x'"]),
        (lambda d: br.lm("y ~ log(w - 1)", d), ["'log(w - 1)'", "-inf", "log(0)"]),
        (lambda d: br.lm("y ~ g", d, subset="g == 'a'"), ["'g' has only the level 'a'"]),
        (lambda d: br.lm("y ~ x", d, subset="g == 'z'"), ["leaves no rows"]),
        (lambda d: br.lm("y ~ x", d, weights="w - 2"), ["negative weights", "-1"]),
        (lambda d: br.lm("y ~ x", d, weights="0 * w"), ["All the weights are zero"]),
        (lambda d: br.lm("y ~ x", d, weights=[1, 2]), ["weights has 2 values", "40 rows"]),
        (lambda d: br.lm("y ~ x", d, weights=d["w"].iloc[1:]), ["cannot be aligned", "labels 0"]),
        (lambda d: br.lm("y ~ x", d, weights="g"), ["'weights' must be", "text"]),
        (lambda d: br.lm("y ~ x", d, wieghts="w"), ["Did you mean 'weights'?"]),
        (lambda d: br.lm("y ~ x", d, na_action="drop"), ["'omit', 'exclude', 'fail'"]),
        (lambda d: br.lm("y ~ g", d, contrasts={"G": "contr.sum"}), ["Did you mean 'g'?"]),
        (lambda d: br.lm("y ~ g", d, contrasts={"g": [[1], [2]]}), ["2 rows", "3 levels"]),
        (lambda d: br.lm("cbind(y, x) ~ k", d), ["Several responses"]),
        (lambda d: br.lm(d, "y ~ x"), ["must be a string", "first"]),
        (lambda d: br.lm("y ~ x", "survey.csv"), ["Read a file with pandas"]),
        (lambda d: br.lm("y ~ x", {"y": [1, 2], "x": [1, 2, 3]}), ["lengths"]),
        (lambda d: br.lm("y ~ x", d.assign(x=[[1]] * 40)), ["'x' holds [1]"]),
        (lambda d: br.glm("flag ~ x", d), ["data="]),
        (lambda d: br.glm("flag ~ x", "binomal", d), ["Did you mean 'binomial'?"]),
        (lambda d: br.glm("w ~ x", "binomial", d), ["between 0 and 1", "factor(w)"]),
        (lambda d: br.rlm("y ~ x", d, method="S"), ["method", "'MM'"]),
        (lambda d: br.rlm("y ~ x", d, psi="bisquare", k=2), ["use 'c'"]),
        (lambda d: br.linear_reg().set_engine("glmnet"), ["'glmnet' is not supported"]),
        (lambda d: br.logistic_reg().fit("w ~ x", d), ["w"]),
        (lambda d: br.data("mtcar"), ["Did you mean 'mtcars'?"]),
        (lambda d: br.data("bdims", "MASS"), ["'openintro'"]),
    ],
)
def test_bad_arguments(d, call, fragments):
    with refuses(*fragments):
        call(d)


@pytest.mark.parametrize(
    ("call", "fragments"),
    [
        (lambda m: br.predict(m, {"x": 1, "g": "A"}), ["new level 'A'", "Did you mean 'a'?"]),
        (lambda m: br.predict(m, {"x": "1", "g": "a"}), ["'x' was numeric", "is text"]),
        (lambda m: br.predict(m, {"x": 1, "g": 2}), ["'g' was text", "is numeric"]),
        (lambda m: br.predict(m, {"X": 1, "g": "a"}), ["no column 'x'", "Did you mean 'X'?"]),
        (lambda m: br.predict(m, {"x": np.inf, "g": "a"}), ["infinite"]),
        (lambda m: br.predict(m, [1, "a"]), ["newdata must be"]),
        (lambda m: br.predict(m, interval="confidense"), ["Did you mean 'confidence'?"]),
        (lambda m: br.predict(m, type="probs"), ["'probs' is not supported"]),
        (lambda m: br.predict(m, new_data={}), ["Did you mean 'newdata'?"]),
        (lambda m: br.predict(m, level=95), ["write level=0.95"]),
        (lambda m: br.confint(m, level=90), ["write level=0.9 "]),
        (lambda m: br.confint(m, "X"), ["Did you mean 'x'?"]),
        (lambda m: br.tidy(m, conf_level=95), ["write conf_level=0.95"]),
        (lambda m: br.tidy(m, confint=True), ["Did you mean 'conf_int'?"]),
        (lambda m: br.tidy(m, conf_int="FALSE"), ["True or False"]),
        (lambda m: br.tidy(m, vcov="HC9"), ["'HC3'"]),
        (lambda m: m.update(wieghts="w"), ["Did you mean 'weights'?"]),
        (lambda m: br.tidy(m, 0.9), ["conf_int=0.9", "True or False"]),
        (lambda m: br.step(m, k="log(n)"), ["k='log(n)'"]),
        (lambda m: br.pt(2, 10, 1), ["Name the rest"]),
        (lambda m: br.augment(m, m.model, m.model), ["not both"]),
        (lambda m: m.update(subset="x > 2020-01-30"), ["date in quotes"]),
        (lambda m: br.plot(m, which=7), ["1 to 6"]),
        (lambda m: br.hatvalues(br.tidy(m)), ["hatvalues() needs a model", "DataFrame"]),
    ],
)
def test_bad_arguments_with_a_model(d, call, fragments):
    with refuses(*fragments):
        call(br.lm("y ~ x + g", d))


@pytest.mark.parametrize("name", [n for n in br.__all__ if inspect.isfunction(getattr(br, n))])
def test_no_function_swallows_an_unknown_keyword(d, name):
    m = br.lm("y ~ x + g", d)
    own = {"emmeans": (m, "g"), "emtrends": (m, "g", "x")}
    own |= dict.fromkeys(("contrast", "pairs"), (br.emmeans(m, "g"),))
    own |= dict.fromkeys(("hypothesize", "generate", "calculate", "fit"), (br.specify(d, "y ~ x"),))
    own["boot"] = d, lambda d, i: 1, 9
    with refuses("argument 'nonsense'"):
        getattr(br, name)(*own.get(name, [m]), nonsense=1)


@pytest.mark.parametrize("twin", ["A", "a ", "a.", "ａ"])
def test_levels_that_differ_by_case_or_spaces_warn(d, twin):
    with warns(repr(twin), "differ only by case or spaces"):
        br.lm("y ~ g", d.assign(g=d["g"].mask(d.index < 2, twin)))


def test_marks_of_missing_values_in_text(d):
    answers = d["flag"].map({True: "yes", False: "no"}).mask(d.index < 3, "?")
    with warns("level '?'", "replace it with NaN"):
        br.lm("y ~ answer", d.assign(answer=answers))
    for column in (answers, answers.astype("category")):
        with refuses("'?'", "count as an outcome"):
            br.glm("answer ~ x", "binomial", d.assign(answer=column))


def test_a_near_miss_in_a_comparison_or_an_update_warns(d):
    with warns("No value equals 'b'", "Did you mean 'B'?"):
        br.lm("y ~ x", d, subset="g != 'b'")
    with warns("no 'X' to remove", "Did you mean 'x'?"):
        br.lm("y ~ x", d).update(". ~ . - X")


def test_saved_row_numbers_under_a_dot_warn(d):
    with warns("'Unnamed: 0'", "index_col=0"):
        br.lm("y ~ .", pd.read_csv(io.StringIO(d.to_csv())))


def test_rows_lost_to_a_transform_warn_at_the_users_line(d):
    d.loc[3, "x"], d.loc[5, "x"] = -1, np.nan
    with warns("sqrt(x)", "in 1 of the rows", ": 3.") as caught:
        assert br.lm("y ~ sqrt(x)", d).nobs == 38
    assert caught[0].filename == __file__
