"""The tidiers of a fit with `by`: one frame, with the group columns first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from broomish.checks import check_arguments
from broomish.errors import BroomishError, listing
from broomish.generics import augment, glance, tidy
from broomish.inference.predict import Columns, predict_fitted
from broomish.inputs.table import Rows, Table
from broomish.models.grouped import Grouping, Groups
from broomish.numerals import Array
from broomish.tidiers import assemble, models


@tidy.register(Groups)
def tidy_groups(x: Groups, *args: Any, **options: Any) -> pd.DataFrame:
    check_arguments("tidy", models.tidy_columns, (x, *args), options)
    tables = [fit and models.tidy_columns(fit, *args, **options) for fit in x.fits]
    fitted = [table for table in tables if table]
    terms = list(dict.fromkeys(term for table in fitted for term in table["term"]))
    blank = {name: np.full(len(terms), np.nan) for name in fitted[0]}
    blank["term"] = np.array(terms, dtype=object)
    filled = [table or blank for table in tables]
    groups = np.repeat(np.arange(len(filled)), [len(table["term"]) for table in filled])
    columns = {name: np.concatenate([table[name] for table in filled]) for name in blank}
    return _with_keys(x, groups, pd.DataFrame(columns))


@glance.register(Groups)
def glance_groups(x: Groups) -> pd.DataFrame:
    rows = [models.glance_values(fit) if fit else {} for fit in x.fits]
    names = list(next(row for row in rows if row))
    return _with_keys(x, np.arange(len(rows)), pd.DataFrame(rows, columns=names))


@augment.register(Groups)
def augment_groups(
    x: Groups,
    data: Any = None,
    newdata: Any = None,
    se_fit: bool = False,
    interval: str = "none",
    conf_level: float = 0.95,
    type_predict: str | None = None,
    type_residuals: str = "deviance",
) -> pd.DataFrame:
    wanted = models.read_wanted(
        next(iter(x.values())), data, newdata, se_fit, interval, conf_level, type_predict
    )
    if data is None and newdata is None:
        options = (se_fit, interval, conf_level, type_predict, type_residuals)
        return _augment_frames(x, options)

    table = Table.of(data) if newdata is None else Table.of(newdata, "newdata")
    grouping = Grouping.of(table, x.by)
    columns: Columns = {}
    for label, rows in zip(grouping.labels, grouping.rows):
        if label in x.failures:
            continue
        if label not in x:
            raise BroomishError(
                f"No model was fitted to the group {label!r}: only to {listing(x)}."
            )
        fit, part = x[label], Rows(table, rows)
        if newdata is None:
            own = models.fitted_row_columns(fit, predict_fitted(fit, wanted, None), type_residuals)
            own = assemble.spread_over(part, fit.frame, own)
        else:
            own = models.new_row_columns(fit, part, wanted)
        for name, values in own.items():
            if name not in columns:
                columns[name] = np.full(len(table), np.nan)
            columns[name][rows] = values
    result = assemble.beside(table, columns)
    return result.iloc[:, np.argsort(~result.columns.isin(x.by), kind="stable")]


def _augment_frames(x: Groups, options: Sequence[Any]) -> pd.DataFrame:
    """Each group's model frame in turn. A failed group keeps its rows, without results."""
    assert x.request.table is not None
    table, parts = x.request.table, []
    for fit, rows in zip(x.fits, x.grouping.rows):
        if fit is None:
            used = [name for name in next(iter(x.values())).frame.evaluated if name in table]
            parts.append(table.frame[used].take(rows))
        else:
            parts.append(models.augment_model(fit, None, None, *options))
    order = dict.fromkeys(name for fit, part in zip(x.fits, parts) if fit for name in part)
    stacked = pd.concat(parts)[[name for name in order if name not in (".rownames", *x.by)]]
    for name, labels in assemble.row_names(stacked.index).items():
        stacked.insert(0, name, labels)
    return _with_keys(x, np.repeat(np.arange(len(parts)), list(map(len, parts))), stacked)


def _with_keys(x: Groups, groups: Array, table: pd.DataFrame) -> pd.DataFrame:
    if clashes := [name for name in x.by if name in table]:
        raise BroomishError(f"The group column {clashes[0]!r} is also a result's name. Rename it.")
    return pd.concat([x.grouping.keys.take(groups).set_axis(table.index), table], axis=1)
