"""`augment` of any model."""

from __future__ import annotations

from typing import Any, NamedTuple

import pandas as pd

from broomish.base.model import FittedModel, as_model
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Columns
from broomish.core.checks import check_level, choose
from broomish.core.errors import BroomishError
from broomish.inputs.table import Table
from broomish.tidiers.assemble import as_table, beside, row_names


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
    model = as_model(x)
    job, table = Augment.of(
        model, data, newdata, se_fit, interval, conf_level, type_predict, type_residuals
    )
    return job.model_frame(model) if table is None else beside(table, job.columns_for(model, table))


class Augment(NamedTuple):
    options: PredictOptions
    type_residuals: str
    is_new: bool

    @classmethod
    def of(
        cls,
        model: FittedModel,
        data: Any = None,
        newdata: Any = None,
        se_fit: bool = False,
        interval: str = "none",
        conf_level: float = 0.95,
        type_predict: str | None = None,
        type_residuals: str = "deviance",
    ) -> tuple[Augment, Table | None]:
        """The job, and any table that its columns go beside."""
        if data is not None and newdata is not None:
            raise BroomishError("Give data= for the fitted rows or newdata= for others, not both.")
        check_level("conf_level", conf_level)
        options = PredictOptions.of(
            model.prediction_types, type_predict, interval, conf_level, se_fit
        )
        job = cls(
            options,
            choose("type_residuals", type_residuals, ("deviance", "pearson")),
            newdata is not None,
        )
        if job.is_new:
            return job, Table.of(newdata, "newdata")
        return job, None if data is None else Table.of(data)

    def model_frame(self, model: FittedModel, named: bool = True) -> pd.DataFrame:
        results, cases = model.augment_fitted(self.options, self.type_residuals), model.cases
        labels, columns = cases.labels(cases.reported_rows), model.augment_data(cases.reported_rows)
        columns |= {name: cases.padded(results.pop(name)) for name in list(results)}  # frees each
        return as_table((row_names(labels) if named else {}) | columns, labels)

    def columns_for(self, model: FittedModel, table: Table) -> Columns:
        if self.is_new:
            return model.augment_new(table, self.options)
        results = model.augment_fitted(self.options, self.type_residuals)
        return model.cases.spread_over(table, results)
