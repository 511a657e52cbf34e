"""Small-sample errors and degrees of freedom for fixed effects (Kenward and Roger 1997).

The rows' covariance V is linear in the variances: that of effects a and b adds Z_a Z_b' to it. The
method does not depend on the basis, so V itself is taken in place of the residuals' identity
matrix. Then only matrices with a row for each random effect are needed.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from broomish.base.means import VariancePart
from broomish.core.arrays import Array, weigh
from broomish.models.lmer.fit import MixedFit, MixedProblem

MOST_ROWS = 3000  # emmeans' own limit, past which it uses the normal distribution


@dataclass(frozen=True, eq=False)
class _DegreesOfFreedom:
    unadjusted: Array  # from a root of the adjusted covariance to one of the plain
    slopes: Array  # of the plain covariance, in each variance
    uncertainty: Array  # the covariance of those variances

    def __call__(self, roots: Array) -> Array:
        rows = roots @ self.unadjusted
        shares = np.sum(rows @ self.slopes * rows, axis=2) / np.sum(rows**2, axis=1)
        return np.asarray(2 / np.sum(self.uncertainty @ shares * shares, axis=0))


def kenward_roger(problem: MixedProblem, given: MixedFit) -> VariancePart:
    """In units where the residual variance is 1, and X'V^-1 X is the identity."""
    fit = given if given.reml else problem.fit(reml=True)
    conditional, rank = problem.system.conditional(fit.root), problem.factor.rank
    z, size = conditional.z, conditional.z.shape[1]
    zx = z.T @ conditional.decorrelated(weigh(fit.whitening @ problem.x, problem.weights).T)
    taken = conditional.root @ (z.T @ z)
    zpz = (z.T @ z - taken.T @ taken).toarray() - zx @ zx.T

    pickers = []
    for a, b in zip(*np.nonzero(problem.free)):
        rows, columns = conditional.places[a], conditional.places[b]
        half = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(size, size))
        pickers.append(half + half.T)
    information = np.full((len(pickers) + 1,) * 2, (len(problem.y) - rank) / 2)
    for i, picker in enumerate(pickers):
        picked = picker @ zpz
        information[i, -1] = information[-1, i] = picked.trace() / 2
        squared = zpz @ picked
        information[i, :-1] = [(other * squared).sum() / 2 for other in pickers]
    scales = np.sqrt(np.maximum(information.diagonal(), 1e-12))
    scales = np.outer(scales, scales)
    uncertainty = np.linalg.pinv(information / scales, 1e-12, hermitian=True) / scales

    moved = np.array([picker @ zx for picker in pickers])
    mixed = np.tensordot(uncertainty[:-1, :-1], zpz @ moved, 1)
    root = np.linalg.cholesky(
        np.eye(rank) + 2 * np.einsum("kia,kib->ab", moved, mixed, optimize=True)
    )
    slopes = np.array([*(zx.T @ moved), np.eye(rank)])
    # The method needs REML, but R's degrees of freedom take the plain covariance from `given`.
    plain = np.linalg.solve(*(own.whitening[:, problem.factor.kept].T for own in (fit, given)))
    plain *= np.sqrt(given.variance / fit.variance)
    df = _DegreesOfFreedom(np.linalg.solve(root, plain), plain.T @ slopes @ plain, uncertainty)
    return VariancePart(np.sqrt(fit.variance) * fit.whitening.T @ root, df, "kenward-roger")
