"""tidymodels' predictions: always a frame, with a row for each new row."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from broomish.checks import check_level, choose
from broomish.errors import BroomishError
from broomish.generics import predict
from broomish.inference.predict import Columns, Wanted, predict_new
from broomish.inputs.table import Table
from broomish.models.parsnip import ModelFit

_TYPES = {
    "regression": ("numeric", "conf_int", "pred_int"),
    "classification": ("class", "prob", "conf_int"),
}
_INTERVALS = {"conf_int": "confidence", "pred_int": "prediction"}


@predict.register(ModelFit)
def predict_fit(
    x: ModelFit, new_data: Any = None, type: str | None = None, level: float = 0.95
) -> pd.DataFrame:
    if new_data is None:
        raise BroomishError("predict() of a tidymodels fit needs new_data=.")
    table = Table.of(new_data, "new_data")
    return pd.DataFrame(predictions(x, table, type, level), table.index.view())


def predictions(fit: ModelFit, table: Table, kind: str | None, level: float = 0.95) -> Columns:
    check_level("level", level)
    kinds = _TYPES[fit.spec.mode]
    kind = choose("type", kind or kinds[0], kinds)
    wanted = Wanted.of(fit.fit, _INTERVALS.get(kind, "none"), level, False, "response")
    columns = predict_new(fit.fit, table, replace(wanted, df=fit.fit.residual_df))  # t, always
    if not fit.classes:
        if kind == "numeric":
            return {".pred": columns["fit"]}
        return {".pred_lower": columns["lwr"], ".pred_upper": columns["upr"]}
    (first, second), chance = fit.classes, columns["fit"]
    if kind == "prob":
        return {f".pred_{first}": 1 - chance, f".pred_{second}": chance}
    if kind == "class":
        codes = np.where(np.isnan(chance), -1, chance >= 0.5)
        return {".pred_class": pd.Categorical.from_codes(codes, fit.classes)}
    return {
        f".pred_lower_{first}": 1 - columns["upr"],
        f".pred_upper_{first}": 1 - columns["lwr"],
        f".pred_lower_{second}": columns["lwr"],
        f".pred_upper_{second}": columns["upr"],
    }
