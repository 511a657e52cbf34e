"""R's influence functions. As in R, they leave out rows of zero weight."""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from broomish.base.model import FittedModel, as_model
from broomish.core.arrays import Array
from broomish.core.checks import choose, public
from broomish.core.components import Components
from broomish.formula.design import INTERCEPT
from broomish.text.abbreviate import abbreviate

RULES = "influence.measures"
"""The key in `DataFrame.attrs` by which `summary` knows the result of `influence_measures`."""


class InfluenceRules(NamedTuple):
    """Which of a model's measures get a star, by the cut-offs of Belsley, Kuh and Welsch (1980)."""

    call: str
    columns: Sequence[str]  # one for each coefficient, then dffit, cov.r, cook.d and hat
    n_rows: int

    def stars(self, measures: Array) -> Array:
        p, n = len(self.columns) - 4, self.n_rows
        share = p / (n - p) if n > p else np.nan
        rest = 3 * np.sqrt(share), 3 * share, special.fdtri(p, n - p, 0.5), 3 * p / max(n, 1)
        return np.abs(measures - np.equal(self.columns, "cov.r")) > [*[1] * p, *rest]


class InfluenceParts(Components, SimpleNamespace):
    """The result of `influence`. ``parts["wt.res"]`` is ``parts.wt_res``."""


@public
def hatvalues(model: Any) -> pd.Series:
    """The leverage of each row. R: ``hatvalues``.

    Examples
    --------
    >>> br.hatvalues(br.lm("mpg ~ wt", mtcars)).idxmax()
    'Lincoln Continental'
    """
    fit = as_model(model)
    return _by_row(fit, fit.influence.hat, omitted=0)


@public
def rstandard(model: Any, type: str = "deviance") -> pd.Series:
    """Residuals over their standard errors; for a `glm`, deviance or Pearson. R: ``rstandard``.

    For an `lm`, ``type="predictive"`` gives each row's error when it is left out of the fit.

    Examples
    --------
    >>> br.rstandard(br.lm("mpg ~ wt", mtcars)).round(3).max().item()
    2.335
    """
    fit, kind = as_model(model), choose("type", type, ("deviance", "pearson", "sd.1", "predictive"))
    own = fit.influence
    if kind == "predictive":
        return _by_row(fit, fit.least_squares.deviance_residuals / own.one_minus_hat)
    return _by_row(fit, own.if_exact_df(own.standardized(kind == "pearson")))


@public
def rstudent(model: Any) -> pd.Series:
    """Residuals over standard errors that are estimated without the row. R: ``rstudent``.

    Examples
    --------
    >>> br.rstudent(br.lm("mpg ~ wt", mtcars)).round(3).max().item()
    2.538
    """
    fit = as_model(model)
    return _by_row(fit, fit.influence.studentized())


@public
def cooks_distance(model: Any) -> pd.Series:
    """How far all the fitted values move without each row. R: ``cooks.distance``.

    Examples
    --------
    >>> br.cooks_distance(br.lm("mpg ~ wt", mtcars)).idxmax()
    'Chrysler Imperial'
    """
    fit = as_model(model)
    own = fit.influence
    return _by_row(fit, own.if_exact_df(own.cooks_distance()))


@public
def dffits(model: Any) -> pd.Series:
    """How far a row's own fitted value moves without it, in standard errors. R: ``dffits``.

    Examples
    --------
    >>> br.dffits(br.lm("mpg ~ wt", mtcars)).round(3).iloc[0].item()
    -0.162
    """
    fit = as_model(model)
    return _by_row(fit, fit.influence.dffits())


@public
def covratio(model: Any) -> pd.Series:
    """The generalized variance of the coefficients without a row, over with it. R: ``covratio``.

    Examples
    --------
    >>> br.covratio(br.lm("mpg ~ wt", mtcars)).round(3).iloc[0].item()
    1.075
    """
    fit = as_model(model)
    return _by_row(fit, fit.influence.covratio())


@public
def dfbeta(model: Any) -> pd.DataFrame:
    """How much each row adds to each coefficient. R: ``dfbeta``.

    Examples
    --------
    >>> br.dfbeta(br.lm("mpg ~ wt", mtcars))["wt"].round(3).iloc[0].item()
    0.048
    """
    fit = as_model(model)
    return _by_row(fit, fit.influence.dfbeta(), _kept_names(fit), omitted=0)


@public
def dfbetas(model: Any) -> pd.DataFrame:
    """As `dfbeta`, in standard errors. R: ``dfbetas``.

    Examples
    --------
    >>> br.dfbetas(br.lm("mpg ~ wt", mtcars))["wt"].round(3).iloc[0].item()
    0.085
    """
    fit = as_model(model)
    return _by_row(fit, fit.influence.dfbetas(), _kept_names(fit), omitted=0)


@public
def influence_measures(model: Any) -> pd.DataFrame:
    """All the measures in one table. R: ``influence.measures``.

    Returns
    -------
    DataFrame
        R's columns, then ``inf``, which is true where R prints a star. `summary` lists those rows.

    Examples
    --------
    >>> list(br.influence_measures(br.lm("mpg ~ wt", mtcars)))
    ['dfb.1_', 'dfb.wt', 'dffit', 'cov.r', 'cook.d', 'hat', 'inf']
    """
    fit = as_model(model)
    if not fit.influence.has_exact_df:
        raise fit.lacks("exact residual degrees of freedom")
    names = ["1_" if name == INTERCEPT else name for name in _kept_names(fit)]
    own = fit.influence
    changes = own.dfbetas()
    values = dict(zip((f"dfb.{name}" for name in abbreviate(names)), changes.T))
    values["dffit"], values["cov.r"] = own.dffits(), own.covratio()
    values["cook.d"], values["hat"] = own.cooks_distance(), own.hat
    call = str(fit.prepared.call) if fit.formula_text else fit.kind
    rules = InfluenceRules(call, tuple(values), int((own.hat > 0).sum()))
    table = _by_row(fit, np.array(list(values.values())).T, rules.columns)
    table["inf"] = rules.stars(table.to_numpy()).any(axis=1)
    table.attrs[RULES] = rules._asdict()
    return table


@public
def influence(model: Any, do_coef: bool = True) -> InfluenceParts:
    """The quantities that the other measures are made from. R: ``influence``.

    Returns
    -------
    InfluenceParts
        With ``hat``, ``coefficients`` (if `do_coef`), ``sigma`` and ``wt_res``. A `glm` has
        ``dev_res`` and ``pear_res`` in place of the last.

    Examples
    --------
    >>> br.influence(br.lm("mpg ~ wt", mtcars)).sigma.round(3).iloc[0].item()
    3.067
    """
    fit = as_model(model)
    own = fit.influence
    parts = {"hat": hatvalues(fit), **({"coefficients": dfbeta(fit)} if do_coef else {})}
    whole = np.sqrt(own.fit.deviance / max(own.fit.df_residual, 1))
    parts["sigma"] = _by_row(fit, own.sigma, omitted=whole)
    residuals = _by_row(fit, own.fit.deviance_residuals)
    if own.has_normal_errors:
        return InfluenceParts(**parts, wt_res=residuals)
    pearson = _by_row(fit, own.fit.pearson_residuals)
    return InfluenceParts(**parts, dev_res=residuals, pear_res=pearson)


def _kept_names(model: FittedModel) -> list[str]:
    return [model.parameters.names[j] for j in model.influence.fit.factor.kept]


def _by_row(
    model: FittedModel, values: Array, columns: Sequence[str] | None = None, omitted: float = np.nan
) -> Any:
    frame, weights = model.cases, model.case_weights
    values, labels = frame.padded(values, omitted), frame.labels(frame.reported_rows)
    if weights is not None and not weights.all():
        shown = frame.padded(weights) != 0
        values, labels = values[shown], labels[shown]
    if columns is None:
        return pd.Series(values, labels, copy=False)
    return pd.DataFrame(values, labels, columns, copy=False)
