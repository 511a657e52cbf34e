"""rsample's splits of a frame: for training and testing, in folds, or by the bootstrap."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from broomish.core import limits
from broomish.core.arrays import Array, members_of
from broomish.core.checks import check_count, check_positive, check_probability, choose, public
from broomish.core.errors import BroomishError, shown, warn
from broomish.core.verbs import Pipeable
from broomish.inputs.convert import from_python
from broomish.inputs.frames import as_frame
from broomish.inputs.groups import column_of
from broomish.probability.sampling import sample_positions, with_replacement
from broomish.probability.stream import Stream, drawing
from broomish.resampling.replicates import check_reps


@dataclass(frozen=True, eq=False, repr=False)
class Split(Pipeable):
    """Some rows to fit, and the others to assess the fit. R: an ``rsplit``."""

    _data: pd.DataFrame
    _rows: Array
    _words: str = "Analysis/Assess"

    def training(self) -> pd.DataFrame:
        return self._data.take(self._rows)

    def testing(self) -> pd.DataFrame:
        return self._data.take(self._rest)

    analysis, assessment = training, testing

    @property
    def _rest(self) -> Array:
        return np.flatnonzero(np.bincount(self._rows, minlength=len(self._data)) == 0)

    @property
    def sizes(self) -> str:
        return f"{len(self._rows)}/{len(self._rest)}"

    def __repr__(self) -> str:
        return f"<{self._words}/Total>\n<{self.sizes}/{len(self._data)}>"


@dataclass(frozen=True, eq=False, repr=False)
class Resamples(Pipeable):
    """Several `splits`, which the rows of `ids` name. R: an ``rset``."""

    title: str
    splits: Sequence[Split]
    ids: pd.DataFrame

    def __len__(self) -> int:
        return len(self.splits)

    def __getitem__(self, column: str) -> Any:
        name = choose("column", column, ["splits", *self.ids])
        return self.splits if name == "splits" else self.ids[name].copy()

    def __iter__(self) -> Iterator[Split]:
        return iter(self.splits)

    def __repr__(self) -> str:
        table = self.ids.head(10).set_axis(range(1, min(len(self), 10) + 1))
        table.insert(0, "splits", [f"<split [{split.sizes}]>" for split in self.splits[:10]])
        more = f"\n# ... and {len(self) - 10} more" * (len(self) > 10)
        return f"# {self.title}\n{table.to_string()}{more}"


@public
def initial_split(
    data: Any, prop: float = 0.75, strata: str | None = None, breaks: int = 4, pool: float = 0.1
) -> Split:
    """Split the rows at random, for training and for testing. R: ``rsample::initial_split``.

    Parameters
    ----------
    data : DataFrame
    prop : float
        The share for training.
    strata : str, optional
        A column within whose groups the rows are drawn.
    breaks : int
        Into how many groups a numeric `strata` is cut.
    pool : float
        The rows of a group with a smaller share than this go to the others at random.

    Examples
    --------
    >>> br.initial_split(mtcars, prop=0.8)
    <Training/Testing/Total>
    <25/7/32>
    """
    check_probability("prop", prop)
    frame = _snapshot(data)
    with drawing() as stream:
        parts = [
            members[sample_positions(stream, len(members), math.floor(len(members) * prop))]
            for members in _strata(stream, frame, strata, breaks, pool)
        ]
    if len(rows := _joined(parts, strata)) == 0:
        raise BroomishError(f"prop={prop} leaves no rows for training. Raise it.")
    return Split(frame, rows, "Training/Testing")


@public
def training(x: Any) -> pd.DataFrame:
    """The rows of a split to fit. R: ``rsample::training``, and ``analysis``.

    Examples
    --------
    >>> len(br.training(br.initial_split(mtcars)))
    24
    """
    return _split(x).training()


@public
def testing(x: Any) -> pd.DataFrame:
    """The other rows of a split. R: ``rsample::testing``, and ``assessment``.

    Examples
    --------
    >>> len(br.testing(br.initial_split(mtcars)))
    8
    """
    return _split(x).testing()


@public
def vfold_cv(
    data: Any,
    v: int = 10,
    repeats: int = 1,
    strata: str | None = None,
    breaks: int = 4,
    pool: float = 0.1,
) -> Resamples:
    """Split the rows into `v` folds, each to be left out in turn. R: ``rsample::vfold_cv``.

    `strata`, `breaks` and `pool` are as for `initial_split`.

    Examples
    --------
    >>> br.vfold_cv(mtcars, v=2)
    #  2-fold cross-validation
                splits     id
    1  <split [16/16]>  Fold1
    2  <split [16/16]>  Fold2
    """
    frame, splits = _snapshot(data), []
    check_count("v", v, least=2)
    check_reps("repeats", repeats)
    limits.HELD.check(len(frame) * v * repeats, "The folds' rows")
    with drawing() as stream:
        for _ in range(repeats):
            folds = np.empty(len(frame), dtype=int)
            for members in _strata(stream, frame, strata, breaks, pool):
                folds[members] = sample_positions(stream, len(members), len(members)) % v
            if folds.max() < v - 1:
                raise BroomishError(f"There are too few rows for v={v} folds. Use fewer.")
            splits += [Split(frame, _compact(np.flatnonzero(folds != j))) for j in range(v)]
    ids = {"id": _numbered("Fold", v)}
    if repeats > 1:
        ids = {
            "id": np.repeat(_numbered("Repeat", repeats), v).tolist(),
            "id2": ids["id"] * repeats,
        }
    title = f" {v}-fold cross-validation" + f" repeated {repeats} times" * (repeats > 1)
    return Resamples(title + " using stratification" * bool(strata), splits, pd.DataFrame(ids))


@public
def bootstraps(
    data: Any, times: int = 25, strata: str | None = None, breaks: int = 4, pool: float = 0.1
) -> Resamples:
    """Draw rows with replacement, and assess on those not drawn. R: ``rsample::bootstraps``.

    `strata`, `breaks` and `pool` are as for `initial_split`.

    Examples
    --------
    >>> [len(br.training(split)) for split in br.bootstraps(mtcars, times=2)]
    [32, 32]
    """
    frame = _snapshot(data)
    check_reps("times", times)
    limits.HELD.check(len(frame) * times, "The resamples' rows")
    with drawing() as stream:
        parts = [
            [
                _compact(members[with_replacement(stream, len(members), len(members))])
                for _ in range(times)
            ]
            for members in _strata(stream, frame, strata, breaks, pool)
        ]
    rows = (_joined(own, strata) for own in zip(*parts))
    title = "Bootstrap sampling" + " using stratification" * bool(strata)
    ids = pd.DataFrame({"id": _numbered("Bootstrap", times)})
    return Resamples(title, [Split(frame, own) for own in rows], ids)


def _snapshot(data: Any) -> pd.DataFrame:
    if len(frame := as_frame(data).copy()) < 2:
        raise BroomishError("The data needs 2 or more rows to be split.")
    return frame


def _split(x: Any) -> Split:
    if not isinstance(x, Split):
        raise BroomishError(f"This needs one split, as from initial_split(), not {shown(x)}.")
    return x


def _joined(parts: Sequence[Array], strata: str | None) -> Array:
    """In R's order: as drawn, or else sorted within each stratum."""
    return parts[0] if strata is None else np.concatenate(list(map(np.sort, parts)))


def _compact(rows: Array) -> Array:
    return rows.astype(np.int32)


def _numbered(word: str, count: int) -> list[str]:
    return [f"{word}{j + 1:0{len(str(count))}}" for j in range(count)]


def _strata(
    stream: Stream, frame: pd.DataFrame, name: str | None, breaks: int, pool: float
) -> list[Array]:
    """The rows of each group, by the rules of ``?make_strata``."""
    if name is None:
        return [np.arange(len(frame))]
    check_count("breaks", breaks, least=2)
    check_positive("pool", pool, or_zero=True)
    column = from_python(column_of(frame, name, "strata"), name)
    values = column.values[~column.missing()]
    if column.is_coded or len(np.unique(values)) <= 5:
        codes = column.as_factor().drop_unused().values
        shares = np.bincount(codes[codes >= 0], minlength=1) / max(len(values), 1)
        kept = np.flatnonzero((shares >= pool) & (shares > 0))
    else:
        edges = np.unique(np.quantile(values, np.linspace(0, 1, min(breaks, len(frame) // 20) + 1)))
        codes = np.where(column.missing(), -1, np.searchsorted(edges[1:], column.values))
        kept = np.arange((len(edges) - 1) * (len(frame) >= 40))
    if len(kept) == 0:
        warn(f"There is too little data to stratify by {name!r}, so it was not.")
        return [np.arange(len(frame))]
    others, codes = ~np.isin(codes, kept), codes.copy()
    codes[others] = kept[sample_positions(stream, len(kept), int(others.sum()), replace=True)]
    return members_of(codes)
