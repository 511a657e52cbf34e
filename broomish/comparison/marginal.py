"""car's ``Anova``: the tests of types II and III by refitting, or by Wald's statistic."""

from __future__ import annotations

from typing import Any

import numpy as np

from broomish.base.anova_table import AnovaTable, Column
from broomish.base.model import FittedModel, as_model
from broomish.comparison.anova import TYPES
from broomish.comparison.anova_types import MarginalTerms, containing, marginal_kind
from broomish.comparison.wald import (
    error_df,
    is_linear,
    joint_statistic,
    robust_choice,
    wald_columns,
)
from broomish.core.arrays import Array
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError
from broomish.formula.design import INTERCEPT
from broomish.inference.coeftest import coefficients_under


@public
def Anova(
    model: Any,
    type: int | str = "II",
    test_statistic: str | None = None,
    white_adjust: bool | str = False,
    vcov: Any = None,
) -> AnovaTable:
    """Test each term given the others. R: ``car::Anova``.

    Parameters
    ----------
    model : model
        From `lm`, `glm`, `rlm` or `polr`.
    type : {"II", "III", 2, 3}
        Test a term after all that do not contain it, or after all others. With interactions,
        type III needs ``contrasts="contr.sum"`` in the fit.
    test_statistic : {"LR", "Wald", "F"}, optional
        F for an `lm` or `rlm`, and otherwise the likelihood ratio. "Wald" is by chi-squared.
    white_adjust, vcov
        As for `linearHypothesis`. A `glm` or `polr` then needs ``test_statistic="Wald"``.

    Examples
    --------
    >>> br.Anova(br.lm("mpg ~ wt + hp", mtcars))["Sum Sq"].round(2).to_dict()
    {'wt': 252.63, 'hp': 83.27, 'Residuals': 195.05}
    """
    fit, vcov = as_model(model), robust_choice(vcov, white_adjust)
    kind = TYPES.get(type, 1)
    if kind == 1:
        raise BroomishError(f"type={type!r} is not supported. Use 2 or 3, or anova() for type 1.")
    if fit.tests_terms_by_wald:
        choose("test_statistic", test_statistic or "Chisq", ("Chisq", "Wald"))
        table = _wald_table(fit, kind, "Chisq", vcov)
        return _mixed_table(table) if fit.has("variances") else table
    tests = ("F", "Wald") if is_linear(fit) else ("LR", "Wald", "F")
    test = choose("test_statistic", tests[0] if test_statistic is None else test_statistic, tests)
    if test == "Wald":
        return _wald_table(fit, kind, "Chisq", vcov)
    if is_linear(fit) and (vcov is not None or not fit.has("least_squares")):
        return _wald_table(fit, kind, "F", vcov)
    if vcov is not None:
        raise BroomishError(f"The {test} test uses no covariance. Add test_statistic='Wald'.")
    return fit.submodels().marginal_table(kind, test)


def _mixed_table(table: AnovaTable) -> AnovaTable:
    """car names the test in the title, and puts the statistic first."""
    title, response = table.heading
    heading = title.replace(" tests)", " Wald chisquare tests)"), response
    return AnovaTable(heading, table.rows, {"Chisq": table.columns["Chisq"], **table.columns})


def _wald_table(model: FittedModel, kind: int, test: str, vcov: Any) -> AnovaTable:
    design, own = model.prepared.design, coefficients_under(model, vcov)
    kind = marginal_kind(design.terms, kind)
    if np.isnan(own.estimates).any():
        raise BroomishError(
            "Wald tests of terms are undefined when coefficients are aliased. Leave the aliased "
            "terms out, or use the default test and covariance."
        )
    owner_of = dict(zip(design.names, design.assign))
    names = model.parameters.names[: model.n_coefficients]  # without the class, for multinom
    owners = np.array([owner_of[name] - 1 for name in names])  # -1 for the intercept

    def columns_of(terms: set[int]) -> Array:
        return np.flatnonzero(np.isin(owners, list(terms)))

    # A term adds to the statistic of the terms that contain it, as it would to a sum of squares.
    rows = {INTERCEPT: (-1, set[int]())} if kind == 3 and INTERCEPT in names else {}
    for i, above in enumerate(containing(design.terms.identities)):
        rows[design.terms.labels[i]] = i, above if kind == 2 else set()
    df = np.array([len(columns_of({i})) for i, _ in rows.values()], dtype=int)
    gains = [
        joint_statistic(own, columns_of(above | {i})) - joint_statistic(own, columns_of(above))
        for i, above in rows.values()
    ]
    terms, error = MarginalTerms(kind, list(rows), df, np.maximum(gains, 0)), error_df(model)
    heading = terms.title(), f"Response: {design.terms.response.label}"
    columns = wald_columns(test, terms.change, df, error)
    if test == "Chisq":
        return AnovaTable(heading, terms.labels, {"Df": Column.of(df), **columns})
    columns = {name: column.before_blank() for name, column in columns.items()}
    return AnovaTable(heading, [*rows, "Residuals"], {"Df": Column.of([*df, error]), **columns})
