"""Tests of equal variances."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from broomish.base.anova_table import AnovaTable, Column
from broomish.base.htest import HypothesisTest, chi_squared_test, data_name
from broomish.base.model import as_model
from broomish.core.arrays import Array
from broomish.core.checks import check_level, check_positive, choose, public
from broomish.core.errors import BroomishError
from broomish.formula.frame import ModelFrame
from broomish.htests.moments import Moments, require_spread
from broomish.htests.samples import GroupedSample, Source, frame_groups, read_groups, read_samples
from broomish.htests.tails import read_side, sided_interval, sided_p
from broomish.inputs.convert import is_value
from broomish.inputs.frames import is_table
from broomish.text.numerals import as_character

_CENTERS: dict[str, Callable[[Array], Any]] = {"median": np.median, "mean": np.mean}


class LeveneTable(AnovaTable):
    """Levene's test, which tidies to one row."""


@public
def var_test(
    x: Any,
    y: Any = None,
    ratio: float = 1,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    env: Any = None,
) -> HypothesisTest:
    """The F test of the `ratio` of two variances. R: ``var.test``.

    Takes two vectors, two `lm` fits, or ``"y ~ g"`` and its data, as `t_test` does.

    Examples
    --------
    >>> round(br.var_test("mpg ~ am", data=mtcars).estimate, 4)
    0.3866
    """
    check_level("conf_level", conf_level)
    check_positive("ratio", ratio)
    side = read_side(alternative)
    variances, (df1, df2), name = _two_variances(x, y, Source(data, subset, na_action, env))
    estimate = float(variances[0] / variances[1])
    f = estimate / ratio

    def limits(tail: float) -> tuple[float, float]:
        return estimate * special.fdtri(df2, df1, tail), estimate / special.fdtri(df1, df2, tail)

    return HypothesisTest(
        "F test to compare two variances",
        name,
        "F",
        f,
        sided_p(side, special.fdtr(df1, df2, f), special.fdtrc(df1, df2, f)),
        {"num df": int(df1), "denom df": int(df2)},
        {"ratio of variances": estimate},
        {"ratio of variances": ratio},
        side,
        sided_interval(side, conf_level, limits, (0, math.inf)),
        conf_level,
    )


def _is_model(x: Any) -> bool:
    return not (is_value(x) or is_table(x))


def _two_variances(x: Any, y: Any, source: Source) -> tuple[Array, Array, str]:
    """The variances, their degrees of freedom, and their name."""
    if _is_model(x):
        source.require_unused()
        fits = [as_model(model).least_squares for model in (x, y)]
        squares, df = np.array([(fit.deviance, fit.df_residual) for fit in fits]).T
        require_spread(squares * df)
        return squares / df, df, f"{data_name(x, 'x')} and {data_name(y, 'y')}"
    samples = read_samples(x, y, False, source)
    moments = Moments.of_varying(samples.both())
    return moments.variances, moments.sizes - 1, samples.name


@public
def bartlett_test(
    x: Any,
    g: Any = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    env: Any = None,
) -> HypothesisTest:
    """Test whether normal groups share a variance. R: ``bartlett.test``.

    Takes values and their groups, a list of samples, or ``"y ~ g"`` and its data.

    Examples
    --------
    >>> round(br.bartlett_test("mpg ~ cyl", mtcars).p_value, 4)
    0.015
    """
    groups = read_groups(x, g, Source(data, subset, na_action, env)).complete()
    means, df = Moments.of_varying(groups.samples).means, len(groups.samples) - 1
    centred = (sample - mean for sample, mean in zip(groups.samples.values(), means))
    statistic = max(0, stats.bartlett(*centred).statistic)
    method = "Bartlett test of homogeneity of variances"
    return chi_squared_test(method, groups.name, "Bartlett's K-squared", statistic, df)


@public
def leveneTest(
    y: Any,
    group: Any = None,
    center: Any = "median",
    *,
    trim: float = 0,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    env: Any = None,
) -> AnovaTable:
    """Test whether groups share a variance, without assuming normality. R: car's ``leveneTest``.

    Parameters
    ----------
    y, group : vector
        Or a formula of crossed factors and its data, or a model fitted to one.
    center : {"median", "mean"}
    trim : float
        The share to trim from each end of a group, for its mean.
    data, subset, na_action, env
        With a formula, as for `lm`.

    Examples
    --------
    >>> br.tidy(br.leveneTest("mpg ~ factor(cyl)", mtcars)).round(4)
       statistic  p.value  df  df.residual
    0     5.5071   0.0094   2           29
    """
    known = next((name for name, function in _CENTERS.items() if center is function), center)
    center = choose("center", known, _CENTERS)
    if trim and not (center == "mean" and 0 < trim < 0.5):
        raise BroomishError(f"trim={trim!r} must be below 0.5, and goes with center='mean'.")
    groups = _levene_groups(y, group, Source(data, subset, na_action, env)).complete()
    if max(map(len, groups.samples.values())) < 3:
        raise BroomishError(
            "There are too few values: Levene's test needs a group of 3 or more, since two values "
            "are equally far from their centre."
        )
    moments = Moments.of(
        np.abs(sample - (stats.trim_mean(sample, trim) if trim else _CENTERS[center](sample)))
        for sample in groups.samples.values()
    )
    df, (f, _, p_value) = [len(groups.samples) - 1, int(moments.df)], moments.one_way(True)
    setting = f"{center}: {as_character(float(trim))}" if trim else center
    columns = {
        "Df": Column.of(df),
        "F value": Column.of([f]).before_blank(),
        "Pr(>F)": Column.of([p_value]).before_blank(),
    }
    heading = f"Levene's Test for Homogeneity of Variance (center = {setting})"
    return LeveneTable((heading,), ["group", " "], columns)


def _levene_groups(y: Any, group: Any, source: Source) -> GroupedSample:
    if isinstance(y, str):
        return _cells(source.frame(y, group))
    if not _is_model(y):
        return read_groups(y, group, source)
    source.require_unused()
    if group is not None:
        raise BroomishError("A model brings its own groups. Leave group out, or pass resid(m).")
    return _cells(as_model(y).prepared.frame)


def _cells(frame: ModelFrame) -> GroupedSample:
    terms = frame.terms
    for position in terms.predictors:
        if not (vector := frame.variable(position)).is_coded and vector.kind != "logical":
            label = terms.variables[position].label
            raise BroomishError(
                f"Levene's test compares groups, but {label} is numeric. Write factor({label})."
            )
    if terms.terms and terms.predictors not in terms.terms:
        raise BroomishError("The factors must be completely crossed: write a * b, not a + b.")
    return frame_groups(frame, crossed=True)
