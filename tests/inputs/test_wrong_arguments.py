"""Every public function, given the wrong kind of value for each argument in turn."""

import inspect
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import broomish as br

D = br.data("mtcars").assign(shift=lambda d: br.factor(d["am"]))
M, G = br.lm("mpg ~ wt + hp", D), br.glm("am ~ wt", "binomial", D)
LINE, FIT = br.lm("mpg ~ wt", D), br.logistic_reg().fit("shift ~ wt", D)
GROUPS, BOOT = br.lm("mpg ~ wt", D, by="am"), br.bootstrap(M, 9, seed=1)
SHIFT = br.lm("log(mpg) ~ shift + wt", D)
MIXED = br.lmer("mpg ~ wt + (1 | cyl)", D)
MEANS = br.emmeans(SHIFT, "shift")
SPECIFIED, FOLDS = br.specify(D, "mpg ~ wt"), br.vfold_cv(D, 2)
SLOPES = SPECIFIED.generate(20).calculate("slope")


def mean_position(d, i):
    return i.mean()


WRONG = [
    *(None, True, False, 0, -1, 2.5, np.nan, np.inf, 1j, "", "wt", "no such", b"wt", object(), len),
    *([], [1, 2], ["wt", "hp"], [None], [[1, 2], [3]], (), {}, {"wt": 3}, {1: None}, {"wt"}),
    *(D, D.head(0), D["wt"], D["wt"] > 3, D["shift"], D.index, D["wt"].head(1), D.groupby("am")),
    *(np.zeros(0), np.ones((3, 3)), np.ones((2, 2, 2)), np.array(["a", "b"]), np.array(1.0)),
    *(pd.NA, pd.Timestamp("2020"), M, GROUPS),
]
# A right value for each argument that has no default, or whose default is slow.
RIGHT = {
    **dict.fromkeys(("x", "y"), D["wt"]),
    **dict.fromkeys(("p", "q"), 0.5),
    **dict.fromkeys(("df1", "df2", "breaks", "reps"), 3),
    **{
        "model": LINE,
        "models": LINE,
        "formula": "mpg ~ wt",
        "data": D,
        "name": "cars",
        "scope": "~ . + hp",
    },
    **{"term": "wt", "ref": 2, "truth": "mpg", "estimate": "wt", "df": 3, "engine": "glm"},
    **dict.fromkeys(("n", "nmeans", "size", "lambda_", "shape", "shape1", "shape2"), 3),
    **{"prob": 0.5, "which": 4, "new_data": D, "mode": "classification"},
}
OWN = {
    **{name: {"x": D} for name in ("kable", "glimpse")},
    "TukeyHSD": {"model": br.aov("mpg ~ shift", D), "which": "shift"},
    "emmeans": {"model": SHIFT, "specs": "shift"},
    "emtrends": {"model": SHIFT, "specs": "shift", "var": "wt"},
    "regrid": {"x": MEANS},
    "set_seed": {"seed": 1},
    "sample": {"x": 5},
    "mvrnorm": {"mu": [0, 0], "Sigma": np.eye(2)},
    "boot": {"statistic": mean_position, "R": 5},
    "boot_ci": {"boot_out": br.boot(D, mean_position, 50)},
    "cv_glm": {"glmfit": LINE},
    **{name: {"x": D, "formula": "mpg ~ 1"} for name in ("specify", "observe")},
    "hypothesize": {"null": "independence"},
    "calculate": {"stat": "slope"},
    "rep_sample_n": {"tbl": D},
    "get_p_value": {"x": SLOPES, "obs_stat": -5, "direction": "less"},
    "get_confidence_interval": {"x": SLOPES},
    "visualize": {"data": SLOPES},
    "shade_p_value": {"obs_stat": -5, "direction": "less", "ax": br.visualize(SLOPES)},
    "shade_confidence_interval": {"endpoints": [-6, -4], "ax": br.visualize(SLOPES)},
    **{name: {"x": br.initial_split(D)} for name in ("training", "testing")},
    "fit_resamples": {"object": br.linear_reg(), "preprocessor": "mpg ~ wt", "resamples": FOLDS},
    "collect_metrics": {"x": br.fit_resamples(br.linear_reg(), "mpg ~ wt", FOLDS)},
    "extract_fit_engine": {"x": FIT},
    **{k: {"truth": "shift", "estimate": "am"} for k in ("accuracy", "sens", "spec", "conf_mat")},
    **{name: {"truth": "shift", "estimates": "wt"} for name in ("roc_auc", "roc_curve")},
    "vif": {"model": M},
    **{name: {"x": "mpg ~ am"} for name in ("t_test", "wilcox_test", "var_test", "kruskal_test")},
    **{name: {"x": "mpg ~ cyl"} for name in ("bartlett_test", "pairwise_t_test")},
    **{name: {"x": [[3, 1], [2, 5]]} for name in ("chisq_test", "fisher_test", "mcnemar_test")},
    **{name: {"x": [3, 5]} for name in ("prop_test", "binom_test")},
    "cor_test": {"x": "~ mpg + wt"},
    "oneway_test": {"formula": "mpg ~ cyl"},
    "leveneTest": {"y": "mpg ~ shift"},
    "power_t_test": {"n": 10, "delta": 1},
    "linearHypothesis": {"hypothesis_matrix": "wt = 1"},
    "clean_names": {"df": D},
    "contrasts": {"x": D["shift"]},
    **{name: {"model": "mpg ~ wt"} for name in ("model_matrix", "model_frame")},
    "relevel": {"x": D["shift"]},
    "linear_reg": {"mode": "regression"},
    "gls": {"model": "mpg ~ wt", "correlation": br.corAR1(form="~ 1 | cyl")},
    "intervals": {"model": br.gls("mpg ~ wt", D, br.corAR1()), "which": "all"},
    "rq": {"formula": "mpg ~ wt"},
    "polr": {"formula": "factor(gear) ~ wt"},
    "abline": {"a": LINE, "ax": br.plot("mpg ~ wt", D)},
    "qqPlot": {"x": "mpg ~ am"},
    **{name: {"model": M} for name in ("avPlots", "confidenceEllipse")},
    **{name: {"ax": br.qqnorm(D["wt"])} for name in ("lines", "points")},
    "qqline": {"ax": br.qqnorm(D["wt"])},
    "interaction_plot": {"x_factor": D["cyl"], "trace_factor": D["am"], "response": D["mpg"]},
    "lmer": {"formula": "mpg ~ wt + (1 | cyl)"},
    **{name: {"model": MIXED} for name in ("fixef", "ranef", "VarCorr", "isSingular")},
    "multinom": {"formula": "factor(gear) ~ wt"},
    "negative_binomial": {"theta": 2},
    "nls": {"formula": "mpg ~ a + b / wt", "start": {"a": 1, "b": 10}},
    "loess": {"formula": "mpg ~ wt"},
    "lowess": {"x": D["wt"], "y": D["mpg"]},
    "fit": {"formula": "shift ~ wt"},
}
SUBJECTS = {
    **dict.fromkeys(("tidy", "augment", "update"), (M, G, GROUPS)),
    **dict.fromkeys(("confint", "anova"), (M, G, MIXED)),
    **dict.fromkeys(("glance", "summary"), (M,)),
    **dict.fromkeys(("contrast", "pairs"), (MEANS,)),
    **dict.fromkeys(("hypothesize", "generate", "calculate", "fit"), (SPECIFIED,)),
    "predict": (M, G, FIT, MIXED),
    "plot": (
        M,
        BOOT,
        br.regsubsets("mpg ~ wt + hp", D),
        br.boot(D, mean_position, 9),
        D["wt"],
        MEANS,
    ),
}


def calls():
    """Each function with the signature to fill, and right values for it."""
    spec = br.logistic_reg()
    functions = [getattr(br, name) for name in br.__all__] + [spec.fit, spec.set_engine]
    for function in dict.fromkeys(filter(inspect.isroutine, functions)):
        name = function.__name__
        for subject in SUBJECTS.get(name, [None]) if hasattr(function, "dispatch") else [None]:
            method = function if subject is None else function.dispatch(type(subject))
            right = {**RIGHT, **OWN.get(name, {}), **({} if subject is None else {"x": subject})}
            yield pytest.param(function, inspect.signature(method), right, id=name)


@pytest.mark.parametrize(("function", "signature", "right"), list(calls()))
def test_an_answer_or_our_error(function, signature, right, capsys):
    warnings.simplefilter("ignore")
    named = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
    needed = ("data", "reps", "which", "new_data", *OWN.get(function.__name__, ()))
    first, *_ = arguments = {
        p.name: right[p.name]
        for p in named
        if p.name in needed or (p.default is p.empty and p.kind != p.VAR_POSITIONAL)
    } or {named[0].name: named[0].default}

    def call(**changes):
        given = {**arguments, **changes}
        positional = [first, *["truth"] * ("estimates" in given), "others", "estimates"]
        values = [given.pop(name) for name in positional if name in given]
        repr(function(*values, **given))
        pyplot.close("all")

    call()
    raw, rng = [], np.random.default_rng(0)
    names = [p.name for p in named] + ["data", "weights", "by"] * (function is br.update)
    for name in names:
        for position in rng.permutation(len(WRONG)):
            try:
                call(**{name: WRONG[position]})
            except br.BroomishError:
                pass
            except Exception as error:
                raw.append(f"{name}=WRONG[{position}] ({type(WRONG[position])}): {error!r}"[:200])
    assert not raw, "\n".join(raw)
