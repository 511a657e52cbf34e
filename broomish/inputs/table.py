"""A snapshot of the user's data, whose columns are converted on first use."""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import Any

import pandas as pd

from broomish.errors import BroomishError
from broomish.inputs.caller import variable_name
from broomish.inputs.convert import composed, from_column
from broomish.inputs.frames import as_frame, has_labels
from broomish.inputs.loose import Loose
from broomish.inputs.misreads import check_text
from broomish.inputs.vector import Vector
from broomish.numerals import Array

# From pandas 3 a shallow copy is a snapshot, since a write to either frame copies first.
_COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


class Table:
    """The data as it was when the model was fitted, whatever the user does to it later."""

    def __init__(
        self, frame: pd.DataFrame, name: str | None = None, is_labelled: bool = True
    ) -> None:
        self.name, self._is_labelled = name, is_labelled
        self._frame = frame.copy(deep=not _COPY_ON_WRITE)
        self._keys: dict[str, list[Any]] = {}
        for label in frame.columns.tolist():
            self._keys.setdefault(composed(str(label)), []).append(label)
        self._arrays: dict[str, Any] = {}
        self._vectors: dict[str, Vector] = {}
        self._checked: set[str] = set()

    @classmethod
    def of(cls, data: Any, option: str = "data") -> Table:
        if isinstance(data, Table):
            return data
        return Table(as_frame(data, option), variable_name(data), has_labels(data))

    def __len__(self) -> int:
        return len(self._frame)

    @property
    def index(self) -> pd.Index:
        return self._frame.index

    def __contains__(self, name: str) -> bool:
        return name in self._keys

    @property
    def labels(self) -> pd.Index | None:
        """The index, unless it was made up for a table that has none."""
        return self.index if self._is_labelled else None

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that a dot stands for."""
        return tuple(self._keys)

    @property
    def frame(self) -> pd.DataFrame:
        return self._frame

    def array(self, name: str) -> Any:
        """A column in its own pandas type. Callers must not write to it."""
        if name not in self._arrays:
            label, *twins = self._keys[name]
            if twins:
                raise BroomishError(
                    f"The data has {len(twins) + 1} columns named {name!r}. Rename or drop the "
                    "extra ones: df.loc[:, ~df.columns.duplicated()] keeps the first."
                )
            array = self._frame[label].array
            # Copy-on-write cannot see writes to a NumPy array that the frame was built upon.
            self._arrays[name] = array.copy() if _COPY_ON_WRITE else array
        return self._arrays[name]

    def column(self, name: str) -> Vector:
        if name not in self._vectors:
            self._vectors[name] = from_column(self.array(name), name)
        return self._vectors[name]

    def check_text(self, name: str, label: str) -> None:
        """Refuse a text column that is really a measurement."""
        if name not in self._checked:
            check_text(self.column(name), label)
            self._checked.add(name)

    def align(self, loose: Loose, name: str) -> Vector:
        """A per-row vector from outside the data, in the order of these rows."""
        return loose.aligned(self.labels, name)

    def is_per_row(self, loose: Loose) -> bool:
        return len(loose.vector) == len(self) > 1


class Rows(Table):
    """Some rows of a table, such as one group. Columns are converted once for all groups."""

    def __init__(self, whole: Table, rows: Array, hidden: Collection[str] = ()) -> None:
        self._whole, self._rows, self._hidden = whole, rows, hidden
        self.name, self._keys, self._is_labelled = whole.name, whole._keys, True

    def __len__(self) -> int:
        return len(self._rows)

    @functools.cached_property
    def index(self) -> pd.Index:
        return self._whole.index.take(self._rows)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name in self._whole.names if name not in self._hidden)

    @property
    def frame(self) -> pd.DataFrame:
        return self._whole.frame.take(self._rows)

    def array(self, name: str) -> Any:
        return self._whole.array(name)[self._rows]

    def column(self, name: str) -> Vector:
        return self._whole.column(name).take(self._rows)

    def check_text(self, name: str, label: str) -> None:
        self._whole.check_text(name, label)

    def align(self, loose: Loose, name: str) -> Vector:
        vector = self._whole.align(loose, name)
        if len(vector) != len(self._whole):
            raise BroomishError(
                f"{name} has {len(vector)} values, but the data has {len(self._whole)} rows. "
                "Give one for each row of the whole data."
            )
        return vector.take(self._rows)

    def is_per_row(self, loose: Loose) -> bool:
        return self._whole.is_per_row(loose)
