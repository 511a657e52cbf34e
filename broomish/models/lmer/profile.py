"""`confint` of a mixed model, from the profile of its full likelihood.

A limit is the least or the most that a parameter can be, among all the fits whose deviance is
within the cut-off of the best. That is one constrained search, whatever the parameter.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize

from broomish.base.parameters import critical_value
from broomish.base.variances import Covariance
from broomish.core.arrays import Array
from broomish.core.checks import check_level, choose
from broomish.core.errors import listing, warn
from broomish.inference.confint import confint_model, limits_frame, pick_coefficients
from broomish.models.lmer.fit import MixedFit
from broomish.models.lmer.model import MixedModel


def confint_mixed(
    x: MixedModel, parm: Any = None, level: float = 0.95, vcov: Any = None, method: str = "profile"
) -> pd.DataFrame:
    if vcov is not None:
        return confint_model(x, parm, level, vcov)
    check_level("level", level)
    n_variances, fixed = int(x.problem.free.sum()) + 1, x.parameters
    names = [*(f".sig{i:02}" for i in range(1, n_variances)), ".sigma", *fixed.names]
    if isinstance(parm, str) and parm in ("theta_", "beta_"):
        parm = names[:n_variances] if parm == "theta_" else names[n_variances:]
    columns = pick_coefficients(names, parm)
    if choose("method", method, ("profile", "Wald")) == "Wald":
        limits = np.hstack([np.full((2, n_variances), np.nan), fixed.interval(level)])[:, columns]
    else:
        limits = np.reshape(list(map(_Profile(x.by_ml, level).limits, columns)), (-1, 2)).T
        if lost := [names[j] for j in columns[np.isnan(limits).any(axis=0)]]:
            warn(f"The profile found no limit for {listing(lost)}, which shows as NaN.")
    return limits_frame(names, columns, (limits[0], limits[1]), level)


class _Profile:
    """A point holds a root's entries, log sigma, and a coefficient's shift in standard errors."""

    def __init__(self, model: MixedModel, level: float) -> None:
        self.problem, self.best = model.problem, model.estimated
        self.budget = critical_value(1 - level, math.inf) ** 2
        root = self.problem.lower_root(self.best.root @ self.best.root.T)
        self.sizes = np.maximum(np.linalg.norm(root, axis=1), 0.1)[:, None] * self.problem.free
        self.sizes = self.sizes[self.problem.free]
        self.start = np.append(root[self.problem.free] / self.sizes, [0, 0])
        self.pairs = [
            (own.start + i, own.start + j)
            for own, term in zip(self.problem.sections, model.variances.terms)
            for i, j in term.pairs
        ]
        self._fit = lru_cache(maxsize=64)(self._fit_at)

    def _root(self, entries: Any) -> Array:
        root = np.zeros(self.problem.free.shape)
        root[self.problem.free] = self.sizes * entries
        return root

    def _fit_at(self, entries: tuple[float, ...]) -> MixedFit:
        return self.problem.at(self._root(entries), reml=False)

    def _sigma(self, point: Array) -> float:
        return math.sqrt(self.best.variance) * np.exp(point[-2] / math.sqrt(len(self.problem.y)))

    def _slack(self, point: Array) -> float:
        try:
            fit = self._fit(tuple(point[:-2]))
        except np.linalg.LinAlgError:
            return -math.inf
        ratio = fit.variance / self._sigma(point) ** 2
        rise = fit.criterion - self.best.criterion + point[-1] ** 2
        return float(self.budget - rise - len(self.problem.y) * (ratio - 1 - np.log(ratio)))

    def _covariance(self, point: Array) -> Covariance:
        root = self._sigma(point) * self.problem.units @ self._root(point[:-2])
        return Covariance("", (), root @ root.T)

    def _coefficient(self, column: int, point: Array) -> float:
        fit = self._fit(tuple(point[:-2]))
        error = self._sigma(point) * np.linalg.norm(fit.whitening[:, column])
        return float(fit.coefficients[column] + point[-1] * error)

    def limits(self, position: int) -> tuple[float, float]:
        if position > len(self.pairs):
            column = self.problem.factor.kept[position - len(self.pairs) - 1]
            unit = self._sigma(self.start) * np.linalg.norm(self.best.whitening[:, column])
            return self._range(partial(self._coefficient, column), unit)
        if position == len(self.pairs):
            return self._range(self._sigma, self._sigma(self.start) / len(self.problem.y) ** 0.5)
        i, j = self.pairs[position]
        if i == j:
            return self._spread_limits(i)
        if self._spread_limits(i)[0] == 0 or self._spread_limits(j)[0] == 0:
            return -1, 1  # an effect that may be absent may have any correlation
        return self._range(lambda point: self._covariance(point).correlations[i, j], 1)

    def _spread_limits(self, i: int) -> tuple[float, float]:
        unit = self._covariance(np.append(np.abs(self.start[:-2]) + 0.3, [0, 0])).matrix[i, i]
        low, high = self._range(lambda point: self._covariance(point).matrix[i, i], unit)
        return 0 if low < 1e-8 * high else math.sqrt(low), math.sqrt(high)

    def _range(self, value: Callable[[Array], float], unit: float) -> tuple[float, float]:
        centre = value(self.start + 1e-3)
        down = self._furthest(lambda point: (centre - value(point)) / unit)
        up = self._furthest(lambda point: (value(point) - centre) / unit)
        return centre - unit * down, centre + unit * up

    @np.errstate(all="ignore")
    def _furthest(self, value: Callable[[Array], float]) -> float:
        """The most that `value` is within the budget; NaN if no search ends on a valid point."""
        found, reach = [], math.sqrt(self.budget)
        bounds = [*[(None, None)] * len(self.sizes), (-9 * reach, 9 * reach), (-reach, reach)]
        # A root has no slope at 0, so no search starts there.
        for nudge in (0.05, -0.2, 0.5):
            result = optimize.minimize(
                lambda point: -np.arcsinh(value(point)),  # else a variance's growth runs away
                self.start + nudge,
                method="SLSQP",
                bounds=bounds,
                constraints={"type": "ineq", "fun": self._slack},
                options={"ftol": 1e-11, "maxiter": 200, "eps": 1e-7},
            )
            if result.status in (0, 8) and self._slack(result.x) > -1e-5:
                found.append(value(result.x))
                if not self.problem.is_singular(self.best.root):
                    break
        return max(found, default=math.nan)
