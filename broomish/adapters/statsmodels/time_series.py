"""ARIMA, SARIMAX and AutoReg, with the names and columns that broom gives R's ``arima``."""

from __future__ import annotations

import math
import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from broomish.adapters.statsmodels.design import ExogDesign
from broomish.adapters.statsmodels.results import Adapted
from broomish.base.parameters import Likelihood, Parameters
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Array, Columns
from broomish.core.checks import choose
from broomish.core.errors import BroomishError
from broomish.inputs.table import Table

_LAG = re.compile(r"(ar|ma)(\.S)?\.L(\d+)")


class TimeSeries(Adapted):
    @cached_property
    def design(self) -> ExogDesign:
        given = self.source.data.orig_exog
        numbered = [f"x{j + 1}" for j in range(0 if self.source.exog is None else self.width)]
        return ExogDesign(tuple(map(str, getattr(given, "columns", numbered))), None)

    @property
    def variance(self) -> float:
        """Of the innovations."""
        raise NotImplementedError

    @property
    def _n_starting(self) -> int:
        """How many rows only start the model off."""
        raise NotImplementedError

    def glance_row(self) -> dict[str, Any]:
        criteria = self.likelihood.glance_columns()
        return {"sigma": math.sqrt(self.variance), **criteria, "nobs": self.nobs}

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return ("response",)

    def predict_fitted(self, options: PredictOptions) -> Columns:
        """One step ahead."""
        fitted, n = np.asarray(self.results.fittedvalues, dtype=float), len(self.observed)
        return {"fit": np.append(np.full(self._n_starting, np.nan), fitted[self._n_starting - n :])}

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        raise BroomishError(
            "A time series has no newdata, only later times. Pass results.get_forecast(steps), or "
            "results.get_prediction(start, end), to tidy() or augment()."
        )

    def fitted_rows(self) -> pd.Series:
        return self.cases.series(self.predict_fitted(PredictOptions("response"))["fit"])

    def residual_values(self, kind: str | None) -> Array:
        choose("type", kind or "response", ["response"])
        return self.observed - self.predict_fitted(PredictOptions("response"))["fit"]

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        return {
            **super().augment_fitted(options, type_residuals),
            ".resid": self.residual_values(None),
        }


class Arima(TimeSeries):
    @cached_property
    def parameters(self) -> Parameters:
        """In R's order, and without the variance, which `glance` has."""
        model, given = self.results.model, self.results.model.param_names
        names = ["intercept" if name == "const" else name for name in given]
        is_lag = np.zeros(len(names), dtype=bool)
        for j, name in enumerate(given):
            if lag := _LAG.fullmatch(name):
                period = model.seasonal_periods if lag[2] else 1
                names[j], is_lag[j] = f"{'s' * bool(lag[2])}{lag[1]}{int(lag[3]) // period}", True
        whole = Parameters(names, self.estimates, self.covariance, math.inf, ("std.error",))
        order = np.argsort(~is_lag, kind="stable")
        return whole.take(order[np.take(given, order) != "sigma2"])

    @property
    def covariance(self) -> Array:
        return np.asarray(self.results.cov_params(), dtype=float)

    @property
    def variance(self) -> float:
        named = dict(zip(self.results.model.param_names, self.estimates))
        return named.get("sigma2", self.results.filter_results.scale)

    @property
    def _n_starting(self) -> int:
        return max(self.results.loglikelihood_burn, self.results.nobs_diffuse)

    @property
    def nobs(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.observed[self._n_starting :])))

    @property
    def likelihood(self) -> Likelihood:
        return self._likelihood(self.results.df_model)


class Autoregression(TimeSeries):
    """AutoReg, whose constant is a regression's intercept, and not the series' mean."""

    @cached_property
    def parameters(self) -> Parameters:
        lag = re.compile(rf"^{re.escape(self.response_name)}\.L(?=\d+$)")
        names = [self.design.r_name(lag.sub("ar", name)) for name in self.source.exog_names]
        return Parameters(names, self.estimates, self.covariance, self.test_df)

    @property
    def _n_starting(self) -> int:
        return self.source.hold_back

    @property
    def variance(self) -> float:
        return self.results.sigma2

    @property
    def likelihood(self) -> Likelihood:
        return self._likelihood(len(self.estimates) + 1)
