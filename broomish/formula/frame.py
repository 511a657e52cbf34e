"""The model frame: a formula's variables, evaluated on all rows and then cut to those in use."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from broomish import limits
from broomish.errors import BroomishError, listing, warn
from broomish.formula.evaluate import evaluate
from broomish.formula.rows import RowOptions, per_row_numbers, select_rows
from broomish.formula.scope import Scope, Sources
from broomish.formula.syntax import Dollar, Index, Keyword, Name
from broomish.formula.terms import Terms, Variable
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
        scope = Scope(self.table, self.sources.values, self.sources.functions)
        scope.index = self.loose_labels
        return scope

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


def build_frame(terms: Terms, scope: Scope, options: RowOptions) -> ModelFrame:
    """R's ``model.frame``."""
    evaluated = _evaluate_variables(terms, scope)
    n_rows = len(evaluated[terms.response.name])
    for name, option in ((WEIGHTS, options.weights), (OFFSET, options.offset)):
        if option is not None:
            evaluated[name] = per_row_numbers(option, name[1:-1], scope, n_rows)
    selected, undecided = select_rows(options.subset, scope, n_rows)

    suspect = {name: vector for name, vector in evaluated.items() if not vector.is_finite()}
    missing = {
        name: vector.missing() if selected is None else vector.missing()[selected]
        for name, vector in suspect.items()
    }
    if undecided is not None:
        missing["subset"] = undecided
    missing = {name: rows for name, rows in missing.items() if rows.any()}
    complete = ~np.any(list(missing.values()), axis=0) if missing else None
    pads = options.na_action == "exclude"
    frame = ModelFrame(
        terms, scope.table, scope.sources(n_rows), scope.index, evaluated, selected, complete, pads
    )
    if missing:
        _report_missing(frame, missing, scope, options.na_action)
    _check_values(frame, set(suspect))
    return frame


def _evaluate_variables(terms: Terms, scope: Scope) -> dict[str, Vector]:
    if scope.table is not None and len(scope.table) == 0:
        raise BroomishError("The data has no rows. Check the filter or file that produced it.")
    if terms.repeats_response:
        warn(f"The response {terms.response.label} is also on the right, and was dropped there.")
    evaluated: dict[str, Vector] = {}
    width = 0
    for position, variable in enumerate(terms.variables):
        vector = evaluated[variable.name] = evaluate(variable.node, scope)
        n_rows = len(evaluated[terms.response.name])
        if len(vector) != n_rows or n_rows == 0:
            raise variable.node.span.error(
                f"{variable.label} has {len(vector)} values, but the response has {n_rows}. Each "
                f"variable needs one for every row.{_not_columns(scope)}"
            )
        is_plain = isinstance(variable.node, Name | Dollar | Index)
        if vector.kind == "text" and is_plain and position in terms.predictors:
            scope.check_text(variable.name, variable.label, vector)
        if vector.kind == "matrix":
            width += len(vector.labels)
            limits.WIDTH.check(width, "The model matrix")
    return evaluated


def _not_columns(scope: Scope) -> str:
    if scope.table is None:
        return ""
    loose = scope.sources(0).values
    return f" Taken from your variables, not from the data: {listing(loose)}." if loose else ""


def _report_missing(
    frame: ModelFrame, missing: dict[str, Array], scope: Scope, na_action: str
) -> None:
    labels = frame.labels(frame.selected)
    counts = {name: int(rows.sum()) for name, rows in missing.items()}
    worst = max(counts, key=counts.__getitem__)
    if na_action == "fail":
        raise BroomishError(
            f"{worst!r} is missing in rows {listing(labels[missing[worst]])}, and na_action is "
            "'fail'. Fill those values, or use na_action='omit'."
        )
    for variable in frame.terms.variables:
        if variable.name in missing and not isinstance(variable.node, Name):
            made = missing[variable.name] & _had_values(variable, frame, scope)
            if made.any() and len(frame):
                warn(
                    f"{variable.label} is not a number in {made.sum()} rows that had values, "
                    f"which were dropped: {listing(labels[made])}."
                )
    if len(frame) == 0:
        raise BroomishError(
            f"No row is complete: {worst!r} is missing in {counts[worst]} of {len(labels)} rows. "
            f"{_why_empty(frame, worst)}"
        )


def _had_values(variable: Variable, frame: ModelFrame, scope: Scope) -> Array:
    """Where the inputs of an expression were present, unless it asks for NA itself."""
    present = np.ones(len(frame.all_labels), dtype=bool)
    for key in frame.sources.read_by(variable.node):
        absent = scope.lookup(key).missing()
        present &= ~absent if len(absent) == len(present) else not absent.any()
    if any(isinstance(n, Keyword) and n.word.startswith("NA") for n in variable.node.walk()):
        present[:] = False
    return present if frame.selected is None else present[frame.selected]


def _why_empty(frame: ModelFrame, name: str) -> str:
    for variable in frame.terms.variables:
        if variable.name == name and not isinstance(variable.node, Name):
            return "Check its inputs; a summary such as mean() needs na.rm = TRUE."
    return "Fill it in, or leave it out of the model."


def _check_values(frame: ModelFrame, suspect: set[str]) -> None:
    terms = frame.terms
    in_use = {terms.variables[i].name for i in (0, *terms.predictors, *terms.offsets)}
    for name in frame.used if suspect else ():
        vector = frame.used[name]
        if name in suspect and name in in_use | {WEIGHTS, OFFSET} and not vector.is_coded:
            frame.require(
                np.isfinite(vector.values),
                vector.values,
                f"{name!r} has infinite values",
                "They come from log(0), division by zero or the like: leave those rows out with "
                "subset=, or use another transform, such as log1p().",
            )
    if any(frame.variable(position).kind == "matrix" for position in terms.offsets):
        raise BroomishError("An offset must be a single column.")
    if (weights := frame.weights) is not None:
        frame.require(
            weights >= 0, weights, "There are negative weights", "Each must be 0 or more."
        )
        if not weights.any():
            raise BroomishError("All the weights are zero. At least one must be positive.")


def numeric_response(frame: ModelFrame, function: str) -> Array:
    """The response of a model that needs one column of numbers."""
    response, label = frame.response, frame.terms.response.label
    if response.kind == "matrix":
        raise BroomishError(
            f"Several responses, as in {label}, are not supported by {function}. Fit each alone."
        )
    if response.is_coded:
        raise BroomishError(
            misread_measurement(replace(response, kind="text"), label)
            or f"The response {label!r} must be numeric for {function}, but holds categories: "
            f"{listing(response.labels)}. For two categories use glm(..., family='binomial')."
        )
    return response.values
