"""A call to a fitting function, frozen so that it can be printed, repeated and pickled."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from broomish.formula.contrasts import Choice, read_contrasts
from broomish.formula.design import Design, check_contrasts, learn_design, read_predictors
from broomish.formula.frame import ModelFrame
from broomish.formula.framing import build_frame
from broomish.formula.matrix import ModelMatrix
from broomish.formula.parser import parse_formula
from broomish.formula.rows import RowOptions
from broomish.formula.scope import Environment, Scope
from broomish.formula.terms import Terms, read_terms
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
    matrix: ModelMatrix


def pose(request: Request, environment: Environment) -> Problem:
    scope = Scope(request.table, environment)
    frame = build_frame(request.terms(), scope, request.rows)
    predictors = read_predictors(frame)
    design = learn_design(frame.terms, predictors, request.contrasts)
    check_contrasts(request.contrasts, predictors)
    return Problem(request, frame, design, ModelMatrix(design.blocks, predictors, len(frame)))
