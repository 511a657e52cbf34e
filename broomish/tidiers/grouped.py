"""The verbs for a fit with `by`: one frame, with the group columns first.

Each asks the stacked model for all its groups at once, then the other groups one by one, and puts
the rows in order.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from broomish.base.grouped import Grouping, Groups
from broomish.base.model import FittedModel
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Array, Columns
from broomish.core.checks import check_arguments, check_level, spell_out
from broomish.core.errors import BroomishError, CallError, Unsupported, listing
from broomish.core.verbs import confint, predict
from broomish.inference.confint import limits_frame, pick_coefficients
from broomish.inputs.table import Table, TableSlice
from broomish.tidiers.assemble import beside, row_names
from broomish.tidiers.augment import Augment, augment_model
from broomish.tidiers.models import tidy_columns

Models: TypeAlias = Groups[FittedModel]
Result = TypeVar("Result")


def _or_one_by_one(verb: Callable[..., Result]) -> Callable[..., Result]:
    """What the stacked model lacks, or fails at, is asked of each group's own."""

    @functools.wraps(verb)
    def answer(x: Models, *args: Any, **options: Any) -> Result:
        try:
            with np.errstate(all="ignore"):  # it has NaN for the groups that it leaves out
                return verb(x, *args, **options)
        except Unsupported:
            if x.stacked is None:
                raise
        return verb(x.unstacked(), *args, **options)

    return answer


def _each(x: Models, answer: Callable[[FittedModel], Result]) -> dict[int, Result]:
    """For the groups that were fitted one by one. An error says which group it is about."""
    answers = {}
    for position, fit in x.singles.items():
        try:
            if fit:
                answers[position] = answer(fit)
        except (Unsupported, CallError):
            raise
        except BroomishError as error:
            raise BroomishError(f"In the group {x.grouping.labels[position]!r}: {error}") from None
    return answers


def _in_order(x: Models, tables: Sequence[Columns], groups: Sequence[Array]) -> pd.DataFrame:
    """The tables one below another, where `groups` says which group each of their rows is of."""
    every = np.concatenate(groups)
    order = slice(None) if len(tables) == 1 else np.argsort(every, kind="stable")
    columns = {name: np.concatenate([own[name] for own in tables])[order] for name in tables[0]}
    return _with_keys(x, every[order], pd.DataFrame(columns, copy=False))


def _with_keys(x: Models, groups: Array, table: pd.DataFrame) -> pd.DataFrame:
    if clashes := [name for name in x.by if name in table]:
        raise BroomishError(f"The group column {clashes[0]!r} is also a result's name. Rename it.")
    return pd.concat([x.grouping.keys.take(groups).set_axis(table.index), table], axis=1)


@_or_one_by_one
def tidy_groups(x: Models, *args: Any, **options: Any) -> pd.DataFrame:
    options = spell_out("tidy", tidy_columns, (x, *args), options)
    check_arguments("tidy", tidy_columns, (x, *args), options)
    singles = _each(x, lambda fit: tidy_columns(fit, *args, **options))
    tables, groups = (
        list(singles.values()),
        [np.full(len(t["term"]), at) for at, t in singles.items()],
    )
    if x.stacked is not None:
        if len(args) > 3 or options.get("vcov") is not None:
            raise x.stacked.lacks("other covariance")
        tables.append(tidy_columns(x.stacked, *args, **options))
        groups.append(x.stacked.groups.repeat(x.stacked.prepared.matrix.width))
    if x.failures:  # each has a row for each term, with only the columns that name it
        kinds = {name: np.asarray(values).dtype.kind for name, values in tables[0].items()}
        naming = [name for name, kind in kinds.items() if kind in "OU" or name == "tau"]
        keys = dict.fromkeys(key for own in tables for key in zip(*(own[n] for n in naming)))
        blank: Columns = {name: np.full(len(keys), np.nan) for name in tables[0]}
        for name, values in zip(naming, zip(*keys)):
            blank[name] = np.array(values, dtype=float if name == "tau" else object)
        tables += [blank] * len(x.failures)
        groups += [np.full(len(keys), at) for at, fit in x.singles.items() if not fit]
    return _in_order(x, tables, groups)


def glance_groups(x: Models) -> pd.DataFrame:
    rows = [fit.glance_row() if fit else {} for fit in x.singles.values()]
    tables = [pd.DataFrame(rows, list(x.singles))] if any(rows) else []
    if x.stacked is not None:
        tables.insert(0, pd.DataFrame(x.stacked.glance_row(), x.stacked.groups))
    every = np.arange(len(x.grouping))
    return _with_keys(x, every, pd.concat(tables).reindex(every).reset_index(drop=True))


@_or_one_by_one
def confint_groups(
    x: Models, parm: Any = None, level: float = 0.95, **options: Any
) -> pd.DataFrame:
    """Indexed by the group and the term. A group that lacks a term of `parm` has no row for it."""
    check_level("level", level)
    singles = _each(x, lambda fit: confint(fit, None, level, **options))
    parts = [(np.full(1, at), own) for at, own in singles.items()]
    if x.stacked is not None:
        if options:
            raise x.stacked.lacks("other covariance")
        names = x.stacked.parameters.names
        every = np.arange(len(names))
        parts.insert(
            0,
            (
                x.stacked.groups,
                limits_frame(names, every, x.stacked.intervals(every, level), level),
            ),
        )
    table = pd.concat([own for _, own in parts])
    groups = np.concatenate([at.repeat(len(own) // len(at)) for at, own in parts])
    terms = list(table.index.unique())
    rows = np.flatnonzero(table.index.isin([terms[j] for j in pick_coefficients(terms, parm)]))
    rows = rows[np.argsort(groups[rows], kind="stable")]
    keys = _with_keys(x, groups[rows], pd.DataFrame({"term": table.index[rows]}))
    return table.take(rows).set_axis(pd.MultiIndex.from_frame(keys))


@_or_one_by_one
def predict_groups(
    x: Models,
    newdata: Any = None,
    interval: str = "none",
    level: float = 0.95,
    se_fit: bool = False,
    type: str | None = None,
    **own: Any,
) -> pd.Series | pd.DataFrame:
    """For each row of `newdata`, or of the data, by its own group's model."""
    check_level("level", level)
    options = PredictOptions.of(x.first.prediction_types, type, interval, level, se_fit)
    if own:  # options that only this kind of model has, such as re_form
        if x.stacked is not None:
            raise x.stacked.lacks("such options")
        shown = {} if interval == "none" else {"level": level}

        def with_own(fit: FittedModel, rows: Table) -> Columns:
            given = predict(fit, rows, interval=interval, se_fit=se_fit, type=type, **shown, **own)
            return {k: v.array for k, v in pd.DataFrame(given).rename(columns={0: "fit"}).items()}

        table = Table.of(x.call.table if newdata is None else newdata, "newdata")
        columns = _by_group(x, table, with_own, True)
    elif newdata is not None:
        table = Table.of(newdata, "newdata")
        columns = _by_group(x, table, lambda fit, rows: fit.predictions(options, rows), True)
    else:

        def fitted(fit: FittedModel, rows: Table) -> Columns:
            values = fit.predictions(replace(options, weights=fit.case_weights))
            return fit.cases.spread_over(rows, values)

        assert x.call.table is not None
        columns = _by_group(x, table := x.call.table, fitted, False)
    result = pd.DataFrame(columns, table.index.view(), copy=False)
    return result["fit"].rename(None) if list(result) == ["fit"] else result


def _by_group(
    x: Models, table: Table, columns_for: Callable[[FittedModel, Table], Columns], is_new: bool
) -> Columns:
    """Columns for the rows of `table`, each from its own group's model."""
    grouping = x.grouping if table is x.call.table else Grouping.of(table, x.by)
    positions = np.array([x.grouping.positions.get(label, -1) for label in grouping.labels], int)
    if (positions < 0).any():
        label = grouping.labels[positions.argmin()]
        raise BroomishError(f"No model was fitted to the group {label!r}: only to {listing(x)}.")
    parts = []
    if x.stacked is not None:
        codes = positions[grouping.codes]
        rows = np.flatnonzero(x.stacked.is_regular[codes])
        try:
            if is_new:
                columns = columns_for(x.stacked.for_rows_of(codes[rows]), TableSlice(table, rows))
            else:
                columns = {k: own[rows] for k, own in columns_for(x.stacked, table).items()}
        except BroomishError as error:
            raise x.stacked.lacks("answer for these rows") from error
        parts.append(pd.DataFrame(columns, rows, copy=False))
    for group, position in enumerate(positions.tolist()):
        if fit := x.singles.get(position):
            rows = grouping.rows(group)
            parts.append(pd.DataFrame(columns_for(fit, TableSlice(table, rows)), rows))
    results = pd.concat(parts or [pd.DataFrame()]).reindex(range(len(table)))
    return {name: column.array for name, column in results.items()}


@_or_one_by_one
@functools.wraps(augment_model)
def augment_groups(x: Models, *args: Any, **options: Any) -> pd.DataFrame:
    job, table = Augment.of(x.first, *args, **options)
    if table is None:
        return _model_frames(x, job)
    result = beside(table, _by_group(x, table, job.columns_for, job.is_new))
    return result.iloc[:, np.argsort(~result.columns.isin(x.by), kind="stable")]


def _model_frames(x: Models, job: Augment) -> pd.DataFrame:
    """Each group's model frame in turn. A failed group keeps its rows, without results."""
    table, variables = x.call.table, x.first.prepared.frame.evaluated
    assert table is not None
    fitted = {at: job.model_frame(fit, named=False) for at, fit in x.singles.items() if fit}
    parts, groups = list(fitted.values()), [np.full(len(own), at) for at, own in fitted.items()]
    if x.stacked is not None:
        rows = x.stacked.cases.reported_rows
        codes = x.grouping.codes if rows is None else x.grouping.codes[rows]
        kept = x.stacked.is_regular[codes] if x.singles else slice(None)
        parts.insert(0, job.model_frame(x.stacked, named=False).iloc[kept])
        groups.insert(0, codes[kept])
    names = [name for name in dict.fromkeys(n for part in parts for n in part) if name not in x.by]
    for at in (at for at, fit in x.singles.items() if not fit):
        parts.append(table.frame[[n for n in variables if n in table]].take(x.grouping.rows(at)))
        groups.append(np.full(len(parts[-1]), at))
    stacked, every = pd.concat(parts)[names], np.concatenate(groups)
    if (np.diff(every) < 0).any():
        order = np.argsort(every, kind="stable")
        stacked, every = stacked.take(order), every[order]
    for name, labels in row_names(stacked.index).items():
        stacked.insert(0, name, labels)
    return _with_keys(x, every, stacked)
