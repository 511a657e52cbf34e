"""Points and bars, of any number of rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from broomish.core.arrays import Array
from broomish.inputs.vector import Vector
from broomish.plots.canvas import FILL, POINT

_MOST_POINTS = 20_000


def on_axis(ax: Any, x: Vector) -> Array:
    """Numbers as they are, and dates as the days from 1970 that matplotlib and R count."""
    if not x.is_time:
        return x.values
    ax.xaxis_date()
    ax.tick_params(axis="x", labelrotation=30)
    return x.in_unit("days").values


def distinguishable(x: Array, y: Array) -> Array:
    """The points worth drawing: all of a few, and of many one for each cell of a fine grid.

    A point that lies apart has a cell to itself, so no extreme point is lost.
    """
    present = np.flatnonzero(np.isfinite(x + y))
    if len(present) <= _MOST_POINTS:
        return present
    x, y, size = x[present], y[present], 300
    across, up = (((v - v.min()) / (np.ptp(v) or 1) * (size - 1)).astype(int) for v in (x, y))
    chosen = np.full(size * size, -1)
    chosen[across * size + up] = np.arange(len(present))
    ends = [x.argmin(), x.argmax(), y.argmin(), y.argmax()]
    return present[np.union1d(chosen[chosen >= 0], ends)]


def draw_points(
    ax: Any, x: Array, y: Array, color: Any = POINT, always: Sequence[int] = (), marker: str = "o"
) -> Any:
    rows = np.union1d(distinguishable(x, y), np.array(always, dtype=int))
    size, alpha = (24, 0.75) if len(rows) < 300 else (12, 0.6) if len(rows) < 3000 else (7, 0.6)
    return ax.scatter(
        x[rows],
        y[rows],
        size,
        color=color,
        marker=marker,
        alpha=alpha,
        linewidths=int(marker in "+x"),
        rasterized=len(rows) > 5000,
    )


def jitter(count: int) -> Array:
    """Sideways shifts that spread a level's points evenly, and take no random numbers."""
    return 0.4 * (np.arange(count) * (math.sqrt(5) - 1) / 2 % 1 - 0.5)


def histogram(ax: Any, values: Array, bins: int | None = None) -> Array:
    values = values[np.isfinite(values)]
    bins = bins or int(np.clip(np.sqrt(len(values)) * 1.3, 8, 40))
    ax.locator_params(axis="x", nbins=5)  # long numbers would collide
    return ax.hist(values, bins, color=FILL, edgecolor="white", linewidth=0.5)[1]
