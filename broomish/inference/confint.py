"""Confidence intervals for coefficients."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from broomish.checks import check_level, public
from broomish.errors import BroomishError, listing, suggestion
from broomish.generics import confint
from broomish.inference.profile import profile_intervals
from broomish.inference.wald import Wald
from broomish.models.glm import GeneralizedModel
from broomish.models.model import Model, as_model
from broomish.models.parsnip import ModelFit
from broomish.numerals import Array, format_numbers


def intervals(model: Model, wald: Wald, columns: Array, level: float) -> tuple[Array, Array]:
    """The limits that R gives for this kind of model."""
    if isinstance(model, GeneralizedModel):
        return profile_intervals(model, columns, level)
    low, high = wald.interval(level)
    return low[columns], high[columns]


@confint.register(Model)
@confint.register(ModelFit)
def confint_model(x: Any, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    check_level("level", level)
    model = as_model(x, "confint")
    columns = pick_coefficients(model.design.names, parm)
    limits = intervals(model, Wald.of(model), columns, level)
    return limits_frame(model.design.names, columns, limits, level)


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
    fit = as_model(model, "confint_default")
    columns = pick_coefficients(fit.design.names, parm)
    low, high = Wald.of(fit)._replace(df=math.inf).interval(level)
    return limits_frame(fit.design.names, columns, (low[columns], high[columns]), level)


def pick_coefficients(names: Sequence[str], parm: Any) -> Array:
    """The positions of the coefficients with these names, or these numbers counted from 1."""
    if parm is None:
        return np.arange(len(names))
    positions = []
    for wanted in parm if pd.api.types.is_list_like(parm) else [parm]:
        if pd.api.types.is_integer(wanted) and 1 <= wanted <= len(names):
            positions.append(wanted - 1)
        elif isinstance(wanted, str) and wanted in names:
            positions.append(names.index(wanted))
        else:
            raise BroomishError(
                f"There is no coefficient {wanted!r}.{suggestion(str(wanted), names)} Give one of "
                f"{listing(names, 12)}, or a position counted from 1."
            )
    return np.array(positions, dtype=int)


def limits_frame(
    names: Sequence[str], columns: Array, limits: tuple[Array, Array], level: float
) -> pd.DataFrame:
    percents = format_numbers([50 * (1 - level), 50 * (1 + level)], 3)
    headings = [f"{percent.strip()} %" for percent in percents]
    return pd.DataFrame(np.column_stack(limits), [names[j] for j in columns], headings)
