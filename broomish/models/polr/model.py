"""`polr`, and the model that it returns."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from broomish.base.means import MeanBasis, VariancePart
from broomish.base.model import Resampler, class_predictions
from broomish.base.parameters import WITHOUT_P_VALUES, Likelihood, Parameters
from broomish.base.prediction import PredictOptions, warn_if_inestimable
from broomish.base.sandwich import Sandwich
from broomish.base.submodels import SubmodelFit, Submodels
from broomish.comparison.likelihoods import LikelihoodRatios
from broomish.comparison.single_terms import drop1
from broomish.core import limits
from broomish.core.arrays import Array, Columns, or_ones, spread
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError, listing, warn
from broomish.formula.design import Design
from broomish.formula.frame import class_response
from broomish.formula.row_options import RowOptions
from broomish.inference.profile import profile_intervals
from broomish.inputs.table import Table
from broomish.linalg.covariance import CovarianceFactor
from broomish.linalg.matrix import Dense, Matrix
from broomish.models.optimize import results_at
from broomish.models.polr.fit import OrdinalFit, OrdinalResponse
from broomish.models.polr.latent import LATENTS, as_gaps, between
from broomish.text import layout
from broomish.text.numerals import format_number, format_numbers
from broomish.text.tables import numeric_table, rounded_table

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ARGUMENTS = "formula data weights subset na_action contrasts Hess method offset"


def _with_intercept(matrix: Matrix, design: Design) -> Array:
    columns = matrix.dense().columns
    return columns if design.terms.has_intercept else np.vstack([np.ones(matrix.n_rows), columns])


def _names(design: Design, columns: Array) -> list[str]:
    """Of these of the columns that `_with_intercept` gives."""
    return [design.names[j - (not design.terms.has_intercept)] for j in columns]


def ordinal_parameters(
    names: Sequence[str], classes: Sequence[str], estimates: Array, covariance: Array
) -> Parameters:
    """The coefficients with these `names`, and then the thresholds between the `classes`."""
    thresholds = list(map("|".join, itertools.pairwise(classes)))
    kinds = {"coef.type": ["coefficient"] * len(names) + ["scale"] * len(thresholds)}
    return Parameters(
        [*names, *thresholds], estimates, covariance, math.inf, WITHOUT_P_VALUES, trailing=kinds
    )


class Settings(NamedTuple):
    Hess: bool
    method: str


@dataclass(frozen=True, eq=False, repr=False)
class OrdinalModel(FormulaModel):
    """The result of `polr`."""

    lev: tuple[str, ...]
    _response: OrdinalResponse
    _fit: OrdinalFit

    @property
    def method(self) -> str:
        return self._response.method

    @property
    def converged(self) -> bool:
        return self._fit.converged

    @property
    def zeta(self) -> pd.Series:
        """The thresholds, which R's printout calls intercepts."""
        return pd.Series(
            self._fit.thresholds, self.parameters.names[self.n_coefficients :], copy=True
        )

    @property
    def lp(self) -> pd.Series:
        return self.cases.by_row(self._linear)

    @property
    def edf(self) -> int:
        return len(self._fit.covariance)

    @property
    def deviance(self) -> float:
        return self._fit.deviance

    @property
    def nobs(self) -> float:
        """The sum of the weights, which are counts."""
        total = float(self._response.weights.sum())
        return int(total) if total.is_integer() else total

    @property
    def df_residual(self) -> float:
        return self.nobs - self.edf

    @cached_property
    def results(self) -> Any:
        """The same fit as statsmodels' OrderedModel results, whose thresholds are gaps."""
        n, labels = self.n_coefficients, self.cases.labels(self.cases.rows)
        x = pd.DataFrame(self._columns()[1:].T, labels, self.parameters.names[:n])
        classes = pd.Categorical.from_codes(self._response.codes, self.lev, ordered=True)
        y = pd.Series(classes, labels, name=self.cases.terms.response.name)
        params = np.append(self._fit.estimates[:n], as_gaps(self._fit.thresholds))
        results = results_at(self._response.model(x, y), params, self.converged)
        results._results.nobs, results._results.df_resid = self.nobs, self.df_residual
        return results

    @property
    def n_coefficients(self) -> int:
        return self._fit.factor.rank - 1

    @cached_property
    def parameters(self) -> Parameters:
        names = _names(self.prepared.design, self._fit.factor.kept[1:])
        return ordinal_parameters(names, self.lev, self._fit.estimates, self._fit.covariance)

    def intervals(self, columns: Array, level: float) -> tuple[Array, Array]:
        """Profile intervals. As in R, the thresholds have none."""
        wanted, rises = columns < self.n_coefficients, partial(self._rises, self._columns())
        low, high = profile_intervals(self.parameters, columns[wanted], level, rises)
        return spread(low, wanted, len(columns)), spread(high, wanted, len(columns))

    def _rises(self, x: Array, column: int, values: Iterable[float]) -> Iterator[float]:
        free, near = np.delete(x, column + 1, axis=0), (self._linear, self._fit.thresholds)
        for value in values:
            offset = self._response.offset + value * x[column + 1]
            fit = replace(self._response, offset=offset).fit(free, near)
            near = fit.linear(Dense(free), offset), fit.thresholds
            yield fit.deviance - self.deviance

    @property
    def coeftest_df(self) -> float:
        return self.df_residual

    @property
    def sandwich(self) -> Sandwich:
        fit, weights = self._fit, self._response.weights
        gradients = self._response.gradients(self._columns()[1:], self._linear, fit.thresholds)
        factor = CovarianceFactor(fit.covariance, self.edf)
        return Sandwich(Dense(gradients), weights, factor, weights)

    @property
    def likelihood(self) -> Likelihood:
        return Likelihood(-self.deviance / 2, self.edf, self.nobs)

    @property
    def case_weights(self) -> Array | None:
        return self.cases.weights

    @property
    def observed(self) -> Array:
        return self._response.codes

    def fitted_rows(self) -> pd.DataFrame:
        return self.predict(type="probs")

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return "class", "probs"

    def predict_fitted(self, options: PredictOptions) -> Columns:
        return self._predictions(self._linear, options)

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        rows = self.new_rows(table)
        x = Dense(_with_intercept(rows.matrix, self.prepared.design))
        warn_if_inestimable(self._fit.factor, x, len(self.cases), table.index, rows.complete)
        return rows.padded(self._predictions(self._fit.linear(x, rows.offset), options))

    def mean_basis(self, covariance: Array | None = None) -> MeanBasis:
        """Of the latent variable, which is measured from the mean of the thresholds."""
        if not self.prepared.design.terms.has_intercept:
            raise self.lacks("marginal means unless its formula keeps the intercept")
        factor, n = self._fit.factor, self.n_coefficients
        picks = np.zeros((len(factor.norms), self.edf))
        picks[0, n:], picks[factor.kept[1:], np.arange(n)] = -1 / (self.edf - n), 1
        covariance = self._fit.covariance if covariance is None else covariance
        root = picks @ CovarianceFactor(covariance, self.edf).whitening.T
        parts = [VariancePart(root, math.inf)]
        return MeanBasis(picks @ self._fit.estimates, parts, factor.null_directions())

    def submodels(self, wider: ModelData | None = None) -> Submodels:
        def refit(matrix: Matrix) -> SubmodelFit:
            fit = self._response.fit(_with_intercept(matrix, self.prepared.design))
            return SubmodelFit(len(fit.covariance), fit.deviance)

        return LikelihoodRatios(self, wider, refit, "ordinal regression models", self.method)

    def resampler(self) -> Resampler:
        x, weights = self._columns(), self._response.weights
        are_counts = not (weights % 1).any()

        def refit(rows: Array) -> Array:
            drawn = np.bincount(rows, minlength=len(weights)) * (1.0 if are_counts else weights)
            if np.count_nonzero(np.bincount(self._response.codes, drawn)) == len(self.lev):
                fit = replace(self._response, weights=drawn).fit(x)
                # The thresholds play the part of the intercept, and are lost with it.
                intercept, *slopes = fit.factor.estimable(fit.coefficients)
                if fit.converged:
                    return np.append(slopes, fit.thresholds + intercept)
            return np.full(self.edf, np.nan)

        if not are_counts:
            return Resampler.of_rows(weights, refit)
        limits.HELD.check(weights.sum(), "A resample of all the cases")
        return Resampler(np.repeat(np.arange(len(weights)), weights.astype(int)), refit)

    def tidied(self, columns: Columns, p_values: bool = False) -> Columns:
        """As in broom, a p-value is that of dropping a term, so only a one-column term has one."""
        if not p_values:
            return columns
        design, tests = self.prepared.design, drop1(self, test="Chisq").table["Pr(>Chi)"]
        lone = {
            b.names[0]: term
            for b, term in zip(design.term_blocks, design.terms.labels)
            if len(b.names) == 1
        }
        items = list(columns.items())
        items.insert(4, ("p.value", tests.reindex(list(map(lone.get, columns["term"]))).to_numpy()))
        return dict(items)

    def glance_row(self) -> dict[str, Any]:
        counts = {"deviance": self.deviance, "df.residual": self.df_residual, "nobs": self.nobs}
        return {"edf": self.edf, **self.likelihood.glance_columns(), **counts}

    def printout(self, call: str) -> str:
        slopes, thresholds = (
            layout.named_vector(list(part.index), format_numbers(part))
            for part in (self.coefficients, self.zeta)
        )
        return self._text(call, slopes, thresholds)

    def summary_components(self) -> dict[str, Any]:
        table = pd.DataFrame(self.parameters.summary_columns(), self.parameters.index())
        names = "zeta", "deviance", "df_residual", "edf", "nobs", "lev", "method"
        return {"coefficients": table, **{name: getattr(self, name) for name in names}}

    def summary_text(self) -> str:
        n, names, columns = (
            self.n_coefficients,
            self.parameters.names,
            self.parameters.summary_columns(),
        )
        slopes = numeric_table(names[:n], {k: v[:n] for k, v in columns.items()}, 4) if n else ""
        thresholds = rounded_table(names, columns, slice(n, None))
        return self._text(str(self.prepared.call), slopes, thresholds)

    def _text(self, call: str, slopes: str, thresholds: str) -> str:
        heading = "Coefficients:" if slopes else "No coefficients"
        return (
            f"Call:\n{call}\n\n{heading}\n{slopes}\nIntercepts:\n{thresholds}\n"
            f"Residual Deviance: {format_number(self.deviance, min_decimals=2)} \n"
            f"AIC: {format_number(self.likelihood.criterion(), min_decimals=2)} \n"
            f"{self.deleted_note()}"
        ).removesuffix("\n")

    def _columns(self) -> Array:
        """An intercept and the columns that are not aliased."""
        return _with_intercept(self.prepared.matrix, self.prepared.design)[self._fit.factor.kept]

    @cached_property
    def _linear(self) -> Array:
        x = _with_intercept(self.prepared.matrix, self.prepared.design)
        return self._fit.linear(Dense(x), self._response.offset)

    def _chances(self, linear: Array) -> Array:
        bounds = np.concatenate([[-np.inf], self._fit.thresholds, [np.inf]]) - linear[:, None]
        return between(LATENTS[self.method], bounds[:, :-1], bounds[:, 1:])

    def _predictions(self, linear: Array, options: PredictOptions) -> Columns:
        return class_predictions(self._chances(linear), self.lev, options)


class _Options(FitOptions, total=False):
    method: str
    Hess: bool


@overload
def polr(
    formula: str, data: Any = ..., *, by: None = ..., **options: Unpack[_Options]
) -> OrdinalModel: ...
@overload
def polr(
    formula: str, data: Any = ..., *, by: By, **options: Unpack[_Options]
) -> Groups[OrdinalModel]: ...
@public
def polr(
    formula: str,
    data: Any = None,
    *,
    method: str = "logistic",
    Hess: bool = False,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str = "omit",
    contrasts: Any = None,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> OrdinalModel | Groups[OrdinalModel]:
    """Fit a regression for ordered classes, such as proportional odds. R: ``MASS::polr``.

    Parameters
    ----------
    formula, data, subset, weights, offset, na_action, contrasts, by, env
        As for `lm`. The response is a factor with three or more levels, in their order. Weights
        are counts of cases.
    method : {"logistic", "probit", "cloglog", "loglog"}
    Hess : bool
        Only shown in the call, since the standard errors are always computed.

    Returns
    -------
    OrdinalModel or Groups

    Examples
    --------
    >>> br.tidy(br.polr("factor(gear) ~ wt", mtcars)).round(2)
      term  estimate  std.error  statistic    coef.type
    0   wt     -1.83       0.58      -3.15  coefficient
    1  3|4     -5.91       1.87      -3.17        scale
    2  4|5     -3.30       1.57      -2.10        scale
    """
    settings = Settings(bool(Hess), choose("method", method, LATENTS))
    rows = RowOptions.of(subset, weights, offset, na_action)
    call = ModelCall.of(polr, _ARGUMENTS, formula, data, rows, contrasts, settings)
    return fit_call(call, partial(_fit, method=settings.method), by, env)


def _fit(prepared: ModelData, method: str) -> OrdinalModel:
    frame, design = prepared.frame, prepared.design
    codes, levels = class_response(frame, "polr()", least=3)
    if not frame.response.is_factor:
        label = frame.terms.response.label
        raise BroomishError(
            f"polr() needs the order of the classes {listing(levels)}, which {label!r} does not "
            f"give. Write factor({label}, levels = c(...)), from the lowest to the highest."
        )
    if not design.terms.has_intercept:
        warn("The thresholds of polr() take the place of an intercept, so one is assumed.")
    weights = or_ones(frame.weights, len(frame))
    offset = np.zeros(len(frame)) if frame.offset is None else frame.offset
    response = OrdinalResponse(codes, weights, offset, method)
    fit = response.fit(_with_intercept(prepared.matrix, design))
    if len(dropped := fit.factor.aliased):
        warn(f"The design is rank-deficient, so {listing(_names(design, dropped))} was dropped.")
    if not fit.converged:
        warn(
            "polr() did not converge: the likelihood has no maximum, as when the predictors "
            "separate the classes. The estimates and tests are not reliable."
        )
    return OrdinalModel(prepared, levels, response, fit)
