"""Putting columns together as broom does."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from broomish.errors import BroomishError, listing
from broomish.formula.frame import ModelFrame
from broomish.inference.predict import Columns
from broomish.inference.wald import Wald
from broomish.inputs.loose import counts_rows
from broomish.inputs.table import Table
from broomish.numerals import Array

_PREDICTED = {"fit": ".fitted", "lwr": ".lower", "upr": ".upper", "se.fit": ".se.fit"}


def coefficient_columns(
    names: Any,
    wald: Wald,
    limits: tuple[Array, Array] | None,
    exponentiate: bool,
    has_p_value: bool = True,
) -> Columns:
    scale: Callable[[Array], Array] = np.exp if exponentiate else np.asarray
    with np.errstate(over="ignore"):
        columns = {
            "term": np.array(names, dtype=object),
            "estimate": scale(wald.estimate),
            "std.error": wald.std_error,
            "statistic": wald.statistic,
        }
        if has_p_value:
            columns["p.value"] = wald.p_value
        if limits is not None:
            columns["conf.low"], columns["conf.high"] = map(scale, limits)
    return columns


def prediction_columns(predicted: Columns) -> Columns:
    return {_PREDICTED[name]: values for name, values in predicted.items()}


def one_row(values: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: np.array([value]) for name, value in values.items()}, copy=False)


def row_names(labels: pd.Index) -> Columns:
    """The ``.rownames`` column, unless the labels merely count the rows."""
    if counts_rows(labels):
        return {}
    if isinstance(labels, pd.MultiIndex):
        return {".rownames": [", ".join(map(str, label)) for label in labels]}
    if isinstance(labels.dtype, pd.StringDtype):
        return {".rownames": labels.array.copy()}
    is_plain = labels.dtype.kind in "iu"
    return {".rownames": list(map(str, labels.tolist())) if is_plain else labels.astype(str).array}


def beside(table: Table, columns: Columns) -> pd.DataFrame:
    """A table's own columns, then these. Any that an earlier `augment` left are replaced."""
    data = table.frame.drop(columns=[name for name in columns if name in table])
    names = {} if ".rownames" in table else row_names(table.index)
    parts = [pd.DataFrame(names, table.index), data, pd.DataFrame(columns, table.index, copy=False)]
    return pd.concat(parts[0 if names else 1 :], axis=1)


def spread_over(table: Table, frame: ModelFrame, columns: Columns) -> Columns:
    """Per-row results on the rows of `table`, with NaN where the fit has none."""
    rows = next((r for r in _candidate_rows(table, frame) if _agrees(table, r, frame)), None)
    if rows is None:
        raise BroomishError(
            f"data is not the frame that was fitted: its {len(table)} rows do not hold the model's "
            f"values of {listing(frame.sources.per_row)}. For other rows use newdata=."
        )
    present = rows >= 0
    spread = {name: np.full(len(table), np.nan) for name in columns}
    for name, values in columns.items():
        spread[name][rows[present]] = values[present]
    return spread


def _candidate_rows(table: Table, frame: ModelFrame) -> Iterator[Array]:
    """Where each fitted row may stand in `table`: by its label, or else by its position."""
    ours, theirs = frame.scope().own_labels(len(frame.all_labels)), table.labels
    if ours is not None and theirs is not None and theirs.is_unique and not theirs.equals(ours):
        rows = theirs.to_flat_index().get_indexer(frame.labels(frame.rows).to_flat_index())
        if rows.min() >= 0 or theirs.to_flat_index().isin(ours.to_flat_index()).all():
            yield rows
    if len(table) == len(frame.all_labels):
        yield frame.positions
    if len(table) == len(frame):
        yield np.arange(len(frame))


def _agrees(table: Table, rows: Array, frame: ModelFrame) -> bool:
    """Whether each of the model's variables that `table` has is the same there, on these rows."""
    given, fitted, scope = rows[rows >= 0], frame.positions[rows >= 0], frame.scope()
    for key in frame.sources.per_row:
        name = key if key in table else key.rpartition("$")[2]
        if name in table and len(ours := scope.lookup(key)) == len(frame.all_labels):
            theirs = table.column(name).take(given)
            # A column that has since been recoded says nothing about the rows.
            if theirs.is_coded == ours.is_coded and not theirs.equals(ours.take(fitted)):
                return False
    return True
