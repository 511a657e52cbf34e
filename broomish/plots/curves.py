"""The numbers of an effect plot: a model's predictions as one of its predictors varies."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from broomish.base.model import FittedModel
from broomish.base.parameters import critical_values
from broomish.base.prediction import PredictOptions
from broomish.core import limits
from broomish.core.arrays import Array, Columns, members_of
from broomish.core.errors import BroomishError, Unsupported, listing
from broomish.formula.newdata import PredictionGrid
from broomish.inputs.vector import Vector
from broomish.means.functions import LinearFunctions
from broomish.means.grid import ReferenceGrid, require_known
from broomish.means.weights import averaging_matrix
from broomish.plots.canvas import MOST_COLOURS, require_colours

_GRID = 200


class Curve(NamedTuple):
    name: str
    rows: Array  # of the data that it describes
    x: Vector
    predicted: Columns  # R's fit and any lwr and upr, or a column for each class or quantile


@dataclass(frozen=True)
class Effect:
    """A reference grid along `x`. Factors are drawn apart if in `by`, or else averaged over."""

    model: FittedModel
    grid: ReferenceGrid
    x: str
    by: list[str]

    @classmethod
    def of(cls, model: FittedModel, x: str | None, by: Sequence[str] | None, at: object) -> Effect:
        grid = ReferenceGrid.of(predictors := replace(model.predictors, classes={}), at, True)
        names = [name for term in predictors.terms for name in grid.levels if name in term]
        names = [name for name in dict.fromkeys(names) if grid.levels[name].kind != "matrix"]
        if x is None:
            choices = [name for name in names if not _is_grouping(grid, name)] or names
            if len(choices) != 1:
                remedy = f"Choose one of {listing(choices)} with x=." if choices else "Use plot()."
                raise BroomishError(
                    f"plot_fit() draws over one predictor, not {len(choices)}. {remedy}"
                )
            (x,) = choices
        require_known([x], dict.fromkeys(names), "x")
        others = [name for name in names if name != x]
        require_known(by or (), dict.fromkeys(others), "by")
        effect = cls(model, grid, x, list(dict.fromkeys(by or ())))
        limits.PLOTTED.check(len(grid.levels[x]) * effect.is_factor, f"The factor {x}")
        return effect if by is not None else replace(effect, by=effect._default_by(others))

    def _default_by(self, others: Sequence[str]) -> list[str]:
        """For a curve every factor, if there are colours enough; or those x interacts with."""
        levels, terms = self.grid.levels, self.grid.predictors.terms
        several = [name for name in others if len(levels[name]) > 1]
        if not self.is_factor and self._cells(several).max(initial=0) < MOST_COLOURS:
            return several
        return [name for name in several if any({name, self.x} <= term for term in terms)]

    @property
    def is_factor(self) -> bool:
        is_listed = self.x in self.grid.predictors.factors
        return is_listed and _is_grouping(self.grid, self.x)

    @property
    def averaged(self) -> list[str]:
        shown = self.x, *self.by
        return [k for k, own in self.grid.levels.items() if len(own) > 1 and k not in shown]

    @property
    def held(self) -> dict[str, Vector]:
        return {k: own for k, own in self.grid.levels.items() if len(own) == 1 and k != self.x}

    def _cells(self, names: Sequence[str]) -> Array:
        """Each row's combination of these factors, among those that occur."""
        cells = np.zeros(len(self.model.observed), dtype=np.int64)
        for name in names:
            codes = self.grid.codes.get(name, 0)
            cells = np.unique(
                cells * (len(self.grid.levels[name]) + 1) + codes + 1, return_inverse=True
            )[1]
        return cells

    def curves(self, options: PredictOptions) -> Iterator[Curve]:
        """One for each combination of `by` that occurs, over the range of x that it has."""
        codes = {name: self.grid.codes[name] for name in self.by if name in self.grid.codes}
        cells = members_of(self._cells(list(codes)))
        groups = {tuple(own[rows[0]] for own in codes.values()): rows for rows in cells}
        groups = {key: rows for key, rows in groups.items() if -1 not in key}
        n_chosen = math.prod(len(self.grid.levels[name]) for name in self.by if name not in codes)
        require_colours(len(groups) * n_chosen, f"{listing(self.by)} make")
        ranges = {key: self._range(rows) for key, rows in groups.items()}
        grid = self.grid if self.is_factor else self._along(list(ranges.values()))
        limits.GRID.check(math.prod(grid.shape), "The reference grid")
        shown = list(dict.fromkeys([self.x, *self.by]))
        averaging, rows = averaging_matrix(grid, shown, "equal", None)
        predicted, columns = self._predict(grid, averaging, options), grid.columns(rows)
        places = np.reshape([grid.places[name][rows] for name in self.by], (-1, len(rows)))
        for own in members_of(np.unique(places.T, axis=0, return_inverse=True)[1].ravel()):
            if (key := tuple(grid.places[name][rows[own[0]]] for name in codes)) in groups:
                name = ", ".join(columns[name].take(own[:1]).strings()[0] for name in self.by)
                x, (low, high) = columns[self.x].values, ranges[key]
                own = own if self.is_factor else own[(low <= x[own]) & (x[own] <= high)]
                values = {column: each[own] for column, each in predicted.items()}
                yield Curve(name, groups[key], columns[self.x].take(own), values)

    def _range(self, rows: Array) -> tuple[float, float]:
        """That of these rows, unless `at` gave x several values."""
        levels = self.grid.levels[self.x]
        is_chosen = len(levels) > 1 and self.x not in self.grid.codes
        x = levels.values if is_chosen else self.grid.predictors.values[self.x].values[rows]
        return np.nanmin(x), np.nanmax(x)

    def _along(self, ranges: Sequence[tuple[float, float]]) -> ReferenceGrid:
        """The grid, with x as a covariate that takes many values in each of the ranges."""
        grid, levels = self.grid, self.grid.levels[self.x]
        if self.x in grid.predictors.factors:  # such as x in cut(x, 3): only its own values
            levels = levels.take(np.unique(np.linspace(0, len(levels) - 1, 2 * _GRID).astype(int)))
        else:
            values = np.unique([np.linspace(*own, max(_GRID // len(ranges), 50)) for own in ranges])
            levels = Vector(values, levels.kind if levels.is_time else "number")
        predictors = replace(grid.predictors, factors=grid.predictors.factors - {self.x})
        codes = {name: own for name, own in grid.codes.items() if name != self.x}
        return ReferenceGrid(predictors, {**grid.levels, self.x: levels}, codes)

    def _predict(self, grid: ReferenceGrid, averaging: Any, options: PredictOptions) -> Columns:
        try:
            basis = None if options.type == "probs" else self.model.mean_basis()
        except Unsupported:
            basis = None
        if basis is None:
            # then only the model can give a band, which cannot be averaged
            n, options = (
                averaging.shape[1],
                replace(options, interval="none") if self.averaged else options,
            )
            columns = self.model.predict_new(PredictionGrid(grid.columns(np.arange(n)), n), options)
            return {name: averaging @ values for name, values in columns.items()}
        functions = LinearFunctions.of(basis, *grid.model_rows(averaging))
        fit, errors, df = functions.without(averaging.sum(axis=1) == 0).summarised()
        columns = {"fit": fit}
        if options.interval == "prediction":
            if self.averaged:
                raise BroomishError(
                    f"A new case has one level of {listing(self.averaged)}. Name that in by=."
                )
            columns |= self.model.predictor.limits(fit, errors, options)
        elif options.interval == "confidence":
            margin = errors * critical_values(1 - options.level, np.where(np.isnan(df), np.inf, df))
            columns |= {"lwr": fit - margin, "upr": fit + margin}
        return {
            k: own if basis.link is None else basis.link.mean(own) for k, own in columns.items()
        }


def _is_grouping(grid: ReferenceGrid, name: str) -> bool:
    """A factor, or numbers that have few values and are used as one, as a 0/1 column is."""
    values = grid.levels[name]
    return name in grid.codes and (values.is_coded or len(values) <= MOST_COLOURS)
