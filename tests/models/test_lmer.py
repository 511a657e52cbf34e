"""lmer: its optimum against dense algebra, its limits, and what it refuses."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats

import broomish as br
from tests.support import refuses, warns


@pytest.fixture(scope="module")
def d():
    rng = np.random.default_rng(3)
    g, item = rng.integers(0, 12, 200), rng.integers(0, 6, 200)
    d = pd.DataFrame(
        {"g": g, "item": item, "x": rng.normal(size=200), "s": rng.integers(0, 3, 200)}
    )
    d["w"], d["half"] = rng.uniform(1, 3, 200), g % 2
    d["y"] = rng.normal(size=200) + rng.normal(size=12)[g] + rng.normal(size=12)[g] * d.x
    d["y"] += rng.normal(size=6)[item] * (1 + d.x) + rng.normal(size=6)[item]
    d["y"] += rng.normal(size=36)[3 * g + d.s]
    return d


def covariance_of_rows(m, d):
    """From the reported variances alone."""
    variances = br.VarCorr(m)
    total = np.diag(variances.sc**2 / (d.w if "(weights)" in m.model else np.ones(len(d))))
    for group, covariance in variances.items():
        z = d.assign(**{"(Intercept)": 1.0})[list(covariance)].to_numpy()
        keys = [key for key in group.replace(":", ".").split(".") if key in d]
        codes = d.groupby(keys).ngroup().to_numpy()
        total += (codes == codes[:, None]) * (z @ covariance.to_numpy() @ z.T)
    return total


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    "random", ["(x | g)", "(x || g)", "(1 | g/s)", "(x | g) + (x | item)", "(1 | g:s) + (x | g)"]
)
def test_the_fit_is_that_of_the_whole_covariance(d, random, weights):
    m = br.lmer(f"y ~ x + {random}", d, REML=False, weights=weights)
    v, x = covariance_of_rows(m, d), br.model_matrix(m).to_numpy()
    precision = np.linalg.inv(v)
    covariance = np.linalg.inv(x.T @ precision @ x)
    beta = covariance @ x.T @ precision @ d.y
    assert br.fixef(m).to_numpy() == pytest.approx(beta)
    assert br.vcov(m).to_numpy() == pytest.approx(covariance)
    assert br.logLik(m) == pytest.approx(stats.multivariate_normal(x @ beta, v).logpdf(d.y))
    errors = br.sigma(m) ** 2 * precision @ (d.y - x @ beta) / (d.w if weights else 1)
    assert br.resid(m).to_numpy() == pytest.approx(np.asarray(errors))
    assert br.predict(m, d).to_numpy() == pytest.approx(br.fitted(m).to_numpy())


def test_sparsely_crossed_factors(monkeypatch, d):
    fits = [br.lmer("y ~ x + (x | g) + (1 | item)", d)]
    monkeypatch.setattr("broomish.models.lmer.system._DENSE", 2)
    fits.append(br.update(fits[0]))
    assert [fit.problem.system.shared_whole is None for fit in fits] == [True, False]
    pd.testing.assert_frame_equal(*map(br.augment, fits), atol=1e-6)


def test_results_agree_with_plain_statsmodels(d):
    ours = br.lmer("y ~ x + (x | g)", d)
    theirs = smf.mixedlm("y ~ x", d, groups="g", re_formula="~x").fit(gtol=1e-9)
    assert ours.results.llf == pytest.approx(theirs.llf) == br.logLik(ours)
    assert ours.results.cov_re.to_numpy() == pytest.approx(theirs.cov_re.to_numpy(), rel=1e-4)
    assert ours.results.fittedvalues.to_numpy() == pytest.approx(br.fitted(ours).to_numpy())
    assert "Mixed Linear Model" in str(ours.results.summary())
    assert br.AIC((m := br.lmer("y ~ x + (x || g)", d)).results) == pytest.approx(br.AIC(m))


def test_results_of_several_factors_refuse_what_needs_one(d):
    m = br.lmer("y ~ x + (1 | g) + (1 | item)", d)
    assert m.results.bse_fe.to_numpy() == pytest.approx(m.parameters.std_errors)
    for use in (br.tidy, lambda results: results.random_effects):
        with refuses("cannot hold weights or several factors"):
            use(m.results)


@pytest.mark.parametrize(("shift", "scale"), [(2000, 1), (0, 1e-8), (1e9, 1e8)])
def test_the_units_of_a_slope_do_not_matter(d, shift, scale):
    plain = br.lmer("y ~ x + (x | g)", d, REML=False)
    moved = br.lmer("y ~ x + (x | g)", d.assign(x=shift + scale * d.x, y=d.y + 1e6), REML=False)
    assert br.logLik(moved) == pytest.approx(br.logLik(plain), abs=1e-6)


def test_groups_may_dwarf_the_residuals(d):
    m = br.lmer("y ~ (1 | g)", d.assign(y=d.x + 1e6 * np.sin(d.g)))
    assert br.sigma(m) == pytest.approx(br.sigma(br.lm("x ~ factor(g)", d)), rel=1e-6)


def test_a_limit_is_where_the_deviance_has_risen_by_the_cut_off(d):
    m = br.lmer("y ~ x + (1 | g)", d, REML=False, weights="w")
    for slope in br.confint(m, "x").iloc[0]:
        held = br.lmer(f"y ~ offset({slope} * x) + (1 | g)", d, REML=False, weights="w")
        assert br.deviance(held) - br.deviance(m) == pytest.approx(br.qchisq(0.95, 1), abs=1e-5)
    same, x = d.g.to_numpy() == d.g.to_numpy()[:, None], br.model_matrix(m).to_numpy()

    def deviance(sigma, spread):
        root = np.linalg.cholesky(np.diag(sigma**2 / d.w) + spread**2 * same)
        rss = np.linalg.lstsq(np.linalg.solve(root, x), np.linalg.solve(root, d.y), rcond=None)[1]
        return rss[0] + np.log(2 * np.pi * root.diagonal() ** 2).sum()

    spread = br.confint(m, ".sig01").iloc[0, 1]
    least = optimize.minimize_scalar(deviance, bounds=(1, 9), args=spread).fun
    assert least - br.deviance(m) == pytest.approx(br.qchisq(0.95, 1), abs=1e-4)


def test_a_fit_on_the_boundary_has_a_variance_of_zero(d):
    centred = d.assign(y=d.y - d.groupby("g").y.transform("mean"))
    with warns("boundary (singular) fit"):
        m = br.lmer("y ~ (1 | g)", centred)
    assert br.isSingular(m)
    assert br.VarCorr(m)["g"].iloc[0, 0] == 0
    assert br.sigma(m) == pytest.approx(centred.y.std())


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ x", "has no random term"),
        ("y ~ x + (1 | x)", "cannot be told from the residuals"),
        ("y ~ x + (1 | I(0 * g))", "only one group"),
        ("y ~ x:(1 | g)", "cannot be crossed"),
        ("y ~ (0 | g)", "Before the bar"),
        ("y ~ (1 | 1)", "After the bar"),
        ("y ~ (1 | g | s)", "its own parentheses"),
        ("y ~ (x + I(2 * x) | g)", "repeats that term's other columns"),
        ("y ~ 0 + (1 | g)", "needs a fixed effect"),
        ("I(2 * x) ~ x + (1 | g)", "fit the response exactly"),
        ("sin(g) ~ x + (1 | g)", "did not converge"),
        ("factor(half) ~ x + (1 | g)", "must be numeric"),
        ("y ~ (factor(g) + poly(x, 3) | half)", "limit of 100 variances"),
    ],
)
def test_refusals(d, formula, cause):
    with refuses(cause):
        br.lmer(formula, d)


@pytest.mark.parametrize("term", ["(1 | g)", "(x | g)", "(x || factor(g))", "(0 + x | half)"])
def test_other_models_point_to_lmer(d, term):
    with refuses("Random effects need lmer()"):
        br.lm(f"y ~ x + {term}", d)


def test_what_has_no_answer_is_refused(d):
    m, flat = br.lmer("y ~ x + (1 | g)", d), br.lmer("y ~ (1 | g)", d)
    for cause, use in {
        "glmer() is not supported": lambda: br.glmer,
        "zero weights": lambda: br.lmer("y ~ (1 | g)", d, weights="half"),
        "allow_new_levels=True": lambda: br.predict(m, d.assign(g=99)),
        "re_form='~0'": lambda: br.predict(m, d[["x"]]),
        "no such term": lambda: br.predict(m, re_form="~ (1 | item)"),
        "standard errors or intervals": lambda: br.predict(m, se_fit=True),
        "different fixed effects": lambda: br.anova(m, flat, refit=False),
        "same rows": lambda: br.anova(m, br.lmer("y ~ (1 | g)", d[1:])),
        "not glm()": lambda: br.anova(m, br.glm("half ~ x", "binomial", d)),
        "stepwise search": lambda: br.step(m),
        "add1() is not supported": lambda: br.add1(m, "~ . + w"),
        "no random effects": lambda: br.ranef(br.lm("y ~ x", d)),
    }.items():
        with refuses(cause):
            use()


def test_groups_updates_and_pickles(d):
    models = br.lmer("y ~ x + (1 | g)", d.assign(secret="123-45"), by="half")
    alone = br.lmer("y ~ x + (1 | g)", d[d.half == 1])
    assert (
        br.tidy(models).query("half == 1")["estimate"].tolist()
        == br.tidy(alone)["estimate"].tolist()
    )
    assert "(Intercept)" in repr(models)
    assert b"123-45" not in (stored := pickle.dumps(models))
    assert (
        repr(br.summary(pickle.loads(stored)[1])).split("\n")[3:]
        == repr(br.summary(alone)).split("\n")[3:]
    )
    assert br.formula(br.update(alone, ". ~ . - x + (1 | item)")) == "y ~ (1 | g) + (1 | item)"


def test_missing_groups_are_left_out(d):
    holed = d.assign(g=d.g.astype(str).mask(d.index < 3))
    m = br.lmer("y ~ x + (1 | g)", holed, na_action="exclude")
    assert br.logLik(m) == pytest.approx(br.logLik(br.lmer("y ~ x + (1 | g)", d[3:])))
    pd.testing.assert_series_equal(br.predict(m, holed), br.fitted(m))


def test_options_reach_the_tidiers_and_the_groups(d):
    m, new = br.lmer("y ~ x + (1 | g)", d, weights="w"), d.head(3).assign(g=99)
    tables = (br.tidy(m, True, 0.8, own, effects="ran_vals") for own in (False, True))
    pd.testing.assert_frame_equal(*tables)
    assert br.augment(m, type_residuals="pearson")[".resid"].equals(br.resid(m, "pearson"))
    average = br.predict(m, new, re_form="NA")
    assert br.augment(m, newdata=new, allow_new_levels=True)[".fitted"].equals(average)
    models = br.lmer("y ~ x + (1 | g)", d, by="half")
    own = br.predict(models[1], re_form="~0")
    assert br.predict(models, re_form="~0")[own.index].to_numpy() == pytest.approx(own.to_numpy())
