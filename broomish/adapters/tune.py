"""The tidymodels way to resample: fit a specification to each split, and collect its metrics."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from broomish.adapters.parsnip import ModelFit, ModelSpec
from broomish.core.checks import public
from broomish.core.errors import BroomishError, shown
from broomish.core.verbs import Pipeable
from broomish.inputs.table import Table
from broomish.resampling.classification import accuracy, roc_auc, sens, spec
from broomish.resampling.metrics import mae, rmse, rsq, rsq_trad, scored
from broomish.resampling.replicates import one_by_one
from broomish.resampling.splits import Resamples


@dataclass(frozen=True, eq=False, repr=False)
class ResampleResults(Pipeable):
    """The result of `fit_resamples`."""

    resamples: Resamples
    _metrics: pd.DataFrame

    def collect_metrics(self, summarize: bool = True) -> pd.DataFrame:
        """R: ``collect_metrics``."""
        if not summarize:
            return self._metrics.assign(**_CONFIG)
        by_metric = self._metrics.groupby([".metric", ".estimator"])[".estimate"]
        return by_metric.agg(mean="mean", n="count", std_err="sem").reset_index().assign(**_CONFIG)

    def __repr__(self) -> str:
        return f"# Resampling results\n{self.resamples}"


_CONFIG = {".config": "pre0_mod0_post0"}


def _brier_class(data: pd.DataFrame, truth: str, *chances: str) -> pd.DataFrame:
    """The mean squared error of the first class's chance, or half the sum of those of all."""
    known = data[data[truth].notna()]
    error = sum(
        ((known[truth].cat.codes.eq(j) - known[own]) ** 2).mean() for j, own in enumerate(chances)
    )
    kind, share = ("binary", 1) if len(chances) == 1 else ("multiclass", 1 / 2)
    return scored(data, "brier_class", kind, lambda _: float(error * share))


# Each mode's metrics, and those of them that are the default.
_METRICS: dict[str, tuple[list[Any], ...]] = {
    "regression": ([rmse, rsq, mae, rsq_trad], [rmse, rsq]),
    "classification": ([accuracy, roc_auc, sens, spec], [accuracy, roc_auc, _brier_class]),
}


@public
def fit_resamples(
    object: Any, preprocessor: str, resamples: Any, metrics: Any = None
) -> ResampleResults:
    """Fit a specification to each split, and assess it on the rest. R: ``tune::fit_resamples``.

    Parameters
    ----------
    object : specification
        From `linear_reg`, `logistic_reg`, `multinom_reg` or `poisson_reg`.
    preprocessor : str
        A formula.
    resamples : Resamples
        From `vfold_cv` or `bootstraps`.
    metrics : list of functions, optional
        For R's ``metric_set(rmse, mae)``, give ``[br.rmse, br.mae]``.

    Examples
    --------
    >>> br.set_seed(1)
    >>> results = br.fit_resamples(br.linear_reg(), "mpg ~ wt", br.vfold_cv(mtcars, v=4))
    >>> br.collect_metrics(results)[[".metric", "n"]]
      .metric  n
    0    rmse  4
    1     rsq  4
    """
    if not (isinstance(object, ModelSpec) and isinstance(resamples, Resamples)):
        raise BroomishError(
            "fit_resamples() takes a specification such as linear_reg(), a formula, and then "
            "resamples such as vfold_cv(data)."
        )
    known, default = _METRICS[object.mode]
    if metrics is not None and not (
        isinstance(metrics, list | tuple)
        and metrics
        and all(callable(m) and m in known for m in metrics)
    ):
        raise BroomishError(f"metrics must be a list from {', '.join(m.__name__ for m in known)}.")
    tables = []
    for j in one_by_one(len(resamples), 1, most=1):
        split, names = resamples.splits[j], resamples.ids.iloc[j]
        try:
            predicted = _predicted(object.fit(preprocessor, split.training()), split.testing())
        except BroomishError as error:
            raise BroomishError(f"In {' '.join(names)}: {error}") from None
        for metric in default if metrics is None else metrics:
            estimates = predicted.columns[2:] if metric in (roc_auc, _brier_class) else ["estimate"]
            tables.append({**names, **metric(predicted, "truth", *estimates).iloc[0]})
    return ResampleResults(resamples, pd.DataFrame(tables))


def _predicted(fit: ModelFit, rows: pd.DataFrame) -> pd.DataFrame:
    """The truth, its estimate, and the chance of each class: of two, only the first's."""
    frame, predicted = fit.fit.cases, fit.predict(rows).iloc[:, 0].array
    truth = frame.blueprint.replay(frame.terms.response.node, Table(rows))
    if not fit.classes:
        return pd.DataFrame({"truth": truth.values, "estimate": predicted})
    codes = truth.as_factor().with_levels(fit.classes).values
    chances = list(fit.predict(rows, "prob").items())[: 1 if len(fit.classes) == 2 else None]
    truth = pd.Categorical.from_codes(codes, fit.classes)
    columns = {"truth": truth, "estimate": predicted}
    return pd.DataFrame(columns | {name: own.array for name, own in chances})


@public
def collect_metrics(x: Any, summarize: bool = True) -> pd.DataFrame:
    """Each metric's mean over the resamples, or else every value. R: ``tune::collect_metrics``.

    Examples
    --------
    >>> results = br.fit_resamples(br.linear_reg(), "mpg ~ wt", br.vfold_cv(mtcars, v=4))
    >>> len(br.collect_metrics(results, summarize=False))
    8
    """
    if not isinstance(x, ResampleResults):
        raise BroomishError(
            f"collect_metrics() needs the result of fit_resamples(), not {shown(x)}."
        )
    return x.collect_metrics(summarize)
