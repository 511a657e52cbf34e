"""Well-known names of R's that broomish lacks, and what to use for each."""

from collections.abc import Iterable

from broomish.core.errors import BroomishError, suggestion

_ADVICE = {
    "glmer glmer_nb nlmer glmmTMB": (
        "For counts or proportions in groups, use glm() with vcovCL(cluster=), or statsmodels' "
        "GEE, which tidy() takes"
    ),
    "corARMA corCAR1 corSymm corExp corGaus corLin corRatio corSpher": (
        "The correlation structures of gls() are corAR1() and corCompSymm()"
    ),
    "varIdent varPower varExp varFixed varConstPower varConstProp varComb": (
        "gls() has no variance functions. Use lm() with weights=, or with vcovHC()"
    ),
    "attach detach with_ within": "Pass data= to each function, and write d['x'] for a column",
    "table xtabs ftable": "Use pd.crosstab(d.a, d.b), or d.a.value_counts().sort_index() for one",
    "prop_table proportions addmargins": "Use pd.crosstab(d.a, d.b, normalize=, margins=)",
    "tapply aggregate group_by summarise summarize count": "Use pandas: d.groupby('g').y.mean()",
    "filter select mutate arrange rename subset merge pivot_longer pivot_wider": (
        "Data wrangling is pandas' job. The manual's page 'R to Python' has the line for each"
    ),
    "read_csv read_table read_dta read_excel": "Read files with pandas, as in pd.read_csv()",
    "mean median var sd quantile IQR cor cov head nrow ncol dim str levels": (
        "Use pandas' methods, as in d.x.mean(), d.x.std(), d.x.quantile(0.25) and d.x.corr(d.y)"
    ),
    "c seq rep matrix cbind rbind ifelse replicate sapply lapply": (
        "Use Python's lists and comprehensions, or NumPy"
    ),
    "hist barplot curve legend text par matplot": (
        "Use matplotlib, which draws on the same axes as plot() and abline()"
    ),
    "boxplot": "Use plot('y ~ g', d), where g is a factor",
    "ggplot aes qplot autoplot geom_point geom_smooth": "Use plotnine, or plot() and plot_fit()",
    "ggpairs scatterplotMatrix": "Use pd.plotting.scatter_matrix(d)",
    "allEffects effect Effect emmip visreg ggpredict": "Use plot_fit(m, x=), or emmeans()",
    "stargazer huxreg tbl_regression tab_model": "Use modelsummary()",
    "tree rpart randomForest gbm knn lda qda naiveBayes svm glmnet cv_glmnet pcr plsr": (
        "Machine learning is scikit-learn's job. model_matrix() gives it R's columns"
    ),
    "prcomp princomp kmeans hclust factanal": "Use scikit-learn",
    "recipe workflow tune_grid decision_tree rand_forest boost_tree": (
        "Put transforms in the formula, or use scikit-learn's pipelines"
    ),
    "stan_glm stan_lmer brm": "For Bayesian models use Bambi",
    "coxph survfit arima zeroinfl hurdle geeglm betareg ivreg gam": (
        "Fit it with statsmodels, whose result tidy() and glance() take"
    ),
    "summary_lm": "Fit the same formula with lm(), and call summary()",
    "model_tables dummy_coef": "Use emmeans(m, '.')",
    "lsmeans ref_grid": "Use emmeans()",
    "joint_tests": "Use Anova(m, type=3), of a model fitted with contrasts='contr.sum'",
    "pwpm cld": "Use pairs(emmeans(m, 'a'))",
    "alias": "An aliased column is NaN in coef(m). Fit it on the other columns to see why",
    "gl expand_grid replications": "Use pd.MultiIndex.from_product(), and value_counts()",
    "power_anova_test": "The power is 1 - pf(qf(0.95, df1, df2), df1, df2, ncp=)",
    "power_prop_test": "Use statsmodels.stats.proportion.power_proportions_2indep()",
    "friedman_test fligner_test ks_test": "Use scipy.stats, whose results tidy() takes",
    "pairwise_wilcox_test": "Use wilcox_test() on each pair, and then p_adjust()",
    "dgeom pgeom dhyper phyper dnbinom pnbinom rt rchisq rgamma rbeta": (
        "Use scipy.stats, whose random draws are not R's"
    ),
    "dose_p deltaMethod": (
        "For a function of coef(m) with the gradient g, the standard error is "
        "np.sqrt(g @ vcov(m) @ g). A logit's LD50 is -a / b, with g = [-1 / b, a / b**2]"
    ),
    "quasi": "The quasi families are quasibinomial and quasipoisson",
    "profile": "confint() profiles the likelihood",
    "gqtest Box_test mantelhaen_test": (
        "Use statsmodels' het_goldfeldquandt, acorr_ljungbox or StratifiedTable"
    ),
    "ave": "Use d.groupby('g').x.transform('mean')",
    "fivenum": "Use summary()",
    "ngrps": "Use m.ngrps",
    "dotplot": "Use plot(ranef(m))",
    "lme": "Use lmer(), with the random part in the formula, as in y ~ x + (1 | g)",
}
ELSEWHERE = {name: advice for names, advice in _ADVICE.items() for name in names.split()}


class Absent(BroomishError, AttributeError):
    """A function of R's that broomish leaves out."""


def absent(name: str, known: Iterable[str]) -> AttributeError:
    """The error for a name that the package lacks."""
    if name in ELSEWHERE:
        return Absent(f"{name}() is not supported. {ELSEWHERE[name]}.")
    return AttributeError(f"module 'broomish' has no attribute {name!r}.{suggestion(name, known)}")
