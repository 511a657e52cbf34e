"""The studentized range: the range of k normal values, over an independent estimate of their sd.

SciPy's ``studentized_range`` takes some 10 ms for each value, and loses the far upper tail. Here
both of its integrals are sums over even grids, which converge very fast for smooth bell shapes.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import interpolate, optimize, special

from broomish.core.arrays import Array

_LOG_RANGES = np.arange(-10, 3.9, 0.02)  # beyond these, a range's upper tail is under 1e-260
_NEGLIGIBLE = 60  # the fall in log density at which the grid of scales ends


def range_tail(q: ArrayLike, nmeans: ArrayLike, df: ArrayLike, upper: bool) -> Array:
    """The chance of a value above, or else at most, `q`. NaN for under 2 means or 1 df."""
    q, nmeans, df = np.broadcast_arrays(*(np.asarray(v, float) for v in (q, nmeans, df)))
    tails = np.full(q.shape, np.nan)
    valid = (nmeans >= 2) & np.isfinite(nmeans) & (df >= 1) & ~np.isnan(q)
    for k, own_df in set(zip(nmeans[valid].tolist(), df[valid].tolist())):
        same = valid & (nmeans == k) & (df == own_df)
        tails[same] = _tail(q[same], k, own_df, upper)
    return tails


def range_quantile(p: ArrayLike, nmeans: ArrayLike, df: ArrayLike, upper: bool) -> Array:
    """The inverse of `range_tail`."""
    return np.asarray(np.vectorize(_quantile, [float])(p, nmeans, df, upper))


@functools.lru_cache(maxsize=256)
def _quantile(p: float, k: float, df: float, upper: bool) -> float:
    if not (0 <= p <= 1 and 2 <= k < math.inf and df >= 1):
        return math.nan
    if p > 0.5:
        p, upper = 1 - p, not upper
    if p == 0:
        return math.inf if upper else 0.0

    def gap(log_q: float) -> float:
        (tail,) = _tail(np.exp([log_q]), k, df, upper)
        return math.log(max(tail, 5e-324) / p)

    # Most quantiles lie in the first bracket, which takes a third of the steps.
    ends = (0, 2.5) if gap(0) * gap(2.5) < 0 else (-350, 350)
    if gap(ends[0]) * gap(ends[1]) > 0:
        return math.inf if upper else 0.0
    return math.exp(optimize.brentq(gap, *ends, xtol=1e-12))


@np.errstate(divide="ignore", over="ignore")
def _tail(q: Array, k: float, df: float, upper: bool) -> Array:
    """The range's own tail at q times s, averaged over the estimate s."""
    log_odds, (offsets, total) = _range_log_odds(k), _log_scales(k, df)
    tails = np.empty(len(q))
    for start in range(0, len(q), step := max(1, 2**16 // len(offsets))):
        own = np.clip(q[start : start + step, None], 1e-300, 1e153)
        # A large q is exceeded mostly when s is small, so the grid moves there.
        t = offsets - (np.log1p(own**2 / (2 * df)) / 2 if upper else 0)
        chances = special.expit(log_odds(np.log(own) + t) * (-1 if upper else 1))
        tails[start : start + step] = np.sum(chances * _density(t, df), axis=1) / total
    return np.where(q <= 0, upper, np.where(np.isinf(q), not upper, np.minimum(tails, 1)))


def _density(t: Array, df: float) -> Array:
    """Of t, the log of the estimate over the true sd, up to a constant."""
    return np.ones_like(t) if math.isinf(df) else np.exp(df * (t - np.expm1(2 * t) / 2))


@functools.lru_cache(maxsize=256)
def _log_scales(k: float, df: float) -> tuple[Array, float]:
    """A grid of t that resolves both its density and the range's, and that density's sum."""
    if math.isinf(df):
        return np.zeros(1), 1.0
    step, reach = min(0.35 / math.sqrt(df), 0.25 / (1 + math.log(k))), _NEGLIGIBLE / df
    t = np.arange(-reach - math.sqrt(reach), math.log1p(2 * math.sqrt(reach)), step)
    return t, float(_density(t, df).sum())


@functools.lru_cache(maxsize=64)
@np.errstate(divide="ignore")
def _range_log_odds(k: float) -> Callable[[Array], Array]:
    """The log odds that the range of k standard normal values is at most w, given log w."""
    w, step = np.exp(_LOG_RANGES)[:, None], min(0.2, 0.7 / math.sqrt(k))
    top = w / 2 + np.arange(-8, 9, step)  # the largest value
    below = special.log_ndtr(top)
    log_weights = math.log(k * step / math.sqrt(2 * math.pi)) - top**2 / 2 + (k - 1) * below
    # The log chance that all the others, being below the largest, are within w of it.
    within = (k - 1) * _log_complement(special.log_ndtr(top - w) - below)
    lower, upper = (
        special.logsumexp(log_weights + own, axis=1) for own in (within, _log_complement(within))
    )
    lower = np.where(upper < -1, _log_complement(np.minimum(upper, 0)), lower)
    spline = interpolate.make_interp_spline(_LOG_RANGES, lower - upper, k=7)
    pieces, first, last = interpolate.PPoly.from_spline(spline), *_LOG_RANGES[[0, -1]]

    def log_odds(log_w: Array) -> Array:
        inside = pieces(np.clip(log_w, first, last)) + (k - 1) * np.minimum(log_w - first, 0)
        return np.where(log_w > last, np.inf, inside)

    return log_odds


def _log_complement(log_p: Array) -> Array:
    """log(1 - p), from whichever form keeps the digits."""
    return np.where(log_p < -1, np.log1p(-np.exp(log_p)), np.log(-np.expm1(np.minimum(log_p, 0))))
