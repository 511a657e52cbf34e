"""Marginal means on the scale of the probabilities, by the delta method.

A point of the grid is a row of predictors and a class. Its row of the model matrix is the gradient
of that class's probability in the coefficients, and then the probability itself. The gradient
carries the error and the last column the value, so that averages and contrasts of rows are those
of the probabilities.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from broomish.base.data import ModelData
from broomish.base.means import MeanBasis, Predictors, VariancePart
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.formula.newdata import NewRows
from broomish.inputs.vector import Vector
from broomish.linalg.matrix import Dense
from broomish.models.multinom.fit import MultinomialFit


def class_predictors(
    prepared: ModelData, fit: MultinomialFit, classes: tuple[str, ...]
) -> Predictors:
    plain, response = Predictors.of(prepared), prepared.design.terms.response
    names = set(response.node.names()) - plain.values.keys()
    name = names.pop() if len(names) == 1 else response.label
    if prepared.frame.response.kind == "matrix" and "class" not in plain.values:
        name = "class"

    def rows(columns: dict[str, Vector], n: int) -> NewRows:
        new = plain.rows({key: own for key, own in columns.items() if key != name}, n)
        limits.HELD.check(n * fit.coefficients.size, "The gradients of the probabilities")
        offset = plain.mean_offset + (0 if new.offset is None else new.offset)
        chances = fit.chances(new.matrix, np.asarray(offset))
        is_own = np.arange(len(classes))[:, None] == columns[name].values[new.complete]
        own = np.sum(chances * is_own, axis=0)
        gradients = (own * (is_own - chances))[1:, None] * new.matrix.dense().columns
        matrix = Dense(np.vstack([*gradients, own]))
        return replace(new, matrix=matrix, offset=None)

    axis = {name: Vector(np.arange(len(classes)), "factor", classes)}
    return replace(plain, response=None, rows=rows, mean_offset=0, classes=axis)


def probability_basis(fit: MultinomialFit, root: Array) -> MeanBasis:
    """R's emmeans takes the count of parameters as the degrees of freedom."""
    null = np.kron(np.eye(len(fit.coefficients)), fit.factor.null_directions())
    return MeanBasis(
        np.append(np.zeros(len(root)), 1),
        [VariancePart(np.pad(root, ((0, 1), (0, 0))), fit.n_free)],
        np.pad(null, ((0, 0), (0, 1))),
    )
