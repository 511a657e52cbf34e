"""`nls`, and the model that it returns."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypedDict, overload

import numpy as np
import pandas as pd

from broomish.base.anova_table import AnovaTable, Column, f_test
from broomish.base.call import as_code
from broomish.base.data import ModelData
from broomish.base.fitting import By, fit_call
from broomish.base.grouped import Groups
from broomish.base.linear import normal_likelihood
from broomish.base.model import Resampler
from broomish.base.parameters import Likelihood, Parameters
from broomish.base.prediction import LinearPredictor, PredictOptions
from broomish.comparison.deviances import models_table
from broomish.core import limits
from broomish.core.arrays import Array, Columns, or_ones
from broomish.core.checks import choose, public, read_control
from broomish.core.errors import BroomishError, Unsupported, listing, warn
from broomish.formula.frame import numeric_response
from broomish.formula.language.deparser import deparse
from broomish.formula.language.evaluate import evaluate
from broomish.formula.language.operators import numeric
from broomish.formula.language.scope import Environment
from broomish.formula.language.syntax import Call
from broomish.formula.matrix import ModelMatrix
from broomish.formula.row_options import RowOptions
from broomish.inference.confint import confint_model
from broomish.inference.profile import curved_profile_interval
from broomish.inputs.table import Table
from broomish.linalg.matrix import Dense
from broomish.linalg.qr import QRFactor, factorize
from broomish.models.curve import CurveModel
from broomish.models.nls.arguments import bounds_of, read_bound, read_start, split_names
from broomish.models.nls.control import nls_control
from broomish.models.nls.curve import Curve, CurveCall, Start, with_constants
from broomish.models.nls.fit import CurveFit, Problem, derivatives
from broomish.models.nls.starts import find_start, self_starter
from broomish.text import layout
from broomish.text.numerals import format_number, format_numbers, format_significant
from broomish.text.tables import coefficient_table

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ARGUMENTS = "formula data start algorithm subset weights na_action lower upper"


class Settings(NamedTuple):
    start: Start | None
    control: dict[str, Any]
    algorithm: str
    lower: Any
    upper: Any


@dataclass(frozen=True, eq=False, repr=False)
class NonlinearModel(CurveModel):
    """The result of `nls`."""

    _start: Start
    _fit: CurveFit
    _factor: QRFactor  # of the derivatives in all the parameters, on a bound or not

    @cached_property
    def _curve(self) -> Curve:
        return Curve(self.cases, self._start)

    @cached_property
    def _problem(self) -> Problem:
        return _problem(self.prepared, self._curve)

    @property
    def converged(self) -> bool:
        return self._problem.has_converged(self._fit)

    @property
    def convInfo(self) -> dict[str, Any]:
        fit = self._fit
        return {"isConv": self.converged, "finIter": fit.iterations, "finTol": fit.relative_offset}

    @cached_property
    def results(self) -> Any:
        """SciPy's result of ``least_squares``, for the parameters that are not on a bound."""
        return self._problem.solve(np.concatenate(list(self._start.values()))).results

    @cached_property
    def means(self) -> Array:
        return self._curve(self._fit.theta)

    @property
    def nobs(self) -> int:
        return int(np.count_nonzero(self.prior_weights))

    @property
    def deviance(self) -> float:
        return self._fit.rss

    @property
    def df_residual(self) -> int:
        return self.nobs - len(self._fit.theta)

    @property
    def residual_sd(self) -> float:
        return math.sqrt(self.deviance / self.df_residual) if self.df_residual else math.nan

    @property
    def likelihood(self) -> Likelihood:
        log_weights = np.log(self.prior_weights[self.prior_weights > 0]).sum()
        return normal_likelihood(self.deviance, self.nobs, log_weights, len(self._fit.theta))

    @cached_property
    def parameters(self) -> Parameters:
        covariance = self.residual_sd**2 * self._factor.unscaled_covariance()
        return Parameters(self._curve.names, self._fit.theta, covariance, self.df_residual)

    def intervals(self, columns: Array, level: float) -> tuple[Array, Array]:
        """Profile intervals."""
        if not self.converged:
            raise self.lacks("minimum to profile, since this fit did not converge")
        own = self.parameters
        found = [
            curved_profile_interval(
                own.estimates[j], own.std_errors[j], level, own.df, partial(self._profile, j)
            )
            for j in columns
        ]
        low, high = np.reshape(found, (-1, 2)).T
        return low, high

    def _profile(self, j: int) -> Callable[[float], float]:
        # Only the sum of squares is wanted, whose error is the square of the offset.
        problem, theta = replace(self._problem, tol=1e-3), self._fit.theta

        def rise(value: float) -> float:
            nonlocal theta
            if not problem.lower[j] <= value <= problem.upper[j]:
                return math.nan
            fit = problem.holding(j, value).solve(theta)
            theta = fit.theta
            is_found = problem.has_converged(fit)
            return (fit.rss - self.deviance) / self.residual_sd**2 if is_found else math.nan

        return rise

    def predict_fitted(self, options: PredictOptions) -> Columns:
        return self._predictions(self._curve, options)

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        return self._predictions(partial(self._curve.on_new_rows, table), options)

    def _predictions(self, curve: Callable[[Array], Array], options: PredictOptions) -> Columns:
        """Errors are by the delta method: those of the linear model that touches the curve."""
        theta, sd = self._fit.theta, self.residual_sd
        heights = curve(theta).copy()
        if not options.needs_variance:
            return {"fit": heights}
        tangent = LinearPredictor(theta, self._factor, self.nobs, sd, self.df_residual, None, sd)
        return tangent.predict(Dense(derivatives(curve, theta)), heights, options)

    def resampler(self) -> Resampler:
        weights = self.prior_weights

        def refit(rows: Array) -> Array:
            drawn = weights * np.bincount(rows, minlength=len(weights))
            fit = replace(self._problem, weights=drawn).solve(self._fit.theta)
            return np.where(self._problem.has_converged(fit), fit.theta, np.nan)

        return Resampler.of_rows(weights, refit)

    def anova_with(self, others: Sequence[NonlinearModel]) -> AnovaTable:
        """Each pair is tested against the error of its larger model."""
        models = [self, *others]
        df, rss = np.array([m.df_residual for m in models]), np.array([m.deviance for m in models])
        gained, change = -np.diff(df), -np.diff(rss)
        larger = np.arange(len(others)) + (gained > 0)
        statistic, p_value = f_test(change, gained, rss[larger] / df[larger], df[larger])
        tests = {
            "Df": Column.of(gained),
            "Sum Sq": Column.of(change),
            "F value": statistic,
            "Pr(>F)": p_value,
        }
        columns = {"Res.Df": Column.of(df), "Res.Sum Sq": Column.of(rss)}
        columns |= {name: column.after_blank() for name, column in tests.items()}
        return models_table("Analysis of Variance Table", models, columns)

    def glance_row(self) -> dict[str, Any]:
        ending = {
            "sigma": self.residual_sd,
            "isConv": self.converged,
            "finTol": self._fit.relative_offset,
        }
        counts = {"deviance": self.deviance, "df.residual": self.df_residual, "nobs": self.nobs}
        return {**ending, **self.likelihood.glance_columns(), **counts}

    def printout(self, call: str) -> str:
        table, weights = self.prepared.call.table, self.prior_weights
        source = "parent.frame()" if table is None else deparse(as_code("data", table))
        model = self._formula_lines.replace("\n", "")
        return (
            f"Nonlinear regression model\n  model: {model}\n   data: {source}\n"
            f"{layout.named_vector(self._curve.names, format_numbers(self._fit.theta, 4))}"
            f" {'weighted ' if np.ptp(weights) else ''}residual sum-of-squares: "
            f"{format_number(self.deviance, 4)}\n\n{self._ending}"
        )

    def summary_components(self) -> dict[str, Any]:
        index = self.parameters.index()
        table = pd.DataFrame(self.parameters.summary_columns(), index)
        return {
            "formula": self.formula_text,
            "residuals": self.residuals * np.sqrt(self.prior_weights),
            "sigma": self.residual_sd,
            "df": (len(index), self.df_residual),
            "cov_unscaled": pd.DataFrame(self._factor.unscaled_covariance(), index, index),
            "convInfo": self.convInfo,
            "coefficients": table,
            "parameters": table.copy(),
        }

    def summary_text(self) -> str:
        own, note = self.parameters, self.deleted_note()
        table = coefficient_table(own.names, own.summary_columns(), np.isnan(own.estimates))
        return (
            f"\nFormula: {self._formula_lines}\n\nParameters:\n{table}\n"
            f"Residual standard error: {format_significant(self.residual_sd, 4)} "
            f"on {self.df_residual} degrees of freedom\n\n{self._ending}\n"
        ) + (note and f"  {note}\n")

    @property
    def _formula_lines(self) -> str:
        return deparse(self.cases.terms.formula, 60)

    @property
    def _ending(self) -> str:
        end = "to convergence" if self.converged else "till stop"
        return (
            f"Number of iterations {end}: {self._fit.iterations} \n"
            f"Achieved convergence tolerance: {format_number(self._fit.relative_offset, 4)}"
        )


class _Options(TypedDict, total=False):
    control: Mapping[str, Any] | None
    algorithm: str
    trace: bool
    subset: Any
    weights: Any
    na_action: str
    lower: Any
    upper: Any
    env: Mapping[str, Any] | None


@overload
def nls(
    formula: str, data: Any = ..., start: Any = ..., *, by: None = ..., **options: Unpack[_Options]
) -> NonlinearModel: ...
@overload
def nls(
    formula: str, data: Any = ..., start: Any = ..., *, by: By, **options: Unpack[_Options]
) -> Groups[NonlinearModel]: ...
@public
def nls(
    formula: str,
    data: Any = None,
    start: Any = None,
    *,
    control: Mapping[str, Any] | None = None,
    algorithm: str = "default",
    trace: bool = False,
    subset: Any = None,
    weights: Any = None,
    na_action: str = "omit",
    lower: Any = None,
    upper: Any = None,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> NonlinearModel | Groups[NonlinearModel]:
    """Fit a curve by nonlinear least squares. R: ``nls``.

    Parameters
    ----------
    formula : str
        Its right side is arithmetic on the variables and the parameters.
    data, subset, weights, na_action, by, env
        As for `lm`.
    start : dict or Series, optional
        A value for each parameter, or a list for one that is indexed, as in ``a[group]``. A
        self-starting curve such as ``SSlogis`` needs none.
    control : dict, optional
        As from `nls_control`.
    algorithm : {"default", "port"}
        The search is the same. As in R, bounds need "port".
    trace : bool
        Only False is supported.
    lower, upper : float, list or dict, optional
        Bounds, in the order of `start` or by name.

    Returns
    -------
    NonlinearModel or Groups

    Examples
    --------
    >>> br.coef(br.nls("mpg ~ a + b / wt", mtcars, {"a": 1, "b": 10})).round(2).to_dict()
    {'a': 4.39, 'b': 45.83}
    """
    if trace:
        raise BroomishError("trace=True is not supported. See a model's convInfo.")
    settings = Settings(
        read_start(start),
        read_control(control, nls_control),
        choose("algorithm", algorithm, ("default", "port")),
        read_bound(lower, "lower"),
        read_bound(upper, "upper"),
    )
    if settings.algorithm != "port" and (lower is not None or upper is not None):
        raise BroomishError("As in R, lower and upper need algorithm='port'. Add that.")
    rows, environment = RowOptions.of(subset, weights, None, na_action), Environment.of(env)
    call = CurveCall.of(nls, _ARGUMENTS, formula, data, rows, None, settings)
    names, variables = split_names(call, settings.start, environment)
    fit = partial(_fit, names=names, environment=environment)
    return fit_call(CurveCall(**{**vars(call), "variables": variables}), fit, by, environment)


class _NoMatrix(ModelMatrix):
    def fill(self, out: Array, rows: slice | Array) -> NoReturn:
        raise Unsupported("is not supported for nls(), which has no model matrix.")


def _fit(prepared: ModelData, names: Sequence[str], environment: Environment) -> NonlinearModel:
    frame = with_constants(prepared.frame, names, environment)
    design = replace(prepared.design, blocks=(), names=())
    prepared = ModelData(prepared.call, frame, design, _NoMatrix((), {}, len(frame)))
    curve = Curve(frame, _start(prepared, names))
    problem, start = _problem(prepared, curve), np.concatenate(list(curve.start.values()))
    limits.HELD.check(len(start) * len(frame), "The derivatives of the curve")
    if (n := np.count_nonzero(problem.weights)) < len(start):
        raise BroomishError(f"{len(start)} parameters cannot be fitted to {n} rows. Use fewer.")
    heights = curve(np.clip(start, problem.lower, problem.upper))
    with np.errstate(all="ignore"):
        is_usable = np.isfinite(len(heights) * heights**2)
    problem_text = "At the starting values the curve is missing or too large"
    frame.require(is_usable, heights, problem_text, "Give another start.")

    fit = problem.solve(start)
    factor = fit.factor
    if not fit.free.all():
        factor = factorize(Dense(problem.slopes(fit.theta)), problem.y, problem.weights)
    _check_ending(prepared, curve.names, problem, fit, factor)
    # SciPy's result has a value for each row, so it is made again on request.
    return NonlinearModel(prepared, curve.start, fit._replace(results=None), factor)


def _start(prepared: ModelData, names: Sequence[str]) -> Start:
    frame, right = prepared.frame, prepared.frame.terms.formula.right
    if given := prepared.call.settings["start"]:
        return given
    if starter := self_starter(right):
        assert isinstance(right, Call)
        x, y = evaluate(starter[0], Curve(frame, {}).scope()), numeric_response(frame, "nls()")
        inputs = np.resize(numeric(x), len(y))
        return find_start(
            right.function, names, inputs, y, or_ones(prepared.frame.weights, len(prepared.frame))
        )
    warn(f"No start was given, so {listing(names, 20)} start from 1. Give start=.")
    return dict.fromkeys(names, (1.0,))


def _problem(prepared: ModelData, curve: Curve) -> Problem:
    settings, y = prepared.call.settings, numeric_response(prepared.frame, "nls()")
    stopping = (settings["control"][key] for key in ("maxiter", "tol", "scaleOffset"))
    return Problem(
        curve,
        y,
        or_ones(prepared.frame.weights, len(prepared.frame)),
        *bounds_of(settings, curve),
        *stopping,
    )


def _check_ending(
    prepared: ModelData, names: Sequence[str], problem: Problem, fit: CurveFit, factor: QRFactor
) -> None:
    reached = ", ".join(f"{name} = {value:.4g}" for name, value in zip(names[:8], fit.theta))
    if lost := [names[j] for j in factor.aliased]:
        raise BroomishError(
            f"nls() met a singular gradient at {reached}: the data cannot tell the effect of "
            f"{listing(lost)} from nothing, or from that of the other parameters. Give a better "
            "start, or use fewer parameters."
        )
    if problem.has_converged(fit):
        return
    message = (
        f"nls() did not converge: it stopped at {reached}, with a relative offset of "
        f"{fit.relative_offset:.3g}. Give a better start or a larger maxiter in control. "
        "If an estimate grows without end, the data do not have this curve's shape."
    )
    if not prepared.call.settings["control"]["warnOnly"]:
        raise BroomishError(message)
    warn(message)


@functools.wraps(confint_model)
def confint_curve(x: NonlinearModel, *args: Any, **options: Any) -> pd.DataFrame:
    """R heads these columns without a space, as in ``2.5%``."""
    return confint_model(x, *args, **options).rename(columns=lambda name: name.replace(" ", ""))
