# Writes curves.json. Run in tests/reference: Rscript examples/curves.R
source("calls.R")
options(warn = -1)
tight <- nls.control(tol = 1e-8, nDcentral = TRUE)
# The count of iterations and the last offset belong to R's own search, so printouts stop there.
curve_prints <- function(python, x) {
  text <- sub("(?s)(Number of iter|Algorithm ).*", "", printed(x), perl = TRUE)
  record(sprintf("print(str(%s).partition('Number of iter')[0], end='')", python), list(print = text))
}
fitted_as <- function(python, fit, profiled = TRUE) {
  given(paste("m =", python), m <<- fit)
  curve_prints("m", m)
  curve_prints("summary(m)", summary(m))
  tabulates("tidy(m)", tidy(m), tolerance = 1e-4)
  tabulates("glance(m).drop(columns='finTol')", glance(m)[-3], tolerance = 1e-6)
  if (profiled) equals("confint(m)", suppressMessages(confint(update(m, control = list()))), tolerance = 1e-4)
}

example("Michaelis and Menten's curve")
shared("P", transform(Puromycin, w = rep(1:2, length = 23)))
fitted_as("nls('rate ~ Vm * conc/(K + conc)', P, {'Vm': 200, 'K': 0.1})",
          nls(rate ~ Vm * conc/(K + conc), P, list(Vm = 200, K = 0.1), control = tight))
tabulates("augment(m)", augment(m), tolerance = 1e-5, floor = 1e-5)
tabulates("augment(m, newdata=P.head(3))", augment(m, newdata = head(P, 3)), tolerance = 1e-6)
equals("residuals(m, 'pearson')", residuals(m, "pearson"), tolerance = 1e-5, floor = 1e-6)
equals("confint(m, 'K', 0.9)", confint(update(m, control = list()), "K", 0.9), tolerance = 1e-4)
equals("coef(update(m, 'log(.) ~ log(.)'))", coef(update(m, log(.) ~ log(.))), tolerance = 1e-6)
given("one = m", one <- m)
fitted_as("nls('rate ~ Vm[state] * conc/(K + conc)', P, {'Vm': [200, 150], 'K': 0.1})",
          nls(rate ~ Vm[state] * conc/(K + conc), P, list(Vm = c(200, 150), K = 0.1), control = tight), FALSE)
equals("predict(m, {'conc': [0.5], 'state': ['untreated']})",
       predict(m, data.frame(conc = 0.5, state = factor("untreated", levels(P$state)))), tolerance = 1e-6)
given("both = nls('rate ~ Vm[state] * conc/(K[state] + conc)', P, {'Vm': [200, 150], 'K': [0.1, 0.1]})",
      both <- nls(rate ~ Vm[state] * conc/(K[state] + conc), P, list(Vm = c(200, 150), K = c(0.1, 0.1))))
prints("print(anova(one, m, both))", anova(one, m, both))
prints("print(anova(both, one, m, m))", anova(both, one, m, m))
fitted_as("nls('rate ~ SSmicmen(conc, Vm, K)', P, subset='state == \"treated\"', weights='w')",
          nls(rate ~ SSmicmen(conc, Vm, K), P, subset = state == "treated", weights = w, control = tight), FALSE)
fitted_as("nls('rate ~ Vm * conc/(K + conc)', P, {'Vm': 200, 'K': 0.1}, algorithm='port', lower=[0, 0.08])",
          nls(rate ~ Vm * conc/(K + conc), P, list(Vm = 200, K = 0.1), algorithm = "port", lower = c(0, 0.08)))

example("self-starting curves")
shared("D", data.frame(subset(DNase, Run == 1))[-1])
fitted_as("nls('density ~ SSlogis(log(conc), Asym, xmid, scal)', D)",
          nls(density ~ SSlogis(log(conc), Asym, xmid, scal), D, control = tight))
fitted_as("nls('density ~ SSfpl(log(conc), A, B, xmid, scal)', D)",
          nls(density ~ SSfpl(log(conc), A, B, xmid, scal), D, control = tight), FALSE)
fitted_as("nls('density ~ SSgompertz(log(conc), Asym, b2, b3)', D)",
          nls(density ~ SSgompertz(log(conc), Asym, b2, b3), D, control = tight), FALSE)
fitted_as("nls('density ~ SSasymp(conc, Asym, R0, lrc)', D)",
          nls(density ~ SSasymp(conc, Asym, R0, lrc), D, c(Asym = 2, R0 = 0, lrc = -1), tight), FALSE)
shared("BOD", BOD)
fitted_as("nls('demand ~ SSasympOrig(Time, A, lrc)', BOD)",
          nls(demand ~ SSasympOrig(Time, A, lrc), BOD, c(A = 20, lrc = -1), tight), FALSE)

example("local regression")
shared("cars", cars)
shared("air", airquality)
smoothed <- function(python, fit, new, new_r, se = TRUE) {
  given(paste("m =", python), m <<- fit)
  prints("print(summary(m))", summary(m))
  equals("fitted(m)", fitted(m))
  p <- predict(m, new_r, se = se)
  equals(sprintf("predict(m, %s, se=%s)", new, if (se) "True" else "False"), if (se) cbind(p$fit, p$se.fit) else p,
         tolerance = 1e-7) # R rounds a robust weight of nearly 1 up to 1
}
of_cars <- function(...) smoothed(..., "{'speed': [3, 10.5, 25, np.nan]}", data.frame(speed = c(3, 10.5, 25, NA)))
of_air <- function(...) smoothed(..., new = "{'Wind': [8, 12, 30], 'Temp': [80, 65, 70]}",
                                 new_r = data.frame(Wind = c(8, 12, 30), Temp = c(80, 65, 70)))
of_cars("loess('dist ~ speed', cars)", loess(dist ~ speed, cars))
prints("print(m)", m)
tabulates("augment(m, se_fit=True)", augment(m, se_fit = TRUE))
tabulates("augment(m, newdata=cars.head(3))", augment(m, newdata = head(cars, 3)))
prints("print(anova(update(m, span=0.5, degree=1), m))", anova(update(m, span = 0.5, degree = 1), m))
of_cars("loess('dist ~ speed', cars, enp_target=4, trace_hat='approximate')",
        loess(dist ~ speed, cars, enp.target = 4, trace.hat = "approximate"))
of_cars("loess('dist ~ speed', cars, degree=1, family='symmetric', iterations=2)",
        loess(dist ~ speed, cars, degree = 1, family = "symmetric", iterations = 2))
smoothed("loess('dist ~ speed', cars, control=loess_control(surface='direct'))",
         loess(dist ~ speed, cars, control = loess.control(surface = "direct")),
         "{'speed': [3, 30]}", data.frame(speed = c(3, 30)))
of_air("loess('Ozone ~ Wind * Temp', air, weights='Day', family='symmetric')",
       loess(Ozone ~ Wind * Temp, air, weights = Day, family = "symmetric"))
of_air("loess('Ozone ~ Wind + Temp', air, parametric='Wind', drop_square='Wind', normalize=False)",
       loess(Ozone ~ Wind + Temp, air, parametric = "Wind", drop.square = "Wind", normalize = FALSE))
tabulates("lowess(cars)", as.data.frame(lowess(cars)), tolerance = 1e-6)
tabulates("lowess(cars.speed, cars.dist, 0.2, 1, 2)", as.data.frame(lowess(cars$speed, cars$dist, 0.2, 1, 2)), tolerance = 1e-6)
tabulates("lowess(cars.dist)", as.data.frame(lowess(cars$dist)), tolerance = 1e-6)
tabulates("lowess([*range(1, 20), 50], iter=9)", as.data.frame(lowess(c(1:19, 50), iter = 9)), tolerance = 1e-6)

example("lowess beside a far point, where its lines turn into means")
for (far in c(150, 200)) {
  shared("d", data.frame(x = c(0:19 / 19, far), y = c(0:19 / 19, 5)))
  equals("lowess(d, f=0.9, iter=0, delta=0)['y']", lowess(d, f = 0.9, iter = 0, delta = 0)$y, floor = 1e-8)
}
write_examples("curves")
