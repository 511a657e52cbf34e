"""Analysis of variance and of deviance: terms in sequence, and models side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from broomish.errors import BroomishError, warn
from broomish.formula.deparser import deparse
from broomish.generics import anova
from broomish.inference.marginal import marginal_table
from broomish.inference.submodels import Fit, Submodels, term_blocks
from broomish.inference.tables import AnovaTable, after_blank, chi_squared_p, f_test, read_test
from broomish.models.glm import GeneralizedModel
from broomish.models.lm import LinearModel
from broomish.models.model import Model, as_model
from broomish.models.parsnip import ModelFit
from broomish.numerals import NA, Array

_TYPES = {1: 1, 2: 2, 3: 3, "I": 1, "II": 2, "III": 3, "1": 1, "2": 2, "3": 3}


@anova.register(Model)
@anova.register(ModelFit)
def anova_model(x: Any, *others: Any, type: Any = 1, test: str | bool | None = None) -> AnovaTable:
    models = [as_model(model, "anova", LinearModel, GeneralizedModel) for model in (x, *others)]
    kind = _TYPES.get(type) if isinstance(type, int | str) else None
    if kind is None or (others and kind != 1):
        raise BroomishError(f"type={type!r} is not supported. Use 1, or for one model 2 or 3.")
    if others:
        return _comparison(models, test)
    if kind != 1:
        return marginal_table(models[0], kind, test)
    if isinstance(models[0], LinearModel):
        if read_test(test, "F", models[0]) != "F":
            raise BroomishError("The table of one lm() has F tests only. Leave test= out.")
        return _sequential_squares(models[0])
    return _sequential_deviance(models[0], test)


@np.errstate(all="ignore")
def _sequential_squares(model: LinearModel) -> AnovaTable:
    system, terms = model.solution.system, model.design.terms
    if model.deviance < 1e-10 * system.explained:
        warn("ANOVA F-tests on an essentially perfect fit are unreliable.")
    owners, size = model.design.assign[system.kept], len(terms.terms) + 1
    df = np.bincount(owners, minlength=size)[1:]
    squares = np.bincount(owners, system.effects[system.kept] ** 2, size)[1:][df > 0]
    labels, df = [label for label, own in zip(terms.labels, df) if own], df[df > 0]
    statistic, p_value = f_test(squares, df, model.dispersion, model.residual_df)
    columns = {
        "Df": np.append(df, model.residual_df),
        "Sum Sq": np.append(squares, model.deviance),
        "Mean Sq": np.append(squares / df, model.dispersion),
        "F value": np.append(statistic, NA),
        "Pr(>F)": np.append(p_value, NA),
    }
    heading = ("Analysis of Variance Table\n", f"Response: {terms.response.label}")
    return AnovaTable(heading, [*labels, "Residuals"], columns)


def _sequential_deviance(model: GeneralizedModel, test: Any) -> AnovaTable:
    (intercept, blocks), submodels = term_blocks(model.design), Submodels(model)
    fits = [Fit(len(intercept), model.null_deviance)]
    fits += [submodels.fit(intercept + blocks[:end]) for end in range(1, len(blocks))]
    fits += [Fit(model.rank, model.deviance)] if blocks else []
    ranks, deviances = map(np.array, zip(*fits))
    df, change = after_blank(np.diff(ranks)), after_blank(np.maximum(-np.diff(deviances), 0))
    change[df == 0] = 0  # rather than rounding noise
    columns = {
        "Df": df,
        "Deviance": change,
        "Resid. Df": model.nobs - ranks,
        "Resid. Dev": deviances,
        **_tests(model, test, change, df),
    }
    heading = (
        "Analysis of Deviance Table\n",
        f"Model: {model.family.family}, link: {model.family.link}\n",
        f"Response: {model.design.terms.response.label}\n",
        "Terms added sequentially (first to last)\n\n",
    )
    return AnovaTable(heading, ["NULL", *model.design.terms.labels], columns)


def _comparison(models: Sequence[Model], test: Any) -> AnovaTable:
    _require_comparable(models)
    residual_df = np.array([model.residual_df for model in models])
    deviances = np.array([model.deviance for model in models])
    df, change = after_blank(-np.diff(residual_df)), after_blank(-np.diff(deviances))
    largest = models[int(residual_df.argmin())]
    if isinstance(largest, LinearModel):
        title, names = "Variance", ("Res.Df", "RSS", "Df", "Sum of Sq")
    else:
        title, names = "Deviance", ("Resid. Df", "Resid. Dev", "Df", "Deviance")
    columns = dict(zip(names, (residual_df, deviances, df, change)))
    formulas = [model.design.terms.formula for model in models]
    numbers = [str(i + 1) for i in range(len(models))]
    listed = (f"Model {i:>{len(numbers[-1])}}: {deparse(f, 60)}" for i, f in zip(numbers, formulas))
    return AnovaTable(
        (f"Analysis of {title} Table\n", *listed),
        numbers,
        {**columns, **_tests(largest, test, change, df)},
        [deparse(formula) for formula in formulas],
    )


@np.errstate(all="ignore")
def _tests(largest: Model, test: Any, change: Array, df: Array) -> dict[str, Array]:
    """Tests of changes in deviance, against the dispersion of the largest model."""
    test = read_test(test, "F" if np.isfinite(largest.test_df) else "Chisq", largest)
    if test == "F":
        return dict(zip(("F", "Pr(>F)"), f_test(change, df, largest.dispersion, largest.test_df)))
    if test == "Chisq":
        return {"Pr(>Chi)": chi_squared_p(change * np.sign(df) / largest.dispersion, np.abs(df))}
    return {}


def _require_comparable(models: Sequence[Model]) -> None:
    first = models[0]
    for other in models[1:]:
        families = [getattr(getattr(m, "family", None), "family", "lm") for m in (first, other)]
        responses = [model.design.terms.response.label for model in (first, other)]
        if families[0] != families[1]:
            raise BroomishError(f"Models of different kinds cannot be compared: {families}.")
        if responses[0] != responses[1]:
            raise BroomishError(f"The models have different responses, {responses}. Use one.")
        if not _same_cases(first, other):
            raise BroomishError(
                f"The models were not fitted to the same rows and weights ({first.nobs} and "
                f"{other.nobs} rows). Drop the rows with missing values first, and fit all the "
                "models to that frame."
            )


def _same_cases(first: Model, other: Model) -> bool:
    """Whether the rows that carry weight agree in response and weight, in any order."""
    if first.frame.all_labels.equals(other.frame.all_labels):
        rows = [np.sort(model.frame.positions[model.carrying_weight]) for model in (first, other)]
        if not np.array_equal(rows[0], rows[1]):
            return False
    ours, theirs = _cases(first), _cases(other)
    return np.array_equal(ours, theirs) or np.array_equal(
        ours[:, np.lexsort(ours)], theirs[:, np.lexsort(theirs)]
    )


def _cases(model: Model) -> Array:
    weights = np.ones(len(model.observed)) if model.prior is None else model.prior
    return np.array([model.observed, weights])[:, model.carrying_weight]
