"""Least squares with a few columns fewer or more, from the factor of a fit already made.

Each costs a small part of a new factor. The shortcut meets the columns in another order than R's
rule for aliased columns does, so it gives None where the order could matter.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.linalg import lapack

from broomish.core.arrays import Array
from broomish.linalg.qr import QRFactor, drop_aliased, reduce_columns

Fit = tuple[int, float]
"""A rank and a residual sum of squares."""

_LEAST_ANGLE = 1e-4  # directions that are nearer to parallel lose digits in spanning a space


def fits_without(
    factor: QRFactor, omissions: Iterable[Sequence[int]], tol: float
) -> Iterator[Fit | None]:
    """The fit without each set of columns.

    A column of the whitening is orthogonal to all the kept columns but its own. So those of a set
    span what the fit loses, though an aliased column that stays may win some of that back.
    """
    kept, band = set(factor.kept.tolist()), _doubtful_band(factor, tol)
    aliased = factor.aliased.tolist()
    targets = np.asfortranarray(factor.upper[factor.kept][:, [*aliased, -1]])
    for omitted in omissions:
        if not (lost := [j for j in omitted if j in kept]):
            yield factor.rank, factor.rss
            continue
        parts = _coordinates(factor.whitening.take(lost, axis=1), targets)
        if parts is not None and aliased:
            parts[:, :-1] *= np.isin(aliased, omitted, invert=True)
        fit = None if parts is None else _fit_remainders(parts, factor.norms[aliased], band)
        yield fit and (factor.rank - len(lost) + fit[0], factor.rss + fit[1])


def fits_with(
    upper: Array, columns: Array, extras: Sequence[Sequence[int]], tol: float
) -> Iterator[Fit | None]:
    """The fit to these `columns` of a triangular factor, with each set of its other columns."""
    factor = drop_aliased(reduce_columns(upper, columns), tol)
    others = np.array([j for extra in extras for j in extra], dtype=int)
    joint = reduce_columns(upper, np.append(columns[factor.kept], others))
    norms, band = np.hypot.reduce(joint[:, factor.rank :], axis=0), _doubtful_band(factor, tol)
    remainders, end = joint[factor.rank :, factor.rank :], 0
    for extra in extras:
        start, end = end, end + len(extra)
        fit = _fit_remainders(remainders[:, [*range(start, end), -1]], norms[start:end], band)
        yield fit and (factor.rank + fit[0], fit[1])


def _doubtful_band(factor: QRFactor, tol: float) -> tuple[float, float]:
    """The shares of a column's norm that another order could put on either side of `tol`."""
    shares = np.abs(factor.upper.diagonal()[factor.kept]) / factor.norms[factor.kept]
    margin = shares.min(initial=1) / 10
    return tol * margin, tol / margin


def _coordinates(directions: Array, targets: Array) -> Array | None:
    """Of the `targets`, on an orthonormal basis of the `directions`."""
    count = directions.shape[1]
    packed, scales, *_ = lapack.dgeqrf(directions, 32 * count)
    if count > 1:
        lengths = np.hypot.reduce(directions, axis=0)
        if not (np.abs(packed.diagonal()) > _LEAST_ANGLE * lengths).all():
            return None
    return np.asarray(lapack.dormqr("L", "T", packed, scales, targets, targets.size)[0][:count])


def _fit_remainders(remainders: Array, norms: Array, band: tuple[float, float]) -> Fit | None:
    """Fit what other columns have left of ``[X y]``. The `norms` are those of X before that."""
    if not len(norms):
        return 0, float(np.vdot(remainders, remainders))
    if len(remainders) > len(norms):
        pivots = np.abs(lapack.dgeqrf(remainders, 32 * (len(norms) + 1))[0].diagonal())
        if (pivots[:-1] > band[1] * norms).all():
            return len(norms), float(pivots[-1] ** 2)
    lengths = np.hypot.reduce(remainders[:, :-1], axis=0, initial=0)
    left = np.flatnonzero(lengths > band[0] * norms)
    upper, ratios = reduce_columns(remainders, left), norms[left] / lengths[left]
    lenient, strict = (drop_aliased(upper, share * ratios) for share in band)
    return (strict.rank, strict.rss) if np.array_equal(lenient.kept, strict.kept) else None
