"""Tests of each term given the others: types II and III, laid out as car's ``Anova``."""

from __future__ import annotations

from typing import Any

import numpy as np

from broomish.errors import BroomishError, warn
from broomish.inference.submodels import Fit, Submodels, term_blocks
from broomish.inference.tables import AnovaTable, chi_squared_p, f_test, read_test
from broomish.models.lm import LinearModel
from broomish.models.model import Model
from broomish.numerals import NA, Array


def marginal_table(model: Model, kind: int, test: Any) -> AnovaTable:
    is_linear = isinstance(model, LinearModel)
    test = read_test(test, "F" if is_linear else "Chisq", model)
    if test == "none" or (is_linear and test != "F"):
        raise BroomishError(f"test={test!r} is not supported for type {kind} here. Leave it out.")
    if model.residual_df == 0 and np.isfinite(model.test_df):
        raise BroomishError("No degrees of freedom are left to test with. Fit fewer terms.")
    if not model.design.terms.terms and kind == 2:
        warn("The model has only an intercept, so a type III test is given.")
        kind = 3
    if is_linear and kind == 3 and model.rank < len(model.design.names):
        raise BroomishError(
            "Type III tests are undefined when coefficients are aliased. Use type=2, or leave the "
            "aliased terms out."
        )
    labels, df, change = _contributions(model, kind, with_intercept=is_linear and kind == 3)
    title = "Anova Table" if is_linear else "Analysis of Deviance Table"
    heading = (
        f"{title} (Type {'I' * kind} tests)\n",
        f"Response: {model.design.terms.response.label}",
    )
    if test == "Chisq":
        statistic = change / model.dispersion
        columns = {"LR Chisq": statistic, "Df": df, "Pr(>Chisq)": chi_squared_p(statistic, df)}
        return AnovaTable(heading, labels, columns)

    error = model.deviance if is_linear else model.pearson_residuals @ model.pearson_residuals
    statistic, p_value = f_test(change, df, error / model.residual_df, model.residual_df)
    columns = {
        "Sum Sq": np.append(change, error),
        "Df": np.append(df, model.residual_df),
        "F value" if is_linear or kind == 2 else "F values": np.append(statistic, NA),
        "Pr(>F)": np.append(p_value, NA),
    }
    note = () if is_linear else ("Error estimate based on Pearson residuals \n",)
    return AnovaTable((*heading, *note), [*labels, "Residuals"], columns)


def _contributions(model: Model, kind: int, with_intercept: bool) -> tuple[list[str], Array, Array]:
    """Each term's degrees of freedom, and the deviance that it removes."""
    (intercept, blocks), terms = term_blocks(model.design), model.design.terms
    submodels, whole = Submodels(model), Fit(model.rank, model.deviance)

    def without(left_out: set[int]) -> Fit:
        rest = [block for i, block in enumerate(blocks) if i not in left_out]
        return submodels.fit(intercept + rest) if left_out else whole

    pairs = {"(Intercept)": (submodels.fit(blocks), whole)} if with_intercept and intercept else {}
    for i, (label, term) in enumerate(zip(terms.labels, terms.identities)):
        above = {j for j, other in enumerate(terms.identities) if kind == 2 and term < other}
        pairs[label] = without(above | {i}), without(above)
    df = np.array([large.rank - small.rank for small, large in pairs.values()], dtype=int)
    change = np.array([small.deviance - large.deviance for small, large in pairs.values()])
    return list(pairs), df, np.where(df > 0, np.maximum(change, 0), NA)
