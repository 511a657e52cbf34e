"""`rq`, and the models that it returns."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall
from broomish.base.data import ModelData
from broomish.base.fitting import By, FitOptions, fit_call
from broomish.base.formula_model import FormulaModel
from broomish.base.grouped import Groups
from broomish.base.linear import less_offset, quantile_likelihood
from broomish.base.model import Resampler
from broomish.base.parameters import Likelihood, Parameters
from broomish.base.prediction import LinearPredictor, PredictOptions
from broomish.base.submodels import SubmodelFit, Submodels
from broomish.core.arrays import Array, Columns
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError, Unsupported, listing, shown, warn
from broomish.formula.frame import ModelFrame, numeric_response
from broomish.formula.row_options import RowOptions
from broomish.inputs.table import Table
from broomish.linalg.covariance import RootFactor
from broomish.linalg.matrix import Dense, Matrix
from broomish.linalg.qr import factorize
from broomish.models.regression import full_rank
from broomish.models.rq.comparison import QuantileSubmodels
from broomish.models.rq.errors import QuantileErrors
from broomish.models.rq.fit import QuantileFit
from broomish.models.rq.simplex import Program
from broomish.text import layout
from broomish.text.numerals import format_numbers, round_decimal
from broomish.text.tables import numeric_table

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ARGUMENTS = "formula tau data subset weights na_action method contrasts offset"


class Settings(NamedTuple):
    tau: float | tuple[float, ...]
    method: str


@dataclass(frozen=True, eq=False, repr=False)
class QuantileRegression(FormulaModel):
    """What the fits at one quantile and at several share."""

    @property
    def fits(self) -> tuple[QuantileModel, ...]:
        """The model at each quantile, from the lowest."""
        raise NotImplementedError

    @property
    def nobs(self) -> int:
        return len(self.fits[0].fit.program.y)

    @property
    def df_residual(self) -> int:
        return self.fits[0].fit.df_residual

    @property
    def case_weights(self) -> Array | None:
        return self.cases.weights

    @property
    def observed(self) -> Array:
        return numeric_response(self.cases, "rq()")

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return ("response",)

    def _text(self, call: str, coefficients: str) -> str:
        return (
            f"Call:\n{call}\n\nCoefficients:\n{coefficients}\n"
            f"Degrees of freedom: {self.nobs} total; {self.df_residual} residual"
        )


@dataclass(frozen=True, eq=False, repr=False)
class QuantileModel(QuantileRegression):
    """The result of `rq` for one `tau`."""

    fit: QuantileFit

    @property
    def fits(self) -> tuple[QuantileModel, ...]:
        return (self,)

    @property
    def tau(self) -> float:
        return self.fit.tau

    @property
    def rho(self) -> float:
        """The least loss."""
        return float(self.fit.residuals @ (self.tau - (self.fit.residuals < 0)))

    @property
    def flat_coefficients(self) -> pd.Series:
        return pd.Series(self.fit.coefficients, list(self.prepared.design.names), copy=True)

    @property
    def n_coefficients(self) -> int:
        return len(self.fit.coefficients)

    @cached_property
    def results(self) -> Any:
        """The same fit as statsmodels' QuantReg results, with the ``"nid"`` covariance."""
        from statsmodels.regression.quantile_regression import QuantReg

        x, y = _weighted(self.cases, self.prepared.matrix)
        labels = self.cases.labels(self.cases.positions[_carrying_weight(self.cases)])
        endog = pd.Series(y, labels, name=self.cases.terms.response.name, copy=True)
        model = QuantReg(endog, pd.DataFrame(x.T, labels, list(self.prepared.design.names)))
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")  # about the estimates that are then replaced
            results = model.fit(self.tau, max_iter=1)
        results._results.params = self.fit.coefficients.copy()
        results._results.normalized_cov_params = self.parameters.covariance.copy()
        results._results.df_resid = self.df_residual
        return results

    def errors(self, se: str | None, hs: bool = True, R: int = 200) -> QuantileErrors:
        return QuantileErrors.of(self.prepared, self.fit, se, hs, R)

    @cached_property
    def predictor(self) -> LinearPredictor:
        factor = RootFactor(self.fit.root("nid"))
        return LinearPredictor(self.fit.coefficients, factor, self.nobs, 1.0, self.df_residual)

    @property
    def parameters(self) -> Parameters:
        """With the ``"nid"`` covariance, as R's predictions and tests have."""
        covariance = self.predictor.factor.unscaled_covariance()
        names = self.prepared.design.names
        return Parameters(names, self.fit.coefficients, covariance, self.df_residual)

    def intervals(self, columns: Array, level: float) -> tuple[Array, Array]:
        return self.errors(None).intervals(columns, level)

    @property
    def likelihood(self) -> Likelihood:
        return _likelihood(self.fit, self.cases)

    def glance_row(self) -> dict[str, Any]:
        criteria = self.likelihood.glance_columns()
        return {"tau": self.tau, **criteria, "df.residual": self.df_residual}

    def fitted_rows(self) -> pd.Series:
        return self.cases.series(self._linear)

    def residual_values(self, kind: str | None) -> Array:
        choose("type", kind or "response", ("response", "working"))
        return self.observed - self._linear

    def predict_fitted(self, options: PredictOptions) -> Columns:
        return self._predictions(self.prepared.matrix, self._linear, options)

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        rows = self.new_rows(table)
        linear = rows.linear(self.fit.coefficients)
        return rows.padded(self._predictions(rows.matrix, linear, options))

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        columns = super().augment_fitted(options, type_residuals)
        return self._with_tau(self.augment_residuals(type_residuals) | columns)

    def augment_new(self, table: Table, options: PredictOptions) -> Columns:
        return self._with_tau(super().augment_new(table, options))

    def submodels(self, wider: ModelData | None = None) -> Submodels:
        def refit(matrix: Matrix) -> SubmodelFit:
            x, y = _weighted(self.cases, matrix)
            if not len(x := x[factorize(Dense(x), y).kept]):
                raise BroomishError("rq() needs at least one coefficient. Keep the intercept.")
            fit = _fit_quantile(x, Program.of(x, y), self.tau)
            return SubmodelFit(len(x), -2 * _likelihood(fit, self.cases).value)

        return QuantileSubmodels(self, wider, refit, "quantile regressions")

    def resampler(self) -> Resampler:
        rows = np.arange(len(self.cases))[_carrying_weight(self.cases)]
        return Resampler(rows, lambda drawn: self.fit.refit(rows.searchsorted(drawn)))

    def printout(self, call: str) -> str:
        cells = format_numbers(self.fit.coefficients)
        return self._text(call, layout.named_vector(self.prepared.design.names, cells))

    @cached_property
    def _linear(self) -> Array:
        product, offset = self.prepared.matrix.times(self.fit.coefficients), self.cases.offset
        return product if offset is None else product + offset

    def _predictions(self, matrix: Matrix, linear: Array, options: PredictOptions) -> Columns:
        if not options.needs_variance:  # which takes two more fits, and may not exist
            return {"fit": linear}
        return self.predictor.predict(matrix, linear, options)

    def _with_tau(self, columns: Columns) -> Columns:
        """broom puts it last, but before an interval."""
        tau = {".tau": np.full(len(columns[".fitted"]), self.tau)}
        return tau | columns if ".lower" in columns else columns | tau


@dataclass(frozen=True, eq=False, repr=False)
class QuantileModels(QuantileRegression):
    """The result of `rq` for several `tau`. Its tables have a column for each."""

    _fits: tuple[QuantileFit, ...]

    @cached_property
    def fits(self) -> tuple[QuantileModel, ...]:
        return tuple(QuantileModel(self.prepared, fit) for fit in self._fits)

    @property
    def tau(self) -> Array:
        return np.array([fit.tau for fit in self._fits])

    @property
    def rho(self) -> Array:
        return np.array([model.rho for model in self.fits])

    @property
    def coefficients(self) -> pd.DataFrame:
        return pd.DataFrame(self._headed([model.coefficients for model in self.fits]))

    @property
    def flat_coefficients(self) -> pd.Series:
        table = self.coefficients
        return pd.Series({f"{i}:{j}": table.at[i, j] for i in table.index for j in table})

    @property
    def residuals(self) -> pd.DataFrame:
        return pd.DataFrame(self._headed([model.residuals for model in self.fits]))

    @property
    def results(self) -> list[Any]:
        return [model.results for model in self.fits]

    def lacks(self, what: str) -> Unsupported:
        return Unsupported(
            "is not supported for rq() with several values of tau. Fit one, or take it from m.fits."
        )

    def fitted_rows(self) -> pd.DataFrame:
        return pd.DataFrame(self._headed([model.fitted_rows() for model in self.fits]))

    def residual_rows(self, kind: str | None) -> pd.DataFrame:
        return pd.DataFrame(self._headed([model.residual_rows(kind) for model in self.fits]))

    def predictions(self, options: PredictOptions, table: Table | None = None) -> Columns:
        if options.needs_variance:
            raise self.lacks("standard errors or intervals for its predictions")
        return self._headed([model.predictions(options, table)["fit"] for model in self.fits])

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        raise self.lacks("single fitted value for each row")

    def augment_new(self, table: Table, options: PredictOptions) -> Columns:
        raise self.lacks("single fitted value for each row")

    def printout(self, call: str) -> str:
        columns = self._headed([fit.coefficients for fit in self._fits])
        return self._text(call, numeric_table(self.prepared.design.names, columns, 7))

    def _headed(self, columns: Sequence[Any]) -> Columns:
        rounded = round_decimal(self.tau, 3)
        taus = format_numbers(rounded if np.diff(rounded).all() else self.tau, 15)
        return {f"tau= {tau}": column for tau, column in zip(taus, columns)}


class _Options(FitOptions, total=False):
    method: str


@overload
def rq(
    formula: str, tau: float = ..., data: Any = ..., *, by: None = ..., **options: Unpack[_Options]
) -> QuantileModel: ...
@overload
def rq(
    formula: str,
    tau: Sequence[float] | Array,
    data: Any = ...,
    *,
    by: None = ...,
    **options: Unpack[_Options],
) -> QuantileModels: ...
@overload
def rq(
    formula: str, tau: Any = ..., data: Any = ..., *, by: By, **options: Unpack[_Options]
) -> Groups[QuantileRegression]: ...
@public
def rq(
    formula: str,
    tau: Any = 0.5,
    data: Any = None,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: str = "omit",
    method: str = "br",
    contrasts: Any = None,
    offset: Any = None,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> QuantileRegression | Groups[QuantileRegression]:
    """Fit a linear model for the median, or for other quantiles. R: ``quantreg::rq``.

    Parameters
    ----------
    formula, data, subset, weights, offset, na_action, contrasts, by, env
        As for `lm`. Weights multiply the absolute residuals.
    tau : float or sequence of float
        The quantiles, between 0 and 1.
    method : {"br", "fn", "pfn"}
        Only shown in the call, since the solution is always exact.

    Returns
    -------
    QuantileModel, QuantileModels or Groups

    Examples
    --------
    >>> br.tidy(br.rq("mpg ~ wt", 0.9, mtcars), se_type="ker").round(2)
              term  estimate  std.error  statistic  p.value  tau
    0  (Intercept)     44.39       3.16      14.06      0.0  0.9
    1           wt     -6.27       0.73      -8.53      0.0  0.9
    """
    settings = Settings(_read_tau(tau), choose("method", method, ("br", "fn", "pfn")))
    rows = RowOptions.of(subset, weights, offset, na_action)
    call = ModelCall.of(rq, _ARGUMENTS, formula, data, rows, contrasts, settings)
    return fit_call(call, partial(_fit, taus=np.unique(settings.tau)), by, env)


def _read_tau(tau: Any) -> float | tuple[float, ...]:
    is_sequence = isinstance(tau, list | tuple | pd.Series) or getattr(tau, "ndim", 0) == 1
    taus = list(tau) if is_sequence else [tau]
    if not taus or not all(isinstance(value, numbers.Real) for value in taus):
        raise BroomishError(
            f"tau={shown(tau)} must be a number or a list of numbers. The data come third, so "
            "name them: rq(formula, data=d)."
        )
    if outside := [value for value in taus if not 0 < value < 1]:
        raise BroomishError(
            f"tau must lie between 0 and 1, not at {listing(outside)}. In place of the whole "
            "quantile process, give a list such as np.arange(1, 20) / 20."
        )
    return float(taus[0]) if len(taus) == 1 else tuple(map(float, taus))


def _carrying_weight(frame: ModelFrame) -> slice | Array:
    return slice(None) if frame.weights is None else frame.weights > 0


def _weighted(frame: ModelFrame, matrix: Matrix) -> tuple[Array, Array]:
    """The columns and the response of the unweighted problem that has the same loss."""
    x, y = matrix.dense().columns, less_offset(numeric_response(frame, "rq()"), frame.offset)
    if frame.weights is None:
        return x, y
    rows = _carrying_weight(frame)
    return np.ascontiguousarray((x * frame.weights)[:, rows]), (y * frame.weights)[rows]


def _likelihood(fit: QuantileFit, frame: ModelFrame) -> Likelihood:
    """A row's Laplace error has a scale that is inversely proportional to its weight."""
    plain = quantile_likelihood(fit.residuals, fit.tau, len(fit.coefficients))
    weights = np.ones(1) if frame.weights is None else frame.weights[frame.weights > 0]
    return plain._replace(value=plain.value + float(np.log(weights).sum()))


def _fit_quantile(x: Array, program: Program, tau: float) -> QuantileFit:
    solution = program.solve(tau, program.approximate(tau))
    # From the data's own columns, so that round numbers come out round.
    coefficients = np.linalg.solve(x[:, solution.basis].T, program.y[solution.basis])
    return QuantileFit(program, tau, solution, coefficients + 0.0)


def _fit(prepared: ModelData, taus: Array) -> QuantileRegression:
    (x, y), names = _weighted(prepared.frame, prepared.matrix), prepared.design.names
    if not 0 < len(names) < len(y):
        raise BroomishError(
            f"rq() needs at least one coefficient and more rows than coefficients, but has "
            f"{len(y)} rows for {len(names)}."
        )
    factor = full_rank(factorize(Dense(x), y), names, "rq()")
    program = Program.of(x, y, factor)
    fits = tuple(_fit_quantile(x, program, tau) for tau in taus.tolist())
    if tied := [fit.tau for fit in fits if not fit.solution.is_unique]:
        warn(f"Solution may be nonunique at tau = {listing(tied)}: others can fit just as well.")
    return QuantileModel(prepared, fits[0]) if len(fits) == 1 else QuantileModels(prepared, fits)
