"""Cox models, the conditional logit that R fits as one, and survival curves."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from broomish.adapters.statsmodels.results import AdaptedLinear
from broomish.adapters.statsmodels.risk_sets import RiskSums, concordant_pairs, risk_sums
from broomish.base.parameters import Likelihood
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Array, Columns, members_of
from broomish.core.checks import choose
from broomish.core.errors import BroomishError
from broomish.formula.newdata import NewRows
from broomish.inputs.table import Table
from broomish.linalg.matrix import Dense
from broomish.models.glm.families import Family


class Stratified(AdaptedLinear):
    """A partial likelihood, which leaves out each stratum's baseline. R: ``survival::coxph``."""

    @property
    def events(self) -> Array:
        raise NotImplementedError

    @property
    def strata(self) -> list[Array]:
        """The rows of each."""
        raise NotImplementedError

    @property
    def null_log_likelihood(self) -> float:
        raise NotImplementedError

    @property
    def nobs(self) -> int:
        # Counted by stratum, which refuses rows that have none.
        return int(self.events[np.concatenate(self.strata)].sum())

    def score_test(self) -> dict[str, float]:
        return {}

    def concordance(self) -> dict[str, float]:
        return {}

    def _chi_squared(self, name: str, statistic: float) -> dict[str, float]:
        return {
            f"statistic.{name}": statistic,
            f"p.value.{name}": special.chdtrc(self.width, statistic),
        }

    def glance_row(self) -> dict[str, Any]:
        fit, null, n = self.likelihood, self.null_log_likelihood, len(self.observed)
        return {
            "n": n,
            "nevent": self.nobs,
            **self._chi_squared("log", 2 * (fit.value - null)),
            **self.score_test(),
            **self._chi_squared("wald", self.parameters.wald_chi_squared()),
            "r.squared": -math.expm1(2 * (null - fit.value) / n),
            "r.squared.max": -math.expm1(2 * null / n),
            **self.concordance(),
            **fit.glance_columns(),
            "nobs": self.nobs,
        }

    @cached_property
    def _centres(self) -> Array:
        """R measures risk from each stratum's means, or with one stratum from 0 in an indicator."""
        x = np.asarray(self.source.exog, dtype=float)
        if len(self.strata) == 1:
            return x.mean(axis=0) * ~np.isin(x, (-1, 0, 1)).all(axis=0)
        codes = np.empty(len(x), dtype=int)
        codes[np.concatenate(self.strata)] = np.repeat(
            range(len(self.strata)), list(map(len, self.strata))
        )
        return pd.DataFrame(x).groupby(codes).transform("mean").to_numpy()

    @cached_property
    def matrix(self) -> Dense:
        return Dense((self.source.exog - self._centres).T)

    def new_rows(self, table: Table) -> NewRows:
        if len(self.strata) > 1:
            raise self.lacks("names for its strata, which new rows need")
        rows = super().new_rows(table)
        return replace(rows, matrix=Dense(rows.matrix.dense().columns - self._centres[:, None]))

    link = Family.named("poisson", "log")

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return "lp", "risk"

    def fitted_rows(self) -> pd.Series:
        return self.cases.series(self.linear)

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        return super().augment_fitted(replace(options, se_fit=True), type_residuals)

    def augment_new(self, table: Table, options: PredictOptions) -> Columns:
        return super().augment_new(table, replace(options, se_fit=True))


def _rows_by(groups: Any) -> list[Array]:
    codes = pd.factorize(np.asarray(groups))[0]
    if (codes < 0).any():
        raise BroomishError("Some of the groups or strata are missing. Drop those rows and refit.")
    return members_of(codes)


class Cox(Stratified):
    """PHReg."""

    @property
    def events(self) -> Array:
        return np.asarray(self.source.status) == 1

    @cached_property
    def strata(self) -> list[Array]:
        strata = self.source.strata
        return [np.arange(len(self.observed))] if strata is None else _rows_by(strata)

    def response_columns(self) -> Columns:
        return {self.response_name: self.observed, "(status)": self.events}

    def _sums(self, linear: Array) -> RiskSums:
        model, x, expected = self.source, self.matrix.columns.T, np.zeros(len(linear))
        time, events, parts = self.observed, self.events, []
        for rows in self.strata:
            entry = None if model.entry is None else np.asarray(model.entry)[rows]
            parts.append(
                risk_sums(
                    time[rows], events[rows], entry, x[rows], linear[rows], model.ties == "efron"
                )
            )
            expected[rows] = parts[-1].expected
        total = sum(part.log_likelihood for part in parts)
        return RiskSums(total, expected, np.vstack([part.means for part in parts]))

    @cached_property
    def _at_fit(self) -> RiskSums:
        return self._sums(self.linear)

    @cached_property
    def _at_null(self) -> RiskSums:
        return self._sums(np.zeros(len(self.observed)) if self.offset is None else self.offset)

    @property
    def likelihood(self) -> Likelihood:
        return Likelihood(self._at_fit.log_likelihood, self.width, self.nobs)

    @property
    def null_log_likelihood(self) -> float:
        return self._at_null.log_likelihood

    def score_test(self) -> dict[str, float]:
        (_, expected, means), x = self._at_null, self.matrix.columns
        score, information = x @ (self.events - expected), (x * expected) @ x.T - means.T @ means
        return self._chi_squared("sc", float(score @ np.linalg.solve(information, score)))

    def concordance(self) -> dict[str, float]:
        """Harrell's, with the infinitesimal jackknife's standard error."""
        if self.source.entry is not None and np.any(self.source.entry):
            return {}
        time, events = self.observed, self.events
        linear = np.einsum("ij,j->i", self.source.exog, self.estimates)  # equal rows tie exactly
        linear = linear if self.offset is None else linear + self.offset
        counts = [concordant_pairs(time[rows], events[rows], linear[rows]) for rows in self.strata]
        pairs, balance = np.hstack(counts)
        somers = balance.sum() / pairs.sum()
        error = np.linalg.norm(balance - somers * pairs) / pairs.sum()
        return {"concordance": (1 + somers) / 2, "std.error.concordance": float(error)}

    def residual_values(self, kind: str | None) -> Array:
        choose("type", kind or "martingale", ["martingale"])
        return self.events - self._at_fit.expected


class ConditionalLogit(Stratified):
    """R: ``survival::clogit``."""

    @property
    def events(self) -> Array:
        return self.observed == 1

    @cached_property
    def strata(self) -> list[Array]:
        return _rows_by(self.source.groups)

    @property
    def likelihood(self) -> Likelihood:
        return self._likelihood(self.width)

    @property
    def null_log_likelihood(self) -> float:
        if self.offset is not None:
            return float(self.source.loglike(np.zeros(self.width)))
        # Every choice of a stratum's cases is then as likely.
        n, cases = np.array([(len(y), np.sum(y)) for y in self.source._endog_grp]).T
        return float(np.sum(np.log1p(n) + special.betaln(cases + 1, n - cases + 1)))

    def residual_values(self, kind: str | None) -> Array:
        raise self.lacks("residuals")

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        return options.in_brooms_names(self.predict_fitted(replace(options, se_fit=True)))
