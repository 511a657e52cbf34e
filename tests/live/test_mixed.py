"""lmer on generated designs, against a running R."""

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

NEAR = {"tolerance": 1e-4, "floor": 1e-4}
EXACT = 'lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-11))'
D, M = name("d"), name("m")
RANDOM = (
    *("(1 | g)", "(1 | g)", "(x | g)", "(x || g)", "(1 | g/s)", "(1 | g) + (1 | item)"),
    *("(1 | item) + (x | g)", "(0 + x | g)", "(1 | g) + (1 | g:f)", "(x + z | g)", "(f | g)"),
)


def grouped(rng):
    """Unequal groups, some of one row, whose effects run from absent to dominant."""
    n_groups = int(rng.integers(6, 25))
    g = np.repeat(np.arange(n_groups), rng.integers(1, 22, n_groups) + 4 * (n_groups < 12))
    n = len(g)
    d = pd.DataFrame({"g": [f"g{i:02}" for i in g], "s": rng.integers(1, 4, n)})
    d["item"], d["f"] = rng.integers(0, 5, n), pd.Categorical(rng.choice(list("uvw"), n))
    d["x"], d["z"], d["w"] = rng.normal(1, 1, n), rng.normal(size=n), rng.uniform(0.5, 3, n)

    def effect(codes):
        return pick(rng, 0, 0.5, 1, 1, 4) * rng.normal(size=codes.max() + 1)[codes]

    d["y"] = 3 + d["x"] / 2 + (d["f"] == "v") + rng.normal(size=n) + effect(g) + effect(g) * d["x"]
    d["y"] += effect(d["item"]) / 2 + effect(3 * g + d["s"]) / 2 + effect(g) * d["z"] / 2
    d["big"] = d["z"] * pick(rng, 1e-5, 1, 1e5)
    d.loc[rng.choice(n, rng.integers(0, 3)), "x"] = np.nan
    return d.iloc[rng.permutation(n)].reset_index(drop=True)


def mixed_models(rng):
    fixed = pick(rng, "x", "x + f", "x * f", "f + big", "1", "x + z + I(x - z)", "f + offset(z)")
    options = {"REML": bool(rng.uniform() < 0.7)}
    options |= {"weights": formula("w")} if rng.uniform() < 0.25 else {}
    fit = call("lmer", formula(f"y ~ {fixed} + {pick(rng, *RANDOM)}"), D, **options)
    steps = [
        given("m", fit),
        reaches(call("logLik", M)),
        given("m", Code("m", f"update(m, control = {EXACT})")),
        reaches(call("logLik", M), decides=True),
        tabulates(call("tidy", M, effects="fixed"), **NEAR),
        equals(Code("VarCorr(m).table['vcov']", "as.data.frame(VarCorr(m))$vcov"), **NEAR),
        tabulates(call("glance", M), **NEAR),
        tabulates(call("tidy", M, effects="ran_vals"), **NEAR),
        equals(Code("augment(m)['.hat']", "hatvalues(m)"), **NEAR),
        equals(call("predict", M, D, allow_new_levels=True), **NEAR),
        equals(Code("anova(m)['F value']", "anova(m)[['F value']]"), **NEAR),
    ]
    # With weights, emmeans' adjustment is that of the unweighted model.
    if "f" in fixed.split() and "weights" not in options and rng.uniform() < 0.4:
        steps.append(tabulates(call("tidy", call("emmeans", M, "f")), **NEAR))
    return Case(grouped(rng), steps)


def test_generated_designs_agree_with_r(tmp_path):
    refusals = [("number of observations", "cannot be told from the residuals")]
    compare_family(mixed_models, tmp_path, ["lme4", "broom.mixed", "emmeans"], refusals)
