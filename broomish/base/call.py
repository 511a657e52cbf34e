"""A call to a fitting function, frozen so that it can be printed, repeated and pickled."""

from __future__ import annotations

import inspect
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from broomish.formula.contrasts import Choice, read_contrasts
from broomish.formula.language.deparser import deparse
from broomish.formula.language.parser import parse, parse_formula
from broomish.formula.language.syntax import (
    Argument,
    Call,
    Formula,
    Keyword,
    Name,
    Node,
    Number,
    String,
)
from broomish.formula.row_options import RowOptions
from broomish.formula.terms import Terms, read_terms, update_formula
from broomish.inputs.table import Table
from broomish.inputs.variable import CallerVariable


@dataclass(frozen=True, eq=False)
class ModelCall:
    function: Callable[..., Any]
    order: str  # the arguments' names, in the order in which R's call lists them
    formula: str
    table: Table | None
    rows: RowOptions
    contrasts: Mapping[str | None, Choice]
    settings: Mapping[str, Any]  # the function's own arguments, such as tol

    @classmethod
    def of(
        cls,
        function: Callable[..., Any],
        order: str,
        formula: str,
        data: Any,
        rows: RowOptions,
        contrasts: Any,
        settings: NamedTuple,
    ) -> ModelCall:
        parse_formula(formula)
        table = None if data is None else Table.of(data)
        choices = read_contrasts(contrasts)
        return cls(function, order, formula, table, rows, choices, settings._asdict())

    @property
    def arguments(self) -> dict[str, Any]:
        """The keywords that would make this call again."""
        common = {"formula": self.formula, "data": self.table, "contrasts": self.contrasts or None}
        return {**common, **vars(self.rows), **self.settings}

    def terms(self) -> Terms:
        return read_terms(self.formula, None if self.table is None else self.table.names)

    def updated_terms(self, old: Formula, change: Formula) -> Terms:
        """Of the formula in which each dot of `change` stands for that side of `old`."""
        return update_formula(old, change)

    def __str__(self) -> str:
        return deparse(self.as_recorded(), 60)

    def as_recorded(self) -> Call:
        """As R would have recorded it, without the arguments that have their defaults."""
        given, parameters = self.arguments, inspect.signature(self.function).parameters
        arguments = tuple(
            Argument(key.replace("_", "."), as_code(key, given[key]))
            for key in self.order.split()
            if not _is_default(given[key], parameters[key].default)
        )
        return Call(self.function.__name__.replace("_", "."), arguments)


def _is_default(value: Any, default: Any) -> bool:
    is_equal = isinstance(value, str | int | float) and value == default
    return value is default or is_equal or getattr(value, "written", None) == ""


def as_code(key: str, value: Any) -> Node:
    match key, value:
        case "formula" | "model", str():
            return parse(value)
        case _ if hasattr(value, "written"):  # a value that R spells as code, such as a family
            return parse(value.written)
        case "na_action", _:
            return Name(f"na.{value}")
        case _, Node():
            return value
        case _, str():
            return String(value)
        case _, bool():
            return Keyword(str(value).upper())
        case _, numbers.Real():
            return Number(float(value))
        case _, tuple():
            return Call("c", tuple(Argument(None, as_code(key, item)) for item in value))
        case _, Mapping():
            return Call("list", tuple(Argument(k, as_code("matrix", v)) for k, v in value.items()))
    binding = value.binding if isinstance(value, Table | CallerVariable) else None
    return Name(binding.name if binding else key)
