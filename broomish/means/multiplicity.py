"""P-values and critical values for one family of t statistics, under each adjustment."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special, stats

from broomish.base.parameters import critical_value, t_tail
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.htests.adjust import ADJUSTMENTS, adjusted
from broomish.probability.tukey import range_quantile, range_tail

METHODS = ("tukey", "sidak", "scheffe", "mvt", *ADJUSTMENTS)
TWO_SIDED_ONLY = ("tukey", "scheffe")


@dataclass(frozen=True, eq=False)
class Multiplicity:
    """A family of estimates. `root` times its transpose is their covariance."""

    method: str
    root: Array
    df: Array  # infinite for normal tests
    tails: int

    @property
    def size(self) -> int:
        return len(self.df)

    @property
    def n_means(self) -> float:
        """How many means have this many pairs."""
        return (1 + math.sqrt(1 + 8 * self.size)) / 2

    @cached_property
    def rank(self) -> int:
        return int(np.linalg.matrix_rank(self._unit_rows, 1e-7))

    @property
    def is_moot(self) -> bool:
        return self.method == "scheffe" and self.rank == 1

    @np.errstate(all="ignore")
    def p_values(self, t: Array) -> Array:
        """Large values of `t` are the evidence: it is absolute, or signed as the test's side is."""
        plain = np.minimum(self.tails * t_tail(t, self.df), 1)
        match self.method:
            case "tukey":
                return range_tail(math.sqrt(2) * t, self.n_means, self.df, upper=True)
            case "sidak":
                return np.asarray(-np.expm1(self.size * np.log1p(-plain)))
            case "scheffe":
                f_tail = special.fdtrc(self.rank, self.df, t**2 / self.rank)
                return np.where(np.isinf(self.df), special.chdtrc(self.rank, t**2), f_tail)
            case "mvt":
                # The simulation is rough in the far tail, where these bounds are close.
                joint = list(map(self._maximum_tail, t, self.df))
                return np.clip(joint, plain, np.minimum(self.size * plain, 1))
        return adjusted(plain, self.method)

    def critical_values(self, alpha: float) -> Array:
        """Methods that step through the p-values have no intervals, and take Bonferroni's."""
        shares = {"none": alpha, "sidak": -math.expm1(math.log1p(-alpha) / self.size)}
        share = shares.get(self.method, alpha / self.size)
        distinct, places = np.unique(self.df, return_inverse=True)
        if self.method == "tukey":
            return range_quantile(alpha, self.n_means, distinct, upper=True)[places] / math.sqrt(2)
        if self.method == "scheffe":
            f = self.rank * stats.f.isf(alpha, self.rank, distinct)
            return np.sqrt(np.where(np.isinf(distinct), special.chdtri(self.rank, alpha), f))[
                places
            ]
        if self.method == "mvt":
            return np.array([self._maximum_quantile(alpha, df) for df in distinct])[places]
        return np.array([critical_value(2 * share / self.tails, df) for df in distinct])[places]

    def _maximum_quantile(self, alpha: float, df: float) -> float:
        if df == 0:
            return math.nan
        low, high = (critical_value(2 * alpha / self.tails / n, df) for n in (1, self.size))
        return float(
            optimize.brentq(lambda t: self._maximum_tail(t, df) - alpha, low - 1, 2 * high + 1)
        )

    @cached_property
    def _unit_rows(self) -> Array:
        lengths = np.linalg.norm(self.root, axis=1, keepdims=True)
        return np.nan_to_num(self.root / np.where(lengths > 0, lengths, 1))

    @cached_property
    def _maxima(self) -> Array:
        """The largest statistic along each of many even directions of the estimates' errors."""
        limits.SIMULATED.check(self.size, "A family under adjust='mvt'")
        vectors, values, _ = np.linalg.svd(self._unit_rows, full_matrices=False)
        statistics = (vectors * values)[:, : self.rank] @ _directions(self.rank)
        maxima = np.sort((np.abs(statistics) if self.tails == 2 else statistics).max(axis=0))
        return np.asarray(maxima.reshape(2**10, -1).mean(axis=1))  # neighbours differ little

    def _maximum_tail(self, t: float, df: float) -> float:
        """The errors' length has an F distribution, which is exact along each direction.

        SciPy's multivariate t would be simulated afresh for each value, and is rough where the
        covariance is singular, as it is for all pairs.
        """
        reach = self._maxima
        with np.errstate(all="ignore"):
            squared = (t / reach) ** 2
        if math.isinf(df):
            longer = special.chdtrc(self.rank, squared)
        else:
            longer = special.fdtrc(self.rank, df, squared / self.rank)
        if t > 0:
            return float(np.mean(np.where(reach > 0, longer, 0)))
        return float(np.mean(np.where(reach > 0, 1, 1 - longer)))


@functools.lru_cache(maxsize=4)
def _directions(rank: int) -> Array:
    """Unit vectors, as columns, spread evenly over a sphere. They are the same in every run."""
    points = special.ndtri(stats.qmc.Sobol(rank, seed=0).random_base2(16) + 2.0**-31).T
    return np.asarray(points / np.linalg.norm(points, axis=0))
