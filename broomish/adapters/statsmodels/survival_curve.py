"""SurvfuncRight, with the columns that broom gives ``survival::survfit``."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.parameters import critical_value
from broomish.core.arrays import Array
from broomish.core.checks import check_level
from broomish.core.errors import BroomishError
from broomish.tidiers.assemble import one_row


def tidy_survival(x: Any, conf_level: float = 0.95) -> pd.DataFrame:
    """A row for each time, with limits from the log of the estimate as in R."""
    check_level("conf_level", conf_level)
    if getattr(x, "exog", None) is not None:
        raise BroomishError("A survival curve with exog has no risk sets to report. Leave it out.")
    times, codes = np.unique(x.time, return_inverse=True)
    weights = _weights(x)
    events, leaving = np.bincount(codes, weights * x.status), np.bincount(codes, weights)
    at_risk = np.cumsum(leaving[::-1])[::-1]
    if (entry := getattr(x, "entry", None)) is not None:
        order = np.argsort(entry)
        waiting = np.append(np.cumsum(weights[order][::-1])[::-1], 0)
        at_risk = at_risk - waiting[np.searchsorted(entry[order], times)]
    # statsmodels has values only at the events, and the curve is flat between them.
    steps = np.searchsorted(x.surv_times, times, "right")
    estimate, error = np.append(1, x.surv_prob)[steps], np.append(0, x.surv_prob_se)[steps]
    with np.errstate(all="ignore"):
        ratio = np.exp(critical_value(1 - conf_level, math.inf) * error / estimate)
    ratio[estimate < 1e-12] = np.nan
    counts = {"n.risk": at_risk, "n.event": events, "n.censor": leaving - events}
    limits = {"conf.high": np.minimum(estimate * ratio, 1), "conf.low": estimate / ratio}
    return pd.DataFrame(
        {"time": times, **counts, "estimate": estimate, "std.error": error, **limits}
    )


def glance_survival(x: Any) -> pd.DataFrame:
    curve = {name: values.to_numpy() for name, values in tidy_survival(x).items()}
    time, at_risk, events = curve["time"], curve["n.risk"], curve["n.event"]
    # The mean is restricted to the last time, and its variance is Greenwood's for the areas.
    areas = np.append(1, curve["estimate"][:-1]) * np.diff(time, prepend=0)
    beyond = areas.sum() - np.cumsum(areas)
    survivors = at_risk > events
    variance = np.sum((beyond**2 * events / at_risk)[survivors] / (at_risk - events)[survivors])
    return one_row(
        {
            "records": len(x.time),
            "n.max": at_risk.max(),
            "n.start": at_risk[0],
            "events": events.sum(),
            "rmean": areas.sum(),
            "rmean.std.error": math.sqrt(variance),
            "median": _halfway(time, curve["estimate"]),
            "conf.low": _halfway(time, curve["conf.low"]),
            "conf.high": _halfway(time, curve["conf.high"]),
            "nobs": len(x.time),
        }
    )


def _weights(x: Any) -> Array:
    weights = getattr(x, "freq_weights", None)
    return np.ones(len(x.time)) if weights is None else np.asarray(weights, dtype=float)


def _halfway(time: Array, curve: Array) -> float:
    """When a curve reaches a half; the middle of the stretch, if it rests there."""
    reached, passed = time[curve < 0.5 + 1e-8], time[curve < 0.5 - 1e-8]
    if len(reached) == 0:
        return math.nan
    return float(reached[0] + passed[0]) / 2 if len(passed) else float(reached[0])
