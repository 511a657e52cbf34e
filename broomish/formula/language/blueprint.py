"""Evaluates an expression on new rows so that each gets the value it would have had in the fit.

R computes ``mean(x)``, ``cut(x, 3)`` and nested calls of ``scale`` again from the new rows. Here
only what works row by row is computed again. All else keeps its value from the fit, and a term
that has no meaning apart from the other rows, such as ``rank(x)``, is refused.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from inspect import BoundArguments

import numpy as np

from broomish.core.errors import BroomishError
from broomish.formula.language.deparser import deparse
from broomish.formula.language.evaluate import Evaluator, evaluate
from broomish.formula.language.factors import with_fitted_levels
from broomish.formula.language.functions import FUNCTIONS, POSITIONAL, concatenate, is_setting
from broomish.formula.language.scope import Environment, Function, Scope, Sources, key_of
from broomish.formula.language.syntax import Call, Chain, Index, Node
from broomish.inputs.misreads import no_column
from broomish.inputs.table import Table
from broomish.inputs.vector import Vector, text


@dataclass(frozen=True, eq=False)
class Blueprint:
    """What a fit learned from its `n_rows`, and the `scope` in which it found its variables."""

    sources: Sources
    scope: Scope
    n_rows: int
    _values: dict[Node, Vector] = field(default_factory=dict, init=False)

    @np.errstate(all="ignore")
    def replay(self, node: Node, table: Table) -> Vector:
        if not self.is_row_wise(node):
            raise node.span.error(self.why_not_replayed(node))
        return _Replay(_NewScope(table, self.sources), blueprint=self).value(node)

    def as_fitted(self, node: Node) -> Vector:
        if node not in self._values:
            self._values[node] = evaluate(node, self.scope)
        return self._values[node]

    def is_row_wise(self, node: Node) -> bool:
        """Whether an expression gives each row a value from that row's own variables."""
        if (key := key_of(node)) in self.sources.per_row or key in self.sources.values:
            return key in self.sources.per_row
        parts = node.children
        match node:
            case Call(name) if name in self.sources.functions:
                if len(self.as_fitted(node)) != self.n_rows:
                    return False
            case Call("ifelse", ((None, Node() as test), *_)):  # as long as its test
                parts = (test,)
            case Call(name, arguments):
                values = (v for i, (_, v) in enumerate(arguments) if not is_setting(node, i))
                parts = () if name in POSITIONAL else tuple(filter(None, values))
            case Chain(operands, signs):
                parts = tuple(v for v, sign in zip(operands, ("", *signs)) if sign != "%in%")
            case Index(operand, ((_, Node() as rows), *_)):
                # Only a look-up such as rate[k] works row by row.
                if self.is_row_wise(operand) or self.as_fitted(rows).kind == "logical":
                    return False
        return any(map(self.is_row_wise, parts))

    def why_not_replayed(self, node: Node) -> str:
        causes = (part for part in node.walk() if getattr(part, "function", "") in POSITIONAL)
        return (
            f"{deparse(next(causes, node))} depends on the other rows of the fit or on their "
            "order, so it has no value for new rows. Compute it as a column before fitting, and "
            "give that column in newdata."
        )


@dataclass(frozen=True)
class _Replay(Evaluator):
    blueprint: Blueprint = field(kw_only=True)

    def compute(self, node: Node) -> Vector:
        if self.blueprint.is_row_wise(node):
            return super().compute(node)
        if len(constant := self.setting(node)) != 1:
            raise BroomishError(self.blueprint.why_not_replayed(node))
        return constant

    def setting(self, node: Node) -> Vector:
        return self.blueprint.as_fitted(node)

    def subscripted(self, node: Index) -> Vector:
        is_table = not self.blueprint.is_row_wise(node.operand)
        return self.setting(node.operand) if is_table else self.value(node.operand)

    def apply(self, node: Call, bound: BoundArguments) -> Vector:
        arguments, levels = self.blueprint.sources.learned.get(node, ({}, None))
        bound.arguments.update(arguments)
        result = FUNCTIONS[node.function](*bound.args, **bound.kwargs)
        return result if levels is None else with_fitted_levels(result, levels, deparse(node))

    def call_user(self, function: Function, node: Call) -> Vector:
        """Run it on the new rows set amid the fitted ones, which must keep their values."""
        before = self.setting(node)
        half, n_new = len(before) // 2, len(self.scope.table or ())
        values = []
        for _, argument in node.arguments:
            value = self.optional(argument, is_setting=True)
            if argument and value is not None and self.blueprint.is_row_wise(argument):
                value = _inserted(value, half, self.value(argument))
            values.append(value)
        result, new = self.run(function, node, values), np.arange(half, half + n_new)
        if len(result) != len(before) + n_new or not _same(
            result.take(np.delete(np.arange(len(result)), new)), before
        ):
            raise BroomishError(self.blueprint.why_not_replayed(node))
        return result.take(new)


def _inserted(old: Vector, position: int, new: Vector) -> Vector:
    if old.is_coded or new.is_coded:
        both = concatenate(old, new)
        old, new = replace(old, labels=both.labels), both.take(np.arange(len(old), len(both)))
    return Vector(np.insert(old.values, position, new.values, axis=0), old.kind, old.labels)


def _same(a: Vector, b: Vector) -> bool:
    if a.is_coded or b.is_coded or a.values.shape != b.values.shape:
        return a.equals(b)
    # Vectorised routines may round differently at another position in the array.
    return np.allclose(a.values, b.values, rtol=1e-12, atol=0, equal_nan=True)


class _NewScope(Scope):
    """Finds the fit's per-row variables in new data."""

    table: Table

    def __init__(self, table: Table, sources: Sources) -> None:
        super().__init__(table, Environment(sources.values, sources.functions))
        self.per_row = sources.per_row

    def charge(self, computed: Vector) -> None:
        """The fit has already paid for whatever is not of the new rows."""

    def lookup(self, name: str, summarised: bool = False) -> Vector:
        if name in self.table:
            return _conform(self.table.column(name), self.per_row[name])
        if name in self.variables and set(name) & set("$[("):
            raise BroomishError(
                f"The model uses {name!r}, which newdata cannot supply. Fit it with data= and "
                "plain column names."
            )
        raise no_column(name, self.table.frame, "newdata")


def _conform(new: Vector, fitted: Vector) -> Vector:
    """Give a new column the fitted one's unit, type or level order, which expressions rely on."""
    if fitted.is_time and new.is_time:
        if bool(fitted.labels) != bool(new.labels):
            raise BroomishError(
                "The times of the fit and of newdata must both have a time zone, or both have "
                "none. Use .dt.tz_localize()."
            )
        return replace(new.in_unit(fitted.kind), labels=fitted.labels)
    if {fitted.kind, new.kind} == {"integer", "number"}:
        return replace(new, kind=fitted.kind)  # factor() labels 100000 by its type
    if new.is_coded and not fitted.is_factor:
        return text(new)  # so that as.numeric() reads its labels, and not its codes
    if fitted.is_factor and not new.is_time:
        coded = new.coded().drop_unused()
        unknown = sorted(set(coded.labels) - set(fitted.labels))
        if new.is_coded or not unknown:
            recoded = coded.with_levels([*fitted.labels, *unknown])
            return Vector(recoded.values, fitted.kind, recoded.labels)
    return new
