"""Vectors from outside the data, and the one rule for lining them up with its rows.

Labels decide where both sides have them. Where either has none, position does.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from broomish.core.errors import BroomishError, listing
from broomish.inputs.caller import Binding, binding_of
from broomish.inputs.convert import from_python
from broomish.inputs.vector import Vector


def own_labels(value: Any) -> pd.Index | None:
    return value.index.view() if isinstance(value, pd.Series | pd.DataFrame) else None


def counts_rows(labels: pd.Index) -> bool:
    """Whether row labels merely count the rows: from 0 or from 1, or as the texts "1" to "n"."""
    start = labels[0] if len(labels) else 0
    if isinstance(start, str):
        return start == "1" and labels.tolist() == list(map(str, range(1, len(labels) + 1)))
    is_first = pd.api.types.is_integer(start) and start in (0, 1)
    return is_first and bool(labels.equals(pd.RangeIndex(start, start + len(labels))))


@dataclass(frozen=True, eq=False)
class CallerVariable:
    """A copy of a vector from outside the data."""

    vector: Vector
    index: pd.Index | None = None
    binding: Binding | None = None  # the caller's variable that it came from
    column: str | None = None  # a Series' name, which d.x > 0 and 1 / d.x keep
    # Every group of a fit with `by` asks for the same alignment.
    _last: list[tuple[pd.Index, Vector]] = field(default_factory=list, init=False)

    @classmethod
    def of(cls, value: Any, name: str) -> CallerVariable:
        if isinstance(value, CallerVariable):
            return value
        column = (
            value.name if isinstance(value, pd.Series) and isinstance(value.name, str) else None
        )
        return cls(from_python(value, name), own_labels(value), binding_of(value), column)

    def aligned(self, labels: pd.Index | None, name: str) -> Vector:
        """The values in the order of `labels`."""
        if self.index is None or labels is None:
            return self.vector
        for known, vector in self._last:
            if known is labels:
                return vector
        vector = (
            self.vector if self.index.equals(labels) else self._reordered(self.index, labels, name)
        )
        self._last[:] = [(labels, vector)]
        return vector

    def _reordered(self, index: pd.Index, labels: pd.Index, name: str) -> Vector:
        if len(index) > len(labels) and counts_rows(labels):
            raise BroomishError(
                f"The Series {name} has {len(index)} values for {len(labels)} rows, whose labels "
                "only count them, as after reset_index(), and so cannot say which values are "
                "theirs. Take the Series from the same rows as the data."
            )
        if index.is_unique and index.nlevels == labels.nlevels:
            rows = index.get_indexer(labels)
            if rows.min(initial=0) >= 0:
                return self.vector.take(rows)
            cause = f"it lacks the row labels {listing(labels[rows < 0])}"
        else:
            cause = "its index differs from the data's, and has repeated labels or other levels"
        raise BroomishError(
            f"The Series {name} cannot be aligned with the other values: {cause}. Give it their "
            "index, or pass .to_numpy() to match by position."
        )


def label_text(label: object) -> str:
    """A row's label as text. One from an index of several levels is joined by commas."""
    return ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)
