"""The exact p-value of a table of any size, by a network in the manner of Mehta and Patel (1983).

SciPy only simulates this. A table is a path that fills one cell at a time, and a node is what is
left of the margins. Paths are followed only while it is open whether they will end up as unlikely
as the observed table, and those that are alike so far are followed as one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from broomish.core import limits
from broomish.core.arrays import Array, one_of_each

TIED = 1e-7
"""The relative difference within which two tables count as equally likely."""


class _Edges(NamedTuple):
    """Every way to fill one cell, in order of source."""

    source: Array
    target: Array
    log_chance: Array


def exact_p_value(table: Array) -> float:
    """The chance of a table with these margins, none of them 0, that is no likelier than this."""
    rows, columns = sorted((np.sort(table.sum(axis)) for axis in (1, 0)), key=len)
    if len(rows) == 1:
        return 1.0
    spent = 0

    def spend(steps: int) -> None:
        nonlocal spent
        spent += int(steps)
        limits.EXACT_TABLE.check(spent, "The exact test of this table")

    spend(table.sum())
    factorials = special.gammaln(np.arange(table.sum() + 1) + 1)  # their logarithms
    observed = factorials[rows].sum() + factorials[columns].sum() - factorials[-1]
    threshold = observed - factorials[table].sum() + TIED
    stages = list(_stages(rows, columns, factorials, spend))
    return min(1.0, _unlikely_mass(stages, threshold, spend))


def _ranges(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """The members of several ranges: which range each is of, and its value."""
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts + lengths - lengths.cumsum())[owners]


def _stages(
    rows: Array, columns: Array, factorials: Array, spend: Callable[[int], None]
) -> Iterator[_Edges]:
    """The last row and the last column follow from the others, and need no stage."""

    def log_choose(n: Array, k: Array) -> Array:
        return np.asarray(factorials[n] - factorials[k] - factorials[n - k])

    nodes = np.append(rows, 0)[:, None]  # what is left of each row, and then of the column
    for j, total in enumerate(columns[:-1]):
        nodes[-1] = total
        for i in range(len(rows) - 1):
            own, below, wanted = nodes[i], nodes[i + 1 : -1].sum(axis=0), nodes[-1]
            least = np.maximum(wanted - below, 0)
            choices = np.minimum(own, wanted) - least + 1
            # A stage costs as much as a few hundred edges, even if it has none.
            spend((choices.sum() + 300) * (1 + len(rows) // 4))
            source, cell = _ranges(least, choices)
            log_chance = log_choose(own[source], cell) - log_choose(own + below, wanted)[source]
            log_chance += log_choose(below[source], wanted[source] - cell)
            nodes = nodes[:, source]
            nodes[[i, -1]] -= cell
            filled = i + 1
            if filled == len(rows) - 1:
                nodes[-2] -= nodes[-1]
                nodes[-1], filled = 0, len(rows)
            # Filled rows are interchangeable, and in the last free column they no longer matter.
            nodes[:filled] = 0 if j == len(columns) - 2 else np.sort(nodes[:filled], axis=0)
            target, nodes = _distinct(nodes)
            yield _Edges(source, target, log_chance)


def _distinct(nodes: Array) -> tuple[Array, Array]:
    """A number for each node, and the node that has each number."""
    key = np.zeros(nodes.shape[1], dtype=np.int64)
    for part in nodes:
        if key.max() > 2**36:
            key = pd.factorize(key)[0]
        key = key * (part.max() + 1) + part
    codes = pd.factorize(key)[0]
    return codes, nodes[:, one_of_each(codes)]


def _bounds(stages: list[_Edges]) -> list[tuple[Array, Array]]:
    """The least and greatest log chance of the rest of a table, from each stage's targets."""
    bounds = [(np.zeros(1), np.zeros(1))]
    for source, target, log_chance in stages[:0:-1]:
        firsts = np.flatnonzero(np.diff(source, prepend=-1))
        least, most = (log_chance + bound[target] for bound in bounds[-1])
        bounds.append((np.minimum.reduceat(least, firsts), np.maximum.reduceat(most, firsts)))
    return bounds[::-1]


def _unlikely_mass(stages: list[_Edges], threshold: float, spend: Callable[[int], None]) -> float:
    # A path is its node + 1j * its log chance so far, since NumPy sorts by one and then the other.
    paths: Array = np.zeros(1, dtype=complex)
    mass: Array = np.ones(1)
    p_value = 0.0
    for (source, target, log_chance), (least, most) in zip(stages, _bounds(stages)):
        room = threshold - log_chance
        first = np.searchsorted(paths.real, np.arange(source[-1] + 1))[source]
        sure = np.searchsorted(paths, source + 1j * (room - most[target]), side="right")
        open_ = np.searchsorted(paths, source + 1j * (room - least[target]), side="right") - sure
        running = pd.Series(mass).groupby(paths.real).cumsum().to_numpy()
        settled = sure > first
        p_value += float(np.sum(running[sure[settled] - 1] * np.exp(log_chance[settled])))
        if not open_.any():
            break
        spend(2 * open_.sum())
        edge, path = _ranges(sure, open_)
        longer = target[edge] + 1j * (paths.imag[path] + log_chance[edge]).round(10)
        paths, alike = np.unique(longer, return_inverse=True)
        mass = np.bincount(alike, mass[path] * np.exp(log_chance[edge]))
    return p_value
