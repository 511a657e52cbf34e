source("calls.R")

example("prop_test")
both("prop_test(42, 100)", prop.test(42, 100))
both("prop_test(42, 100, correct=False)", prop.test(42, 100, correct = FALSE))
both("prop_test(5, 10)", prop.test(5, 10))
both("prop_test(0, 10, 0.2, 'less', 0.9)", prop.test(0, 10, 0.2, "less", 0.9))
given("smokers, patients = [83, 90, 129, 70], [86, 93, 136, 82]", {smokers <- c(83, 90, 129, 70); patients <- c(86, 93, 136, 82)})
both("prop_test(smokers, patients)", prop.test(smokers, patients))
both("prop_test([15, 25], [50, 50])", prop.test(c(15, 25), c(50, 50)))
both("prop_test([15, 25], [50, 50], [0.4, 0.45])", prop.test(c(15, 25), c(50, 50), c(0.4, 0.45)))
shared("d", mtcars[c("am", "vs")]); am <- d$am; vs <- d$vs
both("prop_test(pd.crosstab(d.am, d.vs), alternative='greater')", prop.test(table(am, vs), alternative = "greater"))
both("prop_test(d.am.value_counts())", prop.test(table(am)))

example("binom_test")
both("binom_test([682, 243], p=3 / 4)", binom.test(c(682, 243), p = 3 / 4))
both("binom_test(682, 925, p=3 / 4)", binom.test(682, 925, p = 3 / 4))
both("binom_test(0, 12, 0.1, 'less', 0.8)", binom.test(0, 12, 0.1, "less", 0.8))
both("binom_test(12, 12, alternative='greater')", binom.test(12, 12, alternative = "greater"))

example("chisq_test")
given(
  "M = pd.DataFrame([[762, 327, 468], [484, 239, 477]], pd.Index(['F', 'M'], name='gender'), pd.Index(['Democrat', 'Independent', 'Republican'], name='party'))",
  M <- as.table(matrix(c(762, 484, 327, 239, 468, 477), 2, dimnames = list(gender = c("F", "M"), party = c("Democrat", "Independent", "Republican"))))
)
both("chisq_test(M)", chisq.test(M))
for (part in c("observed", "expected", "residuals", "stdres")) equals(sprintf("chisq_test(M).%s", part), chisq.test(M)[[part]])
tabulates("augment(chisq_test(M))", augment(chisq.test(M)))
tabulates("glance(chisq_test(M))", glance(chisq.test(M)))
given("x = [[12, 7], [5, 7]]", x <- matrix(c(12, 5, 7, 7), 2))
both("chisq_test(x)", chisq.test(x))
both("chisq_test(x, correct=False)", chisq.test(x, correct = FALSE))
tabulates("augment(chisq_test(x))", augment(chisq.test(x)))
given("x = {'A': 20, 'B': 15, 'C': 25}", x <- c(A = 20, B = 15, C = 25))
both("chisq_test(x)", chisq.test(x))
tabulates("augment(chisq_test(x))", augment(chisq.test(x)))
given("x = [89, 37, 30, 28, 2]", x <- c(89, 37, 30, 28, 2))
both("chisq_test(x, p=[40, 20, 20, 15, 5], rescale_p=True)", chisq.test(x, p = c(40, 20, 20, 15, 5), rescale.p = TRUE))
both("chisq_test(x, p=[0.4, 0.2, 0.2, 0.19, 0.01])", chisq.test(x, p = c(0.4, 0.2, 0.2, 0.19, 0.01)))
shared("d", mtcars[c("am", "cyl")])
given("am, cyl = d.am, d.cyl", {am <- d$am; cyl <- d$cyl})
both("chisq_test(cyl.value_counts())", chisq.test(table(cyl)))
both("chisq_test(am, cyl)", chisq.test(am, cyl))
tabulates("augment(chisq_test(am, cyl))", augment(chisq.test(am, cyl)))
tabulates("augment(chisq_test(pd.crosstab(am, cyl)))", augment(chisq.test(table(am, cyl))))

# No random table is as extreme as these, so the p-value does not depend on the generator.
example("simulated p-values")
given("x = [90, 3, 2]", x <- c(90, 3, 2))
both("chisq_test(x, simulate_p_value=True, seed=1)", chisq.test(x, simulate.p.value = TRUE))
given("x = [[90, 3, 2], [1, 40, 50]]", x <- rbind(c(90, 3, 2), c(1, 40, 50)))
both("chisq_test(x, simulate_p_value=True, B=10000, seed=1)", chisq.test(x, simulate.p.value = TRUE, B = 10000))
both("fisher_test(x, simulate_p_value=True, B=1e5, seed=1)", fisher.test(x, simulate.p.value = TRUE, B = 1e5))

example("fisher_test")
# R's odds ratio and its limits come from a root finder that is good to about 1e-4, in the ratio or
# its inverse. So they are compared as chances, r / (1 + r). tests/htests holds ours to SciPy's.
given("chances = lambda t: 1 - 1 / (1 + np.array([t.estimate, *(t.conf_int or ())]))", NULL)
two_by_two <- function(python, x) {
  equals(sprintf("%s.p_value", python), x$p.value)
  equals(sprintf("chances(%s)", python), 1 - 1 / (1 + c(x$estimate, x$conf.int)), floor = 1e-4)
}
given("TeaTasting = [[3, 1], [1, 3]]", TeaTasting <- matrix(c(3, 1, 1, 3), 2))
two_by_two("fisher_test(TeaTasting, alternative='greater')", fisher.test(TeaTasting, alternative = "greater"))
given("Convictions = [[2, 15], [10, 3]]", Convictions <- matrix(c(2, 10, 15, 3), 2))
two_by_two("fisher_test(Convictions, alternative='less')", fisher.test(Convictions, alternative = "less"))
two_by_two("fisher_test(Convictions, conf_int=False)", fisher.test(Convictions, conf.int = FALSE))
two_by_two("fisher_test(Convictions)", fisher.test(Convictions))
two_by_two("fisher_test(Convictions, conf_level=0.99, or_=0.2)", fisher.test(Convictions, conf.level = 0.99, or = 0.2))
given("x = [[0, 5], [4, 2]]", x <- matrix(c(0, 4, 5, 2), 2))
both("fisher_test(x, alternative='greater')", fisher.test(x, alternative = "greater"))
given("Job = [[1, 3, 10, 6], [2, 3, 10, 7], [1, 6, 14, 12], [0, 1, 9, 11]]", Job <- matrix(c(1, 2, 1, 0, 3, 3, 6, 1, 10, 10, 14, 9, 6, 7, 12, 11), 4))
both("fisher_test(Job)", fisher.test(Job))
given(
  "MP6 = [[1, 2, 2, 1, 1, 0, 1], [2, 0, 0, 2, 3, 0, 0], [0, 1, 1, 1, 2, 7, 3], [1, 1, 2, 0, 0, 0, 1], [0, 1, 1, 1, 1, 0, 0]]",
  MP6 <- rbind(c(1, 2, 2, 1, 1, 0, 1), c(2, 0, 0, 2, 3, 0, 0), c(0, 1, 1, 1, 2, 7, 3), c(1, 1, 2, 0, 0, 0, 1), c(0, 1, 1, 1, 1, 0, 0))
)
both("fisher_test(MP6)", fisher.test(MP6))

example("mcnemar_test")
given("Performance = [[794, 150], [86, 570]]", Performance <- matrix(c(794, 86, 150, 570), 2))
both("mcnemar_test(Performance)", mcnemar.test(Performance))
both("mcnemar_test(Performance, correct=False)", mcnemar.test(Performance, correct = FALSE))
given("x = np.arange(1, 10).reshape(3, 3)", x <- matrix(1:9, 3, byrow = TRUE))
both("mcnemar_test(x)", mcnemar.test(x))

write_examples("count_tests")
