"""The tidiers of classical tests."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from broomish.base.htest import HypothesisTest
from broomish.core.arrays import Columns
from broomish.htests.counts import ChiSquaredTest
from broomish.htests.means import TTest
from broomish.htests.pairwise import PairwiseTests
from broomish.htests.power import PowerCalculation
from broomish.htests.samples import label_texts
from broomish.htests.variances import LeveneTable
from broomish.tidiers.assemble import one_row

_PARAMETERS = {"num df": "num.df", "denom df": "den.df"}


def tidy_test(x: HypothesisTest) -> pd.DataFrame:
    estimates, row = list(x.estimates.values()), dict[str, Any]()
    if len(estimates) == 1:
        row["estimate"] = estimates[0]
    elif estimates:
        row["estimate"] = estimates[0] - estimates[1] if isinstance(x, TTest) else None
        row |= {f"estimate{i}": value for i, value in enumerate(estimates, 1)}
    if len(x.parameters) > 1:
        row |= {_PARAMETERS.get(name, name): value for name, value in x.parameters.items()}
    low, high = x.conf_int or (None, None)
    row |= {
        "statistic": x.statistic if x.statistic_name else None,
        "p.value": x.p_value,
        "parameter": x.parameter if len(x.parameters) == 1 else None,
        "conf.low": low,
        "conf.high": high,
        "method": x.method,
        "alternative": x.alternative,
    }
    return pd.DataFrame([{name: value for name, value in row.items() if value is not None}])


def augment_chi_squared(x: ChiSquaredTest) -> pd.DataFrame:
    """A row for each cell, with the first way changing fastest."""
    observed = np.asarray(x.observed)
    columns: Columns = {}
    for axis, places in enumerate(np.indices(observed.shape)):
        labels = x.counts.labels(axis)
        codes, levels = pd.factorize(np.array(label_texts(labels), dtype=object))
        name = labels.name if isinstance(labels.name, str) else None
        name = f"Var{axis + 1}" if name is None or name in columns else name
        columns[name] = pd.Categorical.from_codes(codes[places.ravel("F")], list(levels))
    cells = {".observed": observed, ".prop": observed / observed.sum()}
    if observed.ndim == 2:
        cells[".row.prop"] = observed / observed.sum(axis=1, keepdims=True)
        cells[".col.prop"] = observed / observed.sum(axis=0)
    cells |= {".expected": x.expected, ".resid": x.residuals, ".std.resid": x.stdres}
    return pd.DataFrame(columns | {name: np.asarray(v).ravel("F") for name, v in cells.items()})


def tidy_levene(x: LeveneTable) -> pd.DataFrame:
    df, f, p = (column.values for column in x.columns.values())
    return one_row({"statistic": f[0], "p.value": p[0], "df": df[0], "df.residual": df[1]})


def tidy_pairwise(x: PairwiseTests) -> pd.DataFrame:
    later, earlier = ([x.levels[i] for i in own] for own in np.tril_indices(len(x.levels), -1))
    return pd.DataFrame({"group1": later, "group2": earlier, "p.value": x.p_values})


def tidy_power(x: PowerCalculation) -> pd.DataFrame:
    return one_row(x.quantities)
