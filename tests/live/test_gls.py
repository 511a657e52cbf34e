"""gls on generated series and panels, against a running R."""

import numpy as np
import pandas as pd
import pytest

from tests.live.calls import (
    Case,
    Code,
    call,
    compare_family,
    equals,
    formula,
    given,
    name,
    pick,
    prints,
    reaches,
    tabulates,
)

pytestmark = pytest.mark.live_r

CLOSE = {"tolerance": 1e-4}
# R's curvature of the likelihood is a rough difference, and these limits and df depend on it.
CURVED = {"tolerance": 1e-2, "floor": 1e-2}
D, M = name("d"), name("m")
PACKAGES = ["nlme", "broom.mixed", "emmeans"]
REFUSALS = [("fit is singular", "fit is singular"), ("missing values in object", "is missing in")]
AT_EDGE = "R's correlation is at the edge of its range"


def panel(rng, is_tidy):
    """Unequal series, some tiny. Unless it `is_tidy`, with gaps, missing values and any order."""
    sizes = rng.integers(pick(rng, 1, 4), pick(rng, 7, 15), rng.integers(8, 16))
    phi, shared = rng.uniform(-0.5, 0.8), rng.uniform(0.3, 1)
    errors = [rng.normal(size=size) for size in sizes]
    for series in errors:
        for t in range(1, len(series)):
            series[t] += phi * series[t - 1]
        series += shared * rng.normal()
    n, group = sizes.sum(), np.repeat(np.arange(len(sizes)), sizes)
    d = pd.DataFrame({"g": [f"s{i:02}" for i in group], "block": group // 3, "unit": group % 3})
    d["t"] = 1990 + np.concatenate(list(map(np.arange, sizes)))
    d["a"], x = pd.Categorical(rng.choice(list("pqr"), n), list("pqrs")), rng.normal(size=n)
    d["arm"], d["z"] = np.array(["u", "v"])[group % 2], rng.normal(size=n)
    d["y"] = (5 + x + (d["a"] == "q") + np.concatenate(errors)) * pick(rng, 1, 1, 1e-4, 1e5)
    d["x"] = pick(rng, x, x, x * 1e-8, x * 1e8, x + 1e4)
    if is_tidy:
        return d
    d.loc[rng.choice(n, rng.integers(0, 3)), pick(rng, "x", "y", "t", "g")] = np.nan
    rows = rng.permutation(n)[: n - rng.integers(0, 6)]
    return d.iloc[pick(rng, rows, np.sort(rows))].reset_index(drop=True)


def structure(rng, d):
    """The class, its form, and the data, which for one long series has times that do not repeat."""
    kind, form = pick(
        rng,
        *[("corAR1", form) for form in ("~ 1", "~ t", "~ 1 | g", "~ t | g", "~ t | block/unit")],
        *[("corCompSymm", form) for form in ("~ 1 | g", "~ t | g", "~ 1 | block/unit")],
    )
    if form == "~ t":
        d = d.assign(t=d["t"] + 15 * (3 * d["block"] + d["unit"]))
    return kind, form, d


def right_side(rng, keeps_all_rows):
    """R's gls makes a basis from the rows that it keeps, where ours, like lm, uses them all."""
    curve = "a + poly(z, 2)" if keeps_all_rows else "a + I(z^2)"
    usual = ["x", "x + a", "a * z + x", "arm + x", "a + arm + x - 1", curve]
    return pick(rng, *usual * 4, "1", "x + I(2 * x)")


def estimated(rng):
    is_tidy = rng.uniform() < 0.5
    kind, form, d = structure(rng, panel(rng, is_tidy))
    method = pick(rng, "REML", "ML")
    options = {"method": method, "na_action": Code("'omit'", "na.omit")}
    if rng.uniform() < 0.2:
        options["subset"] = formula("z > -1.5")
    is_whole = is_tidy and "subset" not in options
    right = right_side(rng, is_whole)

    def fit(start):
        correlation = call(kind, start, form=formula(form))
        return call("gls", formula(f"y ~ {right}"), D, correlation, **options)

    # R is started again from its own answer, with a slower optimiser that stops later.
    own = "unname(coef(m$modelStruct$corStruct, FALSE))"
    step = "1e-3 / .(max(1, abs(log(m$sigma))))"  # of its differences, as a share of log sigma
    differences = f".relStep = {step}, minAbsParApVar = 1"
    control = f"control = glsControl(opt = 'optim', msTol = 1e-15, {differences}))"
    tight = f"eval(bquote({fit(name(f'.({own})')).r[:-1]}, {control}))"
    inside = "abs(coef(m$modelStruct$corStruct)) < 7"
    steps = [
        given("m", Code(fit(0).python, f"{fit(0).r}; if (!({inside})) stop({AT_EDGE!r})")),
        reaches(call("logLik", M)),
        given("m", Code("m", tight)),
        reaches(call("logLik", M), decides=True),
        equals(Code("m.correlation", own), floor=1e-4, **CLOSE),
        tabulates(call("tidy", M, conf_int=True), floor=1e-4, **CLOSE),
        equals(Code("np.log(tidy(m)['std.error'])", "log(tidy(m)$std.error)"), floor=1e-4),
        tabulates(call("glance", M), **CLOSE),
        equals(Code("intervals(m).corStruct", "intervals(m)$corStruct"), **CURVED),
        equals(
            Code("np.log(intervals(m).sigma / m.sigma)", "log(intervals(m)$sigma / m$sigma)"),
            **CURVED,
        ),
        equals(call("residuals", M, type="pearson"), floor=1e-4, **CLOSE),
    ]
    for kind in ("sequential", "marginal"):
        table = call("anova", M, type=kind)
        steps.append(
            equals(Code(f"{table.python}['F-value']", f"{table.r}$F"), floor=1e-4, **CLOSE)
        )
    if is_tidy:  # otherwise R's are wrong, or in another order
        steps.append(equals(call("residuals", M, type="normalized"), floor=1e-4, **CLOSE))
    if is_whole:
        steps.append(equals(call("predict", M, Code("d[2:]", "d[-(1:2), ]")), **CLOSE))
    if is_whole and right == "x + a":
        means = call("pairs", call("emmeans", M, Code("'a'", "'a', data = droplevels(d)")))
        column = {
            c: Code(f"{means.python}[{c!r}]", f"summary({means.r})${c}") for c in ("SE", "df")
        }
        steps += [
            equals(column["SE"], **CLOSE),
            *[equals(column["df"], **CURVED)] * (method == "REML"),
        ]
    return Case(d, steps)


def known(rng):
    """With the correlation fixed or absent nothing is iterated, so every printed digit agrees."""
    kind, form, d = structure(rng, panel(rng, rng.uniform() < 0.5).dropna())
    d["x"] = rng.normal(size=len(d)) * pick(rng, 1, 1, 1e-3, 1e3)
    value = round(rng.uniform(-0.6 if kind == "corAR1" else -0.05, 0.9), 2)
    correlation = pick(rng, *[call(kind, value, formula(form), fixed=True)] * 3, None)
    method = pick(rng, "REML", "ML")
    fit = call("gls", formula(f"y ~ {right_side(rng, True)}"), D, correlation, method=method)
    steps = [given("m", fit), prints(M), prints(call("summary", M)), prints(call("anova", M))]
    steps += [prints(call("anova", M, type="marginal")), prints(call("intervals", M, 0.9))]
    if method == "ML":
        steps.append(given("wider", call("update", M, formula(". ~ . + block"))))
        steps.append(given("widest", call("update", M, formula(". ~ . + block * unit"))))
        steps.append(prints(call("anova", name("widest"), M, name("wider"))))
    return Case(d.reset_index(drop=True), steps)


def at_edge(step, answer):
    return AT_EDGE if AT_EDGE in answer.get("error", "") else None


@pytest.mark.parametrize("family", [estimated, known])
def test_gls_agrees_with_r(family, tmp_path):
    compare_family(family, tmp_path, PACKAGES, REFUSALS, at_edge)
