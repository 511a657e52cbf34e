"""The response of a generalized linear model, from any of the forms that R accepts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, listing, warn
from broomish.formula.frame import ModelFrame, numeric_response
from broomish.inputs.collation import sort_key
from broomish.inputs.misreads import blank_levels, misread_measurement, warn_of_odd_levels
from broomish.inputs.vector import Vector
from broomish.models.glm.families import Family

_ANSWERS = (("no", "yes"), ("false", "true"), ("0", "1"))


class Outcome(NamedTuple):
    y: Array
    weights: Array | None  # for a binomial, times the number of trials
    trials: Array | None = None  # only for cbind(successes, failures)

    def starting_means(self, family: Family) -> Array:
        """The response, moved just far enough that the link can take it."""
        if family.is_binomial:
            given = self.weights if self.trials is None else self.trials
            size = 1 if given is None else given
            return (size * self.y + 0.5) / (size + 1)
        if family.is_poisson:
            return self.y + 0.1
        # A negative binomial's zeros start where one step of R's fit to a lone 0 shows them to.
        return np.where(self.y == 0, 1 / 6, self.y) if family.is_count else self.y


def read_outcome(frame: ModelFrame, family: Family) -> Outcome:
    if family.is_binomial:
        return _binomial(frame, family)
    name = family.family.partition("(")[0]  # without a negative binomial's theta
    y = numeric_response(frame, f"the {name} family")
    problem = f"The {name} family cannot take the response {frame.terms.response.label!r}"
    if family.is_count:
        frame.require(y >= 0, y, f"{problem}: it has negative values", "Counts must be 0 or more.")
        if family.family != "quasipoisson" and (np.abs(y - np.round(y)) > 1e-7).any():
            fault = "infinite" if family.family == "poisson" else "not that of any distribution"
            warn(f"The counts are not whole numbers, so the AIC is {fault}. Try quasipoisson.")
    elif family.family != "gaussian":
        frame.require(y > 0, y, f"{problem}: it has values of 0 or less", "Each must be positive.")
    return Outcome(y, frame.weights)


def _binomial(frame: ModelFrame, family: Family) -> Outcome:
    response, label, weights = frame.response, frame.terms.response.label, frame.weights
    if response.is_coded:
        return Outcome(_successes(frame), weights)
    if response.kind == "matrix":
        if len(response.labels) != 2:
            raise BroomishError(f"{label} must have two columns: cbind(successes, failures).")
        counts = response.values
        frame.require(
            counts >= 0, counts, f"{label} has negative counts", "Each must be 0 or more."
        )
        trials = counts.sum(axis=1)
        y = np.divide(counts[:, 0], trials, out=np.zeros(len(trials)), where=trials > 0)
        outcome = Outcome(y, trials if weights is None else weights * trials, trials)
        if not np.any(outcome.weights):
            raise BroomishError(f"{label} has no trials in any row.")
    else:
        y = response.values if weights is None else np.where(weights > 0, response.values, 0)
        frame.require(
            (y >= 0) & (y <= 1),
            y,
            f"A binomial response must lie between 0 and 1, but {label!r} has other values",
            f"Write factor({label}) for two codes, or cbind(successes, failures) for counts.",
        )
        outcome, counts = Outcome(y, weights), y if weights is None else y * weights
    if family.family == "binomial" and (np.abs(counts - np.round(counts)) > 1e-3).any():
        warn("Non-integer #successes in a binomial glm. Give the numbers of trials as weights.")
    return outcome


def _successes(frame: ModelFrame) -> Array:
    """A factor's first level is failure, and every other is success."""
    label, used = frame.terms.response.label, frame.response.drop_unused()
    if blanks := blank_levels(used.labels):
        raise BroomishError(
            f"The response {label!r} has the value {listing(blanks)}, which would count as an "
            "outcome. Mark it as missing with na_values=, or replace it with NaN."
        )
    if used.kind == "text":
        return _answers(used, label)
    warn_of_odd_levels(used.labels, label)
    # A lone level keeps the part that it has among all the factor's levels.
    return ((used if len(used.labels) > 1 else frame.response).values > 0).astype(float)


def _answers(response: Vector, label: str) -> Array:
    """Text is taken only where its words say which is the event."""
    words = [word.strip().casefold() for word in response.labels]
    for failure, success in _ANSWERS:
        if set(words) <= {failure, success}:
            return np.equal(words, success).astype(float)[response.values]
    values = sorted(response.labels, key=sort_key)
    raise BroomishError(
        misread_measurement(response, label)
        or f"The response {label!r} is text with the values {listing(values)}, which does not say "
        f"what the event is. Name it, as in I({label} == {values[0]!r}) ~ ..., or make a factor "
        "whose first level is failure."
    )
