"""Tests of means: Student's, Welch's and the one-way analysis."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from broomish.base.htest import HypothesisTest
from broomish.core.arrays import Array
from broomish.core.checks import check_finite, check_level, public
from broomish.core.errors import BroomishError
from broomish.formula.language.deparser import deparse
from broomish.htests.moments import Moments, require_spread, require_varying_differences
from broomish.htests.samples import Samples, Source, frame_groups, read_samples
from broomish.htests.tails import read_side, sided_interval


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
    scipy_side = side.replace(".", "-")
    samples = read_samples(x, y, paired, Source(data, subset, na_action, env))
    method, subject, labels = _wording(samples, var_equal)
    if (single := samples.single()) is not None:
        moments = Moments.of_several({samples.name: single})
        if samples.paired:
            require_varying_differences(*samples.both().values())
        estimate, df = moments.means[0], moments.df
        stderr = math.sqrt(moments.pooled_variance() / len(single))
        # Centred first, so that SciPy does not take a large mean for a sign of constant data.
        t, p_value = stats.ttest_1samp(single - estimate, mu - estimate, alternative=scipy_side)
    else:
        both = samples.both()
        moments = Moments.of(both.values()) if var_equal else Moments.of_several(both)
        estimate = moments.means[0] - moments.means[1]
        stderr, df = map(float, difference_error(moments, 0, 1, var_equal))
        first, second = zip(moments.means - [mu, 0], np.sqrt(moments.variances), moments.sizes)
        t, p_value = stats.ttest_ind_from_stats(*first, *second, var_equal, scipy_side)

    def limits(tail: float) -> tuple[float, float]:
        margin = -special.stdtrit(df, tail) * stderr
        return estimate - margin, estimate + margin

    return TTest(
        method,
        samples.name,
        "t",
        float(t),
        float(p_value),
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
    moments = (Moments.of_several if var_equal else Moments.of_varying)(groups.samples)
    statistic, df2, p_value = moments.one_way(var_equal)
    method += "" if var_equal else " (not assuming equal variances)"
    name = f"{groups.names[0]} and {deparse(frame.terms.formula.right)}"
    return HypothesisTest(method, name, "F", statistic, p_value, {"num df": df1, "denom df": df2})
