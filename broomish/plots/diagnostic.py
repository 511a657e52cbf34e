"""Draws R's diagnostic panels."""

from __future__ import annotations

import itertools
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import FittedModel, as_model
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.plots.canvas import GUIDE, LINE, POINT, canvas
from broomish.plots.labels import (
    check_label_count,
    label_points,
    largest,
    read_labels,
    settle_layout,
)
from broomish.plots.lines import draw_line
from broomish.plots.margins import set_margins
from broomish.plots.marks import distinguishable, draw_points
from broomish.plots.panels import COOKS_LEVELS, Panel, Panels, cooks_contour
from broomish.plots.texts import name_axes, plain, retitled, wrapped

PANELS = {
    1: Panels.residuals_vs_fitted,
    2: Panels.quantiles,
    3: Panels.scale_location,
    4: Panels.distances,
    5: Panels.residuals_vs_leverage,
    6: Panels.distance_vs_leverage,
}
_CONTOUR = {"color": GUIDE, "linestyle": "--", "linewidth": 0.9}
_NOTE = {"color": GUIDE, "fontsize": 8}


def plot_model(
    x: Any,
    which: Any = None,
    id_n: int = 3,
    ax: Any = None,
    *,
    caption: str | Sequence[str] | None = None,
    sub_caption: str | None = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    labels_id: Any = None,
    add_smooth: bool = True,
) -> Any:
    model = as_model(x)
    if which is None:  # lme4 and nlme draw only the first
        which = (1, 2, 3, 5) if model.has("influence") else 1
    numbers = list(which) if pd.api.types.is_list_like(which) else [which]
    if not numbers or not all(pd.api.types.is_number(n) and n in PANELS for n in numbers):
        raise BroomishError(f"which={which!r} must be one or more of the numbers 1 to 6.")
    check_label_count("id_n", id_n)
    source = Panels(model, add_smooth, read_labels(model, labels_id))
    panels = [PANELS[number](source) for number in numbers]
    titles = _captions(caption, numbers)
    panels = [replace(own, title=titles.get(n, own.title)) for n, own in zip(numbers, panels)]
    axes = canvas(len(panels), ax, layout=None)
    for own, number, panel in zip(axes, numbers, panels):
        draw_panel(own, panel, id_n)
        if number in (3, 4):
            own.set_ylim(bottom=0)
        if number == 5 and not panel.ticks:
            _draw_cooks_contours(own, source.fit.rank)
        if number == 6:
            _draw_residual_contours(own, source.fit.rank)
    if main is not None and ax is not None:  # the figure is the user's, so each panel has it
        for own in axes:
            own.title.set_text(f"{plain(main)}\n{own.get_title()}".strip())
    retitled(axes, None, xlab, ylab)
    heading = _heading(model, main, sub_caption) if ax is None else None
    return finish(axes, panels, source.labels, id_n, heading)


def _captions(caption: str | Sequence[str] | None, numbers: Sequence[int]) -> dict[int, str]:
    """As in R, a list is by the panels' numbers. One with a title for each panel drawn will do."""
    if caption is None or isinstance(caption, str):
        return {} if caption is None else dict.fromkeys(numbers, caption)
    titles = list(caption)
    return dict(zip(numbers, titles) if len(titles) == len(numbers) else enumerate(titles, 1))


def _heading(model: FittedModel, main: str | None, sub_caption: str | None) -> str:
    if main is None and sub_caption is None:
        return call_title(model)
    return "\n".join(filter(None, (main, sub_caption)))


def call_title(model: FittedModel) -> str:
    return textwrap.shorten(model.kind.replace("()", f"({model.formula_text})"), 200)


def draw_panel(ax: Any, panel: Panel, id_n: int) -> None:
    name_axes(ax, panel.title, panel.x_label, panel.y_label)
    if panel.as_spikes:
        rows = distinguishable(panel.x, panel.y)
        ax.vlines(panel.x[rows], 0, panel.y[rows], color=POINT, linewidth=1)
    else:
        draw_points(ax, panel.x, panel.y, always=list(_extremes(panel, id_n)))
    if panel.smooth is not None:
        ax.plot(*panel.smooth, color=LINE, linewidth=1.4, label="_lowess")
    ax.margins(0.06, 0.09)
    ax.locator_params(nbins=6)
    ax.autoscale()  # an earlier panel may have fixed limits that these axes share
    if panel.reference is not None:
        draw_line(ax, panel.reference, color=GUIDE, linestyle=":", zorder=0)
    if panel.ticks:
        ax.set_xticks(list(panel.ticks), map(plain, panel.ticks.values()))
        for left, right in itertools.pairwise(panel.ticks):
            ax.axvline((left + right) / 2, color=GUIDE, linewidth=0.5)


def finish(
    axes: Sequence[Any], panels: Sequence[Panel], labels: pd.Index, id_n: int, heading: str | None
) -> Any:
    """Lay the figure out, and only then label the extreme rows. Ours have a `heading`."""
    figure = axes[0].figure.figure
    if heading:
        figure.suptitle(wrapped(heading, 10 * figure.get_figwidth()), color=GUIDE)
    if heading is not None:
        set_margins(axes)
    elif id_n:
        settle_layout(figure)
    for ax, panel in zip(axes, panels):
        rows = _extremes(panel, id_n)
        label_points(
            ax,
            np.column_stack([panel.x[rows], panel.y[rows]]),
            labels[rows].tolist(),
            panel.as_spikes,
        )
    return figure


def _extremes(panel: Panel, count: int) -> Array:
    return largest(panel.extremeness + 0 * (panel.x + panel.y), count)


def _draw_cooks_contours(ax: Any, rank: int) -> None:
    right, (low, high) = ax.get_xlim()[1], ax.get_ylim()
    if rank == 0:
        return
    low -= 0.07 * (high - low)  # room for the legend
    ax.set(xlim=(-0.02 * right, right), ylim=(low, high))
    hat = np.linspace(right / 200, min(right, 1), 200)
    curves = {
        (level, sign): sign * cooks_contour(hat, level, rank)
        for level in COOKS_LEVELS
        for sign in (1, -1)
    }
    # One line with gaps, and a note in place of a legend: each artist takes a millisecond.
    ax.plot(
        np.tile([*hat, np.nan], 4), np.ravel([[*y, np.nan] for y in curves.values()]), **_CONTOUR
    )
    for (level, _), curve in curves.items():
        if low < curve[-1] < high and right < 1:
            ax.text(right, curve[-1], f" {level:g}", va="center", **_NOTE)
    ax.text(0.02, 0.02, "- - -  Cook's distance", transform=ax.transAxes, **_NOTE)


def _draw_residual_contours(ax: Any, rank: int) -> None:
    from matplotlib.ticker import MaxNLocator

    right, top = ax.get_xlim()[1], ax.get_ylim()[1]
    points = np.asarray(ax.collections[0].get_offsets())
    points = points[points[:, 0] > 0]
    if len(points) == 0:
        return
    largest = np.sqrt(rank * (points[:, 1] / points[:, 0]).max())
    for residual in MaxNLocator(5, steps=[1, 2, 5]).tick_values(0, largest)[1:]:
        slope = residual**2 / rank
        end = min(right, top / slope)
        ax.plot([0, end], [0, slope * end], **_CONTOUR)
        corner = {"ha": "left", "va": "center"} if end == right else {"ha": "left", "va": "top"}
        ax.text(end, slope * end, f" {residual:g}", **corner, **_NOTE)
    hats = np.array(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, right / (1 + right)))
    hats = hats[(hats >= 0) & (hats < 1)]
    ax.set_xticks(hats / (1 - hats), [f"{hat:.3g}" for hat in hats])
    ax.set(xlim=(-0.02 * right, right), ylim=(-0.03 * top, top))
