"""Makes a notebook show a figure exactly once."""

from __future__ import annotations

import functools
from typing import Any


def show_once(figure: Any) -> None:
    """Jupyter shows each open figure when a cell ends, and the cell's last value as well.

    So the figure closes itself when it is shown as a value.
    """
    figure._repr_html_ = functools.partial(_close_when_shown, figure)


def _close_when_shown(figure: Any) -> Any:
    from matplotlib import get_backend, pyplot

    if "inline" in get_backend():
        pyplot.close(figure)
    return type(figure)._repr_html_(figure)
