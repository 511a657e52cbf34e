"""Analysis of variance and of deviance: the terms of one model, or models side by side."""

from __future__ import annotations

from typing import Any

import numpy as np

from broomish.base.anova_table import AnovaTable
from broomish.base.model import FittedModel, as_model
from broomish.base.submodels import Submodels
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError

TYPES = {1: 1, 2: 2, 3: 3, "I": 1, "II": 2, "III": 3, "1": 1, "2": 2, "3": 3}


def anova_model(
    x: Any, *others: Any, type: int | str = 1, test: str | bool | None = None
) -> AnovaTable:
    first, *rest = (as_model(model).submodels() for model in (x, *others))
    kind = TYPES.get(type)
    if kind is None or (rest and kind != 1):
        raise BroomishError(f"type={type!r} is not supported. Use 1, or for one model 2 or 3.")
    for other in rest:
        _require_comparable(first, other)
    if rest:
        return first.comparison_table(rest, test)
    return first.sequential_table(test) if kind == 1 else first.marginal_table(kind, test)


def _require_comparable(first: Submodels, other: Submodels) -> None:
    families = [first.family, other.family]
    if families[0] != families[1]:
        raise BroomishError(f"Models of different kinds cannot be compared: {families}.")
    require_same_response(first.model, other.model)
    require_same_cases(first.model, other.model)


def require_same_response(first: FittedModel, other: FittedModel) -> None:
    responses = [own.prepared.design.terms.response.label for own in (first, other)]
    if responses[0] != responses[1]:
        raise BroomishError(f"The models have different responses, {responses}. Use one.")


def require_same_cases(first: FittedModel, other: FittedModel) -> None:
    if not same_cases(first, other):
        raise BroomishError(
            f"The models were not fitted to the same rows and weights ({first.nobs} and "
            f"{other.nobs} rows). Drop the rows with missing values first, and fit all the "
            "models to that frame."
        )


def same_cases(first: FittedModel, other: FittedModel) -> bool:
    """Whether the rows that carry weight agree in response and weight, in any order."""
    if first.case_weights is None and other.case_weights is None and _same_in_order(first, other):
        return True
    (our_rows, ours), (their_rows, theirs) = _cases(first), _cases(other)
    is_one_frame = first.cases.all_labels.equals(other.cases.all_labels)
    if is_one_frame and not np.array_equal(np.sort(our_rows), np.sort(their_rows)):
        return False
    return np.array_equal(ours, theirs) or np.array_equal(
        ours[:, np.lexsort(ours)], theirs[:, np.lexsort(theirs)]
    )


def _same_in_order(first: FittedModel, other: FittedModel) -> bool:
    """The usual case, which needs no sorting."""
    is_same_rows = np.array_equal(first.cases.positions, other.cases.positions)
    return is_same_rows and np.array_equal(first.observed, other.observed)


def _cases(model: FittedModel) -> tuple[Array, Array]:
    """The positions of the rows that carry weight, and their responses above their weights."""
    if (weights := model.case_weights) is None:
        return model.cases.positions, np.array([model.observed, np.ones(len(model.observed))])
    return model.cases.positions[weights > 0], np.array([model.observed, weights])[:, weights > 0]
