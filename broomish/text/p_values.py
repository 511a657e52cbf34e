"""P-values as R's ``format.pval`` writes them.

The three kinds of value come from ``?format.pval``. Where the kinds part, and how the bound is
spelt, are read off R's outputs in tests/reference/recorded.json.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from broomish.core.arrays import EPSILON, Array
from broomish.text.numerals import format_numbers

# For each number of digits, the spellings of "below machine precision", longest first. Each has
# the width that a number in the same column must reach for it to be used.
_BOUNDS = {
    1: {"<2e-16": 0},
    2: {"< 2e-16": 7, "<2e-16": 0},
    3: {"< 2e-16": 7, "<2e-16": 0},
    4: {"< 2.2e-16": 8, "< 2e-16": 7, "<2e-16": 0},
    5: {"< 2.22e-16": 9, "< 2e-16": 7, "<2e-16": 0},
}
# Its spelling in a column with no numbers.
_LONE_BOUNDS = {1: "<2e-16", 2: "<2e-16", 3: "<2e-16", 4: "< 2.2e-16", 5: "< 2.22e-16"}


def format_p_values(values: Sequence[float] | Array, digits: int) -> list[str]:
    """A column of p-values, to between 1 and 5 significant digits. NaN is "NA".

    Small values are formatted apart from the rest, so that they force neither their decimals nor
    their notation on them. Those below machine precision show only as a bound.
    """
    numbers = [p for p in values if p >= EPSILON]
    small = [p for p in numbers if _is_small(p, digits)]
    ordinary = [p for p in numbers if not _is_small(p, digits)]
    cells = {
        p: cell for kind in (small, ordinary) for p, cell in zip(kind, format_numbers(kind, digits))
    }
    bound = _bound(digits, max(map(len, cells.values()), default=0))
    return ["NA" if math.isnan(p) else cells.get(p, bound) for p in values]


def _is_small(p: float, digits: int) -> bool:
    return math.log10(p) < (-3 if digits == 1 else -4)


def _bound(digits: int, width: int) -> str:
    if width == 0:
        return _LONE_BOUNDS[digits]
    return next(text for text, needed in _BOUNDS[digits].items() if width >= needed)
