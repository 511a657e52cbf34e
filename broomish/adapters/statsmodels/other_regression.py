"""Regressions beyond least squares and GLMs, with the columns of their counterparts in R."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special
from statsmodels.genmod import families

from broomish.adapters.statsmodels.cases import ResultsCases
from broomish.adapters.statsmodels.design import ExogDesign
from broomish.adapters.statsmodels.generalized import family_of, family_of_model
from broomish.adapters.statsmodels.results import AdaptedLinear
from broomish.base.linear import quantile_likelihood
from broomish.base.parameters import Likelihood, Parameters
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Array, Columns, weigh
from broomish.core.checks import choose
from broomish.core.errors import BroomishError, listing
from broomish.formula.design import INTERCEPT
from broomish.formula.newdata import NewRows
from broomish.inputs.convert import measurements
from broomish.inputs.table import Table
from broomish.linalg.matrix import Dense
from broomish.linalg.qr import factorize
from broomish.models.glm.families import Family


class CorrelatedErrors(AdaptedLinear):
    """GLS and GLSAR. R: ``nlme::gls``."""

    @property
    def likelihood(self) -> Likelihood:
        return self._likelihood(self.width + 1 + getattr(self.source, "order", 0))

    def glance_row(self) -> dict[str, Any]:
        scale = {"sigma": math.sqrt(self.results.scale), "df": self.width}
        return {
            **scale,
            **self.likelihood.glance_columns(),
            "df.residual": int(self.results.df_resid),
        }


class Quantile(AdaptedLinear):
    """QuantReg. R: ``quantreg::rq``."""

    def tidied(self, columns: Columns) -> Columns:
        return {**columns, "tau": self.results.q}

    @property
    def likelihood(self) -> Likelihood:
        return quantile_likelihood(self.residual_values(None), self.results.q, self.width)

    def glance_row(self) -> dict[str, Any]:
        criteria = self.likelihood.glance_columns()
        return {"tau": self.results.q, **criteria, "df.residual": int(self.results.df_resid)}

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        columns = super().augment_fitted(options, type_residuals)
        return {
            ".resid": columns.pop(".resid"),
            **columns,
            ".tau": np.full(len(self.cases), self.results.q),
        }


class Instrumental(AdaptedLinear):
    """IV2SLS. R: ``AER::ivreg``."""

    def glance_row(self) -> dict[str, Any]:
        results, constant, df = self.results, self.source.data.const_idx, int(self.results.df_resid)
        total = results.uncentered_tss if constant is None else results.centered_tss
        slopes = self.parameters.take(np.flatnonzero(np.arange(self.width) != constant))
        statistic = slopes.wald_chi_squared() / len(slopes.names) if slopes.names else math.nan
        return {
            "r.squared": 1 - results.ssr / total,
            "adj.r.squared": 1 - results.ssr / df / (total / (self.nobs - (constant is not None))),
            "sigma": math.sqrt(results.ssr / df),
            "statistic": statistic,
            "p.value": special.fdtrc(len(slopes.names), df, statistic),
            "df": self.width,
            "df.residual": df,
            "nobs": self.nobs,
        }


class Penalised(AdaptedLinear):
    """What ``fit_regularized`` returns. R: ``glmnet``, which has no standard errors either."""

    @cached_property
    def link(self) -> Family | None:
        model = self.results.model
        return None if type(model).__name__ in ("OLS", "WLS", "GLS") else family_of_model(model)

    @cached_property
    def parameters(self) -> Parameters:
        if hasattr(self.results, "cov_params"):  # an L1 fit has one for what it did not zero
            return Parameters(self.term_names, self.estimates, self.covariance, math.inf)
        unknown = np.full([self.width] * 2, np.nan)
        return Parameters(self.term_names, self.estimates, unknown, math.inf, reports=())

    def intervals(self, columns: Array, level: float) -> tuple[Array, Array]:
        if not self.parameters.reports:
            raise self.lacks("standard errors after a penalised fit")
        return super().intervals(columns, level)

    def glance_row(self) -> dict[str, Any]:
        family, y = self.link or Family.named("gaussian", None), self.observed
        names = ("weights",) if self.link is None else ("var_weights", "freq_weights", "n_trials")
        weights = self._weights(*names)
        null = family.deviance(y, np.full(len(y), np.average(y, weights=weights)), weights)
        return {"nulldev": null, "nobs": self.nobs}


class EstimatingEquations(AdaptedLinear):
    """GEE. R: ``geepack::geeglm``."""

    @cached_property
    def link(self) -> Family:
        return family_of(self.results.model.family)

    def glance_row(self) -> dict[str, Any]:
        sizes, correlation = (
            list(map(len, self.source.endog_li)),
            self.results.cov_struct.dep_params,
        )
        return {
            "df.residual": int(self.results.df_resid),
            "n.clusters": len(sizes),
            "max.cluster.size": max(sizes),
            **({"alpha": float(correlation)} if np.isscalar(correlation) else {}),  # type: ignore[arg-type]
            "gamma": float(self.results.scale),
        }


class Additive(AdaptedLinear):
    """GLMGam. R: ``mgcv::gam``."""

    @cached_property
    def link(self) -> Family:
        return family_of(self.results.model.family)

    @property
    def test_df(self) -> float:
        return math.inf if self.link.has_fixed_dispersion else self.results.df_resid

    @cached_property
    def design(self) -> ExogDesign:
        model = self.results.model
        return ExogDesign.of(model, model.exog_names[: model.k_exog_linear])

    @cached_property
    def cases(self) -> ResultsCases:
        smooths = {s.variable_name: np.asarray(s.x) for s in self.source.smoother.smoothers}
        return ResultsCases.of(self.source, self.design, self.response_columns(), smooths)

    @property
    def term_names(self) -> list[str]:
        return list(map(self.design.r_name, self.results.model.exog_names))

    def tidied(self, columns: Columns, parametric: bool = False) -> Columns:
        n_linear, smoother = self.source.k_exog_linear, self.source.smoother
        if parametric:
            return {name: values[:n_linear] for name, values in columns.items()}
        places = [n_linear + np.flatnonzero(mask) for mask in smoother.mask]
        edf = np.array([self.results.edf[own].sum() for own in places])
        statistics = np.array([self.parameters.take(own).wald_chi_squared() for own in places])
        terms = [f"s({name})" for name in smoother.variable_names]
        return {
            "term": terms,
            "edf": edf,
            "statistic": statistics,
            "p.value": special.chdtrc(edf, statistics),
        }

    @property
    def likelihood(self) -> Likelihood:
        weights, df = self.source.iweights, self.nobs - self.results.df_resid
        value = self.link.log_likelihood(self.observed, self.means, weights, None, self.deviance)
        return Likelihood(value, df + (not self.link.has_fixed_dispersion), self.nobs)

    @cached_property
    def deviance(self) -> float:
        return self.link.deviance(self.observed, self.means, self.source.iweights)

    def glance_row(self) -> dict[str, Any]:
        df_residual, y, root = self.results.df_resid, self.observed, np.sqrt(self.source.iweights)
        total = np.var(root * (y - np.average(y, weights=root**2)), ddof=1)
        unexplained = np.var(root * (y - self.means)) * self.nobs / df_residual
        return {
            "df": self.nobs - df_residual,
            **self.likelihood.glance_columns(),
            "deviance": self.deviance,
            "df.residual": df_residual,
            "nobs": self.nobs,
            "adj.r.squared": 1 - unexplained / total,
            "npar": self.width,
        }

    def residual_values(self, kind: str | None) -> Array:
        if choose("type", kind or "deviance", ("deviance", "response")) == "response":
            return self.observed - self.means
        return weigh(
            self.link.distribution.resid_dev(self.observed, self.means), self.source.iweights
        )

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        columns = super().augment_fitted(replace(options, se_fit=True), type_residuals)
        weights = self.source.iweights / self.link.distribution.variance(self.means)
        variances = self.matrix.squared_norms(self.predictor.factor.whitening) / self.results.scale
        hat = variances * weights * self.link.slope(self.linear) ** 2
        squares = weights * (self.observed - self.means) ** 2 / self.results.scale
        return {**columns, ".hat": hat, ".cooksd": squares * hat / (1 - hat) ** 2 / hat.sum()}

    def new_rows(self, table: Table) -> NewRows:
        smoother = self.source.smoother
        if absent := [name for name in smoother.variable_names if name not in table]:
            raise BroomishError(
                f"newdata lacks the columns {listing(absent)}, which the smooths use."
            )
        values = np.array([measurements(table.array(n), n) for n in smoother.variable_names]).T
        linear = super().new_rows(table)
        complete = linear.complete & ~np.isnan(values).any(axis=1)
        try:
            bases = smoother.transform(values[complete])
        except NotImplementedError:
            raise BroomishError(
                "statsmodels' splines cannot go beyond the fitted range. Leave those rows out."
            ) from None
        columns = linear.matrix.dense().columns[:, complete[linear.complete]]
        return NewRows(Dense(np.vstack([columns, bases.T])), None, complete)


class Beta(AdaptedLinear):
    """BetaModel. R: ``betareg``, with the link of the precision that the user chose."""

    @cached_property
    def link(self) -> Family:
        return family_of(families.Binomial(self.results.model.link, check_link=False))

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return "response", "link"

    @cached_property
    def parameters(self) -> Parameters:
        is_constant = (np.asarray(self.source.exog_precision) == 1).all(axis=0)
        # statsmodels numbers the columns whose names it was not given.
        own = (re.sub(r"^precision-(?!\d+$)", "", n) for n in self.source.exog_names[self.width :])
        names = [INTERCEPT if constant else name for name, constant in zip(own, is_constant)]
        parts = {"component": ["mean"] * self.width + ["precision"] * len(names)}
        return Parameters(
            self.term_names + names, self.estimates, self.covariance, self.test_df, leading=parts
        )

    @property
    def likelihood(self) -> Likelihood:
        return self._likelihood(len(self.estimates))

    def glance_row(self) -> dict[str, Any]:
        linear = self.linear
        r = (
            np.corrcoef(linear, self.link.linear(self.observed))[0, 1]
            if np.ptp(linear)
            else math.nan
        )
        return {"pseudo.r.squared": r**2, "df.null": self.nobs - 2, **self._criteria()}

    @cached_property
    def _shapes(self) -> tuple[Array, Array]:
        linear = np.asarray(self.source.exog_precision) @ self.estimates[self.width :]
        precision = self.source.link_precision.inverse(linear)
        return self.means * precision, (1 - self.means) * precision

    def residual_values(self, kind: str | None) -> Array:
        if choose("type", kind or "quantile", ("quantile", "response")) == "response":
            return self.observed - self.means
        return special.ndtri(special.betainc(*self._shapes, self.observed))

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        """With Cook's distance as Ferrari and Cribari-Neto (2004) approximate it."""
        (a, b), means = self._shapes, self.means
        information = (special.zeta(2, a) + special.zeta(2, b)) * self.link.slope(self.linear) ** 2
        weights = information * (a + b) ** 2
        hat = weights * self.matrix.squared_norms(factorize(self.matrix, means, weights).whitening)
        squares = (self.observed - means) ** 2 * (1 + a + b) / (means * (1 - means))
        distance = hat * squares / (self.width * (1 - hat) ** 2)
        return {**super().augment_fitted(options, type_residuals), ".cooksd": distance}
