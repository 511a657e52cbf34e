# Writes counterparts.json: broom's tables for the R counterpart of each result of statsmodels and
# SciPy. Run in this folder: Rscript counterparts.R
source("report.R")
suppressPackageStartupMessages(for (p in c(
  "broom.mixed", "nlme", "lme4", "quantreg", "AER", "betareg", "pscl", "geepack", "glmnet", "mgcv",
  "nnet", "survival"
)) library(p, character.only = TRUE))
options(warn = -1)

set.seed(1)
n <- 120
d <- data.frame(x = round(rnorm(n), 2), g = sample(c("a", "b", "c"), n, TRUE), id = rep(1:15, each = 8))
d <- within(d, {
  z <- round(x + rnorm(n), 2)
  y <- round(1 + x + (g == "b") + rnorm(15)[id] + rnorm(15, sd = 0.7)[id] * x + rnorm(n), 2)
  hit <- as.integer(y + rlogis(n) > 1)
  count <- rnbinom(n, 2, mu = exp(1 + x / 3)) * rbinom(n, 1, 0.75)
  share <- round(plogis(y / 3), 3)
  grade <- cut(y + rnorm(n), c(-Inf, 0, 2, Inf), c("low", "mid", "high"), ordered_result = TRUE)
  time <- ceiling(10 * rexp(n, exp(x / 2)))
  w <- rep(1:3, 40)
  series <- round(as.numeric(arima.sim(list(ar = 0.6, ma = 0.3), n)) + x + 5, 2)
})

cases <- list()
add <- function(name, m, ..., verbs = c("tidy", "glance", "augment")) {
  calls <- list(tidy = function() tidy(m, ...), glance = function() glance(m), augment = function() head(augment(m), 12))
  cases[[name]] <<- lapply(calls[verbs], function(call) encode(suppressMessages(call())))
}
two <- c("tidy", "glance")
# broom has no tidier for these, so the table comes from the model's own summary.
from_table <- function(table, ...) {
  data.frame(..., term = rownames(table), setNames(as.data.frame(table), c("estimate", "std.error", "statistic", "p.value")))
}
add_parts <- function(name, m) {
  parts <- summary(m)$coefficients
  table <- rbind(from_table(parts$count, component = "count"), from_table(parts$zero, component = "zero"))
  cases[[name]] <<- list(
    tidy = encode(table),
    glance = encode(data.frame(logLik = c(logLik(m)), AIC = AIC(m), BIC = AIC(m, k = log(n)), df.residual = m$df.residual, nobs = n)),
    augment = encode(head(cbind(m$model, .fitted = fitted(m), .resid = residuals(m, "response")), 12))
  )
}

add("OLS", lm(y ~ x + g, d), conf.int = TRUE)
add("WLS", lm(y ~ x + g, d, weights = w), conf.int = TRUE)
add("RLM", rlm(y ~ x + g, d, acc = 1e-12, maxit = 99))
exact <- glm.control(epsilon = 1e-14, maxit = 99)
add("GLM", glm(count ~ x + g, quasipoisson, d, control = exact))
add("GLM, expanded", glm(y ~ x + g, gaussian, d[rep(1:n, d$w), ]), verbs = two)
add("Logit", glm(hit ~ x + g, binomial, d, control = exact))
add("Probit", glm(hit ~ x + g, binomial("probit"), d, control = exact))
add("Poisson", glm(count ~ x + g, poisson, d, control = exact))
add("OLS, selected", lm(y ~ x, d), verbs = c("glance", "augment"))
add("GLM, constrained", glm(count ~ x, poisson, d, control = exact), verbs = c("glance", "augment"))
add("GLS", gls(y ~ x + g, d, corAR1(0.4, fixed = TRUE), method = "ML"), conf.int = TRUE)
add("QuantReg", rq(y ~ x + g, 0.31, d), se.type = "iid")
add("IV2SLS", ivreg(y ~ x | z, data = d), conf.int = TRUE)
add("OLS, penalised", glmnet(cbind(x = d$x, z = d$z), d$y, lambda = 0.1, standardize = FALSE, thresh = 1e-20), return_zeros = TRUE, verbs = two)
add("GEE", geeglm(count ~ x + g, poisson, d, id = id), verbs = two)
add("GLMGam", gam(y ~ g + s(x, bs = "ps", k = 4, fx = TRUE), data = d))
add("BetaModel", betareg(share ~ x + g | 1, d))
tight <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10))
add("MixedLM", lmer(y ~ x + g + (x | id), d, control = tight), conf.int = TRUE)
add("MixedLM, by ML", lmer(y ~ x + g + (1 | id), d, REML = FALSE, control = tight), effects = "ran_vals")
add("NegativeBinomial", glm.nb(count ~ x + g, d, control = exact))
add_parts("ZeroInflatedPoisson", zeroinfl(count ~ x + g | 1, d, reltol = 1e-15))
add_parts("HurdleCountModel", hurdle(count ~ x + g, d, zero.dist = "poisson", reltol = 1e-15))
add("MNLogit", multinom(grade ~ x + g, d, trace = FALSE, reltol = 1e-16), conf.int = TRUE, verbs = two)
add("OrderedModel", polr(grade ~ x + g, d, Hess = TRUE, control = list(reltol = 1e-16)))
add("ConditionalLogit", clogit(hit ~ x + z + strata(id), d), verbs = two)
add("PHReg", coxph(Surv(time, hit) ~ x + g, d, ties = "efron"), conf.int = TRUE, exponentiate = TRUE)
add("PHReg, stratified", coxph(Surv(time, hit) ~ x + z + strata(g), d, ties = "breslow"))
add("SurvfuncRight", survfit(Surv(time, hit) ~ 1, d), verbs = two)
add("ARIMA", arima(d$series, c(1, 0, 1), xreg = cbind(x = d$x), optim.control = list(reltol = 1e-14)), verbs = two)
add("SARIMAX", arima(d$series, c(0, 1, 1), list(order = c(1, 0, 0), period = 4), optim.control = list(reltol = 1e-14)), verbs = two)

add("TukeyHSDResults", TukeyHSD(aov(y ~ group, transform(d, group = g))), verbs = "tidy")
add("t contrast", linearHypothesis(lm(y ~ x + g, d), "x = 0.5"), verbs = "tidy")
first <- d$y[1:40]
second <- d$z[41:80]
for (test in list(
  list("ttest_1samp", t.test(first, mu = 1, alternative = "less")), list("ttest_ind", t.test(first, second)),
  list("ttest_rel", t.test(first, second, paired = TRUE)), list("pearsonr", cor.test(first, second)),
  list("spearmanr", cor.test(first, second, method = "spearman", exact = FALSE)),
  list("kendalltau", cor.test(first, second, method = "kendall")),
  list("f_oneway", oneway.test(y ~ g, d, var.equal = TRUE)), list("kruskal", kruskal.test(y ~ g, d)),
  list("mannwhitneyu", wilcox.test(first, second)), list("wilcoxon", wilcox.test(-first)),
  list("chi2_contingency", chisq.test(d$g, d$hit)), list("chisquare", chisq.test(c(12, 20, 31))),
  list("binomtest", binom.test(3, 14, 0.4)), list("shapiro", shapiro.test(first)),
  list("bartlett", bartlett.test(y ~ g, d)), list("linregress", lm(y ~ x, d))
)) add(test[[1]], test[[2]], verbs = two)

write_lines_json(list(frames = list(d = encode(d)), cases = cases), "counterparts.json")
