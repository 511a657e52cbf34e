"""modelsummary, modelplot and ModernDive's frames."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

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
    with refuses("get_regression_table() is not supported for", "as lm() has"):
        br.get_regression_table(br.glm("am ~ wt", "binomial", CARS))


def test_plot_draws_the_intervals():
    segments = br.modelplot(M, conf_level=0.9).axes[0].collections[0].get_segments()
    np.testing.assert_allclose(np.array(segments)[:, :, 0], br.confint(M, level=0.9))


def test_identifiers_skip_the_rows_left_out():
    model = br.lm("Ozone ~ Wind", br.data("airquality"))
    assert list(br.get_regression_points(model, ID="Day")["Day"][:6]) == [1, 2, 3, 4, 6, 7]


def test_frames_agree_with_moderndives_python_companion():
    model = br.lm("mpg ~ wt * cyl", CARS.astype({"cyl": int}).astype({"cyl": str}))
    assert br.get_regression_table(model).to_dict("records")[4] == {
        **{"term": "wt:cyl: 6", "estimate": 2.867, "std_error": 3.117, "statistic": 0.92},
        **{"p_value": 0.366, "lower_ci": -3.541, "upper_ci": 9.275},
    }
    points = br.get_regression_points(model)
    assert list(points) == ["ID", "mpg", "wt", "cyl", "mpg_hat", "residual"]
    assert list(points.iloc[0]) == [1, 21, 2.62, "6", 21.125, -0.125]
    fit = br.get_regression_summaries(model)
    assert list(fit.iloc[0]) == [0.862, 0.835, 4.872, 2.207, 2.449, 32.362, 0, 5, 32]


def test_new_rows_keep_their_untransformed_predictors():
    points = br.get_regression_points(br.lm("mpg ~ log(wt)", CARS), newdata={"wt": [1.0]})
    assert points.to_dict("records") == [{"ID": 1, "wt": 1, "mpg_hat": 39.257}]


@pytest.mark.parametrize(
    "fit",
    [
        lambda d: br.polr("factor(gear) ~ wt", d),
        lambda d: br.rlm("mpg ~ wt", d),
        lambda d: br.gls("mpg ~ wt", d, br.corAR1()),
        lambda d: smf.logit("am ~ wt", d).fit(disp=False),
    ],
)
def test_any_models_cells_are_those_of_its_tidiers(mtcars, fit):
    model = fit(mtcars)
    cells = br.modelsummary(model).table.iloc[:, -1].tolist()
    row = br.tidy(model).set_index("term").loc["wt"]
    assert cells[cells.index(f"{row['estimate']:.3f}") + 1] == f"({row['std.error']:.3f})"
    assert f"{br.glance(model)['AIC'].item():.1f}" in cells


def test_a_type_of_the_users_own_needs_only_its_tidiers():
    class Mine:
        pass

    br.tidy.register(
        Mine, lambda x: pd.DataFrame({"term": ["a"], "estimate": 2.0, "std.error": 0.5})
    )
    br.glance.register(Mine, lambda x: pd.DataFrame({"nobs": [7]}))
    assert br.modelsummary(Mine()).table.iloc[:, -1].tolist() == ["2.000", "(0.500)", "7"]


def test_covariances_by_modelsummarys_names():
    cells = br.modelsummary([M, M], vcov=["robust", "~ cyl"], stars=True)
    errors = [np.sqrt(own.iloc[1, 1]) for own in (br.vcovHC(M), br.vcovCL(M, cluster="~ cyl"))]
    assert list(cells.table.iloc[3])[1:] == [f"({error:.3f})" for error in errors]
    assert "37.285***|" in cells.to_markdown()


def test_a_quantile_fit_says_how_to_get_its_errors():
    model = br.rq("mpg ~ wt", 0.6, CARS)
    with warns("no standard errors", "vcov='nid'"):
        br.modelsummary(model)
    error = br.tidy(model, se_type="nid")["std.error"][1]
    assert br.modelsummary(model, vcov="nid").table.iloc[3, 1] == f"({error:.3f})"
