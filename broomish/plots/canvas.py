"""What every plot shares: its figure, its colours, its points and its plain text."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.inputs.vector import Vector
from broomish.plots.figure import show_once

POINT, LINE, GUIDE, FILL = "#23395b", "#d1495b", "#777777", "#9db4d3"
_PANEL_INCHES = 4.8, 3.9
_LINE_INCHES = 0.24
MOST_COLOURS = 20
_MOST_POINTS = 20_000


def plain(text: object) -> str:
    """Text that matplotlib will show as typed, rather than as mathematics."""
    return str(text).replace("$", r"\$")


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


def _shortened(name: str) -> str:
    """Long names tend to differ at their ends."""
    return name if len(name) <= 24 else f"{name[:13]}…{name[-10:]}"


def require_colours(count: int, subject: str) -> None:
    if count > MOST_COLOURS:
        raise BroomishError(
            f"{subject} {count} groups, more than the {MOST_COLOURS} that colours can tell apart. "
            "Draw some of them."
        )


def on_axis(ax: Any, x: Vector) -> Array:
    """Numbers as they are, and dates as the days from 1970 that matplotlib and R count."""
    if not x.is_time:
        return x.values
    ax.xaxis_date()
    ax.tick_params(axis="x", labelrotation=30)
    return x.in_unit("days").values


def name_axes(ax: Any, title: str, x_label: str, y_label: str) -> None:
    """Long names are broken into lines, so that they stay inside the panel."""
    box = ax.get_subplotspec() and ax.get_gridspec().get_geometry()
    height, width = ax.figure.bbox.size[::-1] / ax.figure.dpi / np.array(box or (1, 1))
    ax.set_title(wrapped(title, 9.5 * width))
    ax.set(xlabel=wrapped(x_label, 11 * width), ylabel=wrapped(y_label, 10 * height))


def wrapped(text: object, width: float) -> str:
    """Broken at spaces, or inside a long name after one of its separators."""
    lines: list[str] = []
    for given in str(text).split("\n"):
        lines.append("")
        for piece in re.findall(r"(?:\d\.\d|[^ _.:]){0,24}[ _.:]?", given):
            if lines[-1] and len((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return plain("\n".join(map(str.rstrip, lines)))


def retitled(axes: Sequence[Any], main: str | None, xlab: str | None, ylab: str | None) -> Any:
    """The figure, once it has the user's own titles. Several panels share `main`."""
    for ax in axes:
        for label, text in ((ax.xaxis.label, xlab), (ax.yaxis.label, ylab)):
            if text is not None:
                label.set_text(plain(text))
    if main is not None and len(axes) == 1:
        axes[0].title.set_text(plain(main))
    elif main is not None:
        axes[0].figure.suptitle(plain(main), color=axes[0].title.get_color())
    return axes[0].figure.figure


def add_legend(
    ax: Any, handles: Sequence[Any], names: Sequence[object], title: str, beside: bool = False
) -> None:
    """Beside the panel if it is long. Names are set afterwards, or any with a leading _ is lost."""
    is_long = len(names) > 6 or max(len(str(name)) for name in (title, *names)) > 20
    place = (
        {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": "small"}
        if beside or is_long
        else {}
    )
    box = ax.legend(
        handles, ["level"] * len(names), title=wrapped(title, 24), frameon=False, **place
    )
    for text, name in zip(box.get_texts(), names):
        text.set_text(wrapped(name, 24))


def name_levels(ax: Any, names: Sequence[object], places: Any = None) -> None:
    """Levels along the x axis, slanted if they are long and thinned if they are many."""
    places, step = range(len(names)) if places is None else places, len(names) // 30 + 1
    texts = [plain(_shortened(str(name))) for name in names[::step]]
    is_crowded = len(texts) * (max(map(len, texts)) + 1) > 10 * ax.bbox.width / ax.figure.dpi
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(places[::step], texts, **slant)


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
