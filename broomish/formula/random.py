"""Random effects in a formula: terms such as ``(x | g)``, set apart from the fixed ones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from broomish.formula.language.syntax import Chain, Formula, Node, Number, Parens
from broomish.formula.terms import Terms, Variable, expand, is_bar, is_sum


class RandomTerm(NamedTuple):
    """Effects that are correlated with each other, and drawn afresh for each group."""

    effects: Terms
    grouping: Terms  # whose variables' combinations are the groups

    @property
    def name(self) -> str:
        return ":".join(variable.name for variable in self.grouping.variables)


@dataclass(frozen=True)
class MixedTerms(Terms):
    """`terms` are the fixed ones. The `variables` include those of the random terms."""

    random: tuple[RandomTerm, ...] = ()


def mixed_terms(formula: Formula) -> MixedTerms:
    whole = expand(replace(formula, right=_without_double_bars(formula.right)))
    bars = {i for i, variable in enumerate(whole.variables) if is_bar(variable.node)}
    random: list[RandomTerm] = []
    for term in whole.terms:
        if found := bars.intersection(term):
            bar = whole.variables[min(found)].node
            if len(term) > 1:
                raise bar.span.error("A random term cannot be crossed with another. Join it by +.")
            random += _random_terms(bar)

    kept = [i for i in range(len(whole.variables)) if i not in bars]
    variables = {whole.variables[i].label: whole.variables[i] for i in kept}
    for effects, grouping in random:
        variables |= {own.label: own for own in (*effects.variables, *grouping.variables)}
    fixed = tuple(tuple(map(kept.index, term)) for term in whole.terms if bars.isdisjoint(term))
    flags = whole.has_intercept, whole.repeats_response
    return MixedTerms(whole.formula, tuple(variables.values()), fixed, *flags, tuple(random))


def _without_double_bars(node: Node) -> Node:
    """``(x || g)`` is short for ``(1 | g) + (0 + x | g)``."""
    match node:
        case Parens(operand):
            return replace(node, operand=_without_double_bars(operand))
        case Chain(operands, _) if is_sum(node):
            return replace(node, operands=tuple(map(_without_double_bars, operands)))
        case Chain((left, right), ("||",)):
            effects = _effects(left)
            sides: list[Node] = [Number(1.0)] if effects.has_intercept else []
            sides += [Chain((Number(0.0), effects.term_node(t)), ("+",)) for t in effects.terms]
            bars = tuple(Parens(Chain((side, right), ("|",), span=node.span)) for side in sides)
            return Chain(bars, ("+",) * (len(bars) - 1)) if len(bars) > 1 else bars[0].operand
    return node


def _effects(left: Node) -> Terms:
    effects = expand(Formula(None, left))
    if effects.offsets or not (effects.terms or effects.has_intercept):
        raise left.span.error("Before the bar go the effects that vary, as in (1 + x | g).")
    return effects


def _random_terms(bar: Node) -> Iterator[RandomTerm]:
    """One for each grouping after the bar. Those of ``a/b`` are ``b:a`` and ``a``."""
    if len(bar.children) > 2:
        raise bar.span.error("Put each random term in its own parentheses: (1 | a) + (1 | b).")
    left, right = bar.children
    effects, groupings = _effects(left), expand(Formula(None, right))
    if not groupings.terms:
        raise right.span.error("After the bar goes the variable that holds the groups.")
    nests = any(isinstance(node, Chain) and "/" in node.operators for node in right.walk())
    order = slice(None, None, -1 if nests else 1)
    for term in groupings.terms[order]:
        variables: tuple[Variable, ...] = tuple(groupings.variables[i] for i in term[order])
        yield RandomTerm(effects, replace(groupings, variables=variables, terms=()))
