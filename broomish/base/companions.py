"""Variables that are not in a model, such as clusters or times, lined up with its rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.data import code_frame
from broomish.base.model import FittedModel
from broomish.base.refit import scope_for
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, listing
from broomish.formula.build import build_frame
from broomish.formula.language.evaluate import evaluate
from broomish.formula.language.scope import Environment, Scope
from broomish.formula.matrix import ModelMatrix
from broomish.formula.row_options import Positions, RowOptions
from broomish.formula.terms import Terms, read_terms
from broomish.inputs.cases import Cases
from broomish.inputs.frames import ForeignTable
from broomish.inputs.table import Table
from broomish.inputs.variable import CallerVariable
from broomish.inputs.vector import Vector


def companions(model: FittedModel, given: Any, option: str, data: Any = None) -> list[Vector]:
    """From a formula, a vector, or a frame, dict or list of vectors. None may be missing."""
    if isinstance(given, str):
        terms = one_sided(given, option)
        scope, n_rows, rows = _source(model, terms, data)
        found = [evaluate(terms.variables[i].node, scope) for i in terms.predictors]
        for vector in found:
            _check_length(len(vector), [n_rows], option)
        vectors = [vector.take(rows) for vector in found]
    else:
        vectors = [_lined_up(model.cases, value, option) for value in _each_vector(given)]
    if not vectors or any(vector.kind == "matrix" for vector in vectors):
        raise BroomishError(f"{option} must be a formula such as '~ x', or single columns.")
    for vector in vectors:
        _require_complete(model.cases, vector.missing(), option)
    return vectors


def row_order(model: FittedModel, order_by: Any, data: Any = None) -> slice | Array:
    """Sorts the rows that carry weight. Ties keep the data's order."""
    if order_by is None:
        return slice(None)
    key, *others = companions(model, order_by, "order_by", data)
    if others or key.kind == "text":
        raise BroomishError("order_by must be one column of numbers or dates, such as '~ year'.")
    weights = model.case_weights
    return np.argsort(key.values if weights is None else key.values[weights > 0], kind="stable")


def companion_matrix(model: FittedModel, formula: str, option: str, data: Any) -> ModelMatrix:
    """The model matrix of another formula, on the model's rows."""
    terms = one_sided(formula, option)
    if not (terms.has_intercept and terms.terms):
        raise BroomishError(f"{option} needs an intercept and a term, as in '~ x'.")
    scope, n_rows, rows = _source(model, terms, data)
    _check_length(len(evaluate(terms.variables[0].node, scope)), [n_rows], option)
    frame = build_frame(terms, scope, RowOptions(subset=Positions(rows)))
    if frame.complete is not None:
        _require_complete(model.cases, ~frame.complete, option)
    return code_frame(frame, {})[1]


def one_sided(text: str, option: str) -> Terms:
    terms = read_terms(text if "~" in text else f"~ {text}", None, needs_response=False)
    if terms.has_response:
        raise BroomishError(f"{option} must have nothing before the ~, as in '~ x'.")
    return terms


def _source(model: FittedModel, terms: Terms, data: Any) -> tuple[Scope, int, Array]:
    """Where the variables are, how many rows they have, and the positions of the model's rows."""
    if data is None:
        return scope_for(model, terms), len(model.cases.all_labels), model.cases.positions
    table = Table.of(data)
    rows = model.cases.rows_in(table)
    if rows is None or rows.min() < 0:
        raise BroomishError("data does not hold the rows that were fitted. Pass the model's frame.")
    return Scope(table, Environment.of(None)), len(table), rows


def _each_vector(given: Any) -> list[Any]:
    if isinstance(given, ForeignTable):
        table = Table.of(given)
        return [table.array(name) for name in table.names]
    if isinstance(given, pd.DataFrame | Mapping):
        return [column for _, column in given.items()]
    if isinstance(given, np.ndarray) and given.ndim == 2:
        return list(given.T)
    is_nested = isinstance(given, list | tuple) and given and pd.api.types.is_list_like(given[0])
    return list(given) if is_nested else [given]


def _lined_up(cases: Cases, value: Any, option: str) -> Vector:
    """A vector may have a value for each row of the data, or only for those in use."""
    variable = CallerVariable.of(value, option)
    if variable.index is not None and cases.is_labelled:
        if variable.index.equals(cases.all_labels):
            return variable.vector.take(cases.positions)
        return variable.aligned(cases.labels(cases.rows), option)
    vector, n_rows = variable.vector, len(cases.all_labels)
    _check_length(len(vector), [n_rows, len(cases)], option)
    return vector.take(cases.positions) if len(vector) == n_rows else vector


def _check_length(length: int, allowed: list[int], option: str) -> None:
    if length not in allowed:
        raise BroomishError(
            f"{option} has {length} values, but the data has {allowed[0]} rows. Give one for "
            "each row."
        )


def _require_complete(cases: Cases, missing: Array, option: str) -> None:
    if missing.any():
        raise BroomishError(
            f"{option} is missing in rows {listing(cases.labels(cases.rows)[missing])}, which the "
            "model uses. Fill those values, or fit the model without those rows."
        )
