"""Each public name and its module. `__init__.py` reads this, to import each on first use."""

from broomish.adapters.parsnip import (
    extract_fit_engine,
    linear_reg,
    logistic_reg,
    multinom_reg,
    poisson_reg,
)
from broomish.adapters.tune import collect_metrics, fit_resamples
from broomish.base.accessors import (
    AIC,
    BIC,
    coef,
    deviance,
    df_residual,
    fitted,
    formula,
    logLik,
    model_frame,
    model_matrix,
    nobs,
    residuals,
    sigma,
)
from broomish.base.accessors import coef as coefficients
from broomish.base.accessors import residuals as resid
from broomish.coding import (
    bs,
    contr_helmert,
    contr_poly,
    contr_SAS,
    contr_sum,
    contr_treatment,
    contrasts,
    ns,
    poly,
    scale,
)
from broomish.comparison.hypothesis import linearHypothesis
from broomish.comparison.marginal import Anova
from broomish.comparison.nested import lrtest, waldtest
from broomish.comparison.single_terms import add1, drop1
from broomish.comparison.step import extractAIC, step, stepAIC
from broomish.comparison.subsets import regsubsets
from broomish.core.errors import BroomishError, BroomishWarning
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
from broomish.datasets import data
from broomish.diagnostics.collinearity import vif
from broomish.diagnostics.conditions import check_conditions
from broomish.diagnostics.durbin_watson import dwtest
from broomish.diagnostics.flags import diagnose, sensitivity
from broomish.diagnostics.measures import (
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hatvalues,
    influence,
    influence_measures,
    rstandard,
    rstudent,
)
from broomish.diagnostics.outliers import outlierTest
from broomish.diagnostics.residual_tests import bgtest, bptest, ncvTest, resettest
from broomish.diagnostics.transformations import boxcox, ladder
from broomish.draws.distributions import mvrnorm, rbinom, rexp, rnorm, rpois, runif
from broomish.draws.samples import sample, set_seed, slice_sample
from broomish.htests.adjust import p_adjust
from broomish.htests.correlation import cor_test
from broomish.htests.counts import chisq_test, mcnemar_test
from broomish.htests.fisher import fisher_test
from broomish.htests.means import oneway_test, t_test
from broomish.htests.normality import shapiro_test
from broomish.htests.pairwise import pairwise_t_test
from broomish.htests.power import power_t_test
from broomish.htests.proportions import binom_test, prop_test
from broomish.htests.ranks import kruskal_test, wilcox_test
from broomish.htests.variances import bartlett_test, leveneTest, var_test
from broomish.inference.coeftest import coeftest
from broomish.inference.confint import confint_default
from broomish.inference.covariance import vcov, vcovHC
from broomish.inference.dependence import NeweyWest, vcovCL
from broomish.means.marginal import emmeans, regrid
from broomish.means.trends import emtrends
from broomish.means.tukey import TukeyHSD
from broomish.models.glm.control import glm_control
from broomish.models.glm.families import (
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    poisson,
    quasibinomial,
    quasipoisson,
)
from broomish.models.glm.model import glm
from broomish.models.glm.nb.model import glm_nb
from broomish.models.glm.negative_binomial import negative_binomial
from broomish.models.gls.correlation import corAR1, corCompSymm
from broomish.models.gls.inference import intervals
from broomish.models.gls.model import gls
from broomish.models.lm.aov import aov
from broomish.models.lm.model import lm
from broomish.models.lmer.components import VarCorr, fixef, isSingular, ranef
from broomish.models.lmer.model import lmer
from broomish.models.loess.control import loess_control
from broomish.models.loess.model import loess
from broomish.models.multinom.model import multinom
from broomish.models.nls.control import nls_control
from broomish.models.nls.model import nls
from broomish.models.polr.model import polr
from broomish.models.rlm.model import rlm
from broomish.models.rq.model import rq
from broomish.plots.data import lines, points
from broomish.plots.fit import plot_fit
from broomish.plots.interaction import interaction_plot
from broomish.plots.lines import abline
from broomish.plots.modelplot import modelplot
from broomish.plots.qq import halfnorm, qqline, qqnorm, qqPlot
from broomish.plots.regression import (
    avPlots,
    confidenceEllipse,
    crPlots,
    influencePlot,
    residualPlots,
)
from broomish.plots.regression import avPlots as avPlot
from broomish.plots.regression import crPlots as crPlot
from broomish.plots.resampling import shade_confidence_interval, shade_p_value, visualize
from broomish.plots.resampling import shade_confidence_interval as shade_ci
from broomish.plots.smooth import lowess
from broomish.plots.teaching import gladder
from broomish.plots.terms import termplot
from broomish.probability.distributions import (
    dbeta,
    dbinom,
    dchisq,
    dexp,
    df,
    dgamma,
    dlnorm,
    dlogis,
    dnorm,
    dpois,
    dt,
    dunif,
    pbeta,
    pbinom,
    pchisq,
    pexp,
    pf,
    pgamma,
    plnorm,
    plogis,
    pnorm,
    ppois,
    pt,
    ptukey,
    punif,
    qbeta,
    qbinom,
    qchisq,
    qexp,
    qf,
    qgamma,
    qlnorm,
    qlogis,
    qnorm,
    qpois,
    qt,
    qtukey,
    qunif,
)
from broomish.resampling.boot import boot
from broomish.resampling.boot_intervals import boot_ci
from broomish.resampling.bootstrap import bootstrap
from broomish.resampling.classification import accuracy, conf_mat, roc_auc, roc_curve, sens, spec
from broomish.resampling.cross_validation import cv_glm
from broomish.resampling.infer.calculate import observe
from broomish.resampling.infer.generate import rep_sample_n
from broomish.resampling.infer.specification import specify
from broomish.resampling.infer.summaries import get_confidence_interval, get_p_value
from broomish.resampling.infer.summaries import get_confidence_interval as get_ci
from broomish.resampling.metrics import mae, rmse, rsq, rsq_trad
from broomish.resampling.permutation import permutation_test
from broomish.resampling.simulate import simulate
from broomish.resampling.splits import bootstraps, initial_split, testing, training, vfold_cv
from broomish.resampling.splits import testing as assessment
from broomish.resampling.splits import training as analysis
from broomish.tables.glimpse import glimpse
from broomish.tables.kable import kable
from broomish.tables.modelsummary import modelsummary
from broomish.tables.moderndive import (
    get_regression_points,
    get_regression_summaries,
    get_regression_table,
)
from broomish.wrangling import clean_names, cut, factor, relevel

__version__: str

__all__ = [
    "AIC",
    "BIC",
    "Anova",
    "BroomishError",
    "BroomishWarning",
    "Gamma",
    "NeweyWest",
    "TukeyHSD",
    "VarCorr",
    "abline",
    "accuracy",
    "add1",
    "analysis",
    "anova",
    "aov",
    "assessment",
    "augment",
    "avPlot",
    "avPlots",
    "bartlett_test",
    "bgtest",
    "binom_test",
    "binomial",
    "boot",
    "boot_ci",
    "bootstrap",
    "bootstraps",
    "boxcox",
    "bptest",
    "bs",
    "calculate",
    "check_conditions",
    "chisq_test",
    "clean_names",
    "coef",
    "coefficients",
    "coeftest",
    "collect_metrics",
    "conf_mat",
    "confidenceEllipse",
    "confint",
    "confint_default",
    "contr_SAS",
    "contr_helmert",
    "contr_poly",
    "contr_sum",
    "contr_treatment",
    "contrast",
    "contrasts",
    "cooks_distance",
    "corAR1",
    "corCompSymm",
    "cor_test",
    "covratio",
    "crPlot",
    "crPlots",
    "cut",
    "cv_glm",
    "data",
    "dbeta",
    "dbinom",
    "dchisq",
    "deviance",
    "dexp",
    "df",
    "df_residual",
    "dfbeta",
    "dfbetas",
    "dffits",
    "dgamma",
    "diagnose",
    "dlnorm",
    "dlogis",
    "dnorm",
    "dpois",
    "drop1",
    "dt",
    "dunif",
    "dwtest",
    "emmeans",
    "emtrends",
    "extractAIC",
    "extract_fit_engine",
    "factor",
    "fisher_test",
    "fit",
    "fit_resamples",
    "fitted",
    "fixef",
    "formula",
    "gaussian",
    "generate",
    "get_ci",
    "get_confidence_interval",
    "get_p_value",
    "get_regression_points",
    "get_regression_summaries",
    "get_regression_table",
    "gladder",
    "glance",
    "glimpse",
    "glm",
    "glm_control",
    "glm_nb",
    "gls",
    "halfnorm",
    "hatvalues",
    "hypothesize",
    "influence",
    "influencePlot",
    "influence_measures",
    "initial_split",
    "interaction_plot",
    "intervals",
    "inverse_gaussian",
    "isSingular",
    "kable",
    "kruskal_test",
    "ladder",
    "leveneTest",
    "linearHypothesis",
    "linear_reg",
    "lines",
    "lm",
    "lmer",
    "loess",
    "loess_control",
    "logLik",
    "logistic_reg",
    "lowess",
    "lrtest",
    "mae",
    "mcnemar_test",
    "model_frame",
    "model_matrix",
    "modelplot",
    "modelsummary",
    "multinom",
    "multinom_reg",
    "mvrnorm",
    "ncvTest",
    "negative_binomial",
    "nls",
    "nls_control",
    "nobs",
    "ns",
    "observe",
    "oneway_test",
    "outlierTest",
    "p_adjust",
    "pairs",
    "pairwise_t_test",
    "pbeta",
    "pbinom",
    "pchisq",
    "permutation_test",
    "pexp",
    "pf",
    "pgamma",
    "plnorm",
    "plogis",
    "plot",
    "plot_fit",
    "pnorm",
    "points",
    "poisson",
    "poisson_reg",
    "polr",
    "poly",
    "power_t_test",
    "ppois",
    "predict",
    "prop_test",
    "pt",
    "ptukey",
    "punif",
    "qbeta",
    "qbinom",
    "qchisq",
    "qexp",
    "qf",
    "qgamma",
    "qlnorm",
    "qlogis",
    "qnorm",
    "qpois",
    "qqPlot",
    "qqline",
    "qqnorm",
    "qt",
    "qtukey",
    "quasibinomial",
    "quasipoisson",
    "qunif",
    "ranef",
    "rbinom",
    "regrid",
    "regsubsets",
    "relevel",
    "rep_sample_n",
    "resettest",
    "resid",
    "residualPlots",
    "residuals",
    "rexp",
    "rlm",
    "rmse",
    "rnorm",
    "roc_auc",
    "roc_curve",
    "rpois",
    "rq",
    "rsq",
    "rsq_trad",
    "rstandard",
    "rstudent",
    "runif",
    "sample",
    "scale",
    "sens",
    "sensitivity",
    "set_seed",
    "shade_ci",
    "shade_confidence_interval",
    "shade_p_value",
    "shapiro_test",
    "sigma",
    "simulate",
    "slice_sample",
    "spec",
    "specify",
    "step",
    "stepAIC",
    "summary",
    "t_test",
    "termplot",
    "testing",
    "tidy",
    "training",
    "update",
    "var_test",
    "vcov",
    "vcovCL",
    "vcovHC",
    "vfold_cv",
    "vif",
    "visualize",
    "waldtest",
    "wilcox_test",
]
