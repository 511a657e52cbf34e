"""rq and rlm(method="MM") on generated data, against a running R."""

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
    reaches,
    tabulates,
)

pytestmark = pytest.mark.live_r

D, M = name("d"), name("m")
CLOSE = {"tolerance": 1e-4}
# R's p-values are 1 less a probability, so that the smallest are 0.
TESTS = {**CLOSE, "floor": 1e-12}
# No group's size times one of these is whole, so each solution is unique. `ties` has the others.
TAUS = np.arange(151, 860, 10) / 1000
SE = "nid", "iid", "ker"
UNBOUNDED = given("unbounded", Code("None", "function(x) ifelse(abs(x) > 1e300, x * Inf, x)"))
LEAST_LOSS = Code(
    "-m.rho",
    "-sum(resid(m) * (m$tau - (resid(m) < 0)) * (if (is.null(m$weights)) 1 else m$weights))",
)
# R's own refits can stop short of the least loss, so its resamples are fitted again exactly.
BOOT_ERRORS = Code(
    "tidy(m, se_type='boot', R=20)['std.error']",
    """local({
      x <- model.matrix(m$terms, m$model); y <- model.response(m$model)
      w <- if (is.null(m$weights)) 1 + 0 * y else m$weights
      rows <- summary(m, se = "boot", R = 20, covariance = TRUE)$U
      apply(apply(rows, 2, function(i) coef(rq.wfit(x[i, ], y[i], m$tau, w[i]))), 1, sd)
    })""",
)


def skewed(rng, least=40):
    """Unequal spread, outliers, a small group and missing values."""
    n = int(rng.integers(least, 120))
    x, u = rng.normal(3, 1, n), rng.uniform(0, 4, n)
    a = rng.permutation(np.resize(list("ppqqqrpq"), n))
    y = 1 + x - u / 2 + (a == "q") + rng.standard_t(3, n) * (1 + u / 3)
    y[: rng.integers(0, n // 8)] += 15
    d = pd.DataFrame({"y": y, "x": x, "u": u, "a": a, "w": rng.uniform(0.5, 3, n)})
    d.loc[rng.choice(n, rng.integers(0, 3)), "x"] = np.nan
    return d


def options(rng):
    return pick(rng, {}, {}, {"weights": formula("w")}, {"subset": formula("w > 0.7")})


def seeded(rng):
    return given("seed", call("set_seed", int(rng.integers(1000))))


def quantile(rng):
    right = pick(rng, "x", "x + u", "x + u", "x + a", "x * a + u", "log(w) + x - 1")
    right = "x + I(2 * x)" if rng.uniform() < 0.03 else right
    tau, more = rng.choice(TAUS), options(rng)
    steps = [
        given("m", call("rq", formula(f"y ~ {right}"), tau, D, **more)),
        reaches(LEAST_LOSS),
        equals(call("coef", M), **CLOSE),
        equals(call("predict", M, Code("d.dropna()", "na.omit(d)")), **CLOSE),
        equals(Code("coef(summary(m))", "unbounded(coef(summary(m)))"), **CLOSE),
        *(tabulates(call("tidy", M, se_type=se, conf_int=True), **TESTS) for se in SE),
        equals(
            call("predict", M, Code("d.dropna()", "na.omit(d)"), interval="confidence"), **CLOSE
        ),
    ]
    if "a" not in right:  # a resample may miss a level, which R does not notice
        steps += [seeded(rng), equals(BOOT_ERRORS, **CLOSE)]
    if "weights" not in more:
        steps.append(tabulates(call("glance", M), **CLOSE))
    if "+" in right and "- 1" not in right:
        steps.append(given("small", call("rq", formula("y ~ x"), tau, D, **more)))
        steps.append(equals(anova_table(M, name("small")), **TESTS))
    return Case(skewed(rng), [UNBOUNDED, *steps])


def anova_table(*models, **options):
    python, r = call("anova", *models, **options)
    return Code(f"{python}.table", f"as.matrix({r}$table)")


def several_quantiles(rng):
    right = pick(rng, "x", "x + u", "x + a", "x + u + log(w)")
    taus = rng.choice(TAUS, rng.integers(2, 5), replace=False)
    steps = [
        given("m", call("rq", formula(f"y ~ {right}"), taus, D, **options(rng))),
        equals(call("coef", M), **CLOSE),
        equals(call("predict", M, Code("d.dropna()", "na.omit(d)")), **CLOSE),
        tabulates(call("tidy", M, se_type=pick(rng, *SE)), **TESTS),
        equals(anova_table(M, joint=pick(rng, True, False), se=pick(rng, "nid", "ker")), **TESTS),
    ]
    return Case(skewed(rng), steps)


def ties(rng):
    """Whole numbers and round quantiles have many solutions, so only the least loss is compared."""
    right, tau = pick(rng, "1", "a", "x", "x + a", "x * a + u"), pick(rng, 0.1, 0.25, 0.5, 0.75)
    steps = [given("m", call("rq", formula(f"y ~ {right}"), tau, D)), equals(LEAST_LOSS)]
    return Case(skewed(rng, least=80).round(), steps)


def other_units(rng):
    """R's tolerances are absolute, so its answer in ordinary units is the reference for ours."""
    y, u, shift = pick(rng, 1e-8, 1, 1e8), pick(rng, 1e-8, 1, 1e8), pick(rng, 0, 1e3, 1e6)
    tau, se = round(rng.uniform(0.2, 0.8), 3), pick(rng, "rank", "boot", *SE)
    ours = f"rq('I(y * {y}) ~ I(x + {shift}) + I(u * {u})', {tau}, d)"
    slopes = Code(
        f"coef(summary(m, {se!r}, R=20)).to_numpy()[1:, :2] / [[{y}], [{y / u}]]",
        f"unbounded(coef(summary(m, {se!r}{', R = 20' * (se == 'boot')}))[-1, 1:2])",
    )
    steps = [given("m", Code(ours, f"rq(y ~ x + u, {tau}, d)")), seeded(rng)]
    return Case(skewed(rng), [UNBOUNDED, *steps, equals(slopes, **CLOSE)])


def mm(rng):
    right = pick(rng, "x", "x", "x + u", "x + u", "x + a", "log(w) + x - 1")
    right = "x + I(2 * x)" if rng.uniform() < 0.03 else right
    more = options(rng) | pick(rng, {}, {}, {"c": 3.5})
    steps = [
        seeded(rng),
        given("m", call("rlm", formula(f"y ~ {right}"), D, method="MM", maxit=200, **more)),
        reaches(Code("-np.log(m.s)", "-log(m$s)"), decides=True),
        tabulates(call("tidy", M), **CLOSE),
        equals(Code("m.w", "m$w"), **CLOSE, floor=1e-4),
        equals(call("predict", M, Code("d.dropna()", "na.omit(d)")), **CLOSE),
        equals(call("runif", 1)),
    ]
    d = skewed(rng, least=16)
    d["y"], d["u"] = d["y"] * pick(rng, 1, 1, 1e6), d["u"] * pick(rng, 1, 1, 1e-4, 1e8)
    return Case(d.assign(x=d["x"] + pick(rng, 0, 0, 1e3)), steps)


@pytest.mark.parametrize("family", [quantile, several_quantiles, ties, other_units, mm])
def test_agrees_with_r(family, tmp_path):
    refusals = [("Singular design matrix|'x' is singular", "cannot fit a singular model")]
    compare_family(family, tmp_path, ["quantreg", "MASS"], refusals)
