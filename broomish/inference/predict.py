"""`predict`: lines a model's predictions up with the rows that they are for."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import FittedModel, as_model
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Array, Columns
from broomish.core.checks import check_level, positions_of
from broomish.core.errors import BroomishError
from broomish.formula.language.scope import Environment, Scope
from broomish.formula.row_options import per_row_numbers, read_per_row
from broomish.inputs.table import Table


def predict_model(
    x: Any,
    newdata: Any = None,
    interval: str = "none",
    level: float = 0.95,
    se_fit: bool = False,
    type: str | None = None,
    weights: Any = None,
    terms: Any = None,
) -> pd.Series | pd.DataFrame:
    model = as_model(x)
    check_level("level", level)
    options = PredictOptions.of((*model.prediction_types, "terms"), type, interval, level, se_fit)
    table = None if newdata is None else Table.of(newdata, "newdata")
    if table is None and weights is not None:
        raise BroomishError("weights are those of the new rows, so they need newdata.")
    own = model.case_weights if table is None else _weights(weights, table)
    options = replace(options, weights=own)
    if options.type == "terms":
        return _predict_terms(model, table, terms, options)
    if terms is not None:
        raise BroomishError("terms picks among the columns of type='terms'. Give that too.")
    columns, labels = _lined_up(model, table, model.predictions(options, table))
    if len(columns) == 1:
        return pd.Series(columns["fit"], labels, copy=False)
    return pd.DataFrame(columns, labels, copy=False)


def _lined_up(
    model: FittedModel, table: Table | None, columns: Columns
) -> tuple[Columns, pd.Index]:
    if table is not None:
        return columns, table.index.view()
    padded = {name: model.cases.padded(values) for name, values in columns.items()}
    return padded, model.cases.labels(model.cases.reported_rows)


def _predict_terms(
    model: FittedModel, table: Table | None, terms: Any, options: PredictOptions
) -> pd.DataFrame:
    effects = model.term_effects
    picked = _term_positions(terms, effects.labels)
    columns, labels = _lined_up(model, table, effects.predict(picked, options, table))
    names = [effects.labels[term] for term in picked]
    frames = {k: pd.DataFrame(values, labels, names, copy=False) for k, values in columns.items()}
    result = frames["fit"] if len(frames) == 1 else pd.concat(frames, axis=1)
    result.attrs["constant"] = effects.constant
    return result


def _term_positions(terms: Any, labels: list[str]) -> list[int]:
    return list(range(len(labels))) if terms is None else positions_of(terms, labels, "term")


def _weights(given: Any, table: Table) -> Array | None:
    given = given.lstrip(" ~") if isinstance(given, str) else given  # R's form is a formula
    if (option := read_per_row(given, "weights")) is None:
        return None
    scope = Scope(table, Environment.of(None))
    weights = per_row_numbers(option, "weights", scope, len(table)).values
    if (weights < 0).any():
        raise BroomishError(f"weights must be 0 or more, not {np.nanmin(weights):g}.")
    return weights
