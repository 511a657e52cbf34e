"""Tests of counts and proportions on generated data, against a running R."""

import numpy as np
import pandas as pd
import pytest

from tests.live.calls import Case, Code, call, compare_family, equals, given, name, pick, tabulates
from tests.live.test_sample_tests import flag, rounding_noise, settings, shown, shown_exactly

pytestmark = pytest.mark.live_r

A, B, X, N, T = map(name, "abxnt")
TABLE = Code("pd.crosstab(a, b)", "table(a, b)")
REFUSALS = [
    ("at least 2 levels|at least 2 rows|at least two rows|same number of levels", "2 or more")
]


def factor_frame(rng, rows, columns, most):
    """Two associated factors, with uneven levels and some missing values."""
    n = rng.integers(2 * max(rows, columns), pick(rng, 14, most), endpoint=True)
    cells = rng.choice(rows * columns, n, p=rng.dirichlet(np.full(rows * columns, 3.0)))
    levels = np.array(list("pqrst"), dtype=object)
    d = pd.DataFrame({"a": levels[cells // columns], "b": levels[cells % columns]})
    d = d.mask(rng.uniform(size=d.shape) < 0.04)
    # Each level occurs in a complete pair, so that both languages make the same table.
    every = np.arange(max(rows, columns))
    sure = pd.DataFrame({"a": levels[every % rows], "b": levels[(every + 1) % columns]})
    return pd.concat([d, sure], ignore_index=True)


def factors(rng):
    return pick(rng, [A, B], [TABLE])


def trials_frame(rng, groups):
    n = rng.integers(1, pick(rng, 8, 60, 5000), groups, endpoint=True)
    return pd.DataFrame({"x": rng.binomial(n, rng.uniform(0.05, 0.95)), "n": n}, dtype=float)


def proportions(rng):
    k = pick(rng, 1, 1, 2, 2, 3, 5)
    d, p = trials_frame(rng, k), pick(rng, None, rng.uniform(0.1, 0.9, k).round(2))
    # Where a count is within a half of its given mean, R's correction overshoots and ours does not.
    overshoots = k == 2 and p is not None and (abs(d["x"] - d["n"] * p) < 0.5).any()
    p = p if p is None or k > 1 else float(p[0])
    test = call("prop_test", X, N, p, correct=flag(rng) and not overshoots, **settings(rng))
    is_constant = p is None and k > 1 and d["x"].sum() in (0, d["n"].sum())
    return Case(d, shown(test, **({"refused": "constant"} if is_constant else {})))


def binomial(rng):
    p = pick(rng, 0.5, round(rng.uniform(0.05, 0.95), 2))
    return Case(trials_frame(rng, 1), shown_exactly(call("binom_test", X, N, p, **settings(rng))))


def goodness_of_fit(rng):
    k = rng.integers(2, 8)
    x = rng.poisson(pick(rng, 2, 40), k) + (np.arange(k) == 0)
    options = pick(rng, {}, {"p": rng.integers(1, 9, k), "rescale_p": True})
    steps = shown(call("chisq_test", X, **options))
    cells = Code("augment(t).iloc[:, 1:]", "augment(t)[-1]")
    return Case(pd.DataFrame({"x": x}, dtype=float), [*steps, tabulates(cells)])


def independence(rng):
    d = factor_frame(rng, pick(rng, 2, 2, 3, 5), pick(rng, 2, 2, 4), 400)
    steps = shown(call("chisq_test", *factors(rng), correct=flag(rng)))
    return Case(d, [*steps, tabulates(call("augment", T))])


def fisher_two_by_two(rng):
    """R's ratios are good to about 1e-4, in the ratio or its inverse, so chances are compared."""
    test = call("fisher_test", *factors(rng), or_=pick(rng, 1, 1, 2.5), **settings(rng))
    chances = Code(
        "1 - 1 / (1 + np.array([t.estimate, *t.conf_int]))",
        "1 - 1 / (1 + c(t$estimate, t$conf.int))",
    )
    steps = [given("t", test), equals(Code("t.p_value", "t$p.value")), equals(chances, floor=1e-4)]
    return Case(factor_frame(rng, 2, 2, 600), steps)


def fisher_larger(rng):
    d = factor_frame(rng, pick(rng, 2, 3, 4), pick(rng, 3, 4, 5), 45)
    return Case(d, shown(call("fisher_test", *factors(rng), workspace=2_000_000)))


def symmetry(rng):
    k = pick(rng, 2, 2, 3)
    test = call("mcnemar_test", *factors(rng), correct=flag(rng))
    return Case(factor_frame(rng, k, k, 200), shown(test))


FAMILIES = [
    proportions,
    binomial,
    goodness_of_fit,
    independence,
    fisher_two_by_two,
    fisher_larger,
    symmetry,
]


@pytest.mark.parametrize("family", FAMILIES)
def test_agrees_with_r(family, tmp_path):
    compare_family(family, tmp_path, refusals=REFUSALS, exempt=rounding_noise)
