"""`set_seed`, and the functions that then give R's own random draws."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy
from scipy import linalg

from broomish.core import limits
from broomish.core.arrays import Array, members_of, spread
from broomish.core.checks import public
from broomish.core.errors import BroomishError, shown
from broomish.inputs.convert import as_series, from_python, is_value, measurements
from broomish.inputs.frames import as_frame, is_table
from broomish.inputs.misreads import no_column
from broomish.inputs.variable import CallerVariable, own_labels
from broomish.inputs.vector import Vector
from broomish.probability.sampling import sample_positions
from broomish.probability.stream import Stream, drawing, restart
from broomish.probability.variates import binomials, exponentials, normals, poissons

_LARGEST_COUNT = 10**7  # past which R's rounding, rather than the method, decides some draws


@public
def set_seed(seed: int | None) -> None:
    """Start the stream of random numbers where R starts it. R: ``set.seed``.

    NumPy's own generators are not affected. None starts it afresh, at random.

    Examples
    --------
    >>> br.set_seed(1)
    >>> br.runif(2).round(7)
    array([0.2655087, 0.3721239])
    """
    restart(seed)


@public
def sample(x: Any, size: float | None = None, replace: bool = False, prob: Any = None) -> Any:
    """Draw values at random. R: ``sample``.

    Parameters
    ----------
    x : int or vector
        A number n stands for 1 to n. For rows of a frame, use ``d.iloc[sample(len(d)) - 1]``.
    size : int, optional
        All of them by default, which shuffles them.
    replace : bool
    prob : vector, optional
        A weight for each value.

    Returns
    -------
    array or Categorical
        With no index, so that pandas does not put a shuffled column back in order.

    Examples
    --------
    >>> br.set_seed(1)
    >>> br.sample(10, 3)
    array([9, 4, 7])
    """
    if is_table(x) or not is_value(x) or getattr(x, "ndim", 1) > 1:
        raise BroomishError("sample() takes a number or a vector. For rows use slice_sample().")
    values = as_series(x) if pd.api.types.is_list_like(x) else None
    n = _count("x", x) if values is None else len(values)
    weights = None if prob is None else weights_for(prob, x)
    with drawing() as stream:
        positions = sample_positions(
            stream, n, n if size is None else _count("size", size), replace, weights
        )
    if values is None:
        return positions + 1
    drawn = values.iloc[positions]
    return (
        drawn.array if isinstance(drawn.dtype, pd.CategoricalDtype) else drawn.to_numpy(copy=True)
    )


@public
def slice_sample(
    data: Any,
    *,
    n: float | None = None,
    prop: float | None = None,
    by: str | Sequence[str] | None = None,
    weight_by: Any = None,
    replace: bool = False,
) -> pd.DataFrame:
    """Draw rows at random, with their labels. R: ``dplyr::slice_sample``.

    Parameters
    ----------
    data : DataFrame or grouped DataFrame
    n, prop : number, optional
        How many rows of each group, or what share. One row by default, and without `replace` no
        more than there are.
    by : str or list of str, optional
        Columns to group by, in order of appearance. ``groupby`` sorts, as ``group_by`` does.
    weight_by : str or vector, optional
    replace : bool

    Examples
    --------
    >>> br.set_seed(1)
    >>> list(br.slice_sample(mtcars, n=2).index)
    ['Pontiac Firebird', 'Hornet 4 Drive']
    """
    if n is not None and prop is not None:
        raise BroomishError("Give n or prop, not both.")
    frame, groups = row_groups(data, by)
    if isinstance(weight_by, str) and weight_by not in frame:
        raise no_column(weight_by, frame)
    given = frame[weight_by] if isinstance(weight_by, str) else weight_by
    weights = None if given is None else weights_for(given, frame)
    drawn = [np.empty(0, dtype=int)]
    with drawing() as stream:
        for rows in groups:
            size = (
                _count("n", 1 if n is None else n)
                if prop is None
                else _count("prop", prop * len(rows))
            )
            size = size if replace else min(size, len(rows))
            own = None if weights is None else weights[rows]
            drawn.append(rows[sample_positions(stream, len(rows), size, replace, own)])
    return frame.take(np.concatenate(drawn))


def row_groups(data: Any, by: str | Sequence[str] | None) -> tuple[pd.DataFrame, list[Array]]:
    """The frame, and the positions of each group's rows, in dplyr's order of the groups."""
    if isinstance(data, DataFrameGroupBy):
        if by is not None:
            raise BroomishError("The data is already grouped. Leave by out.")
        frame, codes = data.obj, data.ngroup()
        codes = codes.fillna(data.ngroups)  # dplyr keeps missing values as a last group
    elif by is None:
        frame = as_frame(data)
        return frame, [np.arange(len(frame))]
    else:
        frame, names = as_frame(data), [by] if isinstance(by, str) else list(by)
        for name in names or [""]:
            if name not in frame:
                raise no_column(name, frame)
        codes = frame.groupby(names, sort=False, dropna=False, observed=True).ngroup()
    return frame, members_of(codes.to_numpy())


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
    means, n = measurements(mu, "mu"), _count("n", n)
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


def _count(option: str, value: Any) -> int:
    """As in R, the 156.8 of ``0.4 * 392`` is 156."""
    if isinstance(value, bool) or not (
        isinstance(value, int | float | np.integer | np.floating) and 0 <= value < 2**52
    ):
        raise BroomishError(f"{option}={shown(value)} must be a number, 0 or more.")
    return math.floor(value)


def weights_for(prob: Any, beside: Any) -> Array:
    """A Series is aligned with the values that it weighs."""
    labels = beside.index if isinstance(beside, pd.DataFrame) else own_labels(beside)
    weights = CallerVariable(Vector(measurements(prob, "prob")), own_labels(prob))
    aligned = weights.aligned(labels, "prob").values
    _require(
        labels is None or len(aligned) == len(labels), "There must be one weight for each value"
    )
    return aligned


def _parameters(n: float, **given: Any) -> list[Array]:
    """Each with one value for each of the n draws."""
    limits.HELD.check(n := _count("n", n), "The sample")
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
