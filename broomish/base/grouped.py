"""Carries out a call: as one model, or with `by` as one model for each group."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, TypeAlias, TypedDict, TypeVar

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall
from broomish.base.data import ModelData, prepare
from broomish.base.model import FittedModel
from broomish.base.stacked import StackedModel
from broomish.core.arrays import Array, Record, spread
from broomish.core.errors import BroomishError, BroomishWarning, listing, warn
from broomish.core.verbs import Pipeable
from broomish.formula.language.deparser import deparse
from broomish.formula.language.scope import Environment
from broomish.formula.row_options import rows_labelled
from broomish.formula.row_wise import is_row_wise, looks_row_wise
from broomish.formula.terms import read_terms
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
        members = spread(np.arange(len(codes)), codes, codes.max(initial=-1) + 1, 0)
        return cls(frame.take(members).reset_index(drop=True), codes)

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
class _Fitter(Generic[Model]):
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
    _fitter: _Fitter[Model] | None  # for a stacked group, whose model is made when it is asked for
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


def fit_call(
    call: ModelCall,
    fit: Callable[[ModelData], Model],
    by: By | None,
    env: Any,
    fit_group: Callable[[ModelData], Model] | None = None,
    fit_stacked: Callable[[ModelData, Array, int], StackedModel] | None = None,
) -> Model | Groups[Model]:
    """Where there are many fits, `fit_group` is a leaner way to one, and `fit_stacked` to all."""
    environment = Environment.of(env)
    if by is None:
        return fit(prepare(call, environment))
    columns = [by] if isinstance(by, str) else by
    is_list = isinstance(columns, list | tuple) and all(isinstance(name, str) for name in columns)
    if call.table is None or len(call.table) == 0 or not is_list or not columns:
        raise BroomishError("by must be a column's name or a list of names, and needs data=.")

    grouping = Grouping.of(call.table, columns)
    fitter = _Fitter(_with_mask(call, call.table), grouping, fit_group or fit, environment)
    stacked = _stack(fitter, fit_stacked) if fit_stacked else None
    rest = range(len(grouping)) if stacked is None else np.flatnonzero(~stacked.is_regular).tolist()
    singles: dict[int, Model | None] = dict.fromkeys(rest)
    errors: dict[Any, BroomishError] = {}
    with _gathered_warnings() as gather:
        for position in rest:
            try:
                singles[position] = fitter(grouping.rows(position))
            except BroomishError as error:
                errors[grouping.labels[position]] = error
                if position == 0 and stacked is None and _is_in_the_call(error, fitter):
                    raise
            gather(grouping.labels[position])
    if len(errors) == len(grouping):
        raise errors[grouping.labels[0]]
    if errors:
        first = next(iter(errors))
        warn(
            f"These groups could not be fitted, and show as NaN: {listing(errors, 20)}. "
            f"For {first!r}: {errors[first]}"
        )
    later = None
    if stacked is not None:  # with just the variables that the formula read, as they were
        later = replace(fitter, environment=Environment(stacked.cases.sources.values))
    failures = {label: str(error) for label, error in errors.items()}
    return Groups(call, grouping, stacked, singles, failures, later)


@contextmanager
def _gathered_warnings() -> Iterator[Callable[[Any], None]]:
    """Gives each warning once, naming its groups. Call what it yields after each group's fit."""
    groups: dict[tuple[type[Warning], str], dict[Any, None]] = {}

    def gather(label: Any) -> None:
        for own in caught:
            groups.setdefault((own.category, str(own.message)), {})[label] = None
        caught.clear()

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield gather
    for (category, message), labels in groups.items():
        warn(f"In the group{'s' * (len(labels) > 1)} {listing(labels, 20)}: {message}", category)


def _stack(
    fitter: _Fitter[Any], fit_stacked: Callable[[ModelData, Array, int], StackedModel]
) -> StackedModel | None:
    """Evaluates the formula once for all the rows, if each group would get the same from it."""
    call, grouping = fitter.call, fitter.grouping
    assert call.table is not None
    names = tuple(name for name in call.table.names if name not in grouping.keys)
    if not looks_row_wise(terms := read_terms(call.formula, names), call.rows):
        return None
    try:
        prepared = prepare(replace(call, formula=deparse(terms.formula)), fitter.environment)
        # Groups with far fewer rows than columns would take more memory than the data.
        is_narrow = 0 < len(grouping) * prepared.matrix.width <= 4 * len(prepared.frame)
        if not (is_narrow and is_row_wise(prepared.frame, call.rows)):
            return None
        stacked = fit_stacked(prepared, grouping.codes[prepared.frame.positions], len(grouping))
    except BroomishError:  # which may be the fault of only some groups
        return None
    return stacked if stacked.is_regular.any() else None


def _is_in_the_call(error: BroomishError, fitter: _Fitter[Any]) -> bool:
    """Whether the first group's fault is also the last's, and that of all the rows together."""
    grouping = fitter.grouping
    for rows in (grouping.rows(len(grouping) - 1), np.arange(len(grouping.codes))):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", BroomishWarning)
                fitter(rows)
            return False
        except BroomishError as other:
            if str(other) != str(error):
                return False
    return True


def _with_mask(call: ModelCall, table: Table) -> ModelCall:
    """Turn a subset of row labels, which no one group has all of, into one flag for each row."""
    if not isinstance(labels := call.rows.subset, pd.Index):
        return call
    mask = np.isin(np.arange(len(table)), rows_labelled(labels, table.index, "subset"))
    return replace(call, rows=replace(call.rows, subset=CallerVariable(numbers(mask, "logical"))))
