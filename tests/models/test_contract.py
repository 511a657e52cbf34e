"""Every verb, over the awkward fits of all three models."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import broomish as br

pytestmark = pytest.mark.filterwarnings("ignore::broomish.BroomishWarning")

AWKWARD = {
    "plain": ("y ~ x + g", {}),
    "weights": ("y ~ x", {"weights": "w"}),
    "zero weights": ("y ~ x", {"weights": "w - 1"}),
    "offset": ("y ~ x + offset(w/10)", {"offset": "k/100"}),
    "aliased": ("y ~ x + I(2 * x) + g", {}),
    "saturated": ("y ~ x", {"subset": "1:2"}),
    "one residual df": ("y ~ x", {"subset": "1:3"}),
    "intercept only": ("y ~ 1", {}),
    "no intercept": ("y ~ 0 + g + x", {}),
    "no columns": ("y ~ 0", {}),
    "missing rows": ("y ~ holed", {}),
    "excluded rows": ("y ~ holed", {"na_action": "exclude", "weights": "w - 1"}),
    "leverage 1": ("y ~ x + alone", {}),
}
FITS = {
    "lm": br.lm,
    "rlm": lambda formula, d, **options: br.rlm(formula, d, psi="bisquare", **options),
    "glm": lambda formula, d, **options: br.glm(formula, br.Gamma("log"), d, **options),
}
# rlm refuses these, as MASS does.
CASES = [
    (f, a)
    for f in FITS
    for a in AWKWARD
    if f != "rlm" or a not in ("aliased", "saturated", "no columns")
]
GLOSSARY = Path(__file__).parents[2].joinpath("docs/api.md").read_text(encoding="utf-8")
DOCUMENTED = set(re.findall("`(.+?)`", GLOSSARY.partition("## Glossary")[2]))


@pytest.fixture
def data(d):
    return d.assign(holed=d["x"].mask(d.index % 9 == 4), alone=d.index == 6).set_axis(d.index + 10)


@pytest.fixture(params=CASES, ids=" ".join)
def model(request, data):
    formula, options = AWKWARD[request.param[1]]
    return FITS[request.param[0]](formula, data, **options)


def test_the_tidiers_agree_with_the_accessors(model, data):
    terms, whole, rows = br.tidy(model), br.glance(model), br.augment(model, se_fit=True)
    assert {type(terms), type(whole), type(rows)} == {pd.DataFrame}
    assert set(terms) | set(whole) | {name for name in rows if name[0] == "."} <= DOCUMENTED
    assert list(terms["term"]) == list(br.coef(model).index) == list(br.model_matrix(model))
    np.testing.assert_allclose(terms["std.error"] ** 2, np.diag(br.vcov(model)))
    assert whole[["nobs", "deviance"]].iloc[0].tolist() == [br.nobs(model), br.deviance(model)]
    assert list(br.confint(model).index) == list(terms["term"])
    assert rows.index.equals(br.fitted(model).index)
    np.testing.assert_allclose(rows[".resid"], br.residuals(model))
    assert rows[".hat"].sum() == pytest.approx(model.rank)
    assert not np.isinf(rows[[".sigma", ".cooksd", ".std.resid"]]).any(axis=None)

    with_data, as_new = br.augment(model, data=data), br.augment(model, newdata=data, se_fit=True)
    pd.testing.assert_frame_equal(with_data[list(data)], data)
    pd.testing.assert_series_equal(
        with_data[".fitted"].dropna(), rows[".fitted"].dropna(), check_index_type=False
    )
    for name in (".fitted", ".se.fit"):
        np.testing.assert_allclose(as_new.loc[rows.index, name], rows[name], atol=1e-12)


def test_influence_has_the_same_rows_throughout(model):
    measures = (
        br.rstandard,
        br.rstudent,
        br.cooks_distance,
        br.dffits,
        br.covratio,
        br.dfbeta,
        br.dfbetas,
    )
    assert all(measure(model).index.equals(br.hatvalues(model).index) for measure in measures)


def test_it_prints_and_refits(model):
    assert "Call:" in repr(model) == str(model)
    assert "Call:" in str(model.summary())
    assert repr(model.update()) == repr(model)
    assert model.pipe(br.nobs) == model.nobs


def test_results_are_statsmodels_own_for_the_same_fit(model):
    if model.rank == 0 or model.nobs == model.rank:
        return
    results, table = model.results, br.tidy(model).dropna(subset="estimate")
    assert type(results).__module__.startswith("statsmodels.")
    assert list(results.params.index) == list(table["term"])
    np.testing.assert_allclose(results.params, table["estimate"])
    np.testing.assert_allclose(results.bse, table["std.error"])
    if model.nobs >= 8:
        assert "coef" in str(results.summary())


@pytest.mark.parametrize(
    "verb",
    [
        *(br.anova, br.drop1, br.step, br.vif, br.boxcox, br.bptest, br.bgtest, br.diagnose),
        *(br.sensitivity, br.check_conditions, br.influence_measures, br.plot_fit),
        lambda m: br.anova(m, type=2),
        lambda m: br.anova(m, type=3),
        lambda m: br.anova(m, br.update(m, ". ~ . + k")),
        lambda m: br.add1(m, "~ . + k", test="F"),
        lambda m: br.tidy(m, vcov="HC3"),
        lambda m: br.bootstrap(m, 5, seed=1),
        lambda m: br.permutation_test(m, "x", 5, seed=1),
        lambda m: br.plot(m, range(1, 7)),
    ],
)
def test_other_verbs_answer_or_refuse_by_name(model, verb):
    """Any other exception, or any warning from NumPy on the way, fails."""
    try:
        answer = repr(verb(model))
    except br.BroomishError as error:
        answer = str(error)
    assert len(answer) > 20
