"""Generated model matrices, bases and predictions of terms, against a running R."""

import numpy as np
import pandas as pd
import pytest

from tests.live.calls import Case, Code, call, compare_family, equals, formula, given, name, prints

pytestmark = pytest.mark.live_r

D, M = name("d"), name("m")
TERMS = ["g", "C(g, sum)", "C(g, helmert)", "C(g, poly, 1)", "C(g, base = 2)", "g * x", "x:g"]


def make_data(rng):
    n, levels = int(rng.choice([14, 25, 80])), list("cabd")[: rng.integers(2, 5)]
    g = rng.choice(levels, n, p=rng.dirichlet(np.full(len(levels), 2)))
    g[: 2 * len(levels)] = levels * 2
    d = pd.DataFrame({"g": pd.Categorical(g, levels), "x": rng.normal(size=n)})
    d["h"] = pd.Categorical(rng.choice(["u", "w"], n), ["u", "v", "w"], ordered=rng.random() < 0.5)
    d["tied"], d["w"] = rng.permutation(n) // 2 * 1.5, rng.uniform(0.5, 2, n)
    d["y"], d["count"] = d["x"] + rng.normal(size=n), rng.poisson(6, n) + 1.0
    d["z"] = np.where(np.arange(n) == n - 1, np.nan, rng.normal(size=n))
    return d.set_axis(range(1, n + 1))


def coding(rng):
    right, z, tied = f"{rng.choice(TERMS)} + z", name("z"), name("tied")
    df, switches = int(rng.integers(3, 6)), (rng.random(3) < 0.5).tolist()
    weights = {"weights": formula("w")} if switches[2] else {}
    fit = call("lm", formula(f"y ~ {right}"), D, **weights)
    if is_glm := rng.random() < 0.3:
        fit = call("glm", formula(f"count ~ {right}"), name("poisson"), D)
    with_errors = call("predict", M, type="terms", se=True)
    steps = [
        equals(call("model_matrix", formula(f"~ {right} + h"), D)),
        equals(call("poly", tied, df)),
        equals(call(rng.choice(["bs", "ns"]), z, df=df + 1, intercept=switches[0])),
        equals(call("scale", z, center=switches[0], scale=switches[1])),
        given("m", fit),
        equals(call("predict", M, type="terms")),
        equals(Code(f"{with_errors.python}['se.fit']", f"{with_errors.r}$se.fit")),
        equals(call("residuals", M, "partial")),
        equals(Code("summary(m, corr=True).correlation", "summary(m, corr = TRUE)$correlation")),
        prints(call("logLik", M)),
    ]
    if not is_glm:
        steps.append(equals(call("rstandard", M, type="predictive")))
    return Case(make_data(rng), steps)


def test_coding(tmp_path):
    compare_family(coding, tmp_path)
