"""Stepwise selection by AIC, as ?step describes it and as R's recorded traces show it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.base.anova_table import AnovaTable, Column
from broomish.base.data import ModelData
from broomish.base.model import FittedModel, as_model
from broomish.base.refit import prepare_terms, refit_terms
from broomish.base.submodels import Scoring, SubmodelFit, Submodels
from broomish.comparison import single_terms
from broomish.comparison.single_terms import TermComparisons, read_scope, require_within, with_terms
from broomish.core.arrays import Array
from broomish.core.checks import check_count, choose, public
from broomish.core.errors import BroomishError, listing
from broomish.formula.language.deparser import deparse
from broomish.formula.terms import Terms
from broomish.text.numerals import format_number

_MASS_HEADINGS = {"Pr(>F)": "Pr(F)", "Pr(>Chi)": "Pr(Chi)"}


class Selection(NamedTuple):
    """The chosen model, and the steps that led to it."""

    model: Any
    anova: pd.DataFrame


@public
def step(
    model: Any,
    scope: Any = None,
    direction: str | None = None,
    k: float = 2,
    trace: bool = True,
    steps: int = 1000,
    scale: float = 0,
    test: str | bool | None = "none",
    path: bool = False,
) -> Any:
    """Choose terms one at a time, by AIC. R: ``step``.

    Parameters
    ----------
    model : model
        From `lm`, `glm` or `polr`: where the search starts.
    scope : str, model or dict, optional
        The largest model, or ``{"lower": ..., "upper": ...}``. A dot is the starting model.
    direction : {"both", "backward", "forward"}, optional
        Both if there is a scope, and backward otherwise.
    k : float
        The penalty for each parameter. ``log(n)`` gives BIC.
    trace : bool
        Print each step as R does.
    steps : int
        The most steps to take.
    scale, test
        As for `drop1`. The test is only printed.
    path : bool
        Also return the steps taken.

    Returns
    -------
    model or Selection
        The chosen model. With `path`, that as ``.model`` and R's table of steps as ``.anova``.

    Examples
    --------
    >>> br.formula(br.step(br.lm("mpg ~ .", mtcars), trace=False))
    'mpg ~ wt + qsec + am'
    """
    start = as_model(model)
    search = _Search.of(start, scope, direction, Scoring.of(test, k, scale))
    return _select(start, search, trace, steps, path)


@public
def stepAIC(
    model: Any,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: bool = True,
    *,
    steps: int = 1000,
    k: float = 2,
    test: str | bool | None = "none",
    path: bool = False,
) -> Any:
    """As `step`, with MASS's order of arguments and its headings. R: ``MASS::stepAIC``.

    Examples
    --------
    >>> br.stepAIC(br.lm("mpg ~ wt + hp + drat", mtcars), trace=False, path=True).anova.round(2)
         Step   Df  Deviance  Resid. Df  Resid. Dev    AIC
    1          NaN       NaN         28      183.68  63.92
    2  - drat  1.0     11.37         29      195.05  63.84
    """
    start = as_model(model)
    search = _Search.of(start, scope, direction, Scoring.of(test, k, scale))
    return _select(start, replace(search, as_mass=True), trace, steps, path)


@public
def extractAIC(model: Any, scale: float = 0, k: float = 2) -> Array:
    """The count of parameters, and the criterion that `step` compares. R: ``extractAIC``.

    For an `lm` it differs from `AIC` by a constant, and with a `scale` it is Mallows' Cp.

    Examples
    --------
    >>> br.extractAIC(br.lm("mpg ~ wt", mtcars)).round(2).tolist()
    [2.0, 73.22]
    """
    submodels = as_model(model).submodels()
    criterion = submodels.criterion(submodels.prepared.design.terms, Scoring.of("none", k, scale))
    return np.array([submodels.whole.rank, criterion])


class _Stage(NamedTuple):
    change: str  # such as "- wt"
    fit: SubmodelFit
    aic: float


class _Move(NamedTuple):
    source: Terms
    position: int
    sign: str

    @property
    def label(self) -> str:
        return f"{self.sign} {self.source.labels[self.position]}"

    def applied(self, terms: Terms) -> Terms:
        return with_terms(terms, self.source, [self.position], self.sign)


def _select(current: FittedModel, search: _Search, trace: bool, steps: int, path: bool) -> Any:
    check_count("steps", steps, least=0)
    submodels = current.submodels(search.wider)
    terms, change, previous = current.prepared.design.terms, "", math.inf
    stages = []
    for taken in range(steps + 1):
        aic = submodels.criterion(terms, search.scoring)
        if not math.isfinite(aic):
            raise BroomishError(
                f"step() needs a finite AIC, but this model's is {aic}. A quasi family has none, "
                "and nor has a perfect fit. Use drop1(test='F') or a smaller model."
            )
        if path:
            stages.append(_Stage(change, submodels.fit_terms(terms), aic))
        if trace:
            announcement, formula = "\nStep" if taken else "Start", deparse(terms.formula, 60)
            print(f"{announcement}:  AIC={format_number(round(aic, 2))}\n{formula}\n")
        # A glm's candidates are scored approximately, so a step may turn out to be no gain.
        if taken == steps or aic >= previous + 1e-7:
            break
        if (move := search.best_move(submodels, terms, trace)) is None:
            break
        terms, change, previous = move.applied(terms), move.label, aic
        if current.cases.n_omitted:
            _require_same_rows(current, prepare_terms(current, terms))
        if submodels.needs_refit:
            current = refit_terms(current, terms)
            submodels, terms = current.submodels(search.wider), current.prepared.design.terms
    chosen = current if terms is current.prepared.design.terms else refit_terms(current, terms)
    return Selection(chosen, _path_table(chosen, stages, search)) if path else chosen


def _path_table(model: FittedModel, stages: list[_Stage], search: _Search) -> pd.DataFrame:
    changes, fits, criteria = zip(*stages)
    ranks, deviances = map(np.array, zip(*fits))
    df = np.diff(model.nobs - ranks, prepend=np.nan)
    is_cp = search.scoring.scale and model.has("least_squares")
    columns = {
        "Step": changes,
        "Df": np.abs(df) if search.as_mass else df,
        "Deviance": np.where(df == 0, 0, np.abs(np.diff(deviances, prepend=np.nan))),
        "Resid. Df": model.nobs - ranks,
        "Resid. Dev": deviances,
        "Cp" if is_cp else "AIC": criteria,
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, len(stages) + 1))


@dataclass(frozen=True)
class _Search:
    wider: ModelData  # has the variables of every term that may be met
    lower: Terms | None
    upper: Terms | None  # None if no term may be added
    may_drop: bool
    scoring: Scoring
    as_mass: bool = False  # whether to lay the tables out as stepAIC does

    @classmethod
    def of(cls, model: FittedModel, scope: Any, direction: str | None, scoring: Scoring) -> _Search:
        direction = direction or ("backward" if scope is None else "both")
        direction = choose("direction", direction, ("both", "backward", "forward"))
        terms = model.prepared.design.terms
        bounds = {"upper": terms}
        if scope is not None:
            given = scope.items() if isinstance(scope, Mapping) else [("upper", scope)]
            bounds = {
                choose("scope", end, ("lower", "upper")): read_scope(terms, v) for end, v in given
            }
        lower, upper, wider = bounds.get("lower"), bounds.get("upper"), model.prepared
        if lower is not None:
            require_within(lower, terms, "The lower scope has terms that the model lacks")
        if upper is not None:
            require_within(terms, upper, "The model has terms that the upper scope lacks")
        if direction == "backward":
            upper = None
        if upper is not None and len(upper.terms) > len(terms.terms):
            wider = prepare_terms(model, with_terms(terms, upper, range(len(upper.terms))))
            _require_same_rows(model, wider)
        return cls(wider, lower, upper, direction != "forward", scoring)

    def best_move(self, submodels: Submodels, terms: Terms, trace: bool) -> _Move | None:
        """The best single change, or None if no change helps."""
        moves: list[_Move] = []
        comparisons: list[TermComparisons] = []
        if self.may_drop and (tried := single_terms.droppable(terms, self.lower)):
            comparisons.append(single_terms.deletions(submodels, terms, tried))
            whole, *fits = comparisons[0].fits
            if idle := [i for i, fit in zip(tried, fits) if fit.rank == whole.rank]:
                return _Move(terms, idle[-1], "-")
            moves += [_Move(terms, i, "-") for i in tried]
        if self.upper is not None and (tried := single_terms.addable(terms, self.upper)):
            comparisons.append(single_terms.additions(submodels, terms, self.upper, tried))
            moves += [_Move(self.upper, i, "+") for i in tried]
        if not moves:
            return None

        first, *rest = (own.table(self.scoring).columns for own in comparisons)
        columns = {
            name: np.concatenate([column.values, *(table[name].values[1:] for table in rest)])
            for name, column in first.items()
        }
        criteria = columns["Cp" if "Cp" in columns else "AIC"]
        # Equivalent terms tie, and then keep the formula's order whatever the rounding.
        ranking = np.argsort(np.round(criteria - criteria[0], 9), kind="stable")
        order = [i for i in ranking if columns["Df"][i] != 0]
        if trace:
            labels = ["<none>", *(move.label for move in moves)]
            if self.as_mass:
                headings = _MASS_HEADINGS | ({"F value": "F Value"} if "RSS" in columns else {})
                columns = {headings.get(name, name): values for name, values in columns.items()}
            ordered = {k: Column.of(v[order], np.isnan(v[order])) for k, v in columns.items()}
            print(AnovaTable((), [labels[i] for i in order], ordered))
        return moves[order[0] - 1] if order[0] else None


def _require_same_rows(model: FittedModel, other: ModelData) -> None:
    if not np.array_equal(other.frame.positions, model.prepared.frame.positions):
        changed = set(model.prepared.frame.evaluated) ^ set(other.frame.evaluated)
        raise BroomishError(
            f"The number of rows in use would change from {len(model.prepared.frame)} to "
            f"{len(other.frame)} with {listing(sorted(changed))}, so the AICs are not comparable. "
            "Drop the rows with missing values first, with dropna()."
        )
