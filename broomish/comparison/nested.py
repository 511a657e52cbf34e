"""Wald and likelihood-ratio tests of each of several models against the one before."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_integer

from broomish.base.anova_table import AnovaTable, Column, chi_squared_p
from broomish.base.comparable import require_comparable_likelihoods
from broomish.base.model import FittedModel, as_model
from broomish.base.refit import refit_rows, refit_terms
from broomish.comparison.anova import require_same_cases
from broomish.comparison.deviances import models_table
from broomish.comparison.single_terms import read_scope, with_terms
from broomish.comparison.wald import error_df, joint_statistic, wald_columns
from broomish.core.arrays import Array
from broomish.core.checks import choose, positions_of, public
from broomish.core.errors import BroomishError, warn
from broomish.formula.language.parser import parse_formula
from broomish.formula.terms import Terms
from broomish.inference.covariance import parameters_under


@public
def waldtest(model: Any, *others: Any, vcov: Any = None, test: str | None = None) -> AnovaTable:
    """Wald tests of nested models, under any covariance. R: ``lmtest::waldtest``.

    Parameters
    ----------
    model : model
    *others : model, str, int or list
        Each is a model, or a change to the one before: a formula such as ``". ~ . - x"``, or the
        terms to drop, by label or by number from 1. By default the intercept alone.
    vcov : matrix, str or function, optional
        As for `coeftest`, of the larger model in each pair.
    test : {"F", "Chisq"}, optional
        F for an `lm`, `glm` or `rlm`, and otherwise chi-squared.

    Examples
    --------
    >>> br.waldtest(br.lm("mpg ~ wt + hp", mtcars), "hp", vcov="HC3")["F"].round(3).tolist()
    [nan, 11.461]
    """
    is_bare = not others and not as_model(model).prepared.design.terms.has_intercept
    models = _models(model, [". ~ 0"] if is_bare else others)
    default = "F" if models[0].has("influence") else "Chisq"
    test = choose("test", default if test is None else test, ("F", "Chisq"))
    if len(models) > 2 and isinstance(vcov, pd.DataFrame | np.ndarray):
        raise BroomishError("One matrix cannot serve several pairs. Give vcov as a function.")
    tested = [_wald_pair(before, after, vcov) for before, after in itertools.pairwise(models)]
    statistics, df, errors = map(np.array, zip(*tested))
    changes = {"Df": Column.of(df), **wald_columns(test, statistics, np.abs(df), errors)}
    columns = {"Res.Df": Column.of([error_df(own) for own in models])}
    columns |= {name: column.after_blank() for name, column in changes.items()}
    return models_table("Wald test", models, columns)


def _wald_pair(before: FittedModel, after: FittedModel, vcov: Any) -> tuple[float, int, float]:
    """The statistic, the count of coefficients gained, and the larger model's residual df."""
    smaller, larger = sorted((before, after), key=lambda model: len(_estimated(model)))
    few, many = _estimated(smaller), _estimated(larger)
    if smaller.kind != larger.kind or not few.keys() < many.keys():
        raise BroomishError(
            "waldtest() needs nested models of one kind, where one has all the coefficients of "
            "the other and more. For other restrictions use linearHypothesis()."
        )
    extra = np.array([j for key, j in many.items() if key not in few])
    statistic = joint_statistic(parameters_under(larger, vcov), extra)
    return statistic, len(extra) if larger is after else -len(extra), error_df(larger)


def _estimated(model: FittedModel) -> dict[tuple[str, ...], int]:
    """The position of each parameter that is not aliased, by a key in which a:b is b:a."""
    labels, kept = model.parameters.labels, np.flatnonzero(~np.isnan(model.parameters.estimates))
    return {tuple(sorted(labels[j].split(":"))): j for j in kept.tolist()}


@public
def lrtest(model: Any, *others: Any) -> AnovaTable:
    """Likelihood-ratio tests of nested models. R: ``lmtest::lrtest``.

    Parameters
    ----------
    model, *others
        As for `waldtest`.

    Examples
    --------
    >>> br.lrtest(br.glm("am ~ wt + hp", "binomial", mtcars), "hp")["Chisq"].round(3).tolist()
    [nan, 9.117]
    """
    models = _models(model, others)
    require_comparable_likelihoods(models)
    values, counts, *_ = map(np.array, zip(*(own.likelihood for own in models)))
    if np.isnan(values).any():
        raise BroomishError("A quasi family has no likelihood. Use waldtest(), or anova(test='F').")
    df, ratio = np.diff(counts), 2 * np.diff(values)
    warn_if_not_nested(ratio, df)
    columns = {
        "#Df": Column.of(counts),
        "LogLik": Column.of(values),
        "Df": Column.of(df).after_blank(),
        "Chisq": Column.of(np.abs(ratio)).after_blank(),
        "Pr(>Chisq)": chi_squared_p(np.abs(ratio), np.abs(df)).after_blank(),
    }
    return models_table("Likelihood ratio test", models, columns)


def warn_if_not_nested(ratio: Array, df: Array) -> None:
    if (ratio * np.sign(df) < -1e-6).any():
        warn("A larger model has the lower likelihood, so the test is not valid. Compare by AIC().")


def _models(first: Any, others: Sequence[Any]) -> list[FittedModel]:
    models = [as_model(first)]
    for other in others or [". ~ 1"]:
        is_change = isinstance(other, str | list | tuple | range) or is_integer(other)
        models.append(_changed(models[-1], other) if is_change else as_model(other))
        _require_comparable(models[0], models[-1])
    return models


def _require_comparable(first: FittedModel, other: FittedModel) -> None:
    is_same_rows = first.cases.labels(first.cases.rows).equals(other.cases.labels(other.cases.rows))
    if is_same_rows and not np.array_equal(first.observed, other.observed):
        raise BroomishError("The models have different responses. Use one.")
    require_same_cases(first, other)


def _changed(model: FittedModel, change: Any) -> FittedModel:
    """It keeps to the model's rows, though a dropped variable may have had missing values."""
    terms = model.prepared.design.terms
    if isinstance(change, str) and "~" in change:
        terms = model.prepared.call.updated_terms(terms.formula, parse_formula(change))
    else:
        wanted = change if isinstance(change, list | tuple | range) and change else [change]
        terms = with_terms(terms, terms, [_term_position(terms, term) for term in wanted], "-")
    changed: FittedModel = refit_terms(model, terms)
    if len(changed.cases) > len(model.cases):
        changed = refit_rows(changed, model.cases.positions)
    return changed


def _term_position(terms: Terms, term: Any) -> int:
    if isinstance(term, str):
        named = read_scope(terms, term).identities
        if len(named) == 1 and named[0] in terms.identities:
            return terms.identities.index(named[0])
    (position,) = positions_of([term], terms.labels, "term")
    return position
