"""Tests of regressions on generated data, against car, lmtest and sandwich in a running R."""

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
    tabulates,
)

pytestmark = pytest.mark.live_r

M = name("m")
RIGHT_SIDES = ["x + z", "x * z", "x + z + g", "x * g + z", "x + z + I(z^2)"]


def frame(rng):
    """Tied and missing values, and small unbalanced groups."""
    n = int(rng.choice([25, 40, 99, 130]))
    x, z = rng.normal(size=n), np.round(rng.normal(3, 1, n), 1)
    noise = rng.standard_t(6, n + 1)
    groups = np.append([*"aaaabbbbcccc"], rng.choice([*"abc"], n - 12, p=[0.6, 0.3, 0.1]))
    d = pd.DataFrame(
        {
            "y": 1 + x + 0.3 * z + noise[1:] + rng.uniform(-0.6, 0.6) * noise[:-1],
            "k": rng.poisson(np.exp(1.2 + 0.3 * x)).astype(float),
            "x": x,
            "z": z,
            "g": groups,
            "firm": rng.integers(0, 9, n).astype(float),
            "year": rng.integers(0, 7, n).astype(float),
            "w": rng.uniform(0.5, 2, n),
        }
    )
    d.loc[rng.choice(np.arange(12, n), rng.choice([0, 0, 3]), replace=False), "y"] = np.nan
    return d.sample(frac=1, random_state=rng).reset_index(drop=True)


def model(rng, kind, weighted=False):
    options = {"weights": Code("'w'", "w")} if weighted else {}
    written = formula(f"{'k' if 'poisson' in kind else 'y'} ~ {pick(rng, *RIGHT_SIDES)}")
    if kind in ("lm", "rlm"):
        return given("m", call(kind, written, data=name("d"), **options))
    return given("m", call("glm", written, kind, data=name("d"), **options))


def tidied(result):
    return tabulates(call("tidy", result))


def coefficient_tests(rng):
    kind = pick(rng, "lm", "lm", "poisson", "quasipoisson", "gaussian")
    robust = pick(rng, {}, {"vcov": call("vcovHC", M, pick(rng, "HC0", "HC1", "HC2", "HC3"))})
    wald = {} if kind == "lm" else {"test_statistic": "Wald"}
    equations = pick(rng, "x = z", ["x + 2 * z = 1", "(Intercept) = 0.5"], "-0.5 x - z")
    test, dropped = pick(rng, "F", "Chisq"), pick(rng, formula(". ~ x"), formula(". ~ 1"))
    steps = [
        model(rng, kind, weighted=rng.random() < 0.3),
        tidied(call("Anova", M, type=pick(rng, 2, 3), **wald, **robust)),
        prints(call("linearHypothesis", M, equations, test=test, **robust)),
        prints(call("coeftest", M, **robust)),
        tidied(call("waldtest", M, dropped, test=test, **robust)),
        prints(call("outlierTest", M)),
    ]
    if kind != "quasipoisson":
        steps += [prints(call("lrtest", M, dropped)), equals(call("extractAIC", M, k=3))]
    if kind == "lm":
        steps += [prints(call("drop1", M, scale=1.5, test=test))]
    else:
        steps += [tidied(call("anova", M, test=pick(rng, "Rao", "Cp")))]
        steps += [tidied(call("drop1", M, test="Rao"))]
    return Case(frame(rng), steps)


def covariances_and_residuals(rng):
    d, kind = frame(rng), pick(rng, "lm", "lm", "lm", "poisson", "rlm")
    weighted = kind != "rlm" and rng.random() < 0.25
    cluster = pick(rng, formula("~ firm"), formula("~ firm + year"), name("firm"))
    types = ["HC0", "HC1", *["HC2", "HC3"] * (kind == "lm" and not weighted)]
    lag = pick(rng, {}, {"lag": int(rng.integers(6))})
    steps = [
        model(rng, kind, weighted),
        equals(call("vcovHC", M, f"HC{rng.integers(5)}")),
        equals(call("vcovCL", M, cluster, type=pick(rng, *types), cadjust=pick(rng, True, False))),
        equals(
            call("NeweyWest", M, prewhite=pick(rng, 0, 1), adjust=pick(rng, True, False), **lag)
        ),
    ]
    if kind == "lm":
        steps += [prints(call("ncvTest", M, *pick(rng, [], [formula("~ z + g")])))]
    if kind == "lm" and not weighted:
        # Near 100 rows R's exact algorithm breaks down, so a unit test checks ours there.
        exact = {"exact": False} if len(d) == 99 else {}
        alternative = pick(rng, "greater", "less", "two.sided")
        python, r = call("dwtest", M, alternative=alternative, **exact)
        steps += [
            # R's default of 15 iterations can miss the last digit that it prints.
            prints(Code(python, f"{r[:-1]}, iterations = 200)")),
            prints(call("resettest", M, power=pick(rng, 2, [2, 3]))),
            tidied(call("bptest", formula("k ~ x"), formula("~ z + g"), data=name("d"))),
        ]
    return Case(d, steps)


@pytest.mark.parametrize("family", [coefficient_tests, covariances_and_residuals])
def test_agrees_with_r(family, tmp_path):
    compare_family(family, tmp_path, packages=["car", "lmtest", "sandwich"])
