"""What leaving out each row would do, in closed form from its residual and leverage."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from broomish import limits
from broomish.formula.matrix import product
from broomish.models.glm import GeneralizedModel
from broomish.models.model import Model
from broomish.numerals import Array


@dataclass(frozen=True)
class Influence:
    """The measures for every row that was fitted. Those that divide by 1 - h are NaN at h = 1."""

    model: Model

    @property
    def hat(self) -> Array:
        return self.model.leverage

    @cached_property
    def room(self) -> Array:
        return self.model.room

    @cached_property
    def sigma(self) -> Array:
        """The residual standard deviation without the row."""
        model = self.model
        if model.residual_df <= 1:
            return np.full(len(self.hat), np.nan if model.residual_df else 0.0)
        removed = np.where(self.hat < 1, model.weighted_residuals**2 / self.room, 0)
        rest = model.deviance - removed
        # A glm's one-step approximation can overshoot; below zero by less is rounding.
        rest = np.where(rest < -1e-12 * model.deviance, np.nan, np.maximum(rest, 0))
        return np.sqrt(rest / (model.residual_df - 1))

    @np.errstate(all="ignore")
    def standardized(self, pearson: bool = False) -> Array:
        residuals = self.model.pearson_residuals if pearson else self.model.weighted_residuals
        return _finite(residuals / (self.model.scale * np.sqrt(self.room)))

    @np.errstate(all="ignore")
    def studentized(self) -> Array:
        model, residuals = self.model, self.model.weighted_residuals
        if not isinstance(model, GeneralizedModel):
            return self._deleted()
        drop = residuals**2 + self.hat * model.pearson_residuals**2 / self.room
        scale = 1 if model.family.has_fixed_dispersion else self.sigma
        return _finite(np.sign(residuals) * np.sqrt(drop) / scale)

    @np.errstate(all="ignore")
    def cooks_distance(self) -> Array:
        return _finite(self.standardized(True) ** 2 * self.hat / (self.room * self.model.rank))

    def dffits(self) -> Array:
        return self._deleted() * np.sqrt(self.hat / self.room)

    @np.errstate(all="ignore")
    def covratio(self) -> Array:
        df = self.model.residual_df
        return 1 / (self.room * ((df - 1 + self._deleted() ** 2) / df) ** self.model.rank)

    def dfbeta(self) -> Array:
        """A row for each case, and a column for each coefficient that is not aliased."""
        system, weights = self.model.hat_system
        pull = np.where(self.hat < 1, self.model.weighted_residuals / self.room, 0)
        if weights is not None:
            pull *= np.sqrt(weights)
        limits.HELD.check(system.rank * len(pull), "A table of each row's pull on each coefficient")
        back, changes = system.whitening[:, system.kept].T, np.empty((system.rank, len(pull)))
        for rows, chunk in self.model.matrix.chunks():
            changes[:, rows] = product(back, product(system.whitening, chunk))
        changes *= pull
        return changes.T

    @np.errstate(all="ignore")
    def dfbetas(self) -> Array:
        system = self.model.hat_system[0]
        spread = np.linalg.norm(system.whitening[:, system.kept], axis=0)
        return self.dfbeta() / spread / self.sigma[:, None]

    @np.errstate(all="ignore")
    def _deleted(self) -> Array:
        return _finite(self.model.weighted_residuals / (self.sigma * np.sqrt(self.room)))


def _finite(values: Array) -> Array:
    values[np.isinf(values)] = np.nan
    return values
