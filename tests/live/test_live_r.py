"""Generated cases against a running R. BROOMISH_CASES and BROOMISH_SEED choose them."""

import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tests.live.exemptions import exemptions
from tests.live.generate import random_case
from tests.reference.compare import Comparison
from tests.reference.frames import decode

pytestmark = pytest.mark.live_r

CASES = int(os.environ.get("BROOMISH_CASES", 200))
SEED = int(os.environ.get("BROOMISH_SEED", 1))
REFERENCE = Path(__file__).parent.parent / "reference"


def ask_r(cases, folder):
    assert shutil.which("Rscript"), "Rscript is not on the path: see docs/architecture.md"
    questions, answers = folder / "cases.json", folder / "reports.json"
    questions.write_text(json.dumps(cases))
    subprocess.run(["Rscript", "live.R", questions, answers], cwd=REFERENCE, check=True)
    return json.loads(answers.read_text(encoding="utf-8"))


@pytest.mark.parametrize(("fit", "tolerance"), [("lm", 1e-8), ("rlm", 1e-7), ("glm", 1e-7)])
def test_generated_cases_agree_with_r(fit, tolerance, tmp_path):
    cases = [random_case(np.random.default_rng([SEED, i]), fit) for i in range(CASES)]
    failures, reasons, parts, refused = [], Counter(), Counter(), 0
    for number, (case, report) in enumerate(zip(cases, ask_r(cases, tmp_path), strict=True)):
        data, newdata = decode(case["data"]), decode(case["newdata"])
        comparison = Comparison(case, data, newdata, report, tolerance)
        for part, text in comparison.run(exemptions).items():
            failures.append(f"case {number}, {case['formula']!r} {case['options']}, {part}: {text}")
        refused += "error" in report
        reasons.update({why for part, why in comparison.exempt.items() if report.get(part)})
        answered = [part for part, value in report.items() if value and part != "warnings"]
        parts.update("exempt" if part in comparison.exempt else "compared" for part in answered)
    print(f"\n{fit}: {CASES} cases, {refused} refused by R; parts: {dict(parts)}")
    print(*(f"{count:6} cases: {reason}" for reason, count in reasons.most_common()), sep="\n")
    assert not failures, "\n".join([f"{len(failures)} parts differ", *failures[:30]])
    assert parts["exempt"] < 0.1 * parts["compared"]
