"""R's density, distribution and quantile functions: a signature for each row of `LAWS`.

Each takes a number, an array or a Series, and returns the same.
"""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import pandas as pd

from broomish.core.arrays import Array
from broomish.core.checks import public
from broomish.core.errors import BroomishError, shown, warn
from broomish.probability.laws import LAWS
from broomish.probability.laws import lower_t_quantile as lower_t_quantile
from broomish.probability.logarithms import mend

_METHODS = {"d": "density", "p": "probability", "q": "quantile"}


@np.errstate(all="ignore")
def _compute(name: str, *given: Any, ncp: Any = None, **options: bool) -> Any:
    """The function of this `name`, in the form of the first Series that it was given."""
    law, method = LAWS[name[1:]], _METHODS[name[0]]
    if isinstance(ncp, bool | np.bool_):
        raise BroomishError(
            f"ncp={ncp} must be a number. Name the argument, as in lower_tail={ncp}."
        )
    given = given if ncp is None else (*given, ncp)
    labelled = next((value for value in given if isinstance(value, pd.Series)), None)
    x, *parameters = arrays = _doubles(name, given, labelled)

    def under(law: Any, x: Array, *parameters: Array) -> Array:
        is_valid = law.is_valid(*parameters)
        return np.where(is_valid, getattr(law, method)(x, *parameters, **options), np.nan)

    if ncp is None:
        values = under(law, *arrays)
    else:
        central = under(law, x, *parameters[:-1]) + 0 * parameters[-1]
        values = mend(
            central, parameters[-1] != 0, functools.partial(under, law.noncentral), *arrays
        )
    is_missing = functools.reduce(np.logical_or, map(np.isnan, arrays))
    if (np.isnan(values) & ~is_missing).any():
        warn("NaNs produced: a probability is outside 0 to 1, or a parameter outside its range.")
    values = np.where(is_missing, np.nan, values) if is_missing.any() else values
    if labelled is not None and values.shape == labelled.shape:
        return pd.Series(values, labelled.index.view(), name=labelled.name, copy=False)
    return values if values.ndim else float(values)


def _doubles(name: str, given: tuple[Any, ...], labelled: pd.Series | None) -> list[Array]:
    arrays = []
    for value in given:
        if isinstance(value, pd.Series) and labelled is not None:
            value = _paired(name, value, labelled.index)
        try:
            if isinstance(value, pd.Series | pd.api.extensions.ExtensionArray):
                value = value.to_numpy(float, na_value=np.nan)
            arrays.append(np.asarray(value, dtype=float))
        except (TypeError, ValueError):
            raise BroomishError(f"{name}() takes numbers, not {shown(value)}.") from None
    shapes = [array.shape for array in arrays]
    try:
        np.broadcast_shapes(*shapes)
    except ValueError:
        raise BroomishError(
            f"The arguments of {name}() have the shapes {shapes}. Give each one value, or as many "
            "as the others."
        ) from None
    return arrays


def _paired(name: str, series: pd.Series, index: pd.Index) -> pd.Series:
    if series.index.equals(index) or len(series) != len(index) or len(series) == 1:
        return series
    if series.index.is_unique and index.isin(series.index).all():
        return series.reindex(index)
    raise BroomishError(
        f"The Series given to {name}() have different row labels. Give them one index, or pass "
        ".to_numpy() to match by position."
    )


@np.errstate(divide="ignore")
def _gamma_scale(rate: Any, scale: Any) -> Any:
    if rate is not None and scale is not None:
        raise BroomishError("Give rate or scale, not both: each is 1 over the other.")
    if rate is None:
        return 1 if scale is None else scale
    (rates,) = _doubles("gamma", (rate,), None)
    return pd.Series(1 / rates, rate.index) if isinstance(rate, pd.Series) else 1 / rates


@public
def dnorm(x: Any, mean: Any = 0, sd: Any = 1, log: bool = False) -> Any:
    """The normal density. R: ``dnorm``.

    Examples
    --------
    >>> round(br.dnorm(1.96), 4)
    0.0584
    """
    return _compute("dnorm", x, mean, sd, log=log)


@public
def pnorm(q: Any, mean: Any = 0, sd: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The normal distribution function. R: ``pnorm``.

    Examples
    --------
    >>> round(br.pnorm(1.96), 4)
    0.975
    """
    return _compute("pnorm", q, mean, sd, upper=not lower_tail, log=log_p)


@public
def qnorm(p: Any, mean: Any = 0, sd: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The normal quantile. R: ``qnorm``.

    Examples
    --------
    >>> round(br.qnorm(0.975), 4)
    1.96
    """
    return _compute("qnorm", p, mean, sd, upper=not lower_tail, log=log_p)


@public
def dt(x: Any, df: Any, *, ncp: Any = None, log: bool = False) -> Any:
    """The t density, noncentral if `ncp` is given. R: ``dt``.

    Examples
    --------
    >>> round(br.dt(2, 5), 4)
    0.0651
    """
    return _compute("dt", x, df, ncp=ncp, log=log)


@public
def pt(q: Any, df: Any, *, ncp: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The t distribution function, noncentral if `ncp` is given. R: ``pt``.

    Examples
    --------
    >>> round(br.pt(2, 5), 4)
    0.949
    """
    return _compute("pt", q, df, ncp=ncp, upper=not lower_tail, log=log_p)


@public
def qt(p: Any, df: Any, *, ncp: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The t quantile, noncentral if `ncp` is given. R: ``qt``.

    Examples
    --------
    >>> round(br.qt(0.975, 5), 4)
    2.5706
    """
    return _compute("qt", p, df, ncp=ncp, upper=not lower_tail, log=log_p)


@public
def df(x: Any, df1: Any, df2: Any, *, ncp: Any = None, log: bool = False) -> Any:
    """The F density, noncentral if `ncp` is given. R: ``df``.

    Examples
    --------
    >>> round(br.df(4.1, 2, 10), 4)
    0.0275
    """
    return _compute("df", x, df1, df2, ncp=ncp, log=log)


@public
def pf(
    q: Any, df1: Any, df2: Any, *, ncp: Any = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The F distribution function, noncentral if `ncp` is given. R: ``pf``.

    Examples
    --------
    >>> round(br.pf(4.1, 2, 10), 4)
    0.9499
    """
    return _compute("pf", q, df1, df2, ncp=ncp, upper=not lower_tail, log=log_p)


@public
def qf(
    p: Any, df1: Any, df2: Any, *, ncp: Any = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The F quantile, noncentral if `ncp` is given. R: ``qf``.

    Examples
    --------
    >>> round(br.qf(0.975, 2, 10), 4)
    5.4564
    """
    return _compute("qf", p, df1, df2, ncp=ncp, upper=not lower_tail, log=log_p)


@public
def dchisq(x: Any, df: Any, *, ncp: Any = None, log: bool = False) -> Any:
    """The chi-squared density, noncentral if `ncp` is given. R: ``dchisq``.

    Examples
    --------
    >>> round(br.dchisq(3.84, 1), 4)
    0.0298
    """
    return _compute("dchisq", x, df, ncp=ncp, log=log)


@public
def pchisq(
    q: Any, df: Any, *, ncp: Any = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chi-squared distribution function, noncentral if `ncp` is given. R: ``pchisq``.

    Examples
    --------
    >>> round(br.pchisq(3.84, 1), 4)
    0.95
    """
    return _compute("pchisq", q, df, ncp=ncp, upper=not lower_tail, log=log_p)


@public
def qchisq(
    p: Any, df: Any, *, ncp: Any = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chi-squared quantile, noncentral if `ncp` is given. R: ``qchisq``.

    Examples
    --------
    >>> round(br.qchisq(0.975, 1), 4)
    5.0239
    """
    return _compute("qchisq", p, df, ncp=ncp, upper=not lower_tail, log=log_p)


@public
def dbinom(x: Any, size: Any, prob: Any, log: bool = False) -> Any:
    """The binomial probability. R: ``dbinom``.

    Examples
    --------
    >>> round(br.dbinom(3, 10, 0.5), 4)
    0.1172
    """
    return _compute("dbinom", x, size, prob, log=log)


@public
def pbinom(q: Any, size: Any, prob: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The binomial distribution function. R: ``pbinom``.

    Examples
    --------
    >>> round(br.pbinom(3, 10, 0.5), 4)
    0.1719
    """
    return _compute("pbinom", q, size, prob, upper=not lower_tail, log=log_p)


@public
def qbinom(p: Any, size: Any, prob: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The binomial quantile. R: ``qbinom``.

    Examples
    --------
    >>> round(br.qbinom(0.975, 10, 0.5), 4)
    8.0
    """
    return _compute("qbinom", p, size, prob, upper=not lower_tail, log=log_p)


@public
def dpois(x: Any, lambda_: Any, log: bool = False) -> Any:
    """The Poisson probability. R: ``dpois``.

    Examples
    --------
    >>> round(br.dpois(3, 2), 4)
    0.1804
    """
    return _compute("dpois", x, lambda_, log=log)


@public
def ppois(q: Any, lambda_: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Poisson distribution function. R: ``ppois``.

    Examples
    --------
    >>> round(br.ppois(3, 2), 4)
    0.8571
    """
    return _compute("ppois", q, lambda_, upper=not lower_tail, log=log_p)


@public
def qpois(p: Any, lambda_: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Poisson quantile. R: ``qpois``.

    Examples
    --------
    >>> round(br.qpois(0.975, 2), 4)
    5.0
    """
    return _compute("qpois", p, lambda_, upper=not lower_tail, log=log_p)


@public
def dunif(x: Any, min: Any = 0, max: Any = 1, log: bool = False) -> Any:
    """The uniform density. R: ``dunif``.

    Examples
    --------
    >>> round(br.dunif(1, 0, 4), 4)
    0.25
    """
    return _compute("dunif", x, min, max, log=log)


@public
def punif(q: Any, min: Any = 0, max: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The uniform distribution function. R: ``punif``.

    Examples
    --------
    >>> round(br.punif(1, 0, 4), 4)
    0.25
    """
    return _compute("punif", q, min, max, upper=not lower_tail, log=log_p)


@public
def qunif(p: Any, min: Any = 0, max: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The uniform quantile. R: ``qunif``.

    Examples
    --------
    >>> round(br.qunif(0.975, 0, 4), 4)
    3.9
    """
    return _compute("qunif", p, min, max, upper=not lower_tail, log=log_p)


@public
def dexp(x: Any, rate: Any = 1, log: bool = False) -> Any:
    """The exponential density. R: ``dexp``.

    Examples
    --------
    >>> round(br.dexp(1, 2), 4)
    0.2707
    """
    return _compute("dexp", x, rate, log=log)


@public
def pexp(q: Any, rate: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The exponential distribution function. R: ``pexp``.

    Examples
    --------
    >>> round(br.pexp(1, 2), 4)
    0.8647
    """
    return _compute("pexp", q, rate, upper=not lower_tail, log=log_p)


@public
def qexp(p: Any, rate: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The exponential quantile. R: ``qexp``.

    Examples
    --------
    >>> round(br.qexp(0.975, 2), 4)
    1.8444
    """
    return _compute("qexp", p, rate, upper=not lower_tail, log=log_p)


@public
def dgamma(x: Any, shape: Any, rate: Any = None, scale: Any = None, log: bool = False) -> Any:
    """The gamma density, with a `rate` (1 by default) or a `scale`. R: ``dgamma``.

    Examples
    --------
    >>> round(br.dgamma(1, 2, 3), 4)
    0.4481
    """
    return _compute("dgamma", x, shape, _gamma_scale(rate, scale), log=log)


@public
def pgamma(
    q: Any,
    shape: Any,
    rate: Any = None,
    scale: Any = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The gamma distribution function, with a `rate` (1 by default) or a `scale`. R: ``pgamma``.

    Examples
    --------
    >>> round(br.pgamma(1, 2, 3), 4)
    0.8009
    """
    return _compute("pgamma", q, shape, _gamma_scale(rate, scale), upper=not lower_tail, log=log_p)


@public
def qgamma(
    p: Any,
    shape: Any,
    rate: Any = None,
    scale: Any = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The gamma quantile, with a `rate` (1 by default) or a `scale`. R: ``qgamma``.

    Examples
    --------
    >>> round(br.qgamma(0.975, 2, 3), 4)
    1.8572
    """
    return _compute("qgamma", p, shape, _gamma_scale(rate, scale), upper=not lower_tail, log=log_p)


@public
def dbeta(x: Any, shape1: Any, shape2: Any, ncp: Any = None, log: bool = False) -> Any:
    """The beta density, noncentral if `ncp` is given. R: ``dbeta``.

    Examples
    --------
    >>> round(br.dbeta(0.5, 2, 3), 4)
    1.5
    """
    return _compute("dbeta", x, shape1, shape2, ncp=ncp, log=log)


@public
def pbeta(
    q: Any, shape1: Any, shape2: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The beta distribution function, noncentral if `ncp` is given. R: ``pbeta``.

    Examples
    --------
    >>> round(br.pbeta(0.5, 2, 3), 4)
    0.6875
    """
    return _compute("pbeta", q, shape1, shape2, ncp=ncp, upper=not lower_tail, log=log_p)


@public
def qbeta(
    p: Any, shape1: Any, shape2: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The beta quantile, noncentral if `ncp` is given. R: ``qbeta``.

    Examples
    --------
    >>> round(br.qbeta(0.975, 2, 3), 4)
    0.8059
    """
    return _compute("qbeta", p, shape1, shape2, ncp=ncp, upper=not lower_tail, log=log_p)


@public
def dlogis(x: Any, location: Any = 0, scale: Any = 1, log: bool = False) -> Any:
    """The logistic density. R: ``dlogis``.

    Examples
    --------
    >>> round(br.dlogis(1), 4)
    0.1966
    """
    return _compute("dlogis", x, location, scale, log=log)


@public
def plogis(
    q: Any, location: Any = 0, scale: Any = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The logistic distribution function. R: ``plogis``.

    Examples
    --------
    >>> round(br.plogis(1), 4)
    0.7311
    """
    return _compute("plogis", q, location, scale, upper=not lower_tail, log=log_p)


@public
def qlogis(
    p: Any, location: Any = 0, scale: Any = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The logistic quantile. R: ``qlogis``.

    Examples
    --------
    >>> round(br.qlogis(0.975), 4)
    3.6636
    """
    return _compute("qlogis", p, location, scale, upper=not lower_tail, log=log_p)


@public
def dlnorm(x: Any, meanlog: Any = 0, sdlog: Any = 1, log: bool = False) -> Any:
    """The log-normal density. R: ``dlnorm``.

    Examples
    --------
    >>> round(br.dlnorm(2), 4)
    0.1569
    """
    return _compute("dlnorm", x, meanlog, sdlog, log=log)


@public
def plnorm(
    q: Any, meanlog: Any = 0, sdlog: Any = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The log-normal distribution function. R: ``plnorm``.

    Examples
    --------
    >>> round(br.plnorm(2), 4)
    0.7559
    """
    return _compute("plnorm", q, meanlog, sdlog, upper=not lower_tail, log=log_p)


@public
def qlnorm(
    p: Any, meanlog: Any = 0, sdlog: Any = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The log-normal quantile. R: ``qlnorm``.

    Examples
    --------
    >>> round(br.qlnorm(0.975), 4)
    7.0991
    """
    return _compute("qlnorm", p, meanlog, sdlog, upper=not lower_tail, log=log_p)


@public
def ptukey(q: Any, nmeans: Any, df: Any, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The distribution function of the studentized range. R: ``ptukey``.

    Examples
    --------
    >>> round(br.ptukey(3.5, nmeans=3, df=12), 4)
    0.93
    """
    return _compute("ptukey", q, nmeans, df, upper=not lower_tail, log=log_p)


@public
def qtukey(p: Any, nmeans: Any, df: Any, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The quantile of the studentized range. R: ``qtukey``.

    Examples
    --------
    >>> round(br.qtukey(0.95, nmeans=3, df=12), 4)
    3.7729
    """
    return _compute("qtukey", p, nmeans, df, upper=not lower_tail, log=log_p)
