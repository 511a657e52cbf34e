# Writes counts.json. Run in tests/reference: Rscript examples/counts.R
source("calls.R")
options(warn = -1)
suppressMessages({
  library(MASS)
  library(nnet)
})
fitted_as <- function(python, r) given(python, eval(substitute(r), globalenv()))
near <- function(python, x) equals(python, x, tolerance = 1e-5)
near_table <- function(python, x) tabulates(python, x, tolerance = 1e-5)
quietly <- function(x) {
  capture.output(value <- x)
  value
}

example("glm_nb of days absent")
shared("quine", quine)
# The call shows theta to ten digits, which R reaches only under this rule.
fitted_as("m = glm_nb('Days ~ Eth + Sex + Age + Lrn', quine, epsilon=1e-14)",
          m <- glm.nb(Days ~ Eth + Sex + Age + Lrn, quine, epsilon = 1e-14))
prints("print(m)", m)
prints("print(summary(m))", summary(m))
near_table("tidy(m, conf_int=True, exponentiate=True)", tidy(m, conf.int = TRUE, exponentiate = TRUE))
near_table("glance(m)", glance(m))
near("[m.theta, m.SE_theta, m.twologlik, AIC(m), BIC(m)]", c(m$theta, m$SE.theta, m$twologlik, AIC(m), BIC(m)))
near("extractAIC(m)", extractAIC(m))
near("augment(m).iloc[:9, -6:]", as.matrix(augment(m)[1:9, 6:11]))
near("rstudent(m)[:9]", rstudent(m)[1:9])
prints("print(logLik(m))", logLik(m))
prints("print(anova(m))", anova(m))
prints("print(drop1(m, test='Chisq'))", drop1(m, test = "Chisq"))
fitted_as("small = update(m, '. ~ . - Sex - Lrn')", small <- update(m, . ~ . - Sex - Lrn))
prints("print(anova(m, small))", anova(m, small))
prints("print(add1(small, '~ . + Lrn', test='Rao'))", add1(small, ~ . + Lrn, test = "Rao"))
prints("print(step(m))", print(step(m)))
near("predict(m, quine[:3], type='response', se_fit=True)",
     do.call(cbind, predict(m, quine[1:3, ], type = "response", se.fit = TRUE)[1:2]))

example("glm_nb with an offset, weights and other links")
shared("Insurance", Insurance)
fitted_as("r = glm_nb('Claims ~ District + offset(log(Holders))', Insurance)",
          r <- glm.nb(Claims ~ District + offset(log(Holders)), Insurance, epsilon = 1e-14))
near_table("tidy(r)", tidy(r))
near_table("glance(r)", glance(r))
shared("warpbreaks", warpbreaks)
for (link in c("sqrt", "identity")) {
  given(sprintf("w = glm_nb('breaks ~ wool + tension', warpbreaks, link='%s', init_theta=2, weights='as.numeric(tension) - 0.5')", link),
        eval(str2lang(sprintf("w <- glm.nb(breaks ~ wool + tension, warpbreaks, link = %s, weights = as.numeric(tension) - 0.5, epsilon = 1e-14)", link))))
  near_table("tidy(w)", tidy(w))
  near_table("glance(w)", glance(w))
  near("[w.theta, w.SE_theta]", c(w$theta, w$SE.theta))
}

example("the family with a known theta")
shared("quine", quine)
fitted_as("g = glm('Days ~ Eth + Age', negative_binomial(1.5), quine)",
          g <- glm(Days ~ Eth + Age, negative.binomial(1.5), quine))
prints("print(g)", g)
prints("print(summary(g))", summary(g))
prints("print(summary(g, dispersion=1))", summary(g, dispersion = 1))
prints("print(negative_binomial(2.123456, 'sqrt'))", negative.binomial(2.123456, "sqrt"))
tabulates("glance(g)", glance(g))
near("confint(g)", confint(g))
prints("print(anova(g))", anova(g))
prints("print(anova(g, test='F'))", anova(g, test = "F"))
prints("print(drop1(g, test='Chisq'))", drop1(g, test = "Chisq"))

# R's search stops before the seventh digit at any tolerance, so its printouts are of its own
# model after Newton's steps on its own Hessian and residuals.
polished <- function(m) {
  for (i in 1:3) {
    score <- crossprod(model.matrix(m), c(m$weights) * m$residuals)
    moves <- vcov(m) %*% c(score[, seq_len(ncol(score)) > m$softmax])
    start <- matrix(m$wts, nrow(score) + 1)
    free <- seq_len(ncol(start)) > m$softmax
    start[-1, free] <- start[-1, free] + c(moves)
    call <- m$call
    m <- eval(bquote(update(m, Wts = .(c(start)), maxit = 0)))
    m$call <- call
  }
  m
}

example("multinom of satisfaction with housing")
shared("housing", housing)
fitted_as("h = multinom('Sat ~ Infl + Type + Cont', housing, weights='Freq', trace=False)",
          h <- polished(multinom(Sat ~ Infl + Type + Cont, housing, weights = Freq, trace = FALSE)))
prints("print(h)", h)
prints("print(summary(h))", summary(h))
prints("print(summary(h, Wald_ratios=True))", summary(h, Wald.ratios = TRUE))
near_table("tidy(h, conf_int=True, exponentiate=True)", tidy(h, conf.int = TRUE, exponentiate = TRUE))
near_table("glance(h)", glance(h))
near("coef(h)", coef(h))
near("summary(h).standard_errors", summary(h)$standard.errors)
near("[AIC(h), BIC(h)]", c(AIC(h), BIC(h)))
near("confint(h)", rbind(confint(h)[, , 1], confint(h)[, , 2]))
near("residuals(h)[:6]", residuals(h)[1:6, ])
near("predict(h, housing[:9], type='probs')", predict(h, housing[1:9, ], type = "probs"))
equals("predict(h).cat.codes + 1", as.integer(predict(h)))
fitted_as("h0 = update(h, '. ~ Cont')", h0 <- polished(update(h, . ~ Cont)))
prints("print(summary(h0, correlation=True))", summary(h0, correlation = TRUE))
prints("print(anova(h0, h))", anova(h0, h))
near("drop1(h, test='Chisq').table", as.matrix(quietly(dropterm(h, test = "Chisq"))))
near("coef(step(h0, '~ Infl + Type + Cont + Infl:Cont', trace=False))",
     coef(polished(quietly(step(h0, ~ Infl + Type + Cont + Infl:Cont, trace = FALSE)))))

example("multinom of two classes, of counts and of numbers")
fitted_as("mtcars = data('mtcars')", NULL)
fitted_as("b = multinom('factor(am) ~ mpg + vs', mtcars, trace=False)",
          b <- polished(multinom(factor(am) ~ mpg + vs, mtcars, trace = FALSE)))
prints("print(b)", b)
prints("print(summary(b, Wald_ratios=True))", summary(b, Wald.ratios = TRUE))
near_table("tidy(b)", tidy(b))
near("predict(b, type='probs')", predict(b, type = "probs"))
near("residuals(b)", residuals(b))
fitted_as("k = multinom('cbind(gear, carb, cyl) ~ mpg', mtcars, trace=False)",
          k <- polished(multinom(cbind(gear, carb, cyl) ~ mpg, mtcars, trace = FALSE)))
prints("print(summary(k))", summary(k))
near("[BIC(k), nobs(k)]", c(BIC(k), glance(k)$nobs))
near("residuals(k)[:4]", residuals(k)[1:4, ])
fitted_as("airquality = data('airquality')", NULL)
fitted_as("a = multinom('Month ~ Ozone', airquality, trace=False)",
          a <- polished(multinom(Month ~ Ozone, airquality, trace = FALSE)))
prints("print(a)", a)

# These packages change how a comparison of models prints, so they come last.
example("other packages' verbs on glm_nb and multinom")
shared("quine", quine)
shared("housing", housing)
fitted_as("m = glm_nb('Days ~ Eth + Sex + Age + Lrn', quine, epsilon=1e-14)", NULL)
fitted_as("h = multinom('Sat ~ Infl + Type + Cont', housing, weights='Freq')", NULL)
for (fit in c("m", "h")) {
  prints(sprintf("print(Anova(%s))", fit), car::Anova(get(fit)))
}
prints("print(lrtest(update(m, '. ~ Eth + Age'), m))", lmtest::lrtest(small, m))
prints("print(lrtest(update(h, '. ~ Cont'), h))", lmtest::lrtest(h0, h))
prints("print(coeftest(m, vcovHC))", lmtest::coeftest(m, sandwich::vcovHC))
prints("print(emmeans(m, '~ Age', type='response'))", emmeans::emmeans(m, ~Age, type = "response"))
prints("print(emmeans(h, '~ Sat | Infl'))", emmeans::emmeans(h, ~ Sat | Infl))
prints("print(pairs(emmeans(h, '~ Cont | Sat')))", pairs(emmeans::emmeans(h, ~ Cont | Sat)))
near_table("tidy(emmeans(h, '~ Sat', weights='proportional'))", tidy(emmeans::emmeans(h, ~Sat, weights = "proportional")))

example("multinom_reg")
suppressMessages(library(parsnip))
shared("flowers", iris)
prints("print(multinom_reg())", multinom_reg())
fitted_as("p = multinom_reg().fit('Species ~ Sepal.Width', flowers)", {
  p <- fit(multinom_reg(), Species ~ Sepal.Width, flowers)
  exact <- polished(multinom(Species ~ Sepal.Width, flowers, trace = FALSE))
  p$fit[c("wts", "deviance", "AIC")] <- exact[c("wts", "deviance", "AIC")]
})
prints("print(p)", p)
near_table("augment(p, flowers[::30])", augment(p, flowers[seq(1, 150, 30), ]))
fitted_as("set_seed(1)", set.seed(1))
scores <- sapply(rsample::vfold_cv(flowers, v = 3)$splits, function(split) {
  rows <- augment(fit(multinom_reg(), Species ~ Sepal.Width, rsample::training(split)), rsample::testing(split))
  c(yardstick::accuracy(rows, Species, .pred_class)$.estimate,
    yardstick::brier_class(rows, Species, 2:4)$.estimate,
    yardstick::roc_auc(rows, Species, 2:4)$.estimate)
})
equals("collect_metrics(fit_resamples(multinom_reg(), 'Species ~ Sepal.Width', vfold_cv(flowers, v=3)))['mean']",
       rowMeans(scores), tolerance = 1e-4)

write_examples("counts")
