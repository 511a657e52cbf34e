"""A frame on its side: a line for each column."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from broomish.core.checks import check_count, public
from broomish.core.errors import BroomishError
from broomish.formula.language.deparser import deparse, quote_name
from broomish.formula.language.syntax import String
from broomish.inputs.convert import from_python
from broomish.inputs.frames import as_frame
from broomish.text import layout
from broomish.text.numerals import format_numbers

_TYPES = {
    "number": "dbl",
    "integer": "int",
    "logical": "lgl",
    "days": "date",
    "seconds": "dttm",
    "text": "chr",
    "factor": "fct",
    "ordered": "ord",
}


@public
def glimpse(x: Any, width: int = layout.WIDTH) -> None:
    """Print each column's name, type and first values. R: ``dplyr::glimpse``.

    Examples
    --------
    >>> br.glimpse(br.data("cars"), width=40)
    Rows: 50
    Columns: 2
    $ speed <dbl> 4, 4, 7, 7, 8, 9, 10, 10…
    $ dist  <dbl> 2, 10, 4, 22, 16, 10, 18…
    """
    check_count("width", width, least=10)
    frame = as_frame(x, "x")
    print(f"Rows: {len(frame):,}\nColumns: {frame.shape[1]:,}")
    names = [quote_name(str(name)) for name in frame.columns]
    columns = [_described(column) for _, column in frame.head(width // 3).items()]
    name_width = layout.widest(names)
    for name, (kind, cells) in zip(names, columns):
        start = f"$ {layout.left(name, name_width)} <{kind}> "
        values, room = ", ".join(cells), width - 1 - layout.width_of(start)
        if layout.width_of(values) > room:
            while values and layout.width_of(values) >= room:
                values = values[: min(len(values), room) - 1]
            values += "…"
        print(start + values)


def _described(column: pd.Series) -> tuple[str, list[str]]:
    try:
        vector = from_python(column, "x")
    except BroomishError:
        return "list", [f"<{type(value).__name__}>" for value in column]
    if vector.kind == "number":
        return "dbl", [cell.strip() for cell in format_numbers(vector.values)]
    cells = list(map(str, column)) if column.dtype.kind == "m" else vector.strings()
    if vector.kind == "text" or any("," in label for label in vector.labels):
        cells = [deparse(String(cell)) for cell in cells]
    kind = "drtn" if column.dtype.kind == "m" else _TYPES[vector.kind]
    return kind, list(np.where(vector.missing(), "NA", cells))
