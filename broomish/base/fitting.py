"""Carries out a call: as one model, or with `by` as one model for each group."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall
from broomish.base.data import ModelData, prepare
from broomish.base.grouped import GroupFitter, Grouping, Groups, Model
from broomish.base.stacked import StackedModel
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, BroomishWarning, listing, warn
from broomish.formula.language.deparser import deparse
from broomish.formula.language.scope import Environment
from broomish.formula.row_options import rows_labelled
from broomish.formula.row_wise import is_row_wise, looks_row_wise
from broomish.formula.terms import read_terms
from broomish.inputs.table import Table
from broomish.inputs.variable import CallerVariable
from broomish.inputs.vector import numbers

By: TypeAlias = str | Sequence[str]


class FitOptions(TypedDict, total=False):
    """The keywords that every fitting function has, for the signatures that editors show."""

    subset: Any
    weights: Any
    offset: Any
    na_action: str
    contrasts: Any
    env: Mapping[str, Any] | None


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
    fitter = GroupFitter(_with_mask(call, call.table), grouping, fit_group or fit, environment)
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
    fitter: GroupFitter[Any], fit_stacked: Callable[[ModelData, Array, int], StackedModel]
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


def _is_in_the_call(error: BroomishError, fitter: GroupFitter[Any]) -> bool:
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
