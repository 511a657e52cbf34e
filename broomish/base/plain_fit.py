"""Least squares from a formula, for the tests of residuals that take one in place of a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from broomish.base.call import ModelCall
from broomish.base.data import prepare
from broomish.base.formula_model import FormulaModel
from broomish.base.linear import LeastSquaresFit, less_offset
from broomish.base.model import FittedModel, as_model
from broomish.formula.frame import numeric_response
from broomish.formula.language.parser import parse_formula
from broomish.formula.language.scope import Environment
from broomish.formula.row_options import RowOptions
from broomish.inputs.table import Table
from broomish.linalg.qr import factorize


@dataclass(frozen=True, eq=False, repr=False)
class PlainFit(FormulaModel):
    _fit: LeastSquaresFit

    @property
    def least_squares(self) -> LeastSquaresFit:
        return self._fit


def model_or_formula(model: Any, data: Any) -> FittedModel:
    return plain_fit(model, data) if isinstance(model, str) else as_model(model)


def plain_fit(formula: str, data: Any = None) -> PlainFit:
    parse_formula(formula)
    table = None if data is None else Table.of(data)
    call = ModelCall(plain_fit, "formula data", formula, table, RowOptions(), {}, {})
    prepared = prepare(call, Environment.of(None))
    y, offset = numeric_response(prepared.frame, "least squares"), prepared.frame.offset
    factor = factorize(prepared.matrix, less_offset(y, offset))
    fit = LeastSquaresFit(prepared.matrix, y, offset, None, factor.solve(), factor, factor.rss)
    return PlainFit(prepared, fit)
