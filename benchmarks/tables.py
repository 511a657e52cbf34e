"""Tables of models, beside R's."""

import types

import broomish as br
from benchmarks.twins import run_twins

SMALL, FULL = "y ~ x1", "y ~ x1 + x2 + g"
SETUP = f"suppressMessages(library(modelsummary)); models <- list(lm({SMALL}, d), lm({FULL}, d))"

TWINS = {
    'modelsummary(models, output = "data.frame")': lambda i: br.modelsummary(i.models).table,
}


def inputs(d):
    return types.SimpleNamespace(models=[br.lm(SMALL, d), br.lm(FULL, d)])


def run(r, only):
    run_twins(r, only, "Tables of models", TWINS, SETUP, inputs)
