"""A snapshot of the user's data, whose columns are converted on first use."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from broomish.core.arrays import IS_PANDAS_3, Array
from broomish.core.errors import BroomishError, listing
from broomish.inputs.caller import Binding, binding_of
from broomish.inputs.convert import composed, from_column
from broomish.inputs.frames import as_frame, has_labels, is_table
from broomish.inputs.misreads import check_text
from broomish.inputs.parent import Parent
from broomish.inputs.variable import CallerVariable, counts_rows
from broomish.inputs.vector import DESCRIPTIONS, Kind, Vector

# From pandas 3 a shallow copy is a snapshot, since a write to either frame copies first.
_COPY_ON_WRITE = IS_PANDAS_3
_BLOCK_ROWS = 10_000
_SHARED_ROWS = 100_000  # from here, sharing a column is quicker than copying it


class Table:
    """The data as it was when the model was fitted, whatever the user does to it later.

    A pickle holds only the columns that have been read.
    """

    def __init__(self, data: Any, binding: Binding | None = None, option: str = "data") -> None:
        self.binding, self._source, self._is_labelled = binding, data, has_labels(data)
        self._frame = as_frame(data, option).copy(deep=not _COPY_ON_WRITE)
        self._keys: dict[str, list[Any]] = {}
        for label in self._frame.columns.tolist():
            self._keys.setdefault(composed(str(label)), []).append(label)
        self._parent: Parent | None = None
        self._read: set[str] = set()
        self._units: dict[str, Kind] = {}  # of times, where an earlier fit has settled them
        self._arrays: dict[str, Any] = {}
        self._vectors: dict[str, Vector] = {}
        self._shared: dict[str, pd.Series] = {}
        self._checked: set[str] = set()

    @classmethod
    def of(cls, data: Any, option: str = "data") -> Table:
        if isinstance(data, Table):
            return data.fork()
        table = Table(data, binding_of(data), option)
        if table.binding is None and option == "data":
            table._parent = Parent.of_call()
        return table

    def fork(self) -> Table:
        """The same snapshot for another fit, which keeps its own record of what it reads."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _read=set())
        return twin

    def __deepcopy__(self, memo: Any) -> Table:
        return self

    def __getstate__(self) -> dict[str, Any]:
        read = {name: self.array(name) for name in self._keys if name in self._read}
        bare = Table(pd.DataFrame(read, self.index), self.binding)
        kept = {name: vars(self)[name] for name in ("_is_labelled", "_read", "_units")}
        return {**vars(bare), **kept, "_source": None}

    def __len__(self) -> int:
        return len(self._frame)

    def __contains__(self, name: str) -> bool:
        return name in self._keys

    @property
    def index(self) -> pd.Index:
        return self._frame.index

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

    def snapshot(self) -> pd.DataFrame:
        """A copy for the user."""
        frame = self._frame.copy()
        for name in self._read:
            frame[self._keys[name][0]] = self.array(name).copy()
        return frame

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
        self._read.add(name)
        return self._arrays[name]

    def prefetch(self, names: Iterable[str]) -> None:
        """Copy long columns of floats into one block, which is far quicker to allocate."""
        if _COPY_ON_WRITE and len(self) >= _BLOCK_ROWS:
            wanted = (name for name in names if name not in self._arrays)
            columns = {
                k: self._frame[self._keys[k][0]] for k in wanted if len(self._keys.get(k, ())) == 1
            }
            floats = {
                name: own.to_numpy() for name, own in columns.items() if own.dtype == "float64"
            }
            self._arrays |= zip(
                floats, map(pd.arrays.NumpyExtensionArray, np.array([*floats.values()]))
            )

    def handed_out(self, name: str, rows: Array | None) -> Any:
        """A column for a frame that the user gets, and may write to."""
        array = self.array(name)
        if isinstance(array, pd.arrays.NumpyExtensionArray) and array.dtype.kind != "O":
            array = np.asarray(array)
        if rows is not None:
            return array[rows]
        if not _COPY_ON_WRITE or len(array) < _SHARED_ROWS:
            return array.copy()
        # While this Series lives, pandas copies the column before any write to another view of it.
        return self._shared.setdefault(name, pd.Series(array, self.index, array.dtype, copy=False))

    def column(self, name: str) -> Vector:
        array = self.array(name)
        if name not in self._vectors:
            vector = from_column(array, name)
            is_settled = vector.is_time and name in self._units
            self._vectors[name] = vector.in_unit(self._units[name]) if is_settled else vector
        return self._vectors[name]

    def check_text(self, name: str, label: str) -> None:
        """Refuse a text column that is really a measurement."""
        if name not in self._checked:
            check_text(self.column(name), label)
            self._checked.add(name)

    def align(self, variable: CallerVariable, name: str) -> Vector:
        """A per-row vector from outside the data, in the order of these rows."""
        return variable.aligned(self.labels, name)

    def is_per_row(self, variable: CallerVariable) -> bool:
        return len(variable.vector) == len(self) > 1

    def time_units(self) -> dict[str, Kind]:
        columns = {name: self.column(name) for name in self._read}
        return {name: vector.kind for name, vector in columns.items() if vector.is_time}

    def with_units_of(self, earlier: Table) -> Table:
        """Count each time as `earlier` did, even if these are all at midnight."""
        twin = self.fork()
        twin._units, twin._vectors = earlier.time_units(), {}
        return twin

    def current(self, also: Collection[str] = (), new: Collection[str] = ()) -> Table | None:
        """The user's frame as it is now, in the order of these rows. None if it is out of reach.

        As in R, that is what its variable now holds. It must still have these rows, the columns
        that were read, and `also` those. The `new` ones are about to be read.
        """
        watched = [name for name in self._keys if name in self._read or name in also]
        if self._parent is not None:
            self._parent.require_same([*watched, *new])
        named = self.binding and self.binding.value()
        if (data := named if is_table(named) else self._source) is None:
            return None
        now, then = Table(data, self.binding).with_units_of(self), self.fork()
        now._parent, change = self._parent, f"it has {len(now)} rows, not {len(self)}"
        for arranged in self._arrangements(now) if len(now) == len(self) else ():
            if not (differing := [name for name in watched if not then._agrees(arranged, name)]):
                return arranged.fork()
            change = f"it differs in {listing(differing)}"
        name = self.binding.name if self.binding else "df"
        raise BroomishError(
            f"The data has changed since the model was fitted: {change}. Say which is meant: "
            f"update(m, data={name}) for the frame as it is now, or update(m, data=m.data) for "
            "the one that was fitted."
        )

    def has_rows_of(self, earlier: Table, also: Collection[str]) -> bool:
        """Whether vectors that belong to the rows of `earlier` can be lined up with these rows.

        Labels that only count rows are trusted if the columns that were read agree under them.
        """
        counts = earlier.labels is None or self.labels is None or counts_rows(earlier.index)
        names = {*also, *(earlier.columns_read if counts else ())}
        if self.labels is None or earlier.labels is None or self.index.equals(earlier.index):
            rows = np.arange(len(self)) if len(self) == len(earlier) else np.full(1, -1)
        elif earlier.index.is_unique and earlier.index.nlevels == self.index.nlevels:
            rows = earlier.index.get_indexer(self.index)
        else:
            return False
        then, now = TableSlice(earlier.fork(), rows), self.fork()
        shared = (name for name in names if name in earlier and name in self)
        return bool(rows.min() >= 0) and all(then._agrees(now, name) for name in shared)

    @property
    def columns_read(self) -> frozenset[str]:
        return frozenset(self._read)

    def _arrangements(self, now: Table) -> Iterator[Table]:
        """`now` under these labels: by its own if they are the same ones, and else by position."""
        if now.index.equals(self.index):
            yield now
            return
        orders = [np.arange(len(self))]
        if now.index.is_unique and now.index.nlevels == self.index.nlevels:
            orders.insert(0, now.index.get_indexer(self.index))
        for order in orders:
            if order.min() >= 0:
                arranged = now.with_units_of(self)
                arranged._frame = now.frame.take(order).set_axis(self.index)
                arranged._arrays, arranged._shared = {}, {}
                yield arranged

    def _agrees(self, other: Table, name: str) -> bool:
        if name not in other:
            return False
        ours, theirs = self.column(name), other.column(name)
        same_levels = not ours.is_factor or ours.labels == theirs.labels
        same_type = DESCRIPTIONS[ours.kind] == DESCRIPTIONS[theirs.kind]
        return same_type and same_levels and ours.equals(theirs)


class TableSlice(Table):
    """Some rows of a table, such as one group. Columns are converted once for all groups."""

    def __init__(self, whole: Table, rows: Array, hidden: Collection[str] = ()) -> None:
        self._whole, self._rows, self._hidden = whole, rows, hidden
        self.binding, self._is_labelled, self._shared = whole.binding, True, {}

    def prefetch(self, names: Iterable[str]) -> None:
        self._whole.prefetch(names)

    def fork(self) -> TableSlice:
        return TableSlice(self._whole.fork(), self._rows, self._hidden)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def __contains__(self, name: str) -> bool:
        return name in self._whole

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

    def snapshot(self) -> pd.DataFrame:
        return self._whole.snapshot().take(self._rows)

    def array(self, name: str) -> Any:
        return self._whole.array(name)[self._rows]

    def column(self, name: str) -> Vector:
        return self._whole.column(name).take(self._rows)

    def check_text(self, name: str, label: str) -> None:
        self._whole.check_text(name, label)

    def align(self, variable: CallerVariable, name: str) -> Vector:
        vector = self._whole.align(variable, name)
        if len(vector) != len(self._whole):
            raise BroomishError(
                f"{name} has {len(vector)} values, but the data has {len(self._whole)} rows. "
                "Give one for each row of the whole data."
            )
        return vector.take(self._rows)

    def is_per_row(self, variable: CallerVariable) -> bool:
        return self._whole.is_per_row(variable)

    def time_units(self) -> dict[str, Kind]:
        return self._whole.time_units()

    def current(self, also: Collection[str] = (), new: Collection[str] = ()) -> TableSlice | None:
        whole = self._whole.current(also, new)
        return None if whole is None else TableSlice(whole, self._rows, self._hidden)

    @property
    def columns_read(self) -> frozenset[str]:
        return self._whole.columns_read
