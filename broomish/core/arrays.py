"""The few things that code on arrays needs everywhere."""

from __future__ import annotations

import functools
from dataclasses import fields, is_dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Columns: TypeAlias = dict[str, Any]
"""A table to be: each column's name and its values."""

IS_PANDAS_3 = int(pd.__version__.partition(".")[0]) >= 3
EPSILON = float(np.finfo(float).eps)


def spread(values: Any, places: Array, length: int, fill: float = np.nan) -> Any:
    """`values` at the `places` (positions, or a mask) of `length` rows, and `fill` elsewhere."""
    if isinstance(values, pd.Categorical):
        codes = spread(values.codes, places, length, -1)
        return pd.Categorical.from_codes(codes, dtype=values.dtype)
    result = np.full((length, *values.shape[1:]), fill, np.result_type(values, fill))
    result[places] = values
    return result


def members_of(codes: Array) -> list[Array]:
    """The positions that have each code, in the order of the codes."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(codes) else []


def one_of_each(codes: Array) -> Array:
    """A position that has each of the codes, which count from 0 without a gap."""
    return spread(np.arange(len(codes)), codes, codes.max(initial=-1) + 1, 0)


def as_float(value: Any) -> Any:
    """Python's own float for a single number, which prints plainly. An array stays as it is."""
    return value if np.ndim(value) else float(value)


def or_ones(weights: Array | None, length: int) -> Array:
    return np.ones(length) if weights is None else weights


def weigh(values: Array, weights: Array | None) -> Array:
    """Scale each row so that plain least squares becomes weighted least squares."""
    return values if weights is None else values * np.sqrt(weights)


_index = functools.lru_cache(maxsize=64)(pd.Index)


def fresh_index(names: tuple[str, ...]) -> pd.Index:
    """Copying an index is much quicker than building one from text."""
    return _index(names).copy(deep=True)


class Record:
    """A dataclass whose pickle holds its fields, and nothing that was cached from them."""

    def __getstate__(self) -> dict[str, Any]:
        if not is_dataclass(self):
            return vars(self)
        return {field.name: getattr(self, field.name) for field in fields(self)}
