"""The tidiers of a tidymodels fit."""

from __future__ import annotations

from typing import Any

import pandas as pd

from broomish.errors import BroomishError
from broomish.formula.replay import new_response
from broomish.generics import augment, glance, tidy
from broomish.inference.tidymodels import predictions
from broomish.inputs.table import Table
from broomish.models.parsnip import ModelFit


@tidy.register(ModelFit)
def tidy_fit(x: ModelFit, *args: Any, **options: Any) -> pd.DataFrame:
    return tidy(x.fit, *args, **options)


@glance.register(ModelFit)
def glance_fit(x: ModelFit) -> pd.DataFrame:
    return glance(x.fit)


@augment.register(ModelFit)
def augment_fit(x: ModelFit, new_data: Any = None) -> pd.DataFrame:
    if new_data is None:
        raise BroomishError(
            "augment() of a tidymodels fit needs new_data=. For the fitted rows with their "
            "influence, use augment(fit.fit)."
        )
    table = Table.of(new_data, "new_data")
    columns = predictions(x, table, None)
    if x.classes:
        columns |= predictions(x, table, "prob")
    elif (response := new_response(x.fit.frame, table)) is not None:
        columns[".resid"] = response - columns[".pred"]
    data = table.frame.drop(columns=[name for name in columns if name in table])
    return pd.concat([pd.DataFrame(columns, table.index), data], axis=1)
