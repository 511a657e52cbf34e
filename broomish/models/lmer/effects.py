"""The columns and groups of each random term, in the fitted rows and in new ones."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from broomish.base.data import code_frame
from broomish.core.arrays import Array, one_of_each, spread
from broomish.core.errors import BroomishError, listing
from broomish.formula.design import Design
from broomish.formula.frame import ModelFrame
from broomish.formula.matrix import ModelMatrix
from broomish.formula.newdata import replay
from broomish.formula.random import MixedTerms, RandomTerm
from broomish.inputs.misreads import warn_of_odd_levels
from broomish.inputs.table import Table


@dataclass(frozen=True, eq=False)
class Effects:
    """A random term on the fitted rows."""

    term: RandomTerm
    design: Design
    matrix: ModelMatrix
    codes: Array  # each row's group
    groups: pd.MultiIndex  # each group's level of each grouping variable

    @classmethod
    def of(cls, term: RandomTerm, frame: ModelFrame) -> Effects:
        codes, factors = np.zeros(len(frame), dtype=np.int64), []
        for variable in term.grouping.variables:
            if (vector := frame.used[variable.name]).kind == "matrix":
                raise BroomishError(f"The groups {variable.label} must be a single column.")
            factors.append(factor := vector.as_factor().drop_unused())
            warn_of_odd_levels(factor.labels, variable.label)
            codes = pd.factorize(codes * len(factor.labels) + factor.values, sort=True)[0]
        members = one_of_each(codes)
        groups = pd.MultiIndex([f.labels for f in factors], [f.values[members] for f in factors])
        return cls(term, *code_frame(replace(frame, terms=term.effects), {}), codes, groups)

    @property
    def name(self) -> str:
        return self.term.name

    @property
    def width(self) -> int:
        return self.matrix.width

    @property
    def levels(self) -> list[str]:
        return list(map(":".join, self.groups))

    def predict(self, values: Array, frame: ModelFrame, table: Table, allow_new: bool) -> Array:
        """The term's share of each new row's mean, given `values` of shape (effects, groups)."""
        codes, is_missing = [], np.zeros(len(table), dtype=bool)
        for variable, levels in zip(self.term.grouping.variables, self.groups.levels):
            if absent := [key for key in frame.sources.read_by(variable.node) if key not in table]:
                raise BroomishError(
                    f"newdata lacks the groups {listing(absent)}. Add that column, or predict for "
                    "an average group with re_form='~0'."
                )
            factor = frame.blueprint.replay(variable.node, table).as_factor()
            codes.append(factor.with_levels(list(levels)).values)
            is_missing |= factor.missing()
        found = self.groups.get_indexer(pd.MultiIndex(self.groups.levels, codes))
        if not allow_new and (is_new := (found < 0) & ~is_missing).any():
            raise BroomishError(
                f"The rows {listing(table.index[is_new])} of newdata are in groups of {self.name} "
                "that were not fitted. To take them as average groups, pass allow_new_levels=True."
            )
        rows = replay(replace(frame, terms=self.term.effects), self.design, None, table)
        columns = spread(rows.matrix.dense().columns.T, rows.complete, len(table))
        unknown = 0 if allow_new else np.nan
        return np.where(found < 0, unknown, np.einsum("ij,ji->i", columns, values[:, found]))


def read_effects(frame: ModelFrame) -> tuple[Effects, ...]:
    """In lme4's order: from most groups to fewest, with ties reversed if anything has to move."""
    assert isinstance(frame.terms, MixedTerms)
    if not frame.terms.random:
        raise BroomishError("The formula has no random term. Add one such as (1 | g), or use lm().")
    effects = [Effects.of(term, frame) for term in frame.terms.random]
    for own in effects:
        _require_identified(own, len(frame))
    counts = [len(own.groups) for own in effects]
    if counts != sorted(counts, reverse=True):
        effects = sorted(effects, key=lambda own: len(own.groups))[::-1]
    return tuple(effects)


def _require_identified(effects: Effects, n_rows: int) -> None:
    name, n_groups = effects.name, len(effects.groups)
    if n_groups < 2:
        raise BroomishError(f"{name} has only one group in the rows used. Leave its term out.")
    if n_groups * effects.width >= n_rows:
        raise BroomishError(
            f"The term for {name} has {n_groups * effects.width} random effects but there are only "
            f"{n_rows} rows, so its variance cannot be told from the residuals'. Leave out that "
            "term or its slopes."
        )
