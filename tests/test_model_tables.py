"""modelsummary, modelplot and ModernDive's frames."""

import numpy as np
import pytest

import broomish as br
from tests.support import refuses, warns

CARS = br.data("mtcars")
M = br.lm("mpg ~ wt", CARS)


def test_names_are_escaped_in_each_markup():
    name = "<b>$_|"
    table = br.modelsummary({name: M}, coef_rename={"wt": name}, title=name, notes=name)
    assert table.to_html().count("&lt;b&gt;$_|") == 4
    assert table.to_markdown().count(r"&lt;b&gt;\$\_\|") == 4
    assert table.to_latex().count(r"\textless{}b\textgreater{}\$\_\textbar{}") == 4


def test_each_model_has_its_own_covariance():
    cells = br.modelsummary([M, M], vcov=[None, "HC3"]).table
    assert list(cells.iloc[3]) == ["", "(0.559)", "(0.738)"]
    assert cells.iloc[-2:].to_numpy().tolist() == [["F", "91.375", ""], ["Std.Errors", "", "HC3"]]


def test_random_effects_keep_their_groups():
    with warns("no p-values", "(2)"):
        table = br.modelsummary([M, br.lmer("mpg ~ wt + (1 | cyl)", CARS)], stars=True).table
    assert "sd__(Intercept) (cyl)" in list(table[""])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stars": {"*": 5}}, "stars must be"),
        ({"vcov": ["HC3", "HC1"]}, "one for each model"),
        ({"coef_omit": "("}, "regular expression"),
        ({"coef_map": ["weight"]}, "No coefficient is left"),
        ({"coef_rename": {"wt": "(Intercept)"}}, "several rows named"),
        ({"gof_map": ["r2"]}, "glance() does not give"),
    ],
)
def test_bad_options_are_refused(options, message):
    with refuses(message):
        br.modelsummary(M, **options)


def test_unsuitable_models_are_refused():
    with refuses("no term and estimate"):
        br.modelsummary(br.aov("mpg ~ wt", CARS))
    with refuses("are for lm()"):
        br.get_regression_table(br.glm("am ~ wt", "binomial", CARS))


def test_plot_draws_the_intervals():
    segments = br.modelplot(M, conf_level=0.9).axes[0].collections[0].get_segments()
    np.testing.assert_allclose(np.array(segments)[:, :, 0], br.confint(M, level=0.9))


def test_identifiers_skip_the_rows_left_out():
    model = br.lm("Ozone ~ Wind", br.data("airquality"))
    assert list(br.get_regression_points(model, ID="Day")["Day"][:6]) == [1, 2, 3, 4, 6, 7]
