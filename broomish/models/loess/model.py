"""`loess`, and the model that it returns."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, overload

import numpy as np
import pandas as pd
from pandas.api.types import is_bool, is_list_like
from scipy import special

from broomish.base.anova_table import AnovaTable, Column
from broomish.base.call import ModelCall
from broomish.base.data import ModelData
from broomish.base.fitting import By, fit_call
from broomish.base.grouped import Groups
from broomish.base.parameters import critical_value
from broomish.base.prediction import PredictOptions, with_residuals
from broomish.core import limits
from broomish.core.arrays import Array, Columns, or_ones, spread
from broomish.core.checks import (
    check_positive,
    choose,
    positions_of,
    public,
    read_control,
)
from broomish.core.errors import BroomishError, listing
from broomish.formula.frame import numeric_response
from broomish.formula.row_options import RowOptions
from broomish.inputs.misreads import require_numbers
from broomish.inputs.table import Table
from broomish.models.curve import CurveModel
from broomish.models.loess.control import Control, loess_control
from broomish.models.loess.smoother import Smoother, Statistics, n_terms, trimmed_sd
from broomish.text.numerals import format_number, format_significant, round_decimal

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ARGUMENTS = (
    "formula data weights subset na_action span enp_target degree parametric drop_square "
    "normalize family control surface statistics trace_hat cell iterations"
)
_SPAN = 0.75
_TERMS_PER_ENP = 1.2  # a span of 1 has about this many equivalent parameters for each term


class Settings(NamedTuple):
    span: float
    enp_target: float | None
    degree: int
    parametric: Any
    drop_square: Any
    normalize: bool
    family: str
    control: Control | None
    surface: str | None
    statistics: str | None
    trace_hat: str | None
    cell: float | None
    iterations: int | None


@dataclass(frozen=True, eq=False, repr=False)
class LoessModel(CurveModel):
    """The result of `loess`."""

    _smoother: Smoother
    _divisor: Array  # of each predictor, as a column
    _robust: Array
    _control: Mapping[str, Any]

    @cached_property
    def results(self) -> Any:
        """scikit-misc's fit, with the final weights and the scaled predictors."""
        return self._smoother.reweighted(self._robust).fit(self.observed)

    @cached_property
    def means(self) -> Array:
        return np.array(self.results.outputs.fitted_values)

    @cached_property
    def _statistics(self) -> Statistics:
        """Left until it is needed, since the exact trace takes time in the square of the rows."""
        statistics, trace = self._control["statistics"], self._control["trace_hat"]
        if trace == "exact":
            limits.EXACT_TRACE.check(self.nobs, "The exact trace of a loess() fit")
        found = self._smoother.statistics(statistics, trace)
        if not found.one_delta > 1e-6:
            raise BroomishError(
                "This loess() passes through every point, so nothing is left to estimate its "
                "error from. Use a larger span."
            )
        return found

    enp = property(attrgetter("_statistics.enp"))
    trace_hat = property(attrgetter("_statistics.trace_hat"))
    one_delta = property(attrgetter("_statistics.one_delta"))
    two_delta = property(attrgetter("_statistics.two_delta"))
    span = property(attrgetter("_smoother.span"))
    s = property(attrgetter("residual_sd"))
    n = property(attrgetter("nobs"))

    @property
    def nobs(self) -> int:
        return len(self.cases)

    @property
    def df(self) -> float:
        """The degrees of freedom of its t and F statistics."""
        return self.one_delta**2 / self.two_delta

    @property
    def robust(self) -> pd.Series:
        """The weights that ``family="symmetric"`` gave the rows."""
        return self.cases.by_row(self._robust)

    @property
    def _is_robust(self) -> bool:
        return self.prepared.call.settings["family"] == "symmetric"

    @cached_property
    def residual_sd(self) -> float:
        errors = self.residual_values(None)
        if self._is_robust and self._control["iterations"] > 1:
            errors = self._smoother.pseudo_residuals(self.means, errors, self._robust)
        return math.sqrt(self.prior_weights @ errors**2 / self.one_delta)

    def predict_fitted(self, options: PredictOptions) -> Columns:
        return self._with_errors(self._smoother.x, self.means, options)

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        rows, fitted = self.new_rows(table), self._smoother.x
        x = np.array([own.values for own in rows.matrix.predictors.values()]) / self._divisor  # type: ignore[attr-defined]
        inside = ((fitted.min(axis=1) <= x.T) & (fitted.max(axis=1) >= x.T)).all(axis=1)
        inside |= self._smoother.surface == "direct"
        x, smoother = x[:, inside], self._smoother.reweighted(self._robust)
        means = smoother.predict(self.observed, x) if inside.any() else np.empty(0)
        columns = self._with_errors(x, means, options)
        return rows.padded({k: spread(v, inside, len(inside)) for k, v in columns.items()})

    def _with_errors(self, x: Array, means: Array, options: PredictOptions) -> Columns:
        columns, smoother = {"fit": means}, self._smoother
        if not options.needs_variance:
            return columns
        if options.interval == "prediction":
            raise self.lacks("prediction intervals. Use interval='confidence'")
        if smoother.surface == "direct" and (self._is_robust or np.ptp(smoother.weights)):
            raise self.lacks("standard errors on a direct surface that is weighted or robust")
        errors = smoother.unit_errors(x) * self.residual_sd if len(means) else means
        if options.interval == "confidence":
            margin = critical_value(1 - options.level, self.df) * errors
            columns |= {"lwr": means - margin, "upr": means + margin}
        return {**columns, "se.fit": errors} if options.se_fit else columns

    def augment_new(self, table: Table, options: PredictOptions) -> Columns:
        return with_residuals(super().augment_new(table, options), self.new_response(table))

    @np.errstate(all="ignore")
    def anova_with(self, others: Sequence[LoessModel]) -> AnovaTable:
        """The approximate F tests of Cleveland and Devlin (1988), against the closest fit."""
        models = [self, *others]
        _, enp, one, two = np.transpose([own._statistics for own in models])
        rss, closest = one * [own.s**2 for own in models], models[enp.argmax()]
        statistic = np.abs(np.diff(rss) / np.diff(one)) / closest.s**2
        p_value = special.fdtrc(np.diff(one) ** 2 / np.abs(np.diff(two)), closest.df, statistic)
        columns = {
            "ENP": Column.of(round_decimal(enp, 2)),
            "RSS": Column.of(rss),
            "F-value": Column.of(statistic).after_blank(),
            "Pr(>F)": Column.of(p_value).after_blank(),
        }
        calls = [" ".join(str(own.prepared.call).split()) for own in models]
        heading = [f"Model {i}: {call}" for i, call in enumerate(calls, 1)]
        heading += [f"\nAnalysis of Variance:   denominator df {_two_places(closest.df)}\n"]
        rows = [f"[{i + 1},]" for i in range(len(models))]
        return AnovaTable(tuple(heading), rows, columns, calls)

    def printout(self, call: str) -> str:
        scale = "Scale Estimate" if self._is_robust else "Standard Error"
        return (
            f"Call:\n{call}\n\nNumber of Observations: {self.nobs} \n"
            f"Equivalent Number of Parameters: {_two_places(self.enp)} \n"
            f"Residual {scale}: {format_significant(self.s, 4)} "
        )

    def summary_components(self) -> dict[str, Any]:
        counts = {"n": self.nobs, "s": self.s, **self._statistics._asdict()}
        return {**counts, "fitted": self.fitted_values, "residuals": self.residuals}

    def summary_text(self) -> str:
        own, control, settings = self._smoother, self._control, self.prepared.call.settings
        iterations = f"\t    iterations = {control['iterations']}" * self._is_robust
        cell = f"\t  cell = {format_number(own.cell)}" * (own.surface == "interpolate")
        normalize, parametric, dropped = (
            " ".join(str(flag).upper() for flag in flags)
            for flags in ([settings["normalize"]], own.parametric, own.drop_square)
        )
        return (
            f"{self!r}\nTrace of smoother matrix: {_two_places(self.trace_hat)}  "
            f"({control['trace_hat']})\n\nControl settings:\n"
            f"  span     :  {format_number(own.span)} \n  degree   :  {own.degree} \n"
            f"  family   :  {settings['family']}{iterations}\n  surface  :  {own.surface}{cell}\n"
            f"  normalize:  {normalize}\n parametric:  {parametric}\ndrop.square:  {dropped} "
        )


def _two_places(value: float) -> str:
    return format_number(float(round_decimal(value, 2)))


class _Options(TypedDict, total=False):
    weights: Any
    subset: Any
    na_action: str
    span: float
    enp_target: float | None
    degree: int
    parametric: Any
    drop_square: Any
    normalize: bool
    family: str
    control: Mapping[str, Any] | None
    surface: str | None
    statistics: str | None
    trace_hat: str | None
    cell: float | None
    iterations: int | None
    env: Mapping[str, Any] | None


@overload
def loess(
    formula: str, data: Any = ..., *, by: None = ..., **options: Unpack[_Options]
) -> LoessModel: ...
@overload
def loess(
    formula: str, data: Any = ..., *, by: By, **options: Unpack[_Options]
) -> Groups[LoessModel]: ...
@public
def loess(
    formula: str,
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    span: float = _SPAN,
    enp_target: float | None = None,
    degree: int = 2,
    parametric: Any = False,
    drop_square: Any = False,
    normalize: bool = True,
    family: str = "gaussian",
    control: Mapping[str, Any] | None = None,
    surface: str | None = None,
    statistics: str | None = None,
    trace_hat: str | None = None,
    cell: float | None = None,
    iterations: int | None = None,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> LoessModel | Groups[LoessModel]:
    """Fit a smooth surface by local regression. R: ``loess``. Needs scikit-misc.

    Parameters
    ----------
    formula, data, weights, subset, na_action, by, env
        As for `lm`, with one to four numeric predictors.
    span : float
        The share of the rows in each local fit, up to 1.
    enp_target : float, optional
        Sets the span so as to give about this many equivalent parameters.
    degree : {2, 1}
    parametric, drop_square : str, list or bool
        The predictors that are fitted globally, and those whose squares are left out.
    normalize : bool
        Whether several predictors are first put on one scale.
    family : {"gaussian", "symmetric"}
        "symmetric" resists outliers.
    control, surface, statistics, trace_hat, cell, iterations
        See `loess_control`. A setting that is given by itself overrides that in `control`.

    Returns
    -------
    LoessModel or Groups

    Examples
    --------
    >>> br.predict(br.loess("mpg ~ wt", mtcars), {"wt": [3, 9]}).round(2).tolist()
    [20.49, nan]
    """
    check_positive("span", span)
    if degree not in (1, 2):
        raise BroomishError(f"degree={degree!r} is not supported. Use 1 or 2.")
    if enp_target is not None:
        check_positive("enp_target", enp_target)
        if span != _SPAN:
            raise BroomishError("Give span or enp_target, not both.")
    settings = Settings(
        *(span, enp_target, int(degree), _frozen(parametric), _frozen(drop_square)),
        bool(normalize),
        choose("family", family, ("gaussian", "symmetric")),
        None if control is None else Control(read_control(control, loess_control)),
        *(surface, statistics, trace_hat, cell, iterations),
    )
    rows = RowOptions.of(subset, weights, None, na_action)
    return fit_call(
        ModelCall.of(loess, _ARGUMENTS, formula, data, rows, None, settings), _fit, by, env
    )


def _frozen(choice: Any) -> Any:
    return tuple(choice) if is_list_like(choice) else choice


def _fit(prepared: ModelData) -> LoessModel:
    settings, y = prepared.call.settings, numeric_response(prepared.frame, "loess()")
    beside = {key: settings[key] for key in loess_control() if settings[key] is not None}
    control = loess_control(**{**(settings["control"] or {}), **beside})
    if control["surface"] == "direct":
        limits.SMOOTHED.check(len(y), "A loess() fit with surface='direct'")
    if control["statistics"] == "exact":
        limits.EXACT_STATISTICS.check(len(y), "A loess() fit with statistics='exact'")
    names, x = _predictors(prepared)
    divisor = _divisor(names, x) if settings["normalize"] else np.ones((len(x), 1))
    smoother = Smoother(
        x / divisor,
        or_ones(prepared.frame.weights, len(prepared.frame)),
        *_local_fits(settings, names),
        surface=control["surface"],
        cell=control["cell"],
    )
    smoother.check()
    robust = smoother.robust_weights(y, control["iterations"] * (settings["family"] == "symmetric"))
    model = LoessModel(prepared, smoother, divisor, robust, control)
    if not np.isfinite(model.means).all():
        raise BroomishError("loess() overflowed. Put the variables in other units.")
    return model


def _predictors(prepared: ModelData) -> tuple[list[str], Array]:
    frame = prepared.frame
    variables = {frame.terms.variables[j].name: frame.variable(j) for j in frame.terms.predictors}
    if not 1 <= len(variables) <= 4:
        raise BroomishError(f"loess() takes 1 to 4 predictors, not {len(variables)}.")
    if frame.terms.offsets:
        raise BroomishError("loess() takes no offset. Subtract it from the response.")
    for name, vector in variables.items():
        require_numbers(vector, name)
        if not np.ptp(vector.values):
            raise BroomishError(f"The predictor {name!r} has only one value. Leave it out.")
    return list(variables), np.array([vector.values for vector in variables.values()])


def _divisor(names: list[str], x: Array) -> Array:
    divisor = trimmed_sd(x) if len(x) > 1 and x.shape[1] > 3 else np.ones(len(x))
    if not divisor.all():
        raise BroomishError(
            f"Nearly all the values of {listing(np.array(names)[divisor == 0])} are the same, so "
            "it cannot be scaled. Leave it out, or scale it yourself and pass normalize=False."
        )
    return divisor[:, None]


def _local_fits(
    settings: Mapping[str, Any], names: list[str]
) -> tuple[float, int, list[bool], list[bool]]:
    """The span, the degree, and which predictors are parametric and lose their squares."""
    span, degree = settings["span"], settings["degree"]
    parametric, dropped = (_flags(settings[k], k, names) for k in ("parametric", "drop_square"))
    if all(parametric):
        raise BroomishError("Every predictor is parametric, so nothing is local. Use lm().")
    if any(dropped) and (degree == 1 or len(names) == 1):
        raise BroomishError("drop_square needs degree=2 and two or more predictors.")
    if settings["enp_target"]:
        span = _TERMS_PER_ENP * n_terms(len(names), degree, sum(dropped)) / settings["enp_target"]
    if span > 1:
        raise BroomishError(
            f"A span above 1, here {span:g}, is not supported by scikit-misc. Use span=1, or fit "
            "the polynomial by lm()."
        )
    return float(span), degree, parametric, dropped


def _flags(choice: Any, option: str, names: list[str]) -> list[bool]:
    items = choice if isinstance(choice, tuple) else (choice,)
    if not all(map(is_bool, items)):
        positions = positions_of(items, names, "predictor")
        return [j in positions for j in range(len(names))]
    if len(items) not in (1, len(names)):
        raise BroomishError(f"{option} needs a flag for each of {listing(names)}, or their names.")
    return [bool(flag) for flag in np.resize(items, len(names))]
