"""Analysis of variance with ``Error()``: a separate fit within each stratum of the errors.

One QR factor of the error terms followed by the treatments holds them all. Its rows that belong to
an error term are the data's coordinates in that term's stratum, and the remaining rows are those
within the smallest units.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall
from broomish.base.data import ModelData
from broomish.base.formula_model import FormulaModel
from broomish.base.linear import less_offset
from broomish.base.means import MeanBasis, VariancePart
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, Unsupported, listing
from broomish.core.verbs import Pipeable
from broomish.formula.build import build_frame
from broomish.formula.design import (
    INTERCEPT,
    Design,
    check_contrasts,
    learn_design,
    read_predictors,
)
from broomish.formula.frame import numeric_response
from broomish.formula.language.scope import Environment, Scope
from broomish.formula.language.syntax import Call, Chain, Formula, Keyword, Node, Number, Parens
from broomish.formula.matrix import ModelMatrix
from broomish.formula.terms import Terms, expand
from broomish.linalg.matrix import Dense
from broomish.linalg.qr import DEFAULT_TOL, QRFactor, factorize
from broomish.models.lm.stratum import AovSummary, Stratum
from broomish.text.numerals import format_number


@dataclass(frozen=True, eq=False, repr=False)
class StrataSummary(Pipeable, Mapping[str, AovSummary]):
    """A table for each stratum, as ``s["Within"]``."""

    tables: Mapping[str, AovSummary]

    def __getitem__(self, stratum: str) -> AovSummary:
        return self.tables[stratum.removeprefix("Error: ")]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)

    def __repr__(self) -> str:
        return "\n".join(f"\nError: {name}\n{table}" for name, table in self.tables.items())


@dataclass(frozen=True, eq=False, repr=False)
class StratifiedModel(FormulaModel):
    """The result of `aov` with ``Error()``."""

    grand_mean: float
    _strata: Mapping[str, Stratum]
    _pooled: QRFactor  # of the treatments alone, over all the strata

    @property
    def kind(self) -> str:
        return "aov() with Error()"

    def __getitem__(self, stratum: str) -> NoReturn:
        raise BroomishError(
            "A stratum is not a model of its own. For the residuals within units, fit aov() with "
            "the units as ordinary terms, or use lmer(). tidy() has each stratum's tests."
        )

    def lacks(self, what: str) -> Unsupported:
        refusal = super().lacks(what)
        return Unsupported(f"{refusal.args[0]} Use summary(), tidy() or emmeans().")

    @property
    def nobs(self) -> int:
        return len(self.cases)

    @property
    def coefficients(self) -> pd.Series:
        """By stratum and name."""
        values = {(INTERCEPT, INTERCEPT): self.grand_mean}
        for name, stratum in self._strata.items():
            estimates, names = stratum.factor.solve(), stratum.design.names
            values |= {(name, names[j]): estimates[j] for j in stratum.factor.kept}
        return pd.Series(values)

    def printout(self, call: str) -> str:
        text = f"\nCall:\n{call}\n\nGrand Mean: {format_number(self.grand_mean)}\n"
        for number, (name, stratum) in enumerate(self._strata.items(), 1):
            text += f"\nStratum {number}: {name}\n\n{stratum.text()}"
        return text.removesuffix("\n")

    def variance_summary(self) -> StrataSummary:
        return StrataSummary({name: own.summary() for name, own in self._strata.items()})

    def tidy_table(self) -> pd.DataFrame:
        tables = {name: pd.DataFrame(own.tidy_columns()) for name, own in self._strata.items()}
        return pd.concat(tables, names=["stratum"]).reset_index(0).reset_index(drop=True)

    def mean_basis(self, covariance: Array | None = None) -> MeanBasis:
        """Least squares, whose errors have each stratum's mean square within that stratum."""
        pooled, strata = self._pooled, list(self._strata.values())
        if covariance is not None:
            raise self.lacks("other covariance than its own")
        is_split = 1 + sum(own.factor.rank for own in strata) > pooled.rank
        if is_split or any(
            not own.df_residual for own in strata if own.has_terms or own is strata[0]
        ):
            raise BroomishError(
                "Marginal means under Error() need a balanced design, in which each effect lies "
                "in one stratum that has residuals. Check for missing rows, or fit a mixed model."
            )
        inverse, parts = pooled.whitening.T @ pooled.whitening, []
        for own in filter(lambda own: own.df_residual, strata):
            rows = own.factor.upper[own.factor.kept, :-1]
            if own is strata[0]:  # the grand mean varies as the largest units do
                rows = np.vstack([pooled.upper[:1, :-1], rows])
            parts.append(VariancePart(own.mean_square**0.5 * inverse @ rows.T, own.df_residual))
        return MeanBasis(pooled.solve(), parts, pooled.null_directions())


def error_term(terms: Terms) -> Call | None:
    """The formula's ``Error()``, which must be added once, at the top level."""
    calls = [n for n in terms.formula.walk() if isinstance(n, Call) and n.function == "Error"]
    if calls and (
        calls[1:] or len(calls[0].children) != 1 or calls[0] not in _added(terms.formula)
    ):
        raise calls[-1].span.error(
            "Add just one Error() to the other terms, as in y ~ a * b + Error(subject/b)."
        )
    return calls[0] if calls else None


def _added(formula: Formula) -> list[Node]:
    right = formula.right
    if isinstance(right, Chain) and set(right.operators) <= {"+", "-"}:
        return [node for node, sign in zip(right.operands, ("+", *right.operators)) if sign == "+"]
    return [right]


def fit_strata(call: ModelCall, env: Any) -> StratifiedModel:
    prepared, errors = _prepare(call, env)
    frame, design = prepared.frame, prepared.design
    y = less_offset(numeric_response(frame, "aov()"), frame.offset)
    width = len(errors.names)
    limits.WIDTH.check(width + len(design.names), "The model matrix, with the columns of Error(),")
    both = replace(prepared.matrix, blocks=[*errors.blocks, *design.blocks])
    whole = factorize(both, y)
    coordinates, kept = whole.upper[:, width:], whole.kept[whole.kept < width]

    def factor_of(rows: Array) -> QRFactor:
        x = coordinates[rows, :-1].T
        is_present = np.linalg.norm(x, axis=1) > DEFAULT_TOL * whole.norms[width:]
        return factorize(Dense(x * is_present[:, None]), coordinates[rows, -1])

    spaces = {
        label: (rows := kept[errors.assign[kept] == j], len(rows))
        for j, label in enumerate(errors.terms.labels, 1)
    }
    spaces["Within"] = np.arange(width, len(coordinates)), len(y) - len(kept)
    strata = {}
    for name, (rows, dimension) in spaces.items():
        if dimension:
            factor = factor_of(rows)
            strata[name] = Stratum(design, factor, dimension - factor.rank, is_partial=True)
    return StratifiedModel(
        prepared, float(y.mean()), strata, factor_of(np.arange(len(coordinates)))
    )


def _prepare(call: ModelCall, env: Any) -> tuple[ModelData, Design]:
    """The treatments' data and the design of the errors, on the rows that are complete in both."""
    formula, error = call.terms().formula, error_term(call.terms())
    assert error is not None
    right = formula.right
    if isinstance(right, Chain):
        right = replace(
            right, operands=tuple(Keyword("NULL") if n == error else n for n in right.operands)
        )
    treatments = expand(Formula(formula.left, Number(1) if right == error else right))
    errors = expand(Formula(formula.left, error.children[0]))
    if not (treatments.has_intercept and errors.has_intercept):
        raise BroomishError("Error() is not supported without an intercept. Remove the 0 or - 1.")
    both = Chain((treatments.formula.right, Parens(errors.formula.right)), ("+",))
    scope = Scope(call.table, Environment.of(env))
    frame = build_frame(expand(Formula(formula.left, both)), scope, call.rows)
    predictors = read_predictors(frame)
    units = [errors.variables[i].label for i in errors.predictors]
    if numeric := [label for label in units if not predictors[label].is_coded]:
        raise BroomishError(
            f"Error() needs factors, but {listing(numeric)} is numeric, which would give wrong "
            f"tests. Write factor({numeric[0]})."
        )
    check_contrasts(call.contrasts, predictors)
    design = learn_design(replace(treatments, formula=formula), predictors, call.contrasts)
    matrix = ModelMatrix(design.blocks, predictors, len(frame))
    return ModelData(call, frame, design, matrix), learn_design(errors, predictors, {})
