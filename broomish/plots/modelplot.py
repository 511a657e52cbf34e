"""The coefficients of several models, with their intervals."""

from __future__ import annotations

from typing import Any

from broomish.comparison.side_by_side import named_models, side_by_side
from broomish.core.checks import public
from broomish.plots.canvas import GUIDE, POINT, canvas, palette
from broomish.plots.texts import add_legend, name_axes, retitled, wrapped

_LABEL_WIDTH = 32
_MOST_INCHES = 40


@public
def modelplot(
    models: Any,
    conf_level: float | None = 0.95,
    coef_map: Any = None,
    coef_omit: str | None = None,
    coef_rename: Any = None,
    vcov: Any = None,
    exponentiate: bool = False,
    *,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """Draw the coefficients of `modelsummary`, and return the Figure. R: ``modelplot``.

    ``conf_level=None`` leaves out the intervals.

    Examples
    --------
    >>> br.modelplot(br.lm("mpg ~ wt + hp", mtcars), coef_omit="Int").axes[0].get_xlabel()
    'Coefficient estimates and 95% confidence intervals'
    """
    named = named_models(models)
    rows = side_by_side(
        named,
        conf_level=conf_level,
        vcov=vcov,
        exponentiate=exponentiate,
        coef_map=coef_map,
        coef_omit=coef_omit,
        coef_rename=coef_rename,
    )
    places = {label: i for i, label in enumerate(rows["label"].unique())}
    ticks = [wrapped(label, _LABEL_WIDTH) for label in places]
    (axes,) = canvas(1, ax)
    if ax is None:
        row_inches = max(0.1 + 0.1 * len(named), *(0.25 + 0.17 * t.count("\n") for t in ticks))
        axes.figure.set_size_inches(8, min(max(1.2 + row_inches * len(ticks), 3), _MOST_INCHES))
    points = []
    for i, name in enumerate(named):
        own = rows[rows["model"] == name]
        heights = own["label"].map(places) + 0.7 * (i - (len(named) - 1) / 2) / len(named)
        color = palette(i) if len(named) > 1 else POINT
        axes.hlines(heights, own["conf.low"], own["conf.high"], color=color)
        points += axes.plot(own["estimate"], heights, "o", color=color, markersize=4)
    axes.axvline(int(exponentiate), color=GUIDE, linestyle=":", zorder=0)
    axes.set_yticks(range(len(ticks)), ticks)
    axes.set_ylim(len(ticks) - 0.5, -0.5)
    if len(named) > 1:
        add_legend(axes, points, list(named), "", beside=True)
    name = "Exponentiated estimates" if exponentiate else "Coefficient estimates"
    name += "" if conf_level is None else f" and {100 * conf_level:g}% confidence intervals"
    name_axes(axes, "", name, "")
    return retitled([axes], main, xlab, ylab)
