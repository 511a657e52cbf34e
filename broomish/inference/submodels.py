"""Fits of the same response and rows to other terms, as ANOVA and stepwise selection need."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from broomish.formula.design import Block, Design, learn_design
from broomish.formula.matrix import ModelMatrix
from broomish.formula.terms import Terms
from broomish.models.glm import GeneralizedModel
from broomish.models.least_squares import drop_aliased, reduce, reduce_columns
from broomish.models.model import Model, less_offset
from broomish.models.request import Problem
from broomish.numerals import Array


class Fit(NamedTuple):
    rank: int
    deviance: float


class Submodels:
    """Fits any blocks of columns made from the predictors of `model`, or of a `wider` problem.

    For `lm` this passes over the data only when it meets columns that it has not yet reduced.
    """

    def __init__(self, model: Model, wider: Problem | None = None) -> None:
        assert wider is None or np.array_equal(wider.frame.positions, model.frame.positions)
        self.model, self.predictors = model, (wider or model.problem).matrix.predictors
        self._known: dict[object, tuple[Block, Array]] = {}
        self._register(model.design.blocks)
        # Dropping aliased columns discards only rounding error, so this still stands for the data.
        self._factor = model.solution.system.factor

    def fit(self, blocks: Sequence[Block]) -> Fit:
        model = self.model
        if isinstance(model, GeneralizedModel):
            scored = model.scoring.fit(self._matrix(blocks).dense())
            return Fit(scored.solution.system.rank, scored.point.deviance)
        self.prepare(blocks)
        columns = np.concatenate([np.empty(0, int), *(self._known[b.key][1] for b in blocks)])
        system = drop_aliased(reduce_columns(self._factor, columns), model.request.settings["tol"])
        return Fit(system.rank, system.rss if system.rank < model.nobs else 0.0)

    def prepare(self, blocks: Iterable[Block]) -> None:
        """Reduce any new ones of these blocks, all in one pass."""
        if not isinstance(self.model, GeneralizedModel) and self._register(blocks):
            matrix = self._matrix([block for block, _ in self._known.values()])
            y = less_offset(self.model.observed, self.model.frame)
            self._factor = reduce(matrix, y, self.model.prior)

    def design(self, terms: Terms) -> Design:
        labels = [terms.variables[position].label for position in terms.predictors]
        predictors = {label: self.predictors[label] for label in labels}
        return learn_design(terms, predictors, self.model.request.contrasts)

    def _matrix(self, blocks: Sequence[Block]) -> ModelMatrix:
        return ModelMatrix(blocks, self.predictors, len(self.model.observed))

    def _register(self, blocks: Iterable[Block]) -> bool:
        before = len(self._known)
        for block in blocks:
            if block.key not in self._known:
                start = sum(len(known.names) for known, _ in self._known.values())
                self._known[block.key] = block, start + np.arange(len(block.names))
        return len(self._known) > before


def term_blocks(design: Design) -> tuple[list[Block], list[Block]]:
    """The intercept's block, if there is one, and those of the terms."""
    blocks, first = list(design.blocks), int(design.terms.has_intercept)
    return blocks[:first], blocks[first:]
