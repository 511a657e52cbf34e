"""Sums over the risk sets of a Cox model (Therneau and Grambsch 2000, chapters 3 and 4)."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from broomish.core.arrays import Array


class RiskSums(NamedTuple):
    log_likelihood: float
    expected: Array  # each row's expected number of events
    means: Array  # (events, columns): the mean of X among those at risk at each event


def risk_sums(
    time: Array, event: Array, entry: Array | None, x: Array, linear: Array, efron: bool
) -> RiskSums:
    """For the rows of one stratum. `x` is (rows, columns)."""
    linear = linear - linear.max()
    risk, times = np.exp(linear), np.sort(time[event])
    weighted = np.column_stack([np.ones(len(x)), x]) * risk[:, None]
    totals = _sums_from(time, weighted, times, "left")
    if entry is not None:
        totals -= _sums_from(entry, weighted, times, "right")
    # Efron takes the k-th of d tied events to have lost k / d of their own risk.
    first, last = (np.searchsorted(times, times, side) for side in ("left", "right"))
    lost = efron * (np.arange(len(times)) - first) / (last - first)
    tied = [_sums_from(time[event], weighted[event], times, side) for side in ("left", "right")]
    totals -= lost[:, None] * (tied[0] - tied[1])

    hazard, spared = (np.append(0, np.cumsum(v / totals[:, 0])) for v in (1, lost))
    before, through = (np.searchsorted(times, time, side) for side in ("left", "right"))
    exposure = hazard[through] - event * (spared[through] - spared[before])
    if entry is not None:
        exposure -= hazard[np.searchsorted(times, entry)]
    log_likelihood = float(linear[event].sum() - np.log(totals[:, 0]).sum())
    return RiskSums(log_likelihood, risk * exposure, totals[:, 1:] / totals[:, :1])


def _sums_from(keys: Array, values: Array, points: Array, side: Any) -> Array:
    """The sum of the `values` whose keys are at least ("left") or above ("right") each point."""
    order = np.argsort(keys)
    tails = np.vstack([np.cumsum(values[order[::-1]], axis=0)[::-1], np.zeros(values.shape[1])])
    return tails[np.searchsorted(keys[order], points, side)]


def concordant_pairs(time: Array, event: Array, linear: Array) -> tuple[Array, Array]:
    """For each row: its comparable pairs, and those of them in the right order less the wrong.

    A pair is comparable if one has an event while the other is known to be still at risk.
    """
    # A row censored at the time of an event has outlived it.
    when = 2 * np.unique(time, return_inverse=True)[1] + ~event
    rank = np.unique(linear, return_inverse=True)[1]
    as_later, later_balance = _earlier(when, rank, event)
    as_earlier, earlier_balance = _earlier(when.max() - when, rank, np.ones(len(time), dtype=bool))
    return as_later + event * as_earlier, later_balance - event * earlier_balance


def _earlier(when: Array, rank: Array, counted: Array) -> tuple[Array, Array]:
    """For each row, the `counted` rows before it; and those of higher rank less those of lower."""
    span, balance = int(when.max()) + 1, np.zeros(len(when))
    # Two ranks differ first at one bit, so each pair is counted at just one of them.
    order = np.argsort(rank)
    for bit in range(int(rank.max()).bit_length()):
        # Kept in order, the keys sort by merging and are searched without cache misses.
        order = order[np.argsort((rank[order] >> bit) * span + when[order], kind="stable")]
        block, own = rank[order] >> bit, when[order]
        keys, rival = (block * span + own)[counted[order]], (block ^ 1) * span
        rivals = np.searchsorted(keys, rival + own) - np.searchsorted(keys, rival)
        balance[order] += np.where(block & 1, -rivals, rivals)
    return np.searchsorted(np.sort(when[counted]), when), balance
