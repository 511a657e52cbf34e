"""Fitting a model again with changes.

R reads the data and the variables again by name. So do we, but a model's own variables must still
be what they were: neither their old nor their new values are ever taken in silence.
"""

from __future__ import annotations

import inspect
from collections import ChainMap
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from broomish.checks import check_arguments
from broomish.errors import BroomishError, listing, suggestion, warn
from broomish.formula.deparser import deparse
from broomish.formula.evaluate import evaluate
from broomish.formula.parser import parse, parse_formula
from broomish.formula.rows import Positions
from broomish.formula.scope import CONSTANTS, Environment, Scope, Sources, key_of
from broomish.formula.syntax import Name, Node
from broomish.formula.terms import Terms, update_formula
from broomish.generics import update
from broomish.inputs.loose import Loose
from broomish.inputs.table import Table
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
    return _call(model.request, subset=Positions(positions), env=_as_fitted(model))


def refit_terms(model: Model, terms: Terms) -> Any:
    return _call(_request_for(model, terms), env=_as_fitted(model))


def pose_terms(model: Model, terms: Terms, same_rows: bool = False) -> Problem:
    """The model's data and options under another formula, without fitting it."""
    request = _request_for(model, terms)
    if same_rows:
        rows = replace(request.rows, subset=Positions(model.frame.positions))
        request = replace(request, rows=rows)
    return pose(request, _as_fitted(model))


def _request_for(model: Model, terms: Terms) -> Request:
    """The model's own values serve, unless the terms bring in other variables."""
    request, sources = _with_terms(model.request, terms), model.frame.sources
    if new := _new_names(sources, [terms.formula]):
        _require_unchanged(sources.values, [terms.formula])
    if request.table is None:
        return request
    return replace(request, table=_current(request.table, new) if new else request.table.fork())


def _update(request: Request, model: Model, formula: str | None, changes: dict[str, Any]) -> Any:
    check_arguments("update", inspect.unwrap(request.function), (), changes)
    terms, sources = model.design.terms, model.frame.sources
    if formula is not None:
        old, change = terms.formula, parse_formula(formula)
        terms = update_formula(old, change)
        for name in set(change.names()) - {".", *old.names(), *terms.formula.names()}:
            warn(f"The model has no {name!r} to remove.{suggestion(name, old.names())}")
        request = _with_terms(request, terms)

    now = Environment.of(changes.pop("env", None))
    texts = (formula, *map(changes.get, _PER_ROW))
    mentioned = {name for text in texts if isinstance(text, str) for name in parse(text).names()}
    standing = {key: request.arguments[key] for key in _PER_ROW if key not in changes}
    nodes = [terms.formula, *(value for value in standing.values() if isinstance(value, Node))]
    # A constant that the change names again is meant as it is now, as k in a loop.
    renewed = {name for name in mentioned - sources.per_row.keys() if name in now.variables}
    kept = _still_meant(sources, nodes, renewed | now.functions.keys())
    _require_unchanged(kept, nodes)
    for option, value in standing.items():
        if isinstance(value, Loose) and value.binding and _differs(Name(value.binding.name), value):
            raise _changed(value.binding.name, f"{option}=")

    if (table := request.table) is not None and changes.get("data") is not None:
        changes["data"] = Table.of(changes["data"]).with_units_of(table)
        # Bare vectors were in the order of the old rows, so they take those rows' labels along.
        kept = {key: _labelled(value, table.labels) for key, value in kept.items()}
        changes |= {key: _labelled(value, table.labels) for key, value in standing.items()}
    elif table is not None and "data" not in changes:
        new = _new_names(sources, [*nodes, *map(Name, mentioned - {"."})]) - now.functions.keys()
        changes["data"] = _current(table, new)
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


def _new_names(sources: Sources, nodes: Iterable[Node]) -> set[str]:
    parts = [part for node in nodes for part in node.walk()]
    held = {name for part in parts if key_of(part) in sources.values for name in part.names()}
    return {name for node in nodes for name in node.names()} - {*sources.per_row, *held, *CONSTANTS}


def _current(table: Table, new_names: Collection[str]) -> Table:
    if (current := table.current()) is None and new_names:
        raise BroomishError(
            f"A pickled model holds only the columns that it used, so {listing(sorted(new_names))} "
            "cannot be looked up. Give it its frame first, with update(m, data=df)."
        )
    return table.fork() if current is None else current


def _still_meant(sources: Sources, nodes: Iterable[Node], renewed: set[str]) -> dict[str, Loose]:
    """The values from outside the data that `nodes` still use, less those `renewed`."""
    parts = {key_of(part): part for node in nodes for part in node.walk()}
    return {
        key: loose
        for key, loose in sources.values.items()
        if key in parts and renewed.isdisjoint(parts[key].names())
    }


def _require_unchanged(kept: Mapping[str, Loose], nodes: Iterable[Node]) -> None:
    for part in (part for node in nodes for part in node.walk()) if kept else ():
        if (loose := kept.get(key_of(part))) and loose.binding and _differs(part, loose):
            raise _changed(key_of(part), f"env={{{loose.binding.name!r}: ...}}")


def _differs(node: Node, loose: Loose) -> bool:
    """Whether the variable that `loose` came from now gives `node` another value."""
    assert loose.binding is not None
    variables = {loose.binding.name: loose.binding.value()}
    try:
        return not evaluate(node, Scope(None, Environment(variables))).equals(loose.vector)
    except BroomishError:  # it is gone, so there is only the old value
        return False


def _changed(name: str, remedy: str) -> BroomishError:
    return BroomishError(
        f"{name!r} has changed since the model was fitted. Fit a new model, or give update() "
        f"{remedy} to say which value is meant."
    )


def _labelled(value: Any, labels: pd.Index | None) -> Any:
    if labels is None or not isinstance(value, Loose) or value.index is not None:
        return value
    return replace(value, index=labels) if len(value.vector) == len(labels) > 1 else value
