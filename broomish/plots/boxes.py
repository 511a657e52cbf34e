"""Box plots, by R's rules."""

from __future__ import annotations

from typing import Any

import numpy as np

from broomish.core.arrays import Array, members_of
from broomish.inputs.vector import Vector
from broomish.plots.canvas import FILL, LINE
from broomish.plots.marks import distinguishable
from broomish.plots.texts import name_levels


def draw_boxes(ax: Any, factor: Vector, y: Array, color: Any = FILL) -> None:
    """One for each level that has rows, at 1, 2 and so on."""
    factor = factor.drop_unused()
    boxes = [_box(y[rows]) for rows in members_of(factor.values)]
    parts = {"boxprops": {"facecolor": color}, "medianprops": {"color": LINE}}
    ax.bxp(boxes, widths=0.5, patch_artist=True, flierprops={"markersize": 4}, **parts)
    name_levels(ax, factor.labels, range(1, len(boxes) + 1))


def _box(values: Array) -> dict[str, Any]:
    """R's box runs between Tukey's hinges, where matplotlib's uses other quartiles."""
    values = np.sort(values)
    half = (len(values) + 1) // 2
    low, high = np.median(values[:half]), np.median(values[-half:])
    is_near = (values >= low - 1.5 * (high - low)) & (values <= high + 1.5 * (high - low))
    far = values[~is_near]
    whiskers = {"whislo": values[is_near][0], "whishi": values[is_near][-1]}
    return {
        "q1": low,
        "med": np.median(values),
        "q3": high,
        "fliers": far[distinguishable(0 * far, far)],
        **whiskers,
    }
