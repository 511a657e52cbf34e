"""R's vectors: the one type of value that formulas compute with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.inputs.collation import sort_key
from broomish.text.numerals import as_character

Kind = Literal[
    "number", "integer", "logical", "days", "seconds", "matrix", "text", "factor", "ordered"
]

DESCRIPTIONS: dict[Kind, str] = {
    "number": "numeric",
    "integer": "numeric",
    "logical": "logical",
    "days": "a date or time",
    "seconds": "a date or time",
    "matrix": "a matrix",
    "text": "text",
    "factor": "a factor",
    "ordered": "an ordered factor",
}
SECONDS_PER_DAY = 86_400


@dataclass(frozen=True, slots=True, eq=False)
class Vector:
    """A column of values, never written to once made.

    Text and factors are *coded*: `values` holds positions in `labels`, with -1 for NA. Every other
    kind holds doubles, with NaN for NA; a matrix has a row for each observation, and its column
    names in `labels`; a zoned time has its zone there. `learned` holds the arguments that would
    make the function which returned this vector treat new data as it treated this data.
    """

    values: Array
    kind: Kind = "number"
    labels: tuple[str, ...] = ()
    learned: Mapping[str, Any] | None = None
    exact: Vector | None = None  # whole numbers too long for a double, coded by their digits

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_coded(self) -> bool:
        return self.kind in ("text", "factor", "ordered")

    @property
    def is_factor(self) -> bool:
        return self.kind in ("factor", "ordered")

    @property
    def is_time(self) -> bool:
        return self.kind in ("days", "seconds")

    def missing(self) -> Array:
        if self.is_coded:
            return self.values < 0
        missing = np.isnan(self.values)
        return np.asarray(missing.any(axis=1)) if self.kind == "matrix" else missing

    def is_finite(self) -> bool:
        """Whether no value is NA or infinite."""
        return bool(self.values.min() >= 0 if self.is_coded else np.isfinite(self.values).all())

    def equals(self, other: Vector) -> bool:
        if self.exact is not None and other.exact is not None:
            return self.exact.equals(other.exact)
        if self.is_coded and other.is_coded:
            levels = list(dict.fromkeys((*self.labels, *other.labels)))
            return np.array_equal(self.with_levels(levels).values, other.with_levels(levels).values)
        same_sort = self.is_coded == other.is_coded
        # Allowing for NaN takes several more passes, so try without.
        return same_sort and any(
            np.array_equal(self.values, other.values, equal_nan=nan) for nan in (False, True)
        )

    def take(self, rows: Array) -> Vector:
        exact = None if self.exact is None else self.exact.take(rows)
        return Vector(self.values[rows], self.kind, self.labels, exact=exact)

    def in_unit(self, unit: Kind) -> Vector:
        """A date or time, counted in days or in seconds."""
        if unit == self.kind:
            return self
        seconds = unit == "seconds"
        return Vector(
            self.values * SECONDS_PER_DAY if seconds else self.values / SECONDS_PER_DAY, unit
        )

    def coded(self) -> Vector:
        """This vector with labels for values. Text keeps the order in which it first appears."""
        if self.is_coded:
            return self
        if self.exact is not None:
            return self.exact
        if self.kind == "logical":
            codes = np.where(np.isnan(self.values), -1, self.values).astype(np.intp)
            return Vector(codes, "factor", ("FALSE", "TRUE"))
        codes, distinct = pd.factorize(self.values.ravel(), sort=True)
        limits.LEVELS.check(len(distinct), "The factor")
        return relabel(codes, Vector(distinct, self.kind, self.labels).strings(), "factor")

    def as_factor(self) -> Vector:
        """R's `as.factor`."""
        if self.is_factor:
            return self
        used = self.coded().drop_unused()
        if self.kind == "text":
            limits.LEVELS.check(len(used.labels), "The factor")
            used = used.with_levels(sorted(used.labels, key=sort_key))
        return Vector(used.values, "factor", used.labels)

    def strings(self) -> list[str]:
        """The values as R's `as.character` writes them."""
        if self.is_coded or self.kind == "logical" or self.exact is not None:
            coded = self.coded()
            labels = (*coded.labels, "NA")
            return [labels[code] for code in coded.values.tolist()]
        if self.is_time:
            times = pd.to_datetime(self.in_unit("seconds").values, unit="s").round("us")
            if self.labels:
                times = times.tz_localize("UTC").tz_convert(self.labels[0]).tz_localize(None)
            return [str(time).removesuffix(" 00:00:00") for time in times]
        return [as_character(x, self.kind == "integer") for x in self.values.tolist()]

    def with_levels(self, levels: Sequence[str]) -> Vector:
        """Recode to these levels. A value that is not among them becomes NA."""
        position = {level: code for code, level in enumerate(levels)}
        codes = np.array([*(position.get(label, -1) for label in self.labels), -1])
        return Vector(codes[self.values], self.kind, tuple(levels))

    def drop_unused(self) -> Vector:
        used = np.zeros(len(self.labels) + 1, dtype=bool)
        used[self.values] = True
        if used[:-1].all():
            return self
        return self.with_levels([self.labels[code] for code in np.flatnonzero(used[:-1])])

    def to_pandas(self) -> Any:
        """A fresh array in the pandas type that is nearest to this kind."""
        if self.is_coded:
            levels = pd.Categorical.from_codes(
                self.values.copy(), self.labels, ordered=self.kind == "ordered"
            )
            return np.asarray(levels, dtype=object) if self.kind == "text" else levels
        if self.kind == "logical":
            return self.values == 1 if self.is_finite() else pd.array(self.values, dtype="boolean")
        return self.values.copy()


def numbers(values: ArrayLike, kind: Kind = "number") -> Vector:
    """A vector of doubles from a scalar or an array."""
    return Vector(np.atleast_1d(np.asarray(values, dtype=float)), kind)


def matrix(values: Array, names: Sequence[str] = ()) -> Vector:
    """A matrix with named or numbered columns. R treats a single column as a plain vector."""
    if values.shape[1] == 1:
        return Vector(values[:, 0])
    numbered = (str(j + 1) for j in range(values.shape[1]))
    return Vector(values, "matrix", tuple(names if any(names) else numbered))


def relabel(codes: Array, labels: Sequence[str], kind: Kind) -> Vector:
    """A coded vector in which equal labels are one level."""
    vector, distinct = Vector(codes, kind, tuple(labels)), tuple(dict.fromkeys(labels))
    return vector if len(distinct) == len(labels) else vector.with_levels(distinct)


def text(vector: Vector) -> Vector:
    """R's `as.character`."""
    coded = vector.coded()
    return Vector(coded.values, "text", coded.labels)
