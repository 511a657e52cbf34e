"""The table of some marginal means or contrasts, with the notes that R prints under it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Context

import numpy as np
import pandas as pd

from broomish.core.arrays import Array, members_of
from broomish.core.checks import choose
from broomish.core.verbs import Pipeable
from broomish.formula.language.deparser import deparse
from broomish.formula.language.syntax import Name
from broomish.text import layout
from broomish.text.numerals import format_number, format_numbers, round_decimal, zap_small


@dataclass(frozen=True, eq=False, repr=False)
class MeansSummary(Pipeable):
    """Prints as R's. ``s["SE"]`` is a column, and `table` is the whole as a DataFrame."""

    labels: pd.DataFrame
    numbers: pd.DataFrame  # the estimates first
    by: Sequence[str]
    notes: Sequence[str]
    is_adjusted: bool
    term: str | None  # the variables that were contrasted

    @property
    def table(self) -> pd.DataFrame:
        return pd.concat([self.labels, self.numbers], axis=1)

    def __getitem__(self, column: str) -> pd.Series:
        table = self.table
        return table[choose("column", column, list(table))]

    def __repr__(self) -> str:
        digits = _digits(self.numbers.iloc[:, 0].to_numpy(), self.numbers["SE"].to_numpy())
        columns = [_label_cells(k, v, digits) for k, v in self.labels.items() if k not in self.by]
        numbers = [(k, _number_cells(k, v.to_numpy(), digits)) for k, v in self.numbers.items()]
        for row in np.flatnonzero(self.numbers.iloc[:, 0].isna()):
            for j, (name, cells) in enumerate(numbers):
                cells[row] = "nonEst" if j == 0 else cells[row] if name == "null" else "NA"
        columns += [(k, [layout.right(c, layout.widest(v)) for c in v]) for k, v in numbers]
        keys = {name: _label_cells("", self.labels[name], digits)[1] for name in self.by}
        blocks = []
        for rows in groups_of(self.labels, self.by):
            title = ", ".join(f"{name} = {cells[rows[0]].rstrip()}" for name, cells in keys.items())
            own = [(heading, [cells[i] for i in rows]) for heading, cells in columns]
            blocks.append(f"{title}:\n" * bool(title) + layout.matrix([""] * len(rows), own))
        return "\n".join([*blocks, *(f"{note} " for note in self.notes)])


def groups_of(labels: pd.DataFrame, by: Sequence[str]) -> list[Array]:
    """The rows of each group, with the first of `by` varying fastest."""
    cells = np.zeros(len(labels), dtype=np.int64)
    for name in reversed(by):
        codes, distinct = pd.factorize(labels[name])
        cells = cells * len(distinct) + codes
    return members_of(cells)


@np.errstate(all="ignore")
def _digits(estimates: Array, std_errors: Array) -> int:
    """More for estimates that dwarf their errors. The constant is fitted to R's printouts."""
    ratios = np.abs(estimates) / std_errors
    largest = ratios[np.isfinite(ratios)].max(initial=1)
    return min(max(3, math.floor(1.41 + math.log10(largest))), 15)


def _label_cells(name: str, values: pd.Series, digits: int) -> tuple[str, list[str]]:
    if values.dtype.kind == "f":
        return name, format_numbers(zap_small(values.to_numpy(), 7), digits)
    if values.dtype.kind == "b":
        values = values.map({False: "FALSE", True: "TRUE".rjust(5 - values.all())})
    width = layout.widest([name, *values]) if name else 0
    return layout.left(name, width), [layout.left(value, width) for value in values]


def _number_cells(name: str, values: Array, digits: int) -> list[str]:
    finite = np.isfinite(values)
    values = np.where(finite, zap_small(np.where(finite, values, 0), 7), values)
    if name == "p.value":
        return [
            "NA" if math.isnan(p) else "<0.0001" if p < 1e-4 else f"{round_decimal(p, 4):.4f}"
            for p in values
        ]
    if name in ("t.ratio", "z.ratio"):
        rounded = round_decimal(values, 3) + 0.0
        return [f"{t:.3f}" if math.isfinite(t) else format_number(t) for t in rounded]
    if name == "SE":
        return format_numbers([_three_digits(se) for se in values], digits)
    return format_numbers(round_decimal(values, 2) if name == "df" else values, digits)


def listed(parts: Mapping[str, object]) -> str:
    """As R prints a named list."""
    return "\n".join(f"${deparse(Name(name))}\n{part}\n" for name, part in parts.items())


def _three_digits(value: float) -> float:
    """Of a value that was already rounded, so that a final 5 is a true tie."""
    return float(Context(3).create_decimal(repr(float(value))))
