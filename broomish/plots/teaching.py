"""Pictures of the ladder of powers, Box-Cox profiles and model conditions."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from broomish.base.htest import name_of
from broomish.core.checks import public
from broomish.diagnostics.conditions import Conditions
from broomish.diagnostics.transformations import BoxCox, rungs
from broomish.plots.canvas import GUIDE, LINE, POINT, canvas
from broomish.plots.diagnostic import call_title, draw_panel, finish
from broomish.plots.labels import check_label_count
from broomish.plots.marks import histogram
from broomish.plots.panels import Panel, Panels
from broomish.plots.quantiles import Line
from broomish.plots.texts import name_axes, plain, retitled
from broomish.probability.distributions import dnorm, qchisq


@public
def gladder(
    x: Any,
    ax: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """Histograms of Tukey's nine powers, each with a normal curve. R: ``describedata::gladder``.

    Parameters
    ----------
    x : vector
    ax, main, xlab, ylab
        As for `plot`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> br.gladder(mtcars["hp"]).axes[4].get_title()
    'log(x)'
    """
    ladder = rungs(x)
    axes = canvas(len(ladder), ax, scale=0.7)
    for own, (_, formula, values, note) in zip(axes, ladder):
        own.set(title=formula, yticks=[])
        if values is None:
            own.set_xticks([])
            text = note.replace(": ", ":\n")
            own.text(0.5, 0.5, text, ha="center", va="center", color=GUIDE, transform=own.transAxes)
            continue
        edges = histogram(own, values)
        grid = np.linspace(edges[0], edges[-1], 200)
        area = len(values) * (edges[1] - edges[0])
        own.plot(grid, area * dnorm(grid, values.mean(), values.std(ddof=1)), color=LINE)
        own.ticklabel_format(axis="x", scilimits=(-2, 4))
    if ax is None:
        axes[0].figure.suptitle(plain(f"Ladder of powers for {name_of(x, 'x')}"))
    return retitled(axes, main, xlab, ylab)


def plot_boxcox(
    x: BoxCox,
    level: float = 0.95,
    ax: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    (low, high), (powers, likelihoods) = x.interval(level), x.curve()
    (ax,), cutoff = canvas(1, ax), likelihoods.max() - qchisq(level, 1) / 2
    ax.plot(powers, likelihoods, color=POINT)
    ax.axhline(cutoff, color=GUIDE, linestyle=":")
    ax.annotate(f" {100 * level:g}%", (powers[0], cutoff), va="bottom", color=GUIDE)
    bottom = ax.get_ylim()[0]
    ax.vlines([end for end in (low, high) if end not in x.x[[0, -1]]], bottom, cutoff, GUIDE, ":")
    ax.vlines(x.best, bottom, x.y.max(), LINE, "--")
    ax.set_ylim(bottom=bottom)
    name_axes(ax, f"Box-Cox: λ = {x.best:.3g} ({low:.2f} to {high:.2f})", "λ", "log-Likelihood")
    return retitled([ax], main, xlab, ylab)


def plot_conditions(
    x: Conditions,
    id_n: int = 3,
    ax: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    check_label_count("id_n", id_n)
    source = Panels(x.model)
    residuals = source.shown(source.fit.deviance_residuals)
    order = np.arange(len(residuals)) + 1.0
    trend = source.smooth(order, residuals), Line(0, 0)
    in_order = Panel("", "Row order", "Residuals", order, residuals, np.abs(residuals), *trend)
    panels = [source.residuals_vs_fitted(), in_order, source.quantiles(), source.scale_location()]
    axes = canvas(len(panels), ax, layout=None)
    for own, panel, (condition, test) in zip(axes, panels, x.checks):
        verdict = "" if np.isnan(test.p_value) else f" (p = {test.p_value:.2g})"
        draw_panel(own, replace(panel, title=condition + verdict), id_n)
    retitled(axes, main, xlab, ylab)
    heading = call_title(x.model) if main is None else main
    return finish(axes, panels, source.labels, id_n, heading if ax is None else None)
