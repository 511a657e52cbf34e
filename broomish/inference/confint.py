"""Confidence intervals for coefficients."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import as_model
from broomish.base.parameters import Parameters
from broomish.core.arrays import Array
from broomish.core.checks import check_level, positions_of, public
from broomish.inference.covariance import parameters_under
from broomish.text.numerals import format_numbers


def confint_model(x: Any, parm: Any = None, level: float = 0.95, vcov: Any = None) -> pd.DataFrame:
    check_level("level", level)
    model = as_model(x)
    if vcov is not None:
        return wald_limits(parameters_under(model, vcov), model.n_coefficients, parm, level)
    names = model.for_inference().labels
    columns = pick_coefficients(names[: model.n_coefficients], parm)
    return limits_frame(names, columns, model.intervals(columns, level), level)


@public
def confint_default(model: Any, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    """Wald intervals from the normal distribution, for any model. R: ``confint.default``.

    Examples
    --------
    >>> br.confint_default(br.glm("am ~ wt", "binomial", mtcars), "wt").round(2)
        2.5 %  97.5 %
    wt  -6.84   -1.21
    """
    check_level("level", level)
    fit = as_model(model)
    parameters = fit.for_inference()
    normal = parameters.with_covariance(parameters.covariance, math.inf)
    return wald_limits(normal, fit.n_coefficients, parm, level)


def wald_limits(parameters: Parameters, n: int, parm: Any, level: float) -> pd.DataFrame:
    """For those of the first `n` parameters that `parm` picks."""
    columns = pick_coefficients(parameters.labels[:n], parm)
    low, high = parameters.interval(level)
    return limits_frame(parameters.labels, columns, (low[columns], high[columns]), level)


def pick_coefficients(names: Sequence[str], parm: Any) -> Array:
    """The positions of the coefficients with these names, or these numbers counted from 1."""
    if parm is None:
        return np.arange(len(names))
    return np.array(positions_of(parm, names, "coefficient"), dtype=int)


def limits_frame(
    names: Sequence[str], columns: Array, limits: tuple[Array, Array], level: float
) -> pd.DataFrame:
    percents = format_numbers([50 * (1 - level), 50 * (1 + level)], 3)
    headings = [f"{percent.strip()} %" for percent in percents]
    return pd.DataFrame(np.column_stack(limits), [names[j] for j in columns], headings)
