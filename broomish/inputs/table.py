"""A snapshot of the user's data, whose columns are converted on first use."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from broomish.errors import BroomishError, listing
from broomish.inputs.caller import variable_name
from broomish.inputs.convert import as_series, from_column, from_python, library_of
from broomish.inputs.misreads import check_text
from broomish.inputs.vector import Vector
from broomish.numerals import Array

# From pandas 3 a shallow copy is a snapshot, since a write to either frame copies first.
_COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


def as_frame(data: Any, option: str = "data") -> pd.DataFrame:
    """Any supported table as a pandas frame, which may be the user's own."""
    if isinstance(data, pd.DataFrame):
        return data
    if library_of(data) == "polars" and hasattr(data, "get_columns"):
        return pd.DataFrame({column.name: as_series(column) for column in data.get_columns()})
    if library_of(data) == "pyarrow" and hasattr(data, "schema"):
        return data.to_pandas()
    if isinstance(data, Mapping):
        return _from_mapping(data, option)
    raise BroomishError(
        f"{option} must be a pandas frame, a dict of columns, or a polars or Arrow table, not "
        f"{type(data).__name__}. Read a file with pandas first; give one row as {{'x': 1.5}}."
    )


def _from_mapping(data: Mapping[Any, Any], option: str) -> pd.DataFrame:
    columns = {name: value for name, value in data.items() if pd.api.types.is_list_like(value)}
    if not columns:
        return pd.DataFrame(data, index=pd.RangeIndex(1))
    try:
        return pd.DataFrame(dict(data))
    except (ValueError, TypeError) as error:
        lengths = {name: len(value) for name, value in columns.items() if hasattr(value, "__len__")}
        raise BroomishError(
            f"The columns of {option} do not form a table ({error}); their lengths are {lengths}. "
            "Give each one value, or one for every row."
        ) from None


def counts_rows(labels: pd.Index) -> bool:
    """Whether row labels merely count the rows, from 0 or from 1."""
    start = labels[0] if len(labels) else 0
    if len(labels) and not (pd.api.types.is_integer(start) and start in (0, 1)):
        return False
    return bool(labels.equals(pd.RangeIndex(start, start + len(labels))))


@dataclass(frozen=True, eq=False)
class Loose:
    """A vector from outside the data, with its own row labels if it was a Series."""

    vector: Vector
    index: pd.Index | None = None
    name: str | None = None  # the caller's name for it, shown in the call

    @classmethod
    def of(cls, value: Any, name: str) -> Loose:
        if isinstance(value, Loose):
            return value
        is_labelled = isinstance(value, pd.Series | pd.DataFrame)
        index = value.index.view() if is_labelled else None
        return cls(from_python(value, name), index, variable_name(value))

    def aligned(self, index: pd.Index, name: str) -> Vector:
        """The values in the order of `index`."""
        if self.index is None or self.index.equals(index):
            return self.vector
        if self.index.is_unique:
            rows = self.index.get_indexer(index)
            if rows.min(initial=0) >= 0:
                return self.vector.take(rows)
            cause = f"it lacks the row labels {listing(index[rows < 0])}"
        else:
            cause = "its index has repeated labels and differs from the data's"
        raise BroomishError(
            f"The Series {name} cannot be aligned with the data: {cause}. Give it the data's "
            "index, or pass .to_numpy() to match by position."
        )


class Table:
    """The data as it was when the model was fitted, whatever the user does to it later."""

    def __init__(self, frame: pd.DataFrame, name: str | None = None) -> None:
        self.name = name
        self._frame = frame.copy(deep=not _COPY_ON_WRITE)
        self._labels: dict[str, list[Any]] = {}
        for label in frame.columns.tolist():
            self._labels.setdefault(str(label), []).append(label)
        self._arrays: dict[str, Any] = {}
        self._vectors: dict[str, Vector] = {}
        self._checked: set[str] = set()

    @classmethod
    def of(cls, data: Any, option: str = "data") -> Table:
        if isinstance(data, Table):
            return data
        return Table(as_frame(data, option), variable_name(data))

    def __len__(self) -> int:
        return len(self._frame)

    @property
    def index(self) -> pd.Index:
        return self._frame.index

    def __contains__(self, name: str) -> bool:
        return name in self._labels

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that a dot stands for."""
        return tuple(self._labels)

    @property
    def frame(self) -> pd.DataFrame:
        return self._frame

    def array(self, name: str) -> Any:
        """A column in its own pandas type. Callers must not write to it."""
        if name not in self._arrays:
            label, *twins = self._labels[name]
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
        return loose.aligned(self.index, name)

    def is_per_row(self, loose: Loose) -> bool:
        return len(loose.vector) == len(self) > 1


class Rows(Table):
    """Some rows of a table, such as one group. Columns are converted once for all groups."""

    def __init__(self, whole: Table, rows: Array, hidden: Collection[str] = ()) -> None:
        self._whole, self._rows, self._hidden = whole, rows, hidden
        self.name, self._labels = whole.name, whole._labels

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
