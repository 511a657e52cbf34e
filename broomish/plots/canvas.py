"""What every plot shares: its figure and its colours."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from broomish.core import limits
from broomish.core.errors import BroomishError
from broomish.plots.figure import show_once

POINT, LINE, GUIDE, FILL = "#23395b", "#d1495b", "#777777", "#9db4d3"
_PANEL_INCHES = 4.8, 3.9
_LINE_INCHES = 0.24
MOST_COLOURS = 20


def canvas(
    n_panels: int, ax: Any, scale: float = 1, n_lines: int = 0, layout: str | None = "constrained"
) -> list[Any]:
    """The user's axes, or those of a new figure, whose panels have room for `n_lines` of text."""
    from matplotlib import pyplot

    if ax is not None:
        return given_axes(ax, n_panels)
    limits.PANELS.check(n_panels, "The figure")
    columns = 2 if n_panels == 4 else min(n_panels, 3 + (n_panels > 12))
    rows = math.ceil(n_panels / columns)
    width, height = np.multiply(_PANEL_INCHES, {1: 1.25, 3: 0.8}.get(n_panels, scale))
    height = max(height, 1.2 + _LINE_INCHES * n_lines)
    figure = pyplot.figure(figsize=(columns * width, rows * height), layout=layout or "none")
    show_once(figure)
    grid = figure.add_gridspec(rows, columns)
    axes = [figure.add_subplot(grid[i]) for i in range(n_panels)]
    for own in axes:
        own.spines[["top", "right"]].set_visible(False)
    return axes


def given_axes(ax: Any, n_panels: int = 1) -> list[Any]:
    from matplotlib.axes import Axes
    from matplotlib.cbook import flatten

    axes = list(flatten([ax], _is_single))
    if len(axes) < n_panels or not all(isinstance(item, Axes) for item in axes):
        raise BroomishError(f"ax must be {n_panels} matplotlib Axes, one for each panel.")
    show_once(axes[0].figure.figure)
    return axes[:n_panels]


def current_axes(ax: Any, function: str) -> Any:
    """Where to add to a plot that is already drawn: on `ax`, a figure of one panel, or the last."""
    from matplotlib import pyplot
    from matplotlib.figure import Figure

    if isinstance(ax, Figure) and len(ax.axes) == 1:
        ax = ax.axes[0]
    elif ax is None and not (pyplot.get_fignums() and pyplot.gcf().axes):
        raise BroomishError(
            f"{function}() adds to a plot, but none is open. Draw one first, in the same cell of a "
            "notebook, or pass its Axes as ax=."
        )
    return given_axes(pyplot.gca() if ax is None else ax)[0]


def _is_single(item: Any) -> bool:
    return not (isinstance(item, list | tuple) or (isinstance(item, np.ndarray) and item.ndim))


def palette(position: int) -> Any:
    """Ten strong colours, then their ten pale twins."""
    from matplotlib import colormaps

    return colormaps["tab20"](2 * (position % 10) + position // 10 % 2)


def require_colours(count: int, subject: str) -> None:
    if count > MOST_COLOURS:
        raise BroomishError(
            f"{subject} {count} groups, more than the {MOST_COLOURS} that colours can tell apart. "
            "Draw some of them."
        )
