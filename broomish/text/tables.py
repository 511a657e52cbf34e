"""Tables of estimates and tests, with R's digits, p-values and stars."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from broomish.core.arrays import Array
from broomish.text import layout
from broomish.text.numerals import format_numbers, round_decimal, zap_small
from broomish.text.p_values import format_p_values

_LEGEND = "---\nSignif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1\n"
_STARS = {0.001: "***", 0.01: "**", 0.05: "*", 0.1: "."}
_TESTS = ("F", "F value", "F values", "Chisq", "Cp", "Test stat")


def coefficient_table(
    rows: Sequence[str], columns: Mapping[str, Array], aliased: Array, digits: int = 4
) -> str:
    """Estimates, standard errors, statistics and any p-values, as R's summaries print them.

    Which columns are formatted together, and to how many digits, comes from ``?printCoefmat``.
    Where they are rounded first, and how missing values are spelt, are read
    off R's outputs in tests/reference/recorded.json.
    """
    estimates, errors, statistics, *tails = columns.values()
    cells = [
        *_on_one_scale(np.array([estimates, errors]), digits),
        format_numbers(round_decimal(statistics, digits - 1), digits),
        *(format_p_values(own, digits - 1) for own in tails),
    ]
    missing = np.where(aliased, "NA", "NaN")
    shown = np.where(np.isnan(list(columns.values())), missing, cells)
    return _with_stars(rows, list(zip(columns, shown.tolist())), np.ravel(tails))


def _on_one_scale(columns: Array, digits: int) -> list[list[str]]:
    """Columns that share a notation and a last decimal place.

    That place is the last of the `digits` of the smallest number other than zero, or the
    tenths if they are finer. Rounding there shows even when fewer digits do: 1831.4997 is "1832".
    """
    sizes = np.abs(columns[np.isfinite(columns) & (columns != 0)])
    leading_place = math.floor(math.log10(min(sizes, default=1)))
    rounded = round_decimal(columns, max(digits - 1 - leading_place, 1))
    cells: list[list[str]] = np.reshape(
        format_numbers(rounded.flat, digits), columns.shape
    ).tolist()
    return cells


def anova_table(
    rows: Sequence[str], columns: Mapping[str, tuple[Array, Array]], digits: int = 5
) -> str:
    """Sums of squares and tests. Each column comes with a mask of its blanks."""
    table, p_values = [], np.empty(0)
    # The test statistics share their decimals.
    tests = [name for name in columns if name in _TESTS]
    statistics = round_decimal(np.ravel([columns[heading][0] for heading in tests]), digits - 1)
    shared = dict(
        zip(tests, np.reshape(format_numbers(statistics, digits), (len(tests), len(rows))))
    )
    for heading, (given, blanks) in columns.items():
        values = np.asarray(given, dtype=float)
        if heading.startswith("Pr("):
            cells, p_values = format_p_values(values, digits - 1), values
        elif heading in shared:
            cells = shared[heading].tolist()
        elif heading.endswith("Df"):
            cells = format_numbers(values, 5)
        else:
            cells = format_numbers(zap_small(values, digits), digits)
        cells = ["NaN" if math.isnan(value) else cell for value, cell in zip(values, cells)]
        table.append((heading, ["" if blank else cell for blank, cell in zip(blanks, cells)]))
    return _with_stars(rows, table, p_values)


def _with_stars(rows: Sequence[str], table: list[tuple[str, list[str]]], p_values: Array) -> str:
    if not (p_values < 0.1).any():
        return layout.matrix(rows, table)
    stars = [next((star for cut, star in _STARS.items() if p <= cut), "") for p in p_values]
    padded = [star.ljust(layout.widest(stars)) for star in stars]
    return layout.matrix(rows, [*table, ("", padded)]) + _LEGEND


def rounded_table(
    names: Sequence[str], columns: Mapping[str, Array], rows: slice = slice(None), decimals: int = 4
) -> str:
    """Some rows of MASS's table of estimates, whose cells share their decimals and a width."""
    values = round_decimal(np.array(list(columns.values())), decimals)
    cells = np.reshape(format_numbers(values.ravel(), nan="NaN"), values.shape)[:, rows]
    return layout.matrix(names[rows], list(zip(columns, cells.tolist())), flush_right=False)


def numeric_table(rows: Sequence[str], columns: Mapping[str, Array], digits: int) -> str:
    """R's ``print`` of a matrix, in which each column has its own decimals."""
    return layout.matrix(rows, [(k, format_numbers(v, digits)) for k, v in columns.items()])


def five_numbers(residuals: Array, zapped: bool = True) -> str:
    """The quartiles that head a summary. If `zapped`, what is negligible among them shows as 0."""
    quartiles = np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1])
    cells = format_numbers(zap_small(quartiles, 5) if zapped else quartiles, 4)
    return layout.named_vector(("Min", "1Q", "Median", "3Q", "Max"), cells)


def lower_triangle(correlations: Array, decimals: int) -> list[list[str]]:
    """Each row's cells to the left of the diagonal, all of one width."""
    rounded = round_decimal(correlations, decimals) + 0.0
    width = decimals + 2 + (rounded < 0).any()
    return [
        [f"{r:{width}.{decimals}f}".replace("nan", "NaN") for r in row[:i]]
        for i, row in enumerate(rounded)
    ]


def correlation_table(
    rows: Sequence[str], headings: Sequence[str], correlations: ArrayLike, decimals: int
) -> str:
    """The lower triangle, without the first row and the last column, which would be blank."""
    cells = lower_triangle(np.asarray(correlations), decimals)[1:]
    columns = [
        (name, [row[j] if j < len(row) else "" for row in cells])
        for j, name in enumerate(headings[:-1])
    ]
    return layout.matrix(rows[1:], columns, flush_right=False)
