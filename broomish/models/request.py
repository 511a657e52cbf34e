"""A call to a fitting function, frozen so that it can be printed, repeated and pickled."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from broomish.errors import BroomishError
from broomish.formula.contrasts import Choice, read_contrasts
from broomish.formula.design import Design, check_contrasts, learn_design, read_predictors
from broomish.formula.frame import ModelFrame, build_frame
from broomish.formula.matrix import Matrix, ModelMatrix
from broomish.formula.parser import parse_formula
from broomish.formula.rows import RowOptions
from broomish.formula.scope import Scope
from broomish.formula.terms import Terms, read_terms
from broomish.inputs.caller import caller_variables
from broomish.inputs.table import Table


@dataclass(frozen=True, eq=False)
class Request:
    function: Callable[..., Any]
    formula: str
    table: Table | None
    rows: RowOptions
    contrasts: Mapping[str | None, Choice]
    settings: Mapping[str, Any]  # the function's own arguments, such as tol

    @classmethod
    def of(
        cls,
        function: Callable[..., Any],
        formula: str,
        data: Any,
        rows: RowOptions,
        contrasts: Any,
        **settings: Any,
    ) -> Request:
        parse_formula(formula)
        table = None if data is None else Table.of(data)
        return cls(function, formula, table, rows, read_contrasts(contrasts), settings)

    @property
    def arguments(self) -> dict[str, Any]:
        """The keywords that would make this request again."""
        common = {"formula": self.formula, "data": self.table, "contrasts": self.contrasts or None}
        return {**common, **vars(self.rows), **self.settings}

    def terms(self) -> Terms:
        return read_terms(self.formula, None if self.table is None else self.table.names)


@dataclass(frozen=True, eq=False)
class Problem:
    """A request carried through the formula machinery: all that a fit starts from."""

    request: Request
    frame: ModelFrame
    design: Design
    matrix: Matrix


@dataclass(frozen=True)
class Environment:
    """What a formula sees beyond the data. It holds the caller's scope, so is never stored."""

    variables: Mapping[str, Any]
    functions: Mapping[str, Any]

    @classmethod
    def of(cls, env: Any) -> Environment:
        if isinstance(env, Environment):
            return env
        if not isinstance(env, Mapping | None):
            raise BroomishError(f"env must be a dict such as {{'k': 3}}, not {type(env).__name__}.")
        return cls(ChainMap(env or {}, caller_variables()), env or {})  # type: ignore[arg-type]


def pose(request: Request, environment: Environment) -> Problem:
    scope = Scope(request.table, environment.variables, environment.functions)
    frame = build_frame(request.terms(), scope, request.rows)
    predictors = read_predictors(frame)
    design = learn_design(frame.terms, predictors, request.contrasts)
    check_contrasts(request.contrasts, predictors)
    return Problem(request, frame, design, ModelMatrix(design.blocks, predictors, len(frame)))
