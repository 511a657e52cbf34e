"""Row labels beside points, placed so that they cover neither each other nor the axes' edge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from broomish.plots.canvas import GUIDE, plain

_FONT_SIZE = 8.5


def label_points(ax: Any, points: Sequence[tuple[float, float]], labels: Sequence[object], above: bool) -> None:
    """Call once the figure is laid out, since the search works in points on the page."""
    from matplotlib.textpath import text_to_path
    from matplotlib.font_manager import FontProperties
    from matplotlib.transforms import Bbox

    to_points = 72 / ax.figure.dpi
    area = Bbox(ax.bbox.get_points() * to_points)
    anchors = [ax.transData.transform(point) * to_points for point in points]
    taken = [Bbox([anchor - 2, anchor + 2]) for anchor in anchors]
    crowd = np.vstack([ax.transData.transform(c.get_offsets()) for c in ax.collections]) * to_points
    font = FontProperties(size=_FONT_SIZE)

    for point, anchor, label in zip(points, anchors, labels):
        text = ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)
        width = text_to_path.get_text_width_height_descent(text, font, False)[0] * 1.05 + 2
        height = _FONT_SIZE * 1.35

        def box(side: int, lift: int, anchor: Any = anchor, width: float = width) -> Any:
            left = anchor[0] + 4 * side + (side - 1) * width / 2
            return Bbox.from_bounds(left, anchor[1] + (lift / 2 - 0.5) * height, width, height)

        def cost(place: tuple[int, int]) -> tuple[float, ...]:
            own = box(*place)
            inside = area.contains(*own.min) and area.contains(*own.max)
            covered = min(own.padded(2).count_contains(crowd), 3)
            return own.count_overlaps(taken), not inside, abs(place[1] - 2 * above) + 1.5 * covered

        reach = 2 * len(points) + 2
        places = [(s, k) for k in range(-reach, reach + 1) for s in (1, -1)]
        if above:
            places = [(s, k) for k in range(2, reach + 1) for s in (0, 1, -1)] + places
        side, lift = min(places, key=cost)
        taken.append(box(side, lift))
        leader = {"arrowstyle": "-", "color": GUIDE, "lw": 0.5, "shrinkA": 0, "relpos": ((1 - side) / 2, 0.5)}
        note = ax.annotate(
            plain(text),
            point,
            (5 * side, lift / 2 * height),
            textcoords="offset points",
            ha=("center", "left", "right")[side],
            va="center",
            fontsize=_FONT_SIZE,
            arrowprops=leader if abs(lift) > 1 + (side == 0) else None,
        )
        note.set_in_layout(False)
