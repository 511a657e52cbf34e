"""Numbers as R writes and rounds them. Term names, factor levels and printouts all need this."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from broomish.core.arrays import Array


def format_numbers(values: Iterable[float], digits: int = 7, nan: str = "NA") -> list[str]:
    """R's ``format``: one notation and one width for all the values.

    They get the fewest decimals that show each to `digits` significant digits, in fixed notation
    unless scientific is narrower.
    """
    numbers = [float(value) + 0.0 for value in values]  # adding zero unsigns -0.0
    finite = [x for x in numbers if math.isfinite(x)]
    decimals = mantissa_decimals = 0
    for x in finite:
        mantissa, exponent = f"{abs(x):.{digits - 1}e}".split("e")
        needed = len(mantissa[2:].rstrip("0"))
        mantissa_decimals = max(mantissa_decimals, needed)
        decimals = max(decimals, needed - int(exponent))

    def width(style: str) -> int:
        return max((len(format(x, style)) for x in finite), default=0)

    style = min(f".{decimals}f", f".{mantissa_decimals}e", key=width)
    cells = [format(x, style) if math.isfinite(x) else _non_finite(x, nan) for x in numbers]
    common = max(map(len, cells), default=0)
    return [cell.rjust(common) for cell in cells]


def format_number(value: float, digits: int = 7, nan: str = "NaN", min_decimals: int = 0) -> str:
    """R's ``format`` of one number. `min_decimals` is its ``nsmall``."""
    text = format_numbers([value], digits, nan)[0]
    is_short = (
        math.isfinite(value) and "e" not in text and len(text.partition(".")[2]) < min_decimals
    )
    return f"{value:.{min_decimals}f}" if is_short else text


def format_general(value: float, digits: int, width: int = 0) -> str:
    """R's ``formatC``, which is C's ``%g``."""
    text = f"{value + 0.0:.{digits}g}" if math.isfinite(value) else _non_finite(value, "NaN")
    return text.rjust(width)


def as_character(value: float, integer: bool = False) -> str:
    """R's ``as.character``: 100000 is "100000" as an integer, but "1e+05" as a double."""
    if (integer or abs(value) < 1e5) and value.is_integer():
        return str(int(value))
    return format_number(value, 15)


def round_decimal(values: ArrayLike, digits: int = 0) -> Array:
    """As ?round describes: the nearer of the two candidate decimals, and the even one on a tie."""
    x = np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        scale = np.float64(10.0) ** digits
        scaled = np.abs(x) * scale
        floor = np.floor(scaled)
        down, up = floor / scale, np.ceil(scaled) / scale
        below, above = np.abs(x) - down, up - np.abs(x)
        nearer = np.where((below < above) | ((below == above) & (floor % 2 == 0)), down, up)
        return np.where(scaled < 1e15, np.copysign(nearer, x), x)


def signif(value: float, digits: int) -> float:
    """R's ``signif``."""
    return float(f"{value:.{digits - 1}e}")


def zap_small(values: Array, digits: int) -> Array:
    """As ?zapsmall describes: round away what is negligible beside the largest value."""
    largest = np.abs(values[~np.isnan(values)]).max(initial=0)
    if largest > 0:
        digits = math.floor(max(0, digits - math.log10(largest)) + 0.5)
    return round_decimal(values, digits)


def _non_finite(value: float, nan: str) -> str:
    return nan if math.isnan(value) else "Inf" if value > 0 else "-Inf"


def format_significant(value: float, digits: int, nan: str = "NaN") -> str:
    """R's ``format(signif(value, digits))``."""
    return format_number(signif(value, digits), nan=nan)
