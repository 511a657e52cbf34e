"""Stepwise selection by AIC, as ?step describes it and as R's recorded traces show it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from broomish.base.anova_table import AnovaTable, Column
from broomish.base.data import ModelData
from broomish.base.model import FittedModel, as_model
from broomish.base.refit import prepare_terms, refit_terms
from broomish.base.submodels import Submodels
from broomish.comparison import single_terms
from broomish.comparison.single_terms import TermComparisons, read_scope, require_within, with_terms
from broomish.core.checks import check_count, check_positive, choose, public
from broomish.core.errors import BroomishError, listing
from broomish.formula.language.deparser import deparse
from broomish.formula.terms import Terms
from broomish.text.numerals import format_number


@public
def step(
    model: Any,
    scope: Any = None,
    direction: str | None = None,
    k: float = 2,
    trace: bool = True,
    steps: int = 1000,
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

    Returns
    -------
    model
        The chosen one.

    Examples
    --------
    >>> br.formula(br.step(br.lm("mpg ~ .", mtcars), trace=False))
    'mpg ~ wt + qsec + am'
    """
    current = as_model(model)
    check_positive("k", k, or_zero=True)
    check_count("steps", steps, least=0)
    search = _Search.of(current, scope, direction, k)
    submodels = current.submodels(search.wider)
    terms, announcement = current.prepared.design.terms, "Start"
    previous = math.inf
    for taken in range(steps + 1):
        aic = submodels.criterion(terms, k)
        if not math.isfinite(aic):
            raise BroomishError(
                f"step() needs a finite AIC, but this model's is {aic}. A quasi family has none, "
                "and nor has a perfect fit. Use drop1(test='F') or a smaller model."
            )
        if trace:
            formula = deparse(terms.formula, 60)
            print(f"{announcement}:  AIC={format_number(round(aic, 2))}\n{formula}\n")
        # A glm's candidates are scored approximately, so a step may turn out to be no gain.
        if taken == steps or aic >= previous + 1e-7:
            break
        following = search.best_move(submodels, terms, trace)
        if following is None:
            break
        terms, previous, announcement = following, aic, "\nStep"
        if current.cases.n_omitted:
            _require_same_rows(current, prepare_terms(current, terms))
        if submodels.needs_refit:
            current = refit_terms(current, terms)
            submodels, terms = current.submodels(search.wider), current.prepared.design.terms
    return current if terms is current.prepared.design.terms else refit_terms(current, terms)


@dataclass(frozen=True)
class _Search:
    wider: ModelData  # has the variables of every term that may be met
    lower: Terms | None
    upper: Terms | None  # None if no term may be added
    may_drop: bool
    k: float

    @classmethod
    def of(cls, model: FittedModel, scope: Any, direction: str | None, k: float) -> _Search:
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
        return cls(wider, lower, upper, direction != "forward", k)

    def best_move(self, submodels: Submodels, terms: Terms, trace: bool) -> Terms | None:
        """The terms after the best single change, or None if no change helps."""
        moves: list[tuple[Terms, int, str]] = []
        comparisons: list[TermComparisons] = []
        if self.may_drop and (tried := single_terms.droppable(terms, self.lower)):
            comparisons.append(single_terms.deletions(submodels, terms, tried))
            whole, *fits = comparisons[0].fits
            if idle := [i for i, fit in zip(tried, fits) if fit.rank == whole.rank]:
                return with_terms(terms, terms, idle[-1:], "-")
            moves += [(terms, i, "-") for i in tried]
        if self.upper is not None and (tried := single_terms.addable(terms, self.upper)):
            comparisons.append(single_terms.additions(submodels, terms, self.upper, tried))
            moves += [(self.upper, i, "+") for i in tried]
        if not moves:
            return None

        first, *rest = (own.table("none", self.k).columns for own in comparisons)
        columns = {
            name: np.concatenate([column.values, *(table[name].values[1:] for table in rest)])
            for name, column in first.items()
        }
        # Equivalent terms tie, and then keep the formula's order whatever the rounding.
        ranking = np.argsort(np.round(columns["AIC"] - columns["AIC"][0], 9), kind="stable")
        order = [i for i in ranking if columns["Df"][i] != 0]
        if trace:
            labels = ["<none>", *(f"{sign} {source.labels[i]}" for source, i, sign in moves)]
            ordered = {k: Column.of(v[order], np.isnan(v[order])) for k, v in columns.items()}
            print(AnovaTable((), [labels[i] for i in order], ordered))
        if order[0] == 0:
            return None
        source, position, sign = moves[order[0] - 1]
        return with_terms(terms, source, [position], sign)


def _require_same_rows(model: FittedModel, other: ModelData) -> None:
    if not np.array_equal(other.frame.positions, model.prepared.frame.positions):
        changed = set(model.prepared.frame.evaluated) ^ set(other.frame.evaluated)
        raise BroomishError(
            f"The number of rows in use would change from {len(model.prepared.frame)} to "
            f"{len(other.frame)} with {listing(sorted(changed))}, so the AICs are not comparable. "
            "Drop the rows with missing values first, with dropna()."
        )
