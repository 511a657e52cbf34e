"""The syntax tree of an R expression, and errors that point into its text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from broomish.core.errors import BroomishError

# How tightly each operator binds, as in R's help page ?Syntax.
OR, AND, NOT, COMPARISON, SUM, PRODUCT, SPECIAL, RANGE, SIGN, POWER = range(1, 11)
_BINDING = {
    **dict.fromkeys(("|", "||"), OR),
    **dict.fromkeys(("&", "&&"), AND),
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), COMPARISON),
    **dict.fromkeys(("+", "-"), SUM),
    **dict.fromkeys(("*", "/"), PRODUCT),
    ":": RANGE,
    "^": POWER,
}
KEYWORDS = frozenset({"TRUE", "FALSE", "NA", "NA_real_", "NA_character_", "NULL", "Inf", "NaN"})
# The ranges add combining marks, which are letters to R but not to \w.
NAME_PATTERN = r"(?:[^\W\d]|\.(?!\d))[\w.\u0300-\u036f\u0900-\u0eff]*"


def binding(operator: str) -> int:
    """The binding power of a binary operator, or 0 for anything else."""
    return SPECIAL if operator.startswith("%") else _BINDING.get(operator, 0)


class Span(NamedTuple):
    """Where a node stands in the text that it was parsed from."""

    text: str = ""
    start: int = 0
    end: int = 0

    def to(self, last: Span) -> Span:
        return Span(self.text, self.start, last.end)

    def error(self, message: str) -> FormulaError:
        """An error that shows the line, with carets under this part."""
        first = max(self.text.rfind("\n", 0, self.start) + 1, self.start - 60)
        line = self.text[first : first + 120].split("\n")[0].replace("\t", " ")
        indent = self.start - first
        carets = "^" * max(1, min(self.end - self.start, len(line) - indent))
        return FormulaError(f"{message}\n    {line}\n    {' ' * indent}{carets}")


class FormulaError(BroomishError):
    """An error whose message already points at its place in a formula."""


@dataclass(frozen=True)
class Node:
    span: Span = field(default=Span(), compare=False, repr=False, kw_only=True)

    @property
    def children(self) -> tuple[Node, ...]:
        return ()

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def names(self) -> list[str]:
        """The variables mentioned. R: ``all.vars``."""
        return [node.name for node in self.walk() if isinstance(node, Name)]


@dataclass(frozen=True)
class Name(Node):
    name: str


@dataclass(frozen=True)
class Number(Node):
    value: float
    is_integer: bool = False


@dataclass(frozen=True)
class String(Node):
    value: str


@dataclass(frozen=True)
class Keyword(Node):
    word: str


@dataclass(frozen=True)
class Wrapper(Node):
    """A node around a single operand."""

    operand: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand,)


@dataclass(frozen=True)
class Parens(Wrapper):
    pass


@dataclass(frozen=True)
class Unary(Wrapper):
    operator: str


@dataclass(frozen=True)
class Dollar(Wrapper):
    column: str


@dataclass(frozen=True)
class Chain(Node):
    """Operands joined from the left by operators of one precedence, as in ``a + b - c``.

    Being flat, a sum of a thousand terms is no deeper than a sum of two.
    """

    operands: tuple[Node, ...]
    operators: tuple[str, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.operands


class Argument(NamedTuple):
    name: str | None
    value: Node | None  # None is the empty slot in x[, 1]


@dataclass(frozen=True)
class Call(Node):
    function: str
    arguments: tuple[Argument, ...]
    package: str | None = None

    @property
    def children(self) -> tuple[Node, ...]:
        return tuple(value for _, value in self.arguments if value is not None)


@dataclass(frozen=True)
class Index(Wrapper):
    arguments: tuple[Argument, ...]
    is_double: bool = False

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand, *(value for _, value in self.arguments if value is not None))


@dataclass(frozen=True)
class Formula(Node):
    left: Node | None
    right: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.right,) if self.left is None else (self.left, self.right)
