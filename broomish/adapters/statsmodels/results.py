"""What the adapters of all of statsmodels' results share. Nothing is ever refitted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from broomish.adapters.statsmodels.cases import ResultsCases, mentioned
from broomish.adapters.statsmodels.design import ExogDesign
from broomish.adapters.statsmodels.term_names import r_expression, r_name
from broomish.base.means import Predictors
from broomish.base.model import FittedModel
from broomish.base.parameters import WITH_P_VALUES, Likelihood, Parameters
from broomish.base.prediction import LinearPredictor, Link, PredictOptions, with_residuals
from broomish.core.arrays import Array, Columns
from broomish.core.checks import choose
from broomish.core.errors import BroomishError
from broomish.formula.frame import OFFSET, WEIGHTS
from broomish.formula.language.evaluate import evaluate
from broomish.formula.language.scope import Environment, Scope
from broomish.formula.newdata import NewRows
from broomish.inputs.convert import from_python, measurements
from broomish.inputs.table import Table
from broomish.inputs.vector import Vector
from broomish.linalg.covariance import CovarianceFactor
from broomish.linalg.matrix import Dense


@dataclass(frozen=True, eq=False, repr=False)
class Adapted(FittedModel):
    results: Any  # without the wrapper that puts pandas' labels on arrays

    reports: ClassVar[tuple[str, ...]] = WITH_P_VALUES

    @property
    def kind(self) -> str:
        return f"statsmodels' {type(self.results.model).__name__}"

    @property
    def original(self) -> Any:
        return self.results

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
        if not getattr(results, "use_t", False):
            return math.inf
        return getattr(results, "df_resid_inference", None) or results.df_resid

    @property
    def width(self) -> int:
        """How many of the parameters, from the first, belong to the model's columns."""
        exog = self.results.model.exog
        if exog is None:  # the data was removed, or there are no columns
            return len(self.results.params) - getattr(self.results.model, "k_extra", 0)
        return exog.shape[1]

    @property
    def column_names(self) -> Sequence[str]:
        return (self.results.model.exog_names or [])[: self.width]

    @cached_property
    def design(self) -> ExogDesign:
        return ExogDesign.of(self.results.model, self.column_names)

    @property
    def term_names(self) -> list[str]:
        return list(map(self.design.r_name, self.design.names))

    @property
    def estimates(self) -> Array:
        return np.asarray(self.results.params, dtype=float)

    @property
    def covariance(self) -> Array:
        if "scale" not in vars(self.results) and "scale" not in getattr(self.results, "_cache", {}):
            _ = self.source  # the scale has yet to be computed from the data
        stored = (
            getattr(self.results, f, None) for f in ("normalized_cov_params", "cov_params_default")
        )
        if all(matrix is None for matrix in stored):  # its Hessian could not be inverted
            return np.full([self.estimates.size] * 2, np.nan)
        return np.asarray(self.results.cov_params(), dtype=float)

    @cached_property
    def parameters(self) -> Parameters:
        names = self.term_names + list(self.results.model.exog_names[self.width :])
        ancillary = np.arange(len(names)) >= self.width
        return Parameters(
            names, self.estimates, self.covariance, self.test_df, self.reports, ancillary
        )

    def _likelihood(self, n_parameters: float) -> Likelihood:
        """statsmodels' own log-likelihood, with R's count of parameters."""
        return Likelihood(float(self.results.llf), n_parameters, self.nobs)

    def _criteria(self) -> dict[str, Any]:
        counts = {"df.residual": self.nobs - self.likelihood.df, "nobs": self.nobs}
        return {**self.likelihood.glance_columns(), **counts}

    @property
    def nobs(self) -> float:
        return int(getattr(self.results, "nobs", None) or len(self.source.endog))

    @property
    def observed(self) -> Array:
        return np.asarray(self.source.endog, dtype=float).ravel()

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

    def _weights(self, *names: str) -> Array | None:
        """The product of those of these weights that the model has; None if all are 1."""
        product = math.prod((getattr(self.source, name, 1) for name in names), start=1.0)
        return None if np.all(product == 1) else np.asarray(product, dtype=float)

    def response_columns(self) -> Columns:
        return {self.response_name: self.observed}

    @cached_property
    def cases(self) -> ResultsCases:
        given = {WEIGHTS: self.case_weights, OFFSET: self.offset}
        extras = {name: values for name, values in given.items() if values is not None}
        return ResultsCases.of(self.source, self.design, self.response_columns(), extras)

    @cached_property
    def matrix(self) -> Dense:
        exog = self.source.exog
        return Dense(
            np.empty((0, len(self.observed))) if exog is None else np.asarray(exog, float).T
        )

    def new_rows(self, table: Table) -> NewRows:
        if self.offset is not None:
            raise BroomishError(
                "These results hold their offset as a vector, which has no values for new rows. "
                "Fit with broomish's glm() and an offset() term."
            )
        return self._rows_of(table.frame)

    def _rows_of(self, frame: pd.DataFrame) -> NewRows:
        if self.design.spec is None and list(frame) == list(range(self.width)):  # from an array
            frame = frame.set_axis(self.design.names, axis=1)
        x = self.design.matrix(frame)
        complete = np.asarray(~np.isnan(x).any(axis=1))
        return NewRows(Dense(x[complete].T), None, complete)

    @property
    def predictors(self) -> Predictors:
        if self.design.spec is None:
            raise self.lacks("formula, since it was fitted to arrays")
        terms = [term.codes for term in self.design.terms]
        arrays = self.cases.from_frame([code for codes in terms for code in codes])
        values = {name: from_python(array, name) for name, array in arrays.items()}
        factors = frozenset(mentioned(arrays, self.design.factor_codes))

        def rows(columns: dict[str, Vector], n_rows: int) -> NewRows:
            frame = pd.DataFrame({k: own.to_pandas() for k, own in columns.items()}, range(n_rows))
            for name in factors:  # the formula knows these levels by their Python values
                known, first = np.unique(values[name].values, return_index=True)
                frame[name] = arrays[name].take(first[np.searchsorted(known, columns[name].values)])
            return self._rows_of(frame)

        read = [frozenset(mentioned(arrays, codes)) for codes in terms]
        response, offset = r_expression(str(self.source.endog_names)), self.offset
        return Predictors(
            values, factors, read, response, rows, 0 if offset is None else offset.mean()
        )

    def new_response(self, table: Table) -> Array | None:
        if (name := self.response_name) in table:
            return measurements(table.array(name), name)
        node = None if self.design.spec is None else r_expression(str(self.source.endog_names))
        if node is None or not all(name in table for name in node.names()):
            return None
        return evaluate(node, Scope(table, Environment({}))).values


class AdaptedLinear(Adapted):
    """A model with one linear predictor, whose influence measures R does not report."""

    @property
    def link(self) -> Link | None:
        return None

    @property
    def linear(self) -> Array:
        product = self.matrix.times(self.estimates[: self.width])
        return product if self.offset is None else product + self.offset

    @cached_property
    def predictor(self) -> LinearPredictor:
        width = self.width
        factor = CovarianceFactor(self.parameters.covariance[:width, :width], width)
        return LinearPredictor(
            self.estimates[:width], factor, len(self.cases), 1, self.test_df, self.link
        )

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return ("response",) if self.link is None else ("link", "response")

    def predict_fitted(self, options: PredictOptions) -> Columns:
        return self._checked(options).predict(self.matrix, self.linear, options)

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        return self._checked(options).predict_new(self.new_rows(table), table.index, options)

    def _checked(self, options: PredictOptions) -> LinearPredictor:
        covariance = self.parameters.covariance[: self.width, : self.width]
        if options.needs_variance and np.isnan(covariance).any():
            raise self.lacks("covariance for the standard errors of its predictions")
        return self.predictor

    @cached_property
    def means(self) -> Array:
        return self.linear if self.link is None else self.link.mean(self.linear)

    def fitted_rows(self) -> pd.Series:
        return self.cases.series(self.means)

    def residual_values(self, kind: str | None) -> Array:
        choose("type", kind or "response", ["response"])
        return self.observed - self.means

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        return {
            **super().augment_fitted(options, type_residuals),
            ".resid": self.residual_values(None),
        }

    def augment_new(self, table: Table, options: PredictOptions) -> Columns:
        columns = super().augment_new(table, options)
        if options.type == "response":
            return with_residuals(columns, self.new_response(table))
        return columns
