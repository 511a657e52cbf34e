"""The case bootstrap."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import FittedModel, as_model
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import public
from broomish.core.errors import BroomishError, warn
from broomish.core.verbs import Pipeable
from broomish.resampling.replicates import batches, seeded_generator
from broomish.text.tables import numeric_table


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Pipeable):
    """The result of `bootstrap`."""

    model: FittedModel
    draws: Array

    @property
    def replicates(self) -> pd.DataFrame:
        """A row of coefficients for each resample."""
        return pd.DataFrame(self.draws, columns=self.model.parameters.index(), copy=True)

    @property
    def std_errors(self) -> Array:
        return np.asarray(self.replicates.std())

    @property
    def biases(self) -> Array:
        return np.asarray(self.replicates.mean() - self.model.parameters.estimates)

    def interval(self, level: float) -> tuple[Array, Array]:
        """The percentile interval."""
        low, high = self.replicates.quantile([(1 - level) / 2, (1 + level) / 2]).to_numpy()
        return low, high

    def __repr__(self) -> str:
        parameters = self.model.parameters
        headings = ("Estimate", "Bias", "Std. Error", "2.5 %", "97.5 %")
        values = (parameters.estimates, self.biases, self.std_errors, *self.interval(0.95))
        table = numeric_table(parameters.labels, dict(zip(headings, values)), 4)
        return (
            f"Case bootstrap with {len(self.draws)} resamples and percentile intervals\n\n"
            f"Call:\n{self.model.prepared.call}\n\n{table}"
        )


@public
def bootstrap(model: Any, reps: int = 1000, seed: Any = None) -> Bootstrap:
    """Refit a model to rows drawn with replacement. R: ``car::Boot(method = "case")``.

    Transforms such as ``poly`` stay as the model learned them, so that each coefficient keeps
    its meaning. The weights of `polr` count cases, and it is those that are drawn.

    Parameters
    ----------
    model : model
    reps : int
        The number of resamples.
    seed : int or numpy.random.Generator, optional
        By default it follows from `set_seed`. For R's own resamples use `boot`.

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
    fit = as_model(model)
    generator, resampler = seeded_generator(reps, seed), fit.resampler()
    cases, estimates = resampler.cases, fit.parameters.estimates
    limits.HELD.check(reps * len(estimates), "The table of replicates")
    draws = np.full((reps, len(estimates)), np.nan)
    for batch in batches(reps, len(cases), 1024 if resampler.refit_stack else 32):
        samples = cases[generator.integers(len(cases), size=(len(batch), len(cases)))]
        own = draws[batch.start : batch.stop]
        own[:] = resampler.stacked(samples.ravel(), np.full(len(batch), len(cases)), len(estimates))
        for rep in np.flatnonzero(np.isnan(own).any(axis=1)):
            with contextlib.suppress(BroomishError):
                own[rep] = resampler.refit(samples[rep])
    if incomplete := int(np.isnan(draws[:, ~np.isnan(estimates)]).any(axis=1).sum()):
        warn(
            f"{incomplete} of {reps} resamples could not estimate every coefficient, as when a "
            "rare level is not drawn or the classes are separated. Those values are left out."
        )
    return Bootstrap(fit, draws)
