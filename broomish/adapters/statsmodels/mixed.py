"""MixedLM, with the columns that broom.mixed gives lme4's ``lmer``."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.adapters.statsmodels.cases import ResultsCases
from broomish.adapters.statsmodels.results import AdaptedLinear
from broomish.base.parameters import WITHOUT_P_VALUES, Likelihood, Parameters
from broomish.base.prediction import PredictOptions
from broomish.base.variances import Covariance, VarianceComponents, mixed_glance, stack_effects
from broomish.core.arrays import Array, Columns
from broomish.core.errors import BroomishError
from broomish.formula.design import INTERCEPT
from broomish.inputs.table import Table


class _Group(NamedTuple):
    rows: Array
    z: Array  # (rows, random effects)
    effects: Array  # their conditional means
    covariance: Array  # their conditional covariance, over the residual variance


class Mixed(AdaptedLinear):
    reports = WITHOUT_P_VALUES

    @cached_property
    def parameters(self) -> Parameters:
        width, fixed = self.width, np.asarray(self.results.fe_params)
        return Parameters(
            self.term_names, fixed, self.covariance[:width, :width], math.inf, self.reports
        )

    @cached_property
    def _random_names(self) -> list[str]:
        is_constant = (
            (np.vstack(self.source.exog_re_li) == 1).all(axis=0) if self.source.k_re else []
        )
        names = (name.removesuffix(" Var") for name in self.source.data.exog_re_names or ())
        return [INTERCEPT if c else self.design.r_name(name) for name, c in zip(names, is_constant)]

    @cached_property
    def _group_name(self) -> str:
        """statsmodels names a random intercept after it, if given a name and not the values."""
        named = dict(zip(self._random_names, self.source.data.exog_re_names or ()))
        if (name := named.get(INTERCEPT, "Group").removesuffix(" Var")) not in (
            "Group",
            "const",
            "Intercept",
        ):
            return name
        frame, groups = getattr(self.source.data, "frame", None), self.source.groups
        if isinstance(frame, pd.DataFrame) and frame.index.is_unique:
            rows = frame.index.get_indexer(self.source.data.row_labels)
            for name, column in frame.items() if rows.min() >= 0 else ():
                if all(np.array_equal(column.take(rows[:n]), groups[:n]) for n in (9, len(rows))):
                    return str(name)
        return "Group"

    def tidied(
        self,
        columns: Columns,
        effects: str | Sequence[str] = ("fixed", "ran_pars"),
        scales: str = "sdcor",
    ) -> Columns:
        spreads = partial(self.variances.tidy_columns, scales)
        return stack_effects(
            {"fixed": lambda: columns, "ran_pars": spreads, "ran_vals": self._values}, effects
        )

    @property
    def variances(self) -> VarianceComponents:
        results, names = self.results, self._random_names
        terms = [Covariance(self._group_name, names, np.asarray(results.cov_re))] * bool(names)
        for name, variance in zip(self.source.exog_vc.names, results.vcomp):
            terms.append(Covariance(name, [INTERCEPT], np.array([[variance]])))
        return VarianceComponents(terms, self.residual_sd)

    def _values(self) -> Columns:
        if self.source.k_vc:
            raise self.lacks("levels for its variance components. Use its random_effects")
        levels, groups = list(map(str, self.source.group_labels)), self._groups
        variances = np.array([own.covariance.diagonal() for own in groups]) * self.results.scale
        return {
            "group": self._group_name,
            "level": levels * len(self._random_names),
            "term": np.repeat(self._random_names, len(levels)),
            "estimate": np.ravel([own.effects for own in groups], "F"),
            "std.error": np.sqrt(variances).ravel("F"),
        }

    @cached_property
    def _groups(self) -> list[_Group]:
        """statsmodels' own random effects need an inverse, which a variance of 0 does not have."""
        model, results, residuals = self.source, self.results, self.observed - self.linear
        groups = []
        for i, label in enumerate(model.group_labels):
            rows = np.asarray(model.row_indices[label])
            components = [matrices[i] for matrices in model.exog_vc.mats]
            components = [m.toarray() if hasattr(m, "toarray") else m for m in components]
            z = np.hstack([model.exog_re_li[i], *components] if model.k_re else components)
            prior = np.diag(
                np.repeat([0, *results.vcomp], [model.k_re, *(m.shape[1] for m in components)])
            )
            prior = prior.astype(float)
            prior[: model.k_re, : model.k_re] = results.cov_re
            covariance = np.linalg.solve(
                prior @ z.T @ z + results.scale * np.eye(len(prior)), prior
            )
            groups.append(_Group(rows, z, covariance @ (residuals[rows] @ z), covariance))
        return groups

    @cached_property
    def means(self) -> Array:
        means = self.linear
        for rows, z, effects, _ in self._groups:
            means[rows] += z @ effects
        return means

    @property
    def likelihood(self) -> Likelihood:
        # Covariances that were held at 0 are no parameters.
        free = self.results.freepat
        n_free = (
            len(self.estimates) if free is None else np.count_nonzero(free.get_packed(False, True))
        )
        return self._likelihood(int(n_free) + 1)._replace(restricted=bool(self.source.reml))

    @property
    def residual_sd(self) -> float:
        return math.sqrt(self.results.scale)

    def glance_row(self) -> dict[str, Any]:
        return mixed_glance(self.likelihood, self.residual_sd)

    @cached_property
    def cases(self) -> ResultsCases:
        groups = {self._group_name: np.asarray(self.source.groups)}
        return ResultsCases.of(self.source, self.design, self.response_columns(), groups)

    def predict_fitted(self, options: PredictOptions) -> Columns:
        return {"fit": self.means.copy()}

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        """With each known group's effects, if `table` has the column of groups."""
        rows = self.new_rows(table)
        fit = rows.linear(self.parameters.estimates)
        if self._group_name in table:
            if self.source.k_vc or not {*self._random_names} <= {INTERCEPT, *self.term_names}:
                raise BroomishError(
                    "statsmodels does not keep the formula of these random effects. Leave "
                    f"{self._group_name!r} out of newdata to predict for an average group."
                )
            columns = dict(zip(self.term_names, rows.matrix.dense().columns))
            groups = pd.Index(self.source.group_labels).get_indexer(table.array(self._group_name))
            effects = np.vstack(
                [*(own.effects for own in self._groups), np.zeros(self.source.k_re)]
            )
            for name, own in zip(self._random_names, effects[groups[rows.complete]].T):
                fit += own * columns.get(name, 1)
        return rows.padded({"fit": fit})

    def augment_new(self, table: Table, options: PredictOptions) -> Columns:
        rows = self.new_rows(table)
        fixed = rows.padded({".fixed": rows.linear(self.parameters.estimates)})
        return super().augment_new(table, options) | fixed

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        columns, x = super().augment_fitted(options, type_residuals), self.matrix.columns.T
        # The leverage has a part from the group's effects, and one from what they leave of X.
        hat, rest = np.empty(len(x)), np.empty(x.shape)
        for rows, z, _, covariance in self._groups:
            hat[rows] = np.einsum("ij,ij->i", z @ covariance, z)
            rest[rows] = x[rows] - z @ covariance @ (z.T @ x[rows])
        hat += np.einsum("ij,ji->i", rest, np.linalg.solve(x.T @ rest, rest.T))
        distance = (columns[".resid"] / (1 - hat)) ** 2 * hat / (self.results.scale * self.width)
        return {**columns, ".hat": hat, ".cooksd": distance, ".fixed": self.linear}
