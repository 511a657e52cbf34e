"""Plots of the data itself, and additions to them."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from broomish.base.htest import name_of
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError
from broomish.formula.build import read_frame
from broomish.formula.frame import numeric_response
from broomish.formula.row_options import RowOptions
from broomish.htests.samples import categories, paired_with
from broomish.inputs.convert import measurements
from broomish.inputs.vector import Vector, numbers
from broomish.plots.boxes import draw_boxes
from broomish.plots.canvas import FILL, LINE, POINT, canvas, current_axes
from broomish.plots.classification import ROC_COLUMNS, draw_roc
from broomish.plots.marks import draw_points, on_axis
from broomish.plots.style import PLOT_TYPES, color, line_styles, marker
from broomish.plots.texts import name_axes, name_levels, retitled


def plot_formula(
    x: str,
    data: Any = None,
    ax: Any = None,
    *,
    subset: Any = None,
    type: str = "p",
    col: Any = None,
    pch: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    frame = read_frame(x, data, RowOptions.of(subset, None, None, "omit"), needs_response=True)
    if len(frame.used) != 2 or any(own.kind == "matrix" for own in frame.used.values()):
        raise BroomishError("plot() takes 'y ~ x', of two variables. For more, use plotnine.")
    (y_name, _), (x_name, across) = frame.used.items()
    ax = _scatter(across, numeric_response(frame, "plot()"), (x_name, y_name), type, col, pch, ax)
    return retitled([ax], main, xlab, ylab)


def plot_vectors(
    x: Any,
    y: Any = None,
    ax: Any = None,
    *,
    type: str = "p",
    col: Any = None,
    pch: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    if y is None and (factor := categories(x, name := name_of(x, "x"))).is_coded:
        return retitled([_bars(factor.as_factor(), name, col, ax)], main, xlab, ylab)
    across, values, names = _coordinates(x, y)
    return retitled([_scatter(across, values, names, type, col, pch, ax)], main, xlab, ylab)


def _bars(factor: Vector, name: str, col: Any, ax: Any) -> Any:
    limits.PLOTTED.check(n := len(factor.labels), f"The factor {name}")
    if factor.missing().all():
        raise BroomishError(f"{name!r} has no values. Check the filter that produced it.")
    counts, shade = np.bincount(factor.values[~factor.missing()], minlength=n), color(col, FILL)
    (ax,) = canvas(1, ax)
    ax.bar(range(1, n + 1), counts, color=shade)
    name_levels(ax, factor.labels, range(1, n + 1))
    name_axes(ax, "", name, "Count")
    return ax


def _coordinates(x: Any, y: Any) -> tuple[Vector, Array, tuple[str, str]]:
    """From two vectors, a frame of two columns, or one vector against its positions."""
    if y is None and isinstance(x, pd.DataFrame):
        if x.shape[1] != 2:
            raise BroomishError(
                f"plot() takes a frame of two columns, or roc_curve()'s, not one of {x.shape[1]}. "
                "Use plot('y ~ x', d), pd.plotting.scatter_matrix(d), or for simulated statistics "
                "visualize()."
            )
        x, y = x.iloc[:, 0], x.iloc[:, 1]
    names = ("Index", name_of(x, "x")) if y is None else (name_of(x, "x"), name_of(y, "y"))
    values = measurements(x if y is None else y, names[1])
    if y is None:
        across = numbers(np.arange(len(values)) + 1.0)
    else:
        across = paired_with(y, len(values), x, categories(x, names[0]))
    return across, values, names


def plot_frame(
    x: pd.DataFrame,
    ax: Any = None,
    *,
    type: str = "p",
    col: Any = None,
    pch: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    if set(ROC_COLUMNS) <= set(x):
        return retitled([draw_roc(x, ax)], main, xlab, ylab)
    return retitled([_scatter(*_coordinates(x, None), type, col, pch, ax)], main, xlab, ylab)


@public
def lines(
    x: Any, y: Any = None, *, col: Any = None, lty: Any = 1, lwd: Any = 1, ax: Any = None
) -> Any:
    """Add a line through some points, in their order, to a plot. R: ``lines``.

    Parameters
    ----------
    x, y : vector
        Or `x` alone: a frame of two columns, as `lowess` gives.
    col, lty, lwd, ax
        As for `abline`.

    Examples
    --------
    >>> figure = br.plot("mpg ~ wt", mtcars)
    >>> br.lines(br.lowess(mtcars["wt"], mtcars["mpg"])) is figure
    True
    """
    (across, up, _), (style,) = _coordinates(x, y), line_styles(1, col, lty, lwd, LINE)
    ax = current_axes(ax, "lines")
    ax.plot(_placed(ax, across), up, **style)
    return ax.figure.figure


@public
def points(x: Any, y: Any = None, *, col: Any = None, pch: Any = None, ax: Any = None) -> Any:
    """Add points to a plot. R: ``points``.

    Parameters
    ----------
    x, y, col, ax
        As for `lines`.
    pch : int, optional
        R's shape.

    Examples
    --------
    >>> figure = br.plot("mpg ~ wt", mtcars)
    >>> len(br.points(3, 20, pch=4).axes[0].collections)
    2
    """
    (across, up, _), shade, shape = _coordinates(x, y), color(col, LINE), marker(pch)
    ax = current_axes(ax, "points")
    draw_points(ax, _placed(ax, across), up, shade, marker=shape)
    return ax.figure.figure


def _placed(ax: Any, x: Vector) -> Array:
    """A factor's levels stand at 1, 2 and so on."""
    return np.where(x.missing(), np.nan, x.as_factor().values + 1) if x.is_coded else on_axis(ax, x)


def _scatter(
    x: Vector, y: Array, names: tuple[str, str], type: str, col: Any, pch: Any, ax: Any
) -> Any:
    """As in R, a factor gets a box for each level, at 1, 2 and so on."""
    present, shape, type = (
        ~(x.missing() | np.isnan(y)),
        marker(pch),
        choose("type", type, PLOT_TYPES),
    )
    if is_list_like(col):
        raise BroomishError(
            "col must be one colour. For a colour by group, add each group with points(), or use "
            "plot_fit() of a model that has the groups."
        )
    if not present.any():
        raise BroomishError(f"No row has both {names[0]!r} and {names[1]!r}.")
    x, y, shade = x.take(present), y[present], color(col, FILL if x.is_coded else POINT)
    if x.is_coded:
        x = x.as_factor().drop_unused()
        limits.PLOTTED.check(len(x.labels), f"The factor {names[0]}")
    (ax,) = canvas(1, ax)
    if x.is_coded:
        draw_boxes(ax, x, y, shade)
    else:
        if type != "l":
            draw_points(ax, on_axis(ax, x), y, shade, marker=shape)
        if type != "p":
            ax.plot(on_axis(ax, x), y, color=shade, linewidth=1.4)
    name_axes(ax, "", *names)
    return ax
