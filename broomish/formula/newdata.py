"""New data, put through what a fit learned."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from broomish.core.arrays import Array, Columns, spread
from broomish.core.errors import BroomishError, listing
from broomish.formula.design import Design
from broomish.formula.frame import ModelFrame
from broomish.formula.language.factors import with_fitted_levels
from broomish.formula.matrix import ModelMatrix
from broomish.formula.row_options import PerRow
from broomish.inputs.misreads import misread_measurement, require_numbers
from broomish.inputs.table import Table
from broomish.inputs.variable import CallerVariable
from broomish.inputs.vector import DESCRIPTIONS, Vector
from broomish.linalg.matrix import Matrix


@dataclass(frozen=True, eq=False)
class NewRows:
    """The model matrix and offset of the `complete` rows of some new data."""

    matrix: Matrix
    offset: Array | None
    complete: Array

    def linear(self, coefficients: Array) -> Array:
        product = self.matrix.times(coefficients)
        return product if self.offset is None else product + self.offset

    def padded(self, columns: Columns) -> Columns:
        return {k: spread(v, self.complete, len(self.complete)) for k, v in columns.items()}


class PredictionGrid(Table):
    """Made-up rows along which a fitted curve is drawn."""

    def __init__(self, columns: dict[str, Vector], n_rows: int) -> None:
        super().__init__(pd.DataFrame(0, pd.RangeIndex(n_rows), list(columns)))
        self._vectors = columns


def replay(frame: ModelFrame, design: Design, offset: PerRow | None, table: Table) -> NewRows:
    if isinstance(offset, CallerVariable):
        raise BroomishError(
            "The model's offset is a vector, which has no values for new rows. Fit it with an "
            "expression over the data, such as offset='log(exposure)'."
        )
    terms, predictors = design.terms, {}
    for position in terms.predictors:
        label, vector = terms.variables[position].label, _variable(frame, position, table)
        fitted = design.predictors[label]
        is_coded = fitted.is_coded
        predictors[label] = with_fitted_levels(vector, fitted.labels, label) if is_coded else vector
    offsets = [_variable(frame, position, table) for position in terms.offsets]
    if offset is not None:
        offsets.append(frame.blueprint.replay(offset, table))
        require_numbers(offsets[-1], "offset")

    complete = np.ones(len(table), dtype=bool)
    for label, vector in (*predictors.items(), *(("offset", vector) for vector in offsets)):
        if (infinite := np.isinf(vector.values)).any():
            rows = table.index[infinite.reshape(len(vector), -1).any(axis=1)]
            raise BroomishError(
                f"{label!r} is infinite in the rows {listing(rows)} of newdata. Leave those rows "
                "out, or set the values to NaN."
            )
        complete &= ~vector.missing()
    if not complete.all():
        predictors = {label: vector.take(complete) for label, vector in predictors.items()}
    total = np.sum([vector.values[complete] for vector in offsets], axis=0) if offsets else None
    return NewRows(ModelMatrix(design.blocks, predictors, int(complete.sum())), total, complete)


def new_response(frame: ModelFrame, table: Table) -> Array | None:
    """The response in new data, if that has the columns for it and it has a value there."""
    node = frame.terms.response.node
    has_columns = all(name in table for name in frame.sources.read_by(node))
    if not (has_columns and frame.blueprint.is_row_wise(node)):
        return None
    return _variable(frame, 0, table).values


def _variable(frame: ModelFrame, position: int, table: Table) -> Vector:
    variable, fitted = frame.terms.variables[position], frame.variable(position)
    new = frame.blueprint.replay(variable.node, table)
    if len(new) != len(table):
        raise variable.node.span.error(
            f"{variable.label} has {len(new)} values, but newdata has {len(table)} rows. "
            "To predict, fit the model on columns that need no indexing."
        )
    if new.missing().all():  # a column of nothing but NA has no type of its own
        blank = np.full((len(new), *fitted.values.shape[1:]), -1 if fitted.is_coded else np.nan)
        return Vector(blank, fitted.kind, fitted.labels)
    same_kind = DESCRIPTIONS[new.kind] == DESCRIPTIONS[fitted.kind]
    if not (same_kind or (new.is_coded and fitted.is_coded)):
        example = listing(new.take(np.flatnonzero(~new.missing())[:1]).to_pandas().tolist())
        cause = misread_measurement(new, variable.label)
        raise BroomishError(
            f"{variable.label!r} was {DESCRIPTIONS[fitted.kind]} in the fit, but is "
            f"{DESCRIPTIONS[new.kind]} in newdata, such as {example}. "
            f"{cause or 'Give it the type that it had.'}"
        )
    if new.values.shape[1:] != fitted.values.shape[1:]:
        raise BroomishError(f"{variable.label!r} needs {len(fitted.labels)} columns in newdata.")
    return new
