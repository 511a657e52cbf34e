"""`tidy` and `glance` of a fit with `by`: one frame, with the group columns first."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from broomish.base.grouped import Groups
from broomish.base.model import FittedModel
from broomish.core.arrays import Array, Columns
from broomish.core.checks import check_arguments, spell_out
from broomish.core.errors import BroomishError
from broomish.tidiers.models import tidy_columns


def tidy_groups(x: Groups[FittedModel], *args: Any, **options: Any) -> pd.DataFrame:
    options = spell_out("tidy", tidy_columns, (x, *args), options)
    check_arguments("tidy", tidy_columns, (x, *args), options)
    tables = [fit and tidy_columns(fit, *args, **options) for fit in x.fits]
    fitted = [table for table in tables if table]
    # A failed group has a row for each term, with only the columns that name it.
    naming = [name for name, values in fitted[0].items() if np.asarray(values).dtype.kind in "OU"]
    keys = (
        dict.fromkeys(key for table in fitted for key in zip(*(table[n] for n in naming)))
        if None in tables
        else {}
    )
    blank: Columns = {name: np.full(len(keys), np.nan) for name in fitted[0]}
    blank |= dict(zip(naming, zip(*keys)))
    filled = [table or blank for table in tables]
    groups = np.repeat(np.arange(len(filled)), [len(table["term"]) for table in filled])
    columns = {name: np.concatenate([table[name] for table in filled]) for name in blank}
    return with_keys(x, groups, pd.DataFrame(columns))


def glance_groups(x: Groups[FittedModel]) -> pd.DataFrame:
    rows = [fit.glance_row() if fit else {} for fit in x.fits]
    names = list(next(row for row in rows if row))
    return with_keys(x, np.arange(len(rows)), pd.DataFrame(rows, columns=names))


def with_keys(x: Groups[FittedModel], groups: Array, table: pd.DataFrame) -> pd.DataFrame:
    if clashes := [name for name in x.by if name in table]:
        raise BroomishError(f"The group column {clashes[0]!r} is also a result's name. Rename it.")
    return pd.concat([x.grouping.keys.take(groups).set_axis(table.index), table], axis=1)
