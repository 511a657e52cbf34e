# Writes random.json. Run in tests/reference: Rscript examples/random.R
source("calls.R")
suppressMessages(for (p in c("boot", "dplyr", "infer", "leaps", "parsnip", "rsample", "tune", "yardstick")) {
  library(p, character.only = TRUE)
})
options(warn = -1)
seed <- function(n) given(sprintf("set_seed(%d)", n), set.seed(n))
framed <- function(python, x) tabulates(python, as.data.frame(x), floor = 1e-10)

example("one stream, in any order")
for (n in c(1, -7, 2147483647)) {
  seed(n)
  equals("runif(3)", runif(3))
  equals("rnorm(3, 10, 2)", rnorm(3, 10, 2))
  equals("sample(20)", sample(20))
  equals("rexp(30, 2)", rexp(30, 2))
  equals("sample(100_000, 5, replace=True)", sample(1e5, 5, replace = TRUE))
  equals("rbinom(40, [1, 10, 100, 5000], 0.7)", rbinom(40, c(1, 10, 100, 5000), 0.7))
  equals("sample(3e7, 4)", sample(3e7, 4))
  equals("rpois(40, [0, 0.5, 10, 300])", rpois(40, c(0, 0.5, 10, 300)))
  equals("sample(6, 20, True, [1, 1, 2, 1, 2, 1])", sample(6, 20, TRUE, c(1, 1, 2, 1, 2, 1)))
  equals("sample([2.5, 5, 10], 2, prob=[0.2, 0.5, 0.3])", sample(c(2.5, 5, 10), 2, prob = c(0.2, 0.5, 0.3)))
  equals("mvrnorm(3, [0, 1], [[10, 3], [3, 2]])", mvrnorm(3, 0:1, matrix(c(10, 3, 3, 2), 2)))
}
equals("boot([5], lambda d, i: d[i], 3).t", boot(5, function(d, i) d[i], 3)$t)
# One wrong rejection among these would shift all that follow.
equals("rbinom(20_000, 1000, 0.9).sum()", sum(rbinom(20000, 1000, 0.9)))
equals("rpois(20_000, 10).sum()", sum(rpois(20000, 10)))
equals("sample(70_000)[-5:]", tail(sample(70000), 5))
equals("rnorm(100_000)[-2:]", tail(rnorm(1e5), 2))

example("simulating from a model")
shared("d", transform(mtcars, shift = factor(am, labels = c("auto", "stick"))))
seed(3)
tabulates("simulate(lm('mpg ~ wt', d, weights='carb'), 2)", simulate(lm(mpg ~ wt, d, weights = carb), 2))
tabulates("simulate(glm('shift ~ wt', 'binomial', d), seed=5)", simulate(glm(shift ~ wt, binomial, d), seed = 5))
tabulates("simulate(glm('carb ~ wt', 'poisson', d))", simulate(glm(carb ~ wt, poisson, d)))
tabulates("simulate(glm('I(gear/6) ~ wt', 'binomial', d, weights='rep(6, 32)'))", simulate(glm(I(gear / 6) ~ wt, binomial, d, weights = rep(6, 32))))
equals("coef(lm('mpg ~ sample(wt) + hp', d, subset='sample(32, 20)'))", coef(lm(mpg ~ sample(wt) + hp, d, subset = sample(32, 20))))
equals("slice_sample(d.groupby('cyl'), n=2)['mpg']", slice_sample(group_by(d, cyl), n = 2)$mpg)

example("a validation set, cross-validation and the bootstrap")
given("Auto = data('Auto', package='ISLR')", Auto <- ISLR::Auto)
seed(1)
given("train = sample(392, 196)", train <- sample(392, 196))
for (degree in 1:3) {
  given(sprintf("m = lm('mpg ~ poly(horsepower, %d)', Auto, subset='train')", degree), m <- lm(mpg ~ poly(horsepower, degree), Auto, subset = train))
  equals("np.delete((Auto['mpg'] - predict(m, Auto)) ** 2, train - 1).mean()", mean((Auto$mpg - predict(m, Auto))[-train]^2))
  given(sprintf("g = glm('mpg ~ poly(horsepower, %d)', data=Auto)", degree), g <- glm(mpg ~ poly(horsepower, degree), data = Auto))
  equals("cv_glm(Auto, g).delta", cv.glm(Auto, g)$delta)
  equals("cv_glm(Auto, g, K=10).delta", cv.glm(Auto, g, K = 10)$delta)
}
given("g = glm('I(mpg > 23) ~ weight', 'binomial', Auto)", g <- glm(I(mpg > 23) ~ weight, binomial, Auto))
equals("cv_glm(Auto, g, lambda y, p: np.mean(abs(y - p) > 0.5), K=5).delta", cv.glm(Auto, g, function(y, p) mean(abs(y - p) > 0.5), K = 5)$delta)
given("def slopes(d, i): return coef(lm('mpg ~ horsepower', d.iloc[i]))", slopes <- function(d, i) coef(lm(mpg ~ horsepower, d[i, ])))
given("b = boot(Auto, slopes, 1000)", b <- boot(Auto, slopes, 1000))
both("b", b)
prints("print(boot_ci(b, index=2))", boot.ci(b, index = 2))
for (method in c("perc", "bca", "basic", "norm")) {
  tabulates(sprintf("tidy(b, conf_int=True, conf_method='%s')", method), tidy(b, conf.int = TRUE, conf.method = method))
}

example("inference by simulation")
shared("d", transform(mtcars, am = factor(am), cyl = factor(cyl)))
seed(2)
given("null = specify(d, 'mpg ~ am').hypothesize(null='independence').generate(reps=200, type='permute').calculate(stat='t', order=[1, 0])",
      null <- calculate(generate(hypothesize(specify(d, mpg ~ am), "independence"), 200, "permute"), "t", order = c("1", "0")))
framed("null", null)
framed("get_p_value(null, obs_stat=1.5, direction='two-sided')", get_p_value(null, 1.5, "two-sided"))
given("seen = observe(d, 'mpg ~ wt', stat='slope')", seen <- observe(d, mpg ~ wt, stat = "slope"))
given("slopes = specify(d, 'mpg ~ wt').generate(200).calculate('slope')", slopes <- calculate(generate(specify(d, mpg ~ wt), 200, "bootstrap"), "slope"))
for (type in c("percentile", "se", "bias-corrected")) {
  framed(sprintf("get_ci(slopes, type='%s', point_estimate=seen)", type), get_ci(slopes, type = type, point_estimate = seen))
}
framed("specify(d, response='am', success=1).hypothesize('point', p=0.5).generate(20).calculate('prop')",
       calculate(generate(hypothesize(specify(d, response = am, success = "1"), "point", p = 0.5), 20, "draw"), "prop"))
framed("specify(d, 'mpg ~ wt + hp').hypothesize('independence').generate(5, variables=['hp', 'wt']).fit()",
       fit(generate(hypothesize(specify(d, mpg ~ wt + hp), "independence"), 5, "permute", variables = c(hp, wt))))
framed("specify(d, 'am ~ wt').fit()", fit(specify(d, am ~ wt)))
framed("specify(d, response='mpg').generate(2).table", generate(specify(d, response = mpg), 2, "bootstrap"))
framed("rep_sample_n(d, 3, reps=2)", rep_sample_n(d, 3, reps = 2))

example("tidymodels")
given("Auto = data('Auto', package='ISLR'); Auto['thrifty'] = factor(np.where(Auto['mpg'] > 23, 'yes', 'no'))",
      Auto <- transform(ISLR::Auto, thrifty = factor(ifelse(mpg > 23, "yes", "no"))))
seed(4)
given("split = initial_split(Auto, prop=0.8, strata='mpg')", split <- initial_split(Auto, prop = 0.8, strata = mpg))
prints("print(split)", split)
equals("testing(split)['weight']", testing(split)$weight)
given("folds = vfold_cv(training(split), v=5)", folds <- vfold_cv(training(split), v = 5))
framed("collect_metrics(fit_resamples(linear_reg(), 'mpg ~ weight + year', folds))", collect_metrics(fit_resamples(linear_reg(), mpg ~ weight + year, folds)))
equals("runif(1)", runif(1))
framed("collect_metrics(fit_resamples(logistic_reg(), 'thrifty ~ weight', bootstraps(Auto, 4)))", collect_metrics(fit_resamples(logistic_reg(), thrifty ~ weight, bootstraps(Auto, 4))))
equals("runif(1)", runif(1))
framed("collect_metrics(fit_resamples(linear_reg(), 'mpg ~ weight', folds, metrics=[rmse, mae]), summarize=False)",
       collect_metrics(fit_resamples(linear_reg(), mpg ~ weight, folds, metrics = metric_set(rmse, mae)), summarize = FALSE))
given("seen = augment(fit(logistic_reg(), 'thrifty ~ weight', training(split)), testing(split))",
      seen <- augment(fit(logistic_reg(), thrifty ~ weight, training(split)), testing(split)))
both("conf_mat(seen, 'thrifty', '.pred_class')", conf_mat(seen, thrifty, .pred_class))
for (metric in c("accuracy", "sens", "spec")) {
  framed(sprintf("%s(seen.groupby('origin'), 'thrifty', '.pred_class')", metric), get(metric)(group_by(seen, origin), thrifty, .pred_class))
}
framed("sens(seen, 'thrifty', '.pred_class', event_level='second')", sens(seen, thrifty, .pred_class, event_level = "second"))
framed("roc_auc(seen, 'thrifty', '.pred_yes', event_level='second')", roc_auc(seen, thrifty, .pred_yes, event_level = "second"))
framed("roc_curve(seen, 'thrifty', '.pred_no')", roc_curve(seen, thrifty, .pred_no))

example("several classes")
set.seed(5)
chances <- round(matrix(runif(180), 60), 1)
classes <- c("low", "intermediate", "high")
shared("d", data.frame(y = factor(sample(classes, 60, TRUE), classes), guess = factor(classes[max.col(chances)], classes), p = replace(chances, 4, NA)))
both("conf_mat(d, 'y', 'guess')", conf_mat(d, y, guess))
for (metric in c("accuracy", "sens", "spec")) framed(sprintf("%s(d, 'y', 'guess')", metric), get(metric)(d, y, guess))
framed("roc_auc(d, 'y', 'p.1', 'p.2', 'p.3')", roc_auc(d, y, p.1, p.2, p.3))
framed("roc_curve(d, 'y', 'p.1', 'p.2', 'p.3')", roc_curve(d, y, p.1, p.2, p.3))

example("best subsets")
given("Hitters = data('Hitters', package='ISLR')", Hitters <- ISLR::Hitters)
for (method in c("exhaustive", "forward", "backward")) {
  given(sprintf("r = regsubsets('Salary ~ .', Hitters, nvmax=19, method='%s')", method),
        r <- eval(bquote(regsubsets(Salary ~ ., data = Hitters, nvmax = 19, method = .(method)))))
  tabulates("tidy(r)", tidy(r))
  equals("coef(r, 7)", coef(r, 7))
}
shared("mtcars", mtcars)
given("r = regsubsets('mpg ~ wt + hp + factor(cyl)', mtcars, nbest=2)", r <- regsubsets(mpg ~ wt + hp + factor(cyl), data = mtcars, nbest = 2))
prints("print(summary(r))", summary(r))
equals("summary(r).rss", summary(r)$rss)
equals("coef(r, [2, 3])[1]", coef(r, 2:3)[[2]])
tabulates("tidy(regsubsets('mpg ~ wt + hp + qsec', mtcars, weights='carb'))", tidy(regsubsets(mpg ~ wt + hp + qsec, mtcars, weights = mtcars$carb)))

write_examples("random")
