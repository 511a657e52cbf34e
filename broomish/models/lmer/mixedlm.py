"""statsmodels' MixedLM, extended. It is slow to import, so this is loaded on first use."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import linalg
from statsmodels.regression.mixed_linear_model import MixedLM, MixedLMParams
from statsmodels.tools.sm_exceptions import ModelWarning

from broomish.core.arrays import Array
from broomish.core.errors import Unsupported

if TYPE_CHECKING:
    from broomish.models.lmer.fit import MixedFit, MixedProblem

_STEP = 1e-5  # of the central differences, relative to a parameter
_GRADIENT = 3e-8  # for each row; nearer than this, the likelihood changes by less than its rounding


class FactorsMixedLM(MixedLM):  # type: ignore[misc]
    """Adds weights and any number of grouping factors, each with correlated effects.

    MixedLM's own likelihood loops over the groups and inverts their covariance, which is slow, and
    wrong where a variance is 0. This one comes from `problem`. `cov_re` has a block for each term.
    """

    adapts_as = MixedLM

    def __init__(self, problem: MixedProblem, endog: Any, exog: Any, groups: Any, z: Any) -> None:
        super().__init__(endog, exog, groups, z)
        self.problem, self._lower = problem, np.tril_indices(self.k_re)
        self._to_units = np.linalg.inv(problem.units)
        counts = [len(term.groups) for term in problem.terms for _ in range(term.width)]
        self._group_roots = np.sqrt(self.nobs / np.array(counts))  # of the rows in a group

    def search(self, start: Array, reml: bool) -> tuple[Array, bool]:
        """The best root that is downhill of `start`, and whether the gradient vanishes there."""
        results = self._fit(self._rescaled(start), reml, gtol=_GRADIENT, maxiter=500)
        root = self._root(results.cov_re_unscaled)
        gradient = self.score(self._rescaled(root)[self._lower]) / self.nobs
        return root, bool(np.abs(gradient).max() < 200 * _GRADIENT)

    def _rescaled(self, root: Array) -> Array:
        """Changes to units in which the likelihood per row has a curvature of about 1 there."""
        sizes = np.maximum(np.linalg.norm(root, axis=1), 0.1) * self._group_roots
        self._to_units = np.diag(sizes)
        return np.asarray(root / sizes[:, None])

    def results_at(self, fit: MixedFit) -> Any:
        """As in lme4, the variances have no standard errors."""
        root = self.problem.units @ fit.root
        results = self._fit(self.problem.lower_root(root @ root.T), fit.reml, maxiter=0)
        results._results.converged = True
        results._results.normalized_cov_params[self.k_fe :, self.k_fe :] = np.nan
        return results

    def _fit(self, root: Array, reml: bool, **options: Any) -> Any:
        start = _Root(self.k_fe, root)
        free = MixedLMParams.from_components(
            np.ones(self.k_fe), (self.problem.free | self.problem.free.T) * 1.0
        )
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            # Of the boundary and of convergence, which the caller checks.
            warnings.simplefilter("ignore", ModelWarning)
            warnings.filterwarnings("ignore", module="scipy")
            return self.fit(start, reml, free=free, method="bfgs", **options)

    def _root(self, params: Any) -> Array:
        """On the unit columns, from a packed root or a covariance."""
        covariance = np.asarray(getattr(params, "cov_re", params))
        if covariance.ndim == 2:
            return self.problem.lower_root(self._to_units @ covariance @ self._to_units.T)
        root = np.zeros((self.k_re, self.k_re))
        root[self._lower] = params
        return self._to_units @ root

    def loglike(self, params: Any, profile_fe: bool = True) -> float:
        """Always at the best fixed effects."""
        return -(self._criterion(params) + self.problem.constant(self.reml)) / 2

    def _criterion(self, params: Any) -> float:
        return self.problem.criterion(self._root(params), self.reml)

    def score(self, params: Array, profile_fe: bool = True) -> Array:
        sizes = _STEP / self._group_roots[self._lower[0]]
        gradient, steps = np.zeros(len(params)), np.diag(sizes)
        for j in np.flatnonzero(self.problem.free[self._lower]):
            gradient[j] = self._criterion(params - steps[j]) - self._criterion(params + steps[j])
        return np.asarray(gradient / (4 * sizes))

    def _at(self, covariance: Any) -> MixedFit:
        return self.problem.at(self._root(covariance), self.reml)

    def get_fe_params(self, cov_re: Array, vcomp: Array, tol: float = 0) -> tuple[Array, bool]:
        return self._at(cov_re).coefficients[self.problem.factor.kept], False

    def get_scale(self, fe_params: Array, cov_re: Array, vcomp: Array) -> float:
        return self._at(cov_re).variance

    def hessian(self, params: Any) -> tuple[Array, bool]:
        """Of the fixed effects at known variances, whose own block is a placeholder."""
        fit = self._at(params)
        root = np.linalg.inv(fit.whitening[:, self.problem.factor.kept])
        return -linalg.block_diag(root @ root.T / fit.variance, np.eye(self.k_re2)), False

    def forget_groups(self) -> None:
        """MixedLM's lists by group suit only one unweighted factor."""
        del self.endog_li, self.exog_li, self.exog_re_li, self._aex_r, self._aex_r2

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_li") or name.startswith("_aex"):
            raise Unsupported(
                "needs statsmodels' own groups, which cannot hold weights or several factors. "
                "Call broomish on the model itself, as in ranef(m) or fitted(m)."
            )
        raise AttributeError(name)


class _Root(MixedLMParams):  # type: ignore[misc]
    """A start that is given by its root, since MixedLM cannot factor a singular covariance."""

    def __init__(self, k_fe: int, root: Array) -> None:
        super().__init__(k_fe, len(root), 0)
        self.root = root

    def get_packed(self, use_sqrt: bool, has_fe: bool = False) -> Array:
        return self.root[np.tril_indices(len(self.root))]
