"""nls, loess and lowess on generated data, against a running R."""

import re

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
from tests.live.test_means import maybe

pytestmark = pytest.mark.live_r

D, M, SMALL = name("d"), name("m"), name("small")
CLOSE = {"tolerance": 1e-4}
NEW = Code("d.dropna().iloc[1:4]", "na.omit(d)[2:4, ]")
TIGHT = {"tol": 1e-8, "nDcentral": True, "warnOnly": True, "maxiter": 200}

# Each has its height, and then its parameters. Those marked with a power scale with x or y.
CURVES = {
    "a * x/(b + x)": (lambda x: 9 * x / (2 + x), {"a": (9, 0, 1), "b": (2, 1, 0)}),
    "a * exp(-b * x)": (lambda x: 9 * np.exp(-x / 4), {"a": (9, 0, 1), "b": (0.25, -1, 0)}),
    "a * (x/max(x))^b": (lambda x: 9 * (x / 10) ** 0.6, {"a": (9, 0, 1), "b": (0.6, 0, 0)}),
    "a/(1 + exp((b - x)/s))": (
        lambda x: 9 / (1 + np.exp(4 - x)),
        {"a": (9, 0, 1), "b": (4, 1, 0), "s": (1, 1, 0)},
    ),
    "(a + s * (g == 'q')) * x/(b + x)": (
        lambda x: 9 * x / (2 + x),
        {"a": (9, 0, 1), "b": (2, 1, 0), "s": (1, 0, 1)},
    ),
    "a[g] * (1 - exp(-x/b))": (
        lambda x: 9 - 9 * np.exp(-x / 2),
        {"a": (np.array([9, 9]), 0, 1), "b": (2, 1, 0)},
    ),
}
STARTERS = {
    "SSmicmen(x, a, b)": lambda x: 9 * x / (2 + x),
    "SSlogis(x, a, b, s)": lambda x: 9 / (1 + np.exp(4 - x)),
    "SSasymp(x, a, b, s)": lambda x: 9 - 7 * np.exp(-x / 2.5),
    "SSasympOrig(x, a, b)": lambda x: 9 - 9 * np.exp(-x / 2.5),
    "SSfpl(x, a, b, s, t)": lambda x: 12 - 9 / (1 + np.exp(5 - x)),
    "SSgompertz(x, a, b, s)": lambda x: 9 * np.exp(-3 * 0.6**x),
}


def noisy(rng, height, least=12):
    n = int(rng.integers(least, 80))
    x = rng.permutation(np.linspace(0.3, 9.7, n)) + rng.uniform(-0.25, 0.25, n)
    y = height(x) + rng.normal(0, pick(rng, 0.02, 0.2, 0.4), n)
    d = pd.DataFrame({"x": x, "y": y, "g": pd.Categorical(np.resize(["p", "q"], n))})
    d["w"] = rng.integers(1, 5, n)
    d.loc[rng.choice(n, rng.integers(0, 3)), "y"] = np.nan
    return d


def fitted_curve(rng, text, **options):
    """R's default fit sets the bar for the minimum, and a tighter one is compared."""
    fit = call("nls", formula(f"y ~ {text}"), D, **options)
    tight = call("nls", formula(f"y ~ {text}"), D, **options, control=TIGHT)
    glanced = Code("glance(m).drop(columns=['isConv', 'finTol'])", "glance(m)[-(2:3)]")
    return [
        given("m", fit),
        reaches(call("logLik", M)),
        given("loose", M),
        given("m", Code("m", tight.r)),
        reaches(call("logLik", M), decides=True),
        tabulates(call("tidy", M), **CLOSE, floor=1e-10),
        tabulates(glanced, **CLOSE),
        equals(call("fitted", M), **CLOSE),
        *[equals(call("confint", name("loose")), **CLOSE)] * (rng.uniform() < 0.25),  # it is slow
    ]


def written_out(rng):
    text = pick(rng, *CURVES)
    height, truth = CURVES[text]
    d, across, up = noisy(rng, height), pick(rng, 1, 1, 1e-8, 1e8), pick(rng, 1, 1, 1e-4, 1e8)
    d = d.assign(x=d["x"] * across, y=d["y"] * up)
    start = {k: v * across**i * up**j * rng.uniform(0.8, 1.25) for k, (v, i, j) in truth.items()}
    options = maybe(rng, weights=[name("w")])
    steps = fitted_curve(rng, text, start=start, **options)
    if "max" not in text:
        steps.append(equals(call("predict", M, NEW), **CLOSE))
    line = call("nls", formula("y ~ a * sqrt(x)"), D, {"a": 3 * up / across**0.5}, **options)
    return Case(d, [*steps, given("small", line), tabulates(tidy_anova(SMALL, M), **CLOSE)])


def tidy_anova(*models):
    return call("tidy", call("anova", *models))


def self_starting(rng):
    text = pick(rng, *STARTERS)
    return Case(noisy(rng, STARTERS[text], 25), fitted_curve(rng, text))


def bounded(rng):
    bounds = pick(rng, {"lower": [0, 2.1]}, {"upper": [8.9, 50]}, {"lower": 0, "upper": [20, 2.6]})
    options = {"start": {"a": 8, "b": 2.5}, "algorithm": "port", **bounds}
    fit = call("nls", formula("y ~ a * x/(b + x)"), D, **options, **maybe(rng, weights=[name("w")]))
    steps = [given("m", fit), reaches(call("logLik", M))]
    steps += [equals(call(verb, M), **CLOSE) for verb in ("coef", "vcov", "fitted")]
    return Case(noisy(rng, CURVES["a * x/(b + x)"][0]), steps)


def local(rng):
    p = pick(rng, 1, 1, 1, 2, 2, 3, 4)
    n = int(rng.integers(30, 90)) + 30 * (p - 1)
    d = pd.DataFrame(rng.normal(size=(n, 4)).round(pick(rng, 2, 9)), columns=["x", "z", "u", "v"])
    d["y"] = np.sin(2 * d["x"]) + d["z"] / 2 + rng.standard_t(3, n) / 3
    d["x"], d["w"] = d["x"] * pick(rng, 1, 1, 1e-8, 1e8), rng.integers(1, 5, n)
    d["z"] += pick(rng, 0, 1e6)
    d.loc[rng.choice(n, rng.integers(0, 3)), "x"] = np.nan
    options = maybe(rng, weights=[name("w")], degree=[1], family=["symmetric"])
    if p > 1 and rng.uniform() < 0.3:
        options["parametric"] = "z"
    if not options.keys() & {"weights", "family"}:
        options |= maybe(rng, surface=["direct"])
    options |= pick(rng, {}, {}, {}, {"statistics": "exact"}, {"cell": 0.3})
    text = formula("y ~ " + " + ".join("xzuv"[:p]))
    new = Code(
        "d.dropna().head(6).assign(x=lambda d: d.x * 1.5)",
        "transform(head(na.omit(d), 6), x = x * 1.5)",
    )
    predicted = call("predict", M, new, se=True)
    both = Code(predicted.python, f"with({predicted.r}, cbind(fit, se.fit))")
    steps = [
        given("m", call("loess", text, D, span=pick(rng, 0.5, 0.6, 0.8), **options)),
        given("small", call("loess", text, D, span=1, **options)),
        prints(call("summary", M)),
        equals(call("fitted", M), tolerance=1e-6, floor=1e-7),
        equals(both, tolerance=1e-6, floor=1e-7),
        prints(call("anova", SMALL, M)),
    ]
    return Case(d, steps)


def scatter(rng):
    n = int(pick(rng, rng.integers(8, 30), rng.integers(30, 400)))
    x = pick(rng, rng.normal(size=n), rng.lognormal(size=n)).round(pick(rng, 0, 1, 9, 9))
    d = pd.DataFrame({"x": x * pick(rng, 1, 1e-8, 1e8), "y": np.sin(x) + rng.standard_t(2, n) / 4})
    # Three neighbours are fitted exactly, and R then weights them by their rounding errors.
    options = maybe(rng, f=[max(0.3, 4 / n), 0.5, 1, 2], iter=[0, 1, 5], delta=[0])
    smooth = call("lowess", name("x"), name("y"), **options)
    table = Code(smooth.python, f"as.data.frame({smooth.r})")
    return Case(d, [tabulates(table, **CLOSE, floor=1e-5)])


def r_gives_up(step, answer):
    is_stuck = re.search("minFactor|two non-NA values|exceeded maximum", answer.get("error", ""))
    return is_stuck and "R's search fails"


@pytest.mark.parametrize("family", [written_out, self_starting, bounded, local, scatter])
def test_agrees_with_r(family, tmp_path):
    compare_family(family, tmp_path, exempt=r_gives_up)
