"""How a factor's levels become columns: patsy's matrices, under R's names."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import patsy

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import choose
from broomish.core.errors import BroomishError
from broomish.inputs.convert import from_python
from broomish.inputs.vector import Vector

SCHEMES = {
    "contr.treatment": patsy.Treatment(),
    "contr.sum": patsy.Sum(),
    "contr.helmert": patsy.Helmert(),
    "contr.poly": patsy.Poly(),
    "contr.SAS": patsy.Treatment(reference=-1),
}

Choice: TypeAlias = str | pd.DataFrame
"""A scheme's name, or the user's matrix with a row for each level."""


class _Function(str):
    """A scheme that was given as its function, which R's call shows without quotes."""

    @property
    def written(self) -> str:
        return str(self)


class Coding(NamedTuple):
    """A factor's columns. `table[j, level]` is the value of column `j`."""

    table: Array
    suffixes: tuple[str, ...]


def read_contrasts(contrasts: Any) -> dict[str | None, Choice]:
    """Check and copy the `contrasts` argument. The key None stands for every factor."""
    if contrasts is None:
        return {}
    given = contrasts if isinstance(contrasts, Mapping) else {None: contrasts}
    return {factor: _read_choice(choice) for factor, choice in given.items()}


def _read_choice(choice: Any) -> Choice:
    if isinstance(choice, _Function):
        return choice
    if inspect.isfunction(choice) and choice.__module__.startswith("broomish."):
        return _Function(_read_choice(choice.__name__))
    if isinstance(choice, str):
        return choose("contrasts", choice.replace("_", "."), SCHEMES)
    is_matrix = isinstance(choice, list | tuple | Mapping) or getattr(choice, "ndim", 0) in (1, 2)
    frame = pd.DataFrame(choice if is_matrix else [])
    if frame.empty or not (values := from_python(frame, "contrasts")).is_finite():
        raise BroomishError(
            "A contrast must be a name such as 'contr.sum', or a matrix of finite numbers."
        )
    table = pd.DataFrame(values.values.reshape(frame.shape), frame.index, frame.columns)
    # As in R, a matrix has just its own columns, but a vector is the first of a full set.
    is_vector = table.shape[1] == 1 and np.ndim(choice) == 1
    return completed(table.set_axis(["1"], axis=1)) if is_vector else table


def completed(table: pd.DataFrame) -> pd.DataFrame:
    """Contrasts filled up to one fewer than the levels, with orthonormal ones."""
    n_levels, given = table.shape
    if given >= n_levels - 1:
        return table
    limits.WIDTH.check(n_levels, "The contrast matrix")
    columns = np.column_stack([np.ones(n_levels), table])
    if np.linalg.matrix_rank(columns) <= given:
        raise BroomishError("The contrasts are singular: one is constant, or follows from others.")
    rest = np.linalg.qr(columns, mode="complete")[0][:, given + 1 :]
    names = [*table.columns, *map(str, range(given + 1, n_levels))]
    return pd.DataFrame(np.column_stack([table, rest]), table.index, names)


def default_scheme(factor: Vector) -> str:
    return "contr.poly" if factor.kind == "ordered" else "contr.treatment"


def n_columns(factor: Vector, choice: Choice | None) -> int:
    return choice.shape[1] if isinstance(choice, pd.DataFrame) else len(factor.labels) - 1


def dummies(factor: Vector) -> Coding:
    return Coding(np.eye(len(factor.labels)), factor.labels)


def contrast(factor: Vector, choice: Choice | None, label: str) -> Coding:
    levels = factor.labels
    if isinstance(choice, pd.DataFrame):
        return _custom(choice, levels, label)
    scheme = choice or default_scheme(factor)
    numbered = tuple(str(j) for j in range(1, len(levels)))
    if scheme == "contr.poly":
        limits.DEGREE._replace(remedy=f"Write factor({label}, ordered = FALSE).").check(
            len(levels) - 1, f"The polynomial contrast of the ordered factor {label}"
        )
        numbered = (".L", ".Q", ".C", *(f"^{j}" for j in numbered[3:]))[: len(numbered)]
    suffixes = {"contr.treatment": levels[1:], "contr.SAS": levels[:-1]}.get(scheme, numbered)
    build = _small_table if len(levels) <= 100 else _table
    return Coding(build(scheme, len(levels)), suffixes)


def _table(scheme: str, n_levels: int) -> Array:
    levels = [str(level) for level in range(n_levels)]
    return np.ascontiguousarray(SCHEMES[scheme].code_without_intercept(levels).matrix.T, float)


_small_table = functools.cache(_table)


def _custom(choice: pd.DataFrame, levels: tuple[str, ...], label: str) -> Coding:
    if len(choice) != len(levels):
        raise BroomishError(
            f"The contrast matrix of {label!r} has {len(choice)} rows, but the factor has "
            f"{len(levels)} levels in the rows used. Give one row for each level."
        )
    names = list(map(str, choice.index))
    if not isinstance(choice.index, pd.RangeIndex) and set(names) == set(levels):
        choice = choice.iloc[[names.index(level) for level in levels]]
    numbered = isinstance(choice.columns, pd.RangeIndex)
    suffixes = choice.columns + 1 if numbered else choice.columns
    return Coding(np.array(choice.to_numpy().T, order="C"), tuple(map(str, suffixes)))
