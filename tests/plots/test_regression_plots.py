"""What car's regression plots refuse, and how they treat awkward models."""

import numpy as np
import pandas as pd
import pytest

import broomish as br
from tests.support import refuses


@pytest.fixture
def data():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=["y", "a", "b"])


def test_curvature_is_the_test_of_an_added_square_despite_missing_rows_and_aliasing(data):
    data.loc[3, "a"] = np.nan
    table = br.residualPlots(br.lm("y ~ a + I(2 * a) + b", data), plot=False)
    refit = br.tidy(br.lm("y ~ a + b + I(b^2)", data))
    assert table.loc["b", "Test stat"] == pytest.approx(refit["statistic"].iloc[-1])


def test_a_predictor_of_two_values_has_no_curvature(data):
    table = br.residualPlots(br.lm("y ~ a + b", data.assign(b=[0, 1] * 15)), plot=False)
    assert np.isnan(table.loc["b", "Test stat"])


def test_refusals(data):
    with refuses("no interactions"):
        br.crPlots(br.lm("y ~ a * b", data))
    with refuses("aliased"):
        br.avPlot(br.lm("y ~ a + c", data.assign(c=data.a)), "c")
    with refuses("two coefficients"):
        br.confidenceEllipse(br.lm("y ~ a + b", data), ["a"])
    with refuses("least-squares"):
        br.residualPlots(br.glm("I(y > 0) ~ a", family="binomial", data=data))
    with refuses("rlm()", "degrees of freedom"):
        br.confidenceEllipse(br.rlm("y ~ a + b", data))
