"""Fisher's exact test."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from broomish.base.htest import HypothesisTest
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import check_level, check_positive, public
from broomish.core.errors import BroomishError
from broomish.htests.network import TIED, exact_p_value
from broomish.htests.roots import rising_root
from broomish.htests.simulation import Simulation
from broomish.htests.tables import read_table
from broomish.htests.tails import read_side, sided_interval


@public
def fisher_test(
    x: Any,
    y: Any = None,
    *,
    workspace: float = 200_000,
    or_: float = 1,
    alternative: str = "two.sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
    simulate_p_value: bool = False,
    B: float = 2000,
    seed: Any = None,
) -> HypothesisTest:
    """Fisher's exact test of independence. R: ``fisher.test``.

    Parameters
    ----------
    x, y
        A two-way table of counts; or two factors.
    workspace
        Has no effect: memory is taken as it is needed.
    or_, alternative, conf_int, conf_level
        For a 2 by 2 table: the odds ratio under the null hypothesis, and its test and interval.
    simulate_p_value : bool
        For a larger table, whether to take the p-value from `B` random ones, drawn with `seed`.

    Examples
    --------
    >>> round(br.fisher_test([[3, 1], [1, 3]], alternative="greater").p_value, 4)
    0.2429
    """
    check_level("conf_level", conf_level)
    check_positive("or_", or_)
    side, table = read_side(alternative), read_table(x, y)
    table.require_two_ways()
    method, cells = "Fisher's Exact Test for Count Data", table.values
    if cells.shape == (2, 2):
        corner = _Corner(cells)
        test = HypothesisTest(method, table.name, "", math.nan, corner.p_value(or_, side))
        return replace(
            test,
            estimates={"odds ratio": corner.estimate()},
            null_values={"odds ratio": or_},
            alternative=side,
            conf_int=sided_interval(side, conf_level, corner.limits, (0, math.inf))
            if conf_int
            else None,
            conf_level=conf_level,
        )
    if side != "two.sided" or or_ != 1:
        raise BroomishError("alternative= and or_= go only with a 2 by 2 table. Leave them out.")
    cells = cells[cells.any(axis=1)][:, cells.any(axis=0)]
    if simulate_p_value:
        simulation = Simulation.of(B, seed)
        method += simulation.wording
        p_value = simulation.p_value(cells, lambda counts: special.gammaln(counts + 1))
    else:
        p_value = exact_p_value(cells.astype(np.int64))
    return HypothesisTest(method, table.name, "", math.nan, p_value, alternative=side)


class _Corner:
    """The distribution of a 2 by 2 table's first cell, given the margins.

    SciPy tests no odds ratio but 1, and its interval is slow for large counts.
    """

    def __init__(self, cells: Array) -> None:
        (a, b), (c, d) = cells
        limits.TABLE_TOTAL.check(min(a, d) + min(b, c), "The smallest margin")
        self.at = int(min(a, d))
        self.moves = np.arange(-min(a, d), min(b, c) + 1)  # from the observed count
        before = self.moves[:-1]
        ratios = (b - before) * (c - before) / ((a + before + 1) * (d + before + 1))
        self.log_ways = np.concatenate([[0], np.log(ratios).cumsum()])
        self.guess = math.log((a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5)))
        self.error = math.sqrt(np.sum(1 / (cells + 0.5)))

    def chances(self, log_odds: float) -> Array:
        return np.asarray(special.softmax(self.log_ways + log_odds * self.moves))

    def p_value(self, odds_ratio: float, side: str) -> float:
        chances = self.chances(math.log(odds_ratio))
        extreme = {"less": self.moves <= 0, "greater": self.moves >= 0}.get(
            side, chances <= chances[self.at] * (1 + TIED)
        )
        return min(1.0, float(chances[extreme].sum()))

    def estimate(self) -> float:
        """The conditional maximum-likelihood estimate, whose mean is the observed count."""
        if self.moves[0] == 0 or self.moves[-1] == 0:
            return 0.0 if self.moves[-1] else math.inf if self.moves[0] else math.nan
        return self._solve(lambda chances: np.sum(chances * self.moves))

    def limits(self, tail: float) -> tuple[float, float]:
        at, low, high = self.at, 0.0, math.inf
        if self.moves[0]:
            low = self._solve(lambda chances: chances[at:].sum() - tail)
        if self.moves[-1]:
            high = self._solve(lambda chances: tail - chances[: at + 1].sum())
        return low, high

    def _solve(self, rising: Callable[[Array], float]) -> float:
        return math.exp(
            rising_root(lambda at: rising(self.chances(at)), self.guess, 2 * self.error)
        )
