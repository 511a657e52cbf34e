"""Tables of estimates and tests, with R's digits, p-values and stars."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from broomish.core.arrays import Array
from broomish.text import layout
from broomish.text.numerals import format_numbers, round_decimal, zap_small
from broomish.text.p_values import format_p_values

_LEGEND = "---\nSignif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1\n"
_STARS = {0.001: "***", 0.01: "**", 0.05: "*", 0.1: "."}


def coefficient_table(rows: Sequence[str], columns: Mapping[str, Array], aliased: Array) -> str:
    """Estimates, standard errors, test statistics and p-values, to four digits."""
    estimate, std_error, statistic, p_values = columns.values()
    both = np.concatenate([estimate, std_error])
    sizes = np.abs(both[np.isfinite(both) & (both != 0)])
    # Estimates and errors share their decimals, which give the smallest about four digits.
    decimals = max(1, 3 - math.floor(math.log10(sizes.min()))) if len(sizes) else 3
    shared = _rounded(both, round_decimal(both, decimals), 4)
    cells = [
        shared[: len(rows)],
        shared[len(rows) :],
        format_numbers(round_decimal(statistic, 3), 4, "NaN"),
        [cell.replace("NA", "NaN") for cell in format_p_values(p_values, 3)],
    ]
    cells = [["NA" if gone else cell for cell, gone in zip(column, aliased)] for column in cells]
    return _with_stars(rows, list(zip(columns, cells)), p_values)


def anova_table(rows: Sequence[str], columns: Mapping[str, tuple[Array, Array]]) -> str:
    """Sums of squares and tests, to five digits. Each column comes with a mask of its blanks."""
    table, p_values = [], np.empty(0)
    for heading, (given, blanks) in columns.items():
        values = np.asarray(given, dtype=float)
        if heading.startswith("Pr("):
            cells, p_values = format_p_values(values, 4), values
        elif heading in ("F", "F value"):
            cells = format_numbers(round_decimal(values, 4), 5)
        elif heading.endswith("Df"):
            cells = format_numbers(values, 5)
        else:
            cells = format_numbers(zap_small(values, 5), 5)
        cells = ["NaN" if math.isnan(value) else cell for value, cell in zip(values, cells)]
        table.append((heading, ["" if blank else cell for blank, cell in zip(blanks, cells)]))
    return _with_stars(rows, table, p_values)


def _rounded(exact: Array, rounded: Array, digits: int) -> list[str]:
    """The rounded values, except that none which is not zero may show as zero."""
    cells = np.array(format_numbers(rounded, digits, "NaN"), dtype=object)
    lost = np.array([float(cell) == 0 for cell in cells], dtype=bool) & (exact != 0)
    cells[lost] = format_numbers(exact[lost], digits - 1)
    return list(cells)


def _with_stars(rows: Sequence[str], table: list[tuple[str, list[str]]], p_values: Array) -> str:
    if not (p_values < 0.1).any():
        return layout.matrix(rows, table)
    stars = [next((star for cut, star in _STARS.items() if p <= cut), "") for p in p_values]
    padded = [star.ljust(layout.widest(stars)) for star in stars]
    return layout.matrix(rows, [*table, ("", padded)]) + _LEGEND


def rounded_table(
    names: Sequence[str], columns: Mapping[str, Array], rows: slice = slice(None)
) -> str:
    """Some rows of MASS's table of estimates, whose cells share four decimals and a width."""
    values = round_decimal(np.array(list(columns.values())), 4)
    cells = np.reshape(format_numbers(values.ravel(), nan="NaN"), values.shape)[:, rows]
    return layout.matrix(names[rows], list(zip(columns, cells.tolist())), flush_right=False)


def numeric_table(rows: Sequence[str], columns: Mapping[str, Array], digits: int) -> str:
    """R's ``print`` of a matrix, in which each column has its own decimals."""
    return layout.matrix(rows, [(k, format_numbers(v, digits)) for k, v in columns.items()])
