"""Roots to full precision, where no bracket is known beforehand."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

from scipy import optimize


def rising_root(function: Callable[[float], float], start: float, step: float) -> float:
    """Where a rising function is 0, or NaN if that is not within 40 steps of `start`."""
    function = functools.cache(function)
    step = -step if function(start) > 0 else step
    for _ in range(40):
        if function(start) * function(start + step) <= 0:
            return float(optimize.brentq(function, start, start + step, xtol=1e-13))
        start += step
    return math.nan
