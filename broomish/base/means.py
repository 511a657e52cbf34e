"""What marginal means ask of a model: its predictors, and how a row of them is estimated."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from broomish.base.data import ModelData
from broomish.base.prediction import LinearPredictor, Link
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.formula.frame import OFFSET
from broomish.formula.language.syntax import Node
from broomish.formula.newdata import NewRows, PredictionGrid, replay
from broomish.inputs.vector import Vector
from broomish.linalg.covariance import CovarianceFactor


@dataclass(frozen=True, eq=False)
class Predictors:
    """The data's own columns behind a model's terms, such as ``cyl`` behind ``factor(cyl)``."""

    values: Mapping[str, Vector]  # on the rows in use
    factors: frozenset[str]
    terms: Sequence[frozenset[str]]  # the columns that each term reads
    response: Node | None
    rows: Callable[[dict[str, Vector], int], NewRows]  # from made-up columns and their length
    mean_offset: float  # of one that was an argument, rather than a term
    # A further axis of the grid, for a model whose `rows` give the probability of each class.
    classes: Mapping[str, Vector] = field(default_factory=dict)

    @classmethod
    def of(cls, prepared: ModelData) -> Predictors:
        frame, terms = prepared.frame, prepared.design.terms
        nodes = [terms.variables[i].node for i in (*terms.predictors, *terms.offsets)]
        for node in nodes:
            if not frame.blueprint.is_row_wise(node):
                raise BroomishError(frame.blueprint.why_not_replayed(node))
        scope, positions = frame.scope(), frame.rows
        whole = {name: scope.lookup(name) for node in nodes for name in frame.sources.read_by(node)}
        read = {i: frame.sources.read_by(terms.variables[i].node) for i in terms.predictors}
        factors = {
            name for i, names in read.items() if frame.variable(i).is_coded for name in names
        }
        factors |= {name for name, own in whole.items() if own.is_coded or own.kind == "logical"}
        return cls(
            {k: own if positions is None else own.take(positions) for k, own in whole.items()},
            frozenset(factors),
            [frozenset(name for i in term for name in read[i]) for term in terms.terms],
            terms.response.node,
            lambda columns, n: replay(frame, prepared.design, None, PredictionGrid(columns, n)),
            float(frame.used[OFFSET].values.mean()) if OFFSET in frame.used else 0,
        )


class VariancePart(NamedTuple):
    """An independent share, ``root @ root.T``, of a covariance, estimated on `df`."""

    root: Array
    # Infinite or NaN for normal tests; or a function of the rows of `root`, if each has its own.
    df: float | Callable[[Array], Array]
    method: str = ""  # of the degrees of freedom, where the printout names it


class MeanBasis(NamedTuple):
    """The mean of a row x of the model matrix is x times the `coefficients`, before any `link`."""

    coefficients: Array  # 0 where aliased
    parts: Sequence[VariancePart]
    null_directions: Array  # x is estimable if it is orthogonal to each of these
    link: Link | None = None

    @classmethod
    def of(cls, predictor: LinearPredictor, covariance: Array, df: float) -> MeanBasis:
        """`covariance` has NaN where aliased, and may go on to other parameters."""
        factor, width = predictor.factor, len(predictor.coefficients)
        kept, root = factor.kept, predictor.scale * factor.whitening.T
        given = covariance[:width, :width][np.ix_(kept, kept)]
        if not np.isfinite(given).all():
            root = root * np.nan
        elif not np.allclose(given, root[kept] @ root[kept].T, rtol=1e-6, atol=0):
            # The fit's own root keeps more digits, and so is used wherever it serves.
            root = np.zeros((width, len(kept)))
            root[kept] = CovarianceFactor(given, len(kept)).whitening.T
        parts = [VariancePart(root, df)]
        return cls(predictor.coefficients, parts, factor.null_directions(), predictor.link)
