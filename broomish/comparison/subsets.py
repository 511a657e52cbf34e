"""`regsubsets`: the best few regressions of each size."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall
from broomish.base.data import prepare
from broomish.base.linear import less_offset
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import check_count, choose, positions_of, public
from broomish.core.components import Components
from broomish.core.errors import BroomishError, listing
from broomish.core.verbs import Pipeable
from broomish.formula.frame import numeric_response
from broomish.formula.language.deparser import deparse
from broomish.formula.language.scope import Environment
from broomish.formula.language.syntax import Call
from broomish.formula.row_options import RowOptions
from broomish.linalg import subsets
from broomish.linalg.qr import QRFactor, drop_aliased, factorize, reduce_columns
from broomish.text import layout

_ARGUMENTS = "formula data weights nbest nvmax force_in force_out method really_big subset"
_SEARCHES = {
    "exhaustive": subsets.exhaustive,
    "forward": subsets.forward,
    "backward": subsets.backward,
}


class Settings(NamedTuple):
    nbest: int
    nvmax: int | None
    force_in: Any
    force_out: Any
    method: str
    really_big: bool


@dataclass(frozen=True, eq=False, repr=False)
class Subsets(Pipeable):
    """The result of `regsubsets`. `chosen` marks each model's columns, the intercept first."""

    call: ModelCall
    names: Sequence[str]
    chosen: Array
    rss: Array
    forced: Array  # for each column: 1 if in, -1 if out, and otherwise 0
    _factor: QRFactor
    _n: int

    @property
    def sizes(self) -> Array:
        return np.asarray(self.chosen.sum(axis=1) - 1)

    def statistics(self) -> dict[str, Array]:
        """As leaps has them: its BIC is measured from the model with only an intercept."""
        n, k, whole = self._n, self.sizes + 1, self._factor
        share = self.rss / (whole.rss + whole.effects[1:] @ whole.effects[1:])
        return {
            "rsq": 1 - share,
            "rss": self.rss.copy(),
            "adjr2": 1 - share * (n - 1) / (n - k),
            "cp": self.rss / (whole.rss / (n - whole.rank)) - n + 2 * k,
            "bic": n * np.log(share) + k * math.log(n),
        }

    def coefficients_of(self, id: Any) -> Any:
        """Of the model in that row of the summary, counted from 1; or a list for several."""
        labels = [f"model {j + 1}" for j in range(len(self.rss))]
        tables = []
        for row in positions_of(id, labels, "model"):
            columns = np.flatnonzero(self.chosen[row])
            values = drop_aliased(reduce_columns(self._factor.upper, columns), 0).solve()
            tables.append(pd.Series(values, [self.names[j] for j in columns.tolist()]))
        return tables if pd.api.types.is_list_like(id) else tables[0]

    def __repr__(self) -> str:
        flags = {"Forced in": self.forced[1:] == 1, "Forced out": self.forced[1:] == -1}
        columns = [(k, [str(flag).upper() for flag in own]) for k, own in flags.items()]
        settings, (first, *rest) = self.call.settings, self.call.as_recorded().arguments
        call = Call("regsubsets.formula", (first._replace(name=None), *rest))
        return (
            f"Subset selection object\nCall: {deparse(call, 60)}\n"
            f"{len(self.names) - 1} Variables  (and intercept)\n"
            f"{layout.matrix(self.names[1:], columns)}"
            f"{settings['nbest']} subsets of each size up to {self.sizes.max()}\n"
            f"Selection Algorithm: {settings['method']}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class SubsetsSummary(Components, Pipeable):
    """Each array has a value for each model, and `which` has a row."""

    obj: Subsets
    which: pd.DataFrame
    rsq: Array
    rss: Array
    adjr2: Array
    cp: Array
    bic: Array

    @property
    def outmat(self) -> pd.DataFrame:
        sizes = self.obj.sizes
        ranks = np.arange(len(sizes)) - np.searchsorted(sizes, sizes) + 1
        rows = [f"{size}  ( {rank} )" for size, rank in zip(sizes, ranks)]
        return pd.DataFrame(np.where(self.which, "*", " "), rows, self.which.columns).iloc[:, 1:]

    def __repr__(self) -> str:
        marks = self.outmat
        columns = [(name, [f'"{mark}"' for mark in own]) for name, own in marks.items()]
        table = layout.matrix(list(marks.index), columns, flush_right=False)
        return f"{self.obj}\n{table}".removesuffix("\n")


def summarise_subsets(x: Subsets) -> SubsetsSummary:
    return SubsetsSummary(
        x, pd.DataFrame(x.chosen, x.sizes, list(x.names), copy=True), **x.statistics()
    )


@public
def regsubsets(
    formula: str,
    data: Any = None,
    weights: Any = None,
    nbest: int = 1,
    nvmax: int | None = 8,
    force_in: Any = None,
    force_out: Any = None,
    *,
    method: str = "exhaustive",
    really_big: bool = False,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
) -> Subsets:
    """Find the linear models of each size that fit best. R: ``leaps::regsubsets``.

    Parameters
    ----------
    formula, data, weights, subset, env
        As for `lm`. Each column of a factor is a candidate on its own.
    nbest : int
        How many models to keep of each size.
    nvmax : int or None
        The largest size, not counting the intercept.
    force_in, force_out : optional
        Columns that every model has, or none, by name or counted from 1.
    method : {"exhaustive", "forward", "backward"}
    really_big : bool
        Only shown in the call. An exhaustive search takes up to 40 candidates.

    Returns
    -------
    Subsets
        `summary` has ``which``, ``rss``, ``rsq``, ``adjr2``, ``cp`` and ``bic``, and
        ``coef(r, 3)`` is the third model's coefficients.

    Examples
    --------
    >>> br.coef(br.regsubsets("mpg ~ .", mtcars), 2).round(3).to_dict()
    {'(Intercept)': 39.686, 'cyl': -1.508, 'wt': -3.191}
    """
    check_count("nbest", nbest)
    limits.BEST.check(nbest, "nbest")
    check_count("nvmax", 1 if nvmax is None else nvmax)
    forces = (
        tuple(own) if pd.api.types.is_list_like(own) else own for own in (force_in, force_out)
    )
    settings = Settings(
        nbest, nvmax, next(forces), next(forces), choose("method", method, _SEARCHES), really_big
    )
    rows = RowOptions.of(subset, weights, None, "omit")
    call = ModelCall.of(regsubsets, _ARGUMENTS, formula, data, rows, None, settings)
    prepared = prepare(call, Environment.of(env))
    frame, names = prepared.frame, prepared.design.names
    n = len(frame) if frame.weights is None else int(np.count_nonzero(frame.weights))
    if not (prepared.design.terms.has_intercept and 1 < len(names) < n):
        raise BroomishError(
            "regsubsets() needs an intercept, one or more candidates, and more rows than columns. "
            f"This has {len(names)} columns and {n} rows."
        )
    forced = _forced(names[1:], force_in, force_out)
    free = np.flatnonzero(forced == 0)
    if settings.method == "exhaustive":
        limits.CANDIDATES.check(len(free), "An exhaustive search")
    y = less_offset(numeric_response(frame, "regsubsets()"), frame.offset)
    factor = factorize(prepared.matrix, y, frame.weights)
    if len(aliased := factor.aliased):
        raise BroomishError(
            f"The columns {listing(names[j] for j in aliased)} are combinations of earlier ones, "
            "so several subsets would tie. Leave them out."
        )
    return Subsets(call, names, *_search(factor, forced, settings), forced, factor, n)


def _forced(names: Sequence[str], force_in: Any, force_out: Any) -> Array:
    forced = np.array([1] + [0] * len(names))
    for mark, given in ((1, force_in), (-1, force_out)):
        places = [j + 1 for j in positions_of([] if given is None else given, names, "column")]
        if (forced[places] == -mark).any():
            raise BroomishError("A column is in both force_in and force_out. Choose one.")
        forced[places] = mark
    return forced


def _search(factor: QRFactor, forced: Array, settings: Settings) -> tuple[Array, Array]:
    always, free = np.flatnonzero(forced == 1), np.flatnonzero(forced == 0)
    most = min(len(free), (settings.nvmax or len(forced)) + 1 - len(always))
    if most < 1:
        raise BroomishError("There is nothing to choose. Raise nvmax, or force fewer columns.")
    rest = reduce_columns(factor.upper, np.append(always, free))[len(always) :, len(always) :]
    rest[:, :-1] /= np.linalg.norm(rest[:, :-1], axis=0)
    best = subsets.Best(most, settings.nbest)

    _SEARCHES[settings.method](rest, best)
    masks, rss = zip(*(item for found in best.found[1:] for item in found.items()))
    chosen = np.tile(forced == 1, (len(rss), 1))
    chosen[:, free] = [[mask >> j & 1 for j in range(len(free))] for mask in masks]
    return chosen, np.array(rss)
