"""New responses drawn from a fitted model."""

from __future__ import annotations

from typing import Any

import pandas as pd

from broomish.base.model import as_model
from broomish.core import limits
from broomish.core.checks import public
from broomish.probability.stream import Stream, drawing
from broomish.resampling.replicates import check_reps


@public
def simulate(model: Any, nsim: int = 1, seed: int | None = None) -> pd.DataFrame:
    """Draw responses from the fitted distribution. R: ``simulate``.

    Parameters
    ----------
    model : model
        From `lm`, or a gaussian, Poisson or binomial `glm`.
    nsim : int
        The number of columns.
    seed : int, optional
        As `set_seed`, for these draws alone.

    Examples
    --------
    >>> br.simulate(br.lm("mpg ~ wt", mtcars), seed=1).head(2).round(3)
                    sim_1
    Mazda RX4      21.375
    Mazda RX4 Wag  22.479
    """
    fit = as_model(model)
    check_reps("nsim", nsim)
    limits.HELD.check(nsim * len(fit.cases), "The table of simulations")
    with drawing() as stream:
        own = stream if seed is None else Stream(seed)
        columns = {f"sim_{j + 1}": fit.simulated(own) for j in range(nsim)}
    return pd.DataFrame(columns, fit.cases.labels(fit.cases.rows).view())
