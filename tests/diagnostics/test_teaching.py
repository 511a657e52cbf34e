import numpy as np
import pandas as pd
import pytest
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.diagnostic import linear_reset

import broomish as br
from tests.support import refuses, warns


@pytest.mark.parametrize(("hat", "cutoff"), [("3p/n", 9 / 32), ("4/n", 4 / 32), (0.2, 0.2)])
def test_diagnose_is_augment_with_cutoffs(mtcars, hat, cutoff):
    model = br.lm("mpg ~ wt + hp", mtcars)
    rows, flagged = br.augment(model), br.diagnose(model, 2, hat, "4/n")
    expected = pd.DataFrame(
        {
            ".outlier": rows[".std.resid"].abs() > 2,
            ".leverage": rows[".hat"] > cutoff,
            ".influential": rows[".cooksd"] > 4 / 32,
        }
    )
    pd.testing.assert_frame_equal(flagged[list(expected)], expected[expected.any(axis=1)])
    pd.testing.assert_frame_equal(flagged[list(mtcars)], mtcars.loc[flagged.index])
    with refuses("only n and p"):
        br.diagnose(model, hat="2k/n")


def test_sensitivity_is_a_refit_without_the_rows():
    air = br.data("airquality")
    model = br.lm("Ozone ~ Wind", air, subset="Month > 5")
    for drop, rows in ((None, br.diagnose(model).index), ([62, 117], [62, 117])):
        table, refit = br.sensitivity(model, drop), br.update(model, data=air.drop(rows))
        np.testing.assert_allclose(table["estimate"], br.coef(model))
        np.testing.assert_allclose(table["std.error.without"], br.tidy(refit)["std.error"])
        np.testing.assert_allclose(table["change"], br.coef(refit) - br.coef(model))
    with refuses("999"):
        br.sensitivity(model, [999])


def test_sensitivity_does_not_compare_across_a_lost_reference_level(d):
    model = br.lm("y ~ g", d)
    assert br.sensitivity(model, d.index[d["g"] == "c"])["change"].isna().tolist() == [
        False,
        False,
        True,
    ]
    with warns("whole level of 'g'"):
        assert br.sensitivity(model, d.index[d["g"] == "a"])["change"].isna().all()


@pytest.mark.parametrize(
    "broken", [None, "Linearity", "Independence", "Normality", "Equal variance"]
)
def test_each_condition_finds_its_own_fault(broken):
    rng = np.random.default_rng(3)
    x, noise = rng.uniform(1, 5, 300), rng.normal(size=300)
    noise = {
        "Linearity": noise + (x - 3) ** 2,
        "Independence": noise + np.roll(noise, 1),
        "Normality": np.exp(noise),
        "Equal variance": noise * x,
    }.get(broken, noise)
    table = br.tidy(br.check_conditions(br.lm("y ~ x", {"x": x, "y": 3 * x + noise}))).set_index(
        "condition"
    )
    assert table["p.value"].idxmin() == broken if broken else table["p.value"].min() > 0.05 / 4
    assert "how the data was collected" in table.loc["Independence", "note"]


def test_the_linearity_test_is_ramseys(mtcars):
    model = br.lm("mpg ~ wt + hp", mtcars)
    arrays = OLS(mtcars["mpg"].to_numpy(), br.model_matrix(model).to_numpy()).fit()
    theirs = linear_reset(arrays, 3, use_f=True).pvalue
    assert br.tidy(br.check_conditions(model))["p.value"][0] == pytest.approx(theirs)


def test_the_ladder_says_which_powers_are_ruled_out():
    def allowed(values):
        table = br.ladder(values)
        assert table["note"].eq("").equals(table["skewness"].notna())
        return table.loc[table["note"] == "", "power"].tolist()

    assert allowed([1, 2, 5, np.nan]) == [-3, -2, -1, -0.5, 0, 0.5, 1, 2, 3]
    assert allowed([0, 2, 5]) == [0.5, 1, 2, 3]
    assert allowed([-1, 2, 5]) == [1, 3]
    assert br.ladder(np.exp([1, 2, 3, 4, 5]))["skewness"][4] == pytest.approx(0)


def test_weighted_tests_are_those_of_the_rescaled_model(d):
    weighted = br.lm("y ~ x", d, weights="w")
    rescaled = br.lm("I(y * sqrt(w)) ~ 0 + sqrt(w) + I(x * sqrt(w))", d)
    assert br.bgtest(weighted).p_value == pytest.approx(br.bgtest(rescaled).p_value)
    profile = br.boxcox(weighted, [0.5, 1])
    half = br.deviance(br.lm("I(2 * sqrt(y * exp(mean(log(y))))) ~ x", d, weights="w"))
    assert profile.y[1] - profile.y[0] == pytest.approx(20 * np.log(half / br.deviance(weighted)))
