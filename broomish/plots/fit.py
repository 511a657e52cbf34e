"""The data, the fitted curve and its band, over one numeric predictor."""

from __future__ import annotations

import textwrap
from typing import Any

from broomish.base.model import as_model
from broomish.base.prediction import PredictOptions
from broomish.core.checks import check_level, public
from broomish.plots.canvas import LINE, POINT, canvas, draw_points, name_axes, palette, plain
from broomish.plots.curves import Inputs


@public
def plot_fit(
    model: Any,
    interval: str = "confidence",
    level: float = 0.95,
    x: str | None = None,
    ax: Any = None,
) -> Any:
    """Draw the data with the fitted curve and its band. R: ``geom_smooth`` for a fitted model.

    Each combination of the factors gets a colour. A `glm` is drawn on the response scale.

    Parameters
    ----------
    model : model
    interval : {"confidence", "prediction", "none"}
    level : float
        The band's level.
    x : str, optional
        The numeric column to draw over, if the model has several. The others are held at their
        means, and the title says so.
    ax : Axes, optional

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> br.plot_fit(br.lm("mpg ~ poly(wt, 2) + factor(am)", mtcars)).axes[0].get_xlabel()
    'wt'
    """
    fit = as_model(model)
    check_level("level", level)
    if "response" not in fit.prediction_types:
        raise fit.lacks("mean response to draw")
    options = PredictOptions.of(["response"], None, interval, level, False)
    inputs = Inputs.of(fit, x)
    curves = list(inputs.curves(options))

    (ax,) = canvas(1, ax)
    handles = []
    for i, curve in enumerate(curves):
        color = palette(i) if inputs.groups else LINE
        across = inputs.on_axis(inputs.values[inputs.x].values[curve.rows])
        draw_points(ax, across, fit.observed[curve.rows], color if inputs.groups else POINT)
        grid = inputs.on_axis(curve.grid)
        handles += ax.plot(grid, curve.predicted["fit"], color=color, linewidth=1.8)
        if "lwr" in curve.predicted:
            band = curve.predicted["lwr"], curve.predicted["upr"]
            ax.fill_between(grid, *band, color=color, alpha=0.18, linewidth=0)
    if inputs.values[inputs.x].is_time:
        ax.xaxis_date()
        ax.tick_params(axis="x", labelrotation=30)
    if inputs.groups:
        names = [plain(curve.name) for curve in curves]
        # A legend would hide a level that starts with an underscore, unless it is set afterwards.
        legend = ax.legend(
            handles, ["level"] * len(names), title=plain(", ".join(inputs.groups)), frameon=False
        )
        for text, name in zip(legend.get_texts(), names):
            text.set_text(name)
    notes = [] if options.interval == "none" else [f"{100 * level:g}% {options.interval} band"]
    notes += [f"{name} = {inputs.values[name].values.mean():.4g}" for name in inputs.held]
    name_axes(
        ax, textwrap.fill(", ".join(notes), 55), inputs.x, fit.prepared.design.terms.response.name
    )
    return ax.figure.figure
