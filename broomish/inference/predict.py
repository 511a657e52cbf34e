"""Predictions, with their standard errors and intervals."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from broomish.checks import check_level, choose
from broomish.errors import BroomishError, listing, warn
from broomish.formula.matrix import Matrix
from broomish.formula.replay import replay
from broomish.formula.rows import per_row_numbers, read_per_row
from broomish.formula.scope import Environment, Scope
from broomish.generics import predict
from broomish.inference.wald import Wald
from broomish.inputs.table import Table
from broomish.models.glm import GeneralizedModel
from broomish.models.model import Model
from broomish.numerals import Array

Columns = dict[str, Any]


@dataclass(frozen=True)
class Wanted:
    """What to report besides the prediction, and on which scale."""

    interval: str = "none"
    level: float = 0.95
    se_fit: bool = False
    on_response_scale: bool = False
    df: float = math.inf  # of the interval's t distribution

    @classmethod
    def of(cls, model: Model, interval: str, level: float, se_fit: bool, scale: Any) -> Wanted:
        interval = choose("interval", interval, ("none", "confidence", "prediction"))
        is_glm = isinstance(model, GeneralizedModel)
        if is_glm and interval == "prediction":
            raise BroomishError(
                "Prediction intervals are not supported for glm(). Use interval='confidence'."
            )
        scales = ("link", "response") if is_glm else ("response",)
        scale = choose("type", scales[0] if scale is None else scale, scales)
        df = math.inf if is_glm else model.test_df
        return cls(interval, level, se_fit, is_glm and scale == "response", df)

    @property
    def needs_variance(self) -> bool:
        return self.se_fit or self.interval != "none"


@predict.register(Model)
def predict_model(
    x: Model,
    newdata: Any = None,
    interval: str = "none",
    level: float = 0.95,
    se_fit: bool = False,
    type: str | None = None,
    weights: Any = None,
) -> Any:
    check_level("level", level)
    wanted = Wanted.of(x, interval, level, se_fit, type)
    if weights is not None and newdata is None:
        raise BroomishError("weights are those of the new rows, so they need newdata.")
    if newdata is None:
        columns = predict_fitted(x, wanted, x.prior)
        columns = {name: x.frame.padded(values) for name, values in columns.items()}
        labels = x.frame.labels(x.frame.reported_rows)
    else:
        table = Table.of(newdata, "newdata")
        columns, labels = predict_new(x, table, wanted, weights), table.index.view()
    if len(columns) == 1:
        return pd.Series(columns["fit"], labels, copy=False)
    return pd.DataFrame(columns, labels, copy=False)


def predict_fitted(model: Model, wanted: Wanted, weights: Array | None) -> Columns:
    return describe(model, wanted, model.linear, _std_errors(model, model.matrix, wanted), weights)


def predict_new(model: Model, table: Table, wanted: Wanted, weights: Any = None) -> Columns:
    rows = replay(model.frame, model.design, model.request.rows.offset, table)
    if model.rank < rows.matrix.width:
        _warn_if_not_estimable(model, rows.matrix, table.index[rows.complete])
    linear = rows.matrix.times(model.solution.coefficients)
    if rows.offset is not None:
        linear += rows.offset
    if (given := read_per_row(weights, "weights")) is not None:
        scope = Scope(table, Environment.of(None))
        weights = per_row_numbers(given, "weights", scope, len(table)).values[rows.complete]
        if (weights < 0).any():
            raise BroomishError(f"weights must be 0 or more, not {weights.min():g}.")
    elif wanted.interval == "prediction" and model.prior is not None:
        warn("The fit is weighted, but new rows are taken to have weight 1. Give weights=.")
    columns = describe(model, wanted, linear, _std_errors(model, rows.matrix, wanted), weights)
    return {name: rows.padded(values) for name, values in columns.items()}


@np.errstate(all="ignore")
def describe(
    model: Model, wanted: Wanted, linear: Array, std_errors: Array, weights: Array | None
) -> Columns:
    """R's columns ``fit``, ``lwr``, ``upr`` and ``se.fit``, as far as they are wanted."""
    columns = {"fit": linear}
    if wanted.interval != "none":
        spread = std_errors
        if wanted.interval == "prediction":
            spread = np.sqrt(spread**2 + model.scale**2 / (1 if weights is None else weights))
        columns["lwr"], columns["upr"] = Wald(linear, spread, wanted.df).interval(wanted.level)
    if wanted.on_response_scale and isinstance(model, GeneralizedModel):
        columns = {name: model.family.mean(values) for name, values in columns.items()}
        if "lwr" in columns:  # a link may be decreasing
            columns["lwr"], columns["upr"] = np.sort([columns["lwr"], columns["upr"]], axis=0)
        if wanted.se_fit:
            std_errors = std_errors * np.abs(model.family.slope(linear))
    if wanted.se_fit:
        columns["se.fit"] = std_errors
    return columns


def _std_errors(model: Model, matrix: Matrix, wanted: Wanted) -> Array:
    if not wanted.needs_variance:
        return np.empty(0)
    return model.scale * np.sqrt(matrix.squared_norms(model.solution.system.whitening))


def _warn_if_not_estimable(model: Model, matrix: Matrix, labels: pd.Index) -> None:
    """A row is estimable if it repeats the dependencies that the fitted columns have."""
    system = model.solution.system
    directions = system.null_directions()
    typical = system.norms[:, None] / math.sqrt(model.nobs)
    doubtful = np.zeros(matrix.n_rows, dtype=bool)
    for rows, chunk in matrix.chunks():
        size = np.abs(directions) @ (np.abs(chunk) + typical)
        doubtful[rows] = (np.abs(directions @ chunk) > 1e-6 * size).any(axis=0)
    if doubtful.any():
        warn(
            f"This rank-deficient fit cannot estimate the rows {listing(labels[doubtful])} of "
            "newdata. Their predictions take the aliased coefficients as 0, and may mislead."
        )
