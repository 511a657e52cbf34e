# Writes aov.json. Run in tests/reference: Rscript examples/aov.R
source("calls.R")
options(warn = -1)
fitted_as <- function(formula, data, more = "", more_r = more) {
  given(sprintf("a = aov('%s', %s%s)", formula, data, more),
        eval(str2lang(sprintf("a <- aov(%s, %s%s)", formula, data, more_r)), globalenv()))
  prints("print(a)", a)
  prints("print(summary(a))", summary(a))
  tabulates("tidy(a)", tidy(a))
}
# R's studentized range is good to about 1e-8, and its quantiles to about 1e-7.
tukey <- function(python, x) both(python, x, tolerance = 1e-6, floor = 1e-6)

example("blocks and factorials")
# Sums such as 343.295 lie exactly between two printed values, so that rounding noise would choose.
untied <- 1 + 1e-10
shared("npk", transform(npk, yield = yield * untied))
fitted_as("yield ~ block + N * P * K", "npk")
equals("coef(a)", coef(a))
tabulates("glance(a)", glance(a))
tabulates("tidy(a, intercept=True)", tidy(a, intercept = TRUE))
prints("print(summary(a, intercept=True))", summary(a, intercept = TRUE))
prints("print(summary(update(a, '. ~ . - block')))", summary(update(a, . ~ . - block)))
both("anova(a)", anova(a))
fitted_as("yield ~ block + N * P + K", "npk")
fitted_as("yield ~ N * P * K + Error(block)", "npk")
equals("coef(a)", unlist(coef(a)))
prints("print(summary(update(a, '. ~ . - N:P:K')))", summary(aov(yield ~ (N + P + K)^2 + Error(block), npk)))
fitted_as("yield ~ N * P + Error(block/(N * P))", "npk")
fitted_as("yield ~ Error(block)", "npk")

example("split plots")
shared("oats", transform(oats, Y = Y * untied))
fitted_as("Y ~ N * V + Error(B/V)", "oats")
shared("oats", oats[-c(1, 7), ])
fitted_as("Y ~ N * V + Error(B/V)", "oats")

example("Tukey's differences")
shared("warpbreaks", warpbreaks)
fitted_as("breaks ~ wool + tension", "warpbreaks")
tukey("TukeyHSD(a, 'tension', ordered=True)", TukeyHSD(a, "tension", ordered = TRUE))
tukey("TukeyHSD(a, conf_level=0.9)", TukeyHSD(a, conf.level = 0.9))
fitted_as("breaks ~ wool * tension", "warpbreaks")
tabulates("tidy(TukeyHSD(a))", tidy(TukeyHSD(a)), tolerance = 1e-6, floor = 1e-6)

example("the studentized range")
equals("ptukey(np.arange(11), nm=2, df=5)", ptukey(0:10, nm = 2, df = 5), floor = 1e-8)
equals("ptukey(3.5, [3, 6, 20], [10, 101, np.inf], lower_tail=False, log_p=True)", ptukey(3.5, c(3, 6, 20), c(10, 101, Inf), lower.tail = FALSE, log.p = TRUE), tolerance = 1e-6)
equals("qtukey(0.95, nm=2, df=np.arange(5, 12))", qtukey(0.95, nm = 2, df = 5:11), tolerance = 1e-6)
equals("qtukey([0, 0.1, 1], 4, 30, lower=False)", qtukey(c(0, 0.1, 1), 4, 30, lower = FALSE), tolerance = 1e-6)

example("small and unbalanced")
shared("d", transform(mtcars, cyl = factor(cyl), gear = factor(gear), mpg = replace(mpg, 3, NA)))
for (f in c("mpg ~ cyl * gear + wt", "mpg ~ 1", "mpg ~ cyl - 1", "mpg ~ wt")) fitted_as(f, "d")
fitted_as("mpg ~ cyl", "d", ", weights='carb'", ", weights = carb")
fitted_as("mpg ~ cyl * gear", "d")
tabulates("tidy(TukeyHSD(a))", tidy(TukeyHSD(a)), tolerance = 1e-6, floor = 1e-6)
shared("d", d[c(1, 5, 8), ])
fitted_as("mpg ~ cyl", "d")

write_examples("aov")
