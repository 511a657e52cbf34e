"""lme4's tables of tests for mixed models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from broomish.base.accessors import model_name
from broomish.base.anova_table import AnovaTable, Column, chi_squared_p
from broomish.base.comparable import require_comparable_likelihoods
from broomish.base.model import FittedModel, as_model
from broomish.base.submodels import Scoring, SubmodelFit
from broomish.comparison.anova import require_same_cases, require_same_response
from broomish.comparison.anova_types import read_marginal_test
from broomish.comparison.likelihoods import LikelihoodRatios
from broomish.comparison.marginal import Anova
from broomish.core.errors import BroomishError
from broomish.formula.matrix import ModelMatrix
from broomish.formula.terms import Terms
from broomish.models.lmer.printing import written_arguments

if TYPE_CHECKING:
    from broomish.models.lmer.model import MixedModel


class MixedSubmodels(LikelihoodRatios):
    """Other fixed effects under the same random terms, always by maximum likelihood."""

    headings = MappingProxyType({"Df": "npar", "Pr(>Chi)": "Pr(Chi)"})

    def __init__(self, mixed: MixedModel) -> None:
        super().__init__(mixed, None, self._refit_by_ml, "")
        self.mixed = mixed

    def _refit_by_ml(self, matrix: ModelMatrix) -> SubmodelFit:
        problem = replace(self.mixed.problem, matrix=matrix)
        return SubmodelFit(problem.n_parameters, problem.fit(reml=False).criterion)

    @property
    def whole(self) -> SubmodelFit:
        return SubmodelFit(self.mixed.problem.n_parameters, self.mixed.by_ml.deviance)

    def criterion(self, terms: Terms, scoring: Scoring) -> float:
        raise self.model.lacks("stepwise search. Compare models with anova() or drop1()")


def anova_mixed(
    x: MixedModel, *others: Any, type: int | str = 1, test: str | None = None, refit: bool = True
) -> AnovaTable:
    read_marginal_test(test, ["Chisq"])
    if type in (1, "1", "I"):
        return _comparison([x, *others], x, refit) if others else _sequential(x)
    if others:
        raise BroomishError(f"type={type!r} is for one model. Leave it out.")
    return Anova(x, type)


def _sequential(model: MixedModel) -> AnovaTable:
    """With no p-values, since F has no exact denominator degrees of freedom."""
    design, fit = model.prepared.design, model.estimated
    owners = design.assign[model.problem.factor.kept]
    terms = np.unique(owners[owners > 0])
    df, squares = np.bincount(owners)[terms], np.bincount(owners, fit.effects**2)[terms]
    columns = {"npar": df, "Sum Sq": squares, "Mean Sq": squares / df}
    columns["F value"] = squares / df / fit.variance
    labels = [design.terms.labels[term - 1] for term in terms]
    return AnovaTable(
        ("Analysis of Variance Table",), labels, {k: Column.of(v) for k, v in columns.items()}
    )


def _comparison(given: Sequence[Any], first: MixedModel, refit: bool) -> AnovaTable:
    """From fewest parameters to most. A model may also be an `lm`, with no random terms."""
    named: list[tuple[str, FittedModel]] = []
    for own in given:
        model = as_model(own)
        if isinstance(model, type(first)):
            model = model.by_ml if refit else model
        elif not model.has("least_squares"):
            raise BroomishError(f"An lmer() can be compared with lmer() or lm(), not {model.kind}.")
        require_same_response(first, model)
        require_same_cases(first, model)
        named.append((model_name(own), model))
    names, models = zip(*sorted(named, key=lambda pair: pair[1].likelihood.df))
    require_comparable_likelihoods(models)
    rows = [(own.df, own.criterion(), own.bic, own.value) for own in (m.likelihood for m in models)]
    npar, aic, bic, values = map(np.array, zip(*rows))
    df, statistics = np.diff(npar), np.maximum(2 * np.diff(values), 0)
    columns = {"npar": npar, "AIC": aic, "BIC": bic, "logLik": values, "-2*log(L)": -2 * values}
    tests = {"Chisq": Column.of(statistics), "Df": Column.of(df)}
    tests["Pr(>Chisq)"] = chi_squared_p(statistics, df)
    written = written_arguments(first)
    heading = (
        *(f"{key.title()}: {written[key]}" for key in ("data", "subset") if key in written),
        "Models:",
        *(f"{name}: {model.formula_text}" for name, model in zip(names, models)),
    )
    table = {k: Column.of(v) for k, v in columns.items()}
    return AnovaTable(heading, names, table | {k: v.after_blank() for k, v in tests.items()})
