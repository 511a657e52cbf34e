import itertools

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Annotation, Text

import broomish as br
from broomish.plots.panels import Panels, cooks_contour
from tests.support import refuses

AWKWARD = ["<b>", "a|b", "$x_1$", r"$\bad{$", "_hidden"]


def test_a_plot_returns_its_figure_and_changes_no_style(mtcars):
    before, model = dict(matplotlib.rcParams), br.rlm("mpg ~ wt", mtcars)
    figure = br.plot(model)
    assert isinstance(figure, Figure)
    assert len(figure.axes) == 4
    assert dict(matplotlib.rcParams) == before


def test_drawing_into_the_users_axes_opens_no_figure(mtcars):
    model, (figure, axes) = br.lm("mpg ~ wt", mtcars), pyplot.subplots(1, 3)
    assert br.plot(model, [1, 2], ax=axes[:2]) is br.plot_fit(model, ax=axes[2]) is figure
    assert all(ax.collections for ax in axes)
    assert len(pyplot.get_fignums()) == 1
    with refuses("4 matplotlib Axes"):
        br.plot(model, ax=axes)


def test_shared_axes_show_the_points_of_both_models(mtcars):
    _, axes = pyplot.subplots(1, 2, sharey=True)
    for ax, response in zip(axes, ("mpg", "hp")):
        br.plot(br.lm(f"{response} ~ wt", mtcars), 1, ax=ax)
    assert axes[0].get_ylim()[1] > br.resid(br.lm("hp ~ wt", mtcars)).max()


def test_labels_of_coinciding_points_do_not_overlap(mtcars):
    mtcars.iloc[:4] = mtcars.iloc[0].to_numpy()
    mtcars.iloc[:4, 0] = 60
    figure = br.plot(br.lm("mpg ~ wt", mtcars), range(1, 7), id_n=5)
    figure.canvas.draw()
    for ax in figure.axes:
        boxes = [Text.get_window_extent(text) for text in ax.texts if isinstance(text, Annotation)]
        assert len(boxes) == 5
        assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_guides_are_where_the_mathematics_puts_them(mtcars):
    model = br.lm("mpg ~ wt + hp", mtcars)
    contour = cooks_contour(br.hatvalues(model), br.cooks_distance(model), 3)
    np.testing.assert_allclose(contour, br.rstandard(model).abs())
    intercept, slope = Panels(model).quantiles().reference
    quartiles = br.rstandard(model).quantile([0.25, 0.75])
    np.testing.assert_allclose(intercept + slope * br.qnorm([0.25, 0.75]), quartiles)


def test_many_rows_are_thinned_but_keep_their_extremes():
    d = pd.DataFrame(np.random.default_rng(0).normal(size=(200_000, 2)), columns=["x", "y"])
    strays = np.arange(10) * 1000
    d.loc[strays, "y"] = np.arange(10, 20)
    model = br.lm("y ~ x", d)
    points = br.plot(model, 1).axes[0].collections[0].get_offsets()
    assert len(points) < 30_000
    assert np.isin(br.resid(model)[strays], points[:, 1]).all()


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ poly(x, 3)",
        "log(y) ~ log(x)",
        "y ~ I((x - mean(x))^2)",
        "y ~ I(scale(x)^3)",
        "y ~ ns(x, 3)",
    ],
)
def test_the_curve_passes_through_the_fitted_values(d, formula):
    model = br.lm(formula, d)
    curve = br.plot_fit(model).axes[0].lines[0].get_data()
    np.testing.assert_allclose(np.interp(d["x"], *curve), br.fitted(model), rtol=2e-3)


def test_each_level_has_its_curve_and_a_glm_its_band_on_the_response_scale(d):
    model = br.glm("flag ~ x * factor(w)", "binomial", d)
    (ax,) = br.plot_fit(model, level=0.8).axes
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["1", "2", "3"]
    for w, line, band in zip((1, 2, 3), ax.lines, ax.collections[3:], strict=True):
        expected = br.predict(
            model, {"x": line.get_xdata(), "w": w}, "confidence", 0.8, type="response"
        )
        np.testing.assert_allclose(line.get_ydata(), expected["fit"])
        assert band.get_paths()[0].vertices[:, 1].max() == pytest.approx(expected["upr"].max())


def test_several_measurements_need_a_choice(d):
    model = br.lm("y ~ x + k", d)
    with refuses("'x', 'k'", "x="):
        br.plot_fit(model)
    assert f"k = {d['k'].mean():.4g}" in br.plot_fit(model, x="x").axes[0].get_title()


def test_names_and_levels_are_drawn_as_typed(d):
    d = (
        d.assign(g=np.resize(AWKWARD, 40))
        .rename(columns={"x": "$x_1$"})
        .set_axis(np.resize(AWKWARD, 40))
    )
    model = br.lm("y ~ `$x_1$` + g", d)
    resamples = (
        br.bootstrap(br.lm("y ~ `$x_1$`", d), 20, 1),
        br.permutation_test(model, "`$x_1$`", 20, 1),
    )
    figures = [
        br.plot(model, id_n=8),
        br.plot_fit(model),
        br.gladder(d["$x_1$"]),
        *map(br.plot, resamples),
    ]
    for figure in figures:
        figure.canvas.draw()  # would fail on the bad TeX
        texts = [text.get_text() for text in figure.findobj(Text)]
        assert any(r"\$x_1\$" in text for text in texts)
        assert not any(matplotlib.cbook.is_math_text(text) for text in texts)
    assert "_hidden" in [text.get_text() for text in figures[1].axes[0].get_legend().get_texts()]


def test_teaching_plots(mtcars):
    model = br.lm("mpg ~ wt", mtcars)
    notes = [text.get_text() for ax in br.gladder(mtcars["am"]).axes for text in ax.texts]
    assert notes == ["ruled out by zeros"] * 5
    profile = br.boxcox(model)
    powers, likelihoods = br.plot(profile).axes[0].lines[0].get_data()
    np.testing.assert_allclose(np.interp(profile.x, powers, likelihoods), profile.y)
    checks = br.check_conditions(model)
    assert [ax.get_title()[:5] for ax in br.plot(checks).axes] == [
        "Linea",
        "Indep",
        "Norma",
        "Equal",
    ]
    assert "<img" in checks._repr_html_()
