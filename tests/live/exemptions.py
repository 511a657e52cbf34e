"""The parts of a generated case in which R's own answer is a known fault, or rounding noise.

Each is decided from the case and from R's report, never from a disagreement.
"""

import re

import numpy as np

import broomish as br
from tests.reference.frames import decode

LEAVE_ONE_OUT = ("rstandard", "rstudent", "cooks_distance", "dffits", "covratio", "dfbetas", "hc3")
REFITS = ("anova", "anova2", "drop1", "step")


def exemptions(case, model, report):
    """The reason for each part that cannot be compared."""
    options, exempt = case["options"] or {}, {}
    numbers = [part for part in report if part not in ("matrix", "warnings")]

    def excuse(parts, reason):
        exempt.update(dict.fromkeys(parts, reason))

    x = decode(report["matrix"]).to_numpy(float)[:, br.coef(model).notna()]
    condition = np.linalg.cond(x / np.linalg.norm(x, axis=0)) if x.size else 1
    hat = (
        br.hatvalues(model) if report["hatvalues"] is None else decode(report["hatvalues"])["value"]
    )
    zero_weights = br.nobs(model) < len(model.residuals)

    if condition > 1e3:
        excuse(["hc3"], "sandwich squares the condition number")
    if x.size and np.linalg.cond(x) > 1e5:
        excuse(["anova2"], "car inverts a covariance whose scales differ widely")
    if hat.max() > 1 - 1e-5 * max(1, condition / 1e3):
        excuse(["augment", *LEAVE_ONE_OUT], "dividing by 1 - h magnifies rounding")
        if br.nobs(model) - model.rank <= 5:
            excuse(["summary"], "R lists residuals that are rounding noise")
    if zero_weights:
        excuse(["hc3"], "sandwich misaligns the leverages when a weight is zero")
        if options.get("na_action") == "exclude":
            excuse(["hatvalues", *LEAVE_ONE_OUT], "R misaligns zero weights under na.exclude")
        if options.get("family", "").startswith("gaussian"):
            excuse(["step"], "the AIC is infinite, which we refuse to minimise")
    if br.coef(model).isna().any():
        changed = {"subset", "offset"} & set(options) or not model.design.terms.has_intercept
        if changed or model.frame.n_omitted:
            excuse(["anova2"], "car refits an aliased model with other rows, offset or intercept")
        if re.search(r"( -?\d+\.\d+)\n[+-] .*\1\n", report.get("step") or ""):
            excuse(["step"], "R orders equivalent terms by rounding noise")
        for part, changes in (("anova", "^deviance"), ("drop1", "sumsq|LRT|scaled")):
            table = decode(report[part]["table"]) if report.get(part) else None
            if table is not None and table[table["df"].isin([0])].filter(regex=changes).any(
                axis=None
            ):
                excuse([part], "R prints rounding noise for a term with no degrees of freedom")
    if (
        model.frame.offset is not None
        and not model.design.terms.has_intercept
        and case["fit"] == "lm"
    ):
        excuse(["drop1", "step"], "R forgets the offset of a model that has no columns left")
    residuals = decode(report["residuals"])["value"].abs()
    if case["fit"] == "glm" and (residuals < 1e-6).sum() > len(model.residuals) - br.nobs(model):
        excuse(["augment", "residuals", *LEAVE_ONE_OUT], "a residual is the root of rounding noise")
    if case["fit"] == "rlm" and abs(np.median(model.weighted_residuals)) < 1e-10 * model.s:
        excuse(["summary"], "R prints a median that is rounding noise")
    if report["tidy"] and (decode(report["tidy"])["statistic"].abs() < 1e-8).any():
        excuse(["print", "summary"], "R prints an estimate that is rounding noise")
    if br.nobs(model) == model.rank:
        excuse(REFITS, "a saturated fit leaves only rounding noise")
    if case["fit"] == "glm" and (
        not model.converged
        or model.weights[model.prior_weights > 0].min() < 1e-6 * model.weights.max()
    ):
        excuse(numbers, "the estimates diverge, so they depend on rounding")
    if condition > 1e5:
        excuse(numbers, "the condition number is over 1e5")
    return exempt
