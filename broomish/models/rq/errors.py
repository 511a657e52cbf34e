"""The fit at one quantile under a choice of standard errors: what `summary` and `tidy` show."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.data import ModelData
from broomish.base.model import FittedModel
from broomish.base.parameters import Parameters, critical_value
from broomish.core.arrays import Array, Columns
from broomish.core.checks import choose
from broomish.core.errors import BroomishError
from broomish.models.rq.fit import QuantileFit
from broomish.models.rq.ranks import rank_limits
from broomish.resampling.replicates import check_reps
from broomish.text import layout
from broomish.text.numerals import format_number, format_numbers, round_decimal
from broomish.text.tables import rounded_table

_METHODS = ("rank", "iid", "nid", "ker", "boot")
_MOST_RANKED = 1_000


@dataclass(frozen=True, eq=False, repr=False)
class QuantileErrors(FittedModel):
    _prepared: ModelData
    _fit: QuantileFit
    _covariance: Array | None  # None for the rank method, which has intervals alone
    _replicates: Array | None = None
    _alpha: float = 0.1  # of the summary's rank intervals

    @classmethod
    def of(
        cls, prepared: ModelData, fit: QuantileFit, se: str | None, hs: bool = True, R: int = 200
    ) -> QuantileErrors:
        default = "rank" if len(fit.program.y) <= _MOST_RANKED else "nid"
        if (se := choose("se", default if se is None else se, _METHODS)) == "rank":
            return cls(prepared, fit, None)
        if se == "boot":
            check_reps("R", R)
            if R < 2:
                raise BroomishError("R=1 gives no spread. Use 200 resamples or more.")
            replicates = fit.replicates(R)
            return cls(prepared, fit, np.atleast_2d(np.cov(replicates.T)), replicates)
        root = fit.root(se, hs)
        return cls(prepared, fit, root.T @ root)

    @property
    def kind(self) -> str:
        return "a summary of rq()"

    @property
    def is_ranked(self) -> bool:
        return self._covariance is None

    @property
    def parameters(self) -> Parameters:
        names, fit = self._prepared.design.names, self._fit
        if self._covariance is not None:
            return Parameters(names, fit.coefficients, self._covariance, fit.df_residual)
        unknown = np.full([len(names)] * 2, np.nan)
        return Parameters(names, fit.coefficients, unknown, fit.df_residual, reports=())

    def intervals(self, columns: Array, level: float) -> tuple[Array, Array]:
        fit = self._fit
        if not self.is_ranked:
            return super().intervals(columns, level)
        if len(fit.coefficients) == 1:  # as in R, a lone coefficient has none
            return np.full(len(columns), math.nan), np.full(len(columns), math.nan)
        low, high = rank_limits(fit.program, fit.tau, critical_value(1 - level, fit.df_residual))
        return low[columns], high[columns]

    def tidied(self, columns: Columns) -> Columns:
        if self.is_ranked and "conf.low" not in columns:  # of a summary, at its own level
            columns = {**columns, "conf.low": self._table["lower bd"].copy()}
            columns["conf.high"] = self._table["upper bd"].copy()
        return {**columns, "tau": np.full(len(columns["term"]), self._fit.tau)}

    def at_level(self, alpha: float) -> QuantileErrors:
        return replace(self, _alpha=alpha)

    @cached_property
    def _table(self) -> dict[str, Array]:
        estimates = self._fit.coefficients
        if not self.is_ranked:
            return {
                k.replace("Estimate", "Value"): v
                for k, v in self.parameters.summary_columns().items()
            }
        low, high = self.intervals(np.arange(len(estimates)), 1 - self._alpha)
        return {"coefficients": estimates, "lower bd": low, "upper bd": high}

    def summary_components(self) -> dict[str, Any]:
        names = self.parameters.index()
        components: dict[str, Any] = {"coefficients": pd.DataFrame(self._table, names, copy=True)}
        if self._covariance is not None:
            components["cov"] = pd.DataFrame(self._covariance, names, names, copy=True)
        if self._replicates is not None:
            components["B"] = pd.DataFrame(self._replicates, columns=names, copy=True)
        return {**components, "rdf": self._fit.df_residual, "tau": self._fit.tau}

    def summary_text(self) -> str:
        names, values = self._prepared.design.names, np.array(list(self._table.values()))
        if self.is_ranked and len(names) == 1:
            table = layout.named_vector(names, format_numbers(round_decimal(values[0], 5), 5))
        else:
            table = rounded_table(names, self._table, decimals=5)
        return (
            f"\nCall: {self._prepared.call}\n\ntau: [1] {format_number(self._fit.tau, 5)}\n\n"
            f"Coefficients:\n{table}"
        ).removesuffix("\n")
