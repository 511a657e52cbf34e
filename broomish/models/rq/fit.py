"""The fit at one quantile, and the estimates of its covariance (Koenker 2005, section 3.4).

`root` gives each as a square W such that W'W is the covariance.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from broomish.core.arrays import Array, Record
from broomish.core.errors import BroomishError, warn
from broomish.linalg.matrix import Dense
from broomish.linalg.qr import DEFAULT_TOL, factorize
from broomish.models.rq.simplex import Program, Solution
from broomish.probability.sampling import with_replacement
from broomish.probability.stream import drawing
from broomish.resampling.replicates import one_by_one


@dataclass(frozen=True, eq=False)
class QuantileFit(Record):
    program: Program  # the rows that carry weight, each multiplied by it
    tau: float
    solution: Solution
    coefficients: Array

    @cached_property
    def residuals(self) -> Array:
        """Of the program's rows."""
        return self.program.residuals(self.solution.coordinates)

    @property
    def df_residual(self) -> int:
        return len(self.program.y) - len(self.coefficients)

    @property
    def score_sd(self) -> float:
        return math.sqrt(self.tau * (1 - self.tau))

    def root(self, se: str, hs: bool = True) -> Array:
        """By ``"iid"``, ``"nid"`` or ``"ker"``. `hs` chooses the bandwidth."""
        h = bandwidth(self.tau, len(self.program.y), hs)
        if se == "iid":
            return self.score_sd * self._sparsity(h) * self.program.transform
        while not h < self.tau < 1 - h:
            h /= 2
        densities = self._quotients(h) if se == "nid" else self._kernel(h)
        factor = factorize(Dense(self.program.z), self.program.y, densities)
        if factor.rank < len(self.coefficients):
            raise _no_density(se)
        return self.score_sd * factor.unscaled_covariance() @ self.program.transform

    def _quotients(self, h: float) -> Array:
        """Each row's density, from the gap between the fits at tau - h and tau + h."""
        program, near = self.program, self.solution.coordinates
        low, high = (program.solve(tau, near).coordinates for tau in (self.tau - h, self.tau + h))
        gaps = program.residuals(low) - program.residuals(high)
        is_open = gaps > 1e-9 * np.abs(gaps).mean()
        if is_open.any() and not is_open.all():
            warn(
                f"{np.count_nonzero(~is_open)} non-positive fis: the neighbouring quantiles meet "
                "or cross at so many rows, which are given no density. If they are many, use "
                "se='boot'."
            )
        return np.divide(2 * h, gaps, out=np.zeros(len(gaps)), where=is_open)

    def _kernel(self, h: float) -> Array:
        """Powell's estimate of each row's density, with a normal kernel."""
        residuals = self.residuals
        spread = min(residuals.std(ddof=1), np.ptp(np.quantile(residuals, [0.25, 0.75])) / 1.34)
        if (width := spread * (special.ndtri(self.tau + h) - special.ndtri(self.tau - h))) == 0:
            raise _no_density("ker")
        return _normal_density(residuals / width) / width

    def _sparsity(self, h: float) -> float:
        """The slope of the residuals' quantile function: a median line through those nearest 0.

        How many it takes is read off R's outputs.
        """
        count = max(math.ceil(len(self.residuals) * h), len(self.coefficients) + 1) + 1
        off = self.residuals[self.residuals != 0]
        if len(off) < count:
            raise _no_density("iid")
        nearest = np.sort(off[np.abs(off).argsort(kind="stable")[:count]])
        ranks = len(self.residuals) - len(off) + np.arange(1, count + 1)
        line = Program.of(np.array([np.ones(count), ranks / self.df_residual]), nearest)
        slope = (line.solve(0.5).coordinates @ line.transform)[1]
        if slope <= 1e-9 * np.abs(nearest).max():
            raise _no_density("iid")
        return float(slope)

    def refit(self, rows: Array) -> Array:
        """The coefficients from any of the program's rows, or NaN if those are singular."""
        program = self.program.take(rows)
        if np.linalg.matrix_rank(program.z.T, DEFAULT_TOL) < len(self.coefficients):
            return np.full(len(self.coefficients), np.nan)
        return program.solve(self.tau).coordinates @ program.transform

    def replicates(self, reps: int) -> Array:
        """The coefficients of resamples of the rows, which are drawn as R draws them."""
        n = len(self.program.y)
        with drawing() as stream:
            fits = [self.refit(with_replacement(stream, n, n)) for _ in one_by_one(reps, n)]
        usable = [fit for fit in fits if not np.isnan(fit).any()]
        if len(usable) < 2:
            raise BroomishError("Nearly every resample is singular. Merge the rare levels.")
        if len(usable) < reps:
            warn(
                f"{reps - len(usable)} of the {reps} resamples are singular, as when one misses "
                "a rare level, and were left out."
            )
        return np.array(usable)


def bandwidth(tau: float, n: int, hs: bool) -> float:
    """Hall and Sheather's, for a 95% interval, or else Bofinger's."""
    z = special.ndtri(tau)
    ratio = _normal_density(z) ** 2 / (2 * z**2 + 1)
    if hs:
        return float((1.5 * special.ndtri(0.975) ** 2 * ratio / n) ** (1 / 3))
    return float((4.5 * ratio**2 / n) ** (1 / 5))


def _normal_density(z: Array) -> Array:
    return np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)


def _no_density(se: str) -> BroomishError:
    return BroomishError(
        f"The {se!r} standard errors cannot be estimated: too few distinct responses lie near "
        "this quantile. Use summary(m, se='boot') or se='rank', or a tau nearer to 0.5."
    )
