"""The picture of the best subsets."""

from __future__ import annotations

from typing import Any

import numpy as np

from broomish.comparison.subsets import Subsets
from broomish.core.checks import choose
from broomish.plots.canvas import canvas
from broomish.plots.texts import plain, retitled

_SCALES = {"bic": ("bic", 1), "Cp": ("cp", 1), "adjr2": ("adjr2", -1), "r2": ("rsq", -1)}
_MOST_TICKS = 25


def plot_subsets(
    x: Subsets,
    scale: str = "bic",
    ax: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """A row for each model, with the best and darkest at the top."""
    key, sign = _SCALES[scale := choose("scale", scale, _SCALES)]
    (ax,), values = canvas(1, ax), x.statistics()[key]
    order = np.argsort(sign * values, kind="stable")
    darkness = np.linspace(1, 0.35, len(order))[:, None]
    ax.imshow(
        np.where(x.chosen[order], darkness, np.nan),
        "Blues",
        vmin=0,
        vmax=1,
        aspect="auto",
        interpolation="nearest",
    )
    ax.set_xticks(range(len(x.names)), map(plain, x.names), rotation=90)
    rows = np.arange(0, len(order), 1 + len(order) // _MOST_TICKS)
    ax.set_yticks(rows, [f"{value:.3g}" for value in values[order[rows]]])
    ax.set_ylabel(scale)
    return retitled([ax], main, xlab, ylab)
