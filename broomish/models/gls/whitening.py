"""Correlated errors, and the transforms that make them independent in linear time and memory.

Both structures are searched on one unbounded scale, the *position*: log((1 + (m - 1) r) / (1 - r))
for a correlation r, where m is 2 for AR(1) and the largest group's size for compound symmetry.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from broomish.core.arrays import Array

Whitener = Callable[[float], tuple[Array, float]]
"""From a position to the whitened columns and the log determinant of the correlation matrix."""


@dataclass(frozen=True, eq=False)
class Errors(ABC):
    title: str  # R's names of the structure and of its parameter
    parameter: str
    order: Array  # sorts the rows by group, and then by time

    @abstractmethod
    def whitener(self, columns: Array) -> Whitener:
        """For an array of shape (columns, rows). The whitened rows come in `order`."""

    @property
    @abstractmethod
    def span(self) -> float:
        """The longest gap or largest group, whose log is how far out a maximum may be."""

    @property
    def size(self) -> int:
        """The m of the position."""
        return 2

    @property
    def hides_sign(self) -> bool:
        """Whether a correlation and its negative are the same model."""
        return False

    def position(self, correlation: float) -> float:
        return math.log1p((self.size - 1) * correlation) - math.log1p(-correlation)

    def correlation(self, position: float) -> float:
        excess = math.expm1(min(position, 700))
        return excess / (excess + self.size)


@dataclass(frozen=True, eq=False)
class Autoregressive(Errors):
    """Errors k steps apart have the correlation phi^k."""

    gaps: Array  # the distinct steps from one row to the next, and then infinity
    gap_of: Array  # for each sorted row, which of them it follows: infinity, for a group's first

    @classmethod
    def of(cls, order: Array, steps: Array, is_regular: bool) -> Autoregressive:
        """R names the structure differently unless the times, as they come, rise in steps of 1."""
        names = ("AR(1)", "Phi") if is_regular else ("ARMA(1,0)", "Phi1")
        return cls(*names, order, *np.unique(steps, return_inverse=True))

    @property
    def span(self) -> float:
        return float(self.gaps[:-1].max(initial=1))

    @property
    def hides_sign(self) -> bool:
        return not (self.gaps[:-1] % 2).any()

    def whitener(self, columns: Array) -> Whitener:
        rows, counts = columns.take(self.order, axis=1), np.bincount(self.gap_of)
        before = np.roll(rows, 1, axis=1)
        negated = np.append(1 - 2 * (self.gaps[:-1] % 2), 1)

        def whiten(position: float) -> tuple[Array, float]:
            # By way of log|phi|, which keeps the digits of 1 - phi where phi is nearly 1.
            nearness = math.exp(-abs(position))
            logs = self.gaps * (-2 * math.atanh(nearness) if nearness < 1 else -math.inf)
            carried = np.exp(logs) * (negated if position < 0 else 1)
            variances = -np.expm1(2 * logs)
            innovations = before * -carried[self.gap_of]
            innovations += rows
            innovations *= (variances**-0.5)[self.gap_of]
            return innovations, float(counts @ np.log(variances))

        return whiten


@dataclass(frozen=True, eq=False)
class Exchangeable(Errors):
    """Any two errors in a group have the correlation rho."""

    sizes: Array  # of the groups

    @classmethod
    def of(cls, order: Array, sizes: Array) -> Exchangeable:
        return cls("Compound symmetry", "Rho", order, sizes)

    @property
    def size(self) -> int:
        return max(int(self.sizes.max()), 2)

    @property
    def span(self) -> float:
        return self.size

    def whitener(self, columns: Array) -> Whitener:
        """A group's sum and its Helmert contrasts are independent, whatever rho is."""
        rows, sizes, largest = columns.take(self.order, axis=1), self.sizes, self.size
        starts = sizes.cumsum() - sizes
        sums = np.add.reduceat(rows, starts, axis=1)
        rows -= np.repeat(sums / sizes, sizes, axis=1)  # so that the running sum restarts at 0
        earlier = np.arange(rows.shape[1]) - np.repeat(starts, sizes)
        lengths = np.sqrt(np.maximum(earlier * (earlier + 1.0), 1))
        contrasts = ((earlier + 1) * rows - rows.cumsum(axis=1)) / lengths

        def whiten(position: float) -> tuple[Array, float]:
            ratio = math.exp(position)
            within = largest / (ratio + largest - 1)  # 1 - rho
            between = (sizes * ratio + (largest - sizes)) * within / largest  # 1 + (size - 1) rho
            whitened = contrasts / math.sqrt(within)
            whitened[:, starts] = sums / np.sqrt(sizes * between)
            return whitened, (len(earlier) - len(sizes)) * math.log(within) + np.log(between).sum()

        return whiten
