"""The means of the cells of two factors."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from broomish.base.htest import name_of
from broomish.core import limits
from broomish.core.arrays import Array, members_of
from broomish.core.checks import check_function, choose, public
from broomish.core.errors import BroomishError
from broomish.htests.samples import categories, paired_with
from broomish.inputs.convert import measurements
from broomish.inputs.vector import Vector
from broomish.plots.canvas import canvas, palette, require_colours
from broomish.plots.style import PLOT_TYPES, line_styles
from broomish.plots.texts import add_legend, name_axes, name_levels, retitled

_MARKERS = "os^DvPX*"


def cell_values(x: Vector, trace: Vector, y: Array, fun: Any) -> pd.DataFrame:
    """A row for each level of `x`, and a column for each of `trace`. An empty cell is NaN."""
    present = ~(x.missing() | trace.missing() | np.isnan(y))
    if not present.any():
        raise BroomishError("No row has both factors and the response.")
    x, trace = (own.take(present).as_factor().drop_unused() for own in (x, trace))
    limits.PLOTTED.check(len(x.labels), "x_factor")
    require_colours(len(trace.labels), "trace_factor makes")
    cells, y = x.values * len(trace.labels) + trace.values, y[present]
    table = np.full((len(x.labels), len(trace.labels)), np.nan)
    for rows in members_of(cells):
        if len(value := measurements(fun(y[rows]), "The value of fun")) != 1:
            raise BroomishError("fun must give one number for a cell, as np.mean does.")
        table.flat[cells[rows[0]]] = value[0]
    return pd.DataFrame(table, x.labels, trace.labels)


@public
def interaction_plot(
    x_factor: Any,
    trace_factor: Any,
    response: Any,
    fun: Any = np.mean,
    type: str = "b",
    legend: bool = True,
    trace_label: str | None = None,
    *,
    col: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    ax: Any = None,
) -> Any:
    """Draw the cells' means, with a line for each level of one factor. R: ``interaction.plot``.

    Parameters
    ----------
    x_factor, trace_factor, response : vector
        Rows with a missing value are left out.
    fun : function
        What to show of each cell's responses.
    type : {"b", "l", "p"}
        Both lines and points, or either.
    legend, trace_label
        Whether to name the lines, and under what title.
    col : list, optional
        A colour for each line.
    ax, main, xlab, ylab
        As for `plot`.

    Examples
    --------
    >>> d = br.data("ToothGrowth")
    >>> br.interaction_plot(d["dose"], d["supp"], d["len"]).axes[0].lines[0].get_ydata().round(2)
    array([13.23, 22.7 , 26.06])
    """
    check_function("fun", fun, "a cell's values, such as np.median", [])
    kind = choose("type", type, PLOT_TYPES)
    names = name_of(x_factor, "x"), name_of(trace_factor, "trace"), name_of(response, "response")
    y = measurements(response, names[2])
    x, trace = (
        paired_with(response, len(y), own, categories(own, name))
        for own, name in zip((x_factor, trace_factor), names)
    )
    table = cell_values(x, trace, y, fun)
    styles = line_styles(table.shape[1], col, 0 if kind == "p" else 1, 1, "")
    (ax,), handles = canvas(1, ax), []
    for j, style in enumerate(styles):
        style |= {"color": style["color"] or palette(j), "marker": _MARKERS[j % 8] * (kind != "l")}
        handles += ax.plot(np.arange(len(table)) + 1, table.iloc[:, j].to_numpy(), **style)
    name_levels(ax, list(table.index), range(1, len(table) + 1))
    if legend:
        add_legend(ax, handles, list(table), names[1] if trace_label is None else trace_label)
    summary = getattr(fun, "__name__", "fun").strip("<>")
    name_axes(ax, "", names[0], f"{summary} of {names[2]}")
    return retitled([ax], main, xlab, ylab)
