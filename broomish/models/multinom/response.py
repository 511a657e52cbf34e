"""The response of `multinom`: each row's class, or its count in each class."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from broomish.core.arrays import Array, or_ones
from broomish.core.errors import BroomishError, listing, warn
from broomish.formula.frame import ModelFrame, class_response
from broomish.models.multinom.fit import ClassCounts


def read_classes(frame: ModelFrame) -> tuple[ClassCounts, tuple[str, ...]]:
    weights = or_ones(frame.weights, len(frame))
    if frame.response.kind == "matrix":
        counts, classes = _count_columns(frame, weights)
        rows, codes = np.nonzero(counts)
        response = ClassCounts(rows, codes, counts[rows, codes], frame.offset)
    else:
        codes, classes = _one_class_each(frame)
        rows = np.flatnonzero(weights)
        response = ClassCounts(rows, codes[rows], weights[rows], frame.offset)
    if response.offset is not None and len(classes) > 2:
        raise BroomishError("multinom() supports an offset only for two classes. Leave it out.")
    return response, classes


def _one_class_each(frame: ModelFrame) -> tuple[Array, tuple[str, ...]]:
    """As in R, whole numbers are taken as the names of classes."""
    given, variable = frame.response, frame.terms.response
    if not given.is_coded:
        frame.require(
            given.values % 1 == 0,
            given.values,
            f"The response of multinom() must be classes, but {variable.label!r} has fractions",
            f"If they are the names of classes, write factor({variable.label}).",
        )
        coded = frame.evaluated[variable.name].as_factor()
        frame = replace(frame, evaluated={**frame.evaluated, variable.name: coded})
    codes, classes = class_response(frame, "multinom()", least=2)
    if given.is_factor and (empty := [own for own in given.labels if own not in classes]):
        warn(f"These classes have no cases, and are left out: {listing(empty)}.")
    return codes, classes


def _count_columns(frame: ModelFrame, weights: Array) -> tuple[Array, tuple[str, ...]]:
    counts, label = frame.response.values, frame.terms.response.label
    frame.require(counts >= 0, counts, f"{label} has negative counts", "Each must be 0 or more.")
    classes = tuple(name or str(j) for j, name in enumerate(frame.response.labels, 1))
    if len(set(classes)) < max(len(classes), 2):
        raise BroomishError(f"{label} must have two or more columns, each with its own name.")
    counts = counts * weights[:, None]
    if empty := [name for name, own in zip(classes, counts.T) if not own.any()]:
        raise BroomishError(f"{label} has no cases of {listing(empty)}. Leave that column out.")
    return counts, classes
