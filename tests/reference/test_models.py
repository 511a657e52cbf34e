"""Whole models against R's committed reports, from models.R."""

import json
import warnings
from pathlib import Path

import pytest

import broomish as br
from tests.reference.compare import Comparison, fit, parts_of
from tests.reference.frames import decode

REFERENCE = json.loads(Path(__file__).with_name("models.json").read_text(encoding="utf-8"))
FRAMES = {name: decode(encoded) for name, encoded in REFERENCE["frames"].items()}
CASES = REFERENCE["cases"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_agrees_with_r(case):
    data = FRAMES[case["data"]]
    assert parts_of(case["report"])
    differences = Comparison(case, data, data.head(4), case["report"], 1e-8).run()
    assert not differences, "\n".join(f"{part}: {text}" for part, text in differences.items())


@pytest.mark.parametrize("phrase", ["converge", "numerically 0 or 1"])
def test_warns_of_trouble_exactly_where_r_does(phrase):
    ours, theirs = [], []
    for case in CASES:
        if case["fit"] != "lm" and "error" not in case["report"]:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", br.BroomishWarning)
                fit(case, FRAMES[case["data"]])
            ours += [case["name"]] * any(phrase in str(warning.message) for warning in caught)
            theirs += [case["name"]] * any(phrase in text for text in case["report"]["warnings"])
    assert ours == theirs != []
