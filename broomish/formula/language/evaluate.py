"""Evaluates a syntax tree by walking it over a table of R functions. There is no `eval`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from inspect import BoundArguments
from typing import Any

import numpy as np

from broomish.core import limits
from broomish.core.errors import BroomishError, Unsupported, listing
from broomish.core.verbs import Pipeable
from broomish.formula.language import codings, hints, operators
from broomish.formula.language.arguments import bind
from broomish.formula.language.deparser import deparse, quote_name
from broomish.formula.language.functions import FUNCTIONS, as_numeric, cbind, is_setting
from broomish.formula.language.scope import Function, Learned, Scope
from broomish.formula.language.syntax import (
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
from broomish.inputs.convert import from_python
from broomish.inputs.frames import as_frame, has_labels
from broomish.inputs.misreads import misread_measurement, no_column
from broomish.inputs.variable import label_text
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
_WIDENING = ("poly", "polym", "bs", "ns", "cbind")
_PACKAGES = ("base", "stats", "splines")


@np.errstate(all="ignore")
def evaluate(node: Node, scope: Scope) -> Vector:
    """An expression's value. What its calls learn from the sample is recorded in `scope`."""
    return Evaluator(scope).value(node)


@dataclass(frozen=True)
class Evaluator:
    scope: Scope
    summarised: bool = False

    def value(self, node: Node) -> Vector:
        try:
            result = self.compute(node)
            if isinstance(node, Call | Chain | Unary | Index):
                self.scope.charge(result)
            return result
        except FormulaError:
            raise
        except operators.NotNumeric as error:
            raise node.span.error(self.explain(error, node)) from None
        except BroomishError as error:
            located = node.span.error(str(error)) if node.span.text else error
            raise located from error.__cause__

    def compute(self, node: Node) -> Vector:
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
                return self.value(operand)
            case Unary(operand, sign):
                return operators.unary(sign, self.value(operand))
            case Chain((Number(year), Number(month), Number()), ("-", "-")) if (
                year > 999 and month <= 12
            ):
                raise BroomishError("This subtracts numbers. Put a date in quotes: '2020-01-31'.")
            case Chain(operands, signs):
                result = self.value(operands[0])
                for sign, operand in zip(signs, operands[1:]):
                    right = self.setting(operand) if sign == "%in%" else self.value(operand)
                    result = operators.binary(sign, result, right)
                return result
            case Call():
                return self.call(node)
            case Dollar() | Index():
                return self.part(node)
        raise BroomishError(f"{deparse(node)} has no value here.")

    def setting(self, node: Node) -> Vector:
        """A value that is not one for each row, such as the breaks of `cut`."""
        return replace(self, summarised=True).value(node)

    def optional(self, node: Node | None, is_setting: bool = False) -> Vector | None:
        if node is None or node == Keyword("NULL"):
            return None
        return self.setting(node) if is_setting else self.value(node)

    def call(self, node: Call) -> Vector:
        name = node.function
        if node.package is None and (own := self.scope.function(name)):
            return self.call_user(own, node)
        if name not in FUNCTIONS or node.package not in (None, *_PACKAGES):
            if (held := self.held(node)) is not None:
                return held
            raise BroomishError(hints.unknown_function(node, FUNCTIONS))
        values = list(zip((key for key, _ in node.arguments), self.arguments(node)))
        if name in _WIDENING:  # columns times a made-up length could fill the memory
            longest = max((len(vector) for _, vector in values if vector is not None), default=0)
            limits.EXTRA_ROWS.check(longest - self.scope.longest(), f"The argument of {name}()")
        if name == "cbind":  # it names its columns after its arguments
            names = (key or getattr(value, "name", "") for key, value in node.arguments)
            return cbind([(label, v) for label, (_, v) in zip(names, values) if v is not None])
        bound = bind(name, FUNCTIONS[name], values)
        bound.apply_defaults()
        return self.apply(node, bound)

    def arguments(self, node: Call) -> Iterator[Vector | None]:
        held = 0
        for position, (_, argument) in enumerate(node.arguments):
            is_flat = is_setting(node, position)
            if node.function == "C" and is_flat:
                yield self.contrast(argument)
                continue
            value = self.optional(argument, is_flat)
            if is_flat and value is not None and value.kind == "matrix":
                value = as_numeric(value)
            if value is not None and not isinstance(argument, Name):
                limits.HELD.check(held := held + value.values.size, f"{node.function}()")
            yield value

    def contrast(self, node: Node | None) -> Vector | None:
        """A setting of ``C()``, where a scheme's name needs no quotes and a matrix stays one."""
        if isinstance(node, Name) and node.name in codings.NAMES:
            return self.value(String(node.name))
        if (name := getattr(node, "name", getattr(node, "function", ""))) in hints.PATSY_CODINGS:
            raise BroomishError(f"R writes patsy's {name} as {hints.PATSY_CODINGS[name]}.")
        return self.optional(node, is_setting=True)

    def apply(self, node: Call, bound: BoundArguments) -> Vector:
        result = FUNCTIONS[node.function](*bound.args, **bound.kwargs)
        if result.learned is None and not result.is_factor:
            return result
        levels = result.labels if result.is_factor else None
        self.scope.learned[node] = Learned(result.learned or {}, levels)
        return replace(result, learned=None)

    def call_user(self, function: Function, node: Call) -> Vector:
        return self.run(function, node, list(self.arguments(node)))

    def run(self, function: Function, node: Call, values: Sequence[Vector | None]) -> Vector:
        """Call a function from `env` with arrays for columns, and Python scalars for constants."""

        def plain(argument: Node | None, vector: Vector | None) -> Any:
            if argument is None or vector is None:
                return None
            array, table = vector.to_pandas(), self.scope.table
            if len(vector) != 1 or any(name in (table or ()) for name in argument.names()):
                return array
            value = array.tolist()[0]
            return int(value) if isinstance(value, float) and value.is_integer() else value

        given = [(key, plain(value, v)) for (key, value), v in zip(node.arguments, values)]
        named = {key: value for key, value in given if key is not None}
        try:
            result = function(*(value for key, value in given if key is None), **named)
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
            try:
                value = holder._in_formula(_component_name(node))
            except Unsupported as refusal:
                raise BroomishError(f"{key} {refusal.args[0]}") from None
        elif isinstance(node, Call):
            if node.function not in hints.ROW_NAMES or len(node.arguments) > 1:
                return None
            value = _row_names(holder, owner.name)
        else:
            value = self.column(node, owner.name)
        return self.scope.adopt(key, owner.name, value, self.summarised)

    def part(self, node: Dollar | Index) -> Vector:
        if (held := self.held(node)) is not None:
            return held
        if isinstance(node, Dollar):
            raise BroomishError(
                f"$ needs a data frame or a model on its left, and {deparse(node.operand)} is "
                "neither. Pass other values as variables of their own."
            )
        x = self.subscripted(node)
        if len(node.arguments) != x.values.ndim:
            raise BroomishError("Write x[rows] for a vector, and X[rows, columns] for a matrix.")
        rows, *columns = (self.optional(v, i > 0) for i, (_, v) in enumerate(node.arguments))
        if columns and columns[0] is not None:
            picked = _pick_columns(columns[0], x.labels)
            x = matrix(x.values[:, picked], [x.labels[j] for j in picked])
        if rows is not None and rows.is_factor:  # as in R, it picks by its codes
            rows = as_numeric(rows)
        return x if rows is None else operators.pick(x, operators.subscript(rows, len(x)))

    def subscripted(self, node: Index) -> Vector:
        return self.value(node.operand)

    def column(self, node: Dollar | Index, owner: str) -> Any:
        """One of ``df$x``, ``df[["x"]]`` and ``df[, 2]``."""
        frame = as_frame(self.scope.variables[owner], owner)
        if isinstance(node, Dollar):
            which = self.value(String(node.column))
        else:
            *rows, last = [value for _, value in node.arguments] or [None]
            if last is None or rows not in ([], [None]):
                raise BroomishError(f"Take a column of {owner} first, as in {owner}$x[rows].")
            which = self.value(last)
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


def _row_names(table: Any, owner: str) -> Any:
    frame = as_frame(table, owner)
    if not has_labels(table):
        return [str(row + 1) for row in range(len(frame))]
    if frame.index.dtype.kind in "iu" and 0 in frame.index:
        raise BroomishError(
            f"The rows of {owner} are labelled from 0, where R's are from 1, so rownames() could "
            f"mean either. Set {owner}.index += 1 for R's, or make the index a column."
        )
    return frame.index.to_series().map(label_text)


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
