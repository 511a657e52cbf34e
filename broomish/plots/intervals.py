"""Estimates with their intervals, one to a line: marginal means and Tukey's differences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.variances import ByFactor
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.means.estimates import Estimates, EstimatesList
from broomish.means.report import groups_of
from broomish.means.tukey import TukeyDifferences
from broomish.plots.canvas import FILL, GUIDE, POINT, canvas
from broomish.plots.texts import name_axes, retitled, wrapped
from broomish.text.numerals import format_number


def draw_intervals(
    ax: Any, names: Sequence[str], estimates: Array, low: Array, high: Array
) -> None:
    """From the bottom up. What has no estimate keeps an empty line."""
    places = np.arange(len(names)) + 1
    ax.hlines(places, low, high, color=FILL, linewidth=5, label="_intervals")
    ax.plot(estimates, places, "o", color=POINT, markersize=5, label="_estimates")
    ax.set_yticks(places, [wrapped(name, 36) for name in names])
    ax.set_ylim(0.4, len(names) + 0.6)
    ax.locator_params(axis="x", nbins=5)


def _canvas(names: Sequence[Sequence[str]], ax: Any) -> list[Any]:
    limits.PLOTTED.check(max(map(len, names)), "The panel")
    n_lines = max(len(own) * (1 + max(map(len, own)) // 37) for own in names)
    return canvas(len(names), ax, n_lines=n_lines)


def plot_estimates(
    x: Estimates | EstimatesList,
    ax: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    **options: Any,
) -> Any:
    """`options` are those of `confint`. Of a list, the first part is drawn, as in R."""
    first = next(iter(x.values())) if isinstance(x, EstimatesList) else x
    report = first.configured("plot", **{**options, "infer": (True, False)}).report()
    values, labels = report.numbers.to_numpy(), report.labels.map(_text)
    shown, groups = labels.drop(columns=list(report.by)), groups_of(labels, report.by)
    names = [list(map(" ".join, shown.iloc[rows].to_numpy())) for rows in groups]
    axes = _canvas(names, ax)
    for own, rows, own_names in zip(axes, groups, names):
        draw_intervals(own, own_names, *values[rows][:, [0, -2, -1]].T)
        title = ", ".join(f"{name}: {labels[name].iloc[rows[0]]}" for name in report.by)
        name_axes(own, title, report.numbers.columns[0], ":".join(shown))
    ends = np.ravel([own.get_xlim() for own in axes])
    for own in axes:
        own.set_xlim(ends.min(), ends.max())
    return retitled(axes, main, xlab, ylab)


def _text(label: Any) -> str:
    return format_number(label, 4) if pd.api.types.is_float(label) else str(label)


def plot_tukey(
    x: TukeyDifferences,
    ax: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    axes = _canvas([list(table.index) for table in x.values()], ax)
    title = f"{100 * x.conf_level:g}% family-wise confidence level"
    for own, (term, table) in zip(axes, x.items()):
        draw_intervals(own, list(table.index), *table[["diff", "lwr", "upr"]].to_numpy().T)
        own.invert_yaxis()
        own.axvline(0, color=GUIDE, linestyle="--", linewidth=1)
        name_axes(own, title, f"Differences in mean levels of {term}", "")
    return retitled(axes, main, xlab, ylab)


def plot_random_effects(
    x: ByFactor,
    ax: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """A panel for each effect, with the groups in the order of their first. R: ``dotplot``."""
    if x.std_errors is None:
        raise BroomishError("Only the result of ranef() has intervals to draw.")
    errors, panels = x.std_errors(), [(k, j) for k, own in x.items() for j in range(own.shape[1])]
    axes = _canvas([list(x[factor].index) for factor, _ in panels], ax)
    for own, (factor, j) in zip(axes, panels):
        order = np.argsort(x[factor].iloc[:, 0].to_numpy(), kind="stable")
        effects, margins = x[factor].iloc[order, j], 1.96 * errors[factor].iloc[order, j]
        draw_intervals(own, list(effects.index), effects, effects - margins, effects + margins)
        own.axvline(0, color=GUIDE, linestyle="--", linewidth=1)
        name_axes(own, "", str(effects.name), factor)
    return retitled(axes, main, xlab, ylab)
