"""Tables of counts, read from any of their forms or made from two factors."""

from __future__ import annotations

import numbers
import string
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.base.htest import data_name, name_of
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, listing, warn
from broomish.htests.samples import categories, paired_with
from broomish.inputs.caller import names_in_call, variable_name
from broomish.inputs.convert import from_python
from broomish.inputs.frames import as_frame, is_table
from broomish.inputs.misreads import warn_of_odd_levels
from broomish.inputs.variable import counts_rows, label_text
from broomish.inputs.vector import DESCRIPTIONS
from broomish.inputs.written import as_written
from broomish.text.numerals import as_character

_TOTALS = ("all", "total", "sum")


class Counts(NamedTuple):
    """A table of one way or two."""

    values: Array
    name: str
    axes: tuple[pd.Index, ...] | None = None  # the labels of each way, if it came with any
    is_unsorted: bool = False  # as value_counts() leaves them, unlike R's table()

    def labels(self, axis: int) -> pd.Index:
        """The table's own labels, or else letters, as R's ``as.table`` gives."""
        if self.axes is not None:
            return self.axes[axis]
        places = (divmod(i, 26) for i in range(self.values.shape[axis]))
        return pd.Index([f"{string.ascii_uppercase[i]}{lap or ''}" for lap, i in places])

    def like(self, values: Array) -> Any:
        """A value for each cell, with the table's labels if it has any."""
        if self.axes is None:
            return values
        return (
            pd.Series(values, *self.axes) if values.ndim == 1 else pd.DataFrame(values, *self.axes)
        )

    def require_order(self, remedy: str) -> None:
        """For a test in which a count's position has a meaning."""
        if self.is_unsorted:
            raise BroomishError(
                f"The counts ({listing(self.labels(0))}) are in order of frequency or of "
                f"appearance, and not by level as in R. {remedy}"
            )

    def require_two_ways(self) -> None:
        if self.values.ndim != 2 or min(self.values.shape) < 2:
            raise BroomishError(
                f"This test needs a table with 2 or more rows and columns, but {self.name!r} is "
                f"{' by '.join(map(str, self.values.shape))}. Pass a crosstab, or two factors."
            )


def read_table(x: Any, y: Any) -> Counts:
    """The counts in x, or the table of the factors x and y. Something must have been counted."""
    if isinstance(x, str):
        raise BroomishError("This test takes no formula. Pass a table of counts, or two factors.")
    table = read_counts(x, "x") if y is None else _cross(x, y)
    if not table.values.any():
        raise BroomishError(f"All the counts in {table.name!r} are 0, so there is nothing to test.")
    return table


def read_counts(x: Any, default: str) -> Counts:
    """From a number, a vector, a dict, a frame, a matrix or nested lists."""
    name, is_counter, x = written(x, default), isinstance(x, Counter), _as_table(x)
    axes = None
    if isinstance(x, pd.Series | pd.DataFrame):
        x = _without_totals(x)
        axes = tuple(axis.copy() for axis in x.axes)
    is_matrix = getattr(x, "ndim", 1) == 2
    columns = [column for _, column in pd.DataFrame(x).items()] if is_matrix else [x]
    values = np.array([_whole_numbers(column, name) for column in columns]).T
    if not values.size:
        raise BroomishError(f"{name!r} has no counts. Check the filter that produced it.")
    was_tallied = isinstance(x, pd.Series) and (is_counter or _is_tally(x) or bool(x.index.name))
    is_unsorted = was_tallied and not x.index.is_monotonic_increasing
    return Counts(values if is_matrix else values[:, 0], name, axes, is_unsorted)


def written(value: Any, default: str) -> str:
    """What the printout calls some counts: their variable, or else how R would spell them."""
    if written := as_written(value):
        return written
    variable = variable_name(value)
    # Equal small integers are one object, so any variable might seem to hold this one.
    if variable and (not isinstance(value, numbers.Real) or variable in names_in_call()):
        return variable
    if isinstance(value, pd.DataFrame) or _is_tally(value):
        ways = [name for axis in value.axes for name in axis.names]
        if all(isinstance(way, str) for way in ways):
            return f"table({', '.join(ways)})"
    items = value if isinstance(value, list | tuple) else [value]
    if 0 < len(items) <= 12 and all(isinstance(item, numbers.Real) for item in items):
        text = ", ".join(as_character(float(item)) for item in items)
        return text if len(items) == 1 else f"c({text})"
    return name_of(value, default)


def _as_table(x: Any) -> Any:
    if isinstance(x, Mapping):
        x = pd.Series(dict(x), dtype=object)
    if isinstance(x, pd.Series):
        if x.index.nlevels > 2:
            raise BroomishError(
                "A table of three or more ways is not supported. Sum over the rest."
            )
        is_two_way = x.index.nlevels == 2 and x.index.is_unique
        return x.unstack(fill_value=0).sort_index().sort_index(axis=1) if is_two_way else x
    if isinstance(x, list | tuple) and x and all(map(pd.api.types.is_list_like, x)):
        if len({len(row) for row in x}) > 1:
            raise BroomishError("The rows of the table differ in length. Give every cell a count.")
        return np.array([list(row) for row in x], dtype=object)
    if not is_table(x) or isinstance(x, np.ndarray):
        return x
    frame = as_frame(x)
    if len(frame.columns) and (last := frame.columns[-1]) in ("count", "Freq", "n"):
        raise BroomishError(
            f"This frame lists its counts in the column {last!r}, so it is not a table. Pass "
            f"frame.set_index(its factors)[{last!r}], after to_pandas() if it is polars'."
        )
    # A crosstab's columns are named for levels, and after reset_index() the first is not.
    are_levels = pd.to_numeric(pd.Series(list(map(str, frame))), errors="coerce").notna()
    was_crossed = frame.columns.name is not None or (are_levels[1:].all() and not are_levels.all())
    if was_crossed and frame.shape[1] > 2 and frame.index.name is None and counts_rows(frame.index):
        raise BroomishError(
            f"The first column, {frame.columns[0]!r}, seems to hold the rows' labels and not "
            "counts. Make it the index or drop it; or if it is counts, pass .to_numpy()."
        )
    return frame


def _without_totals(table: Any) -> Any:
    """Margins, as of ``pd.crosstab(margins=True)``, are known by their label and their sums."""
    if table.empty or not all(map(pd.api.types.is_numeric_dtype, pd.DataFrame(table).dtypes)):
        return table
    cells = table.to_numpy(dtype=float, na_value=np.nan)
    sums = [np.array_equal(2 * cells.take(-1, i), cells.sum(i)) for i in range(cells.ndim)]
    last = [label_text(axis[-1]).strip(", ") for axis in table.axes]
    is_corner = cells.ndim == 2 and min(cells.shape) > 2 and all(sums) and last[0] == last[1]
    is_corner = is_corner and isinstance(table.index[-1], str)
    totals = [own and (is_corner or label.lower() in _TOTALS) for own, label in zip(sums, last)]
    if not any(totals):
        return table
    warn(f"The margin {last[totals.index(True)]!r} holds totals, and was left out of the test.")
    return table.iloc[tuple(slice(-1 if total else None) for total in totals)]


def _whole_numbers(column: Any, name: str) -> Array:
    vector = from_python(column, name)
    if vector.kind not in ("number", "integer"):
        raise BroomishError(
            f"{name!r} must hold counts, but is {DESCRIPTIONS[vector.kind]}. Count it first, with "
            "value_counts() or pd.crosstab()."
        )
    values, whole = vector.values, vector.values.round()
    for wrong, what in (
        (~(np.abs(values) < 2**53), "missing, infinite or too large"),
        (values < 0, "negative"),
        (~np.isclose(values, whole, rtol=0, atol=1e-7), "fractional"),
    ):
        if wrong.any():
            raise BroomishError(
                f"{name!r} has counts that are {what}: {listing(values[wrong])}. Pass the "
                "numbers of cases, not proportions or measurements."
            )
    return whole


def _is_tally(x: Any) -> bool:
    return isinstance(x, pd.Series) and isinstance(x.name, str) and x.name == "count"


def _cross(x: Any, y: Any) -> Counts:
    """The table of the complete pairs, with only the levels that occur in them."""
    names = data_name(x, "x"), data_name(y, "y")
    a = categories(x, names[0])
    b = paired_with(x, len(a), y, categories(y, names[1]))
    if b.kind == "number" and (b.values % 1).any() and np.isclose(b.values.sum(), 1):
        raise BroomishError("The second argument is a factor. Name the probabilities, as in p=p.")
    complete = ~(a.missing() | b.missing())
    a, b = ((v if complete.all() else v.take(complete)).as_factor().drop_unused() for v in (a, b))
    for factor, name in zip((a, b), names):
        warn_of_odd_levels(factor.labels, name)
    shape = len(a.labels), len(b.labels)
    limits.CELLS.check(shape[0] * shape[1], "The table")
    cells = np.bincount(a.values * shape[1] + b.values, minlength=shape[0] * shape[1])
    axes = tuple(pd.Index(v.labels, name=name) for v, name in zip((a, b), names))
    return Counts(cells.reshape(shape).astype(float), " and ".join(names), axes)
