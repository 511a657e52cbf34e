"""What car's regression plots refuse, and how they treat awkward models."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.text import Text

import broomish as br
from tests.plots.test_plots import AWKWARD
from tests.reference.calls import Drawn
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
    with refuses("lacks these terms"):
        br.avPlots(br.lm("y ~ a", data), "~ b")
    with refuses("rlm()", "degrees of freedom"):
        br.avPlots(br.rlm("y ~ a + b", data))


def test_a_quasi_familys_test_allows_for_its_dispersion(data):
    small = br.glm("exp(y) ~ a", "quasipoisson", data)
    drop = br.deviance(small) - br.deviance(br.update(small, ". ~ . + I(a^2)"))
    test = br.residualPlots(small, plot=False).loc["a", "Test stat"]
    assert test == pytest.approx(drop / small.dispersion, rel=1e-6)


def test_statsmodels_results_are_drawn_like_ours(data):
    ours, theirs = br.lm("y ~ a + b", data), smf.ols("y ~ a + b", data).fit()
    for draw in (br.avPlots, br.influencePlot):
        np.testing.assert_allclose(*(Drawn(draw(model)).points[-1] for model in (ours, theirs)))


def test_awkward_names_and_rows_of_no_weight(data):
    data = data.assign(g=np.resize(AWKWARD, 30), w=np.arange(30) % 7).rename(columns={"a": "$a$"})
    model = br.lm("y ~ `$a$` + g", data.set_axis(data["g"].to_numpy()), weights="w")
    for draw in (br.avPlots, br.crPlots, br.residualPlots, br.influencePlot, br.confidenceEllipse):
        (figure := draw(model)).canvas.draw()  # would fail on the bad TeX
        assert not any(matplotlib.cbook.is_math_text(t.get_text()) for t in figure.findobj(Text))
    assert len(Drawn(br.crPlots(model)).points[0]) == br.nobs(model)
