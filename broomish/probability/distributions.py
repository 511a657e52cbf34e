"""R's density, distribution and quantile functions, over SciPy's special functions.

Each takes a number, an array or a Series, and returns the same.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from broomish.core.checks import public
from broomish.core.errors import BroomishError, warn


def _vectorised(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compute on plain doubles, and give the result the form of the first argument."""

    def doubles(value: Any) -> Any:
        try:
            return np.asarray(value, dtype=float)
        except (TypeError, ValueError):
            raise BroomishError(f"{function.__name__}() takes numbers, not {value!r}.") from None

    @functools.wraps(function)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        first = next(iter((*args, *kwargs.values())), None)
        args, kwargs = tuple(map(doubles, args)), {k: doubles(v) for k, v in kwargs.items()}
        shapes = [value.shape for value in (*args, *kwargs.values())]
        try:
            np.broadcast_shapes(*shapes)
        except ValueError:
            raise BroomishError(
                f"The arguments of {function.__name__}() have the shapes {shapes}. Give each one "
                "value, or as many as the others."
            ) from None
        with np.errstate(all="ignore"):
            values = function(*args, **kwargs)
            made_nan = np.isnan(values)
            if made_nan.any() and (made_nan & ~np.isnan(sum((*args, *kwargs.values())))).any():
                warn("NaNs produced: a probability is outside 0 to 1, or a parameter not positive.")
        if isinstance(first, pd.Series) and np.shape(values) == first.shape:
            return pd.Series(values, first.index.view(), name=first.name, copy=False)
        return values if np.ndim(values) else float(values)

    return public(wrapped)


def lower_t_quantile(p: Any, df: Any) -> Any:
    """SciPy's quantile, and a Newton step: older versions are good to only nine digits."""
    t = special.stdtrit(df, p)
    return t - (special.stdtr(df, t) - p) / _t_density(t, df)


def _t_density(x: Any, df: Any) -> Any:
    nu = np.minimum(df, 1e100)
    log_kernel = -(nu + 1) / 2 * np.log1p(x * x / nu)
    return np.exp(log_kernel) * special.poch(nu / 2, 0.5) / np.sqrt(nu * np.pi)


def _positive(parameter: Any) -> Any:
    return np.where(parameter > 0, parameter, np.nan)


def _sign(lower_tail: bool) -> int:
    return 1 if lower_tail else -1


@_vectorised
def dnorm(x: Any, mean: Any = 0, sd: Any = 1) -> Any:
    """The normal density. R: ``dnorm``.

    Examples
    --------
    >>> round(br.dnorm(0), 4)
    0.3989
    """
    z = (x - mean) / _positive(sd)
    return np.exp(-z * z / 2) / np.sqrt(2 * np.pi) / sd


@_vectorised
def pnorm(q: Any, mean: Any = 0, sd: Any = 1, lower_tail: bool = True) -> Any:
    """The normal distribution function. R: ``pnorm``.

    Examples
    --------
    >>> round(br.pnorm(1.96, lower_tail=False), 4)
    0.025
    """
    z = (q - mean) / _positive(sd)
    return special.ndtr(_sign(lower_tail) * z)


@_vectorised
def qnorm(p: Any, mean: Any = 0, sd: Any = 1, lower_tail: bool = True) -> Any:
    """The normal quantile. R: ``qnorm``.

    Examples
    --------
    >>> round(br.qnorm(0.975), 4)
    1.96
    """
    return _sign(lower_tail) * special.ndtri(p) * _positive(sd) + mean


@_vectorised
def dt(x: Any, df: Any) -> Any:
    """The density of Student's t. R: ``dt``.

    Examples
    --------
    >>> round(br.dt(0, 5), 4)
    0.3796
    """
    return _t_density(x, _positive(df))


@_vectorised
def pt(q: Any, df: Any, *, lower_tail: bool = True) -> Any:
    """The distribution function of Student's t. R: ``pt``.

    Examples
    --------
    >>> round(2 * br.pt(2.188, 96, lower_tail=False), 4)
    0.0311
    """
    return special.stdtr(df, _sign(lower_tail) * q)


@_vectorised
def qt(p: Any, df: Any, *, lower_tail: bool = True) -> Any:
    """The quantile of Student's t. R: ``qt``.

    Examples
    --------
    >>> round(br.qt(0.975, 30), 4)
    2.0423
    """
    side, tail = np.sign(p - 0.5), np.minimum(p, 1 - p)
    size = np.where(tail == 0, np.inf, -lower_t_quantile(tail, df))
    return _sign(lower_tail) * side * size + 0.0  # never -0.0


@_vectorised
def df(x: Any, df1: Any, df2: Any) -> Any:
    """The density of F. R: ``df``.

    Examples
    --------
    >>> round(br.df(1, 2, 10), 4)
    0.3349
    """
    a, b, at = _positive(df1) / 2, _positive(df2) / 2, np.maximum(x, 0)
    log_kernel = special.xlogy(a - 1, at) - (a + b) * np.log1p(a / b * at)
    density = np.exp(log_kernel + a * np.log(a / b) - special.betaln(a, b))
    return _zero_below_zero(density, x)


@_vectorised
def pf(q: Any, df1: Any, df2: Any, *, lower_tail: bool = True) -> Any:
    """The distribution function of F. R: ``pf``.

    Examples
    --------
    >>> round(br.pf(4.1, 2, 10, lower_tail=False), 4)
    0.0501
    """
    tail = special.fdtr if lower_tail else special.fdtrc
    return tail(df1, df2, np.maximum(q, 0))


@_vectorised
def qf(p: Any, df1: Any, df2: Any, *, lower_tail: bool = True) -> Any:
    """The quantile of F. R: ``qf``.

    Examples
    --------
    >>> round(br.qf(0.95, 2, 10), 4)
    4.1028
    """
    a, b = df1 / 2, df2 / 2
    # A beta quantile and its complement, each from its own side, keep both tails accurate.
    near, far = (special.betaincinv, special.betainccinv)[:: _sign(lower_tail)]
    return near(a, b, p) / far(b, a, p) * b / a


@_vectorised
def dchisq(x: Any, df: Any) -> Any:
    """The chi-squared density. R: ``dchisq``.

    Examples
    --------
    >>> round(br.dchisq(1, 3), 4)
    0.242
    """
    a, at = _positive(df) / 2, np.maximum(x, 0) / 2
    density = np.exp(special.xlogy(a - 1, at) - at - special.gammaln(a)) / 2
    return _zero_below_zero(density, x)


@_vectorised
def pchisq(q: Any, df: Any, *, lower_tail: bool = True) -> Any:
    """The chi-squared distribution function. R: ``pchisq``.

    Examples
    --------
    >>> round(br.pchisq(3.84, 1, lower_tail=False), 4)
    0.05
    """
    tail = special.chdtr if lower_tail else special.chdtrc
    return tail(df, np.maximum(q, 0))


@_vectorised
def qchisq(p: Any, df: Any, *, lower_tail: bool = True) -> Any:
    """The chi-squared quantile. R: ``qchisq``.

    Examples
    --------
    >>> round(br.qchisq(0.95, 1), 4)
    3.8415
    """
    inverse = special.gammaincinv if lower_tail else special.gammainccinv
    return 2 * inverse(df / 2, p)


def _zero_below_zero(density: Any, x: Any) -> Any:
    return np.where(x < 0, 0, density)
