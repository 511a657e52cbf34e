"""What dropping or adding each single term would do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from broomish.base.anova_table import AnovaTable, Column
from broomish.base.model import as_model
from broomish.base.refit import prepare_terms, refit_rows
from broomish.base.submodels import Nested, Scoring, SubmodelFit, Submodels, without
from broomish.comparison.anova_types import containing
from broomish.core.checks import public
from broomish.core.errors import BroomishError, listing, warn
from broomish.core.verbs import Pipeable
from broomish.formula.language.deparser import deparse
from broomish.formula.language.parser import parse_formula
from broomish.formula.language.syntax import Chain, Formula
from broomish.formula.terms import DOT, Terms, update_formula
from broomish.text.numerals import format_number


@public
def drop1(
    model: Any, scope: Any = None, test: str | bool | None = "none", k: float = 2, scale: float = 0
) -> AnovaTable:
    """Try the model without each of its terms. R: ``drop1``.

    Parameters
    ----------
    model : model
        From `lm`, `glm` or `polr`.
    scope : str or list of str, optional
        A formula or the labels of the terms to try. By default, those inside no other term.
    test : {"none", "F", "Chisq", "LRT", "Rao"}
        Rao's score test is for a `glm`.
    k : float
        The AIC's penalty for each parameter.
    scale : float
        A dispersion to take as known. For an `lm` that gives Mallows' Cp in place of the AIC.

    Examples
    --------
    >>> br.drop1(br.lm("mpg ~ wt + hp", mtcars))["AIC"].round(2).to_dict()
    {'<none>': 63.84, 'wt': 88.43, 'hp': 73.22}
    """
    scoring = Scoring.of(test, k, scale)
    submodels = as_model(model).submodels()
    terms = submodels.prepared.design.terms
    tried = droppable(terms)
    if scope is not None:
        wanted = read_scope(terms, scope)
        require_within(wanted, terms, "The scope has terms that the model lacks")
        tried = [terms.identities.index(term) for term in wanted.identities]
    return deletions(submodels, terms, tried).table(scoring)


@public
def add1(
    model: Any, scope: Any, test: str | bool | None = "none", k: float = 2, scale: float = 0
) -> AnovaTable:
    """Try the model with each further term. R: ``add1``.

    Parameters
    ----------
    model : model
        From `lm`, `glm` or `polr`.
    scope : str, list of str, or model
        The largest model, as in ``"~ . + hp + qsec"``. A term is tried only if its lower-order
        terms are in the model.
    test, k, scale
        As for `drop1`.

    Examples
    --------
    >>> br.add1(br.lm("mpg ~ wt", mtcars), "~ . + hp")["AIC"].round(2).to_dict()
    {'<none>': 73.22, 'hp': 63.84}
    """
    scoring = Scoring.of(test, k, scale)
    fit = as_model(model)
    terms = fit.submodels().prepared.design.terms
    upper = read_scope(terms, scope)
    tried = addable(terms, upper)
    if not tried:
        raise BroomishError("The scope has no term to add. Write it as '~ . + x1 + x2'.")
    wider = prepare_terms(fit, with_terms(terms, upper, tried), same_rows=True)
    if len(wider.frame) < len(fit.cases):
        warn(f"Using the {len(wider.frame)} of {len(fit.cases)} rows that every new term has.")
        fit = refit_rows(fit, wider.frame.positions)
    return additions(fit.submodels(wider), terms, upper, tried).table(scoring)


@dataclass(frozen=True)
class TermComparisons:
    """The fits without (`sign` -1) or with (+1) each of some terms, after the current fit."""

    submodels: Submodels
    terms: Terms
    sign: int
    labels: Sequence[str]
    fits: Sequence[SubmodelFit]
    nested: Callable[[int], Nested]  # the columns that are compared for the term at a position

    @np.errstate(all="ignore")
    def table(self, scoring: Scoring) -> AnovaTable:
        ranks, deviances = map(np.array, zip(*self.fits))
        deviances = np.where(ranks == ranks[0], deviances[0], deviances)  # less rounding noise
        df = self.sign * (ranks[1:] - ranks[0])
        columns = {
            "Df": Column.of(df).after_blank(),
            **self.submodels.change_columns(ranks, deviances, self.sign, scoring),
        }
        if scoring.test == "Rao":
            pairs = map(self.nested, range(len(self.labels)))
            columns |= self.submodels.score_columns(pairs, df, scoring.scale)
        title = f"Single term {'additions' if self.sign > 0 else 'deletions'}"
        scale = [f"\nscale:  {format_number(scoring.scale)} \n"] if scoring.scale else []
        heading = (title, "\nModel:", deparse(self.terms.formula, 60), *scale)
        columns = {self.submodels.headings.get(name, name): own for name, own in columns.items()}
        return AnovaTable(heading, ["<none>", *self.labels], columns)


def deletions(submodels: Submodels, terms: Terms, tried: Sequence[int]) -> TermComparisons:
    is_own = terms is submodels.prepared.design.terms
    design = submodels.prepared.design if is_own else submodels.design(terms)
    blocks, omissions = design.blocks, [{terms.has_intercept + i} for i in tried]
    fits = [submodels.whole if is_own else submodels.fit(blocks)]
    fits += submodels.fits_without(blocks, omissions)

    def nested(i: int) -> Nested:
        return without(blocks, omissions[i]), blocks

    return TermComparisons(submodels, terms, -1, [terms.labels[i] for i in tried], fits, nested)


def additions(
    submodels: Submodels, terms: Terms, upper: Terms, tried: Sequence[int]
) -> TermComparisons:
    # As in R, the columns come from one design that has every new term.
    design = submodels.design(with_terms(terms, upper, tried))
    places = {term: i for i, term in enumerate(design.terms.identities, terms.has_intercept)}
    blocks, extras = design.blocks, [places[upper.identities[i]] for i in tried]
    larger, current = submodels.fits_with(blocks, extras), without(blocks, set(extras))

    def nested(i: int) -> Nested:
        return current, without(blocks, set(extras) - {extras[i]})

    fits = [submodels.fit(current), *larger]
    return TermComparisons(submodels, terms, 1, [upper.labels[i] for i in tried], fits, nested)


def droppable(terms: Terms, lower: Terms | None = None) -> list[int]:
    """The terms that lie inside no other, and that `lower` does not require."""
    own, required = terms.identities, set(lower.identities if lower else ())
    return [i for i, above in enumerate(containing(own)) if not above and own[i] not in required]


def addable(terms: Terms, upper: Terms) -> list[int]:
    """The terms of `upper` that are absent, and contain no other absent one."""
    present = set(terms.identities)
    absent = [i for i, term in enumerate(upper.identities) if term not in present]
    waiting = set[int]().union(*containing([upper.identities[i] for i in absent]))
    return [i for place, i in enumerate(absent) if place not in waiting]


def with_terms(terms: Terms, source: Terms, chosen: Sequence[int], sign: str = "+") -> Terms:
    """`terms` with, or without, the `chosen` terms of `source`."""
    nodes = [source.term_node(source.terms[i]) for i in chosen]
    return update_formula(terms.formula, Formula(None, Chain((DOT, *nodes), (sign,) * len(nodes))))


def read_scope(terms: Terms, scope: Any) -> Terms:
    """A scope given as a formula, as term labels or as a model. A dot is the current model."""
    if isinstance(scope, Pipeable):
        right = as_model(scope).prepared.design.terms.formula.right
        return update_formula(terms.formula, Formula(None, right))
    if isinstance(scope, list | tuple):
        scope = " + ".join(map(str, scope))
    if isinstance(scope, str) and "~" not in scope:
        scope = f"~ {scope}"
    return update_formula(terms.formula, Formula(None, parse_formula(scope).right))


def require_within(inner: Terms, outer: Terms, problem: str) -> None:
    allowed = set(outer.identities)
    if extra := [label for label, t in zip(inner.labels, inner.identities) if t not in allowed]:
        raise BroomishError(f"{problem}: {listing(extra)}. Change the scope to agree with it.")
