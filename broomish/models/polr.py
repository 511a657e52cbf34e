"""Ordinal regression: P(Y <= k) = F(zeta_k - eta), fitted by statsmodels' OrderedModel."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
import pandas as pd
from scipy import linalg, special, stats

from broomish.base.call import ModelCall
from broomish.base.data import ModelData
from broomish.base.formula_model import FormulaModel
from broomish.base.grouped import By, FitOptions, Groups, fit_call
from broomish.base.model import class_predictions
from broomish.base.parameters import WITHOUT_P_VALUES, Likelihood, Parameters
from broomish.base.prediction import PredictOptions, warn_if_inestimable
from broomish.base.submodels import SubmodelFit, Submodels
from broomish.comparison.likelihoods import LikelihoodRatios
from broomish.core.arrays import Array, Columns, spread
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError, listing, warn
from broomish.formula.design import Design
from broomish.formula.frame import class_response
from broomish.formula.row_options import RowOptions
from broomish.inference.profile import profile_intervals
from broomish.inputs.table import Table
from broomish.linalg.matrix import Dense, Matrix
from broomish.linalg.qr import QRFactor
from broomish.models.likelihood import maximize, results_at, unit_columns
from broomish.text import layout
from broomish.text.numerals import format_number, format_numbers
from broomish.text.tables import numeric_table, rounded_table

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ARGUMENTS = "formula data weights subset na_action contrasts Hess method offset"


class _Errors(NamedTuple):
    """The distribution F, as the functions that are quicker than SciPy's frozen ones."""

    name: str  # in scipy.stats
    cdf: Callable[[Array], Array]
    sf: Callable[[Array], Array]
    pdf: Callable[[Array], Array]
    log_pdf_slope: Callable[[Array], Array]
    quantile: Callable[[Array], Array]


_METHODS = {
    "logistic": _Errors(
        "logistic",
        special.expit,
        lambda x: special.expit(-x),
        lambda x: special.expit(x) * special.expit(-x),
        lambda x: -np.tanh(x / 2),
        special.logit,
    ),
    "probit": _Errors(
        "norm",
        special.ndtr,
        lambda x: special.ndtr(-x),
        lambda x: np.exp(-x * x / 2) / math.sqrt(2 * math.pi),
        np.negative,
        special.ndtri,
    ),
    "cloglog": _Errors(
        "gumbel_l",
        lambda x: -np.expm1(-np.exp(x)),
        lambda x: np.exp(-np.exp(x)),
        lambda x: np.exp(x - np.exp(x)),
        lambda x: -np.expm1(x),
        lambda p: np.log(-np.log1p(-p)),
    ),
}
_FAR = 700  # stands in for infinity: F is 0 or 1 there, and exp does not overflow


def _between(errors: _Errors, low: Array, high: Array) -> Array:
    """F(high) - F(low), from whichever tail keeps the digits."""
    low, high = np.clip(low, -_FAR, _FAR), np.clip(high, -_FAR, _FAR)
    return np.where(low > 0, errors.sf(low) - errors.sf(high), errors.cdf(high) - errors.cdf(low))


@functools.cache
def _weighted_ordered_model() -> Any:
    from statsmodels.miscmodels.ordinal_model import OrderedModel  # slow to import

    class WeightedOrderedModel(OrderedModel):  # type: ignore[misc]
        """Adds frequency weights, and exact derivatives in place of numerical ones.

        After the coefficients, its parameters are the first threshold and the logs of the gaps.
        """

        def __init__(self, endog: Any, exog: Any, offset: Any, weights: Array, method: str) -> None:
            self.errors, self.weights = _METHODS[method], weights
            distribution = getattr(stats, self.errors.name)
            super().__init__(endog, exog, offset, distribution, hasconst=False)
            x = np.empty((self.nobs, 0)) if exog is None else self.exog
            # How each row's lower and upper bound move with the coefficients and thresholds.
            picks = np.eye(self.k_levels + 1)[:, 1:-1]
            self._moves = [np.hstack([-x, picks[self.endog + side]]) for side in (0, 1)]
            self._last: tuple[Array, Array, Array] | None = None

        def prob(self, low: Array, upp: Array) -> Array:
            return _between(self.errors, low, upp)

        def loglikeobs(self, params: Array) -> Array:
            return self.weights * np.log(np.maximum(self.prob(*self._bounds(params)), 1e-300))

        def score(self, params: Array) -> Array:
            return self._derivatives(params)[1]

        def hessian(self, params: Array) -> Array:
            """Less a term that is 0 at the maximum, so that it is negative definite everywhere."""
            return self._derivatives(params)[2]

        def _derivatives(self, params: Array) -> tuple[Array, Array, Array]:
            if self._last is None or not np.array_equal(params, self._last[0]):
                bounds = np.clip(self._bounds(params), -_FAR, _FAR)
                chance, (lower, upper) = np.maximum(self.prob(*bounds), 1e-300), self._moves
                first = self.errors.pdf(bounds) / chance
                second = self.weights * first * self.errors.log_pdf_slope(bounds)
                scores = first[1, :, None] * upper - first[0, :, None] * lower
                hessian = (second[1] * upper.T) @ upper - (second[0] * lower.T) @ lower
                hessian -= (self.weights * scores.T) @ scores
                chain = threshold_jacobian(params, self.k_vars)
                self._last = params.copy(), self.weights @ scores @ chain, chain.T @ hessian @ chain
            return self._last

    return WeightedOrderedModel


class _Fit(NamedTuple):
    factor: QRFactor  # of the columns, the first of which is an intercept
    coefficients: Array  # for each of those, with 0 for the intercept and where aliased
    thresholds: Array
    covariance: Array  # of the kept coefficients and the thresholds
    deviance: float
    converged: bool

    @property
    def estimates(self) -> Array:
        return np.append(self.coefficients[self.factor.kept[1:]], self.thresholds)

    def linear(self, x: Matrix, offset: Array | None) -> Array:
        return x.times(self.coefficients) + (0 if offset is None else offset)


@dataclass(frozen=True, eq=False)
class _Response:
    """Ordered classes, counted from 0, ready to be fitted to any columns."""

    codes: Array
    weights: Array
    offset: Array
    method: str

    def on_rows(self, rows: Array) -> _Response:
        return _Response(self.codes[rows], self.weights[rows], self.offset[rows], self.method)

    def fit(self, x: Array, near: tuple[Array, Array] | None = None) -> _Fit:
        """`x` is (columns, rows). `near` is a linear predictor and thresholds to start from."""
        factor, transform = unit_columns(Dense(x), self.weights)
        z, shares = transform[1:] @ x, self.weights / self.weights.sum()
        if near is None:
            totals = np.bincount(self.codes, shares)
            near = (
                np.zeros(len(shares)),
                _METHODS[self.method].quantile(totals[totals > 0].cumsum()[:-1]),
            )
        wanted = shares * (near[0] - self.offset)
        start = np.append(z @ wanted, _as_gaps(near[1] - wanted.sum()))
        model = self.model(z.T)
        maximum = maximize(model, start, self.weights.mean())

        # Back to the data's columns. The thresholds absorb the means that centring took off.
        slopes, n_slopes = transform[1:].T, len(z)
        back = linalg.block_diag(slopes[factor.kept[1:]], np.eye(len(start) - n_slopes))
        back[n_slopes:, :n_slopes] = -slopes[0]
        thresholds = model.transform_threshold_params(maximum.params)[1:-1]
        estimates = back @ np.append(maximum.params[:n_slopes], thresholds)
        back = back @ threshold_jacobian(maximum.params, n_slopes)
        return _Fit(
            factor,
            spread(estimates[:n_slopes], factor.kept[1:], len(x), 0),
            estimates[n_slopes:],
            back @ maximum.covariance @ back.T,
            -2 * maximum.value,
            maximum.converged,
        )

    def model(self, x: Any, endog: Any = None) -> Any:
        """statsmodels' model of the rows that carry weight, for `x` of shape (rows, columns)."""
        rows = self.weights > 0
        y, x = (self.codes if endog is None else endog)[rows], x[rows] if x.shape[1] else None
        return _weighted_ordered_model()(y, x, self.offset[rows], self.weights[rows], self.method)


def threshold_jacobian(params: Array, n_slopes: int) -> Array:
    """How the coefficients and thresholds move with OrderedModel's own parameters."""
    gaps = np.append(1, np.exp(params[n_slopes + 1 :]))
    return linalg.block_diag(np.eye(n_slopes), np.tri(len(gaps)) * gaps)


def _as_gaps(thresholds: Array) -> Array:
    return np.append(thresholds[0], np.log(np.diff(thresholds)))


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
    _response: _Response
    _fit: _Fit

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
    def fitted_values(self) -> pd.DataFrame:
        return pd.DataFrame(
            self._chances(self._linear), self.cases.labels(self.cases.rows), self.lev
        )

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
        params = np.append(self._fit.estimates[:n], _as_gaps(self._fit.thresholds))
        return results_at(self._response.model(x, y), params, self.converged)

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

    def submodels(self, wider: ModelData | None = None) -> Submodels:
        def refit(matrix: Matrix) -> SubmodelFit:
            fit = self._response.fit(_with_intercept(matrix, self.prepared.design))
            return SubmodelFit(len(fit.covariance), fit.deviance)

        return LikelihoodRatios(self, wider, refit, "ordinal regression models")

    def resampler(self) -> Callable[[Array], Array]:
        x = self._columns()

        def refit(rows: Array) -> Array:
            response = self._response.on_rows(rows)
            if len(np.unique(response.codes)) < len(self.lev):
                return np.full(self.edf, np.nan)
            fit = response.fit(x.take(rows, axis=1))
            # The thresholds play the part of the intercept, and are lost with it.
            intercept, *slopes = fit.factor.estimable(fit.coefficients)
            return np.append(slopes, fit.thresholds + intercept)

        return refit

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
        return _between(_METHODS[self.method], bounds[:, :-1], bounds[:, 1:])

    def _predictions(self, linear: Array, options: PredictOptions) -> Columns:
        return class_predictions(self, self._chances(linear), self.lev, options)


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
    method : {"logistic", "probit", "cloglog"}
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
    settings = Settings(bool(Hess), choose("method", method, _METHODS))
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
    weights = np.ones(len(frame)) if frame.weights is None else frame.weights
    offset = np.zeros(len(frame)) if frame.offset is None else frame.offset
    response = _Response(codes, weights, offset, method)
    fit = response.fit(_with_intercept(prepared.matrix, design))
    if fit.factor.rank < len(fit.coefficients):
        dropped = np.setdiff1d(np.arange(len(fit.coefficients)), fit.factor.kept)
        warn(f"The design is rank-deficient, so {listing(_names(design, dropped))} was dropped.")
    if not fit.converged:
        warn(
            "polr() did not converge: the likelihood has no maximum, as when the predictors "
            "separate the classes. The estimates and tests are not reliable."
        )
    return OrdinalModel(prepared, levels, response, fit)
