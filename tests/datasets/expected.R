# Describes some of R's data sets, and fits of them. Run from this folder, in a UTF-8 locale:
#   Rscript expected.R
sets <- list(
  datasets = c("ChickWeight", "npk", "CO2", "esoph", "Titanic", "state.x77", "attenu", "beaver1"),
  MASS = c("Cars93", "survey", "Animals", "farms"),
  carData = c("Salaries", "Prestige", "GSSvocab"),
  nlme = c("Oats", "Orthodont"),
  lme4 = "sleepstudy",
  survival = c("lung", "aml", "jasa"),
  ISLR = c("Auto", "Wage"),
  vcd = c("Arthritis", "Lifeboats"),
  gapminder = c("gapminder", "country_codes"),
  palmerpenguins = c("penguins", "penguins_raw"),
  ggplot2 = c("msleep", "economics"),
  tidyr = "billboard"
)
fits <- list(
  c("Price ~ AirBags", "Cars93", "MASS"),
  c("weight ~ Diet", "ChickWeight", "datasets"),
  c("yield ~ block + N", "npk", "datasets"),
  c("uptake ~ Type + Treatment + conc", "CO2", "datasets"),
  c("ncases ~ agegp", "esoph", "datasets"),
  c("salary ~ rank", "Salaries", "carData"),
  c("Pulse ~ Exer + Smoke", "survey", "MASS"),
  c("unemploy ~ date", "economics", "ggplot2")
)

frame_of <- function(name, package) as.data.frame(getExportedValue(package, name))

# Each value is weighted by its row number, so that one total stands for a whole column.
describe_column <- function(x, name) {
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  score <- if (is.character(x)) nchar(x) else as.double(unclass(x))
  list(name = name, class = class(x)[1], levels = I(as.character(head(levels(x), 15))),
       n_levels = nlevels(x), missing = sum(is.na(x)),
       total = sum(score * seq_along(x), na.rm = TRUE))
}

describe_set <- function(name, package) {
  frame <- frame_of(name, package)
  frame <- frame[seq_len(min(ncol(frame), 30))]
  list(name = name, package = package, rows = nrow(frame),
       row_names = c(head(rownames(frame), 10), tail(rownames(frame), 2)),
       columns = unname(Map(describe_column, frame, names(frame))))
}

describe_fit <- function(fit) {
  model <- lm(as.formula(fit[1]), frame_of(fit[2], fit[3]))
  list(formula = fit[1], name = fit[2], package = fit[3], nobs = nobs(model),
       terms = names(coef(model)), estimates = unname(coef(model)))
}

Sys.setenv(TZ = "UTC")
described <- Map(describe_set, unlist(sets), rep(names(sets), lengths(sets)))
lines <- function(items) {
  paste(vapply(items, jsonlite::toJSON, "", auto_unbox = TRUE, digits = NA), collapse = ",\n")
}
writeLines(c('{"sets": [', lines(described), '], "fits": [', lines(lapply(fits, describe_fit)), "]}"),
           "expected.json")
