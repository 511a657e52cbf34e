# Writes values.json: each Python call below, with R's answer to it. Run in this folder:
#   Rscript values.R
source("calls.R")
suppressPackageStartupMessages(for (p in c("car", "lmtest", "sandwich", "parsnip", "yardstick")) {
  library(p, character.only = TRUE)
})
options(warn = -1)

# test_values.py defines the same names.
d <- transform(mtcars, a = factor(cyl), shift = factor(am, labels = c("auto", "stick")))
small <- lm(mpg ~ wt, d); middle <- lm(mpg ~ wt + hp, d); large <- lm(mpg ~ wt * a + hp, d)
weighted <- lm(mpg ~ wt + a, d, weights = carb); balanced <- lm(breaks ~ wool * tension, warpbreaks)
logit0 <- glm(am ~ wt, binomial, d); logit <- glm(am ~ wt + hp, binomial, d)
gamma0 <- glm(mpg ~ wt, Gamma, d); gamma <- glm(mpg ~ wt + a, Gamma, d)
quasi <- glm(carb ~ wt + a, quasipoisson, d); robust <- rlm(mpg ~ wt + hp, d)
new <- data.frame(wt = c(2, NA, 4), hp = c(100, 120, 250), mpg = c(25, 20, 15))

both("anova(small, middle, large)", anova(small, middle, large))
for (m in c("middle", "logit", "weighted")) {
  prints(sprintf("print(summary(influence_measures(%s)))", m), invisible(summary(influence.measures(get(m)))))
}
equals("coef(lm('mpg ~ wt', d, subset='-which.max(hp)'))", coef(lm(mpg ~ wt, d, subset = -which.max(hp))))
equals("coef(lm('mpg ~ I(wt - weighted.mean(wt, hp))', d))", coef(lm(mpg ~ I(wt - weighted.mean(wt, hp)), d)))
equals("coef(lm('mpg ~ g', d.assign(g=pd.cut(wt, [0, 3, 4, 6]))))", coef(lm(mpg ~ cut(wt, c(0, 3, 4, 6)), d)))
tabulates("cut(wt, 4, right=False).to_frame('g')", data.frame(g = cut(d$wt, 4, right = FALSE)))
equals("cut(x, [-1, 0, 1], labels=False)", cut(sin(1:30), c(-1, 0, 1), labels = FALSE))
days <- as.Date("2020-01-01") + 0:29
tabulates("pd.DataFrame({'g': cut(pd.date_range('2020', periods=30), ['2020-01-01', '2020-01-15', '2020-02-01'])})",
          data.frame(g = cut(days, as.Date(c("2020-01-01", "2020-01-15", "2020-02-01")))))
both("anova(large, small)", anova(large, small))
both("anova(small, small)", anova(small, small))
both("anova(small, large, test='Chisq')", anova(small, large, test = "Chisq"))
both("anova(logit0, logit)", anova(logit0, logit))
both("anova(gamma0, gamma)", anova(gamma0, gamma))
both("anova(gamma, test='Chisq')", anova(gamma, test = "Chisq"))
both("anova(quasi, test='F')", anova(quasi, test = "F"))
both("anova(large, type=3)", Anova(large, type = 3))
both("anova(weighted, type=3)", Anova(weighted, type = 3))
both("anova(logit, type=3)", Anova(logit, type = 3))
both("anova(gamma, type=2, test='F')", Anova(gamma, test.statistic = "F"))
both("anova(gamma, type=3, test='F')", Anova(gamma, type = 3, test.statistic = "F"))
tabulates("glance(anova(small, large))", glance(anova(small, large)))
both("drop1(large)", drop1(large))
both("drop1(large, '~ .', test='Chisq', k=3)", drop1(large, ~., test = "Chisq", k = 3))
both("drop1(quasi, test='F')", drop1(quasi, test = "F"))
both("add1(small, '~ . * hp + a', test='F')", add1(small, ~ . * hp + a, test = "F"))
both("add1(logit0, '~ . + hp + a', test='Chisq')", add1(logit0, ~ . + hp + a, test = "Chisq"))
both("add1(gamma, ['hp', 'qsec'], test='F')", add1(gamma, c("hp", "qsec"), test = "F"))
prints("print(step(lm('mpg ~ .', mtcars)))", step(lm(mpg ~ ., mtcars)))
prints("print(step(small, '~ wt * hp * qsec'))", step(small, ~ wt * hp * qsec))
prints("print(step(lm('mpg ~ 1', d), formula(large), 'forward'))",
       step(lm(mpg ~ 1, d), formula(large), direction = "forward"))
prints("print(step(large, {'lower': '~ hp', 'upper': '~ . + qsec'}, k=np.log(32)))",
       step(large, list(lower = ~hp, upper = ~ . + qsec), k = log(32)))
prints("print(step(gamma0, '~ . + a + hp + drat'))", step(gamma0, ~ . + a + hp + drat))
prints("print(update(large, 'log(.) ~ . - wt:a - 1', subset='hp > 90'))",
       update(large, log(.) ~ . - wt:a - 1, subset = hp > 90))

tabulates("tidy(summary(large))", tidy(summary(large)))
tabulates("glance(summary(large))", glance(summary(large)))
tabulates("AIC(small, large, gamma)", AIC(small, large, gamma))
tabulates("BIC(small, weighted)", BIC(small, weighted))
equals("[sigma(robust), sigma(gamma), logLik(robust), AIC(small, k=3)]",
       c(sigma(robust), sigma(gamma), logLik(robust), AIC(small, k = 3)))
equals("vif(middle)", vif(middle))
equals("vif(logit)", vif(logit))
tabulates("vif(weighted)", vif(weighted))
tabulates("vif(large)", vif(large))
equals("boxcox(large).y", boxcox(large, plotit = FALSE)$y)
equals("boxcox(small, [-1, -0.5, 0, 0.25, 1, 2], interp=True).y",
       boxcox(small, c(-1, -0.5, 0, 0.25, 1, 2), plotit = FALSE, interp = TRUE)$y)
for (type in paste0("HC", 0:3)) for (m in c("large", "weighted", "logit", "gamma")) {
  tabulates(sprintf("tidy(%s, conf_int=True, vcov='%s')", m, type),
            tidy(coeftest(get(m), vcovHC(get(m), type)), conf.int = TRUE))
}
equals("vcov(robust)", vcov(robust))
equals("dfbeta(weighted)", dfbeta(weighted))
equals("dfbeta(logit)", dfbeta(logit))
for (m in c("large", "logit")) {
  measures <- influence.measures(get(m))
  tabulates(sprintf("influence_measures(%s)", m),
            cbind(as.data.frame(measures$infmat), inf = apply(measures$is.inf, 1, any)))
}
for (type in c("deviance", "pearson", "working", "response")) {
  equals(sprintf("residuals(gamma, '%s')", type), residuals(gamma, type))
}
tabulates("confint(large, ['hp', 'wt'], 0.995)", confint(large, c("hp", "wt"), 0.995))
tabulates("confint_default(gamma, level=0.9)", confint.default(gamma, level = 0.9))
tabulates("tidy(logit0, True, 0.9, exponentiate=True)", tidy(logit0, TRUE, 0.9, exponentiate = TRUE))
tabulates("augment(middle, newdata=new, se_fit=True, interval='confidence', conf_level=0.8)",
          augment(middle, newdata = new, se_fit = TRUE, interval = "confidence", conf.level = 0.8))
tabulates("augment(weighted, data=d, interval='prediction')", augment(weighted, d, interval = "prediction"))
tabulates("augment(logit, type_predict='response', type_residuals='pearson')",
          augment(logit, type.predict = "response", type.residuals = "pearson"))
tabulates("augment(logit, newdata=new, se_fit=True)", augment(logit, newdata = new, se_fit = TRUE))
tabulates("predict(weighted, interval='prediction')", predict(weighted, interval = "prediction"))
tabulates("predict(weighted, d, 'prediction', weights='gear')",
          predict(weighted, d, interval = "prediction", weights = ~gear))
tabulates("tidy(lm('mpg ~ a', d, contrasts={'a': [[1, 0], [-1, 1], [0, -1]]}))",
          tidy(lm(mpg ~ a, d, contrasts = list(a = rbind(c(1, 0), c(-1, 1), c(0, -1))))))
tabulates("tidy(lm('mpg ~ a', d, contrasts={'a': pd.DataFrame({'trend': [-1, 0, 1]})}))",
          tidy(lm(mpg ~ a, d, contrasts = list(a = cbind(trend = c(-1, 0, 1))))))
tabulates("tidy(lm('d$mpg ~ log(d$wt) + d[, 4]'))", tidy(lm(d$mpg ~ log(d$wt) + d[, 4])))
tabulates("tidy(glm('carb ~ wt', poisson('identity'), d, start=[1, 1]))",
          tidy(glm(carb ~ wt, poisson("identity"), d, start = c(1, 1))))

mpg <- d$mpg; wt <- d$wt; x <- sin(1:30); y <- x + 2 * cos(7 * (1:30)); x8 <- x[1:8]; y8 <- y[1:8]
both("shapiro_test(mpg)", shapiro.test(mpg))
both("cor_test(mpg, wt)", cor.test(mpg, wt))
both("cor_test(x, y, 'greater', conf_level=0.9)", cor.test(x, y, "greater", conf.level = 0.9))
for (method in c("kendall", "spearman")) for (pair in c("mpg, wt", "x, y", "x8, y8")) {
  for (side in c("two.sided", "less")) {
    arguments <- sprintf("(%s, '%s', '%s')", pair, side, method)
    both(paste0("cor_test", arguments), eval(str2lang(paste0("cor.test", arguments))))
  }
}
both("bptest(large)", bptest(large))
both("bptest(middle, studentize=False)", bptest(middle, studentize = FALSE))
both("bgtest(large)", bgtest(large))
both("bgtest(middle, 3, 'F')", bgtest(middle, 3, type = "F"))
for (family in c("norm(%s, 1, 2", "t(%s, 7", "f(%s, 3, 12", "chisq(%s, 4")) {
  for (kind in c("d", "p", "q")) for (lower in if (kind == "d") "" else c("", ", lower.tail = FALSE")) {
    at <- if (kind == "q") "0, 1e-12, 0.025, 0.5, 0.9, 1" else "-1, 0, 0.3, 2, 30"
    call <- paste0(kind, family, lower, ")")
    python <- sub("lower.tail = FALSE", "lower_tail=False", sprintf(call, sprintf("[%s]", at)))
    equals(python, eval(str2lang(sprintf(call, sprintf("c(%s)", at)))))
  }
}

linear <- fit(linear_reg(), mpg ~ wt + hp, d); logistic <- fit(logistic_reg(), shift ~ wt, d)
prints("print(linear_reg())", linear_reg())
prints("print(linear)", linear)
prints("print(logistic)", logistic)
prints("print(Gamma('log'))", Gamma("log"))
for (type in c("numeric", "conf_int", "pred_int")) {
  tabulates(sprintf("predict(linear, new, '%s')", type), predict(linear, new, type))
}
for (type in c("class", "prob", "conf_int")) {
  tabulates(sprintf("predict(logistic, new, '%s')", type), predict(logistic, new, type))
}
tabulates("augment(linear, new_data=new)", augment(linear, new))
tabulates("augment(logistic, new_data=new)", augment(logistic, new))
for (metric in c("rmse", "rsq", "rsq_trad", "mae")) {
  f <- get(metric)
  tabulates(sprintf("%s(airquality, 'Ozone', 'Temp')", metric), f(airquality, Ozone, Temp))
  tabulates(sprintf("%s(airquality.groupby('Month'), 'Ozone', 'Temp')", metric),
            f(dplyr::group_by(airquality, Month), Ozone, Temp))
  equals(sprintf("%s(airquality, 'Ozone', 'Temp', na_rm=False)['.estimate']", metric),
         f(airquality, Ozone, Temp, na_rm = FALSE)$.estimate)
}
tabulates("tidy(lm('mpg ~ poly(wt, 2)', d, by='cyl'))",
          dplyr::group_modify(dplyr::group_by(d, cyl), ~ tidy(lm(mpg ~ poly(wt, 2), .x))))

mixed <- data.frame(text = c("a", "b,c", NA, "d"), flag = c(TRUE, NA, FALSE, TRUE), n = c(1L, 20L, 300L, 4L),
                    day = as.Date("2020-01-01") + c(0, 5, 9, 50), tiny = c(1e-8, 2e-7, 3e-9, 4e-9),
                    skewed = c(0.0123, 1.5, 23.456, 1234567.8), price = c(95000, 450625, 540000, 1520001))
for (name in c("mtcars", "iris", "airquality", "warpbreaks", "longley", "mixed")) {
  prints(sprintf("print(summary(%s))", name), summary(get(name)))
  prints(sprintf("glimpse(%s)", name), dplyr::glimpse(get(name)))
}
prints("print(summary(airquality['Ozone']))", summary(airquality$Ozone))
prints("print(summary(mixed['skewed']))", summary(mixed$skewed))
prints("print(summary(mixed['price']))", summary(mixed$price))
prints("print(summary(iris['Species']))", summary(iris$Species))
prints("print(summary(factor(mtcars['hp']).to_frame()))", summary(data.frame(hp = factor(mtcars$hp))))
kable_text <- function(...) cat(knitr::kable(...), sep = "\n")
prints("print(kable(tidy(large), digits=3))", kable_text(tidy(large), digits = 3))
prints("print(kable(mtcars.head(3)))", kable_text(head(mtcars, 3)))
for (name in sub(".csv", "", dir("../../broomish/datasets", "csv$"), fixed = TRUE)) {
  set <- getExportedValue("datasets", name)
  equals(sprintf("data('%s').select_dtypes('number').sum()", name), colSums(Filter(is.numeric, set), TRUE))
}

# What plot() sends to the graphics device: its points, its smooth, its Q-Q line and its labels.
drawn <- new.env()
invisible(capture.output(suppressMessages({
  trace(graphics::plot.xy, quote(drawn$xy <- c(drawn$xy, list(list(xy = xy, type = type)))), print = FALSE)
  trace("text", where = asNamespace("stats"), quote(drawn$labels <- c(drawn$labels, list(...))), print = FALSE)
})))
pdf(NULL)
panels <- list()
for (m in c("middle", "weighted", "logit", "gamma", "balanced")) for (which in 1:6) {
  drawn$xy <- drawn$labels <- NULL
  plot(get(m), which)
  of_type <- function(types) Filter(function(call) call$type %in% types, drawn$xy)
  points <- of_type(c("p", "h"))[[1]]$xy
  smooth <- if (which %in% c(1, 3, 5) || (which == 6 && m != "balanced")) of_type("l")[[1]]$xy
  panels[[length(panels) + 1]] <- list(
    model = m, which = which, x = unname(points$x), y = unname(points$y), smooth = smooth[c("x", "y")],
    labels = Find(function(labels) length(labels) == 3 && is.character(labels), rev(drawn$labels))
  )
}

write_lines_json(list(calls = calls, panels = panels), "values.json")
