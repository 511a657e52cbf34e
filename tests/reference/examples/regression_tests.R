# Tests of regressions, by car, lmtest, sandwich and MASS. Run from tests/reference.
source("calls.R")
suppressPackageStartupMessages({
  library(car)
  library(lmtest)
  library(sandwich)
})
set.seed(1)

# Python spells these calls as R does, but for its lists, names and constants.
as_r <- function(python) {
  swaps <- c(
    '"([^"]*~[^"]*)"' = "\\1", "\\[" = "c(", "\\]" = ")", True = "TRUE", False = "FALSE",
    "np\\.inf" = "Inf", "lambda_" = "lambda", "(?<=[a-z])_(?=[a-z]+=)" = ".", ", path=TRUE" = ""
  )
  for (from in names(swaps)) python <- gsub(from, swaps[[from]], python, perl = TRUE)
  suppressWarnings(eval(parse(text = python, keep.source = FALSE), globalenv()))
}
fit <- function(name, python) given(paste(name, "=", python), assign(name, as_r(python), globalenv()))
shows <- function(...) for (python in c(...)) prints(sprintf("print(%s)", python), as_r(python))
agree <- function(..., tolerance = 1e-8) for (python in c(...)) equals(python, as_r(python), tolerance = tolerance)
tests <- function(...) for (python in c(...)) suppressWarnings(suppressMessages(both(python, as_r(python))))
path <- function(python) {
  steps <- as_r(python)$anova
  equals(sprintf("%s.anova.iloc[:, 1:]", python), as.matrix(steps[-1]))
  prints(sprintf("print(*%s.anova.Step, sep=';')", python), writeLines(paste(steps$Step, collapse = ";")))
}
from <- function(package, name) get(data(list = name, package = package, envir = environment()))

example("?Anova")
shared("Moore", Moore)
given(
  'mod = lm("conformity ~ fcategory * partner.status", Moore, contrasts="contr.sum")',
  mod <- lm(conformity ~ fcategory * partner.status, Moore, contrasts = list(fcategory = contr.sum, partner.status = contr.sum))
)
tests("Anova(mod)", "Anova(mod, type=3)", "Anova(mod, white_adjust=True)", "Anova(mod, vcov=vcovHC)")
tests('Anova(mod, type="III", vcov=vcovHC(mod, "HC1"))', 'Anova(mod, white_adjust="hc4")')

example("?linearHypothesis")
shared("Davis", Davis)
shared("Duncan", Duncan)
fit("m", 'lm("weight ~ repwt", data=Davis)')
both("linearHypothesis(m, np.eye(2), [0, 1])", linearHypothesis(m, diag(2), c(0, 1)))
tests('linearHypothesis(m, ["(Intercept)", "repwt"], [0, 1])', 'linearHypothesis(m, ["(Intercept)", "repwt = 1"])')
tests(sprintf(
  'linearHypothesis(m, ["(Intercept) = 0", "repwt = 1"]%s)',
  c("", ', test="Chisq"', ", white_adjust=True", ", vcov=vcovHC", ", vcov=vcovHC(m)")
))
fit("m", 'lm("prestige ~ income + education", data=Duncan)')
tests(sprintf('linearHypothesis(m, "%s")', c(
  "1*income - 1*education = 0", "income = education", "income - education", "1income - 1education = 0",
  "0 = 1*income - 1*education", "income-education=0", "1*income - 1*education + 1 = 1", "2income = 2*education",
  "income + 0.5 education = 1"
)))
shows('linearHypothesis(m, "-income = -1.5")', "outlierTest(m)", "outlierTest(m, cutoff=np.inf, n_max=4)")
fit("m", 'lm("prestige ~ type * (income + education)", data=Duncan)')
both("linearHypothesis(m, coef(m).index[1:])", linearHypothesis(m, names(coef(m))[-1]))
equals('linearHypothesis(m, ["typeprof:income", "typewc:income"]).vcov', attr(linearHypothesis(m, c("typeprof:income", "typewc:income")), "vcov"))

example("?ncvTest")
shared("Ornstein", Ornstein)
fit("m", 'lm("interlocks ~ assets + sector + nation", data=Ornstein)')
shows("ncvTest(m)", 'ncvTest(m, "~ assets + sector + nation", data=Ornstein)', "outlierTest(m)")
shows("outlierTest(m, cutoff=0.9, order=False)")

example("?coeftest")
shared("Mandible", from("lmtest", "Mandible"))
given('m = lm("length ~ age", Mandible, subset="age <= 28")', m <- lm(length ~ age, Mandible, subset = age <= 28))
tests("coeftest(m)", "coeftest(m, df=np.inf)", "coeftest(m, df=np.inf, vcov=vcovHC)", 'coeftest(m, vcov=vcovHC, type="HC0")')
agree("confint(coeftest(m))", "confint(coeftest(m, df=np.inf, vcov=vcovHC), level=0.9)")
equals("confint(m, vcov=vcovHC)", coefci(m, vcov = vcovHC))
tabulates("tidy(coeftest(m), conf_int=True)", tidy(coeftest(m), conf.int = TRUE))
equals("glance(coeftest(m))", c(logLik(m), AIC(m), BIC(m), nobs(m)))

example("?waldtest and ?lrtest")
lagged <- from("lmtest", "USDistLag")
shared("usdl", setNames(as.data.frame(na.contiguous(cbind(lagged, lag(lagged, k = -1)))), c("con", "gnp", "con1", "gnp1")))
fit("m1", 'lm("con ~ gnp + con1", data=usdl)')
fit("m2", 'lm("con ~ gnp + gnp1", data=usdl)')
fit("m3", 'lm("con ~ gnp + con1 + gnp1", data=usdl)')
changes <- c("m3, m2", "m3, 2", 'm3, "con1"', 'm3, ". ~ . - con1"', "m1, m3, m2", "m3", "m3, [1, 3]")
tests(sprintf("waldtest(%s)", c(changes, 'm3, m2, test="Chisq"', "m3, m2, vcov=vcovHC")), sprintf("lrtest(%s)", changes))

example("?dwtest, ?bptest and ?resettest")
d <- data.frame(x = rep(c(-1, 1), 50), e = rnorm(100), t = 1:100, u = runif(100))
shared("d", transform(d, y1 = 1 + x + e, y2 = 1 + x + c(filter(e, 0.9, "recursive")), y3 = 1 + x + e * (x + 3) / 2, y4 = 1 + t + t^2 + e))
tests('dwtest("y1 ~ x", data=d)', 'dwtest("y2 ~ x", data=d)', 'dwtest("y2 ~ x", order_by="~ u", alternative="less", data=d)')
tests('bptest("y3 ~ x", data=d)', 'bptest("y3~x", "~ u + t", False, data=d)', 'bgtest("y1 ~ x", 2, order_by="~ u", data=d)')
shows('resettest("y4 ~ t", power=2, type="regressor", data=d)', 'resettest("y1 ~ t", power=2, type="regressor", data=d)')
shared("few", d[1:30, ])
shows('dwtest("y1 ~ x", alternative="two.sided", data=few)', 'dwtest("y1 ~ x", exact=False, data=few)')

example("?vcovHC and ?vcovCL")
shared("d", from("sandwich", "PetersenCL")[1:400, ])
fit("m", 'lm("y ~ x", data=d)')
agree(sprintf('vcovHC(m, type="%s")', c("const", "HC", paste0("HC", 0:4))), "vcovHC(m)")
agree(sprintf('vcovCL(m, cluster="~ firm"%s)', c("", ', type="HC0"', ', type="HC2"', ', type="HC3"', ", cadjust=False")))
agree(sprintf('vcovCL(m, cluster="~ firm + year"%s)', c("", ", multi0=True", ", fix=True", ', type="HC2"')))
agree('vcovCL(m, type="HC0", cadjust=False)', 'vcovCL(m, type="HC2")', 'vcovCL(m, type="HC3")')
equals("vcovCL(m, d.firm)", vcovCL(m, d$firm))
equals('vcovCL(m, d[["firm", "year"]])', vcovCL(m, d[c("firm", "year")]))

example("?NeweyWest")
shared("Investment", as.data.frame(from("sandwich", "Investment")))
fit("m", 'lm("RealInv ~ RealGNP + RealInt", data=Investment)')
agree("NeweyWest(m)", "NeweyWest(m, lag=4, prewhite=False)", "NeweyWest(m, prewhite=False, adjust=True)", "NeweyWest(m, prewhite=2)")

example("?stepAIC and ?boxcox")
shared("quine", quine)
shared("birthwt", birthwt)
shared("trees", trees)
fit("m", 'lm("log(Days + 2.5) ~ (Eth + Sex + Age + Lrn)^3", data=quine)')
path('stepAIC(m, "~ Eth * Sex * Age * Lrn", trace=False, path=True)')
fit("g", 'glm("low ~ age + lwt + factor(race) + smoke + ht + ui + ftv", "binomial", data=birthwt)')
path("stepAIC(g, trace=False, path=True)")
path('step(g, "~ .^2", trace=False, path=True)')
equals('boxcox("Volume ~ log(Height) + log(Girth)", np.linspace(-0.25, 0.25, 10), data=trees).y', boxcox(Volume ~ log(Height) + log(Girth), data = trees, lambda = seq(-0.25, 0.25, length.out = 10), plotit = FALSE)$y)
equals('boxcox("Days + 1 ~ Eth * Sex * Age * Lrn", data=quine).y', boxcox(Days + 1 ~ Eth * Sex * Age * Lrn, data = quine, plotit = FALSE)$y)

example("Cp, Rao's test and a known scale")
shared("d", mtcars)
fit("m", 'lm("mpg ~ wt + hp + drat", data=d)')
fit("m0", 'lm("mpg ~ wt", data=d)')
fit("g", 'glm("carb ~ wt + hp", "poisson", data=d)')
fit("g0", 'glm("carb ~ wt", "poisson", data=d)')
fit("q", 'glm("mpg ~ wt + hp", "Gamma", data=d)')
fit("q0", 'glm("mpg ~ wt", "Gamma", data=d)')
for (test in c("Cp", "Rao")) tests(sprintf('anova(%s, test="%s")', c("m0, m", "g", "g0, g", "q", "q, q0"), test))
tests(sprintf('drop1(%s, test="Rao")', c("g", "q", "g, scale=2")), sprintf('add1(%s, "~ . + hp + qsec", test="Rao")', c("g0", "q0")))
tests('drop1(m, scale=4, test="Chisq")', 'add1(m0, "~ . + hp", scale=4, test="F")', 'drop1(q, scale=0.1, test="Chisq")')
for (name in c("step", "stepAIC")) {
  for (arguments in c('m, scale=4, test="F"', 'm0, "~ . + hp + qsec", test="F"', 'g, test="Chisq"', 'q, test="F"')) {
    python <- sprintf("%s(%s)", name, arguments)
    prints(python, writeLines(capture.output(chosen <- as_r(python))))
    path(sprintf("%s(%s, trace=False, path=True)", name, arguments))
  }
}
agree("extractAIC(m)", "extractAIC(m, 4)", "extractAIC(g, k=3)", "extractAIC(q)")

example("Each kind of model")
shared("d", mtcars)
fit("m", 'lm("mpg ~ wt + hp + factor(cyl)", data=d)')
fit("g", 'glm("carb ~ wt * hp", "poisson", data=d)')
fit("r", 'rlm("mpg ~ wt + hp", data=d)')
fit("a", 'lm("mpg ~ wt + I(2 * wt) + hp", data=d)')
fit("o", 'polr("factor(gear) ~ wt + drat", data=d, Hess=True)')
tests(sprintf('Anova(g, type=%d, test_statistic="%s")', 2:3, rep(c("LR", "Wald", "F"), each = 2)), "Anova(r)")
tests('Anova(g, test_statistic="Wald", vcov=vcovHC)', 'linearHypothesis(g, "wt = hp")', 'linearHypothesis(r, "wt")')
tests("coeftest(g)", "coeftest(r)", "coeftest(a)", "coeftest(a, vcovHC)", "waldtest(g)", "lrtest(g, 3)", "lrtest(r)")
tests('linearHypothesis(a, "hp", singular_ok=True)', "dwtest(m)")
shows("outlierTest(g)", "outlierTest(r)", "lrtest(o)", 'ncvTest(m, "~ qsec")', 'bptest(m, "~ qsec", data=d)')
shows(sprintf('resettest(m, type="%s"%s)', c("fitted", "regressor", "princomp"), rep(c("", ", power=3"), each = 3)))
for (model in c("g", "r", "a")) agree(sprintf(c("vcovHC(%s)", 'vcovCL(%s, "~ carb")', "NeweyWest(%s)"), model))
agree('vcovCL(g, type="HC2")', 'vcovCL(g, type="HC3")')
# R differentiates polr numerically, so about four digits are right.
agree('vcovCL(o, "~ carb")', tolerance = 2e-3)
equals("coeftest(o).table", unclass(coeftest(o)), tolerance = 2e-3)
equals('linearHypothesis(o, "wt").table', as.matrix(linearHypothesis(o, "wt")), tolerance = 2e-3)
equals('waldtest(o, "wt").table', as.matrix(waldtest(o, "wt")), tolerance = 2e-3)
for (model in c("m", "g", "r")) {
  parts <- influence(get(model))
  for (part in names(parts)) equals(sprintf('influence(%s)["%s"]', model, part), parts[[part]])
}

write_examples("regression_tests")
