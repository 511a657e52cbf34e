"""Cleveland's scatterplot smoother, alone and as the line of R's diagnostic plots."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from broomish.core.arrays import Array
from broomish.core.checks import check_count, check_positive, public
from broomish.core.errors import BroomishError
from broomish.htests.samples import Source, read_pairs
from broomish.inputs.convert import measurements
from broomish.inputs.frames import as_frame, is_table

_MOST_POINTS = 50_000
_FEW_NEIGHBOURS = 30  # among more, it is not worth looking for all but one to be outliers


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
    smooth = partial(_smoothed, x, y, f, delta=delta)
    n_near = max(2, int(min(f, 1) * len(x) + 1e-7))
    if len(x) > 1 and _is_starved(x, y, n_near, map(smooth, range(iter))):
        raise BroomishError(
            f"With f={f:.3g} a neighbourhood of {n_near} points is all ties and outliers, so no "
            "line fits there. Use a larger f, or take the mean of y at each x."
        )
    return pd.DataFrame({"x": x, "y": smooth(iter) if len(x) > 2 else y})


def _is_starved(x: Array, y: Array, n_near: int, earlier_lines: Iterable[Array]) -> bool:
    """Whether statsmodels would give up on a neighbourhood where R does not, and return a raw y.

    It does if the neighbourhood has no width, or if just one other point in it keeps any weight.
    """
    left = np.searchsorted((x[:-n_near] + x[n_near:]) / 2, x)
    radius = np.maximum(x - x[left], x[left + n_near - 1] - x) * (1 - 1e-4)  # the rim has no weight
    if not radius.all():
        return True
    first, end = np.searchsorted(x, x - radius), np.searchsorted(x, x + radius, "right")
    for line in earlier_lines if (end - first).min() < _FEW_NEIGHBOURS else ():
        if _is_exact(errors := np.abs(y - line)):
            break
        kept = errors < 6 * np.median(errors)
        counts = np.append(0, kept.cumsum())
        if ((counts[end] - counts[first] == 1) & ~kept[np.searchsorted(x, x)]).any():
            return True
    return False


def _is_exact(errors: Array) -> bool:
    """Whether most of these absolute residuals are only rounding."""
    return bool(np.median(errors) <= 1e-7 * errors.mean())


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
    return x, _smoothed(x, y, 2 / 3, iterations, None)


def _sorted(x: Array, y: Array) -> tuple[Array, Array]:
    order = np.argsort(x, kind="stable")
    return x[order], y[order]


@np.errstate(all="ignore")
def _smoothed(x: Array, y: Array, f: float, iterations: int, delta: float | None) -> Array:
    from statsmodels.nonparametric.smoothers_lowess import lowess

    # statsmodels' floor under the variance of x suits only some units. These are reached without
    # rounding, which would decide whether a point is just within delta.
    width = x[-1] - x[0]
    origin, unit = x[0] if abs(x[0]) > 2 * width else 0, 2.0 ** (np.frexp(width)[1] - 10)
    gap = (0.01 * width if delta is None else delta) / unit

    def after(n: int) -> Array:
        return lowess(y, (x - origin) / unit, min(f, 1), n, gap, is_sorted=True)[:, 1]

    # As ?lowess says, R stops once most points are fitted exactly: the weights are then noise.
    exact = (own for own in map(after, range(iterations)) if _is_exact(np.abs(y - own)))
    line = after(iterations)
    return next(exact, line) if _is_exact(np.abs(y - line)) else line
