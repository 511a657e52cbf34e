"""Cleveland's scatterplot smoother, alone and as the line of R's diagnostic plots."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from broomish.core.arrays import Array
from broomish.core.checks import check_count, check_positive, public
from broomish.core.errors import BroomishError
from broomish.htests.samples import Source, read_pairs
from broomish.inputs.convert import measurements
from broomish.inputs.frames import as_frame, is_table
from broomish.linalg.lowess import smooth

_MOST_POINTS = 50_000


@public
def lowess(
    x: Any, y: Any = None, f: float = 2 / 3, iter: int = 3, delta: float | None = None
) -> pd.DataFrame:
    """Smooth a scatterplot by robust local lines. R: ``lowess``.

    Parameters
    ----------
    x, y : vector
        Or `x` alone: a frame of two columns, or values to smooth against their positions.
        Incomplete pairs are dropped.
    f : float
        The share of the points that each line is fitted to.
    iter : int
        How many times to fit again with outliers weighted down.
    delta : float, optional
        Points this close to the last fit are interpolated. By default 1% of the range of `x`.

    Returns
    -------
    DataFrame
        The columns ``x``, in ascending order, and ``y``.

    Examples
    --------
    >>> br.lowess(mtcars["wt"], mtcars["mpg"]).head(2).round(2)
          x      y
    0  1.51  31.51
    1  1.62  30.62
    """
    check_positive("f", f)
    check_count("iter", iter, least=0)
    if delta is not None:
        check_positive("delta", delta, or_zero=True)
    x, y = _sorted(*_points(x, y))
    return pd.DataFrame({"x": x, "y": smooth(x, y, f, iter, delta)})


def _points(x: Any, y: Any) -> tuple[Array, Array]:
    if isinstance(x, str):
        raise BroomishError("lowess() takes two vectors, as in lowess(d['x'], d['y']).")
    if y is None and is_table(x):
        if (frame := as_frame(x, "x")).shape[1] != 2:
            raise BroomishError(f"x has {frame.shape[1]} columns. Give two, or give x and y.")
        x, y = frame.iloc[:, 0], frame.iloc[:, 1]
    elif y is None:
        y = measurements(x, "x")
        x = np.arange(1, len(y) + 1)
    return read_pairs(x, y, Source(None, None, "omit", None))[:2]


def lowess_line(x: Array, y: Array, iterations: int) -> tuple[Array, Array]:
    """With R's defaults. Of very many points, evenly spaced ranks of x are used."""
    x, y = _sorted(x, y)
    if len(x) > _MOST_POINTS:
        ranks = np.linspace(0, len(x) - 1, _MOST_POINTS).astype(int)
        x, y = x[ranks], y[ranks]
    if len(x) < 3 or x[-1] - x[0] <= 1e-12 * abs(x[0]):
        return np.empty(0), np.empty(0)
    return x, smooth(x, y, 2 / 3, iterations, None)


def _sorted(x: Array, y: Array) -> tuple[Array, Array]:
    order = np.argsort(x, kind="stable")
    return x[order], y[order]
