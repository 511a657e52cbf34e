"""Tests of each coefficient under a covariance of the user's choice."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import FittedModel, as_model
from broomish.base.parameters import Parameters
from broomish.core.checks import check_arguments, check_level, choose, public
from broomish.core.errors import BroomishError
from broomish.core.verbs import Pipeable
from broomish.inference.confint import wald_limits
from broomish.inference.covariance import parameters_under
from broomish.text.tables import coefficient_table


@dataclass(frozen=True, eq=False, repr=False)
class CoefficientTests(Pipeable):
    """The result of `coeftest`. ``t["Std. Error"]`` is a column, and `table` is the whole."""

    model: FittedModel
    parameters: Parameters

    @property
    def df(self) -> float:
        return self.parameters.df

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.parameters.summary_columns(), self.parameters.index(), copy=True)

    def __getitem__(self, column: str) -> pd.Series:
        table = self.table
        return table[choose("column", column, list(table))]

    def __repr__(self) -> str:
        own, letter = self.parameters, "z" if math.isinf(self.df) else "t"
        table = coefficient_table(own.names, own.summary_columns(), np.isnan(own.estimates), 5)
        return f"\n{letter} test of coefficients:\n\n{table}"


@public
def coeftest(
    model: Any, vcov: Any = None, df: float | None = None, **options: Any
) -> CoefficientTests:
    """Test each coefficient, under any covariance. R: ``lmtest::coeftest``.

    Parameters
    ----------
    model : model
    vcov : matrix, str or function, optional
        Such as ``vcovCL(m, "~ firm")``, ``"HC1"`` or ``vcovHC``. By default the model's own.
    df : float, optional
        Of the t tests, or infinity for z tests. By default z for a `glm` or `rlm`.
    **options
        For `vcov`, if that is a function.

    Examples
    --------
    >>> t = br.coeftest(br.lm("mpg ~ wt", mtcars), br.vcovHC, type="HC1")
    >>> t["Std. Error"].round(3).tolist()
    [2.195, 0.654]
    """
    fit = as_model(model)
    if not callable(vcov):
        if unused := options.keys() & {"type", "cluster", "lag"}:
            raise BroomishError(
                f"{unused.pop()}= needs a function as vcov, such as vcov=vcovHC or vcovCL."
            )
        check_arguments("coeftest", lambda model, vcov, df: None, (), options)
    parameters = coefficients_under(fit, partial(vcov, **options) if options else vcov)
    if vcov is not None:
        parameters = parameters.take(np.flatnonzero(~np.isnan(parameters.estimates)))
    if df is not None:
        if not df >= 0:
            raise BroomishError(f"df={df!r} must be positive, or math.inf for z tests.")
        parameters = replace(parameters, df=df or math.inf)
    return CoefficientTests(fit, parameters)


def coefficients_under(model: FittedModel, vcov: Any) -> Parameters:
    """Those of the parameters that `coef` gives, each under a name of its own."""
    own, n = parameters_under(model, vcov), model.n_coefficients
    return Parameters(own.labels[:n], own.estimates[:n], own.covariance[:n, :n], own.df)


def confint_coeftest(x: CoefficientTests, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    check_level("level", level)
    return wald_limits(x.parameters, len(x.parameters.names), parm, level)
