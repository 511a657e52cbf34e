"""Fits a mixed model to any fixed columns, and checks that it reached the optimum."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from broomish.core import limits
from broomish.core.arrays import Array, Record, weigh
from broomish.core.errors import BroomishError, listing
from broomish.linalg.matrix import Matrix
from broomish.linalg.qr import QRFactor, factorize
from broomish.models.lmer.effects import Effects
from broomish.models.lmer.system import Factor, MixedSystem, Reduced
from broomish.models.optimize import unit_columns

_ROUNDS = 8  # of the search, each from a new start or in better units
_MANY_GROUPS = 1000
_NOISE = 1e-13  # in the criterion, for each row


class MixedFit(NamedTuple):
    root: Array  # of the unit effects' covariance, over the residual variance
    reml: bool
    criterion: float  # -2 log L
    coefficients: Array  # 0 where aliased
    whitening: Array  # W, where W'W is the coefficients' covariance over the residual variance
    effects: Array  # squared, what each kept column takes off the sum of squares in its turn
    variance: float  # of the residuals


@dataclass(frozen=True, eq=False)
class MixedProblem(Record):
    """A response with its columns. The search sees both kinds of column made orthonormal."""

    y: Array  # less any offset
    weights: Array | None
    matrix: Matrix
    terms: Sequence[Effects]

    @cached_property
    def factor(self) -> QRFactor:
        """Of ordinary least squares, whose residuals stand in for the response."""
        factor = factorize(self.matrix, self.y, self.weights)
        if factor.rss <= (1e-13 * factor.response_norm) ** 2:
            raise BroomishError("The fixed effects fit the response exactly. Use lm().")
        if factor.rank == 0:
            raise BroomishError("lmer() needs a fixed effect. Keep the intercept.")
        return factor

    @cached_property
    def sections(self) -> list[slice]:
        """Each term's place among all the random effects."""
        ends = np.cumsum([0, *(term.width for term in self.terms)])
        return list(itertools.starmap(slice, itertools.pairwise(ends)))

    @cached_property
    def free(self) -> Array:
        """The entries of the root that are parameters."""
        return linalg.block_diag(*(np.tri(term.width) for term in self.terms)) > 0

    @cached_property
    def units(self) -> Array:
        """Turns effects of the unit columns into those of the data's."""
        blocks = []
        for term in self.terms:
            factor, transform = unit_columns(term.matrix, self.weights)
            if aliased := np.delete(term.design.names, factor.kept).tolist():
                raise BroomishError(
                    f"The random slope {listing(aliased)} of {term.name} repeats that term's other "
                    "columns. Leave it out."
                )
            blocks.append(
                transform.T / math.sqrt(1 if self.weights is None else self.weights.mean())
            )
        return linalg.block_diag(*blocks)

    @cached_property
    def x(self) -> Array:
        return self.matrix.dense().columns

    @cached_property
    def z(self) -> Array:
        return np.vstack([term.matrix.dense().columns for term in self.terms])

    @cached_property
    def system(self) -> MixedSystem:
        limits.VARIANCES.check(self.free.sum(), "The random part")
        z, factor = weigh(self.units.T @ self.z, self.weights), self.factor
        owners = np.repeat([term.name for term in self.terms], [t.width for t in self.terms])
        factors = [
            Factor(codes, np.flatnonzero(owners == name), z[owners == name])
            for name, codes in {term.name: term.codes for term in self.terms}.items()
        ]
        residuals = (self.y - factor.solve() @ self.x) / math.sqrt(factor.rss)
        xy = np.vstack([factor.whitening @ self.x, residuals])
        return MixedSystem(weigh(xy, self.weights), factors)

    @property
    def n_parameters(self) -> int:
        return self.factor.rank + int(self.free.sum()) + 1

    def divisor(self, reml: bool) -> int:
        return len(self.y) - reml * self.factor.rank

    def criterion(self, root: Array, reml: bool) -> float:
        """-2 log L at the best coefficients and residual variance, less its `constant`."""
        try:
            return self._criterion(self.system.reduce(root), reml)
        except np.linalg.LinAlgError:  # the variances are so large that the residuals vanish
            return math.inf

    def _criterion(self, reduced: Reduced, reml: bool) -> float:
        logs = 2 * np.log(reduced.upper.diagonal())
        return float(reduced.log_det + reml * logs[:-1].sum() + self.divisor(reml) * logs[-1])

    def constant(self, reml: bool) -> float:
        n, factor = self.divisor(reml), self.factor
        constant = n * (1 + math.log(2 * math.pi * factor.rss / n))
        constant += 2 * reml * float(np.log(np.abs(factor.triangle.diagonal())).sum())
        return constant - (0 if self.weights is None else float(np.log(self.weights).sum()))

    def at(self, root: Array, reml: bool) -> MixedFit:
        reduced, factor = self.system.reduce(root), self.factor
        triangle, size = reduced.upper[:-1, :-1], math.sqrt(factor.rss)
        whitening = np.linalg.solve(triangle.T, factor.whitening)
        effects = triangle @ factor.effects[factor.kept] + size * reduced.upper[:-1, -1]
        criterion = self._criterion(reduced, reml) + self.constant(reml)
        variance = float(size * reduced.upper[-1, -1]) ** 2 / self.divisor(reml)
        return MixedFit(root, reml, criterion, effects @ whitening, whitening, effects, variance)

    def model(self, *args: Any, **kwargs: Any) -> Any:
        from broomish.models.lmer.mixedlm import FactorsMixedLM

        return FactorsMixedLM(self, *args, **kwargs)

    def fit(self, reml: bool) -> MixedFit:
        if len(self.y) <= self.factor.rank + 1:
            raise BroomishError("There are too few rows to estimate a variance. Fit fewer terms.")
        # To MixedLM all the rows are one group, as its guide advises for crossed factors.
        x, groups = self.x[self.factor.kept].T, np.zeros(len(self.y), dtype=int)
        model = self.model(self.y, x, groups, self.z.T)
        root = self._descend(model, self._start(reml), reml)
        # With few groups, a fit on the boundary is often a local optimum beside a better one.
        is_few = min(len(term.groups) for term in self.terms) < _MANY_GROUPS
        if is_few and len(root) > 1 and self.is_singular(root):
            others = (self._descend(model, start, reml) for start in self._other_starts(root))
            root = min(root, *others, key=lambda own: round(self.criterion(own, reml), 7))
        return self.at(root, reml)

    def _start(self, reml: bool) -> Array:
        """Each term at its best power of ten, a rough guess that keeps the search in scale."""
        root = np.eye(len(self.free))
        best = self.criterion(root, reml)
        for section in self.sections:
            for step, most in ((10, 8), (0.25, 1)):
                for _ in range(most):
                    trial = root.copy()
                    trial[section] *= step
                    if not (value := self.criterion(trial, reml)) < best - 1e-3:
                        break
                    root, best = trial, value
        return root

    def _other_starts(self, root: Array) -> Iterator[Array]:
        size = max(1, np.abs(root).max())
        for sign in (1, -1):
            yield size * (np.eye(len(root)) / 2 + sign * np.tril(self.free, -1)) * 2.0**sign

    def _descend(self, model: Any, start: Array, reml: bool) -> Array:
        for _ in range(_ROUNDS):
            root, is_level = model.search(start, reml)
            root = self._on_boundary(root, reml)
            if not is_level:
                start = self.lower_root(root @ root.T + 1e-4 * np.eye(len(root)))
            elif (way_off := self._off_boundary(root, reml)) is not None:
                start = way_off
            else:
                return root
        raise BroomishError(
            "lmer() did not converge. That happens when the response hardly varies within groups, "
            "as when it was measured once for each. Then use lm() on one row for each group."
        )

    def _directions(self, root: Array) -> Iterator[tuple[float, Array]]:
        """Each term's principal variances from the least, with their directions."""
        for section in self.sections:
            axes, lengths, _ = np.linalg.svd(root[section, section])
            for length, axis in zip(lengths[::-1], axes.T[::-1]):
                direction = np.zeros(len(root))
                direction[section] = axis
                yield length**2, np.outer(direction, direction)

    def _on_boundary(self, root: Array, reml: bool) -> Array:
        """The search only nears a variance of 0. Set each to 0 that is no worse there."""
        for variance, projection in list(self._directions(root)):
            if variance < 1e-2:
                trial = root - projection @ root
                if self.criterion(trial, reml) < self.criterion(root, reml) + self._noise:
                    root = trial
        return root

    def _off_boundary(self, root: Array, reml: bool) -> Array | None:
        """A better start, if there is one: a root has no slope at 0, even where 0 is the worst."""
        for variance, projection in self._directions(root):
            for step in (1e-2, 1e-4, 1e-6) if variance < 1e-8 else ():
                trial = self.lower_root(root @ root.T + step * projection)
                if self.criterion(trial, reml) < self.criterion(root, reml) - 100 * self._noise:
                    return trial
        return None

    @property
    def _noise(self) -> float:
        return _NOISE * (len(self.y) + 1000)

    def is_singular(self, root: Array) -> bool:
        return any(variance < 1e-14 for variance, _ in self._directions(root))

    def lower_root(self, covariance: Array) -> Array:
        """A Cholesky factor of each term's covariance, which may be singular."""
        blocks = []
        for section in self.sections:
            variances, axes = np.linalg.eigh(covariance[section, section])
            blocks.append(
                linalg.rq((axes * np.sqrt(np.maximum(variances, 0)))[::-1], mode="r")[::-1, ::-1]
            )
        return linalg.block_diag(*blocks)
