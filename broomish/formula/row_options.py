"""The arguments that pick or weigh rows: `subset`, `weights`, `offset` and `na_action`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from broomish.core.arrays import Array
from broomish.core.checks import choose
from broomish.core.errors import BroomishError, listing, warn
from broomish.formula.language.evaluate import evaluate
from broomish.formula.language.operators import subscript
from broomish.formula.language.parser import parse
from broomish.formula.language.scope import Scope
from broomish.formula.language.syntax import Node
from broomish.inputs.misreads import require_numbers
from broomish.inputs.variable import CallerVariable
from broomish.inputs.vector import Vector

PerRow = Node | CallerVariable
"""An R expression over the data, or a vector."""


@dataclass(frozen=True, eq=False)
class Positions:
    """A subset by position, for our own refits on fewer rows."""

    rows: Array


Subset: TypeAlias = PerRow | pd.Index | Positions


@dataclass(frozen=True, eq=False)
class RowOptions:
    subset: Subset | None = None
    weights: PerRow | None = None
    offset: PerRow | None = None
    na_action: str = "omit"

    @classmethod
    def of(cls, subset: Any, weights: Any, offset: Any, na_action: Any) -> RowOptions:
        """Parse or copy the arguments as users give them."""
        action = na_action.removeprefix("na.") if isinstance(na_action, str) else na_action
        return cls(
            subset if isinstance(subset, pd.Index | Positions) else read_per_row(subset, "subset"),
            read_per_row(weights, "weights"),
            read_per_row(offset, "offset"),
            choose("na_action", action, ("omit", "exclude", "fail")),
        )


def read_per_row(value: Any, option: str) -> PerRow | None:
    if value is None or isinstance(value, Node):
        return value
    return parse(value) if isinstance(value, str) else CallerVariable.of(value, option)


def per_row_numbers(value: PerRow, option: str, scope: Scope, n_rows: int) -> Vector:
    """Weights or an offset, with one number for each row."""
    vector = _value(value, option, scope, n_rows)
    require_numbers(vector, option)
    _check_length(vector, option, n_rows)
    return Vector(vector.values)


def select_rows(
    subset: Subset | None, scope: Scope, n_rows: int
) -> tuple[Array | None, Array | None]:
    """The positions that `subset` picks, and which of them it left undecided by being NA."""
    if subset is None:
        return None, None
    undecided = None
    if isinstance(subset, Positions):
        rows = subset.rows
    elif isinstance(subset, pd.Index):
        rows = rows_labelled(subset, scope.row_labels(n_rows), "subset")
    elif (vector := _value(subset, "subset", scope, n_rows)).is_coded:
        rows = rows_labelled(
            pd.Index(vector.strings()), scope.row_labels(n_rows).astype(str), "subset"
        )
    elif vector.kind == "logical":
        if len(vector) == 1 < n_rows:
            raise BroomishError(
                "subset is one value, rather than one for each row, so it names no column of the "
                "data. Check the spelling of its names, and put a condition in quotes."
            )
        # Only a written-out pattern such as c(TRUE, FALSE) is recycled.
        is_pattern = isinstance(subset, Node) and set(subset.names()) <= {"T", "F"}
        if not is_pattern or len(vector) == 0 or n_rows % len(vector):
            _check_length(vector, "subset", n_rows)
        flags = np.resize(vector.values, n_rows)
        rows = np.flatnonzero(flags)
        undecided = np.isnan(flags[rows])
    elif isinstance(subset, CallerVariable) or not (np.abs(vector.values) >= 1).all():
        raise BroomishError(
            "A subset of numbers is ambiguous, since Python counts from 0 and R from 1. Pass "
            "booleans, row labels such as df.index[positions], or an R expression that counts "
            "from 1: '1:20', '-c(9, 25)', 'train' for the result of sample(), or 'i + 1' in boot()."
        )
    else:
        rows = subscript(vector, n_rows)
    if len(rows) == 0:
        raise BroomishError("subset leaves no rows. Check its condition against the data.")
    return rows, undecided


def rows_labelled(wanted: pd.Index, labels: pd.Index, option: str) -> Array:
    """The positions of the rows with these labels, as ``df.loc[wanted]`` finds them."""
    rows = np.asarray(labels.get_indexer_for(wanted))
    if rows.min(initial=0) < 0:
        raise BroomishError(
            f"{option} names the rows {listing(wanted[~wanted.isin(labels)])}, which are not "
            f"among the row labels {listing(labels)}."
        )
    if len(rows) == len(wanted):
        return rows
    rows = np.flatnonzero(labels.isin(wanted))
    warn(
        f"The row labels repeat, so {option} names {len(rows)} rows. To avoid that, reset_index()."
    )
    return rows


def _value(value: PerRow, option: str, scope: Scope, n_rows: int) -> Vector:
    if isinstance(value, Node):
        return evaluate(value, scope)
    if value.vector.is_coded and option == "subset":
        return value.vector
    if scope.table is not None:
        return scope.table.align(value, option)
    return value.aligned(scope.own_labels(n_rows), option)


def _check_length(vector: Vector, option: str, n_rows: int) -> None:
    if len(vector) != n_rows:
        raise BroomishError(
            f"{option} has {len(vector)} values, but the data has {n_rows} rows. Give one for "
            "each row, counting rows with missing values, or a Series with the data's index."
        )
