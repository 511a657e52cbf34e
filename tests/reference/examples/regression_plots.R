# Writes regression_plots.json. Run in tests/reference: Rscript examples/regression_plots.R
source("calls.R")
source("drawn.R")
library(car)
pdf(NULL)
draws <- function(python, plotting) given(sprintf("p = drawn(%s)", python), p <<- drawn(plotting))
near <- function(python, x) equals(python, x, tolerance = 1e-6, floor = 1e-6) # a glm's refits stop early
common <- function(python, r) {
  example(python)
  shared("d", transform(mtcars, g = factor(cyl), qsec = replace(qsec, 2, NA)))
  given(paste("m =", python), m <<- r)
  prints("influencePlot(m)", influencePlot(m))
  tabulates("confidenceEllipse(m, draw=False)", confidenceEllipse(m, draw = FALSE))
  tabulates("confidenceEllipse(m, [3, 1], 'HC3', levels=0.5, Scheffe=True, draw=False)",
            confidenceEllipse(m, which.coef = c(3, 1), vcov. = sandwich::vcovHC(m), levels = 0.5, Scheffe = TRUE, draw = FALSE))
  draws("crPlot(m, 'wt')", crPlot(m, "wt", smooth = FALSE))
  equals("p.points[0]", p$points[[1]])
  near("np.polyfit(*p.lines[0].T, 1)[::-1]", p$slopes)
  draws("avPlots(m, '~ wt')", avPlot(m, "wt"))
  near("p.points[0]", p$points[[1]])
  near("p.slopes", p$slopes)
  draws("residualPlots(m, tests=False)", residualPlots(m, tests = FALSE))
  equals("p.points[0]", p$points[[1]])
}

common("lm('mpg ~ wt + qsec + g + poly(hp, 2)', d)", lm(mpg ~ wt + qsec + g + poly(hp, 2), d))
prints("residualPlots(m)", residualPlots(m))
prints("residualPlots(m, '~ . - g', fitted=False)", residualPlots(m, ~ . - g, fitted = FALSE))
equals("p.lines[0]", p$lines[[1]])
prints("print(*sorted(drawn(avPlot(m, 'wt')).labels))",
       cat(sort(names(which(with(as.data.frame(avPlot(m, "wt")), rank(-abs(wt)) <= 2 | rank(-abs(resid(m))) <= 2))))))

common("lm('mpg ~ wt + hp', d, weights='gear')", lm(mpg ~ wt + hp, d, weights = gear))
# With weights, car's tests are those of no refit. The reference is the weighted one.
added <- function(z) coef(summary(lm(mpg ~ wt + hp + z, cbind(d, z), weights = gear)))["z", 3]
equals("residualPlots(m, plot=False)['Test stat']", sapply(list(d$wt^2, d$hp^2, fitted(m)^2), added))

common("glm('vs ~ wt + mpg', 'binomial', d)", glm(vs ~ wt + mpg, binomial, d))
prints("residualPlots(m)", residualPlots(m))
common("glm('carb ~ wt + hp + g', 'poisson', d)", glm(carb ~ wt + hp + g, poisson, d))
prints("residualPlots(m)", residualPlots(m))
write_examples("regression_plots")
