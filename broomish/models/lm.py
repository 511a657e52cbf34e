"""Linear models."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from broomish.checks import check_positive, public
from broomish.errors import warn
from broomish.formula.frame import numeric_response
from broomish.formula.rows import RowOptions
from broomish.models import interop
from broomish.models.grouped import fit_request
from broomish.models.least_squares import DEFAULT_TOL, least_squares
from broomish.models.model import Model, less_offset
from broomish.models.request import Problem, Request
from broomish.numerals import Array


class OverallFit(NamedTuple):
    """The model against its intercept alone. `df` is 0 if there is nothing else to test."""

    r_squared: float
    adj_r_squared: float
    statistic: float
    p_value: float
    df: int


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(Model):
    """The result of `lm`."""

    function_name = "lm"

    @property
    def deviance(self) -> float:
        return self.solution.system.rss if self.residual_df else 0.0

    @property
    def dispersion(self) -> float:
        return self.deviance / self.residual_df if self.residual_df else math.nan

    @property
    def test_df(self) -> float:
        return self.residual_df

    @property
    def working_residuals(self) -> Array:
        residuals = super().working_residuals
        if self.residual_df == 0:
            residuals[self.carrying_weight] = 0
        return residuals

    @property
    def overall(self) -> OverallFit:
        intercept = int(self.design.terms.has_intercept)
        df = self.rank - intercept
        if df == 0:
            return OverallFit(0.0, 0.0, math.nan, math.nan, 0)
        effects = self.solution.system.effects[intercept:]
        explained = effects @ effects
        with np.errstate(all="ignore"):
            total = explained + self.deviance
            adjusted = 1 - self.dispersion / (total / (self.nobs - intercept))
            statistic = explained / df / self.dispersion
            p_value = special.fdtrc(df, self.residual_df, statistic)
            r_squared = float(explained / total)
        return OverallFit(r_squared, float(adjusted), float(statistic), float(p_value), df)

    def warn_if_perfect(self) -> None:
        """Tests mean nothing where the residuals are only rounding error."""
        if self.rank and self.dispersion <= 1e-30 * self.solution.system.explained * 10 / self.nobs:
            warn("Essentially perfect fit: standard errors and tests may be unreliable.")

    @cached_property
    def results(self) -> Any:
        """The same fit as statsmodels' OLS or WLS results, on the full data."""
        return interop.regression_results(self)


@public
def lm(
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str = "omit",
    contrasts: Any = None,
    tol: float = DEFAULT_TOL,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> Any:
    """Fit a linear model by least squares. R: ``lm``.

    Parameters
    ----------
    formula : str
        In R's syntax, such as ``"mpg ~ wt * factor(cyl)"``.
    data : DataFrame, dict, or polars or Arrow table, optional
        A name that is not a column is looked up in `env`, then among the caller's variables.
    subset, weights, offset : str or vector, optional
        An R expression over the data, or a vector. A Series is aligned by its index.
    na_action : {"omit", "exclude", "fail"}
        Drop incomplete rows; drop them but keep NaN in per-row results; or refuse them.
    contrasts : dict, optional
        For each factor a name such as ``"contr.sum"``, or a matrix with a row for each level.
    tol : float
        A column is aliased if the earlier columns leave less than this share of its norm.
    by : str or list of str, optional
        Fit one model to each group of these columns.
    env : dict, optional
        Values and functions for the formula.

    Returns
    -------
    LinearModel or Groups
        With `by`, a mapping from each group to its model.

    Examples
    --------
    >>> br.lm("mpg ~ wt", data=mtcars)
    <BLANKLINE>
    Call:
    lm(formula = mpg ~ wt, data = mtcars)
    <BLANKLINE>
    Coefficients:
    (Intercept)           wt
         37.285       -5.344
    <BLANKLINE>
    """
    check_positive("tol", tol)
    rows = RowOptions.of(subset, weights, offset, na_action)
    return fit_request(Request.of(lm, formula, data, rows, contrasts, tol=tol), _fit, by, env)


def _fit(problem: Problem) -> LinearModel:
    frame = problem.frame
    y, tol = numeric_response(frame, "lm()"), problem.request.settings["tol"]
    solution = least_squares(problem.matrix, less_offset(y, frame), frame.weights, tol)
    return LinearModel(problem, solution, y, frame.weights)
