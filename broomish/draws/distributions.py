"""Draws from distributions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from broomish.core import limits
from broomish.core.arrays import Array, spread
from broomish.core.checks import public, read_count
from broomish.core.errors import BroomishError
from broomish.inputs.convert import from_python, measurements
from broomish.inputs.variable import CallerVariable, own_labels
from broomish.inputs.vector import Vector
from broomish.probability.stream import Stream, drawing
from broomish.probability.variates import binomials, exponentials, normals, poissons

_LARGEST_COUNT = 10**7  # past which R's rounding, rather than the method, decides some draws


@public
def runif(n: float, min: Any = 0, max: Any = 1) -> Array:
    """Uniform draws. As in the others, a parameter may be a vector. R: ``runif``.

    Examples
    --------
    >>> br.set_seed(1)
    >>> br.runif(2, 0, 10).round(3)
    array([2.655, 3.721])
    """
    low, high = _parameters(n, min=min, max=max)
    _require(low <= high, "min must not be above max")
    return _spread_by(high - low, Stream.take) + low


@public
def rnorm(n: float, mean: Any = 0, sd: Any = 1) -> Array:
    """Normal draws. R: ``rnorm``.

    Examples
    --------
    >>> br.set_seed(1)
    >>> br.rnorm(2).round(7)
    array([-0.6264538,  0.1836433])
    """
    mean, sd = _parameters(n, mean=mean, sd=sd)
    _require(sd >= 0, "sd must be 0 or more")
    return _spread_by(sd, normals) + mean


@public
def rexp(n: float, rate: Any = 1) -> Array:
    """Exponential draws. R: ``rexp``.

    Examples
    --------
    >>> br.set_seed(1)
    >>> br.rexp(2).round(7)
    array([0.7551818, 1.1816428])
    """
    (rate,) = _parameters(n, rate=rate)
    _require(rate > 0, "rate must be positive")
    return _spread_by(1 / rate, exponentials)


@public
def rbinom(n: float, size: Any, prob: Any) -> Array:
    """Binomial draws. R: ``rbinom``.

    Examples
    --------
    >>> br.set_seed(1)
    >>> br.rbinom(4, 10, 0.5)
    array([4, 4, 5, 7])
    """
    size, prob = _parameters(n, size=size, prob=prob)
    _require((size >= 0) & (size % 1 == 0), "size must be a whole number, 0 or more")
    _require((prob >= 0) & (prob <= 1), "prob must be from 0 to 1")
    _require_reproducible(size, "size", "binomial(size, prob, n)")
    with drawing() as stream:
        return binomials(stream, size, prob)


@public
def rpois(n: float, lambda_: Any) -> Array:
    """Poisson draws. R: ``rpois``.

    Examples
    --------
    >>> br.set_seed(1)
    >>> br.rpois(4, 3)
    array([2, 2, 3, 5])
    """
    (mean,) = _parameters(n, lambda_=lambda_)
    _require(mean >= 0, "lambda_ must be 0 or more")
    _require_reproducible(mean, "lambda_", "poisson(lambda_, n)")
    with drawing() as stream:
        return poissons(stream, mean)


@public
def mvrnorm(n: float, mu: Any, Sigma: Any, tol: float = 1e-6, empirical: bool = False) -> Any:
    """Multivariate normal draws, one to a row. R: ``MASS::mvrnorm``.

    Parameters
    ----------
    n : int
    mu : vector
        A Series, or a frame as `Sigma`, names the columns of a frame.
    Sigma : matrix
    tol : float
        How far below 0, as a share of the largest, an eigenvalue of `Sigma` may be.
    empirical : bool
        Not supported.

    Examples
    --------
    >>> br.set_seed(1)
    >>> br.mvrnorm(2, [0, 0], [[1, 0.5], [0.5, 1]]).round(4)
    array([[-0.1247, -0.9603],
           [-0.6386,  0.9567]])
    """
    if empirical:
        raise BroomishError(
            "R's draws under empirical=True cannot be reproduced. For other draws use "
            "np.random.default_rng(seed).multivariate_normal(mu, Sigma, n), and whiten them."
        )
    if isinstance(mu, pd.Series) and isinstance(Sigma, pd.DataFrame):
        is_alike = mu.index.is_unique and set(mu.index) == set(Sigma.index) == set(Sigma)
        _require(is_alike, "mu and Sigma must have the same labels, or one of them none")
        Sigma = Sigma.loc[mu.index, mu.index]
    means, n = measurements(mu, "mu"), read_count("n", n)
    is_nested = isinstance(Sigma, list | tuple) and all(isinstance(r, list | tuple) for r in Sigma)
    covariance = from_python(pd.DataFrame(Sigma) if is_nested else Sigma, "Sigma")
    p = len(means)
    is_square = (
        not covariance.is_coded and covariance.values.size == p * p > 0 and len(covariance) == p
    )
    _require(
        is_square and covariance.is_finite(),
        f"Sigma must be {p} by {p} finite numbers, as mu has {p}",
    )
    matrix = covariance.values.reshape(p, p)
    _require(
        np.isfinite(means).all() and np.allclose(matrix, matrix.T, atol=0),
        "mu must be complete, and Sigma symmetric",
    )
    # The signs of the eigenvectors decide the draws, so this is the routine that ?eigen names.
    values, vectors = (own[..., ::-1] for own in linalg.eigh(matrix, driver="evr"))
    _require(values[-1] >= -tol * abs(values[0]), "Sigma must be positive definite")
    limits.HELD.check(n * p, "The sample")
    with drawing() as stream:
        draws = (
            means
            + ((vectors * np.sqrt(np.maximum(values, 0))) @ normals(stream, n * p).reshape(p, n)).T
        )
    names = (
        mu.index
        if isinstance(mu, pd.Series)
        else Sigma.index
        if isinstance(Sigma, pd.DataFrame)
        else None
    )
    if n == 1:
        return draws[0] if names is None else pd.Series(draws[0], names)
    return draws if names is None else pd.DataFrame(draws, columns=names)


def _parameters(n: float, **given: Any) -> list[Array]:
    """Each with one value for each of the n draws."""
    limits.HELD.check(n := read_count("n", n), "The sample")
    labels = next((own for own in map(own_labels, given.values()) if own is not None), None)
    parameters = []
    for name, value in given.items():
        own = CallerVariable(Vector(measurements(value, name)), own_labels(value))
        values = own.aligned(labels, name).values
        _require(len(values) and not np.isnan(values).any(), f"{name} must have no missing value")
        _require(
            n % len(values) == 0, f"The {len(values)} values of {name} must recycle evenly to n={n}"
        )
        parameters.append(np.broadcast_to(values, (n // len(values), len(values))).reshape(n))
    return parameters


def _spread_by(scales: Array, draw: Callable[[Stream, int], Array]) -> Array:
    """Standard draws times the `scales`. A scale of 0 takes nothing from the stream."""
    varies = scales > 0
    with drawing() as stream:
        standard = draw(stream, int(varies.sum()))
    return scales * (
        standard if len(standard) == len(scales) else spread(standard, varies, len(scales), 0)
    )


def _require(holds: Any, rule: str) -> None:
    if not np.all(holds):
        raise BroomishError(f"{rule}.")


def _require_reproducible(values: Array, name: str, instead: str) -> None:
    if values.max(initial=0) > _LARGEST_COUNT:
        raise BroomishError(
            f"R's draws cannot be reproduced where {name} is over {_LARGEST_COUNT:,}. For other "
            f"draws use np.random.default_rng(seed).{instead}."
        )
