"""Random draws, resampling and best subsets, beside R's."""

import broomish as br
from benchmarks.timing import header, make_data, row
from benchmarks.twins import compare

SETUP = "d$hit <- factor(d$hit)"
NULL = 'hypothesize(specify(d, y ~ hit), "independence")'


def null(d):
    return br.specify(d, "y ~ hit").hypothesize("independence")


def glm(d):
    return br.glm("y ~ x1 + x2", data=d)


DRAWS = {
    "rnorm(1e6)": lambda d: br.rnorm(1e6),
    "runif(1e6)": lambda d: br.runif(1e6),
    "rexp(1e6)": lambda d: br.rexp(1e6),
    "rbinom(1e6, 10, 0.3)": lambda d: br.rbinom(1e6, 10, 0.3),
    "rbinom(1e6, 500, 0.3)": lambda d: br.rbinom(1e6, 500, 0.3),
    "rpois(1e6, 4)": lambda d: br.rpois(1e6, 4),
    "sample(1e6, replace = TRUE)": lambda d: br.sample(1e6, replace=True),
    "sample(1e6)": lambda d: br.sample(1e6),
}
RESAMPLES = {
    'calculate(generate(specify(d, response = y), 1000, "bootstrap"), "mean")': lambda d: (
        br.specify(d, response="y").generate(1000).calculate("mean")
    ),
    'calculate(generate(specify(d, y ~ x1), 1000, "bootstrap"), "slope")': lambda d: (
        br.specify(d, "y ~ x1").generate(1000).calculate("slope")
    ),
    f'calculate(generate({NULL}, 1000), "diff in means")': lambda d: (
        null(d).generate(1000).calculate("diff in means")
    ),
    f"fit(generate({NULL}, 100))": lambda d: null(d).generate(100).fit(),
    "boot(d$y, function(y, i) mean(y[i]), 1000)": lambda d: br.boot(
        d["y"].to_numpy(), lambda y, i: y[i].mean(), 1000
    ),
    "cv.glm(d, glm(y ~ x1 + x2, data = d))": lambda d: br.cv_glm(d, glm(d)),
    "cv.glm(d, glm(y ~ x1 + x2, data = d), K = 10)": lambda d: br.cv_glm(d, glm(d), K=10),
    "vfold_cv(d)": br.vfold_cv,
    "roc_auc(d, hit, x1)": lambda d: br.roc_auc(d, "hit", "x1"),
}


def run(r, only):
    header("Random draws", "R's call", "broomish / R, ms")
    for code, work in DRAWS.items():
        if only in code:
            row(f"`{code}`", compare(r, f"{code}; NULL", lambda work=work: work(None)))
    cells = {code: [] for code in RESAMPLES if only in code}
    for rows in (100, 500, 2_000):
        r.load(d := make_data(rows, 3))
        r.time("NULL", SETUP)
        d = d.assign(hit=br.factor(d["hit"]))
        for code, own in cells.items():
            own.append(compare(r, code, lambda code=code, d=d: RESAMPLES[code](d)))
    header("Resampling", "R's call", "100 rows: broomish / R, ms", "500 rows", "2,000 rows")
    for code, own in cells.items():
        row(f"`{code}`", *own)
    header("Best subsets", "Every size, exhaustively", "broomish / leaps, ms")
    for rows, columns in ((300, 19), (300, 30), (300, 40), (100_000, 19)):
        if only in (name := f"regsubsets, {columns} candidates and {rows:,} rows"):
            r.load(d := make_data(rows, columns).drop(columns=["hit", "amount"]))
            code = f"regsubsets(y ~ ., d, nvmax = {columns})"
            row(name, compare(r, code, lambda d=d: br.regsubsets("y ~ .", d, nvmax=None)))
