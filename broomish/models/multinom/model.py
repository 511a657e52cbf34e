"""`multinom`, and the model that it returns."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall
from broomish.base.data import ModelData
from broomish.base.fitting import By, FitOptions, fit_call
from broomish.base.formula_model import FormulaModel
from broomish.base.grouped import Groups
from broomish.base.means import MeanBasis, Predictors
from broomish.base.model import Resampler, class_predictions
from broomish.base.parameters import Likelihood, Parameters
from broomish.base.prediction import PredictOptions, warn_if_inestimable
from broomish.base.submodels import SubmodelFit, Submodels
from broomish.base.summary import Summary, summarise_model
from broomish.comparison.likelihoods import LikelihoodRatios
from broomish.core import limits
from broomish.core.arrays import Array, Columns, spread
from broomish.core.checks import check_count, check_positive, choose, public
from broomish.core.errors import BroomishError, warn
from broomish.formula.row_options import RowOptions
from broomish.inputs.table import Table
from broomish.linalg.covariance import CovarianceFactor
from broomish.linalg.matrix import Matrix
from broomish.models.multinom.fit import ClassCounts, MultinomialFit
from broomish.models.multinom.means import class_predictors, probability_basis
from broomish.models.multinom.response import read_classes
from broomish.models.optimize import results_at
from broomish.text import layout
from broomish.text.numerals import format_number, format_numbers
from broomish.text.tables import numeric_table

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ARGUMENTS = (
    "formula data weights subset na_action contrasts Hess model offset trace maxit reltol MaxNWts"
)


def multinomial_parameters(
    names: Sequence[str], classes: Sequence[str], estimates: Array, covariance: Array, df: float
) -> Parameters:
    """The coefficients with these `names`, for each of the `classes` after the first in turn."""
    levels = {"y.level": [level for level in classes[1:] for _ in names]}
    return Parameters([*names] * len(classes[1:]), estimates, covariance, df, leading=levels)


class Settings(NamedTuple):
    Hess: bool
    model: bool
    trace: bool
    maxit: int
    reltol: float
    MaxNWts: int


@dataclass(frozen=True, eq=False, repr=False)
class MultinomialModel(FormulaModel):
    """The result of `multinom`."""

    lev: tuple[str, ...]
    _response: ClassCounts
    _fit: MultinomialFit
    _shows_ratios: bool = False  # as asked of summary

    @property
    def converged(self) -> bool:
        return self._fit.converged

    @property
    def edf(self) -> int:
        return self._fit.n_free

    @property
    def deviance(self) -> float:
        return self._fit.deviance

    @property
    def AIC(self) -> float:
        return self.likelihood.criterion()

    @property
    def nobs(self) -> int:
        return len(self.cases)

    @property
    def df_residual(self) -> int:
        """As R's ``anova`` counts them: each row has a share for each class after the first."""
        return self.nobs * (len(self.lev) - 1) - self.edf

    @property
    def likelihood(self) -> Likelihood:
        return Likelihood(-self.deviance / 2, self.edf, float(self._response.weights.sum()))

    @cached_property
    def results(self) -> Any:
        """The same fit as statsmodels' MNLogit results, with a row for each cell of counts."""
        response, kept = self._response, self._fit.factor.kept
        labels = self.cases.labels(self.cases.rows)[response.rows]
        columns = self.prepared.matrix.dense().columns[np.ix_(kept, response.rows)]
        x = pd.DataFrame(columns.T, labels, [self.prepared.design.names[j] for j in kept])
        classes = pd.Categorical.from_codes(response.codes, self.lev)
        y = pd.Series(classes, labels, name=self.cases.terms.response.name)
        estimates = self._fit.coefficients[:, kept].ravel()
        return results_at(response.model(y, x), estimates, self.converged)

    @cached_property
    def parameters(self) -> Parameters:
        fit, unknown = self._fit, np.where(self._is_kept, 0, np.nan)
        estimates = fit.coefficients.ravel() + unknown
        covariance = fit.root @ fit.root.T + unknown + unknown[:, None]
        names = self.prepared.design.names
        return multinomial_parameters(names, self.lev, estimates, covariance, math.inf)

    @property
    def coefficients(self) -> pd.Series | pd.DataFrame:
        """A row for each class after the first, or as in R one Series for a factor of two."""
        return self._by_class(self.parameters.estimates)

    def slope_whitening(self) -> Array:
        raise self.lacks("single set of slopes. Take them from an lm() with the same predictors")

    @property
    def case_weights(self) -> Array | None:
        if not self._has_count_columns:
            return self.cases.weights
        return np.bincount(self._response.rows, self._response.weights, self.nobs)

    @property
    def observed(self) -> Array:
        """Each row's class, counted from 0; or for columns of counts, the mean of its classes."""
        return np.asarray(np.arange(len(self.lev)) @ self._shares())

    def fitted_rows(self) -> pd.Series | pd.DataFrame:
        return self.predict(type="probs")

    @property
    def residuals(self) -> pd.Series | pd.DataFrame:
        return self.residual_rows(None).dropna()

    def residual_rows(self, kind: str | None) -> pd.Series | pd.DataFrame:
        choose("type", kind or "response", ["response"])
        shares = self.cases.padded(self._shares().T)
        return -self.fitted_rows() + (shares[:, 1] if self._is_binary else shares)

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return "class", "probs"

    def predict_fitted(self, options: PredictOptions) -> Columns:
        return self._predictions(self.prepared.matrix, self._response.offset, options)

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        rows = self.new_rows(table)
        warn_if_inestimable(self._fit.factor, rows.matrix, self.nobs, table.index, rows.complete)
        return rows.padded(self._predictions(rows.matrix, rows.offset, options))

    def predictions(self, options: PredictOptions, table: Table | None = None) -> Columns:
        """As in R, a factor of two classes has only the second's probability."""
        columns = super().predictions(options, table)
        is_short = self._is_binary and options.type == "probs"
        return {"fit": columns[self.lev[1]]} if is_short else columns

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        return options.in_brooms_names(super().predictions(options))

    def augment_new(self, table: Table, options: PredictOptions) -> Columns:
        return options.in_brooms_names(super().predictions(options, table))

    @property
    def predictors(self) -> Predictors:
        return class_predictors(self.prepared, self._fit, self.lev)

    def mean_basis(self, covariance: Array | None = None) -> MeanBasis:
        root, kept = self._fit.root, self._is_kept
        if covariance is not None:
            factor = CovarianceFactor(covariance[np.ix_(kept, kept)], self.edf)
            root = spread(factor.whitening.T, kept, len(kept), 0)
        return probability_basis(self._fit, root)

    def submodels(self, wider: ModelData | None = None) -> Submodels:
        def refit(matrix: Matrix) -> SubmodelFit:
            fit = self._response.fit(matrix)
            return SubmodelFit(fit.n_free, fit.deviance)

        return LikelihoodRatios(self, wider, refit, "Multinomial Models")

    def resampler(self) -> Resampler:
        if self.case_weights is not None:
            raise self.lacks("way to resample weights or counts. Give each case a row of its own")
        x, codes = self.prepared.matrix.dense(), self._response.codes

        def refit(drawn: Array) -> Array:
            rows, times = np.unique(drawn, return_counts=True)
            if len(np.unique(codes[rows])) == len(self.lev):
                fit = ClassCounts(rows, codes[rows], 1.0 * times, self._response.offset).fit(x)
                if fit.converged:
                    return np.ravel(fit.factor.estimable(fit.coefficients))
            return np.full(self._fit.coefficients.size, np.nan)

        return Resampler(self._response.rows, refit)

    def glance_row(self) -> dict[str, Any]:
        return {"edf": self.edf, "deviance": self.deviance, "AIC": self.AIC, "nobs": self.nobs}

    def printout(self, call: str) -> str:
        return self._text(call, {"Coefficients": _printed(self.coefficients)})

    def summarised(self, *, correlation: bool = False, Wald_ratios: bool = False) -> Summary:
        shown = replace(self, _shows_ratios=bool(Wald_ratios))
        return summarise_model(shown, correlation=correlation)

    def summary_components(self) -> dict[str, Any]:
        own = self.parameters
        kept = own.take(np.flatnonzero(self._is_kept))
        return {
            "coefficients": self.coefficients,
            "standard_errors": self._by_class(own.std_errors),
            "Wald_ratios": self._by_class(own.statistics),
            "cov_unscaled": pd.DataFrame(kept.covariance, kept.index(), kept.index()),
            **{name: getattr(self, name) for name in ("deviance", "AIC", "edf", "lev")},
        }

    def summary_text(self) -> str:
        own, call = self.parameters, str(self.prepared.call)
        values = [own.estimates, own.std_errors, own.statistics][: 2 + self._shows_ratios]
        if self._is_binary:
            columns = dict(zip(("Values", "Std. Err.", "Value/SE"), values))
            return self._text(call, {"Coefficients": numeric_table(own.names, columns, 7)})
        headings = "Coefficients", "Std. Errors", "Value/SE (Wald statistics)"
        return self._text(call, {k: _printed(self._by_class(v)) for k, v in zip(headings, values)})

    def correlation_text(self, correlations: pd.DataFrame) -> str:
        names, is_below = list(correlations), np.tri(len(correlations), k=-1, dtype=bool)
        cells = np.full(is_below.shape, "", dtype=object)
        cells[is_below] = format_numbers(correlations.to_numpy()[is_below])
        table = layout.matrix(names[1:], list(zip(names[:-1], cells[1:].T.tolist())), False)
        return f"\n\nCorrelation of Coefficients:\n{table}".removesuffix("\n")

    def _text(self, call: str, tables: Mapping[str, str]) -> str:
        body = "".join(f"{heading}:\n{table}\n" for heading, table in tables.items())
        return (
            f"Call:\n{call}\n\n{body}Residual Deviance: {format_number(self.deviance)} \n"
            f"AIC: {format_number(self.AIC)} "
        )

    @property
    def _has_count_columns(self) -> bool:
        return self.cases.response.kind == "matrix"

    @property
    def _is_binary(self) -> bool:
        return len(self.lev) == 2 and not self._has_count_columns

    @property
    def _is_kept(self) -> Array:
        """For each parameter, whether its column is not aliased."""
        n_later, width = self._fit.coefficients.shape
        return np.tile(np.isin(np.arange(width), self._fit.factor.kept), n_later)

    def _by_class(self, values: Array) -> pd.Series | pd.DataFrame:
        names, later = list(self.prepared.design.names), list(self.lev[1:])
        if self._is_binary:
            return pd.Series(values, names, copy=True)
        return pd.DataFrame(values.reshape(len(later), -1), later, names, copy=True)

    def _shares(self) -> Array:
        """Each class's share of each row's cases, of shape (classes, rows)."""
        given = self.cases.response
        if not self._has_count_columns:
            codes = given.as_factor().with_levels(self.lev).values
            return np.asarray(np.arange(len(self.lev))[:, None] == codes, dtype=float)
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(given.values.T / given.values.sum(axis=1))

    def _predictions(self, x: Matrix, offset: Array | None, options: PredictOptions) -> Columns:
        return class_predictions(self._fit.chances(x, offset).T, self.lev, options)


def _printed(table: pd.Series | pd.DataFrame) -> str:
    if isinstance(table, pd.Series):
        return layout.named_vector(list(table.index), format_numbers(table))
    return numeric_table(list(table.index), dict(table.items()), 7)


class _Options(FitOptions, total=False):
    Hess: bool
    model: bool
    trace: bool
    maxit: int
    reltol: float
    MaxNWts: int


@overload
def multinom(
    formula: str, data: Any = ..., *, by: None = ..., **options: Unpack[_Options]
) -> MultinomialModel: ...
@overload
def multinom(
    formula: str, data: Any = ..., *, by: By, **options: Unpack[_Options]
) -> Groups[MultinomialModel]: ...
@public
def multinom(
    formula: str,
    data: Any = None,
    *,
    Hess: bool = False,
    model: bool = False,
    trace: bool = True,
    maxit: int = 100,
    reltol: float = 1e-8,
    MaxNWts: int = 1000,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str = "omit",
    contrasts: Any = None,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> MultinomialModel | Groups[MultinomialModel]:
    """Fit the log odds of each class against the first. R: ``nnet::multinom``.

    Parameters
    ----------
    formula, data, subset, weights, offset, na_action, contrasts, by, env
        As for `lm`. The response is each row's class, or ``cbind(a, b, c)`` for its count in each.
        Weights are counts of cases. An offset needs exactly two classes.
    Hess, model, trace, maxit, reltol
        Only shown in the call. The fit is silent, goes to the maximum, and has standard errors.
    MaxNWts : int
        The most coefficients to allow.

    Returns
    -------
    MultinomialModel or Groups

    Examples
    --------
    >>> br.coef(br.multinom("factor(gear) ~ mpg", mtcars)).round(2)
       (Intercept)   mpg
    4        -9.50  0.48
    5        -7.69  0.36
    """
    check_count("maxit", maxit)
    check_positive("reltol", reltol, or_zero=True)
    check_count("MaxNWts", MaxNWts)
    settings = Settings(bool(Hess), bool(model), bool(trace), maxit, reltol, MaxNWts)
    rows = RowOptions.of(subset, weights, offset, na_action)
    call = ModelCall.of(multinom, _ARGUMENTS, formula, data, rows, contrasts, settings)
    return fit_call(call, partial(_fit, most=MaxNWts), by, env)


def _fit(prepared: ModelData, most: int) -> MultinomialModel:
    response, classes = read_classes(prepared.frame)
    if not (size := (len(classes) - 1) * prepared.matrix.width):
        raise BroomishError("multinom() needs at least one coefficient. Keep the intercept.")
    if size > most:
        raise BroomishError(
            f"{len(classes):,} classes would need {size:,} coefficients, but MaxNWts={most}. Check "
            "for a measurement that is taken as the classes, or raise MaxNWts."
        )
    limits.WIDTH.check(size, "A column for each class and predictor")
    fit = response.fit(prepared.matrix)
    if not fit.converged:
        warn(
            "multinom() did not converge: the likelihood has no maximum, as when the predictors "
            "separate the classes or some group lacks a class. The estimates and their tests are "
            "not reliable. Merge levels, or test with Anova()."
        )
    return MultinomialModel(prepared, classes, response, fit)
