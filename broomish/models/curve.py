"""What `nls` and `loess` share: a fitted curve that is not a sum of terms."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from broomish.base.anova_table import AnovaTable
from broomish.base.data import ModelData
from broomish.base.formula_model import FormulaModel
from broomish.base.prediction import PredictOptions
from broomish.base.submodels import Submodels
from broomish.core.arrays import Array, Columns, or_ones
from broomish.core.checks import choose


class CurveModel(FormulaModel, ABC):
    @property
    @abstractmethod
    def means(self) -> Array:
        """The curve's height at each row in use."""

    @abstractmethod
    def anova_with(self, others: Sequence[Any]) -> AnovaTable:
        """R's ``anova`` of this model and others of its kind."""

    @property
    def observed(self) -> Array:
        return self.cases.response.values

    @property
    def case_weights(self) -> Array | None:
        return self.cases.weights

    @property
    def prior_weights(self) -> Array:
        return or_ones(self.case_weights, len(self.cases))

    def fitted_rows(self) -> pd.Series:
        return self.cases.series(self.means)

    def residual_values(self, kind: str | None) -> Array:
        errors = self.observed - self.means
        if choose("type", kind or "response", ("response", "working", "pearson")) == "pearson":
            return errors * np.sqrt(self.prior_weights) / self.residual_sd
        return errors

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return ("response",)

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        return super().augment_fitted(options, type_residuals) | self.augment_residuals(
            type_residuals
        )

    def slope_whitening(self) -> Array:
        raise self.lacks("linear terms")

    def submodels(self, wider: ModelData | None = None) -> Submodels:
        return WholeCurves(self, wider)


class WholeCurves(Submodels):
    """Curves can be compared with each other, but have no terms to test one at a time."""

    model: CurveModel

    def comparison_table(self, others: Sequence[Any], test: str | bool | None) -> AnovaTable:
        choose("test", "F" if test is None else test, ["F"])
        return self.model.anova_with([other.model for other in others])

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise self.model.lacks("terms to test or drop. Compare two fits with anova(small, large)")

    fit = fit_terms = criterion = change_columns = sequential_table = marginal_table = _refuse

    @property
    def whole(self) -> NoReturn:
        self._refuse()
