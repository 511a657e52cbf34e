"""nlme's layouts, as read off its printouts in tests/reference/examples/gls.json."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from broomish.text import layout
from broomish.text.abbreviate import abbreviate
from broomish.text.numerals import format_number, format_numbers, round_decimal, zap_small


def vector(values: pd.Series) -> str:
    return layout.named_vector(list(values.index), format_numbers(values))


def criteria(values: Mapping[str, float]) -> str:
    return layout.matrix([" "], [(name, [format_number(value)]) for name, value in values.items()])


def statistics(values: ArrayLike) -> list[str]:
    """To seven digits of the largest."""
    return format_numbers(zap_small(np.asarray(values, dtype=float), 7))


def p_values(values: ArrayLike) -> list[str]:
    """Of a table of tests, which shows those that round to 0 by their bound."""
    rounded = round_decimal(values, 4)
    return ["<.0001" if p == 0 else cell for p, cell in zip(rounded, format_numbers(rounded))]


def t_table(table: pd.DataFrame) -> str:
    columns = [(name, statistics(table[name])) for name in table.columns[:-1]]
    columns.append(("p-value", format_numbers(round_decimal(table["p-value"], 4))))
    return layout.matrix(list(table.index), columns)


def correlations(table: pd.DataFrame) -> str:
    """The lower triangle, if there is one."""
    names = list(table.index)
    if len(names) < 2:
        return ""
    cells = np.reshape(format_numbers(round_decimal(table, 3).flat), table.shape)
    lower = np.where(np.tri(len(names), k=-1, dtype=bool), cells, "")[1:, :-1]
    columns = list(zip(abbreviate(names, 6), lower.T.tolist()))
    return f" Correlation: \n{layout.matrix(names[1:], columns, flush_right=False)}"
