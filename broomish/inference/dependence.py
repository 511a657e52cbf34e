"""Covariances of the coefficients that allow for dependent rows: in clusters, or over time.

statsmodels has both only for its own results, and without R's adjustments and prewhitening.
"""

from __future__ import annotations

import functools
import itertools
import math
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.companions import companions, row_order
from broomish.base.model import FittedModel, as_model
from broomish.base.sandwich import Sandwich
from broomish.core import limits
from broomish.core.arrays import Array, weigh
from broomish.core.checks import check_count, choose, public
from broomish.core.errors import BroomishError, warn
from broomish.formula.design import INTERCEPT
from broomish.inference.covariance import covariance_frame
from broomish.linalg.matrix import Dense, product
from broomish.linalg.qr import reduce


@public
def vcovCL(
    model: Any,
    cluster: Any = None,
    type: str | None = None,
    *,
    fix: bool = False,
    cadjust: bool = True,
    multi0: bool = False,
) -> pd.DataFrame:
    """A covariance that allows for correlation within clusters. R: ``sandwich::vcovCL``.

    Parameters
    ----------
    model : model
        From `lm`, `glm`, `rlm` or `polr`.
    cluster : str, vector, or DataFrame or list of vectors, optional
        Such as ``"~ firm"``, or ``"~ firm + year"`` for two ways. By default each row is its own.
    type : {"HC0", "HC1", "HC2", "HC3"}, optional
        "HC1" for an `lm`, as in Stata, and otherwise "HC0". The last two need an `lm` or `glm`.
    fix : bool
        Set any negative eigenvalues to 0. Two ways of clustering can give some.
    cadjust : bool
        Multiply by G / (G - 1), for G clusters.
    multi0 : bool
        Take the plain HC0 for the intersection of all the ways.

    Examples
    --------
    >>> br.vcovCL(br.lm("mpg ~ wt", mtcars), "~ carb").loc["wt"].round(3).tolist()
    [-2.651, 0.718]
    """
    fit = as_model(model)
    equations = fit.sandwich
    default = "HC1" if fit.has("least_squares") else "HC0"
    kind = choose("type", default if type is None else type, ("HC0", "HC1", "HC2", "HC3"))
    if equations.df_residual <= 0:
        raise BroomishError("The fit has no residual degrees of freedom. Fit fewer terms.")
    ways, n = _clusters(fit, cluster, equations), equations.nobs
    pulls, meat = equations.whitened(equations.scores), np.zeros([equations.factor.rank] * 2)
    correction = (n - 1) / equations.df_residual if kind == "HC1" else 1
    # Each set of ways counts for or against, by inclusion and exclusion (Cameron et al. 2011).
    for size in range(1, len(ways) + 1):
        sign = 1 if size % 2 else -1
        if multi0 and 1 < size == len(ways):
            meat += sign * product(pulls, pulls.T)
            continue
        for chosen in itertools.combinations(ways, size):
            codes = functools.reduce(_intersection, chosen)
            totals, groups = _totals(pulls, codes), codes.max() + 1
            if kind in ("HC2", "HC3"):
                totals = _without_bias(fit, totals, codes, kind) * math.sqrt(1 - 1 / groups)
            adjustment = groups / (groups - 1) if cadjust else 1
            meat += sign * correction * adjustment * product(totals, totals.T)
    return _usable(covariance_frame(fit, equations.covariance(meat)), fix)


def _clusters(model: FittedModel, cluster: Any, equations: Sandwich) -> list[Array]:
    """For each way of clustering, each observation's cluster, counted from 0."""
    ways: list[Array] = [np.arange(equations.nobs)]
    if cluster is not None:
        vectors = (vector.exact or vector for vector in companions(model, cluster, "cluster"))
        ways = [pd.factorize(vector.values[equations.present])[0] for vector in vectors]
    limits.WAYS.check(len(ways), "cluster")  # each subset of them takes a pass over the rows
    if not all(codes.any() for codes in ways):
        raise BroomishError("cluster puts all the rows in one cluster. It needs two or more.")
    return ways


def _intersection(first: Array, second: Array) -> Array:
    return np.asarray(pd.factorize(first * (second.max() + 1) + second)[0])


def _totals(rows: Array, codes: Array) -> Array:
    return np.reshape([np.bincount(codes, row) for row in rows], (len(rows), codes.max() + 1))


def _without_bias(model: FittedModel, totals: Array, codes: Array, kind: str) -> Array:
    """Bell and McCaffrey's (2002) correction, by a matrix of the size of X'X for each cluster."""
    fit, equations = model.influence.fit, model.sandwich
    if not model.influence.has_exact_df:
        raise model.lacks(f"exact leverages, which {kind} needs")
    rows = equations.whitened(weigh(np.ones(len(fit.observed)), fit.hat_weights))
    limits.HELD.check(totals.size * len(rows), f"A matrix for each cluster, for {kind},")
    leverages, axes = np.linalg.eigh(np.array([_totals(rows * row, codes) for row in rows]).T)
    # A direction that one cluster alone determines has no residual, and so nothing to correct.
    rest = np.where(leverages < 1 - 1e-10, 1 - leverages, np.inf)
    along = np.einsum("gij,ig->gj", axes, totals) / (rest if kind == "HC3" else np.sqrt(rest))
    return np.asarray(np.einsum("gij,gj->ig", axes, along))


def _usable(covariance: pd.DataFrame, fix: bool) -> pd.DataFrame:
    if fix:
        values, vectors = np.linalg.eigh(covariance)
        if (values < 0).any():
            covariance.iloc[:, :] = vectors * np.maximum(values, 0) @ vectors.T
    elif (covariance.to_numpy().diagonal() < 0).any():
        warn("Some variances are negative, as few clusters in two ways can give. Use fix=True.")
    return covariance


@public
def NeweyWest(
    model: Any,
    lag: int | None = None,
    order_by: Any = None,
    prewhite: bool | int = True,
    adjust: bool = False,
    *,
    data: Any = None,
) -> pd.DataFrame:
    """A covariance that allows for serial correlation. R: ``sandwich::NeweyWest``.

    Parameters
    ----------
    model : model
        From `lm`, `glm`, `rlm` or `polr`.
    lag : int, optional
        The longest lag that has weight. By default it is chosen as by Newey and West (1994).
    order_by : str or vector, optional
        The time of each row, such as ``"~ year"``. By default the rows are taken to be in order.
    prewhite : bool or int
        First filter by a vector autoregression, of this order. Stata and statsmodels do not.
    adjust : bool
        Multiply by n / (n - p), as Stata does.
    data : DataFrame, optional
        Where `order_by` is, if not in the model's data.

    Examples
    --------
    >>> br.NeweyWest(br.lm("mpg ~ wt", mtcars), order_by="~ hp").loc["wt"].round(3).tolist()
    [-3.265, 0.905]
    """
    fit = as_model(model)
    equations, order = fit.sandwich, int(prewhite)
    if lag is not None:
        check_count("lag", lag, least=0)
    n, rank = equations.nobs, equations.factor.rank
    if order < 0 or rank == 0 or n - order <= rank * max(order, 1):
        raise BroomishError(
            f"NeweyWest() cannot work with {n} rows, {rank} coefficients and prewhite={prewhite}. "
            "Use more rows, or prewhite=False."
        )
    pulls = equations.whitened(equations.scores)[:, row_order(fit, order_by, data)]
    pulls, recolour = _prewhitened(pulls, order)
    if lag is None:
        lag = _automatic_lag(_slope_total(fit, equations, pulls), n, order)
    meat = recolour @ _bartlett(pulls, lag) @ recolour.T
    meat *= n / equations.df_residual if adjust else 1
    return covariance_frame(fit, equations.covariance(meat))


def _prewhitened(series: Array, order: int) -> tuple[Array, Array]:
    """The residuals of a vector autoregression, and what undoes its effect on a long sum."""
    size, n = series.shape
    if order == 0:
        return series, np.eye(size)
    limits.WIDTH.check(size * order, "The autoregression of prewhite")
    lagged = np.vstack([series[:, order - lag : n - lag] for lag in range(1, order + 1)])
    upper, width = reduce(Dense(lagged), series[:, order:]), len(lagged)
    slopes, _, rank, _ = np.linalg.lstsq(upper[:width, :width], upper[:width, width:], rcond=1e-9)
    if rank < width:
        raise BroomishError(
            "The scores are collinear, as when a level has one row, and so cannot be prewhitened. "
            "Use prewhite=False."
        )
    total = slopes.reshape(order, size, size).sum(axis=0).T
    return series[:, order:] - product(slopes.T, lagged), np.linalg.inv(np.eye(size) - total)


def _slope_total(model: FittedModel, equations: Sandwich, pulls: Array) -> Array:
    """The sum of the equations in the data's own units, less the intercept's if there are more."""
    kept = equations.factor.kept
    counted = np.array([model.parameters.names[j] != INTERCEPT or len(kept) == 1 for j in kept])
    whitening = equations.factor.whitening[:, kept]
    units = np.linalg.norm(whitening, axis=0)
    weights = np.linalg.lstsq((whitening / units).T, counted / units, rcond=None)[0]
    return Dense(pulls).times(weights)


def _automatic_lag(series: Array, n: int, order: int) -> int:
    """Newey and West's (1994) rule for Bartlett's weights."""
    reach = min(int((3 if order else 4) * (n / 100) ** (2 / 9)), len(series) - 1)
    lags = np.arange(reach + 1)
    covariances = np.array([np.sum(series[j:] * series[: len(series) - j]) for j in lags])
    level, slope = 2 * covariances.sum() - covariances[0], 2 * lags @ covariances
    return int(1.1447 * (n * (slope / level) ** 2) ** (1 / 3)) if level else 0


def _bartlett(series: Array, lag: int) -> Array:
    """The autocovariances under Bartlett's weights, in one pass: as squares of moving sums."""
    window = min(lag + 1, series.shape[1])
    running = np.pad(series, ((0, 0), (window, window - 1))).cumsum(axis=1)
    sums, whole = running[:, window:] - running[:, :-window], running[:, -1]
    # Each further window of a lag that is longer than the series holds all of it.
    return (product(sums, sums.T) + (lag + 1 - window) * np.outer(whole, whole)) / (lag + 1)
