"""Vectors from outside the data, and the one rule for lining them up with its rows.

Labels decide where both sides have them. Where either has none, position does.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from broomish.errors import BroomishError, listing
from broomish.inputs.caller import variable_name
from broomish.inputs.convert import from_python
from broomish.inputs.vector import Vector

POSITIONAL = "positional"
"""The key in `Series.attrs` by which `factor` says that it made the index up."""


def own_labels(value: Any) -> pd.Index | None:
    if not isinstance(value, pd.Series | pd.DataFrame):
        return None
    is_made_up = value.attrs.get(POSITIONAL) and value.index.equals(pd.RangeIndex(len(value)))
    return None if is_made_up else value.index.view()


@dataclass(frozen=True, eq=False)
class Loose:
    """A copy of a vector from outside the data."""

    vector: Vector
    index: pd.Index | None = None
    name: str | None = None  # the caller's name for it, shown in the call
    # Every group of a fit with `by` asks for the same alignment.
    _last: list[tuple[pd.Index, Vector]] = field(default_factory=list, init=False)

    @classmethod
    def of(cls, value: Any, name: str) -> Loose:
        if isinstance(value, Loose):
            return value
        return cls(from_python(value, name), own_labels(value), variable_name(value))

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
        if index.is_unique and index.nlevels == labels.nlevels:
            rows = index.get_indexer(labels)
            if rows.min(initial=0) >= 0:
                return self.vector.take(rows)
            cause = f"it lacks the row labels {listing(labels[rows < 0])}"
        else:
            cause = "its index differs from the data's, and has repeated labels or other levels"
        raise BroomishError(
            f"The Series {name} cannot be aligned with the data: {cause}. Give it the data's "
            "index, or pass .to_numpy() to match by position."
        )
