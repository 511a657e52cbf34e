"""Call one function from each area of an installed broomish, to show that no file was left out."""

import statsmodels.api as sm

import broomish as br

cars, mtcars = br.data("cars"), br.data("mtcars")
line = br.lm("dist ~ speed", cars)
groups = br.aov("mpg ~ factor(cyl)", mtcars)
br.set_seed(1)

results = [
    br.glm("am ~ wt", mtcars, family="binomial"),
    br.t_test("mpg ~ am", mtcars),
    br.emmeans(groups, "cyl"),
    br.bptest(line),
    br.multinom("factor(gear) ~ wt", mtcars),
    br.lmer("mpg ~ wt + (1 | cyl)", mtcars),
    br.gls("dist ~ speed", cars, correlation=br.corAR1()),
    br.rq("dist ~ speed", data=cars),
    br.nls("dist ~ a * speed^b", cars, start={"a": 1, "b": 1}),
    br.boot(cars, lambda data, rows: data["dist"].iloc[rows].mean(), R=20),
    sm.OLS(cars["dist"], sm.add_constant(cars["speed"])).fit(),
]
for result in results:
    assert len(br.tidy(result)), result

assert round(br.qt(0.975, 10), 3) == 2.228
assert "speed" in str(br.modelsummary(line))
br.plot(line).savefig("panels.png")
for name in br.__all__:
    getattr(br, name)
