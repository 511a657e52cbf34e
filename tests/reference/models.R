# Writes models.json: R's report on each of these models. Run in this folder: Rscript models.R
source("report.R")

cars <- transform(mtcars,
  a = as.character(cyl), b = as.character(am), g = as.character(gear), manual = am == 1,
  size = ordered(carb), w = rep(1:4, 8), w0 = c(0, 0, rep(1:3, 10)), alone = c(1, rep(0, 31)),
  stamp = 1.7e9 + 60 * (1:32), whole = as.integer(disp * 1000), big = as.integer(cyl * 1e5),
  fruit = rep(c("apple", "Banana", "cherry", "Apple", "éclair", "egg", "_x", "10"), 4),
  unused = factor(gear, levels = c(9, 5, 4, 3)), shift = factor(am, labels = c("auto", "stick"))
)
holes <- within(cars, {
  hp[c(3, 7)] <- NA
  wt[gear == 5] <- NA
  b[10] <- NA
})
odd <- with(mtcars, data.frame(
  C = mpg, I = wt, class = hp, Intercept = qsec, my.x = drat, `a b` = disp, `温度` = carb,
  `T` = c("<b>", "a|b", "$x_1$", "né")[1 + seq_len(32) %% 4], check.names = FALSE
))
trials <- data.frame(dose = rep(0:5, 2), sex = rep(c("M", "F"), each = 6), n = 20,
                     dead = c(1, 4, 9, 13, 18, 20, 0, 2, 6, 10, 12, 16))
set.seed(3)
amounts <- within(data.frame(x = rnorm(60)), y <- signif(rgamma(60, 0.15, scale = exp(1 + x)), 6))
frames <- list(
  cars = cars, holes = holes, odd = odd, trials = trials, two = cars[2:3, ], seven = cars[1:7, ],
  air = airquality[1:45, ], stack = stackloss, breaks = warpbreaks, longley = longley,
  amounts = amounts
)

cases <- list()
add <- function(name, formula, ..., fit = "lm", data = "cars", only = NULL, skip = NULL) {
  case <- list(name = name, fit = fit, formula = formula, data = data, options = list(...))
  d <<- frames[[data]]
  result <- report(case, d, head(d, 4))
  if (!is.null(only)) result <- result[intersect(c(only, "error", "warnings", "converged"), names(result))]
  case$report <- result[setdiff(names(result), c(skip, "facts"))]
  cases[[length(cases) + 1]] <<- case
}
brief <- function(...) add(..., only = c("tidy", "glance", "summary", "predict"))
terms_of <- function(formula, ...) add(formula, formula, ..., only = c("tidy", "predict"))
robust <- function(...) add(..., fit = "rlm", skip = c("matrix", "pearson"))
general <- function(...) add(..., fit = "glm")

# lm
add("simple", "mpg ~ wt")
add("factor after a number", "mpg ~ wt + a")
add("aliased", "mpg ~ wt + I(2*wt) + hp")
add("no intercept", "mpg ~ 0 + a")
add("weights", "mpg ~ wt + hp", weights = "w")
add("zero weights", "mpg ~ wt", weights = "w0")
add("leverage 1", "mpg ~ wt + alone", skip = "hc3")
add("offset", "mpg ~ wt + offset(hp/100)", offset = "qsec/10")
add("missing rows", "Ozone ~ Solar.R + Wind", data = "air")
add("excluded rows", "Ozone ~ Solar.R + Wind", data = "air", na_action = "exclude")
add("intercept only", "mpg ~ 1")
add("no columns", "mpg ~ 0", only = c("print", "summary", "tidy", "fitted", "residuals"))
add("saturated", "mpg ~ wt", data = "two", only = c("print", "summary", "tidy", "glance", "anova"))
add("more columns than rows", "mpg ~ wt + hp + disp", data = "two", only = c("print", "tidy"))
add("few rows", "mpg ~ wt + I(2*wt)", data = "seven", weights = "w0", only = "summary")
brief("empty cell", "mpg ~ a * g")
brief("huge column", "mpg ~ I(disp*1e12) + wt")
brief("timestamps", "mpg ~ stamp")
brief("raw polynomial", "mpg ~ poly(disp, 5, raw = TRUE)")
brief("tiny values", "I(mpg/1e9) ~ I(wt*1e7) + hp")
brief("collinear", "Employed ~ .", data = "longley")
add("wide table", "mpg ~ cut(disp, c(0, 150, 300, Inf)) * poly(hp, degree = 2, raw = TRUE) + log(wt, base = 2)",
    subset = "qsec > 15 & drat < 4.5", weights = "1/wt^2", only = c("print", "summary"))
brief("odd names", "C ~ I + I(I^2) + class + Intercept + my.x + `a b` + 温度 + T", data = "odd")
brief("na.fail", "Ozone ~ Wind", data = "air", na_action = "fail")

# Formulas and data
for (formula in c(
  "mpg ~ I(hp^2)", "mpg^2 ~ wt", "mpg - hp ~ wt", "1/mpg ~ wt", "mpg ~ I(whole^3)", "mpg ~ hp + wt:hp",
  "mpg ~ wt:hp + a", "mpg ~ a:b", "mpg ~ wt:a + a:b", "mpg ~ 0 + wt + a + b", "mpg ~ size",
  "mpg ~ manual", "mpg ~ 0 + manual:wt", "mpg ~ fruit", "mpg ~ unused", "mpg ~ mpg + wt",
  "mpg ~ scale(hp)", "mpg ~ factor(big)", "mpg ~ factor(big * 1.0)", "mpg ~ a/wt", "mpg ~ wt %in% a",
  "mpg ~ (wt + hp + qsec)^2 - wt:hp", "mpg ~ wt - 1 + 1", "mpg ~ (wt > 3) + hp", "mpg ~ wt^2",
  "mpg ~ I(-wt^2 + 2^-1) + I(hp %/% 50 %% 3)", "mpg ~ I(wt - mean(wt))", "mpg ~ poly(wt, 2L)",
  "mpg ~ poly(scale(wt), 2)", "mpg ~ I(scale(wt)^2)", "mpg ~ cut(wt, 3)", "mpg ~ I(wt > median(wt))",
  "mpg ~ poly(wt, hp, degree = 2)", "mpg ~ bs(hp, df = 5)", "mpg ~ ns(wt, knots = c(2.5, 3.5))",
  "mpg ~ ns(carb, 5)", "mpg ~ 0 + bs(wt, 5, intercept = TRUE)", "mpg ~ cbind(wt, hp)[, 2]",
  "mpg ~ cut(hp, seq(50, 350, by = 100), right = FALSE)", "mpg ~ round(wt, 2) + rank(hp)",
  "mpg ~ interaction(a, b, sep = '/')", "mpg ~ as.numeric(a) + as.numeric(unused)",
  "mpg ~ ifelse(a == '4' | !manual, wt, -wt)", "mpg ~ I(size > '2')", "mpg ~ log(hp, b = 3)",
  "mpg ~ factor(rep(1:2, each = 16))", "mpg[-1] ~ diff(wt)", "mpg ~ factor(am > 2)", "mpg ~ wt + 2"
)) add(formula, formula, only = if (grepl("rep|diff|~ mpg", formula)) "tidy" else c("tidy", "predict"))
terms_of("stack.loss ~ .^2 - Air.Flow:Acid.Conc.", data = "stack")
for (formula in c("mpg ~ g + wt", "mpg ~ I(hp > 100) + b", "mpg ~ scale(hp) + wt", "mpg ~ poly(disp, 2) + wt",
                  "mpg ~ bs(hp, 4)", "mpg ~ ns(hp, 3) + wt", "mpg ~ I(hp > 100 | vs == 1)", "mpg ~ poly(hp, 2)")) {
  add(paste(formula, "with NA"), formula, data = "holes", only = c("tidy", "predict"))
}
for (subset in c("-c(9, 25)", "1:20", "c(1:15, 1:5)", "cyl != 6 & hp > 90", "a %in% c('4', '8')")) {
  brief(paste("subset", subset), "mpg ~ poly(wt, 2) + scale(hp)", subset = subset)
}
brief("subset with NA", "mpg ~ disp", data = "holes", subset = "hp > 90")
for (scheme in c("contr.sum", "contr.helmert", "contr.poly", "contr.SAS", "contr.treatment")) {
  brief(scheme, "mpg ~ a * wt + size", contrasts = list(a = scheme, size = scheme))
}

# rlm
robust("huber", "stack.loss ~ .", data = "stack")
robust("bisquare", "stack.loss ~ .", data = "stack", psi = "bisquare")
robust("hampel", "mpg ~ wt + a", psi = "hampel", a = 1, b = 2, c = 3)
robust("huber scale", "stack.loss ~ .", data = "stack", k = 2, scale_est = "Huber")
robust("robust weights", "mpg ~ wt + offset(hp/100)", weights = "w")
robust("robust, not converged", "Ozone ~ Wind", data = "air", maxit = 1)
robust("robust, singular", "mpg ~ wt + I(2*wt)")

# glm
general("logistic", "am ~ wt", family = "binomial")
general("probit", "am ~ wt", family = 'binomial(link = "probit")')
general("counts", "breaks ~ wool + tension", family = "poisson", data = "breaks")
general("two columns", "cbind(dead, n - dead) ~ sex + dose", family = "binomial", data = "trials")
general("proportion", "dead/n ~ sex + dose", family = "binomial", weights = "n", data = "trials")
general("quasibinomial", "dead/n ~ dose", family = "quasibinomial", weights = "n", data = "trials")
general("gamma", "mpg ~ wt + a", family = "Gamma", weights = "w")
general("gaussian", "mpg ~ wt + hp", family = "gaussian")
general("exposure", "carb ~ wt + offset(log(qsec))", family = "poisson")
short <- function(...) general(..., only = c("tidy", "glance", "print", "summary", "predict", "confint"))
short("boolean response", "manual ~ wt", family = "binomial")
short("factor response", "shift ~ wt", family = "binomial")
short("three levels", "factor(gear) ~ hp", family = "binomial")
short("logistic, no intercept", "am ~ 0 + wt", family = "binomial")
short("logistic, zero weights", "am ~ wt", family = "binomial", weights = "w0")
short("cloglog", "cbind(dead, n - dead) ~ dose", family = 'binomial(link = "cloglog")', data = "trials")
short("inverse gaussian", "mpg ~ wt", family = "inverse.gaussian")
short("quasipoisson", "breaks ~ wool", family = "quasipoisson", data = "breaks")
short("aliased counts", "carb ~ wt + I(2*wt)", family = "poisson")
short("identity counts", "carb ~ hp", family = 'poisson(link = "identity")')
short("missing counts", "Ozone ~ Wind", family = "poisson", data = "air")
general("separation", "I(wt > 3.3) ~ wt", family = "binomial", only = "print")
general("not converged", "am ~ wt", family = "binomial", maxit = 2, only = c("tidy", "summary"))
general("skewed amounts", "y ~ x", family = 'Gamma(link = "log")', data = "amounts")
general("no maximum", "I(0 * am) ~ wt", family = 'gaussian(link = "log")')
general("binomial 1 and 2", "I(am + 1) ~ wt", family = "binomial")
general("negative counts", "I(carb - 2) ~ wt", family = "poisson")
general("log of zero", "am ~ wt", family = 'gaussian(link = "log")')

write_lines_json(list(frames = lapply(frames, encode), cases = cases), "models.json")
