"""The tidiers of tables, tests and other results that are not models."""

from __future__ import annotations

import pandas as pd

from broomish.base.anova_table import AnovaTable
from broomish.core.errors import BroomishError
from broomish.diagnostics.conditions import Conditions
from broomish.diagnostics.transformations import BoxCox
from broomish.tidiers.assemble import one_row

_ANOVA_COLUMNS = {
    **dict.fromkeys(("F", "F value", "Chisq", "LR Chisq", "LR stat."), "statistic"),
    **dict.fromkeys(("F-value", "L.Ratio"), "statistic"),
    **dict.fromkeys(("Pr(>F)", "Pr(>Chi)", "Pr(>Chisq)", "Pr(Chi)", "p-value"), "p.value"),
    **dict.fromkeys(("Res.Df", "Resid. Df", "Resid. df", "Resid Df"), "df.residual"),
    **dict.fromkeys(("Sum Sq", "Sum of Sq"), "sumsq"),
    **dict.fromkeys(("Df", "numDF"), "df"),
    "Mean Sq": "meansq",
    "RSS": "rss",
    "Res.Sum Sq": "Res.Sum.Sq",
    "Deviance": "deviance",
    "Resid. Dev": "residual.deviance",
    "F values": "F.values",
    "scaled dev.": "scaled.dev.",
    "Rao score": "Rao.score",
    "scaled Rao sc.": "scaled.Rao.sc.",
    "-2*log(L)": "minus2logL",
    "#Df": "X.Df",
    "2 x log-lik.": "twologlik",
}


def tidy_anova(x: AnovaTable) -> pd.DataFrame:
    columns = {
        _ANOVA_COLUMNS.get(name, name): column.values
        for name, column in x.columns.items()
        if name not in ("Model", "Test")
    }
    return pd.DataFrame({"term": list(x.models or x.rows), **columns})


def glance_anova(x: AnovaTable) -> pd.DataFrame:
    if not x.columns.keys() >= {"RSS", "Res.Df"} or not x.models:
        raise BroomishError("glance() takes only a comparison of lm() fits. Use tidy().")
    return one_row(
        {"deviance": x.columns["RSS"].values[-1], "df.residual": x.columns["Res.Df"].values[-1]}
    )


def tidy_boxcox(x: BoxCox) -> pd.DataFrame:
    return pd.DataFrame({"lambda": x.x, "logLik": x.y})


def tidy_conditions(x: Conditions) -> pd.DataFrame:
    rows = [
        (c.condition, c.test.method, c.test.statistic, c.test.p_value, c.sentence) for c in x.checks
    ]
    return pd.DataFrame(rows, columns=["condition", "method", "statistic", "p.value", "note"])
