"""Row labels beside points, placed so that they cover neither each other nor the axes' edge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import FittedModel
from broomish.core.arrays import Array
from broomish.core.checks import check_count
from broomish.core.errors import BroomishError
from broomish.inputs.convert import from_python
from broomish.inputs.groups import column_of
from broomish.inputs.variable import label_text, own_labels
from broomish.plots.canvas import GUIDE
from broomish.plots.texts import plain

_MOST_LABELS = 50
_FONT_SIZE = 8.5
_LINE_HEIGHT = 1.35 * _FONT_SIZE


@dataclass
class _Page:
    """What a label must avoid, in typographic points. A box is left, bottom, right and top."""

    area: Array
    dots: Array
    taken: Array

    def place(self, anchor: Array, width: float, above: bool) -> tuple[int, int]:
        """The side, from -1 for left to 1 for right, and the lift in half lines."""
        reach = len(self.taken) + 4
        places = [(0, lift) for lift in range(2, reach * above)]
        places += [(side, lift) for lift in range(-reach, reach + 1) for side in (1, -1)]
        sides, lifts = np.transpose(places)
        corners = np.column_stack(
            [4 * sides + (sides - 1) * width / 2, (lifts - 1) * _LINE_HEIGHT / 2]
        )
        low, high = anchor + corners, anchor + corners + [width, _LINE_HEIGHT]

        def overlaps(lows: Array, highs: Array) -> Array:
            return ((lows < high[:, None]) & (highs > low[:, None])).all(axis=2).sum(axis=1)

        near = self.dots[np.abs(self.dots[:, 0] - anchor[0]) < width + 8]
        covered = np.minimum(overlaps(near - 2, near + 2), 3)
        is_outside = ((low < self.area[:2]) | (high > self.area[2:])).any(axis=1)
        distances = np.abs(lifts - 2 * above) + 1.5 * covered
        best = np.lexsort((distances, is_outside, overlaps(*np.hsplit(self.taken, 2))))[0]
        self.taken = np.vstack([self.taken, [*low[best], *high[best]]])
        return places[best]


def label_points(ax: Any, points: Array, labels: Sequence[object], above: bool) -> None:
    """Call once the figure is laid out, since the search works in distances on the page."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.lines import Line2D
    from matplotlib.textpath import text_to_path
    from matplotlib.transforms import Affine2D

    to_points = Affine2D().scale(72 / ax.figure.dpi)
    to_page, font, leaders = ax.transData + to_points, FontProperties(size=_FONT_SIZE), []
    ax.get_xlim()  # settles the limits, on which the transform depends
    on_page = to_page.transform
    anchors = on_page(points)
    page = _Page(
        ax.bbox.transformed(to_points).extents,
        on_page(ax.collections[-1].get_offsets()),
        np.hstack([anchors - 2, anchors + 2]),
    )
    for point, anchor, label in zip(points, anchors, labels):
        text = label_text(label)
        width = text_to_path.get_text_width_height_descent(text, font, False)[0] * 1.05 + 2
        side, lift = page.place(anchor, width, above)
        if abs(lift) > 1 + (side == 0):  # too far off to be plainly its point's
            end = anchor + np.array([4 * side, (lift - (side == 0)) * _LINE_HEIGHT / 2])
            leaders += [point, to_page.inverted().transform(end), [np.nan] * 2]
        note = ax.annotate(
            plain(text),
            tuple(point),
            (5 * side, lift * _LINE_HEIGHT / 2),
            textcoords="offset points",
            ha=("center", "left", "right")[side],
            va="center",
            fontsize=_FONT_SIZE,
        )
        note.set_in_layout(False)
    if leaders:
        ax.add_artist(
            Line2D(*np.transpose(leaders), color=GUIDE, linewidth=0.5, transform=ax.transData)
        )


def check_label_count(option: str, count: int) -> None:
    check_count(option, count, least=0)
    if count > _MOST_LABELS:
        raise BroomishError(f"At most {_MOST_LABELS} labels fit a panel. For more use diagnose().")


def read_labels(model: FittedModel, labels: Any) -> pd.Index | None:
    """Names for the rows in use, from a column's name or a value for each row."""
    if labels is None:
        return None
    cases = model.cases
    if isinstance(labels, str):
        data = getattr(model, "data", None)
        labels = column_of(data if data is not None else pd.DataFrame(), labels, "labels_id")
    vector, rows = from_python(labels, "labels_id"), cases.labels(cases.rows)
    if (own := own_labels(labels)) is not None and own.is_unique and rows.isin(own).all():
        vector = vector.take(own.get_indexer(rows))
    elif len(vector) == len(cases.all_labels):
        vector = vector.take(cases.positions)
    if len(vector) != len(cases) or vector.kind == "matrix":
        raise BroomishError(
            f"labels_id needs one label for each of the {len(cases.all_labels)} rows of the data."
        )
    return pd.Index(vector.to_pandas())


def settle_layout(figure: Any) -> None:
    """Move the axes to where they will be drawn, as `label_points` needs."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)


def largest(values: Array, count: int) -> Array:
    """The positions of the largest finite values, from the very largest."""
    present = np.flatnonzero(np.isfinite(values))
    if len(present) > count > 0:
        present = present[values[present] >= np.partition(values[present], -count)[-count]]
    return present[np.argsort(-values[present], kind="stable")[:count]]


def label_count(id: bool | int) -> int:
    """From car's argument: two extreme points by each measure, none, or so many."""
    count = 2 if id is True else int(id)
    check_label_count("id", count)
    return count
