"""`predict`: lines a model's predictions up with the rows that they are for."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import as_model
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Array
from broomish.core.checks import check_level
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
) -> pd.Series | pd.DataFrame:
    model = as_model(x)
    check_level("level", level)
    options = PredictOptions.of(model.prediction_types, type, interval, level, se_fit)
    if newdata is not None:
        table = Table.of(newdata, "newdata")
        columns = model.predictions(replace(options, weights=_weights(weights, table)), table)
        labels = table.index.view()
    elif weights is not None:
        raise BroomishError("weights are those of the new rows, so they need newdata.")
    else:
        predicted = model.predictions(replace(options, weights=model.case_weights))
        columns = {name: model.cases.padded(values) for name, values in predicted.items()}
        labels = model.cases.labels(model.cases.reported_rows)
    if len(columns) == 1:
        return pd.Series(columns["fit"], labels, copy=False)
    return pd.DataFrame(columns, labels, copy=False)


def _weights(given: Any, table: Table) -> Array | None:
    if (option := read_per_row(given, "weights")) is None:
        return None
    scope = Scope(table, Environment.of(None))
    weights = per_row_numbers(option, "weights", scope, len(table)).values
    if (weights < 0).any():
        raise BroomishError(f"weights must be 0 or more, not {np.nanmin(weights):g}.")
    return weights
