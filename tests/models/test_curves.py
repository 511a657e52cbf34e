"""What nls, loess and lowess do beyond R's recorded answers: guards, groups, pickles and verbs."""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import broomish as br
from tests.support import refuses, warns

D = br.data("mtcars")
CURVE, START = "mpg ~ a + b / wt", {"a": 1, "b": 10}
M, LINE, SMOOTH = br.nls(CURVE, D, START), br.lm("mpg ~ I(1 / wt)", D), br.loess("mpg ~ wt", D)
NEW = pd.DataFrame({"wt": [2, np.nan, 4]})


def many(n):
    rng = np.random.default_rng(1)
    return pd.DataFrame(rng.uniform(size=(n, 3)), columns=["x", "y", "w"])


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
def test_a_curve_that_is_linear_has_the_intervals_of_lm(interval):
    ours, theirs = (br.predict(m, NEW, interval=interval, se_fit=True) for m in (M, LINE))
    assert_allclose(ours, theirs, rtol=1e-7)
    assert_allclose(br.confint(M), br.confint(LINE), rtol=1e-7)
    assert br.predict(M, NEW.head(0)).empty


def test_results_are_the_libraries():
    assert isinstance(M.results, optimize.OptimizeResult)
    assert_allclose(M.results.x, br.coef(M), rtol=1e-6)
    assert_allclose(SMOOTH.results.outputs.fitted_values, br.fitted(SMOOTH))


def test_rows_of_no_weight_do_not_count():
    weighted, cut = br.nls(CURVE, D, START, weights="am"), br.nls(CURVE, D, START, subset="am == 1")
    assert_allclose(br.vcov(weighted), br.vcov(cut), rtol=1e-6)
    assert br.AIC(weighted) == pytest.approx(br.AIC(cut))


def test_a_summary_or_constant_keeps_its_value_for_new_rows():
    env = {"k": 2.0, "decay": lambda x, rate: np.exp(-rate * x)}
    m = br.nls("mpg ~ k * a * decay(wt - mean(wt), r)", D, {"a": 10, "r": 0.1}, env=env)
    env["k"] = 5.0
    assert_allclose(br.predict(m, D.head(2)), br.fitted(m).head(2))


def test_a_parameter_hides_a_column_of_its_name():
    assert_allclose(br.coef(br.nls("mpg ~ hp + b / wt", D, {"hp": 1, "b": 1})), br.coef(M))


def test_a_curve_through_every_point_converges():
    x = np.arange(1.0, 9)
    m = br.nls("y ~ a * x^b", {"x": x, "y": 3 * x**1.5}, {"a": 1, "b": 1})
    assert_allclose(br.coef(m), [3, 1.5], rtol=1e-12)


def test_large_offsets_change_nothing():
    formula, far = "mpg ~ a + 20 * exp((c - wt) / 3)", D.assign(wt=D.wt + 1.7e9, mpg=D.mpg + 1e8)
    near, moved = br.nls(formula, D, {"a": 0, "c": 0}), br.nls(formula, far, {"a": 1e8, "c": 1.7e9})
    assert_allclose(br.coef(moved) - [1e8, 1.7e9], br.coef(near), rtol=1e-4)
    assert_allclose(br.vcov(moved), br.vcov(near), rtol=1e-4)


def test_bounds_go_by_name_and_are_met_exactly():
    m = br.nls(CURVE, D, START, algorithm="port", upper={"b": 40})
    assert br.coef(m).tolist() == [pytest.approx((D.mpg - 40 / D.wt).mean()), 40]


def test_parameters_without_a_start_begin_at_one():
    with warns("'first', 'second' start from 1"):
        assert_allclose(br.coef(br.nls("mpg ~ first + second / wt", D)), br.coef(M))


def test_an_unconverged_fit_is_returned_only_on_request():
    arguments = "mpg ~ a * exp(b * wt)", D, {"a": 1, "b": 9}
    with refuses("did not converge", "maxiter"):
        br.nls(*arguments, control={"maxiter": 1})
    with warns("did not converge"):
        m = br.nls(*arguments, control=br.nls_control(1, warnOnly=True))
    assert not br.glance(m)["isConv"].item()
    assert "till stop" in repr(m)
    with refuses("confint()", "did not converge"):
        br.confint(m)


@pytest.mark.parametrize(
    ("changes", "fragment"),
    [
        ({"formula": "mpg ~ a * b / wt"}, "singular gradient"),
        ({"formula": "mpg ~ a + log(wt - b)"}, "At the starting values"),
        ({"formula": "mpg ~ a + b / wt^power"}, "add it to start"),
        ({"formula": "mpg ~ a / wt"}, "has no 'b'"),
        ({"formula": "mpg - a ~ a + b / wt"}, "in the response"),
        ({"formula": "~ mpg - a - b / wt"}, "without a response"),
        ({"formula": "mpg ~ a + b * diff(wt)"}, "has 31 values"),
        ({"formula": "mpg ~ a + b * open('x')"}, "open() is not supported"),
        ({"formula": "mpg ~ SSweibull(wt, a, b, c, d)", "start": None}, "SSweibull() is not"),
        ({"formula": "mpg ~ SSmicmen(wt, 2, k)", "start": None}, "a name of its own"),
        ({"formula": "mpg ~ SSlogis(am, a, b, c)", "start": None}, "3 or more distinct"),
        ({"formula": "mpg ~ wt", "start": None}, "no parameters"),
        ({"start": [1, 10]}, "must name its values"),
        ({"start": {"a": np.nan, "b": 1}}, "missing value"),
        ({"subset": "1:1"}, "cannot be fitted to 1 rows"),
        ({"lower": 0}, "algorithm='port'"),
        ({"algorithm": "plinear"}, "'plinear' is not supported"),
        ({"algorithm": "port", "lower": 5}, "start of 'a' must lie between"),
        ({"algorithm": "port", "lower": [0, 0, 0]}, "lower has 3 values"),
        ({"algorithm": "port", "upper": {"c": 1}}, "not a parameter"),
        ({"control": {"maxitr": 3}}, "Did you mean 'maxiter'"),
        ({"trace": True}, "trace=True"),
    ],
)
def test_nls_refuses(changes, fragment):
    with refuses(fragment):
        br.nls(**{"formula": CURVE, "data": D, "start": START, **changes})


@pytest.mark.parametrize(
    ("changes", "fragment"),
    [
        ({"formula": "mpg ~ wt + hp + disp + drat + qsec"}, "1 to 4 predictors"),
        ({"formula": "mpg ~ factor(cyl)"}, "factor(cyl)"),
        ({"formula": "mpg ~ wt + offset(hp)"}, "no offset"),
        ({"formula": "mpg ~ I(0 * wt)"}, "only one value"),
        ({"formula": "mpg ~ wt + as.numeric(carb > 5)"}, "cannot be scaled"),
        ({"formula": "mpg ~ cyl", "span": 0.3}, "lies at one point"),
        ({"formula": "mpg ~ wt + I(2 * wt)"}, "cannot make a local fit"),
        ({"span": 0.05}, "each local fit 1 rows"),
        ({"span": 2}, "span above 1"),
        ({"span": 0.5, "enp_target": 4}, "not both"),
        ({"degree": 0}, "Use 1 or 2"),
        ({"parametric": "wt"}, "nothing is local"),
        ({"drop_square": True}, "two or more predictors"),
    ],
)
def test_loess_refuses(changes, fragment):
    with refuses(fragment):
        br.loess(**{"formula": "mpg ~ wt", "data": D, **changes})


def test_loess_says_how_to_install_its_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "skmisc.loess", None)
    with refuses("pip install scikit-misc"):
        br.loess("mpg ~ wt", D)


def test_loess_refuses_what_would_take_the_square_of_many_rows():
    with refuses("standard errors", "10,000 rows"):
        br.predict(br.loess("y ~ x", many(10_001)), se_fit=True)
    with refuses("weighted", "2,000 rows"):
        br.predict(br.loess("y ~ x", many(2_001), weights="w"), se_fit=True)
    with refuses("surface='direct'", "10,000 rows"):
        br.loess("y ~ x", many(10_001), surface="direct")
    with refuses("statistics='exact'", "2,000 rows"):
        br.loess("y ~ x", many(2_001), statistics="exact")
    large = br.loess("y ~ x", many(100_001))
    with refuses("trace_hat='approximate'"):
        br.summary(large)
    assert br.update(large, trace_hat="approximate").s == pytest.approx(12**-0.5, rel=0.01)


def test_the_band_of_loess_is_from_its_t_distribution():
    band = br.predict(SMOOTH, NEW, interval="confidence", level=0.9, se_fit=True)
    assert_allclose(band["upr"] - band["fit"], stats.t.ppf(0.95, SMOOTH.df) * band["se.fit"])
    assert br.predict(SMOOTH, {"wt": [99]}, se_fit=True).isna().all(axis=None)
    with refuses("no prediction intervals"):
        br.predict(SMOOTH, interval="prediction")
    with refuses("direct surface"):
        br.predict(br.update(SMOOTH, surface="direct", weights="cyl"), se_fit=True)


def test_each_pair_of_several_loess_fits_has_its_own_test():
    fits = [br.update(SMOOTH, span=span) for span in (1, 0.8, 0.5)]
    assert br.anova(*fits)["Pr(>F)"].iloc[2] == br.anova(*fits[1:])["Pr(>F)"].iloc[1]
    assert list(br.tidy(br.anova(*fits))) == ["term", "ENP", "rss", "statistic", "p.value"]


def test_by_fits_each_group():
    curves, smooths = br.nls(CURVE, D, START, by="am"), br.loess("mpg ~ wt", D, span=1, by="am")
    own = D[D.am == 1]
    assert_allclose(br.tidy(curves)["estimate"][2:], br.coef(br.nls(CURVE, own, START)))
    alone = br.fitted(br.loess("mpg ~ wt", own, span=1))
    assert_allclose(br.augment(smooths, data=D).loc[own.index, ".fitted"], alone)
    assert "start = list(a = 1, b = 10)" in repr(curves)
    assert repr(smooths).startswith("2 models by am")


@pytest.mark.parametrize("model", [M, SMOOTH])
def test_a_pickle_prints_and_predicts(model):
    copy = pickle.loads(pickle.dumps(model))
    assert repr(br.summary(copy)) == repr(br.summary(model))
    assert br.predict(copy, NEW, se_fit=True).equals(br.predict(model, NEW, se_fit=True))


@pytest.mark.parametrize("model", [M, SMOOTH])
def test_excluded_rows_are_padded(model):
    holed = D.assign(wt=D.wt.mask(D.index == "Valiant"))
    residuals = br.residuals(br.update(model, data=holed, na_action="exclude"))
    assert residuals.index[residuals.isna()].tolist() == ["Valiant"]


@pytest.mark.parametrize("model", [M, SMOOTH])
@pytest.mark.parametrize("verb", [br.anova, br.drop1, br.hatvalues, br.vcovHC, br.boxcox])
def test_verbs_of_linear_models_refuse(verb, model):
    with refuses(f"{verb.__name__}() is not supported for {model.kind}"):
        verb(model)


def test_each_refuses_what_only_the_other_has():
    with refuses("no model matrix"):
        br.model_matrix(M)
    with refuses("no linear terms"):
        br.vif(br.nls("mpg ~ a / wt + b * hp", D, START))
    with refuses("tidy()", "no parameters"):
        br.tidy(SMOOTH)
    with refuses("different kinds"):
        br.anova(M, SMOOTH)


def test_the_bootstrap_of_a_linear_curve_is_that_of_lm():
    def errors(model):
        return br.tidy(br.bootstrap(model, 20, seed=1))["std.error"]

    assert_allclose(errors(M), errors(LINE), rtol=1e-6)


def test_lowess_does_not_depend_on_the_units():
    line = br.lowess(D.hp, D.mpg)
    for x in (D.hp * 2.0**-40, D.hp + 1e12):
        assert_allclose(br.lowess(x, D.mpg)["y"], line["y"])


def test_lowess_of_ties_is_their_mean():
    means = D.groupby("am")["mpg"].mean()
    assert_allclose(br.lowess(D.am, D.mpg, 0.3, iter=0)["y"].unique(), means)


def test_lowess_drops_incomplete_pairs():
    assert br.lowess([3, np.nan, 1], [4, 5, 6]).to_dict("list") == {"x": [1, 3], "y": [6, 4]}


@pytest.mark.parametrize(
    ("arguments", "fragment"),
    [
        (("mpg ~ wt", D), "two vectors"),
        ((D,), "11 columns"),
        ((D.wt, D.mpg, 0), "positive"),
    ],
)
def test_lowess_refuses(arguments, fragment):
    with refuses(fragment):
        br.lowess(*arguments)


@pytest.mark.parametrize("model", [M, SMOOTH])
def test_curves_are_drawn(model):
    x, y = br.plot_fit(model).axes[0].lines[0].get_data()
    assert_allclose(y, br.predict(model, {"wt": x}))
    assert_allclose(br.plot(model).axes[0].collections[0].get_offsets()[:, 1], br.resid(model))
