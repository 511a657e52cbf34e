"""A table of text as Markdown, HTML or LaTeX."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from broomish.text import layout

# An underscore inside a word, and a bracket that opens no link, mean nothing to Markdown.
_MARKDOWN = re.compile(r"[\\`*$|~<>&]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[])")

# Nor do the stars after a lone number, or the sign before a small p-value.
_NUMBER = re.compile(r"\(?<?-?[\d.]+\)?\*{0,3}")

_LATEX = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "&%$#_{}"},
        # Braces keep a row that begins with one of these from being read as part of the last.
        **{mark: "{" + mark + "}" for mark in "[*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
    }
)


class Column(NamedTuple):
    heading: str
    cells: list[str]
    is_numeric: bool


@dataclass(frozen=True, repr=False)
class TextTable:
    """Cells of plain text, which each markup escapes in its own way."""

    columns: tuple[Column, ...]
    caption: str | None
    notes: tuple[str, ...] = ()
    rule_above: int | None = None  # the row that begins a second part

    @property
    def table(self) -> pd.DataFrame:
        """The cells, as text that is not escaped."""
        return pd.DataFrame(self._rows(), columns=[column.heading for column in self.columns])

    def _rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns)))

    def to_markdown(self) -> str:
        """A pipe table."""
        columns = []
        for heading, cells, is_numeric in self.columns:
            texts = [_markdown(text) for text in (heading, *cells)]
            width = layout.widest(texts) + 1
            padded = [(layout.right if is_numeric else layout.left)(text, width) for text in texts]
            dashes = "-" * max(width - 1, 1)
            columns.append([padded[0], f"{dashes}:" if is_numeric else f":{dashes}", *padded[1:]])
        caption = "" if self.caption is None else f"Table: {_markdown(self.caption)}\n\n"
        notes = "".join(f"\n\nNote: {_markdown(note)}" for note in self.notes)
        return caption + "\n".join(f"|{'|'.join(row)}|" for row in zip(*columns)) + notes

    def to_latex(self) -> str:
        """A ``table`` environment, which needs no LaTeX package."""

        def row(texts: Sequence[str]) -> str:
            return " & ".join(text.translate(_LATEX) for text in texts) + r" \\"

        body = [row(cells) for cells in self._rows()]
        if self.rule_above is not None:
            body.insert(self.rule_above, r"\hline")
        sides = "".join("r" if column.is_numeric else "l" for column in self.columns)
        lines = [r"\begin{table}", r"\centering"]
        if self.caption is not None:
            lines.append(rf"\caption{{{self.caption.translate(_LATEX)}}}")
        lines += [rf"\begin{{tabular}}{{{sides}}}", r"\hline"]
        lines += [row([column.heading for column in self.columns]), r"\hline", *body, r"\hline"]
        lines += [r"\end{tabular}", *(rf"\par {note.translate(_LATEX)}" for note in self.notes)]
        return "\n".join([*lines, r"\end{table}"])

    def to_html(self) -> str:
        """A ``<table>`` element."""

        def row(tag: str, texts: Sequence[str], is_ruled: bool = False) -> str:
            sides = ("right" if column.is_numeric else "left" for column in self.columns)
            cells = (
                f'<{tag} style="text-align: {side}">{html.escape(text)}</{tag}>'
                for side, text in zip(sides, texts)
            )
            rule = ' style="border-top: 1px solid"' if is_ruled else ""
            return f"<tr{rule}>{''.join(cells)}</tr>\n"

        caption = "" if self.caption is None else f"<caption>{html.escape(self.caption)}</caption>"
        head = row("th", [column.heading for column in self.columns])
        body = "".join(
            row("td", cells, i == self.rule_above) for i, cells in enumerate(self._rows())
        )
        wide = f'<td colspan="{len(self.columns)}" style="text-align: left">'
        body += "".join(f"<tr>{wide}{html.escape(note)}</td></tr>\n" for note in self.notes)
        # These classes keep MathJax from typesetting dollar signs.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore">{caption}\n'
            f"<thead>{head}</thead>\n<tbody>\n{body}</tbody></table>"
        )

    __repr__ = _repr_markdown_ = to_markdown
    _repr_html_ = to_html


def _markdown(text: str) -> str:
    if _NUMBER.fullmatch(text):
        return text
    entities = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
    escaped = _MARKDOWN.sub(lambda found: entities.get(found[0], "\\" + found[0]), text)
    return " ".join(escaped.splitlines())
