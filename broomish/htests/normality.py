"""The Shapiro-Wilk test."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import stats

from broomish.base.htest import HypothesisTest, data_name
from broomish.core.checks import public
from broomish.core.errors import BroomishError
from broomish.inputs.convert import measurements

SHAPIRO_MOST = 5_000


@public
def shapiro_test(x: Any) -> HypothesisTest:
    """The Shapiro-Wilk test of normality, for 3 to 5,000 values. R: ``shapiro.test``.

    Examples
    --------
    >>> round(br.shapiro_test(br.resid(br.lm("mpg ~ wt", mtcars))).p_value, 4)
    0.1044
    """
    name = data_name(x, "x")
    values = measurements(x, name)
    values = values[~np.isnan(values)]
    if not 3 <= len(values) <= SHAPIRO_MOST:
        raise BroomishError(
            f"shapiro_test() needs 3 to 5,000 values, not {len(values)}. For more, use a Q-Q plot."
        )
    if np.ptp(values) == 0:
        raise BroomishError(
            f"All the values of {name!r} are identical, so there is nothing to test."
        )
    statistic, p_value = map(float, stats.shapiro((values - values[0]) / np.ptp(values)))
    return HypothesisTest("Shapiro-Wilk normality test", name, "W", statistic, p_value)
