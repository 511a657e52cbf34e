"""The case bootstrap."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from broomish import limits
from broomish.checks import public
from broomish.errors import BroomishError, warn
from broomish.formula.matrix import Dense
from broomish.generics import Pipeable
from broomish.inference.resampling import batches, seeded_generator
from broomish.models.glm import GeneralizedModel
from broomish.models.least_squares import Solution, drop_aliased, reduce, solve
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
    >>> table = br.tidy(br.bootstrap(br.lm("mpg ~ wt", mtcars), seed=1))
    >>> table[["term", "conf.low", "conf.high"]].tail(1).round()
      term  conf.low  conf.high
    1   wt      -7.0       -4.0
    """
    fit = as_model(model, "bootstrap")
    generator, refit, kept = seeded_generator(reps, seed), _refitter(fit), fit.solution.system.kept
    cases = np.arange(len(fit.observed))[fit.carrying_weight]
    limits.HELD.check(reps * len(fit.design.names), "The table of replicates")
    draws = np.full((reps, len(fit.design.names)), np.nan)
    for batch in batches(reps, len(cases)):
        samples = cases[generator.integers(len(cases), size=(len(batch), len(cases)))]
        for rep, solution in zip(batch, refit(samples)):
            draws[rep, kept] = _estimable(solution)
    if incomplete := int(np.isnan(draws[:, kept]).any(axis=1).sum()):
        warn(
            f"{incomplete} of {reps} resamples could not estimate every coefficient, as when a "
            "rare level is not drawn. Those values are left out."
        )
    return Bootstrap(fit, draws)


def _refitter(model: Model) -> Callable[[Array], Sequence[Solution | None]]:
    """A function that fits the model's kept columns to each of several samples of its rows."""
    kept, settings = model.solution.system.kept, model.request.settings
    start = settings.get("start")
    x = model.kept_columns(weighted=not isinstance(model, GeneralizedModel))
    y = weigh(less_offset(model.observed, model.frame), model.prior)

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
                scored = scoring.fit(columns, None if start is None else np.array(start)[kept])
                return scored.solution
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
