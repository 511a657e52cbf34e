"""A frame as a table for a report: Markdown when printed, and HTML in a notebook."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from broomish.base.anova_table import AnovaTable
from broomish.core.checks import check_count, public
from broomish.core.errors import BroomishError
from broomish.inputs.frames import as_frame
from broomish.inputs.variable import counts_rows
from broomish.tables.markup import Column, TextTable
from broomish.text.numerals import format_numbers, round_decimal


@public
def kable(
    x: Any,
    digits: int | Sequence[int] = 7,
    row_names: bool | None = None,
    col_names: Sequence[str] | None = None,
    caption: str | None = None,
) -> TextTable:
    """A table that renders in Jupyter and prints as Markdown. R: ``knitr::kable``.

    Parameters
    ----------
    x : DataFrame
    digits : int or sequence of int
        The decimals to round to, for all columns or for each.
    row_names : bool, optional
        Show the index. By default it is shown unless it merely counts the rows.
    col_names : sequence of str, optional
    caption : str, optional

    Examples
    --------
    >>> print(br.kable(br.tidy(br.lm("mpg ~ wt", mtcars)), digits=2))
    |term        | estimate| std.error| statistic| p.value|
    |:-----------|--------:|---------:|---------:|-------:|
    |(Intercept) |    37.29|      1.88|     19.86|       0|
    |wt          |    -5.34|      0.56|     -9.56|       0|
    """
    x = x.table if isinstance(x, AnovaTable) else x
    frame = x.to_frame(x.name or "x") if isinstance(x, pd.Series) else as_frame(x, "x")
    headings = list(map(str, frame.columns if col_names is None else col_names))
    places: list[Any] = (
        list(digits) if isinstance(digits, list | tuple) else [digits] * frame.shape[1]
    )
    if not len(headings) == len(places) == frame.shape[1]:
        raise BroomishError(
            f"digits and col_names need a value for each of {frame.shape[1]} columns."
        )
    columns = [_column(h, column, d) for h, (_, column), d in zip(headings, frame.items(), places)]
    if row_names or (
        row_names is None and not counts_rows(frame.index) and ".rownames" not in frame
    ):
        heading = "" if frame.index.name is None else str(frame.index.name)
        columns.insert(0, Column(heading, list(map(str, frame.index)), False))
    return TextTable(tuple(columns), caption)


def _column(heading: str, column: pd.Series, digits: int) -> Column:
    check_count("digits", digits, least=-15)
    if column.dtype.kind == "f":
        values = column.to_numpy(dtype=float, na_value=float("nan"))
        return Column(
            heading, [c.strip() for c in format_numbers(round_decimal(values, digits))], True
        )
    words = {"True": "TRUE", "False": "FALSE"} if column.dtype.kind == "b" else {}
    cells = ["NA" if gone else words.get(str(v), str(v)) for v, gone in zip(column, column.isna())]
    return Column(heading, cells, column.dtype.kind in "iu")
