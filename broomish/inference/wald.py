"""Tests and intervals from an estimate and its standard error."""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from broomish.inference.covariance import covariance_matrix
from broomish.inference.distributions import lower_t_quantile
from broomish.models.lm import LinearModel
from broomish.models.model import Model
from broomish.numerals import Array


@functools.lru_cache(maxsize=256)
def critical_value(alpha: float, df: float) -> float:
    """The two-sided cut-off of t, or of z if `df` is infinite."""
    if df == 0:
        return math.nan
    return -float(special.ndtri(alpha / 2) if math.isinf(df) else lower_t_quantile(alpha / 2, df))


class Wald(NamedTuple):
    """Estimates that follow a t distribution on `df`, or the normal if that is infinite."""

    estimate: Array
    std_error: Array
    df: float

    @classmethod
    def of(cls, model: Model, vcov: Any = None) -> Wald:
        if isinstance(model, LinearModel):
            model.warn_if_perfect()
        if vcov is None:
            variances = model.dispersion * model.solution.unscaled_covariance.diagonal()
            return cls(model.estimates, model.with_aliased(np.sqrt(variances)), model.test_df)
        # lmtest::coeftest uses z for every glm.
        df = model.test_df if isinstance(model, LinearModel) else math.inf
        return cls(model.estimates, np.sqrt(covariance_matrix(model, vcov).diagonal()), df)

    @property
    def statistic(self) -> Array:
        with np.errstate(all="ignore"):
            return self.estimate / self.std_error

    @property
    def p_value(self) -> Array:
        lower = -np.abs(self.statistic)
        tail = special.ndtr(lower) if math.isinf(self.df) else special.stdtr(self.df, lower)
        return 2 * tail

    def interval(self, level: float) -> tuple[Array, Array]:
        margin = critical_value(1 - level, self.df) * self.std_error
        return self.estimate - margin, self.estimate + margin
