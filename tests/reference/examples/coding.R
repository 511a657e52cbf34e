# Contrasts, bases, model matrices, and the options of predict, residuals, summary and glm.
source("calls.R")
cars <- transform(mtcars, g = factor(cyl), o = ordered(gear))
framed <- function(python, x) {
  x <- as.matrix(x)
  if (is.null(colnames(x))) colnames(x) <- seq_len(ncol(x))
  tabulates(python, as.data.frame(unclass(x)[, , drop = FALSE]))
}
coded <- function(formula, data = "d") {
  python <- sprintf("model_matrix(%s, %s)", deparse(formula), data)
  framed(python, model.matrix(as.formula(formula), get(data)))
}

example("model.matrix and model.frame")
shared("trees", trees)
coded("log(Volume) ~ log(Height) + log(Girth)", "trees")
framed("model_frame('log(Volume) ~ log(Height)', trees)", model.frame(log(Volume) ~ log(Height), trees))
shared("dd", data.frame(a = gl(3, 4), b = gl(4, 1, 12)))
coded("~ a + b", "dd")
framed("model_matrix('~ a + b', dd, contrasts={'a': 'contr.sum'})", model.matrix(~ a + b, dd, contrasts.arg = list(a = "contr.sum")))
framed("model_matrix('~ a + b', dd, {'a': contr_sum, 'b': contr_poly})", model.matrix(~ a + b, dd, list(a = contr.sum, b = contr.poly)))
framed("model_matrix('~ a + b', dd, {'b': contrasts(dd.b, False)})", model.matrix(~ a + b, dd, list(b = contrasts(dd$b, FALSE))))
framed("model_matrix('~ b', dd, {'b': [1, 0, 0, -1]})", model.matrix(~b, dd, list(b = c(1, 0, 0, -1))))
shared("unused", dd[dd$a != 1, ])
coded("~ a * b", "unused")
coded("~ 1", "dd")
shared("air", head(airquality, 12))
framed("model_frame('~ Ozone + Wind', air, 'Day > 2')", model.frame(~ Ozone + Wind, air, Day > 2))

example("contrast matrices")
for (name in c("treatment", "sum", "helmert", "poly", "SAS")) {
  f <- get(paste0("contr.", name))
  for (n in c(2, 4, 6)) framed(sprintf("contr_%s(%d)", name, n), f(n))
  framed(sprintf("contr_%s(list('bac'))", name), f(c("b", "a", "c")))
  framed(sprintf("contr_%s(5, contrasts=False)", name), f(5, contrasts = FALSE))
}
framed("contr_treatment(4, base=3)", contr.treatment(4, base = 3))
framed("contr_poly(4, scores=[5, 1, 2, 9])", contr.poly(4, scores = c(5, 1, 2, 9)))
shared("d", cars)
framed("contrasts(d.g)", contrasts(d$g))
framed("contrasts(d.o)", contrasts(d$o))
framed("contrasts(d.am > 0)", contrasts(d$am > 0))
prints("print(lm('mpg ~ g', d, contrasts={'g': contr_sum}))", lm(mpg ~ g, d, contrasts = list(g = contr.sum)))

example("C, polym, head, tail and rownames")
shared("d", cars)
for (term in c(
  "C(g)", "C(o)", "C(cyl)", "C(g, sum)", "C(g, helmert) * wt", "C(g, SAS)", "C(g, poly, 1)", "C(o, , 1)",
  "C(g, base = 2)", "C(g, contr.treatment, base = 3)", "C(g, contr.treatment(3, base = 2))", "C(g, 'contr.sum')",
  "C(g, c(1, 0, -1))", "C(g, c(1, 0, -1), 1)", "C(g, cbind(a = c(1, 0, -1), b = c(1, -2, 1)))", "C(am > 0, sum)",
  "C(factor(carb), contr.poly(6), how.many = 2)", "0 + C(g, sum)", "I(C(g, sum))", "polym(wt, hp, degree = 2)",
  "polym(wt, hp, degree = 2, raw = TRUE)"
)) {
  coded(paste("~", term))
  python <- sprintf("predict(lm(%s, d), d.head(2))", deparse(paste("mpg ~", term)))
  equals(python, fitted(lm(paste("mpg ~", term), d))[1:2])
}
equals("coef(lm('tail(mpg, -1) ~ head(mpg, -1)', d))", coef(lm(tail(mpg, -1) ~ head(mpg, -1), d)))
equals("coef(lm('head(mpg) ~ tail(wt, 6)', d))", coef(lm(head(mpg) ~ tail(wt, 6), d)))
equals(
  "coef(lm('mpg ~ wt', d, subset=\"rownames(d) != 'Valiant'\", env={'d': d}))",
  coef(lm(mpg ~ wt, d, subset = rownames(d) != "Valiant"))
)

example("poly, bs, ns and scale")
shared("women", women)
framed("poly(women.height, 3)", z <- poly(women$height, 3))
equals("poly([60.5, 80], 3, coefs=poly(women.height, 3).attrs['coefs'])", predict(z, c(60.5, 80)))
framed("poly(women.height, degree=2, raw=True)", poly(women$height, degree = 2, raw = TRUE))
framed("poly(women, 2)", poly(as.matrix(women), degree = 2))
framed("bs(women.height, df=5)", z <- bs(women$height, df = 5))
equals("bs([60.5, 70], **bs(women.height, df=5).attrs)", predict(z, c(60.5, 70)))
framed("bs(women.height, knots=[60, 65], degree=1, intercept=True)", bs(women$height, knots = c(60, 65), degree = 1, intercept = TRUE))
framed("ns(women.height, df=5)", z <- ns(women$height, df = 5))
equals("ns([50, 70], **ns(women.height, df=5).attrs)", predict(z, c(50, 70)))
framed("ns(women.height, 2, Boundary_knots=[60, 70])", ns(women$height, 2, Boundary.knots = c(60, 70)))
framed("scale(women)", scale(women))
framed("scale(women, scale=False)", scale(women, scale = FALSE))
framed("scale(women, center=False)", scale(women, center = FALSE))
framed("scale(women, [60, 100], [2, 3])", scale(women, c(60, 100), c(2, 3)))

example("terms, and partial and predictive residuals")
shared("d", within(cars, hp[3] <- NA))
for (fit in list(
  c("lm('mpg ~ wt * g + poly(qsec, 2)', d)", "lm(mpg ~ wt * g + poly(qsec, 2), d)"),
  c("lm('mpg ~ 0 + wt + g', d)", "lm(mpg ~ 0 + wt + g, d)"),
  c("lm('mpg ~ wt + hp + offset(qsec)', d, weights='cyl', na_action='exclude')", "lm(mpg ~ wt + hp + offset(qsec), d, weights = cyl, na.action = na.exclude)"),
  c("glm('carb ~ wt + g', poisson, d)", "glm(carb ~ wt + g, poisson, d)"),
  c("rlm('mpg ~ wt + qsec', d)", "rlm(mpg ~ wt + qsec, d)")
)) {
  given(paste("m =", fit[1]), m <- eval(str2lang(fit[2])))
  p <- predict(m, d[4:9, ], type = "terms", se.fit = TRUE)
  framed("predict(m, d[3:9], type='terms', se=True)['fit']", p$fit)
  framed("predict(m, d[3:9], type='terms', se=True)['se.fit']", p$se.fit)
  equals("predict(m, type='terms').attrs['constant']", attr(p$fit, "constant"))
  framed("predict(m, type='terms', terms='wt')", predict(m, type = "terms", terms = "wt"))
  framed("residuals(m, 'partial')", residuals(m, "partial"))
  if (length(class(m)) == 1) equals("rstandard(m, type='pred')", rstandard(m, type = "pred"))
}
given("m = lm('mpg ~ wt + g', d)", m <- lm(mpg ~ wt + g, d))
for (interval in c("confidence", "prediction")) {
  p <- predict(m, d, type = "terms", interval = interval, terms = 2)
  framed(sprintf("predict(m, d, type='terms', interval='%s', terms=2)['upr']", interval), p$upr)
}

example("summary, logLik and glm.control")
shared("d", cars)
given("m = lm('mpg ~ wt + g', d)", m <- lm(mpg ~ wt + g, d))
prints("print(summary(m, correlation=True))", summary(m, correlation = TRUE))
framed("summary(m, corr=True).correlation", summary(m, corr = TRUE)$correlation)
prints("print(summary(lm('mpg ~ 1', d), correlation=True))", summary(lm(mpg ~ 1, d), correlation = TRUE))
prints("print(summary(lm('mpg ~ .', d), correlation=True))", summary(lm(mpg ~ ., d), correlation = TRUE))
prints("print(summary(rlm('mpg ~ wt + hp', d), correlation=True))", summary(rlm(mpg ~ wt + hp, d), correlation = TRUE))
prints("print(logLik(m))", logLik(m))
given("m = glm('am ~ wt', binomial, d, control=glm_control(maxit=50))", m <- glm(am ~ wt, binomial, d, control = glm.control(maxit = 50)))
prints("print(summary(m, dispersion=2, correlation=True))", summary(m, dispersion = 2, correlation = TRUE))
prints("print(logLik(m))", logLik(m))
given("m = glm('mpg ~ wt', Gamma, d, control={'epsilon': 0.01})", m <- glm(mpg ~ wt, Gamma, d, control = list(epsilon = 0.01)))
prints("print(summary(m, dispersion=1))", summary(m, dispersion = 1))
prints("print(logLik(glm('am ~ wt', quasibinomial, d)))", logLik(glm(am ~ wt, quasibinomial, d)))

write_examples("coding")
