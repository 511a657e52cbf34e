"""Fitting a model again with changes."""

from __future__ import annotations

import inspect
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from broomish.checks import check_arguments
from broomish.errors import BroomishError, suggestion, warn
from broomish.formula.deparser import deparse
from broomish.formula.parser import parse, parse_formula
from broomish.formula.rows import Positions
from broomish.formula.scope import Environment
from broomish.formula.terms import Terms, update_formula
from broomish.generics import update
from broomish.inputs.convert import from_python, is_value
from broomish.inputs.loose import Loose
from broomish.models.grouped import Groups
from broomish.models.model import Model
from broomish.models.request import Problem, Request, pose
from broomish.numerals import Array

_PER_ROW = ("subset", "weights", "offset")


@update.register(Model)
def update_model(x: Model, formula: str | None = None, **changes: Any) -> Any:
    return _update(x.request, x, formula, changes)


@update.register(Groups)
def update_groups(x: Groups, formula: str | None = None, **changes: Any) -> Any:
    return _update(x.request, next(iter(x.values())), formula, {"by": x.by, **changes})


def refit_rows(model: Model, positions: Array) -> Any:
    """The model on these rows of its data, with the transforms that it learned from all."""
    return update_model(model, subset=Positions(positions))


def refit_terms(model: Model, terms: Terms) -> Any:
    return _call(_with_terms(model.request, terms), env=_as_fitted(model))


def pose_terms(model: Model, terms: Terms, same_rows: bool = False) -> Problem:
    """The model's data and options under another formula, without fitting it."""
    request = _with_terms(model.request, terms)
    if same_rows:
        rows = replace(request.rows, subset=Positions(model.frame.positions))
        request = replace(request, rows=rows)
    return pose(request, _as_fitted(model))


def _update(request: Request, model: Model, formula: str | None, changes: dict[str, Any]) -> Any:
    check_arguments("update", inspect.unwrap(request.function), (), changes)
    if formula is not None:
        old, change = model.design.terms.formula, parse_formula(formula)
        terms = update_formula(old, change)
        for name in set(change.names()) - {".", *old.names(), *terms.formula.names()}:
            warn(f"The model has no {name!r} to remove.{suggestion(name, old.names())}")
        request = _with_terms(request, terms)

    now = Environment.of(changes.pop("env", None))
    texts = [text for text in (formula, *map(changes.get, _PER_ROW)) if isinstance(text, str)]
    kept = _still_meant(model, {name for text in texts for name in parse(text).names()}, now)
    if "data" in changes and request.table is not None:
        # Bare vectors were in the order of the old rows, so they take those rows' labels along.
        labels = request.table.labels
        kept = {key: _labelled(value, labels) for key, value in kept.items()}
        changes = {key: _labelled(request.arguments[key], labels) for key in _PER_ROW} | changes
    return _call(request, **changes, env=_environment(model, kept, now))


def _call(request: Request, **changes: Any) -> Any:
    arguments = {**request.arguments, **changes}
    return request.function(**{key: v for key, v in arguments.items() if v is not None})


def _with_terms(request: Request, terms: Terms) -> Request:
    labels = {None, *(terms.variables[position].label.strip("`") for position in terms.predictors)}
    contrasts = {name: choice for name, choice in request.contrasts.items() if name in labels}
    return replace(request, formula=deparse(terms.formula), contrasts=contrasts)


def _as_fitted(model: Model) -> Environment:
    return _environment(model, model.frame.sources.values, Environment.of(None))


def _environment(model: Model, kept: Mapping[str, Loose], now: Environment) -> Environment:
    variables: Mapping[str, Any] = ChainMap(kept, now.variables)  # type: ignore[arg-type]
    return Environment(variables, {**model.frame.sources.functions, **now.functions})


def _still_meant(model: Model, mentioned: set[str], now: Environment) -> dict[str, Loose]:
    """The values that a model kept, less those given in `env` or mentioned again by the change."""
    sources = model.frame.sources
    columns = sources.read_by(model.design.terms.formula)
    kept = {}
    for key, loose in sources.values.items():
        names = {key, *parse(key).names()} if set(key) & set("$[(") else {key}
        if names & now.functions.keys():
            continue
        if key in columns and key in mentioned and _differs(now.variables.get(key), loose):
            raise BroomishError(
                f"{key!r} has changed since the model was fitted, so its old and new values would "
                f"be mixed. Fit a new model, or pass env={{{key!r}: ...}} to say which is meant."
            )
        if key in columns or not any(name in now.variables for name in names & mentioned):
            kept[key] = loose
    return kept


def _differs(value: Any, loose: Loose) -> bool:
    return is_value(value) and not from_python(value, "value").equals(loose.vector)


def _labelled(value: Any, labels: pd.Index | None) -> Any:
    if labels is None or not isinstance(value, Loose) or value.index is not None:
        return value
    return replace(value, index=labels) if len(value.vector) == len(labels) > 1 else value
