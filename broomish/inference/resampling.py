"""Simulation-based inference: the case bootstrap and a permutation test."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from broomish import limits
from broomish.errors import BroomishError, check_count, listing, public, suggestion, warn
from broomish.formula.matrix import Dense
from broomish.generics import Pipeable
from broomish.models.glm import GeneralizedModel
from broomish.models.least_squares import Solution, drop_aliased, least_squares, reduce, solve
from broomish.models.lm import LinearModel
from broomish.models.model import Model, as_model, less_offset, weigh
from broomish.models.outcome import Outcome
from broomish.models.rlm import reweight
from broomish.numerals import Array


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Pipeable):
    """The result of `bootstrap`."""

    model: Model
    draws: Array

    @property
    def replicates(self) -> pd.DataFrame:
        """A row of coefficients for each resample."""
        return pd.DataFrame(self.draws, columns=self.model.design.names, copy=True)

    @property
    def std_errors(self) -> Array:
        return np.asarray(self.replicates.std())

    @property
    def biases(self) -> Array:
        return np.asarray(self.replicates.mean() - self.model.estimates)

    def interval(self, level: float) -> tuple[Array, Array]:
        """The percentile interval."""
        low, high = self.replicates.quantile([(1 - level) / 2, (1 + level) / 2]).to_numpy()
        return low, high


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


@public
def bootstrap(model: Any, reps: int = 1000, seed: Any = None) -> Bootstrap:
    """Refit a model to rows drawn with replacement. R: ``car::Boot(method = "case")``.

    Transforms such as ``poly`` stay as the model learned them, so that each coefficient keeps
    its meaning.

    Parameters
    ----------
    model : model
    reps : int
        The number of resamples.
    seed : int or numpy.random.Generator, optional

    Returns
    -------
    Bootstrap
        `tidy` gives percentile intervals, and `plot` the distributions.

    Examples
    --------
    >>> br.tidy(br.bootstrap(br.lm("mpg ~ wt", mtcars), seed=1)).iloc[1, -2:].astype(float).round()
    conf.low    -7.0
    conf.high   -4.0
    Name: 1, dtype: float64
    """
    fit = as_model(model, "bootstrap")
    generator, refit, kept = _generator(reps, seed), _refitter(fit), fit.solution.system.kept
    cases = np.arange(len(fit.observed))[fit.carrying_weight]
    draws = np.full((reps, len(fit.design.names)), np.nan)
    for batch in _batches(reps, len(cases)):
        samples = cases[generator.integers(len(cases), size=(len(batch), len(cases)))]
        for rep, solution in zip(batch, refit(samples)):
            draws[rep, kept] = _estimable(solution)
    if incomplete := int(np.isnan(draws[:, kept]).any(axis=1).sum()):
        warn(
            f"{incomplete} of {reps} resamples could not estimate every coefficient, as when a "
            "rare level is not drawn or a fit does not converge. Those values are left out."
        )
    return Bootstrap(fit, draws)


def _refitter(model: Model) -> Callable[[Array], Sequence[Solution | None]]:
    """A function that fits the model's kept columns to each of several samples of its rows."""
    kept, settings = model.solution.system.kept, model.request.settings
    x = model.matrix.dense().columns[kept]
    if not isinstance(model, GeneralizedModel):
        x, y = weigh(x, model.prior), weigh(less_offset(model.observed, model.frame), model.prior)

    def refit_linear(samples: Array) -> list[Solution]:
        factors = (reduce(Dense(x.take(rows, axis=1)), y[rows]) for rows in samples)
        return solve([drop_aliased(factor, settings["tol"]) for factor in factors])

    def refit_reweighted(rows: Array) -> Solution | None:
        columns = Dense(x.take(rows, axis=1))
        try:
            if isinstance(model, GeneralizedModel):
                *outcome, offset = (
                    None if values is None else values[rows]
                    for values in (*model.scoring.outcome, model.scoring.offset)
                )
                scoring = replace(model.scoring, outcome=Outcome._make(outcome), offset=offset)
                scored = scoring.fit(columns, start=model.solution.coefficients[kept])
                return scored.solution if scored.converged else None
            return reweight(columns, y[rows], model.design.names, settings).last
        except BroomishError:
            return None

    if isinstance(model, LinearModel):
        return refit_linear
    return lambda samples: list(map(refit_reweighted, samples))


def _estimable(solution: Solution | None) -> Array | float:
    """The coefficients, with NaN for all that a lost column gives another meaning."""
    if solution is None:
        return np.nan
    system = solution.system
    if system.rank == len(system.norms):
        return solution.coefficients
    shares = np.abs(system.null_directions()) * system.norms
    entangled = (shares > 1e-7 * shares.max(axis=1, keepdims=True)).any(axis=0)
    return np.where(entangled | (system.norms == 0), np.nan, solution.coefficients)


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
    fit = as_model(model, "permutation_test", LinearModel)
    generator, tested, rows = _generator(reps, seed), _columns_of(fit, term), fit.carrying_weight
    if fit.deviance == 0:
        raise BroomishError("A perfect fit has no residuals to shuffle. Fit fewer terms.")
    others = np.setdiff1d(fit.solution.system.kept, tested)
    x = weigh(fit.matrix.dense().columns, fit.prior)[np.append(others, tested)][:, rows]
    y = weigh(less_offset(fit.observed, fit.frame), fit.prior)[rows]
    null = Dense(x[: len(others)])
    residuals = y - null.times(least_squares(null, y, tol=0).coefficients)

    @np.errstate(divide="ignore")
    def statistics(responses: Array) -> Array:
        # The tested columns come last, so their effects are what they add to the others.
        factor, rank = reduce(Dense(x), responses), fit.rank
        effects = factor[len(others) : rank, rank:]
        variance = (factor[rank:, rank:] ** 2).sum(axis=0) / fit.residual_df
        if len(tested) == 1:
            return np.asarray(effects[0] * np.sign(factor[rank - 1, rank - 1]) / np.sqrt(variance))
        return np.asarray((effects**2).mean(axis=0) / variance)

    draws = [
        statistics(generator.permuted(np.tile(residuals, (len(batch), 1)), axis=1))
        for batch in _batches(reps, len(y))
    ]
    estimate = float(fit.estimates[tested[0]]) if len(tested) == 1 else np.nan
    observed = float(statistics(residuals)[0])
    return PermutationTest(term, len(tested), estimate, observed, np.concatenate(draws))


def _columns_of(model: Model, term: str) -> Array:
    design = model.design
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
    columns = np.intersect1d(columns, model.solution.system.kept)
    if len(columns) == 0:
        raise BroomishError(f"{term!r} is aliased, so it has nothing to test. Leave it out.")
    return columns


def _generator(reps: int, seed: Any) -> np.random.Generator:
    check_count("reps", reps)
    limits.REPS.check(reps, "reps")
    if not isinstance(seed, np.random.Generator | None):
        check_count("seed", seed, least=0)
    return np.random.default_rng(seed)


def _batches(reps: int, n_rows: int) -> Iterator[range]:
    """Runs of replicates small enough to hold at once, with a progress bar if they take long."""
    from tqdm import tqdm

    size = max(1, min(32, 2**21 // n_rows))
    with tqdm(total=reps, delay=2, leave=False, unit="fit") as bar:
        for start in range(0, reps, size):
            batch = range(start, min(start + size, reps))
            yield batch
            bar.update(len(batch))
