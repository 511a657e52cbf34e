"""The tidiers of bootstraps, permutation tests, confusion matrices and best subsets."""

from __future__ import annotations

import numpy as np
import pandas as pd

from broomish.comparison.subsets import Subsets
from broomish.core.checks import check_level, choose
from broomish.resampling.boot import Boot
from broomish.resampling.boot_intervals import intervals
from broomish.resampling.bootstrap import Bootstrap
from broomish.resampling.classification import ConfusionMatrix
from broomish.resampling.permutation import PermutationTest


def tidy_bootstrap(x: Bootstrap, conf_int: bool = True, conf_level: float = 0.95) -> pd.DataFrame:
    check_level("conf_level", conf_level)
    columns = {
        "term": list(x.model.parameters.labels),
        "estimate": x.model.parameters.estimates,
        "bias": x.biases,
        "std.error": x.std_errors,
    }
    if conf_int:
        columns["conf.low"], columns["conf.high"] = x.interval(conf_level)
    return pd.DataFrame(columns)


def tidy_permutation_test(x: PermutationTest) -> pd.DataFrame:
    row = {"term": x.term, "estimate": x.estimate, "statistic": x.statistic, "p.value": x.p_value}
    return pd.DataFrame([{**row, "df": x.df, "reps": len(x.draws)}])


def tidy_boot(
    x: Boot,
    conf_int: bool = False,
    conf_level: float = 0.95,
    conf_method: str = "perc",
    exponentiate: bool = False,
) -> pd.DataFrame:
    check_level("conf_level", conf_level)
    kind = choose("conf_method", conf_method, ("perc", "bca", "basic", "norm"))
    terms = {"term": list(map(str, x.t0.index))} if isinstance(x.t0, pd.Series) else {}
    table = pd.DataFrame({**terms, **x.columns()})
    if conf_int:
        limits = [intervals(x, j, kind, np.array([conf_level]))[0, -2:] for j in range(len(table))]
        table[["conf.low", "conf.high"]] = limits
    if exponentiate:
        names = table.columns.intersection(["statistic", "conf.low", "conf.high"])
        table[names] = np.exp(table[names])
    return table


def tidy_confusion(x: ConfusionMatrix) -> pd.DataFrame:
    places = range(1, len(x.table) + 1)
    names = [f"cell_{row}_{column}" for column in places for row in places]
    return pd.DataFrame({"name": names, "value": x.table.to_numpy().ravel("F")})


def tidy_subsets(x: Subsets) -> pd.DataFrame:
    own = x.statistics()
    names = {"r.squared": "rsq", "adj.r.squared": "adjr2", "BIC": "bic", "mallows_cp": "cp"}
    statistics = pd.DataFrame({name: own[key] for name, key in names.items()})
    return pd.concat([pd.DataFrame(x.chosen, columns=list(x.names)), statistics], axis=1)
