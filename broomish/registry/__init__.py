"""Which function answers each verb for each of our types.

They are given by name, so that a module is imported only once a verb meets one of its types.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from typing import Any

METHODS = {
    "base.model:FittedModel": {
        "tidy": "tidiers.models:tidy_model",
        "glance": "tidiers.models:glance_model",
        "augment": "tidiers.augment:augment_model",
        "summary": "base.summary:summarise_model",
        "confint": "inference.confint:confint_model",
        "predict": "inference.predict:predict_model",
        "anova": "comparison.anova:anova_model",
        "update": "base.refit:update_model",
        "plot": "plots.diagnostic:plot_model",
    },
    "adapters.parsnip:ModelFit": {
        "as_model": "adapters.parsnip:ModelFit.extract_fit_engine",
        "tidy": "tidiers.models:tidy_model",
        "glance": "tidiers.models:glance_model",
        "augment": "adapters.parsnip:augment_fit",
        "summary": "base.summary:summarise_model",
        "confint": "inference.confint:confint_model",
        "predict": "adapters.parsnip:predict_fit",
        "anova": "comparison.anova:anova_model",
        "plot": "plots.diagnostic:plot_model",
    },
    "adapters.parsnip:ModelSpec": {"fit": "adapters.parsnip:ModelSpec.fit"},
    "base.anova_table:AnovaTable": {
        "tidy": "tidiers.results:tidy_anova",
        "glance": "tidiers.results:glance_anova",
    },
    "base.grouped:Groups": {
        "tidy": "tidiers.grouped:tidy_groups",
        "glance": "tidiers.grouped:glance_groups",
        "augment": "tidiers.grouped:augment_groups",
        "summary": "base.summary:summarise_groups",
        "confint": "tidiers.grouped:confint_groups",
        "predict": "tidiers.grouped:predict_groups",
        "update": "base.refit:update_groups",
    },
    "base.htest:HypothesisTest": {
        "tidy": "tidiers.tests:tidy_test",
        "glance": "tidiers.tests:tidy_test",
    },
    "base.variances:ByFactor": {"plot": "plots.intervals:plot_random_effects"},
    "models.nls.model:NonlinearModel": {"confint": "models.nls.model:confint_curve"},
    "base.summary:Summary": {
        "tidy": "tidiers.models:tidy_summary",
        "glance": "tidiers.models:glance_summary",
    },
    "comparison.hypothesis:LinearHypothesis": {"tidy": "tidiers.regression_tests:tidy_hypothesis"},
    "comparison.subsets:Subsets": {
        "tidy": "tidiers.resampling:tidy_subsets",
        "summary": "comparison.subsets:summarise_subsets",
        "plot": "plots.subsets:plot_subsets",
    },
    "diagnostics.conditions:Conditions": {
        "tidy": "tidiers.results:tidy_conditions",
        "plot": "plots.teaching:plot_conditions",
    },
    "diagnostics.outliers:Outliers": {"tidy": "tidiers.regression_tests:tidy_outliers"},
    "diagnostics.transformations:BoxCox": {
        "tidy": "tidiers.results:tidy_boxcox",
        "plot": "plots.teaching:plot_boxcox",
    },
    "htests.counts:ChiSquaredTest": {"augment": "tidiers.tests:augment_chi_squared"},
    "htests.pairwise:PairwiseTests": {"tidy": "tidiers.tests:tidy_pairwise"},
    "htests.power:PowerCalculation": {"tidy": "tidiers.tests:tidy_power"},
    "htests.variances:LeveneTable": {"tidy": "tidiers.tests:tidy_levene"},
    "inference.coeftest:CoefficientTests": {
        "tidy": "tidiers.regression_tests:tidy_coeftest",
        "glance": "tidiers.regression_tests:glance_coeftest",
        "confint": "inference.coeftest:confint_coeftest",
    },
    "means.estimates:Estimates": {
        "tidy": "tidiers.means:tidy_estimates",
        "summary": "means.estimates:summarise_estimates",
        "confint": "means.estimates:confint_estimates",
        "update": "means.estimates:update_estimates",
        "contrast": "means.contrasts:contrast_estimates",
        "pairs": "means.contrasts:pairs_estimates",
        "plot": "plots.intervals:plot_estimates",
    },
    "means.estimates:EstimatesList": {
        "summary": "means.estimates:summarise_list",
        "confint": "means.estimates:confint_list",
        "contrast": "means.contrasts:contrast_list",
        "pairs": "means.contrasts:pairs_estimates",
        "plot": "plots.intervals:plot_estimates",
    },
    "means.report:MeansSummary": {"tidy": "tidiers.means:tidy_means_summary"},
    "means.tukey:TukeyDifferences": {
        "tidy": "tidiers.means:tidy_tukey",
        "plot": "plots.intervals:plot_tukey",
    },
    "models.gls.model:GlsModel": {"anova": "models.gls.inference:anova_gls"},
    "models.lm.aov:AovModel": {"summary": "models.lm.aov:AovModel.variance_summary"},
    "models.lm.strata:StratifiedModel": {
        "tidy": "models.lm.strata:StratifiedModel.tidy_table",
        "summary": "models.lm.strata:StratifiedModel.variance_summary",
    },
    "models.lmer.model:MixedModel": {
        "confint": "models.lmer.profile:confint_mixed",
        "predict": "models.lmer.verbs:predict_mixed",
        "augment": "models.lmer.verbs:augment_mixed",
        "tidy_columns": "models.lmer.verbs:tidy_mixed",
        "anova": "models.lmer.tests:anova_mixed",
    },
    "models.multinom.model:MultinomialModel": {
        "summary": "models.multinom.model:MultinomialModel.summarised"
    },
    "models.rq.model:QuantileModel": {"predict": "models.rq.verbs:predict_quantile"},
    "models.rq.model:QuantileModels": {
        "augment": "models.rq.verbs:augment_quantiles",
        "plot": "models.rq.plots:plot_quantiles",
    },
    "models.rq.model:QuantileRegression": {
        "tidy_columns": "models.rq.verbs:tidy_quantiles",
        "summary": "models.rq.verbs:summarise_quantiles",
        "anova": "models.rq.verbs:anova_quantiles",
    },
    "models.rq.verbs:Summaries": {"plot": "models.rq.plots:plot_quantiles"},
    "resampling.boot:Boot": {
        "tidy": "tidiers.resampling:tidy_boot",
        "plot": "plots.resampling:plot_boot",
    },
    "resampling.bootstrap:Bootstrap": {
        "tidy": "tidiers.resampling:tidy_bootstrap",
        "plot": "plots.resampling:plot_bootstrap",
    },
    "resampling.classification:ConfusionMatrix": {
        "tidy": "tidiers.resampling:tidy_confusion",
        "plot": "plots.classification:plot_confusion",
    },
    "resampling.infer.specification:Specification": {
        "hypothesize": "resampling.infer.specification:hypothesize_specification",
        "generate": "resampling.infer.generate:generate_replicates",
        "calculate": "resampling.infer.calculate:calculate_statistic",
        "fit": "adapters.infer:fit_specification",
    },
    "resampling.permutation:PermutationTest": {
        "tidy": "tidiers.resampling:tidy_permutation_test",
        "plot": "plots.resampling:plot_permutation_test",
    },
}


def find_methods(verb: str, kind: type | None) -> dict[Any, Callable[..., Any]]:
    """A verb's methods that could apply to this type, or with None all of them."""
    bases = [] if kind is None else [f"{own.__module__}:{own.__qualname__}" for own in kind.__mro__]
    names = [name for name in METHODS if kind is None or f"broomish.{name}" in bases]
    found = {_load(name): _load(METHODS[name][verb]) for name in names if verb in METHODS[name]}
    if kind is None or not names:
        found |= _load("registry.foreign:METHODS").get(verb, {})
    return found


def _load(name: str) -> Any:
    return pkgutil.resolve_name(f"broomish.{name}")
