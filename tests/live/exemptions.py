"""The parts of a generated case in which R has no answer, a known fault, or rounding noise.

This module sees the case and R's report alone, so nothing that broomish does can earn an excuse.
"""

import re
from collections import defaultdict

import numpy as np

from tests.reference.compare import Exemption, error_in, parts_of, unanswered
from tests.reference.frames import decode

LEAVE_ONE_OUT = (
    "augment",
    "rstandard",
    "rstudent",
    "cooks_distance",
    "dffits",
    "covratio",
    "dfbetas",
)
REFITS = ("anova", "anova2", "drop1", "step")
# What still has a limit when the estimates have none.
SETTLED = ("matrix", "converged", "fitted", "glance")
RESIDUALS = r"Residuals:.*\n(.+\n)+"
COEFFICIENTS = r"Coefficients.*\n(.+\n)+"


def exemptions(case, report):
    """A list of exemptions for each part that has any."""
    exempt = defaultdict(list)
    for part, error in unanswered(report).items():
        words = re.sub(r"\d+", "n", error.splitlines()[0])
        exempt[part].append(Exemption(f"R fails in {part}: {words}"))
    if "facts" in report:
        for parts, exemption in (*rounding_noise(case, report), *faults_of_r(case, report)):
            for part in set(parts) & set(report):
                exempt[part].append(exemption)
    return dict(exempt)


def rounding_noise(case, report):
    facts = report["facts"]
    rows = decode(facts["rows"]).query("prior > 0")
    x = decode(report["matrix"]).to_numpy(float)[:, ~np.array(facts["aliased"], bool)]
    condition = np.linalg.cond(x / np.linalg.norm(x, axis=0)) if x.size else 1
    residual_df = len(rows) - x.shape[1]

    if condition > 1e5:
        numbers = set(parts_of(report)) - {"matrix", "converged"}
        yield numbers, Exemption("the condition number is over 1e5")
    if case["fit"] == "glm" and (
        not report["converged"] or rows["working"].min() < 1e-6 * rows["working"].max()
    ):
        numbers = set(parts_of(report)) - set(SETTLED)
        yield numbers, Exemption("R's estimates diverge, so they depend on rounding")
    if condition > 1e3:
        yield ["hc3"], Exemption("sandwich squares the condition number")
    if x.size and np.linalg.cond(x) > 1e5:
        yield ["anova2"], Exemption("car inverts a covariance whose scales differ widely")
    if residual_df == 0:
        yield REFITS, Exemption("a saturated fit leaves only rounding noise")

    pinned = tuple(rows.index[rows["hat"] > 1 - 1e-5 * max(1, condition / 1e3)])
    if pinned and case["fit"] != "rlm":
        yield LEAVE_ONE_OUT, Exemption("dividing by 1 - h magnifies rounding", pinned)
        yield ["hc3"], Exemption("dividing by 1 - h magnifies rounding")
    if pinned and residual_df <= 5:
        yield ["summary"], Exemption("R lists residuals that are noise", passage=RESIDUALS)
    if case["fit"] == "glm":
        residuals = decode(report["residuals"])["value"].loc[rows.index]
        if exact := tuple(rows.index[residuals.abs() < 1e-6]):
            yield ["residuals", *LEAVE_ONE_OUT], Exemption("a residual is the root of noise", exact)
    if case["fit"] == "rlm" and abs(facts["median"]) < 1e-10:
        yield ["summary"], Exemption("R prints a median that is noise", passage=RESIDUALS)
    if not error_in(report["tidy"]) and (decode(report["tidy"])["statistic"].abs() < 1e-8).any():
        reason = "R prints an estimate that is noise"
        yield ["print", "summary"], Exemption(reason, passage=COEFFICIENTS)
    if any(facts["aliased"]) and re.search(r"( -?\d+\.\d+)\n[+-] .*\1\n", report["step"]["trace"]):
        yield ["step"], Exemption("R orders equivalent terms by rounding noise")


def faults_of_r(case, report):
    facts, options = report["facts"], case["options"]
    if case["fit"] != "lm":
        return
    changed = {"subset", "offset"} & set(options) or not facts["intercept"] or facts["omitted"]
    if any(facts["aliased"]) and changed:
        reason = "car refits an aliased model with other rows, offset or intercept"
        yield ["anova2"], Exemption(reason)
    if facts["offset"] and not facts["intercept"]:
        forgets = Exemption("R forgets the offset of a model that has no columns left")
        if facts["terms"] == 1:
            yield ["drop1"], forgets
        # A table with one term to drop, however many times its columns wrap.
        tables = report["step"]["trace"].split("AIC=")
        if any(0 < table.count("\n- ") == table.count("<none>") for table in tables):
            yield ["step"], forgets
