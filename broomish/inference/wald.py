"""Tests and intervals from an estimate and its standard error."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from broomish.inference.covariance import covariance_matrix
from broomish.models.lm import LinearModel
from broomish.models.model import Model
from broomish.numerals import Array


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
        tail = (1 - level) / 2
        cutoff = special.ndtri(tail) if math.isinf(self.df) else special.stdtrit(self.df, tail)
        return self.estimate + cutoff * self.std_error, self.estimate - cutoff * self.std_error
