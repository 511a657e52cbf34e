"""Model matrices, bases, predictions of terms and distributions, beside R's."""

import broomish as br
from benchmarks.twins import F, Inputs, run_twins

SETUP = f"library(splines); m <- lm({F}, d); u <- pnorm(d$x1); k <- round(10 * u)"


class Values(Inputs):
    def __init__(self, d):
        self.d, self.models, self.u = d, {"m": br.lm(F, d)}, br.pnorm(d["x1"])
        self.k = (10 * self.u).round()


TWINS = {
    "model.matrix(~ x1 * g, d)": lambda i: br.model_matrix("~ x1 * g", i.d),
    "model.frame(y ~ x1 + g, d)": lambda i: br.model_frame("y ~ x1 + g", i.d),
    "poly(d$x1, 3)": lambda i: br.poly(i.d["x1"], 3),
    "bs(d$x1, 6)": lambda i: br.bs(i.d["x1"], 6),
    "ns(d$x1, 6)": lambda i: br.ns(i.d["x1"], 6),
    "scale(d$x1)": lambda i: br.scale(i.d["x1"]),
    "predict(m, type = 'terms', se = TRUE)": lambda i: br.predict(i.m, type="terms", se=True),
    "residuals(m, 'partial')": lambda i: br.residuals(i.m, "partial"),
    "rstandard(m, type = 'pred')": lambda i: br.rstandard(i.m, type="pred"),
    "dbinom(k, 10, 0.3)": lambda i: br.dbinom(i.k, 10, 0.3),
    "pbinom(k, 10, 0.3)": lambda i: br.pbinom(i.k, 10, 0.3),
    "qbinom(u, 10, 0.3)": lambda i: br.qbinom(i.u, 10, 0.3),
    "qpois(u, 4)": lambda i: br.qpois(i.u, 4),
    "dgamma(u, 3)": lambda i: br.dgamma(i.u, 3),
    "pgamma(u, 3)": lambda i: br.pgamma(i.u, 3),
    "pbeta(u, 2, 3)": lambda i: br.pbeta(i.u, 2, 3),
    "qbeta(u, 2, 3)": lambda i: br.qbeta(i.u, 2, 3),
    "plogis(d$x1)": lambda i: br.plogis(i.d["x1"]),
    "qlnorm(u)": lambda i: br.qlnorm(i.u),
}


def run(r, only):
    run_twins(r, only, "Coding and distributions", TWINS, SETUP, Values)
