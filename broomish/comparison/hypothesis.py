"""The Wald test of linear equations in the coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from broomish.base.anova_table import AnovaTable, Column
from broomish.base.model import FittedModel, as_model
from broomish.base.parameters import Parameters
from broomish.comparison.deviances import model_heading
from broomish.comparison.wald import (
    error_df,
    is_linear,
    robust_choice,
    wald_columns,
    wald_statistic,
)
from broomish.core.arrays import Array
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError, listing
from broomish.inference.coeftest import coefficients_under
from broomish.inference.equations import read_equations, write_constant, write_side


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearHypothesis(AnovaTable):
    """The result of `linearHypothesis`. `value` is each left side less its right."""

    sides: Sequence[str]
    rhs: Array
    value: Array
    vcov: Array  # of those values


@public
def linearHypothesis(
    model: Any,
    hypothesis_matrix: Any,
    rhs: Any = None,
    test: str | None = None,
    vcov: Any = None,
    white_adjust: bool | str = False,
    singular_ok: bool = False,
) -> LinearHypothesis:
    """Test linear equations in the coefficients, all at once. R: ``car::linearHypothesis``.

    Parameters
    ----------
    model : model
    hypothesis_matrix : str, list of str, or matrix
        Equations such as ``"wt = 2 * hp"``, in the names that `coef` gives; a lone left side
        equals 0. Or a row of multipliers for each equation.
    rhs : sequence of float, optional
        The right sides, where the equations have none.
    test : {"F", "Chisq"}, optional
        F for an `lm` or `rlm`, and otherwise chi-squared.
    vcov : matrix, str or function, optional
        As for `coeftest`.
    white_adjust : bool or {"hc0", "hc1", "hc2", "hc3", "hc4"}
        Another way to ask for `vcovHC`. True is "hc3".
    singular_ok : bool
        Allow a model with aliased coefficients, which are then held at 0.

    Examples
    --------
    >>> br.linearHypothesis(br.lm("mpg ~ wt + hp", mtcars), "wt = 100 * hp")["F"].round(3).tolist()
    [nan, 0.249]
    """
    fit, vcov = as_model(model), robust_choice(vcov, white_adjust)
    default = "F" if is_linear(fit) else "Chisq"
    test = choose("test", default if test is None else test, ("F", "Chisq"))
    own = _estimable(coefficients_under(fit, vcov), singular_ok)
    matrix, constants = read_equations(hypothesis_matrix, rhs, own.names)
    if not matrix.any(axis=1).all():
        raise BroomishError("An equation has no coefficient in it. Leave it out.")
    used = np.flatnonzero(matrix.any(axis=0))
    value = matrix @ own.estimates - constants
    covariance = matrix[:, used] @ own.covariance[np.ix_(used, used)] @ matrix[:, used].T
    statistic, df, error = wald_statistic(value, covariance), len(matrix), error_df(fit)

    columns = {"Res.Df": Column.of([error + df, error]), "Df": Column.of([df]).after_blank()}
    if vcov is None and _has_plain_squares(fit):
        rss, gain = fit.deviance, statistic * fit.least_squares.dispersion
        columns = {"Res.Df": columns["Res.Df"], "RSS": Column.of([rss + gain, rss])} | columns
        columns["Sum of Sq"] = Column.of([gain]).after_blank()
    tests = wald_columns(test, np.array([statistic]), np.array([df]), error)
    columns |= {name: column.after_blank() for name, column in tests.items()}
    sides = [write_side(row, own.names) for row in matrix]
    heading = (
        "\nLinear hypothesis test:",
        *(f"{side} = {write_constant(c)}" for side, c in zip(sides, constants.tolist())),
        f"\nModel 1: restricted model\nModel 2: {model_heading(fit)}\n",
        *["Note: Coefficient covariance matrix supplied.\n"] * (vcov is not None),
    )
    return LinearHypothesis(
        heading, ["1", "2"], columns, sides=sides, rhs=constants, value=value, vcov=covariance
    )


def _estimable(parameters: Parameters, singular_ok: bool) -> Parameters:
    aliased = np.isnan(parameters.estimates)
    if aliased.any() and not singular_ok:
        raise BroomishError(
            f"The coefficients {listing(parameters.index()[aliased])} are aliased, so the others "
            "may not mean what they seem to. Leave them out of the model, or use singular_ok=True."
        )
    return parameters.take(np.flatnonzero(~aliased))


def _has_plain_squares(model: FittedModel) -> bool:
    """Results of statsmodels may have a robust covariance, from which no RSS follows."""
    if not model.has("least_squares"):
        return False
    fit = model.least_squares
    plain = fit.dispersion * fit.factor.unscaled_covariance().diagonal()
    return np.allclose(model.parameters.covariance.diagonal()[fit.factor.kept], plain, 1e-6, 0)
