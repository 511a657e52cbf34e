"""Where the names in a formula are looked up: when fitting, and again when predicting."""

from __future__ import annotations

import contextlib
import math
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from broomish.core import limits
from broomish.core.errors import BroomishError, suggestion
from broomish.core.verbs import Pipeable
from broomish.formula.language import hints
from broomish.formula.language.deparser import deparse
from broomish.formula.language.syntax import Call, Dollar, Index, Name, Node
from broomish.inputs.caller import OUT_OF_REACH, Binding, binding_named, caller_variables
from broomish.inputs.convert import from_python, is_value
from broomish.inputs.frames import is_table
from broomish.inputs.misreads import check_text, no_column
from broomish.inputs.table import Table
from broomish.inputs.variable import CallerVariable, own_labels
from broomish.inputs.vector import Vector, numbers

Function = Callable[..., Any]

CONSTANTS = {"T": numbers(1, "logical"), "F": numbers(0, "logical"), "pi": numbers(math.pi)}


class Learned(NamedTuple):
    """What a call such as ``scale(x)`` or ``factor(g)`` took from the whole sample."""

    arguments: Mapping[str, Any]  # make the function treat new rows as it treated these
    levels: tuple[str, ...] | None  # of its result, if that is a factor


@dataclass(frozen=True)
class Sources:
    """What a fit read: all that a model keeps of the caller's variables."""

    per_row: Mapping[str, Vector]  # without their values; new data must supply these
    values: Mapping[str, CallerVariable]
    functions: Mapping[str, Function]
    learned: Mapping[Call, Learned]

    def read_by(self, node: Node) -> list[str]:
        """The per-row variables in an expression."""
        return [key for key in dict.fromkeys(map(key_of, node.walk())) if key in self.per_row]


def key_of(node: Node) -> str:
    """The name under which a variable such as ``x``, ``df$x`` or ``fitted(m)`` is recorded."""
    if isinstance(node, Name):
        return node.name
    return deparse(node) if isinstance(node, Dollar | Index | Call) else ""


@dataclass(frozen=True)
class Environment:
    """What a formula sees beyond the data. It may hold the caller's scope, so is never stored."""

    variables: Mapping[str, Any]
    functions: Mapping[str, Any] = field(default_factory=dict)
    copies: dict[str, CallerVariable] = field(
        default_factory=dict
    )  # shared by the groups of one fit

    @classmethod
    def of(cls, env: Any) -> Environment:
        if isinstance(env, Environment):
            return env
        if not isinstance(env, Mapping | None):
            raise BroomishError(f"env must be a dict such as {{'k': 3}}, not {type(env).__name__}.")
        return cls(ChainMap(env or {}, caller_variables()), env or {})  # type: ignore[arg-type]

    def get(self, name: str) -> Any:
        if (value := self.variables.get(name)) is OUT_OF_REACH:
            raise BroomishError(
                f"{name!r} may be a variable of the function around this one, which has returned, "
                f"so a formula cannot see it. Pass env={{{name!r}: {name}}}."
            )
        return value

    def binding(self, name: str) -> Binding | None:
        """The caller's variable of this name, unless the value came from elsewhere."""
        found = None if name in self.functions else binding_named(name)
        return found if found and found.value() is self.variables[name] else None


class Scope:
    """Finds a name in the data, then in the environment, and records what it found."""

    def __init__(self, table: Table | None, environment: Environment) -> None:
        self.table, self.variables = table, environment.variables
        self.environment = environment
        self.index: pd.Index | None = None  # without a table, that of the longest Series
        self.learned: dict[Call, Learned] = {}
        self._made_up = 0
        self._read: dict[str, Vector] = {}
        self._values: dict[str, CallerVariable] = {}
        self._functions: dict[str, Function] = {}

    def sources(self, n_rows: int) -> Sources:
        per_row = {
            name: Vector(vector.values[:0].copy(), vector.kind, vector.labels)
            for name, vector in self._read.items()
            if name not in self._values or len(vector) >= max(n_rows, 2)
        }
        return Sources(per_row, self._values, self._functions, self.learned)

    def own_labels(self, n_rows: int) -> pd.Index | None:
        """The data's labels, if it has any and the formula's rows are its rows, unlike y[-1]."""
        labels = self.index if self.table is None else self.table.labels
        return labels if labels is not None and len(labels) == n_rows else None

    def row_labels(self, n_rows: int) -> pd.Index:
        if self.table is not None and len(self.table) == n_rows:
            return self.table.index
        return pd.RangeIndex(n_rows) if (labels := self.own_labels(n_rows)) is None else labels

    def function(self, name: str) -> Function | None:
        """A user's function. Only those in `env` can be called."""
        if callable(self.environment.functions.get(name)):
            self._functions[name] = self.environment.functions[name]
        return self._functions.get(name)

    def holder(self, name: str) -> Any:
        """The table or model of the caller's that has this name, if there is one."""
        value = (
            None if self.table is not None and name in self.table else self.environment.get(name)
        )
        return value if is_table(value) or isinstance(value, Pipeable) else None

    def knows(self, key: str) -> bool:
        """Whether an earlier fit already took `key`, such as ``df$x``, from the caller."""
        return isinstance(self.variables.get(key), CallerVariable)

    def as_read(self, key: str) -> Vector:
        """What was found for a variable, which may be written as ``df$x``."""
        return self._read[key]

    def lookup(self, name: str, summarised: bool = False) -> Vector:
        """A name's value. A `summarised` one, as in ``mean(x)``, need not line up with the rows."""
        if self.table is not None and name in self.table:
            vector = self._read[name] = self.table.column(name)
            return vector
        value = self.environment.get(name)
        if isinstance(value, CallerVariable) or is_value(value):
            if not (isinstance(value, CallerVariable) or name in self.environment.functions):
                self._refuse_lookalike(name)
            return self.adopt(name, name, value, summarised)
        if name in CONSTANTS:
            return CONSTANTS[name]
        raise self._not_found(name)

    def _refuse_lookalike(self, name: str) -> None:
        """A leftover variable must not stand in for a column whose name was mistyped."""
        for column in self.table.names if self.table is not None else ():
            if column.casefold() == name.casefold():
                raise BroomishError(
                    f"The data has no column {name!r}, but has {column!r}, and {name!r} is also a "
                    f"variable of yours. Write {column} for the column, or pass "
                    f"env={{{name!r}: {name}}} for the variable."
                )

    def adopt(self, key: str, owner: str, value: Any, summarised: bool) -> Vector:
        """Copy a value that the variable `owner` is or holds, and line it up with the rows."""
        copies = self.environment.copies
        if key not in copies:
            copies[key] = (
                value
                if isinstance(value, CallerVariable)
                else CallerVariable(
                    from_python(value, key), own_labels(value), self.environment.binding(owner)
                )
            )
        variable = self._values[key] = copies[key]
        if not summarised:
            vector = self._read[key] = self._lined_up(variable, key)
            return vector
        # mean(w * x) needs w in the rows' order, but mean(other$x) is about other rows.
        with contextlib.suppress(BroomishError):
            if self.table is not None and "$" not in key:
                return self._lined_up(variable, key)
        return variable.vector

    def _lined_up(self, variable: CallerVariable, key: str) -> Vector:
        if self.table is not None:
            return (
                self.table.align(variable, key)
                if self.table.is_per_row(variable)
                else variable.vector
            )
        n = len(variable.vector)
        if n > 1 and variable.index is not None and (self.index is None or len(self.index) < n):
            self.index = variable.index
        is_per_row = self.index is not None and len(self.index) == n
        return variable.aligned(self.index if is_per_row else None, key)

    def charge(self, computed: Vector) -> None:
        """Count a result that is longer than any real variable against the formula's total."""
        if len(computed) > 1000 and len(computed) > self.longest():
            self._made_up += computed.values.size
            limits.MADE_UP.check(self._made_up, "The formula")

    def longest(self) -> int:
        """The length of the longest real variable so far."""
        lengths = (len(variable.vector) for variable in self._values.values())
        return max([len(self.table or ()), *lengths])

    def check_text(self, name: str, label: str, vector: Vector) -> None:
        """Refuse a plain variable whose text is really a measurement."""
        if self.table is not None and name in self.table:
            self.table.check_text(name, label)
        else:
            check_text(vector, label)

    def _not_found(self, name: str) -> BroomishError:
        owner, _, column = name.partition(".")
        if name in hints.FOR_NAMES:
            return BroomishError(f"R writes {name} as {hints.FOR_NAMES[name]}.")
        if column and is_table(self.variables.get(owner)):
            return BroomishError(f"R writes {name} as {owner}${column}.")
        if self.table is None:
            near = suggestion(name, (k for k, v in self.variables.items() if is_value(v)))
            return BroomishError(f"There is no variable {name!r}.{near} For a column, pass data=.")
        return no_column(name, self.table.frame)
