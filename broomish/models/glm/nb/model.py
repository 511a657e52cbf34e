"""`glm_nb`, and the model that it returns: a `glm` at the theta that is most likely."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from broomish.base.anova_table import AnovaTable, Column
from broomish.base.call import ModelCall
from broomish.base.data import ModelData
from broomish.base.fitting import By, fit_call
from broomish.base.grouped import Groups
from broomish.base.model import Resampler
from broomish.base.parameters import Likelihood, Parameters
from broomish.base.submodels import Submodels
from broomish.comparison.likelihoods import ratio_table
from broomish.core.arrays import Array, Columns
from broomish.core.checks import check_positive, choose, public
from broomish.core.errors import BroomishError, warn
from broomish.formula.language.syntax import Name
from broomish.formula.row_options import RowOptions
from broomish.linalg.matrix import Dense
from broomish.models.glm.control import stopping_rule
from broomish.models.glm.irls import DEFAULT_MAXIT, IRLS, IRLSResult
from broomish.models.glm.model import (
    GeneralizedModel,
    GLMOptions,
    checked_fit,
    read_start,
    start_for,
)
from broomish.models.glm.nb.fit import ThetaFit, count_model, fit_theta
from broomish.models.glm.negative_binomial import COUNT_LINKS, NegativeBinomial
from broomish.models.glm.outcome import read_outcome
from broomish.models.glm.submodels import Deviances
from broomish.models.optimize import results_at
from broomish.text.numerals import format_number, round_decimal, signif

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ARGUMENTS = (
    "formula data weights subset na_action start control contrasts offset epsilon maxit "
    "init_theta link"
)


class Settings(NamedTuple):
    link: Name  # R's call shows it without quotes, even when it is the default
    init_theta: float | None
    start: tuple[float, ...] | None
    epsilon: float
    maxit: int
    control: Mapping[str, Any] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NegativeBinomialModel(GeneralizedModel):
    """The result of `glm_nb`."""

    theta: float
    SE_theta: float

    @property
    def twologlik(self) -> float:
        return 2 * self.likelihood.value

    @property
    def likelihood(self) -> Likelihood:
        return self._fit.likelihood._replace(df=self.rank + 1)

    @cached_property
    def results(self) -> Any:
        """The same fit as statsmodels' NegativeBinomial results, whose alpha is 1 / theta.

        That class has only the log link and a finite theta, so otherwise they are GLM results.
        """
        from broomish.models.interop import endog_and_exog

        fit = self._fit
        if self.family.link != "log" or math.isinf(self.theta):
            return super().results
        y, x = endog_and_exog(self, fit.observed, fit.carrying_weight)
        params = np.append(fit.coefficients[fit.factor.kept], 1 / self.theta)
        return results_at(count_model(fit.irls, y, x, fit.offset), params, self.converged, "newton")

    @property
    def _profiled(self) -> Parameters:
        return replace(self.parameters, df=self.df_residual or math.inf)  # as R's profiles show

    def submodels(self, wider: ModelData | None = None) -> Submodels:
        return _HeldTheta(self, wider, self._fit)

    def resampler(self) -> Resampler:
        return super().resampler()._replace(refit_stack=None)  # each resample has its own theta

    def _refit(self, irls: IRLS, x: Dense, start: Array | None) -> IRLSResult:
        return _fit_both(irls, x, start, self.theta)[-1]

    def tidied(self, columns: Columns) -> Columns:
        """As in broom, an aliased column has no row."""
        return {name: values[self._fit.factor.kept] for name, values in columns.items()}

    def glance_row(self) -> dict[str, Any]:
        return super().glance_row() | self.likelihood.glance_columns()

    def summary_components(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("theta", "SE_theta", "twologlik")}
        return super().summary_components() | own

    def summary_text(self) -> str:
        # Theta is shown as far as the third digit of its standard error.
        is_known = 0 < self.SE_theta < math.inf
        decimals = max(2 - math.floor(math.log10(self.SE_theta)), 0) if is_known else 0

        def shown(value: float, rounded_to: int) -> str:
            return format_number(float(round_decimal(value, rounded_to)), min_decimals=decimals)

        return (
            f"{super().summary_text()}\n\n"
            f"              Theta:  {shown(self.theta, decimals)} \n"
            f"          Std. Err.:  {shown(self.SE_theta, decimals)} \n\n"
            f" 2 x log-likelihood:  {shown(self.twologlik, 3)} "
        )


class _HeldTheta(Deviances):
    """As in R, a model's submodels keep its theta. Models side by side each have their own."""

    @property
    def family(self) -> str:
        return f"{self._fit.family.link} {self.model.kind}"

    def sequential_table(self, test: str | bool | None) -> AnovaTable:
        warn("These tests hold theta fixed. To estimate it again, compare two glm_nb() models.")
        return super().sequential_table(test)

    def comparison_table(self, others: Sequence[Submodels], test: str | bool | None) -> AnovaTable:
        def fit_columns(models: Sequence[Any]) -> dict[str, Column]:
            return {
                "theta": Column.of([model.theta for model in models]),
                "Resid. df": Column.of([model.df_residual for model in models]),
                "2 x log-lik.": Column.of([model.twologlik for model in models]),
            }

        return ratio_table([self, *others], "Negative Binomial Models", test, fit_columns, "df")


class _Options(GLMOptions, total=False):
    link: Any
    init_theta: float | None


@overload
def glm_nb(
    formula: str, data: Any = ..., *, by: None = ..., **options: Unpack[_Options]
) -> NegativeBinomialModel: ...
@overload
def glm_nb(
    formula: str, data: Any = ..., *, by: By, **options: Unpack[_Options]
) -> Groups[NegativeBinomialModel]: ...
@public
def glm_nb(
    formula: str,
    data: Any = None,
    *,
    link: Any = "log",
    init_theta: float | None = None,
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
) -> NegativeBinomialModel | Groups[NegativeBinomialModel]:
    """Fit a regression for counts of variance mu + mu^2 / theta. R: ``MASS::glm.nb``.

    Parameters
    ----------
    formula, data, subset, weights, offset, na_action, contrasts, by, env
        As for `lm`.
    link : {"log", "sqrt", "identity"}
    init_theta : float, optional
        A value of theta to start from.
    maxit, epsilon, control, start
        As for `glm`, of the fits in which theta is held: the first is the Poisson.

    Returns
    -------
    NegativeBinomialModel or Groups
        A `glm` that also has `theta`, `SE_theta` and `twologlik`. As in R, the standard errors
        take theta as known. It is infinite, with a warning, if the counts are not over-dispersed.

    Examples
    --------
    >>> m = br.glm_nb("breaks ~ wool + tension", br.data("warpbreaks"))
    >>> round(m.theta, 2), round(m.SE_theta, 2)
    (9.94, 2.56)
    """
    rule = stopping_rule(control, epsilon, maxit)
    name = link.name if isinstance(link, Name) else getattr(link, "__name__", link)
    if init_theta is not None and init_theta != math.inf:
        check_positive("init_theta", init_theta)
    link = Name(choose("link", name, COUNT_LINKS))
    settings = Settings(link, init_theta, read_start(start), epsilon, maxit, copy.copy(control))
    rows = RowOptions.of(subset, weights, offset, na_action)
    call = ModelCall.of(glm_nb, _ARGUMENTS, formula, data, rows, contrasts, settings)
    return fit_call(call, partial(_fit, settings=settings, **rule), by, env)


def _fit(
    prepared: ModelData, settings: Settings, epsilon: float, maxit: int
) -> NegativeBinomialModel:
    frame, family = prepared.frame, NegativeBinomial.at(math.inf, settings.link.name)
    outcome = read_outcome(frame, family)
    if not np.average(outcome.y, weights=outcome.weights):
        label = frame.terms.response.label
        raise BroomishError(f"{label!r} is 0 in every row, so glm_nb() has nothing to estimate.")
    if not prepared.design.names:
        raise BroomishError("glm_nb() needs at least one coefficient. Keep the intercept.")
    start = start_for(prepared.design, settings.start)
    irls = IRLS(family, outcome, frame.offset, maxit, epsilon)
    found, irls, result = _fit_both(irls, prepared.matrix.dense(), start, settings.init_theta)
    if math.isinf(found.theta):
        warn(
            "The counts are not over-dispersed, so theta is infinite and this is the Poisson fit. "
            "Use glm(..., family='poisson'), or 'quasipoisson' if they are under-dispersed."
        )
    if not found.converged:
        warn(
            "glm_nb() did not converge: the likelihood has no maximum, as when some group has only "
            "zeros or a mean reaches 0. The estimates and tests are not reliable."
        )
    # R's call records the estimate of theta as the value to start from.
    recorded = settings._replace(init_theta=signif(found.theta, 10))._asdict()
    prepared = replace(prepared, call=replace(prepared.call, settings=recorded))
    return NegativeBinomialModel(
        *(prepared, checked_fit(prepared, irls, result), settings.start),
        *(found.converged and result.converged, result.steps),
        theta=found.theta,
        SE_theta=found.std_error,
    )


def _fit_both(
    irls: IRLS, x: Dense, start: Array | None, guess: float | None
) -> tuple[ThetaFit, IRLS, IRLSResult]:
    """Theta, and then the `glm` that takes it as known."""

    def held_at(theta: float) -> IRLS:
        return replace(irls, family=NegativeBinomial.at(theta, irls.family.link, is_estimated=True))

    poisson = held_at(math.inf)
    found = fit_theta(poisson, x, poisson.fit(x, start).point, guess)
    known = held_at(found.theta)
    return found, known, known.fit(x, eta=found.linear)
