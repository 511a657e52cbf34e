"""Models of counts and of classes."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.genmod import families

from broomish.adapters.statsmodels.design import ExogDesign
from broomish.adapters.statsmodels.generalized import Generalized, family_of
from broomish.adapters.statsmodels.results import Adapted, AdaptedLinear
from broomish.adapters.statsmodels.term_names import level_name
from broomish.base.model import FittedModel, class_predictions
from broomish.base.parameters import Likelihood, Parameters
from broomish.base.prediction import PredictOptions, with_residuals
from broomish.core.arrays import Array, Columns
from broomish.core.errors import BroomishError
from broomish.inference.predict import predict_model
from broomish.inputs.table import Table
from broomish.models.glm.families import Family
from broomish.models.multinom.model import multinomial_parameters
from broomish.models.polr.latent import threshold_jacobian
from broomish.models.polr.model import ordinal_parameters

_LOG = Family.named("poisson", "log")


class NegativeBinomial(Generalized):
    """A negative binomial whose variance is quadratic in the mean. R: ``MASS::glm.nb``."""

    @cached_property
    def family(self) -> Family:
        alpha = self.estimates[-1] if len(self.estimates) > self.width else 1  # if geometric
        return family_of(families.NegativeBinomial(alpha=alpha))

    @property
    def n_free(self) -> int:
        return int(np.count_nonzero(self.covariance.diagonal()[: self.width] != 0))

    @property
    def scores(self) -> Array:
        if len(self.estimates) > self.width:
            raise self.lacks("scores for its alpha. Fit it with cov_type= instead")
        return super().scores

    @property
    def likelihood(self) -> Likelihood:
        return self._likelihood(self.n_free + len(self.estimates) - self.width)

    def glance_row(self) -> dict[str, Any]:
        return self.linear_fit.glance_row() | self.likelihood.glance_columns()


class ByLikelihood(Adapted):
    """The truncated counts, and the base of the other models that have no deviance."""

    @property
    def likelihood(self) -> Likelihood:
        return self._likelihood(self.estimates.size)

    def glance_row(self) -> dict[str, Any]:
        return self._criteria()


class Counts(AdaptedLinear, ByLikelihood):
    """The other negative binomials, and the generalized Poisson."""

    link = _LOG


def negative_binomial(results: Any) -> Adapted:
    model = results.model
    is_quadratic = (
        getattr(model, "loglike_method", "") != "nb1" and getattr(model, "parameterization", 2) == 2
    )
    return (NegativeBinomial if is_quadratic and results.params[-1] > 0 else Counts)(results)


class TwoPart(ByLikelihood):
    """Zero-inflated and hurdle models, whose parameters for the zeros come first. R: pscl's."""

    @property
    def _n_zero(self) -> int:
        names = self.results.model.exog_names
        return sum(1 for _ in itertools.takewhile(re.compile("inflate_|zm_").match, names))

    @property
    def _is_hurdle(self) -> bool:
        return not hasattr(self.results.model, "exog_infl")

    @property
    def column_names(self) -> Sequence[str]:
        # A hurdle model overwrites the names that it was given.
        given = getattr(self.source.data.orig_exog, "columns", None)
        return (
            self.source.exog_names[self._n_zero :][: self.width] if given is None else list(given)
        )

    @property
    def _zero_design(self) -> ExogDesign:
        if self._is_hurdle:
            return self.design
        names = self.source.exog_names[: self._n_zero]
        return ExogDesign(tuple(name.removeprefix("inflate_") for name in names), None)

    @cached_property
    def parameters(self) -> Parameters:
        n_zero, size = self._n_zero, len(self.estimates)
        zero = list(map(self.design.r_name, self._zero_design.names))
        names, ancillary = [], []
        for own, total in ((zero, n_zero), (self.term_names, size - n_zero)):
            names += own + ["alpha"] * (total - len(own))
            ancillary += [j >= len(own) for j in range(total)]
        parts = {"component": ["zero"] * n_zero + ["count"] * (size - n_zero)}
        whole = Parameters(
            names,
            self.estimates,
            self.covariance,
            self.test_df,
            self.reports,
            np.array(ancillary),
            parts,
        )
        return whole.take(np.roll(np.arange(size), -n_zero))

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return ("response",)

    def predict_fitted(self, options: PredictOptions) -> Columns:
        return {"fit": np.array(self.source.predict(self.estimates), dtype=float)}

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        rows, own = self.new_rows(table), {}
        if not self._is_hurdle:
            own["exog_infl"] = self._zero_design.matrix(table.frame)[rows.complete]
        x = rows.matrix.dense().columns.T
        return rows.padded({"fit": np.asarray(self.source.predict(self.estimates, x, **own))})

    def fitted_rows(self) -> pd.Series:
        return self.cases.series(self.predict_fitted(PredictOptions("response"))["fit"])

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        return with_residuals(super().augment_fitted(options, type_residuals), self.observed)


class Classes(ByLikelihood):
    @property
    def classes(self) -> list[str]:
        raise NotImplementedError

    def response_columns(self) -> Columns:
        codes = np.asarray(self.source.endog, dtype=int)
        return {self.response_name: pd.Categorical.from_codes(codes, self.classes)}

    @property
    def deviance(self) -> float:
        return -2 * self.likelihood.value

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return "class", "probs"

    def predict_fitted(self, options: PredictOptions) -> Columns:
        return class_predictions(self.source.predict(self.estimates), self.classes, options)

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        rows = self.new_rows(table)
        chances = self.source.predict(self.estimates, rows.matrix.dense().columns.T)
        return rows.padded(class_predictions(chances, self.classes, options))

    def fitted_rows(self) -> pd.DataFrame:
        return predict_model(self, type="probs")


class Multinomial(Classes):
    """MNLogit. R: ``nnet::multinom``."""

    @property
    def classes(self) -> list[str]:
        return class_names(self.results.model)

    @property
    def response_name(self) -> str:
        name = self.source.endog_names
        return str(name[0] if isinstance(name, list) else name).partition("[")[0]

    @property
    def width(self) -> int:
        return len(self.estimates)

    @cached_property
    def parameters(self) -> Parameters:
        fit = self.estimates.ravel("F"), self.covariance, self.test_df
        return multinomial_parameters(self.term_names, self.classes, *fit)

    def glance_row(self) -> dict[str, Any]:
        fit = self.likelihood
        return {"edf": fit.df, "deviance": self.deviance, "AIC": fit.criterion(), "nobs": self.nobs}


def class_names(model: Any) -> list[str]:
    """Those of an MNLogit, where a formula makes them ``y[a]`` and numbers may be ``1.0``."""
    names = (re.sub(r"(?s)^[^\[]+\[(.*)\]$", r"\1", str(n)) for n in model._ynames_map.values())
    return list(map(level_name, names))


class Ordered(Classes):
    """OrderedModel. R: ``MASS::polr``."""

    @property
    def classes(self) -> list[str]:
        return [level_name(str(label)) for label in self.results.model.labels]

    @property
    def n_coefficients(self) -> int:
        return self.width

    @cached_property
    def parameters(self) -> Parameters:
        """Its own are the first threshold and the logs of the gaps, so the delta method applies."""
        params, width = self.estimates, self.width
        chain = threshold_jacobian(params, width)
        estimates = np.append(
            params[:width], self.results.model.transform_threshold_params(params)[1:-1]
        )
        return ordinal_parameters(
            self.term_names, self.classes, estimates, chain @ self.covariance @ chain.T
        )

    def glance_row(self) -> dict[str, Any]:
        row = {
            "edf": self.likelihood.df,
            **self.likelihood.glance_columns(),
            "deviance": self.deviance,
        }
        return row | self._criteria()


@dataclass(frozen=True, eq=False, repr=False)
class MarginalEffects(FittedModel):
    """The result of ``get_margeff``."""

    margins: Any

    @property
    def kind(self) -> str:
        return "statsmodels' marginal effects"

    @cached_property
    def parameters(self) -> Parameters:
        margins, model = self.margins, self.margins.results.model
        if margins.margeff_options["at"] == "all":
            raise BroomishError(
                "Marginal effects at='all' have no standard errors. Use at='overall' or at='mean'."
            )
        design = ExogDesign.of(model, model.exog_names[: model.exog.shape[1]])
        names = [design.r_name(n) for j, n in enumerate(design.names) if j != model.data.const_idx]
        effects, covariance = np.asarray(margins.margeff), np.asarray(margins.margeff_cov)
        if effects.ndim == 1:
            return Parameters(names, effects, covariance, math.inf)
        classes = class_names(model)
        levels = {"y.level": [level for level in classes for _ in names]}
        return Parameters(
            names * len(classes), effects.ravel("F"), covariance, math.inf, leading=levels
        )
