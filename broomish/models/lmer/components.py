"""lme4's functions for the parts of a mixed model, and their results."""

from __future__ import annotations

from typing import Any

import pandas as pd

from broomish.base.model import as_model
from broomish.base.variances import ByFactor, VarianceComponents
from broomish.core.checks import public
from broomish.models.lmer.model import MixedModel


def _mixed(model: Any) -> MixedModel:
    if not isinstance(fit := as_model(model), MixedModel):
        raise fit.lacks("random effects, as lmer() has")
    return fit


@public
def fixef(model: Any) -> pd.Series:
    """The fixed effects. R: ``lme4::fixef``.

    Examples
    --------
    >>> br.fixef(br.lmer("mpg ~ wt + (1 | cyl)", mtcars)).round(2).to_dict()
    {'(Intercept)': 31.52, 'wt': -3.52}
    """
    return _mixed(model).flat_coefficients


@public
def ranef(model: Any, condVar: bool = True) -> ByFactor:
    """The predicted random effects: a frame for each grouping factor. R: ``lme4::ranef``.

    `plot` of the result draws them with intervals. Their standard deviations are in
    ``tidy(model, effects="ran_vals")`` whatever `condVar` says.

    Examples
    --------
    >>> br.ranef(br.lmer("mpg ~ wt + (1 | cyl)", mtcars))["cyl"].round(2)
       (Intercept)
    4         2.96
    6        -0.73
    8        -2.23
    """
    return _mixed(model).random_effects


@public
def VarCorr(model: Any) -> VarianceComponents:
    """The covariance of each random term, and the residuals' variance. R: ``lme4::VarCorr``.

    Examples
    --------
    >>> br.VarCorr(br.lmer("mpg ~ wt + (1 | cyl)", mtcars))
     Groups   Name        Std.Dev.
     cyl      (Intercept) 2.8432
     Residual             2.5596
    """
    return as_model(model).variances


@public
def isSingular(model: Any) -> bool:
    """Whether a variance is 0, or effects are perfectly correlated. R: ``lme4::isSingular``.

    Examples
    --------
    >>> br.isSingular(br.lmer("mpg ~ wt + (1 | cyl)", mtcars))
    False
    """
    return _mixed(model).is_singular
