"""`lm`, and the model that it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall
from broomish.base.data import ModelData
from broomish.base.fitting import By, FitOptions, fit_call
from broomish.base.grouped import Groups
from broomish.base.linear import LeastSquaresFit, OverallFit, less_offset
from broomish.base.model import Resampler
from broomish.base.parameters import Likelihood, Parameters
from broomish.base.prediction import LinearPredictor
from broomish.base.submodels import Submodels
from broomish.comparison.squares import SumsOfSquares
from broomish.core.arrays import EPSILON, Array, weigh
from broomish.core.checks import check_positive, public
from broomish.core.errors import BroomishError, warn
from broomish.formula.frame import numeric_response
from broomish.formula.row_options import RowOptions
from broomish.linalg.matrix import Dense
from broomish.linalg.qr import DEFAULT_TOL, QRFactor, factorize
from broomish.linalg.stacks import Stack, solve_stack
from broomish.models.lm.ols import OLSParameters
from broomish.models.lm.stacked import fit_stacked
from broomish.models.regression import RegressionModel
from broomish.text.numerals import format_general, format_significant
from broomish.text.p_values import format_p_values

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ARGUMENTS = "formula data subset weights na_action contrasts offset tol"


class Settings(NamedTuple):
    tol: float


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(RegressionModel):
    """The result of `lm`."""

    _fit: LeastSquaresFit
    _factor: QRFactor
    _settings: Settings
    _ols: Parameters | None  # None in a group, and where there is nothing to estimate or test

    @cached_property
    def parameters(self) -> Parameters:
        fit = self._fit
        return self._ols or self._parameters(self._factor, fit.dispersion, fit.df_residual)

    def for_inference(self) -> Parameters:
        self._warn_if_perfect()
        return self.parameters

    @property
    def likelihood(self) -> Likelihood:
        return self._fit.normal_likelihood()

    @property
    def predictor(self) -> LinearPredictor:
        fit = self._fit
        return LinearPredictor(
            fit.coefficients, fit.factor, fit.nobs, fit.scale, fit.df_residual, None, fit.scale
        )

    @property
    def scores(self) -> Array:
        return self._fit.scores

    @property
    def least_squares(self) -> LeastSquaresFit:
        return self._fit

    def submodels(self, wider: ModelData | None = None) -> Submodels:
        return SumsOfSquares(self, wider, self._factor, self._settings.tol)

    def resampler(self) -> Resampler:
        fit, tol = self._fit, self._settings.tol
        x, y = fit.kept_columns(weighted=True), weigh(fit.less_offset, fit.prior_weights)

        def refit(rows: Array) -> Array:
            factor = factorize(Dense(x.take(rows, axis=1)), y[rows], tol=tol)
            return fit.factor.with_aliased(factor.estimable(factor.solve()))

        def refit_stack(stack: Stack) -> Array:
            solved = solve_stack(x.take(stack.rows, axis=1), y[stack.rows], stack.present, tol)
            return np.where(solved.is_regular[:, None], solved.coefficients, np.nan)

        return self._resampler(refit, refit_stack)

    @cached_property
    def results(self) -> Any:
        """The same fit as statsmodels' OLS or WLS results, on the full data."""
        from broomish.models.lm.results import regression_results

        return regression_results(self)

    def glance_row(self) -> dict[str, Any]:
        self._warn_if_perfect()
        return self._fit.glance_row(self._overall())

    def printout(self, call: str) -> str:
        return f"\nCall:\n{call}\n\n{self._coefficient_lines()}"

    def summary_components(self) -> dict[str, Any]:
        fit, overall = self._fit, self._overall()
        f = pd.Series([overall.statistic, overall.df, fit.df_residual], ["value", "numdf", "dendf"])
        return {
            **self._summary_basics(fit.factor, fit.df_residual),
            "sigma": fit.scale,
            "residuals": self.cases.by_row(fit.deviance_residuals),
            "r_squared": overall.r_squared,
            "adj_r_squared": overall.adj_r_squared,
            "fstatistic": f if overall.df else None,
        }

    def summary_text(self) -> str:
        fit, overall, df = self._fit, self._overall(), self._fit.df_residual
        is_weighted = fit.prior_weights is not None and np.ptp(fit.prior_weights) > 0
        text = (
            f"\nCall:\n{self.prepared.call}\n\n"
            f"{'Weighted ' if is_weighted else ''}Residuals:\n"
            f"{self._residual_lines(df, zapped=True)}\n"
            f"{self._coefficient_tests()}\n"
            f"Residual standard error: {format_significant(fit.scale, 4)} "
            f"on {df} degrees of freedom\n{self._deleted_line()}"
        )
        if overall.df:
            # formatC pads a number to one more than its digits.
            r2, adjusted, f = (format_general(value, 4, 5) for value in overall[:3])
            text += (
                f"Multiple R-squared:  {r2},\tAdjusted R-squared:  {adjusted} \n"
                f"F-statistic: {f} on {overall.df} and {df} DF,  "
                f"p-value: {format_p_values([overall.p_value], 4)[0]}\n"
            )
        return text

    def _overall(self) -> OverallFit:
        has_intercept = self.prepared.design.terms.has_intercept
        effects = self._factor.effects[has_intercept:]
        return self._fit.overall(float(effects @ effects), has_intercept)

    def _warn_if_perfect(self) -> None:
        """Tests mean nothing where the residuals are only rounding error."""
        if self.rank and self._fit.dispersion <= 1e-29 * self._factor.explained / self.nobs:
            warn("Essentially perfect fit: standard errors and tests may be unreliable.")


class _Options(FitOptions, total=False):
    tol: float


@overload
def lm(
    formula: str, data: Any = ..., *, by: None = ..., **options: Unpack[_Options]
) -> LinearModel: ...
@overload
def lm(
    formula: str, data: Any = ..., *, by: By, **options: Unpack[_Options]
) -> Groups[LinearModel]: ...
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
) -> LinearModel | Groups[LinearModel]:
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
    settings = Settings(tol)
    call = ModelCall.of(lm, _ARGUMENTS, formula, data, rows, contrasts, settings)
    fit = partial(fit_least_squares, settings=settings)
    return fit_call(call, fit, by, env, partial(fit, by_ols=False), partial(fit_stacked, tol=tol))


def fit_least_squares(prepared: ModelData, settings: Settings, by_ols: bool = True) -> LinearModel:
    frame, matrix = prepared.frame, prepared.matrix
    y, offset, weights = numeric_response(frame, "lm()"), frame.offset, frame.weights
    factor = factorize(matrix, less_offset(y, offset), weights, settings.tol)
    df_residual = (len(y) if weights is None else int(np.count_nonzero(weights))) - factor.rank
    # Past this, the solution is rounding noise, and OLS would drop a direction that R's rule kept.
    if not factor.condition < 1 / (EPSILON * (factor.rank + 4)):
        raise BroomishError(
            "The columns are too nearly collinear for double precision. Centre the predictors, "
            "use poly() for powers, or raise tol."
        )
    if by_ols and factor.rank and df_residual:
        ols = OLSParameters.fit(prepared.design.names, factor, df_residual)
        coefficients = np.where(np.isnan(ols.estimates), 0, ols.estimates)
    else:
        ols, coefficients = None, factor.solve()
    fit = LeastSquaresFit(matrix, y, offset, weights, coefficients, factor, factor.rss)
    return LinearModel(prepared, fit, factor, settings, ols)
