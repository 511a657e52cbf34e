"""What the adapters of all of statsmodels' results share. Nothing is ever refitted."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from broomish.adapters.statsmodels.cases import ResultsCases
from broomish.adapters.statsmodels.design import ExogDesign
from broomish.adapters.statsmodels.term_names import r_expression, r_name
from broomish.base.model import FittedModel
from broomish.base.parameters import Parameters
from broomish.core.arrays import Array, Columns
from broomish.core.errors import BroomishError
from broomish.formula.frame import OFFSET, WEIGHTS
from broomish.formula.language.evaluate import evaluate
from broomish.formula.language.scope import Environment, Scope
from broomish.formula.newdata import NewRows
from broomish.inputs.cases import Cases
from broomish.inputs.convert import measurements
from broomish.inputs.table import Table
from broomish.linalg.matrix import Dense


@dataclass(frozen=True, eq=False, repr=False)
class Adapted(FittedModel):
    results: Any  # without the wrapper that puts pandas' labels on arrays

    has_p_values: ClassVar[bool] = True

    @property
    def kind(self) -> str:
        return f"statsmodels' {type(self.results.model).__name__}"

    @property
    def source(self) -> Any:
        """The statsmodels model, for whatever needs its data."""
        if self.results.model.endog is None:
            raise BroomishError(
                "These results no longer hold their data, after remove_data(). Fit the model again."
            )
        return self.results.model

    @property
    def test_df(self) -> float:
        results = self.results
        df = getattr(results, "df_resid_inference", None) or results.df_resid
        return df if results.use_t else math.inf

    @property
    def width(self) -> int:
        """How many of the parameters, from the first, belong to the model's columns."""
        exog = self.results.model.exog
        return len(self.results.params) if exog is None else exog.shape[1]

    @cached_property
    def design(self) -> ExogDesign:
        return ExogDesign.of(self.results.model, self.width)

    @property
    def covariance(self) -> Array:
        if "scale" not in vars(self.results) and "scale" not in getattr(self.results, "_cache", {}):
            _ = self.source  # the scale has yet to be computed from the data
        return np.asarray(self.results.cov_params(), dtype=float)

    @cached_property
    def parameters(self) -> Parameters:
        names = [self.design.r_name(str(name)) for name in self.results.model.exog_names]
        estimates = np.asarray(self.results.params, dtype=float)
        return Parameters(names, estimates, self.covariance, self.test_df, self.has_p_values)

    @property
    def nobs(self) -> float:
        return int(self.results.nobs)

    @property
    def observed(self) -> Array:
        return np.asarray(self.source.endog, dtype=float)

    @property
    def response_name(self) -> str:
        name = self.source.endog_names
        if isinstance(name, list):  # of two columns, statsmodels keeps the share of the first
            return str(name[0])
        return str(name) if self.design.spec is None else r_name(name)

    @property
    def offset(self) -> Array | None:
        # statsmodels has already taken the logarithm of an exposure.
        given = (getattr(self.source, name, None) for name in ("offset", "exposure"))
        shifts = [shift for shift in given if shift is not None and np.any(shift)]
        return sum(shifts, np.zeros(len(self.source.endog))) if shifts else None

    def response_columns(self) -> Columns:
        return {self.response_name: self.observed}

    @cached_property
    def cases(self) -> Cases:
        given = {WEIGHTS: self.case_weights, OFFSET: self.offset}
        extras = {name: values for name, values in given.items() if values is not None}
        return ResultsCases.of(self.source, self.design, self.response_columns(), extras)

    @cached_property
    def matrix(self) -> Dense:
        return Dense(np.asarray(self.source.exog, dtype=float).T)

    def new_rows(self, table: Table) -> NewRows:
        if self.offset is not None:
            raise BroomishError(
                "These results hold their offset as a vector, which has no values for new rows. "
                "Fit with broomish's glm() and an offset() term."
            )
        frame = table.frame
        if self.design.spec is None and list(frame) == list(range(self.width)):  # from an array
            frame = frame.set_axis(self.design.names, axis=1)
        x = self.design.matrix(frame)
        complete = np.asarray(~np.isnan(x).any(axis=1))
        return NewRows(Dense(x[complete].T), None, complete)

    def new_response(self, table: Table) -> Array | None:
        if (name := self.response_name) in table:
            return measurements(table.array(name), name)
        node = None if self.design.spec is None else r_expression(str(self.source.endog_names))
        if node is None or not all(name in table for name in node.names()):
            return None
        return evaluate(node, Scope(table, Environment({}))).values
