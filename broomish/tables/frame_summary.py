"""`summary` of a frame or a column."""

from __future__ import annotations

import datetime
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from broomish.core.errors import BroomishError
from broomish.inputs.convert import from_python
from broomish.inputs.frames import as_frame
from broomish.inputs.vector import Vector
from broomish.tables.influence_summary import InfluenceSummary
from broomish.text import layout
from broomish.text.numerals import format_numbers, zap_small

_QUANTITIES = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")
_MISSING = "NA's"


@dataclass(frozen=True, repr=False)
class ColumnSummary:
    """R's summary of one column. ``s["Median"]`` is one entry."""

    entries: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.entries[name]

    def __repr__(self) -> str:
        return layout.named_vector(list(self.entries), self.cells()).removesuffix("\n")

    def cells(self) -> list[str]:
        values = list(self.entries.values())
        if not isinstance(self.entries.get("Mean"), float):
            return list(map(str, values))
        measures = np.array(values[: len(_QUANTITIES)])
        measures[np.isfinite(measures)] = zap_small(measures[np.isfinite(measures)], 8)
        cells = format_numbers(measures, 4)
        if math.isnan(measures[3]):
            cells[3] = "NaN"
        return [*cells, *map(str, values[len(_QUANTITIES) :])]


@dataclass(frozen=True, repr=False)
class FrameSummary:
    """R's summary of a frame. ``s["mpg"]`` is the summary of one column."""

    names: tuple[str, ...]
    columns: tuple[ColumnSummary, ...]

    def __getitem__(self, name: str) -> ColumnSummary:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, ColumnSummary]:
        return dict(zip(self.names, self.columns))

    def __repr__(self) -> str:
        height = max((len(column.entries) for column in self.columns), default=0)
        table = []
        for name, column in zip(self.names, self.columns):
            labels, cells = list(column.entries), column.cells()
            label_width, cell_width = layout.widest(labels), layout.widest(cells)
            are_counts = all(isinstance(value, int) for value in column.entries.values())
            pad = layout.right if are_counts else layout.left
            lines = [
                f"{layout.left(k, label_width)}:{pad(v, cell_width)}  "
                for k, v in zip(labels, cells)
            ]
            heading = " " * max(0, math.floor(label_width - layout.width_of(name) / 2)) + name
            table.append((heading, lines + [""] * (height - len(lines))))
        return layout.matrix([""] * height, table, flush_right=False).removesuffix("\n")


def summarise_frame(x: Any) -> FrameSummary | InfluenceSummary:
    x = as_frame(x)
    if influential := InfluenceSummary.of(x):
        return influential
    columns = tuple(summarise_column(column, maxsum=7) for _, column in x.items())
    return FrameSummary(tuple(map(str, x.columns)), columns)


def summarise_column(x: Any, maxsum: int = 100) -> ColumnSummary:
    try:
        vector = from_python(x, "x")
    except BroomishError:  # lists, and whatever else an object column may hold
        return ColumnSummary({"Length": len(x), "Class": "-none-", "Mode": "list"})
    if vector.kind == "matrix":
        raise BroomishError("summary() of a matrix is not supported. Make it a DataFrame.")
    if vector.kind == "text":
        return ColumnSummary({"Length": len(vector), "Class": "character", "Mode": "character"})
    missing = vector.missing()
    tail = {_MISSING: int(missing.sum())} if missing.any() else {}
    present = vector.take(~missing) if tail else vector
    if vector.kind == "logical":
        entries = {"Mode": "logical", **_counts(present.coded().drop_unused(), 2)}
    elif vector.is_coded:
        entries = {**_counts(present, maxsum - len(tail))}
    else:
        entries = dict(zip(_QUANTITIES, _measures(present, x)))
    return ColumnSummary(entries | tail)


def _counts(factor: Vector, most: int) -> dict[str, int]:
    counts = dict(
        zip(factor.labels, np.bincount(factor.values, minlength=len(factor.labels)).tolist())
    )
    if len(counts) <= most:
        return counts
    commonest = sorted(counts, key=lambda level: -counts[level])[: most - 1]
    shown = {level: counts[level] for level in commonest}
    return {**shown, "(Other)": len(factor) - sum(shown.values())}


def _measures(vector: Vector, column: Any) -> list[Any]:
    if len(vector) == 0:
        return [math.nan] * len(_QUANTITIES)
    values = vector.values
    with np.errstate(invalid="ignore"):
        measures = [values.min(), *np.quantile(values, [0.25, 0.5, 0.75]), values.max()]
        measures.insert(3, values.mean())
    if not vector.is_time or isinstance(pd.Series(column).dropna().iloc[0], datetime.timedelta):
        return list(map(float, measures))
    times = pd.to_datetime(np.floor(measures), unit="D" if vector.kind == "days" else "s")
    if vector.labels:
        times = times.tz_localize("UTC").tz_convert(vector.labels[0]).tz_localize(None)
    return list(times.astype(str))
