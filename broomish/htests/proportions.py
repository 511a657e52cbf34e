"""Tests of proportions."""

from __future__ import annotations

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special, stats

from broomish.base.htest import HypothesisTest, chi_squared_test
from broomish.core.arrays import Array
from broomish.core.checks import check_level, check_probability, public
from broomish.core.errors import BroomishError
from broomish.htests.counts import warn_if_sparse
from broomish.htests.samples import paired_with
from broomish.htests.tables import read_counts, written
from broomish.htests.tails import read_side, sided_interval, sided_p
from broomish.inputs.convert import measurements
from broomish.inputs.vector import Vector


@public
def prop_test(
    x: Any,
    n: Any = None,
    p: Any = None,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    correct: bool = True,
) -> HypothesisTest:
    """Test whether proportions are equal, or have given values. R: ``prop.test``.

    Parameters
    ----------
    x, n
        The successes and trials of each group. Or x alone is a table of successes, then failures.
    p : float or vector, optional
        The proportions under the null hypothesis. For one group the default is 0.5.
    alternative : {"two.sided", "less", "greater"}
        For one proportion, or the difference of two.
    conf_level : float
    correct : bool
        Whether one or two groups have Yates' correction.

    Examples
    --------
    >>> round(br.prop_test([15, 25], [50, 50]).p_value, 4)
    0.0662
    """
    # statsmodels' tests of proportions have no continuity correction.
    check_level("conf_level", conf_level)
    side, (successes, trials, name) = read_side(alternative), _read_trials(x, n, "out of")
    k, shares = len(trials), successes / trials
    p = 0.5 if p is None and k == 1 else p
    null = _pooled(successes, trials) if p is None else _given(p, x, k)
    gaps = successes - trials * null
    corrections = np.minimum(np.abs(gaps), 0.5 if correct and k <= 2 else 0)
    if p is None and np.ptp(shares) == 0:
        gaps = corrections = np.zeros(k)  # and not what rounding leaves
    statistic = float(np.sum((np.abs(gaps) - corrections) ** 2 / (trials * null * (1 - null))))
    warn_if_sparse(
        trials * np.minimum(null, 1 - null), "binom_test()" if k == 1 else "fisher_test()"
    )

    labels = ["p"] if k == 1 else [f"prop {i + 1}" for i in range(k)]
    subject = "test for equality of proportions" if p is None else "test for given proportions"
    method = f"{k}-sample {'proportions test' if k == 1 else subject} "
    method += f"{'with' if corrections.any() else 'without'} continuity correction"
    if p is not None:
        name += f", null probabilit{'y' if k == 1 else 'ies'} {written(p, 'p')}"
    test = replace(
        chi_squared_test(method, name, "X-squared", statistic, k - (p is None)),
        estimates=dict(zip(labels, shares.tolist())),
        null_values={} if p is None else dict(zip(labels, null.tolist())),
        alternative="two.sided",
    )
    if test.parameter > 1:
        return test
    z = math.copysign(math.sqrt(statistic), gaps[0])
    limits = functools.partial(_wilson if k == 1 else _wald, shares, trials, corrections[0])
    return replace(
        test,
        p_value=sided_p(side, special.ndtr(z), special.ndtr(-z)),
        alternative=side,
        conf_int=sided_interval(side, conf_level, limits, (0 if k == 1 else -1, 1)),
        conf_level=conf_level,
    )


def _wilson(shares: Array, trials: Array, correction: float, tail: float) -> tuple[float, float]:
    """The score interval of one proportion."""
    n, z = trials[0], -special.ndtri(tail)

    def limit(share: float, sign: int) -> float:
        if (share if sign < 0 else 1 - share) <= 0:
            return sign > 0
        spread = z * math.sqrt(n * share * (1 - share) + z * z / 4)
        return float((n * share + z * z / 2 + sign * spread) / (n + z * z))

    return limit(shares[0] - correction / n, -1), limit(shares[0] + correction / n, 1)


def _wald(shares: Array, trials: Array, correction: float, tail: float) -> tuple[float, float]:
    """The interval of the difference of two."""
    error = math.sqrt(np.sum(shares * (1 - shares) / trials))
    margin = correction * np.sum(1 / trials) - special.ndtri(tail) * error
    return shares[0] - shares[1] - margin, shares[0] - shares[1] + margin


def _pooled(successes: Array, trials: Array) -> Array:
    if not 0 < successes.sum() < trials.sum():
        raise BroomishError("The outcome is constant: all the trials succeed, or all fail.")
    return np.full(len(trials), successes.sum() / trials.sum())


def _given(p: Any, x: Any, groups: int) -> Array:
    values = measurements(p, "p")
    if len(values) != groups:
        raise BroomishError(f"p has {len(values)} values for {groups} groups. Give one for each.")
    if groups > 1:
        values = paired_with(x, groups, p, Vector(values)).values
    for value in values.tolist():
        check_probability("p", value)
    return values


def _read_trials(x: Any, n: Any, joiner: str) -> tuple[Array, Array, str]:
    """Each group's successes and trials, and their name."""
    counts = read_counts(x, "x")
    if n is None:
        if counts.values.shape[-1] != 2:
            raise BroomishError(
                "Give the number of trials n, or a table with 2 columns: successes, then failures."
            )
        counts.require_order("Say which is the success: pass its count, and the total as n.")
        table = np.atleast_2d(counts.values)
        successes, trials, name = table[:, 0], table.sum(axis=1), counts.name
    else:
        totals = read_counts(n, "n")
        if counts.values.ndim > 1 or totals.values.ndim > 1:
            raise BroomishError("A table holds its own numbers of trials. Leave n out.")
        successes, name = counts.values, f"{counts.name} {joiner} {totals.name}"
        counts.require_order("Use sort_index(), so that the groups are in R's order.")
        if counts.axes is None:
            totals.require_order("Use sort_index(), or give the successes the same labels.")
        x, n = counts.like(successes), totals.like(totals.values)
        trials = paired_with(x, len(successes), n, Vector(totals.values)).values
    if not trials.all():
        raise BroomishError("A group has no trials. Leave it out.")
    if (over := successes > trials).any():
        raise BroomishError(
            f"There are more successes than trials: {successes[over][0]:g} of {trials[over][0]:g}."
        )
    return successes, trials, name


@public
def binom_test(
    x: Any,
    n: Any = None,
    p: float = 0.5,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
) -> HypothesisTest:
    """The exact test of a proportion, with Clopper and Pearson's interval. R: ``binom.test``.

    Takes `x` successes in `n` trials, or as `x` the successes and the failures.

    Examples
    --------
    >>> round(br.binom_test(682, 925, p=0.75).p_value, 4)
    0.3825
    """
    check_level("conf_level", conf_level)
    if p not in (0, 1):
        check_probability("p", p)
    side, (successes, trials, name) = read_side(alternative), _read_trials(x, n, "and")
    if len(trials) > 1:
        raise BroomishError("binom_test() takes one group. For several use prop_test().")
    k, total = int(successes[0]), int(trials[0])

    def limits(tail: float) -> tuple[float, float]:
        # SciPy's own interval comes from a root finder, which is loose for a rare outcome.
        low = stats.beta.ppf(tail, k, total - k + 1) if k else 0
        return low, stats.beta.isf(tail, k + 1, total - k) if k < total else 1

    return HypothesisTest(
        "Exact binomial test",
        name,
        "number of successes",
        k,
        float(stats.binomtest(k, total, p, side.replace(".", "-")).pvalue),
        {"number of trials": total},
        {"probability of success": k / total},
        {"probability of success": p},
        side,
        sided_interval(side, conf_level, limits, (0, 1)),
        conf_level,
    )
