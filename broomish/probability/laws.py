"""The table of distributions, over SciPy's special functions."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.probability.law import Counts, Formula, Law, is_whole
from broomish.probability.logarithms import (
    far_beta_tail,
    far_gamma_tail,
    log_beta_kernel,
    log_binomial,
    log_poisson,
    mend,
)
from broomish.probability.tukey import range_quantile, range_tail

_ENDLESS = 1e20  # stands for an infinite parameter, which no double can tell from it
_MOST_NCP = 1_000_000  # SciPy's series grow with it
_HUGE = 1e100  # whose square may overflow


def _sign(upper: bool) -> int:
    return -1 if upper else 1


def _line(*parameters: Array) -> tuple[float, float]:
    return -np.inf, np.inf


def _capped(*parameters: Array) -> list[Array]:
    return [np.minimum(parameter, _ENDLESS) for parameter in parameters]


def _symmetric(cdf: Formula, inverse: Formula, log_density: Formula, log_cdf: Formula) -> Law:
    """A standard distribution, given a location and a scale."""
    return Law(
        lambda x, at, scale, upper: cdf((x - at) / (_sign(upper) * scale)),
        lambda p, at, scale, upper: at + _sign(upper) * scale * inverse(p),
        lambda at, scale: scale >= 0,
        lambda x, at, scale: log_density((x - at) / scale) - np.log(scale),
        lambda x, at, scale, upper: log_cdf((x - at) / (_sign(upper) * scale)),
        _line,
        lambda at, scale: np.where(scale == 0, at, np.nan),
    )


def _log_normal(z: Array) -> Array:
    return -(z * z + np.log(2 * np.pi)) / 2


def _log_logistic(z: Array) -> Array:
    return -np.abs(z) - 2 * np.log1p(np.exp(-np.abs(z)))


def _exp_tail(x: Array, rate: Array, upper: bool) -> Array:
    hazard = np.where(x == 0, 0, rate * x)
    return np.exp(-hazard) if upper else -np.expm1(-hazard)


def _gamma_tail(x: Array, shape: Array, scale: Any, upper: bool) -> Array:
    tail = (special.gammaincc if upper else special.gammainc)(shape, x / scale)
    return mend(tail, shape == 0, np.not_equal, x > 0, upper)


def _gamma_inverse(p: Array, shape: Array, scale: Any, upper: bool) -> Array:
    x = scale * (special.gammainccinv if upper else special.gammaincinv)(shape, p)
    return np.where(shape == 0, 0, x)


def _log_gamma(x: Array, shape: Array, scale: Any) -> Array:
    logs = log_poisson(shape - 1, x / scale) - np.log(scale)
    return np.where((x == 0) & (shape == 0), np.inf, logs)


def _beta_tail(x: Array, y: Array, a: Array, b: Array, upper: bool) -> Array:
    """`y` is 1 - x, and has the digits where x is near 1."""
    if upper:
        x, y, a, b = y, x, b, a
    # The complement is slow, so it is kept for where the rounding of x would show.
    is_rounded = y < 1e-4
    return mend(special.betainc(a, b, x), is_rounded, special.betaincc, b, a, y)


def _far_beta(x: Array, y: Array, a: Array, b: Array, upper: bool) -> Array:
    return far_beta_tail(y, x, b, a) if upper else far_beta_tail(x, y, a, b)


def _log_beta(x: Array, a: Array, b: Array) -> Array:
    def direct(x: Array, a: Array, b: Array) -> Array:
        return special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)

    logs = log_beta_kernel(x, 1 - x, a, b) - np.log(x * (1 - x))
    logs = mend(logs, (x == 0) | (x == 1), direct, x, a, b)
    return np.where((a == 0) & (b == 0), np.where(x * (1 - x) == 0, np.inf, -np.inf), logs)


def _beta_probability(x: Array, a: Array, b: Array, upper: bool) -> Array:
    # With both shapes 0, half the mass is at each end.
    return np.where((a == 0) & (b == 0), 0.5, _beta_tail(x, 1 - x, a, b, upper))


def _beta_inverse(p: Array, a: Array, b: Array, upper: bool) -> Array:
    x = (special.betainccinv if upper else special.betaincinv)(a, b, p)
    return np.where((a == 0) & (b == 0), (1 + _sign(upper) * np.sign(p - 0.5)) / 2, x)


def _beta_point(a: Array, b: Array) -> Array:
    is_point = (a == 0) | (b == 0) | np.isinf(a + b)
    return np.where(is_point, np.where(np.isinf(a) & np.isinf(b), 0.5, 1 / (1 + b / a)), np.nan)


def _f_as_beta(x: Array, df1: Array, df2: Array) -> tuple[Array, Array, Array, Array]:
    df1, df2 = _capped(df1, df2)
    odds = df1 / df2 * x
    return 1 / (1 + 1 / odds), 1 / (1 + odds), df1 / 2, df2 / 2


def _log_f(x: Array, df1: Array, df2: Array) -> Array:
    at_zero = special.xlogy(df1 / 2 - 1, 0)
    kernel = log_beta_kernel(*_f_as_beta(x, df1, df2))
    kernel = mend(kernel, np.isinf(df1), _log_gamma_kernel, 1 / x, df2 / 2)
    kernel = mend(kernel, np.isinf(df2), _log_gamma_kernel, x, df1 / 2)
    return np.where(x == 0, at_zero, kernel - np.log(x))


def _log_gamma_kernel(x: Array, shape: Array) -> Array:
    """The limit of the beta's kernel, as one of F's degrees of freedom grows."""
    return log_poisson(shape, shape * x) + np.log(shape)


def _far_f(x: Array, df1: Array, df2: Array, upper: bool) -> Array:
    logs = _far_beta(*_f_as_beta(x, df1, df2), upper)
    logs = mend(logs, np.isinf(df1), partial(far_gamma_tail, upper=not upper), df2 / x / 2, df2 / 2)
    return mend(logs, np.isinf(df2), partial(far_gamma_tail, upper=upper), df1 * x / 2, df1 / 2)


def _f_inverse(p: Array, df1: Array, df2: Array, upper: bool) -> Array:
    a, b = df1 / 2, df2 / 2
    # A beta quantile and its complement, each from its own side, keep both tails accurate.
    near, far = (special.betaincinv, special.betainccinv)[:: _sign(upper)]
    share = near(a, b, p)
    x = share / mend(1 - share, share > 0.99, far, b, a, p) * b / a
    x = mend(x, np.isinf(a), lambda p, b: b / _gamma_inverse(p, b, 1, not upper), p, b)
    return mend(x, np.isinf(b), lambda p, a: _gamma_inverse(p, a, 1, upper) / a, p, a)


def lower_t_quantile(p: Any, df: Any) -> Any:
    """SciPy's quantile, and a Newton step: older versions are good to only nine digits."""
    t = special.stdtrit(df, p)
    return t - (special.stdtr(df, t) - p) / np.exp(_log_t(t, df))


def _log_t(x: Array, df: Array) -> Array:
    (nu,) = _capped(df)
    z = np.abs(x) / np.sqrt(nu)
    spread = mend(np.log1p(np.minimum(z, _HUGE) ** 2), z > _HUGE, lambda z: 2 * np.log(z), z)
    logs = np.log(special.poch(nu / 2, 0.5) / np.sqrt(nu * np.pi)) - (nu + 1) / 2 * spread
    return mend(logs, np.isinf(df), _log_normal, x)


def _t_tail(x: Array, df: Array, upper: bool) -> Array:
    z = _sign(upper) * x
    return mend(special.stdtr(df, z), z < -_HUGE, lambda *t: np.exp(_far_t(*t)), z, df)


def _far_t(x: Array, df: Array, upper: bool = False) -> Array:
    logs = _far_beta(*_f_as_beta(x * x, np.ones(1), df), upper=True) - np.log(2)
    logs = np.where(np.abs(x) > _HUGE, _log_t(x, df) + np.log(np.abs(x) / df), logs)
    return np.where(np.isinf(df), special.log_ndtr(-np.abs(x)), logs)


def _t_inverse(p: Array, df: Array, upper: bool) -> Array:
    return _sign(upper) * np.sign(0.5 - p) * lower_t_quantile(np.minimum(p, 1 - p), df)


def _skewed_guess(p: Array, mean: Array, variance: Array, skew: Any, upper: bool) -> Array:
    """The Cornish-Fisher expansion. `skew` is the third moment over the variance."""
    z = _sign(upper) * special.ndtri(p)
    return mean + np.sqrt(variance) * z + skew * (z * z - 1) / 6


def _scipy(name: str, method: str, x: Array, *parameters: Array) -> Array:
    from scipy import stats  # slow to import

    *df, ncp = parameters
    if (np.abs(ncp) > _MOST_NCP).any():
        raise BroomishError(f"ncp must be at most {_MOST_NCP:,}. Use a normal approximation.")
    # SciPy refuses degrees of freedom of 0 or infinity, which these cannot be told from.
    df = [np.clip(n, 1e-20, 1e14) for n in df]
    try:
        return getattr(getattr(stats, name), method)(x, *df, ncp)
    except OverflowError:
        raise BroomishError(
            "With ncp, values or parameters this large are not supported."
        ) from None


def _noncentral(name: str, is_valid: Formula) -> Law:
    """One of SciPy's distributions, whose last parameter is the noncentrality."""
    return Law(
        lambda *given, upper: _scipy(name, "sf" if upper else "cdf", *given),
        lambda *given, upper: _scipy(name, "isf" if upper else "ppf", *given),
        is_valid,
        lambda *given: np.log(_scipy(name, "pdf", *given)),
    )


def _has_shapes(a: Array, b: Array, ncp: Array) -> Array:
    return (a > 0) & (b > 0) & (ncp >= 0)


def _noncentral_chisq_tail(x: Array, df: Array, ncp: Array, upper: bool) -> Array:
    tail = _scipy("ncx2", "sf" if upper else "cdf", x, df, ncp)
    at_zero = -np.expm1(-ncp / 2) if upper else np.exp(-ncp / 2)
    return np.where((x == 0) & (df == 0), at_zero, tail)


def _noncentral_chisq_inverse(p: Array, df: Array, ncp: Array, upper: bool) -> Array:
    is_positive = (df > 0) | ((1 - p if upper else p) > np.exp(-ncp / 2))
    return mend(0.0, is_positive, partial(_scipy, "ncx2", "isf" if upper else "ppf"), p, df, ncp)


def _log_noncentral_chisq(x: Array, df: Array, ncp: Array) -> Array:
    logs = np.log(_scipy("ncx2", "pdf", x, df, ncp))
    logs = mend(logs, logs < -600, partial(_scipy, "ncx2", "logpdf"), x, df, ncp)
    return np.where(x == 0, _log_gamma(x, df / 2, 2) - ncp / 2, logs)


def _log_nct(x: Array, df: Array, ncp: Array) -> Array:
    def from_tails(x: Array, df: Array, ncp: Array) -> Array:
        x, ncp = -np.abs(x), -np.sign(x) * ncp  # the lower tail, by symmetry
        wider = _scipy("nct", "cdf", x * np.sqrt(1 + 2 / df), df + 2, ncp)
        return df / x * (wider - _scipy("nct", "cdf", x, df, ncp))

    def near_zero(x: Array, df: Array, ncp: Array) -> Array:
        """Where `from_tails` would divide 0 by 0."""
        return np.exp(-ncp * ncp / 2) * special.poch(df / 2, 0.5) / np.sqrt(np.pi * df)

    # Far out on the short side, SciPy's density may overflow, or be NaN or noise around 0.
    is_safe = (x * ncp >= 0) | (np.abs(x) < 1) | (df < 300)
    density = mend(np.nan, is_safe, partial(_scipy, "nct", "pdf"), x, df, ncp)
    density = mend(density, np.isnan(density) & (np.abs(x) < 1e-9), near_zero, x, df, ncp)
    return np.log(np.maximum(mend(density, np.isnan(density), from_tails, x, df, ncp), 0))


def _log_noncentral_t(x: Array, df: Array, ncp: Array) -> Array:
    # SciPy's density loses more digits past this than the normal limit does.
    return mend(_log_normal(x - ncp), df < 1e8, _log_nct, x, df, ncp)


_NONCENTRAL_CHISQ = Law(
    _noncentral_chisq_tail,
    _noncentral_chisq_inverse,
    lambda df, ncp: (df >= 0) & (ncp >= 0),
    _log_noncentral_chisq,
)
_NONCENTRAL_F = _noncentral("ncf", _has_shapes)


def _beta_as_f(x: Array, a: Array, b: Array, ncp: Array) -> tuple[Array, ...]:
    return x / (1 - x) * b / a, 2 * a, 2 * b, ncp


def _log_noncentral_beta(x: Array, a: Array, b: Array, ncp: Array) -> Array:
    inner = np.log(_scipy("ncf", "pdf", *_beta_as_f(x, a, b, ncp)) * b / a / (1 - x) ** 2)
    ends = _log_beta(x, a, b) + np.where(x == 0, -ncp / 2, np.log1p(ncp / 2 / a))
    return np.where((x == 0) | (x == 1), ends, inner)


_NONCENTRAL_BETA = Law(
    lambda *given, upper: _NONCENTRAL_F.tail(*_beta_as_f(*given), upper=upper),
    lambda p, a, b, ncp, upper: (
        1 / (1 + b / a / _NONCENTRAL_F.inverse(p, 2 * a, 2 * b, ncp, upper=upper))
    ),
    _has_shapes,
    _log_noncentral_beta,
    support=lambda *parameters: (0, 1),
)

LAWS = {
    "norm": _symmetric(special.ndtr, special.ndtri, _log_normal, special.log_ndtr),
    "logis": replace(
        _symmetric(special.expit, special.logit, _log_logistic, special.log_expit),
        is_valid=lambda at, scale: scale > 0,
    ),
    "lnorm": Law(
        lambda x, at, sd, upper: special.ndtr((np.log(x) - at) / (_sign(upper) * sd)),
        lambda p, at, sd, upper: np.exp(at + _sign(upper) * sd * special.ndtri(p)),
        lambda at, sd: sd >= 0,
        lambda x, at, sd: np.where(
            x == 0, -np.inf, _log_normal((np.log(x) - at) / sd) - np.log(x * sd)
        ),
        lambda x, at, sd, upper: special.log_ndtr((np.log(x) - at) / (_sign(upper) * sd)),
        point_mass=lambda at, sd: np.where(sd == 0, np.exp(at), np.nan),
    ),
    "unif": Law(
        lambda x, low, high, upper: (high - x if upper else x - low) / (high - low),
        lambda p, low, high, upper: (high if upper else low) + _sign(upper) * p * (high - low),
        lambda low, high: low <= high,
        lambda x, low, high: np.where(low < high, -np.log(high - low), np.nan),
        lambda x, low, high, upper: np.log(high - x if upper else x - low) - np.log(high - low),
        lambda low, high: (low, high),
    ),
    "exp": Law(
        _exp_tail,
        lambda p, rate, upper: -(np.log(p) if upper else np.log1p(-p)) / rate,
        lambda rate: rate >= 0,
        lambda x, rate: np.log(rate) - rate * x,
        lambda x, rate, upper: -rate * x if upper else np.log(rate * x),
    ),
    "gamma": Law(
        _gamma_tail,
        _gamma_inverse,
        lambda shape, scale: (shape >= 0) & (scale > 0),
        _log_gamma,
        lambda x, shape, scale, upper: far_gamma_tail(x / scale, shape, upper),
    ),
    "chisq": Law(
        lambda x, df, upper: _gamma_tail(x, df / 2, 2, upper),
        lambda p, df, upper: _gamma_inverse(p, df / 2, 2, upper),
        lambda df: df >= 0,
        lambda x, df: _log_gamma(x, df / 2, 2),
        lambda x, df, upper: far_gamma_tail(x / 2, df / 2, upper),
        noncentral=_NONCENTRAL_CHISQ,
    ),
    "beta": Law(
        _beta_probability,
        _beta_inverse,
        lambda a, b: (a >= 0) & (b >= 0),
        _log_beta,
        lambda x, a, b, upper: _far_beta(x, 1 - x, a, b, upper),
        lambda a, b: (0, 1),
        _beta_point,
        _NONCENTRAL_BETA,
    ),
    "t": Law(
        _t_tail,
        _t_inverse,
        lambda df: df > 0,
        _log_t,
        _far_t,
        _line,
        noncentral=replace(
            _noncentral("nct", lambda df, ncp: df > 0), log_density=_log_noncentral_t, support=_line
        ),
    ),
    "f": Law(
        lambda x, df1, df2, upper: _beta_tail(*_f_as_beta(x, df1, df2), upper),
        _f_inverse,
        lambda df1, df2: (df1 > 0) & (df2 > 0),
        _log_f,
        _far_f,
        point_mass=lambda df1, df2: np.where(np.isinf(df1) & np.isinf(df2), 1, np.nan),
        noncentral=_NONCENTRAL_F,
    ),
    "binom": Counts(
        lambda k, n, p, upper: _beta_tail(p, 1 - p, k + 1, n - k, not upper),
        lambda q, n, p, upper: _skewed_guess(q, n * p, n * p * (1 - p), 1 - 2 * p, upper),
        lambda n, p: (n >= 0) & (n < np.inf) & is_whole(n) & (p >= 0) & (p <= 1),
        lambda k, n, p: np.minimum(log_binomial(k, n - k, p, 1 - p), 0),
        lambda k, n, p, upper: _far_beta(p, 1 - p, k + 1, n - k, not upper),
        lambda n, p: (0, np.rint(n)),
    ),
    "pois": Counts(
        lambda k, mean, upper: _gamma_tail(mean, k + 1, 1, not upper),
        lambda p, mean, upper: _skewed_guess(p, mean, mean, 1, upper),
        lambda mean: mean >= 0,
        log_poisson,
        lambda k, mean, upper: far_gamma_tail(mean, k + 1, not upper),
        lambda mean: (0, np.where(mean == 0, 0, np.inf)),
    ),
    "tukey": Law(range_tail, range_quantile, lambda nmeans, df: (nmeans >= 2) & (df >= 1)),
}
"""Each distribution, under the name that follows R's d, p or q."""
