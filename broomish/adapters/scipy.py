"""The results of SciPy's tests, with the columns that broom gives an ``htest``.

A result does not keep all that R's does, such as the degrees of freedom of an F test or which t
test it was. What it lacks is left out.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.parameters import Parameters
from broomish.core.arrays import Columns
from broomish.core.checks import check_level
from broomish.core.errors import BroomishError
from broomish.formula.design import INTERCEPT
from broomish.tidiers.assemble import one_row, tukey_table

_SIDES = {
    "two-sided": "two.sided",
    "less": "less",
    "greater": "greater",
    0: "two.sided",
    -1: "less",
    1: "greater",
}
_METHODS = {
    "Ttest_indResult": "Two Sample t-test",
    "F_onewayResult": "One-way analysis of means",
    "AlexanderGovernResult": "Alexander-Govern test",
    "KruskalResult": "Kruskal-Wallis rank sum test",
    "MannwhitneyuResult": "Wilcoxon rank sum test",
    "RanksumsResult": "Wilcoxon rank sum test, as a z statistic",
    "WilcoxonResult": "Wilcoxon signed rank test",
    "FriedmanchisquareResult": "Friedman rank sum test",
    "BrunnerMunzelResult": "Brunner-Munzel test",
    "Power_divergenceResult": "Chi-squared test for given probabilities",
    "ShapiroResult": "Shapiro-Wilk normality test",
    "NormaltestResult": "D'Agostino-Pearson normality test",
    "SkewtestResult": "D'Agostino skewness test",
    "KurtosistestResult": "Anscombe-Glynn kurtosis test",
    "AndersonResult": "Anderson-Darling test",
    "KstestResult": "Kolmogorov-Smirnov test",
    "CramerVonMisesResult": "Cramer-von Mises test",
    "LeveneResult": "Levene's test of homogeneity of variances",
    "BartlettResult": "Bartlett test of homogeneity of variances",
    "FlignerResult": "Fligner-Killeen test of homogeneity of variances",
    "PermutationTestResult": "Permutation test",
}


def _frame(columns: Columns) -> pd.DataFrame:
    """A row for each test, since SciPy can run one along an axis. A column of None is left out."""
    given = {name: values for name, values in columns.items() if values is not None}
    return pd.DataFrame(dict(zip(given, map(np.ravel, np.broadcast_arrays(*given.values())))))


def _limits(interval: Any) -> Columns:
    return {"conf.low": interval.low, "conf.high": interval.high}


def _side(alternative: Any) -> str:
    return _SIDES[np.ravel(alternative)[0].item()]


def tidy_plain(x: Any) -> pd.DataFrame:
    p_value = getattr(x, "pvalue", None)
    return _frame(
        {"statistic": x.statistic, "p.value": p_value, "method": _METHODS[type(x).__name__]}
    )


def tidy_significance(x: Any) -> pd.DataFrame:
    """Many tests share this class, so it has no method. A rank correlation is an estimate."""
    if np.ndim(x.statistic) == 2 and hasattr(x, "correlation"):
        raise BroomishError("A matrix of correlations is not supported. Test one pair at a time.")
    name = "estimate" if hasattr(x, "correlation") else "statistic"
    return _frame({name: x.statistic, "p.value": x.pvalue})


def tidy_t_test(x: Any, conf_level: float = 0.95) -> pd.DataFrame:
    check_level("conf_level", conf_level)
    test = {
        "estimate": x._estimate,
        "statistic": x.statistic,
        "p.value": x.pvalue,
        "parameter": x.df,
    }
    names = {"method": "t-test", "alternative": _side(x._alternative)}
    return _frame({**test, **_limits(x.confidence_interval(conf_level)), **names})


def tidy_pearson(x: Any, conf_level: float = 0.95) -> pd.DataFrame:
    check_level("conf_level", conf_level)
    r, df = x.statistic, x._n - 2
    with np.errstate(all="ignore"):
        test = {"estimate": r, "statistic": r * np.sqrt(df / (1 - r * r)), "p.value": x.pvalue}
        limits = _limits(x.confidence_interval(conf_level))
    names = {"method": "Pearson's product-moment correlation", "alternative": _side(x._alternative)}
    return _frame({**test, "parameter": df, **limits, **names})


def tidy_contingency(x: Any) -> pd.DataFrame:
    test = {"statistic": x.statistic, "p.value": x.pvalue, "parameter": x.dof}
    return _frame({**test, "method": "Pearson's Chi-squared test"})


def tidy_binomial(x: Any, conf_level: float = 0.95) -> pd.DataFrame:
    check_level("conf_level", conf_level)
    test = {"estimate": x.statistic, "statistic": x.k, "p.value": x.pvalue, "parameter": x.n}
    names = {"method": "Exact binomial test", "alternative": _side(x.alternative)}
    return _frame({**test, **_limits(x.proportion_ci(conf_level)), **names})


def tidy_tukey_hsd(x: Any, conf_level: float = 0.95) -> pd.DataFrame:
    """The samples are numbered from 0, as SciPy prints them."""
    check_level("conf_level", conf_level)
    n = len(x.statistic)
    pairs, interval = np.triu_indices(n, 1)[::-1], x.confidence_interval(conf_level)
    columns = (values[pairs] for values in (x.statistic, interval.low, interval.high, x.pvalue))
    return tukey_table(list(map(str, range(n))), *columns)


def tidy_bootstrap_result(x: Any) -> pd.DataFrame:
    return _frame({"std.error": x.standard_error, **_limits(x.confidence_interval)})


@np.errstate(all="ignore")
def _line_df(x: Any) -> float:
    """The size is not kept, but t squared is df r² / (1 - r²). NaN if r is 0 or 1 in size."""
    if np.ndim(x.slope):
        raise BroomishError("Several lines at once are not supported. Fit one at a time.")
    df = (np.float64(x.slope) / x.stderr / x.rvalue) ** 2 * (1 - x.rvalue**2)
    return float(np.round(df)) if np.isfinite(df) else math.nan


def tidy_line(x: Any, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
    check_level("conf_level", conf_level)
    variances = np.diag([x.intercept_stderr, x.stderr]) ** 2
    line = Parameters([INTERCEPT, "x"], np.array([x.intercept, x.slope]), variances, _line_df(x))
    columns = {"term": line.names, "estimate": line.estimates, "std.error": line.std_errors}
    columns |= {"statistic": line.statistics, "p.value": [line.p_values[0], x.pvalue]}
    limits = dict(zip(("conf.low", "conf.high"), line.interval(conf_level))) if conf_int else {}
    return pd.DataFrame(columns | limits)


@np.errstate(all="ignore")
def glance_line(x: Any) -> pd.DataFrame:
    df, r_squared = _line_df(x), x.rvalue**2
    shares = {
        "r.squared": r_squared,
        "adj.r.squared": 1 - (1 - r_squared) * (df + 1) / np.float64(df),
    }
    test = {"statistic": (np.float64(x.slope) / x.stderr) ** 2, "p.value": x.pvalue, "df": 1}
    return one_row({**shares, **test, "df.residual": df, "nobs": df + 2})


_TESTS: dict[str, Callable[..., pd.DataFrame]] = {
    "TtestResult": tidy_t_test,
    "PearsonRResult": tidy_pearson,
    "SignificanceResult": tidy_significance,
    "Chi2ContingencyResult": tidy_contingency,
    "BinomTestResult": tidy_binomial,
    **dict.fromkeys(_METHODS, tidy_plain),
}
SCIPY_TIDIERS: dict[str, Callable[..., pd.DataFrame]] = {
    **_TESTS,
    "LinregressResult": tidy_line,
    "TukeyHSDResult": tidy_tukey_hsd,
    "BootstrapResult": tidy_bootstrap_result,
}
SCIPY_GLANCES = {**_TESTS, "LinregressResult": glance_line}
