"""`augment` of one model, or of a model for each group."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.base.grouped import Grouping, Groups
from broomish.base.model import FittedModel, as_model
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Columns
from broomish.core.checks import check_level, choose
from broomish.core.errors import BroomishError, listing
from broomish.inputs.table import Table, TableSlice
from broomish.tidiers.assemble import beside, row_names
from broomish.tidiers.grouped import with_keys


def augment_model(
    x: Any,
    data: Any = None,
    newdata: Any = None,
    se_fit: bool = False,
    interval: str = "none",
    conf_level: float = 0.95,
    type_predict: str | None = None,
    type_residuals: str = "deviance",
) -> pd.DataFrame:
    if data is not None and newdata is not None:
        raise BroomishError("Give data= for the fitted rows or newdata= for others, not both.")
    check_level("conf_level", conf_level)
    model = next(iter(x.values())) if isinstance(x, Groups) else as_model(x)
    options = PredictOptions.of(model.prediction_types, type_predict, interval, conf_level, se_fit)
    type_residuals = choose("type_residuals", type_residuals, ("deviance", "pearson"))
    job = _Augment(options, type_residuals, is_new=newdata is not None)
    if data is None and newdata is None:
        return _stacked(x, job) if isinstance(x, Groups) else job.model_frame(model)
    table = Table.of(newdata, "newdata") if job.is_new else Table.of(data)
    if not isinstance(x, Groups):
        return beside(table, job.columns_for(model, table))
    result = beside(table, _columns_by_group(x, job, table))
    return result.iloc[:, np.argsort(~result.columns.isin(x.by), kind="stable")]


class _Augment(NamedTuple):
    options: PredictOptions
    type_residuals: str
    is_new: bool

    def model_frame(self, model: FittedModel) -> pd.DataFrame:
        results, cases = model.augment_fitted(self.options, self.type_residuals), model.cases
        labels, columns = cases.labels(cases.reported_rows), model.augment_data(cases.reported_rows)
        columns |= {name: cases.padded(values) for name, values in results.items()}
        return pd.DataFrame({**row_names(labels), **columns}, labels, copy=False)

    def columns_for(self, model: FittedModel, table: Table) -> Columns:
        if self.is_new:
            return model.augment_new(table, self.options)
        results = model.augment_fitted(self.options, self.type_residuals)
        return model.cases.spread_over(table, results)


def _columns_by_group(x: Groups[FittedModel], job: _Augment, table: Table) -> Columns:
    grouping, parts = Grouping.of(table, x.by), []
    for label, rows in zip(grouping.labels, grouping.rows):
        if label in x:
            parts.append(pd.DataFrame(job.columns_for(x[label], TableSlice(table, rows)), rows))
        elif label not in x.failures:
            raise BroomishError(
                f"No model was fitted to the group {label!r}: only to {listing(x)}."
            )
    results = pd.concat(parts or [pd.DataFrame()]).reindex(range(len(table)))
    return {name: column.array for name, column in results.items()}


def _stacked(x: Groups[FittedModel], job: _Augment) -> pd.DataFrame:
    """Each group's model frame in turn. A failed group keeps its rows, without results."""
    table, variables = x.call.table, next(iter(x.values())).prepared.frame.evaluated
    assert table is not None
    used = [name for name in variables if name in table]
    parts = [
        table.frame[used].take(rows) if fit is None else job.model_frame(fit)
        for fit, rows in zip(x.fits, x.grouping.rows)
    ]
    order = dict.fromkeys(name for fit, part in zip(x.fits, parts) if fit for name in part)
    stacked = pd.concat(parts)[[name for name in order if name not in (".rownames", *x.by)]]
    for name, labels in row_names(stacked.index).items():
        stacked.insert(0, name, labels)
    return with_keys(x, np.repeat(np.arange(len(parts)), list(map(len, parts))), stacked)
