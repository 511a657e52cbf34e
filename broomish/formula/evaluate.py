"""Evaluates a syntax tree by walking it over a table of R functions. There is no `eval`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from broomish import limits
from broomish.errors import BroomishError, listing
from broomish.formula import hints, operators
from broomish.formula.arguments import bind
from broomish.formula.deparser import deparse, quote_name
from broomish.formula.functions import FUNCTIONS, SUMMARIES, cbind
from broomish.formula.scope import Scope
from broomish.formula.syntax import (
    Call,
    Chain,
    Dollar,
    FormulaError,
    Index,
    Keyword,
    Name,
    Node,
    Number,
    Parens,
    String,
    Unary,
)
from broomish.generics import Pipeable, component
from broomish.inputs.convert import from_python
from broomish.inputs.frames import as_frame
from broomish.inputs.misreads import misread_measurement, no_column
from broomish.inputs.vector import Vector, matrix, numbers

_KEYWORDS = {
    "TRUE": numbers(1, "logical"),
    "FALSE": numbers(0, "logical"),
    "NA": numbers(np.nan, "logical"),
    "NA_real_": numbers(np.nan),
    "NA_character_": Vector(np.array([-1]), "text"),
    "NaN": numbers(np.nan),
    "Inf": numbers(np.inf),
}
_WIDENING = ("poly", "bs", "ns", "cbind")
_PACKAGES = ("base", "stats", "splines")


def evaluate(node: Node, scope: Scope, learned: Mapping[str, Any] | None = None) -> Vector:
    """An expression's value. As in R, only an outermost call is given what it `learned`."""
    with np.errstate(all="ignore"):
        return _Evaluator(scope).value(node, learned)


@dataclass(frozen=True)
class _Evaluator:
    scope: Scope
    summarised: bool = False

    def value(self, node: Node, learned: Mapping[str, Any] | None = None) -> Vector:
        try:
            return self.compute(node, learned)
        except FormulaError:
            raise
        except operators.NotNumeric as error:
            raise node.span.error(self.explain(error, node)) from None
        except BroomishError as error:
            located = node.span.error(str(error)) if node.span.text else error
            raise located from error.__cause__

    def compute(self, node: Node, learned: Mapping[str, Any] | None) -> Vector:
        match node:
            case Name(name):
                return self.scope.lookup(name, self.summarised)
            case Number(value, is_integer):
                return numbers(value, "integer" if is_integer else "number")
            case String(value):
                return Vector(np.array([0]), "text", (value,))
            case Keyword(word) if word in _KEYWORDS:
                return _KEYWORDS[word]
            case Parens(operand):
                return self.inner(operand)
            case Unary(operand, sign):
                return operators.unary(sign, self.inner(operand))
            case Chain((Number(year), Number(month), Number()), ("-", "-")) if (
                year > 999 and month <= 12
            ):
                raise BroomishError("This subtracts numbers. Put a date in quotes: '2020-01-31'.")
            case Chain(operands, signs):
                result = self.inner(operands[0])
                for sign, operand in zip(signs, operands[1:]):
                    side = replace(self, summarised=True) if sign == "%in%" else self
                    result = operators.binary(sign, result, side.inner(operand))
                return result
            case Call():
                return self.call(node, learned)
            case Dollar() | Index():
                return self.part(node)
        raise BroomishError(f"{deparse(node)} has no value here.")

    def inner(self, node: Node) -> Vector:
        vector = self.value(node)
        return vector if vector.learned is None else replace(vector, learned=None)

    def optional(self, node: Node | None) -> Vector | None:
        return None if node is None or node == Keyword("NULL") else self.inner(node)

    def call(self, node: Call, learned: Mapping[str, Any] | None) -> Vector:
        name = node.function
        if node.package is None and (own := self.scope.function(name)):
            return self.call_user(own, node)
        if name not in FUNCTIONS or node.package not in (None, *_PACKAGES):
            if (held := self.held(node)) is not None:
                return held
            raise BroomishError(hints.unknown_function(node, FUNCTIONS))
        if self.scope.as_fitted is not None:
            before = evaluate(node, self.scope.as_fitted)
            if name in SUMMARIES:
                return before
            learned = before.learned
        inner = replace(self, summarised=True) if name in SUMMARIES else self
        values = [(key, inner.optional(value)) for key, value in node.arguments]
        if name in _WIDENING:  # columns times a made-up length could fill the memory
            longest = max((len(vector) for _, vector in values if vector is not None), default=0)
            limits.EXTRA_ROWS.check(longest - self.scope.longest(), f"The argument of {name}()")
        if name == "cbind":  # it names its columns after its arguments
            names = (key or getattr(value, "name", "") for key, value in node.arguments)
            return cbind([(label, v) for label, (_, v) in zip(names, values) if v is not None])
        bound = bind(name, FUNCTIONS[name], values)
        bound.apply_defaults()
        bound.arguments.update(learned or {})
        return FUNCTIONS[name](*bound.args, **bound.kwargs)

    def call_user(self, function: Any, node: Call) -> Vector:
        def plain(argument: Node | None) -> Any:
            vector = self.optional(argument)
            if vector is None:
                return None
            values = vector.to_pandas()
            if len(vector) != 1 or any(
                self.scope.table is not None and name in self.scope.table
                for name in (argument.names() if argument else ())
            ):
                return values
            value = values.tolist()[0]
            return int(value) if isinstance(value, float) and value.is_integer() else value

        unnamed = [plain(value) for key, value in node.arguments if key is None]
        named = {key: plain(value) for key, value in node.arguments if key is not None}
        try:
            result = function(*unnamed, **named)
        except Exception as error:
            raise BroomishError(f"{node.function}() from env failed: {error!r}") from error
        return from_python(result, deparse(node))

    def held(self, node: Dollar | Index | Call) -> Vector | None:
        """A part of one of the caller's tables or models, as in ``df$x`` and ``fitted(m)``."""
        owner, key = next(iter(node.children), None), deparse(node)
        if self.scope.knows(key):
            return self.scope.lookup(key, self.summarised)
        holder = self.scope.holder(owner.name) if isinstance(owner, Name) else None
        if holder is None or not isinstance(owner, Name):
            return None
        if isinstance(holder, Pipeable):
            value = component(holder, _component_name(node))
        elif isinstance(node, Call):
            return None
        else:
            value = self.column(node, owner.name)
        return self.scope.adopt(key, value, self.summarised)

    def part(self, node: Dollar | Index) -> Vector:
        if (held := self.held(node)) is not None:
            return held
        if isinstance(node, Dollar):
            raise BroomishError(
                f"$ needs a data frame or a model on its left, and {deparse(node.operand)} is "
                "neither. Pass other values as variables of their own."
            )
        x = self.inner(node.operand)
        if len(node.arguments) != x.values.ndim:
            raise BroomishError("Write x[rows] for a vector, and X[rows, columns] for a matrix.")
        rows, *columns = (self.optional(value) for _, value in node.arguments)
        if columns and columns[0] is not None:
            picked = _pick_columns(columns[0], x.labels)
            x = matrix(x.values[:, picked], [x.labels[j] for j in picked])
        return x if rows is None else operators.pick(x, operators.subscript(rows, len(x)))

    def column(self, node: Dollar | Index, owner: str) -> Any:
        """One of ``df$x``, ``df[["x"]]`` and ``df[, 2]``."""
        frame = as_frame(self.scope.variables[owner], owner)
        if isinstance(node, Dollar):
            which = self.inner(String(node.column))
        else:
            *rows, last = [value for _, value in node.arguments] or [None]
            if last is None or rows not in ([], [None]):
                raise BroomishError(f"Take a column of {owner} first, as in {owner}$x[rows].")
            which = self.inner(last)
        names = tuple(map(str, frame.columns))
        for name in which.labels:
            if name not in names:
                raise no_column(name, frame, owner)
        picked = _pick_columns(which, names)
        return frame.iloc[:, picked[0] if len(picked) == 1 else picked]

    def explain(self, error: operators.NotNumeric, node: Node) -> str:
        for child in node.children:
            if isinstance(child, Name) and self.value(child).values is error.vector.values:
                label = quote_name(child.name)
                return misread_measurement(error.vector, label) or f"{label!r}: {error}"
        return str(error)


def _component_name(node: Dollar | Index | Call) -> str:
    if isinstance(node, Call) and len(node.arguments) == 1:
        return f"{node.function}(m)"
    return f"m${node.column}" if isinstance(node, Dollar) else deparse(node)


def _pick_columns(which: Vector, names: tuple[str, ...]) -> list[int]:
    if which.is_coded:
        wanted = which.strings()
        picked = [names.index(name) if names.count(name) == 1 else -1 for name in wanted]
    else:
        picked = operators.subscript(which, len(names)).tolist()
    if min(picked, default=-1) < 0:
        raise BroomishError(f"That picks no single one of the columns {listing(names)}.")
    return picked
