"""Random draws, resamples and best subsets on generated data, against a running R."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.live.calls import (
    Case,
    Code,
    Step,
    call,
    code,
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

D = name("d")


def some(rng, n, draw):
    """One value, or one for each of n draws."""
    return draw(n) if rng.uniform() < 0.4 else draw(1)[0]


def any_draw(rng):
    n, k = int(rng.choice([1, 2, 7, 40, 300])), int(rng.integers(1, 30))
    huge = int(rng.choice([100, 2**15, 2**15 + 1, 2**16, 70_000, 2 * 10**7, 2**33]))
    chances = rng.choice([1, 1, 2, 0.5, 3], k) if rng.uniform() < 0.6 else rng.uniform(size=k)
    root = rng.normal(size=(p := rng.integers(2, 5), p))
    sigma = rng.choice([root @ root.T, np.eye(p), 0.6 + 0.4 * np.eye(p), -0.2 + 1.2 * np.eye(p)])
    cells = code(sigma.round(8).tolist())
    sigma = Code(cells.python, f"matrix({cells.r}, {p})")
    sizes, probs = [0, 1, 1, 5, 40, 70, 1000, 10**6], [0, 1, 0.5, 0.02, 0.3, 0.45, 0.9]
    return [
        call("runif", n, some(rng, n, lambda m: rng.choice([-1, 0, 2], m)), 2),
        call("rnorm", n, 3, some(rng, n, lambda m: rng.choice([0, 1, 2.5], m))),
        call("rexp", n, some(rng, n, lambda m: rng.uniform(0.1, 3, m))),
        call("rbinom", n, *(some(rng, n, lambda m, v=v: rng.choice(v, m)) for v in (sizes, probs))),
        call(
            "rpois", n, some(rng, n, lambda m: rng.choice([0, 0.3, 4, 9.9, 10, 13.7, 250, 1e6], m))
        ),
        call("sample", k),
        call("sample", huge, min(n, huge), replace=bool(rng.integers(2))),
        call("sample", k, n, replace=True, prob=chances),
        call("sample", k, rng.integers(1, k + 1), prob=chances),
        call("sample", name("x")),
        call("mvrnorm", n, rng.integers(-3, 3, p), sigma),
    ][rng.integers(11)]


def seeded(rng, data, steps):
    """The last draw shows that the stream was left where R leaves it."""
    seed = Step("statement", call("set_seed", rng.integers(1 - 2**31, 2**31)), {})
    return Case(data, [seed, *steps, equals(call("runif", 1))])


def interleaved_draws(rng):
    return seeded(rng, rows(rng), [equals(any_draw(rng)) for _ in range(6)])


def rows(rng):
    n = int(rng.integers(45, 130))
    d = pd.DataFrame(
        {"id": np.arange(n), "x": rng.normal(size=n).round(3), "w": rng.integers(1, 5, n)}
    )
    d["g"] = pd.Categorical(
        rng.permutation([*"abc" * 4, *rng.choice(list("abc"), n - 12, p=[0.6, 0.35, 0.05])])
    )
    d["two"], d["hit"] = (
        pd.Categorical(rng.permutation(np.resize(own, n)))
        for own in (["u", "v"], ["no", "yes", "no"])
    )
    d["y"] = (10 + d["x"] + rng.exponential(size=n)) * pick(rng, 1, 0.003, 400)
    return d.assign(count=rng.poisson(pick(rng, 2, 12), n))


def keep(name):
    """A name that has an underscore in R too."""

    def called(*args, **kwargs):
        python, r = call(name, *args, **kwargs)
        return Code(python, re.sub(r"(?<=[a-z])\.(?=[a-z]+(?:\.[a-z]+)*(?:\(| = ))", "_", r))

    return called


def splits(rng):
    strata = pick(rng, {}, {"strata": "g"}, {"strata": "x"}, {"strata": "w"})
    ids = Code(
        "np.concatenate([training(own)['id'] for own in s])",
        "unlist(lapply(s$splits, function(z) analysis(z)$id))",
    )
    steps = [
        given("s", keep("initial_split")(D, prop=rng.uniform(0.3, 0.9), **strata)),
        prints(name("s")),
    ]
    steps += [equals(Code(f"{part}(s)['id']", f"{part}(s)$id")) for part in ("training", "testing")]
    steps += [
        given("s", keep("vfold_cv")(D, v=rng.integers(2, 7), repeats=rng.integers(1, 3), **strata)),
        equals(ids),
    ]
    steps += [given("s", call("bootstraps", D, times=3, **strata)), equals(ids)]
    size = pick(rng, {"n": 5}, {"n": 200}, {"prop": 0.37})
    options = pick(rng, {}, {"by": "g"}, {"weight_by": formula("w")}, {"replace": True})
    steps.append(tabulates(keep("slice_sample")(D, **size, **options)))
    steps.append(tabulates(keep("rep_sample_n")(D, 4, replace=bool(rng.integers(2)), reps=3)))
    return seeded(rng, rows(rng), steps)


def boots(rng):
    statistic = pick(
        rng,
        Code("lambda d, i: d['y'].iloc[i].mean()", "function(d, i) mean(d$y[i])"),
        Code("lambda d, i: np.log(d['y'].iloc[i].std())", "function(d, i) log(sd(d$y[i]))"),
    )
    b = call(
        "boot",
        D,
        name("statistic"),
        R=rng.integers(150, 300),
        **pick(rng, {}, {}, {"strata": name("two")}),
    )
    kinds = pick(
        rng, {}, {"type": "perc"}, {"type": ["norm", "bca"]}, {"conf": [0.8, 0.9], "type": "basic"}
    )
    steps = [
        given("statistic", statistic),
        given("b", b),
        prints(name("b")),
        prints(call("boot_ci", name("b"), **kinds)),
    ]
    steps.append(equals(Code("boot_ci(b, type='bca').bca", "boot.ci(b, type = 'bca')$bca")))
    text, family = pick(
        rng,
        *[(f"y ~ {right}", "gaussian") for right in ("x + two", "poly(x, 3)", "splines::ns(x, 3)")],
        *[("hit ~ x", "binomial"), ("count ~ x", "poisson")],
    )
    steps.append(given("m", call("glm", formula(text), family, D)))
    cv = call("cv_glm", D, name("m"), **pick(rng, {}, {"K": 5}, {"K": 10}, {"K": 17}))
    steps += [given("cv", cv), equals(Code("cv.delta", "cv$delta"), tolerance=1e-7)]
    simulated = call("simulate", name("m"), 2)
    return seeded(rng, rows(rng), [*steps, tabulates(simulated)])


def infer(rng):
    two, yes = {"order": pick(rng, ["u", "v"], ["v", "u"])}, {"success": pick(rng, "yes", "no")}
    independence, shares = (
        {"null": "independence"},
        Code("{'a': .4, 'b': .3, 'c': .3}", "c(a = .4, b = .3, c = .3)"),
    )
    text, success, nulls, stats, order = pick(
        rng,
        ("y ~ NULL", {}, [{}], ["mean", "median", "sum", "sd"], {}),
        ("y ~ NULL", {}, [{"null": "point", "med": 9.0}], ["median"], {}),
        ("x ~ NULL", {}, [{"null": "point", "mu": 0.1}], ["mean", "t"], {}),
        ("x ~ NULL", {}, [{"null": "paired independence"}], ["mean"], {}),
        (
            "hit ~ NULL",
            yes,
            [{"null": "point", "p": pick(rng, 0.5, 0.3)}],
            ["prop", "count", "z"],
            {},
        ),
        ("g ~ NULL", {}, [{"null": "point", "p": shares}], ["Chisq"], {}),
        (
            "y ~ two",
            {},
            [{}, independence],
            ["diff in means", "diff in medians", "t", "ratio of means"],
            two,
        ),
        (
            "hit ~ two",
            yes,
            [{}, independence],
            ["diff in props", "z", "ratio of props", "odds ratio"],
            two,
        ),
        ("y ~ x", {}, [{}, independence], ["slope", "correlation"], {}),
        ("y ~ g", {}, [independence], ["F"], {}),
        (pick(rng, "hit ~ g", "hit ~ two"), yes, [independence], ["Chisq"], {}),
        (pick(rng, "y ~ x + two", "hit ~ x + w"), {}, [{}, independence], [None], {}),
    )
    null, stat, specified = (
        pick(rng, *nulls),
        pick(rng, *stats),
        call("specify", D, formula(text), **success),
    )
    steps = [given("s", call("hypothesize", specified, **null) if null else specified)]
    for result, source in (
        ("observed", name("s")),
        (
            "simulated",
            call("generate", name("s"), reps=20, **({} if null else {"type": "bootstrap"})),
        ),
    ):
        steps.append(
            given(result, call("calculate", source, stat, **order) if stat else call("fit", source))
        )
        # infer leaves the column of replicates out for these two.
        values = Code(f"{result}['stat']", f"{result}$stat")
        steps.append(
            equals(values) if stat in ("odds ratio", "z") else tabulates(name(result), floor=1e-9)
        )
    kind = pick(rng, "percentile", "se")
    interval = keep("get_confidence_interval")(name("simulated"), 0.9, kind, name("observed"))
    steps.append(tabulates(interval, floor=1e-9))
    if null and stat in (None, "slope", "t", "F", "count", "prop"):  # whose ties are exact in R
        side = pick(rng, "less", "greater", "two-sided")
        steps.append(tabulates(keep("get_p_value")(name("simulated"), name("observed"), side)))
    return seeded(rng, rows(rng), steps)


def best_subsets(rng):
    n, p = rng.integers(25, 80), rng.integers(3, 13)
    x = rng.normal(size=(n, p)) + pick(rng, 0, 1, 3) * rng.normal(size=(n, 1))
    d = pd.DataFrame(x * 10.0 ** rng.integers(-2, 3, p)).add_prefix("x")
    d["y"] = x @ (rng.normal(size=p) * rng.integers(0, 2, p)) + 2 * rng.normal(size=n)
    d.loc[rng.choice(n, rng.integers(3)), "x0"] = np.nan
    method = pick(rng, "exhaustive", "exhaustive", "forward", "backward")
    options = {"nvmax": rng.integers(2, 13), "method": method}
    options |= pick(rng, {}, {"nbest": 3}, {"force_in": 1}) if method == "exhaustive" else {}
    steps = [
        given("r", call("regsubsets", formula("y ~ ."), D, **options)),
        tabulates(call("tidy", name("r"))),
    ]
    return Case(d, [*steps, equals(call("coef", name("r"), 1))])


def exempt(step, answer):
    is_stuck = "length of 'derivs'" in answer.get("error", "")
    return "R cannot predict from ns() at one value" if is_stuck else None


@pytest.mark.parametrize(
    ("family", "packages"),
    [
        (interleaved_draws, []),
        (splits, ["dplyr", "infer", "rsample"]),
        (boots, ["boot"]),
        (infer, ["infer"]),
        (best_subsets, ["leaps"]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_generated_cases_agree_with_r(family, packages, tmp_path):
    compare_family(family, tmp_path, packages, exempt=exempt)
