"""Draws car's regression plots."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from broomish.base.model import FittedModel, as_model
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Array
from broomish.core.checks import check_level, positions_of, public
from broomish.core.errors import BroomishError
from broomish.formula.design import INTERCEPT
from broomish.plots import partial
from broomish.plots.canvas import (
    GUIDE,
    LINE,
    POINT,
    canvas,
    draw_points,
    name_axes,
    name_levels,
    retitled,
)
from broomish.plots.labels import check_label_count, label_points
from broomish.plots.panels import Panels
from broomish.text.tables import anova_table, numeric_table


@public
def avPlots(
    model: Any,
    terms: Any = None,
    *,
    id_n: int = 2,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """Added-variable plots of the coefficients named in `terms`, or of all: car's ``avPlots``.

    Examples
    --------
    >>> len(br.avPlots(br.lm("mpg ~ wt + hp", mtcars)).axes)
    2
    """
    check_label_count("id_n", id_n)
    source = _panels(model)
    fit, names = source.fit, source.model.parameters.names
    columns = _coefficients(source.model, terms)
    response = (source.model.formula_text or "y").split("~")[0].strip()
    axes, marks = canvas(len(columns), ax), []
    for own, column in zip(axes, columns):
        x, y = map(source.shown, partial.added_variable(fit, column))
        slope = fit.coefficients[column]
        rows = np.union1d(*(partial.largest(abs(v), id_n) for v in (x - x.mean(), y - slope * x)))
        draw_points(own, x, y, always=rows.tolist())
        ends = np.array([x.min(), x.max()])
        own.plot(ends, slope * ends, color=LINE)
        name_axes(own, "", f"{names[column]} | others", f"{response} | others")
        marks.append((np.column_stack([x[rows], y[rows]]), source.labels[rows]))
    return _labelled(retitled(axes, main, xlab, ylab), axes, marks)


@public
def avPlot(
    model: Any,
    variable: str,
    *,
    id_n: int = 2,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """The added-variable plot of one coefficient: car's ``avPlot``.

    Examples
    --------
    >>> br.avPlot(br.lm("mpg ~ wt + hp", mtcars), "wt").axes[0].get_xlabel()
    'wt | others'
    """
    return avPlots(model, variable, id_n=id_n, ax=ax, main=main, xlab=xlab, ylab=ylab)


@public
def crPlots(
    model: Any,
    terms: Any = None,
    *,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """Component-plus-residual plots of the `terms` named, or of all: car's ``crPlots``.

    Examples
    --------
    >>> len(br.crPlots(br.lm("mpg ~ wt + hp", mtcars)).axes)
    2
    """
    source = _panels(model)
    fit, effects = source.fit, source.model.term_effects
    labels, variables = effects.labels, source.model.prepared.matrix.predictors
    if not labels or any(label not in variables for label in labels):
        raise BroomishError("The model needs predictors and no interactions. Use avPlots().")
    chosen = range(len(labels)) if terms is None else positions_of(terms, labels, "term")
    axes = canvas(len(chosen), ax)
    components = effects.predict(chosen, PredictOptions("terms"))["fit"].T
    for own, term, component in zip(axes, chosen, components):
        label = labels[term]
        x = _draw_against(own, source, label, component + fit.working_residuals, component)
        if x is not None:
            ends = [x.argmin(), x.argmax()]
            own.plot(x[ends], source.shown(component)[ends], "--", color=GUIDE)
        own.set_ylabel("Component + residual")
    return retitled(axes, main, xlab, ylab)


@public
def crPlot(
    model: Any,
    variable: str,
    *,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """The component-plus-residual plot of one term: car's ``crPlot``.

    Examples
    --------
    >>> br.crPlot(br.lm("mpg ~ wt + hp", mtcars), "wt").axes[0].get_xlabel()
    'wt'
    """
    return crPlots(model, variable, ax=ax, main=main, xlab=xlab, ylab=ylab)


@public
def residualPlots(
    model: Any,
    *,
    plot: bool = True,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """Pearson residuals by each predictor, with tests of curvature: car's ``residualPlots``.

    The tests are printed, and kept as the figure's ``table``. ``plot=False`` returns only them.

    Examples
    --------
    >>> br.residualPlots(br.lm("mpg ~ wt + hp", mtcars), plot=False)["Test stat"].round(2).tolist()
    [3.14, 2.5, 3.8]
    """
    source = _panels(model)
    fit, effects = source.model.least_squares, source.model.term_effects
    variables = source.model.prepared.matrix.predictors
    labels = [label for label in effects.labels if label in variables]
    numeric = {
        label: variables[label].values.astype(float)
        for label in labels
        if not variables[label].is_coded and variables[label].kind != "matrix"
    }
    table = partial.curvature_tests(fit, numeric)
    if not plot:
        return table
    axes = canvas(len(labels) + 1, ax)
    for own, label in zip(axes, labels):
        component = effects.predict([effects.labels.index(label)], PredictOptions("terms"))["fit"][
            :, 0
        ]
        _draw_against(own, source, label, fit.pearson_residuals, component)
    _draw_smoothed(axes[-1], source, "Fitted values", fit.linear, fit.pearson_residuals)
    for own in axes:
        own.axhline(0, color=GUIDE, linestyle=":")
        own.set_ylabel("Pearson residuals")
    columns = {name: (own.to_numpy(), own.isna().to_numpy()) for name, own in table.items()}
    text = anova_table(list(table.index), columns)
    return _with_table(retitled(axes, main, xlab, ylab), table, text)


@public
def influencePlot(
    model: Any,
    *,
    id_n: int = 2,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """Studentized residuals by leverage, with Cook's distance as area: car's ``influencePlot``.

    The `id_n` most extreme rows by each measure are printed, and kept as the figure's ``table``.

    Examples
    --------
    >>> figure = br.influencePlot(br.lm("mpg ~ wt", mtcars), id_n=1)  # doctest: +ELLIPSIS
                        StudRes...
    """
    check_label_count("id_n", id_n)
    measures = partial.influence_measures(_panels(model))
    y, x, cook = measures.to_numpy().T
    rows = np.unique(np.concatenate([partial.largest(v, id_n) for v in (abs(y), x, cook)]))
    (own,) = axes = canvas(1, ax)
    draw_points(own, x, y, always=rows.tolist())
    big = partial.largest(cook, 500)  # the circles of the rest would be specks
    areas = 900 * cook[big] / (cook[big].max(initial=0) or 1)
    own.scatter(x[big], y[big], areas, color=POINT, alpha=0.2)
    for level in (-2, 0, 2):
        own.axhline(level, color=GUIDE, linestyle=":")
    for multiple in (2, 3):
        if multiple * x.mean() < x.max():
            own.axvline(multiple * x.mean(), color=GUIDE, linestyle=":")
    own.margins(0.1)
    name_axes(own, "Area shows Cook's distance", "Hat-Values", "Studentized Residuals")
    marks = [(np.column_stack([x[rows], y[rows]]), measures.index[rows])]
    table = measures.iloc[rows]
    columns = {name: values.to_numpy() for name, values in table.items()}
    text = numeric_table(list(map(str, table.index)), columns, 7)
    return _with_table(_labelled(retitled(axes, main, xlab, ylab), axes, marks), table, text)


@public
def confidenceEllipse(
    model: Any,
    which_coef: Any = None,
    *,
    levels: float = 0.95,
    draw: bool = True,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """The joint confidence region of two coefficients: car's ``confidenceEllipse``.

    ``draw=False`` returns the points of its edge.

    Examples
    --------
    >>> br.confidenceEllipse(br.lm("mpg ~ wt + hp", mtcars), draw=False).shape
    (52, 2)
    """
    check_level("levels", levels)
    source = _panels(model)
    parameters, pair = source.model.parameters, _coefficients(source.model, which_coef)
    if which_coef is None:
        pair = source.fit.factor.kept.tolist()[:2] if len(pair) == 1 else pair[:2]
    if len(pair) != 2 or pair[0] == pair[1] or not (parameters.std_errors[pair] > 0).all():
        raise BroomishError("which_coef must name two coefficients that have standard errors.")
    edge = partial.ellipse(source.model, pair, levels)
    if not draw:
        return edge
    (own,) = axes = canvas(1, ax)
    own.plot(*edge.T, color=LINE)
    own.plot(*parameters.estimates[pair], "o", color=POINT)
    x_name, y_name = (f"{parameters.names[column]} coefficient" for column in pair)
    name_axes(own, f"{100 * levels:g}% confidence region", x_name, y_name)
    return retitled(axes, main, xlab, ylab)


def _coefficients(model: FittedModel, wanted: Any) -> list[int]:
    """The positions of those `wanted`, or of every slope that is not aliased."""
    names, kept = model.parameters.names, model.influence.fit.factor.kept.tolist()
    slopes = [column for column in kept if names[column] != INTERCEPT]
    columns = slopes if wanted is None else positions_of(wanted, names, "coefficient")
    if not columns or not set(columns) <= set(kept):
        raise BroomishError("Choose coefficients that the model estimates, and none aliased.")
    return columns


def _draw_against(ax: Any, source: Panels, label: str, y: Array, component: Array) -> Array | None:
    """Returns the x drawn, or None for a factor. A basis such as poly() is shown by its effect."""
    variable = source.model.prepared.matrix.predictors[label]
    if variable.is_coded:
        draw_points(ax, source.shown(variable.values).astype(float), source.shown(y))
        name_levels(ax, variable.labels)
        name_axes(ax, "", label, "")
        return None
    is_basis = variable.kind == "matrix"
    x = component if is_basis else variable.values.astype(float)
    _draw_smoothed(ax, source, f"Linear part of {label}" if is_basis else label, x, y)
    return source.shown(x)


def _draw_smoothed(ax: Any, source: Panels, label: str, x: Array, y: Array) -> None:
    x, y = source.shown(x), source.shown(y)
    draw_points(ax, x, y)
    ax.plot(*source.smooth(x, y) or (), color=LINE)
    name_axes(ax, "", label, "")


def _labelled(figure: Any, axes: Sequence[Any], marks: Sequence[tuple[Array, Any]]) -> Any:
    figure.draw_without_rendering()  # labels are placed by distances on the page
    for ax, (points, labels) in zip(axes, marks):
        label_points(ax, points, labels, above=False)
    return figure


def _with_table(figure: Any, table: Any, text: str) -> Any:
    print(text.rstrip("\n"))
    figure.table = table
    return figure


def _panels(model: Any) -> Panels:
    source = Panels(as_model(model))
    if not source.influence.has_exact_df:
        raise source.model.lacks("residual degrees of freedom, as lm() and glm() have")
    return source
