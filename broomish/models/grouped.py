"""Carries out a request: as one model, or with `by` as one model for each group."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.errors import BroomishError, listing, warn
from broomish.formula.rows import rows_labelled
from broomish.formula.scope import Environment
from broomish.generics import Pipeable
from broomish.inputs.loose import Loose
from broomish.inputs.misreads import no_column
from broomish.inputs.table import Rows, Table
from broomish.inputs.vector import numbers
from broomish.models.model import Model
from broomish.models.request import Problem, Request, pose
from broomish.numerals import Array


class Grouping(NamedTuple):
    """The groups of a table, in sorted order. Missing values form a group, as in dplyr."""

    keys: pd.DataFrame
    rows: list[Array]

    @classmethod
    def of(cls, table: Table, columns: Sequence[str]) -> Grouping:
        for name in columns:
            if name not in table:
                raise no_column(name, table.frame)
        frame = pd.DataFrame({name: table.array(name) for name in columns}, copy=False)
        grouped = frame.groupby(list(columns), dropna=False, observed=True)
        codes = grouped.ngroup().to_numpy()
        order = np.argsort(codes, kind="stable")
        starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
        return cls(frame.take(order[starts]).reset_index(drop=True), np.split(order, starts[1:]))

    @property
    def labels(self) -> list[Any]:
        """Each group's value, or its tuple of values if there are several columns.

        Every missing value is the one object `np.nan`, so that it can be looked up.
        """
        columns = [[np.nan if pd.isna(v) else v for v in own] for _, own in self.keys.items()]
        return columns[0] if len(columns) == 1 else list(zip(*columns))


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Pipeable, Mapping[Any, Model]):
    """A mapping from each group to its model. `failures` has the reasons for any other groups."""

    request: Request
    grouping: Grouping
    fits: tuple[Model | None, ...]
    _by_label: dict[Any, Model]
    failures: Mapping[Any, str]

    def __getitem__(self, group: Any) -> Model:
        if group in self.failures:
            raise KeyError(f"The group {group!r} could not be fitted: {self.failures[group]}")
        return self._by_label[group]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._by_label)

    def __len__(self) -> int:
        return len(self._by_label)

    @property
    def by(self) -> list[str]:
        return list(self.grouping.keys.columns)


def fit_request(
    request: Request, fit: Callable[[Problem], Model], by: Any, env: Any
) -> Model | Groups:
    environment = Environment.of(env)
    if by is None:
        return fit(pose(request, environment))
    columns = [by] if isinstance(by, str) else by
    is_list = isinstance(columns, list | tuple) and all(isinstance(name, str) for name in columns)
    if request.table is None or len(request.table) == 0 or not is_list or not columns:
        raise BroomishError("by must be a column's name or a list of names, and needs data=.")

    grouping = Grouping.of(request.table, columns)
    asked = _with_mask(request, request.table)
    fits: list[Model | None] = []
    failures: dict[Any, BroomishError] = {}
    labels = grouping.labels
    for label, rows in zip(labels, grouping.rows):
        try:
            own = replace(asked, table=Rows(request.table, rows, hidden=columns))
            fits.append(fit(pose(own, environment)))
        except BroomishError as error:
            fits.append(None)
            failures[label] = error
    if len(failures) == len(fits):  # then the fault lies in the call, not in a group
        raise failures[labels[0]]
    if failures:
        first = next(iter(failures))
        warn(
            f"These groups could not be fitted, and show as NaN: {listing(failures, 20)}. "
            f"For {first!r}: {failures[first]}"
        )
    by_label = {label: model for label, model in zip(labels, fits) if model is not None}
    reasons = {label: str(error) for label, error in failures.items()}
    return Groups(request, grouping, tuple(fits), by_label, reasons)


def _with_mask(request: Request, table: Table) -> Request:
    """Turn a subset of row labels, which no one group has all of, into one flag for each row."""
    if not isinstance(labels := request.rows.subset, pd.Index):
        return request
    mask = np.isin(np.arange(len(table)), rows_labelled(labels, table.index, "subset"))
    return replace(request, rows=replace(request.rows, subset=Loose(numbers(mask, "logical"))))
