"""A frame as a table for a report: Markdown when printed, and HTML in a notebook."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from broomish.base.anova_table import AnovaTable
from broomish.core.checks import check_count, public
from broomish.core.errors import BroomishError
from broomish.inputs.frames import as_frame
from broomish.inputs.variable import counts_rows
from broomish.text import layout
from broomish.text.numerals import format_numbers, round_decimal

# An underscore inside a word, and a bracket that opens no link, mean nothing to Markdown.
_MARKDOWN = re.compile(r"[\\`*$|~<>&]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[])")


class _Column(NamedTuple):
    heading: str
    cells: list[str]
    is_numeric: bool


@dataclass(frozen=True, repr=False)
class Kable:
    """The result of `kable`."""

    columns: tuple[_Column, ...]
    caption: str | None

    def __repr__(self) -> str:
        columns = []
        for heading, cells, is_numeric in self.columns:
            texts = [_markdown(text) for text in (heading, *cells)]
            width = layout.widest(texts) + 1
            padded = [(layout.right if is_numeric else layout.left)(text, width) for text in texts]
            dashes = "-" * max(width - 1, 1)
            columns.append([padded[0], f"{dashes}:" if is_numeric else f":{dashes}", *padded[1:]])
        caption = "" if self.caption is None else f"Table: {_markdown(self.caption)}\n\n"
        return caption + "\n".join(f"|{'|'.join(row)}|" for row in zip(*columns))

    def _repr_markdown_(self) -> str:
        return repr(self)

    def _repr_html_(self) -> str:
        def row(tag: str, texts: Sequence[str]) -> str:
            sides = ("right" if column.is_numeric else "left" for column in self.columns)
            cells = (
                f'<{tag} style="text-align: {side}">{html.escape(text)}</{tag}>'
                for side, text in zip(sides, texts)
            )
            return f"<tr>{''.join(cells)}</tr>\n"

        caption = "" if self.caption is None else f"<caption>{html.escape(self.caption)}</caption>"
        head = row("th", [column.heading for column in self.columns])
        body = "".join(row("td", cells) for cells in zip(*(c.cells for c in self.columns)))
        # These classes keep MathJax from typesetting dollar signs.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore">{caption}\n'
            f"<thead>{head}</thead>\n<tbody>\n{body}</tbody></table>"
        )


@public
def kable(
    x: Any,
    digits: int | Sequence[int] = 7,
    row_names: bool | None = None,
    col_names: Sequence[str] | None = None,
    caption: str | None = None,
) -> Kable:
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
        columns.insert(0, _Column(heading, list(map(str, frame.index)), False))
    return Kable(tuple(columns), caption)


def _column(heading: str, column: pd.Series, digits: int) -> _Column:
    check_count("digits", digits, least=-15)
    if column.dtype.kind == "f":
        values = column.to_numpy(dtype=float, na_value=float("nan"))
        return _Column(
            heading, [c.strip() for c in format_numbers(round_decimal(values, digits))], True
        )
    words = {"True": "TRUE", "False": "FALSE"} if column.dtype.kind == "b" else {}
    cells = ["NA" if gone else words.get(str(v), str(v)) for v, gone in zip(column, column.isna())]
    return _Column(heading, cells, column.dtype.kind in "iu")


def _markdown(text: str) -> str:
    entities = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
    escaped = _MARKDOWN.sub(lambda found: entities.get(found[0], "\\" + found[0]), text)
    return " ".join(escaped.splitlines())
