"""aov, TukeyHSD and emmeans on generated designs, against a running R."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest

from tests.live.calls import (
    Case,
    call,
    compare_family,
    formula,
    given,
    name,
    pick,
    prints,
    tabulates,
)

pytestmark = pytest.mark.live_r

# R's studentized range is good to about 1e-8, and its quantiles to 1e-4 by its help page.
RANGE = {"tolerance": 1e-5, "floor": 1e-5}
D, M, E = name("d"), name("m"), name("e")


def maybe(rng, **options):
    """Each of these options in about half the cases, with one of its values."""
    return {key: pick(rng, *values) for key, values in options.items() if rng.uniform() < 0.5}


def unbalanced(rng):
    """Groups of unequal size, with ties, missing values and at times an empty cell."""
    n = int(rng.integers(30, 90))
    a, b = (rng.choice(list(levels[: rng.integers(2, 5)]), n) for levels in ("pqrs", "WXYZ"))
    if rng.uniform() < 0.3:
        b[(a == "p") & (b == "W")] = "X"
    x = rng.normal(5, 1, n).round(2)
    signal = 0.6 * (a == "q") + 0.4 * (b == "X") + 0.3 * (x - 5)
    d = pd.DataFrame({"a": pd.Categorical(a), "b": b, "x": x, "k": rng.choice([4.0, 6, 10], n)})
    d["y"] = np.exp(2 + (signal + rng.normal(size=n)) / 3).round(4) * pick(rng, 1, 1, 0.01, 1000)
    d["count"], d["flag"] = rng.poisson(np.exp(1.5 + signal)), rng.uniform(size=n) < 0.5
    d["w"], d["half"] = rng.integers(1, 4, n), rng.integers(0, 2, n)
    d.loc[rng.choice(n, rng.integers(0, 3)), "x"] = np.nan
    d.loc[rng.choice(n, rng.integers(0, 2)), "y"] = np.nan
    return d


def one_stratum(rng):
    right = pick(
        rng, "a", "a + b", "a * b", "b + factor(k) + a", "a/b", "x + a", "a * b + factor(k)"
    )
    steps = [given("m", call("aov", formula(f"y ~ {right}"), D))]
    steps += [prints(M), prints(call("summary", M)), tabulates(call("tidy", M))]
    terms = ["a"] if "x" in right else [pick(rng, "a", "a:b") if "*" in right else "a"]
    tukey = call("TukeyHSD", M, *terms, **maybe(rng, ordered=[True], conf_level=[0.9, 0.99]))
    return Case(unbalanced(rng), [*steps, tabulates(call("tidy", tukey), **RANGE)])


def strata(rng):
    sizes = rng.integers(2, 4, 3)
    cells = itertools.product(
        range(sizes[0] * rng.integers(2, 5)), range(sizes[1]), range(sizes[2])
    )
    d = pd.DataFrame(list(cells), columns=["s", "b", "c"])
    d["y"] = (20 + rng.normal(size=len(d))[d["s"]] + d["b"] / 2 + rng.normal(size=len(d))).round(9)
    d["a"] = d["s"] % sizes[0]
    d = d.assign(**{k: pd.Categorical(k + d[k].astype(str)) for k in "sabc"})
    is_balanced = rng.uniform() < 0.6
    d.loc[rng.choice(len(d), 0 if is_balanced else 2), "y"] = np.nan
    error = pick(rng, "s", "s/b", "s/(b * c)", "s/b/c")
    text = f"y ~ {pick(rng, 'a * b', 'a * b * c', 'b + c', 'a + b')} + Error({error})"
    steps = [given("m", call("aov", formula(text), D)), prints(M), prints(call("summary", M))]
    steps.append(tabulates(call("tidy", M)))
    if is_balanced:
        steps.append(given("e", call("emmeans", M, formula("~ b | a" if "a" in text else "~ b"))))
        steps += [tabulates(call("tidy", own), **RANGE) for own in (E, call("pairs", E))]
    return Case(d, steps)


def marginal_means(rng):
    right = pick(
        rng, "a + b", "a * b", "a * x + b", "a * b + x", "a + factor(k) * b", "a * flag + b"
    )
    right += pick(rng, "", "", " + half", " + log(k)" if "k" not in right else "")
    left, family = pick(
        rng,
        *[(y, None) for y in ("y", "y", "log(y)", "sqrt(y)")],
        *[("count", own) for own in ("poisson", "quasipoisson")],
        *[("cbind(count, 9)", "binomial"), ("y", "Gamma")],
    )
    fit = (
        ("glm", formula(f"{left} ~ {right}"), family)
        if family
        else ("lm", formula(f"{left} ~ {right}"))
    )
    specs = pick(
        rng, "~ a", "~ a | b", "~ b", "~ a * b", "~ k | a" if "factor" in right else "~ b | a"
    )
    specs = "~ flag * a" if "flag" in right and rng.uniform() < 0.3 else specs
    options = maybe(rng, type=["response"], level=[0.9], weights=["prop", "outer", "cells", "flat"])
    options |= maybe(rng, at=[{"x": [4, 6.5]}, {"x": 5}]) if "x" in right else {}
    means = call("emmeans", M, formula(specs), **options)
    if "* x" in right and rng.uniform() < 0.5:
        means = call("emtrends", M, formula(pick(rng, "~ a", "~ a | b")), var="x", **options)
    method = pick(
        rng, "pairwise", "pairwise", "revpairwise", "eff", "poly", "consec", "trt.vs.ctrl"
    )
    adjustments = ["none", "bonferroni", "sidak", "holm", "scheffe", "BH"]
    chosen = maybe(rng, adjust=adjustments) or {"adjust": "sidak"}
    chosen = {} if method.endswith("pairwise") and rng.uniform() < 0.7 else chosen
    compared = call("contrast", E, method, **chosen, **maybe(rng, infer=[True]))
    steps = [given("m", call(*fit, D, **maybe(rng, weights=[formula("w")]))), given("e", means)]
    steps += [
        prints(E),
        tabulates(call("tidy", E, conf_int=True), tolerance=1e-7),
        prints(compared),
    ]
    return Case(unbalanced(rng), [*steps, tabulates(call("tidy", compared), **RANGE)])


def exempt(step, answer):
    text = json.dumps(answer)
    if "scheffe" in step.code.r and ("nonEst" in text or '"NA"' in text or "NA/NaN" in text):
        return "R counts what it cannot estimate in Scheffe's rank"
    if "TukeyHSD" in step.code.r and '"null.value"' in text and '"contrast"' not in text:
        return "R compares the cells of a term that is wholly aliased"
    if "ordered = TRUE" in step.code.r and "argument 1 is not a vector" in text:
        return "R cannot order the cells of an interaction"
    return "R adjusts a family of nothing" if "method for 1 " in text else None


@pytest.mark.parametrize("family", [one_stratum, strata, marginal_means])
def test_generated_designs_agree_with_r(family, tmp_path):
    compare_family(family, tmp_path, ["emmeans"], exempt=exempt)
