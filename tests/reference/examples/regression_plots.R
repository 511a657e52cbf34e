# Writes regression_plots.json. Run in tests/reference: Rscript examples/regression_plots.R
source("calls.R")
library(car)
pdf(NULL)
points <- function(call) sprintf("%s.axes[0].collections[0].get_offsets().data", call)
common <- function() {
  equals("influencePlot(m).table.to_numpy()", as.matrix(influencePlot(m)))
  equals("confidenceEllipse(m, draw=False)", confidenceEllipse(m, draw = FALSE))
  equals(points("crPlot(m, 'wt')"), cbind(cars$wt, residuals(m, "partial")[, "wt"]))
}

example("weighted least squares")
shared("cars", mtcars)
given("m = lm('mpg ~ wt + hp', cars, weights='gear')", m <- lm(mpg ~ wt + hp, cars, weights = gear))
common()
equals(points("avPlot(m, 'wt')"), avPlot(m, "wt"))
# With weights, the reference is the weighted refit, from which car's tests depart.
added <- function(z) coef(summary(lm(mpg ~ wt + hp + z, cbind(cars, z), weights = gear)))["z", 3]
equals("residualPlots(m).table['Test stat']", sapply(list(cars$wt^2, cars$hp^2, fitted(m)^2), added))

example("least squares")
shared("cars", mtcars)
given("m = lm('mpg ~ wt + hp', cars)", m <- lm(mpg ~ wt + hp, cars))
equals("residualPlots(m).table.to_numpy()", residualPlots(m))

example("two outcomes")
shared("cars", mtcars)
given("m = glm('vs ~ wt + hp', family='binomial', data=cars)", m <- glm(vs ~ wt + hp, binomial, cars))
common()

example("counts")
shared("cars", mtcars)
given("m = glm('carb ~ wt + hp', family='poisson', data=cars)", m <- glm(carb ~ wt + hp, poisson, cars))
common()

write_examples("regression_plots")
