"""gls against the textbook's dense algebra, and what it refuses. R's answers are in reference/."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.regression.linear_model import GLS

import broomish as br
from tests.support import assert_same_fit, refuses, warns

AR1, EXCHANGEABLE = br.corAR1(form="~ t | g"), br.corCompSymm(form="~ 1 | g")


@pytest.fixture
def d():
    """Twelve series of six."""
    rng, row = np.random.default_rng(3), np.arange(72)
    d = pd.DataFrame({"g": row // 6, "t": row % 6, "arm": np.where(row < 36, "u", "v")})
    d["x"], d["z"] = rng.normal(size=(2, 72))
    return d.assign(y=d["x"] + rng.normal(size=72) + rng.normal(size=12)[d["g"]])


@pytest.mark.parametrize("value", [-0.15, 0.6])
@pytest.mark.parametrize("structure", [br.corAR1, br.corCompSymm])
def test_shuffled_rows_with_gaps_agree_with_the_whole_correlation_matrix(d, structure, value):
    d = d.sample(55, random_state=1)
    m = br.gls("y ~ x", d, structure(value, "~ t | g", fixed=True), method="ML")
    apart, together = np.abs(np.subtract.outer(*[d["t"].to_numpy()] * 2)), d["g"].to_numpy()
    powers = apart if structure is br.corAR1 else apart > 0
    dense = GLS(d["y"], br.model_matrix(m), value**powers * (together == together[:, None])).fit()
    for results in (dense, m.results):
        assert_allclose(br.coef(m), results.params)
        assert_allclose(br.vcov(m), results.cov_params())
    assert br.logLik(m) == pytest.approx(dense.llf)
    assert np.sum(br.residuals(m, "normalized") ** 2) == pytest.approx(len(d))


def test_the_order_of_the_rows_changes_no_residual(d):
    shuffled = br.gls("y ~ x", d.sample(frac=1, random_state=1), AR1)
    expected = br.residuals(br.gls("y ~ x", d, AR1), "normalized")
    assert_allclose(br.residuals(shuffled, "normalized").sort_index(), expected, atol=1e-8)


def test_without_a_correlation_it_is_lm(d):
    assert_same_fit(br.gls("y ~ x + arm", d), br.lm("y ~ x + arm", d))


@pytest.mark.parametrize("step", [2, 7, 86_400])
def test_the_unit_of_time_changes_only_phi(d, step):
    m, spaced = br.gls("y ~ x", d, AR1), br.gls("y ~ x", d.assign(t=d["t"] * step), AR1)
    assert spaced.correlation["Phi1"] ** step == pytest.approx(m.correlation["Phi"])
    assert_allclose(br.vcov(spaced), br.vcov(m), rtol=1e-6)


def test_even_gaps_take_the_sign_of_the_value_and_cannot_alternate(d):
    d["t"] *= 2
    assert br.gls("y ~ x", d, br.corAR1(-0.1, "~ t | g")).correlation.item() < -0.5
    m = br.gls("I(y * (-1)^(t / 2)) ~ 1", d, AR1)
    assert m.correlation.item() == 0


def test_dates_count_in_days(d):
    dated = d.assign(t=pd.Timestamp("2020-02-27") + pd.to_timedelta(d["t"], unit="D"))
    assert_same_fit(br.gls("y ~ x", dated, AR1), br.gls("y ~ x", d, AR1))


@pytest.mark.parametrize("x", ["I(x * 1e-8)", "I(x * 1e8)", "I(x + 1e6)"])
def test_scales_and_offsets_leave_the_correlation_and_its_interval(d, x):
    plain, moved = (br.intervals(br.gls(f"y ~ {own}", d, EXCHANGEABLE)) for own in ("x", x))
    assert_allclose(moved.corStruct, plain.corStruct, rtol=1e-7)


@pytest.mark.parametrize(("method", "between", "within"), [("REML", 10, 55), ("ML", 12, 60)])
def test_satterthwaite_gives_the_strata_of_a_balanced_design(d, method, between, within):
    m = br.gls("y ~ arm + factor(t)", d, EXCHANGEABLE, method=method)
    assert_allclose(br.emmeans(m, "arm")["df"], between, rtol=1e-5)
    assert_allclose(br.pairs(br.emmeans(m, "t"))["df"], within, rtol=1e-5)


def test_a_known_correlation_leaves_the_residual_degrees_of_freedom(d):
    m = br.gls("y ~ arm", d, br.corAR1(0.5, "~ t | g", fixed=True))
    assert br.emmeans(m, "arm")["df"].tolist() == [70, 70]


def test_one_long_series_needs_no_square_matrix():
    rng = np.random.default_rng(1)
    long = pd.DataFrame({"t": rng.integers(1, 4, 20_000).cumsum(), "y": rng.normal(size=20_000)})
    br.gls("y ~ 1", long[:50], br.corAR1())  # loads the modules
    tracemalloc.start()
    try:
        br.residuals(br.gls("y ~ t", long, br.corAR1(form="~ t")), "normalized")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10e6


def test_missing_values_fail_unless_dropped(d):
    d.loc[8, "t"] = np.nan
    with refuses("'t' is missing in rows 8", "na_action='omit'"):
        br.gls("y ~ x", d, AR1)
    m = br.gls("y ~ x", d, AR1, na_action="exclude")
    assert_same_fit(m, br.gls("y ~ x", d.dropna(), AR1))
    assert np.flatnonzero(br.residuals(m, "normalized").isna()).tolist() == [8]
    pd.testing.assert_frame_equal(br.augment(m), br.augment(m, data=d))
    assert br.augment(br.update(m, na_action="omit")).index.equals(d.dropna().index)


def test_a_gap_that_is_closed_warns(d):
    by_row = br.corAR1(form="~ 1 | g")
    d.loc[5, "y"] = np.nan  # the last of its series
    br.gls("y ~ x", d, by_row, na_action="omit")
    d.loc[8, "y"] = np.nan
    with warns("as one step apart", "form='~ year'"):
        br.gls("y ~ x", d, by_row, na_action="omit")


def test_a_maximum_at_the_edge_warns_and_has_no_interval(d):
    with warns("did not converge", "Phi is 1"):
        m = br.gls("cumsum(cumsum(y)) ~ x", d, br.corAR1())
    assert not m.converged
    with refuses("have no intervals", "which='coef'"):
        br.intervals(m)
    differences = br.lm("diff(cumsum(cumsum(y))) ~ diff(x) - 1", d)
    assert br.intervals(m, which="coef").coef["est."]["x"] == pytest.approx(differences.coef.item())


@pytest.mark.parametrize(
    ("formula", "options", "fragments"),
    [
        ("y ~ x + I(2 * x)", {}, ["singular", "'I(2 * x)'"]),
        ("I(2 * x) ~ x", {}, ["fit the response exactly"]),
        ("y ~ x", {"subset": "1:2"}, ["more rows than coefficients"]),
        ("y ~ 0", {}, ["no coefficients"]),
        ("arm ~ x", {}, ["must be numeric for gls()"]),
        ("y ~ x + offset(z)", {}, ["Offsets are not supported"]),
        ("y ~ x", {"weights": "varIdent(form = ~ 1 | arm)"}, ["varIdent()", "not supported"]),
        ("y ~ x", {"correlation": "corExp()"}, ["'corExp()' is not supported", "corAR1()"]),
        ("y ~ x", {"method": "GLS"}, ["'REML', 'ML'"]),
        ("y ~ x", {"correlation": br.corAR1(form="~ t")}, ["'t' repeats", "rows 6, 12"]),
        ("y ~ x", {"correlation": br.corAR1(form="~ I(1.5 * t) | g")}, ["a fraction of a step"]),
        ("y ~ x", {"correlation": br.corAR1(form="~ I(1 / t) | g")}, ["is infinite"]),
        ("y ~ x", {"correlation": br.corAR1(form="~ arm")}, ["numbers or dates", "1 | arm"]),
        ("y ~ x", {"correlation": br.corAR1(form="~ 1 | cbind(g, t)")}, ["a single column"]),
        ("y ~ x", {"correlation": br.corAR1(form="~ 1 | id")}, ["no column 'id'"]),
        ("y ~ x", {"correlation": br.corAR1(form="~ 1 | g/t")}, ["say nothing about", "Phi"]),
        ("y ~ x", {"correlation": br.corCompSymm(form="~ 1 | g/t")}, ["say nothing about", "Rho"]),
        ("y ~ x", {"correlation": br.corCompSymm()}, ["say nothing about"]),
        ("y ~ factor(g)", {"correlation": EXCHANGEABLE}, ["say nothing about"]),
        ("y ~ factor(g)", {"correlation": EXCHANGEABLE, "method": "ML"}, ["has no maximum"]),
        ("y ~ x", {"correlation": br.corCompSymm(-0.3, "~ 1 | g")}, ["above -0.2"]),
    ],
)
def test_bad_fits_name_their_cause(d, formula, options, fragments):
    with refuses(*fragments):
        br.gls(formula, d, **options)


@pytest.mark.parametrize("form", ["y ~ t", "~ t + x", "~ 1 | a | b", "~ 1 | a + b", "~ .", "~ 0"])
def test_other_forms_are_refused(form):
    with refuses(f"form={form!r} is not supported"):
        br.corAR1(form=form)


@pytest.mark.parametrize("value", [1, -1, np.nan])
def test_a_value_must_be_a_correlation(value):
    with refuses("between -1 and 1"):
        br.corAR1(value)


@pytest.mark.parametrize("name", ["corARMA", "corSymm", "varIdent", "varPower"])
def test_other_structures_are_refused_by_name(name):
    with pytest.raises(AttributeError, match=rf"{name}\(\) is not supported"):
        getattr(br, name)


@pytest.mark.parametrize("compare", [br.anova, br.lrtest])
def test_restricted_likelihoods_are_compared_only_with_the_same_columns(d, compare):
    m = br.gls("y ~ x + arm", d, AR1)
    for other in (br.gls("y ~ x", d), br.gls("y ~ x + arm", d, contrasts="contr.sum")):
        with refuses("REML with different fixed effects"):
            compare(m, other)
    with refuses("some by maximum likelihood"):
        compare(m, br.lm("y ~ x + arm", d))
    assert br.tidy(compare(m, br.gls("y ~ arm + x", d)))["p.value"][1] < 0.01


def test_criteria_of_different_fixed_effects_warn_under_reml(d):
    with warns("REML with different fixed effects"):
        br.AIC(br.gls("y ~ x", d, AR1), br.gls("y ~ z", d, AR1))


def test_comparisons_need_one_response_and_the_same_rows(d):
    m = br.gls("y ~ x", d, AR1, method="ML")
    with refuses("different responses"):
        br.anova(m, br.update(m, "z ~ ."))
    with refuses("not fitted to the same rows"):
        br.anova(m, br.update(m, subset="t > 0"))
    with refuses("cannot be compared with polr()"):
        br.anova(m, br.polr("factor(t) ~ x", d))
    with refuses("Leave test= out"):
        br.anova(m, test="Chisq")


def test_terms_are_selected_only_by_maximum_likelihood(d):
    m = br.gls("y ~ x + z", d, AR1)
    for verb in (br.drop1, br.step, br.deviance):
        with refuses("fitted by REML", "method='ML'"):
            verb(m)
    chosen = br.step(br.update(m, method="ML"), trace=0)
    assert_same_fit(chosen, br.gls("y ~ x", d, AR1, method="ML"))


@pytest.mark.parametrize(
    "verb",
    [br.hatvalues, br.rstandard, br.vcovHC, br.dwtest, br.bootstrap, br.simulate],
)
def test_verbs_for_independent_errors_refuse(d, verb):
    with refuses(f"{verb.__name__}() is not supported for gls()"):
        verb(br.gls("y ~ x", d, AR1))


def test_other_requests_are_refused(d):
    with refuses("Prediction intervals are not supported for gls()"):
        br.predict(br.gls("y ~ x", d, AR1), d, interval="prediction")
    with refuses("intervals() is not supported for lm()", "confint()"):
        br.intervals(br.lm("y ~ x", d))


def test_by_fits_each_group(d):
    fits = br.gls("y ~ x", d, AR1, by="arm")
    assert_same_fit(fits["v"], br.gls("y ~ x", d[36:], AR1))
    assert br.augment(fits)[".resid"][36:].equals(br.residuals(fits["v"]))
    assert 'gls(model = y ~ x, data = d, correlation = corAR1(form = "~t | g"))' in repr(fits)


def test_a_pickle_prints_and_refits_and_the_data_is_unchanged(d):
    before, m = d.copy(), br.gls("y ~ x", d, AR1)
    copy = pickle.loads(pickle.dumps(m))
    assert repr(br.summary(copy)) == repr(br.summary(m))
    assert_same_fit(br.update(copy, model=". ~ . - x"), br.gls("y ~ 1", d, AR1))
    assert_same_fit(br.update(copy, correlation=EXCHANGEABLE), br.gls("y ~ x", d, EXCHANGEABLE))
    pd.testing.assert_frame_equal(d, before)
