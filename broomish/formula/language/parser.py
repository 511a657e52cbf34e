"""A Pratt parser for the part of R that formulas use. Nothing here runs any code."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from broomish.core import limits
from broomish.core.errors import BroomishError
from broomish.formula.language import hints, syntax
from broomish.formula.language.syntax import (
    Argument,
    Call,
    Chain,
    Dollar,
    Formula,
    FormulaError,
    Index,
    Keyword,
    Name,
    Node,
    Number,
    Parens,
    Span,
    String,
    Unary,
    binding,
)
from broomish.inputs.convert import composed

_TOKEN = re.compile(
    rf"""(?P<space>\s+|\#[^\n]*)
    |(?P<number>(?:0[xX][0-9a-fA-F]{{1,16}}|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)L?)
    |(?P<name>{syntax.NAME_PATTERN})
    |(?P<quoted>`(?:[^`\\]|\\.)+`)
    |(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<symbol>%[^%\s]*%|<-|\|>|::|\*\*|[=!<>]=|&&|\|\||.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}


class Token(NamedTuple):
    kind: str
    text: str
    span: Span


def parse_formula(text: object) -> Formula:
    """Parse ``left ~ right``, where the left side may be absent."""
    if not isinstance(text, str):
        raise BroomishError(
            f"The formula must be a string such as 'y ~ x', not {type(text).__name__}. "
            "It comes first, before the data."
        )
    node = parse(text)
    if not isinstance(node, Formula):
        raise node.span.error("A formula needs a ~, as in 'y ~ x'.")
    return node


@functools.lru_cache(maxsize=256)
def parse(text: str) -> Node:
    """Parse a formula or an expression."""
    limits.FORMULA_LENGTH.check(len(text), "The formula")
    tree = _Parser(composed(text)).whole()
    level, depth = [tree], 0
    while level := [child for node in level for child in node.children]:
        depth += 1
    limits.NESTING.check(depth, "The formula")
    return tree


def _tokens(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        if (kind := str(match.lastgroup)) != "space":
            yield Token(kind, "^" if match[0] == "**" else match[0], Span(text, *match.span()))
    end = len(text.rstrip())
    yield Token("end", "", Span(text, end, end + 1))


def _unquote(token: Token) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)

    return token.text if token.kind == "name" else _ESCAPE.sub(unescape, token.text[1:-1])


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = list(_tokens(text))
        self.position = 0
        self.depth = 0

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, symbol: str) -> bool:
        found = self.next.text == symbol
        self.position += found
        return found

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            raise self.unexpected(repr(symbol))

    def since(self, start: Span) -> Span:
        return start.to(self.tokens[self.position - 1].span)

    def unexpected(self, wanted: str) -> FormulaError:
        token = self.next
        if token.kind == "end":
            return token.span.error(f"The formula ends where {wanted} should follow.")
        hint = hints.FOR_TOKENS.get(token.text, "")
        if not hint and token.kind in ("name", "number"):
            hint = "Join terms with +, and put a name such as `my var` or `2nd` in backticks."
        return token.span.error(f"Expected {wanted}, but found {token.text!r}. {hint}".strip())

    def whole(self) -> Node:
        start = self.next.span
        left = None if self.next.text == "~" else self.expression()
        if self.accept("~") or left is None:
            right = self.expression()
            left = Formula(left, right, span=self.since(start))
        if self.next.kind != "end":
            raise self.unexpected("an operator")
        return left

    def expression(self, tighter_than: int = 0) -> Node:
        self.depth += 1
        limits.NESTING.check(self.depth, "The formula")
        left = self.operand()
        while (power := binding(self.next.text)) > tighter_than:
            operands = [left]
            operators: list[str] = []
            while binding(self.next.text) == power:
                if operators and power == syntax.COMPARISON:
                    raise self.next.span.error("R does not chain comparisons: write a < x & x < b.")
                operators.append(self.take().text)
                # Only ^ groups from the right.
                operands.append(self.expression(power - (power == syntax.POWER)))
            left = Chain(tuple(operands), tuple(operators), span=self.since(left.span))
        self.depth -= 1
        return left

    def operand(self) -> Node:
        start = self.next.span
        if self.next.text in ("+", "-", "!"):
            operator = self.take().text
            operand = self.expression(syntax.NOT if operator == "!" else syntax.SIGN)
            return Unary(operand, operator, span=self.since(start))
        node = self.atom()
        while True:
            if self.accept("$"):
                node = Dollar(node, self.name(), span=self.since(start))
            elif self.accept("["):
                is_double = self.accept("[")
                arguments = self.arguments("]")
                if is_double:
                    self.expect("]")
                node = Index(node, arguments, is_double, span=self.since(start))
            else:
                return node

    def atom(self) -> Node:
        token = self.next
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return Parens(inner, span=self.since(token.span))
        if token.kind == "number":
            digits = self.take().text.removesuffix("L")
            value = float(int(digits, 16) if digits[:2].lower() == "0x" else digits)
            if math.isinf(value):
                return Keyword("Inf", span=token.span)
            return Number(value, digits != token.text and value.is_integer(), span=token.span)
        if token.kind == "string":
            return String(_unquote(self.take()), span=token.span)
        if token.text in syntax.KEYWORDS:
            return Keyword(self.take().text, span=token.span)
        if token.text == "not" and self.tokens[self.position + 1].kind == "name":
            raise token.span.error("R writes 'not' as !.")
        package, name = None, self.name()
        if self.accept("::"):
            package, name = name, self.name()
        elif self.next.text != "(":
            return Name(name, span=token.span)
        self.expect("(")
        arguments = self.arguments(")", may_skip=name == "C")  # as in C(f, , 1)
        return Call(name, arguments, package, span=self.since(token.span))

    def name(self) -> str:
        if self.next.kind not in ("name", "quoted", "string") or len(_unquote(self.next)) == 0:
            raise self.unexpected("a name or a value")
        return _unquote(self.take())

    def arguments(self, closer: str, may_skip: bool = False) -> tuple[Argument, ...]:
        arguments: list[Argument] = []
        while not self.accept(closer):
            if arguments and not self.accept(","):
                raise self.unexpected(repr(closer))
            if (may_skip or closer == "]") and self.next.text in (",", "]"):
                arguments.append(Argument(None, None))
                continue
            name = None
            if self.next.kind != "end" and self.tokens[self.position + 1].text == "=":
                name = self.name()
                self.take()
            arguments.append(Argument(name, self.expression()))
        return tuple(arguments)
