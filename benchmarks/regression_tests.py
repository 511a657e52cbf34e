"""The tests of regressions beside car's, lmtest's and sandwich's."""

import broomish as br
from benchmarks.twins import SETUP, F, Inputs, run_twins

CLUSTER = "~ round(100 * x3)"
TWINS = {
    "Anova(m, white.adjust = TRUE)": lambda i: br.Anova(i.m, white_adjust=True),
    'Anova(g, test.statistic = "Wald")': lambda i: br.Anova(i.g, test_statistic="Wald"),
    'linearHypothesis(m, "x1 = x2")': lambda i: br.linearHypothesis(i.m, "x1 = x2"),
    "coeftest(m, vcovHC)": lambda i: br.coeftest(i.m, br.vcovHC),
    "waldtest(m, m0)": lambda i: br.waldtest(i.m, i.m0),
    "lrtest(m, m0)": lambda i: br.lrtest(i.m, i.m0),
    'lrtest(g, "x3")': lambda i: br.lrtest(i.g, "x3"),
    'vcovHC(m, "HC4")': lambda i: br.vcovHC(i.m, "HC4"),
    f"vcovCL(m, {CLUSTER})": lambda i: br.vcovCL(i.m, CLUSTER),
    f"vcovCL(m, {CLUSTER} + g)": lambda i: br.vcovCL(i.m, f"{CLUSTER} + g"),
    "NeweyWest(m)": lambda i: br.NeweyWest(i.m),
    "dwtest(m)": lambda i: br.dwtest(i.m),
    "ncvTest(m)": lambda i: br.ncvTest(i.m),
    "outlierTest(m)": lambda i: br.outlierTest(i.m),
    "resettest(m)": lambda i: br.resettest(i.m),
    f"bptest({F}, data = d)": lambda i: br.bptest(F, data=i.d),
    "extractAIC(m)": lambda i: br.extractAIC(i.m),
    "stepAIC(m)": lambda i: br.stepAIC(i.m),
    "influence(m)": lambda i: br.influence(i.m),
    'drop1(g, test = "Rao")': lambda i: br.drop1(i.g, test="Rao"),
    'anova(g, test = "Rao")': lambda i: br.anova(i.g, test="Rao"),
}


def run(r, only):
    run_twins(r, only, "Tests of regressions", TWINS, SETUP, Inputs)
