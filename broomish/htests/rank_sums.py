"""Wilcoxon's statistics, their null distributions, and the shifts that they count."""

# SciPy has the p-values, but neither the quantiles nor the shifts that an interval needs.

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.htests.moments import require_spread
from broomish.text.numerals import signif


class ExactNull(NamedTuple):
    """The distribution of a statistic that runs from 0 to `pairs`."""

    pairs: int
    cumulative: Array

    def cdf(self, statistic: float) -> float:
        return float(self.cumulative[round(statistic)])

    def quantile(self, chance: float) -> int:
        return int(np.searchsorted(self.cumulative, chance * (1 - 1e-12)))


class NormalNull(NamedTuple):
    """Its normal approximation."""

    pairs: int
    variance: float
    correct: bool

    def cdf(self, statistic: float) -> float:
        distance = statistic + self.correct / 2 - self.pairs / 2
        return float(special.ndtr(distance / math.sqrt(self.variance)))

    def quantile(self, chance: float) -> int:
        distance = special.ndtri(chance) * math.sqrt(self.variance)
        return math.ceil(distance + self.pairs / 2 - self.correct / 2)


class Shifts(NamedTuple):
    """The sums ``rows[i] + columns[j]`` for j from ``starts[i]`` on, too many to hold at once."""

    rows: Array  # ascending, like the columns
    columns: Array
    starts: Array
    variance: float  # of the statistic, at a null value that is none of the shifts

    def ordered(self, k: int) -> float:
        """The kth smallest, from 1, by bisection on how many lie below a value."""
        low, high = self.rows[0] + self.columns[0], self.rows[-1] + self.columns[-1]
        ends = np.full(len(self.rows), len(self.columns))
        for _ in range(55):
            middle = (low + high) / 2
            trial = np.searchsorted(self.columns, middle - self.rows, side="right")
            count = np.maximum(trial - self.starts, 0).sum()
            if count < k:
                low = middle
            else:
                high, ends = middle, trial
            if count == k:
                break
        return float((self.rows + self.columns[ends - 1])[ends > self.starts].max())


class RankSum(NamedTuple):
    """A statistic that counts how many of `pairs` shifts exceed the null value."""

    statistic: float
    pairs: int
    variance: float
    sizes: tuple[int, ...]
    obstacle: str | None  # to an exact test
    exact_null: Callable[[], ExactNull]
    shifts: Callable[[], Shifts]


def signed_rank_sum(values: Array, mu: float, digits: float) -> RankSum:
    """Its shifts are the averages of pairs of values. Values equal to `mu` are left out."""
    kept = values[values != mu]
    n = len(kept)
    require_spread(n)
    ranks, ties = _midranks(np.abs(kept - mu), digits)
    pairs = n * (n + 1) // 2
    variance = pairs * (2 * n + 1) / 12

    def shifts() -> Shifts:
        halves = np.sort(kept) / 2
        return Shifts(halves, halves, np.arange(n), variance - _midranks(kept, digits)[1] / 48)

    return RankSum(
        float(ranks[kept > mu].sum()),
        pairs,
        variance - ties / 48,
        (n,),
        "ties" if ties else "zeros" if n < len(values) else None,
        lambda: _signed_rank_null(n),
        shifts,
    )


def two_sample_rank_sum(x: Array, y: Array, mu: float, digits: float) -> RankSum:
    """Its shifts are the differences of a value of x and a value of y."""
    m, n = len(x), len(y)
    ranks, ties = _midranks(np.concatenate([x - mu, y]), digits)
    require_spread(np.ptp(ranks))

    def variance(ties: float) -> float:
        return m * n / 12 * (m + n + 1 - ties / ((m + n) * (m + n - 1)))

    def shifts() -> Shifts:
        within = _midranks(x, digits)[1] + _midranks(y, digits)[1]
        return Shifts(np.sort(x), np.sort(-y), np.zeros(m, dtype=int), variance(within))

    return RankSum(
        float(ranks[:m].sum() - m * (m + 1) / 2),
        m * n,
        variance(ties),
        (m, n),
        "ties" if ties else None,
        lambda: _rank_sum_null(min(m, n), max(m, n)),
        shifts,
    )


def _midranks(values: Array, digits: float) -> tuple[Array, float]:
    """The ranks, and the sum of t^3 - t over the runs of t ties."""
    if digits < 17:
        values = np.array([signif(value, int(digits)) for value in values.tolist()])
    _, runs, lengths = np.unique(values, return_inverse=True, return_counts=True)
    t = lengths.astype(float)
    return (t.cumsum() - (t - 1) / 2)[runs], float(np.sum(t * (t * t - 1)))


def _signed_rank_null(n: int) -> ExactNull:
    pairs = n * (n + 1) // 2
    limits.EXACT_RANKS.check(pairs * n, "The exact distribution")
    chances = np.zeros(pairs + 1)
    chances[0] = 1
    for rank in range(1, n + 1):
        chances[rank:] += chances[:-rank]
        chances /= 2
    return ExactNull(pairs, chances.cumsum())


def _rank_sum_null(m: int, n: int) -> ExactNull:
    """From the Gaussian binomial coefficient, in whole numbers since its terms cancel."""
    limits.EXACT_RANKS.check(m * m * n, "The exact distribution")
    ways = np.zeros(m * n + m, dtype=object)
    ways[0] = 1
    for i in range(1, m + 1):
        part = ways[: i * (n + 1)]
        part[n + i :] -= part[: -(n + i)]  # times 1 - q^(n + i)
        part[:] = part.reshape(-1, i).cumsum(axis=0).ravel()  # over 1 - q^i
    return ExactNull(m * n, (ways[: m * n + 1].cumsum() / math.comb(m + n, m)).astype(float))
