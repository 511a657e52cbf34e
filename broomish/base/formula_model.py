"""What any model has that was fitted from an R formula."""

from __future__ import annotations

import operator
from dataclasses import dataclass

import pandas as pd

from broomish.base.data import ModelData
from broomish.base.model import FittedModel
from broomish.core.arrays import Array, Columns
from broomish.formula.frame import ModelFrame
from broomish.formula.language.deparser import deparse
from broomish.formula.newdata import NewRows, new_response, replay
from broomish.inputs.table import Table
from broomish.text import layout
from broomish.text.numerals import format_numbers


@dataclass(frozen=True, eq=False, repr=False)
class FormulaModel(FittedModel):
    """Attributes under R's names return fresh pandas objects. The arrays are internal."""

    _prepared: ModelData

    def printout(self, call: str) -> str:
        coefficients = self.coefficients
        lines = layout.named_vector(list(coefficients.index), format_numbers(coefficients))
        return f"Call:\n{call}\n\nCoefficients:\n{lines}"

    def __repr__(self) -> str:
        return self.printout(str(self._prepared.call))

    @property
    def kind(self) -> str:
        return f"{self._prepared.call.function.__name__}()"

    @property
    def formula_text(self) -> str:
        return deparse(self._prepared.design.terms.formula)

    @property
    def prepared(self) -> ModelData:
        return self._prepared

    @property
    def cases(self) -> ModelFrame:
        return self._prepared.frame

    @property
    def model(self) -> pd.DataFrame:
        """The model frame."""
        return self.cases.to_pandas()

    @property
    def data(self) -> pd.DataFrame | None:
        """The data as it was at the fit."""
        return None if self.cases.table is None else self.cases.table.snapshot()

    @property
    def fitted_values(self) -> pd.Series | pd.DataFrame:
        return self.fitted_rows().dropna()

    @property
    def residuals(self) -> pd.Series | pd.DataFrame:
        return self.cases.by_row(self.residual_values(None))

    # R completes these abbreviations, and course code relies on it.
    coef = property(operator.attrgetter("coefficients"))
    fitted = property(operator.attrgetter("fitted_values"))
    resid = property(operator.attrgetter("residuals"))

    def augment_residuals(self, type_residuals: str) -> Columns:
        """For a model whose deviance residuals, the default of `augment`, are its plain ones."""
        return {".resid": self.residual_values("pearson" if type_residuals == "pearson" else None)}

    def new_rows(self, table: Table) -> NewRows:
        prepared = self._prepared
        return replay(prepared.frame, prepared.design, prepared.call.rows.offset, table)

    def new_response(self, table: Table) -> Array | None:
        return new_response(self.cases, table)

    def deleted_note(self) -> str:
        """R's words for the rows that had missing values, or nothing."""
        n = self.cases.n_omitted
        return f"({n} observation{'s' * (n > 1)} deleted due to missingness)" if n else ""
