"""R's graphical parameters, in matplotlib's terms."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from pandas.api.types import is_integer, is_list_like

from broomish.core.checks import check_positive
from broomish.core.errors import BroomishError, listing, shown

PLOT_TYPES = ("p", "l", "b", "o")  # points, lines, or both
# R's palette(), which numbers refer to.
_PALETTE = ("black", "#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC", "#F5C710", "#9E9E9E")
_DASHES = {
    **{"blank": "none", "solid": "-", "dashed": "--", "dotted": ":", "dotdash": "-."},
    **{"longdash": (0, (7, 3)), "twodash": (0, (2, 2, 6, 2))},
}
_MARKERS: dict[Any, str] = {
    **dict(enumerate("so^+xDvs*DoHso^so^DooosD^v")),
    ".": ".",
    "+": "+",
    "*": "*",
    "x": "x",
}


def line_styles(count: int, col: Any, lty: Any, lwd: Any, default: str) -> list[dict[str, Any]]:
    """For each of `count` lines. As in R, a short list is recycled."""
    dashes: dict[Any, Any] = {**dict(enumerate(_DASHES.values())), **_DASHES}
    styles = []
    for own_col, own_lty, own_lwd in zip(*(_recycled(v, count) for v in (col, lty, lwd))):
        check_positive("lwd", own_lwd)
        dash = _looked_up("lty", own_lty, dashes)
        styles.append(
            {"color": color(own_col, default), "linestyle": dash, "linewidth": 1.4 * own_lwd}
        )
    return styles


def marker(pch: Any) -> str:
    """R's shape. All are drawn filled."""
    return "o" if pch is None else str(_looked_up("pch", pch, _MARKERS))


def color(col: Any, default: str) -> Any:
    """From a number in R's palette, or a name of R's or matplotlib's."""
    from matplotlib.colors import is_color_like

    if col is None:
        return default
    if is_integer(col) and col > 0:
        return _PALETTE[(col - 1) % len(_PALETTE)]
    if isinstance(col, str):
        if grey := re.fullmatch(r"gr[ae]y(\d?\d|100)", col):
            return str(int(grey[1]) / 100)
        for name in (col, re.sub("[1-4]$", "", col)):  # red3 is a shade of red
            if is_color_like(name):
                return name
    raise BroomishError(
        f"col={shown(col)} must be one colour: a name, '#RRGGBB', or a number from 1."
    )


def _recycled(value: Any, count: int) -> list[Any]:
    values = (list(value) or [None]) if is_list_like(value) else [value]
    return [values[i % len(values)] for i in range(count)]


def _looked_up(option: str, value: Any, table: Mapping[Any, Any]) -> Any:
    if not ((is_integer(value) or isinstance(value, str)) and value in table):
        raise BroomishError(f"{option}={shown(value)} must be one of {listing(table, 40)}.")
    return table[value]
