"""Linear functions of a model's coefficients, which can be averaged and contrasted further."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from broomish.base.means import MeanBasis, VariancePart
from broomish.core import limits
from broomish.core.arrays import Array


@dataclass(frozen=True, eq=False)
class LinearFunctions:
    """Each array has a row for each function."""

    values: Array  # with aliased coefficients taken as 0
    parts: Sequence[VariancePart]
    defects: Array  # the products with the null directions, which are 0 if it is estimable
    sizes: Array  # of the terms of those products, to tell 0 from rounding

    @classmethod
    def of(cls, basis: MeanBasis, rows: Array, offsets: Array) -> LinearFunctions:
        """`rows` are of the model matrix, or averages of such."""
        null, typical = basis.null_directions.T, np.abs(rows).max(axis=0, initial=0)
        return cls(
            rows @ basis.coefficients + offsets,
            [part._replace(root=rows @ part.root) for part in basis.parts],
            rows @ null,
            # A direction's rounding noise is in all its entries, whichever a row picks.
            (np.abs(rows) + typical) @ np.abs(null) + 1e-4 * np.abs(null).max(axis=0, initial=0),
        )

    def combined(self, weights: Any) -> LinearFunctions:
        """`weights` is a sparse matrix with a row for each new function."""
        width = sum(part.root.shape[1] for part in self.parts) + 2 * self.defects.shape[1]
        limits.HELD.check(weights.shape[0] * width, "The covariance of the estimates")

        def sums(terms: Array) -> Array:
            # Where the model makes two means equal, their difference is 0 and not rounding noise.
            total, lengths = weights @ terms, abs(weights) @ np.linalg.norm(terms, axis=1)
            return np.where((np.linalg.norm(total, axis=1) < 1e-11 * lengths)[:, None], 0, total)

        return LinearFunctions(
            sums(self.values[:, None])[:, 0],
            [part._replace(root=sums(part.root)) for part in self.parts],
            weights @ self.defects,
            abs(weights) @ self.sizes,
        )

    @classmethod
    def stacked(cls, several: Sequence[LinearFunctions]) -> LinearFunctions:
        """Contrasts of the same means, one set after another."""
        parts = [
            own[0]._replace(root=np.vstack([part.root for part in own]))
            for own in zip(*(each.parts for each in several))
        ]
        values, defects, sizes = (
            np.concatenate([getattr(each, name) for each in several])
            for name in ("values", "defects", "sizes")
        )
        return cls(values, parts, defects, sizes)

    def plus(self, constant: float) -> LinearFunctions:
        return replace(self, values=self.values + constant)

    def without(self, lost: Array) -> LinearFunctions:
        """With these functions, and all that are made from them, not estimable."""
        defects = np.arange(len(lost))[:, None] == np.flatnonzero(lost)
        sizes = np.hstack([self.sizes, defects])
        return replace(self, defects=np.hstack([self.defects, defects]), sizes=sizes)

    def __add__(self, other: LinearFunctions) -> LinearFunctions:
        parts = [a._replace(root=a.root + b.root) for a, b in zip(self.parts, other.parts)]
        defects, sizes = self.defects + other.defects, self.sizes + other.sizes
        return LinearFunctions(self.values + other.values, parts, defects, sizes)

    def mapped(self, values: Array, slopes: Array) -> LinearFunctions:
        """Under a smooth function, by the delta method. What was not estimable stays so."""
        parts = [part._replace(root=slopes[:, None] * part.root) for part in self.parts]
        none = np.empty((len(values), 0))
        return LinearFunctions(values, parts, none, none).without(~self.is_estimable)

    @property
    def is_estimable(self) -> Array:
        return np.asarray((np.abs(self.defects) <= 1e-8 * self.sizes).all(axis=1))

    @property
    def root(self) -> Array:
        """Of the covariance."""
        return np.hstack([part.root for part in self.parts])

    @np.errstate(all="ignore")
    def summarised(self) -> tuple[Array, Array, Array]:
        """The estimates, standard errors and degrees of freedom, with NaN where not estimable."""
        variances = np.array([np.einsum("ij,ij->i", own.root, own.root) for own in self.parts])
        dfs = np.array([df(r) if callable(df) else np.full(len(r), df) for r, df, _ in self.parts])
        total = variances.sum(axis=0)
        # Several parts are pooled by Satterthwaite's rule.
        df = dfs[0] if len(dfs) == 1 else total**2 / np.sum(variances**2 / dfs, axis=0)
        estimates, std_errors, df = np.where(
            self.is_estimable, [self.values, np.sqrt(total), df], np.nan
        )
        return estimates, std_errors, df
