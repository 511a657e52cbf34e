"""Each other public function beside its twin in R, and lm on data of other shapes."""

import contextlib
import copy
import dataclasses
import functools
import io
import warnings

import broomish as br
from benchmarks.timing import header, make_data, milliseconds, row, time_python, times_slower

F, SMALLER, LOGISTIC = "y ~ x1 + x2 + x3 + g", "y ~ x1 + g", "hit ~ x1 + x2 + x3"
ORDINAL = "cut(y, c(-Inf, -1, 0, 1, Inf)) ~ x1 + x2 + x3"
SETUP = f"""
m <- lm({F}, d); m0 <- lm({SMALLER}, d); g <- glm({LOGISTIC}, binomial, d); r <- rlm({F}, d)
b <- lm(amount ~ x1 + x2, d); p <- fit(linear_reg(), {F}, d); head <- head(d, 5000)
o <- polr({ORDINAL}, d, Hess = TRUE)
"""


class Inputs:
    """Each model is handed out as a fresh copy, so that nothing it cached is reused."""

    def __init__(self, d):
        self.d, self.head, self.p = d, d.head(5000), br.linear_reg().fit(F, d)
        self.models = {
            "m": br.lm(F, d),
            "m0": br.lm(SMALLER, d),
            "g": br.glm(LOGISTIC, "binomial", d),
            "r": br.rlm(F, d),
            "o": br.polr(ORDINAL, d),
            "b": br.lm("amount ~ x1 + x2", d),
        }

    def __getattr__(self, name):
        model = self.models[name]
        return dataclasses.replace(model, _fit=copy.copy(model._fit))


TWINS = {
    "print(m)": lambda i: print(i.m),
    "print(summary(m))": lambda i: print(br.summary(i.m)),
    "print(summary(g))": lambda i: print(br.summary(i.g)),
    "print(summary(r))": lambda i: print(br.summary(i.r)),
    "tidy(m, conf.int = TRUE)": lambda i: br.tidy(i.m, conf_int=True),
    "glance(m)": lambda i: br.glance(i.m),
    "glance(g)": lambda i: br.glance(i.g),
    "augment(m)": lambda i: br.augment(i.m),
    "augment(m, data = d)": lambda i: br.augment(i.m, data=i.d),
    "augment(m, newdata = d)": lambda i: br.augment(i.m, newdata=i.d),
    "augment(g)": lambda i: br.augment(i.g),
    "augment(r)": lambda i: br.augment(i.r),
    "confint(m)": lambda i: br.confint(i.m),
    "confint(g)": lambda i: br.confint(i.g),
    'predict(m, d, interval = "prediction")': lambda i: br.predict(i.m, i.d, "prediction"),
    'predict(g, d, type = "response")': lambda i: br.predict(i.g, i.d, type="response"),
    "confint(o)": lambda i: br.confint(i.o),
    "drop1(o)": lambda i: br.drop1(i.o),
    'predict(o, d, type = "probs")': lambda i: br.predict(i.o, i.d, type="probs"),
    "update(m, . ~ . - x3)": lambda i: br.update(i.m, ". ~ . - x3"),
    "coef(m)": lambda i: br.coef(i.m),
    "residuals(m)": lambda i: br.residuals(i.m),
    "vcov(m)": lambda i: br.vcov(i.m),
    "model.matrix(m)": lambda i: br.model_matrix(i.m),
    "hatvalues(m)": lambda i: br.hatvalues(i.m),
    "rstudent(m)": lambda i: br.rstudent(i.m),
    "cooks.distance(m)": lambda i: br.cooks_distance(i.m),
    "dfbetas(m)": lambda i: br.dfbetas(i.m),
    "influence.measures(m)": lambda i: br.influence_measures(i.m),
    "anova(m)": lambda i: br.anova(i.m),
    "anova(m0, m)": lambda i: br.anova(i.m0, i.m),
    "anova(g)": lambda i: br.anova(i.g),
    "Anova(m)": lambda i: br.anova(i.m, type=2),
    "Anova(g, type = 3)": lambda i: br.anova(i.g, type=3),
    "drop1(m)": lambda i: br.drop1(i.m),
    "drop1(g)": lambda i: br.drop1(i.g),
    "add1(m0, ~ . + x2 + x3)": lambda i: br.add1(i.m0, "~ . + x2 + x3"),
    "step(m)": lambda i: br.step(i.m),
    "step(g)": lambda i: br.step(i.g),
    "AIC(m0, m)": lambda i: br.AIC(i.m0, i.m),
    "BIC(m0, m)": lambda i: br.BIC(i.m0, i.m),
    "vif(m)": lambda i: br.vif(i.m),
    "boxcox(b, plotit = FALSE)": lambda i: br.boxcox(i.b),
    'vcovHC(m, "HC3")': lambda i: br.vcov(i.m, "HC3"),
    "bptest(m)": lambda i: br.bptest(i.m),
    "bgtest(m)": lambda i: br.bgtest(i.m),
    "shapiro.test(head$y)": lambda i: br.shapiro_test(i.head["y"]),
    "cor.test(d$x1, d$y)": lambda i: br.cor_test(i.d["x1"], i.d["y"]),
    "pnorm(d$y)": lambda i: br.pnorm(i.d["y"]),
    "pt(d$y, 7)": lambda i: br.pt(i.d["y"], 7),
    "qchisq(d$amount / (1 + d$amount), 3)": lambda i: br.qchisq(
        i.d["amount"] / (1 + i.d["amount"]), 3
    ),
    f"fit(linear_reg(), {F}, d)": lambda i: br.linear_reg().fit(F, i.d),
    "augment(p, d)": lambda i: br.augment(i.p, i.d),
    "rmse(d, y, x1)": lambda i: br.rmse(i.d, "y", "x1"),
    "rsq(group_by(d, g), y, x1)": lambda i: br.rsq(i.d.groupby("g"), "y", "x1"),
    "factor(d$hit)": lambda i: br.factor(i.d["hit"]),
    "print(summary(d))": lambda i: print(br.summary(i.d)),
    "glimpse(d)": lambda i: br.glimpse(i.d),
}


def sum_of(count):
    return " + ".join(f"x{j + 1}" for j in range(count))


SHAPES = {
    "a text factor, 1,000,000 rows": ("y ~ x1 + x2 + g", (1_000_000, 2, 20, True)),
    "missing rows, 1,000,000 x 10": (f"y ~ {sum_of(10)}", (1_000_000, 10, 0, False, True)),
    "interactions, 100,000 rows": ("y ~ (x1 + x2 + x3) * g", (100_000, 3, 10)),
    "poly and ns, 100,000 rows": ("y ~ poly(x1, 3) + ns(x2, 5)", (100_000, 2)),
    "200 columns, 50,000 rows": (f"y ~ {sum_of(200)}", (50_000, 200)),
    "500 terms, 2,000 rows": (f"y ~ {sum_of(500)}", (2_000, 500)),
    "a 1,000-level factor, 5,000 rows": ("y ~ x1 + g", (5_000, 1, 1000)),
}

WIDE = {
    "drop1, 300 terms": (
        "drop1(m)",
        f"m <- lm(y ~ {sum_of(300)}, d)",
        (1_000, 300),
        lambda d: functools.partial(br.drop1, br.lm(f"y ~ {sum_of(300)}", d)),
    ),
    "drop1 of a glm, 100 rows and 10 terms": (
        "drop1(g)",
        f"g <- glm(hit ~ {sum_of(10)}, binomial, d)",
        (100, 10),
        lambda d: functools.partial(br.drop1, br.glm(f"hit ~ {sum_of(10)}", "binomial", d)),
    ),
    "glm, a 400-level factor, 50,000 rows": (
        "glm(hit ~ x1 + g, binomial, d)",
        "NULL",
        (50_000, 1, 400),
        lambda d: functools.partial(br.glm, "hit ~ x1 + g", "binomial", d),
    ),
    "summary of 2,000 columns": (
        "print(summary(d))",
        "NULL",
        (100, 2_000),
        lambda d: lambda: print(br.summary(d)),
    ),
}


def compare(r, code, work, setup="NULL"):
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        ours = time_python(work)
    theirs = r.time(code, setup)
    return f"{milliseconds(ours)} / {milliseconds(theirs)} {times_slower(theirs, ours)}"


def run_shapes(r, only):
    header("Other shapes", "Work", "broomish / R, ms")
    for name, (formula, shape) in SHAPES.items():
        if only in name:
            r.load(d := make_data(*shape))
            cell = compare(
                r, f"tidy(lm({formula}, d))", lambda f=formula, d=d: br.tidy(br.lm(f, d))
            )
            row(f"lm + tidy, {name}", cell)
    for rows, count in ((100_000, 30), (1_000, 100)):
        every = sum_of(count)
        for way, start in (("backward", every), ("forward", "1"), ("both", every)):
            if only in (name := f"step {way}, {rows:,} rows and {count} candidates"):
                r.load(d := make_data(rows, count))
                m, code = br.lm(f"y ~ {start}", d), f'step(m, ~ {every}, 0, "{way}", trace = 0)'
                work = functools.partial(br.step, m, f"~ {every}", way, trace=False)
                row(name, compare(r, code, work, f"m <- lm(y ~ {start}, d)"))
    for name, (code, setup, shape, prepare) in WIDE.items():
        if only in name:
            r.load(d := make_data(*shape))
            row(name, compare(r, code, prepare(d), setup))


def run_twins(r, only, title, twins, setup, make_inputs, large=(100_000, 3)):
    """Time each of R's calls in `twins` beside ours, which is given `make_inputs(d)`."""
    cells = {code: [] for code in twins if only in code}
    for rows in (100, large[0]):
        r.load(d := make_data(rows, large[1], levels=5))
        r.time("NULL", setup)
        inputs = make_inputs(d)
        for code, own in cells.items():
            own.append(compare(r, code, functools.partial(twins[code], inputs)))
    header(title, "R's call", "100 rows: broomish / R, ms", f"{large[0]:,} rows")
    for code, own in cells.items():
        row(f"`{code}`".replace("|", "\\|"), *own)


def run(r, only):
    run_twins(r, only, "Other functions", TWINS, SETUP, Inputs)
