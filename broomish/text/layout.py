"""How R lays out vectors and matrices of text on a console 80 characters wide."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

WIDTH = 80


def width_of(text: str) -> int:
    """The console columns that text takes: two for a wide character, none for an accent."""
    if text.isascii():
        return len(text)
    visible = (char for char in text if not unicodedata.combining(char))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in visible)


def widest(texts: Sequence[str]) -> int:
    return max(map(width_of, texts), default=0)


def left(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def right(text: str, width: int) -> str:
    return " " * (width - width_of(text)) + text


def named_vector(names: Sequence[str], cells: Sequence[str], gap: int = 1) -> str:
    """Names above their values, in columns of one width."""
    width = widest([*names, *cells])
    per_line = max(1, WIDTH // (width + gap))
    return "".join(
        "".join(right(text, width) + " " * gap for text in row[start : start + per_line]) + "\n"
        for start in range(0, len(names), per_line)
        for row in (names, cells)
    )


def matrix(
    rows: Sequence[str], columns: Sequence[tuple[str, Sequence[str]]], flush_right: bool = True
) -> str:
    """Headed columns beside row names. Those that do not fit follow in a further block."""
    pad, margin = right if flush_right else left, widest(rows)
    blocks: list[list[str]] = []
    used = WIDTH
    for heading, cells in columns:
        width = widest([heading, *cells])
        if used + width + 1 >= WIDTH:
            blocks.append([left(name, margin) for name in ("", *rows)])
            used = margin
        blocks[-1] = [f"{line} {pad(c, width)}" for line, c in zip(blocks[-1], (heading, *cells))]
        used += width + 1
    return "".join(line + "\n" for block in blocks for line in block)
