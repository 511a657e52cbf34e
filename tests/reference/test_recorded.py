"""The rules that R's help pages leave open, against its committed outputs from recorded.R."""

import contextlib
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import broomish as br
from broomish.inference.profile import profile_interval
from broomish.inputs.table import Table
from broomish.text.p_values import format_p_values
from broomish.text.tables import coefficient_table
from tests.reference.compare import fit
from tests.reference.frames import assert_close
from tests.support import refuses, warns

RECORDED = json.loads(Path(__file__).with_name("recorded.json").read_text(encoding="utf-8"))

quietly = pytest.mark.filterwarnings("ignore::broomish.BroomishWarning")


def floats(texts):
    return np.array([math.nan if text == "NA" else float(text) for text in texts])


def fitted(case):
    data = case["data"]
    return fit(case, br.data(data) if isinstance(data, str) else pd.DataFrame(data))


def each(section, *keys):
    return pytest.mark.parametrize(
        "case", RECORDED[section], ids=lambda case: " ".join(str(case[key]) for key in keys)
    )


@each("p_values", "values")
def test_p_values_are_written_as_in_r(case):
    values = floats(case["values"])
    assert [format_p_values(values, digits) for digits in range(1, 6)] == case["by_digits"]


@pytest.mark.parametrize("case", RECORDED["coefficients"])
def test_coefficients_are_tabled_as_in_r(case):
    columns = {name: floats(texts) for name, texts in case["columns"].items()}
    aliased = np.array(case["columns"]["Estimate"]) == "NA"
    assert coefficient_table(list("abc")[: len(aliased)], columns, aliased) == case["print"]


@each("comparisons", "formulas", "test")
def test_ordinal_models_are_compared_as_in_r(case):
    homes = br.data("housing", package="MASS").assign(**{"in touch": lambda d: d["Cont"]})
    models = [br.polr(formula, homes, weights="Freq") for formula in case["formulas"]]
    table = br.anova(*models, test=case["test"])
    assert f"{table}\n" == case["print"]
    tidied = ["term", "df.residual", "residual.deviance", "df", "statistic"]
    assert list(br.tidy(table)) == tidied + ["p.value"] * (case["test"] == "Chisq")


@each("robust", "formula", "options")
def test_rlm_takes_rs_steps(case):
    warning = "failed to converge" if not case["converged"] else "essentially 0" * (case["s"] == 0)
    with warns(warning) if warning else contextlib.nullcontext():
        model = fitted(case)
    assert (model.iter, model.converged) == (case["steps"], case["converged"])
    assert_close(model.s, case["s"], floor=0)
    assert_close(br.coef(model), case["coef"], floor=0)
    assert_close(model.w, case["w"])


def fit_spline(case):
    d = pd.DataFrame({"x": floats(RECORDED["samples"][case["sample"]])})
    return br.lm(f"y ~ 0 + {case['term']}", d.assign(y=np.sin(d.index)))


@each("splines", "sample", "term")
def test_a_spline_has_rs_knots_and_keeps_them_for_new_data(case):
    if "refused" in case:
        with refuses():
            fit_spline(case)
        return
    with warns() if case["warned"] else contextlib.nullcontext():
        model = fit_spline(case)
    ((learned, _),) = model.prepared.frame.sources.learned.values()
    assert_close(learned["knots"].values, case["knots"])
    assert_close(learned["Boundary_knots"].values, case["ends"])
    new = Table(pd.DataFrame({"x": floats(case["new"])}))
    rows = model.new_rows(new)
    assert_close(rows.matrix.dense().columns.T, case["basis"])


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("ns(x, 2.5)", "whole number"),
        ("bs(0 * x)", "two distinct values"),
        ("bs(x, knots = 1:6000)", "exceeds the limit of"),
    ],
)
def test_a_spline_is_refused_where_r_gives_a_doubtful_one(term, message):
    with refuses(message):
        fit_spline({"sample": "spread", "term": term})


@quietly
@each("intervals", "formula", "options", "level")
def test_a_glm_has_rs_profile_intervals(case):
    model = fitted(case)
    if "refused" in case:
        with refuses("Profiling"):
            br.confint(model, level=case["level"])
    else:
        assert_close(br.confint(model, level=case["level"]), case["limits"])


@quietly
@pytest.mark.parametrize(("formula", "y"), [("y ~ 1", [0, 0]), ("y ~ x", [1, 3])])
def test_a_glm_whose_dispersion_is_zero_or_unknown_has_no_limits(formula, y):
    model = br.glm(formula, "gaussian", pd.DataFrame({"x": [1, 2], "y": y}))
    assert br.confint(model).isna().all(axis=None)


@each("profiles", "model", "level")
def test_any_model_is_profiled_at_rs_points(case):
    held, visited = np.array(case["held"]), [case["estimate"]]

    def rises(values):
        for value in values:
            visited.append(value)
            yield case["roots"][np.abs(held - value).argmin()] ** 2

    df = case["df"] or math.inf
    limits = profile_interval(case["estimate"], case["std_error"], case["level"], df, rises)
    assert_close(sorted(visited), held)
    assert_close(limits, case["limits"])


@each("falls", "fall")
def test_only_a_clear_fall_in_deviance_is_a_better_optimum(case):
    with refuses("better solution") if case["refused"] else contextlib.nullcontext():
        limits = profile_interval(0, 1, 0.95, math.inf, lambda held: [-case["fall"] for _ in held])
        assert np.isnan(limits).all()
