import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from statsmodels.miscmodels.ordinal_model import OrderedModel

import broomish as br
from tests.support import assert_same_fit, refuses, warns

METHODS = pytest.mark.parametrize("method", ["logistic", "probit", "cloglog", "loglog"])


@pytest.fixture
def d(d):
    return d.assign(grade=br.cut(d["y"], [0, 40, 60, 100], labels=["low", "mid", "high"]))


@METHODS
def test_weights_are_counts(d, method):
    weighted = br.polr("grade ~ x + g", d, weights="w - 1", method=method)
    repeated = br.polr("grade ~ x + g", d.loc[d.index.repeat(d["w"] - 1)], method=method)
    assert_same_fit(weighted, repeated)
    pd.testing.assert_frame_equal(br.glance(weighted), br.glance(repeated))


@METHODS
@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (60, 1.7e9)])
def test_the_predictors_units_do_not_matter(d, method, scale, shift):
    plain, moved = (
        br.polr("grade ~ x", v, method=method) for v in (d, d.assign(x=d["x"] * scale + shift))
    )
    np.testing.assert_allclose(br.confint(moved) * scale, br.confint(plain), rtol=1e-6)
    np.testing.assert_allclose(br.fitted(moved), br.fitted(plain), rtol=1e-6)


def test_statsmodels_fits_it_and_holds_its_results(d, monkeypatch):
    calls, fit = [], OrderedModel.fit
    monkeypatch.setattr(
        OrderedModel, "fit", lambda *args, **kw: calls.append(1) or fit(*args, **kw)
    )
    m = br.polr("grade ~ x + k", d)
    assert len(calls) == 1
    theirs = OrderedModel(d["grade"].cat.codes, d[["x", "k"]], distr="logit").fit(
        method="newton", disp=0
    )
    assert list(m.results.params.index) == ["x", "k", "low/mid", "mid/high"]
    for name in ("params", "bse", "llf"):
        np.testing.assert_allclose(getattr(m.results, name), getattr(theirs, name), rtol=1e-4)


def test_new_rows_groups_resamples_and_pickles(d):
    m = br.polr("grade ~ scale(x) + offset(k/100)", d)
    new = br.predict(m, d.assign(x=d["x"].mask(d.index == 1)).head(3), type="probs")
    pd.testing.assert_frame_equal(new, br.fitted(m).head(3).drop(1).reindex(range(3)))
    assert br.augment(m, data=d.iloc[::-1])[".fitted"].equals(br.predict(m).iloc[::-1])
    assert list(br.augment(m, type_predict="probs"))[-1] == ".pred_high"
    assert repr(pickle.loads(pickle.dumps(m))) == repr(m)

    groups = br.polr("grade ~ x", d, by="flag")
    assert_same_fit(groups[True], br.polr("grade ~ x", d[d["flag"]]))
    assert list(br.tidy(groups)["coef.type"]) == ["coefficient", "scale", "scale"] * 2
    classes = br.augment(groups, newdata=d)[".fitted"]
    assert classes.equals(br.augment(groups)[".fitted"].sort_index())

    draws = br.bootstrap(br.polr("grade ~ x", d), 3, seed=5).replicates
    for rep, rows in enumerate(np.random.default_rng(5).integers(40, size=(3, 40))):
        fresh = br.tidy(br.polr("grade ~ x", d.iloc[rows])).set_index("term")["estimate"]
        pd.testing.assert_series_equal(draws.loc[rep], fresh, check_names=False)


def test_aliased_columns_unused_levels_and_no_intercept(d):
    expected = br.polr("grade ~ x + g", d)
    with warns("rank-deficient", "'I(2 * x)'"):
        assert_same_fit(br.polr("grade ~ x + I(2 * x) + g", d), expected)
    wider = d.assign(grade=d["grade"].cat.set_categories(["low", "never", "mid", "high"]))
    assert_same_fit(br.polr("grade ~ x + g", wider), expected)
    with warns("so one is assumed"):
        assert_same_fit(br.polr("grade ~ 0 + x", d), br.polr("grade ~ x", d))


@METHODS
def test_separated_classes_are_not_passed_off_as_a_fit(d, method):
    with warns("did not converge", "separate"):
        assert not br.polr("grade ~ y", d, method=method).converged
    with warns("did not converge", "separate"):
        br.polr("grade ~ x + I(y > 80)", d, method=method)


@pytest.mark.parametrize(
    ("formula", "fragments"),
    [
        ("w ~ x", ["must be a factor", "factor(w)"]),
        ("g ~ x", ["order of the classes", "levels = c(...)"]),
        ("factor(flag) ~ x", ["3 or more classes", "binomial"]),
    ],
)
def test_a_response_with_no_order_or_too_few_classes_is_refused(d, formula, fragments):
    with refuses(*fragments):
        br.polr(formula, d)


@pytest.mark.parametrize(
    "verb",
    [
        *(br.hatvalues, br.rstandard, br.rstudent, br.cooks_distance, br.dffits, br.dfbetas),
        *(br.influence_measures, br.residuals, br.sigma, br.boxcox, br.bptest, br.bgtest),
        *(
            br.diagnose,
            br.sensitivity,
            br.check_conditions,
            br.plot,
        ),
    ],
)
def test_a_verb_with_no_meaning_refuses_by_name(d, verb):
    with refuses(f"{verb.__name__}() is not supported for polr(), which has no"):
        verb(br.polr("grade ~ x + k", d))


def test_options_with_no_meaning_are_refused(d):
    m = br.polr("grade ~ x + k", d)
    with refuses("no standard errors or intervals"):
        br.predict(m, se_fit=True)
    with refuses("no leverages"):
        br.tidy(m, vcov="HC1")
    with refuses("different kinds", "probit polr()"):
        br.anova(m, br.update(m, method="probit"))
    with refuses("one polr() model", "type=2"):
        br.anova(m)
    with refuses("test='F' is not supported"):
        br.drop1(m, test="F")


def test_the_bootstrap_draws_the_cases_that_the_weights_count(d):
    counted, repeated = (
        br.polr("grade ~ x", d, weights="w"),
        br.polr("grade ~ x", d.loc[d.index.repeat(d["w"])]),
    )
    draws = (br.bootstrap(m, 5, seed=1).replicates for m in (counted, repeated))
    pd.testing.assert_frame_equal(*draws)
    for name in ("nobs", "bic", "llnull", "bse"):
        values = (getattr(pickle.loads(pickle.dumps(m.results)), name) for m in (counted, repeated))
        np.testing.assert_allclose(*values)


def test_a_resample_with_no_maximum_is_left_out(mtcars):
    with warns("could not estimate", "separated"):
        draws = br.bootstrap(br.polr("factor(gear) ~ wt + hp", mtcars), 300, 1).replicates
    assert draws["wt"].abs().max() < 100


def test_categories_with_no_order_of_their_own_are_refused(d):
    with refuses("order of the classes"):
        br.polr(
            "grade ~ x",
            pl.from_pandas(d).cast({"grade": pl.String}).cast({"grade": pl.Categorical}),
        )


def test_a_failed_group_keeps_the_kinds_of_its_terms(d):
    with warns("could not be fitted"):
        groups = br.polr("grade ~ x", d.assign(x=d["x"].mask(d["flag"])), by="flag")
    assert list(br.tidy(groups)["coef.type"]) == ["coefficient", "scale", "scale"] * 2
