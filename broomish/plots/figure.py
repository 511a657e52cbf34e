"""A figure that a notebook shows exactly once."""

from __future__ import annotations

from typing import Any

from matplotlib import get_backend, pyplot
from matplotlib.figure import Figure


class OnceFigure(Figure):
    """Jupyter shows each open figure when a cell ends, and the cell's last value as well.

    This one closes itself when it is shown as a value.
    """

    def _repr_html_(self) -> Any:
        if "inline" in get_backend():
            pyplot.close(self)
        return super()._repr_html_()
