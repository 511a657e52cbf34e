"""Pictures of a classifier: its confusion matrix and its ROC curve."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from broomish.plots.canvas import GUIDE, POINT, canvas, palette
from broomish.plots.texts import name_axes, plain, retitled
from broomish.resampling.classification import ConfusionMatrix

ROC_COLUMNS = (".threshold", "specificity", "sensitivity")
_MOST_COUNTED = 25  # classes, past which the counts would not fit their cells


def plot_confusion(
    x: ConfusionMatrix,
    ax: Any = None,
    *,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    (ax,), counts = canvas(1, ax), x.table.to_numpy()
    ax.imshow(counts, "Blues", vmin=0, aspect="auto")
    for (row, column), count in np.ndenumerate(counts) if len(counts) <= _MOST_COUNTED else ():
        color = "white" if count > counts.max() / 2 else POINT
        ax.text(column, row, f"{count:,}", ha="center", va="center", color=color)
    levels = list(map(plain, x.table.index))
    ax.set_xticks(range(len(levels)), levels, rotation=90 * (len("".join(levels)) > 50))
    ax.set_yticks(range(len(levels)), levels)
    name_axes(ax, "", "Truth", "Prediction")
    return retitled([ax], main, xlab, ylab)


def draw_roc(x: pd.DataFrame, ax: Any) -> Any:
    """The result of `roc_curve`, with a curve for each group."""
    (ax,), keys = canvas(1, ax), [name for name in x if name not in ROC_COLUMNS]
    for j, (key, own) in enumerate(
        x.groupby(keys, sort=False, observed=True) if keys else [((), x)]
    ):
        label, color = plain(", ".join(map(str, key))), palette(j % 20) if keys else POINT
        ax.plot(1 - own["specificity"], own["sensitivity"], color=color, label=label)
    ax.plot([0, 1], [0, 1], color=GUIDE, linestyle=":")
    ax.set_aspect("equal")
    if keys:
        ax.legend(title=plain(", ".join(map(str, keys))), frameon=False, loc="lower right")
    name_axes(ax, "", "1 - specificity", "sensitivity")
    return ax
