"""yardstick's metrics for numeric predictions, and the table that every metric returns."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from broomish.core.arrays import Array
from broomish.core.checks import public
from broomish.core.errors import warn
from broomish.inputs.convert import measurements
from broomish.inputs.groups import RowGroups, column_of, frame_of


@public
def rmse(data: Any, truth: str, estimate: str, na_rm: bool = True) -> pd.DataFrame:
    """The root mean squared error. R: ``yardstick::rmse``.

    Parameters
    ----------
    data : DataFrame or grouped DataFrame
        A frame from ``groupby`` gives a row for each group.
    truth, estimate : str
        The columns of observed and of predicted values.
    na_rm : bool
        Leave out rows where either is missing. Otherwise such a row makes the result NaN.

    Examples
    --------
    >>> br.rmse(br.augment(br.lm("mpg ~ wt", mtcars)), truth="mpg", estimate=".fitted").round(3)
      .metric .estimator  .estimate
    0    rmse   standard      2.949
    """
    return _metric(
        "rmse", lambda y, e: np.sqrt(np.mean((y - e) ** 2)), data, truth, estimate, na_rm
    )


@public
def mae(data: Any, truth: str, estimate: str, na_rm: bool = True) -> pd.DataFrame:
    """The mean absolute error, with the arguments of `rmse`. R: ``yardstick::mae``.

    Examples
    --------
    >>> br.mae({"y": [1, 2], "guess": [2, 5]}, "y", "guess")[".estimate"].item()
    2.0
    """
    return _metric("mae", lambda y, e: np.mean(np.abs(y - e)), data, truth, estimate, na_rm)


@public
def rsq(data: Any, truth: str, estimate: str, na_rm: bool = True) -> pd.DataFrame:
    """The squared correlation, with the arguments of `rmse`. R: ``yardstick::rsq``.

    Examples
    --------
    >>> br.rsq(mtcars, "mpg", "wt")[".estimate"].round(4).item()
    0.7528
    """
    return _metric("rsq", _squared_correlation, data, truth, estimate, na_rm)


@public
def rsq_trad(data: Any, truth: str, estimate: str, na_rm: bool = True) -> pd.DataFrame:
    """One less the share of squared error, with the arguments of `rmse`. R: ``rsq_trad``.

    Examples
    --------
    >>> br.rsq_trad({"y": [1, 2, 3], "guess": [1, 2, 4]}, "y", "guess")[".estimate"].item()
    0.5
    """
    return _metric(
        "rsq_trad", lambda y, e: 1 - np.mean((y - e) ** 2) / y.var(), data, truth, estimate, na_rm
    )


def _squared_correlation(truth: Array, estimate: Array) -> float:
    if np.ptp(truth) == 0 or np.ptp(estimate) == 0:
        warn("rsq is undefined, since the truth or the estimate is constant.")
        return math.nan
    return float(np.corrcoef(truth, estimate)[0, 1] ** 2)


def _metric(
    name: str,
    measure: Callable[[Array, Array], Any],
    data: Any,
    truth: str,
    estimate: str,
    na_rm: bool,
) -> pd.DataFrame:
    frame = frame_of(data)
    observed, predicted = (
        measurements(column_of(frame, own, option), own)
        for own, option in ((truth, "truth"), (estimate, "estimate"))
    )

    def score(rows: Any) -> float:
        y, e = observed[rows], predicted[rows]
        if not (complete := ~(np.isnan(y) | np.isnan(e))).all() and na_rm:
            y, e = y[complete], e[complete]
        with np.errstate(all="ignore"):
            return float(measure(y, e)) if len(y) else math.nan

    return scored(data, name, "standard", score)


def scored(data: Any, name: str, estimator: str, score: Callable[[Any], float]) -> pd.DataFrame:
    """yardstick's table, with a row for each group."""
    _, keys, groups = RowGroups.of(data)
    columns = {".metric": name, ".estimator": estimator, ".estimate": list(map(score, groups))}
    return pd.DataFrame({**keys, **columns})
