"""`lmer`, and the model that it returns."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
import pandas as pd

from broomish.base.call import ModelCall
from broomish.base.data import ModelData
from broomish.base.fitting import By, FitOptions, fit_call
from broomish.base.formula_model import FormulaModel
from broomish.base.grouped import Groups
from broomish.base.means import MeanBasis, VariancePart
from broomish.base.parameters import WITHOUT_P_VALUES, Likelihood, Parameters, critical_value
from broomish.base.prediction import PredictOptions, warn_if_inestimable
from broomish.base.submodels import Submodels
from broomish.base.variances import (
    ByFactor,
    Covariance,
    VarianceComponents,
    mixed_glance,
    stack_effects,
)
from broomish.core.arrays import Array, Columns, or_ones, spread, weigh
from broomish.core.checks import choose, public
from broomish.core.errors import listing, warn
from broomish.formula.design import INTERCEPT
from broomish.formula.frame import numeric_response
from broomish.formula.random import mixed_terms
from broomish.formula.row_options import RowOptions
from broomish.formula.terms import Terms
from broomish.inputs.table import Table
from broomish.linalg.covariance import CovarianceFactor
from broomish.models.lmer import printing
from broomish.models.lmer.effects import Effects, read_effects
from broomish.models.lmer.fit import MixedFit, MixedProblem
from broomish.models.lmer.kenward_roger import MOST_ROWS, kenward_roger
from broomish.models.lmer.system import Conditional
from broomish.models.lmer.tests import MixedSubmodels
from broomish.probability.stream import Stream

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ARGUMENTS = "formula data REML subset weights na_action offset contrasts"


class Settings(NamedTuple):
    REML: bool


class MixedCall(ModelCall):
    def terms(self) -> Terms:
        return mixed_terms(super().terms().formula)


@dataclass(frozen=True, eq=False, repr=False)
class MixedModel(FormulaModel):
    """The result of `lmer`."""

    problem: MixedProblem
    estimated: MixedFit
    # What `predict` makes of the groups: which terms it leaves out, and whether it takes new ones.
    ignored: Sequence[Effects] = field(default=(), kw_only=True)
    allows_new_levels: bool = field(default=False, kw_only=True)

    tests_terms_by_wald = True

    @cached_property
    def by_ml(self) -> MixedModel:
        """Only full likelihoods can compare models whose fixed effects differ."""
        if not self.estimated.reml:
            return self
        return replace(self, estimated=self.problem.fit(reml=False))

    @cached_property
    def results(self) -> Any:
        """The same fit as statsmodels' MixedLM results."""
        problem, labels, first = self.problem, self.cases.labels(self.cases.rows), self._terms[0]
        y = pd.Series(problem.y, labels, name=self.cases.terms.response.name, copy=True)
        x = pd.DataFrame(problem.x[problem.factor.kept].T, labels, self.parameters.names)
        names = [f"{name} | {own.group}" for own in self.variances.terms for name in own.names]
        is_plain = len(self.ngrps) == 1 and problem.weights is None
        if is_plain:
            names = [name for term in self._terms for name in term.design.names]
            names = [first.name if name == INTERCEPT else name for name in names]
        z = pd.DataFrame(problem.z.T, labels, names, copy=True)
        model = problem.model(y, x, np.array(first.levels, dtype=object)[first.codes], z)
        if not is_plain:
            model.forget_groups()
        return model.results_at(self.estimated)

    @property
    def _terms(self) -> Sequence[Effects]:
        return self.problem.terms

    # The estimates.

    @cached_property
    def parameters(self) -> Parameters:
        fit, kept = self.estimated, self.problem.factor.kept
        names, root = [self.prepared.design.names[j] for j in kept], fit.whitening[:, kept]
        covariance = fit.variance * root.T @ root
        return Parameters(names, fit.coefficients[kept], covariance, math.inf, WITHOUT_P_VALUES)

    @property
    def random_effects(self) -> ByFactor:
        effects = self._by_factor(self._effects)
        effects.std_errors = self._effect_errors
        return effects

    @property
    def coefficients(self) -> ByFactor:
        """Each group's own: the fixed effects plus its random ones."""
        random, fixed = self.random_effects, self.flat_coefficients
        others = {name: 0.0 for own in random.values() for name in own if name not in fixed}
        base = pd.Series({**others, **fixed})
        return ByFactor(
            (name, own.T.groupby(level=0).sum().T.reindex(columns=base.index, fill_value=0) + base)
            for name, own in random.items()
        )

    @property
    def variances(self) -> VarianceComponents:
        root = self.residual_sd * self.problem.units @ self.estimated.root
        covariance, names = root @ root.T, [term.name for term in self._terms]
        if len(set(names)) < len(names):  # then lme4 writes them as R's names, and numbers repeats
            names = [name.replace(":", ".") for name in names]
            names = [
                f"{name}.{k}" if (k := names[:i].count(name)) else name
                for i, name in enumerate(names)
            ]
        terms = [
            Covariance(name, term.design.names, covariance[own, own])
            for name, term, own in zip(names, self._terms, self.problem.sections)
        ]
        return VarianceComponents(terms, self.residual_sd)

    @property
    def ngrps(self) -> dict[str, int]:
        return {term.name: len(term.groups) for term in self._terms}

    @property
    def is_singular(self) -> bool:
        return self.problem.is_singular(self.estimated.root)

    @cached_property
    def _conditional(self) -> Conditional:
        return self.problem.system.conditional(self.estimated.root)

    @cached_property
    def _effects(self) -> list[Array]:
        """For each term, the conditional means, of shape (effects, groups)."""
        residuals = self.problem.y - self.estimated.coefficients @ self.problem.x
        values = self._conditional.effects(weigh(residuals, self.problem.weights))
        return [
            self.problem.units[own, own] @ values[np.array(self._conditional.places[own])] + 0.0
            for own in self.problem.sections
        ]

    def _effect_errors(self) -> ByFactor:
        """Their conditional standard deviations."""
        root, places = self._conditional.root.tocsc(), self._conditional.places
        errors: list[Array] = []
        for own in self.problem.sections:
            columns = [root[:, at] for at in places[own]]
            mixes: Any = (
                sum(u * c for u, c in zip(row, columns)) for row in self.problem.units[own, own]
            )
            errors.append(self.residual_sd * np.sqrt([(mix * mix).sum(axis=0) for mix in mixes]))
        return self._by_factor(errors)

    def _by_factor(self, values: Sequence[Array]) -> ByFactor:
        frames: dict[str, list[pd.DataFrame]] = {}
        for term, own in zip(self._terms, values):
            frame = pd.DataFrame(own.T, term.levels, list(term.design.names), copy=True)
            frames.setdefault(term.name, []).append(frame)
        return ByFactor((name, pd.concat(own, axis=1)) for name, own in frames.items())

    def effects_table(
        self, columns: Columns, effects: str | Sequence[str], scales: str, level: float | None
    ) -> Columns:
        """broom.mixed's rows, given those of the fixed effects, with intervals at any `level`."""

        def values() -> Columns:
            own, errors = _long(self.random_effects), _long(self._effect_errors())
            own["std.error"] = errors["estimate"]
            if level is not None:
                reach = critical_value(1 - level, math.inf)
                own["conf.low"] = own["estimate"] - reach * own["std.error"]
                own["conf.high"] = own["estimate"] + reach * own["std.error"]
            return own

        parts: dict[str, Callable[[], Columns]] = {
            "fixed": lambda: columns,
            "ran_pars": partial(self.variances.tidy_columns, scales),
            "ran_vals": values,
            "ran_coefs": lambda: _long(self.coefficients),
        }
        return stack_effects(parts, effects)

    # The fit as a whole.

    @property
    def likelihood(self) -> Likelihood:
        fit = self.estimated
        return Likelihood(-fit.criterion / 2, self.problem.n_parameters, self.nobs, fit.reml)

    @property
    def nobs(self) -> int:
        return len(self.cases)

    @property
    def deviance(self) -> float:
        """Or under REML, its criterion."""
        return self.estimated.criterion

    @property
    def df_residual(self) -> float:
        return self.nobs - self.likelihood.df

    @property
    def residual_sd(self) -> float:
        return math.sqrt(self.estimated.variance)

    def glance_row(self) -> dict[str, Any]:
        return mixed_glance(self.likelihood, self.residual_sd)

    def printout(self, call: str) -> str:
        return printing.printout(self)

    def summary_components(self) -> dict[str, Any]:
        own = self.parameters
        return {
            "coefficients": pd.DataFrame(printing.fixed_columns(own), own.index()),
            "varcor": self.variances,
            "sigma": self.residual_sd,
            "vcov": pd.DataFrame(own.covariance, own.index(), own.index(), copy=True),
            "logLik": self.likelihood.value,
            "ngrps": self.ngrps,
            "residuals": self.cases.by_row(self.residual_values("pearson") / self.residual_sd),
        }

    def summary_text(self) -> str:
        return printing.summary_text(self)

    def submodels(self, wider: ModelData | None = None) -> Submodels:
        if wider is not None:
            raise self.lacks("stepwise search. Compare models with anova() or drop1()")
        return MixedSubmodels(self)

    def simulated(self, stream: Stream) -> Any:
        raise self.lacks("draws that would be R's. For intervals use confint()")

    def mean_basis(self, covariance: Array | None = None) -> MeanBasis:
        """As in emmeans, by Kenward and Roger's method unless the data is large."""
        factor, fit = self.problem.factor, self.estimated
        if covariance is None and self.nobs <= MOST_ROWS:
            part = kenward_roger(self.problem, fit)
        else:
            given = self.parameters.covariance if covariance is None else covariance
            root = CovarianceFactor(given, factor.rank).whitening.T
            part = VariancePart(
                spread(root, factor.kept, len(factor.norms), 0), math.inf, "asymptotic"
            )
        return MeanBasis(fit.coefficients, [part], factor.null_directions())

    # The rows.

    @property
    def case_weights(self) -> Array | None:
        return self.problem.weights

    @property
    def observed(self) -> Array:
        return self.cases.response.values

    @property
    def _fixed_part(self) -> Array:
        offset = self.cases.offset
        return self.estimated.coefficients @ self.problem.x + (0 if offset is None else offset)

    @cached_property
    def _means(self) -> Array:
        means = self._fixed_part
        for term, own, values in zip(self._terms, self.problem.sections, self._effects):
            if term not in self.ignored:
                means += np.einsum("ij,ij->j", self.problem.z[own], values[:, term.codes])
        return means

    def fitted_rows(self) -> pd.Series:
        return self.cases.series(self._means)

    def residual_values(self, kind: str | None) -> Array:
        kind = choose("type", kind or "response", ("response", "working", "pearson", "deviance"))
        is_weighted = kind in ("pearson", "deviance")
        return weigh(self.observed - self._means, self.case_weights if is_weighted else None)

    @property
    def prediction_types(self) -> tuple[str, ...]:
        return "link", "response"

    def predict_fitted(self, options: PredictOptions) -> Columns:
        return {"fit": self._means.copy()}

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        rows = self.new_rows(table)
        warn_if_inestimable(self.problem.factor, rows.matrix, self.nobs, table.index, rows.complete)
        columns = rows.padded({"fit": rows.linear(self.estimated.coefficients)})
        for term, values in zip(self._terms, self._effects):
            if term not in self.ignored:
                columns["fit"] += term.predict(values, self.cases, table, self.allows_new_levels)
        return columns

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        columns, problem = super().augment_fitted(options, type_residuals), self.problem
        weights = or_ones(problem.weights, self.nobs)
        # The leverage has a part from the random effects, and one from what they leave of X.
        x = weigh(self.estimated.whitening @ problem.x, problem.weights)
        hat = self._conditional.leverages() + np.square(self._conditional.decorrelated(x.T)).sum(1)
        pearson, offset = self.residual_values("pearson"), self.cases.offset
        distance = (pearson / (1 - hat)) ** 2 * hat / (self.estimated.variance * len(x))
        return columns | {
            **self.augment_residuals(type_residuals),
            ".hat": hat,
            ".cooksd": distance,
            ".fixed": self._fixed_part,
            ".mu": self._means,
            ".offset": np.zeros(self.nobs) if offset is None else offset,
            ".sqrtXwt": np.sqrt(weights),
            ".sqrtrwt": np.sqrt(weights),
            ".weights": weights,
            ".wtres": pearson,
        }


def _long(frames: ByFactor) -> Columns:
    """A row for each effect of each group."""
    parts = [
        (
            np.repeat(name, own.size),
            np.tile(own.index, own.shape[1]),
            own.columns.repeat(len(own)),
            own.to_numpy().ravel("F"),
        )
        for name, own in frames.items()
    ]
    return dict(zip(("group", "level", "term", "estimate"), map(np.concatenate, zip(*parts))))


class _Options(FitOptions, total=False):
    REML: bool


@overload
def lmer(
    formula: str, data: Any = ..., *, by: None = ..., **options: Unpack[_Options]
) -> MixedModel: ...
@overload
def lmer(
    formula: str, data: Any = ..., *, by: By, **options: Unpack[_Options]
) -> Groups[MixedModel]: ...
@public
def lmer(
    formula: str,
    data: Any = None,
    REML: bool = True,
    *,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str = "omit",
    contrasts: Any = None,
    by: str | Sequence[str] | None = None,
    env: Mapping[str, Any] | None = None,
) -> MixedModel | Groups[MixedModel]:
    """Fit a linear mixed model. R: ``lme4::lmer``.

    Parameters
    ----------
    formula : str
        With one or more random terms: ``(1 | g)`` for intercepts, ``(x | g)`` for slopes too,
        ``(x || g)`` for uncorrelated ones, and ``(1 | a/b)`` for b nested in a.
    REML : bool
        False for maximum likelihood.
    data, subset, weights, offset, na_action, contrasts, by, env
        As for `lm`.

    Returns
    -------
    MixedModel or Groups

    Examples
    --------
    >>> m = br.lmer("mpg ~ wt + (1 | cyl)", mtcars)
    >>> br.tidy(m)[["effect", "term", "estimate"]].round(2)
         effect             term  estimate
    0     fixed      (Intercept)     31.52
    1     fixed               wt     -3.52
    2  ran_pars  sd__(Intercept)      2.84
    3  ran_pars  sd__Observation      2.56
    """
    rows, settings = RowOptions.of(subset, weights, offset, na_action), Settings(bool(REML))
    call = MixedCall.of(lmer, _ARGUMENTS, formula, data, rows, contrasts, settings)
    return fit_call(call, partial(_fit, reml=settings.REML), by, env)


def _fit(prepared: ModelData, reml: bool) -> MixedModel:
    frame, names = prepared.frame, prepared.design.names
    y = numeric_response(frame, "lmer()") - (0 if frame.offset is None else frame.offset)
    if (weights := frame.weights) is not None:
        frame.require(weights > 0, weights, "There are zero weights", "Leave those rows out.")
    problem = MixedProblem(y, weights, prepared.matrix, read_effects(frame))
    if dropped := np.delete(names, problem.factor.kept).tolist():
        warn(f"The fixed effects are rank-deficient, so {listing(dropped)} was dropped.")
    model = MixedModel(prepared, problem, problem.fit(reml))
    if model.is_singular:
        warn(
            f"{printing.SINGULAR}. A variance is estimated as 0, or effects as perfectly "
            "correlated. The fit is valid, but a simpler random part would do as well."
        )
    return model
