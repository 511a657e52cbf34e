"""A permutation test of one term."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.htest import HypothesisTest
from broomish.base.model import as_model
from broomish.core.arrays import Array, weigh
from broomish.core.checks import public
from broomish.core.errors import BroomishError, listing, suggestion
from broomish.core.verbs import Pipeable
from broomish.formula.design import Design
from broomish.linalg.matrix import Dense
from broomish.linalg.qr import factorize, reduce
from broomish.resampling.replicates import batches, seeded_generator


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest(Pipeable):
    """The result of `permutation_test`. The statistic is t for one column, and F for more."""

    term: str
    df: int
    estimate: float
    statistic: float
    draws: Array

    @property
    def replicates(self) -> pd.Series:
        return pd.Series(self.draws, name="statistic", copy=True)

    @property
    def p_value(self) -> float:
        """The observed order counts as one of the permutations, so this is never 0."""
        as_extreme = np.abs(self.draws) >= abs(self.statistic) * (1 - 1e-10) - 1e-12
        return (1 + int(as_extreme.sum())) / (1 + len(self.draws))

    def __repr__(self) -> str:
        name, reps = "t" if self.df == 1 else "F", {"permutations": len(self.draws)}
        values = self.statistic, self.p_value
        return repr(HypothesisTest("Permutation test", self.term, name, *values, reps))


@public
def permutation_test(model: Any, term: str, reps: int = 1000, seed: Any = None) -> PermutationTest:
    """Test one term by shuffling. R: infer's ``hypothesize`` and ``generate(type = "permute")``.

    What is shuffled is the residuals of the model without the term (Freedman and Lane, 1983).
    With no other terms, that is the same as shuffling the response.

    Parameters
    ----------
    model : model
        From `lm`.
    term : str
        A term's label, or one coefficient's name.
    reps, seed
        As for `bootstrap`.

    Returns
    -------
    PermutationTest
        `tidy` gives the two-sided p-value, and `plot` the null distribution.

    Examples
    --------
    >>> br.permutation_test(br.lm("mpg ~ wt + qsec", mtcars), "wt", reps=999, seed=1).p_value
    0.001
    """
    fit, design = as_model(model).least_squares, as_model(model).prepared.design
    generator, rows = seeded_generator(reps, seed), fit.carrying_weight
    tested = _columns_of(term, design, fit.factor.kept)
    if fit.deviance == 0:
        raise BroomishError("A perfect fit has no residuals to shuffle. Fit fewer terms.")
    others = np.setdiff1d(fit.factor.kept, tested)
    x = weigh(fit.matrix.dense().columns, fit.prior_weights)[np.append(others, tested)][:, rows]
    y = weigh(fit.less_offset, fit.prior_weights)[rows]
    null = Dense(x[: len(others)])
    residuals = y - null.times(factorize(null, y, tol=0).solve())

    @np.errstate(divide="ignore")
    def statistics(responses: Array) -> Array:
        # The tested columns come last, so their effects are what they add to the others.
        factor, rank = reduce(Dense(x), responses), fit.rank
        effects = factor[len(others) : rank, rank:]
        variance = (factor[rank:, rank:] ** 2).sum(axis=0) / fit.df_residual
        if len(tested) == 1:
            return np.asarray(effects[0] * np.sign(factor[rank - 1, rank - 1]) / np.sqrt(variance))
        return np.asarray((effects**2).mean(axis=0) / variance)

    draws = [
        statistics(generator.permuted(np.tile(residuals, (len(batch), 1)), axis=1))
        for batch in batches(reps, len(y))
    ]
    estimate = float(fit.estimates[tested[0]]) if len(tested) == 1 else np.nan
    observed = float(statistics(residuals)[0])
    return PermutationTest(term, len(tested), estimate, observed, np.concatenate(draws))


def _columns_of(term: str, design: Design, kept: Array) -> Array:
    names = design.names[design.terms.has_intercept :]
    if term in design.terms.labels:
        columns = np.flatnonzero(design.assign == design.terms.labels.index(term) + 1)
    elif term in names:
        columns = np.array([design.names.index(term)])
    else:
        raise BroomishError(
            f"{term!r} is not a term that can be shuffled.{suggestion(str(term), names)} "
            f"Choose from {listing(design.terms.labels, 12)}."
        )
    columns = np.intersect1d(columns, kept)
    if len(columns) == 0:
        raise BroomishError(f"{term!r} is aliased, so it has nothing to test. Leave it out.")
    return columns
