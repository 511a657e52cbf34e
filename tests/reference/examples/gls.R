# Writes gls.json. Run in tests/reference: Rscript examples/gls.R
source("calls.R")
suppressMessages({
  library(nlme)
  library(broom.mixed)
  library(emmeans)
})
options(warn = -1)
# R stops a few digits short of the maximum, so it is started there: where the slope is 0.
at_maximum <- function(m) {
  kind <- m$call$correlation
  height <- function(value) {
    kind$value <- value
    kind$fixed <- TRUE
    c(logLik(eval(bquote(update(m, correlation = .(kind))))))
  }
  slope <- function(value) sum(c(1, -8, 8, -1) * sapply(value + c(-2, -1, 1, 2) * 1e-4, height))
  near <- unname(coef(m$modelStruct$corStruct, FALSE))
  kind$value <- uniroot(slope, near + c(-0.01, 0.01), tol = 1e-12)$root
  eval(bquote(update(m, correlation = .(kind), control = glsControl(opt = "optim", msMaxIter = 0))))
}
fitted_as <- function(name, python, m) {
  given(paste(name, "=", python), assign(name, if (is.null(m$apVar)) m else at_maximum(m), globalenv()))
}
reported <- function(name) {
  m <- get(name)
  for (verb in c("identity", "summary", "anova")) {
    prints(sprintf("print(%s(%s))", sub("identity", "", verb), name), get(verb)(m))
  }
  tabulates(sprintf("tidy(%s, conf_int=True)", name), tidy(m, conf.int = TRUE), tolerance = 1e-6)
  tabulates(sprintf("glance(%s)", name), glance(m))
}
# R's curvature of the likelihood is a rough difference.
variance_limits <- function(name) {
  limits <- intervals(get(name))
  equals(sprintf("intervals(%s).corStruct", name), limits$corStruct, tolerance = 1e-3)
  equals(sprintf("intervals(%s).sigma", name), limits$sigma, tolerance = 1e-3)
}

example("a series of years")
shared("huron", data.frame(level = c(LakeHuron), year = 1875:1972))
fitted_as("m", "gls('level ~ I(year - 1920)', huron, corAR1(form='~ year'))", gls(level ~ I(year - 1920), huron, corAR1(form = ~year)))
reported("m")
variance_limits("m")
prints("print(intervals(m, 0.9, 'coef'))", intervals(m, 0.9, "coef"))
equals("confint(m)", confint(m))
equals("vcov(m)", vcov(m))
prints("print(logLik(m))", logLik(m))
prints("print(coeftest(m))", lmtest::coeftest(m))
for (type in c("response", "pearson", "normalized")) {
  equals(sprintf("residuals(m, '%s')", type), c(residuals(m, type)), tolerance = 1e-6)
}
equals("predict(m, pd.DataFrame({'year': [1973, 1980]}))", predict(m, data.frame(year = c(1973, 1980))))
tabulates("augment(m)", augment(m), tolerance = 1e-6)
tabulates("augment(m, newdata=huron[:3])", augment(m, newdata = huron[1:3, ]))
fitted_as("plain", "update(m, correlation=None)", gls(level ~ I(year - 1920), huron))
reported("plain")
prints("print(intervals(plain))", intervals(plain))
prints("print(anova(plain, m))", anova(plain, m))
prints("print(anova(m, plain, test=False))", anova(m, plain, test = FALSE))
equals("lrtest(plain, m)['Chisq']", lmtest::lrtest(plain, m)$Chisq)
fitted_as("gaps", "update(m, subset='year %% 7 > 0')", gls(level ~ I(year - 1920), huron, corAR1(form = ~year), subset = year %% 7 > 0))
reported("gaps")
variance_limits("gaps")
fitted_as("known", "update(m, correlation=corAR1(0.7, fixed=True))", gls(level ~ I(year - 1920), huron, corAR1(value = 0.7, fixed = TRUE)))
reported("known")
prints("print(intervals(known, which='var-cov'))", intervals(known, which = "var-cov"))

example("series in groups, by maximum likelihood")
shared("ovary", with(Ovary, data.frame(follicles, Time, Mare = as.character(Mare))))
fitted_as("m", "gls('follicles ~ sin(2*pi*Time) + cos(2*pi*Time)', ovary, corAR1(form='~ 1 | Mare'), method='ML')",
          gls(follicles ~ sin(2 * pi * Time) + cos(2 * pi * Time), ovary, corAR1(form = ~ 1 | Mare), method = "ML"))
reported("m")
variance_limits("m")
fitted_as("flat", "update(m, '. ~ 1')", gls(follicles ~ 1, ovary, corAR1(form = ~ 1 | Mare), method = "ML"))
reported("flat")
given("line = lm('follicles ~ Time', ovary)", line <- lm(follicles ~ Time, ovary))
prints("print(anova(m, flat, line))", anova(m, flat, line))
equals("deviance(m)", deviance(m))
tabulates("tidy(drop1(m, test='Chisq'))", tidy(drop1(update(m, control = list()), test = "Chisq")), tolerance = 1e-6)

example("repeated measures")
shared("teeth", with(Orthodont, data.frame(distance, age, Sex, Subject = as.character(Subject))))
fitted_as("m", "gls('distance ~ Sex * factor(age)', teeth, corCompSymm(form='~ 1 | Subject'))",
          gls(distance ~ Sex * factor(age), teeth, corCompSymm(form = ~ 1 | Subject)))
reported("m")
variance_limits("m")
prints("print(anova(m, type='marginal'))", anova(m, type = "marginal"))
prints("print(Anova(m))", car::Anova(m))
prints("print(Anova(m, type=3))", car::Anova(m, type = 3))
equals("residuals(m, 'normalized')", c(residuals(m, "normalized")), tolerance = 1e-6)
given("e = emmeans(m, '~ Sex | age')", e <- emmeans(update(m, control = list(.relStep = 1e-4)), ~ Sex | age))
prints("print(e)", e)
equals("pairs(e)['df']", summary(pairs(e))$df, tolerance = 1e-3)
prints("print(emmeans(gls('distance ~ Sex', teeth), 'Sex'))", emmeans(gls(distance ~ Sex, teeth), "Sex"))
# From its default start R stays at 0, since the ages are two apart.
fitted_as("m", "gls('distance ~ Sex + age', teeth, corAR1(form='~ age | Sex/Subject'))",
          gls(distance ~ Sex + age, teeth, corAR1(value = 0.5, form = ~ age | Sex / Subject)))
reported("m")
equals("vif(m)", car::vif(m))

write_examples("gls")
