"""Effect plots: the data, the fitted curve or means, and their band, over one predictor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from broomish.base.model import as_model
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Array
from broomish.core.checks import check_level, public
from broomish.core.errors import listing
from broomish.formula.terms import Variable
from broomish.means.options import names_of
from broomish.plots.canvas import LINE, POINT, canvas, palette, require_colours
from broomish.plots.curves import Curve, Effect
from broomish.plots.marks import draw_points, jitter, on_axis
from broomish.plots.texts import add_legend, name_axes, name_levels, retitled


@public
def plot_fit(
    model: Any,
    interval: str = "confidence",
    level: float = 0.95,
    x: str | None = None,
    ax: Any = None,
    *,
    by: str | Sequence[str] | None = None,
    at: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """Draw the data with the fitted curve, or a factor's means. R: ``effects``, ``geom_smooth``.

    The other predictors are held as `emmeans` holds them: numbers at their means, and factors
    averaged over unless they have colours. The title says so. A `glm` is drawn on the response
    scale, and a model of classes as their probabilities.

    Parameters
    ----------
    model : model
    interval : {"confidence", "prediction", "none"}
        A model whose predictions have no standard errors has no band.
    level : float
        The band's level.
    x : str, optional
        The column to draw over, if the model has several.
    by : str or list of str, optional
        The predictors whose levels get a colour each. For a curve, by default every factor. For a
        factor, or past 20 colours, those that `x` interacts with. ``[]`` averages over all.
    at : dict, optional
        Values to hold predictors at, as for `emmeans`. Several values get a curve each.
    ax, main, xlab, ylab
        As for `plot`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> br.plot_fit(br.lm("mpg ~ poly(wt, 2) + factor(am)", mtcars)).axes[0].get_xlabel()
    'wt'
    """
    fit = as_model(model)
    check_level("level", level)
    is_classes = "probs" in fit.prediction_types
    options = PredictOptions.of(
        ["probs" if is_classes else "response"], None, interval, level, False
    )
    effect = Effect.of(fit, x, None if by is None else names_of(by), at)
    curves = list(effect.curves(options))
    series = [
        (curve, key) for curve in curves for key in curve.predicted if key not in ("lwr", "upr")
    ]
    require_colours(len(series), "The classes make")

    node = fit.prepared.design.terms.formula.left if fit.formula_text else fit.predictors.response
    response = Variable.of(node).name if node else ""
    (ax,), handles = canvas(1, ax), []
    colors = [LINE] if len(series) == 1 else list(map(palette, range(len(series))))
    shifts = (np.arange(len(series)) - (len(series) - 1) / 2) * 0.6 / len(series)
    if not is_classes:
        is_by_curve = len(series) == len(curves) > 1 and set(effect.by) <= set(effect.grid.codes)
        groups = [c.rows for c in curves] if is_by_curve else [np.arange(len(fit.observed))]
        for rows, color, shift in zip(
            groups, colors if is_by_curve else [POINT], shifts * is_by_curve
        ):
            _draw_data(ax, effect, rows, color, shift, 1 / len(groups))
    for (curve, key), color, shift in zip(series, colors, shifts):
        handles.append(
            _draw_means(ax, curve, key, color, shift)
            if effect.is_factor
            else _draw_curve(ax, curve, key, color)
        )
    if effect.is_factor:
        name_levels(ax, curves[0].x.strings(), range(1, len(curves[0].x) + 1))
    if len(series) > 1:
        names = [", ".join(filter(None, (c.name, key * (key != "fit")))) for c, key in series]
        add_legend(ax, handles, names, ", ".join([*effect.by, *[response] * is_classes]))
    y_name = "Probability of " * is_classes + response
    band = f"{100 * level:g}% {options.interval} {'intervals' if effect.is_factor else 'band'}"
    name_axes(ax, _title(effect, band * ("lwr" in curves[0].predicted)), effect.x, y_name)
    return retitled([ax], main, xlab, ylab)


def _title(effect: Effect, band: str) -> str:
    held = [
        f"{name} = {own.strings()[0] if own.is_coded or own.is_time else f'{own.values[0]:.4g}'}"
        for name, own in effect.held.items()
        if own.kind != "matrix"
    ]
    held = held if len(held) <= 4 else [f"{len(held)} other predictors held"]
    averaged = [f"averaged over {listing(effect.averaged, 3)}"] * bool(effect.averaged)
    return ", ".join(filter(None, [band, *held, *averaged]))


def _draw_data(
    ax: Any, effect: Effect, rows: Array, color: Any, shift: float, width: float
) -> None:
    y = effect.model.observed[rows]
    if not effect.is_factor:
        draw_points(ax, on_axis(ax, effect.grid.predictors.values[effect.x].take(rows)), y, color)
        return
    codes = effect.grid.codes[effect.x][rows]
    across = np.where(codes < 0, np.nan, codes + 1 + shift + width * jitter(len(rows)))
    draw_points(ax, across, y, color).set_alpha(0.3)


def _draw_curve(ax: Any, curve: Curve, key: str, color: Any) -> Any:
    across, predicted = on_axis(ax, curve.x), curve.predicted
    (line,) = ax.plot(across, predicted[key], color=color, linewidth=1.8)
    if "lwr" in predicted:
        ax.fill_between(
            across, predicted["lwr"], predicted["upr"], color=color, alpha=0.18, linewidth=0
        )
    return line


def _draw_means(ax: Any, curve: Curve, key: str, color: Any, shift: float) -> Any:
    across, predicted = np.arange(len(curve.x)) + 1 + shift, curve.predicted
    if "lwr" in predicted:
        ax.vlines(
            across, predicted["lwr"], predicted["upr"], color, linewidth=2, label="_intervals"
        )
    return ax.plot(across, predicted[key], "o:", color=color, linewidth=1, markersize=7)[0]
