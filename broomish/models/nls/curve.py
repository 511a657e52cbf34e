"""The formula of `nls`, whose right side is arithmetic on variables and parameters."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from broomish.base.call import ModelCall
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.formula.frame import ModelFrame
from broomish.formula.language.blueprint import Blueprint
from broomish.formula.language.evaluate import evaluate
from broomish.formula.language.parser import parse_formula
from broomish.formula.language.scope import Environment, Scope
from broomish.formula.language.syntax import Call, Dollar, Formula, Name, Node
from broomish.formula.newdata import PredictionGrid
from broomish.formula.terms import Terms, Variable, fill_dots
from broomish.inputs.misreads import require_numbers
from broomish.inputs.table import Table
from broomish.inputs.variable import CallerVariable
from broomish.inputs.vector import Vector

Start: TypeAlias = Mapping[str, tuple[float, ...]]
"""A value for each parameter, or several for one that is indexed, as in ``a[group]``."""


def leaves(node: Node, parameters: Collection[str] = ()) -> Iterator[Node]:
    """The variables and constants, such as ``x`` and ``df$x``, in order of mention."""
    if not isinstance(node, Name | Dollar):
        for child in node.children:
            yield from leaves(child, parameters)
    elif getattr(node, "name", None) not in parameters:
        yield node


@dataclass(frozen=True, eq=False)
class CurveCall(ModelCall):
    """Its model frame has the response and the `variables`, which have a value for each row."""

    variables: tuple[Node, ...] = ()

    @property
    def arguments(self) -> dict[str, Any]:
        given = super().arguments
        start = {k: v if len(v) > 1 else v[0] for k, v in (given["start"] or {}).items()}
        return {**given, "start": start or None}

    def terms(self) -> Terms:
        formula = parse_formula(self.formula)
        assert formula.left is not None
        nodes = dict.fromkeys([formula.left, *self.variables])
        alone = tuple((j,) for j in range(1, len(nodes)))
        return Terms(formula, tuple(map(Variable.of, nodes)), alone, has_intercept=True)

    def updated_terms(self, old: Formula, change: Formula) -> Terms:
        """The operators keep their meaning in arithmetic, so nothing is simplified."""
        assert old.left is not None
        left = old.left if change.left is None else fill_dots(change.left, old.left, True)
        formula = Formula(left, fill_dots(change.right, old.right, True))
        return Terms(formula, (Variable.of(left),), (), has_intercept=True)


def with_constants(
    frame: ModelFrame, parameters: Collection[str], environment: Environment
) -> ModelFrame:
    """A frame that also keeps the caller's constants and functions that the curve uses."""
    right, scope, own = frame.terms.formula.right, Scope(frame.table, environment), frame.sources
    for leaf in leaves(right, parameters):
        evaluate(leaf, scope)
    for node in right.walk():
        if isinstance(node, Call):
            scope.function(node.function)
    found = scope.sources(frame.n_rows)
    values, functions = {**found.values, **own.values}, {**found.functions, **own.functions}
    return replace(frame, sources=replace(own, values=values, functions=functions))


@dataclass(frozen=True, eq=False)
class Curve:
    """The right side on the rows of a `frame`, as a function of one flat array of parameters."""

    frame: ModelFrame
    start: Start

    @property
    def names(self) -> list[str]:
        return [
            name if len(values) == 1 else f"{name}{j + 1}"
            for name, values in self.start.items()
            for j in range(len(values))
        ]

    @cached_property
    def _table(self) -> Table:
        return PredictionGrid(dict(self.frame.used), len(self.frame))

    def scope(self, theta: Any = ()) -> Scope:
        known, rest = {}, np.array(theta, dtype=float)
        for name, values in self.start.items():
            known[name], rest = CallerVariable(Vector(rest[: len(values)])), rest[len(values) :]
        sources = self.frame.sources
        return Scope(self._table, Environment({**sources.values, **known}, sources.functions))

    def __call__(self, theta: Array) -> Array:
        heights = evaluate(self.frame.terms.formula.right, self.scope(theta))
        return _for_each_row(heights, len(self.frame))

    def on_new_rows(self, table: Table, theta: Array) -> Array:
        """A summary such as ``mean(x)`` keeps the value that it had in the fit."""
        right, scope, n = self.frame.terms.formula.right, self.scope(theta), len(self.frame)
        heights = evaluate(right, scope)
        blueprint = Blueprint(scope.sources(n + 1), scope, n)  # no parameter counts as per row
        if len(heights) > 1 or blueprint.is_row_wise(right):
            heights = blueprint.replay(right, table) if len(table) else Vector(np.empty(0))
        return _for_each_row(heights, len(table))


def _for_each_row(heights: Vector, n_rows: int) -> Array:
    require_numbers(heights, "the right side of the formula")
    if len(heights) not in (1, n_rows):
        raise BroomishError(
            f"The right side of the formula has {len(heights)} values, but there are {n_rows} "
            "rows. It needs one for each."
        )
    return np.broadcast_to(heights.values, n_rows)
