"""The Durbin-Watson test. statsmodels has its statistic, but no p-value."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import optimize, special

from broomish.base.companions import row_order
from broomish.base.htest import HypothesisTest
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError
from broomish.diagnostics.residual_tests import residuals_to_test
from broomish.linalg.matrix import product

_ALTERNATIVES = {"greater": "greater than 0", "two.sided": "not 0", "less": "less than 0"}


@dataclass(frozen=True, repr=False)
class DurbinWatsonTest(HypothesisTest):
    """As in lmtest, `alternative` is a whole sentence."""

    def __repr__(self) -> str:
        plain = HypothesisTest.__repr__(replace(self, alternative=None))
        return f"{plain}alternative hypothesis: {self.alternative}\n"


@public
def dwtest(
    model: Any,
    order_by: Any = None,
    alternative: str = "greater",
    *,
    exact: bool | None = None,
    data: Any = None,
) -> HypothesisTest:
    """The Durbin-Watson test of serial correlation. R: ``lmtest::dwtest``.

    Parameters
    ----------
    model : model or str
        From `lm`, or a formula over `data`. A weighted fit is tested on its weighted residuals.
    order_by : str or vector, optional
        The time of each row, such as ``"~ year"``. By default the rows are taken to be in order.
    alternative : {"greater", "two.sided", "less"}
        How the autocorrelation compares with 0.
    exact : bool, optional
        By default the p-value is exact under 100 rows, and otherwise from the normal distribution.

    Examples
    --------
    >>> round(br.dwtest("mpg ~ wt", data=mtcars).p_value, 4)
    0.0102
    """
    fitted, fit, name = residuals_to_test(model, data, "dwtest")
    alternative = choose("alternative", alternative, _ALTERNATIVES)
    if fit.df_residual < 2:
        raise BroomishError("dwtest() needs 2 or more residual degrees of freedom. Use more rows.")
    if exact:  # which needs the eigenvalues of an n by n matrix
        limits.EXACT_SERIES.check(fit.nobs, "exact=True")
    in_time = row_order(fitted, order_by, data)
    residuals = fit.deviance_residuals[fit.carrying_weight][in_time]
    columns = fit.kept_columns(weighted=True)[:, fit.carrying_weight][:, in_time]
    basis = product(fit.factor.whitening[:, fit.factor.kept], columns)
    statistic = float(np.sum(np.diff(residuals) ** 2) / np.sum(residuals**2))
    is_exact = fit.nobs < 100 if exact is None else exact
    below, above = (_exact_tails if is_exact else _normal_tails)(statistic, basis)
    p_value = {"greater": below, "less": above, "two.sided": 2 * min(below, above)}[alternative]
    claim = f"true autocorrelation is {_ALTERNATIVES[alternative]}"
    return DurbinWatsonTest("Durbin-Watson test", name, "DW", statistic, p_value, alternative=claim)


def _normal_tails(statistic: float, basis: Array) -> tuple[float, float]:
    """From the exact mean and variance (Durbin and Watson 1971). `basis` is orthonormal."""
    rank, n = basis.shape
    steps = np.diff(basis)
    inner, df = product(steps, steps.T), n - rank
    bends = np.sum(np.diff(steps) ** 2) + np.sum(steps[:, [0, -1]] ** 2)
    total, squares = 2 * (n - 1) - inner.trace(), 6 * n - 8 - 2 * bends + np.sum(inner**2)
    z = (statistic - total / df) / math.sqrt(2 * (squares - total**2 / df) / (df * (df + 2)))
    return float(special.ndtr(z)), float(special.ndtr(-z))


def _exact_tails(statistic: float, basis: Array) -> tuple[float, float]:
    """Under normal errors, DW < d just when a weighted sum of chi-squared variables is negative."""
    steps = np.diff(np.linalg.qr(basis.T, mode="complete")[0][:, len(basis) :], axis=0)
    weights = np.linalg.eigvalsh(steps.T @ steps) - statistic
    if weights.sum() > 0:  # find the smaller tail, so as to keep its digits
        return (below := _chance_negative(weights)), 1 - below
    return 1 - (above := _chance_negative(-weights)), above


def _chance_negative(weights: Array) -> float:
    """Invert the moment generating function, along a line through its saddle point."""
    if weights.min() >= 0:
        return 0.0

    def log_integrand(s: Any) -> Any:
        return -np.log(1 + 2 * np.multiply.outer(s, weights)).sum(axis=-1) / 2 - np.log(s)

    pole = -0.5 / weights.min()
    saddle = optimize.minimize_scalar(log_integrand, bounds=(0, pole), method="bounded").x
    width = (2 * np.sum((weights / (1 + 2 * saddle * weights)) ** 2) + saddle**-2) ** -0.5
    # After t = sinh(u) the integrand dies off so fast that the midpoint rule is exact to rounding.
    spacing = 0.1
    u = np.arange(spacing / 2, 6 + 80 / len(weights), spacing)
    heights = np.exp(log_integrand(saddle + 1j * width * np.sinh(u))).real * np.cosh(u)
    return float(heights.sum() * spacing * width / math.pi)
