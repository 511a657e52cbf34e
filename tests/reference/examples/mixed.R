# Writes mixed.json. Run in tests/reference: Rscript examples/mixed.R
source("calls.R")
suppressMessages(for (p in c("lme4", "broom.mixed", "emmeans", "car")) library(p, character.only = TRUE))
options(warn = -1)
# lme4's default search stops after about five digits, which its printouts go past.
exact <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-12))
plain <- function(m) {
  m@call$control <- NULL
  m
}
fits <- function(name, formula, data, more = "", more_r = more) {
  r <- sprintf("%s <- plain(lmer(%s, %s%s, control = exact))", name, formula, data, more_r)
  given(sprintf("%s = lmer('%s', %s%s)", name, formula, data, more),
        suppressMessages(eval(str2lang(r), globalenv())))
}
near <- function(python, x, tolerance = 2e-5) {
  (if (is.data.frame(x)) tabulates else equals)(python, x, tolerance = tolerance, floor = tolerance)
}
reports <- function() {
  prints("print(m)", m)
  prints("print(summary(m))", summary(m))
  prints("print(VarCorr(m))", VarCorr(m))
  near("tidy(m, conf_int=True)", tidy(m, conf.int = TRUE))
  near("glance(m)", glance(m))
}

example("intercepts and slopes")
# One standard deviation is 24.74045, between two printed values, so that noise would choose.
shared("sleepstudy", transform(sleepstudy, Reaction = Reaction * (1 + 1e-6)))
fits("m", "Reaction ~ Days + (Days | Subject)", "sleepstudy")
reports()
near("augment(m)", augment(m))
near("fixef(m)", fixef(m))
near("ranef(m)['Subject']", ranef(m)$Subject)
near("coef(m)['Subject']", coef(m)$Subject)
near("VarCorr(m).table", as.data.frame(VarCorr(m)))
near("VarCorr(m)['Subject']", VarCorr(m)$Subject[, ])
near("vcov(m)", as.matrix(vcov(m)))
near("tidy(m, effects='ran_vals', conf_int=True)", tidy(m, effects = "ran_vals", conf.int = TRUE))
near("tidy(m, effects='ran_coefs')", tidy(m, effects = "ran_coefs"))
near("tidy(m, effects='ran_pars', scales='vcov')", tidy(m, effects = "ran_pars", scales = "vcov"))
near("tidy(m, effects='fixed')", tidy(m, effects = "fixed"))
near("confint(m, method='Wald')", confint(m, method = "Wald"))
# R reads its limits off a spline.
near("confint(m)", suppressMessages(confint(m)), 2e-4)
prints("print(anova(m))", anova(m))
prints("print(drop1(m, test='Chisq'))", drop1(m, test = "Chisq"))
prints("print(Anova(m))", Anova(m))
prints("print(Anova(m, type=3))", Anova(m, type = 3))
prints("print(logLik(m))", logLik(m))
shared("new", data.frame(Days = c(0, 4.5, NA, 12), Subject = c("308", "372", "308", "999")))
near("predict(m, new, allow_new_levels=True)", predict(m, new, allow.new.levels = TRUE))
near("predict(m, new, re_form='~0')", predict(m, new, re.form = NA))
near("predict(m, re_form=np.nan)", predict(m, re.form = NA))

example("comparisons")
shared("sleepstudy", lme4::sleepstudy)
fits("m", "Reaction ~ Days + (Days || Subject)", "sleepstudy")
reports()
fits("full", "Reaction ~ Days + (Days | Subject)", "sleepstudy")
prints("print(anova(full, m))", anova(full, m))
near("tidy(anova(full, m))", suppressMessages(tidy(anova(full, m))))
prints("print(anova(full, m, refit=False))", anova(full, m, refit = FALSE))
given("flat = lm('Reaction ~ Days', sleepstudy)", flat <- lm(Reaction ~ Days, sleepstudy))
prints("print(anova(m, flat))", anova(m, flat))
near("AIC(m, full)", AIC(m, full))
given("m = update(m, '. ~ . - (0 + Days | Subject)', REML=False)",
      m <- plain(update(m, . ~ . - (0 + Days | Subject), REML = FALSE, control = exact)))
reports()

example("nested factors")
shared("oats", data.frame(lapply(nlme::Oats, function(x) if (is.factor(x)) factor(x, ordered = FALSE) else x)))
fits("m", "yield ~ Variety * nitro + (1 | Block/Variety)", "oats", ", subset='yield > 60'", ", subset = yield > 60")
reports()
prints("print(anova(m))", anova(m))
prints("print(emmeans(m, '~ Variety'))", emmeans(m, ~Variety))
prints("print(pairs(emmeans(m, '~ Variety')))", pairs(emmeans(m, ~Variety)))
near("tidy(emtrends(m, '~ Variety', var='nitro'))", tidy(emtrends(m, ~Variety, var = "nitro")))
near("predict(m, oats, re_form='~ (1 | Block)')", predict(m, oats, re.form = ~ (1 | Block)))
near("ranef(m)['Variety:Block']", ranef(m)[["Variety:Block"]])

example("crossed factors, with weights and an offset")
shared("Penicillin", transform(Penicillin, w = 1 + seq_along(plate) %% 3, x = sin(seq_along(plate))))
fits("m", "diameter ~ 1 + (1 | sample) + (1 | plate)", "Penicillin")
reports()
near("confint(m)", suppressMessages(confint(m)), 2e-4)
fits("m", "diameter ~ x + I(2 * x) + (1 | plate) + (1 | sample)", "Penicillin",
     ", weights='w', offset='x/9'", ", weights = w, offset = x/9")
reports()
near("augment(m).iloc[:, -11:]", rev(rev(augment(m))[1:11]))
near("residuals(m, 'pearson')", residuals(m, "pearson"))

example("marginal means under weights")
# emmeans forgets the weights in this adjustment, so R is given rows that are already scaled.
shared("d", transform(lme4::sleepstudy, w = 1 + Days %% 3)[-c(2:7, 15:20), ])
given("m = lmer('Reaction ~ Days + (Days | Subject)', d, weights='w')", {
  scaled <- with(d, data.frame(y = Reaction * sqrt(w), one = sqrt(w), x = Days * sqrt(w), Subject))
  m <- lmer(y ~ 0 + one + x + (0 + one + x | Subject), scaled, control = exact)
})
near("tidy(emtrends(m, '~ 1', var='Days'))[['std.error', 'df']].to_numpy()",
     unlist(tidy(emtrends(m, ~1, var = "x"))[c("std.error", "df")]))

example("a variance of zero")
shared("Dyestuff2", Dyestuff2)
fits("m", "Yield ~ 1 + (1 | Batch)", "Dyestuff2")
prints("print(str(summary(m)).replace('bfgs', 'bobyqa'))", summary(m))
prints("print(str(m).replace('bfgs', 'bobyqa'))", m)
prints("print(ranef(m))", ranef(m, condVar = FALSE))
near("tidy(m)", tidy(m))
near("confint(m)", suppressMessages(confint(m)), 2e-4)
write_examples("mixed")
