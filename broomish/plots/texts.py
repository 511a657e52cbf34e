"""A plot's titles, labels and legend: shown as typed, and kept inside the figure."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np


def plain(text: object) -> str:
    """Text that matplotlib will show as typed, rather than as mathematics."""
    return str(text).replace("$", r"\$")


def wrapped(text: object, width: float) -> str:
    """Broken at spaces, or inside a long name after one of its separators."""
    lines: list[str] = []
    for given in str(text).split("\n"):
        lines.append("")
        for piece in re.findall(r"(?:\d\.\d|[^ _.:]){0,24}[ _.:]?", given):
            if lines[-1] and len((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return plain("\n".join(map(str.rstrip, lines)))


def _shortened(name: str) -> str:
    """Long names tend to differ at their ends."""
    return name if len(name) <= 24 else f"{name[:13]}…{name[-10:]}"


def name_axes(ax: Any, title: str, x_label: str, y_label: str) -> None:
    """Long names are broken into lines, so that they stay inside the panel."""
    box = ax.get_subplotspec() and ax.get_gridspec().get_geometry()
    height, width = ax.figure.bbox.size[::-1] / ax.figure.dpi / np.array(box or (1, 1))
    ax.set_title(wrapped(title, 9.5 * width))
    ax.set(xlabel=wrapped(x_label, 11 * width), ylabel=wrapped(y_label, 10 * height))


def name_levels(ax: Any, names: Sequence[object], places: Any = None) -> None:
    """Levels along the x axis, slanted if they are long and thinned if they are many."""
    places, step = range(len(names)) if places is None else places, len(names) // 30 + 1
    texts = [plain(_shortened(str(name))) for name in names[::step]]
    is_crowded = len(texts) * (max(map(len, texts)) + 1) > 10 * ax.bbox.width / ax.figure.dpi
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(places[::step], texts, **slant)


def retitled(axes: Sequence[Any], main: str | None, xlab: str | None, ylab: str | None) -> Any:
    """The figure, once it has the user's own titles. Several panels share `main`."""
    for ax in axes:
        for label, text in ((ax.xaxis.label, xlab), (ax.yaxis.label, ylab)):
            if text is not None:
                label.set_text(plain(text))
    if main is not None and len(axes) == 1:
        axes[0].title.set_text(plain(main))
    elif main is not None:
        axes[0].figure.suptitle(plain(main), color=axes[0].title.get_color())
    return axes[0].figure.figure


def add_legend(
    ax: Any, handles: Sequence[Any], names: Sequence[object], title: str, beside: bool = False
) -> None:
    """Beside the panel if it is long. Names are set afterwards, or any with a leading _ is lost."""
    is_long = len(names) > 6 or max(len(str(name)) for name in (title, *names)) > 20
    place = (
        {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": "small"}
        if beside or is_long
        else {}
    )
    box = ax.legend(
        handles, ["level"] * len(names), title=wrapped(title, 24), frameon=False, **place
    )
    for text, name in zip(box.get_texts(), names):
        text.set_text(wrapped(name, 24))
