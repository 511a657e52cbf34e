# The d, p and q functions: worked examples, far tails and the edges of the parameters.
source("calls.R")

# These calls are the same in both languages but for spelling. Tiny values count in full.
same <- function(...) {
  for (r in c(...)) {
    python <- gsub("c\\(([^()]*)\\)", "[\\1]", gsub("(lower|log)\\.", "\\1_", r))
    python <- gsub("Inf", "np.inf", gsub("FALSE", "False", gsub("TRUE", "True", python)))
    equals(python, suppressWarnings(eval(str2lang(r))), floor = 1e-300)
  }
}

example("the help pages")
equals("dbinom(range(46, 55), 100, 0.5).sum()", sum(dbinom(46:54, 100, 0.5)))
equals("dbinom(range(0, 2001, 20), 2000, np.pi / 10, log=True)", dbinom(seq(0, 2000, 20), 2000, pi / 10, log = TRUE))
equals("-np.log(dpois(range(1, 8), lambda_=1))", -log(dpois(1:7, lambda = 1)))
equals("ppois(10 * np.arange(15, 26), 100, lower=False)", ppois(10 * (15:25), 100, lower = FALSE), floor = 1e-300)
same(
  "dexp(1)", "dlnorm(1)", "dgamma(c(1, 2, 3, 4), shape = 1)", "pgamma(qgamma(c(0.1, 0.5), 2), 2)",
  "dbeta(c(0, 0.5, 1), 1, 1)", "dbeta(c(0, 0.5, 1), 1, 0)", "punif(c(0.2, 0.7))", "dunif(c(-1, 0, 1))",
  "qlogis(0.3, 1, 2)", "dgamma(2, 3, scale = 4)", "qgamma(0.2, 3, rate = 4)", "pt(c(1, 2, 5), df = 1)",
  "qt(0.975, df = c(1, 2, 10, 1000))", "dchisq(1, df = c(1, 2, 3))", "pchisq(1, df = 3, ncp = c(0, 1, 4))",
  "pt(1, df = 3, ncp = 1)", "df(2, 3, 10, ncp = 4)", "dbeta(c(0, 0.3), 1, 3, 4)", "pchisq(c(0, 1), 0, ncp = 2)",
  "pt(2, Inf, ncp = 1)", "dt(2, Inf, ncp = 1)"
)

example("far tails")
for (given in c("norm(%s", "logis(%s", "lnorm(%s", "exp(%s, 2", "gamma(%s, 30", "chisq(%s, 3", "t(%s, 700", "f(%s, 50, 900", "pois(%s, 2")) {
  # R's qt stops early at -800: its own pt takes that quantile to only -799.9997.
  far <- if (startsWith(given, "t(")) "-50" else "c(-50, -800)"
  same(
    paste0("d", sprintf(given, "c(50, 1e5)"), ", log = TRUE)"),
    paste0("p", sprintf(given, "c(50, 1e5)"), ", lower.tail = FALSE, log.p = TRUE)"),
    paste0("q", sprintf(given, far), ", lower.tail = FALSE, log.p = TRUE)")
  )
}
same(
  "pbeta(1e-5, 2000, 3000, log.p = TRUE)", "qbeta(-800, 2000, 3000, log.p = TRUE)", "pt(-1e200, 1)",
  "pt(78.11495490272827, 700, lower.tail = FALSE, log.p = TRUE)",
  "pbinom(c(0, 50), 1e6, 0.01, log.p = TRUE)", "qbinom(c(-800, -1e-100), 1e6, 0.01, log.p = TRUE)",
  "pgamma(1e-200, 30, log.p = TRUE)", "pnorm(10, log.p = TRUE)", "dpois(1e12, 1e12)", "dbinom(5e11, 1e12, 0.5)"
)

example("edges")
same(
  "pnorm(c(0, 1, 2), 1, 0)", "dnorm(c(0, 1), 1, 0)", "qnorm(c(0, 0.3, 1, 2), 1, 0)", "dnorm(0, 0, -1)",
  "dbinom(c(-1, 0, 1.5, 5, 6), 5, 1)", "qbinom(c(0, 0.5, 1), 5, 0)", "qbinom(c(0, 0.5, 1), 5, 1)",
  "pbinom(c(-1, 2.9999999, 5), 5, 0.5)", "dbinom(1, 2.5, 0.5)", "qpois(c(0, 0.5, 1), 0)", "qpois(c(0, 1), 2)",
  "dgamma(0, c(0, 0.5, 1, 2))", "pgamma(c(0, 1), 0)", "punif(c(0, 1), 1, 1)", "qunif(0.5, 1, 1)",
  "df(0, c(1, 2, 3), 5)", "pf(2, 3, Inf)", "qf(0.9, Inf, 4)", "df(2, 3, Inf)", "qt(c(0, 0.1, 1), Inf)",
  "qbinom(c(0.03125, 0.1875, 0.5, 0.8125), 5, 0.5)", "qbinom(c(0.1875, 0.5), 5, 0.5, lower.tail = FALSE)"
)

write_examples("distributions")
