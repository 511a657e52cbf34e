"""`rlm`, and the model that it returns."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall
from broomish.base.data import ModelData
from broomish.base.fitting import By, FitOptions, fit_call
from broomish.base.grouped import Groups
from broomish.base.influence import Influence
from broomish.base.linear import less_offset
from broomish.base.means import MeanBasis
from broomish.base.model import Resampler
from broomish.base.parameters import WITHOUT_P_VALUES, Likelihood, Parameters
from broomish.base.prediction import LinearPredictor
from broomish.base.sandwich import Sandwich
from broomish.core.arrays import Array, weigh
from broomish.core.checks import check_count, check_positive, choose, public
from broomish.core.errors import BroomishError, listing, warn
from broomish.formula.frame import numeric_response
from broomish.formula.row_options import RowOptions
from broomish.linalg.covariance import CovarianceFactor
from broomish.linalg.matrix import Dense
from broomish.linalg.qr import QRFactor
from broomish.models.regression import RegressionModel
from broomish.models.rlm.reweighting import SCALES, MEstimator, RobustFit, RobustInfluence
from broomish.models.rlm.s_estimate import K0
from broomish.text.numerals import format_significant
from broomish.text.tables import rounded_table

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ARGUMENTS = (
    "formula data weights psi k a b c scale_est k2 maxit acc offset subset na_action method "
    "contrasts"
)
_HUBER_K = 1.345
_TUNING: dict[str, dict[str, float]] = {
    "huber": {"k": _HUBER_K},
    "bisquare": {"c": 4.685},
    "hampel": {"a": 2, "b": 4, "c": 8},
}
_NORMS = {"huber": "HuberT", "bisquare": "TukeyBiweight", "hampel": "Hampel"}


class Psi(str):
    @property
    def written(self) -> str:
        """As R's call has it."""
        return f"psi.{self}"


class Settings(NamedTuple):
    psi: Psi
    k: float
    a: float | None
    b: float | None
    c: float | None
    scale_est: str
    k2: float
    maxit: int
    acc: float
    method: str

    def estimator(self) -> MEstimator:
        from statsmodels.robust import norms

        is_mm = self.method == "MM"
        if is_mm and (self.psi == "hampel" or self.scale_est != "MAD"):
            raise BroomishError(
                "method='MM' always uses the bisquare and its own scale. Leave out psi and "
                "scale_est."
            )
        psi = "bisquare" if is_mm else self.psi
        tuning = dict(_TUNING[psi])
        given = {"k": None if self.k == _HUBER_K else self.k, "a": self.a, "b": self.b, "c": self.c}
        for name, value in given.items():
            if value is not None:
                check_positive(name, value)
                if name not in tuning:
                    raise BroomishError(
                        f"{name}= does not tune psi={psi!r}: use {listing(tuning)}."
                    )
                tuning[name] = value
        if psi == "hampel" and not tuning["a"] <= tuning["b"] < tuning["c"]:
            raise BroomishError(f"psi='hampel' needs a <= b < c, not {tuning}.")
        if is_mm and tuning["c"] <= K0:
            raise BroomishError(f"method='MM' needs c above {K0} to keep its breakdown point.")
        norm = getattr(norms, _NORMS[psi])(*map(float, tuning.values()))
        return MEstimator(norm, self.scale_est, self.k2, self.maxit, self.acc, self.method)


@dataclass(frozen=True, eq=False, repr=False)
class RobustModel(RegressionModel):
    """The result of `rlm`."""

    _fit: RobustFit
    _estimator: MEstimator
    _unweighted: QRFactor  # of the ordinary fit, on which the standard errors rest

    @property
    def s(self) -> float:
        """The robust estimate of scale."""
        return self._fit.scale

    @property
    def w(self) -> pd.Series:
        """The robustness weights of the last step."""
        return self.cases.by_row(self._fit.robustness)

    @property
    def converged(self) -> bool:
        return self._fit.converged

    @property
    def iter(self) -> int:
        return self._fit.steps

    @property
    def df_residual(self) -> float:
        """NaN, as in MASS: robust residuals have no exact degrees of freedom."""
        return math.nan

    @cached_property
    def results(self) -> Any:
        """The same fit as statsmodels' RLM results, on the full data."""
        from broomish.models.rlm.results import robust_results

        return robust_results(self, self._fit, self._estimator)

    @cached_property
    def parameters(self) -> Parameters:
        dispersion = self._fit.dispersion(self._estimator.norm)
        return replace(
            self._parameters(self._unweighted, dispersion, math.inf), reports=WITHOUT_P_VALUES
        )

    @property
    def residual_sd(self) -> float:
        """Of the residuals themselves, as R's ``sigma`` has it, and so not robust."""
        df = self._fit.df_residual
        return math.sqrt(self.deviance / df) if df else math.nan

    @property
    def likelihood(self) -> Likelihood:
        return self._fit.normal_likelihood()

    @property
    def predictor(self) -> LinearPredictor:
        fit = self._fit
        return LinearPredictor(
            fit.coefficients, self._unweighted, fit.nobs, self.s, math.inf, None, self.s
        )

    def mean_basis(self, covariance: Array | None = None) -> MeanBasis:
        basis = super().mean_basis(covariance)  # whose df R's printout gives as NA
        return basis._replace(parts=[part._replace(df=math.nan) for part in basis.parts])

    @property
    def influence(self) -> Influence:
        return RobustInfluence(self._fit)

    @property
    def sandwich(self) -> Sandwich:
        fit, norm = self._fit, self._estimator.norm
        standardised, weights = fit.deviance_residuals / self.s, fit.prior_weights
        slopes = norm.psi_deriv(np.abs(standardised)) * (1.0 if weights is None else weights)
        rough = self._unweighted.whitening
        bread = rough.T @ np.linalg.solve(fit.matrix.gram(rough, slopes), rough)
        scores = weigh(fit.deviance_residuals * norm.weights(standardised), weights)
        return Sandwich(fit.matrix, scores, CovarianceFactor(bread, self.rank), weights)

    def resampler(self) -> Resampler:
        fit, names = self._fit, self.prepared.design.names
        x, y = fit.kept_columns(weighted=True), weigh(fit.less_offset, fit.prior_weights)
        return self._resampler(
            lambda rows: self._estimator.fit(Dense(x.take(rows, 1)), y[rows], names).last.solve()
        )

    def glance_row(self) -> dict[str, Any]:
        return self._fit.glance_row()

    def printout(self, call: str) -> str:
        outcome = (
            "Converged in {} iterations"
            if self.converged
            else "Ran {} iterations without convergence"
        )
        n = len(self.observed)
        return (
            f"Call:\n{call}\n{outcome.format(self.iter)}\n\n{self._coefficient_lines(7, 1)}\n"
            f"Degrees of freedom: {n} total; {n - self.rank} residual\n{self._deleted_line()}"
            f"Scale estimate: {format_significant(self.s, 3)} "
        )

    def summary_components(self) -> dict[str, Any]:
        return {
            **self._summary_basics(self._unweighted, len(self.observed) - self.rank),
            "sigma": self.s,
            "residuals": self.cases.by_row(self._fit.deviance_residuals),
        }

    def summary_text(self) -> str:
        df, parameters = len(self.observed) - self.rank, self.parameters
        return (
            f"\nCall: {self.prepared.call}\nResiduals:\n{self._residual_lines(df, zapped=False)}\n"
            f"Coefficients:\n{rounded_table(parameters.names, parameters.summary_columns())}\n"
            f"Residual standard error: {format_significant(self.s, 4)} on {df} degrees of freedom\n"
            f"{self._deleted_line()}"
        ).removesuffix("\n")

    def correlation_text(self, correlations: pd.DataFrame) -> str:
        return "\n" + self._correlation_lines(correlations, 4).removesuffix("\n")


class _Options(FitOptions, total=False):
    psi: str
    k: float
    scale_est: str
    maxit: int
    acc: float
    a: float | None
    b: float | None
    c: float | None
    k2: float
    method: str


@overload
def rlm(
    formula: str, data: Any = ..., *, by: None = ..., **options: Unpack[_Options]
) -> RobustModel: ...
@overload
def rlm(
    formula: str, data: Any = ..., *, by: By, **options: Unpack[_Options]
) -> Groups[RobustModel]: ...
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
) -> RobustModel | Groups[RobustModel]:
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
    method : {"M", "MM"}
        "MM" resists outliers in the predictors too. It is a bisquare fit whose start and scale
        come from a search of subsets of the rows, which `set_seed` makes repeatable.

    Returns
    -------
    RobustModel or Groups

    Examples
    --------
    >>> m = br.rlm("stack.loss ~ .", data=br.data("stackloss"))
    >>> m.w.nsmallest(2).round(3).to_dict()
    {21: 0.368, 4: 0.505}
    """
    method = choose("method", method, ("M", "MM"))
    psi = choose("psi", str(psi).removeprefix("psi.").removeprefix("psi_"), _NORMS)
    scale_est = choose("scale_est", "Huber" if scale_est == "proposal 2" else scale_est, SCALES)
    check_count("maxit", maxit)
    check_positive("acc", acc)
    check_positive("k2", k2)
    settings = Settings(Psi(psi), k, a, b, c, scale_est, k2, maxit, acc, method)
    fit = partial(_fit, estimator=settings.estimator())
    rows = RowOptions.of(subset, weights, offset, na_action)
    return fit_call(
        ModelCall.of(rlm, _ARGUMENTS, formula, data, rows, contrasts, settings), fit, by, env
    )


def _fit(prepared: ModelData, estimator: MEstimator) -> RobustModel:
    frame, matrix, names = prepared.frame, prepared.matrix, prepared.design.names
    y, offset, weights = numeric_response(frame, "rlm()"), frame.offset, frame.weights
    if not 0 < len(names) < len(frame):
        raise BroomishError(
            f"rlm() needs at least one coefficient and more rows than coefficients, but has "
            f"{len(frame)} rows for {len(names)}."
        )
    x = matrix.for_passes(weights)
    result = estimator.fit(x, weigh(less_offset(y, offset), weights), names)
    if not result.converged:
        warn(f"'rlm' failed to converge in {result.steps} steps. Raise maxit.")
    if result.scale <= 1e-13 * np.median(np.abs(y)):
        warn(
            "The robust scale is essentially 0, since half the rows or more lie exactly on the "
            "fit. Standard errors and weights are not reliable."
        )
    fit = RobustFit(matrix, y, offset, weights, result.last.solve(), *result[1:])
    return RobustModel(prepared, fit, estimator, result.first)
