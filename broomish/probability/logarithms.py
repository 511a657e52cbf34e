"""Logarithms of the gamma and beta densities and tails.

SciPy's tails underflow before their logarithm is taken, and its log densities lose a digit for
each tenfold rise in the parameters.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from broomish.core.arrays import Array

_LARGE = 1000
_DEPTH = 60  # the fractions converge in a few terms this far from the mean


def mend(values: Any, where: Any, function: Callable[..., Any], *arguments: Any) -> Array:
    """`values`, but for `function(*arguments)` in some places, on which alone it is computed."""
    if not np.any(where):
        return np.asarray(values)
    values, where, *whole = np.broadcast_arrays(values, where, *arguments)
    mended = np.array(values, dtype=float)
    mended[where] = function(*(argument[where] for argument in whole))
    return mended


def log_poisson(k: Array, mean: Array) -> Array:
    """The log of ``mean**k * exp(-mean) / k!``, for any real k above -1."""
    direct = special.xlogy(k, mean) - mean - special.gammaln(k + 1)
    logs = mend(direct, (k > _LARGE) & (mean > k / 2), _saddle_point, k, mean)
    return np.where(np.isinf(mean), -np.inf, logs)


def _saddle_point(k: Array, mean: Array) -> Array:
    """Stirling's series, arranged so that nothing large cancels (Loader 2000)."""
    excess = (mean - k) / k
    stirling = np.log(2 * np.pi * k) / 2 + (1 - 1 / (30 * k * k)) / (12 * k)
    return k * (np.log1p(excess) - excess) - stirling


def log_binomial(hits: Array, misses: Array, p: Array, q: Array) -> Array:
    """The log of a binomial probability, as two Poisson counts given their total. `q` is 1 - p."""
    n = hits + misses
    return log_poisson(hits, n * p) + log_poisson(misses, n * q) - log_poisson(n, n)


def log_beta_kernel(x: Array, y: Array, a: Array, b: Array) -> Array:
    """The log of ``x**a * y**b / B(a, b)``, where `y` is 1 - x."""
    return log_binomial(a, b, x, y) + np.log(a / (a + b) * b)


def far_gamma_tail(x: Array, a: Array, upper: bool) -> Array:
    """The log of a tail that is too small for a double (DLMF 8.9.1, and Legendre's fraction)."""
    rest: Any = 0
    for m in range(_DEPTH, 0, -1):
        if upper:
            rest = m * (a - m) / (x + 2 * m + 1 - a + rest)
        else:
            rest = -(a + m - 1) * x / (a + 2 * m - 1 + m * x / (a + 2 * m + rest))
    fraction = np.where(np.isinf(x), 1, (x + 1 - a if upper else a) + rest)
    return log_poisson(a, x) + np.log(a) - np.log(fraction)


def far_beta_tail(x: Array, y: Array, a: Array, b: Array) -> Array:
    """The same for the beta's lower tail, where `y` is 1 - x (DLMF 8.17.22)."""
    rest: Any = 0
    for m in range(_DEPTH, -1, -1):
        even = (m + 1) * (b - m - 1) * x / (a + 2 * m + 1) / (a + 2 * m + 2)
        odd = -(a + m) / (a + 2 * m) * (a + b + m) / (a + 2 * m + 1) * x
        rest = odd / (1 + even / (1 + rest))
    return log_beta_kernel(x, y, a, b) - np.log(a) - np.log1p(rest)
