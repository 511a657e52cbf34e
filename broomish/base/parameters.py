"""A model's estimates with their covariance, and the tests and intervals that follow."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from broomish.core.arrays import Array, fresh_index
from broomish.probability.laws import lower_t_quantile

WITH_P_VALUES = ("std.error", "statistic", "p.value")
WITHOUT_P_VALUES = WITH_P_VALUES[:2]


@functools.lru_cache(maxsize=256)
def critical_value(alpha: float, df: float) -> float:
    """The two-sided cut-off of t, or of z if `df` is infinite."""
    if df == 0:
        return math.nan
    return -float(special.ndtri(alpha / 2) if math.isinf(df) else lower_t_quantile(alpha / 2, df))


def critical_values(alpha: float, df: Any) -> Any:
    """As `critical_value`, for one `df` or an array of them."""
    if np.ndim(df) == 0:
        return critical_value(alpha, df)
    distinct, places = np.unique(df, return_inverse=True)
    return np.array([critical_value(alpha, own) for own in distinct.tolist()])[places]


def t_tail(t: Any, df: Any) -> Array:
    """The chance of a larger t, or z where `df` is infinite."""
    return np.where(np.isinf(df), special.ndtr(-t), special.stdtr(df, -t))


@dataclass(frozen=True, eq=False)
class Parameters:
    """Estimates that follow a t distribution on `df`, or the normal if that is infinite."""

    names: Sequence[str]
    estimates: Array  # NaN where aliased
    covariance: Array
    df: float
    reports: tuple[str, ...] = WITH_P_VALUES  # the columns that broom gives after the estimate
    ancillary: Array | None = None  # marks those, such as a variance, that are never exponentiated
    # Columns of `tidy` that tell kinds of parameter apart, before `term` and after the rest.
    leading: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    trailing: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    @property
    def labels(self) -> tuple[str, ...]:
        """The names, made distinct by any leading columns, as in ``high:age``."""
        if not self.leading or len(set(self.names)) == len(self.names):
            return tuple(self.names)
        rows = zip(*self.leading.values(), self.names)
        return tuple(":".join(str(part) for part in row if not pd.isna(part)) for row in rows)

    def index(self) -> pd.Index:
        return fresh_index(self.labels)

    def with_covariance(self, covariance: Array, df: float) -> Parameters:
        layout = self.reports, self.ancillary, self.leading, self.trailing
        return Parameters(self.names, self.estimates, covariance, df, *layout)

    @property
    @np.errstate(invalid="ignore")
    def std_errors(self) -> Array:
        return np.sqrt(self.covariance.diagonal())

    @property
    @np.errstate(all="ignore")
    def statistics(self) -> Array:
        return self.estimates / self.std_errors

    @property
    def p_values(self) -> Array:
        return 2 * t_tail(np.abs(self.statistics), self.df)

    def wald_chi_squared(self) -> float:
        """The statistic of the hypothesis that all the parameters are 0."""
        z, spread = self.statistics, self.std_errors
        return float(
            z @ np.linalg.pinv(self.covariance / spread / spread[:, None], hermitian=True) @ z
        )

    def take(self, positions: Array) -> Parameters:
        """Some of the parameters, or all in another order."""

        def picked(columns: Mapping[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
            return {name: [values[j] for j in positions] for name, values in columns.items()}

        return Parameters(
            [self.names[j] for j in positions],
            self.estimates[positions],
            self.covariance[np.ix_(positions, positions)],
            *(self.df, self.reports, None if self.ancillary is None else self.ancillary[positions]),
            *(picked(self.leading), picked(self.trailing)),
        )

    def summary_columns(self) -> dict[str, Array]:
        """The columns of R's table of coefficients. Those without p-values are as MASS has them."""
        columns = {"Std. Error": self.std_errors}
        if "p.value" not in self.reports:
            return {"Value": self.estimates, **columns, "t value": self.statistics}
        letter = "z" if math.isinf(self.df) else "t"
        tests = {f"{letter} value": self.statistics, f"Pr(>|{letter}|)": self.p_values}
        return {"Estimate": self.estimates, **columns, **tests}

    def interval(self, level: float) -> tuple[Array, Array]:
        """The Wald limits."""
        margin = critical_values(1 - level, self.df) * self.std_errors
        return self.estimates - margin, self.estimates + margin


class Likelihood(NamedTuple):
    """A maximised log-likelihood, with its counts of parameters and of cases."""

    value: float
    df: float
    n: float
    restricted: bool = False  # by REML, which cannot compare different fixed effects
    tau: float | None = None  # of a quantile fit, whose errors have another law at each

    def criterion(self, penalty: float = 2) -> float:
        return -2 * self.value + penalty * self.df

    @property
    def bic(self) -> float:
        return self.criterion(np.log(self.n) if np.ndim(self.n) else math.log(self.n))

    def glance_columns(self) -> dict[str, float]:
        return {"logLik": self.value, "AIC": self.criterion(), "BIC": self.bic}
