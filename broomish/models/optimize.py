"""Takes a statsmodels likelihood model to its maximum, and checks that it got there.

statsmodels' default optimisers often stop early with only a warning. The model's columns should be
of about unit size and uncorrelated, as `unit_columns` makes them.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from broomish.core.arrays import Array
from broomish.linalg.matrix import Matrix
from broomish.linalg.qr import DEFAULT_TOL, QRFactor, factorize


class Maximum(NamedTuple):
    params: Array
    value: float
    covariance: Array  # the inverse of the observed information; NaN if that is singular
    converged: bool


def unit_columns(
    x: Matrix, weights: Array | None, tol: float = DEFAULT_TOL
) -> tuple[QRFactor, Array]:
    """The factor of `x`, and T such that the rows of ``T @ x`` have a mean square of 1.

    They are orthogonal, so if `x` starts with an intercept all the later ones are centred.
    """
    factor = factorize(x, np.zeros(x.n_rows), weights, tol)
    return factor, factor.whitening * math.sqrt(x.n_rows if weights is None else weights.sum())


@np.errstate(all="ignore")
def maximize(model: Any, start: Array, mean_weight: float = 1) -> Maximum:
    """By Newton steps within a trust region, from the model's own score and Hessian."""
    params = model.fit(
        start,
        method="minimize",
        min_method="trust-exact",
        gtol=1e-10 * mean_weight,
        initial_trust_radius=10,
        maxiter=100,
        disp=False,
        skip_hessian=True,
        warn_convergence=False,
    ).params.ravel("F")  # MNLogit has a column for each class
    try:
        root = np.linalg.inv(np.linalg.cholesky(-model.hessian(params)))
    except np.linalg.LinAlgError:
        return Maximum(params, model.loglike(params), np.full([len(start)] * 2, np.nan), False)
    covariance = root.T @ root
    # Where the likelihood only levels off, as under separation, Newton's steps stay long.
    step = covariance @ model.score(params)
    converged = bool(np.abs(step).max() < 1e-4)
    params = params + step if converged else params
    return Maximum(params, model.loglike(params), covariance, converged)


def results_at(model: Any, maximum: Array, converged: bool, method: str = "bfgs") -> Any:
    """statsmodels' results for a model whose maximum is already known."""
    with np.errstate(all="ignore"):
        results = model.fit(maximum, method=method, maxiter=0, disp=False, warn_convergence=False)
    results.mle_retvals["converged"] = converged
    return results
