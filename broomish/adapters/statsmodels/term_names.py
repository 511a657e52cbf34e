"""statsmodels' term names as R's: ``C(cyl)[T.6]`` becomes ``factor(cyl)6``.

The Python code is parsed, and never run. A name that has no exact twin in R is left as it is.
"""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Sequence

from broomish.formula.language.deparser import deparse
from broomish.formula.language.syntax import (
    SIGN,
    Argument,
    Call,
    Chain,
    Keyword,
    Name,
    Node,
    Number,
    Parens,
    String,
    Unary,
    binding,
)

_OPERATORS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
}
_FUNCTIONS = {
    *("I", "bs", "poly", "log", "log2", "log10", "log1p", "exp", "expm1", "sqrt"),
    *("abs", "sign", "floor", "sin", "cos", "tan", "tanh"),
}
_CONTRASTS = ("Treatment", "Poly", "contr.treatment", "contr.poly")
_SUFFIXES = {"True": "TRUE", "False": "FALSE", ".Linear": ".L", ".Quadratic": ".Q", ".Cubic": ".C"}


class _NoTwin(Exception):
    pass


@functools.lru_cache(maxsize=1024)
def r_expression(code: str) -> Node | None:
    try:
        return _translated(ast.parse(code, mode="eval").body)
    except SyntaxError:  # formulaic drops the backticks from a name that has spaces
        return None if set(code) & set("([") else Name(code)
    except _NoTwin:
        return None


def r_name(code: str) -> str:
    """A variable's name in R's model frame."""
    node = r_expression(code)
    return code if node is None else node.name if isinstance(node, Name) else deparse(node)


def r_term_name(name: str) -> str:
    nodes = list(map(r_expression, name.split(":")))
    return name if None in nodes else ":".join(map(deparse, filter(None, nodes)))


def r_column_name(name: str, codes: Sequence[str], counts_from_zero: bool) -> str:
    """The name of one column of the term whose variables have these `codes`."""
    nodes = list(map(r_expression, codes))
    found = re.fullmatch(":".join(f"{re.escape(code)}(.*)" for code in codes), name, re.DOTALL)
    if found is None or None in nodes:
        return name
    parts = []
    for node, suffix in zip(filter(None, nodes), found.groups()):
        suffix = re.sub(r"(?s)^\[(?:T\.)?(.*)\]$", r"\1", suffix)
        if counts_from_zero and getattr(node, "function", "") == "bs":
            suffix = str(int(suffix) + 1)
        parts.append(deparse(node) + level_name(suffix))
    return ":".join(parts)


def level_name(text: str) -> str:
    return _SUFFIXES.get(text, re.sub(r"^(-?\d+)\.0$", r"\1", text))


def _translated(node: ast.expr) -> Node:
    match node:
        case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
            return Name(name)
        case ast.Constant(bool(value)):
            return Keyword(str(value).upper())
        case ast.Constant(int(value) | float(value)):
            return Number(float(value))
        case ast.Constant(str(text)):
            return String(text)
        case ast.List(items) | ast.Tuple(items):
            return Call("c", tuple(Argument(None, _translated(item)) for item in items))
        case ast.UnaryOp(ast.USub(), operand):
            return Unary(_operand(operand, SIGN), "-")
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if (
            type(op) in _OPERATORS
        ):
            power = binding(sign := _OPERATORS[type(op)])
            sides = _operand(left, power + (sign == "^")), _operand(right, power + (sign != "^"))
            return Chain(sides, (sign,))
        case ast.Call(function, arguments, keywords):
            return _call(re.sub(r"^(np|numpy)\.", "", ast.unparse(function)), arguments, keywords)
    raise _NoTwin


def _operand(node: ast.expr, least_power: int) -> Node:
    """In parentheses if it would otherwise bind too loosely."""
    operand = _translated(node)
    power = binding(operand.operators[0]) if isinstance(operand, Chain) else SIGN
    return (
        Parens(operand) if isinstance(operand, Chain | Unary) and power < least_power else operand
    )


def _call(name: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> Node:
    if name == "C":
        contrasts = [*arguments[1:], *(k.value for k in keywords if k.arg != "levels")]
        if not all(ast.unparse(contrast).startswith(_CONTRASTS) for contrast in contrasts):
            raise _NoTwin
        name, arguments = "factor", arguments[:1]
        keywords = [keyword for keyword in keywords if keyword.arg == "levels"]
    elif name not in _FUNCTIONS or not {k.arg for k in keywords} <= {"df", "degree", "knots"}:
        raise _NoTwin
    given = [*((None, value) for value in arguments), *((k.arg, k.value) for k in keywords)]
    return Call(name, tuple(Argument(key, _translated(value)) for key, value in given))
