"""Draws from R's distributions, by the published methods that its help pages cite.

Where a paper works round a probability only to save time, the probability itself is used.
Each function takes valid parameters, one for each draw.
"""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import special

from broomish.core.arrays import Array, spread
from broomish.probability.stream import Stream

Uniforms = Iterator[float]

_FINE = 2**27  # inversion refines one uniform value by a second, from this many steps
_LN2 = math.log(2)
_LN2_SERIES = list(itertools.accumulate(_LN2**k / math.factorial(k) for k in range(1, 17)))


def normals(stream: Stream, n: int) -> Array:
    values = np.empty(n)
    for start in range(0, n, 2**15):  # a block at a time stays in cache
        block = values[start : start + 2**15]
        block[:] = _normal(*stream.take(2 * len(block)).reshape(-1, 2).T)
    return values


def _normal(coarse: Any, fine: Any) -> Any:
    return special.ndtri((np.floor(coarse * _FINE) + fine) / _FINE)


def exponentials(stream: Stream, n: int) -> Array:
    uniforms = stream.one_by_one()
    return np.fromiter((_exponential(uniforms) for _ in range(n)), float, n)


def _exponential(uniforms: Uniforms) -> float:
    """Algorithm SA of Ahrens and Dieter (1972)."""
    fraction, exponent = math.frexp(next(uniforms))
    if fraction == 0.5:
        fraction, exponent = 1, exponent - 1
    whole, rest = -exponent * _LN2, 2 * fraction - 1
    if rest <= _LN2:
        return whole + rest
    return whole + _LN2 * min(itertools.islice(uniforms, bisect.bisect_left(_LN2_SERIES, rest) + 1))


def binomials(stream: Stream, size: Array, prob: Array) -> Array:
    """The rarer outcome is counted: by inversion if under 30 are expected."""
    rare = np.minimum(prob, 1 - prob)

    def inverted(uniforms: Array, n: Array, p: Array) -> Array:
        return _invert(uniforms, (1 - p) ** n, lambda k, i: (n[i] - k + 1) / k * p[i] / (1 - p[i]))

    counts = _by_method(stream, size * rare, 30, inverted, _large_binomials, size, rare)
    return np.where(prob > 0.5, size.astype(np.int64) - counts, counts)


def poissons(stream: Stream, mean: Array) -> Array:
    def inverted(uniforms: Array, mu: Array) -> Array:
        return _invert(uniforms, np.exp(-mu), lambda k, i: mu[i] / k)

    return _by_method(stream, mean, 10, inverted, _large_poissons, mean)


def _by_method(
    stream: Stream,
    means: Array,
    cutoff: float,
    inverted: Callable[..., Array],
    rejected: Callable[..., Any],
    *parameters: Array,
) -> Array:
    """A mean of 0 takes no uniform value, one under `cutoff` takes one, and the rest several.

    The last kind are drawn in runs that share their parameters.
    """
    is_small, is_large = (means > 0) & (means < cutoff), means >= cutoff
    repeats = np.logical_and.reduce([own[1:] == own[:-1] for own in parameters])
    starts = np.flatnonzero(is_large & np.append(True, ~repeats)[: len(means)])
    ends = np.flatnonzero(is_large & np.append(~repeats, True)[: len(means)]) + 1
    counts, uniforms = np.zeros(len(means), dtype=np.int64), []
    *gaps, rest = np.diff(is_small.cumsum()[starts], prepend=0, append=is_small.sum()).tolist()
    for start, end, gap in zip(starts.tolist(), ends.tolist(), gaps):
        uniforms.append(stream.take(gap))
        counts[start:end] = rejected(stream, end - start, *(own.item(start) for own in parameters))
    taken = np.concatenate([*uniforms, stream.take(rest)])
    counts[is_small] = inverted(taken, *(own[is_small] for own in parameters))
    return counts


def _invert(uniforms: Array, chances: Array, ratio: Callable[[int, Array], Array]) -> Array:
    """The first count whose cumulative chance reaches each value, from the `chances` of 0."""
    counts, open_, k = np.zeros(len(uniforms), dtype=np.int64), np.arange(len(uniforms)), 0
    while len(open_):
        uniforms, k = uniforms - chances, k + 1
        further = np.flatnonzero((uniforms > 0) & (chances > 0))
        open_, uniforms = open_[further], uniforms[further]
        chances = chances[further] * ratio(k, open_)
        counts[open_] = k
    return counts


def _large_binomials(stream: Stream, count: int, n: float, p: float) -> Array:
    """Algorithm BTPE of Kachitvichyanukul and Schmeiser (1988), in which a trial takes two values.

    The envelope is a triangle, a parallelogram on each of its sides, and two exponential tails.
    """
    q, peak = 1 - p, (n + 1) * p
    mode, half = math.floor(peak), math.floor(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    centre = mode + 0.5
    left, right, height = centre - half, centre + half, 0.134 + 20.5 / (15.3 + mode)
    slopes = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = (a * (1 + a / 2) for a in slopes)
    body = half * (1 + 2 * height)
    with_left = body + height / left_rate

    drawn = []
    while count:
        u, v = stream.take(2 * min(count, 2**14)).reshape(-1, 2).T
        u = u * (with_left + height / right_rate)
        part, side = np.searchsorted([half, body, with_left], u), left + (u - half) / height
        tails = left + np.log(v) / left_rate, right - np.log(v) / right_rate
        k = np.trunc(np.choose(part, [centre - half * v + u, side, *tails]))
        tails = v * (u - body) * left_rate, v * (u - with_left) * right_rate
        heights = np.choose(part, [0, v * height + 1 - np.abs(centre - side) / half, *tails])
        is_under = heights <= np.exp(_log_ratio(k, mode, n, p))
        drawn.append(k[(k >= 0) & (k <= n) & is_under])
        count -= len(drawn[-1])
    return np.concatenate(drawn)


@np.errstate(all="ignore")
def _log_ratio(k: Array, mode: int, n: float, p: float) -> Array:
    """Of the binomial chance of k to that of the mode, as BTPE takes it."""
    ways = [special.gammaln(j + 1) + special.gammaln(n - j + 1) for j in (mode, k)]
    exact = (k - mode) * math.log(p / (1 - p)) + ways[0] - ways[1]
    # Far from the mode, the paper adds two of Stirling's corrections that it should subtract.
    gap, variance = np.abs(k - mode), n * p * (1 - p)
    printed = exact + (1 / (k + 1) + 1 / (n - k + 1)) / 6
    slack = gap / variance * ((gap * (gap / 3 + 0.625) + 1 / 6) / variance + 0.5)
    bounded = np.minimum(printed, slack - gap**2 / (2 * variance))
    return np.where((gap > 20) & (gap < variance / 2 - 1), bounded, exact)


def _large_poissons(stream: Stream, count: int, mu: float) -> list[int]:
    uniforms = stream.one_by_one()
    return [_large_poisson(uniforms, mu) for _ in range(count)]


def _large_poisson(uniforms: Uniforms, mu: float) -> int:
    """Algorithm PD of Ahrens and Dieter (1982): a normal value, or else one from a Laplace hat."""
    sd = math.sqrt(mu)

    def chance(k: int) -> float:
        return math.exp(k * math.log(mu) - mu - math.lgamma(k + 1))

    def normal_chance(k: int) -> float:
        """From k to k + 1, by a series in Hermite's polynomials."""
        z2, b = ((k + 0.5 - mu) / sd) ** 2, 1 / (24 * mu)
        series = 1 + b * (z2 - 1) + 0.3 * b**2 * (z2**2 - 6 * z2 + 3)
        series += 0.3 * b**3 / 7 * (z2**3 - 15 * z2**2 + 45 * z2 - 15)
        return series * math.exp(-z2 / 2) / (sd * math.sqrt(2 * math.pi))

    k = math.floor(mu + sd * _normal(next(uniforms), next(uniforms)))
    if k >= math.floor(mu - 1.1484):
        return k
    if k >= 0 and (1 - next(uniforms)) * normal_chance(k) <= chance(k):
        return k
    while True:
        e, u = _exponential(uniforms), 2 * next(uniforms) - 1
        if (t := 1.8 + math.copysign(e, u)) > -0.6744:
            k = math.floor(mu + sd * t)
            if 0.1069 / mu * abs(u) <= (chance(k) - normal_chance(k)) * math.exp(e):
                return k


def normal_responses(stream: Stream, means: Array, sd: float, weights: Array | None) -> Array:
    """A row of no weight has no variance that is known, and takes nothing from the stream."""
    rows = np.arange(len(means)) if weights is None else np.flatnonzero(weights)
    errors = sd * normals(stream, len(rows)) / (1 if weights is None else np.sqrt(weights[rows]))
    return np.asarray(means + spread(errors, rows, len(means)))
