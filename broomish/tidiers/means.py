"""The tidiers of marginal means, their contrasts, and Tukey's differences."""

from __future__ import annotations

from typing import Any

import pandas as pd

from broomish.core.checks import check_level
from broomish.means.estimates import Estimates
from broomish.means.report import MeansSummary
from broomish.means.tukey import TukeyDifferences

_COLUMNS = {
    **dict.fromkeys(("emmean", "diff"), "estimate"),
    **dict.fromkeys(("lower.CL", "asymp.LCL", "lwr"), "conf.low"),
    **dict.fromkeys(("upper.CL", "asymp.UCL", "upr"), "conf.high"),
    **dict.fromkeys(("t.ratio", "z.ratio"), "statistic"),
    "SE": "std.error",
    "p adj": "adj.p.value",
}


def tidy_estimates(
    x: Estimates, conf_int: bool = False, conf_level: float = 0.95, **options: Any
) -> pd.DataFrame:
    check_level("conf_level", conf_level)
    settings = {"infer": (bool(conf_int), True), "level": conf_level, **options}
    return tidy_means_summary(x.configured("tidy", **settings).report())


def tidy_means_summary(x: MeansSummary) -> pd.DataFrame:
    adjusted = {"p.value": "adj.p.value"} if x.is_adjusted else {}
    columns = dict(x.labels.items())
    if x.term is not None and "contrast" in columns:
        groups = {name: own for name, own in columns.items() if name != "contrast"}
        columns = {**groups, "term": x.term, "contrast": columns["contrast"], "null.value": 0.0}
    numbers = x.numbers.rename(columns=_COLUMNS | adjusted)
    return pd.concat([pd.DataFrame(columns), numbers], axis=1)


def tidy_tukey(x: TukeyDifferences) -> pd.DataFrame:
    table = pd.concat(dict(x), names=["term", "contrast"]).rename(columns=_COLUMNS).reset_index()
    table.insert(2, "null.value", 0.0)
    return table
