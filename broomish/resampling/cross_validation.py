"""`cv_glm`: the prediction error of a model, by cross-validation."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.data import ModelData
from broomish.base.model import FittedModel, as_model
from broomish.base.prediction import PredictOptions
from broomish.base.refit import refit_afresh
from broomish.core.arrays import Array, members_of
from broomish.core.checks import check_function, public
from broomish.core.components import Components
from broomish.core.errors import BroomishError, shown, warn
from broomish.formula.language.functions import ROW_BY_ROW
from broomish.formula.language.syntax import Call
from broomish.inputs.frames import as_frame
from broomish.inputs.table import Table
from broomish.probability.sampling import sample_positions
from broomish.probability.stream import drawing
from broomish.resampling.replicates import batches

_RESPONSE = PredictOptions("response")


@dataclass(frozen=True)
class CrossValidation(Components):
    """`delta` is the error, and then that error adjusted for the smaller size of the fits."""

    K: int
    delta: Array


@public
def cv_glm(data: Any, glmfit: Any, cost: Any = None, K: int | None = None) -> CrossValidation:
    """Estimate a model's prediction error by K-fold cross-validation. R: ``boot::cv.glm``.

    Parameters
    ----------
    data : DataFrame
        The rows that were fitted, all of them.
    glmfit : model
        From `glm` or `lm`.
    cost : function, optional
        Of the observed responses and the predicted means. The mean squared error by default.
    K : int, optional
        The number of folds. By default each row is left out in turn.

    Examples
    --------
    >>> br.cv_glm(mtcars, br.glm("mpg ~ wt", data=mtcars)).delta.round(4)
    array([10.2507, 10.2249])
    """
    model, frame = as_model(glmfit), as_frame(data)
    model.predictor  # noqa: B018 (refuses a model that does not predict a mean)
    _require_fitted_to(model, frame)
    if cost is not None:
        check_function("cost", cost, "the responses and the predictions", None, None)
    n, y = len(frame), model.observed
    k = _even_count(n, n if K is None else K)
    with drawing() as stream:
        folds = sample_positions(stream, k * math.ceil(n / k), n) % k
    if cost is None and k == n and (delta := _from_leverages(model)) is not None:
        return CrossValidation(k, delta)

    def score(observed: Array, predicted: Array) -> float:
        value = (
            np.mean((observed - predicted) ** 2)
            if cost is None
            else cost(observed.copy(), predicted.copy())
        )
        if not isinstance(value, int | float | np.number):
            raise BroomishError(f"cost must give one number, not {shown(value)}.")
        return float(value)

    error, optimism = 0.0, score(y, model.predict_fitted(_RESPONSE)["fit"])
    for held, predicted in _predictions_without(model, Table(frame), members_of(folds)):
        error += len(held) / n * score(y[held], predicted[held])
        optimism -= len(held) / n * score(y, predicted)
    return CrossValidation(k, np.array([error, error + optimism]))


def _predictions_without(
    model: FittedModel, table: Table, folds: Sequence[Array]
) -> Iterator[tuple[Array, Array]]:
    """Each fold, with the predictions for all the rows from the fit to the other folds."""
    n, fit, link = len(table), model.influence.fit, model.predictor.link
    resampler = model.resampler() if _keeps_its_span(model.prepared) else None
    for batch in batches(len(folds), n, 256):
        kept = [np.delete(np.arange(n), folds[fold]) for fold in batch]
        estimates = np.full((len(kept), fit.matrix.width), np.nan)
        if resampler:
            sizes = np.array(list(map(len, kept)))
            estimates = resampler.stacked(np.concatenate(kept), sizes, fit.matrix.width)
        for fold, rows, own in zip(batch, kept, estimates):
            if np.isnan(own).any() or not len(own):
                yield folds[fold], refit_afresh(model, rows).predict_new(table, _RESPONSE)["fit"]
            else:
                linear = fit.matrix.times(own) + (0 if fit.offset is None else fit.offset)
                yield folds[fold], link.mean(linear) if link else linear


def _require_fitted_to(model: FittedModel, frame: pd.DataFrame) -> None:
    table, cases = Table(frame), model.prepared.frame
    if cases.table is None:
        raise BroomishError("cv_glm() refits to rows of a frame. Fit the model with data= too.")
    is_same = len(frame) == len(cases) and cases.rows is None
    if not is_same or not all(
        name in table and table.column(name).equals(own)
        for name, own in cases.columns_read().items()
    ):
        raise BroomishError(
            f"data must be the {len(cases)} rows that the model was fitted to, in their order. "
            "Drop the rows that are missing or outside subset first, and fit to that frame."
        )


def _even_count(n: int, k: int) -> int:
    """The nearest number of folds that splits the rows about evenly."""
    if not 2 <= k <= n:
        raise BroomishError(f"K={k} must be from 2 to the number of rows, {n}.")
    counts = np.round(n / np.arange(1, n // 2 + 1))
    if (nearest := int(counts[np.abs(counts - k).argmin()])) != k:
        warn(f"K has been set to {nearest}, for folds of about equal size.")
    return nearest


def _from_leverages(model: FittedModel) -> Array | None:
    """Exact for least squares, unless a term's columns would change without a row."""
    link, fit = model.predictor.link, model.influence.fit
    is_normal = model.has("least_squares") or (
        link and (link.family, link.link) == ("gaussian", "identity")
    )
    if not is_normal or fit.prior_weights is not None or not _keeps_its_span(model.prepared):
        return None
    if not (fit.leverage < 1).all():
        return None
    errors = (fit.observed - fit.means) / (1 - fit.leverage)
    error = np.mean(errors**2)
    # Without row i, the sum of squares over all rows grows by its leverage times its error squared.
    return np.array([error, error - np.mean(fit.leverage * errors**2) / len(errors)])


def _keeps_its_span(prepared: ModelData) -> bool:
    """Whether no variable learns from the sample, but for a lone ``poly`` or ``scale``.

    Beside an intercept those span the same columns whatever they learn.
    """
    terms, functions = prepared.design.terms, prepared.frame.sources.functions
    for position, variable in enumerate(terms.variables):
        calls = [node for node in variable.node.walk() if isinstance(node, Call)]
        is_lone = terms.has_intercept and [t for t in terms.terms if position in t] == [(position,)]
        if is_lone and calls[:1] == [variable.node] and calls[0].function in ("poly", "scale"):
            calls = calls[1:]
        if any(call.function not in ROW_BY_ROW or call.function in functions for call in calls):
            return False
    return True
