"""`gls`, and the model that it returns."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall, as_code
from broomish.base.data import ModelData
from broomish.base.fitting import By, FitOptions, fit_call
from broomish.base.formula_model import FormulaModel
from broomish.base.grouped import Groups
from broomish.base.means import MeanBasis, VariancePart
from broomish.base.parameters import Likelihood, Parameters
from broomish.base.prediction import LinearPredictor, PredictOptions
from broomish.base.submodels import SubmodelFit, Submodels
from broomish.comparison.likelihoods import LikelihoodRatios
from broomish.core.arrays import Array, Columns
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError, Unsupported, shown, warn
from broomish.formula.frame import numeric_response
from broomish.formula.language.deparser import deparse
from broomish.formula.matrix import ModelMatrix
from broomish.formula.row_options import RowOptions
from broomish.formula.terms import Terms
from broomish.inputs.table import Table
from broomish.models.gls import printing
from broomish.models.gls.correlation import Correlation
from broomish.models.gls.fit import GlsFit, Problem
from broomish.models.lm.ols import OLSParameters
from broomish.text.numerals import format_number

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ARGUMENTS = "model data correlation subset method na_action contrasts"


class Settings(NamedTuple):
    correlation: Correlation | None
    method: str


class _GlsCall(ModelCall):
    """nlme calls its formula `model`, and takes further variables from the correlation's."""

    @property
    def arguments(self) -> dict[str, Any]:
        arguments = super().arguments
        return {"model": arguments.pop("formula"), **arguments}

    def terms(self) -> Terms:
        terms, correlation = super().terms(), self.settings["correlation"]
        every = (*terms.variables, *(correlation.variables if correlation else ()))
        return replace(terms, variables=tuple({own.name: own for own in every}.values()))


@dataclass(frozen=True, eq=False, repr=False)
class GlsModel(FormulaModel):
    """The result of `gls`."""

    _problem: Problem
    _fit: GlsFit

    tests_terms_by_wald = True

    @property
    def method(self) -> str:
        return "REML" if self._problem.is_restricted else "ML"

    @property
    def converged(self) -> bool:
        return not self._fit.is_at_edge

    @property
    def correlation(self) -> pd.Series:
        """Phi or Rho. R: ``coef(m$modelStruct$corStruct, unconstrained = FALSE)``."""
        if (errors := self._problem.errors) is None:
            return pd.Series(dtype=float)
        return pd.Series({errors.parameter: errors.correlation(self._fit.position)})

    @property
    def sigma(self) -> float:
        return self._fit.sigma

    @property
    def residual_sd(self) -> float:
        return self.sigma

    @property
    def varBeta(self) -> pd.DataFrame:
        names = self.parameters.index()
        return pd.DataFrame(self.parameters.covariance, names, names, copy=True)

    @property
    def nobs(self) -> int:
        return len(self.cases)

    @property
    def df_residual(self) -> int:
        return self.nobs - self._fit.factor.rank

    @property
    def likelihood(self) -> Likelihood:
        return self._fit.likelihood

    @property
    def deviance(self) -> float:
        self._require_ml()
        return -2 * self.likelihood.value

    @cached_property
    def results(self) -> Any:
        """statsmodels' OLS results for the whitened rows, since its GLS needs an n by n matrix."""
        from statsmodels.regression.linear_model import OLS  # slow to import

        from broomish.models.interop import without_formula

        design, labels = self.prepared.design, self.cases.labels(self.cases.rows)
        rows = self._whitened(np.vstack([self.prepared.matrix.dense().columns, self.observed]))
        y = pd.Series(rows[-1], labels, name=design.terms.response.name)
        model = OLS(y, pd.DataFrame(rows[:-1].T, labels, list(design.names)), hasconst=False)
        model.df_model, model.df_resid = len(design.names), self.df_residual
        return without_formula(model).fit(method="qr")

    @cached_property
    def parameters(self) -> Parameters:
        """As in R, their errors divide by the residual degrees of freedom even under ML."""
        return OLSParameters.fit(self.prepared.design.names, self._fit.factor, self.df_residual)

    def intervals(self, columns: Array, level: float) -> tuple[Array, Array]:
        """R's ``confint`` and ``tidy`` use the normal distribution, where ``intervals`` uses t."""
        own = self.parameters
        low, high = own.with_covariance(own.covariance, math.inf).interval(level)
        return low[columns], high[columns]

    @property
    def coeftest_df(self) -> float:
        return math.inf

    @property
    def observed(self) -> Array:
        return self._problem.y

    def fitted_rows(self) -> pd.Series:
        return self.cases.series(self._linear)

    def residual_values(self, kind: str | None) -> Array:
        raw = self.observed - self._linear
        kind = "response" if kind in (None, "working") else kind
        match choose("type", kind, ("response", "pearson", "normalized")):
            case "pearson":
                return raw / self.sigma
            case "normalized":
                return self._whitened(raw[None])[0] / self.sigma
        return raw

    @cached_property
    def predictor(self) -> LinearPredictor:
        factor, df = self._fit.factor, self.df_residual
        return LinearPredictor(factor.solve(), factor, self.nobs, math.sqrt(factor.rss / df), df)

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return ("response",)

    def predict_fitted(self, options: PredictOptions) -> Columns:
        return self.predictor.predict(self.prepared.matrix, self._linear, _of_means(options))

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        return self.predictor.predict_new(self.new_rows(table), table.index, _of_means(options))

    def augment_data(self, rows: Array | None) -> Columns:
        """As in broom.mixed, all the data's columns."""
        if (data := self.data) is None:
            return super().augment_data(rows)
        return {k: own.array for k, own in (data if rows is None else data.take(rows)).items()}

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        return super().augment_fitted(options, type_residuals) | self.augment_residuals(
            type_residuals
        )

    def mean_basis(self, covariance: Array | None = None) -> MeanBasis:
        basis, fit = super().mean_basis(covariance), self._fit
        (part,) = basis.parts
        if fit.uncertainty is None:
            return basis._replace(parts=[part._replace(method="df.error")])
        df = partial(fit.satterthwaite, np.linalg.inv(part.root))
        return basis._replace(parts=[VariancePart(part.root, df, "satterthwaite")])

    def submodels(self, wider: ModelData | None = None) -> Submodels:
        def refit(matrix: ModelMatrix) -> SubmodelFit:
            names = [name for block in matrix.blocks for name in block.names]
            likelihood = self._problem.fit(matrix, names).likelihood
            return SubmodelFit(int(likelihood.df), -2 * likelihood.value)

        self._require_ml()
        return LikelihoodRatios(self, wider, refit, "generalized least squares fits")

    def glance_row(self) -> dict[str, Any]:
        scale = {"sigma": self.sigma, "df": self._fit.factor.rank}
        return {**scale, **self.likelihood.glance_columns(), "df.residual": self.df_residual}

    def printout(self, call: str) -> str:
        name = "Log-restricted-likelihood" if self._problem.is_restricted else "Log-likelihood"
        return (
            f"{self._heading()}  {name}: {format_number(self.likelihood.value)}\n\n"
            f"Coefficients:\n{printing.vector(self.coefficients)}\n{self._structure()}"
            f"{self._counts()}\n{self._scale()}"
        )

    def summary_components(self) -> dict[str, Any]:
        own, spread = self.parameters, self.parameters.std_errors
        tests = {"t-value": own.statistics, "p-value": own.p_values}
        table = pd.DataFrame({"Value": own.estimates, "Std.Error": spread, **tests}, own.index())
        quartiles = np.quantile(self.residual_values("pearson"), np.linspace(0, 1, 5))
        return {
            "tTable": table,
            "coefficients": table,
            "corBeta": self.varBeta / spread / spread[:, None],
            "residuals": pd.Series(quartiles, ["Min", "Q1", "Med", "Q3", "Max"]),
            **self.likelihood.glance_columns(),
            **{name: getattr(self, name) for name in ("sigma", "varBeta", "method")},
        }

    def summary_text(self) -> str:
        own = self.summary_components()
        criteria = {name: own[name] for name in ("AIC", "BIC", "logLik")}
        sections = [
            self._heading() + printing.criteria(criteria),
            self._structure(),
            f"Coefficients:\n{printing.t_table(own['tTable'])}",
            printing.correlations(own["corBeta"]),
            f"Standardized residuals:\n{printing.vector(own['residuals'])}",
            f"{self._scale()}\n{self._counts()}",
        ]
        return "\n".join(filter(None, sections))

    def _heading(self) -> str:
        given = self.prepared.call.arguments
        lines = {
            key.title(): "NULL" if given[key] is None else deparse(as_code(key, given[key]), 60)
            for key in ("model", "data", *["subset"] * (given["subset"] is not None))
        }
        method = "REML" if self._problem.is_restricted else "maximum likelihood"
        return f"Generalized least squares fit by {method}\n" + "".join(
            f"  {name}: {' '.join(code.splitlines())} \n" for name, code in lines.items()
        )

    def _structure(self) -> str:
        if (errors := self._problem.errors) is None:
            return ""
        form = self.prepared.call.settings["correlation"].formula_text
        return (
            f"Correlation Structure: {errors.title}\n Formula: {form} \n"
            f" Parameter estimate(s):\n{printing.vector(self.correlation)}"
        )

    def _counts(self) -> str:
        return f"Degrees of freedom: {self.nobs} total; {self.df_residual} residual"

    def _scale(self) -> str:
        return f"Residual standard error: {format_number(self.sigma)} "

    def _require_ml(self) -> None:
        if self._problem.is_restricted:
            raise Unsupported(
                "is not supported for gls() fitted by REML, whose likelihood cannot compare "
                "different terms. Use update(m, method='ML')."
            )

    @property
    def _linear(self) -> Array:
        return self.prepared.matrix.times(self.predictor.coefficients)

    def _whitened(self, columns: Array) -> Array:
        """With the rows in the data's order."""
        if (errors := self._problem.errors) is None:
            return columns
        return errors.whitener(columns)(self._fit.position)[0][:, np.argsort(errors.order)]


def _of_means(options: PredictOptions) -> PredictOptions:
    if options.interval == "prediction":
        raise BroomishError(
            "Prediction intervals are not supported for gls(), since a new error may be "
            "correlated with the fitted ones. Use interval='confidence'."
        )
    return options


class _Options(FitOptions, total=False):
    method: str


@overload
def gls(
    model: str,
    data: Any = ...,
    correlation: Correlation | None = ...,
    *,
    by: None = ...,
    **options: Unpack[_Options],
) -> GlsModel: ...
@overload
def gls(
    model: str,
    data: Any = ...,
    correlation: Correlation | None = ...,
    *,
    by: By,
    **options: Unpack[_Options],
) -> Groups[GlsModel]: ...
@public
def gls(
    model: str,
    data: Any = None,
    correlation: Correlation | None = None,
    *,
    weights: Any = None,
    subset: Any = None,
    method: str = "REML",
    na_action: str = "fail",
    offset: Any = None,
    contrasts: Any = None,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> GlsModel | Groups[GlsModel]:
    """Fit a linear model whose errors are correlated. R: ``nlme::gls``.

    Parameters
    ----------
    model : str
        The formula.
    correlation : optional
        From `corAR1` or `corCompSymm`. By default the errors are independent.
    method : {"REML", "ML"}
        Only ML fits can be compared across different terms.
    data, subset, na_action, contrasts, by, env
        As for `lm`, but as in R a missing value is an error unless ``na_action="omit"``.
    weights, offset
        Not supported.

    Returns
    -------
    GlsModel or Groups

    Examples
    --------
    >>> m = br.gls("Employed ~ GNP", br.data("longley"), br.corAR1(form="~ Year"))
    >>> br.tidy(m).round(3)
              term  estimate  std.error  statistic  p.value
    0  (Intercept)    51.834      0.918     56.486      0.0
    1          GNP     0.035      0.002     15.208      0.0
    """
    if weights is not None:
        raise BroomishError(
            "weights= of gls(), a variance function such as varIdent() or varPower(), is not "
            "supported. For unequal variances use lm() with weights=, or with vcovHC()."
        )
    if not isinstance(correlation, Correlation | None):
        raise BroomishError(
            f"correlation={shown(correlation)} is not supported. Call corAR1() or corCompSymm(), "
            "as in correlation=br.corAR1(form='~ year')."
        )
    settings = Settings(correlation, choose("method", method, ("REML", "ML")))
    rows = RowOptions.of(subset, None, offset, na_action)
    call = _GlsCall.of(gls, _ARGUMENTS, model, data, rows, contrasts, settings)
    return fit_call(call, _fit, by, env)


def _fit(prepared: ModelData) -> GlsModel:
    frame, names = prepared.frame, prepared.design.names
    correlation, method = Settings(**prepared.call.settings)
    y = numeric_response(frame, "gls()")
    if frame.offset is not None:
        raise BroomishError(
            "Offsets are not supported by gls(), as in R. Subtract it, as in I(y - z) ~ x."
        )
    if not names:
        raise BroomishError("gls() has no coefficients to fit. Keep the intercept, as in y ~ 1.")
    errors = correlation.errors(frame) if correlation else None
    value, is_fixed = (correlation.value, correlation.fixed) if correlation else (0, True)
    problem = Problem(y, errors, value, is_fixed, method == "REML")
    model = GlsModel(prepared, problem, problem.fit(prepared.matrix, names))
    if not model.converged:
        ((name, edge),) = model.correlation.items()
        warn(
            f"gls() did not converge: the likelihood is greatest at the edge of the range, where "
            f"{name} is {edge:.4g}. Sigma and the intercept's standard error are not reliable. "
            "Model a trend or the differences of the series, or use another correlation."
        )
    return model
