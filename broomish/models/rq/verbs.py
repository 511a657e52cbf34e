"""The verbs that take other options for `rq` than for other models, or span its quantiles."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.anova_table import AnovaTable
from broomish.base.summary import Summary
from broomish.comparison.anova import require_same_cases
from broomish.core.arrays import Columns
from broomish.core.checks import call_checked, check_level, choose
from broomish.core.errors import BroomishError
from broomish.inference.predict import predict_model
from broomish.models.rq.comparison import nested_table, slopes_table
from broomish.models.rq.errors import QuantileErrors
from broomish.models.rq.model import QuantileModel, QuantileModels, QuantileRegression
from broomish.text.numerals import as_character
from broomish.tidiers.augment import augment_model
from broomish.tidiers.models import tidy_columns

_RESULTS = [".resid", ".fitted"]


@dataclass(frozen=True, eq=False, repr=False)
class Summaries:
    """The summary at each quantile: ``s[0]`` is that of the lowest."""

    model: QuantileModels
    _each: tuple[Summary, ...]

    def __getitem__(self, position: int) -> Summary:
        return self._each[position]

    def __iter__(self) -> Iterator[Summary]:
        return iter(self._each)

    def __len__(self) -> int:
        return len(self._each)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self))


def summarise_quantiles(
    x: QuantileRegression,
    se: str | None = None,
    covariance: bool = False,
    hs: bool = True,
    *,
    R: int = 200,
    alpha: float = 0.1,
) -> Summary | Summaries:
    check_level("alpha", alpha)
    se = "nid" if se is None and covariance else se
    errors = [model.errors(se, hs, R).at_level(alpha) for model in x.fits]
    each = tuple(Summary(own, own.summary_components()) for own in errors)
    return Summaries(x, each) if isinstance(x, QuantileModels) else each[0]


def tidy_quantiles(
    x: QuantileRegression,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    vcov: Any = None,
    **own: Any,
) -> Columns:
    if isinstance(vcov, str) and vcov in ("nid", "ker", "boot") and "se_type" not in own:
        own["se_type"] = vcov  # which is how modelsummary() can ask
    elif vcov is not None:
        raise BroomishError("vcov is not supported for rq(). Choose its errors with se_type=.")
    errors = call_checked("tidy", _chosen_errors, (x,), own)
    tables = [tidy_columns(e, conf_int or e.is_ranked, conf_level, exponentiate) for e in errors]
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def _chosen_errors(
    x: QuantileRegression, se_type: str | None = None, hs: bool = True, R: int = 200
) -> list[QuantileErrors]:
    return [model.errors(se_type, hs, R) for model in x.fits]


@functools.wraps(augment_model)
def augment_quantiles(x: QuantileModels, *args: Any, **options: Any) -> pd.DataFrame:
    """A row for each case at each quantile. As in broom, ``.tau`` is text, to group by."""
    tables = [augment_model(model, *args, **options) for model in x.fits]
    for model, table in zip(x.fits, tables):
        del table[".tau"]
        first = min(table.columns.get_indexer_for(table.columns.intersection(_RESULTS)))
        table.insert(first, ".tau", as_character(model.tau))
    return pd.concat(tables).take(
        np.arange(sum(map(len, tables))).reshape(len(tables), -1).T.ravel()
    )


@functools.wraps(predict_model)
def predict_quantile(x: QuantileModel, *args: Any, **options: Any) -> pd.Series | pd.DataFrame:
    """quantreg has its own names for the limits."""
    predicted = predict_model(x, *args, **options)
    if isinstance(predicted, pd.Series):
        return predicted
    return predicted.rename(columns={"lwr": "lower", "upr": "higher"})


def anova_quantiles(
    x: QuantileRegression, *others: Any, test: str = "Wald", joint: bool = True, se: str = "nid"
) -> AnovaTable:
    choose("test", test, ["Wald"])
    se = choose("se", se, ("nid", "ker"))
    if not all(isinstance(other, QuantileRegression) for other in others):
        raise BroomishError("Models of different kinds cannot be compared. Fit each with rq().")
    first, *rest = models = [model for given in (x, *others) for model in given.fits]
    if not rest:
        raise BroomishError(
            "anova() of one rq() fit is not supported, as in R. Compare nested models, or one "
            "model at several values of tau."
        )
    for other in rest:
        require_same_cases(first, other)
        if not np.array_equal(first.fit.program.y, other.fit.program.y):
            raise BroomishError("The models must have the same offset, and rows in one order.")
    taus = {model.tau for model in models}
    if len(taus) == 1:
        return nested_table([(model.prepared, model.fit) for model in models], se)
    if len(taus) < len(models) or not all(
        np.array_equal(first.fit.program.z, other.fit.program.z) for other in rest
    ):
        raise BroomishError(
            "Compare either different models at one tau, or one model at different values of tau."
        )
    return slopes_table(first.prepared, [model.fit for model in models], se, joint)
