# What R says about one model. models.R runs it on fixed cases, and live.R on generated ones.
suppressPackageStartupMessages({
  library(broom)
  library(MASS)
  library(splines)
})
options(width = 80, warn = 1)
stopifnot("An English UTF-8 locale is needed" = l10n_info()$`UTF-8`)
if (capabilities("ICU")) icuSetCollate(locale = "en_US")
stopifnot(identical(sort(c("B", "b", "a")), c("a", "b", "B")))

# A frame as plain lists, which tests/reference/frames.py reads and writes too.
encode <- function(frame) {
  frame <- as.data.frame(frame)
  columns <- list()
  for (j in seq_along(frame)) {
    x <- frame[[j]]
    name <- names(frame)[j]
    if (is.matrix(x) && ncol(x) > 1) {
      suffixes <- if (is.null(colnames(x))) rep("", ncol(x)) else colnames(x)
      suffixes[suffixes == ""] <- which(suffixes == "")
      for (k in seq_len(ncol(x))) columns[[length(columns) + 1]] <- column(paste0(name, suffixes[k]), x[, k])
    } else {
      columns[[length(columns) + 1]] <- column(name, x)
    }
  }
  list(index = I(rownames(frame)), columns = columns)
}

column <- function(name, x) {
  type <- if (is.ordered(x)) "ordered" else if (is.factor(x)) "factor" else typeof(x)
  values <- if (is.factor(x)) as.character(x) else as.vector(unclass(x))
  if (is.double(values)) values <- sprintf("%.15g", values)
  list(name = name, type = type, values = I(values), levels = I(as.character(levels(x))))
}

decode <- function(encoded) {
  columns <- lapply(encoded$columns, function(column) {
    values <- unlist(lapply(column$values, function(v) if (is.null(v)) NA else v))
    if (column$type %in% c("factor", "ordered")) {
      return(factor(values, unlist(column$levels), ordered = column$type == "ordered"))
    }
    suppressWarnings(as.vector(values, column$type))
  })
  names(columns) <- sapply(encoded$columns, `[[`, "name")
  data.frame(columns, row.names = unlist(encoded$index), check.names = FALSE)
}

to_json <- function(value) jsonlite::toJSON(value, auto_unbox = TRUE, na = "null", null = "null", digits = NA)

# One line for each entry of each section, so that a changed case shows as one changed line.
write_lines_json <- function(sections, path) {
  section <- function(name) {
    entries <- sections[[name]]
    keys <- if (is.null(names(entries))) "" else sprintf('"%s": ', names(entries))
    body <- paste0(keys, vapply(entries, to_json, ""), collapse = ",\n")
    sprintf(if (is.null(names(entries))) '"%s": [\n%s\n]' else '"%s": {\n%s\n}', name, body)
  }
  writeLines(c("{", paste(vapply(names(sections), section, ""), collapse = ",\n"), "}"), path)
}

printed <- function(x) paste0(capture.output(x), "\n", collapse = "")
attempt <- function(value) {
  tryCatch(suppressMessages(suppressWarnings(value)), error = function(e) list(error = conditionMessage(e)))
}
named <- function(x) {
  encode(data.frame(value = unname(x), row.names = if (!is.null(names(x))) make.unique(paste(names(x)))))
}
tabled <- function(x) attempt(list(table = encode(tidy(x)), print = printed(x)))

# The call as a user would type it, so that R prints the same Call line.
fit_call <- function(case) {
  options <- case$options
  text <- unlist(lapply(names(options), function(name) {
    value <- options[[name]]
    switch(name,
      na_action = paste0("na.action = na.", value),
      psi = paste0("psi = psi.", value),
      scale_est = sprintf('scale.est = "%s"', value),
      contrasts = sprintf("contrasts = list(%s)", toString(sprintf('`%s` = "%s"', names(value), value))),
      paste(name, "=", value)
    )
  }))
  str2lang(sprintf("%s(%s\n)", case$fit, paste(c(case$formula, "data = d", text), collapse = "\n, ")))
}

# MASS keeps unused levels and then calls the fit singular. This has it drop them, as lm does.
dropping_levels <- list(model.frame.formula = function(...) {
  call <- sys.call()
  call[[1]] <- quote(stats::model.frame.default)
  call$drop.unused.levels <- TRUE
  eval.parent(call)
})

# The coefficients of least deviance, by Fisher scoring from the mean with steps halved until they
# gain. NULL if the steps never shrink, as under separation or at a boundary.
descend <- function(x, y, weights, offset, family) {
  if (is.factor(y)) y <- y != levels(y)[1]
  if (NCOL(y) == 2) {
    weights <- weights * rowSums(y)
    y <- y[, 1] / rowSums(y)
  }
  solved <- function(z, w) {
    b <- lm.wfit(x, z - offset, w)$coefficients
    replace(b, is.na(b), 0)
  }
  deviance_at <- function(b) {
    eta <- drop(x %*% b) + offset
    mu <- family$linkinv(eta)
    if (family$valideta(eta) && family$validmu(mu)) sum(family$dev.resids(y, mu, weights)) else Inf
  }
  b <- solved(rep(family$linkfun(weighted.mean(y, weights)), nrow(x)), rep(1, nrow(x)))
  for (i in 1:1000) {
    if (!is.finite(least <- deviance_at(b))) return(NULL)
    eta <- drop(x %*% b) + offset
    mu <- family$linkinv(eta)
    slope <- family$mu.eta(eta)
    move <- solved(eta + (y - mu) / slope, weights * slope^2 / family$variance(mu)) - b
    share <- Find(function(share) isTRUE(deviance_at(b + share * move) < least), 0.5^(0:40))
    if (is.null(share)) return(if (max(abs(x %*% move)) < 1e-5 * max(abs(eta))) b)
    b <- b + share * move
  }
}

# R's fitter, sent to that maximum where it breaks down or does not converge. It stands in for
# glm.fit, so that the smaller fits of anova, drop1, step and confint have an answer too.
plain_fit <- glm.fit
persistent_fit <- function(x, y, weights = NULL, start = NULL, ..., offset = NULL, family, control = list()) {
  run <- function(...) plain_fit(x, y, weights, ..., offset = offset, family = family)
  first <- tryCatch(run(start = start, ..., control = control), error = identity)
  failed <- inherits(first, "error")
  stuck <- if (failed) grepl("no valid set|valid starting|inner loop|NA/NaN/Inf", first$message) else !first$converged
  if (stuck && do.call(glm.control, control)$maxit >= 25) {
    best <- tryCatch(descend(x, y, weights %||% rep(1, NROW(y)), offset %||% 0, family), error = function(e) NULL)
    if (!is.null(best)) return(c(run(start = best, control = list(epsilon = 1)), descended = TRUE))
  }
  if (failed) stop(first) else first
}
use_fitter <- function(fitter) {
  unlockBinding("glm.fit", asNamespace("stats"))
  assign("glm.fit", fitter, asNamespace("stats"))
}

# The model, or R's error, with the warnings on the way.
fit_case <- function(case, d, ...) {
  call <- fit_call(case)
  call[...names()] <- list(...)
  warnings <- character()
  scope <- c(list(d = d), if (case$fit == "rlm") dropping_levels)
  model <- tryCatch(
    withCallingHandlers(eval(call, scope, globalenv()), warning = function(w) {
      warnings <<- c(warnings, conditionMessage(w))
      invokeRestart("muffleWarning")
    }),
    error = conditionMessage
  )
  list(model = model, warnings = I(warnings))
}

# R computes mean(z), an inner scale(z) and the like afresh from new rows. This writes what they
# learned from `d` into the expression, so that R's prediction is the right one.
frozen <- function(expression, d) {
  if (!is.call(expression)) return(expression)
  name <- sub("^splines::", "", deparse(expression[[1]]))
  value <- eval(expression, d, globalenv())
  if (name %in% c("mean", "median", "sd", "var", "min", "max", "sum", "quantile")) return(value)
  if (name %in% c("rank", "cumsum", "diff")) return(call("refuse", paste0(name, "() has no value for new rows")))
  call <- as.call(c(expression[[1]], lapply(as.list(expression)[-1], frozen, d)))
  if (name == "scale") call <- match.call(scale, call)
  if (name == "poly") call[[2]] <- call("as.vector", call[[2]]) # R cannot replay it on scale's matrix
  if (name %in% c("scale", "poly", "bs", "ns")) return(makepredictcall(eval(call, d, globalenv()), call))
  if (name == "cut" && length(eval(call[[3]])) == 1) {
    # ?cut: pieces of equal length, with the outer limits moved away by 0.1% of the range.
    ends <- range(eval(call[[2]], d), na.rm = TRUE)
    breaks <- seq(ends[1], ends[2], length.out = call[[3]] + 1)
    call[[3]] <- replace(breaks, c(1, length(breaks)), ends + c(-1, 1) * diff(ends) / 1000)
    call$labels <- levels(value)
    return(call("covering", call, call[[2]], "outside the fitted breaks"))
  }
  if (name == "factor" && length(call) == 2) {
    call$levels <- levels(value)
    return(call("covering", call, call[[2]], "factor has new levels"))
  }
  call
}
covering <- function(coded, x, complaint) if (any(is.na(coded) & !is.na(x))) refuse(complaint) else coded
refuse <- function(complaint) stop(errorCondition(complaint, class = "refusal"))

# The predictions for the rows that have one, and for each of the others why it has none.
predictions <- function(m, d, new) {
  variables <- lapply(as.list(attr(m$terms, "variables"))[-1], frozen, d)
  attr(m$terms, "predvars") <- as.call(c(quote(list), variables))
  twice <- function(rows) new[c(rows, rows), ] # poly() takes a lone second variable for a degree
  obstacle <- function(j, row) tryCatch(suppressWarnings({
    value <- eval(variables[[j]], twice(row), globalenv())
    known <- m$xlevels[[names(m$model)[j]]]
    if (!is.null(known)) covering(factor(value, known), value, "factor has new levels")
    NULL
  }), refusal = conditionMessage, error = function(e) NULL) # a spline fails on nothing but NA
  obstacles <- lapply(setNames(nm = rownames(new)), function(row) {
    I(as.character(unlist(lapply(seq_along(variables)[-1], obstacle, row))))
  })
  rows <- which(lengths(obstacles) == 0)
  table <- if (length(rows) && inherits(m, "glm")) {
    cbind(link = predict(m, twice(rows)), as.data.frame(predict(m, twice(rows), "response", se.fit = TRUE))[1:2])
  } else if (length(rows)) {
    p <- predict(m, twice(rows), interval = "prediction", level = 0.9, se.fit = TRUE)
    cbind(p$fit, se.fit = p$se.fit)
  }
  list(table = if (length(rows)) encode(table[seq_along(rows), , drop = FALSE]), refused = obstacles[lengths(obstacles) > 0])
}

# A term with no degrees of freedom changes nothing, where R leaves rounding noise.
zeroed <- function(table, changes) {
  for (name in intersect(changes, names(table))) table[table$Df %in% 0, name] <- 0
  table
}

# The trace of step() as far as it gets, and the error that stops it.
stepped <- function(m) {
  same_rows <- function(fit, aic) { # R's own check overlooks a row of zero weight
    if (!is.finite(aic)) stop("AIC is infinite")
    if (length(fit$residuals) != length(m$residuals)) stop("number of rows in use has changed")
    aic
  }
  trace <- printed(stopped <- attempt(step(m, direction = "both", keep = same_rows))[["error"]])
  if (identical(stopped, "AIC is infinite") || trace == "\n") trace <- ""
  if (identical(stopped, "number of rows in use has changed")) trace <- sub("\nStep:[^<]*$", "", trace)
  c(list(trace = trace), error = stopped)
}

# What tests/live/exemptions.py needs to know of R's fit.
facts <- function(m) {
  prior <- prior_weights(m)
  working <- if (inherits(m, "glm")) m$weights else prior
  x <- model.matrix(terms(m), model.frame(m), m$contrasts)[, !is.na(coef(m)), drop = FALSE]
  hat <- if (ncol(x)) rowSums(qr.Q(qr(x * sqrt(working), LAPACK = TRUE))^2) else 0
  list(
    rows = encode(data.frame(prior, working, hat, row.names = rownames(x))),
    aliased = I(unname(is.na(coef(m)))),
    terms = length(labels(terms(m))),
    intercept = attr(terms(m), "intercept") == 1,
    offset = !is.null(model.offset(model.frame(m))),
    omitted = length(m$na.action),
    median = if (inherits(m, "rlm")) median(m$wresid) / m$s
  )
}
prior_weights <- function(m) m$prior.weights %||% model.weights(model.frame(m)) %||% rep(1, length(m$residuals))

# The same fit as `m`, with only the `rows` that have weight.
on_rows <- function(case, d, m, rows) {
  if (case$fit != "rlm") {
    refit <- fit_case(case, d, subset = rows, na.action = na.omit)$model
    if (!isTRUE(all.equal(coef(refit), coef(m)))) stop("a level has only rows of zero weight")
    return(refit)
  }
  # Every row counts in rlm's scale, so the others are cut from the finished fit.
  kept <- rownames(m$model) %in% rows
  m$weights <- prior_weights(m)
  for (name in c("residuals", "fitted.values", "wresid", "weights", "w", "offset")) m[[name]] <- m[[name]][kept]
  for (name in c("model", "x")) m[[name]] <- m[[name]][kept, , drop = FALSE]
  m$qr <- qr(m$x * sqrt(m$weights * m$w)) # MASS's lacks the rows that psi rejects
  m$na.action <- NULL
  m
}

report <- function(case, d, new) {
  is_glm <- case$fit == "glm"
  use_fitter(persistent_fit)
  on.exit(use_fitter(plain_fit))
  fitting <- fit_case(case, d)
  m <- fitting$model
  if (is.character(m)) return(list(error = m))
  if (isTRUE(m[["descended"]])) {
    plain <- fit_case(case, d, method = plain_fit)$model
    return(list(warnings = I(character()), maximum = list(
      deviance = m$deviance, fitted = named(fitted(m)), stopped_at = if (is.list(plain)) plain$deviance
    )))
  }

  # Excluded rows and zero weights make R fail or misalign some parts. It is then asked about the
  # same fit without those rows, and the answer is marked as covering only the others.
  has_zeros <- any(prior_weights(m) == 0)
  excludes <- inherits(m$na.action, "exclude")
  rows <- rownames(m$model)[prior_weights(m) > 0]
  misaligned <- if (case$fit == "rlm") has_zeros || any(m$w == 0) else has_zeros && excludes
  ask <- function(question, troubled = misaligned) {
    attempt(if (troubled) c(question(on_rows(case, d, m, rows)), list(only = I(rows))) else question(m))
  }
  by_row <- function(measure) ask(function(m) named(measure(m)))

  result <- list(
    warnings = fitting$warnings,
    facts = attempt(facts(m)),
    matrix = attempt(encode(model.matrix(terms(m), model.frame(m), m$contrasts))),
    print = attempt(printed(m)),
    summary = attempt(printed(summary(m))),
    tidy = attempt(encode(tidy(m))),
    confint = attempt(encode(rbind(confint(m), deparse.level = 0))),
    glance = attempt(encode(glance(m))),
    augment = ask(function(m) encode(augment(m, se_fit = TRUE)), misaligned || excludes || has_zeros && is_glm),
    fitted = attempt(named(fitted(m))),
    residuals = attempt(named(residuals(m))),
    pearson = attempt(named(residuals(m, "pearson"))),
    hatvalues = by_row(hatvalues),
    predict = attempt(predictions(m, d, new))
  )
  result$converged <- m[["converged"]]
  if (case$fit == "rlm") return(c(result, list(w = attempt(encode(data.frame(value = m$w))))))
  c(result, list(
    rstandard = by_row(rstandard),
    rstudent = by_row(rstudent),
    cooks_distance = by_row(cooks.distance),
    dffits = by_row(dffits),
    covratio = by_row(covratio),
    dfbetas = ask(function(m) encode(dfbetas(m))),
    hc3 = ask(function(m) encode(sandwich::vcovHC(m, "HC3")), has_zeros),
    anova = tabled(zeroed(anova(m), "Deviance")),
    anova2 = tabled(car::Anova(m)),
    drop1 = tabled(zeroed(drop1(m, test = if (is_glm) "Chisq" else "F"), c("Sum of Sq", "LRT", "scaled dev."))),
    step = stepped(m)
  ))
}
