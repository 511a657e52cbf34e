"""The data behind `m.results`, which is a fit as statsmodels' own results on all the rows.

Aliased columns and rows of zero weight are left out, since statsmodels would count them. Its
classes are slow to import, so this module is loaded on first use.
"""

from __future__ import annotations

from typing import Any

import pandas as pd
from statsmodels.base.data import PandasData

from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, Unsupported
from broomish.models.regression import RegressionModel


class _WithoutFormula(PandasData):  # type: ignore[misc]
    """Says what to call instead, where statsmodels looks for the terms of its own formula."""

    def __getattr__(self, name: str) -> Any:
        if name in ("design_info", "model_spec"):
            raise Unsupported(
                "needs statsmodels' own formula, which m.results does not have. Call broomish on "
                "the model itself, as in anova(m) or predict(m, newdata)."
            )
        raise AttributeError(name)


def without_formula(model: Any) -> Any:
    model.data.__class__ = _WithoutFormula
    return model


def endog_and_exog(
    ours: RegressionModel, y: Array, rows: slice | Array
) -> tuple[Any, pd.DataFrame]:
    fit, design = ours.linear_fit, ours.prepared.design
    if fit.rank == 0:
        raise BroomishError("statsmodels cannot hold a model that has no coefficients.")
    labels = ours.cases.labels(ours.cases.rows)[rows]
    return (
        pd.Series(y[rows], labels, name=design.terms.response.name, copy=True),
        pd.DataFrame(
            fit.kept_columns().T[rows], labels, [design.names[j] for j in fit.factor.kept]
        ),
    )
