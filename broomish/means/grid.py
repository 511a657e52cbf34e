"""The reference grid: every combination of the factors' levels, at chosen values of the rest."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.data import code_frame
from broomish.base.means import Predictors
from broomish.core import limits
from broomish.core.arrays import Array, spread
from broomish.core.errors import BroomishError, listing, suggestion
from broomish.formula.build import build_frame
from broomish.formula.frame import numeric_response
from broomish.formula.language.scope import Environment, Scope
from broomish.formula.newdata import PredictionGrid, replay
from broomish.formula.row_options import RowOptions
from broomish.formula.terms import read_terms
from broomish.inputs.convert import from_python
from broomish.inputs.vector import Vector, numbers
from broomish.linalg.qr import factorize


@dataclass(frozen=True, eq=False)
class ReferenceGrid:
    """An array with an axis for each predictor. Flattened, the first predictor varies fastest."""

    predictors: Predictors
    levels: Mapping[str, Vector]
    codes: Mapping[str, Array]  # each fitted row's place on an axis of observed values, or -1
    predicted: Mapping[str, Vector] = field(default_factory=dict)  # a value for each row

    @classmethod
    def of(cls, predictors: Predictors, at: Any, cov_reduce: Any) -> ReferenceGrid:
        if not isinstance(at := {} if at is None else at, Mapping):
            raise BroomishError("at must be a dict of values, such as {'x': [1, 2]}.")
        if isinstance(cov_reduce, str):
            return cls.of(predictors, at, True)._with_predicted(cov_reduce)
        if not (callable(cov_reduce) or isinstance(cov_reduce, bool)):
            raise BroomishError(
                "cov_reduce must be a function such as np.median, a formula such as 'x ~ a', or "
                "False for every value."
            )
        require_known(list(at), predictors.values, "at")
        levels, codes = {}, {}
        for name, values in predictors.values.items():
            if name in predictors.factors or (name not in at and _is_kept(values, cov_reduce)):
                levels[name], codes[name] = _observed(name, values, at.get(name))
            else:
                levels[name] = _chosen(name, values, at.get(name), cov_reduce)
        levels |= predictors.classes
        limits.GRID.check(math.prod(map(len, levels.values())), "The reference grid")
        return cls(predictors, levels, codes)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.levels.values()))

    @cached_property
    def places(self) -> dict[str, Array]:
        """Each row's position on each axis."""
        indices = np.indices(self.shape[::-1]).reshape(len(self.shape), math.prod(self.shape))
        return dict(zip(self.levels, indices[::-1]))

    def columns(self, rows: Array) -> dict[str, Vector]:
        columns = {name: own.take(self.places[name][rows]) for name, own in self.levels.items()}
        return columns | {name: own.take(rows) for name, own in self.predicted.items()}

    def _with_predicted(self, formula: str) -> ReferenceGrid:
        """Hold one covariate at its least-squares prediction from the others."""
        values, terms = self.predictors.values, read_terms(formula, None)
        require_known(terms.formula.names(), values, "cov_reduce")
        name = terms.response.name
        if name not in values or name in self.codes or len(self.levels[name]) > 1:
            raise BroomishError(
                f"cov_reduce must predict a covariate that has one value, not {name}."
            )
        table = PredictionGrid(dict(values), len(values[name]))
        frame = build_frame(terms, Scope(table, Environment({})), RowOptions())
        design, matrix = code_frame(frame, {})
        coefficients = factorize(matrix, numeric_response(frame, "cov_reduce")).solve()
        n = math.prod(self.shape)
        rows = replay(frame, design, None, PredictionGrid(self.columns(np.arange(n)), n))
        predicted = spread(rows.linear(coefficients), rows.complete, n)
        return replace(self, predicted={name: replace(values[name], values=predicted)})

    def labels(self, names: Sequence[str], rows: Array) -> pd.DataFrame:
        columns, whole = {}, self.columns(rows)
        for name in names:
            own = whole[name]
            is_plain = own.kind in ("number", "integer", "logical") and own.exact is None
            columns[name] = own.to_pandas() if is_plain else own.strings()
        return pd.DataFrame(columns or {"1": ["overall"]})

    @cached_property
    def nesting(self) -> dict[str, list[str]]:
        """Each nested factor's parents: by the formula, as in a/b, or by labels of its own."""
        factors = [name for name in self.levels if name in self.predictors.factors]

        def lies_in(inner: str, outer: str) -> bool:
            terms = [term for term in self.predictors.terms if inner in term]
            return all(outer in term for term in terms) or self._determines(inner, outer)

        within = {pair for pair in itertools.permutations(factors, 2) if lies_in(*pair)}
        parents = {
            a: [b for b in factors if (a, b) in within and (b, a) not in within] for a in factors
        }
        return {name: own for name, own in parents.items() if own}

    def _determines(self, inner: str, outer: str) -> bool:
        if not len(self.levels[inner]) > len(self.levels[outer]) > 1:
            return False
        seen = self.counts([inner, outer], None) > 0
        return np.count_nonzero(seen) == len(self.levels[inner])

    def counts(self, names: Sequence[str], weights: Array | None) -> Array:
        """The cases in each cell of these axes, in an array that broadcasts to the grid."""
        shape = [len(own) if name in names else 1 for name, own in self.levels.items()]
        if not names:
            return np.ones(shape)
        codes = np.array([self.codes[name] for name in self.levels if name in names])
        inside = (codes >= 0).all(axis=0)
        cells = np.ravel_multi_index(
            tuple(codes[:, inside]), [len(v) for k, v in self.levels.items() if k in names]
        )
        counts = np.bincount(cells, None if weights is None else weights[inside], math.prod(shape))
        return counts.reshape(shape)

    def model_rows(
        self, averaging: Any, change: Callable[[dict[str, Vector]], dict[str, Vector]] = dict
    ) -> tuple[Array, Array]:
        """The averages of the model matrix and of the offset, after any `change` of the grid."""
        rows = np.flatnonzero(abs(averaging).sum(axis=0))
        new, weights = (
            self.predictors.rows(change(self.columns(rows)), len(rows)),
            averaging[:, rows],
        )
        if not new.complete.all():
            raise BroomishError(
                "A term of the model has no value somewhere on the reference grid, as for the log "
                "of a negative mean. Choose the values with at=."
            )
        limits.HELD.check(weights.shape[0] * new.matrix.width, "The matrix of the means")
        total = sum(weights[:, own] @ chunk.T for own, chunk in new.matrix.chunks())
        offsets = np.zeros(len(rows)) if new.offset is None else new.offset
        return np.asarray(total), weights @ (offsets + self.predictors.mean_offset)


def require_known(names: Sequence[Any], known: Mapping[str, Any], option: str) -> None:
    for name in names:
        if name not in known:
            raise BroomishError(
                f"{option} names {name!r}, but the choices are {listing(known, 20) or 'none'}."
                f"{suggestion(str(name), known)} Name the data's column, as cyl for factor(cyl)."
            )


def _is_kept(values: Vector, cov_reduce: Any) -> bool:
    """As in R, a number with just two values is averaged over, as a factor is."""
    if values.kind == "matrix":
        return False
    ends = values.values.min(), values.values.max()
    return cov_reduce is False or (ends[0] < ends[1] and bool(np.isin(values.values, ends).all()))


def _observed(name: str, values: Vector, wanted: Any) -> tuple[Vector, Array]:
    """A factor's levels in use, or those of them that are `wanted`; and each row's place there."""
    coded = values.as_factor().drop_unused()
    examples = np.empty(len(coded.labels) + 1, dtype=int)  # the last takes any missing value
    examples[coded.values] = np.arange(len(coded))
    if wanted is not None:
        labels = list(dict.fromkeys(from_python(wanted, name).strings()))
        if not labels or (unknown := [own for own in labels if own not in coded.labels]):
            raise BroomishError(
                f"at gives {name!r} the levels {listing(labels and unknown) or '[]'}, but the "
                f"model has {listing(coded.labels, 20)}."
            )
        examples = examples[[*map(coded.labels.index, labels), -1]]
        coded = coded.with_levels(labels)
    return values.take(examples[:-1]), coded.values


def _chosen(name: str, values: Vector, wanted: Any, cov_reduce: Any) -> Vector:
    """The values at which a covariate is held."""
    if values.kind == "matrix":
        if wanted is not None:
            raise BroomishError(f"at cannot set the matrix {name!r}. Fit its columns by name.")
        return replace(values, values=values.values.mean(axis=0, keepdims=True))
    if wanted is not None:
        chosen = from_python(wanted, name)
    else:
        reduce = np.nanmean if cov_reduce is True else cov_reduce
        chosen = replace(from_python(reduce(values.values.copy()), name), kind=values.kind)
    is_alike = chosen.is_time == values.is_time and not chosen.is_coded and chosen.values.ndim == 1
    if not (is_alike and len(chosen) and chosen.is_finite()):
        kind = "dates or times" if values.is_time else "finite numbers"
        raise BroomishError(f"The values of {name!r} on the reference grid must be {kind}.")
    if values.is_time:
        return replace(values, values=chosen.in_unit(values.kind).values)
    return numbers(pd.unique(chosen.values))
