"""Predictions from a linear predictor, with their standard errors and intervals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pandas as pd

from broomish.base.parameters import critical_values
from broomish.core.arrays import Array, Columns
from broomish.core.checks import choose
from broomish.core.errors import BroomishError, listing, warn
from broomish.formula.newdata import NewRows
from broomish.linalg.matrix import Matrix
from broomish.linalg.qr import Factorization

_BROOMS_NAMES = {"fit": ".fitted", "lwr": ".lower", "upr": ".upper", "se.fit": ".se.fit"}


@dataclass(frozen=True)
class PredictOptions:
    """What to predict, and what to report beside it."""

    type: str
    interval: str = "none"
    level: float = 0.95
    se_fit: bool = False
    weights: Array | None = None  # of each row, for a prediction interval
    df: float | None = None  # of the interval's t distribution, if not the model's own choice

    @classmethod
    def of(
        cls, types: Sequence[str], type: str | None, interval: str, level: float, se_fit: bool
    ) -> PredictOptions:
        interval = choose("interval", interval, ("none", "confidence", "prediction"))
        return cls(
            types[0] if type is None else choose("type", type, types), interval, level, se_fit
        )

    @property
    def needs_variance(self) -> bool:
        return self.se_fit or self.interval != "none"

    def in_brooms_names(self, predicted: Columns) -> Columns:
        if self.type == "probs":
            return {f".pred_{level}": values for level, values in predicted.items()}
        return {_BROOMS_NAMES[name]: values for name, values in predicted.items()}


def with_residuals(augmented: Columns, response: Array | None) -> Columns:
    """broom's columns, and then ``.resid`` if the rows have a response."""
    if response is None:
        return augmented
    return {**augmented, ".resid": response - augmented[".fitted"]}


class Link(Protocol):
    @property
    def family(self) -> str: ...

    @property
    def link(self) -> str: ...

    def mean(self, eta: Array) -> Array:
        """The inverse link."""

    def slope(self, eta: Array) -> Array:
        """Its derivative."""


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    """Coefficients whose covariance is `scale` squared times the inverse of X'X in `factor`."""

    coefficients: Array  # 0 where aliased
    factor: Factorization
    n_fitted: int
    scale: float
    df: float  # infinite for normal intervals
    link: Link | None = None  # None if the model has no scale but the response's
    residual_sd: float | None = None  # None if a new case has no normal error

    @np.errstate(all="ignore")
    def predict(self, matrix: Matrix, linear: Array, options: PredictOptions) -> Columns:
        columns = {"fit": linear}
        if options.needs_variance:
            std_errors = self.scale * np.sqrt(matrix.squared_norms(self.factor.whitening))
            columns |= self.limits(linear, std_errors, options)
        if options.type in ("response", "risk") and self.link is not None:
            columns = {name: self.link.mean(values) for name, values in columns.items()}
            if "lwr" in columns:  # a link may be decreasing
                columns["lwr"], columns["upr"] = np.sort([columns["lwr"], columns["upr"]], axis=0)
            if options.se_fit:
                std_errors = std_errors * np.abs(self.link.slope(linear))
        return {**columns, "se.fit": std_errors} if options.se_fit else columns

    @np.errstate(all="ignore")
    def limits(self, linear: Array, std_errors: Array, options: PredictOptions) -> Columns:
        """R's ``lwr`` and ``upr`` on the scale of the link, if the options ask for an interval."""
        if options.interval == "none":
            return {}
        spread = std_errors
        if options.interval == "prediction":
            spread = np.sqrt(spread**2 + self._error_variance(options.weights))
        df = self.df if options.df is None else options.df
        margin = critical_values(1 - options.level, df) * spread
        return {"lwr": linear - margin, "upr": linear + margin}

    def predict_new(self, rows: NewRows, labels: pd.Index, options: PredictOptions) -> Columns:
        warn_if_inestimable(self.factor, rows.matrix, self.n_fitted, labels, rows.complete)
        if options.weights is not None:
            options = replace(options, weights=options.weights[rows.complete])
        return rows.padded(self.predict(rows.matrix, rows.linear(self.coefficients), options))

    def _error_variance(self, weights: Array | None) -> Array | float:
        if self.residual_sd is None:
            raise BroomishError(
                "Prediction intervals are not supported for glm() or other models without normal "
                "errors. Use interval='confidence'."
            )
        return self.residual_sd**2 / (1 if weights is None else weights)


def warn_if_inestimable(
    factor: Factorization, matrix: Matrix, n_fitted: int, labels: pd.Index, complete: Array
) -> None:
    """`matrix` has the `complete` ones of the new rows, all of which have `labels`."""
    if (doubtful := factor.inestimable_rows(matrix, n_fitted)).any():
        warn(
            "This rank-deficient fit cannot estimate the rows "
            f"{listing(labels[complete][doubtful])} of newdata. Their predictions take the aliased "
            "coefficients as 0, and may mislead."
        )
