"""The model frame: a formula's variables, evaluated on all rows and then cut to those in use."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from broomish.errors import BroomishError, listing
from broomish.formula.blueprint import Blueprint
from broomish.formula.scope import Environment, Scope, Sources
from broomish.formula.terms import Terms
from broomish.inputs.misreads import misread_measurement
from broomish.inputs.table import Table
from broomish.inputs.vector import Vector
from broomish.numerals import Array

WEIGHTS, OFFSET = "(weights)", "(offset)"


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """The values that a model is fitted to, and which rows of the data they are."""

    terms: Terms
    table: Table | None
    sources: Sources
    loose_labels: pd.Index | None  # of the Series that stand in for a table
    evaluated: dict[str, Vector]  # on every row, by their names in R's model frame
    selected: Array | None  # the positions that subset picks; None for all
    complete: Array | None  # which of those have no missing value; None for all
    pads: bool  # whether results keep a NaN for each incomplete row, as with na.exclude
    used: dict[str, Vector] = field(init=False)

    def __post_init__(self) -> None:
        rows = self.rows
        cut = {k: v if rows is None else v.take(rows) for k, v in self.evaluated.items()}
        object.__setattr__(self, "used", cut)

    def __len__(self) -> int:
        return len(self.response)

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

    @property
    def n_omitted(self) -> int:
        return 0 if self.complete is None else len(self.complete) - len(self)

    @property
    def rows(self) -> Array | None:
        """The positions in the data of the rows in use; None for all."""
        if self.complete is None:
            return self.selected
        kept = np.flatnonzero(self.complete)
        return kept if self.selected is None else self.selected[kept]

    @property
    def positions(self) -> Array:
        """As `rows`, but spelt out."""
        rows = self.rows
        return np.arange(len(self)) if rows is None else rows

    @property
    def reported_rows(self) -> Array | None:
        """The positions of the rows that per-row results have."""
        return self.selected if self.pads else self.rows

    @functools.cached_property
    def all_labels(self) -> pd.Index:
        """The label of every row, before subset and missing values."""
        return self.scope().row_labels(len(self.evaluated[self.terms.response.name]))

    def scope(self) -> Scope:
        """Finds every name as the fit found it."""
        scope = Scope(self.table, Environment(self.sources.values, self.sources.functions))
        scope.index = self.loose_labels
        return scope

    @functools.cached_property
    def blueprint(self) -> Blueprint:
        return Blueprint(self.sources, self.scope(), len(self.all_labels))

    def labels(self, rows: Array | None) -> pd.Index:
        return self.all_labels.view() if rows is None else self.all_labels.take(rows)

    def padded(self, values: Array, fill: float = np.nan) -> Array:
        """A fresh copy of a per-row result, spread over `reported_rows`."""
        if not self.pads or self.complete is None:
            return values.copy()
        spread = np.full((len(self.complete), *values.shape[1:]), fill, dtype=float)
        spread[self.complete] = values
        return spread

    def series(self, values: Array) -> pd.Series:
        return pd.Series(self.padded(values), self.labels(self.reported_rows), copy=False)

    def columns(self, rows: Array | None) -> dict[str, Any]:
        """Fresh columns for a DataFrame. The data's own keep their types."""
        columns: dict[str, Any] = {}
        for name, vector in self.evaluated.items():
            if self.table is not None and name in self.table and name in self.sources.per_row:
                array = self.table.array(name)
                is_wrapped = isinstance(array, pd.arrays.NumpyExtensionArray)
                array = np.asarray(array) if is_wrapped and array.dtype.kind != "O" else array
                columns[name] = array.copy() if rows is None else array[rows]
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
