"""The lowess line of R's diagnostic plots."""

from __future__ import annotations

import numpy as np

from broomish.core.arrays import Array

_MOST_POINTS = 50_000


def lowess_line(x: Array, y: Array, iterations: int) -> tuple[Array, Array]:
    """R's ``lowess`` with its defaults. Of very many points, evenly spaced ranks of x are used."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    order = np.argsort(x, kind="stable")
    if len(order) > _MOST_POINTS:
        order = order[np.linspace(0, len(order) - 1, _MOST_POINTS).astype(int)]
    x, y = x[order], y[order]
    if len(x) < 3 or x[-1] - x[0] <= 1e-12 * abs(x[0]):
        return np.empty(0), np.empty(0)
    with np.errstate(all="ignore"):
        line = lowess(y, x, 2 / 3, iterations, (x[-1] - x[0]) / 100, is_sorted=True)
    return line[:, 0], line[:, 1]
