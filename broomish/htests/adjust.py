"""P-values adjusted for multiple comparisons."""

# statsmodels' multipletests takes no count of tests, spends 60 ms on Holm, and n^2 on Hommel.

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import check_count, choose, public
from broomish.core.errors import BroomishError, listing
from broomish.inputs.convert import measurements

ADJUSTMENTS = ("holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none")


@public
def p_adjust(p: Any, method: str = "holm", n: int | None = None) -> Any:
    """Adjust p-values for multiple comparisons. R: ``p.adjust``.

    Parameters
    ----------
    p : vector
        A Series gives a Series. Missing values stay missing.
    method : {"holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"}
    n : int, optional
        The number of comparisons, if there were more than `p` holds.

    Examples
    --------
    >>> br.p_adjust([0.01, 0.02, 0.04])
    array([0.03, 0.04, 0.04])
    """
    method, values = choose("method", method, ADJUSTMENTS), measurements(p, "p")
    if (outside := (values < 0) | (values > 1)).any():
        raise BroomishError(f"P-values lie between 0 and 1, but p has {listing(values[outside])}.")
    if n is not None:
        check_count("n", n, least=int(np.count_nonzero(~np.isnan(values))))
    result = adjusted(values, method, n)
    return pd.Series(result, p.index, name=p.name) if isinstance(p, pd.Series) else result


def adjusted(p: Array, method: str, n: int | None = None) -> Array:
    """A column of p-values, adjusted by one of `ADJUSTMENTS`. NaN does not count as a test."""
    result = np.array(p, dtype=float)
    known = np.count_nonzero(~np.isnan(result))
    n = int(known) if n is None else n
    if method == "bonferroni":
        result *= n
    elif method != "none" and known:
        order = np.argsort(result)[:known]
        result[order] = _stepwise(result[order], method, n)
    return np.minimum(result, 1.0)


def _stepwise(ascending: Array, method: str, n: int) -> Array:
    if method == "hommel":
        return _hommel(ascending, n)
    ranks = np.arange(1.0, len(ascending) + 1)
    if method == "holm":
        return np.maximum.accumulate((n + 1 - ranks) * ascending)
    factors = n + 1 - ranks if method == "hochberg" else n / ranks
    if method == "BY":
        factors *= special.digamma(n + 1) + np.euler_gamma  # the harmonic number
    return np.minimum.accumulate((factors * ascending)[::-1])[::-1]


def _hommel(ascending: Array, n: int) -> Array:
    """Closed testing: the most, over m, of the lesser of m p and Simes' p for the m largest."""
    limits.RANGE_LENGTH._replace(remedy="Use method='hochberg'.").check(n, "Hommel's method")
    slopes = _least_slopes(np.pad(ascending, (0, n - len(ascending)), constant_values=1))
    simes = np.append(slopes[::-1] * np.arange(1, n + 1), 0)
    # The one rises with m and the other falls, so the most is where they cross.
    m = n - np.searchsorted(slopes, ascending)
    return np.asarray(np.maximum(m * ascending, simes[m]))


def _least_slopes(p: Array) -> Array:
    """For each start, the least p[start + k] / (k + 1). Its place never moves back."""
    slopes, steps = np.empty(len(p)), np.arange(1.0, len(p) + 1)
    pending = [(0, len(p), 0, len(p))]
    while pending:
        first, last, low, high = pending.pop()
        if first < last:
            start = (first + last) // 2
            at = max(low, start)
            ratios = p[at:high] / steps[at - start : high - start]
            best = int(ratios.argmin())
            slopes[start] = ratios[best]
            pending += [(first, start, low, at + best + 1), (start + 1, last, at + best, high)]
    return slopes
