"""The S-estimate that starts an MM fit: the coefficients whose residuals have least robust scale.

The method is that of Rousseeuw and Yohai (1984), as ``?lqs`` describes it. The number of subsets,
their use of the random stream and the stopping rules are read off R's outputs.
"""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.linalg.matrix import Dense, product
from broomish.linalg.qr import DEFAULT_TOL, QRFactor, factorize
from broomish.probability.sampling import by_rounding
from broomish.probability.stream import drawing

K0 = 1.548  # the bisquare's cut-off, for a breakdown point of one half
_MOST_ENUMERATED = 5_000
_MOST_STEPS = 10_000
_CACHED = 2**15  # numbers that stay in the processor's cache


class SEstimate(NamedTuple):
    residuals: Array
    scale: float


def s_estimate(x: Dense, y: Array, ordinary: QRFactor) -> SEstimate:
    """The best of many exact fits to p rows, refined by reweighting."""
    # Orthonormal columns make the test for a singular subset independent of the units.
    z = Dense(product(ordinary.whitening, x.columns))
    best = _best_candidate(z, y, _exact_fits(z.columns.T, y, _subsets(z.n_rows, z.width)))
    return _refined(z, y, best) if best.scale else best


def _subsets(n: int, p: int) -> Array:
    if math.comb(n, p) < _MOST_ENUMERATED:
        return np.array(list(itertools.combinations(range(n), p)))
    with drawing() as stream:
        return by_rounding(stream, n, p, reps=min(500 * p, 3_000))


def _exact_fits(rows: Array, y: Array, subsets: Array) -> Array:
    """The coefficients for each subset that is not singular."""
    fits = []
    for batch in np.array_split(subsets, 1 + subsets.size * rows.shape[1] // 2**20):
        systems = rows[batch]
        pivots = np.einsum("kii->ki", np.linalg.qr(systems.transpose(0, 2, 1), mode="r"))
        regular = (np.abs(pivots) > DEFAULT_TOL * np.linalg.norm(systems, axis=2)).all(axis=1)
        fits.append(np.linalg.solve(systems[regular], y[batch[regular], None])[..., 0])
    if not any(map(len, fits)):
        raise BroomishError(
            f"method='MM' found no start: all {len(subsets)} subsets of the rows were singular, "
            "as happens with factors of many levels. Merge the rare levels, or use method='M'."
        )
    return np.concatenate(fits)


def _best_candidate(z: Dense, y: Array, candidates: Array) -> SEstimate:
    """A scale is solved for only if it beats the best so far, which one sum of losses tells."""
    best, size = _scaled(z, y, candidates[0], None), max(8, _CACHED // z.n_rows)
    data, df = np.vstack([z.columns, y]), z.n_rows - z.width
    contrasts = np.column_stack([-candidates, np.ones(len(candidates))])
    for start in range(1, len(candidates), size):
        if best.scale == 0:
            break
        losses = _losses(contrasts[start : start + size] / (K0 * best.scale), data)
        for j in start + np.flatnonzero(losses < df / 2):
            if best.scale and _rescaling(y - z.times(candidates[j]), best.scale, df) < 1:
                best = _scaled(z, y, candidates[j], best.scale)
    return best


def _losses(contrasts: Array, data: Array) -> Array:
    """The total loss of each row of ``contrasts @ data``, a few columns at a time."""
    step = _CACHED // len(contrasts)
    blocks = (data[:, start : start + step] for start in range(0, data.shape[1], step))
    return np.sum([_loss(product(contrasts, block)) for block in blocks], axis=0)


def _loss(u: Array) -> Array:
    """Sums the bisquare's loss, 1 - (1 - u^2)^3 up to 1, along the last axis. Overwrites `u`."""
    room = np.subtract(1, np.square(u, out=u), out=u).clip(0, 1, out=u)
    return u.shape[-1] - np.einsum("...i,...i->...", room * room, room)


def _rescaling(residuals: Array, scale: float, df: int) -> float:
    """The factor that takes the scale a step towards a total loss of half the `df`."""
    return math.sqrt(2 * _loss(residuals / (K0 * scale)) / df)


def _scaled(z: Dense, y: Array, coefficients: Array, near: float | None) -> SEstimate:
    residuals, df = y - z.times(coefficients), z.n_rows - z.width
    residuals[np.abs(residuals) <= 1e-13 * (np.abs(y) + np.median(np.abs(y)))] = 0
    if np.count_nonzero(residuals) <= df / 2:
        return SEstimate(residuals, 0.0)
    scale = near or (np.sort(np.abs(residuals))[len(y) // 2] or np.abs(residuals).max()) / 0.6745
    for _ in range(_MOST_STEPS):
        scale *= (factor := _rescaling(residuals, scale, df))
        if abs(factor**2 - 1) < 1e-4:
            break
    return SEstimate(residuals, float(scale))


def _refined(z: Dense, y: Array, start: SEstimate) -> SEstimate:
    residuals, scale = start
    for _ in range(_MOST_STEPS):
        weights = np.maximum(1 - (residuals / (K0 * scale)) ** 2, 0) ** 2
        residuals = y - z.times(factorize(z, y, weights).solve())
        if abs((factor := _rescaling(residuals, scale, z.n_rows - z.width)) - 1) < 1e-5:
            return SEstimate(residuals, scale)
        scale *= factor
    raise BroomishError("The S-estimate of scale did not converge. Use method='M'.")
