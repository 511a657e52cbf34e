"""`glm`, and the model that it returns."""

from __future__ import annotations

import copy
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
from broomish.base.grouped import Groups
from broomish.base.influence import Influence
from broomish.base.means import MeanBasis
from broomish.base.model import Resampler
from broomish.base.parameters import Likelihood, Parameters
from broomish.base.prediction import LinearPredictor
from broomish.base.submodels import Submodels
from broomish.core.arrays import EPSILON, Array, or_ones
from broomish.core.checks import public
from broomish.core.errors import BroomishError, listing, warn
from broomish.formula.design import Design
from broomish.formula.row_options import RowOptions
from broomish.inference.profile import profile_intervals
from broomish.inputs.convert import measurements
from broomish.linalg.matrix import Dense
from broomish.linalg.stacks import Stack
from broomish.models.glm.control import stopping_rule
from broomish.models.glm.families import Family, gaussian
from broomish.models.glm.fit import GLMFit, GLMInfluence
from broomish.models.glm.irls import DEFAULT_MAXIT, IRLS, IRLSResult
from broomish.models.glm.outcome import read_outcome
from broomish.models.glm.profile import stacked_rises
from broomish.models.glm.separation import warn_of_pure_levels
from broomish.models.glm.stacked import fit_stacked, score_stack
from broomish.models.glm.submodels import Deviances
from broomish.models.regression import RegressionModel
from broomish.probability.stream import Stream
from broomish.probability.variates import binomials, normal_responses, poissons
from broomish.text.numerals import format_number, format_numbers, format_significant

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ARGUMENTS = (
    "formula family data weights subset na_action start offset control contrasts epsilon maxit"
)
_DEFAULT_FAMILY = replace(gaussian(), written="")


class Settings(NamedTuple):
    family: Family
    start: tuple[float, ...] | None
    epsilon: float
    maxit: int
    control: Mapping[str, Any] | None


@dataclass(frozen=True, eq=False, repr=False)
class GeneralizedModel(RegressionModel):
    """The result of `glm`."""

    _fit: GLMFit
    _start: tuple[float, ...] | None
    converged: bool
    iter: int
    _known_dispersion: float | None = None  # as given to summary

    @property
    def family(self) -> Family:
        return self._fit.family

    @property
    def dispersion(self) -> float:
        return self._known_dispersion or self._fit.dispersion

    def with_dispersion(self, dispersion: float) -> GeneralizedModel:
        return replace(self, _known_dispersion=dispersion)

    @property
    def aic(self) -> float:
        return self.likelihood.criterion()

    @property
    def null_deviance(self) -> float:
        return self._fit.null_deviance

    @property
    def df_null(self) -> int:
        return self._fit.df_null

    @property
    def y(self) -> pd.Series:
        return self.cases.by_row(self.observed)

    @property
    def linear_predictors(self) -> pd.Series:
        return self.cases.by_row(self._fit.linear)

    @property
    def weights(self) -> pd.Series:
        """The working weights, as in R."""
        return self.cases.by_row(self._fit.working_weights)

    @property
    def prior_weights(self) -> pd.Series:
        given = self.case_weights
        return self.cases.by_row(or_ones(given, len(self.observed)))

    @cached_property
    def results(self) -> Any:
        """The same fit as statsmodels' GLM results, on the full data."""
        from broomish.models.glm.results import glm_results

        return glm_results(self, self._fit, self.iter, self.converged)

    @cached_property
    def parameters(self) -> Parameters:
        df = math.inf if self._known_dispersion else self._fit.test_df
        return self._parameters(self._fit.factor, self.dispersion, df)

    def intervals(self, columns: Array, level: float) -> tuple[Array, Array]:
        x = self._fit.kept_columns()
        at_once = partial(stacked_rises, self._fit, x, self.dispersion)
        return profile_intervals(self._profiled, columns, level, partial(self._rises, x), at_once)

    @property
    def _profiled(self) -> Parameters:
        """Their degrees of freedom space the points of the profile."""
        return self.parameters

    def _rises(self, x: Array, column: int, values: Iterable[float]) -> Iterator[float]:
        """The profile of one of the kept columns `x`. Held at a value, it becomes an offset."""
        fit, is_held = self._fit, self._fit.factor.kept == column
        (held,), free, point = x[is_held], Dense(x[~is_held]), fit.point
        for value in values:
            irls = replace(
                fit.irls, offset=value * held + (0 if fit.offset is None else fit.offset)
            )
            try:
                point = irls.fit(free, eta=point.eta).point
            except BroomishError as error:
                raise BroomishError(
                    f"Profiling found no valid fit with {self.parameters.names[column]!r} held at "
                    f"{value:g}. Use confint_default() for Wald intervals, or another link."
                ) from error
            yield (point.deviance - fit.deviance) / self.dispersion

    @property
    def coeftest_df(self) -> float:
        return math.inf  # as lmtest has it for every family

    @property
    def likelihood(self) -> Likelihood:
        return self._fit.likelihood

    @property
    def predictor(self) -> LinearPredictor:
        fit = self._fit
        return LinearPredictor(
            fit.coefficients, fit.factor, fit.nobs, fit.scale, math.inf, fit.family
        )

    def mean_basis(self, covariance: Array | None = None) -> MeanBasis:
        basis = super().mean_basis(covariance)
        if not self.family.family.startswith("quasi"):
            return basis
        # R's emmeans gives these normal tests, though their dispersion is estimated.
        return basis._replace(parts=[part._replace(df=math.inf) for part in basis.parts])

    @property
    def influence(self) -> Influence:
        return GLMInfluence(self._fit)

    @property
    def scores(self) -> Array:
        return self._fit.scores

    def submodels(self, wider: ModelData | None = None) -> Submodels:
        return Deviances(self, wider, self._fit)

    def simulated(self, stream: Stream) -> Any:
        fit, family, response = self._fit, self.family.family, self.cases.response
        weights = or_ones(fit.prior_weights, len(fit.means))
        if family == "gaussian":
            return normal_responses(stream, fit.means, fit.scale, fit.prior_weights)
        if family == "poisson" and (weights == 1).all():
            return poissons(stream, fit.means)
        if family == "binomial" and response.kind != "matrix" and not (weights % 1).any():
            if not response.is_coded:
                with np.errstate(invalid="ignore"):
                    return binomials(stream, weights, fit.means) / weights
            if len(levels := response.as_factor().drop_unused().labels) == 2:
                codes = binomials(stream, np.ones(len(weights)), fit.means)
                return pd.Categorical.from_codes(codes, levels)
        raise BroomishError(
            "simulate() gives R's draws for a gaussian glm, an unweighted Poisson, and a binomial "
            "of two classes or of proportions. Otherwise draw from fitted(m) with "
            "np.random.default_rng(seed)."
        )

    def resampler(self) -> Resampler:
        fit, x, given = self._fit, self._fit.kept_columns(), self._start
        # Not from the model's own estimates, from which a resample's fit can run away.
        start = None if given is None else np.array(given)[fit.factor.kept]

        def refit(rows: Array) -> Array:
            result = self._refit(fit.irls.on_rows(rows), Dense(x.take(rows, axis=1)), start)
            return fit.factor.with_aliased(result.factor.estimable(result.coefficients))

        def refit_stack(stack: Stack) -> Array:
            irls = fit.irls.on_rows(stack.rows)
            return score_stack(irls, stack, x.take(stack.rows, axis=1)).solutions.coefficients

        return self._resampler(refit, refit_stack if given is None else None)

    def _refit(self, irls: IRLS, x: Dense, start: Array | None) -> IRLSResult:
        return irls.fit(x, start)

    def glance_row(self) -> dict[str, Any]:
        return self._fit.glance_row()

    def printout(self, call: str) -> str:
        gap = "\n" if self.prepared.design.names else "\n\n"
        return (
            f"\nCall:  {call}\n\n{self._coefficient_lines()}{gap}"
            f"Degrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual\n"
            f"{self._deleted_line()}"
            f"Null Deviance:\t    {format_significant(self.null_deviance, 4)} \n"
            f"Residual Deviance: {format_significant(self.deviance, 4)} "
            f"\tAIC: {format_significant(self.aic, 4, 'NA')}"
        )

    def summary_components(self) -> dict[str, Any]:
        names = ("dispersion", "deviance", "null_deviance", "aic", "df_residual", "df_null", "iter")
        return {
            **self._summary_basics(self._fit.factor, self._fit.df_residual),
            **{name: getattr(self, name) for name in names},
            "deviance_resid": self.cases.series(self._fit.deviance_residuals),
        }

    def summary_text(self) -> str:
        null, residual = format_numbers([self.null_deviance, self.deviance], 5, "NaN")
        null_df, residual_df = format_numbers([self.df_null, self.df_residual], 15)
        return (
            f"\nCall:\n{self.prepared.call}\n\n{self._coefficient_tests()}\n"
            f"(Dispersion parameter for {self.family.family} family taken to be "
            f"{format_number(self.dispersion)})\n\n"
            f"    Null deviance: {null}  on {null_df}  degrees of freedom\n"
            f"Residual deviance: {residual}  on {residual_df}  degrees of freedom\n"
            f"{self._deleted_line()}AIC: {format_number(self.aic, 5, nan='NA')}\n\n"
            f"Number of Fisher Scoring iterations: {self.iter}\n"
        )


class GLMOptions(FitOptions, total=False):
    maxit: int
    epsilon: float
    control: Mapping[str, Any] | None
    start: Sequence[float] | None


@overload
def glm(
    formula: str,
    family: Any = ...,
    data: Any = ...,
    *,
    by: None = ...,
    **options: Unpack[GLMOptions],
) -> GeneralizedModel: ...
@overload
def glm(
    formula: str, family: Any = ..., data: Any = ..., *, by: By, **options: Unpack[GLMOptions]
) -> Groups[GeneralizedModel]: ...
@public
def glm(
    formula: str,
    family: Any = _DEFAULT_FAMILY,
    data: Any = None,
    *,
    maxit: int = DEFAULT_MAXIT,
    epsilon: float = 1e-8,
    control: Mapping[str, Any] | None = None,
    start: Sequence[float] | None = None,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str = "omit",
    contrasts: Any = None,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> GeneralizedModel | Groups[GeneralizedModel]:
    """Fit a generalized linear model, such as a logistic or Poisson regression. R: ``glm``.

    Parameters
    ----------
    formula, data, subset, weights, offset, na_action, contrasts, by, env
        As for `lm`. A binomial response is 0/1, boolean, no/yes, a factor whose first level is
        failure, a proportion with its trials as weights, or ``cbind(successes, failures)``.
    family : str or Family
        A name such as ``"binomial"``, or a call such as ``binomial(link="probit")``.
    maxit : int
        The most iterations.
    epsilon : float
        Stop when the deviance changes by less than this share.
    control : dict, optional
        Those two in R's way, as a dict or from `glm_control`.
    start : sequence of float, optional
        Starting values for the coefficients.

    Returns
    -------
    GeneralizedModel or Groups

    Examples
    --------
    >>> m = br.glm("am ~ wt", family="binomial", data=mtcars)
    >>> br.confint(m, "wt").round(3)
        2.5 %  97.5 %
    wt -7.699  -1.833
    """
    rule = stopping_rule(control, epsilon, maxit)
    settings = Settings(Family.of(family), read_start(start), epsilon, maxit, copy.copy(control))
    rows = RowOptions.of(subset, weights, offset, na_action)
    call = ModelCall.of(glm, _ARGUMENTS, formula, data, rows, contrasts, settings)
    stacked = partial(fit_stacked, family=settings.family, **rule) if start is None else None
    return fit_call(call, partial(_fit, settings=settings, **rule), by, env, fit_stacked=stacked)


def _fit(prepared: ModelData, settings: Settings, epsilon: float, maxit: int) -> GeneralizedModel:
    start = start_for(prepared.design, settings.start)
    outcome = read_outcome(prepared.frame, settings.family)
    irls = IRLS(settings.family, outcome, prepared.frame.offset, maxit, epsilon)
    result = irls.fit(prepared.matrix.for_passes(), start)
    fit = checked_fit(prepared, irls, result)
    return GeneralizedModel(prepared, fit, settings.start, result.converged, result.steps)


def read_start(start: Any) -> tuple[float, ...] | None:
    return None if start is None else tuple(measurements(start, "start").tolist())


def start_for(design: Design, start: tuple[float, ...] | None) -> Array | None:
    if start is not None and len(start) != len(design.names):
        raise BroomishError(
            f"start must have {len(design.names)} numbers, for {listing(design.names)}."
        )
    return None if start is None else np.array(start)


def checked_fit(prepared: ModelData, irls: IRLS, result: IRLSResult) -> GLMFit:
    """The fit, after a warning of anything that is wrong with it."""
    family, outcome, matrix = irls.family, irls.outcome, prepared.matrix
    _warn_of_trouble(result, family)
    if family.is_binomial or family.is_count:
        warn_of_pure_levels(matrix, outcome, result.point.mu, family.is_binomial)
    return GLMFit(
        *(matrix, outcome.y, irls.offset, outcome.weights, result.coefficients, result.factor),
        *(irls, result.point, result.weights, prepared.design.terms.has_intercept),
    )


def _warn_of_trouble(result: IRLSResult, family: Family) -> None:
    if not result.converged:
        warn(f"The algorithm did not converge in {result.steps} iterations. Try a larger maxit.")
    if result.halved:
        warn("The algorithm stopped at a boundary value. Try another link, or give start=.")
    low, high = result.point.mu.min(), result.point.mu.max()
    if family.family == "binomial" and min(low, 1 - high) < 10 * EPSILON:
        warn(
            "Fitted probabilities numerically 0 or 1 occurred. The predictors may separate the "
            "outcomes, and then the estimates and tests are not reliable."
        )
    if family.is_count and family.family != "quasipoisson" and low < 10 * EPSILON:
        warn("Fitted rates numerically 0 occurred. Some group may have no events.")
