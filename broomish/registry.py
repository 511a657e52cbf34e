"""Which function answers each verb for each type."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from broomish.adapters.by_name import by_name
from broomish.adapters.infer import fit_specification
from broomish.adapters.parsnip import ModelFit, ModelSpec, augment_fit, predict_fit
from broomish.adapters.scipy import SCIPY_GLANCES, SCIPY_TIDIERS
from broomish.adapters.statsmodels.discrete import MarginalEffects
from broomish.adapters.statsmodels.table import (
    OTHER_AUGMENTS,
    OTHER_GLANCES,
    OTHER_TIDIERS,
    Margins,
    StatsmodelsResults,
    adapt,
)
from broomish.base.anova_table import AnovaTable
from broomish.base.grouped import Groups
from broomish.base.htest import HypothesisTest
from broomish.base.model import FittedModel, as_model
from broomish.base.refit import update_groups, update_model
from broomish.base.summary import Summary, summarise_groups, summarise_model
from broomish.comparison.anova import anova_model
from broomish.comparison.hypothesis import LinearHypothesis
from broomish.comparison.subsets import Subsets, summarise_subsets
from broomish.core.verbs import (
    anova,
    augment,
    calculate,
    confint,
    contrast,
    fit,
    generate,
    glance,
    hypothesize,
    pairs,
    plot,
    predict,
    summary,
    tidy,
    update,
)
from broomish.diagnostics.conditions import Conditions
from broomish.diagnostics.outliers import Outliers
from broomish.diagnostics.transformations import BoxCox
from broomish.htests.counts import ChiSquaredTest
from broomish.htests.pairwise import PairwiseTests
from broomish.htests.power import PowerCalculation
from broomish.htests.variances import LeveneTable
from broomish.inference.coeftest import CoefficientTests, confint_coeftest
from broomish.inference.confint import confint_model
from broomish.inference.predict import predict_model
from broomish.inputs.frames import ForeignTable
from broomish.means.contrasts import contrast_estimates, contrast_list, pairs_estimates
from broomish.means.estimates import (
    Estimates,
    EstimatesList,
    confint_estimates,
    confint_list,
    summarise_estimates,
    summarise_list,
    update_estimates,
)
from broomish.means.report import MeansSummary
from broomish.means.tukey import TukeyDifferences
from broomish.models.gls.inference import anova_gls
from broomish.models.gls.model import GlsModel
from broomish.models.lm.aov import AovModel
from broomish.models.lm.strata import StratifiedModel
from broomish.models.lmer.model import MixedModel
from broomish.models.lmer.predict import predict_mixed
from broomish.models.lmer.profile import confint_mixed
from broomish.models.lmer.tests import anova_mixed
from broomish.models.multinom.model import MultinomialModel
from broomish.models.rq.model import QuantileModel, QuantileModels, QuantileRegression
from broomish.models.rq.plots import plot_quantiles
from broomish.models.rq.verbs import (
    Summaries,
    anova_quantiles,
    augment_quantiles,
    predict_quantile,
    summarise_quantiles,
    tidy_quantiles,
)
from broomish.plots.classification import plot_confusion, plot_frame
from broomish.plots.data import plot_formula, plot_vectors
from broomish.plots.diagnostic import plot_model
from broomish.plots.intervals import plot_estimates, plot_tukey
from broomish.plots.resampling import plot_boot, plot_bootstrap, plot_permutation_test
from broomish.plots.subsets import plot_subsets
from broomish.plots.teaching import plot_boxcox, plot_conditions
from broomish.resampling.boot import Boot
from broomish.resampling.bootstrap import Bootstrap
from broomish.resampling.classification import ConfusionMatrix
from broomish.resampling.infer.calculate import calculate_statistic
from broomish.resampling.infer.generate import generate_replicates
from broomish.resampling.infer.specification import Specification, hypothesize_specification
from broomish.resampling.permutation import PermutationTest
from broomish.tables.frame_summary import summarise_column, summarise_frame
from broomish.tidiers.augment import augment_model
from broomish.tidiers.grouped import (
    augment_groups,
    confint_groups,
    glance_groups,
    predict_groups,
    tidy_groups,
)
from broomish.tidiers.means import tidy_estimates, tidy_means_summary, tidy_tukey
from broomish.tidiers.models import (
    glance_model,
    glance_summary,
    tidy_columns,
    tidy_model,
    tidy_summary,
)
from broomish.tidiers.regression_tests import (
    glance_coeftest,
    tidy_coeftest,
    tidy_hypothesis,
    tidy_outliers,
)
from broomish.tidiers.resampling import (
    tidy_boot,
    tidy_bootstrap,
    tidy_confusion,
    tidy_permutation_test,
    tidy_subsets,
)
from broomish.tidiers.results import glance_anova, tidy_anova, tidy_boxcox, tidy_conditions
from broomish.tidiers.tests import (
    augment_chi_squared,
    tidy_levene,
    tidy_pairwise,
    tidy_power,
    tidy_test,
)

_MODELS = (FittedModel, ModelFit, StatsmodelsResults)

METHODS: dict[Any, dict[Any, Callable[..., Any]]] = {
    as_model: {
        ModelFit: ModelFit.extract_fit_engine,
        StatsmodelsResults: adapt,
        Margins: MarginalEffects,
    },
    tidy: {
        (*_MODELS, Margins): tidy_model,
        Groups: tidy_groups,
        Summary: tidy_summary,
        AnovaTable: tidy_anova,
        LinearHypothesis: tidy_hypothesis,
        CoefficientTests: tidy_coeftest,
        Outliers: tidy_outliers,
        HypothesisTest: tidy_test,
        StratifiedModel: StratifiedModel.tidy_table,
        Estimates: tidy_estimates,
        MeansSummary: tidy_means_summary,
        TukeyDifferences: tidy_tukey,
        LeveneTable: tidy_levene,
        PairwiseTests: tidy_pairwise,
        PowerCalculation: tidy_power,
        Boot: tidy_boot,
        ConfusionMatrix: tidy_confusion,
        Subsets: tidy_subsets,
        BoxCox: tidy_boxcox,
        Conditions: tidy_conditions,
        Bootstrap: tidy_bootstrap,
        PermutationTest: tidy_permutation_test,
        **by_name("statsmodels", OTHER_TIDIERS),
        **by_name("scipy", SCIPY_TIDIERS),
    },
    tidy_columns: {QuantileRegression: tidy_quantiles},
    glance: {
        _MODELS: glance_model,
        Groups: glance_groups,
        Summary: glance_summary,
        AnovaTable: glance_anova,
        CoefficientTests: glance_coeftest,
        HypothesisTest: tidy_test,
        **by_name("statsmodels", OTHER_GLANCES),
        **by_name("scipy", SCIPY_GLANCES),
    },
    augment: {
        (FittedModel, StatsmodelsResults): augment_model,
        Groups: augment_groups,
        ModelFit: augment_fit,
        QuantileModels: augment_quantiles,
        ChiSquaredTest: augment_chi_squared,
        **by_name("statsmodels", OTHER_AUGMENTS),
    },
    summary: {
        (FittedModel, ModelFit): summarise_model,
        MultinomialModel: MultinomialModel.summarised,
        AovModel: AovModel.variance_summary,
        StratifiedModel: StratifiedModel.variance_summary,
        QuantileRegression: summarise_quantiles,
        Groups: summarise_groups,
        Subsets: summarise_subsets,
        Estimates: summarise_estimates,
        EstimatesList: summarise_list,
        (pd.DataFrame, ForeignTable, dict): summarise_frame,
        (pd.Series, np.ndarray, pd.Categorical, list): summarise_column,
    },
    confint: {
        (*_MODELS, Margins): confint_model,
        Groups: confint_groups,
        MixedModel: confint_mixed,
        CoefficientTests: confint_coeftest,
        Estimates: confint_estimates,
        EstimatesList: confint_list,
    },
    predict: {
        (FittedModel, StatsmodelsResults): predict_model,
        ModelFit: predict_fit,
        Groups: predict_groups,
        MixedModel: predict_mixed,
        QuantileModel: predict_quantile,
    },
    anova: {
        (FittedModel, ModelFit): anova_model,
        MixedModel: anova_mixed,
        GlsModel: anova_gls,
        QuantileRegression: anova_quantiles,
    },
    update: {FittedModel: update_model, Groups: update_groups, Estimates: update_estimates},
    contrast: {Estimates: contrast_estimates, EstimatesList: contrast_list},
    pairs: {(Estimates, EstimatesList): pairs_estimates},
    hypothesize: {Specification: hypothesize_specification},
    generate: {Specification: generate_replicates},
    calculate: {Specification: calculate_statistic},
    fit: {Specification: fit_specification, ModelSpec: ModelSpec.fit},
    plot: {
        _MODELS: plot_model,
        str: plot_formula,
        (pd.Series, pd.Categorical, np.ndarray, list): plot_vectors,
        (Estimates, EstimatesList): plot_estimates,
        TukeyDifferences: plot_tukey,
        (QuantileModels, Summaries): plot_quantiles,
        Boot: plot_boot,
        Subsets: plot_subsets,
        ConfusionMatrix: plot_confusion,
        pd.DataFrame: plot_frame,
        BoxCox: plot_boxcox,
        Bootstrap: plot_bootstrap,
        PermutationTest: plot_permutation_test,
        Conditions: plot_conditions,
    },
}


def register() -> None:
    for verb, methods in METHODS.items():
        for kinds, method in methods.items():
            for kind in kinds if isinstance(kinds, tuple) else [kinds]:
                verb.register(kind)(method)
