"""Which rows of the user's data a model was fitted to, and how results line up with them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from broomish.core.arrays import Array, Columns, spread
from broomish.core.errors import BroomishError, listing
from broomish.inputs.table import Table
from broomish.inputs.vector import Vector


@dataclass(frozen=True, eq=False, kw_only=True)
class Cases(ABC):
    selected: Array | None = None  # the positions that subset picks; None for all
    complete: Array | None = None  # which of those have no missing value; None for all
    pads: bool = False  # whether results keep a NaN for each incomplete row, as with na.exclude

    @abstractmethod
    def __len__(self) -> int:
        """The number of rows in use."""

    @property
    @abstractmethod
    def all_labels(self) -> pd.Index:
        """The label of every row, before subset and missing values."""

    @property
    @abstractmethod
    def is_labelled(self) -> bool:
        """Whether those labels are the user's own, and not made up for bare arrays."""

    @abstractmethod
    def columns(self, rows: Array | None) -> Columns:
        """The model frame on these rows, as fresh columns."""

    @abstractmethod
    def columns_read(self) -> Mapping[str, Vector]:
        """The data's columns that the fit read, on the rows in use."""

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

    def labels(self, rows: Array | None) -> pd.Index:
        return self.all_labels.view() if rows is None else self.all_labels.take(rows)

    def to_pandas(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns(self.rows), self.labels(self.rows), copy=False)

    def padded(self, values: Any, fill: float = np.nan) -> Any:
        """A fresh copy of a per-row result, spread over `reported_rows`."""
        if not self.pads or self.complete is None:
            return values.copy()
        return spread(values, self.complete, len(self.complete), fill)

    def series(self, values: Array) -> pd.Series:
        return pd.Series(self.padded(values), self.labels(self.reported_rows), copy=False)

    def by_row(self, values: Array) -> pd.Series:
        """A per-row result on just the rows in use, as R's components are."""
        return pd.Series(values, self.labels(self.rows), copy=True)

    def spread_over(self, table: Table, columns: Columns) -> Columns:
        """Per-row results on the rows of `table`, with NaN where the fit has none."""
        if (rows := self.rows_in(table)) is None:
            raise BroomishError(
                f"data is not the frame that was fitted: its {len(table)} rows do not hold the "
                f"model's values of {listing(self.columns_read())}. For other rows use newdata=."
            )
        present = rows >= 0
        return {k: spread(v[present], rows[present], len(table)) for k, v in columns.items()}

    def rows_in(self, table: Table) -> Array | None:
        """Where each row in use is in `table`, or -1. None if that is not the fitted frame."""
        read = self.columns_read()
        return next((r for r in self._places_in(table) if _agrees(table, r, read)), None)

    def _places_in(self, table: Table) -> Iterator[Array]:
        """Where each row in use may stand in `table`: by its label, or else by its position."""
        ours, theirs = self.all_labels, table.labels
        if self.is_labelled and theirs is not None and theirs.is_unique and not theirs.equals(ours):
            rows = theirs.to_flat_index().get_indexer(self.labels(self.rows).to_flat_index())
            if rows.min() >= 0 or theirs.to_flat_index().isin(ours.to_flat_index()).all():
                yield rows
        if len(table) == len(ours):
            yield self.positions
        if len(table) == len(self):
            yield np.arange(len(self))


def _agrees(table: Table, rows: Array, read: Mapping[str, Vector]) -> bool:
    """Whether each column that `table` shares with the fit is the same there, on these rows."""
    for key, ours in read.items():
        if (name := key if key in table else key.rpartition("$")[2]) in table:
            theirs = table.column(name).take(rows[rows >= 0])
            # A column that has since been recoded says nothing about the rows.
            if theirs.is_coded == ours.is_coded and not theirs.equals(ours.take(rows >= 0)):
                return False
    return True
