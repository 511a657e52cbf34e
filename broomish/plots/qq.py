"""Quantile-quantile plots."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import special

from broomish.base.accessors import model_name
from broomish.base.htest import name_of
from broomish.base.model import as_model
from broomish.core.arrays import Array, members_of
from broomish.core.checks import check_count, check_function, check_level, choose, public
from broomish.core.errors import BroomishError, CallError
from broomish.formula.build import read_frame
from broomish.formula.row_options import RowOptions
from broomish.htests.samples import categories, frame_groups, paired_with
from broomish.inputs.convert import measurements
from broomish.inputs.variable import own_labels
from broomish.plots.canvas import FILL, LINE, POINT, canvas, current_axes
from broomish.plots.labels import (
    check_label_count,
    label_count,
    label_points,
    largest,
    settle_layout,
)
from broomish.plots.lines import draw_line
from broomish.plots.marks import distinguishable, draw_points
from broomish.plots.quantiles import (
    Line,
    Quantile,
    QuantilePlot,
    half_normal_quantiles,
    increasing,
    line_through_quantiles,
    matching_quantiles,
    simulated_envelope,
)
from broomish.plots.style import color, line_styles, marker
from broomish.plots.texts import name_axes, retitled
from broomish.probability import distributions

_DISTRIBUTIONS = ("norm", "t", "chisq", "f", "exp", "gamma", "beta", "unif")
_MOST_SIMULATED = 10_000  # rows, past which the large-sample envelope is as good


def _values(x: Any, default: str) -> tuple[Array, pd.Index, str]:
    """A sample with its labels and its name."""
    name = name_of(x, default)
    values, labels = measurements(x, name), own_labels(x)
    if np.isnan(values).all():
        raise BroomishError(f"{name!r} has no values. Check the filter that produced it.")
    return values, pd.RangeIndex(len(values)) if labels is None else labels, name


@public
def qqnorm(
    y: Any,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    plot_it: bool = True,
    datax: bool = False,
    col: Any = None,
    pch: Any = None,
    ax: Any = None,
) -> Any:
    """Draw a sample against the normal distribution's quantiles. R: ``qqnorm``.

    Parameters
    ----------
    y : vector
    plot_it : bool
        If False, return the points as a frame of ``x`` and ``y``, in place of the Figure.
    datax : bool
        Put the sample on the x axis.
    col, pch
        R's colour and shape.
    ax, main, xlab, ylab
        As for `plot`.

    Examples
    --------
    >>> br.qqnorm([3.0, 1.0, 2.0], plot_it=False).round(2)
          x    y
    0  0.87  3.0
    1 -0.87  1.0
    2  0.00  2.0
    """
    (values, labels, _), order = _values(y, "y"), slice(None, None, -1 if datax else 1)
    across, up = (matching_quantiles(values, special.ndtri), values)[order]
    if not plot_it:
        return pd.DataFrame({"x": across, "y": up}, labels)
    style = {"color": color(col, POINT), "marker": marker(pch)}
    (ax,) = canvas(1, ax)
    draw_points(ax, across, up, **style)
    name_axes(ax, "Normal Q-Q Plot", *["Theoretical Quantiles", "Sample Quantiles"][order])
    return retitled([ax], main, *[xlab, ylab][order])


@public
def qqline(
    y: Any,
    datax: bool = False,
    distribution: Any = None,
    probs: Any = (0.25, 0.75),
    *,
    col: Any = None,
    lty: Any = 1,
    lwd: Any = 1,
    ax: Any = None,
) -> Any:
    """Add the line through the quartiles to `qqnorm`'s plot. R: ``qqline``.

    Parameters
    ----------
    y, datax
        As for `qqnorm`.
    distribution : function, optional
        A quantile function, in place of `qnorm`.
    probs : pair of float
    col, lty, lwd, ax
        As for `abline`.

    Examples
    --------
    >>> figure = br.qqnorm(mtcars["mpg"])
    >>> len(br.qqline(mtcars["mpg"]).axes[0].lines)
    1
    """
    distribution, probs = (
        distribution if distribution is not None else distributions.qnorm,
        measurements(probs, "probs"),
    )
    check_function("distribution", distribution, "probabilities, such as qnorm", probs)
    if len(probs) != 2 or not 0 < probs.min() < probs.max() < 1:
        raise BroomishError("probs must be two different probabilities, such as [0.25, 0.75].")

    def quantile(p: Array) -> Array:
        if len(quantiles := measurements(distribution(p), "The quantiles")) != len(p):
            raise BroomishError("distribution must give a quantile for each probability.")
        return quantiles

    line = line_through_quantiles(_values(y, "y")[0], quantile, list(probs))
    assert line is not None
    ax, (style,) = current_axes(ax, "qqline"), line_styles(1, col, lty, lwd, LINE)
    if datax and line.slope == 0:
        ax.axvline(line.intercept, **style)
    else:
        draw_line(
            ax, Line(-line.intercept / line.slope, 1 / line.slope) if datax else line, **style
        )
    return ax.figure.figure


@public
def qqPlot(
    x: Any,
    distribution: str | None = None,
    *,
    data: Any = None,
    envelope: bool | float = True,
    line: str | None = None,
    id: bool | int = True,
    simulate: bool = True,
    reps: int = 100,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    ax: Any = None,
    **parameters: float,
) -> Any:
    """A quantile plot with a pointwise confidence envelope. R: ``car::qqPlot``.

    Parameters
    ----------
    x : vector, model or str
        A sample; an `lm` or `aov`, for its studentized residuals; or ``"y ~ g"`` with `data`.
    distribution : str, optional
        As in the name of its functions: "norm", "t", "chisq" and so on. A model's is "t".
    envelope : bool or float
        Its level, by default 0.95.
    line : {"quartiles", "robust", "none"}, optional
        Robust for a model, and otherwise through the quartiles.
    id : bool or int
        How many extreme points to label, by default 2.
    simulate, reps
        Whether a model's envelope comes from new normal responses, and how many.
    ax, main, xlab, ylab
        As for `plot`.
    **parameters
        The distribution's, such as ``df``.

    Examples
    --------
    >>> br.qqPlot(br.lm("mpg ~ wt", mtcars)).axes[0].get_xlabel()
    't Quantiles'
    """
    level, n_labels = 0.95 if envelope is True else envelope, label_count(id)
    check_level("envelope", 0.5 if level is False else level)
    check_count("reps", reps, least=2)
    model = None if isinstance(x, str) or is_list_like(x) else as_model(x)
    line = choose(
        "line", line or ("robust" if model else "quartiles"), ("quartiles", "robust", "none")
    )
    family = choose(
        "distribution",
        distribution or ("t" if model else "norm"),
        ("t", "norm") if model else _DISTRIBUTIONS,
    )
    if model:
        rows, cases = model.least_squares.carrying_weight, model.cases
        samples = {"": (model.influence.studentized()[rows], cases.labels(cases.rows)[rows])}
        names = f"{family} Quantiles", f"Studentized Residuals({model_name(x)})"
        parameters = ({"df": model.df_residual - 1} if family == "t" else {}) | parameters
    else:
        samples, name = _samples(x, data)
        names = f"{family} quantiles", name
    quantile, density = (_function(f"{kind}{family}", parameters) for kind in "qd")
    plots = [QuantilePlot.of(values, quantile, line == "robust") for values, _ in samples.values()]
    if level and model and simulate and model.nobs <= _MOST_SIMULATED:
        plots = [plots[0]._replace(envelope=simulated_envelope(model.influence, reps, level))]
    elif level:
        plots = [own.with_envelope(density, level) for own in plots]

    axes = canvas(len(plots), ax, scale=0.85)
    for own, plot, title in zip(axes, plots, samples):
        _draw_quantile_plot(own, plot, line != "none")
        name_axes(own, title, *names)
    figure = retitled(axes, main, xlab, ylab)
    settle_layout(figure)
    for own, plot, (_, labels) in zip(axes, plots, samples.values()):
        rows = largest(np.abs(plot.y - plot.y.mean()), n_labels)
        label_points(own, np.column_stack([plot.x, plot.y])[rows], labels[plot.order[rows]], False)
    return figure


def _samples(x: Any, data: Any) -> tuple[dict[str, tuple[Array, pd.Index]], str]:
    """Each panel's values and their labels, by its title; and the variable's name."""
    if not isinstance(x, str):
        if data is not None:
            raise BroomishError("data goes with a formula, such as 'y ~ g'. Leave it out.")
        values, labels, name = _values(x, "x")
        return {"": (values, labels)}, name
    frame = read_frame(x, data, RowOptions())
    labels, names = frame.labels(frame.rows), list(frame.used)
    if len(names) == 1:
        return {"": (measurements(frame.response.to_pandas(), names[0]), labels)}, names[0]
    frame_groups(frame)  # refuses any other shape
    groups, values = frame.variable(1).as_factor().drop_unused(), frame.response.values
    titles = (f"{names[1]} = {level}" for level in groups.labels)
    return {k: (values[r], labels[r]) for k, r in zip(titles, members_of(groups.values))}, names[0]


def _function(name: str, parameters: Mapping[str, float]) -> Quantile:
    function = getattr(distributions, name)
    try:
        inspect.signature(function).bind(0.5, **parameters)
    except TypeError as error:
        raise CallError(f"qqPlot() gives its other keywords to {name}(): {error}.") from None
    return partial(function, **parameters)


def _draw_quantile_plot(ax: Any, plot: QuantilePlot, with_line: bool) -> None:
    if plot.envelope is not None:
        rows = distinguishable(plot.x, plot.envelope[1])
        band = ax.fill_between(plot.x[rows], *plot.envelope[:, rows], color=FILL, alpha=0.4)
        band.set(linewidth=0, label="_envelope")
        ax.ignore_existing_data_limits = True  # as in car, the points alone set the limits
    draw_points(ax, plot.x, plot.y)
    if with_line:
        draw_line(ax, plot.line, color=LINE, linewidth=1.4)


@public
def halfnorm(
    x: Any,
    nlab: int = 2,
    labs: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    ax: Any = None,
) -> Any:
    """Draw the sorted absolute values against half-normal quantiles. R: ``faraway::halfnorm``.

    Parameters
    ----------
    x : vector
        Such as residuals, leverages or the effects of a factorial design.
    nlab : int
        How many of the largest to label.
    labs : vector, optional
        A label for each value, in place of its index.
    ax, main, xlab, ylab
        As for `plot`.

    Examples
    --------
    >>> figure = br.halfnorm(br.hatvalues(br.lm("mpg ~ wt", mtcars)), nlab=1)
    >>> figure.axes[0].texts[0].get_text()
    'Lincoln Continental'
    """
    check_label_count("nlab", nlab)
    values, labels, _ = _values(x, "x")
    if labs is not None:
        labels = pd.Index(paired_with(x, len(values), labs, categories(labs, "labs")).strings())
    order = increasing(np.abs(values))
    points = np.column_stack([half_normal_quantiles(len(order)), np.abs(values[order])])
    (ax,) = canvas(1, ax)
    draw_points(ax, points[:, 0], points[:, 1])
    ax.set_ylim(bottom=0)
    name_axes(ax, "", "Half-normal quantiles", "Sorted Data")
    settle_layout(figure := retitled([ax], main, xlab, ylab))
    label_points(ax, points[::-1][:nlab], labels[order[::-1][:nlab]], False)
    return figure
