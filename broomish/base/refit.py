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

from broomish.base.call import ModelCall
from broomish.base.data import ModelData, prepare
from broomish.base.grouped import Groups
from broomish.base.model import FittedModel
from broomish.core.arrays import Array
from broomish.core.checks import check_arguments, spell_out
from broomish.core.errors import BroomishError, listing, suggestion, warn
from broomish.formula.language.deparser import deparse
from broomish.formula.language.evaluate import evaluate
from broomish.formula.language.parser import parse, parse_formula
from broomish.formula.language.scope import CONSTANTS, Environment, Scope, Sources, key_of
from broomish.formula.language.syntax import Name, Node
from broomish.formula.row_options import Positions
from broomish.formula.terms import Terms
from broomish.inputs.table import Table, TableSlice
from broomish.inputs.variable import CallerVariable

_PER_ROW = ("subset", "weights", "offset")


def update_model(x: FittedModel, formula: str | None = None, **changes: Any) -> Any:
    return _update(x.prepared.call, x, formula, changes)


def update_groups(x: Groups[FittedModel], formula: str | None = None, **changes: Any) -> Any:
    return _update(x.call, x.first, formula, {"by": x.by, **changes})


def refit_rows(model: FittedModel, positions: Array) -> Any:
    """The model on these rows of its data, with the transforms that it learned from all."""
    return _repeat(model.prepared.call, subset=Positions(positions), env=_as_fitted(model))


def refit_afresh(model: FittedModel, positions: Array) -> Any:
    """The model on these rows of its data, whose transforms learn from those rows alone."""
    call = model.prepared.call
    assert call.table is not None
    return _repeat(replace(call, table=TableSlice(call.table, positions)), env=_as_fitted(model))


def refit_terms(model: FittedModel, terms: Terms) -> Any:
    return _repeat(_call_for(model, terms), env=_as_fitted(model))


def prepare_terms(model: FittedModel, terms: Terms, same_rows: bool = False) -> ModelData:
    """The model's data and options under another formula, without fitting it."""
    call = _call_for(model, terms)
    if same_rows:
        rows = replace(call.rows, subset=Positions(model.prepared.frame.positions))
        call = replace(call, rows=rows)
    return prepare(call, _as_fitted(model))


def scope_for(model: FittedModel, terms: Terms) -> Scope:
    """Where to find the variables of another formula, on all the rows of the model's data."""
    scope = Scope(_call_for(model, terms).table, _as_fitted(model))
    scope.index = model.prepared.frame.series_labels
    return scope


def _call_for(model: FittedModel, terms: Terms) -> ModelCall:
    """The model's own values serve, unless the terms bring in other variables."""
    call, sources = _with_terms(model.prepared.call, terms), model.prepared.frame.sources
    if new := _new_names(sources, [terms.formula]):
        _require_unchanged(sources.values, [terms.formula])
    if call.table is None:
        return call
    return replace(call, table=_current(call, new) if new else call.table.fork())


def _update(
    call: ModelCall, model: FittedModel, formula: str | None, changes: dict[str, Any]
) -> Any:
    formula = changes.pop(call.order.split()[0], formula)  # nlme names it `model`
    changes = spell_out("update", inspect.unwrap(call.function), (), changes)
    check_arguments("update", inspect.unwrap(call.function), (), changes)
    terms, sources = model.prepared.design.terms, model.prepared.frame.sources
    if formula is not None:
        old, change = terms.formula, parse_formula(formula)
        terms = call.updated_terms(old, change)
        for name in set(change.names()) - {".", *old.names(), *terms.formula.names()}:
            warn(f"The model has no {name!r} to remove.{suggestion(name, old.names())}")
        call = _with_terms(call, terms)

    now = Environment.of(changes.pop("env", None))
    texts = (formula, *map(changes.get, _PER_ROW))
    mentioned = {name for text in texts if isinstance(text, str) for name in parse(text).names()}
    standing = {key: call.arguments[key] for key in _PER_ROW if key not in changes}
    nodes = [terms.formula, *(value for value in standing.values() if isinstance(value, Node))]
    # A constant that the change names again, such as a loop's k, takes its present value.
    renewed = {name for name in mentioned - sources.per_row.keys() if name in now.variables}
    kept = _still_meant(sources, nodes, renewed | now.functions.keys())
    _require_unchanged(kept, nodes)
    for option, value in standing.items():
        if (
            isinstance(value, CallerVariable)
            and value.binding
            and _differs(Name(value.binding.name), value)
        ):
            raise _changed(value.binding.name, f"{option}=")

    if (table := call.table) is not None and changes.get("data") is not None:
        changes["data"] = Table.of(changes["data"]).with_units_of(table)
        vectors = {**kept, **standing}
        per_row = [
            k
            for k, v in vectors.items()
            if isinstance(v, CallerVariable)
            and len(v.vector) >= len(table) > 1
            and (k in standing or k in sources.per_row)
            and k not in changes["data"]
        ]
        if per_row and not changes["data"].has_rows_of(table, _columns_behind(standing.values())):
            raise BroomishError(
                f"The model took {listing(per_row)} from outside its data, for rows or values that "
                "the new data may not have. Give update() that again, by its argument or in env=."
            )
        # Bare vectors were in the order of the old rows, so they take those rows' labels along.
        kept = {key: _labelled(value, table.labels) for key, value in kept.items()}
        changes |= {key: _labelled(value, table.labels) for key, value in standing.items()}
    elif table is not None and "data" not in changes:
        new = _new_names(sources, [*nodes, *map(Name, mentioned - {"."})]) - now.functions.keys()
        changes["data"] = _current(call, new, standing)
    return _repeat(call, **changes, env=_environment(model, kept, now))


def _repeat(call: ModelCall, **changes: Any) -> Any:
    arguments = {**call.arguments, **changes}
    return call.function(**{key: v for key, v in arguments.items() if v is not None})


def _with_terms(call: ModelCall, terms: Terms) -> ModelCall:
    labels = {None, *(terms.variables[position].label.strip("`") for position in terms.predictors)}
    contrasts = {name: choice for name, choice in call.contrasts.items() if name in labels}
    return replace(call, formula=deparse(terms.formula), contrasts=contrasts)


def _as_fitted(model: FittedModel) -> Environment:
    return _environment(model, model.prepared.frame.sources.values, Environment.of(None))


def _environment(
    model: FittedModel, kept: Mapping[str, CallerVariable], now: Environment
) -> Environment:
    variables: Mapping[str, Any] = ChainMap(kept, now.variables)  # type: ignore[arg-type]
    return Environment(variables, {**model.prepared.frame.sources.functions, **now.functions})


def _new_names(sources: Sources, nodes: Iterable[Node]) -> set[str]:
    parts = [part for node in nodes for part in node.walk()]
    held = {name for part in parts if key_of(part) in sources.values for name in part.names()}
    return {name for node in nodes for name in node.names()} - {*sources.per_row, *held, *CONSTANTS}


def _columns_behind(values: Iterable[Any]) -> set[str]:
    """The columns that vectors such as ``weights=1 / d.x`` were made from, as far as they tell."""
    vectors = (value for value in values if isinstance(value, CallerVariable))
    return {vector.column for vector in vectors if vector.column and vector.binding is None}


def _current(
    call: ModelCall, new_names: Collection[str], options: Mapping[str, Any] | None = None
) -> Table:
    table, options = call.table, vars(call.rows) if options is None else options
    assert table is not None
    if (
        current := table.current(_columns_behind(options.values()), new_names)
    ) is None and new_names:
        raise BroomishError(
            f"A pickled model holds only the columns that it used, so {listing(sorted(new_names))} "
            "cannot be looked up. Give it its frame first, with update(m, data=df)."
        )
    return table.fork() if current is None else current


def _still_meant(
    sources: Sources, nodes: Iterable[Node], renewed: set[str]
) -> dict[str, CallerVariable]:
    """The values from outside the data that `nodes` still use, less those `renewed`."""
    parts = {key_of(part): part for node in nodes for part in node.walk()}
    return {
        key: variable
        for key, variable in sources.values.items()
        if key in parts and renewed.isdisjoint(parts[key].names())
    }


def _require_unchanged(kept: Mapping[str, CallerVariable], nodes: Iterable[Node]) -> None:
    for part in (part for node in nodes for part in node.walk()) if kept else ():
        if (variable := kept.get(key_of(part))) and variable.binding and _differs(part, variable):
            raise _changed(key_of(part), f"env={{{variable.binding.name!r}: ...}}")


def _differs(node: Node, variable: CallerVariable) -> bool:
    """Whether the variable that `variable` came from now gives `node` another value."""
    assert variable.binding is not None
    variables = {variable.binding.name: variable.binding.value()}
    try:
        return not evaluate(node, Scope(None, Environment(variables))).equals(variable.vector)
    except BroomishError:  # it is gone, so there is only the old value
        return False


def _changed(name: str, remedy: str) -> BroomishError:
    return BroomishError(
        f"{name!r} has changed since the model was fitted. Fit a new model, or give update() "
        f"{remedy} to say which value is meant."
    )


def _labelled(value: Any, labels: pd.Index | None) -> Any:
    if labels is None or not isinstance(value, CallerVariable) or value.index is not None:
        return value
    return replace(value, index=labels) if len(value.vector) == len(labels) > 1 else value
