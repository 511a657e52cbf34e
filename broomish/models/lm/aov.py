"""`aov`: a linear model that speaks of terms and sums of squares, not coefficients."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import pandas as pd

from broomish.base.call import ModelCall
from broomish.base.data import ModelData
from broomish.base.fitting import fit_call
from broomish.core.arrays import Columns
from broomish.core.checks import public
from broomish.core.errors import BroomishError
from broomish.formula.row_options import RowOptions
from broomish.linalg.qr import DEFAULT_TOL
from broomish.models.lm.model import LinearModel, Settings, fit_least_squares
from broomish.models.lm.strata import error_term, fit_strata
from broomish.models.lm.stratum import AovSummary, Stratum

_ARGUMENTS = "formula data contrasts subset weights na_action offset"


@dataclass(frozen=True, eq=False, repr=False)
class AovModel(LinearModel):
    """The result of `aov` without ``Error()``."""

    @property
    def coefficients(self) -> pd.Series:
        return super().coefficients.dropna()

    def tidied(self, columns: Columns, intercept: bool = False) -> Columns:
        return self._stratum().tidy_columns(intercept)

    def glance_row(self) -> dict[str, Any]:
        row = super().glance_row()
        return {k: row[k] for k in ("logLik", "AIC", "BIC", "deviance", "nobs", "r.squared")}

    def printout(self, call: str) -> str:
        stratum = self._stratum()
        note = self._deleted() if stratum.has_terms else ""
        return f"Call:\n   {call}\n\n{stratum.text()}{note}".removesuffix("\n")

    def variance_summary(self, intercept: bool = False) -> AovSummary:
        self._warn_if_perfect()
        return self._stratum().summary(intercept, self._deleted())

    def _stratum(self) -> Stratum:
        return Stratum(self.prepared.design, self._factor, self._fit.df_residual)

    def _deleted(self) -> str:
        return f"{note.strip('()')}\n" if (note := self.deleted_note()) else ""


@public
def aov(
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str = "omit",
    contrasts: Any = None,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> Any:
    """Fit an analysis of variance. R: ``aov``.

    Parameters
    ----------
    formula : str
        It may add one term such as ``Error(subject)`` or ``Error(block/plot)``. Each treatment is
        then tested against the residuals of the stratum in which it varies.
    data, subset, weights, offset, na_action, contrasts, by, env
        As for `lm`.

    Returns
    -------
    AovModel or StratifiedModel
        `summary` and `tidy` give the table. Without ``Error()``, it is also an `lm`.

    Examples
    --------
    >>> br.summary(br.aov("mpg ~ factor(cyl)", mtcars))
                Df Sum Sq Mean Sq F value   Pr(>F)
    factor(cyl)  2  824.8   412.4    39.7 4.98e-09 ***
    Residuals   29  301.3    10.4
    ---
    Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1
    """
    rows = RowOptions.of(subset, weights, offset, na_action)
    call = ModelCall.of(aov, _ARGUMENTS, formula, data, rows, contrasts, _NoSettings())
    if error_term(call.terms()) is None:
        return fit_call(call, _fit, by, env)
    if by is not None or weights is not None:
        raise BroomishError("by and weights are not supported with Error(). Leave them out.")
    return fit_strata(call, env)


class _NoSettings(NamedTuple):
    pass


def _fit(prepared: ModelData) -> AovModel:
    model = fit_least_squares(prepared, Settings(DEFAULT_TOL))
    return AovModel(*(getattr(model, field.name) for field in fields(model)))
