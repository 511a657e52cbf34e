"""`boot`: the bootstrap of any statistic, on the resamples that R draws."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.htest import name_of
from broomish.core import limits
from broomish.core.arrays import Array, members_of
from broomish.core.checks import check_function, positions_of, public
from broomish.core.errors import BroomishError, listing, shown
from broomish.core.verbs import Pipeable
from broomish.inputs.convert import as_series, is_value
from broomish.inputs.frames import as_frame, is_table
from broomish.inputs.variable import CallerVariable
from broomish.probability.sampling import with_replacement
from broomish.probability.stream import drawing
from broomish.resampling.replicates import check_reps, one_by_one
from broomish.text.tables import numeric_table


@dataclass(frozen=True, eq=False, repr=False)
class Boot(Pipeable):
    """The result of `boot`. `t0` is the statistic, and `t` has a row for each resample."""

    t0: Any
    t: Array
    call: str
    rows: Array  # of each resample, counted from 0
    strata: Sequence[Array]
    statistic_of: Callable[[Array], Array]

    @property
    def R(self) -> int:
        return len(self.t)

    def position(self, index: int | str) -> int:
        """Of one of the statistic's values, from its name or its count from 1."""
        numbered = [f"t{j + 1}" for j in range(self.t.shape[1])]
        names = list(map(str, self.t0.index)) if isinstance(self.t0, pd.Series) else numbered
        return positions_of([index], names, "statistic")[0]

    def columns(self) -> dict[str, Array]:
        """The statistic, its bias and its standard error, from the replicates that have values."""
        t0, replicates = np.ravel(self.t0), pd.DataFrame(self.t)
        bias, std_error = np.asarray(replicates.mean()) - t0, np.asarray(replicates.std())
        return {"statistic": t0.astype(float), "bias": bias, "std.error": std_error}

    def __repr__(self) -> str:
        kind = "STRATIFIED" if len(self.strata) > 1 else "ORDINARY NONPARAMETRIC"
        columns = dict(zip(("original", " bias  ", " std. error"), self.columns().values()))
        table = numeric_table([f"t{j + 1}*" for j in range(self.t.shape[1])], columns, 7)
        text = f"\n{kind} BOOTSTRAP\n\n\nCall:\n{self.call}\n\n\nBootstrap Statistics :\n{table}"
        return text.removesuffix("\n")


@public
def boot(data: Any, statistic: Any, R: int, *, strata: Any = None, **arguments: Any) -> Boot:
    """Compute a statistic on rows drawn with replacement. R: ``boot::boot``.

    Parameters
    ----------
    data : DataFrame or vector
    statistic : function
        Called as ``statistic(data, i)``. The positions `i` count from 0, for ``data.iloc[i]``. It
        gets a pandas or NumPy copy of the data, whose index counts from 0 too.
    R : int
        The number of resamples.
    strata : vector, optional
        Groups within which to resample.
    **arguments
        Passed on to `statistic`.

    Examples
    --------
    >>> br.set_seed(1)
    >>> b = br.boot(mtcars, lambda d, i: d["mpg"].iloc[i].median(), R=200)
    >>> br.tidy(b).round(3)
       statistic   bias  std.error
    0       19.2  0.112      1.231
    """
    check_reps("R", R)
    if unsupported := arguments.keys() & {"sim", "stype", "weights", "parallel"}:
        raise BroomishError(f"boot({unsupported.pop()}=) is not supported. Leave it out.")
    takes = "the data, the positions and any other arguments given"
    check_function("statistic", statistic, takes, data, None, **arguments)
    own = as_frame(data) if is_table(data) else _vector(data)
    if (n := len(own)) == 0:
        raise BroomishError("The data has no rows to resample.")
    groups = [np.arange(n)] if strata is None else _strata(strata, own)
    limits.HELD.check(n * R, "The resamples' positions")
    rows = np.empty((n, R), dtype=np.min_scalar_type(n))
    with drawing() as stream:  # R draws every resample's first row before any second one
        for members in groups:
            if (
                len(members) == 1 < len(groups)
            ):  # a stratum of one row takes nothing from the stream
                rows[members] = members
                continue
            for run in np.array_split(members, 1 + len(members) * R // 2**20):
                drawn = with_replacement(stream, len(members), len(run) * R)
                rows[run] = members[drawn].reshape(-1, R)

    # With the labels counting from 0, d[i] means the same by label as by position.
    own = own.copy() if isinstance(own, np.ndarray) else own.reset_index(drop=True)
    value = partial(_value, statistic, own, arguments)
    t0 = statistic(own.copy(), np.arange(n), **arguments)
    t = np.empty((R, len(_numbers(t0))))
    for rep in one_by_one(R, n):
        t[rep] = value(t0, rows[:, rep].astype(np.int64))
    name = name_of(
        statistic, getattr(statistic, "__name__", "").replace("<lambda>", "") or "statistic"
    )
    call = f"boot(data = {name_of(data, 'data')}, statistic = {name}, R = {R}"
    call += ")" if strata is None else f", strata = {name_of(strata, 'strata')})"
    return Boot(t0, t, call, rows.T, groups, partial(value, t0))


def _vector(data: Any) -> Any:
    """A list becomes an array, which positions can index."""
    if not (is_value(data) and pd.api.types.is_list_like(data)):
        raise BroomishError(f"data must be a frame or a vector, not {shown(data)}.")
    return data if isinstance(data, pd.Series | np.ndarray) else as_series(data).to_numpy()


def _strata(strata: Any, data: Any) -> list[Array]:
    labels = data.index if isinstance(data, pd.Series | pd.DataFrame) else None
    groups = CallerVariable.of(strata, "strata").aligned(labels, "strata")
    if len(groups) != len(data) or groups.kind == "matrix" or groups.missing().any():
        raise BroomishError(f"strata needs one group for each of the {len(data)} rows.")
    return members_of(groups.as_factor().values)


def _value(statistic: Any, data: Any, arguments: dict[str, Any], t0: Any, rows: Array) -> Array:
    value = statistic(data.copy(), rows, **arguments)  # as in R, it may change its own
    is_named = isinstance(t0, pd.Series) and isinstance(value, pd.Series)
    # A resample that lacks a level lacks its coefficient, and may have another baseline.
    if len(values := _numbers(value)) != np.size(t0) or (
        is_named and t0.index.inferred_type == "string" and not t0.index.equals(value.index)
    ):
        raise BroomishError(
            "The statistic must give the same quantities for every resample, but gave "
            f"{listing(getattr(value, 'index', values))}. A rare level may not have been drawn: "
            "resample within it, by strata=."
        )
    return values


def _numbers(value: Any) -> Array:
    try:
        return np.asarray(value, dtype=float).ravel("F")
    except (TypeError, ValueError):
        raise BroomishError(f"The statistic must give numbers, not {shown(value)}.") from None
