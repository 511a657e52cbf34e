"""A syntax tree back to text as R writes it, which is where terms get their names."""

from __future__ import annotations

import math
import re

from broomish.formula.language import syntax
from broomish.formula.language.syntax import (
    Argument,
    Call,
    Chain,
    Dollar,
    Formula,
    Index,
    Keyword,
    Name,
    Node,
    Number,
    Parens,
    String,
    Unary,
)
from broomish.text.numerals import as_character

_SYNTACTIC = re.compile(rf"(?!_){syntax.NAME_PATTERN}")
_RESERVED = syntax.KEYWORDS | {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break")
}
_UNSPACED = frozenset({"/", "^", ":", "%%", "%/%"})
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"})


def deparse(node: Node, cutoff: float = math.inf, integer_suffix: bool = True) -> str:
    """R's ``deparse``. A line breaks at the first chance after `cutoff` bytes."""
    writer = _Writer(cutoff, integer_suffix)
    writer.node(node)
    return "\n".join(writer.lines)


def quote_name(name: str) -> str:
    """A name as it must be written in a formula."""
    return name if _SYNTACTIC.fullmatch(name) and name not in _RESERVED else _quote(name, "`")


def _quote(text: str, mark: str) -> str:
    return mark + text.translate(_ESCAPES).replace(mark, "\\" + mark) + mark


class _Writer:
    def __init__(self, cutoff: float, integer_suffix: bool) -> None:
        self.cutoff, self.integer_suffix = cutoff, integer_suffix
        self.lines = [""]
        self.indent = 0

    def write(self, text: str) -> None:
        self.lines[-1] += text

    def wrap(self, indent: int) -> None:
        if self.cutoff < math.inf and len(self.lines[-1].encode(errors="replace")) > self.cutoff:
            self.indent = indent
            self.lines.append("    " * min(indent, 4) + "  " * max(indent - 4, 0))

    def node(self, node: Node) -> None:
        match node:
            case Name(name):
                self.write(quote_name(name))
            case Number(value, is_integer):
                suffix = "L" if is_integer and self.integer_suffix else ""
                self.write(as_character(value, is_integer) + suffix)
            case String(value):
                self.write(_quote(value, '"'))
            case Keyword(word):
                self.write(word)
            case Parens(operand):
                self.write("(")
                self.node(operand)
                self.write(")")
            case Unary(operand, operator):
                self.write(operator)
                self.node(operand)
            case Dollar(operand, column):
                self.node(operand)
                self.write("$" + quote_name(column))
            case Index(operand, arguments, is_double):
                self.node(operand)
                self.arguments("[" * (1 + is_double), arguments, "]" * (1 + is_double))
            case Call(function, arguments, package):
                prefix = "" if package is None else quote_name(package) + "::"
                self.arguments(f"{prefix}{quote_name(function)}(", arguments, ")")
            case Chain(operands, operators):
                self.node(operands[0])
                for operator, operand in zip(operators, operands[1:]):
                    self.right_side(operator, operand)
            case Formula(None, right):
                self.node(Unary(right, "~"))
            case Formula(Node() as left, right):
                self.node(Chain((left, right), ("~",)))

    def right_side(self, operator: str, operand: Node) -> None:
        outer = self.indent
        if operator in _UNSPACED:
            self.write(operator)
        else:
            self.write(f" {operator} ")
            self.wrap(outer + 1)
        self.node(operand)
        self.indent = outer

    def arguments(self, opener: str, arguments: tuple[Argument, ...], closer: str) -> None:
        outer = self.indent
        self.write(opener)
        for position, (name, value) in enumerate(arguments):
            if position:
                self.write(", ")
                self.wrap(outer + 1)
            if name is not None:
                self.write(f"{quote_name(name)} = ")
            if value is not None:
                self.node(value)
        self.indent = outer
        self.write(closer)
