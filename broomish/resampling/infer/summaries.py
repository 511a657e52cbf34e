"""P-values and intervals from a frame of simulated statistics."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from broomish.core.arrays import Array
from broomish.core.checks import check_level, choose, public
from broomish.core.errors import BroomishError, listing, warn
from broomish.inputs.collation import sort_key
from broomish.inputs.convert import measurements
from broomish.inputs.frames import as_frame

_DIRECTIONS = {
    **dict.fromkeys(("less", "left"), "less"),
    **dict.fromkeys(("greater", "right"), "greater"),
    **dict.fromkeys(("both", "two-sided", "two_sided", "two sided", "two.sided"), "both"),
}


def read_direction(direction: str) -> str:
    return _DIRECTIONS[choose("direction", direction, _DIRECTIONS)]


def distributions(x: Any) -> dict[str, Array]:
    """The simulated values of each term of a `fit`; or under "" those of `calculate`."""
    frame = as_frame(x, "x")
    if "stat" in frame:
        values = {"": measurements(frame["stat"], "stat")}
    elif {"term", "estimate"} <= set(frame):
        values = {str(k): measurements(v, "estimate") for k, v in frame.groupby("term")["estimate"]}
        values = {term: values[term] for term in sorted(values, key=sort_key)}
    else:
        raise BroomishError(
            "x needs a column 'stat', as calculate() gives, or the result of fit()."
        )
    if min(map(len, values.values()), default=0) < 2:
        raise BroomishError(
            "x has no distribution of statistics. Call generate() before calculate()."
        )
    if any(np.isnan(own).any() for own in values.values()):
        raise BroomishError(
            "Some simulated statistics are NaN, as when a group is not drawn. Use a larger sample, "
            "or to leave those replicates out pass x.dropna()."
        )
    return values


def observed_values(given: Any, terms: Collection[str], option: str) -> dict[str, float]:
    """From a number, or the result of `calculate` or `fit` on the data itself."""
    if isinstance(given, pd.DataFrame) and {"term", "estimate"} <= set(given):
        pairs = list(zip(map(str, given["term"]), measurements(given["estimate"], option)))
    else:
        given = given["stat"] if isinstance(given, pd.DataFrame) and "stat" in given else given
        pairs = [("", value) for value in measurements(given, option)]
    if sorted(term for term, _ in pairs) != sorted(terms) or np.isnan([v for _, v in pairs]).any():
        wanted = "one number" if "" in terms else f"a fit with the terms {listing(terms)}"
        raise BroomishError(f"{option} must be {wanted}, computed without generate().")
    return {term: float(value) for term, value in pairs}


def _shares(values: Array, observed: float) -> tuple[float, float]:
    """At most, and at least, the observed value. One that differs only by rounding is a tie."""
    slack = 1e-12 * np.nan_to_num(max(abs(observed), np.median(np.abs(values))), posinf=0)
    return float(np.mean(values <= observed + slack)), float(np.mean(values >= observed - slack))


def _table(rows: Mapping[str, Sequence[float]], names: Sequence[str]) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), columns=list(names))
    if "" not in rows:
        table.insert(0, "term", list(rows))
    return table


@public
def get_p_value(x: Any, obs_stat: Any, direction: str) -> pd.DataFrame:
    """The share of a null distribution that is as extreme as the data. R: ``get_p_value``.

    Parameters
    ----------
    x : DataFrame
        From `calculate` or `fit`, after `generate`.
    obs_stat : number or DataFrame
    direction : {"less", "greater", "two-sided"}
        Two-sided is twice the smaller tail.

    Examples
    --------
    >>> br.get_p_value({"stat": [1, 2, 3, 4]}, obs_stat=4, direction="greater")
       p_value
    0     0.25
    """
    side, simulated, rows = read_direction(direction), distributions(x), {}
    observed = observed_values(obs_stat, simulated, "obs_stat")
    for term, values in simulated.items():
        low, high = _shares(values, observed[term])
        rows[term] = [{"less": low, "greater": high}.get(side, min(1, 2 * low, 2 * high))]
    if [0] in rows.values():
        warn(
            f"A p-value of 0 means only that it is likely under {3 / len(values):.2g}. Report that."
        )
    return _table(rows, ["p_value"])


@public
def get_confidence_interval(
    x: Any, level: float = 0.95, type: str = "percentile", point_estimate: Any = None
) -> pd.DataFrame:
    """An interval from a bootstrap distribution. R: ``get_confidence_interval``, or ``get_ci``.

    Parameters
    ----------
    x : DataFrame
        From `calculate` or `fit`, after `generate`.
    level : float
    type : {"percentile", "se", "bias-corrected"}
    point_estimate : number or DataFrame, optional
        The data's own statistic, which the last two types need.

    Examples
    --------
    >>> br.get_confidence_interval({"stat": range(101)}, level=0.9).round()
       lower_ci  upper_ci
    0       5.0      95.0
    """
    check_level("level", level)
    kind = choose("type", type, ("percentile", "se", "bias-corrected"))
    simulated, tails = distributions(x), (1 + np.array([-level, level])) / 2
    if kind == "percentile":
        rows = {term: np.quantile(values, tails) for term, values in simulated.items()}
        return _table(rows, ["lower_ci", "upper_ci"])
    centres, z, rows = (
        observed_values(point_estimate, simulated, "point_estimate"),
        special.ndtri(tails),
        {},
    )
    for term, values in simulated.items():
        if kind == "se":
            rows[term] = centres[term] + z * values.std(ddof=1)
        else:
            bias = special.ndtri(_shares(values, centres[term])[0])
            rows[term] = np.quantile(values, special.ndtr(2 * bias + z))
    return _table(rows, ["lower_ci", "upper_ci"])
