"""R's influence functions. As in R, they leave out rows of zero weight."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from broomish.checks import choose, public
from broomish.diagnostics.influence import Influence
from broomish.models.call import call_text
from broomish.models.glm import GeneralizedModel
from broomish.models.lm import LinearModel
from broomish.models.model import Model, as_model
from broomish.models.rlm import RobustModel
from broomish.numerals import Array

RULES = "influence.measures"
"""The key in `DataFrame.attrs` by which `summary` knows the result of `influence_measures`."""


class InfluenceRules(NamedTuple):
    """Which of a model's measures get a star, after Belsley, Kuh and Welsch (1980)."""

    call: str
    columns: Sequence[str]  # one for each coefficient, then dffit, cov.r, cook.d and hat
    n_rows: int

    def stars(self, measures: Array) -> Array:
        p, n = len(self.columns) - 4, self.n_rows
        share = p / (n - p) if n > p else np.nan
        rest = 3 * np.sqrt(share), 3 * share, special.fdtri(p, n - p, 0.5), 3 * p / max(n, 1)
        return np.abs(measures - np.equal(self.columns, "cov.r")) > [*[1] * p, *rest]


@public
def hatvalues(model: Any) -> pd.Series:
    """The leverage of each row. R: ``hatvalues``.

    Examples
    --------
    >>> br.hatvalues(br.lm("mpg ~ wt", mtcars)).idxmax()
    'Lincoln Continental'
    """
    fit = as_model(model, "hatvalues")
    return _by_row(fit, fit.leverage, omitted=0)


@public
def rstandard(model: Any, type: str = "deviance") -> pd.Series:
    """Residuals over their standard errors; for a `glm`, deviance or Pearson. R: ``rstandard``.

    Examples
    --------
    >>> br.rstandard(br.lm("mpg ~ wt", mtcars)).round(3).max().item()
    2.335
    """
    fit, kind = as_model(model, "rstandard"), choose("type", type, ("deviance", "pearson"))
    return _by_row(fit, unless_robust(fit, Influence(fit).standardized(kind == "pearson")))


@public
def rstudent(model: Any) -> pd.Series:
    """Residuals over standard errors that are estimated without the row. R: ``rstudent``.

    Examples
    --------
    >>> br.rstudent(br.lm("mpg ~ wt", mtcars)).round(3).max().item()
    2.538
    """
    fit = as_model(model, "rstudent")
    return _by_row(fit, Influence(fit).studentized())


@public
def cooks_distance(model: Any) -> pd.Series:
    """How far all the fitted values move without each row. R: ``cooks.distance``.

    Examples
    --------
    >>> br.cooks_distance(br.lm("mpg ~ wt", mtcars)).idxmax()
    'Chrysler Imperial'
    """
    fit = as_model(model, "cooks_distance")
    return _by_row(fit, unless_robust(fit, Influence(fit).cooks_distance()))


@public
def dffits(model: Any) -> pd.Series:
    """How far a row's own fitted value moves without it, in standard errors. R: ``dffits``.

    Examples
    --------
    >>> br.dffits(br.lm("mpg ~ wt", mtcars)).round(3).iloc[0].item()
    -0.162
    """
    fit = as_model(model, "dffits")
    return _by_row(fit, Influence(fit).dffits())


@public
def covratio(model: Any) -> pd.Series:
    """The generalized variance of the coefficients without a row, over with it. R: ``covratio``.

    Examples
    --------
    >>> br.covratio(br.lm("mpg ~ wt", mtcars)).round(3).iloc[0].item()
    1.075
    """
    fit = as_model(model, "covratio")
    return _by_row(fit, Influence(fit).covratio())


@public
def dfbeta(model: Any) -> pd.DataFrame:
    """How much each row adds to each coefficient. R: ``dfbeta``.

    Examples
    --------
    >>> br.dfbeta(br.lm("mpg ~ wt", mtcars))["wt"].round(3).iloc[0].item()
    0.048
    """
    fit = as_model(model, "dfbeta")
    return _by_row(fit, Influence(fit).dfbeta(), _kept_names(fit), omitted=0)


@public
def dfbetas(model: Any) -> pd.DataFrame:
    """As `dfbeta`, in standard errors. R: ``dfbetas``.

    Examples
    --------
    >>> br.dfbetas(br.lm("mpg ~ wt", mtcars))["wt"].round(3).iloc[0].item()
    0.085
    """
    fit = as_model(model, "dfbetas")
    return _by_row(fit, Influence(fit).dfbetas(), _kept_names(fit), omitted=0)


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
    fit = as_model(model, "influence_measures", LinearModel, GeneralizedModel)
    names = ["1_" if name == "(Intercept)" else name for name in _kept_names(fit)]
    influence = Influence(fit)
    changes = influence.dfbetas()
    values = dict(zip((f"dfb.{name}" for name in _abbreviated(names)), changes.T))
    values["dffit"], values["cov.r"] = influence.dffits(), influence.covratio()
    values["cook.d"], values["hat"] = influence.cooks_distance(), influence.hat
    rules = InfluenceRules(call_text(fit.request), tuple(values), int((influence.hat > 0).sum()))
    table = _by_row(fit, np.array(list(values.values())).T, rules.columns)
    table["inf"] = rules.stars(table.to_numpy()).any(axis=1)
    table.attrs[RULES] = rules._asdict()
    return table


def unless_robust(model: Model, values: Array) -> Array:
    """R has no value for an `rlm` where a measure needs the residual degrees of freedom."""
    return np.full(len(values), np.nan) if isinstance(model, RobustModel) else values


def _kept_names(model: Model) -> list[str]:
    return [model.design.names[j] for j in model.solution.system.kept]


def _by_row(
    model: Model, values: Array, columns: Sequence[str] | None = None, omitted: float = np.nan
) -> Any:
    frame = model.frame
    values, labels = frame.padded(values, omitted), frame.labels(frame.reported_rows)
    if model.nobs < len(frame) and model.prior is not None:
        shown = frame.padded(model.prior) != 0
        values, labels = values[shown], labels[shown]
    if columns is None:
        return pd.Series(values, labels, copy=False)
    return pd.DataFrame(values, labels, columns, copy=False)


def _abbreviated(names: list[str]) -> list[str]:
    """As ?abbreviate describes: four characters, or as many more as keep the names apart."""
    short = [_shortened(name, 4) for name in names]
    for length in range(5, max(map(len, names), default=0) + 1):
        short = [_shortened(n, length) if short.count(s) > 1 else s for n, s in zip(names, short)]
    return short


def _shortened(name: str, length: int) -> str:
    # From the right, and never a word's first character: vowels go, then lower case, then the rest.
    for droppable in (r"[aeiou](?!\S)", "[aeiou]", r"[a-z](?!\S)", "[a-z]", r"\S"):
        for match in reversed(list(re.finditer(rf"(?<=\S){droppable}", name))):
            if len(name.replace(" ", "")) > length:
                name = name[: match.start()] + name[match.end() :]
    while len(name) > length and " " in name:
        name = "".join(name.rsplit(" ", 1))
    return name
