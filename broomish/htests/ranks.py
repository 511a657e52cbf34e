"""Tests on ranks: Wilcoxon's two, and Kruskal and Wallis's."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from broomish.base.htest import HypothesisTest, chi_squared_test
from broomish.core.checks import check_finite, check_level, public
from broomish.core.errors import BroomishError, warn
from broomish.htests.moments import require_spread
from broomish.htests.rank_sums import ExactNull, NormalNull, signed_rank_sum, two_sample_rank_sum
from broomish.htests.samples import Source, read_groups, read_samples
from broomish.htests.tails import read_side, sided_interval, sided_p, tail_area


@public
def wilcox_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    conf_int: bool = False,
    conf_level: float = 0.95,
    *,
    digits_rank: float = math.inf,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    env: Any = None,
) -> HypothesisTest:
    """Wilcoxon's signed rank test, or his rank sum (Mann-Whitney) test. R: ``wilcox.test``.

    Parameters
    ----------
    x, y, alternative, mu, paired, conf_level, data, subset, na_action, env
        As for `t_test`.
    exact : bool, optional
        By default the test is exact for samples of fewer than 50, with no ties or zeros.
    correct : bool
        Whether the normal approximation has a continuity correction.
    conf_int : bool
        Whether to add the Hodges-Lehmann estimate and its interval.
    digits_rank : int
        The significant digits by which values are ranked, and so count as tied.

    Examples
    --------
    >>> round(br.wilcox_test("mpg ~ am", data=mtcars, exact=False).p_value, 5)
    0.00187
    """
    check_level("conf_level", conf_level)
    check_finite("mu", mu)
    if not digits_rank >= 1:
        raise BroomishError(f"digits_rank={digits_rank!r} must be 1 or more.")
    side = read_side(alternative)
    samples = read_samples(x, y, paired, Source(data, subset, na_action, env))
    if (single := samples.single()) is not None:
        ranked = signed_rank_sum(single, mu, digits_rank)
        kind, letter, estimand = "signed rank", "V", "(pseudo)median"
    else:
        first, second = samples.both().values()
        ranked = two_sample_rank_sum(first, second, mu, digits_rank)
        kind, letter, estimand = "rank sum", "W", "difference in location"
    exact = can_be_exact(max(ranked.sizes) < 50 if exact is None else exact, ranked.obstacle)
    null = ranked.exact_null() if exact else NormalNull(ranked.pairs, ranked.variance, correct)
    ending = "exact test" if exact else "test with continuity correction" if correct else "test"
    test = HypothesisTest(
        f"Wilcoxon {kind} {ending}",
        samples.name,
        letter,
        ranked.statistic,
        sided_p(side, null.cdf(ranked.statistic), null.cdf(ranked.pairs - ranked.statistic)),
        null_values={"location" if samples.y is None else "location shift": mu},
        alternative=side,
    )
    if not conf_int:
        return test
    shifts = ranked.shifts()
    if not exact:
        null = NormalNull(ranked.pairs, shifts.variance, correct)
    depth, conf_level = _depth(null, side, conf_level)
    limits = shifts.ordered(depth), shifts.ordered(ranked.pairs + 1 - depth)
    middle = [shifts.ordered(k) for k in {(ranked.pairs + 1) // 2, ranked.pairs // 2 + 1}]
    return replace(
        test,
        estimates={estimand: sum(middle) / len(middle)},
        conf_int=sided_interval(side, conf_level, lambda _: limits),
        conf_level=conf_level,
    )


def can_be_exact(wanted: bool, obstacle: str | None) -> bool:
    if wanted and obstacle:
        warn(
            f"Cannot compute an exact p-value with {obstacle}. Pass exact=False to ask for the "
            "approximate one."
        )
    return wanted and not obstacle


def _depth(null: ExactNull | NormalNull, side: str, level: float) -> tuple[int, float]:
    """How far into the ordered shifts each limit lies, and the level that this gives."""
    tail = tail_area(side, level)
    depth = null.quantile(tail)
    if depth < 1 and null.cdf(0) > tail * (1 + 1e-9):
        level = 1 - (1 - level) * null.cdf(0) / tail
        warn(f"There are too few values for that conf_level. The widest interval has {level:.3g}.")
    return min(max(depth, 1), null.pairs), level


@public
def kruskal_test(
    x: Any,
    g: Any = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    env: Any = None,
) -> HypothesisTest:
    """The Kruskal-Wallis test that groups share a distribution. R: ``kruskal.test``.

    Takes values and their groups, a list of samples, or ``"y ~ g"`` and its data.

    Examples
    --------
    >>> round(br.kruskal_test("mpg ~ cyl", mtcars).statistic, 3)
    25.746
    """
    groups = read_groups(x, g, Source(data, subset, na_action, env)).complete()
    samples = list(groups.samples.values())
    require_spread(np.ptp(np.concatenate(samples)))
    statistic = max(0, stats.kruskal(*samples).statistic)
    method, label = "Kruskal-Wallis rank sum test", "Kruskal-Wallis chi-squared"
    return chi_squared_test(method, groups.name, label, statistic, len(samples) - 1)
