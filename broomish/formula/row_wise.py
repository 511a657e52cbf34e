"""Whether a formula can be evaluated once for all groups, and give each what it would get alone."""

from __future__ import annotations

from collections.abc import Iterable

from broomish.formula.frame import ModelFrame
from broomish.formula.language.evaluate import evaluate
from broomish.formula.language.functions import ROW_BY_ROW
from broomish.formula.language.syntax import Call, Chain, Index, Node
from broomish.formula.row_options import RowOptions
from broomish.formula.terms import Terms
from broomish.inputs.variable import CallerVariable

_FACTORS = ("factor", "as.factor")
_PLAIN = {*ROW_BY_ROW, "ifelse", "pmin", "pmax", "round", "atan2", "is.na", "cbind"} - {*_FACTORS}


def looks_row_wise(terms: Terms, options: RowOptions) -> bool:
    """By its syntax. A variable may be a factor, whose levels each group must be checked for."""
    nodes = [_inside_factor(variable.node) for variable in terms.variables]
    return all(map(_is_plain, [*nodes, *_expressions(vars(options).values())]))


def is_row_wise(frame: ModelFrame, options: RowOptions) -> bool:
    """By what the names turned out to be: columns, single values, or a mask for `subset`."""
    sources, subset = frame.sources, options.subset
    constants = (own for key, own in sources.values.items() if key not in sources.per_row)
    if sources.functions or any(len(own.vector) != 1 for own in constants):
        return False
    if isinstance(subset, Node):
        return evaluate(subset, frame.scope()).kind == "logical"
    return subset is None or (
        isinstance(subset, CallerVariable) and subset.vector.kind == "logical"
    )


def _expressions(options: Iterable[object]) -> list[Node]:
    return [option for option in options if isinstance(option, Node)]


def _inside_factor(node: Node) -> Node:
    is_factor = isinstance(node, Call) and node.function in _FACTORS and len(node.children) == 1
    return node.children[0] if is_factor else node


def _is_plain(node: Node) -> bool:
    match node:
        case Chain((values, among), ("%in%",)):
            return (
                _is_plain(values) and not any(among.names()) and "sample" not in _functions(among)
            )
        case Chain(_, signs) if {":", "%in%", "&&", "||"} & set(signs):
            return False
        case Call("ifelse", ((None, Node() as test), *_)) if not any(test.names()):
            return False  # it is only as long as its test
        case Call(name) if name not in _PLAIN:
            return False
    return not isinstance(node, Index) and all(map(_is_plain, node.children))


def _functions(node: Node) -> set[str]:
    return {part.function for part in node.walk() if isinstance(part, Call)}
