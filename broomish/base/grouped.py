"""The groups of a fit with `by`, and their models."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall
from broomish.base.data import ModelData, prepare
from broomish.base.model import FittedModel
from broomish.base.stacked import StackedModel
from broomish.core.arrays import Array, Record, one_of_each
from broomish.core.errors import BroomishWarning, listing
from broomish.core.verbs import Pipeable
from broomish.formula.language.scope import Environment
from broomish.inputs.misreads import no_column
from broomish.inputs.table import Table, TableSlice
from broomish.text import layout
from broomish.text.numerals import format_numbers

Model = TypeVar("Model", bound=FittedModel, covariant=True)


@dataclass(frozen=True, eq=False)
class Grouping(Record):
    """The groups of a table, in sorted order. Missing values form a group, as in dplyr."""

    keys: pd.DataFrame
    codes: Array  # each row's group

    @classmethod
    def of(cls, table: Table, columns: Sequence[str]) -> Grouping:
        for name in columns:
            if name not in table:
                raise no_column(name, table.frame)
        frame = pd.DataFrame({name: table.array(name) for name in columns}, copy=False)
        codes = frame.groupby(list(columns), dropna=False, observed=True).ngroup().to_numpy()
        return cls(frame.take(one_of_each(codes)).reset_index(drop=True), codes)

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _runs(self) -> tuple[Array, Array]:
        return np.argsort(self.codes, kind="stable"), np.append(0, np.bincount(self.codes).cumsum())

    def rows(self, group: int) -> Array:
        order, starts = self._runs
        return order[starts[group] : starts[group + 1]]

    @cached_property
    def labels(self) -> list[Any]:
        """Each group's value, or its tuple of values if there are several columns.

        Every missing value is the one object `np.nan`, so that it can be looked up.
        """
        columns = [
            [np.nan if gone else value for value, gone in zip(own.tolist(), own.isna().tolist())]
            for _, own in self.keys.items()
        ]
        return columns[0] if len(columns) == 1 else list(zip(*columns))

    @cached_property
    def positions(self) -> dict[Any, int]:
        return dict(zip(self.labels, range(len(self))))


@dataclass(frozen=True, eq=False)
class GroupFitter(Generic[Model]):
    """Fits one group alone."""

    call: ModelCall
    grouping: Grouping
    fit: Callable[[ModelData], Model]
    environment: Environment

    def __call__(self, rows: Array) -> Model:
        assert self.call.table is not None
        table = TableSlice(self.call.table, rows, hidden=list(self.grouping.keys))
        return self.fit(prepare(replace(self.call, table=table), self.environment))


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Pipeable, Mapping[Any, Model]):
    """A mapping from each group to its model. `failures` has the reasons for any other groups."""

    call: ModelCall
    grouping: Grouping
    stacked: StackedModel | None  # the groups that were fitted all at once
    singles: dict[int, Model | None]  # the others by position, with None for a failure
    failures: Mapping[Any, str]
    _fitter: (
        GroupFitter[Model] | None
    )  # for a stacked group, whose model is made when it is asked for
    _made: dict[int, Model] = field(default_factory=dict)

    def at(self, position: int) -> Model | None:
        if position in self.singles or self._fitter is None:
            return self.singles[position]
        if position not in self._made:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", BroomishWarning)  # they were given at the call
                self._made[position] = self._fitter(self.grouping.rows(position))
        return self._made[position]

    def unstacked(self) -> Groups[Model]:
        """With a model for every group, for what the stacked model cannot answer."""
        every = {position: self.at(position) for position in range(len(self.grouping))}
        return replace(self, stacked=None, singles=every)

    @property
    def first(self) -> Model:
        return next(filter(None, map(self.at, range(len(self.grouping)))))

    def __getitem__(self, group: Any) -> Model:
        if (model := self.at(self.grouping.positions[group])) is None:
            raise KeyError(f"The group {group!r} could not be fitted: {self.failures[group]}")
        return model

    def __contains__(self, group: object) -> bool:
        return group in self.grouping.positions and group not in self.failures

    def __iter__(self) -> Iterator[Any]:
        return (label for label in self.grouping.labels if label not in self.failures)

    def __len__(self) -> int:
        return len(self.grouping) - len(self.failures)

    @property
    def by(self) -> list[str]:
        return list(self.grouping.keys.columns)

    @property
    def data(self) -> pd.DataFrame | None:
        """The data as it was at the fit."""
        return None if self.call.table is None else self.call.table.snapshot()

    @property
    def coefficients(self) -> pd.DataFrame:
        """A row for each group, as for nlme's ``lmList``."""
        singles = {at: dict(fit.flat_coefficients) for at, fit in self.singles.items() if fit}
        tables, keys = (
            [pd.DataFrame(singles.values(), list(singles))] * bool(singles),
            self.grouping.keys,
        )
        if (own := self.stacked) is not None:
            names = list(own.prepared.design.names)
            tables.insert(
                0, pd.DataFrame(own.solutions.coefficients[own.groups], own.groups, names)
            )
        index = pd.MultiIndex.from_frame(keys) if len(self.by) > 1 else pd.Index(keys.iloc[:, 0])
        return pd.concat(tables).reindex(range(len(keys))).set_axis(index)

    def __repr__(self) -> str:
        text = f"{len(self)} models by {', '.join(self.by)}\n\nCall:\n{self.call}\n"
        text += f"\nCoefficients:\n{self._table()}" if self.first.has("flat_coefficients") else ""
        return text + (f"\nNot fitted: {listing(self.failures, 20)}\n" if self.failures else "")

    def _table(self) -> str:
        shown = list(itertools.islice(self, 20 if len(self) <= 20 else 10))
        rows = self.coefficients.take([self.grouping.positions[group] for group in shown])
        columns = [(term, format_numbers(values, 4)) for term, values in rows.items()]
        more = f"... and {len(self) - len(shown)} more: see tidy()\n" * (len(shown) < len(self))
        return layout.matrix(list(map(str, shown)), columns) + more
