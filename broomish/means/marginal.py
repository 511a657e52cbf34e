"""`emmeans`: averages of a model's predictions over a reference grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from broomish.base.model import as_model
from broomish.core.checks import check_finite, public
from broomish.core.errors import BroomishError, shown
from broomish.inference.covariance import covariance_matrix
from broomish.means.averaging import Averager
from broomish.means.estimates import Estimates
from broomish.means.functions import LinearFunctions
from broomish.means.grid import ReferenceGrid
from broomish.means.scales import Scale


@public
def emmeans(
    model: Any,
    specs: str | Sequence[str],
    *,
    at: Any = None,
    weights: str = "equal",
    cov_reduce: Any = True,
    offset: float | None = None,
    vcov: Any = None,
    **options: Any,
) -> Any:
    """Estimated marginal means: predictions averaged over the other factors. R: ``emmeans``.

    Parameters
    ----------
    model : model
    specs : str or list of str
        The predictors to give means for: ``"a"``, ``"~ a * b"``, or ``"~ a | b"`` for a table
        within each level of b. ``"pairwise ~ a"`` also gives the contrasts.
    at : dict, optional
        Values for covariates, which are otherwise held at their means, or levels for factors.
    weights : {"equal", "proportional", "outer", "cells", "flat"}
        How the levels that are averaged over count.
    cov_reduce : function, False or str, optional
        What to hold each covariate at, in place of its mean. False keeps every value, and
        ``"x ~ a"`` takes what the other predictors predict for x.
    offset : float, optional
        In place of the model's offset. With 0, a Poisson model gives rates.
    vcov : str, matrix or function, optional
        Another covariance of the coefficients.
    **options
        As `summary` of the result takes: ``type="response"`` to undo a link or a transformed
        response, ``by``, ``level``, ``adjust``, ``infer``, ``null``, ``side``, ``delta``, ``df``.

    Returns
    -------
    Estimates
        For `pairs`, `contrast`, `summary`, `confint` and `tidy`. A cell that the data cannot
        estimate prints as nonEst.

    Examples
    --------
    >>> br.emmeans(br.lm("mpg ~ factor(cyl) + wt", mtcars), "cyl")
     cyl emmean    SE df lower.CL upper.CL
       4   23.7 1.040 28     21.5     25.8
       6   19.4 0.969 28     17.4     21.4
       8   17.6 0.903 28     15.8     19.5
    <BLANKLINE>
    Confidence level used: 0.95
    """
    fit = as_model(model)
    basis = fit.mean_basis(None if vcov is None else covariance_matrix(fit, vcov))
    grid = ReferenceGrid.of(fit.predictors, at, cov_reduce)
    check_finite("offset", offset or 0)
    if (classes := list(grid.predictors.classes)) and offset is not None:
        raise BroomishError("offset= is not supported for probabilities of classes. Use at=.")

    def means(averaging: Any) -> LinearFunctions:
        rows, offsets = grid.model_rows(averaging)
        return LinearFunctions.of(basis, rows, offsets if offset is None else offsets * 0 + offset)

    scale = Scale.of(grid.predictors.response, basis.link)
    name = "prob" if classes else "emmean"
    return Averager("emmeans", fit, grid, weights, means, name, scale, classes).of(specs, options)


@public
def regrid(x: Any) -> Estimates:
    """Put means on the response's scale, so that their contrasts are too. R: ``regrid``.

    Examples
    --------
    >>> means = br.emmeans(br.glm("am ~ factor(vs)", "binomial", mtcars), "vs")
    >>> br.tidy(br.pairs(br.regrid(means)))["estimate"].round(3).tolist()
    [-0.167]
    """
    if not isinstance(x, Estimates):
        raise BroomishError(f"regrid() needs the result of emmeans(), not {shown(x)}.")
    if x.scale is None:
        return x
    functions = x.functions.mapped(*x.scale.back(x.functions.values))
    return replace(x, functions=functions, name=x.scale.mean_name, scale=None)
