"""Fitting a model again with changes."""

from __future__ import annotations

import inspect
from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from broomish.errors import check_keywords
from broomish.formula.deparser import deparse
from broomish.formula.parser import parse, parse_formula
from broomish.formula.rows import Positions
from broomish.formula.terms import Terms, update_formula
from broomish.generics import update
from broomish.models.grouped import Groups
from broomish.models.model import Model
from broomish.models.request import Environment, Problem, Request, pose
from broomish.numerals import Array


@update.register(Model)
def update_model(x: Model, formula: str | None = None, **changes: Any) -> Any:
    return _refit(x.request, x, formula, changes)


@update.register(Groups)
def update_groups(x: Groups, formula: str | None = None, **changes: Any) -> Any:
    return _refit(x.request, next(iter(x.values())), formula, {"by": x.by, **changes})


def refit_rows(model: Model, positions: Array) -> Any:
    """The model on these rows of its data, with the transforms that it learned from all."""
    return update_model(model, subset=Positions(positions))


def refit_terms(model: Model, terms: Terms) -> Any:
    return update_model(model, deparse(terms.formula), env=_inherited_environment(model))


def pose_terms(model: Model, terms: Terms) -> Problem:
    """The model's data, rows and options under another formula, without fitting it."""
    old, text = model.request, deparse(terms.formula)
    request = replace(old, formula=text, contrasts=_contrasts_for(old, terms))
    return pose(request, _inherited_environment(model))


def _inherited_environment(model: Model, texts: Iterable[str] = (), env: Any = None) -> Environment:
    """The values that a model kept. Only the names in the new `texts` are looked up afresh."""
    if isinstance(env, Environment):
        return env
    now, kept = Environment.of(env), model.frame.sources
    renewed = {*now.functions, *(name for text in texts for name in parse(text).names())}
    renewed = {name for name in renewed if name in now.variables}
    values = {key: v for key, v in kept.values.items() if not renewed & {key, key.split("$")[0]}}
    variables = ChainMap(values, now.variables)  # type: ignore[arg-type]
    return Environment(variables, {**kept.functions, **now.functions})


def _contrasts_for(request: Request, terms: Terms) -> Mapping[str | None, Any]:
    """The request's contrasts, less those of factors that are no longer in the model."""
    labels = {None, *(terms.variables[position].label.strip("`") for position in terms.predictors)}
    return {name: choice for name, choice in request.contrasts.items() if name in labels}


def _refit(request: Request, model: Model, formula: str | None, changes: dict[str, Any]) -> Any:
    check_keywords("update", inspect.unwrap(request.function), changes)
    arguments = request.arguments
    if formula is not None:
        terms = update_formula(model.design.terms.formula, parse_formula(formula))
        arguments.update(formula=deparse(terms.formula), contrasts=_contrasts_for(request, terms))
    texts = [formula, *map(changes.get, ("subset", "weights", "offset"))]
    env = _inherited_environment(
        model, [t for t in texts if isinstance(t, str)], changes.get("env")
    )
    arguments.update(changes, env=env)
    return request.function(**{key: v for key, v in arguments.items() if v is not None})
