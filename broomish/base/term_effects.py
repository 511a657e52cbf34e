"""A linear predictor split into the share of each term: R's ``predict(type = "terms")``."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from broomish.base.data import ModelData
from broomish.base.prediction import LinearPredictor, PredictOptions, warn_if_inestimable
from broomish.core import limits
from broomish.core.arrays import Array, Columns
from broomish.formula.newdata import replay
from broomish.inputs.table import Table
from broomish.linalg.matrix import Matrix, product


@dataclass(frozen=True, eq=False)
class TermEffects:
    """With an intercept, each term is centred on its unweighted mean over the fitted rows."""

    prepared: ModelData
    predictor: LinearPredictor

    @property
    def labels(self) -> list[str]:
        blocks = self.prepared.design.term_blocks
        return [":".join(part.label for part in block.parts) for block in blocks]

    @property
    def constant(self) -> float:
        """What the terms and any offset leave of the linear predictor."""
        return float(self._centre @ self.predictor.coefficients)

    def predict(
        self, terms: Sequence[int], options: PredictOptions, table: Table | None = None
    ) -> Columns:
        """R's ``fit``, ``lwr``, ``upr`` and ``se.fit``, each with a column for each of `terms`."""
        if table is None:
            return self._effects(self.prepared.matrix, terms, options)
        prepared, predictor = self.prepared, self.predictor
        rows = replay(prepared.frame, prepared.design, None, table)
        warn_if_inestimable(
            predictor.factor, rows.matrix, predictor.n_fitted, table.index, rows.complete
        )
        if options.weights is not None:
            options = replace(options, weights=options.weights[rows.complete])
        return rows.padded(self._effects(rows.matrix, terms, options))

    @cached_property
    def _centre(self) -> Array:
        matrix = self.prepared.matrix
        if not self.prepared.design.terms.has_intercept:
            return np.zeros(matrix.width)
        return np.sum([chunk.sum(axis=1) for _, chunk in matrix.chunks()], axis=0) / matrix.n_rows

    def _effects(self, matrix: Matrix, terms: Sequence[int], options: PredictOptions) -> Columns:
        limits.HELD.check(len(terms) * matrix.n_rows, "A column for each term")
        predictor, assign = self.predictor, self.prepared.design.assign
        columns = [np.flatnonzero(assign == term + 1) for term in terms]
        # A term's variance needs only a triangle as wide as the term.
        whitening = predictor.factor.whitening
        roots = [np.asarray(np.linalg.qr(whitening[:, own], mode="r")) for own in columns]
        fit, norms = np.zeros((2, len(terms), matrix.n_rows))
        for rows, chunk in matrix.chunks():
            for j, (own, root) in enumerate(zip(columns, roots)):
                centred = chunk[own] - self._centre[own, None]
                fit[j, rows] = predictor.coefficients[own] @ centred
                if options.needs_variance:
                    norms[j, rows] = np.linalg.norm(product(root, centred), axis=0)
        std_errors = predictor.scale * norms
        effects = {"fit": fit, **predictor.limits(fit, std_errors, options)}
        effects |= {"se.fit": std_errors} if options.se_fit else {}
        return {name: values.T for name, values in effects.items()}
