"""The statsmodels OLS fit behind `lm`.

OLS is given the QR factor of ``[X y]`` in place of the rows, with the data's residual degrees of
freedom, and so returns the data's estimates, standard errors and tests. On the rows themselves it
is slower, and loses the answer when the columns differ widely in scale.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import blas

from broomish.base.parameters import Parameters
from broomish.core.arrays import Array
from broomish.linalg.qr import QRFactor

_WIDEST_FIT = 64  # past this many columns, the SVD in OLS takes longer than the rest of lm()


@dataclass(frozen=True, eq=False, kw_only=True)
class OLSParameters(Parameters):
    """Reads each value from `results`, whose columns were scaled to unit length."""

    results: Any
    units: Array  # what each of its estimates is multiplied by
    factor: QRFactor

    @classmethod
    def fit(cls, names: Sequence[str], factor: QRFactor, df_residual: int) -> OLSParameters:
        norms, size = factor.norms[factor.kept], factor.response_norm or 1.0
        # The factor's last row has only the root of the residual sum of squares.
        x = np.zeros((factor.rank + 1, factor.rank))
        x[:-1] = factor.triangle / norms
        y = factor.upper[np.append(factor.kept, -1), -1] / size
        results, units = _ols(x, y, df_residual), size / norms
        # In a perfect fit, the rounding error of the solution would swell the residual.
        if results.ssr > (1 + 1e-6) * y[-1] ** 2:
            results.scale = y[-1] ** 2 / df_residual
        estimates = factor.with_aliased(results.params * units)
        covariance = factor.with_aliased(results.cov_params() * units * units[:, None])
        own = {"results": results, "units": units, "factor": factor}
        return cls(names, estimates, covariance, df_residual, **own)

    @property
    def std_errors(self) -> Array:
        return self.factor.with_aliased(self.results.bse * self.units)

    @property
    @np.errstate(all="ignore")
    def statistics(self) -> Array:
        return self.factor.with_aliased(self.results.tvalues.copy())

    @property
    @np.errstate(all="ignore")
    def p_values(self) -> Array:
        return self.factor.with_aliased(self.results.pvalues.copy())

    def interval(self, level: float) -> tuple[Array, Array]:
        low, high = self.results.conf_int(1 - level).T * self.units
        return self.factor.with_aliased(low), self.factor.with_aliased(high)


def _ols(x: Array, y: Array, df_residual: int) -> Any:
    """statsmodels' results for a system whose first rows are an upper triangle."""
    from statsmodels.regression.linear_model import OLS, OLSResults  # slow to import

    model = OLS(y, x, hasconst=False)
    model.df_resid, model.df_model = df_residual, x.shape[1]
    if x.shape[1] > _WIDEST_FIT:
        return OLSResults(model, *_by_halves(x[: x.shape[1]], y[: x.shape[1]]))
    return model.fit()._results  # without the wrapper that puts pandas' labels on arrays


def _by_halves(x: Array, y: Array) -> tuple[Array, Array]:
    """The estimates and unscaled covariance of a wide triangle, by OLS fits of its diagonal blocks.

    The later half is a problem of its own, and the earlier half is one given the later estimates
    (Frisch and Waugh).
    """
    if len(y) <= _WIDEST_FIT // 2:
        results = _ols(x, y, 1)
        return results.params, results.normalized_cov_params
    half = len(y) // 2
    late, late_covariance = _by_halves(x[half:, half:], y[half:])
    early, early_covariance = _by_halves(x[:half, :half], y[:half] - x[:half, half:] @ late)
    overlap = blas.dtrsm(1, x[:half, :half], x[:half, half:])
    cross = blas.dgemm(-1, overlap, late_covariance)
    early_covariance = early_covariance - blas.dgemm(1, cross, overlap, trans_b=True)
    covariance = np.block([[early_covariance, cross], [cross.T, late_covariance]])
    return np.append(early, late), covariance
