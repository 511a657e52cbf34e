"""A mixed model's printout and summary, as lme4 lays them out."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from broomish.base.parameters import Parameters
from broomish.base.variances import Covariance
from broomish.core.arrays import Array
from broomish.formula.language.deparser import deparse
from broomish.text import layout
from broomish.text.abbreviate import abbreviate
from broomish.text.numerals import format_number, format_numbers, round_decimal
from broomish.text.tables import coefficient_table, correlation_table, five_numbers

if TYPE_CHECKING:
    from broomish.models.lmer.model import MixedModel

SINGULAR = "boundary (singular) fit: see help('isSingular')"
_CONVERGED = "optimizer (bfgs) convergence code: 0 (OK)"
_MOST_CORRELATED = 12


def printout(model: MixedModel) -> str:
    fixed = model.parameters
    text = (
        f"{_heading(model)}{_criteria(model, 4)}Random effects:\n{model.variances.text(4)}"
        f"{_counts(model)}Fixed Effects:\n"
        f"{layout.named_vector(fixed.names, format_numbers(fixed.estimates, 4), gap=2)}"
        f"{_rank_note(model)}"
    )
    ending = f"{_CONVERGED} ; 0 optimizer warnings; 1 lme4 warnings " * model.is_singular
    return (text + ending).removesuffix("\n")


def summary_text(model: MixedModel) -> str:
    fixed, scaled = model.parameters, model.residual_values("pearson") / model.residual_sd
    table = coefficient_table(fixed.names, fixed_columns(fixed), np.isnan(fixed.estimates))
    text = (
        f"{_heading(model)}\n{_criteria(model, 1)}\nScaled residuals: \n{five_numbers(scaled)}\n"
        f"Random effects:\n{model.variances.text(4, with_variances=True)}{_counts(model)}\n"
        f"Fixed effects:\n{table}{_correlations(fixed)}{_rank_note(model)}"
    )
    return (text + f"{_CONVERGED}\n{SINGULAR}\n\n" * model.is_singular).removesuffix("\n")


def fixed_columns(fixed: Parameters) -> dict[str, Array]:
    return {
        "Estimate": fixed.estimates,
        "Std. Error": fixed.std_errors,
        "t value": fixed.statistics,
    }


def written_arguments(model: MixedModel) -> dict[str | None, str]:
    arguments = model.prepared.call.as_recorded().arguments
    return {name: deparse(value) for name, value in arguments if value is not None}


def _heading(model: MixedModel) -> str:
    method = "REML" if model.estimated.reml else "maximum likelihood "
    given = written_arguments(model) | {"formula": model.formula_text}
    names = (name for name in ("formula", "data", "weights", "offset", "subset") if name in given)
    lines = "".join(f"{name.title():>7}: {given[name]}\n" for name in names)
    return f"Linear mixed model fit by {method} ['lmerMod']\n{lines}"


def _criteria(model: MixedModel, decimals: int) -> str:
    fit = model.likelihood
    values = round_decimal([fit.criterion(), fit.bic, fit.value, model.deviance], decimals)
    if fit.restricted:
        return f"REML criterion at convergence: {format_number(values[-1])}\n"
    cells = [*format_numbers(values), str(model.df_residual)]
    return layout.named_vector(("AIC", "BIC", "logLik", "-2*log(L)", "df.resid"), cells)


def _counts(model: MixedModel) -> str:
    groups = "; ".join(f"{name}, {count}" for name, count in model.ngrps.items())
    return f"Number of obs: {model.nobs}, groups:  {groups}\n"


def _correlations(fixed: Parameters) -> str:
    """Of many coefficients, lme4 shows none."""
    if not 1 < len(fixed.names) <= _MOST_CORRELATED:
        return ""
    names = abbreviate(list(fixed.names), 11)
    correlations = Covariance("", fixed.names, fixed.covariance).correlations
    table = correlation_table(names, abbreviate(names, 6), correlations, 3)
    return f"\nCorrelation of Fixed Effects:\n{table}"


def _rank_note(model: MixedModel) -> str:
    if not (n := len(model.prepared.design.names) - len(model.parameters.names)):
        return ""
    dropped = f"{n} column{'s' * (n > 1)} / coefficient{'s' * (n > 1)}"
    return f"fit warnings:\nfixed-effect model matrix is rank deficient so dropping {dropped}\n"
