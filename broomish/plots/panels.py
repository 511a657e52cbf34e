"""The numbers in R's six diagnostic panels."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from broomish.base.influence import Influence
from broomish.base.linear import LinearFit
from broomish.base.model import FittedModel
from broomish.core.arrays import Array, weigh
from broomish.core.errors import listing, warn
from broomish.plots.quantiles import Line, line_through_quantiles, matching_quantiles
from broomish.plots.smooth import lowess_line

COOKS_LEVELS = (0.5, 1.0)


@dataclass(frozen=True)
class Panel:
    """Points that may be NaN, and what is drawn among them."""

    title: str
    x_label: str
    y_label: str
    x: Array
    y: Array
    extremeness: Array  # decides which points are labelled
    smooth: tuple[Array, Array] | None = None
    reference: Line | None = None
    ticks: dict[float, str] = field(default_factory=dict)
    as_spikes: bool = False


@dataclass(frozen=True)
class Panels:
    """The panels of one model. Rows of zero weight are in none of them."""

    model: FittedModel
    has_smooth: bool = True
    given_labels: pd.Index | None = None  # for each row in use

    @cached_property
    def influence(self) -> Influence:
        return self.model.influence

    @property
    def fit(self) -> LinearFit:
        return self.influence.fit

    @property
    def is_glm(self) -> bool:
        return self.model.has("influence") and not self.influence.has_normal_errors

    def shown(self, values: Any) -> Any:
        weights = self.model.case_weights
        return values if weights is None else values[weights > 0]

    @cached_property
    def labels(self) -> pd.Index:
        frame = self.model.cases
        labels = frame.labels(frame.rows) if self.given_labels is None else self.given_labels
        return self.shown(labels)

    @cached_property
    def hat(self) -> Array:
        hat = self.shown(self.influence.hat)
        if (hat == 1).any():
            warn(f"Not plotting the rows with leverage 1: {listing(self.labels[hat == 1])}.")
        return np.where(hat < 1, hat, np.nan)

    def standardized(self, pearson: bool) -> Array:
        return self.shown(self.influence.standardized(pearson)) + 0 * self.hat

    @cached_property
    def cooks_distance(self) -> Array:
        return self.shown(self.influence.cooks_distance())

    @property
    def fitted_label(self) -> str:
        return "Predicted values" if self.is_glm else "Fitted values"

    @property
    def residual_label(self) -> str:
        return "Std. Pearson resid." if self.is_glm else "Standardized residuals"

    def smooth(self, x: Array, y: Array) -> tuple[Array, Array] | None:
        if not self.has_smooth:
            return None
        present = ~np.isnan(x + y)
        # Robustness steps would treat the rarer outcome of a glm as outliers.
        return lowess_line(x[present], y[present], 0 if self.is_glm else 3)

    def residuals_vs_fitted(self) -> Panel:
        if not self.model.has("influence"):
            residuals, weights = self.model.residual_values("response"), self.model.case_weights
            x, y = self.model.observed - residuals, weigh(residuals, weights)
            name = "Residuals" if weights is None else "Weighted residuals"
        elif self.is_glm:
            x, y, name = self.fit.linear, self.fit.pearson_residuals, "Pearson residuals"
        else:
            x, y, name = self.fit.linear, self.fit.working_residuals, "Residuals"
        x, y, labels = self.shown(x), self.shown(y), (self.fitted_label, name)
        return Panel("Residuals vs Fitted", *labels, x, y, np.abs(y), self.smooth(x, y), Line(0, 0))

    def quantiles(self) -> Panel:
        """Against the normal, or for a glm the absolute residuals against the half-normal."""
        y = self.standardized(pearson=False)
        y = np.abs(y) if self.is_glm else y

        def theoretical(p: Array) -> Array:
            return special.ndtri((1 + p) / 2 if self.is_glm else p)

        x, line = matching_quantiles(y, theoretical), line_through_quantiles(y, theoretical)
        label = "|Std. Deviance resid.|" if self.is_glm else self.residual_label
        return Panel("Q-Q Residuals", "Theoretical Quantiles", label, x, y, np.abs(y), None, line)

    def scale_location(self) -> Panel:
        x, y = self.shown(self.fit.linear), np.sqrt(np.abs(self.standardized(pearson=True)))
        label = f"√|{self.residual_label}|"
        return Panel("Scale-Location", self.fitted_label, label, x, y, y, self.smooth(x, y))

    def distances(self) -> Panel:
        y = self.cooks_distance
        x = np.arange(len(y)) + 1.0
        return Panel("Cook's distance", "Obs. number", "Cook's distance", x, y, y, as_spikes=True)

    def residuals_vs_leverage(self) -> Panel:
        x, y = self.hat, self.standardized(pearson=True)
        title, x_label = "Residuals vs Leverage", "Leverage"
        ticks: dict[float, str] = {}
        # In a balanced design every row has one leverage, so R shows the cells instead.
        if not np.isnan(x).any() and np.ptp(x) < 1e-10 * x.mean() and (cells := self._cells()):
            (x, ticks, factors), title = cells, "Constant Leverage: Residuals vs Factor Levels"
            x_label = f"Factor Level Combinations ({', '.join(factors)})"
        rest = self.cooks_distance, self.smooth(x, y), Line(0, 0), ticks
        return Panel(title, x_label, self.residual_label, x, y, *rest)

    def distance_vs_leverage(self) -> Panel:
        """Leverage is on the scale h / (1 - h), where a constant residual is a straight line."""
        x, y = self.hat / (1 - self.hat), self.cooks_distance
        title = "Cook's dist vs Leverage h/(1 − h)"
        return Panel(title, "Leverage h", "Cook's distance", x, y, y, self.smooth(x, y))

    def _cells(self) -> tuple[Array, dict[float, str], list[str]] | None:
        """Each row's cell as a position, the first factor's ticks, and the factors' names."""
        predictors = self.model.prepared.matrix.predictors if self.model.formula_text else {}
        named = {label: vector for label, vector in predictors.items() if vector.is_coded}
        factors = list(named.values())
        if not factors:
            return None
        position, span = np.zeros(len(self.model.observed)), 1
        for factor in reversed(factors):
            block, position = span, position + span * factor.values
            span *= len(factor.labels)
        ticks = {
            block * code + (block - 1) / 2: level for code, level in enumerate(factors[0].labels)
        }
        return self.shown(position), ticks, list(named)


def cooks_contour(hat: Array, level: float, rank: int) -> Array:
    """The size of standardized residual at which Cook's distance reaches `level`."""
    return np.sqrt(level * rank * (1 - hat) / hat)
