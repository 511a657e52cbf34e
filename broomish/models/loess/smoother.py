"""All that touches scikit-misc.

It is asked only for plain weighted fits to predictors that are already scaled, where it agrees with
R. Its own scaling, robust fits and weighted standard errors do not, so those are built here on
plain fits, as Cleveland, Grosse and Shyu describe in chapter 8 of Statistical Models in S.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError

_CELLS_AT_ONCE = 20_000_000  # standard errors hold a number for each new row and fitted row
_REMEDY = "Use a larger span or degree=1, or fit a predictor with few values by lm()."


class Statistics(NamedTuple):
    """Of the matrix L that takes the response to the fitted values."""

    trace_hat: float
    enp: float  # the trace of L'L
    one_delta: float  # that of (I - L)'(I - L)
    two_delta: float  # that of its square


def n_terms(n_predictors: int, degree: int, n_dropped: int) -> int:
    """Of each local polynomial."""
    return math.comb(n_predictors + degree, degree) - n_dropped


def trimmed_sd(x: Array) -> Array:
    """Of each row, without the tenth at either end."""
    cut = math.ceil(x.shape[1] / 10)
    return np.sort(x)[:, cut:-cut].std(axis=1, ddof=1)


def _affordable(n_rows: int) -> str:
    """For few rows exact statistics are free, and approximate ones may be impossible values."""
    return "exact" if n_rows < 100 else "approximate"


def _by_columns(x: Array) -> Array:
    """scikit-misc takes a shape of (rows, predictors), but reads the memory column by column."""
    return np.array(x, order="C").reshape(x.shape[::-1])


@dataclass(frozen=True, eq=False)
class Smoother:
    x: Array  # (predictors, rows)
    weights: Array
    span: float
    degree: int
    parametric: list[bool]
    drop_square: list[bool]
    surface: str
    cell: float

    def check(self) -> None:
        """Refuse the neighbourhoods on which the compiled code goes astray."""
        n_near = math.floor(len(self.weights) * self.span + 1e-5)
        needed = n_terms(len(self.x), self.degree, sum(self.drop_square))
        if n_near <= needed:
            raise BroomishError(
                f"span={self.span:g} gives each local fit {n_near} rows, and it needs more than "
                f"{needed}. Use a larger span, a lower degree or more rows."
            )
        local = self.x[~np.array(self.parametric)]
        ordered = np.sort(local) if len(local) == 1 else local[:, np.lexsort(local)]
        if (ordered[:, n_near - 1 :] == ordered[:, : 1 - n_near]).all(axis=0).any():
            raise BroomishError(
                f"With span={self.span:g} a whole neighbourhood of {n_near} rows lies at one "
                f"point, so no curve fits there. {_REMEDY}"
            )

    def fit(self, y: Array, **options: str) -> Any:
        """scikit-misc's fitted object. Its arrays are views that last only as long as it does."""
        try:
            from skmisc.loess import loess
        except ImportError:
            raise BroomishError(
                "loess() needs scikit-misc, the loess extra: run pip install scikit-misc. "
                "lowess() works without it."
            ) from None
        own = {k: v for k, v in vars(self).items() if k not in ("x", "weights")}
        options = {**own, "trace_hat": _affordable(len(y)), **options}
        fit = loess(_by_columns(self.x), y.copy(), self.weights.copy(), normalize=False, **options)
        _attempt(fit.fit)
        return fit

    def smooth(self, y: Array) -> Array:
        fit = self.fit(y)
        return np.array(fit.outputs.fitted_values)

    def statistics(self, statistics: str, trace_hat: str) -> Statistics:
        fit = self.fit(np.zeros(len(self.weights)), statistics=statistics, trace_hat=trace_hat)
        return Statistics(*(getattr(fit.outputs, name) for name in Statistics._fields))

    def predict(self, y: Array, new: Array) -> Array:
        fit = self.fit(y)
        prediction = _attempt(fit.predict, _by_columns(new))
        return np.array(prediction.values)

    def unit_errors(self, new: Array) -> Array:
        """The standard errors at `new`, if a row of weight 1 has an error of 1."""
        n = len(self.weights)
        limits.SMOOTHED.check(n, "A loess() fit with standard errors")
        limits.HELD.check(n * new.shape[1], "The standard errors of loess()")
        if np.ptp(self.weights):
            limits.WEIGHTED_ERRORS.check(n, "A weighted loess() fit with standard errors")
            # The smoother is linear, so each row's share is the fit to a response of just that row.
            rows = np.flatnonzero(self.weights).tolist()
            alone = (np.eye(1, n, j)[0] / math.sqrt(self.weights[j]) for j in rows)
            return np.sqrt(sum(self.predict(y, new) ** 2 for y in alone))
        # Any response will do that leaves a residual scale to divide by.
        noise, parts = np.sin(np.arange(n) ** 2.0), []
        fit = replace(self, weights=np.ones(n)).fit(noise, statistics=_affordable(n))
        for part in np.array_split(new, math.ceil(n * new.shape[1] / _CELLS_AT_ONCE), axis=1):
            prediction = _attempt(fit.predict, _by_columns(part), True)
            parts.append(prediction.stderr / prediction.residual_scale)
        return np.concatenate(parts) / math.sqrt(self.weights[0])

    def reweighted(self, robust: Array) -> Smoother:
        return replace(self, weights=self.weights * robust)

    def robust_weights(self, y: Array, iterations: int) -> Array:
        """Tukey's biweights for the last of these fits, each from the residuals before it."""
        robust = np.ones(len(y))
        for _ in range(iterations - 1):
            errors = y - self.reweighted(robust).smooth(y)
            if (cut := 6 * np.median(np.abs(errors))) <= 1e-12 * np.abs(y).mean():
                break  # most rows are fitted exactly, and their residuals are rounding
            robust = np.maximum(1 - (errors / cut) ** 2, 0) ** 2
        return robust

    def pseudo_residuals(self, means: Array, errors: Array, robust: Array) -> Array:
        """Residuals whose sum of squares gives the scale of a robust fit."""
        scaled = errors * np.sqrt(self.weights)
        if not (cut := 6 * np.median(np.abs(scaled))):
            return np.zeros(len(errors))
        slope = np.mean(np.sqrt(robust) * (1 - 5 * (scaled / cut) ** 2))
        pseudo_values = means + robust * errors / slope
        return pseudo_values - self.smooth(pseudo_values)


def _attempt(method: Any, *args: Any) -> Any:
    try:
        return method(*args)
    except ValueError as error:
        cause = error.args[0].decode() if isinstance(error.args[0], bytes) else error
        raise BroomishError(
            "loess() cannot make a local fit, as when a neighbourhood has too few distinct values "
            f"or the predictors are collinear. {_REMEDY} scikit-misc says: {cause}"
        ) from None
