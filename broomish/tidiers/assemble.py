"""Putting columns together as broom does."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from broomish.core.arrays import IS_PANDAS_3, Array, Columns, fresh_index
from broomish.inputs.table import Table
from broomish.inputs.variable import counts_rows, label_text


def as_table(columns: Columns, index: pd.Index) -> pd.DataFrame:
    """A frame that takes these columns over, without copying them.

    DataFrame's inference of each column's type is a third of the time of a small fit with its
    tidiers. From pandas 3, columns whose types are plain can go in as they are.
    """
    if not (
        IS_PANDAS_3 and all(_is_block(own) and len(own) == len(index) for own in columns.values())
    ):
        return pd.DataFrame(columns, index, copy=False)
    from pandas.api.internals import create_dataframe_from_blocks

    blocks = [own[None] if isinstance(own, np.ndarray) else own for own in columns.values()]
    places = np.arange(len(blocks))[:, None]
    return create_dataframe_from_blocks(
        list(zip(blocks, places)), index, fresh_index(tuple(columns))
    )


def _is_block(column: Any) -> bool:
    if isinstance(column, np.ndarray):
        return column.ndim == 1 and column.dtype.kind in "fib"
    return isinstance(column, pd.Categorical | pd.arrays.ArrowStringArray | pd.arrays.StringArray)


def one_row(values: Mapping[str, Any]) -> pd.DataFrame:
    return as_table({name: np.array([value]) for name, value in values.items()}, pd.RangeIndex(1))


def row_names(labels: pd.Index) -> Columns:
    """The ``.rownames`` column, unless the labels merely count the rows."""
    if counts_rows(labels):
        return {}
    if isinstance(labels, pd.MultiIndex):
        return {".rownames": list(map(label_text, labels))}
    if isinstance(labels.dtype, pd.StringDtype):
        return {".rownames": labels.array.copy()}
    is_plain = labels.dtype.kind in "iu"
    return {".rownames": list(map(str, labels.tolist())) if is_plain else labels.astype(str).array}


def beside(table: Table, columns: Columns) -> pd.DataFrame:
    """A table's own columns, then these. Any that an earlier `augment` left are replaced."""
    data = table.frame.drop(columns=[name for name in columns if name in table])
    names = {} if ".rownames" in table else row_names(table.index)
    parts = [pd.DataFrame(names, table.index), data, pd.DataFrame(columns, table.index, copy=False)]
    return pd.concat(parts[0 if names else 1 :], axis=1)


def tukey_table(
    levels: Sequence[str], estimates: Array, low: Array, high: Array, p_values: Array
) -> pd.DataFrame:
    """The values are for each later level less each earlier one, in R's order."""
    contrasts = [f"{later}-{earlier}" for earlier, later in itertools.combinations(levels, 2)]
    first = {"term": "group", "contrast": contrasts, "null.value": 0.0, "estimate": estimates}
    return pd.DataFrame({**first, "conf.low": low, "conf.high": high, "adj.p.value": p_values})
