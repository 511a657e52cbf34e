"""The tidiers of any model."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import as_model
from broomish.base.summary import Summary
from broomish.core.arrays import Columns, fresh_index
from broomish.core.checks import check_arguments, check_level
from broomish.core.dispatch import Dispatcher
from broomish.core.errors import BroomishError
from broomish.core.verbs import glance, tidy
from broomish.inference.covariance import parameters_under
from broomish.tidiers.assemble import as_table, one_row

_MEMBERS = {"std.error": "std_errors", "statistic": "statistics", "p.value": "p_values"}


@Dispatcher
def tidy_columns(
    x: Any,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    vcov: Any = None,
    **own: Any,
) -> Columns:
    check_level("conf_level", conf_level)
    model = as_model(x)
    if own:
        shared = ("conf_int", "conf_level", "exponentiate", "vcov")
        check_arguments("tidy", type(model).tidied, (model, {}), own, also_known=shared)
    parameters = model.for_inference() if vcov is None else parameters_under(model, vcov)
    columns: Columns = {
        **parameters.leading,
        "term": np.array(parameters.names, dtype=object),
        "estimate": parameters.estimates.copy(),
        **{name: getattr(parameters, _MEMBERS[name]) for name in parameters.reports},
    }
    if conf_int and vcov is None:
        limits = model.intervals(np.arange(len(parameters.names)), conf_level)
        columns["conf.low"], columns["conf.high"] = limits
    elif conf_int:
        columns["conf.low"], columns["conf.high"] = parameters.interval(conf_level)
    if exponentiate:
        kept = False if parameters.ancillary is None else parameters.ancillary
        for name in columns.keys() & {"estimate", "conf.low", "conf.high"}:
            with np.errstate(over="ignore"):
                columns[name] = np.where(kept, columns[name], np.exp(columns[name]))
    table = model.tidied({**columns, **parameters.trailing}, **own)
    if "estimate" not in table and (conf_int or exponentiate or vcov is not None):
        raise BroomishError(
            f"tidy() of {model.kind} shows no coefficients, so it takes no conf_int, exponentiate "
            "or vcov. Use confint(), coeftest() or Anova(vcov=)."
        )
    return table


def tidy_model(
    x: Any,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    vcov: Any = None,
    **own: Any,
) -> pd.DataFrame:
    columns = tidy_columns(x, conf_int, conf_level, exponentiate, vcov, **own)
    terms = fresh_index(tuple(columns["term"])).array
    return as_table({**columns, "term": terms}, pd.RangeIndex(len(terms)))


def glance_model(x: Any) -> pd.DataFrame:
    return one_row(as_model(x).glance_row())


def tidy_summary(x: Summary, *args: Any, **options: Any) -> pd.DataFrame:
    return tidy(x.model, *args, **options).dropna(subset="estimate").reset_index(drop=True)


def glance_summary(x: Summary) -> pd.DataFrame:
    return glance(x.model).drop(columns=["logLik", "AIC", "BIC", "deviance"], errors="ignore")
