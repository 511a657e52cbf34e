"""What dropping or adding each single term would do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from broomish.checks import check_positive, public
from broomish.errors import BroomishError, listing, warn
from broomish.formula.deparser import deparse
from broomish.formula.design import Design
from broomish.formula.parser import parse_formula
from broomish.formula.syntax import Chain, Formula
from broomish.formula.terms import DOT, Terms, update_formula
from broomish.inference.submodels import Fit, Submodels, term_blocks
from broomish.inference.tables import AnovaTable, after_blank, chi_squared_p, f_test, read_test
from broomish.models.glm import GeneralizedModel
from broomish.models.lm import LinearModel
from broomish.models.model import Model, as_model
from broomish.models.update import pose_terms, refit_rows


@public
def drop1(
    model: Any, scope: Any = None, test: str | bool | None = "none", k: float = 2
) -> AnovaTable:
    """Try the model without each of its terms. R: ``drop1``.

    Parameters
    ----------
    model : model
        From `lm` or `glm`.
    scope : str or list of str, optional
        A formula or the labels of the terms to try. By default, those inside no other term.
    test : {"none", "F", "Chisq", "LRT"}
    k : float
        The AIC's penalty for each parameter.

    Examples
    --------
    >>> br.drop1(br.lm("mpg ~ wt + hp", mtcars))["AIC"].round(2).to_dict()
    {'<none>': 63.84, 'wt': 88.43, 'hp': 73.22}
    """
    check_positive("k", k, or_zero=True)
    fit = as_model(model, "drop1", LinearModel, GeneralizedModel)
    terms = fit.design.terms
    tried = droppable(terms)
    if scope is not None:
        wanted = read_scope(terms, scope)
        require_within(wanted, terms, "The scope has terms that the model lacks")
        tried = [terms.identities.index(term) for term in wanted.identities]
    trials = deletions(Submodels(fit), fit, fit.design, tried)
    return trials.table(read_test(test, "none", fit), k)


@public
def add1(model: Any, scope: Any, test: str | bool | None = "none", k: float = 2) -> AnovaTable:
    """Try the model with each further term. R: ``add1``.

    Parameters
    ----------
    model : model
        From `lm` or `glm`.
    scope : str, list of str, or model
        The largest model, as in ``"~ . + hp + qsec"``. A term is tried only if its lower-order
        terms are in the model.
    test, k
        As for `drop1`.

    Examples
    --------
    >>> br.add1(br.lm("mpg ~ wt", mtcars), "~ . + hp")["AIC"].round(2).to_dict()
    {'<none>': 73.22, 'hp': 63.84}
    """
    check_positive("k", k, or_zero=True)
    fit = as_model(model, "add1", LinearModel, GeneralizedModel)
    terms = fit.design.terms
    upper = read_scope(terms, scope)
    tried = addable(terms, upper)
    if not tried:
        raise BroomishError("The scope has no term to add. Write it as '~ . + x1 + x2'.")
    wider = pose_terms(fit, with_terms(terms, upper, tried), same_rows=True)
    if len(wider.frame) < len(fit.frame):
        warn(f"Using the {len(wider.frame)} of {len(fit.frame)} rows that every new term has.")
        fit = refit_rows(fit, wider.frame.positions)
    trials = additions(Submodels(fit, wider), fit, terms, upper, tried)
    return trials.table(read_test(test, "none", fit), k)


@dataclass(frozen=True)
class Trials:
    """The fits without (`sign` -1) or with (+1) some terms, after the current fit.

    Of `model` only the rows matter if it is an `lm`; a `glm` must be the current one.
    """

    model: Model
    terms: Terms
    sign: int
    labels: Sequence[str]
    fits: Sequence[Fit]

    @np.errstate(all="ignore")
    def table(self, test: str, k: float) -> AnovaTable:
        model, (ranks, deviances) = self.model, map(np.array, zip(*self.fits))
        df = after_blank(self.sign * (ranks[1:] - ranks[0]))
        deviances = np.where(ranks == ranks[0], deviances[0], deviances)  # less rounding noise
        change = after_blank(self.sign * (deviances[0] - deviances[1:]))
        n = len(model.observed)
        misfit = n * np.log(deviances / n)  # -2 log L, up to a constant
        if isinstance(model, GeneralizedModel):
            if model.family.family != "gaussian":
                misfit = deviances / model.dispersion
            aic = model.aic + misfit - misfit[0] + k * ranks - 2 * ranks[0]
            columns = {"Df": df, "Deviance": deviances} | ({} if np.isnan(aic[0]) else {"AIC": aic})
            change = np.maximum(change, 0)
        else:
            columns = {"Df": df, "Sum of Sq": change, "RSS": deviances, "AIC": misfit + k * ranks}
        if test == "F":
            # Each pair is tested against the error of its larger model.
            larger = slice(None) if self.sign > 0 else 0
            error_df = model.nobs - ranks[larger]
            tests = f_test(np.maximum(change, 0), df, deviances[larger] / error_df, error_df)
            columns["F value"], columns["Pr(>F)"] = tests
        elif test == "Chisq":
            ratio = after_blank(np.maximum(self.sign * (misfit[0] - misfit[1:]), 0))
            if isinstance(model, GeneralizedModel):
                columns["LRT" if model.dispersion == 1 else "scaled dev."] = ratio
            columns["Pr(>Chi)"] = chi_squared_p(ratio, df)
        title = f"Single term {'additions' if self.sign > 0 else 'deletions'}"
        heading = (title, "\nModel:", deparse(self.terms.formula, 60))
        return AnovaTable(heading, ["<none>", *self.labels], columns)


def deletions(submodels: Submodels, model: Model, design: Design, tried: Sequence[int]) -> Trials:
    intercept, blocks = term_blocks(design)
    is_current = design is model.design
    fits = [Fit(model.rank, model.deviance) if is_current else submodels.fit(design.blocks)]
    fits += [submodels.fit(intercept + blocks[:i] + blocks[i + 1 :]) for i in tried]
    return Trials(model, design.terms, -1, [design.terms.labels[i] for i in tried], fits)


def additions(
    submodels: Submodels, model: Model, terms: Terms, upper: Terms, tried: Sequence[int]
) -> Trials:
    # As in R, the columns come from one design that has every new term.
    design = submodels.design(with_terms(terms, upper, tried))
    submodels.prepare(design.blocks)
    intercept, blocks = term_blocks(design)
    present, by_term = set(terms.identities), dict(zip(design.terms.identities, blocks))

    def fit(*new: frozenset[str]) -> Fit:
        chosen = [block for term, block in by_term.items() if term in present or term in new]
        return submodels.fit(intercept + chosen)

    fits = [fit(), *(fit(upper.identities[i]) for i in tried)]
    return Trials(model, terms, 1, [upper.labels[i] for i in tried], fits)


def droppable(terms: Terms, lower: Terms | None = None) -> list[int]:
    """The terms that lie inside no other, and that `lower` does not require."""
    own, required = terms.identities, lower.identities if lower else ()
    return [i for i, t in enumerate(own) if t not in required and not any(t < u for u in own)]


def addable(terms: Terms, upper: Terms) -> list[int]:
    """The terms of `upper` that are absent, and contain no other absent one."""
    present = set(terms.identities)
    absent = {i: term for i, term in enumerate(upper.identities) if term not in present}
    return [i for i, term in absent.items() if not any(other < term for other in absent.values())]


def with_terms(terms: Terms, source: Terms, chosen: Sequence[int], sign: str = "+") -> Terms:
    """`terms` with, or without, the `chosen` terms of `source`."""
    nodes = [source.term_node(source.terms[i]) for i in chosen]
    return update_formula(terms.formula, Formula(None, Chain((DOT, *nodes), (sign,) * len(nodes))))


def read_scope(terms: Terms, scope: Any) -> Terms:
    """A scope given as a formula, as term labels or as a model. A dot is the current model."""
    if isinstance(scope, Model):
        return update_formula(terms.formula, Formula(None, scope.design.terms.formula.right))
    if isinstance(scope, list | tuple):
        scope = " + ".join(map(str, scope))
    if isinstance(scope, str) and "~" not in scope:
        scope = f"~ {scope}"
    return update_formula(terms.formula, Formula(None, parse_formula(scope).right))


def require_within(inner: Terms, outer: Terms, problem: str) -> None:
    allowed = set(outer.identities)
    if extra := [label for label, t in zip(inner.labels, inner.identities) if t not in allowed]:
        raise BroomishError(f"{problem}: {listing(extra)}. Change the scope to agree with it.")
