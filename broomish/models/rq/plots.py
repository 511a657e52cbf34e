"""Each coefficient against the quantile."""

from __future__ import annotations

from typing import Any

import numpy as np

from broomish.base.linear import less_offset
from broomish.core.arrays import Array
from broomish.core.checks import check_level
from broomish.inference.confint import pick_coefficients
from broomish.linalg.qr import factorize
from broomish.models.rq.model import QuantileModels
from broomish.models.rq.verbs import Summaries
from broomish.plots.canvas import FILL, LINE, POINT, canvas
from broomish.plots.texts import name_axes, retitled


def plot_quantiles(
    x: QuantileModels | Summaries,
    parm: Any = None,
    level: float = 0.9,
    ols: bool = True,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """A panel for each coefficient, with a line at least squares. A summary adds its intervals."""
    check_level("level", level)
    model = x.model if isinstance(x, Summaries) else x
    table, means = model.coefficients, _least_squares(model)
    columns = pick_coefficients(list(table.index), parm)
    axes = canvas(len(columns), ax)
    if isinstance(x, Summaries):
        limits = np.array([own.model.intervals(columns, level) for own in x])  # (tau, 2, column)
        for own, band in zip(axes, limits.T):
            own.fill_between(model.tau, *band, color=FILL, linewidth=0)
    for own, j in zip(axes, columns):
        own.plot(model.tau, table.iloc[j], "o-", color=POINT, markersize=4)
        if ols:
            own.axhline(means[j], color=LINE)
        name_axes(own, table.index[j], "tau", "")
    return retitled(axes, main, xlab, ylab)


def _least_squares(model: QuantileModels) -> Array:
    y = less_offset(model.observed, model.cases.offset)
    return factorize(model.prepared.matrix, y, model.case_weights).solve()
