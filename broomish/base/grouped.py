"""Carries out a call: as one model, or with `by` as one model for each group."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias, TypedDict, TypeVar

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall
from broomish.base.data import ModelData, prepare
from broomish.base.model import FittedModel
from broomish.core.arrays import Array, members_of
from broomish.core.errors import BroomishError, listing, warn
from broomish.core.verbs import Pipeable
from broomish.formula.language.scope import Environment
from broomish.formula.row_options import rows_labelled
from broomish.inputs.misreads import no_column
from broomish.inputs.table import Table, TableSlice
from broomish.inputs.variable import CallerVariable
from broomish.inputs.vector import numbers
from broomish.text import layout
from broomish.text.numerals import format_numbers

Model = TypeVar("Model", bound=FittedModel, covariant=True)
By: TypeAlias = str | Sequence[str]


class FitOptions(TypedDict, total=False):
    """The keywords that every fitting function has, for the signatures that editors show."""

    subset: Any
    weights: Any
    offset: Any
    na_action: str
    contrasts: Any
    env: Mapping[str, Any] | None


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
        rows = members_of(grouped.ngroup().to_numpy())
        return cls(frame.take([own[0] for own in rows]).reset_index(drop=True), rows)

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

    call: ModelCall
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

    @property
    def data(self) -> pd.DataFrame | None:
        """The data as it was at the fit."""
        return None if self.call.table is None else self.call.table.snapshot()

    def __repr__(self) -> str:
        shown = list(self) if len(self) <= 20 else list(self)[:10]
        rows = [self[group].flat_coefficients for group in shown]
        terms = dict.fromkeys(term for row in rows for term in row.index)
        columns = [(t, format_numbers([row.get(t, np.nan) for row in rows], 4)) for t in terms]
        text = (
            f"{len(self)} models by {', '.join(self.by)}\n\nCall:\n{self.call}\n\nCoefficients:\n"
        )
        text += layout.matrix(list(map(str, shown)), columns)
        if len(shown) < len(self):
            text += f"... and {len(self) - len(shown)} more: see tidy()\n"
        return text + (f"\nNot fitted: {listing(self.failures, 20)}\n" if self.failures else "")


def fit_call(
    call: ModelCall,
    fit: Callable[[ModelData], Model],
    by: By | None,
    env: Any,
    fit_group: Callable[[ModelData], Model] | None = None,
) -> Model | Groups[Model]:
    """`fit_group`, if given, is a leaner way to the same fit, for when there are many."""
    environment = Environment.of(env)
    if by is None:
        return fit(prepare(call, environment))
    columns = [by] if isinstance(by, str) else by
    is_list = isinstance(columns, list | tuple) and all(isinstance(name, str) for name in columns)
    if call.table is None or len(call.table) == 0 or not is_list or not columns:
        raise BroomishError("by must be a column's name or a list of names, and needs data=.")

    grouping = Grouping.of(call.table, columns)
    asked = _with_mask(call, call.table)
    fits: list[Model | None] = []
    failures: dict[Any, BroomishError] = {}
    labels = grouping.labels
    for label, rows in zip(labels, grouping.rows):
        try:
            own = replace(asked, table=TableSlice(call.table, rows, hidden=columns))
            fits.append((fit_group or fit)(prepare(own, environment)))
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
    return Groups(call, grouping, tuple(fits), by_label, reasons)


def _with_mask(call: ModelCall, table: Table) -> ModelCall:
    """Turn a subset of row labels, which no one group has all of, into one flag for each row."""
    if not isinstance(labels := call.rows.subset, pd.Index):
        return call
    mask = np.isin(np.arange(len(table)), rows_labelled(labels, table.index, "subset"))
    return replace(call, rows=replace(call.rows, subset=CallerVariable(numbers(mask, "logical"))))
