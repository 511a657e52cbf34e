"""The plots that courses draw. Their numbers are compared with R's in reference/examples."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib import pyplot
from matplotlib.text import Text

import broomish as br
from tests.plots.test_plots import AWKWARD
from tests.reference.calls import Drawn
from tests.support import refuses, warns


def test_lines_go_on_the_current_axes_and_keep_its_limits(mtcars):
    pyplot.scatter(mtcars["wt"], mtcars["mpg"])
    limits = pyplot.axis()
    figure = br.abline(br.lm("mpg ~ wt", mtcars), h=[0, 99], v=-5, col=["red3", 4], lty=2, lwd=2)
    figure.canvas.draw()
    assert pyplot.axis() == limits
    assert [line.get_color() for line in pyplot.gca().lines] == ["red", "red", "#2297E6", "red"]


def test_a_line_from_any_source(mtcars):
    coefficients = br.coef(model := br.lm("mpg ~ wt", mtcars))
    sources = [(model,), (coefficients,), tuple(coefficients), (smf.ols("mpg ~ wt", mtcars).fit(),)]
    for arguments in sources:
        line = Drawn(br.abline(*arguments, ax=br.plot(mtcars["wt"], mtcars["mpg"]))).slopes
        np.testing.assert_allclose(line, coefficients)
    flat = Drawn(br.abline(br.lm("mpg ~ 1", mtcars), ax=br.plot("mpg ~ wt", mtcars))).slopes
    assert flat == pytest.approx([mtcars["mpg"].mean(), 0])
    quantiles = br.rq("mpg ~ wt", [0.2, 0.9], mtcars)
    lines = Drawn(br.abline(quantiles, ax=br.plot("mpg ~ wt", mtcars))).slopes
    np.testing.assert_allclose(lines, br.coef(quantiles).to_numpy().T.ravel())
    with warns("leaves out 'hp'"):
        br.abline(br.lm("mpg ~ wt + hp", mtcars))


@pytest.mark.parametrize("unit", ["D", "h"])
def test_a_line_over_time_passes_through_the_fitted_values(d, unit):
    d["when"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(d["k"], unit)
    model = br.lm("y ~ when", d)
    shown = Drawn(br.abline(model, ax=br.plot("y ~ when", d)))
    along = np.polyval(shown.slopes[::-1], shown.points[0][:, 0])
    np.testing.assert_allclose(along, br.fitted(model), rtol=1e-6)


def test_rs_titles_and_labels(mtcars):
    model = br.lm("mpg ~ wt", mtcars.reset_index(names="car"), subset="cyl > 4")
    figure = br.plot(model, [1, 2], 1, caption=["A", "B"], main="M", xlab="X", labels_id="car")
    assert [(ax.get_title(), ax.get_xlabel()) for ax in figure.axes] == [("A", "X"), ("B", "X")]
    assert (figure.get_suptitle(), Drawn(figure).labels) == ("M", ["Chrysler Imperial"])
    for labels in (list(mtcars.index), model.data["car"][::-1]):
        assert Drawn(br.plot(model, 1, 1, labels_id=labels)).labels == ["Chrysler Imperial"]
    assert len(Drawn(br.plot(model, 3, 0, add_smooth=False)).lines) == 0


@pytest.mark.parametrize("size", [8, 10, 16])
def test_the_panels_texts_fit_the_figure(mtcars, size):
    with matplotlib.rc_context({"font.size": size}):
        figure = br.plot(br.lm("I(mpg * -12345) ~ wt", mtcars), id_n=0)
        figure.canvas.draw()
    boxes = [ax.get_tightbbox() for ax in figure.axes] + [figure.texts[0].get_window_extent()]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_mixed_model_has_its_residuals_drawn(mtcars):
    model = br.lmer("mpg ~ wt + (1 | cyl)", mtcars)
    np.testing.assert_allclose(
        Drawn(br.plot(model)).points[0].T, [br.fitted(model), br.resid(model)]
    )


def test_effects_of_classes_and_of_chosen_values(mtcars):
    model = br.polr("factor(gear) ~ wt + hp", mtcars)
    lines = Drawn(br.plot_fit(model, x="wt")).lines
    new = {"wt": lines[0][:, 0], "hp": mtcars["hp"].mean()}
    np.testing.assert_allclose(np.array(lines)[:, :, 1].T, br.predict(model, new, type="probs"))
    model = br.lm("mpg ~ wt * hp", mtcars)
    for hp, line in zip(
        (80, 200), Drawn(br.plot_fit(model, x="wt", at={"hp": [80, 200]})).lines, strict=True
    ):
        np.testing.assert_allclose(line[:, 1], br.predict(model, {"wt": line[:, 0], "hp": hp}))


def test_effects_of_statsmodels_and_of_steps(mtcars):
    theirs, ours = (
        smf.ols("mpg ~ wt + C(cyl)", mtcars).fit(),
        br.lm("mpg ~ wt + factor(cyl)", mtcars),
    )
    np.testing.assert_allclose(*(Drawn(br.plot_fit(m, x="cyl")).segments for m in (theirs, ours)))
    steps = br.lm("mpg ~ cut(wt, 3)", mtcars)
    (line,) = Drawn(br.plot_fit(steps)).lines
    np.testing.assert_allclose(np.interp(mtcars["wt"], *line.T), br.fitted(steps))


def test_a_factor_is_coloured_by_what_it_interacts_with(d):
    figure = br.plot_fit(model := br.lm("y ~ g * flag + factor(w) + x", d), x="g")
    means = br.emmeans(model, "~ g | flag")["emmean"]
    np.testing.assert_allclose(np.vstack(Drawn(figure).lines)[:, 1], means)
    assert "averaged over 'w'" in " ".join(figure.axes[0].get_title().split())


def test_names_are_drawn_as_typed(d):
    d = d.assign(g=np.resize(AWKWARD, 40)).rename(columns={"y": r"$\bad{$"})
    d, y = d.set_axis(d["g"].to_numpy()), r"$\bad{$"
    model = br.aov("`$\\\\bad{$` ~ g", d)
    titles = dict.fromkeys(("main", "xlab", "ylab"), y)
    figures = [
        *(br.plot(own) for own in (br.TukeyHSD(model), br.emmeans(model, "g"))),
        *(draw(model) for draw in (br.termplot, br.plot_fit, br.qqPlot)),
        *(draw(d[y], **titles) for draw in (br.qqnorm, br.halfnorm, br.qqPlot, br.plot)),
        br.interaction_plot(d["g"], d["g"], d[y]),
        br.plot(d["g"], d[y]),
    ]
    for figure in figures:
        figure.canvas.draw()  # would fail on the bad TeX
        assert not any(matplotlib.cbook.is_math_text(t.get_text()) for t in figure.findobj(Text))


def test_refusals(d):
    model, many = br.lm("y ~ x + g", d), pd.Series(np.arange(400.0))
    for cause, draw in {
        "none is open": lambda: br.abline(h=0),
        "takes one model": br.abline,
        "two numbers": lambda: br.abline(1),
        "no intercept and slope": lambda: br.abline(br.polr("factor(w) ~ x", d)),
        "no least-squares fit": lambda: br.qqPlot(br.glm("flag ~ x", "binomial", d)),
        "'df'": lambda: br.qqPlot(d["x"], "t"),
        "3 or more values": lambda: br.qqPlot([1, 2]),
        "must be one colour": lambda: br.qqnorm(d["x"], col="rouge"),
        "one label for each": lambda: br.plot(model, labels_id=["a"]),
        "of two variables": lambda: br.plot("y ~ x + k", d),
        "colours can tell apart": lambda: br.interaction_plot(d["g"], d["k"], d["y"]),
        "limit of 300": lambda: br.interaction_plot(many, many > 5, many),
        "Name that in by=": lambda: br.plot_fit(model, "prediction", by=[]),
        "no term of one variable": lambda: br.termplot(br.lm("y ~ 1", d)),
    }.items():
        with refuses(cause):
            draw()
    assert pyplot.get_fignums() == []


def test_lines_and_points_join_a_plot_of_two_columns(mtcars):
    figure, smooth = br.plot(mtcars[["wt", "mpg"]]), br.lowess(mtcars["wt"], mtcars["mpg"])
    assert br.lines(smooth, col="blue") is br.points([2, 3], [20, 30]) is figure
    np.testing.assert_array_equal(Drawn(figure).lines[0], smooth)
    assert Drawn(figure).points[1].tolist() == [[2, 20], [3, 30]]


def test_random_effects_are_drawn_in_order_with_their_intervals(mtcars):
    model = br.lmer("mpg ~ wt + (1 | cyl)", mtcars)
    table = br.tidy(model, effects="ran_vals", conf_int=True).sort_values("estimate")
    ends = np.array(Drawn(br.plot(br.ranef(model))).segments[0])[:, :, 0]
    np.testing.assert_allclose(ends, table[["conf.low", "conf.high"]], atol=1e-4)


def test_lines_over_a_range_and_bars_of_a_factor(d):
    shown = Drawn(br.plot(range(1, 4), [2, 3, 1], type="l"))
    assert (shown.lines[0].tolist(), shown.points) == ([[1, 2], [2, 3], [3, 1]], [])
    heights = [bar.get_height() for bar in br.plot(d["g"]).axes[0].patches]
    assert heights == d["g"].value_counts()[["a", "B", "c"]].tolist()
    with refuses("add each group with points()"):
        br.plot("y ~ x", d, col=d["g"])


def test_the_classes_of_a_multinomial_are_named():
    (ax,) = br.plot_fit(br.multinom("Species ~ Sepal.Width", br.data("iris"))).axes
    assert (ax.get_title(), ax.get_ylabel(), len(ax.lines)) == ("", "Probability of Species", 3)
