"""Every class of results that we adapt: against its own values, and against R's counterpart."""

import functools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula

import broomish as br
from broomish.adapters.statsmodels.table import ADAPTERS
from tests.adapters.cases import CASES, REFERENCE, D, assert_as_r
from tests.reference.frames import decode
from tests.support import refuses

ENGINES = ["patsy", "formulaic"] if hasattr(statsmodels.formula, "options") else ["patsy"]
KEYS = ("component", "y.level", "term")
pytestmark = pytest.mark.filterwarnings("ignore:::statsmodels", "ignore:::tests")


@functools.cache
def fitted(name, engine, holed=False):
    with pytest.MonkeyPatch.context() as patch:
        if len(ENGINES) > 1:
            patch.setattr(statsmodels.formula.options, "formula_engine", engine)
        return CASES[name].fit(with_hole() if holed else D.copy())


def with_hole():
    return D.assign(x=D["x"].mask(D.index == 3))


def each(keep=lambda name, case: True):
    names = [name for name, case in CASES.items() if keep(name, case)]
    return lambda test: pytest.mark.parametrize("engine", ENGINES)(
        pytest.mark.parametrize("name", names)(test)
    )


def test_every_adapter_has_a_case():
    assert set(ADAPTERS) == {name.partition(",")[0] for name in CASES}


@each()
def test_the_estimates_and_errors_are_the_objects_own(name, engine):
    results, order = fitted(name, engine), CASES[name].order
    table = br.tidy(results, parametric=True) if order is None else br.tidy(results)
    order = slice(len(table)) if order is None else order
    params = np.ravel(results.params, "F")[order]
    np.testing.assert_array_equal(table["estimate"][: len(params)], params)
    np.testing.assert_array_equal(br.coef(results)[: len(params) - 1], params[:-1])
    for column, member in {"std.error": "bse", "statistic": "tvalues"}.items():
        if column in table:
            own = np.ravel(getattr(results, member), "F")[order]
            np.testing.assert_allclose(table[column][: len(own)], own, rtol=1e-10)
    if "std.error" in table:
        covariance, limits = br.vcov(results), br.confint(results)
        assert covariance.index.is_unique
        np.testing.assert_allclose(
            np.diag(covariance)[: len(params)] ** 0.5, table["std.error"][: len(params)]
        )
        np.testing.assert_allclose(
            limits.mean(axis=1), br.coef(results).where(limits["2.5 %"].notna()), atol=1e-12
        )
    assert len(br.glance(results)) == 1


@each(lambda name, case: name in REFERENCE["cases"])
def test_the_tables_are_brooms(name, engine):
    results, case, theirs = fitted(name, engine), CASES[name], REFERENCE["cases"][name]
    rules = case.lacks, case.own, case.tolerance
    assert_as_r(br.glance(results), theirs["glance"], *rules)
    if "tidy" in theirs:
        ours, expected = br.tidy(results, **case.options), decode(theirs["tidy"])
        # statsmodels' formulas put factors first, and it has a row for a count's dispersion.
        keys = [key for key in (*KEYS, "level") if key in expected]
        ours = (
            expected[keys].astype(str).merge(ours[ours["term"] != "alpha"], how="left")[list(ours)]
        )
        assert_as_r(ours, theirs["tidy"], *rules)
    if "augment" in theirs:
        results_only = [c for c in theirs["augment"]["columns"] if c["name"][0] == "."]
        expected = {**theirs["augment"], "columns": results_only}
        assert_as_r(br.augment(results).filter(regex=r"^\.").head(12), expected, *rules)


@each(lambda name, case: case.has_rows)
def test_rows_line_up_with_the_data(name, engine):
    case = CASES[name]
    results, data = fitted(name, engine, case.drops_rows), with_hole() if case.drops_rows else D
    rows = br.augment(results)
    assert list(rows.index) == list(data.dropna().index)
    for column in set(rows) & set(data):
        assert list(rows[column].astype(data[column].dtype)) == list(data[column][rows.index])
    expected = rows[".fitted"].reindex(data.index[::-1])
    pd.testing.assert_series_equal(br.augment(results, data=data[::-1])[".fitted"], expected)
    if case.has_new_rows:
        new = br.augment(results, newdata=data[9::-1])[".fitted"]
        pd.testing.assert_series_equal(new, expected[-10:])


@pytest.mark.parametrize(
    ("name", "call", "fragments"),
    [
        ("TruncatedLFPoisson", br.augment, ["augment() is not supported", "no predictions"]),
        ("ARIMA", lambda r: br.augment(r, newdata=D), ["get_forecast"]),
        ("PHReg, stratified", lambda r: br.augment(r, newdata=D), ["names for its strata"]),
        ("MixedLM, components", lambda r: br.augment(r, newdata=D), ["Leave 'id' out"]),
        ("MixedLM", lambda r: br.tidy(r, efects="fixed"), ["Did you mean 'effects'?"]),
        ("MixedLM", lambda r: br.augment(r, se_fit=True), ["no standard errors"]),
        ("OLS, penalised", br.confint, ["no standard errors"]),
        ("QuantReg", br.hatvalues, ["statsmodels' QuantReg", "no leverages"]),
        ("GEE", br.AIC, ["no likelihood"]),
        ("GLMGam", lambda r: br.augment(r, newdata={"g": "a", "x": 99}), ["fitted range"]),
    ],
)
def test_what_has_no_meaning_is_refused(name, call, fragments):
    with refuses(*fragments):
        call(fitted(name, "patsy"))


def test_importing_broomish_imports_no_model_of_statsmodels():
    code = "import sys, broomish; sys.exit('statsmodels.base.model' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
