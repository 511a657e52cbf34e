"""The results of statsmodels' tests and of ``get_prediction``."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from broomish.adapters.statsmodels.term_names import level_name, r_term_name
from broomish.base.prediction import PredictOptions
from broomish.core.checks import check_level
from broomish.core.errors import BroomishError
from broomish.formula.design import INTERCEPT
from broomish.text.numerals import zap_small
from broomish.tidiers.assemble import one_row, tukey_table


def tidy_tukey(x: Any) -> pd.DataFrame:
    """At the level that the test was given, as R's ``TukeyHSD``."""
    levels = [level_name(str(level)) for level in x.groupsunique]
    return tukey_table(levels, x.meandiffs, x.confint[:, 0], x.confint[:, 1], x.pvalues)


def tidy_contrast(x: Any, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
    """A row for each contrast of ``t_test``, or one for ``f_test`` or ``wald_test``."""
    check_level("conf_level", conf_level)
    if x.effect is None:
        df = (
            {"df.residual": x.df_denom, "df": x.df_num}
            if x.distribution == "F"
            else {"df": x.df_denom}
        )
        return one_row(
            {**df, "statistic": np.asarray(x.statistic).item(), "p.value": float(x.pvalue)}
        )
    estimate, error, statistic, p_value = map(np.ravel, (x.effect, x.sd, x.statistic, x.pvalue))
    # The null value is not kept, but follows from the statistic, up to rounding.
    null = [
        zap_small(np.array([e - gap, e]), 12)[0] + 0.0
        for e, gap in zip(estimate, statistic * error)
    ]
    columns = {"term": x.c_names, "null.value": null, "estimate": estimate, "std.error": error}
    columns |= {"statistic": statistic, "p.value": p_value}
    if conf_int:
        margin = x.dist.isf((1 - conf_level) / 2, *x.dist_args) * error
        columns |= {"conf.low": estimate - margin, "conf.high": estimate + margin}
    return pd.DataFrame(columns)


def tidy_term_tests(x: Any) -> pd.DataFrame:
    """``wald_test_terms``."""
    if x.table is None:
        raise BroomishError("This Wald test has no table of terms. Use results.wald_test().")
    terms = (INTERCEPT if name == "Intercept" else r_term_name(name) for name in x.table.index)
    statistic, p_value = ([np.asarray(v).item() for v in own] for own in (x.statistic, x.pvalues))
    columns = {
        "term": list(terms),
        "df": x.df_constraints,
        "statistic": statistic,
        "p.value": p_value,
    }
    return pd.DataFrame(columns | ({"df.residual": x.df_denom} if x.distribution == "F" else {}))


def tidy_prediction(x: Any, conf_int: bool = True, conf_level: float = 0.95) -> pd.DataFrame:
    table = augment_prediction(x, True, "confidence" if conf_int else "none", conf_level)
    names = {
        ".fitted": "estimate",
        ".se.fit": "std.error",
        ".lower": "conf.low",
        ".upper": "conf.high",
    }
    return table[[name for name in names if name in table]].rename(columns=names)


def augment_prediction(
    x: Any, se_fit: bool = True, interval: str = "confidence", conf_level: float = 0.95
) -> pd.DataFrame:
    """A forecast has only one interval, which is for the future value."""
    check_level("conf_level", conf_level)
    options = PredictOptions.of(["response"], None, interval, conf_level, se_fit)
    table = x.summary_frame(alpha=1 - conf_level)
    fit, error, *limits = (column.to_numpy() for _, column in table.items())
    is_forecast = type(x).__module__.startswith("statsmodels.tsa")
    if options.interval == "prediction" and len(limits) == 2 and not is_forecast:
        raise BroomishError(
            "Only a linear model has prediction intervals. Use interval='confidence'."
        )
    columns = {"fit": fit}
    if options.interval != "none":
        columns["lwr"], columns["upr"] = (
            limits[-2:] if options.interval == "prediction" else limits[:2]
        )
    return pd.DataFrame(
        options.in_brooms_names(columns | ({"se.fit": error} if se_fit else {})), table.index
    )
