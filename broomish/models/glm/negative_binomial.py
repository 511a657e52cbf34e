"""The negative binomial family, whose variance is mu + mu^2 / theta for a known theta.

The usual formulas subtract terms that grow with theta and with the counts. Those here keep their
digits all the way to the Poisson, which is the limit as theta grows.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import special
from statsmodels.genmod import families as sm

from broomish.core.arrays import Array
from broomish.core.checks import check_positive, choose, public
from broomish.models.glm.families import KINDS, LINKS, Family
from broomish.text.numerals import as_character, round_decimal

COUNT_LINKS = KINDS["poisson"].links
_SERIES_FROM = 100  # where three terms of Stirling's series are exact to rounding


def unit_deviances(y: Array, mu: Array, theta: float) -> Array:
    gap = y - mu
    halves = special.xlog1py(y, gap / mu * (theta / (y + theta)))
    return np.asarray(2 * (halves - theta * np.log1p(gap / (mu + theta))))


def poisson_saturated(y: Array) -> Array:
    """The Poisson's log density of each count, at a mean equal to it."""
    return np.asarray(special.xlogy(y, y) - y - special.gammaln(y + 1))


def saturated_gap(y: Array, theta: float) -> Array:
    """What a finite theta adds to `poisson_saturated`, above its first two derivatives in theta."""
    x = np.append(y + theta, theta)
    exact = [
        special.gammaln(x) - x * np.log(x) + x,
        special.digamma(x) - np.log(x),
        special.zeta(2, x) - 1 / x,
    ]
    r = 1 / x
    series = [
        np.log(2 * np.pi * r) / 2 + r / 12 - r**3 / 360 + r**5 / 1260,
        -r / 2 - r**2 / 12 + r**4 / 120 - r**6 / 252,
        r**2 / 2 + r**3 / 6 - r**5 / 30 + r**7 / 42,
    ]
    remainders = np.where(x < _SERIES_FROM, exact, series)
    return np.asarray(remainders[:, :-1] - remainders[:, -1:])


class _Distribution(sm.NegativeBinomial):  # type: ignore[misc]
    def _resid_dev(self, endog: Array, mu: Array) -> Array:
        return unit_deviances(endog, mu, 1 / self.alpha)


@dataclass(frozen=True, repr=False)
class NegativeBinomial(Family):
    theta: float = math.inf
    is_estimated: bool = False  # then theta accounts for all the dispersion

    @classmethod
    def at(cls, theta: float, link: str, is_estimated: bool = False) -> NegativeBinomial:
        if math.isinf(theta):
            distribution = sm.Poisson(LINKS[link](), check_link=False)
        else:
            distribution = _Distribution(LINKS[link](), 1 / theta, check_link=False)
        name = f"Negative Binomial({as_character(float(round_decimal(theta, 4)))})"
        arguments = as_character(theta) + ("" if link == "log" else f', link = "{link}"')
        return cls(name, link, distribution, f"negative.binomial({arguments})", theta, is_estimated)

    @property
    def is_count(self) -> bool:
        return True

    @property
    def has_fixed_dispersion(self) -> bool:
        return self.is_estimated

    @property
    def has_scale_parameter(self) -> bool:
        return False

    def log_likelihood(
        self, y: Array, mu: Array, weights: Array | None, trials: Array | None, deviance: float
    ) -> float:
        counts, places = np.unique(y, return_inverse=True)
        saturated = poisson_saturated(counts)
        if math.isfinite(self.theta):
            saturated += saturated_gap(counts, self.theta)[0]
        return float(np.bincount(places, weights) @ saturated - deviance / 2)


@public
def negative_binomial(theta: float, link: str = "log") -> Family:
    """Counts of variance mu + mu^2 / theta, for a known theta. R: ``MASS::negative.binomial``.

    The link is log, identity or sqrt. As in R, `glm` estimates a dispersion on top of that
    variance, unless `summary` is given ``dispersion=1``. `glm_nb` estimates theta instead.

    Examples
    --------
    >>> br.glm("carb ~ hp", br.negative_binomial(2), mtcars).family.family
    'Negative Binomial(2)'
    """
    check_positive("theta", theta)
    return NegativeBinomial.at(float(theta), choose("link", link, COUNT_LINKS))
