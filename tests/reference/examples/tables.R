# Writes tables.json. Run in tests/reference: Rscript examples/tables.R
# modelsummary shows F only where lmtest and sandwich are installed.
source("calls.R")
library(modelsummary)

example("models side by side")
shared("d", transform(mtcars, cyl = factor(cyl)))
given("a = lm('mpg ~ wt + cyl', d)", a <- lm(mpg ~ wt + cyl, d))
given("g = glm('am ~ wt', 'binomial', d)", g <- glm(am ~ wt, binomial, d))
cells <- function(python, ...) {
  theirs <- modelsummary(..., output = "data.frame")
  tabulates(sprintf("modelsummary(%s).table[['(1)']]", python), theirs[theirs$term != "RMSE", "(1)", drop = FALSE])
}
cells("a, stars=True", a, stars = TRUE)
cells("a, statistic=['conf.int', 'p.value'], conf_level=0.9", a, statistic = c("conf.int", "p.value"), conf_level = 0.9)
cells("g, exponentiate=True, gof_map=['nobs']", g, exponentiate = TRUE, gof_map = "nobs")

write_examples("tables")
