"""Finds theta together with the coefficients, starting from the Poisson fit."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from broomish.core.arrays import Array, or_ones
from broomish.linalg.matrix import Dense
from broomish.models.glm.irls import IRLS, Point
from broomish.models.optimize import maximize, unit_columns

_LEAST_GAIN = 1e-9  # in log-likelihood for each unit of mean weight; less is rounding noise


class ThetaFit(NamedTuple):
    theta: float  # infinite if no negative binomial fits better than the Poisson
    std_error: float  # with the means taken as known, as in R
    linear: Array
    converged: bool


def count_model(irls: IRLS, y: Any, x: Any, offset: Array | None) -> Any:
    """statsmodels' model of the rows that carry weight, which `y` and `x` must have."""
    from broomish.models.glm.nb.likelihood import WeightedNegativeBinomial

    weights = _weights(irls)
    rows, offset = weights > 0, np.zeros(len(weights)) if offset is None else offset
    return WeightedNegativeBinomial(y, x, offset[rows], weights[rows], irls.family.link)


def _weights(irls: IRLS) -> Array:
    y, weights, _ = irls.outcome
    return or_ones(weights, len(y))


@np.errstate(all="ignore")
def fit_theta(poisson: IRLS, x: Dense, start: Point, guess: float | None) -> ThetaFit:
    """`start` is the Poisson fit to the columns `x`, and `guess` a theta to try first."""
    y, weights, family = poisson.outcome.y, _weights(poisson), poisson.family
    rows = weights > 0
    z = unit_columns(x, weights, poisson.tolerance)[1] @ x.columns
    if family.has_units:
        z *= np.average(start.eta, weights=weights)
    # The Poisson fit is the offset, so the coefficients are moves away from it.
    model, still = count_model(poisson, y[rows], z[:, rows].T, start.eta), np.zeros(len(z))
    squared_variation = np.average((y / start.mu - 1) ** 2, weights=weights)
    alphas = [np.clip(squared_variation, 1e-6, 100), *([1 / guess] if guess else [])]
    first = max((np.append(still, alpha) for alpha in alphas), key=model.loglike)
    maximum = maximize(model, first, weights.mean())

    alpha, linear = maximum.params[-1], start.eta + maximum.params[:-1] @ z
    # Under separation the search also gains on the Poisson by going further, so look there too.
    least_deviance = min(start.deviance, poisson.at(linear).deviance)
    at_limit = family.log_likelihood(y, start.mu, weights, None, least_deviance)
    if not maximum.value > at_limit + _LEAST_GAIN * weights.mean():
        return ThetaFit(math.inf, math.nan, start.eta, True)
    std_error = 1 / np.sqrt(-model.hessian(maximum.params)[-1, -1]) / alpha**2
    return ThetaFit(float(1 / alpha), float(std_error), linear, maximum.converged)
