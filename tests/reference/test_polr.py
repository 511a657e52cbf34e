"""Ordinal models against MASS's committed answers, from polr.R."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import broomish as br
from tests.reference.frames import assert_close, assert_same_frame, decode

REFERENCE = json.loads(Path(__file__).with_name("polr.json").read_text(encoding="utf-8"))
FRAMES = {name: decode(encoded) for name, encoded in REFERENCE["frames"].items()}
NUMBER = r"(?<![\w|.])-?\d+\.\d+(?:e[+-]\d+)?"
# R's standard errors come from a numerical Hessian, and its estimates from a quasi-Newton search.
ERRORS, ESTIMATES = 2e-4, 1e-6


@pytest.fixture(params=REFERENCE["cases"], ids=lambda case: f"{case['formula']} {case['options']}")
def case(request):
    return request.param


@pytest.fixture
def m(case):
    d = FRAMES[case["data"]]
    return br.polr(case["formula"], d, Hess=True, **(case["options"] or {}))


def assert_same_printout(ours, theirs, tolerance):
    """The same layout to the character, and the same numbers within R's own accuracy."""
    assert re.sub(r"\d", "0", ours) == re.sub(r"\d", "0", theirs)
    assert re.sub(NUMBER, "", ours) == re.sub(NUMBER, "", theirs)
    numbers = (np.array(re.findall(NUMBER, text), float) for text in (ours, theirs))
    np.testing.assert_allclose(*numbers, rtol=tolerance)


def test_estimates(case, m):
    expected = decode(case["tidy"])
    assert_same_frame(br.tidy(m, conf_int=True), expected, ERRORS)
    assert_close(br.tidy(m)["estimate"], expected["estimate"], ESTIMATES)
    assert_same_frame(br.glance(m), decode(case["glance"]), 1e-10)
    assert_same_frame(br.vcov(m), decode(case["vcov"]), 10 * ERRORS, labelled=True)
    assert_close(pd.DataFrame(br.vif(m)).iloc[:, 0], case["vif"], ERRORS)
    slopes = expected[expected["coef.type"] == "coefficient"]
    assert list(br.coef(m).index) == list(br.confint(m).index) == list(slopes["term"])
    assert_close(br.confint(m), slopes[["conf.low", "conf.high"]], ERRORS)


def test_the_maximum_is_at_least_that_of_rs_default_search(case, m):
    assert m.deviance <= case["default_deviance"]
    assert_close(br.tidy(m)["estimate"], case["default"], 5e-3)


def test_rows(case, m):
    assert_same_frame(br.fitted(m), decode(case["fitted"]), 1e-5, labelled=True)
    assert br.predict(m).astype(object).where(lambda v: v.notna(), None).tolist() == case["classes"]
    if case["augment"]:
        assert_same_frame(br.augment(m), decode(case["augment"]))
    if case["probs"]:
        new = FRAMES[case["data"]].iloc[[0, 3, 19]]
        assert_same_frame(br.predict(m, new, type="probs"), decode(case["probs"]), 1e-5, True)


def test_printouts(case, m):
    assert_same_printout(f"{m}\n", case["print"], ESTIMATES)
    assert_same_printout(f"{br.summary(m)}\n", case["summary"], 5 * ERRORS)


def test_comparisons(case, m, capsys):
    assert f"{br.anova(m, br.update(m, case['smaller']))}\n" == case["anova"]
    for name, table in (
        ("anova2", br.anova(m, type=2)),
        ("drop1", br.drop1(m, test="Chisq")),
        ("add1", br.add1(m, case["larger"], test="Chisq")),
    ):
        if name == "anova2" and case[name] is None:  # with no interactions, it is R's drop1
            assert_close(table["LR Chisq"], decode(case["drop1"]["table"])["LRT"][1:], ESTIMATES)
            continue
        assert f"{table}\n" == case[name]["print"]
        assert_same_frame(br.tidy(table), decode(case[name]["table"]), ESTIMATES)
    p_values = br.tidy(m, p_values=True)["p.value"].dropna()
    assert_close(p_values, decode(case["drop1"]["table"]).query("df == 1")["p.value"], 1e-5)
    br.step(m, case["larger"])
    assert capsys.readouterr().out == case["step"]
