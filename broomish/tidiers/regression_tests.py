"""The tidiers of tests of coefficients and of outliers."""

from __future__ import annotations

import numpy as np
import pandas as pd

from broomish.base.parameters import WITH_P_VALUES
from broomish.comparison.hypothesis import LinearHypothesis
from broomish.core.arrays import Columns
from broomish.core.checks import check_level
from broomish.diagnostics.outliers import Outliers
from broomish.inference.coeftest import CoefficientTests
from broomish.tidiers.assemble import one_row
from broomish.tidiers.results import tidy_anova


def tidy_hypothesis(x: LinearHypothesis) -> pd.DataFrame:
    own = {
        "term": [" ".join(side.split()) for side in x.sides],
        "null.value": x.rhs,
        "estimate": x.value,
        "std.error": np.sqrt(x.vcov.diagonal()),
    }
    test = tidy_anova(x).drop(columns="term").iloc[-1].to_dict()
    return pd.DataFrame(own | {name: test[name] for name in ("statistic", "p.value", *test)})


def tidy_coeftest(
    x: CoefficientTests, conf_int: bool = False, conf_level: float = 0.95
) -> pd.DataFrame:
    check_level("conf_level", conf_level)
    values = x.parameters.summary_columns().values()
    columns: Columns = {"term": list(x.parameters.names)}
    columns.update(zip(("estimate", *WITH_P_VALUES), values))
    if conf_int:
        columns["conf.low"], columns["conf.high"] = x.parameters.interval(conf_level)
    return pd.DataFrame(columns)


def glance_coeftest(x: CoefficientTests) -> pd.DataFrame:
    return one_row({**x.model.likelihood.glance_columns(), "nobs": x.model.nobs})


def tidy_outliers(x: Outliers) -> pd.DataFrame:
    columns = {"statistic": x.rstudent, "p.value": x.p, "adj.p.value": x.bonf_p.fillna(1)}
    return pd.DataFrame(columns)
