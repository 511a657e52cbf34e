"""Tests of means: Student's, Welch's and the one-way analysis."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from broomish.base.htest import HypothesisTest
from broomish.core.arrays import Array
from broomish.core.checks import check_level, public
from broomish.core.errors import BroomishError
from broomish.formula.language.deparser import deparse
from broomish.htests.moments import Moments, require_spread, require_varying_differences
from broomish.htests.samples import Samples, Source, frame_groups, read_samples
from broomish.htests.tails import check_finite, read_side, sided_interval, sided_p


@dataclass(frozen=True, repr=False)
class TTest(HypothesisTest):
    """A t test, which keeps its standard error."""

    stderr: float = math.nan


@public
def t_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    env: Any = None,
) -> TTest:
    """Test a mean, or the difference of two. R: ``t.test``.

    Parameters
    ----------
    x, y : vector
        Or a formula and its data: ``"y ~ g"``, ``"y ~ 1"`` or ``"Pair(x, y) ~ 1"``.
    alternative : {"two.sided", "less", "greater"}
    mu : float
        The mean, or the difference, under the null hypothesis.
    paired : bool
        Two Series are paired by their index.
    var_equal : bool
        Whether to pool the variances. The default is Welch's test.
    conf_level : float
    data, subset, na_action, env
        With a formula, as for `lm`.

    Examples
    --------
    >>> round(br.t_test("mpg ~ am", data=mtcars).p_value, 5)
    0.00137
    """
    check_level("conf_level", conf_level)
    check_finite("mu", mu)
    side = read_side(alternative)
    samples = read_samples(x, y, paired, Source(data, subset, na_action, env))
    method, subject, labels = _wording(samples, var_equal)
    if (single := samples.single()) is not None:
        moments = Moments.of_several({samples.name: single})
        if samples.paired:
            require_varying_differences(*samples.both().values())
        estimate, df = moments.means[0], moments.df
        stderr = math.sqrt(moments.pooled_variance() / len(single))
    else:
        both = samples.both()
        moments = Moments.of(both.values()) if var_equal else Moments.of_several(both)
        estimate = moments.means[0] - moments.means[1]
        stderr, df = map(float, difference_error(moments, 0, 1, var_equal))
    t = float((estimate - mu) / stderr)

    def limits(tail: float) -> tuple[float, float]:
        margin = -special.stdtrit(df, tail) * stderr
        return estimate - margin, estimate + margin

    return TTest(
        method,
        samples.name,
        "t",
        t,
        sided_p(side, special.stdtr(df, t), special.stdtr(df, -t)),
        {"df": df},
        dict(zip(labels, moments.means.tolist())),
        {subject: mu},
        side,
        sided_interval(side, conf_level, limits),
        conf_level,
        stderr,
    )


def difference_error(moments: Moments, i: Any, j: Any, var_equal: bool) -> tuple[Array, Array]:
    """The standard error of mean i less mean j from those two samples alone, and its df."""
    m, n = moments.sizes[i], moments.sizes[j]
    squares = moments.squares[i] + moments.squares[j]
    if np.any(m + n < 3):
        raise BroomishError("There are too few values: of two groups, one must have 2 or more.")
    require_spread(squares)
    if var_equal:
        return np.sqrt(squares / (m + n - 2) * (1 / m + 1 / n)), m + n - 2
    a, b = moments.variances[i] / m, moments.variances[j] / n
    return np.sqrt(a + b), 1 / ((a / (a + b)) ** 2 / (m - 1) + (b / (a + b)) ** 2 / (n - 1))


def _wording(samples: Samples, var_equal: bool) -> tuple[str, str, list[str]]:
    """The names of the test, of what it tests, and of its estimates."""
    if samples.paired:
        return "Paired t-test", "mean difference", ["mean difference"]
    if samples.y is None:
        return "One Sample t-test", "mean", ["mean of x"]
    method = "Two Sample t-test" if var_equal else "Welch Two Sample t-test"
    if not samples.levels:
        return method, "difference in means", ["mean of x", "mean of y"]
    groups = [f"group {level}" for level in samples.levels]
    subject = f"difference in means between {' and '.join(groups)}"
    return method, subject, [f"mean in {group}" for group in groups]


@public
def oneway_test(
    formula: str,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    var_equal: bool = False,
    *,
    env: Any = None,
) -> HypothesisTest:
    """Test whether groups share a mean, by Welch's method unless `var_equal`. R: ``oneway.test``.

    Examples
    --------
    >>> round(br.oneway_test("mpg ~ cyl", mtcars).statistic, 3)
    31.624
    """
    frame = Source(data, subset, na_action, env).frame(formula, None)
    groups = frame_groups(frame, crossed=True).complete()
    method, df1 = "One-way analysis of means", len(groups.samples) - 1
    if var_equal:
        moments = Moments.of_several(groups.samples)
        statistic, df2 = moments.f_ratio(), moments.df
    else:
        method += " (not assuming equal variances)"
        statistic, df2 = _welch(Moments.of_varying(groups.samples))
    name = f"{groups.names[0]} and {deparse(frame.terms.formula.right)}"
    p_value = float(special.fdtrc(df1, df2, statistic))
    return HypothesisTest(method, name, "F", statistic, p_value, {"num df": df1, "denom df": df2})


def _welch(moments: Moments) -> tuple[float, float]:
    """The F of Welch (1951), and its denominator's degrees of freedom."""
    k, weights = len(moments.sizes), moments.sizes / moments.variances
    between = weights @ (moments.means - np.average(moments.means, weights=weights)) ** 2 / (k - 1)
    df = (k * k - 1) / (3 * np.sum((1 - weights / weights.sum()) ** 2 / (moments.sizes - 1)))
    return float(between / (1 + 2 * (k - 2) / (3 * df))), float(df)
