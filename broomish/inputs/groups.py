"""The groups of a frame's rows, as dplyr forms them: missing values make groups too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from broomish.core.arrays import Array, members_of
from broomish.core.errors import BroomishError
from broomish.inputs.frames import as_frame
from broomish.inputs.misreads import no_column


class RowGroups(NamedTuple):
    frame: pd.DataFrame
    keys: pd.DataFrame  # a row for each group
    rows: list[Array]

    @classmethod
    def of(cls, data: Any, by: str | Sequence[str] | None = None) -> RowGroups:
        """From a ``groupby``; or by columns, in order of appearance; or else as one group."""
        frame = frame_of(data)
        if isinstance(data, DataFrameGroupBy):
            if by is not None:
                raise BroomishError("The data is already grouped. Leave by out.")
            keys, level, sort = data.keys, data.level, data.sort
        elif by is None:
            return cls(frame, pd.DataFrame(index=[0]), [np.arange(len(frame))])
        else:
            names = [by] if isinstance(by, str) else list(by) or [""]
            keys, level, sort = [column_of(frame, name, "by") for name in names], None, False
        grouped = frame.groupby(keys, level=level, sort=sort, dropna=False, observed=True)
        labels = grouped.size().index.to_frame(index=False)
        return cls(frame, labels, members_of(grouped.ngroup().to_numpy()))


def frame_of(data: Any) -> pd.DataFrame:
    return data.obj if isinstance(data, DataFrameGroupBy) else as_frame(data)


def column_of(frame: pd.DataFrame, name: Any, option: str) -> pd.Series:
    if not isinstance(name, str):
        raise BroomishError(f"{option} must be the name of a column, not {type(name).__name__}.")
    if name not in frame.columns:
        raise no_column(name, frame)
    return frame[name]
