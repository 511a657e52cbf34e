"""Each term's share of the linear predictor, against its variable."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.base.model import FittedModel, as_model
from broomish.base.prediction import PredictOptions
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import positions_of, public
from broomish.core.errors import BroomishError, warn
from broomish.inputs.vector import Vector
from broomish.plots.canvas import FILL, GUIDE, LINE, canvas
from broomish.plots.marks import distinguishable, draw_points, jitter, on_axis
from broomish.plots.texts import name_axes, name_levels, retitled


class Share(NamedTuple):
    """One term, on each fitted row."""

    label: str
    x_name: str
    x: Vector
    y: Array
    se: Array

    @property
    def distinct(self) -> Array:
        """A row for each value of x, in increasing order."""
        return np.unique(self.x.values, return_index=True)[1]

    def table(self, with_errors: bool) -> pd.DataFrame:
        rows = self.distinct
        columns = {"x": self.x.take(rows).to_pandas(), "y": self.y[rows], "se": self.se[rows]}
        return pd.DataFrame(columns).iloc[:, : 2 + with_errors]


def term_shares(model: FittedModel, terms: Any) -> Iterator[Share]:
    effects, prepared = model.term_effects, model.prepared
    frame, all_terms = prepared.frame, prepared.design.terms
    wanted = (
        range(len(effects.labels)) if terms is None else positions_of(terms, effects.labels, "term")
    )
    if any(len(term) > 1 for term in all_terms.terms):
        warn("The model has interactions, which termplot() leaves out. To see them use plot_fit().")
    columns = frame.columns_read()
    for position in (j for j in wanted if len(all_terms.terms[j]) == 1):
        variable = all_terms.variables[all_terms.terms[position][0]]
        name, x = variable.name, frame.used[variable.name]
        read = list(frame.sources.read_by(variable.node))
        if len(read) == 1 and frame.blueprint.is_row_wise(variable.node):
            name, x = read[0], x if x.is_coded else columns[read[0]]
        if x.kind == "matrix":
            raise BroomishError(
                f"{variable.label} has no one variable to be drawn against. Choose other terms=."
            )
        x = x.as_factor().drop_unused() if x.is_coded or x.kind == "logical" else x
        own = effects.predict([position], PredictOptions("terms", se_fit=True))
        yield Share(effects.labels[position], name, x, own["fit"][:, 0], own["se.fit"][:, 0])


@public
def termplot(
    model: Any,
    *,
    partial_resid: bool = False,
    rug: bool = False,
    terms: Any = None,
    se: bool = False,
    plot: bool = True,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    ax: Any = None,
) -> Any:
    """Draw each term's effect against its variable, all on one scale. R: ``termplot``.

    Parameters
    ----------
    model : model
    partial_resid : bool
        Add the partial residuals.
    rug : bool
        Mark the data's values along the axis.
    terms : str, int or list, optional
        By label, or by position from 1.
    se : bool
        Add a band of two standard errors.
    plot : bool
        If False, return a frame of ``x``, ``y`` and any ``se`` for each variable.
    ax, main, xlab, ylab
        As for `plot`.

    Examples
    --------
    >>> br.termplot(br.lm("mpg ~ log(wt) + factor(am)", mtcars), plot=False)["am"].round(2)
       x     y
    0  0  0.51
    1  1 -0.74
    """
    fit = as_model(model)
    limits.PANELS.check(len(fit.term_effects.labels) * (plot and terms is None), "The figure")
    shares = list(term_shares(fit, terms))
    if not shares:
        raise BroomishError("There is no term of one variable to draw. Use plot_fit().")
    if not plot:
        names = [own.x_name for own in shares]
        return {
            own.label if names.count(own.x_name) > 1 else own.x_name: own.table(se)
            for own in shares
        }
    residuals = fit.residual_values("working") if partial_resid else None
    axes = canvas(len(shares), ax, scale=0.8)
    for own, share in zip(axes, shares):
        _draw_share(own, share, residuals, se, rug)
    ends = np.ravel([own.get_ylim() for own in axes])
    for own in axes:
        own.set_ylim(ends.min(), ends.max())
    return retitled(axes, main, xlab, ylab)


def _draw_share(ax: Any, share: Share, residuals: Array | None, se: bool, rug: bool) -> None:
    x = share.x.values + 1.0 if share.x.is_coded else on_axis(ax, share.x)
    if residuals is not None:
        draw_points(ax, x + jitter(len(x)) * share.x.is_coded, share.y + residuals)
    rows = share.distinct
    rows = rows[distinguishable(x[rows], share.y[rows])]
    across = x[rows]
    if rug and not share.x.is_coded:
        ax.plot(across, 0 * across, "|", color=GUIDE, transform=ax.get_xaxis_transform())
    y, margin = share.y[rows], 2 * share.se[rows]
    if share.x.is_coded:  # a separate step for each level
        name_levels(ax, share.x.labels, across)
        across, y, margin = (
            np.ravel(across[:, None] + [-0.4, 0.4, np.nan]),
            y.repeat(3),
            margin.repeat(3),
        )
    ax.plot(across, y, color=LINE, linewidth=1.8, label="_term")
    if se:
        ax.fill_between(
            across, y - margin, y + margin, color=FILL, alpha=0.4, linewidth=0, zorder=0
        )
    name_axes(ax, "", share.x_name, f"Partial for {share.label}")
