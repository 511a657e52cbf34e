"""Fits that are made all at once give what each would give alone."""

import pickle
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest

import broomish as br
from tests.support import refuses

ROW_WISE = ["x", "x * f", "0 + x + I(x^2) + offset(z)", "factor(k) + log(w)", "x:z + x:f", "1"]
ROW_WISE += ["ifelse(x > 0, 'up', 'down') + I(k %in% c(1, 3))", "x + I(2 * x + (g == 3) * z)"]
LEARNING = ["scale(x)", "poly(x, 2) + f", "I(x - mean(x))", "cut(x, 2)", "as.numeric(factor(k))"]
LEARNING += ["I(x * c(1, 2)[1]) + rank(z)", "I(k %in% w)"]
RESPONSES = {
    "lm": ["y", "log(w + count)"],
    "binomial": ["I(y > 0)", "cbind(count, k)", "f"],
    "poisson": ["count"],
    "quasipoisson": ["count"],
    "Gamma": ["I(w + count)"],
}


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def groups_of_every_kind(rng):
    """From one row to sixty, so that some lack a level, are separated, or cannot be fitted."""
    g = rng.permutation(np.repeat(np.arange(7), [1, 3, 6, 20, 21, 23, 60]))
    n = len(g)
    d = pd.DataFrame({"g": g, "x": rng.normal(size=n), "z": rng.normal(size=n) / 4})
    d["f"], d["k"] = pd.Categorical(rng.choice(list("abc"), n)), rng.integers(1, 4, n)
    d["w"], d["y"] = rng.integers(1, 4, n), d["x"] + rng.normal(size=n)
    d["count"], d["some"] = rng.poisson(3, n), rng.integers(0, 5, n)
    d.loc[(d["g"] == 4) & (d["f"] == "a"), "f"] = "b"
    d.loc[rng.choice(n, 4), "x"] = np.nan
    return d.set_axis(rng.permutation(n) + 100)


def assert_same(ours, theirs):
    # A deviance residual of 0 comes out as the root of a rounding error, about 1e-8.
    np.testing.assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), 1e-7, 1e-7)


@pytest.mark.parametrize("seed", range(40))
def test_each_group_gets_its_own_fit(seed):
    warnings.simplefilter("ignore", br.BroomishWarning)
    rng = np.random.default_rng(seed)
    d, kind = groups_of_every_kind(rng), pick(rng, ["lm"] * 3 + list(RESPONSES))
    right = (ROW_WISE + LEARNING)[seed % 15]
    options = pick(rng, [{}, {}, {"weights": "some"}, {"subset": "z > -0.3"}, {"subset": "-1"}])
    options |= {"na_action": pick(rng, ["omit", "exclude"])} | (
        {} if kind == "lm" else {"family": kind}
    )
    fit, formula = br.lm if kind == "lm" else br.glm, f"{pick(rng, RESPONSES[kind])} ~ {right}"
    models = pickle.loads(pickle.dumps(fit(formula, data=d, by="g", **options)))
    assert (models.stacked is not None) == (right in ROW_WISE and options.get("subset") != "-1")
    verbs = [br.glance, br.augment, lambda m: br.tidy(m, conf_int=kind == "lm", exponentiate=True)]
    verbs.append(
        lambda m: br.augment(m, interval="confidence", se_fit=True, type_residuals="pearson")
    )
    tables = [verb(models) for verb in verbs]
    for g, rows in d.groupby("g"):
        if g not in models:
            with refuses(models.failures[g]):
                fit(formula, data=rows, **options)
            continue
        alone = fit(formula, data=rows, **options)
        for verb, table in zip(verbs, tables):
            expected = verb(alone).select_dtypes("number")
            assert_same(table.loc[table["g"] == g, list(expected)], expected)
        assert_same(br.coef(models).loc[g, br.coef(alone).index], br.coef(alone))
        assert_same(br.coef(models[g]), br.coef(alone))
        assert_same(br.predict(models)[br.predict(alone).index], br.predict(alone))


def test_coef_confint_and_predict(mtcars):
    models, six = br.lm("mpg ~ wt", mtcars, by="cyl"), br.lm("mpg ~ wt", mtcars[mtcars["cyl"] == 6])
    pd.testing.assert_series_equal(br.coef(models).loc[6], br.coef(six), check_names=False)
    limits = br.confint(models, "wt", 0.9)
    assert limits.index.tolist() == [(4, "wt"), (6, "wt"), (8, "wt")]
    assert_same(limits.loc[6], br.confint(six, "wt", 0.9))
    assert_same(br.confint(models, vcov="HC3").loc[6], br.confint(six, vcov="HC3"))
    assert_same(
        br.tidy(models, vcov="HC3")["std.error"][2:4], br.tidy(six, vcov="HC3")["std.error"]
    )
    new = pd.DataFrame({"cyl": [6, 8, 6], "wt": [3, 3, np.nan]}, list("abc"))
    predicted = br.predict(models, new, "prediction").loc[["a", "c"]]
    pd.testing.assert_frame_equal(predicted, br.predict(six, new.loc[["a", "c"]], "prediction"))
    counts = br.glm("carb ~ wt", "poisson", mtcars, by="am")
    assert_same(br.confint(counts).loc[1], br.confint(counts[1]))
    with refuses("No model was fitted to the group 5"):
        br.predict(models, {"cyl": 5, "wt": 3})


def test_a_model_that_is_made_later_has_the_data_of_the_call(mtcars):
    power = 2
    models, before = (
        br.lm("mpg ~ I(wt^power)", mtcars, by="am"),
        br.lm("mpg ~ I(wt^power)", mtcars[mtcars["am"] == 1]),
    )
    power, mtcars["wt"] = 3, mtcars["hp"]  # noqa: F841
    assert_same(br.coef(models[1]), br.coef(before))
    assert b"Duster" in pickle.dumps(models)
    assert b"qsec" not in pickle.dumps(models)


def test_a_fault_in_the_call_does_not_wait_for_every_group():
    d, seen = pd.DataFrame({"g": np.arange(3000) // 3, "y": 1.0}), []
    with refuses("no column 'xx'"):
        br.lm("note(y) ~ xx", d, by="g", env={"note": lambda y: seen.append(1) or y})
    assert len(seen) == 3


def test_very_unequal_groups_take_little_memory():
    g = np.append(np.arange(20_000) // 4, np.full(30_000, -1))
    d = pd.DataFrame({"g": g, "x": np.sin(range(len(g))), "y": np.cos(np.arange(len(g)) ** 2)})
    br.lm("y ~ x", d.head())  # imports
    tracemalloc.start()
    br.tidy(br.lm("y ~ x", d, by="g"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * d.memory_usage().sum()


@pytest.mark.parametrize("family", [None, "binomial"])
def test_resamples_and_folds_equal_single_fits(mtcars, family, monkeypatch):
    warnings.simplefilter("ignore", br.BroomishWarning)
    formula = "vs ~ wt + factor(gear)"
    model = br.glm(formula, family, mtcars) if family else br.lm(formula, mtcars)
    simple = br.glm("vs ~ wt", family or "gaussian", mtcars)

    def results():
        br.set_seed(1)
        draws = [br.bootstrap(own, 60, 1).draws.ravel() for own in (model, simple)]
        return np.concatenate([*draws, br.cv_glm(mtcars, simple, K=5).delta])

    stacked = results()
    monkeypatch.setattr("broomish.base.model.stacks", lambda *given: ())
    assert_same(stacked, results())
