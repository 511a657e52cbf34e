"""aov, TukeyHSD and marginal means, beside R's."""

import types

import broomish as br
from benchmarks.twins import run_twins

A, STRATA = "y ~ g * factor(hit) + x1", "y ~ g + x1 + Error(cut(x2, 8))"
SETUP = f"""
a <- aov({A}, d); one <- aov(y ~ g, d); e <- emmeans(a, ~ g | hit)
logit <- glm(hit ~ g + x1, binomial, d); q <- 3 * head(d$amount, 2000)
"""

TWINS = {
    f"tidy(aov({A}, d))": lambda i: br.tidy(br.aov(A, i.d)),
    f"tidy(aov({STRATA}, d))": lambda i: br.tidy(br.aov(STRATA, i.d)),
    "tidy(TukeyHSD(one))": lambda i: br.tidy(br.TukeyHSD(i.one)),
    "print(emmeans(a, ~ g | hit))": lambda i: print(br.emmeans(i.a, "~ g | hit")),
    'tidy(emmeans(logit, "g", type = "response"))': lambda i: br.tidy(
        br.emmeans(i.logit, "g", type="response")
    ),
    'tidy(emtrends(a, "g", var = "x1"))': lambda i: br.tidy(br.emtrends(i.a, "g", var="x1")),
    "tidy(pairs(e))": lambda i: br.tidy(br.pairs(i.e)),
    'tidy(contrast(e, "consec"))': lambda i: br.tidy(br.contrast(i.e, "consec")),
    "ptukey(q, 5, 20)": lambda i: br.ptukey(i.q, 5, 20),
}


def inputs(d):
    a, logit = br.aov(A, d), br.glm("hit ~ g + x1", "binomial", d)
    e, q = br.emmeans(a, "~ g | hit"), 3 * d["amount"].head(2000)
    return types.SimpleNamespace(d=d, a=a, one=br.aov("y ~ g", d), logit=logit, e=e, q=q)


def run(r, only):
    run_twins(r, only, "ANOVA and marginal means", TWINS, SETUP, inputs)
