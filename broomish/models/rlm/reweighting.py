"""M-estimation by iteratively reweighted least squares, on statsmodels' weight functions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special
from scipy.linalg import blas

from broomish.base.influence import Influence
from broomish.base.linear import IdentityFit
from broomish.core.arrays import Array
from broomish.linalg.matrix import Matrix
from broomish.linalg.qr import QRFactor, factorize
from broomish.models.regression import full_rank
from broomish.models.rlm.s_estimate import s_estimate

_MAD_TO_SD = 1.4826  # as in R's mad(), and not quite the 1 / 0.6745 of `_mad_scale`
_NEGLIGIBLE_LENGTH = 1e-10


def _median_size(residuals: Array) -> float:
    # np.median partitions at several places, which NumPy does far more slowly than at one.
    middle = len(residuals) // 2
    sizes = np.partition(np.abs(residuals), middle)
    return float(sizes[middle] if len(sizes) % 2 else (sizes[:middle].max() + sizes[middle]) / 2)


def _mad_scale(residuals: Array, previous: float, k2: float, df: int) -> float:
    return _median_size(residuals) / 0.6745


def _huber_scale(residuals: Array, previous: float, k2: float, df: int) -> float:
    """One step of Huber's proposal 2: winsorise, then rescale to be right for normal errors."""
    inside = special.erf(k2 / math.sqrt(2))
    expected = inside + k2**2 * (1 - inside) - k2 * math.sqrt(2 / math.pi) * math.exp(-(k2**2) / 2)
    return math.sqrt(np.minimum(residuals**2, (k2 * previous) ** 2).sum() / (df * expected))


def _fixed_scale(residuals: Array, previous: float, k2: float, df: int) -> float:
    return previous


SCALES = {"MAD": _mad_scale, "Huber": _huber_scale}


class Reweighted(NamedTuple):
    first: QRFactor  # of the ordinary fit
    last: QRFactor
    robustness: Array
    scale: float
    converged: bool
    steps: int


@dataclass(frozen=True)
class MEstimator:
    norm: Any  # from statsmodels.robust.norms
    scale_est: str
    k2: float
    maxit: int
    acc: float
    method: str

    def fit(self, x: Matrix, y: Array, names: Sequence[str]) -> Reweighted:
        """Reweight (Huber 1981), starting from the ordinary fit, or for MM from an S-estimate.

        It has converged once a step moves the residuals by at most `acc` of their length, or once
        the scale is 0: most rows then lie on the fit, and there is nothing to standardise the
        others by. The start and these rules follow ``?rlm`` and R's step-by-step results in
        tests/reference/recorded.json.
        """
        weight_of = self.norm.weights
        rescale = _fixed_scale if self.method == "MM" else SCALES[self.scale_est]
        fit, residuals = self._start(x, y, names)
        while not fit.converged and fit.steps < self.maxit:
            scale = rescale(residuals, fit.scale, self.k2, len(y) - x.width)
            if scale == 0:
                return fit._replace(scale=scale, converged=True)
            robustness = weight_of(residuals / scale)
            last = full_rank(factorize(x, y, robustness), names, "rlm()")
            before, residuals = residuals, y - x.times(last.solve())
            converged = bool(_relative_change(before, residuals) <= self.acc)
            fit = Reweighted(fit.first, last, robustness, scale, converged, fit.steps + 1)
        return fit

    def _start(self, x: Matrix, y: Array, names: Sequence[str]) -> tuple[Reweighted, Array]:
        whole = x.dense() if self.method == "MM" else None  # before any work, as it may be refused
        first = last = full_rank(factorize(x, y), names, "rlm()")
        robustness = np.ones(len(y))
        if whole is not None:
            residuals, scale = s_estimate(whole, y, first)
            if scale == 0:  # the rows on the fit are all that count
                last = factorize(x, y, robustness := (residuals == 0) * 1.0)
        else:
            residuals = y - x.times(first.solve())
            scale = _MAD_TO_SD * _median_size(residuals)
        return Reweighted(first, last, robustness, scale, converged=False, steps=0), residuals


def _relative_change(before: Array, after: Array) -> float:
    # The floor lets a perfect fit converge, though its residuals are all rounding noise.
    return blas.dnrm2(after - before) / max(blas.dnrm2(before), _NEGLIGIBLE_LENGTH)


@dataclass(frozen=True, eq=False)
class RobustFit(IdentityFit):
    robustness: Array  # the weights of the last step
    robust_scale: float
    converged: bool
    steps: int

    @property
    def scale(self) -> float:
        return self.robust_scale

    @property
    def hat_weights(self) -> Array:
        return self.robustness * (1 if self.prior_weights is None else self.prior_weights)

    def dispersion(self, norm: Any) -> float:
        """Huber's (1981) asymptotic variance, with his correction for small samples."""
        residuals, n = self.deviance_residuals, len(self.observed)
        if self.scale == 0 or n == self.rank:
            return math.nan
        standardised = residuals / self.scale
        pulls = residuals * norm.weights(standardised)
        slopes = np.asarray(norm.psi_deriv(np.abs(standardised)), dtype=float)
        correction = 1 + self.rank * slopes.var(ddof=1) / (n * slopes.mean() ** 2)
        return float(np.sum(pulls**2) / (n - self.rank) * (correction / slopes.mean()) ** 2)

    def glance_row(self) -> dict[str, Any]:
        criteria = {**self.normal_likelihood().glance_columns(), "deviance": self.deviance}
        return {"sigma": self.scale, "converged": self.converged, **criteria, "nobs": self.nobs}


class RobustInfluence(Influence):
    has_exact_df = False
