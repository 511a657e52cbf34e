"""Tests of correlation, with R's choice between exact and approximate p-values."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special, stats

from broomish.base.htest import HypothesisTest
from broomish.core.arrays import Array
from broomish.core.checks import check_level, choose, public
from broomish.core.errors import BroomishError
from broomish.htests.ranks import can_be_exact
from broomish.htests.samples import Source, read_pairs
from broomish.htests.tails import read_side, sided_p


@public
def cor_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    method: str = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
    continuity: bool = False,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    env: Any = None,
) -> HypothesisTest:
    """Test whether two variables are correlated. R: ``cor.test``.

    Parameters
    ----------
    x, y : vector
        Two Series are paired by their index. Pairs with a missing value are left out.
        Or ``"~ x + y"`` and its data.
    alternative : {"two.sided", "less", "greater"}
    method : {"pearson", "kendall", "spearman"}
    exact : bool, optional
        For the rank methods, whether to use the exact distribution where there are no ties.
    conf_level : float
        The level of Pearson's interval.
    continuity : bool
        Whether the rank methods' approximate p-values have a continuity correction.
    data, subset, na_action, env
        With a formula, as for `lm`.

    Examples
    --------
    >>> round(br.cor_test(mtcars["mpg"], mtcars["wt"]).estimate, 4)
    -0.8677
    """
    check_level("conf_level", conf_level)
    side = read_side(alternative)
    method = choose("method", method, ("pearson", "kendall", "spearman"))
    a, b, name = read_pairs(x, y, Source(data, subset, na_action, env))
    if len(a) < 3 or np.ptp(a) == 0 or np.ptp(b) == 0:
        raise BroomishError("cor_test() needs 3 or more complete pairs, and values that vary.")
    if method == "pearson":
        test = _pearson(a, b, side, conf_level)
    else:
        test = (_kendall if method == "kendall" else _spearman)(a, b, side, exact, continuity)
    return replace(test, data_name=name, alternative=side)


@np.errstate(divide="ignore")
def _t_statistic(r: float, n: int) -> float:
    return float(r * np.sqrt(np.divide(n - 2, 1 - r * r)))


def _pearson(x: Array, y: Array, side: str, level: float) -> HypothesisTest:
    # Centred first, so that SciPy does not take a large mean for a sign of constant data.
    n, result = len(x), stats.pearsonr(x - x[0], y - y[0], alternative=side.replace(".", "-"))
    r = float(result.statistic)
    with np.errstate(divide="ignore"):
        low, high = map(float, result.confidence_interval(level))
    return HypothesisTest(
        "Pearson's product-moment correlation",
        "",
        "t",
        _t_statistic(r, n),
        float(result.pvalue),
        {"df": n - 2},
        {"cor": r},
        {"correlation": 0},
        conf_int=(low, high) if n > 3 else None,
        conf_level=level,
    )


def _can_be_exact(x: Array, y: Array, wanted: bool) -> bool:
    is_tied = wanted and min(len(np.unique(x)), len(np.unique(y))) < len(x)
    return can_be_exact(wanted, "ties" if is_tied else None)


def _kendall(x: Array, y: Array, side: str, exact: bool | None, continuity: bool) -> HypothesisTest:
    n, method = float(len(x)), "Kendall's rank correlation tau"
    pairs = n * (n - 1) / 2
    if _can_be_exact(x, y, n < 50 if exact is None else exact):
        tau, p_value = stats.kendalltau(x, y, method="exact", alternative=side.replace(".", "-"))
        name, statistic = "T", round((tau + 1) * pairs / 2)
    else:
        tau = stats.kendalltau(x, y, method="asymptotic").statistic
        ties = [np.unique(v, return_counts=True)[1].astype(float) for v in (x, y)]
        twos, threes = ([special.perm(t, k).sum() for t in ties] for k in (2, 3))
        variance = (2 * pairs * (2 * n + 5) - 2 * sum(threes) - 9 * sum(twos)) / 18
        variance += math.prod(twos) / (4 * pairs) + math.prod(threes) / (18 * pairs * (n - 2))
        score = round(tau * math.sqrt(math.prod(pairs - tied / 2 for tied in twos)))
        if continuity:
            score -= np.sign(score)
        name, statistic = "z", score / math.sqrt(variance)
        p_value = sided_p(side, special.ndtr(statistic), special.ndtr(-statistic))
    return HypothesisTest(
        method, "", name, float(statistic), float(p_value), {}, {"tau": float(tau)}, {"tau": 0}
    )


def _spearman(
    x: Array, y: Array, side: str, exact: bool | None, continuity: bool
) -> HypothesisTest:
    n, rho = len(x), float(np.corrcoef(stats.rankdata(x), stats.rankdata(y))[0, 1])
    squares = (n**3 - n) * (1 - rho) / 6
    if _can_be_exact(x, y, exact is None or exact) and n <= 1290:
        mirrored = (n**3 - n) // 3 - round(squares)
        p_value = sided_p(
            side, _squares_at_least(round(squares), n), _squares_at_least(mirrored, n)
        )
    else:
        t = _t_statistic(1 - squares / ((n**3 - n) / 6 + 1) if continuity else rho, n)
        p_value = sided_p(side, special.stdtr(n - 2, t), special.stdtr(n - 2, -t))
    return HypothesisTest(
        "Spearman's rank correlation rho", "", "S", squares, p_value, {}, {"rho": rho}, {"rho": 0}
    )


def _squares_at_least(total: int, n: int) -> float:
    """The chance that the squared differences of two random rankings add up to `total` or more."""
    if total <= 0:
        return 1.0
    if n > 9:  # the Edgeworth series of Best and Roberts (1975)
        z = (6 * (total - 1) / (n**3 - n) - 1) * math.sqrt(n - 1)
        by_power_of_z2 = [
            0.2274 + 0.2531 / n + 0.1745 / n**2,
            -0.0758 + 0.1033 / n + 0.3932 / n**2,
            -0.0879 / n - 0.0151 / n**2,
            0.0072 / n - 0.0831 / n**2,
            0.0131 / n**2,
            -0.00046 / n**2,
        ]
        correction = z / n * np.polyval(by_power_of_z2[::-1], z * z) * math.exp(-z * z / 2)
        return float(np.clip(special.ndtr(-z) + correction, 0, 1))
    # ways[used, s] counts the assignments of the ranks in the set `used` whose sum is s.
    ways = np.zeros((2**n, (n**3 - n) // 3 + 1))
    ways[0, 0] = 1
    for used in range(2**n - 1):
        for rank in range(n):
            if not used >> rank & 1:
                cost = (rank - used.bit_count()) ** 2
                ways[used | 1 << rank, cost:] += ways[used, : ways.shape[1] - cost]
    return float(ways[-1, total:].sum() / math.factorial(n))
