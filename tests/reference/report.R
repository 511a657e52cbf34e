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
attempt <- function(value) tryCatch(suppressMessages(suppressWarnings(value)), error = function(e) NULL)
named <- function(x) encode(data.frame(value = unname(x), row.names = names(x)))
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

report <- function(case, d, new) {
  if (case$fit == "rlm") d <- droplevels(d) # MASS would call an unused level singular
  warnings <- character()
  m <- tryCatch(
    withCallingHandlers(eval(fit_call(case)), warning = function(w) {
      warnings <<- c(warnings, conditionMessage(w))
      invokeRestart("muffleWarning")
    }),
    error = conditionMessage
  )
  if (is.character(m)) return(list(error = m))
  is_glm <- case$fit == "glm"
  complete <- is.null(m$na.action) || !inherits(m$na.action, "exclude")
  result <- list(
    warnings = I(warnings),
    matrix = attempt(encode(model.matrix(terms(m), model.frame(m), m$contrasts))),
    print = attempt(printed(m)),
    summary = attempt(printed(summary(m))),
    tidy = attempt(encode(tidy(m))),
    confint = attempt(encode(rbind(confint(m), deparse.level = 0))),
    glance = attempt(encode(glance(m))),
    augment = if (complete) attempt(encode(augment(m, se_fit = TRUE))),
    fitted = attempt(named(fitted(m))),
    residuals = attempt(named(residuals(m))),
    pearson = attempt(named(residuals(m, "pearson"))),
    hatvalues = attempt(named(hatvalues(m))),
    predict = attempt(encode(if (is_glm) {
      cbind(link = predict(m, new), as.data.frame(predict(m, new, "response", se.fit = TRUE))[1:2])
    } else {
      p <- predict(m, new, interval = "prediction", level = 0.9, se.fit = TRUE)
      cbind(p$fit, se.fit = p$se.fit)
    }))
  )
  if (case$fit == "rlm") return(c(result, list(w = attempt(encode(data.frame(value = m$w))))))
  c(result, list(
    rstandard = attempt(named(rstandard(m))),
    rstudent = attempt(named(rstudent(m))),
    cooks_distance = attempt(named(cooks.distance(m))),
    dffits = attempt(named(dffits(m))),
    covratio = attempt(named(covratio(m))),
    dfbetas = attempt(encode(dfbetas(m))),
    hc3 = attempt(encode(sandwich::vcovHC(m, "HC3"))),
    anova = tabled(anova(m)),
    anova2 = tabled(car::Anova(m)),
    drop1 = tabled(drop1(m, test = if (is_glm) "Chisq" else "F")),
    step = attempt(printed(invisible(step(m, direction = "both"))))
  ))
}
