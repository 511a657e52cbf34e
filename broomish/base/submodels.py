"""Fits of one response and its rows to other terms, as ANOVA and stepwise selection need."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from broomish.base.anova_table import AnovaTable, Column, read_test
from broomish.base.data import ModelData
from broomish.base.model import FittedModel
from broomish.core.arrays import Array
from broomish.core.checks import check_positive
from broomish.core.errors import BroomishError
from broomish.formula.design import Block, Design, learn_design
from broomish.formula.matrix import ModelMatrix
from broomish.formula.terms import Terms

Nested = tuple[Sequence[Block], Sequence[Block]]
"""The columns of a smaller model and of a larger."""


def without(blocks: Sequence[Block], omitted: Collection[int]) -> list[Block]:
    return [block for i, block in enumerate(blocks) if i not in omitted]


class SubmodelFit(NamedTuple):
    rank: int
    deviance: float


class Scoring(NamedTuple):
    """The options of `drop1`, `add1` and `step`."""

    test: str
    k: float
    scale: float  # a dispersion that is taken as known, or 0

    @classmethod
    def of(cls, test: str | bool | None, k: float, scale: float) -> Scoring:
        check_positive("k", k, or_zero=True)
        check_positive("scale", scale, or_zero=True)
        if (chosen := read_test(test, "none")) == "Cp":
            raise BroomishError("test='Cp' is for anova(). For Cp here, give scale= a variance.")
        return cls(chosen, k, scale)


class Submodels(ABC):
    """Fits any blocks of columns made from the predictors of `model`, or of a `wider` formula.

    Each kind of model also lays out the results in the tables that R has for it.
    """

    needs_refit = True
    """Whether `step` must fit each model that it moves to before it can score the next moves."""

    headings: Mapping[str, str] = MappingProxyType({})
    """The columns of `drop1` that R names otherwise for this kind of model."""

    def __init__(self, model: FittedModel, wider: ModelData | None) -> None:
        self.model, self.prepared = model, model.prepared
        self.predictors = (wider or self.prepared).matrix.predictors

    @property
    def family(self) -> str:
        """Models can be compared only if this is the same."""
        return self.model.kind

    @property
    @abstractmethod
    def whole(self) -> SubmodelFit:
        """The model's own fit."""

    @abstractmethod
    def fit(self, blocks: Sequence[Block]) -> SubmodelFit: ...

    def fit_each(self, models: Iterable[Sequence[Block]]) -> list[SubmodelFit]:
        return [self.fit(blocks) for blocks in models]

    def fits_without(
        self, blocks: Sequence[Block], omissions: Sequence[Collection[int]]
    ) -> list[SubmodelFit]:
        """The fit to the `blocks` less those at each set of positions."""
        return self.fit_each(without(blocks, omitted) for omitted in omissions)

    def fits_with(self, blocks: Sequence[Block], extras: Sequence[int]) -> list[SubmodelFit]:
        """The fit to the `blocks` with only one of those at these positions, for each in turn."""
        return self.fit_each(without(blocks, set(extras) - {i}) for i in extras)

    def fit_terms(self, terms: Terms) -> SubmodelFit:
        is_own = terms is self.prepared.design.terms
        return self.whole if is_own else self.fit(self.design(terms).blocks)

    @abstractmethod
    def criterion(self, terms: Terms, scoring: Scoring) -> float:
        """R's ``extractAIC``. The `terms` are the model's own if it `needs_refit`."""

    @abstractmethod
    def change_columns(
        self, ranks: Array, deviances: Array, sign: int, scoring: Scoring
    ) -> dict[str, Column]:
        """The table of `drop1` (`sign` -1) or `add1` (+1) after Df. The current fit is first."""

    def score_columns(self, pairs: Iterable[Nested], df: Array, scale: float) -> dict[str, Column]:
        """The further columns of that table under Rao's score test."""
        raise BroomishError(f"test='Rao' is for glm(), not {self.model.kind}. Use test='Chisq'.")

    @abstractmethod
    def sequential_table(self, test: str | bool | None) -> AnovaTable:
        """Each term after those before it."""

    @abstractmethod
    def marginal_table(self, kind: int, test: str | bool | None) -> AnovaTable:
        """Each term after the others, by type 2 or 3."""

    @abstractmethod
    def comparison_table(self, others: Sequence[Any], test: str | bool | None) -> AnovaTable:
        """This model beside the `others`, which are the submodels of models of its family."""

    def design(self, terms: Terms) -> Design:
        labels = [terms.variables[position].label for position in terms.predictors]
        predictors = {label: self.predictors[label] for label in labels}
        return learn_design(terms, predictors, self.prepared.call.contrasts)

    def matrix(self, blocks: Sequence[Block]) -> ModelMatrix:
        return ModelMatrix(blocks, self.predictors, self.prepared.matrix.n_rows)

    @property
    def response_line(self) -> str:
        return f"Response: {self.prepared.design.terms.response.label}"
