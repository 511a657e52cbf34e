"""The numbers of quantile-quantile plots."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from broomish.core.arrays import Array

Quantile: TypeAlias = Callable[[Array], Array]


class Line(NamedTuple):
    intercept: float
    slope: float


def ppoints(n: int) -> Array:
    """R's evenly spread probabilities for the n order statistics."""
    shift = 3 / 8 if n <= 10 else 1 / 2
    return (np.arange(1, n + 1) - shift) / (n + 1 - 2 * shift)


def matching_quantiles(y: Array, quantile: Quantile) -> Array:
    """The theoretical quantile of each value, or NaN for a missing one."""
    order, x = (
        np.argsort(y, kind="stable")[: np.count_nonzero(~np.isnan(y))],
        np.full(len(y), np.nan),
    )
    x[order] = quantile(ppoints(len(order)))
    return x


def line_through_quantiles(
    y: Array, quantile: Quantile, probs: Sequence[float] = (0.25, 0.75)
) -> Line | None:
    if np.isnan(y).all():
        return None
    across, up = quantile(np.array(probs)), np.nanquantile(y, probs)
    slope = (up[1] - up[0]) / (across[1] - across[0])
    return Line(up[0] - slope * across[0], slope)
