"""What every plot shares: its figure, its colours, its points and its plain text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.plots.figure import show_once

POINT, LINE, GUIDE, FILL = "#23395b", "#d1495b", "#777777", "#9db4d3"
_PANEL_INCHES = 4.8, 3.9
_MOST_POINTS = 20_000


def plain(text: object) -> str:
    """Text that matplotlib will show as typed, rather than as mathematics."""
    return str(text).replace("$", r"\$")


def canvas(n_panels: int, ax: Any, scale: float = 1) -> list[Any]:
    """The user's axes, or those of a new figure."""
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.cbook import flatten

    if ax is not None:
        axes = list(flatten([ax], _is_single))
        if len(axes) < n_panels or not all(isinstance(item, Axes) for item in axes):
            raise BroomishError(f"ax must be {n_panels} matplotlib Axes, one for each panel.")
        show_once(axes[0].figure.figure)
        return axes[:n_panels]
    columns = 2 if n_panels == 4 else min(n_panels, 3)
    rows = math.ceil(n_panels / columns)
    size = np.multiply(_PANEL_INCHES, (columns, rows)) * {1: 1.25, 3: 0.8}.get(n_panels, scale)
    figure = pyplot.figure(figsize=tuple(size), layout="constrained")
    show_once(figure)
    axes = [figure.add_subplot(rows, columns, i + 1) for i in range(n_panels)]
    for own in axes:
        own.spines[["top", "right"]].set_visible(False)
    return axes


def _is_single(item: Any) -> bool:
    return not (isinstance(item, list | tuple) or (isinstance(item, np.ndarray) and item.ndim))


def palette(position: int) -> Any:
    """Ten strong colours, then their ten pale twins."""
    from matplotlib import colormaps

    return colormaps["tab20"](2 * (position % 10) + position // 10)


def name_axes(ax: Any, title: str, x_label: str, y_label: str) -> None:
    ax.set(title=plain(title), xlabel=plain(x_label), ylabel=plain(y_label))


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


def draw_points(ax: Any, x: Array, y: Array, color: Any = POINT, always: Sequence[int] = ()) -> Any:
    rows = np.union1d(distinguishable(x, y), np.array(always, dtype=int))
    size, alpha = (24, 0.75) if len(rows) < 300 else (12, 0.6) if len(rows) < 3000 else (7, 0.6)
    return ax.scatter(
        x[rows], y[rows], size, color=color, alpha=alpha, linewidths=0, rasterized=len(rows) > 5000
    )


def histogram(ax: Any, values: Array, bins: int | None = None) -> Array:
    values = values[np.isfinite(values)]
    bins = bins or int(np.clip(np.sqrt(len(values)) * 1.3, 8, 40))
    ax.locator_params(axis="x", nbins=5)  # long numbers would collide
    return ax.hist(values, bins, color=FILL, edgecolor="white", linewidth=0.5)[1]
