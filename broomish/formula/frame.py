"""The model frame: a formula's variables, evaluated on all rows and then cut to those in use."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from broomish.core import limits
from broomish.core.arrays import Array, Columns
from broomish.core.errors import BroomishError, listing
from broomish.formula.language.blueprint import Blueprint
from broomish.formula.language.scope import Environment, Scope, Sources
from broomish.formula.terms import Terms
from broomish.inputs.cases import Cases
from broomish.inputs.misreads import misread_measurement, warn_of_odd_levels
from broomish.inputs.table import Table
from broomish.inputs.vector import Vector

WEIGHTS, OFFSET = "(weights)", "(offset)"


@dataclass(frozen=True, eq=False)
class ModelFrame(Cases):
    """The values that a model is fitted to, and which rows of the data they are."""

    terms: Terms
    table: Table | None
    sources: Sources
    series_labels: pd.Index | None  # of the Series that stand in for a table
    n_rows: int  # before subset and missing values
    evaluated: dict[str, Vector]  # on every row, by their names in R's model frame
    used: dict[str, Vector] = field(init=False)

    def __post_init__(self) -> None:
        rows = self.rows
        cut = {k: v if rows is None else v.take(rows) for k, v in self.evaluated.items()}
        object.__setattr__(self, "used", cut)

    def __len__(self) -> int:
        if self.complete is not None:
            return int(np.count_nonzero(self.complete))
        return self.n_rows if self.selected is None else len(self.selected)

    def variable(self, position: int) -> Vector:
        return self.used[self.terms.variables[position].name]

    @property
    def response(self) -> Vector:
        return self.variable(0)

    @property
    def weights(self) -> Array | None:
        return self.used[WEIGHTS].values if WEIGHTS in self.used else None

    @property
    def offset(self) -> Array | None:
        parts = [self.variable(position).values for position in self.terms.offsets]
        parts += [self.used[OFFSET].values] if OFFSET in self.used else []
        return np.asarray(np.sum(parts, axis=0)) if parts else None

    @functools.cached_property
    def all_labels(self) -> pd.Index:
        return self.scope().row_labels(self.n_rows)

    @property
    def is_labelled(self) -> bool:
        return self.scope().own_labels(len(self.all_labels)) is not None

    def columns_read(self) -> dict[str, Vector]:
        whole, rows = {key: self.scope().lookup(key) for key in self.sources.per_row}, self.rows
        return {
            key: vector if rows is None else vector.take(rows)
            for key, vector in whole.items()
            if len(vector) == len(self.all_labels)
        }

    def scope(self) -> Scope:
        """Finds every name as the fit found it."""
        scope = Scope(self.table, Environment(self.sources.values, self.sources.functions))
        scope.index = self.series_labels
        return scope

    @functools.cached_property
    def blueprint(self) -> Blueprint:
        return Blueprint(self.sources, self.scope(), len(self.all_labels))

    def columns(self, rows: Array | None) -> Columns:
        """Fresh columns for a DataFrame. The data's own keep their types."""
        columns: dict[str, Any] = {}
        for name, vector in self.evaluated.items():
            if self.table is not None and name in self.table and name in self.sources.per_row:
                columns[name] = self.table.handed_out(name, rows)
                continue
            values = (vector if rows is None else vector.take(rows)).to_pandas()
            if vector.kind == "matrix":
                suffixes = (label or j + 1 for j, label in enumerate(vector.labels))
                columns.update(zip((f"{name}{suffix}" for suffix in suffixes), values.T))
            else:
                columns[name] = values
        return columns

    def require(self, valid: Array, values: Array, problem: str, remedy: str) -> None:
        """Refuse the first row that is not `valid`, by its label and value."""
        if not valid.all():
            bad = np.flatnonzero(~valid.reshape(len(valid), -1).all(axis=1))
            labels = self.labels(self.rows)[bad]
            value = values[~valid].flat[0]
            raise BroomishError(
                f"{problem}, such as {value:g}, in rows {listing(labels)}. {remedy}"
            )


def numeric_response(frame: ModelFrame, function: str) -> Array:
    """The response of a model that needs one column of numbers."""
    response, label = frame.response, frame.terms.response.label
    if response.kind == "matrix":
        raise BroomishError(
            f"Several responses, as in {label}, are not supported by {function}. Fit each alone."
        )
    if response.is_coded:
        raise BroomishError(
            misread_measurement(response, label)
            or f"The response {label!r} must be numeric for {function}, but holds categories: "
            f"{listing(response.labels)}. For two categories use glm(..., family='binomial')."
        )
    return response.values


def class_response(frame: ModelFrame, function: str, least: int) -> tuple[Array, tuple[str, ...]]:
    """Each row's class, counted from 0, and the classes that have any weight."""
    response, label = frame.response, frame.terms.response.label
    if not response.is_coded:
        raise BroomishError(f"The response of {function} must be a factor. Write factor({label}).")
    response = response.as_factor()
    present = (
        response if frame.weights is None else response.take(frame.weights > 0)
    ).drop_unused()
    if len(present.labels) < least:
        raise BroomishError(
            f"{function} needs {least} or more classes, but {label!r} has "
            f"{listing(present.labels)}."
            + " For two use glm(..., family='binomial')."
            * (least > 2)
        )
    limits.HELD.check(len(frame) * len(present.labels), f"A column for each class of {label}")
    limits.WIDTH.check(len(present.labels), f"The response {label}")
    warn_of_odd_levels(present.labels, label)
    # A class that only rows of zero weight have is never looked at.
    return np.maximum(response.with_levels(present.labels).values, 0), present.labels
