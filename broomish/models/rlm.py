"""Robust linear models: M-estimation by reweighted least squares, with MASS's rules."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from scipy.linalg import blas

from broomish.checks import check_count, check_positive, choose, public
from broomish.errors import BroomishError, listing, warn
from broomish.formula.frame import numeric_response
from broomish.formula.matrix import Dense
from broomish.formula.rows import RowOptions
from broomish.models import interop
from broomish.models.grouped import fit_request
from broomish.models.least_squares import Reduced, Solution, least_squares
from broomish.models.model import Model, less_offset, weigh
from broomish.models.request import Problem, Request
from broomish.numerals import Array

_HUBER_K = 1.345
_MAD_TO_SD = 1.4826  # as in R's mad(), and not quite the 1 / 0.6745 of `_mad_scale`
_NEGLIGIBLE_LENGTH = 1e-10
_TUNING: dict[str, dict[str, float]] = {
    "huber": {"k": _HUBER_K},
    "bisquare": {"c": 4.685},
    "hampel": {"a": 2, "b": 4, "c": 8},
}
_COLLAPSED = (
    "The robust scale is essentially 0, since half the rows or more lie exactly on the fit. "
    "Standard errors and weights are not reliable."
)
_NORMS = {"huber": "HuberT", "bisquare": "TukeyBiweight", "hampel": "Hampel"}


@dataclass(frozen=True, eq=False, repr=False)
class RobustModel(Model):
    """The result of `rlm`.

    `solution` has the robust coefficients, with the system and covariance of the first fit: the
    standard errors rest on those, and only the leverages on the last.
    """

    function_name = "rlm"

    norm: Any
    reweighted: Reweighted

    @property
    def s(self) -> float:
        """The robust estimate of scale."""
        return self.reweighted.scale

    @property
    def converged(self) -> bool:
        return self.reweighted.converged

    @property
    def iter(self) -> int:
        return self.reweighted.steps

    @cached_property
    def dispersion(self) -> float:
        """Huber's (1981) asymptotic variance, with his correction for small samples."""
        residuals, n = self.weighted_residuals, len(self.observed)
        if self.s == 0 or n == self.rank:
            return math.nan
        standardised = residuals / self.s
        pulls = residuals * self.norm.weights(standardised)
        slopes = np.asarray(self.norm.psi_deriv(np.abs(standardised)), dtype=float)
        correction = 1 + self.rank * slopes.var(ddof=1) / (n * slopes.mean() ** 2)
        return float(np.sum(pulls**2) / (n - self.rank) * (correction / slopes.mean()) ** 2)

    @property
    def test_df(self) -> float:
        return math.inf

    @property
    def scale(self) -> float:
        return self.s

    @property
    def hat_system(self) -> tuple[Reduced, Array | None]:
        prior = 1 if self.prior is None else self.prior
        return self.reweighted.last.system, self.reweighted.robustness * prior

    @property
    def df_residual(self) -> float:
        """NaN, as in MASS: robust residuals have no exact degrees of freedom."""
        return math.nan

    @property
    def w(self) -> pd.Series:
        """The robustness weights of the last step."""
        return self.by_row(self.reweighted.robustness)

    @cached_property
    def results(self) -> Any:
        """The same fit as statsmodels' RLM results, on the full data."""
        return interop.robust_results(self, self.norm, self.reweighted.robustness, self.iter)


@public
def rlm(
    formula: str,
    data: Any = None,
    *,
    psi: str = "huber",
    k: float = _HUBER_K,
    scale_est: str = "MAD",
    maxit: int = 20,
    acc: float = 1e-4,
    a: float | None = None,
    b: float | None = None,
    c: float | None = None,
    k2: float = _HUBER_K,
    method: str = "M",
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str = "omit",
    contrasts: Any = None,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> Any:
    """Fit a linear model that resists outliers in the response. R: ``MASS::rlm``.

    Parameters
    ----------
    formula, data, subset, weights, offset, na_action, contrasts, by, env
        As for `lm`. Weights are inverse variances.
    psi : {"huber", "bisquare", "hampel"}
        How the weight of a row falls as its residual grows.
    k, a, b, c : float
        The tuning constants: `k` for Huber, `c` (4.685) for bisquare, and `a`, `b` and `c`
        (2, 4 and 8) for Hampel.
    scale_est : {"MAD", "Huber"}
        The estimate of scale. Huber's proposal 2 is tuned by `k2`.
    maxit : int
        The most reweightings.
    acc : float
        Stop when the residuals change by no more than this share.
    method : {"M"}
        MM-estimation is not supported.

    Returns
    -------
    RobustModel or Groups

    Examples
    --------
    >>> m = br.rlm("stack.loss ~ .", data=br.data("stackloss"))
    >>> m.w.nsmallest(2).round(3).to_dict()
    {21: 0.368, 4: 0.505}
    """
    if method != "M":
        raise BroomishError(
            f"method={method!r} is not supported: rlm() does M-estimation only. For more "
            "resistance to outliers use psi='bisquare'."
        )
    psi = choose("psi", str(psi).removeprefix("psi.").removeprefix("psi_"), _NORMS)
    scale_est = choose("scale_est", "Huber" if scale_est == "proposal 2" else scale_est, _SCALES)
    check_count("maxit", maxit)
    check_positive("acc", acc)
    check_positive("k2", k2)
    settings = {"psi": psi, "k": k, "a": a, "b": b, "c": c, "scale_est": scale_est, "k2": k2}
    _norm(settings)  # refuses bad constants before any work
    rows = RowOptions.of(subset, weights, offset, na_action)
    request = Request.of(rlm, formula, data, rows, contrasts, **settings, maxit=maxit, acc=acc)
    return fit_request(request, _fit, by, env)


def _norm(settings: Mapping[str, Any]) -> Any:
    from statsmodels.robust import norms

    psi = settings["psi"]
    tuning = dict(_TUNING[psi])
    for name, unset in (("k", _HUBER_K), ("a", None), ("b", None), ("c", None)):
        if settings[name] != unset:
            check_positive(name, settings[name])
            if name not in tuning:
                raise BroomishError(f"{name}= does not tune psi={psi!r}: use {listing(tuning)}.")
            tuning[name] = settings[name]
    if psi == "hampel" and not tuning["a"] <= tuning["b"] < tuning["c"]:
        raise BroomishError(f"psi='hampel' needs a <= b < c, not {tuning}.")
    return getattr(norms, _NORMS[psi])(*map(float, tuning.values()))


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


_SCALES = {"MAD": _mad_scale, "Huber": _huber_scale}


class Reweighted(NamedTuple):
    first: Solution
    last: Solution
    robustness: Array
    scale: float
    converged: bool
    steps: int


def reweight(x: Dense, y: Array, names: Sequence[str], settings: Mapping[str, Any]) -> Reweighted:
    """M-estimation by iteratively reweighted least squares (Huber 1981), from the ordinary fit.

    It has converged once a step moves the residuals by at most `acc` of their length, or once the
    scale is 0: most rows then lie on the fit, and there is nothing to standardise the others by.
    The start and these rules follow ``?rlm`` and R's step-by-step results in
    tests/reference/recorded.json.
    """
    weight_of, rescale = _norm(settings).weights, _SCALES[settings["scale_est"]]
    first = _full_rank(least_squares(x, y), names)
    residuals = y - x.times(first.coefficients)
    start = _MAD_TO_SD * _median_size(residuals)
    fit = Reweighted(first, first, np.ones(len(y)), start, converged=False, steps=0)
    while not fit.converged and fit.steps < settings["maxit"]:
        scale = rescale(residuals, fit.scale, settings["k2"], len(y) - x.width)
        if scale == 0:
            return fit._replace(scale=scale, converged=True)
        robustness = weight_of(residuals / scale)
        last = _full_rank(least_squares(x, y, robustness), names)
        before, residuals = residuals, y - x.times(last.coefficients)
        converged = bool(_relative_change(before, residuals) <= settings["acc"])
        fit = Reweighted(first, last, robustness, scale, converged, fit.steps + 1)
    return fit


def _relative_change(before: Array, after: Array) -> float:
    # The floor lets a perfect fit converge, though its residuals are all rounding noise.
    return blas.dnrm2(after - before) / max(blas.dnrm2(before), _NEGLIGIBLE_LENGTH)


def _full_rank(solution: Solution, names: Sequence[str]) -> Solution:
    if solution.system.rank < len(names):
        raise BroomishError(
            f"rlm() cannot fit a singular model: {listing(np.delete(names, solution.system.kept))} "
            "can be written in terms of earlier columns, on the rows with weight. Leave it out."
        )
    return solution


def _fit(problem: Problem) -> RobustModel:
    frame, settings, names = problem.frame, problem.request.settings, problem.design.names
    observed = numeric_response(frame, "rlm()")
    if not 0 < len(names) < len(frame):
        raise BroomishError(
            f"rlm() needs at least one coefficient and more rows than coefficients, but has "
            f"{len(frame)} rows for {len(names)}."
        )
    x = Dense(weigh(problem.matrix.dense().columns, frame.weights))
    fit = reweight(x, weigh(less_offset(observed, frame), frame.weights), names, settings)
    if not fit.converged:
        warn(f"'rlm' failed to converge in {fit.steps} steps. Raise maxit.")
    if fit.scale <= 1e-13 * np.abs(observed).mean():
        warn(_COLLAPSED)
    solution = replace(fit.first, coefficients=fit.last.coefficients)
    return RobustModel(problem, solution, observed, frame.weights, _norm(settings), fit)
