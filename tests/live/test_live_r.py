"""Generated cases against a running R. BROOMISH_CASES and BROOMISH_SEED choose them."""

from collections import Counter

import numpy as np
import pytest

from tests.live.exemptions import exemptions
from tests.live.generate import random_case
from tests.live.session import CASES, SEED, ask_r
from tests.reference.compare import Comparison, parts_of
from tests.reference.frames import decode

pytestmark = pytest.mark.live_r

MOST_PARTS_SKIPPED = 0.03
MOST_CASES_SKIPPED = 0.15  # in any one part, or for any one reason
MOST_CASES_UNFITTED = 0.2  # by R's own iterations


def tally(reports, exempt):
    """Counts of the parts asked, of those skipped whole, and of the cases behind each reason."""
    asked, skipped, reasons = Counter(), Counter(), Counter()
    for report, exemptions_by_part in zip(reports, exempt):
        asked.update(list(parts_of(report)))
        found = [(part, e) for part, some in exemptions_by_part.items() for e in some]
        skipped.update({part for part, e in found if e.is_whole})
        reasons.update({("skipped" if e.is_whole else "trimmed", e.reason) for _, e in found})
    return asked, skipped, reasons


@pytest.mark.parametrize(("fit", "tolerance"), [("lm", 1e-8), ("rlm", 1e-7), ("glm", 1e-7)])
def test_generated_cases_agree_with_r(fit, tolerance, tmp_path):
    cases = [random_case(np.random.default_rng([SEED, i]), fit) for i in range(CASES)]
    reports = ask_r("live.R", cases, tmp_path)
    exempt = list(map(exemptions, cases, reports))  # settled before we fit anything

    failures = []
    for number, (case, report) in enumerate(zip(cases, reports, strict=True)):
        data, newdata = decode(case["data"]), decode(case["newdata"])
        comparison = Comparison(case, data, newdata, report, tolerance)
        for part, text in comparison.run(exempt[number]).items():
            failures.append(f"case {number}, {case['formula']!r} {case['options']}, {part}: {text}")

    asked, skipped, reasons = tally(reports, exempt)
    print(
        f"\n{fit}: {CASES} cases, {asked['error']} refused, {asked['maximum']} where R stops short "
        f"of the maximum; {asked.total()} parts, {skipped.total()} skipped: {dict(skipped)}"
    )
    for (extent, reason), count in reasons.most_common():
        print(f"{count:6} cases, {extent}: {reason}")
    assert not failures, "\n".join([f"{len(failures)} parts differ", *failures[:30]])
    assert skipped.total() <= MOST_PARTS_SKIPPED * asked.total()
    assert max([*skipped.values(), *reasons.values()], default=0) <= MOST_CASES_SKIPPED * CASES
    assert asked["error"] + asked["maximum"] <= MOST_CASES_UNFITTED * CASES
