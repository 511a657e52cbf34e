"""What the alternative hypothesis means for a p-value and for an interval."""

from __future__ import annotations

import math
from collections.abc import Callable

from broomish.core.checks import choose


def read_side(alternative: str, choices: tuple[str, ...] = ("two.sided", "less", "greater")) -> str:
    return choose("alternative", alternative.replace("_", ".").replace("-", "."), choices)


def sided_p(side: str, lower: float, upper: float) -> float:
    """The p-value, from the chances of a statistic as low and of one as high."""
    return float({"less": lower, "greater": upper}.get(side, min(1, 2 * lower, 2 * upper)))


def tail_area(side: str, level: float) -> float:
    """The chance that an interval leaves beyond each limit that it has."""
    return (1 - level) / (2 if side == "two.sided" else 1)


def sided_interval(
    side: str,
    level: float,
    limits: Callable[[float], tuple[float, float]],
    ends: tuple[float, float] = (-math.inf, math.inf),
) -> tuple[float, float]:
    """`limits` gives both limits for a tail area. A one-sided interval runs to one of `ends`."""
    low, high = limits(tail_area(side, level))
    return (
        float(ends[0] if side == "less" else max(low, ends[0])),
        float(ends[1] if side == "greater" else min(high, ends[1])),
    )
