"""Every verb, over the awkward fits of all three models.

A verb must give the right answer for every fit, unless REFUSALS says how it must refuse.
"""

import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import broomish as br
from tests.support import refuses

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
    f"{f}, {a}"
    for f in FITS
    for a in AWKWARD
    if f != "rlm" or a not in ("aliased", "saturated", "no columns")
]
GLOSSARY = Path(__file__).parents[2].joinpath("docs/api.md").read_text(encoding="utf-8")
DOCUMENTED = set(re.findall("`(.+?)`", GLOSSARY.partition("## Glossary")[2]))


# Each key is a model, an awkward fit, or both. The most specific one applies.
NOT_RLM = {"rlm": "is not supported for rlm(), which has no"}
ONLY_LM = {**NOT_RLM, "glm": "is not supported for glm(), which has no least-squares fit"}
NO_TEST = {"saturated": "No degrees of freedom are left"}
NO_PREDICTOR = ("intercept only", "no columns")
SEVERAL_TERMS = ("plain", "aliased", "no intercept", "leverage 1")
REFUSALS = {
    "anova": NOT_RLM,
    "anova, type 2": NOT_RLM | NO_TEST,
    "anova, type 3": NOT_RLM | NO_TEST | {"lm, aliased": "undefined when coefficients are aliased"},
    "anova of two": NOT_RLM,
    "drop1": NOT_RLM,
    "add1": NOT_RLM,
    "step": NOT_RLM | {"saturated": "needs a finite AIC"},
    "vif": {name: "two or more terms" for name in AWKWARD if name not in SEVERAL_TERMS}
    | {"aliased": "aliased coefficients: 'I(2 * x)'"},
    "boxcox": ONLY_LM | {"offset": "no offset", "saturated": "residual degrees of freedom"},
    "bptest": ONLY_LM | {"saturated": "perfect"} | dict.fromkeys(NO_PREDICTOR, "and a predictor"),
    "bgtest": ONLY_LM | {"saturated": "perfect", "one residual df": "order must be below the 1"},
    "check_conditions": ONLY_LM | dict.fromkeys(["saturated", "one residual df"], "three or more"),
    "diagnose": {},
    "sensitivity": {"rlm, one residual df": "more rows than coefficients"},
    "influence_measures": NOT_RLM,
    "HC3": {},
    "bootstrap": {},
    "permutation_test": ONLY_LM
    | {"saturated": "perfect fit"}
    | dict.fromkeys(NO_PREDICTOR, "not a term that can be shuffled"),
    "plot": {},
    "plot_fit": dict.fromkeys(NO_PREDICTOR, "one predictor, not 0"),
}
POWERS = [-1, 0, 0.5, 1]
VERBS = {
    "anova": br.anova,
    "anova, type 2": lambda m: br.anova(m, type=2),
    "anova, type 3": lambda m: br.anova(m, type=3),
    "anova of two": lambda m: br.anova(m, br.update(m, ". ~ . + k") if m.df_residual > 1 else m),
    "drop1": br.drop1,
    "add1": lambda m: br.add1(m, "~ . + k"),
    "step": lambda m: br.step(m, trace=False),
    "vif": br.vif,
    "boxcox": lambda m: br.boxcox(m, POWERS),
    "bptest": br.bptest,
    "bgtest": br.bgtest,
    "check_conditions": br.check_conditions,
    "diagnose": lambda m: br.diagnose(m, std_resid=0.2, hat="2p/n", cooksd=0.1),
    "sensitivity": lambda m: br.sensitivity(m, drop=11),
    "influence_measures": br.influence_measures,
    "HC3": lambda m: br.tidy(m, vcov="HC3"),
    "bootstrap": lambda m: br.bootstrap(m, 3, seed=1),
    "permutation_test": lambda m: br.permutation_test(m, predictor(m), 19, seed=1),
    "plot": lambda m: br.plot(m, range(1, 7)),
    "plot_fit": br.plot_fit,
}


def predictor(model):
    return "holed" if "holed" in br.formula(model) else "x"


def refusal(verb, case):
    keys = (case, *case.split(", "))
    return next((REFUSALS[verb][key] for key in keys if key in REFUSALS[verb]), None)


def answers(verb):
    """Run a test on every fit that the verb must work on."""
    cases = [case for case in CASES if not refusal(verb, case)]
    return pytest.mark.parametrize(("case", "verb"), [(case, verb) for case in cases], ids=cases)


every_fit = pytest.mark.parametrize("case", CASES)


class Parts:
    """A model's columns, response, weights and offset, from which the tests fit afresh."""

    def __init__(self, case, model, data):
        self.kind, name = case.split(", ")
        formula, options = AWKWARD[name]
        self.x = br.model_matrix(model)
        rows = data.loc[self.x.index]
        self.y, self.k = rows["y"], rows["k"]
        self.w = rows.eval(options.get("weights", "0 * w + 1")).astype(float)
        self.offset = rows.eval("w/10 + k/100" if name == "offset" else "0.0 * w")
        self.rows = self.x.index[self.w > 0]
        self.kept = self.x.loc[self.rows, br.coef(model).notna()]
        self.terms = {
            term: columns
            for term in formula.removeprefix("y ~ ").split(" + ")
            if (columns := [name for name in self.x if name.startswith(term)])
        }

    def refit(self, x, y=None):
        """To the rows and columns of `x`."""
        rows, names = x.index, [f"c{j}" for j in range(x.shape[1])]
        d = x.set_axis(names, axis=1).reset_index(drop=True)
        for name, values in (("y", self.y if y is None else y), ("w", self.w), ("o", self.offset)):
            d[name] = values[rows].to_numpy()
        return FITS[self.kind](" + ".join(["y ~ 0", *names]), d, weights="w", offset="o")

    def without(self, *terms):
        return self.refit(self.x.drop(columns=[c for term in terms for c in self.terms[term]]))

    def weighted(self, values):
        return values.loc[self.rows].mul(np.sqrt(self.w[self.rows]), axis=0).to_numpy()


@pytest.fixture
def data(d):
    return d.assign(holed=d["x"].mask(d.index % 9 == 4), alone=d.index == 6).set_axis(d.index + 10)


@pytest.fixture
def model(case, data):
    kind, name = case.split(", ")
    formula, options = AWKWARD[name]
    return FITS[kind](formula, data, **options)


@pytest.fixture
def parts(case, model, data):
    return Parts(case, model, data)


@pytest.fixture
def answer(verb, model):
    return VERBS[verb](model)


def assert_close(actual, expected, rtol=1e-6):
    actual, expected = (np.asarray(values, dtype=float) for values in (actual, expected))
    np.testing.assert_allclose(actual, expected, rtol, atol=1e-8)
    assert actual.shape == expected.shape


def projected(x, y):
    return x @ np.linalg.lstsq(x, y, rcond=None)[0]


def working_weights(model, parts):
    """Of the rows with weight. Gamma's log link adds none to the prior ones."""
    robust = pd.Series(np.asarray(model.w), parts.x.index) if parts.kind == "rlm" else 1
    return (parts.w * robust)[parts.rows].to_numpy()


def dispersion(model):
    squares = (br.residuals(model, "pearson") ** 2).sum()
    return squares / model.df_residual if model.df_residual else np.nan


@pytest.mark.parametrize(
    ("verb", "case"), [(verb, case) for verb in VERBS for case in CASES if refusal(verb, case)]
)
def test_refusals_name_their_cause(verb, case, model):
    with refuses(refusal(verb, case)):
        VERBS[verb](model)


@every_fit
def test_the_estimates_solve_their_equations(model, parts):
    linear = parts.kept @ br.coef(model).dropna() + parts.offset[parts.rows]
    means = np.exp(linear) if parts.kind == "glm" else linear
    assert_close(br.fitted(model)[parts.rows], means)
    gaps = (parts.y[parts.rows] - means) / (means if parts.kind == "glm" else parts.y.std())
    score = parts.kept.T @ (working_weights(model, parts) * gaps) / parts.kept.abs().sum()
    assert (score.abs() < 1e-4).all()
    assert br.nobs(model) == len(parts.rows)


@every_fit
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


@every_fit
def test_influence_has_the_same_rows_throughout(model, parts):
    hat = br.hatvalues(model)
    x = parts.kept.to_numpy() * np.sqrt(working_weights(model, parts))[:, None]
    assert_close(hat[parts.rows], np.diag(x @ np.linalg.pinv(x)))
    for measure in (br.rstandard, br.rstudent, br.cooks_distance, br.dffits, br.covratio):
        assert measure(model).index.equals(hat.index)
    assert br.dfbeta(model).index.equals(hat.index)
    assert br.dfbetas(model).index.equals(hat.index)


@every_fit
def test_it_prints_and_refits(model):
    assert br.formula(model) in repr(model) == str(model)
    assert br.formula(model) in str(model.summary())
    assert repr(model.update()) == repr(model)
    assert model.pipe(br.nobs) == br.nobs(model)


@pytest.mark.parametrize("case", [c for c in CASES if not c.endswith(("saturated", "no columns"))])
def test_results_are_statsmodels_own_for_the_same_fit(model):
    results, table = model.results, br.tidy(model).dropna(subset="estimate")
    assert type(results).__module__.startswith("statsmodels.")
    assert list(results.params.index) == list(table["term"])
    np.testing.assert_allclose(results.params, table["estimate"])
    np.testing.assert_allclose(results.bse, table["std.error"])
    if br.nobs(model) >= 8:
        assert "coef" in str(results.summary())


@answers("anova")
def test_anova_adds_the_terms_in_turn(answer, model, parts):
    table, terms = br.tidy(answer).set_index("term"), list(parts.terms)
    fits = [parts.without(*terms[i:]) for i in range(len(terms) + 1)]
    gains = {
        term: (after.rank - before.rank, before.deviance - after.deviance)
        for term, before, after in zip(terms, fits, fits[1:])
    }
    if parts.kind == "lm":
        gains = {term: gain for term, gain in gains.items() if gain[0]}
        gains["Residuals"] = (model.df_residual, model.deviance)
    else:
        assert_close(table["residual.deviance"], [fit.deviance for fit in fits])
        table = table.drop("NULL")
    assert list(table.index) == list(gains)
    assert_close(table.iloc[:, :2], np.reshape(list(gains.values()), (-1, 2)))


def assert_each_term_is_tested_last(answer, model, parts):
    table = br.tidy(answer).set_index("term").drop(["(Intercept)", "Residuals"], errors="ignore")
    assert list(table.index) == list(parts.terms)
    for term, row in table.iterrows():
        smaller = parts.without(term)
        df, gain = model.rank - smaller.rank, smaller.deviance - model.deviance
        assert row["df"] == df
        if df:
            statistic = gain / dispersion(model) / (df if parts.kind == "lm" else 1)
            null = stats.f(df, model.df_residual) if parts.kind == "lm" else stats.chi2(df)
            assert_close(row[["statistic", "p.value"]], [statistic, null.sf(statistic)], 1e-3)


@answers("anova, type 2")
def test_type_2_tests_each_term_last(answer, model, parts):
    assert_each_term_is_tested_last(answer, model, parts)


@answers("anova, type 3")
def test_so_does_type_3_without_interactions(answer, model, parts):
    assert_each_term_is_tested_last(answer, model, parts)


@answers("anova of two")
def test_anova_compares_two_fits(answer, model, parts):
    larger = parts.refit(parts.x.assign(k=parts.k)) if model.df_residual > 1 else model
    expected = [[fit.df_residual, fit.deviance] for fit in (model, larger)]
    table = br.tidy(answer)
    assert_close(table.iloc[:, 1:3], expected)
    assert_close(table.iloc[1, 3:5], np.subtract(*expected))


def assert_trials(answer, model, trials):
    table = br.tidy(answer).set_index("term")
    assert list(table.index) == ["<none>", *trials]
    assert_close(table["df"].iloc[1:], [abs(fit.rank - model.rank) for fit in trials.values()])
    left = table["rss" if "rss" in table else "deviance"]
    assert_close(left, [fit.deviance for fit in (model, *trials.values())])


@answers("drop1")
def test_drop1_fits_without_each_term(answer, model, parts):
    assert_trials(answer, model, {term: parts.without(term) for term in parts.terms})


@answers("add1")
def test_add1_fits_with_the_new_term(answer, model, parts):
    assert_trials(answer, model, {"k": parts.refit(parts.x.assign(k=parts.k))})


@answers("step")
def test_step_finds_the_best_of_so_few_terms(answer, model, parts):
    def score(fit):  # R holds a glm's dispersion at that of the larger fit
        return (
            br.AIC(fit) if parts.kind == "lm" else fit.deviance / dispersion(model) + 2 * fit.rank
        )

    sizes = range(len(parts.terms) + 1)
    dropped = [terms for size in sizes for terms in itertools.combinations(parts.terms, size)]
    best = min((parts.without(*terms) for terms in dropped), key=score)
    assert_close([answer.rank, answer.deviance], [best.rank, best.deviance])


@answers("vif")
def test_vif_is_a_ratio_of_determinants(answer, model, parts):
    v = br.vcov(model).drop(index="(Intercept)", columns="(Intercept)", errors="ignore")
    expected = [
        np.linalg.det(v.loc[own, own]) * np.linalg.det(v.drop(index=own, columns=own))
        for own in parts.terms.values()
    ]
    assert list(answer.index) == list(parts.terms)
    assert_close(pd.DataFrame(answer).iloc[:, 0], expected / np.linalg.det(v))


@answers("boxcox")
def test_boxcox_fits_each_power(answer, parts):
    y = parts.y / stats.gmean(parts.y[parts.rows])
    fits = [
        parts.refit(parts.x, (y**power - 1) / power if power else np.log(y)) for power in POWERS
    ]
    assert_close(answer.x, POWERS)
    assert_close(answer.y, [-len(parts.rows) / 2 * np.log(fit.deviance) for fit in fits])


def breusch_pagan(model, parts):
    squares = parts.weighted(br.residuals(model)) ** 2
    return len(squares) * projected(parts.kept.to_numpy(), squares).var() / squares.var()


def breusch_godfrey(model, parts):
    e = parts.weighted(br.residuals(model))
    x = np.column_stack([parts.weighted(parts.kept), np.append(0, e[:-1])])
    return len(e) * np.sum(projected(x, e) ** 2) / np.sum(e**2)


@answers("bptest")
def test_bptest_regresses_the_squared_residuals(answer, model, parts):
    statistic = breusch_pagan(model, parts)
    p_value = stats.chi2.sf(statistic, model.rank - 1)
    assert_close([answer.statistic, answer.p_value], [statistic, p_value])


@answers("bgtest")
def test_bgtest_regresses_the_residuals_on_their_lag(answer, model, parts):
    statistic = breusch_godfrey(model, parts)
    assert_close([answer.statistic, answer.p_value], [statistic, stats.chi2.sf(statistic, 1)])


@answers("check_conditions")
def test_check_conditions_runs_its_four_tests(answer, model, parts):
    reset = spread = np.nan
    if parts.terms:
        means = br.fitted(model)[parts.x.index]
        curved = parts.refit(parts.x.assign(square=means**2, cube=means**3))
        reset = (model.deviance - curved.deviance) / 2 / dispersion(curved)
        spread = breusch_pagan(model, parts)
    normality = stats.shapiro(parts.weighted(br.residuals(model))).statistic
    expected = [reset, breusch_godfrey(model, parts), normality, spread]
    assert_close(br.tidy(answer)["statistic"], expected)


@answers("diagnose")
def test_diagnose_lists_the_rows_past_a_cut_off(answer, model, parts, data):
    hat, standardized, distance = br.hatvalues(model), br.rstandard(model), br.cooks_distance(model)
    if parts.kind == "rlm":  # judged by its robust scale
        hat = hat[parts.rows]
        spread = model.s * np.sqrt((1 - hat).where(hat < 1))
        standardized = parts.weighted(br.residuals(model)) / spread
        distance = standardized**2 * hat / (1 - hat) / model.rank
    flags = pd.DataFrame(
        {
            ".outlier": standardized.abs() > 0.2,
            ".leverage": hat > 2 * model.rank / br.nobs(model),
            ".influential": (distance > 0.1) | (hat == 1),
        }
    )
    flagged = flags[flags.any(axis=1)]
    assert len(flagged)
    pd.testing.assert_frame_equal(answer[list(flags)], flagged, check_index_type=False)
    pd.testing.assert_frame_equal(
        answer[list(data)], data.loc[flagged.index], check_index_type=False
    )


@answers("sensitivity")
def test_sensitivity_fits_without_the_row(answer, model, parts):
    before, after = br.tidy(model), br.tidy(parts.refit(parts.x.drop(11)))
    for name in ("estimate", "std.error"):
        assert_close(answer[name], before[name])
        assert_close(answer[f"{name}.without"], after[name])
    assert_close(answer["change"], after["estimate"] - before["estimate"])


@answers("influence_measures")
def test_influence_measures_gathers_the_measures(answer, model, parts):
    measures = (br.dfbetas, br.dffits, br.covratio, br.cooks_distance, br.hatvalues)
    expected = pd.concat([measure(model) for measure in measures], axis=1)
    assert_close(answer.drop(columns="inf").loc[parts.rows], expected.loc[parts.rows])
    if parts.kind == "lm" and model.df_residual > 1 and model.rank:  # a glm's are approximate
        row = parts.rows[0]
        without = parts.refit(parts.kept.drop(row))
        change = br.coef(model).dropna().to_numpy() - br.coef(without).to_numpy()
        unit_errors = br.tidy(model)["std.error"].dropna() / br.sigma(model)
        assert_close(answer.filter(like="dfb.").loc[row], change / unit_errors / br.sigma(without))


@answers("HC3")
def test_hc3_is_the_sandwich(answer, model, parts):
    inverse = np.linalg.pinv(parts.weighted(parts.kept))
    hat = np.diag(parts.weighted(parts.kept) @ inverse)
    pearson = br.residuals(model, "pearson")[parts.rows].to_numpy()
    if parts.kind == "rlm":  # by the bisquare's psi and its slope; leverages use its weights
        x, robust = parts.weighted(parts.kept).T, parts.kept.to_numpy()
        robust = robust * np.sqrt(working_weights(model, parts))[:, None]
        hat = np.diag(robust @ np.linalg.pinv(robust))
        u2 = np.minimum((pearson / model.s / 4.685) ** 2, 1)
        inverse = np.linalg.solve(x * (1 - u2) * (1 - 5 * u2) @ x.T, x)
        pearson = pearson * (1 - u2) ** 2
    left_out = pearson / np.where(hat > 1 - 1e-10, np.nan, 1 - hat)
    errors = answer["std.error"][br.coef(model).notna().to_numpy()]
    assert_close(errors, np.sqrt(inverse**2 @ left_out**2))


@answers("bootstrap")
def test_bootstrap_fits_to_drawn_rows(answer, model, parts):
    n, draws = len(parts.rows), answer.replicates
    assert list(draws) == list(parts.x)
    for rep, drawn in enumerate(np.random.default_rng(1).integers(n, size=(3, n))):
        x, draw = parts.kept.iloc[drawn], draws.loc[rep, list(parts.kept)]
        if x.size and np.linalg.matrix_rank(x) < model.rank:
            assert draw.isna().any()
        else:
            assert_close(draw, br.coef(parts.refit(x)))


@answers("permutation_test")
def test_permutation_test_ranks_the_t_statistic(answer, model):
    t = br.tidy(model).set_index("term")["statistic"][predictor(model)]
    shuffled = np.abs(np.ravel(answer.replicates))
    assert len(shuffled) == 19
    assert np.ptp(shuffled) > 0
    as_large = np.sum(shuffled > abs(t) * (1 - 1e-9))
    assert_close([answer.statistic, answer.p_value], [t, (1 + as_large) / 20])


@answers("plot")
def test_plot_draws_the_residuals_first(answer, model, parts):
    assert len(answer.axes) == 6
    across, up = np.asarray(answer.axes[0].collections[0].get_offsets()).T
    assert_close(across, br.augment(model)[".fitted"][parts.rows])
    kind = "pearson" if parts.kind == "glm" else "response"
    assert_close(up, br.residuals(model, kind)[parts.rows])


@answers("plot_fit")
def test_plot_fit_draws_curves_through_the_predictions(answer, model, parts, data):
    rows = data.loc[parts.x.index]
    held = rows.assign(w=rows["w"].mean(), k=rows["k"].mean())
    expected = br.predict(model, held, type="response")[parts.rows].to_numpy()
    curves = [np.interp(rows["x"][parts.rows], *line.get_data()) for line in answer.axes[0].lines]
    assert np.isclose(curves, expected, rtol=1e-3).any(axis=0).all()
