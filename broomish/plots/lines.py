"""Straight lines, added to a plot that is already drawn."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like, is_number

from broomish.base.model import FittedModel, as_model
from broomish.core.arrays import Array
from broomish.core.checks import public
from broomish.core.errors import BroomishError, listing, warn
from broomish.formula.design import INTERCEPT
from broomish.inputs.convert import from_python, measurements
from broomish.inputs.vector import Vector
from broomish.plots.canvas import GUIDE, LINE, current_axes
from broomish.plots.quantiles import Line
from broomish.plots.style import line_styles


@public
def abline(
    a: Any = None,
    b: float | None = None,
    h: Any = None,
    v: Any = None,
    reg: Any = None,
    coef: Any = None,
    *,
    col: Any = None,
    lty: Any = 1,
    lwd: Any = 1,
    ax: Any = None,
) -> Any:
    """Add straight lines to a plot, without changing its limits. R: ``abline``.

    Parameters
    ----------
    a, b : float
        An intercept and a slope. Or `a` is a model, or a pair of coefficients.
    h, v : float or list
        Where to draw horizontal and vertical lines.
    reg, coef
        A model, or a pair of coefficients, by name.
    col, lty, lwd
        R's colour, dashes and width, or a list with one for each line.
    ax : Axes, optional
        By default, matplotlib's current axes.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = br.plot("mpg ~ wt", mtcars)
    >>> br.abline(br.lm("mpg ~ wt", mtcars), col="red") is figure
    True
    """
    given = [own for own in (a, reg, coef) if own is not None]
    if len(given) > 1 or (not given and (b is not None or (h is None and v is None))):
        raise BroomishError("abline() takes one model, or a and b, and any of h= and v=.")
    sloped, levels, places = _lines(given[0], b) if given else [], _places(h, "h"), _places(v, "v")
    ax = current_axes(ax, "abline")
    with _limits_kept(ax):
        for line, style in zip(sloped, line_styles(len(sloped), col, lty, lwd, LINE)):
            draw_line(ax, line, **style)
        for draw, values in ((ax.axhline, levels), (ax.axvline, places)):
            for value, style in zip(values, line_styles(len(values), col, lty, lwd, GUIDE)):
                draw(value, **style)
    return ax.figure.figure


def draw_line(ax: Any, line: Line, **style: Any) -> None:
    """Right across the axes. As in R, on a log axis it is a line in the base-10 logarithms."""
    is_log = np.array([ax.get_xscale(), ax.get_yscale()]) == "log"
    x = np.log10(ax.get_xlim()) if is_log[0] else np.array(ax.get_xlim())
    y = line.intercept + line.slope * x
    with _limits_kept(ax):
        ax.axline(*zip(10**x if is_log[0] else x, 10**y if is_log[1] else y), **style)


@contextmanager
def _limits_kept(ax: Any) -> Iterator[None]:
    data = ax.dataLim.frozen()
    yield
    ax.dataLim.set(data)
    ax.autoscale_view()


def _places(given: Any, option: str) -> Array:
    vector = from_python([] if given is None else given, option)
    values = (
        vector.in_unit("days").values
        if vector.is_time
        else measurements(vector.to_pandas(), option)
    )
    return values[~np.isnan(values)]


def _lines(given: Any, slope: float | None) -> list[Line]:
    if slope is None and not (is_number(given) or is_list_like(given)):
        return _fitted_lines(as_model(given))
    pair = measurements(given if slope is None else [given, slope], "The line")
    if len(pair) != 2 or np.isnan(pair).any():
        raise BroomishError("A line needs two numbers, its intercept a and its slope b.")
    return [Line(*pair)]


def _fitted_lines(model: FittedModel) -> list[Line]:
    """From the first two coefficients. A fit of several quantiles has a line for each."""
    table = model.coefficients
    table = pd.DataFrame(table if isinstance(table, pd.DataFrame) else model.flat_coefficients)
    if "probs" in model.prediction_types or not (
        INTERCEPT in table.index or model.has("predictor")
    ):
        raise model.lacks("intercept and slope. Use plot_fit()")
    rows = dict(zip(table.index, table.to_numpy()))
    intercepts = rows.pop(INTERCEPT, 0)
    if len(rows) > 1:
        warn(
            f"abline() leaves out {listing(list(rows)[1:])}, as if each were 0. For the whole "
            "model use plot_fit()."
        )
    slopes = np.nan_to_num(next(iter(rows.values()), [0])) * _per_day(model)
    return list(map(Line, *np.broadcast_arrays(intercepts, slopes)))


def _per_day(model: FittedModel) -> float:
    """matplotlib counts time in days, where a model may count seconds."""
    predictors = list(model.prepared.design.predictors.values()) if model.formula_text else []
    if not (predictors and predictors[0].is_time):
        return 1
    return float(Vector(np.ones(1), "days").in_unit(predictors[0].kind).values[0])
