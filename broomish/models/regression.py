"""What `lm`, `rlm` and `glm` share: R's components, and parts of their printouts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.formula_model import FormulaModel
from broomish.base.linear import LinearFit
from broomish.base.model import Resampler
from broomish.base.parameters import Parameters
from broomish.base.regression import Regression
from broomish.core.arrays import Array, or_ones
from broomish.core.errors import BroomishError, listing
from broomish.linalg.qr import Factorization, QRFactor
from broomish.linalg.stacks import Stack
from broomish.text import layout
from broomish.text.numerals import format_numbers
from broomish.text.tables import coefficient_table, correlation_table, five_numbers


@dataclass(frozen=True, eq=False, repr=False)
class RegressionModel(FormulaModel, Regression):
    _fit: LinearFit

    @property
    def linear_fit(self) -> LinearFit:
        return self._fit

    @property
    def rank(self) -> int:
        return self._fit.rank

    @property
    def residuals(self) -> pd.Series:
        return self.cases.by_row(self._fit.working_residuals)

    @property
    def fitted_values(self) -> pd.Series:
        return self.cases.by_row(self._fit.means)

    @property
    def weights(self) -> pd.Series | None:
        return None if self.case_weights is None else self.cases.by_row(self.case_weights)

    def slope_whitening(self) -> Array:
        # Past the intercept's row, the factor is that of the centred columns, and keeps its digits.
        first = int(self.prepared.design.terms.has_intercept)
        return self.predictor.factor.whitening[first:, first:]

    def correlation_text(self, correlations: pd.DataFrame) -> str:
        return self._correlation_lines(correlations, 2)

    def _correlation_lines(self, correlations: pd.DataFrame, decimals: int) -> str:
        names = list(correlations)
        table = correlation_table(names, names, correlations, decimals)
        return f"\nCorrelation of Coefficients:\n{table}"

    def _resampler(
        self, refit: Callable[[Array], Array], refit_stack: Callable[[Stack], Array] | None = None
    ) -> Resampler:
        weights = self.case_weights
        own = Resampler.of_rows(or_ones(weights, len(self.observed)), refit)
        is_full_rank = 0 < self.rank == self._fit.matrix.width
        return own._replace(refit_stack=refit_stack) if is_full_rank else own

    def _parameters(self, factor: Factorization, dispersion: float, df: float) -> Parameters:
        covariance = factor.with_aliased(dispersion * factor.unscaled_covariance())
        return Parameters(self.prepared.design.names, self._fit.estimates, covariance, df)

    def _summary_basics(self, factor: Factorization, df_residual: int) -> dict[str, Any]:
        parameters, kept = self.for_inference(), factor.kept
        names = parameters.index()
        return {
            "coefficients": pd.DataFrame(parameters.summary_columns(), names).take(kept),
            "aliased": pd.Series(np.isnan(parameters.estimates), names),
            "df": (self.rank, df_residual, len(names)),
            "cov_unscaled": pd.DataFrame(factor.unscaled_covariance(), names[kept], names[kept]),
        }

    def _coefficient_lines(self, digits: int = 4, gap: int = 2) -> str:
        names, cells = self.prepared.design.names, format_numbers(self._fit.estimates, digits)
        if not names:
            return "No coefficients\n"
        return f"Coefficients:\n{layout.named_vector(names, cells, gap)}"

    def _coefficient_tests(self) -> str:
        parameters = self.parameters
        if not parameters.names:
            return "No Coefficients\n"
        aliased = np.isnan(parameters.estimates)
        note = f" ({aliased.sum()} not defined because of singularities)" if aliased.any() else ""
        table = coefficient_table(parameters.names, parameters.summary_columns(), aliased)
        return f"Coefficients:{note}\n{table}"

    def _residual_lines(self, df: int, zapped: bool) -> str:
        residuals = self._fit.deviance_residuals
        if df > 5:
            return five_numbers(residuals, zapped)
        if df == 0:
            return f"ALL {self.rank} residuals are 0: no residual degrees of freedom!\n"
        labels = list(map(str, self.cases.labels(self.cases.rows)))
        return layout.named_vector(labels, format_numbers(residuals, 4))

    def _deleted_line(self) -> str:
        return f"  {note}\n" if (note := self.deleted_note()) else ""


def full_rank(factor: QRFactor, names: Sequence[str], kind: str) -> QRFactor:
    """For the models that, as in R, refuse aliased columns."""
    if factor.rank < len(names):
        raise BroomishError(
            f"{kind} cannot fit a singular model: {listing(np.delete(names, factor.kept))} "
            "can be written in terms of earlier columns, on the rows with weight. Leave it out."
        )
    return factor
