"""The numbers of a fitted curve: which column it runs over, and its value on a grid."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from broomish.base.model import FittedModel
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Array, Columns
from broomish.core.errors import BroomishError, listing
from broomish.formula.language.syntax import Call, Node
from broomish.formula.newdata import PredictionGrid
from broomish.inputs.vector import Vector

_GRID = 200
_MOST_GROUPS = 20
_FACTORS = ("factor", "as.factor", "ordered", "as.ordered", "as.character", "interaction")


@dataclass(frozen=True)
class Curve:
    name: str
    rows: Array
    grid: Array
    predicted: Columns


@dataclass(frozen=True)
class Inputs:
    """The data's columns that the model reads, on its rows, by the part each plays in the plot."""

    model: FittedModel
    values: dict[str, Vector]
    x: str
    groups: list[str]
    held: list[str]

    @classmethod
    def of(cls, model: FittedModel, x: str | None) -> Inputs:
        frame, terms = model.prepared.frame, model.prepared.design.terms
        nodes = [terms.variables[i].node for i in (*terms.predictors, *terms.offsets)]
        nodes += [offset] if isinstance(offset := model.prepared.call.rows.offset, Node) else []
        calls = [part for node in nodes for part in node.walk() if isinstance(part, Call)]
        scope = frame.scope()
        whole = {name: scope.lookup(name) for node in nodes for name in frame.sources.read_by(node)}
        if any(len(v) != len(frame.all_labels) for v in whole.values()) or any(
            call.function in ("rank", "cumsum") for call in calls
        ):
            raise BroomishError(
                "A term depends on the order or ranks of the rows, so it has no curve between "
                "them. Compute it as a column first."
            )
        values = {name: vector.take(frame.positions) for name, vector in whole.items()}
        factored = {
            getattr(a, "name", "") for c in calls if c.function in _FACTORS for a in c.children
        }
        groups = [
            n for n, v in values.items() if v.is_coded or v.kind == "logical" or n in factored
        ]
        in_terms = [frame.sources.read_by(terms.variables[i].node) for i in terms.predictors]
        choices = [name for name in dict.fromkeys(itertools.chain(*in_terms)) if name not in groups]
        choices = [name for name in choices if values[name].kind != "matrix"]
        # Beside a measurement, a 0/1 column is a factor in all but name.
        binary = [
            name for name in choices if name != x and len(np.unique(values[name].values)) == 2
        ]
        if len(binary) < len(choices):
            groups, choices = groups + binary, [name for name in choices if name not in binary]
        if x is None and len(choices) == 1:
            x = choices[0]
        if x is None or x not in choices:
            remedy = f"Choose one of {listing(choices)} with x=." if choices else "Use plot()."
            raise BroomishError(
                f"plot_fit() draws over one numeric predictor, but the model has {len(choices)}"
                f"{'' if x is None else f' and {x!r} is not one'}. {remedy}"
            )
        held = [name for name in values if name not in (x, *groups)]
        return cls(model, values, x, groups, held)

    def on_axis(self, values: Array) -> Array:
        """matplotlib counts dates in days from 1970, as R does."""
        column = self.values[self.x]
        return Vector(values, column.kind).in_unit("days").values if column.is_time else values

    def curves(self, options: PredictOptions) -> Iterator[Curve]:
        factors = [self.values[name].as_factor() for name in self.groups]
        cells = np.zeros(len(self.model.observed), dtype=np.int64)
        for factor in factors:
            cells = np.unique(
                cells * (len(factor.labels) + 1) + factor.values, return_inverse=True
            )[1]
        if cells.max() >= _MOST_GROUPS:
            raise BroomishError(
                f"{listing(self.groups)} make {cells.max() + 1} groups, more than the "
                f"{_MOST_GROUPS} that colours can tell apart. Fit a subset."
            )
        for cell in range(cells.max() + 1):
            rows = np.flatnonzero(cells == cell)
            across = self.values[self.x].values[rows]
            grid = np.linspace(np.nanmin(across), np.nanmax(across), _GRID)
            name = ", ".join(factor.take(rows[:1]).strings()[0] for factor in factors)
            yield Curve(name, rows, grid, self._predict(grid, rows[0], options))

    def _predict(self, grid: Array, row: int, options: PredictOptions) -> Columns:
        columns = {name: self.values[name].take(np.full(len(grid), row)) for name in self.groups}
        for name in self.held:
            mean = np.nanmean(self.values[name].values, axis=0)
            columns[name] = replace(self.values[name], values=np.array([mean] * len(grid)))
        columns[self.x] = replace(self.values[self.x], values=grid)
        return self.model.predict_new(PredictionGrid(columns, len(grid)), options)
