"""nlme's `anova` and `intervals` of a `gls` fit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from broomish.base.accessors import model_name
from broomish.base.anova_table import AnovaTable, Column, chi_squared_p, f_test, read_test
from broomish.base.comparable import require_comparable_likelihoods
from broomish.base.model import FittedModel, as_model
from broomish.base.parameters import critical_value
from broomish.comparison.anova import TYPES, require_same_cases, require_same_response
from broomish.comparison.marginal import Anova
from broomish.comparison.nested import warn_if_not_nested
from broomish.core.arrays import Array
from broomish.core.checks import check_level, choose, public
from broomish.core.errors import BroomishError
from broomish.formula.design import INTERCEPT
from broomish.linalg.qr import reduce_columns
from broomish.models.gls import printing
from broomish.models.gls.model import GlsModel
from broomish.text import layout
from broomish.text.numerals import format_number
from broomish.text.tables import numeric_table

_TYPES = {"sequential": 1, "marginal": 3}
_LIMITS = ["lower", "est.", "upper"]
_PARTS = {
    "coef": "Coefficients",
    "corStruct": "Correlation structure",
    "sigma": "Residual standard error",
}


def anova_gls(
    x: GlsModel, *others: Any, type: int | str = "sequential", test: str | bool | None = None
) -> AnovaTable:
    kind = TYPES.get(type) or _TYPES[choose("type", type, _TYPES)]
    default = "Chisq" if others else "F"
    chosen = read_test(None if test is True else test, default)
    if chosen not in (default, "none") or (others and kind != 1):
        raise BroomishError(
            "anova() of gls() fits tests the terms of one by F, and compares several by their "
            "likelihoods. Leave test= out, and for several type= too."
        )
    if others:
        return _comparison(x, others, chosen != "none")
    return Anova(x, kind) if kind == 2 else _term_tests(x, kind == 1)


def _term_tests(model: GlsModel, is_sequential: bool) -> AnovaTable:
    """Wald's F, with the correlation held at its estimate."""
    design, factor, error_df = model.prepared.design, model._fit.factor, model.df_residual
    owners = design.assign

    def squares(term: int) -> float:
        """What its columns explain in their turn, or when they come last."""
        is_own = owners == term
        if is_sequential:
            return float(np.sum(factor.effects[is_own] ** 2))
        moved = reduce_columns(factor.upper, np.argsort(is_own, kind="stable"))
        return float(np.sum(moved[-1 - is_own.sum() : -1, -1] ** 2))

    terms, df = np.unique(owners, return_counts=True)
    gains = np.array(list(map(squares, terms)))
    statistic, p_value = f_test(gains, df, factor.rss / error_df, error_df)
    columns = {"numDF": Column.of(df), "F-value": statistic, "p-value": p_value}
    labels = [INTERCEPT, *design.terms.labels]
    return _NlmeTable((f"Denom. DF: {error_df} ",), [labels[term] for term in terms], columns)


def _comparison(first: GlsModel, others: tuple[Any, ...], is_tested: bool) -> AnovaTable:
    """Each model against the one before, where they differ in their counts of parameters."""
    models: list[FittedModel] = [first, *map(as_model, others)]
    for other in models[1:]:
        if other.kind != first.kind and not other.has("least_squares"):
            raise BroomishError(f"A gls() fit cannot be compared with {other.kind}. Use gls().")
        require_same_response(first, other)
        require_same_cases(first, other)
    require_comparable_likelihoods(models)
    likelihoods, numbers = [own.likelihood for own in models], range(1, len(models) + 1)
    table = {
        "Model": numbers,
        "df": [own.df for own in likelihoods],
        "AIC": [own.criterion() for own in likelihoods],
        "BIC": [own.bic for own in likelihoods],
        "logLik": [own.value for own in likelihoods],
    }
    columns = {name: Column.of(values) for name, values in table.items()}
    df, ratio = np.diff(columns["df"].values), 2 * np.diff(columns["logLik"].values)
    if is_tested and df.any():
        warn_if_not_nested(ratio, df)
        pairs = [f"{i} vs {i + 1}" if change else "" for i, change in enumerate(df, 1)]
        columns["Test"] = Column.of(["", *pairs])
        columns["L.Ratio"] = Column.of(np.abs(ratio), df == 0).after_blank()
        columns["p-value"] = chi_squared_p(np.abs(ratio), np.abs(df)).after_blank()
    return _NlmeTable((), list(map(model_name, (first, *others))), columns)


class _NlmeTable(AnovaTable):
    def body(self) -> str:
        table = [(name, _cells(name, column)) for name, column in self.columns.items()]
        return layout.matrix(self.rows, table)


def _cells(name: str, column: Column) -> list[str]:
    if name == "Test":
        return list(column.values)
    formatted = printing.p_values if name == "p-value" else printing.statistics
    cells = iter(formatted(column.values[~column.blank]))
    return ["" if blank else next(cells) for blank in column.blank]


@dataclass(frozen=True, eq=False, repr=False)
class Intervals:
    """The result of `intervals`. A part that was not estimated or asked for is None."""

    level: float
    coef: pd.DataFrame | None
    corStruct: pd.DataFrame | None
    sigma: pd.Series | None

    def __getitem__(self, name: str) -> Any:
        return getattr(self, choose("part", name, _PARTS))

    def __repr__(self) -> str:
        sections = [f"Approximate {format_number(100 * self.level)}% confidence intervals\n"]
        for name, title in _PARTS.items():
            if isinstance(part := self[name], pd.Series):
                sections.append(f" {title}:\n{printing.vector(part)}")
            elif part is not None:
                sections.append(f" {title}:\n{numeric_table(part.index, dict(part.items()), 7)}")
        return "\n".join(sections).removesuffix("\n")


@public
def intervals(model: Any, level: float = 0.95, which: str = "all") -> Intervals:
    """Confidence intervals for all the parameters of a `gls` fit. R: ``nlme::intervals``.

    Parameters
    ----------
    model : GlsModel
    level : float
    which : {"all", "var-cov", "coef"}
        "var-cov" is the correlation and sigma.

    Examples
    --------
    >>> m = br.gls("Employed ~ GNP", br.data("longley"), br.corAR1(form="~ Year"))
    >>> br.intervals(m).corStruct.round(2)
         lower  est.  upper
    Phi  -0.32  0.32   0.76
    """
    check_level("level", level)
    which, fit = choose("which", which, ("all", "var-cov", "coef")), as_model(model)
    if not isinstance(fit, GlsModel):
        raise fit.lacks("correlation structure. Use confint()")
    own = fit.parameters
    low, high = own.interval(level)
    table = pd.DataFrame(dict(zip(_LIMITS, (low, own.estimates, high))), own.index())
    if which == "coef":
        return Intervals(level, table, None, None)
    return Intervals(level, table if which == "all" else None, *_variance_limits(fit, level))


@np.errstate(over="ignore")
def _variance_limits(model: GlsModel, level: float) -> tuple[pd.DataFrame | None, pd.Series]:
    """Normal on the scales of the position and log sigma; exact if the correlation is known."""
    fit, errors, n = model._fit, model._problem.errors, model.likelihood.n
    if errors is None or model._problem.is_fixed:
        low, high = special.chdtri(n, [(1 - level) / 2, (1 + level) / 2])
        return None, pd.Series(fit.sigma * np.sqrt(n / np.array([low, n, high])), _LIMITS)
    if fit.uncertainty is None:
        raise BroomishError(
            f"{errors.parameter} and sigma have no intervals, since the likelihood is flat at its "
            "highest point. Use which='coef'."
        )
    sides: Array = critical_value(1 - level, math.inf) * np.array([-1, 0, 1])
    positions = fit.position + sides * math.sqrt(fit.uncertainty.variance)
    log_sd = np.sqrt(fit.log_variance(lambda factor: np.array(factor.rss))) / 2
    return (
        pd.DataFrame([list(map(errors.correlation, positions))], [errors.parameter], _LIMITS),
        pd.Series(fit.sigma * np.exp(sides * log_sd), _LIMITS),
    )
