"""A model that the user fitted with statsmodels, seen as one of ours.

Its estimates are kept. One reduction of its own matrix gives the leverages, and from there R's
definitions apply unchanged, with no leave-one-out refits.
"""

from __future__ import annotations

import abc
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.genmod import families as sm

from broomish.errors import BroomishError
from broomish.formula.deparser import quote_name
from broomish.formula.rows import RowOptions
from broomish.formula.scope import Environment
from broomish.generics import STATSMODELS_KINDS
from broomish.models.families import KINDS, LINKS, Family
from broomish.models.glm import GeneralizedModel
from broomish.models.irls import Scored, Scoring
from broomish.models.least_squares import Solution, least_squares
from broomish.models.lm import LinearModel, lm
from broomish.models.model import Model
from broomish.models.outcome import Outcome
from broomish.models.request import Problem, Request, pose
from broomish.models.rlm import Reweighted, RobustModel
from broomish.numerals import Array

_DISCRETE = {
    "Logit": ("binomial", "logit"),
    "Probit": ("binomial", "probit"),
    "Poisson": ("poisson", "log"),
}


class StatsmodelsResults(abc.ABC):  # noqa: B024
    """Any results of statsmodels, recognised without the cost of importing their classes."""

    @classmethod
    def __subclasshook__(cls, kind: type) -> bool:
        return kind.__module__.startswith("statsmodels.") and "Results" in kind.__name__


def kind_of(results: Any) -> str:
    """The name of the statsmodels class that was fitted, if it is one that we support."""
    kind, outcome = type(getattr(results, "model", results)).__name__, type(results).__name__
    is_penalized = "L1" in outcome or "Regularized" in outcome
    if is_penalized or kind not in ("OLS", "WLS", "RLM", "GLM", *_DISCRETE):
        raise BroomishError(
            f"statsmodels' {outcome} of {kind} is not supported. The tidiers take broomish's "
            f"models, and statsmodels' results of {STATSMODELS_KINDS}. To add a type, use "
            "@tidy.register."
        )
    return kind


def adopt(results: Any) -> Model:
    kind, model = kind_of(results), results.model
    if model.exog is None:
        raise BroomishError("These results no longer hold their data. Fit the model again.")
    y, weights = np.asarray(model.endog, dtype=float), _prior_weights(model, kind)
    problem, order = _pose(model, y, weights)
    coefficients = np.asarray(results.params, dtype=float)[order]

    def solution(weights: Array | None) -> Solution:
        return replace(least_squares(problem.matrix, y, weights), coefficients=coefficients)

    if kind in ("OLS", "WLS"):
        return LinearModel(problem, solution(weights), y, weights)
    if kind == "RLM":
        first, robustness = solution(None), np.asarray(results.weights, dtype=float)
        history = results.fit_history
        # statsmodels keeps no flag, so judge by its last step.
        steps = history.get("params", [])[-2:]
        settled = len(steps) < 2 or bool(np.allclose(steps[0], steps[1], rtol=1e-4, atol=1e-8))
        last, scale = solution(robustness), float(results.scale)
        fit = Reweighted(first, last, robustness, scale, settled, history["iteration"])
        return RobustModel(problem, first, y, None, model.M, fit)

    family, trials = family_of(results), np.asarray(getattr(model, "n_trials", 1))
    outcome = Outcome(y, weights, trials if trials.max() > 1 else None)
    scoring = Scoring(family, outcome, problem.frame.offset, 25, 1e-8)
    point = scoring.move(problem.matrix.dense(), coefficients)
    working = scoring.working_weights(point, family.slope(point.eta))
    scored = Scored(solution(working), point, working, 0, True, False)
    return GeneralizedModel(problem, scored.solution, y, weights, scoring, scored)


def family_of(results: Any) -> Family:
    if (kind := kind_of(results)) in _DISCRETE:
        return Family.named(*_DISCRETE[kind])
    distribution: Any = results.model.family
    link = next(
        (name for name, known in LINKS.items() if type(distribution.link) is known),
        type(distribution.link).__name__.lower(),
    )
    for name, known in KINDS.items():
        if issubclass(known.distribution, type(distribution)):
            is_quasi = name in ("binomial", "poisson") and results.scale != 1
            # A fresh family, since a fitted binomial one has absorbed the numbers of trials.
            fresh = known.distribution(distribution.link, check_link=False)
            return Family("quasi" * is_quasi + name, link, fresh)
    is_negative_binomial = isinstance(distribution, sm.NegativeBinomial)
    name = "negative.binomial" if is_negative_binomial else type(distribution).__name__
    return Family(name, link, distribution)


def _prior_weights(model: Any, kind: str) -> Array | None:
    names = {"WLS": ["weights"], "GLM": ["var_weights", "freq_weights", "n_trials"]}.get(kind, [])
    weights = np.ones(len(model.endog))
    for name in names:
        weights = weights * getattr(model, name)
    return None if (weights == 1).all() else weights


def _pose(model: Any, y: Array, weights: Array | None) -> tuple[Problem, Array]:
    """The model's matrix as a problem of ours, and the order of its columns there."""
    x = np.asarray(model.exog, dtype=float)
    intercept = np.flatnonzero((x == 1).all(axis=0))[:1]
    others = np.setdiff1d(np.arange(x.shape[1]), intercept)
    # statsmodels has already taken the logarithm of an exposure.
    shifts = [getattr(model, name, None) for name in ("offset", "exposure")]
    shifts = [shift + np.zeros(len(y)) for shift in shifts if shift is not None]
    labels = model.data.row_labels
    given: list[Any] = [y, x[:, others], weights, sum(shifts) if shifts else None]
    if labels is None and (dropped := list(getattr(model.data, "missing_row_idx", []))):
        # With no labels, only their places tell which rows statsmodels dropped.
        places = np.subtract(dropped, range(len(dropped)))
        given = [None if v is None else np.insert(v, places, np.nan, axis=0) for v in given]
    y, x, weights, offset = given
    # Under its own name, the response lets augment() check the user's data against it.
    is_column = labels is not None and isinstance(model.endog_names, str)
    response = model.endog_names if is_column else "(response)"
    variables = {response: y if labels is None else pd.Series(y, labels), "(X)": x}
    formula = f"{quote_name(response)} ~ {len(intercept)}" + " + `(X)`" * bool(len(others))
    request = Request.of(lm, formula, None, RowOptions.of(None, weights, offset, "omit"), None)
    problem = pose(request, Environment(variables))
    return problem, np.append(intercept, others)
