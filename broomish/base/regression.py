"""Answers the verbs for any model that has a `LinearFit` and a `LinearPredictor`."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd

from broomish.base.influence import Influence
from broomish.base.linear import LinearFit
from broomish.base.model import FittedModel
from broomish.base.prediction import PredictOptions, with_residuals
from broomish.core.arrays import Array, Columns
from broomish.core.checks import choose
from broomish.core.errors import warn
from broomish.formula.newdata import NewRows
from broomish.inputs.table import Table

_RESIDUALS = ("deviance", "pearson", "working", "response")


class Regression(FittedModel, ABC):
    """A subclass gives the abstract members, and its `parameters` and `predictor`."""

    @property
    @abstractmethod
    def linear_fit(self) -> LinearFit: ...

    @abstractmethod
    def new_rows(self, table: Table) -> NewRows: ...

    @abstractmethod
    def new_response(self, table: Table) -> Array | None: ...

    @property
    def influence(self) -> Influence:
        return Influence(self.linear_fit)

    @property
    def nobs(self) -> int:
        return self.linear_fit.nobs

    @property
    def deviance(self) -> float:
        return self.linear_fit.deviance

    @property
    def df_residual(self) -> float:
        return self.linear_fit.df_residual

    @property
    def residual_sd(self) -> float:
        return self.linear_fit.scale

    @property
    def case_weights(self) -> Array | None:
        return self.linear_fit.prior_weights

    @property
    def observed(self) -> Array:
        return self.linear_fit.observed

    def fitted_rows(self) -> pd.Series:
        return self.cases.series(self.linear_fit.means)

    def residual_values(self, kind: str | None) -> Array:
        default = "working" if self.predictor.link is None else "deviance"
        kind = choose("type", default if kind is None else kind, _RESIDUALS)
        fit = self.linear_fit
        return fit.observed - fit.means if kind == "response" else getattr(fit, f"{kind}_residuals")

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return ("response",) if self.predictor.link is None else ("link", "response")

    def predict_fitted(self, options: PredictOptions) -> Columns:
        return self.predictor.predict(self.linear_fit.matrix, self.linear_fit.linear, options)

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        predicted = self.predictor.predict_new(self.new_rows(table), table.index, options)
        is_unweighted = options.weights is None and self.case_weights is not None
        if options.interval == "prediction" and is_unweighted:
            warn("The fit is weighted, but new rows are taken to have weight 1. Give weights=.")
        return predicted

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        influence, weights = self.influence, self.case_weights
        sigma, standardized = influence.sigma, influence.standardized(type_residuals == "pearson")
        if weights is not None and not weights.all():  # as broom fills in the rows of zero weight
            sigma, standardized = sigma * (weights > 0), np.where(weights > 0, standardized, np.nan)
        return {
            **super().augment_fitted(options, type_residuals),
            ".resid": self.residual_values(None if self.predictor.link is None else type_residuals),
            ".hat": influence.hat,
            ".sigma": sigma,
            ".cooksd": influence.if_exact_df(influence.cooks_distance()),
            ".std.resid": influence.if_exact_df(standardized),
        }

    def augment_new(self, table: Table, options: PredictOptions) -> Columns:
        columns = super().augment_new(table, options)
        if self.predictor.link is None:
            return with_residuals(columns, self.new_response(table))
        return columns
