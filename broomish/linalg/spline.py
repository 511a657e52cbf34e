"""The interpolating spline of R's ``spline``, which profile intervals and Box-Cox curves use."""

from __future__ import annotations

import numpy as np
from scipy.interpolate import make_interp_spline

from broomish.core.arrays import Array


def interpolate(x: Array, y: Array, n: int) -> tuple[Array, Array]:
    """`n` evenly spaced points on the cubic spline of Forsythe, Malcolm and Moler.

    At each end its third derivative is that of the cubic through the four nearest points.
    """
    grid = np.linspace(x[0], x[-1], n)
    unit = (x - x[0]) / (x[-1] - x[0])
    if len(x) < 5:
        spline = make_interp_spline(unit, y, k=len(x) - 1)
    else:
        ends = [[(3, _third_derivative(unit[end], y[end]))] for end in (np.s_[:4], np.s_[-4:])]
        spline = make_interp_spline(unit, y, bc_type=ends)
    return grid, spline(np.linspace(0, 1, n))


def _third_derivative(x: Array, y: Array) -> float:
    for order in (1, 2, 3):
        y = order * np.diff(y) / (x[order:] - x[:-order])
    return float(y[0])
