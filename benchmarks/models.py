"""The models beyond lm and glm, beside R's, on five predictors."""

import numpy as np

import broomish as br
from benchmarks.twins import run_twins

X = "x1 + x2 + x3 + x4 + x5"
CLASSES = "cut(y, c(-Inf, -1, 0, 1, Inf))"
CURVE = "growth ~ a * dose / (b + dose)"
SETUP = """
d$row <- seq_len(nrow(d)); d$id <- factor((d$row - 1) %/% min(100, nrow(d) / 10))
d$item <- factor(d$row %% 7); d$dose <- exp(d$x1)
d$count <- floor(d$amount * exp(1 + d$x1 / 2)); d$growth <- 9 * d$dose / (2 + d$dose) + d$x2 / 2
d$score <- d$y + 2 * sin(as.integer(d$id)) + cos(3 * as.integer(d$id)) * d$x1 + sin(d$row %% 7)
d$drift <- d$y + 2 * sin(d$row / 5)
"""


def inputs(d):
    row = np.arange(1, len(d) + 1)
    group, dose = (row - 1) // min(100, len(d) // 10) + 1, np.exp(d["x1"])
    return d.assign(
        row=row,
        id=br.factor(group),
        item=br.factor(row % 7),
        dose=dose,
        count=np.floor(d["amount"] * np.exp(1 + d["x1"] / 2)),
        growth=9 * dose / (2 + dose) + d["x2"] / 2,
        score=d["y"] + 2 * np.sin(group) + np.cos(3 * group) * d["x1"] + np.sin(row % 7),
        drift=d["y"] + 2 * np.sin(row / 5),
    )


def mixed(random):
    formula = f"score ~ {X} + {random}"
    return {f"tidy(lmer({formula}, d))": lambda d: br.tidy(br.lmer(formula, d))}


TWINS = {
    f"tidy(glm.nb(count ~ {X}, d))": lambda d: br.tidy(br.glm_nb(f"count ~ {X}", d)),
    f"tidy(multinom({CLASSES} ~ {X}, d, trace = FALSE))": lambda d: br.tidy(
        br.multinom(f"{CLASSES} ~ {X}", d, trace=False)
    ),
    f"tidy(polr({CLASSES} ~ {X}, d, Hess = TRUE))": lambda d: br.tidy(
        br.polr(f"{CLASSES} ~ {X}", d)
    ),
    f"coef(rq(y ~ {X}, 0.9, d))": lambda d: br.coef(br.rq(f"y ~ {X}", 0.9, d)),
    f'tidy(rq(y ~ {X}, 0.5, d), se.type = "nid")': lambda d: br.tidy(
        br.rq(f"y ~ {X}", 0.5, d), se_type="nid"
    ),
    f'tidy(rlm(y ~ {X}, d, method = "MM"))': lambda d: br.tidy(br.rlm(f"y ~ {X}", d, method="MM")),
    f"tidy(nls({CURVE}, d, list(a = 5, b = 1)))": lambda d: br.tidy(
        br.nls(CURVE, d, {"a": 5, "b": 1})
    ),
    "fitted(loess(y ~ x1, d))": lambda d: br.fitted(br.loess("y ~ x1", d)),
    "print(loess(y ~ x1, d))": lambda d: print(br.loess("y ~ x1", d)),
    "lowess(d$x1, d$y)": lambda d: br.lowess(d["x1"], d["y"]),
    f"tidy(gls(drift ~ {X}, d, corAR1(form = ~ 1 | id)))": lambda d: br.tidy(
        br.gls(f"drift ~ {X}", d, br.corAR1(form="~ 1 | id"))
    ),
    f"tidy(gls(score ~ {X}, d, corCompSymm(form = ~ 1 | id)))": lambda d: br.tidy(
        br.gls(f"score ~ {X}", d, br.corCompSymm(form="~ 1 | id"))
    ),
    **mixed("(1 | id)"),
    **mixed("(x1 | id)"),
    **mixed("(1 | id/g)"),
    **mixed("(1 | id) + (1 | item)"),
}


def run(r, only):
    run_twins(r, only, "More models", TWINS, SETUP, inputs, large=(50_000, 5))
