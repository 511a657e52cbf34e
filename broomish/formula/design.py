"""The design: which columns each term gets, learned from a model frame by R's rules.

R's coding rule keeps the model matrix at full rank. Within a term, a factor is coded by contrasts
if the rest of the term is empty or lies inside an earlier term; otherwise it gets a dummy for every
level. Without an intercept, the first factor in the formula gets dummies too.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, listing, suggestion, warn
from broomish.formula import contrasts
from broomish.formula.contrasts import Choice, Coding
from broomish.formula.frame import ModelFrame
from broomish.formula.language.syntax import Call, Parens
from broomish.formula.terms import Term, Terms
from broomish.inputs.misreads import warn_of_odd_levels
from broomish.inputs.vector import Vector

INTERCEPT = "(Intercept)"
_KEEP_CONTRAST = ("I", "as.factor")


class Part(NamedTuple):
    """One variable within one term."""

    label: str
    coding: Coding | None  # None for numbers


class Block(NamedTuple):
    """The columns of one term. The intercept is the term with no parts."""

    parts: tuple[Part, ...]
    names: tuple[str, ...]
    key: frozenset[tuple[str, bool]] = frozenset()  # equal where the columns span the same space


@dataclass(frozen=True, eq=False)
class Design:
    """All that turns variables into a model matrix, for the fitted data or for new data."""

    terms: Terms
    blocks: tuple[Block, ...]
    predictors: Mapping[str, Vector]  # by label and without values: their kinds and levels
    names: tuple[str, ...]

    @property
    def intercept_blocks(self) -> list[Block]:
        return list(self.blocks[: self.terms.has_intercept])

    @property
    def term_blocks(self) -> list[Block]:
        return list(self.blocks[self.terms.has_intercept :])

    @property
    def assign(self) -> Array:
        """Each column's term, counted from 1, with 0 for the intercept."""
        first = 0 if self.terms.has_intercept else 1
        widths = [len(block.names) for block in self.blocks]
        return np.repeat(np.arange(first, first + len(widths)), widths)


def read_predictors(frame: ModelFrame, keep_unused: bool = False) -> dict[str, Vector]:
    """The predictors by label, with text and logicals as factors. A fit drops unused levels."""
    predictors = {}
    for position in frame.terms.predictors:
        label, vector = frame.terms.variables[position].label, frame.variable(position)
        if vector.is_coded:
            used = vector if keep_unused and vector.is_factor else vector.drop_unused()
            limits.WIDTH.check(len(used.labels), f"The factor {label}")
            if len(used.labels) < 2:
                raise BroomishError(
                    f"The factor {label!r} has only the level {listing(used.labels)} in the rows "
                    "used, and needs two or more. Leave it out of the model."
                )
            warn_of_odd_levels(used.labels, label)
            vector = _with_own_contrast(used.as_factor(), frame, position)
        predictors[label] = vector.coded() if vector.kind == "logical" else vector
    return predictors


def _with_own_contrast(factor: Vector, frame: ModelFrame, position: int) -> Vector:
    """The factor, holding as `learned` the contrast that ``C()`` gave it."""
    variable = frame.terms.variables[position]
    node = variable.node
    while isinstance(node, Parens) or (isinstance(node, Call) and node.function in _KEEP_CONTRAST):
        node = node.children[0]
    if not (isinstance(node, Call) and node.function == "C" and node in frame.sources.learned):
        return factor
    learned = frame.sources.learned[node]
    if learned.levels == factor.labels:
        return replace(factor, learned=learned.arguments)
    warn(
        f"{variable.label} has levels that no fitted row has, so it gets the default contrasts, as "
        "in R. Drop those rows and levels from the data first, or use contrasts=."
    )
    return factor


def learn_design(
    terms: Terms, predictors: Mapping[str, Vector], choices: Mapping[str | None, Choice]
) -> Design:
    chosen = {
        label: choices.get(label.strip("`"), (x.learned or {}).get("_contrast", choices.get(None)))
        for label, x in predictors.items()
    }
    plan = _plan(terms, predictors)

    def width(label: str, in_full: bool) -> int:
        vector = predictors[label]
        if vector.is_coded and not in_full:
            return contrasts.n_columns(vector, chosen[label])
        return len(vector.labels) if vector.is_coded or vector.kind == "matrix" else 1

    total = terms.has_intercept + sum(math.prod(width(*part) for part in term) for term in plan)
    limits.WIDTH.check(total, "The model matrix")

    parts: dict[tuple[str, bool], Part] = {}
    for label, in_full in dict.fromkeys(part for term in plan for part in term):
        vector, coding = predictors[label], None
        if vector.is_coded and in_full:
            coding = contrasts.dummies(vector)
        elif vector.is_coded:
            coding = contrasts.contrast(vector, chosen[label], label)
        parts[label, in_full] = Part(label, coding)

    blocks = [Block((), (INTERCEPT,))] if terms.has_intercept else []
    for term in plan:
        own = tuple(parts[part] for part in term)
        blocks.append(Block(own, _column_names(own, predictors), frozenset(term)))
    empty = {
        label: Vector(np.empty(0), vector.kind, vector.labels)
        for label, vector in predictors.items()
    }
    return Design(terms, tuple(blocks), empty, tuple(n for block in blocks for n in block.names))


def check_contrasts(choices: Mapping[str | None, Choice], predictors: Mapping[str, Vector]) -> None:
    """Refuse a contrast for something that is not a factor in the model."""
    factors = [label.strip("`") for label, vector in predictors.items() if vector.is_coded]
    for name in choices:
        if name is not None and name not in factors:
            raise BroomishError(
                f"contrasts names {name!r}, which is not a factor in the model."
                f"{suggestion(str(name), factors)} Its factors are: {listing(factors) or 'none'}."
            )


def _plan(terms: Terms, predictors: Mapping[str, Vector]) -> list[list[tuple[str, bool]]]:
    """For each variable of each term, its label and whether it gets a dummy for every level."""
    plan = []
    earlier: set[Term] = set()
    containing: dict[int, set[Term]] = {}
    needs_dummies = not terms.has_intercept
    for term in terms.terms:
        parts = []
        for variable in term:
            label = terms.variables[variable].label
            in_full = False
            if predictors[label].is_coded:
                rest = tuple(other for other in term if other != variable)
                covered = not rest or rest in earlier
                covered = covered or bool(
                    set.intersection(*(containing.get(v, set()) for v in rest))
                )
                in_full, needs_dummies = needs_dummies or not covered, False
            parts.append((label, in_full))
        plan.append(parts)
        earlier.add(term)
        for variable in term:
            containing.setdefault(variable, set()).add(term)
    return plan


def _column_names(parts: tuple[Part, ...], predictors: Mapping[str, Vector]) -> tuple[str, ...]:
    names: list[str] = []
    for label, coding in parts:
        vector = predictors[label]
        suffixes = coding.suffixes if coding else vector.labels if vector.kind == "matrix" else [""]
        own = [label + suffix for suffix in suffixes]
        names = [f"{left}:{right}" for right in own for left in names] if names else own
    return tuple(names)
