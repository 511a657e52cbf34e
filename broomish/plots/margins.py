"""Margins from the sizes of the fonts.

matplotlib's layout engines measure every tick, and take twice as long as the drawing itself. So
the diagnostic panels, which are drawn all day, are laid out here.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

_DIGIT = 0.64  # its width, for a font of size 1
_LINE = 1.25  # its height
_TICK, _GAP = 7, 5  # in points, as is all below


def set_margins(axes: Sequence[Any]) -> None:
    """Call it when the limits and all the texts are set."""
    from matplotlib import rcParams
    from matplotlib.font_manager import FontProperties

    figure, size = axes[0].figure, FontProperties(size=rcParams["ytick.labelsize"]).get_size()
    beside = _TICK + _DIGIT * size * max(map(_longest_tick, axes)) + _GAP
    below = _TICK + _LINE * size + _GAP / 2
    for ax in axes:
        _pin(ax.xaxis, (0.5, 0), (0, -below))
        _pin(ax.yaxis, (0, 0.5), (-beside, 0))
        ax.set_title(ax.get_title(), y=1)
    left = beside + _height(ax.yaxis.label for ax in axes) + _GAP
    bottom = below + _height(ax.xaxis.label for ax in axes) + _GAP
    top, right = _height(ax.title for ax in axes) + 2 * _GAP, 4 * _GAP
    heading = _height(figure.texts) + 2 * _GAP * bool(figure.texts)
    width, height = 72 * figure.get_size_inches()
    rows, columns = axes[0].get_gridspec().get_geometry()
    for text in figure.texts:
        text.set_y(1 - _GAP / height)
    figure.subplots_adjust(
        left / width,
        bottom / height,
        1 - right / width,
        1 - (top + heading) / height,
        (left + right) / (width / columns - left - right),
        (top + bottom) / ((height - heading) / rows - top - bottom),
    )


def _longest_tick(ax: Any) -> int:
    return max(map(len, ax.yaxis.get_major_formatter().format_ticks(ax.get_yticks())))


def _height(texts: Any) -> float:
    return max((_LINE * t.get_size() * len(t.get_text().splitlines()) for t in texts), default=0)


def _pin(axis: Any, anchor: tuple[float, float], shift: tuple[float, float]) -> None:
    from matplotlib.transforms import offset_copy

    axis.set_label_coords(*anchor, offset_copy(axis.axes.transAxes, axis.figure, *shift, "points"))
