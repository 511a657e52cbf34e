"""The classical tests beside their twins in R."""

from types import SimpleNamespace

import pandas as pd

import broomish as br
from benchmarks.twins import run_twins

SETUP = """
p <- pnorm(d$y); few <- head(p, 5000); up <- d$x3 > 0; hits <- sum(d$hit); n <- nrow(d)
job <- matrix(c(1, 2, 1, 0, 3, 3, 6, 1, 10, 10, 14, 9, 6, 7, 12, 11), 4)
"""
JOB = [[1, 3, 10, 6], [2, 3, 10, 7], [1, 6, 14, 12], [0, 1, 9, 11]]


def make_inputs(d):
    p = pd.Series(br.pnorm(d["y"]))
    totals = {"hits": d["hit"].sum(), "n": len(d)}
    return SimpleNamespace(d=d, p=p, few=p.head(5000), up=d["x3"] > 0, **totals, **dict(d.items()))


TWINS = {
    "t.test(d$x1, d$y)": lambda i: br.t_test(i.x1, i.y),
    "t.test(y ~ hit, d)": lambda i: br.t_test("y ~ hit", i.d),
    "wilcox.test(y ~ hit, d)": lambda i: br.wilcox_test("y ~ hit", i.d),
    "wilcox.test(d$y, conf.int = TRUE)": lambda i: br.wilcox_test(i.y, conf_int=True),
    "var.test(y ~ hit, d)": lambda i: br.var_test("y ~ hit", i.d),
    "cor.test(~ x1 + y, d)": lambda i: br.cor_test("~ x1 + y", i.d),
    "kruskal.test(y ~ g, d)": lambda i: br.kruskal_test("y ~ g", i.d),
    "oneway.test(y ~ g, d)": lambda i: br.oneway_test("y ~ g", i.d),
    "bartlett.test(y ~ g, d)": lambda i: br.bartlett_test("y ~ g", i.d),
    "leveneTest(y ~ g, d)": lambda i: br.leveneTest("y ~ g", i.d),
    "pairwise.t.test(d$y, d$g)": lambda i: br.pairwise_t_test(i.y, i.g),
    "p.adjust(p)": lambda i: br.p_adjust(i.p),
    'p.adjust(few, "hommel")': lambda i: br.p_adjust(i.few, "hommel"),
    "prop.test(hits, n)": lambda i: br.prop_test(i.hits, i.n),
    "binom.test(hits, n, 0.45)": lambda i: br.binom_test(i.hits, i.n, 0.45),
    "chisq.test(d$g, d$hit)": lambda i: br.chisq_test(i.g, i.hit),
    "chisq.test(d$g, d$hit, simulate.p.value = TRUE)": lambda i: br.chisq_test(
        i.g, i.hit, simulate_p_value=True
    ),
    "fisher.test(up, d$hit)": lambda i: br.fisher_test(i.up, i.hit),
    "fisher.test(job)": lambda i: br.fisher_test(JOB),
    "mcnemar.test(up, d$hit)": lambda i: br.mcnemar_test(i.up, i.hit),
    "power.t.test(delta = 1, power = 0.9)": lambda i: br.power_t_test(delta=1, power=0.9),
}


def run(r, only):
    run_twins(r, only, "Classical tests", TWINS, SETUP, make_inputs)
