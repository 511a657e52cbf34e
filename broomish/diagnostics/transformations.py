"""Choosing a power: Box-Cox for a response, and Tukey's ladder for any variable."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from broomish.base.htest import name_of
from broomish.base.plain_fit import model_or_formula
from broomish.core.arrays import Array, weigh
from broomish.core.checks import check_level, public
from broomish.core.errors import BroomishError
from broomish.core.verbs import Pipeable, plot
from broomish.htests.normality import SHAPIRO_MOST, shapiro_test
from broomish.inputs.convert import measurements
from broomish.linalg.matrix import Dense
from broomish.linalg.qr import reduce
from broomish.linalg.spline import interpolate


@dataclass(frozen=True, eq=False, repr=False)
class BoxCox(Pipeable):
    """The result of `boxcox`. As in R, `x` holds the powers and `y` their log-likelihoods."""

    x: Array
    y: Array

    @property
    def best(self) -> float:
        """The most likely of the powers tried."""
        return float(self.x[self.y.argmax()])

    def curve(self) -> tuple[Array, Array]:
        return interpolate(self.x, self.y, 1001)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The likelihood-ratio interval, within the range that was tried."""
        check_level("level", level)
        x, y = self.curve()
        inside = x[y >= y.max() - special.chdtri(1, 1 - level) / 2]
        return float(inside[0]), float(inside[-1])

    def __repr__(self) -> str:
        (low, high), (first, last) = self.interval(), self.x[[0, -1]]
        edge = " (cut off by the range tried)" if low == first or high == last else ""
        return (
            f"Box-Cox profile over {len(self.x)} powers from {first:g} to {last:g}\n"
            f"Most likely lambda: {self.best:.4g}\n95% interval: {low:.2f} to {high:.2f}{edge}"
        )


@public
def boxcox(
    model: Any,
    lambda_: Any = None,
    interp: bool | None = None,
    plotit: bool = False,
    data: Any = None,
) -> BoxCox:
    """The profile likelihood of a power of the response. R: ``MASS::boxcox``.

    Parameters
    ----------
    model : model or str
        From `lm`, or a formula over `data`, with a positive response.
    lambda_ : sequence of float, optional
        The powers to try. By default -2 to 2 in steps of 0.1.
    interp : bool, optional
        Interpolate to 100 powers. By default, when it plots fewer than that.
    plotit : bool
        Also draw the profile, as `plot` does.

    Examples
    --------
    >>> br.boxcox(br.lm("Volume ~ log(Height) + log(Girth)", br.data("trees"))).best
    -0.1
    """
    fitted = model_or_formula(model, data)
    fit = fitted.least_squares
    given = np.arange(-20, 21) / 10 if lambda_ is None else measurements(lambda_, "lambda_")
    powers = np.unique(given[~np.isnan(given)])
    if len(powers) < 2:
        raise BroomishError("lambda_ must hold two or more powers, as in np.linspace(-1, 1, 21).")
    if fit.offset is not None or fit.df_residual == 0:
        raise BroomishError(
            "boxcox() needs a model with residual degrees of freedom and no offset."
        )
    y = fit.observed
    fitted.prepared.frame.require(
        y > 0, y, "boxcox() needs a positive response, but it has other values", "Add a constant."
    )

    rows = fit.carrying_weight
    x = Dense(fit.kept_columns(weighted=True))
    # A geometric mean of 1 removes the Jacobian. SciPy's boxcox would take the logs for each power.
    logs = np.log(y) - np.log(y[rows]).mean()
    squares = []
    for batch in np.array_split(powers, math.ceil(len(powers) / 14)):
        responses = np.array([np.expm1(power * logs) / power if power else logs for power in batch])
        factor = reduce(x, weigh(responses, fit.prior_weights))
        squares.append((factor[fit.rank :, fit.rank :] ** 2).sum(axis=0))
    likelihoods = -fit.nobs / 2 * np.log(np.concatenate(squares))
    if interp is None:
        interp = plotit and len(powers) < 100
    profile = BoxCox(*(interpolate(powers, likelihoods, 100) if interp else (powers, likelihoods)))
    if plotit:
        plot(profile)
    return profile


class Rung(NamedTuple):
    """One power of a variable, or the reason why it has none."""

    power: float
    formula: str
    values: Array | None
    note: str = ""


_LADDER = {
    -3.0: "1/x^3",
    -2.0: "1/x^2",
    -1.0: "1/x",
    -0.5: "1/sqrt(x)",
    0.0: "log(x)",
    0.5: "sqrt(x)",
    1.0: "x",
    2.0: "x^2",
    3.0: "x^3",
}


def rungs(x: Any) -> list[Rung]:
    name = name_of(x, "x")
    values = measurements(x, name)
    values = values[~np.isnan(values)]
    if len(values) < 3 or np.ptp(values) == 0:
        raise BroomishError(f"The ladder needs three or more values of {name!r}, not all equal.")
    low, high, has_zero = values.min(), values.max(), (values == 0).any()
    ladder = []
    for power, formula in _LADDER.items():
        if low < 0 and power in (-0.5, 0, 0.5):
            note = "ruled out by negative values"
        elif has_zero and power <= 0:
            note = "ruled out by zeros"
        elif low < 0 < high and power not in (1, 3):
            note = "ruled out by negative values: it would change their order"
        else:
            ladder.append(Rung(power, formula, values**power if power else np.log(values)))
            continue
        ladder.append(Rung(power, formula, None, note))
    return ladder


@public
def ladder(x: Any) -> pd.DataFrame:
    """How near to normal each of Tukey's nine powers makes a variable. R: ``describedata::ladder``.

    Returns
    -------
    DataFrame
        ``power``, ``transformation``, ``skewness``, the Shapiro-Wilk ``statistic`` and
        ``p.value`` (for up to 5,000 values), and a ``note`` where a power is ruled out.

    Examples
    --------
    >>> table = br.ladder(mtcars["hp"])
    >>> table.loc[table["statistic"].idxmax(), "transformation"]
    'log(x)'
    """
    rows = []
    for power, formula, values, note in rungs(x):
        skewness = statistic = p_value = math.nan
        if values is not None:
            skewness = float(stats.skew((values - values[0]) / np.ptp(values)))
            if len(values) <= SHAPIRO_MOST:
                test = shapiro_test(values)
                statistic, p_value = test.statistic, test.p_value
        rows.append((power, formula, skewness, statistic, p_value, note))
    columns = ["power", "transformation", "skewness", "statistic", "p.value", "note"]
    return pd.DataFrame(rows, columns=columns)
