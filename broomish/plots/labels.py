"""Row labels beside points, placed so that they cover neither each other nor the axes' edge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from broomish.core.arrays import Array
from broomish.inputs.variable import label_text
from broomish.plots.canvas import GUIDE, plain

_FONT_SIZE = 8.5
_LINE_HEIGHT = 1.35 * _FONT_SIZE


class _Place(NamedTuple):
    side: int  # -1 to the left of the point, 0 centred, 1 to its right
    lift: int  # in half lines

    def box(self, anchor: Array, width: float) -> Any:
        from matplotlib.transforms import Bbox

        left = anchor[0] + 4 * self.side + (self.side - 1) * width / 2
        bottom = anchor[1] + (self.lift - 1) * _LINE_HEIGHT / 2
        return Bbox.from_bounds(left, bottom, width, _LINE_HEIGHT)


@dataclass
class _Page:
    """What a label must avoid, in typographic points."""

    area: Any
    dots: Array
    taken: list[Any]

    def place(self, anchor: Array, width: float, above: bool) -> _Place:
        def cost(place: _Place) -> tuple[float, ...]:
            box = place.box(anchor, width)
            inside = self.area.contains(*box.min) and self.area.contains(*box.max)
            covered = min(box.padded(2).count_contains(self.dots), 3)
            distance = abs(place.lift - 2 * above) + 1.5 * covered
            return box.count_overlaps(self.taken), not inside, distance

        reach = len(self.taken) + 4
        places = [_Place(0, lift) for lift in range(2, reach * above)]
        places += [_Place(side, lift) for lift in range(-reach, reach + 1) for side in (1, -1)]
        best = min(places, key=cost)
        self.taken.append(best.box(anchor, width))
        return best


def label_points(ax: Any, points: Array, labels: Sequence[object], above: bool) -> None:
    """Call once the figure is laid out, since the search works in distances on the page."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path
    from matplotlib.transforms import Affine2D, Bbox

    to_points = Affine2D().scale(72 / ax.figure.dpi)
    on_page, font = (ax.transData + to_points).transform, FontProperties(size=_FONT_SIZE)
    anchors = on_page(points)
    page = _Page(
        ax.bbox.transformed(to_points),
        on_page(ax.collections[-1].get_offsets()),
        [Bbox([anchor - 2, anchor + 2]) for anchor in anchors],
    )
    for point, anchor, label in zip(points, anchors, labels):
        text = label_text(label)
        width = text_to_path.get_text_width_height_descent(text, font, False)[0] * 1.05 + 2
        side, lift = page.place(anchor, width, above)
        leader = {"arrowstyle": "-", "color": GUIDE, "lw": 0.5, "relpos": ((1 - side) / 2, 0.5)}
        note = ax.annotate(
            plain(text),
            tuple(point),
            (5 * side, lift * _LINE_HEIGHT / 2),
            textcoords="offset points",
            ha=("center", "left", "right")[side],
            va="center",
            fontsize=_FONT_SIZE,
            arrowprops=leader if abs(lift) > 1 + (side == 0) else None,
        )
        note.set_in_layout(False)
