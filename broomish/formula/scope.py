"""Where the names in a formula are looked up: when fitting, and again when predicting."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from broomish.errors import BroomishError, suggestion
from broomish.formula.deparser import deparse
from broomish.formula.syntax import Dollar, Index, Name, Node
from broomish.inputs.convert import is_value, library_of
from broomish.inputs.misreads import check_text, explain_absence
from broomish.inputs.table import Loose, Table
from broomish.inputs.vector import Vector, numbers

Function = Callable[..., Any]

_CONSTANTS = {"T": numbers(1, "logical"), "F": numbers(0, "logical"), "pi": numbers(math.pi)}
_R_SPELLING = {
    "True": "TRUE",
    "False": "FALSE",
    "None": "NULL",
    **dict.fromkeys(("nan", "np.nan"), "NA"),
    **dict.fromkeys(("inf", "np.inf"), "Inf"),
    **dict.fromkeys(("np.pi", "math.pi"), "pi"),
}


@dataclass(frozen=True)
class Sources:
    """What a fit read: all that a model keeps of the caller's variables."""

    per_row: Mapping[str, Vector]  # without their values; new data must supply these
    values: Mapping[str, Loose]
    functions: Mapping[str, Function]

    def read_by(self, node: Node) -> list[str]:
        """The per-row variables in an expression."""
        parts = (part for part in node.walk() if isinstance(part, Name | Dollar | Index))
        keys = (part.name if isinstance(part, Name) else deparse(part) for part in parts)
        return [key for key in dict.fromkeys(keys) if key in self.per_row]


class Scope:
    """Finds a name in the data, then among `variables`, and records what it found."""

    def __init__(
        self, table: Table | None, variables: Mapping[str, Any], functions: Mapping[str, Any]
    ) -> None:
        self.table, self.variables, self.functions = table, variables, functions
        self.index: pd.Index | None = None  # without a table, that of the longest Series
        self.as_fitted: Scope | None = None  # if set, where whole-sample functions get their sample
        self._read: dict[str, Vector] = {}
        self._values: dict[str, Loose] = {}
        self._functions: dict[str, Function] = {}

    def sources(self, n_rows: int) -> Sources:
        per_row = {
            name: Vector(vector.values[:0].copy(), vector.kind, vector.labels)
            for name, vector in self._read.items()
            if name not in self._values or len(vector) >= max(n_rows, 2)
        }
        return Sources(per_row, self._values, self._functions)

    def row_labels(self, n_rows: int) -> pd.Index:
        """The labels of the data's rows, unless the formula has its own, as y[-1] ~ x[-n] does."""
        labels = self.index if self.table is None else self.table.index
        return labels if labels is not None and len(labels) == n_rows else pd.RangeIndex(n_rows)

    def function(self, name: str) -> Function | None:
        """A user's function. Only those in `env` can be called."""
        if callable(self.functions.get(name)):
            self._functions[name] = self.functions[name]
        return self._functions.get(name)

    def is_table(self, name: str) -> bool:
        value = None if self.table is not None and name in self.table else self.variables.get(name)
        is_foreign = library_of(value) in ("polars", "pyarrow") and hasattr(value, "schema")
        return is_foreign or isinstance(value, pd.DataFrame | Mapping)

    def knows(self, key: str) -> bool:
        """Whether an earlier fit already took `key`, such as ``df$x``, from the caller."""
        return isinstance(self.variables.get(key), Loose)

    def lookup(self, name: str, summarised: bool = False) -> Vector:
        """A name's value. A `summarised` one, as in ``mean(x)``, need not line up with the rows."""
        if self.table is not None and name in self.table:
            vector = self._read[name] = self.table.column(name)
            return vector
        value = self.variables.get(name)
        if isinstance(value, Loose) or is_value(value):
            return self.adopt(name, value, summarised)
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        raise BroomishError(self._not_found(name))

    def adopt(self, key: str, value: Any, summarised: bool) -> Vector:
        """Keep a copy of a value from outside the data, and line it up with the rows."""
        if key not in self._values:
            self._values[key] = Loose.of(value, key)
        loose = self._values[key]
        vector = loose.vector
        if summarised:
            return vector
        if self.table is not None:
            if self.table.is_per_row(loose):
                vector = self.table.align(loose, key)
        elif self.index is None or len(self.index) < len(vector):
            self.index = loose.index if len(vector) > 1 else self.index
        elif len(self.index) == len(vector):
            vector = loose.aligned(self.index, key)
        self._read[key] = vector
        return vector

    def check_text(self, name: str, label: str, vector: Vector) -> None:
        """Refuse a plain variable whose text is really a measurement."""
        if self.table is not None and name in self.table:
            self.table.check_text(name, label)
        else:
            check_text(vector, label)

    def _not_found(self, name: str) -> str:
        if name in _R_SPELLING:
            return f"R writes {name} as {_R_SPELLING[name]}."
        owner, _, column = name.partition(".")
        if column and self.is_table(owner):
            return f"R writes {name} as {owner}${column}; with data={owner}, write just {column}."
        if self.table is None:
            near = suggestion(name, (k for k, v in self.variables.items() if is_value(v)))
            return f"There is no variable {name!r}.{near} If it is a column, pass data=."
        return f"The data has no column {name!r}. {explain_absence(name, self.table.frame)}"


class ReplayScope(Scope):
    """Takes each per-row variable from new data, and all else from what the fit kept."""

    table: Table

    def __init__(self, table: Table, sources: Sources) -> None:
        super().__init__(table, sources.values, sources.functions)
        self.per_row = sources.per_row

    def lookup(self, name: str, summarised: bool = False) -> Vector:
        if name in self.per_row and name in self.table:
            return _conform(self.table.column(name), self.per_row[name])
        if name in self.per_row and not (summarised and name in self.variables):
            if "$" in name or "[" in name:
                why = "Fit the model with data= and plain column names."
            else:
                why = explain_absence(name, self.table.frame)
            raise BroomishError(f"newdata has no column {name!r}, which the model uses. {why}")
        if name in self.variables:
            return Loose.of(self.variables[name], name).vector
        return Scope(None, {}, {}).lookup(name)


def _conform(new: Vector, fitted: Vector) -> Vector:
    """Give a new column the fitted one's unit, type or level order, which expressions rely on."""
    if fitted.is_time and new.is_time:
        return new.in_unit(fitted.kind)
    if {fitted.kind, new.kind} == {"integer", "number"}:
        return Vector(new.values, fitted.kind)  # factor() labels 100000 by its type
    if fitted.kind in ("factor", "ordered") and not new.is_time:
        coded = new.coded().drop_unused()
        unknown = sorted(set(coded.labels) - set(fitted.labels))
        if new.is_coded or not unknown:
            recoded = coded.with_levels([*fitted.labels, *unknown])
            return Vector(recoded.values, fitted.kind, recoded.labels)
    return new
