"""car's plots of a regression's terms, residuals and influential rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.anova_table import Column
from broomish.base.model import FittedModel, as_model
from broomish.base.prediction import PredictOptions
from broomish.comparison.single_terms import read_scope, require_within
from broomish.comparison.wald import error_df
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import check_level, positions_of, public
from broomish.core.errors import BroomishError
from broomish.diagnostics.partial import added_variable, curvature_tests, ellipse
from broomish.formula.design import INTERCEPT
from broomish.inference.covariance import parameters_under
from broomish.inputs.convert import measurements
from broomish.inputs.vector import Vector, numbers
from broomish.plots.boxes import draw_boxes
from broomish.plots.canvas import GUIDE, LINE, POINT, canvas
from broomish.plots.labels import label_count, label_points, largest, settle_layout
from broomish.plots.lines import draw_line
from broomish.plots.marks import draw_points, on_axis
from broomish.plots.panels import Panels
from broomish.plots.quantiles import Line
from broomish.plots.texts import name_axes, retitled
from broomish.text.tables import anova_table, numeric_table

_MOST_CIRCLES = 500  # the rest would be specks


def _panels(model: Any) -> Panels:
    source = Panels(as_model(model))
    if not source.influence.has_exact_df:
        raise source.model.lacks("residual degrees of freedom, as lm() and glm() have")
    return source


def _terms(model: FittedModel, wanted: Any) -> list[int]:
    """The positions of terms that are given by a formula, by labels or by numbers; or of all."""
    terms = model.prepared.design.terms
    if wanted is None:
        return list(range(len(terms.terms)))
    if not (isinstance(wanted, str) and "~" in wanted):
        return positions_of(wanted, terms.labels, "term")
    require_within(scope := read_scope(terms, wanted), terms, "The model lacks these terms")
    return [terms.identities.index(term) for term in scope.identities]


def _labelled(figure: Any, axes: Sequence[Any], marks: Sequence[tuple[Array, pd.Index]]) -> Any:
    if any(len(labels) for _, labels in marks):
        settle_layout(figure)
        for ax, (points, labels) in zip(axes, marks):
            label_points(ax, points, labels, above=False)
    return figure


@public
def avPlots(
    model: Any,
    terms: Any = None,
    *,
    id: bool | int = True,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """Draw the response against each column, both adjusted for the others. R: ``car::avPlots``.

    Parameters
    ----------
    model : model
        From `lm` or `glm`.
    terms : str or list, optional
        A formula such as ``"~ . - x"``, or names of coefficients. By default all the slopes.
    id : bool or int
        How many points to label that are extreme in x, and how many that are far from the line.
    ax, main, xlab, ylab
        As for `plot`.

    Examples
    --------
    >>> [ax.get_xlabel() for ax in br.avPlots(br.lm("mpg ~ wt + hp", mtcars)).axes]
    ['wt | others', 'hp | others']
    """
    source, count = _panels(model), label_count(id)
    names, kept = source.model.parameters.names, source.fit.factor.kept
    if isinstance(terms, str) and "~" in terms:
        owners = source.model.prepared.design.assign[kept] - 1
        columns = kept[np.isin(owners, _terms(source.model, terms))].tolist()
    elif terms is None:
        columns = [j for j in kept.tolist() if names[j] != INTERCEPT]
    else:
        columns = positions_of(terms, names, "coefficient")
    if not columns or not set(columns) <= set(kept):
        raise BroomishError("Choose coefficients that the model estimates, and none aliased.")
    response = next(iter(source.model.cases.columns(np.arange(1))))
    axes, marks = canvas(len(columns), ax, scale=0.8), []
    for own, column in zip(axes, columns):
        added = added_variable(source.influence, column)
        x, y, line = source.shown(added.x), source.shown(added.y), Line(*added[2:])
        far = np.abs(x - x.mean()), np.abs(y - line.intercept - line.slope * x)
        rows = np.union1d(*(largest(size, count) for size in far))
        draw_points(own, x, y, always=rows.tolist())
        draw_line(own, line, color=LINE)
        name_axes(own, "", f"{names[column]} | others", f"{response} | others")
        marks.append((np.column_stack([x[rows], y[rows]]), source.labels[rows]))
    return _labelled(retitled(axes, main, xlab, ylab), axes, marks)


@public
def crPlots(
    model: Any,
    terms: Any = None,
    *,
    smooth: bool = True,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """Draw each term's partial residuals, with its line and a smooth. R: ``car::crPlots``.

    Parameters
    ----------
    model : model
        From `lm` or `glm`, with no interactions.
    terms : str or list, optional
        A formula such as ``"~ x + z"``, or the terms' labels. By default all.
    smooth : bool
    ax, main, xlab, ylab
        As for `plot`.

    Examples
    --------
    >>> br.crPlots(br.lm("mpg ~ wt + hp", mtcars), "wt").axes[0].get_ylabel()
    'Component+Residual(mpg)'
    """
    source = _panels(model)
    prepared, chosen = source.model.prepared, _terms(source.model, terms)
    if not chosen or any(len(term) > 1 for term in prepared.design.terms.terms):
        raise BroomishError("crPlots() needs predictors, and no interactions. Use avPlots().")
    axes, effects = canvas(len(chosen), ax, scale=0.8), source.model.term_effects
    for own, term in zip(axes, chosen):
        label, share = (
            effects.labels[term],
            effects.predict([term], PredictOptions("terms"))["fit"][:, 0],
        )
        if (variable := prepared.matrix.predictors[label]).kind == "matrix":
            variable = numbers(share)  # a basis, such as poly(x, 2), has no one column
        x, y = _draw_against(own, source, variable, share + source.fit.working_residuals)
        if not variable.is_coded:
            if np.ptp(x):  # an aliased basis has no share to vary
                own.plot(*np.polynomial.Polynomial.fit(x, y, 1).linspace(2), "--", color=GUIDE)
            own.plot(*(smooth and source.smooth(x, y)) or (), color=LINE)
        name_axes(own, "", label, f"Component+Residual({prepared.design.terms.response.name})")
    return retitled(axes, main, xlab, ylab)


def _draw_against(ax: Any, source: Panels, variable: Vector, y: Array) -> tuple[Array, Array]:
    """Points, or boxes for a factor. Returns the coordinates of the rows that are shown."""
    variable, y = variable.take(source.shown(np.arange(len(y)))), source.shown(y)
    if variable.is_coded:
        draw_boxes(ax, variable, y)
    else:
        draw_points(ax, on_axis(ax, variable), y)
    return on_axis(ax, variable), y


@public
def residualPlots(
    model: Any,
    terms: Any = None,
    *,
    fitted: bool = True,
    plot: bool = True,
    tests: bool = True,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """Draw Pearson residuals by each predictor, and test for curves. R: ``car::residualPlots``.

    Parameters
    ----------
    model : model
        From `lm` or `glm`.
    terms : str or list, optional
        As for `crPlots`.
    fitted : bool
        Add a panel by the fitted values, and for an `lm` Tukey's test.
    plot : bool
        If False, return the tests as a frame. They are otherwise the Figure's ``table``.
    tests : bool
        Print them.
    ax, main, xlab, ylab
        As for `plot`.

    Examples
    --------
    >>> figure = br.residualPlots(br.lm("mpg ~ wt + hp", mtcars), "~ wt", fitted=False)
       Test stat Pr(>|Test stat|)
    wt    3.1383         0.003978 **
    ---
    Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1
    """
    source = _panels(model)
    prepared, fit = source.model.prepared, source.fit
    labels = [prepared.design.terms.labels[term] for term in _terms(source.model, terms)]
    shown = {k: prepared.matrix.predictors[k] for k in labels if k in prepared.matrix.predictors}
    plain = {k: None if v.is_coded or v.kind == "matrix" else v.values for k, v in shown.items()}
    if not (shown or fitted):
        raise BroomishError("There is nothing to draw. Choose a main effect, or fitted=True.")
    limits.PANELS.check((len(shown) + fitted) * plot, "The figure")
    table = curvature_tests(source.influence, plain, fitted)
    if tests and len(table):
        print(
            anova_table(list(table.index), {k: Column.of(v, v.isna()) for k, v in table.items()}),
            end="",
        )
    if not plot:
        return table
    panels = [
        (f"Linear part of {k}", numbers(v.values[:, 0])) if v.kind == "matrix" else (k, v)
        for k, v in shown.items()
    ]
    panels += [
        ("Linear Predictor" if source.is_glm else "Fitted values", numbers(fit.linear))
    ] * fitted
    axes = canvas(len(panels), ax, scale=0.8)
    for own, (label, variable) in zip(axes, panels):
        x, y = _draw_against(own, source, variable, fit.pearson_residuals)
        if not variable.is_coded:
            own.plot(*(source.smooth(x, y) if source.is_glm else _parabola(x, y)) or (), color=LINE)
        own.axhline(0, color=GUIDE, linestyle=":")
        name_axes(own, "", label, "Pearson residuals")
    figure = retitled(axes, main, xlab, ylab)
    figure.table = table
    return figure


def _parabola(x: Array, y: Array) -> tuple[Array, Array] | None:
    if ((x == x.min()) | (x == x.max())).all():
        return None
    return np.polynomial.Polynomial.fit(x, y, 2).linspace(200)


@public
def influencePlot(
    model: Any,
    *,
    id: bool | int = True,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """Draw studentized residuals by leverage, sized by Cook's distance. R: ``car::influencePlot``.

    Parameters
    ----------
    model : model
        From `lm` or `glm`.
    id : bool or int
        How many rows to label by each of the three measures. They are printed, and are the
        Figure's ``table``.
    ax, main, xlab, ylab
        As for `plot`.

    Examples
    --------
    >>> figure = br.influencePlot(br.lm("mpg ~ wt + hp", mtcars), id=1)
                       StudRes        Hat     CookD
    Chrysler Imperial 2.572478 0.18648721 0.4236109
    Toyota Corolla    2.605152 0.09950335 0.2083933
    Maserati Bora     1.125008 0.39420816 0.2720397
    """
    source, count = _panels(model), label_count(id)
    x, y = source.shown(source.influence.hat), source.shown(source.influence.studentized())
    distances = source.cooks_distance
    rows = np.unique(np.concatenate([largest(own, count) for own in (np.abs(y), x, distances)]))
    table = pd.DataFrame(
        {"StudRes": y[rows], "Hat": x[rows], "CookD": distances[rows]}, source.labels[rows]
    )
    (own,), circled = canvas(1, ax), largest(distances, _MOST_CIRCLES)
    areas = 900 * distances[circled] / (distances[circled].max(initial=0) or 1)
    own.scatter(x[circled], y[circled], areas, color=POINT, alpha=0.2)
    draw_points(own, x, y, always=rows.tolist())
    own.margins(0.1)
    for level in (-2, 0, 2):
        own.axhline(level, color=GUIDE, linestyle=":")
    for multiple in (2, 3):
        if multiple * x.mean() < x.max():
            own.axvline(multiple * x.mean(), color=GUIDE, linestyle=":")
    name_axes(own, "Area shows Cook's distance", "Hat-Values", "Studentized Residuals")
    figure, rows = retitled([own], main, xlab, ylab), rows[np.isfinite(y[rows])]
    figure.table = table
    if count:
        print(numeric_table(list(map(str, table.index)), dict(table.items()), 7), end="")
    return _labelled(figure, [own], [(np.column_stack([x[rows], y[rows]]), source.labels[rows])])


@public
def confidenceEllipse(
    model: Any,
    which_coef: Any = None,
    vcov: Any = None,
    *,
    levels: Any = 0.95,
    Scheffe: bool = False,
    draw: bool = True,
    ax: Any = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    """Draw the joint confidence region of two coefficients. R: ``car::confidenceEllipse``.

    Parameters
    ----------
    model : model
    which_coef : pair of str or int, optional
        By name, or by position from 1. By default the first two slopes.
    vcov : str, matrix or function, optional
        Another covariance.
    levels : float or list of float
    Scheffe : bool
        Widen it to hold for all the slopes at once.
    draw : bool
        If False, return the edge as a frame of ``x`` and ``y``; for several levels, a dict.
    ax, main, xlab, ylab
        As for `plot`.

    Examples
    --------
    >>> br.confidenceEllipse(br.lm("mpg ~ wt + hp", mtcars)).axes[0].get_xlabel()
    'wt coefficient'
    """
    fit, levels = as_model(model), measurements(levels, "levels").tolist()
    for level in levels or [np.nan]:
        check_level("levels", level)
    own = fit.for_inference() if vcov is None else parameters_under(fit, vcov)
    known = np.flatnonzero(np.isfinite(own.estimates[: fit.n_coefficients])).tolist()
    slopes = [j for j in known if own.names[j] != INTERCEPT]
    pair = (slopes if len(slopes) > 1 else known)[:2]
    pair = pair if which_coef is None else positions_of(which_coef, own.labels, "coefficient")
    covariance = own.covariance[np.ix_(pair, pair)]
    if len(pair) != 2 or not (np.isfinite(covariance).all() and np.linalg.det(covariance) > 0):
        raise BroomishError("which_coef must name two coefficients that have standard errors.")
    dimensions = max(len(slopes), 2) if Scheffe else 2
    edges = {
        k: ellipse(own.estimates[pair], covariance, error_df(fit), k, dimensions) for k in levels
    }
    if not draw:
        frames = {level: pd.DataFrame(edge, columns=["x", "y"]) for level, edge in edges.items()}
        return frames if len(frames) > 1 else frames[levels[0]]
    (ax,) = canvas(1, ax)
    for edge in edges.values():
        ax.plot(*edge.T, color=LINE)
    ax.plot(*own.estimates[pair], "o", color=POINT)
    title = ", ".join(f"{100 * level:g}%" for level in edges) + " confidence region"
    name_axes(ax, title, *(f"{own.labels[j]} coefficient" for j in pair))
    return retitled([ax], main, xlab, ylab)
