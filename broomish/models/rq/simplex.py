"""Quantile regression as a linear program, solved by moving from vertex to vertex.

At a vertex the fit passes through p rows, the basis. Every other row has the dual value tau if it
lies above the fit, and tau - 1 if below. The basis takes the values that make the duals orthogonal
to X, and the vertex is optimal just when those lie between tau - 1 and tau (Koenker 2005, chapters
2 and 6). Each step frees a row that breaks this, and goes to the least loss along the edge that
opens (Barrodale and Roberts 1973).
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.linalg.matrix import Dense, product
from broomish.linalg.qr import QRFactor, factorize

TOLERANCE = 1e-9  # of dual values, and of rates along an edge, which have no units
_ROUNDING = 1e-13
_FEW = 512  # so many are sorted as quickly as they are searched


class Solution(NamedTuple):
    basis: Array
    coordinates: Array  # the coefficients of the orthonormal columns
    is_unique: bool


@dataclass(frozen=True, eq=False)
class Program:
    """The response, and orthonormal columns `z`, (p, rows), that are ``transform @ x``."""

    z: Array
    y: Array
    transform: Array

    @classmethod
    def of(cls, x: Array, y: Array, factor: QRFactor | None = None) -> Program:
        """`x` has full rank."""
        transform = (factor or factorize(Dense(x), y)).whitening
        return cls(product(transform, x), y, transform)

    def take(self, rows: Array) -> Program:
        return replace(self, z=self.z.take(rows, 1), y=self.y[rows])

    def residuals(self, coordinates: Array) -> Array:
        """Exactly 0 for the rows on the fit."""
        residuals = self.y - (fitted := Dense(self.z).times(coordinates))
        sizes = np.abs(fitted)
        residuals[np.abs(residuals) <= _ROUNDING * (sizes + sizes.sum() / len(sizes))] = 0
        return residuals

    def solve(self, tau: float, near: Array | None = None) -> Solution:
        """Of several solutions, the one that is reached from coefficients of 0, as R's is."""
        if near is not None and (solution := Vertex(self, tau, near).optimize()).is_unique:
            return solution
        return Vertex(self, tau).optimize()

    def approximate(self, tau: float) -> Array:
        """Coordinates near the solution, from a few of statsmodels' reweighted steps."""
        from statsmodels.regression.quantile_regression import QuantReg

        size = np.abs(self.y).max() or 1.0  # its floor on residuals is absolute
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")  # that it has not converged
            model = QuantReg(self.y / size, self.z.T, hasconst=False)
            return np.asarray(model.fit(tau, vcov="iid", max_iter=3).params * size)


class Vertex:
    """A walk over the vertices. At first each place in the basis holds a coefficient still."""

    def __init__(self, program: Program, tau: float, start: Array | None = None) -> None:
        self.program, self.tau = program, tau
        p = len(program.z)
        self.basis = np.full(p, -1)
        self._normals = program.transform.T.copy()  # the basis is normals @ coordinates = targets
        self._targets = np.zeros(p) if start is None else self._normals @ start
        self.edges = np.linalg.inv(program.transform).T  # column k moves place k alone
        self.coordinates = np.zeros(p) if start is None else start
        self.residuals = program.residuals(self.coordinates)
        # +1 above the fit, -1 below and 0 in the basis. Other rows on the fit keep their last side.
        self.sides = np.where(self.residuals < 0, -1.0, 1.0)

    def duals(self) -> Array:
        """Of the basis."""
        others = self.sides * (0.5 + (self.tau - 0.5) * self.sides)
        return -np.einsum("ji,i->j", self.program.z, others) @ self.edges

    def optimize(self, may_shake: bool = True) -> Solution:
        stalled, p = 0, len(self.basis)
        for _ in range(1_000 + 200 * p):
            duals, held = self.duals(), self.basis < 0
            # How fast the loss falls if a place is freed in its better direction.
            if held.any():
                gains, directions = np.where(held, np.abs(duals), -1), duals
            else:
                gains = np.abs(directions := duals - self.tau + 0.5) - 0.5
                if gains.max() <= TOLERANCE:
                    return Solution(self.basis, self.coordinates, bool(gains.max() < -TOLERANCE))
            place = int((gains >= gains.max() * (1 - TOLERANCE)).argmax())
            side = 1 if directions[place] > TOLERANCE else -1
            if (length := self.move(place, side, gains[place])) is None:
                length = self.move(place, -side, 0)  # the loss is level, and the rows lie that way
            stalled = 0 if length else stalled + 1
            if may_shake and stalled > 10 + 2 * p:
                self._shake()
                stalled = 0
        raise BroomishError("rq() did not reach a solution. Check for nearly collinear terms.")

    def move(self, place: int, side: int, gain: float) -> float | None:
        """Let a row leave the basis to one `side`, and go on until the loss's `gain` is used up.

        Returns how far it went, or None if the edge meets no row.
        """
        rates = Dense(self.program.z).times(side * self.edges[:, place])
        closing = -rates * self.sides
        rows = np.flatnonzero(closing > TOLERANCE * np.abs(rates).max())
        if not len(rows):
            return None
        speeds = closing[rows]
        lengths = np.abs(self.residuals[rows]) / speeds
        met = _first_met(lengths, speeds, gain)
        self.sides[rows[met]] *= -1
        if self.basis[place] >= 0:
            self.sides[self.basis[place]] = side
        self.basis[place] = row = rows[met[-1]]
        self.sides[row] = 0
        self._normals[place], self._targets[place] = self.program.z[:, row], self.program.y[row]
        self._settle()
        return float(lengths[met[-1]])

    def _settle(self) -> None:
        """Solve the basis afresh, so that rounding does not build up from step to step."""
        lu, pivots, self.coordinates, _ = lapack.dgesv(self._normals, self._targets)
        self.edges = lapack.dgetri(lu, pivots)[0]
        self.residuals = self.program.residuals(self.coordinates)

    def _shake(self) -> None:
        """Many rows on one plane can stall the walk, so solve first with their ties broken."""
        program = self.program
        size = np.abs(self.residuals).mean() or np.abs(program.y).mean() or 1.0
        noise = np.random.default_rng(0).uniform(1, 2, len(program.y)) * 1e-6 * size
        self.program = replace(program, y=program.y + noise * self.sides)
        self._settle()
        self.optimize(may_shake=False)
        self.program, self._targets = program, program.y[self.basis]
        self._settle()
        is_off = (self.residuals != 0) & (self.sides != 0)
        self.sides[is_off] = np.sign(self.residuals[is_off])


def _first_met(lengths: Array, speeds: Array, gain: float) -> Array:
    """The nearest rows in order, up to the one whose speed brings their total to the `gain`."""
    count = _FEW
    while True:
        if count >= len(lengths):
            order = lengths.argsort(kind="stable")
        else:
            nearest = np.flatnonzero(lengths <= np.partition(lengths, count)[count])
            order = nearest[lengths[nearest].argsort(kind="stable")]
        totals = speeds[order].cumsum()
        last = totals.searchsorted(gain * (1 - TOLERANCE))
        if last < len(order) or len(order) == len(lengths):
            return order[: last + 1]
        count = int(count * max(2, 1.5 * gain / totals[-1]))
