"""Pictures of simulated distributions."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from broomish.core import limits
from broomish.core.checks import check_count, check_level, public
from broomish.core.errors import BroomishError
from broomish.inference.confint import pick_coefficients
from broomish.inputs.convert import from_python
from broomish.plots.canvas import GUIDE, LINE, POINT, canvas
from broomish.plots.marks import draw_points, histogram
from broomish.plots.texts import name_axes, retitled
from broomish.resampling.boot import Boot
from broomish.resampling.bootstrap import Bootstrap
from broomish.resampling.infer.summaries import distributions, observed_values, read_direction
from broomish.resampling.permutation import PermutationTest

_MOST_HISTOGRAMS = 12


def plot_bootstrap(
    x: Bootstrap,
    parm: Any = None,
    level: float = 0.95,
    ax: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    check_level("level", level)
    names, (low, high) = x.model.parameters.labels, x.interval(level)
    columns = [j for j in pick_coefficients(names, parm) if not np.isnan(low[j])]
    shown = columns[:_MOST_HISTOGRAMS] if parm is None else columns
    axes = canvas(max(len(shown), 1), ax, scale=0.85)
    for own, j in zip(axes, shown):
        histogram(own, x.draws[:, j])
        own.axvline(x.model.parameters.estimates[j], color=POINT)
        for limit in (low[j], high[j]):
            own.axvline(limit, color=LINE, linestyle="--")
        name_axes(
            own, names[j], f"{100 * level:g}% interval: {low[j]:.4g} to {high[j]:.4g}", "Resamples"
        )
    if ax is None and len(shown) < len(columns):
        axes[0].figure.suptitle(f"The first {len(shown)} coefficients: choose others with parm=")
    return retitled(axes, main, xlab, ylab)


def plot_permutation_test(
    x: PermutationTest,
    ax: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    (ax,), name = canvas(1, ax), "t" if x.df == 1 else "F"
    histogram(ax, x.draws)
    ax.axvline(x.statistic, color=LINE)
    if x.df == 1:
        ax.axvline(-x.statistic, color=LINE, linestyle=":")
    name_axes(
        ax,
        f"{x.term}: observed {name} = {x.statistic:.3g}, p = {x.p_value:.3g}",
        f"{name} if the term had no effect",
        "Permutations",
    )
    return retitled([ax], main, xlab, ylab)


def plot_boot(
    x: Boot,
    index: int | str = 1,
    ax: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    column, (left, right) = x.position(index), canvas(2, ax, scale=0.85)
    t = np.sort(x.t[np.isfinite(x.t[:, column]), column])
    histogram(left, t)
    left.axvline(np.ravel(x.t0)[column], color=LINE, linestyle="--")
    name_axes(left, "Histogram of t", "t*", "Resamples")
    normal = special.ndtri(np.arange(1, len(t) + 1) / (len(t) + 1))
    draw_points(right, normal, t)
    right.plot(normal, t.mean() + t.std() * normal, color=GUIDE, linestyle="--")
    name_axes(right, "Normal Q-Q", "Quantiles of Standard Normal", "t*")
    return retitled([left, right], main, xlab, ylab)


@public
def visualize(
    data: Any,
    bins: int = 15,
    ax: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """A histogram of simulated statistics, or one for each term of a `fit`. R: ``visualize``.

    Examples
    --------
    >>> means = br.specify(mtcars, response="mpg").generate(reps=100).calculate("mean")
    >>> br.visualize(means).axes[0].get_xlabel()
    'stat'
    """
    check_count("bins", bins)
    limits.LEVELS.check(bins, "bins")
    simulated = distributions(data)
    if len(simulated) > _MOST_HISTOGRAMS:
        raise BroomishError(f"There are over {_MOST_HISTOGRAMS} terms. Pass the rows of fewer.")
    axes = canvas(len(simulated), ax, scale=0.85)
    for own, (term, values) in zip(axes, simulated.items()):
        histogram(own, values, bins)
        name_axes(own, "" if term else "Simulation-Based Distribution", term or "stat", "count")
        own.set_gid(_HISTOGRAM + term)
    return retitled(axes, main, xlab, ylab)


_HISTOGRAM = "simulated:"  # marks the axes that the shades draw on


def _histograms(ax: Any) -> dict[str, Any]:
    """Each term's axes: those given, those of a figure, or those of the current figure."""
    from matplotlib import pyplot

    holder = pyplot.gcf() if ax is None and pyplot.get_fignums() else ax
    axes = holder.get_axes() if hasattr(holder, "get_axes") else [holder]
    marks = ((str(getattr(own, "get_gid", str)()), own) for own in axes)
    found = {
        mark.removeprefix(_HISTOGRAM): own for mark, own in marks if mark.startswith(_HISTOGRAM)
    }
    if not found:
        raise BroomishError(
            "There is nothing to shade. Call visualize() first, or pass its figure as ax."
        )
    return found


@public
def shade_p_value(obs_stat: Any, direction: str | None, ax: Any = None) -> Any:
    """Mark the observed statistic and its tails on `visualize`'s plot. R: ``shade_p_value``.

    Examples
    --------
    >>> figure = br.visualize({"stat": range(100)})
    >>> br.shade_p_value(90, direction="greater") is figure
    True
    """
    side, axes = direction and read_direction(direction), _histograms(ax)
    for term, value in observed_values(obs_stat, axes, "obs_stat").items():
        own = axes[term]
        bars = own.containers[0].patches
        edges = [*(bar.get_x() for bar in bars), bars[-1].get_x() + bars[-1].get_width()]
        shares = np.cumsum([0, *(bar.get_height() for bar in bars)], dtype=float)
        # The other tail is the one of the same area.
        mirror = np.interp(shares[-1] - np.interp(value, edges, shares), shares, edges)
        low, high = sorted([value, mirror]) if side == "both" else (value, value)
        own.axvline(value, color=LINE, linewidth=2)
        start, end = own.get_xlim()
        for span, other in (((start, low), "greater"), ((high, end), "less")):
            if side not in (other, None):
                own.axvspan(*span, color=LINE, alpha=0.2, linewidth=0)
        own.set_xlim(start, end)
    return own.figure.figure


@public
def shade_confidence_interval(endpoints: Any, ax: Any = None) -> Any:
    """Mark an interval on `visualize`'s plot. R: ``shade_confidence_interval``, or ``shade_ci``.

    Examples
    --------
    >>> figure = br.visualize(simulated := {"stat": range(100)})
    >>> br.shade_confidence_interval(br.get_confidence_interval(simulated)) is figure
    True
    """
    axes = _histograms(ax)
    is_named = isinstance(endpoints, pd.DataFrame) and "term" in endpoints
    terms = list(endpoints["term"]) if is_named else [""]
    given = from_python(endpoints.drop(columns="term") if is_named else endpoints, "endpoints")
    if (
        given.is_coded
        or given.values.size != 2 * len(terms)
        or set(terms) != set(axes)
        or not given.is_finite()
    ):
        raise BroomishError("endpoints must be two numbers, or get_confidence_interval()'s result.")
    for term, ends in zip(terms, given.values.reshape(-1, 2)):
        axes[term].axvspan(*ends, color=POINT, alpha=0.15, linewidth=0)
        for end in ends:
            axes[term].axvline(end, color=POINT, linewidth=2)
    return axes[terms[0]].figure.figure
