"""Every supported kind of table becomes a pandas frame."""

from __future__ import annotations

import abc
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from broomish.core.errors import BroomishError, listing
from broomish.inputs.convert import as_series, library_of
from broomish.inputs.variable import own_labels


class ForeignTable(abc.ABC):  # noqa: B024
    """A polars or Arrow table, recognised without importing either library."""

    @classmethod
    def __subclasshook__(cls, kind: type) -> bool:
        library = kind.__module__.partition(".")[0]
        return library in ("polars", "pyarrow") and kind.__name__ in _TABLE_NAMES


_TABLE_NAMES = ("DataFrame", "Table", "RecordBatch")


def as_frame(data: Any, option: str = "data") -> pd.DataFrame:
    """Any supported table as a pandas frame, which may be the user's own."""
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, np.ndarray) and data.ndim == 2 and option == "newdata":
        return pd.DataFrame(data)  # for a model that was fitted to arrays
    if isinstance(data, Mapping):
        return _from_mapping(data, option)
    if library_of(data) == "polars" and isinstance(data, ForeignTable):
        return _from_polars(data)
    if isinstance(data, ForeignTable):
        return data.to_pandas(integer_object_nulls=True)  # type: ignore[attr-defined]
    remedy = "Read a file with pandas first, and give one row as {'x': 1.5}."
    if isinstance(data, DataFrameGroupBy):
        remedy = "For a model of each group, pass the whole frame and use by=."
    elif hasattr(data, "collect"):
        remedy = "Call its collect() first."
    raise BroomishError(
        f"{option} must be a pandas frame, a dict of columns, or a polars or Arrow table, not "
        f"{type(data).__name__}. {remedy}"
    )


def is_table(value: object) -> bool:
    return isinstance(value, pd.DataFrame | Mapping | ForeignTable)


def has_labels(data: Any) -> bool:
    """Whether a table's rows have labels of their own, rather than those `as_frame` makes up."""
    parts = data.values() if isinstance(data, Mapping) else [data]
    return any(own_labels(part) is not None for part in parts)


def _from_polars(data: Any) -> pd.DataFrame:
    return pd.DataFrame({column.name: as_series(column) for column in data.get_columns()})


def _from_mapping(data: Mapping[Any, Any], option: str) -> pd.DataFrame:
    lengths = {
        k: len(v) for k, v in data.items() if pd.api.types.is_list_like(v) and hasattr(v, "__len__")
    }
    labelled = {k: labels for k, v in data.items() if (labels := own_labels(v)) is not None}
    index: Any = next(iter(labelled.values()), None if lengths else pd.RangeIndex(1))
    # pandas would join the indexes, and pair the wrong rows or fill in NaN.
    if odd := [
        k for k, own in labelled.items() if len(own) != len(index) or not own.isin(index).all()
    ]:
        raise BroomishError(
            f"In {option} the index of {listing(odd)} differs from that of the first Series. "
            "Give them one index, or pass .to_numpy() to match by position."
        )
    columns = {
        k: as_series(v).array if library_of(v) in ("polars", "pyarrow") else v
        for k, v in data.items()
    }
    try:
        return pd.DataFrame(columns, index)
    except (ValueError, TypeError) as error:
        raise BroomishError(
            f"The columns of {option} do not form a table ({error}); their lengths are {lengths}. "
            "Give each one value, or one for every row."
        ) from None
