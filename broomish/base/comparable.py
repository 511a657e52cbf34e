"""When likelihoods can be compared.

A restricted (REML) one is the likelihood of what its own fixed effects leave of the response. Two
with different columns are of different data, and even a change of units moves one by a constant.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from broomish.base.model import FittedModel
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError


def why_incomparable(models: Sequence[FittedModel]) -> str | None:
    """A message, if these models' likelihoods cannot be compared."""
    if len({model.likelihood.tau for model in models} - {None}) > 1:
        return "The models are of different quantiles, so their likelihoods cannot be compared."
    restricted = [model.likelihood.restricted for model in models]
    if not any(restricted):
        return None
    if not all(restricted):
        cause = "Some of the models were fitted by REML and some by maximum likelihood"
    elif not all(_same_columns(models[0], other) for other in models[1:]):
        cause = "The models were fitted by REML with different fixed effects"
    else:
        return None
    return f"{cause}, so their likelihoods cannot be compared. Fit each by maximum likelihood (ML)."


def require_comparable_likelihoods(models: Sequence[FittedModel]) -> None:
    if reason := why_incomparable(models):
        raise BroomishError(reason)


def _same_columns(first: FittedModel, other: FittedModel) -> bool:
    """In any order of the terms or of the rows."""
    if not (first.formula_text and other.formula_text):  # statsmodels' results
        return set(first.parameters.names) == set(other.parameters.names)
    ours, theirs = (set(model.prepared.design.terms.identities) for model in (first, other))
    if ours != theirs or first.prepared.matrix.width != other.prepared.matrix.width:
        return False
    return np.allclose(_squared_lengths(first), _squared_lengths(other), rtol=1e-9, atol=0)


def _squared_lengths(model: FittedModel) -> Array:
    chunks = model.prepared.matrix.chunks()
    return np.sort(np.sum([np.einsum("ij,ij->i", chunk, chunk) for _, chunk in chunks], axis=0))
