"""The distributions that turn thresholds into the chances of classes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from broomish.core.arrays import Array


class Latent(NamedTuple):
    """The latent error's distribution F, as functions: SciPy's frozen ones are slow to call."""

    name: str  # in scipy.stats
    cdf: Callable[[Array], Array]
    sf: Callable[[Array], Array]
    pdf: Callable[[Array], Array]
    log_pdf_slope: Callable[[Array], Array]
    quantile: Callable[[Array], Array]


LATENTS = {
    "logistic": Latent(
        "logistic",
        special.expit,
        lambda x: special.expit(-x),
        lambda x: special.expit(x) * special.expit(-x),
        lambda x: -np.tanh(x / 2),
        special.logit,
    ),
    "probit": Latent(
        "norm",
        special.ndtr,
        lambda x: special.ndtr(-x),
        lambda x: np.exp(-x * x / 2) / math.sqrt(2 * math.pi),
        np.negative,
        special.ndtri,
    ),
    "cloglog": Latent(
        "gumbel_l",
        lambda x: -np.expm1(-np.exp(x)),
        lambda x: np.exp(-np.exp(x)),
        lambda x: np.exp(x - np.exp(x)),
        lambda x: -np.expm1(x),
        lambda p: np.log(-np.log1p(-p)),
    ),
    "loglog": Latent(
        "gumbel_r",
        lambda x: np.exp(-np.exp(-x)),
        lambda x: -np.expm1(-np.exp(-x)),
        lambda x: np.exp(-x - np.exp(-x)),
        lambda x: np.expm1(-x),
        lambda p: -np.log(-np.log(p)),
    ),
}
FAR = 700  # stands in for infinity: F is 0 or 1 there, and exp does not overflow


def between(latent: Latent, low: Array, high: Array) -> Array:
    """F(high) - F(low), from whichever tail keeps the digits."""
    low, high = np.clip(low, -FAR, FAR), np.clip(high, -FAR, FAR)
    return np.where(low > 0, latent.sf(low) - latent.sf(high), latent.cdf(high) - latent.cdf(low))


def threshold_jacobian(params: Array, n_slopes: int) -> Array:
    """How the coefficients and thresholds move with OrderedModel's own parameters."""
    gaps = np.append(1, np.exp(params[n_slopes + 1 :]))
    return linalg.block_diag(np.eye(n_slopes), np.tri(len(gaps)) * gaps)


def as_gaps(thresholds: Array) -> Array:
    return np.append(thresholds[0], np.log(np.diff(thresholds)))
