import copy
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import broomish as br
from tests.support import refuses

NAMES = [f"x{j}" for j in range(40)]
RUNAWAYS = {
    "length": "y ~ " + " + ".join(["x0"] * 50_000),
    "parentheses": "y ~ " + "(" * 5_000 + "x0" + ")" * 5_000,
    "signs": "y ~ " + "-" * 5_000 + "x0",
    "powers": "y ~ I(x0" + "^1" * 5_000 + ")",
    "subscripts": "y ~ x0" + "[T]" * 5_000,
    "crossing": "y ~ " + " * ".join(NAMES),
    "order": "y ~ .^40",
    "repeated crossing": "y ~ " + "*".join(["({})".format("*".join(NAMES[:12]))] * 50),
    "range": "y ~ I(x0 %in% 1:1e12)",
    "sequence": "y ~ cut(x0, seq(0, 1, by = 1e-12))",
    "repeats": "y ~ rep(x0, 1e9)",
    "degree": "y ~ poly(x0, 1e9, raw = TRUE)",
    "variables in poly": f"y ~ poly({', '.join(NAMES)}, degree = 10)",
    "long polynomial": "y ~ poly(1:1e6, 100)",
    "spline": "y ~ ns(x0, 1e9)",
    "intervals": "y ~ cut(x0, 1e9)",
    "width": "y ~ factor(x0):factor(x1):factor(x2):factor(x3):factor(x4)",
    "interaction": "y ~ interaction(x0, x1, x2, x3, x4)",
}


@pytest.fixture(scope="module")
def wide():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(100, 41)), columns=["y", *NAMES])


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_is_refused_before_any_large_allocation(wide, name):
    tracemalloc.start()
    try:
        with refuses("exceeds the limit of"):
            br.lm(RUNAWAYS[name], wide)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def test_an_identifier_is_refused_as_a_factor_but_can_be_left_out():
    d = pd.DataFrame({"y": np.sin(range(6_000)), "x": range(6_000)})
    d["id"] = "id" + d["x"].astype(str)
    with refuses("The factor id", "5,000 columns"):
        br.lm("y ~ .", d)
    assert br.lm("y ~ . - id", d).rank == 2


def test_the_deepest_formula_allowed_can_be_fitted_and_copied(wide):
    model = br.lm("y ~ " + "I(" * 48 + "x0" + ")" * 48, wide)
    assert repr(copy.deepcopy(model)) == repr(model)


def test_importing_leaves_matplotlib_unloaded():
    code = "import sys, broomish; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_limits_hold_in_total(wide):
    with refuses("20,000,000 values beyond the data's rows"):
        br.lm(f"y ~ pmax({', '.join(['1:1e7'] * 200)})", wide)
    n = 300_000
    d = pd.DataFrame({"y": np.arange(n) % 2, "g": np.arange(n) % 4000, "x": np.arange(n)})
    for formula in ("y ~ factor(g)", "y ~ ns(x, 4000)", "y ~ poly(x, g, degree = 90)"):
        with refuses("500,000,000 numbers held at once"):
            br.rlm(formula, d, method="MM")
