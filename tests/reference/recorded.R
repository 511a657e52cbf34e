# Writes recorded.json: R's outputs where its help pages leave the rule open. Run in this folder:
#   Rscript recorded.R
source("report.R")
options(warn = -1)

# A value with whether it warned, or else the fact that R refused.
outcome <- function(value) {
  warned <- FALSE
  note <- function(w) warned <<- TRUE
  tryCatch(
    c(withCallingHandlers(suppressMessages(value), warning = note), warned = warned),
    error = function(e) list(refused = TRUE)
  )
}
exact <- function(x) I(sprintf("%.17g", x))
rounded <- function(x) I(signif(as.vector(x), 12))
specify <- function(fit, formula, data, ...) list(fit = fit, formula = formula, data = data, options = list(...))
# The data is the name of a data set, or a list of columns.
fitted_case <- function(case) {
  d <- if (is.character(case$data)) get(case$data) else data.frame(case$data)
  eval(fit_call(case))
}
sections <- list()

# P-values: a zero beside numbers of every width, and values about each change of notation.
columns <- c(
  list(numeric(), 0, NaN, c(0, NaN), c(2^-52, 0.999 * 2^-52, NaN), c(0.5, 0.5, 1e-9, 0, 0)),
  lapply(c(1, 0.5, 0.25, 0.123456 / 10^(0:5), 1e-5, 1.2e-5, 1.23456e-12), c, 0),
  lapply(c(0.01, 0.0099, 0.001, 0.00099, 1e-4, 1e-4 - 2e-20, 0.99999e-4, 1e-5), c, 0.5, 1.23456e-9, 0)
)
sections$p_values <- lapply(columns, function(p) {
  list(values = exact(p), by_digits = lapply(1:5, function(digits) I(format.pval(p, digits))))
})

# Tables of coefficients, from estimates and standard errors. NA is an aliased row.
pairs <- c(
  lapply(10^c(-120, -8, -4, -3, 0, 2, 3, 5, 9, 16), function(unit) list(1.23456789 * unit, 0.87654321 * unit)),
  lapply(10^c(-17, -4, -2, 0, 3, 4, 8), function(unit) list(c(-1.23456789 * unit, 0), c(234.56789, 0.23456789))),
  list( # rounded twice
    list(0, 1831.49966), list(468508.508, 51722.4433), list(0.999947419, 0.04), list(18.445, 22.362),
    list(-1.02947e-7, 3.09861e-8), list(9998.46889, 106560729.46), list(3.44551919e-4, 2.98442802e-5)
  ),
  list( # exact, saturated, unbounded and aliased
    list(0, 0), list(c(1.234567, 0), c(0, 0)), list(c(1.234567, 2e-9), c(NaN, NaN)), list(1.234567, Inf),
    list(c(12.34567, NA), c(NaN, NA)), list(c(37.2851, NA, -5.3445), c(1.8776, NA, 2.9)), list(NA_real_, NA_real_)
  )
)
sections$coefficients <- lapply(pairs, function(pair) {
  z <- pair[[1]] / pair[[2]]
  x <- cbind(Estimate = pair[[1]], `Std. Error` = pair[[2]], `z value` = z, `Pr(>|z|)` = 2 * pnorm(-abs(z)))
  rownames(x) <- letters[seq_along(z)]
  list(columns = lapply(as.data.frame(x), exact), print = printed(printCoefmat(x, digits = 4)))
})

# Comparisons of ordinal models: out of order, of equal size, with a worse fit, and with tiny p-values.
compared <- list(
  c("Infl + Type + Cont", "1", "Infl"), c("Cont", 'I(Infl == "High")'), c('I(Infl == "High")', "Cont"),
  c("Cont", "Cont"), c("Type", 'I(Infl == "High")'), c("1", "Infl + Type + Cont + Infl:Type + Type:Cont"),
  c("`in touch`", "`in touch` + Type")
)
homes <- cbind(housing, `in touch` = housing$Cont)
for (sides in compared) {
  for (test in c("Chisq", "none")) {
    formulas <- paste("Sat ~", sides)
    fits <- lapply(formulas, function(f) polr(as.formula(f), homes, Freq, control = list(reltol = 1e-16, maxit = 5000)))
    table <- do.call(anova, c(fits, test = test))
    sections$comparisons <- c(sections$comparisons, list(list(formulas = formulas, test = test, print = printed(table))))
  }
}

# Robust fits: cut short after each of the first steps, and run to the end.
stack <- function(...) specify("rlm", "stack.loss ~ .", "stackloss", ...)
location <- function(y, ...) specify("rlm", "y ~ 1", list(y = y), ...)
robust <- list()
for (scale in c("MAD", "Huber")) {
  for (psi in c("huber", "bisquare", "hampel")) {
    for (maxit in c(1, 2, 50)) {
      robust <- c(robust, list(
        stack(psi = psi, scale_est = scale, maxit = maxit),
        location(c(rep(0, 7), 50), psi = psi, scale_est = scale, maxit = maxit) # the scale can reach 0
      ))
    }
  }
  robust <- c(robust, list(
    location(rep(0, 6), scale_est = scale), location(rep(2, 4), scale_est = scale),
    stack(scale_est = scale, acc = 0.01), stack(scale_est = scale, acc = 1e-9, maxit = 100),
    specify("rlm", "mpg ~ wt + hp", "mtcars", scale_est = scale, weights = "carb - 1", k2 = 2)
  ))
}
# Very small residuals are judged by their absolute change.
for (unit in 10^-c(11, 12, 14, 16)) {
  robust <- c(robust, list(specify("rlm", sprintf("I(stack.loss * %g) ~ .", unit), "stackloss", maxit = 20)))
}
sections$robust <- lapply(robust, function(case) {
  m <- fitted_case(case)
  c(case, list(steps = length(m$conv), converged = m$converged, s = m$s, coef = rounded(coef(m)), w = rounded(m$w)))
})

# Splines: the knots, and the basis at new points, which a fit must reach by the same knots.
low <- c(rep(0, 10), 1, 2, 4, 8, 16, 32)
spread <- c(1, 2, 4, 7, 11, 16, 22, 29, 37)
samples <- list(
  low = low, high = -low, both = c(rep(0, 8), 1, 3, 9, rep(17, 8)), binary = rep(0:1, 7),
  spread = spread, gaps = c(NA, spread, NA), empty = c(NA_real_, NA), infinite = c(spread, Inf)
)
by_df <- c(sprintf("ns(x, %d)", c(2:4, 6)), sprintf("bs(x, %d)", 4:6))
terms_of <- list(
  low = c(by_df, "ns(x, 4, Boundary.knots = c(-1, 32))", "ns(x, 4, Boundary.knots = c(0, 10))"),
  high = by_df, both = by_df, binary = by_df, gaps = c("ns(x, 3)", "bs(x, 5)"),
  empty = "ns(x, 2)", infinite = "ns(x, 3)",
  spread = c(
    "ns(x)", "bs(x)", "ns(x, 0)", "bs(x, 2)", "ns(x, NA)", "ns(x, c(2, 3))", "bs(x, 4, degree = 1)",
    sprintf("%s(x, %d, intercept = TRUE)", c("ns", "ns", "bs", "bs"), c(1, 4, 3, 6)),
    outer(c("ns", "bs"), c("9, 3", "5, 5", "1, 5", "0, 5", "5, 37", "5, 50", "5, NA"), sprintf, fmt = "%s(x, 7, knots = c(%s))"),
    sprintf("ns(x, 3, Boundary.knots = c(%s))", c("4, 22", "22, 4", "4", "4, 10, 22", "4, 4", "50, 60", "4, NA")),
    "bs(x, 5, Boundary.knots = c(4, 22))"
  )
)
sections$samples <- lapply(samples, exact)
for (sample in names(terms_of)) {
  for (term in terms_of[[sample]]) {
    x <- samples[[sample]]
    sections$splines <- c(sections$splines, list(c(list(sample = sample, term = term), outcome({
      basis <- eval(str2lang(term))
      ends <- attr(basis, "Boundary.knots")
      new <- c(ends[1], ends[1] + diff(ends) / 3, ends[2])
      list(
        knots = rounded(sort(attr(basis, "knots"))), ends = ends,
        new = exact(new), basis = rounded(t(predict(basis, new)))
      )
    }))))
  }
}

# Profile intervals of a glm.
logit <- function(formula, ...) specify("glm", formula, "mtcars", family = "binomial", ...)
profiled <- list(
  logit("am ~ 1"), logit("am ~ wt + hp"), logit("am ~ wt + I(2 * wt) + hp"),
  logit("am ~ wt + hp", maxit = 4), logit("am ~ wt + hp", maxit = 5), logit("vs ~ wt", weights = "carb - 1"),
  specify("glm", "am ~ wt", "mtcars", family = 'binomial(link = "cloglog")', maxit = 200), # R's refits are slow
  specify("glm", "am ~ wt", "mtcars", family = 'binomial(link = "cauchit")'),
  specify("glm", "carb ~ wt + offset(log(gear))", "mtcars", family = "poisson"),
  specify("glm", "carb ~ hp", "mtcars", family = 'poisson(link = "identity")'),
  specify("glm", "breaks ~ wool + tension", "warpbreaks", family = "quasipoisson"),
  specify("glm", "mpg ~ wt", "mtcars", family = "gaussian"),
  specify("glm", "mpg ~ wt", "mtcars", family = "Gamma", subset = "cyl == 6"),
  specify("glm", "y ~ x", list(x = 1:4, y = c(1, 9, 2, 30)), family = "Gamma")
)
for (case in profiled) {
  # Far out, the refits of the cloglog model diverge, and its limits then depend on rounding.
  for (level in c(0.8, 0.95, if (!grepl("cloglog", case$options$family)) 0.999)) {
    limits <- outcome(list(limits = rounded(t(confint(fitted_case(case), level = level)))))
    sections$intervals <- c(sections$intervals, list(c(case, level = level, limits)))
  }
}

# The profiles behind the limits for `wt`, which any kind of model can be held to.
traced <- list(
  logit = glm(am ~ wt, binomial, mtcars), gamma = glm(mpg ~ wt, Gamma, mtcars[1:8, ]),
  skewed = glm(am ~ wt, binomial("cauchit"), mtcars),
  polr = polr(factor(gear) ~ wt, mtcars, Hess = TRUE),
  `probit polr` = polr(factor(carb) ~ wt + drat, mtcars, Hess = TRUE, method = "probit")
)
for (name in names(traced)) {
  for (level in c(0.8, 0.95, 0.99)) {
    m <- traced[[name]]
    points <- profile(m, which = match("wt", names(coef(m))), alpha = (1 - level) / 4)$wt
    sections$profiles <- c(sections$profiles, list(list(
      model = name, level = level, df = if (name == "gamma") m$df.residual,
      estimate = coef(m)[["wt"]], std_error = sqrt(vcov(m)["wt", "wt"]),
      held = rounded(as.matrix(points$par.vals)[, "wt"]), roots = rounded(points[[1]]),
      limits = rounded(suppressMessages(confint(m, "wt", level)))
    )))
  }
}

# How far a refit may fall below the deviance of the fit, which is overstated here to find out.
m <- traced$logit
roots <- profile(m, which = "wt", alpha = 0.05 / 4)$wt$z
sections$falls <- lapply(c(0.00099, 0.00101), function(fall) {
  m$deviance <- m$deviance + min(roots[roots != 0]^2) + fall
  list(fall = fall, refused = isTRUE(outcome(list(limits = confint(m, "wt")))$refused))
})

write_lines_json(sections, "recorded.json")
