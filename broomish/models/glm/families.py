"""R's families and links, on those of statsmodels."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import special
from statsmodels.genmod import families as sm

from broomish.core.arrays import EPSILON, Array, or_ones
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError

LINKS = {
    "identity": sm.links.Identity,
    "log": sm.links.Log,
    "logit": sm.links.Logit,
    "probit": sm.links.Probit,
    "cloglog": sm.links.CLogLog,
    "cauchit": sm.links.Cauchy,
    "sqrt": sm.links.Sqrt,
    "inverse": sm.links.InversePower,
    "1/mu^2": sm.links.InverseSquared,
}
_PROBABILITY_LINKS = ("logit", "probit", "cloglog", "cauchit")


class _Gamma(sm.Gamma):  # type: ignore[misc]
    """statsmodels raises y / mu to 2e-16, which flattens the deviance of very skewed data."""

    def _clean(self, x: Array) -> Array:
        return x


class _Kind(NamedTuple):
    distribution: Any
    links: tuple[str, ...]  # the default first


_BINOMIAL = _Kind(sm.Binomial, (*_PROBABILITY_LINKS, "log", "identity"))
_POISSON = _Kind(sm.Poisson, ("log", "identity", "sqrt"))
KINDS = {
    "gaussian": _Kind(sm.Gaussian, ("identity", "log", "inverse", "sqrt")),
    "binomial": _BINOMIAL,
    "poisson": _POISSON,
    "Gamma": _Kind(_Gamma, ("inverse", "identity", "log", "sqrt")),
    "inverse.gaussian": _Kind(sm.InverseGaussian, ("1/mu^2", "inverse", "identity", "log")),
    "quasibinomial": _BINOMIAL,
    "quasipoisson": _POISSON,
}


@dataclass(frozen=True, repr=False)
class Family:
    """A distribution with a link. `distribution` is the statsmodels family that does the sums."""

    family: str
    link: str
    distribution: Any = field(compare=False)
    written: str = field(default="", compare=False)  # as the call shows it, if it does

    @classmethod
    def named(cls, family: str, link: str | None, written: str = "") -> Family:
        kind = KINDS[family]
        link = kind.links[0] if link is None else choose("link", link, kind.links)
        written = written or family + ("()" if link == kind.links[0] else f'(link = "{link}")')
        return cls(family, link, kind.distribution(LINKS[link](), check_link=False), written)

    @classmethod
    def of(cls, family: Any) -> Family:
        """From a name, a function such as `binomial`, or that function's result."""
        if isinstance(family, Family):
            return family
        name = getattr(family, "__name__", family)
        if not isinstance(name, str):
            raise BroomishError(
                f"family must be a name such as 'binomial', or binomial(link='probit'), not "
                f"{type(family).__name__}. It is glm()'s second argument: pass the data as data=."
            )
        if name.replace(".", "_") == "negative_binomial":
            raise BroomishError(
                "That family needs its theta, as in negative_binomial(2). To estimate theta, use "
                "glm_nb()."
            )
        name = choose("family", name.replace("_", "."), KINDS)
        return cls.named(name, None, written=name)

    def __repr__(self) -> str:
        return f"\nFamily: {self.family} \nLink function: {self.link} \n"

    @property
    def is_binomial(self) -> bool:
        return isinstance(self.distribution, sm.Binomial)

    @property
    def is_poisson(self) -> bool:
        return isinstance(self.distribution, sm.Poisson)

    @property
    def is_count(self) -> bool:
        return self.is_poisson

    @property
    def has_fixed_dispersion(self) -> bool:
        return self.family in ("binomial", "poisson", "negative.binomial")

    @property
    def has_scale_parameter(self) -> bool:
        """Whether the dispersion is a parameter of the likelihood."""
        return not (self.has_fixed_dispersion or self.family.startswith("quasi"))

    @property
    def has_units(self) -> bool:
        """Whether the linear predictor is in a power of the response's unit."""
        return self.link not in (*_PROBABILITY_LINKS, "log")

    def linear(self, mu: Array) -> Array:
        """The link function. statsmodels' own would raise a tiny or negative mean to 2e-16."""
        return np.log(mu) if self.link == "log" else np.asarray(self.distribution.link(mu))

    def mean(self, eta: Array) -> Array:
        """The inverse link, kept a rounding error away from the ends of its range."""
        mu = np.asarray(self.distribution.link.inverse(self._saturated(eta)))
        if self.link in _PROBABILITY_LINKS:
            return np.minimum(np.maximum(mu, EPSILON), 1 - EPSILON)  # quicker than clip
        return np.maximum(mu, EPSILON) if self.link == "log" else mu

    def slope(self, eta: Array) -> Array:
        """The derivative of the mean."""
        slope = np.asarray(self.distribution.link.inverse_deriv(self._saturated(eta)))
        return slope if self.has_units else np.maximum(slope, EPSILON)

    def linkfun(self, mu: Any) -> Any:
        """R's name for the link, which takes any numbers and keeps a Series' labels."""
        return np.isnan(mu) + self.linear(np.asarray(mu, dtype=float))

    def linkinv(self, eta: Any) -> Any:
        """The same for its inverse."""
        return np.isnan(eta) + self.mean(np.asarray(eta, dtype=float))

    def _saturated(self, eta: Array) -> Array:
        # R's logistic curve is flat past 30, which decides where a separated fit stops.
        limit = {"logit": 30, "cloglog": 40}.get(self.link)
        if limit is None or not np.abs(eta).max(initial=0) > limit:
            return eta
        return np.where(np.abs(eta) > limit, np.copysign(40, eta), eta)

    def allows(self, eta: Array, mu: Array) -> Any:
        """Whether these are valid for the family: one answer for each row of a stack."""
        low = -math.inf if self.family == "gaussian" else 0
        is_valid = (low < mu.min(axis=-1)) & (
            mu.max(axis=-1) < (1 if self.is_binomial else math.inf)
        )
        floor = {"log": -math.inf, "sqrt": 0, "1/mu^2": 0}.get(self.link)
        return is_valid if floor is None else is_valid & (eta.min(axis=-1) > floor)

    def deviance(self, y: Array, mu: Array, weights: Array | None) -> float:
        return float(self.distribution.deviance(y, mu, 1.0 if weights is None else weights))

    def log_likelihood(
        self, y: Array, mu: Array, weights: Array | None, trials: Array | None, deviance: float
    ) -> float:
        """At the estimate of the dispersion that R uses here: the mean deviance."""
        w = or_ones(weights, len(y))
        if self.family.startswith("quasi"):
            return math.nan
        if self.is_binomial:
            return _binomial_log_likelihood(y, mu, w, trials)
        if self.is_poisson and not np.allclose(y, np.round(y), rtol=1e-7, atol=1e-7):
            return -math.inf
        with np.errstate(all="ignore"):
            if self.family == "gaussian":
                variance = 2 * np.pi * np.float64(deviance) / len(y)
                return float(np.log(w).sum() - len(y) * (np.log(variance) + 1)) / 2
            scale = 1.0 if self.has_fixed_dispersion else np.float64(deviance) / w.sum()
            return float(self.distribution.loglike(y, mu, freq_weights=w, scale=scale))


def _binomial_log_likelihood(y: Array, mu: Array, weights: Array, trials: Array | None) -> float:
    size = weights if trials is None or trials.max() <= 1 else trials
    n, successes = np.round(size), np.round(size * y)
    density = special.xlogy(successes, mu) + special.xlog1py(n - successes, -mu)
    if n.max() > 1:
        density -= np.log1p(n) + special.betaln(successes + 1, n - successes + 1)
    return float(np.sum(density * np.divide(weights, size, out=np.zeros(len(y)), where=size > 0)))


@public
def gaussian(link: str = "identity") -> Family:
    """Normal errors, with the identity, log, inverse or sqrt link. R: ``gaussian``.

    Examples
    --------
    >>> br.glm("mpg ~ wt", br.gaussian(link="log"), mtcars).family.link
    'log'
    """
    return Family.named("gaussian", link)


@public
def binomial(link: str = "logit") -> Family:
    """Successes, with the logit, probit, cloglog, cauchit, log or identity link. R: ``binomial``.

    Examples
    --------
    >>> br.coef(br.glm("am ~ wt", br.binomial(link="probit"), mtcars)).round(3).to_dict()
    {'(Intercept)': 6.726, 'wt': -2.258}
    """
    return Family.named("binomial", link)


@public
def poisson(link: str = "log") -> Family:
    """Counts, with the log, identity or sqrt link. R: ``poisson``.

    Examples
    --------
    >>> br.glm("carb ~ hp", br.poisson, mtcars).dispersion
    1.0
    """
    return Family.named("poisson", link)


@public
def Gamma(link: str = "inverse") -> Family:
    """Positive amounts, with the inverse, identity, log or sqrt link. R: ``Gamma``.

    Examples
    --------
    >>> round(br.glm("mpg ~ wt", br.Gamma(), mtcars).deviance, 4)
    0.5325
    """
    return Family.named("Gamma", link)


@public
def inverse_gaussian(link: str = "1/mu^2") -> Family:
    """Skewed amounts, with the 1/mu^2, inverse, identity or log link. R: ``inverse.gaussian``.

    Examples
    --------
    >>> br.inverse_gaussian().link
    '1/mu^2'
    """
    return Family.named("inverse.gaussian", link)


@public
def quasibinomial(link: str = "logit") -> Family:
    """As `binomial`, with the dispersion estimated. R: ``quasibinomial``.

    Examples
    --------
    >>> br.AIC(br.glm("am ~ wt", br.quasibinomial(), mtcars))
    nan
    """
    return Family.named("quasibinomial", link)


@public
def quasipoisson(link: str = "log") -> Family:
    """As `poisson`, with the dispersion estimated. R: ``quasipoisson``.

    Examples
    --------
    >>> round(br.glm("breaks ~ wool", br.quasipoisson(), br.data("warpbreaks")).dispersion, 2)
    5.76
    """
    return Family.named("quasipoisson", link)
