# Writes plots.json. Run in tests/reference: Rscript examples/plots.R
source("calls.R")
source("drawn.R")
suppressMessages(for (p in c("car", "emmeans", "lme4")) library(p, character.only = TRUE))
options(warn = -1)
draws <- function(python, plotting) given(sprintf("p = drawn(%s)", python), p <<- drawn(plotting))
cars <- transform(mtcars, cyl = factor(cyl), gear = factor(gear))

example("lines")
shared("d", cars)
for (formula in c("mpg ~ wt", "mpg ~ wt - 1", "mpg ~ wt + hp")) {
  draws(sprintf("abline(lm('%s', d), ax=plot('mpg ~ wt', d))", formula), {
    plot(mpg ~ wt, d)
    abline(lm(formula, d))
  })
  equals("p.slopes", p$slopes, floor = 1e-10)
}
equals("p.points[0]", p$points[[1]])
equals("np.sort(np.unique([line[:, 1] for line in drawn(plot(d.cyl[d.cyl == '4'], d.mpg[d.cyl == '4'])).lines[:5]]))",
       boxplot.stats(d$mpg[d$cyl == 4])$stats)

example("normal quantile plots")
shared("d", transform(cars, mpg = replace(mpg, 3, NA)))
tabulates("qqnorm(d.mpg, plot_it=False)", as.data.frame(qqnorm(d$mpg, plot.it = FALSE)))
tabulates("qqnorm(d.wt[:9], plot_it=False, datax=True)", as.data.frame(qqnorm(d$wt[1:9], plot.it = FALSE, datax = TRUE)))
draws("qqline(d.mpg, ax=qqnorm(d.mpg))", {qqnorm(d$mpg); qqline(d$mpg)})
equals("p.slopes", p$slopes)
draws("qqline(d.mpg, True, lambda p: qt(p, 3), [0.1, 0.6], ax=qqnorm(d.mpg, datax=True))", {
  qqnorm(d$mpg, datax = TRUE)
  qqline(d$mpg, TRUE, function(p) qt(p, 3), c(0.1, 0.6))
})
equals("p.slopes", p$slopes)
draws("halfnorm(d.wt - 3)", faraway::halfnorm(d$wt - 3, nlab = 1))
equals("p.points[0][:-1]", p$points[[1]])

example("car's quantile plots")
shared("d", cars)
given("m = lm('mpg ~ wt + hp', d)", m <- lm(mpg ~ wt + hp, d))
quantiles <- function(python, plotting, tolerance = 1e-8) {
  given("set_seed(1)", set.seed(1))
  draws(python, plotting)
  equals("p.points[0]", p$points[[1]])
  equals("p.slopes", p$slopes, tolerance = tolerance, floor = tolerance)
  equals("p.bands[0]", p$bands[[1]], tolerance = tolerance, floor = tolerance)
}
quantiles("qqPlot(d.mpg)", qqPlot(d$mpg))
quantiles("qqPlot('~ mpg', 'chisq', data=d, df=4, envelope=0.8)", qqPlot(d$mpg, "chisq", df = 4, envelope = 0.8))
quantiles("qqPlot('mpg ~ cyl', data=d)", qqPlot(d$mpg[d$cyl == 4]))
quantiles("qqPlot(m, line='quartiles')", qqPlot(m, line = "quartiles"))
# R's robust line stops once it changes by under 1e-4.
quantiles("qqPlot(m)", qqPlot(m), 5e-4)
quantiles("qqPlot(m, simulate=False)", qqPlot(m, simulate = FALSE), 5e-4)
prints("print(*sorted(drawn(qqPlot(m)).labels))", {pdf(NULL); cat(names(qqPlot(m)))})

example("cells and terms")
shared("d", cars)
draws("interaction_plot(d.cyl, d.gear, d.mpg, np.median)", interaction.plot(d$cyl, d$gear, d$mpg, median))
equals("np.vstack(p.lines)", do.call(rbind, p$lines))
for (fit in c("lm('mpg ~ log(wt) + cyl + poly(hp, 2)', data=d)", "glm('carb ~ log(wt) + cyl + poly(hp, 2)', 'poisson', d)")) {
  given(paste("m =", fit), m <- eval(str2lang(sub("'([^']*)'", "\\1", fit))))
  for (name in c("wt", "cyl", "hp")) {
    tabulates(sprintf("termplot(m, se=True, plot=False)['%s']", name), termplot(m, se = TRUE, plot = FALSE)[[name]])
  }
  draws("termplot(m, terms=1, partial_resid=True)", termplot(m, terms = 1, partial.resid = TRUE))
  equals("p.points[0]", p$points[[1]])
}

example("intervals and effects")
shared("d", cars)
given("a = aov('mpg ~ cyl', d)", a <- aov(mpg ~ cyl, d))
equals("np.array(drawn(plot(TukeyHSD(a))).segments[0])[:, :, 0]", TukeyHSD(a)$cyl[, 2:3], tolerance = 1e-6)
limits <- function(means, ...) as.matrix(rev(rev(confint(means, ...))[1:2]))
given("g = glm('carb ~ cyl + gear + wt + hp', 'poisson', d)", g <- glm(carb ~ cyl + gear + wt + hp, poisson, d))
means <- emmeans(g, "cyl", type = "response")
equals("np.array(drawn(plot(emmeans(g, 'cyl', type='response'), level=0.9)).segments[0])[:, :, 0]", limits(means, level = 0.9))
equals("np.array(drawn(plot_fit(g, x='cyl')).segments[0])[:, :, 1]", limits(means))
equals("drawn(plot_fit(g, x='cyl')).lines[0][:, 1]", summary(means)$rate)
along <- list(wt = seq(min(d$wt), max(d$wt), length.out = 200))
equals("drawn(plot_fit(g, x='wt', by=[])).bands[0]", sort(limits(emmeans(g, "wt", at = along, type = "response"))))
given("r = lmer('mpg ~ wt + (1 | cyl)', d)", r <- lmer(mpg ~ wt + (1 | cyl), d))
equals("drawn(plot_fit(r)).bands[0]", sort(limits(emmeans(r, "wt", at = along))), tolerance = 1e-5)
write_examples("plots")
