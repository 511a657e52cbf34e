"""Robust locally weighted lines (Cleveland 1979), with the rules of ``?lowess``.

statsmodels' own is slower than R's, and returns a raw y where a neighbourhood is all ties.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from broomish.core import limits
from broomish.core.arrays import Array

_FLAT = 1e-3  # R's outputs turn from a line to a mean where x varies by this share of its range
_BLOCK, _KEPT = 2**19, 2**24  # weights made at a time, and the most to keep between passes


class _Kernel(NamedTuple):
    """The tricube weights of a run of anchors, over the points that are near any of them."""

    anchors: Array
    near: slice
    weights: Array


def smooth(x: Array, y: Array, f: float, iterations: int, delta: float | None) -> Array:
    """The smooth at each x, which are in ascending order."""
    if len(x) < 2:
        return y
    n_near = max(2, int(min(f, 1) * len(x) + 1e-7))
    anchors = _anchors(x, 0.01 * (x[-1] - x[0]) if delta is None else delta)
    limits.NEIGHBOURS.check(len(anchors) * n_near, "lowess()")
    kept = list(_kernels(x, anchors, n_near)) if len(anchors) * len(x) < _KEPT else None
    robustness = np.ones(len(x))
    for _ in range(iterations + 1):
        heights = [_heights(x, y, robustness, own) for own in kept or _kernels(x, anchors, n_near)]
        line = np.interp(x, x[anchors], np.concatenate(heights))
        errors = np.abs(y - line)
        # Once most points are fitted exactly, further weights would be only noise.
        if (typical := np.median(errors)) <= max(1e-7 * errors.mean(), 1e-14 * np.abs(y).mean()):
            break
        robustness = np.maximum(1 - (errors / (6 * typical)) ** 2, 0) ** 2
    return line


def _anchors(x: Array, delta: float) -> Array:
    """Where lines are fitted: at the furthest point within `delta` of the last, or the next one."""
    distinct, first = np.unique(x, return_index=True)
    reach = np.searchsorted(distinct, distinct + delta, "right") - 1
    chosen = [0]
    while chosen[-1] < len(distinct) - 1:
        chosen.append(max(int(reach[chosen[-1]]), chosen[-1] + 1))
    return first[chosen]


def _kernels(x: Array, anchors: Array, n_near: int) -> Iterator[_Kernel]:
    at = x[anchors]
    left = np.searchsorted((x[:-n_near] + x[n_near:]) / 2, at)
    radii = np.maximum(at - x[left], x[left + n_near - 1] - at)
    step = min(max(_BLOCK // n_near, 1), 256)
    for start in range(0, len(at), step):
        own = slice(start, start + step)
        ends = (at[own] - radii[own]).min(), (at[own] + radii[own]).max()
        near = slice(np.searchsorted(x, ends[0]), np.searchsorted(x, ends[1], "right"))
        weights = np.empty((len(at[own]), near.stop - near.start))
        for rows in np.array_split(
            np.arange(len(weights)), 16 * weights.size // _BLOCK + 1
        ):  # in cache
            weights[rows] = _tricube(np.abs(x[near] - at[own][rows, None]), radii[own][rows, None])
        yield _Kernel(anchors[own], near, weights)


def _tricube(distances: Array, radii: Array) -> Array:
    """Among nothing but ties the radius is 0, and they all have full weight."""
    radii = np.maximum(radii, 1e-300)
    shares = np.minimum(distances, radii) / radii
    roots = 1 - shares * shares * shares
    return np.asarray(roots * roots * roots)


@np.errstate(all="ignore")
def _heights(x: Array, y: Array, robustness: Array, kernel: _Kernel) -> Array:
    anchors, near, weights = kernel
    centre, unit = x[anchors[len(anchors) // 2]], (x[-1] - x[0]) or 1
    u, v, w = (x[near] - centre) / unit, y[near], robustness[near]
    total, *sums = np.array([w, w * u, w * v, w * u * u, w * u * v]) @ weights.T
    mean_u, mean_v, square, product = sums / total
    variance = square - mean_u**2
    slope = np.where(variance > _FLAT**2, (product - mean_u * mean_v) / variance, 0)
    heights = mean_v + slope * ((x[anchors] - centre) / unit - mean_u)
    return np.where(total > 0, heights, y[anchors])
