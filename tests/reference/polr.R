# Writes polr.json: MASS's answers for ordinal models. Run in this folder: Rscript polr.R
source("report.R")
options(warn = -1)

# R differences the gradient in steps of 0.001, which is too coarse for Solar.R in its own unit.
air <- transform(na.omit(airquality), sun = Solar.R / 100, heat = cut(Temp, c(50, 70, 80, 85, 100)))
air$heat[7] <- NA
frames <- list(housing = housing, air = air)

# By default optim() stops near the fourth digit, so it is made to go on until it rests.
rested <- function(call) {
  call$control <- quote(list(reltol = 1e-16, maxit = 5000))
  eval(call, globalenv())
}
plain <- function(m) {
  m$call$control <- NULL
  m
}

cases <- list()
add <- function(formula, data, ..., smaller, larger) {
  case <- list(fit = "polr", formula = formula, data = data, options = list(...))
  d <<- frames[[data]]
  written <- case
  if (!is.null(case$options$method)) written$options$method <- dQuote(case$options$method, FALSE)
  written$options$Hess <- TRUE
  m <- rested(fit_call(written))
  less <- eval(update(m, smaller, evaluate = FALSE), globalenv())
  new <- d[c(1, 4, 20), ]
  has_offset <- grepl("offset", formula) # which predict() forgets and augment() fails on
  cases[[length(cases) + 1]] <<- c(case, suppressMessages(list(
    smaller = smaller, larger = larger,
    default = unname(c(coef(loose <- eval(fit_call(written))), loose$zeta)),
    default_deviance = deviance(loose),
    tidy = encode(tidy(m, conf.int = length(coef(m)) > 1)),
    vif = I(unname(as.matrix(car::vif(m))[, 1])),
    glance = encode(glance(m)),
    vcov = encode(vcov(m)),
    fitted = encode(fitted(m)),
    classes = I(as.character(predict(m))),
    augment = if (is.null(case$options$na_action) && !has_offset) encode(augment(m)),
    probs = if (!has_offset) encode(predict(m, new, "probs")),
    print = printed(plain(m)),
    summary = printed(summary(plain(m))),
    anova = printed(anova(m, less)),
    # car refits with the logistic method and no offset, whatever the model has.
    anova2 = if (m$method == "logistic" && !has_offset) tabled(car::Anova(m)),
    drop1 = tabled(drop1(m, test = "Chisq")),
    add1 = tabled(add1(m, as.formula(larger), test = "Chisq")),
    step = printed(invisible(step(m, as.formula(larger))))
  )))
}

for (method in c("logistic", "probit", "cloglog", "loglog")) {
  options <- c(list(weights = "Freq"), if (method != "logistic") list(method = method))
  do.call(add, c(list("Sat ~ Infl + Type + Cont", "housing", smaller = ". ~ . - Type", larger = "~ .^2"), options))
}
add("heat ~ Wind + sun", "air", subset = "Day > 3", smaller = ". ~ 1", larger = "~ . + Month")
add("heat ~ Wind + log(Day)", "air", na_action = "exclude", method = "probit", smaller = ". ~ . - Wind", larger = "~ . + Month")
add("heat ~ Wind + Day + offset(Month/10)", "air", smaller = ". ~ . - Day", larger = "~ . + I(Wind^2)")

write_lines_json(list(frames = lapply(frames, encode), cases = cases), "polr.json")
