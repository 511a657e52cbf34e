"""The algebra of terms: what the operators on the right of a formula mean.

A term is a set of variables, held as a bit mask over the variables in order of first mention. An
interaction is then a bitwise or, and ``a:b`` and ``b:a`` are one term.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from broomish.core import limits
from broomish.core.errors import BroomishError
from broomish.formula.language.deparser import deparse
from broomish.formula.language.parser import parse_formula
from broomish.formula.language.syntax import (
    SUM,
    Call,
    Chain,
    Formula,
    Keyword,
    Name,
    Node,
    Number,
    Parens,
    String,
    Unary,
    binding,
)

Term = tuple[int, ...]
"""The positions of a term's variables in `Terms.variables`, ascending."""

DOT = Name(".")
_TERM_OPERATORS = frozenset({"+", "-", "*", "/", ":", "^", "%in%"})


@dataclass(frozen=True)
class Variable:
    """An expression that is evaluated to one column of the model frame."""

    node: Node
    label: str  # as in the names of terms
    name: str  # as in the model frame: no backticks around a plain name

    @classmethod
    def of(cls, node: Node) -> Variable:
        name = node.name if isinstance(node, Name) else deparse(node)
        return cls(node, deparse(node, integer_suffix=False), name)

    @property
    def is_offset(self) -> bool:
        return isinstance(self.node, Call) and self.node.function == "offset"


@dataclass(frozen=True)
class Terms:
    """A formula's meaning. R: ``terms``. Any response is variable 0."""

    formula: Formula  # with any dot written out
    variables: tuple[Variable, ...]
    terms: tuple[Term, ...]
    has_intercept: bool
    repeats_response: bool = False

    @property
    def has_response(self) -> bool:
        return self.formula.left is not None

    @property
    def response(self) -> Variable:
        assert self.has_response
        return self.variables[0]

    @functools.cached_property
    def predictors(self) -> tuple[int, ...]:
        """The variables that are part of some term."""
        return tuple(sorted({variable for term in self.terms for variable in term}))

    @functools.cached_property
    def offsets(self) -> tuple[int, ...]:
        right = range(self.has_response, len(self.variables))
        return tuple(i for i in right if self.variables[i].is_offset)

    @functools.cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(":".join(self.variables[i].label for i in term) for term in self.terms)

    @functools.cached_property
    def identities(self) -> tuple[frozenset[str], ...]:
        """Each term as a set of labels, which is comparable between formulas."""
        return tuple(frozenset(self.variables[i].label for i in term) for term in self.terms)

    def term_node(self, term: Term) -> Node:
        return _join([_enclosed(self.variables[i].node) for i in term], ":")

    def simplified(self) -> Formula:
        """The formula as a plain sum of its terms."""
        parts = [self.term_node(term) for term in self.terms]
        parts = [  # as R
            Parens(part) if "|" in label and not isinstance(part, Parens) else part
            for part, label in zip(parts, self.labels)
        ]
        parts += [self.variables[i].node for i in self.offsets]
        parts = parts or [Number(1.0)]
        signs = ("+",) * (len(parts) - 1)
        if not self.has_intercept:
            parts, signs = [*parts, Number(1.0)], (*signs, "-")
        return Formula(self.formula.left, Chain(tuple(parts), signs) if signs else parts[0])


@functools.lru_cache(maxsize=256)
def read_terms(text: str, columns: tuple[str, ...] | None, needs_response: bool = True) -> Terms:
    """The terms of a formula's text. A dot stands for the `columns` not on the left side."""
    formula = parse_formula(text)
    if formula.left is None and needs_response:
        raise formula.span.error("The formula has no response. Name it before the ~, as in y ~ x.")
    if DOT.name in formula.right.names():
        if columns is None:
            raise BroomishError("The formula's '.' stands for columns of the data: pass data=.")
        taken = set(formula.left.names() if formula.left else ())
        rest = [Name(column) for column in columns if column not in taken]
        limits.TERMS.check(len(rest), "The formula's '.'")
        formula = replace(formula, right=fill_dots(formula.right, _join(rest, "+"), False))
    return expand(formula)


def expand(formula: Formula) -> Terms:
    """Work out the terms of a formula that has no dot."""
    algebra = _Algebra()
    response = 0 if formula.left is None else algebra.variable(formula.left)
    masks = algebra.terms(formula.right, True)
    variables = tuple(algebra.variables)
    offsets = sum(1 << i for i, variable in enumerate(variables) if variable.is_offset)
    kept = sorted((m for m in masks if m != response and not m & offsets), key=int.bit_count)
    return Terms(
        formula, variables, tuple(map(_members, kept)), algebra.intercept, response in masks
    )


def update_formula(old: Formula, new: Formula) -> Terms:
    """R's ``update.formula``: each dot in `new` stands for that side of `old`."""
    assert old.left is not None
    left = old.left if new.left is None else fill_dots(new.left, old.left, True)
    right = fill_dots(new.right, old.right, True)
    return expand(expand(Formula(left, right)).simplified())


def fill_dots(node: Node, value: Node, inside_calls: bool) -> Node:
    def fill(part: Node) -> Node:
        inner = Parens(value) if part == DOT and isinstance(value, Chain) else part
        return inner if inner is not part else fill_dots(part, value, inside_calls)

    match node:
        case Name("."):
            return value
        case Chain((Name("."), *operands), ("+", *signs)) if is_sum(value):
            assert isinstance(value, Chain)
            return Chain((*value.operands, *map(fill, operands)), (*value.operators, "+", *signs))
        case Chain(operands, _):
            return replace(node, operands=tuple(map(fill, operands)))
        case Unary(operand, _):
            return replace(node, operand=fill(operand))
        case Parens(operand):
            return replace(node, operand=fill_dots(operand, value, inside_calls))
        case Call(_, arguments, _) if inside_calls:
            filled = (
                a._replace(value=a.value and fill_dots(a.value, value, True)) for a in arguments
            )
            return replace(node, arguments=tuple(filled))
    return node


def is_bar(node: Node) -> bool:
    """Whether it is like ``x | g``: a random term in a mixed model, and elsewhere a logical or."""
    return isinstance(node, Chain) and node.operators[0] in ("|", "||")


def is_sum(node: Node) -> bool:
    return isinstance(node, Chain) and binding(node.operators[0]) == SUM


def _join(nodes: Sequence[Node], sign: str) -> Node:
    if len(nodes) < 2:
        return nodes[0] if nodes else Keyword("NULL")
    return Chain(tuple(nodes), (sign,) * (len(nodes) - 1))


def _enclosed(node: Node) -> Node:
    """A variable such as ``x > 1`` needs parentheses to stand beside other terms."""
    return Parens(node) if isinstance(node, Chain | Unary) else node


def _members(mask: int) -> Term:
    members = []
    while mask:
        members.append(mask.bit_length() - 1)
        mask ^= 1 << members[-1]
    return tuple(reversed(members))


class _Algebra:
    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self.masks: dict[str, int] = {}
        self.intercept = True
        self.products = 0

    def variable(self, node: Node) -> int:
        variable = Variable.of(node)
        if variable.label not in self.masks:
            self.masks[variable.label] = 1 << len(self.variables)
            self.variables.append(variable)
            limits.TERMS.check(len(self.variables) - 1, "The formula")
        return self.masks[variable.label]

    def terms(self, node: Node, adding: bool) -> list[int]:
        """The terms of a node. Under a minus sign `adding` flips, and with it what 0 and 1 do."""
        match node:
            case Number(0 | 1) | Keyword("TRUE" | "FALSE"):
                self.intercept = adding == (node in (Keyword("TRUE"), Number(1), Number(1, True)))
                return []
            case Keyword("NULL"):
                return []
            case Number() | Keyword():
                raise node.span.error(
                    "A constant other than 0 or 1 is not a term. Put arithmetic in I(), as in "
                    "I(2 * x)."
                )
            case String():
                raise node.span.error("Quoted text is not a term. Put a name in `backticks`.")
            case Parens(operand) | Unary(operand, "+"):
                return self.terms(operand, adding)
            case Unary(operand, "-"):
                self.terms(operand, not adding)
                return []
            case Chain((base, exponent), ("^",)):
                return self.power(self.terms(base, adding), exponent)
            case Chain(operands, signs) if _TERM_OPERATORS.issuperset(signs):
                if is_sum(node):
                    return self.sum(operands, signs, adding)
                left = self.terms(operands[0], adding)
                for sign, operand in zip(signs, operands[1:]):
                    left = self.combine(sign, left, self.terms(operand, adding))
                return left
        return [self.variable(node)]

    def sum(self, operands: Sequence[Node], signs: Sequence[str], adding: bool) -> list[int]:
        total: dict[int, None] = {}
        for sign, operand in zip(("+", *signs), operands):
            for term in self.terms(operand, adding == (sign == "+")):
                if sign == "+":
                    total[term] = None
                else:
                    total.pop(term, None)
            limits.TERMS.check(len(total), "The formula")
        return list(total)

    def combine(self, sign: str, left: list[int], right: list[int]) -> list[int]:
        if not left:
            return []  # as in R, where 1 * a has no terms
        if sign == ":":
            return self.cross(left, right)
        if sign == "*":
            return _distinct([*left, *right, *self.cross(left, right)])
        if sign == "/":
            return _distinct([*left, *self.cross([functools.reduce(operator.or_, left)], right)])
        return self.cross(left, [functools.reduce(operator.or_, right, 0)])

    def cross(self, left: list[int], right: list[int]) -> list[int]:
        self.products += len(left) * len(right)
        limits.TERM_PRODUCTS.check(self.products, "The formula")
        return _distinct(a | b for a in left for b in right)

    def power(self, base: list[int], exponent: Node) -> list[int]:
        if not (isinstance(exponent, Number) and exponent.value >= 2):
            raise exponent.span.error(
                "In a formula ^ crosses terms, and needs an order of 2 or more. For a power of a "
                "variable write I(x^0.5)."
            )
        result = base
        for _ in range(1, int(min(exponent.value, len(base) + 1))):
            result = self.cross(base, result)
        return result


def _distinct(masks: Iterable[int]) -> list[int]:
    distinct = list(dict.fromkeys(masks))
    limits.TERMS.check(len(distinct), "The formula")
    return distinct
