"""Generalized linear models."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from broomish.checks import check_count, check_positive, public
from broomish.errors import BroomishError, listing, warn
from broomish.formula.matrix import Dense
from broomish.formula.rows import RowOptions
from broomish.inputs.convert import from_python
from broomish.models import interop
from broomish.models.families import Family, gaussian
from broomish.models.grouped import fit_request
from broomish.models.irls import DEFAULT_MAXIT, Scored, Scoring
from broomish.models.least_squares import Reduced
from broomish.models.model import Likelihood, Model, weigh
from broomish.models.outcome import read_outcome
from broomish.models.request import Problem, Request
from broomish.models.separation import warn_of_pure_levels
from broomish.numerals import EPSILON, Array

_DEFAULT_FAMILY = replace(gaussian(), written="")


@dataclass(frozen=True, eq=False, repr=False)
class GeneralizedModel(Model):
    """The result of `glm`."""

    function_name = "glm"

    scoring: Scoring
    scored: Scored

    @property
    def family(self) -> Family:
        return self.scoring.family

    @property
    def converged(self) -> bool:
        return self.scored.converged

    @property
    def iter(self) -> int:
        return self.scored.steps

    @property
    def linear(self) -> Array:
        return self.scored.point.eta

    @property
    def means(self) -> Array:
        return self.scored.point.mu

    @property
    def deviance(self) -> float:
        return self.scored.point.deviance

    @property
    def hat_system(self) -> tuple[Reduced, Array | None]:
        return self.solution.system, self.scored.weights

    @property
    def working_residuals(self) -> Array:
        return (self.observed - self.means) / self.family.slope(self.linear)

    @cached_property
    def weighted_residuals(self) -> Array:
        return weigh(self.family.distribution.resid_dev(self.observed, self.means), self.prior)

    @property
    def pearson_residuals(self) -> Array:
        spread = np.sqrt(self.family.distribution.variance(self.means))
        return weigh((self.observed - self.means) / spread, self.prior)

    @cached_property
    def dispersion(self) -> float:
        if self.family.has_fixed_dispersion:
            return 1.0
        pearson = float(np.sum(self.scored.weights * self.working_residuals**2))
        return pearson / self.residual_df if self.residual_df else math.nan

    @property
    def test_df(self) -> float:
        return math.inf if self.family.has_fixed_dispersion else self.residual_df

    @cached_property
    def likelihood(self) -> Likelihood:
        y, weights, trials = self.scoring.outcome
        value = self.family.log_likelihood(y, self.means, weights, trials, self.deviance)
        has_scale = not (self.family.has_fixed_dispersion or self.family.family.startswith("quasi"))
        if has_scale and self.residual_df == 0:  # as for lm, rather than rounding noise
            value = math.inf
        return Likelihood(value, self.rank + has_scale, len(y))

    @property
    def aic(self) -> float:
        return self.likelihood.criterion()

    @cached_property
    def null_deviance(self) -> float:
        """Of the intercept alone if the model has one, and else of a linear predictor of 0."""
        n, offset = len(self.observed), self.scoring.offset
        if not self.design.terms.has_intercept:
            with np.errstate(all="ignore"):
                means = self.family.mean(np.zeros(n) if offset is None else offset)
                return self.family.deviance(self.observed, means, self.prior)
        if offset is not None:
            return self.scoring.fit(Dense(np.ones((1, n))), eta=self.linear).point.deviance
        mean = np.average(self.observed, weights=self.prior)
        return self.family.deviance(self.observed, np.full(n, mean), self.prior)

    @property
    def df_null(self) -> int:
        return self.nobs - self.design.terms.has_intercept

    @property
    def y(self) -> pd.Series:
        return self.by_row(self.observed)

    @property
    def linear_predictors(self) -> pd.Series:
        return self.by_row(self.linear)

    @property
    def weights(self) -> pd.Series:
        """The working weights, as in R."""
        return self.by_row(self.scored.weights)

    @property
    def prior_weights(self) -> pd.Series:
        return self.by_row(np.ones(len(self.observed)) if self.prior is None else self.prior)

    @cached_property
    def results(self) -> Any:
        """The same fit as statsmodels' GLM results, on the full data."""
        return interop.glm_results(self, self.family.distribution, self.iter, self.converged)


@public
def glm(
    formula: str,
    family: Any = _DEFAULT_FAMILY,
    data: Any = None,
    *,
    maxit: int = DEFAULT_MAXIT,
    epsilon: float = 1e-8,
    start: Sequence[float] | None = None,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str = "omit",
    contrasts: Any = None,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> Any:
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
    check_count("maxit", maxit)
    check_positive("epsilon", epsilon)
    settings = {
        "family": Family.of(family),
        "start": None if start is None else tuple(from_python(start, "start").to_pandas().tolist()),
        "epsilon": epsilon,
        "maxit": maxit,
    }
    rows = RowOptions.of(subset, weights, offset, na_action)
    return fit_request(Request.of(glm, formula, data, rows, contrasts, **settings), _fit, by, env)


def _fit(problem: Problem) -> GeneralizedModel:
    frame, settings, names = problem.frame, problem.request.settings, problem.design.names
    family, start = settings["family"], settings["start"]
    if start is not None and (len(start) != len(names) or isinstance(start[0], str)):
        raise BroomishError(f"start must have {len(names)} numbers, for {listing(names)}.")
    outcome = read_outcome(frame, family)
    scoring = Scoring(family, outcome, frame.offset, settings["maxit"], settings["epsilon"])
    scored = scoring.fit(problem.matrix.dense(), None if start is None else np.array(start))
    _warn_of_trouble(scored, family)
    if family.is_binomial or family.is_poisson:
        warn_of_pure_levels(problem.matrix, outcome, scored.point.mu, family.is_binomial)
    return GeneralizedModel(problem, scored.solution, outcome.y, outcome.weights, scoring, scored)


def _warn_of_trouble(scored: Scored, family: Family) -> None:
    if not scored.converged:
        warn(f"The algorithm did not converge in {scored.steps} iterations. Try a larger maxit.")
    if scored.halved:
        warn("The algorithm stopped at a boundary value. Try another link, or give start=.")
    low, high = scored.point.mu.min(), scored.point.mu.max()
    if family.family == "binomial" and min(low, 1 - high) < 10 * EPSILON:
        warn(
            "Fitted probabilities numerically 0 or 1 occurred. The predictors may separate the "
            "outcomes, and then the estimates and tests are not reliable."
        )
    if family.family == "poisson" and low < 10 * EPSILON:
        warn("Fitted rates numerically 0 occurred. Some group may have no events.")
