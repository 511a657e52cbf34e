"""Tests of samples and groups on generated data, against a running R."""

import re

import numpy as np
import pandas as pd
import pytest

from broomish.htests.adjust import ADJUSTMENTS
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

X, Y, G, D, T = map(name, "xygdt")
SIDES = ["two.sided", "less", "greater"]
FEW, FLAT = "too few|no values|no complete|No row|2 or more|exactly 2", "constant"
LOWERED = "R lowers the level of its approximate interval"
REFUSALS = [
    ("not enough|at least 2 obs|same group|exactly 2 levels|contrasts can", f"{FEW}|3 or more"),
    ("essentially constant", FLAT),
]


def flag(rng):
    return pick(rng, True, False)


def sample_frame(rng, groups, least=2):
    """Unbalanced and often tiny groups, with ties and missing values half of the time."""
    sizes = rng.integers(least, pick(rng, 6, 15, 70), groups, endpoint=True)
    g = rng.permutation(np.repeat(["b", "A", "c", "D", "a2"][:groups], sizes))
    x, y = rng.normal(size=(2, len(g))) * rng.uniform(1, 4, (2, 1)) + (g == "b")
    # Binary fractions, so that both languages see the same ties after a subtraction.
    grid = pick(rng, 2, 2**12)
    d = pd.DataFrame({"x": np.round(x * grid) / grid, "y": np.round(y * grid) / grid, "g": g})
    for column in ["x", "y", "g"] * flag(rng):
        d[column] = d[column].mask(rng.uniform(size=len(d)) < 0.06)
    if flag(rng):
        d["g"] = pd.Categorical(d["g"], rng.permutation([*np.unique(g), "unused"]))
    return d


def shown(test, **options):
    return [given("t", test, **options), prints(T), tabulates(call("tidy", T), floor=1e-12)]


def shown_exactly(test):
    """An exact p-value such as 1/64 lies halfway between two printouts, and noise in its last bit
    would choose between them. So both languages print it from 12 digits.
    """
    denoised = Code(
        "type(t)(**{**vars(t), 'p_value': float(f'{t.p_value:.12g}')})",
        "modifyList(t, list(p.value = as.numeric(sprintf('%.12g', t$p.value))))",
    )
    return [given("t", test), prints(denoised), tabulates(call("tidy", T))]


def samples(rng):
    """Each way to give one sample or two."""
    return pick(
        rng,
        ([X], {}),
        ([X, Y], {}),
        ([X, Y], {"paired": True}),
        ([formula("x ~ g")], {"data": D}),
        ([formula("x ~ g"), D], {"subset": Code("'y > -5'", "y > -5")}),
        ([formula("Pair(x, y) ~ 1"), D], {}),
    )


def settings(rng):
    return {"alternative": pick(rng, *SIDES), "conf_level": pick(rng, 0.95, 0.9, 0.8, 0.99)}


def by_group(rng):
    return pick(rng, [X, G], [formula("x ~ g"), D])


def means(rng):
    args, options = samples(rng)
    options |= {"mu": pick(rng, 0, 0.5), "var_equal": flag(rng), **settings(rng)}
    return Case(sample_frame(rng, 2), shown(call("t_test", *args, **options)))


def ranks(rng):
    args, options = samples(rng)
    options |= {"mu": pick(rng, 0, 0.5), "exact": pick(rng, None, None, True, False)}
    options |= {"correct": flag(rng), "alternative": pick(rng, *SIDES)}
    return Case(sample_frame(rng, 2), shown_exactly(call("wilcox_test", *args, **options)))


def rank_intervals(rng):
    """R's approximate estimate is any point between the two middle shifts, so it is left out."""
    args, options = samples(rng)
    options |= {"mu": pick(rng, 0, 0.5), "correct": flag(rng), "conf_int": True, **settings(rng)}
    test = call("wilcox_test", *args, **options)
    test = test._replace(r=f"{test.r[:-1]}, tol.root = 1e-12)")
    level = options["conf_level"]
    parts = Code(
        "[*t.conf_int, t.estimate * ('exact' in t.method)]",
        f"if (!grepl('exact', t$method) && attr(t$conf.int, 'conf.level') < {level})"
        f" stop('{LOWERED}') else c(t$conf.int, t$estimate * grepl('exact', t$method))",
    )
    return Case(sample_frame(rng, 2, least=6), [given("t", test), equals(parts, floor=1e-9)])


def variances(rng):
    args = pick(rng, [X, Y], [formula("x ~ g"), D])
    d, test = (
        sample_frame(rng, 2),
        call("var_test", *args, ratio=pick(rng, 1, 2.5), **settings(rng)),
    )
    return Case(d, shown(test, **(lacks_spread(d) if args[1] is D else {})))


def lacks_spread(d):
    """R answers for a constant group, with 0, Inf or NaN. We refuse."""
    groups = d.dropna(subset=["x", "g"]).groupby("g", observed=True)["x"]
    return {"refused": f"{FEW}|{FLAT}"} if groups.nunique().min() < 2 else {}


def several_groups(rng):
    d = sample_frame(rng, rng.integers(2, 6), least=3).assign(g=lambda d: d["g"].astype("category"))
    d["g"] = d["g"].cat.remove_unused_categories()
    center = pick(rng, Code("'median'", "median"), Code("'mean'", "mean"))
    steps = pick(
        rng,
        shown(call("kruskal_test", *by_group(rng))),
        shown(call("bartlett_test", *by_group(rng)), **lacks_spread(d)),
        shown(call("oneway_test", formula("x ~ g"), D), **lacks_spread(d)),
        shown(call("oneway_test", formula("x ~ g"), D, var_equal=True)),
        shown(call("leveneTest", *by_group(rng), center=center)),
    )
    return Case(d, steps)


def pairwise(rng):
    d = sample_frame(rng, rng.integers(2, 6), least=3)
    options = pick(rng, {}, {}, {"pool_sd": False}, {"paired": True})
    if "paired" in options:
        d = d.head(len(d) // 2 * 2).assign(g=lambda d: np.resize(["u", "v"], len(d)))
    test = call(
        "pairwise_t_test", X, G, pick(rng, *ADJUSTMENTS), alternative=pick(rng, *SIDES), **options
    )
    return Case(d, shown(test))


def adjustments(rng):
    p = (rng.uniform(size=rng.integers(1, 40)) ** 3).round(pick(rng, 2, 12))
    p[1:][rng.uniform(size=len(p) - 1) < 0.1] = np.nan
    extra = pick(rng, {}, {"n": len(p) + int(rng.integers(20))})
    steps = [equals(call("p_adjust", X, method, **extra)) for method in ADJUSTMENTS]
    return Case(pd.DataFrame({"x": p}), steps)


def correlations(rng):
    args = pick(rng, [X, Y], [formula("~ x + y"), D])
    options = {"method": pick(rng, "pearson", "kendall", "spearman"), "continuity": flag(rng)}
    test = call("cor_test", *args, exact=pick(rng, None, False), **options, **settings(rng))
    return Case(sample_frame(rng, 2, least=3), shown(test))


def power(rng):
    options = {
        "n": int(rng.integers(3, 200)),
        "delta": round(rng.uniform(0.1, 0.6), 2),
        "sd": round(rng.uniform(1, 3), 2),
        "sig_level": pick(rng, 0.01, 0.05, 0.1),
        "power": round(rng.uniform(0.3, 0.95), 2),
    }
    options[pick(rng, *options)] = None
    options["strict"] = flag(rng)
    if options["sig_level"] is None:  # keep the level that it takes below 1
        options |= {"n": options["n"] + 100, "delta": options["delta"] + 0.3, "sd": 2}
    options["type"] = pick(rng, "two.sample", "one.sample", "paired")
    test = call("power_t_test", **options, alternative=pick(rng, "two.sided", "one.sided"))
    test = test._replace(r=f"{test.r[:-1]}, tol = 1e-24)")
    return Case(pd.DataFrame({"x": [0.0]}), shown(test))


def rounding_noise(step, answer):
    """A statistic that is 0 but for rounding prints as that rounding."""
    is_noise = re.search(r"(t|z|F|S|squared) = -?[\d.]+e-(1[3-9]|[23]\d)", answer.get("print", ""))
    return "R prints rounding noise" if is_noise else None


def exempt(step, answer):
    if LOWERED in answer.get("error", ""):
        return LOWERED
    if re.search(r"(?s)two variances.*p-value = [\d.]+e-1[2-6]", answer.get("print", "")):
        return "R's tiny upper tail of F has lost its digits"
    return rounding_noise(step, answer)


FAMILIES = [
    means,
    ranks,
    rank_intervals,
    variances,
    several_groups,
    pairwise,
    adjustments,
    correlations,
    power,
]


@pytest.mark.parametrize("family", FAMILIES)
def test_agrees_with_r(family, tmp_path):
    packages = ["car"] * (family is several_groups)
    compare_family(family, tmp_path, packages, REFUSALS, exempt)
