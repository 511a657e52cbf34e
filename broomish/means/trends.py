"""`emtrends`: averages of a model's slopes over a reference grid."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse, special

from broomish.base.means import Predictors
from broomish.base.model import as_model
from broomish.core.checks import check_positive, public
from broomish.core.errors import BroomishError
from broomish.formula.language.evaluate import evaluate
from broomish.formula.language.parser import parse
from broomish.formula.language.scope import Environment, Scope
from broomish.formula.language.syntax import Name, Node
from broomish.formula.newdata import PredictionGrid
from broomish.inference.covariance import covariance_matrix
from broomish.inputs.vector import Vector
from broomish.means.averaging import Averager
from broomish.means.families import DEGREES
from broomish.means.functions import LinearFunctions
from broomish.means.grid import ReferenceGrid, require_known


@public
def emtrends(
    model: Any,
    specs: str | Sequence[str] | None = None,
    var: str | None = None,
    *,
    delta_var: float | None = None,
    max_degree: int = 1,
    at: Any = None,
    weights: str = "equal",
    cov_reduce: Any = True,
    vcov: Any = None,
    **options: Any,
) -> Any:
    """The slopes of the linear predictor, averaged as `emmeans` averages. R: ``emtrends``.

    Parameters
    ----------
    model, specs, at, weights, cov_reduce, vcov, **options
        As for `emmeans`. Without `specs`, the slope is given at every point of the grid.
    var : str
        A covariate, or an expression of one such as ``"log(x)"``, to take the slope against.
    delta_var : float, optional
        The step over which the slope is measured. A thousandth of the covariate's range by default.
    max_degree : int
        Up to 5. Past 1, each `degree` has its coefficient in the curve's Taylor series.

    Examples
    --------
    >>> slopes = br.emtrends(br.lm("mpg ~ factor(am) * wt", mtcars), "am", var="wt")
    >>> br.tidy(slopes)["wt.trend"].round(3).tolist()
    [-3.786, -9.084]
    """
    fit = as_model(model)
    basis = fit.mean_basis(None if vcov is None else covariance_matrix(fit, vcov))
    grid, expression = ReferenceGrid.of(fit.predictors, at, cov_reduce), parse(var or "NULL")
    name = _covariate(expression, grid.predictors)
    step = np.ptp(grid.predictors.values[name].values) / 1000 if delta_var is None else delta_var
    check_positive("delta_var", step)
    if max_degree != 1:
        if not (1 < max_degree <= 5 and isinstance(expression, Name)) or "degree" in grid.levels:
            raise BroomishError(
                "max_degree must be from 1 to 5. Past 1, var must be a plain name, and no "
                "predictor may be called degree."
            )
        degrees = Vector(np.arange(max_degree), "factor", DEGREES[:max_degree])
        grid = replace(grid, levels={**grid.levels, "degree": degrees})

    def moved(columns: dict[str, Vector], steps: int) -> dict[str, Vector]:
        return {**columns, name: replace(columns[name], values=columns[name].values + steps * step)}

    def slopes(averaging: Any) -> LinearFunctions:
        columns = grid.columns(np.arange(n := averaging.shape[1]))
        before, after = (
            evaluate(
                expression, Scope(PredictionGrid(moved(columns, j), n), Environment({}))
            ).values
            for j in (0, 1)
        )
        if before.shape != (n,) or not (np.isfinite(after - before) & (after != before)).all():
            raise BroomishError(f"var={var!r} does not change smoothly with {name} on the grid.")
        degree = 1 + grid.places["degree"] if max_degree > 1 else np.ones(n, dtype=int)
        sizes = special.factorial(degree) * (after - before) ** degree
        terms = []
        for j in range(max_degree + 1):  # each difference takes the middle ones of these points
            place = j - (max_degree - degree) // 2
            weights = special.comb(degree, place) * (-1.0) ** (degree - place) / sizes
            change = partial(moved, steps=j - max_degree // 2)
            rows = grid.model_rows(sparse.csc_array(averaging * weights), change)
            terms.append(LinearFunctions.of(basis, *rows))
        return functools.reduce(operator.add, terms)

    if specs is None:
        specs, options = list(grid.levels), {"infer": False, **options}
    shown = [*grid.predictors.classes, *["degree"] * (max_degree > 1)]
    averager = Averager("emtrends", fit, grid, weights, slopes, f"{var}.trend", None, shown)
    return averager.of(specs, options)


def _covariate(expression: Node, predictors: Predictors) -> str:
    require_known(names := list(dict.fromkeys(expression.names())), predictors.values, "var")
    if len(names) != 1 or names[0] in predictors.factors or predictors.values[names[0]].labels:
        raise BroomishError("var must name one numeric covariate. For a factor use emmeans().")
    return names[0]
