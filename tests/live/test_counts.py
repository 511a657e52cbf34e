"""glm_nb, negative_binomial and multinom on generated data, against a running R."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.live.calls import (
    Case,
    Code,
    Step,
    call,
    code,
    compare_family,
    equals,
    formula,
    given,
    name,
    pick,
    prints,
    reaches,
    tabulates,
)

pytestmark = pytest.mark.live_r

CLOSE = {"tolerance": 1e-4, "floor": 1e-5}
D, M = name("d"), name("m")
LIKELIHOOD = call("logLik", M)
# At a huge theta, R's own logLik is mostly rounding error.
AT_THETA = "sum(m$prior.weights * dnbinom(m$y, {}, mu = fitted(m), log = TRUE))"
COUNT_LIKELIHOOD = Code("logLik(m)", AT_THETA.format("m$theta"))
# R takes theta's standard error one step before its search ends, so it is taken again at the end.
EXACT_SE = Code(
    "m",
    f"replace(m, 'SE.theta', c(optimHess(m$theta, function(t) -{AT_THETA.format('t')},"
    "control = list(ndeps = m$theta / 2000)))^-0.5)",
)
PROFILED = Code(
    "confint(m, 1)",
    "{p <- profile(m, 1, alpha = 0.05 / 4);"
    "if (max(abs(p[[1]][[1]])) > 10) stop('the profile ran away'); confint(p, 1)}",
)
NEW = Code("d[:5]", "d[1:5, ]")
# The end of the summary, whose digits follow the size of theta's standard error.
THETA_LINES = Code(
    "print(*repr(summary(m)).splitlines()[-4:], sep='\\n')",
    "writeLines(tail(grep('^Warn', capture.output(summary(m)), invert = TRUE, value = TRUE), 4))",
)
RIGHT_SIDES = "x", "x + g", "g + x + z", "g * x", "0 + g + z", "x + g + I(2 * x)", "1", "x + rare"


def predictors(rng):
    """With missing values, weights that may be 0, and a group of the first four rows."""
    n = int(rng.integers(70, 200))
    d = pd.DataFrame({"x": rng.normal(size=n).round(3), "z": rng.uniform(1, 3, n).round(3)})
    d["g"] = pd.Categorical(rng.choice(list("pqr"), n), list("pqrs"))
    d["rare"], d["w"] = np.where(np.arange(n) < 4, "yes", "no"), rng.integers(0, 8, n) / 2
    d.loc[:11, "g"], d.loc[:11, "w"] = np.repeat(list("pqr"), 4), 1
    return d


def over_dispersed(rng, link="log"):
    d = predictors(rng)
    signal = 0.3 * d["x"].clip(-2, 2) + 0.4 * (d["g"] == "q")
    means, theta = pick(rng, 4, 10, 300) * np.exp(signal), pick(rng, 0.5, 1, 3)
    d["y"] = rng.negative_binomial(theta, theta / (theta + means)) + (link != "log") * 2
    d.loc[0, "y"] += 1  # a group of only zeros has no estimate to compare
    d.loc[12 + rng.choice(50, rng.integers(0, 3)), "x"] = np.nan
    return d


def row_options(rng):
    choices = [{}, {}, {"weights": formula("w")}, {"subset": formula("z < 2.8 | rare == 'yes'")}]
    return pick(rng, *choices)


def estimated_theta(rng):
    link = pick(rng, *["log"] * 6, "sqrt", "identity")
    d, options = over_dispersed(rng, link), row_options(rng)
    right = pick(rng, *RIGHT_SIDES) + pick(rng, "", "", " + offset(log(z))")
    if link != "log":
        right, options["link"] = pick(rng, "g", "g + z"), Code(repr(link), link)
    d["x"] = d["x"] * (scale := pick(rng, 1, 1, 1, 1e-8, 1e8)) + scale * pick(rng, 0, 0, 1e4)
    text = formula(f"y ~ {right}")
    steps = [given("m", call("glm_nb", text, D, **options)), reaches(COUNT_LIKELIHOOD)]
    if link == "log" and "(" not in right and rng.uniform() < 0.1:
        d["y"] = 5 + rng.integers(0, 3, len(d))  # under-dispersed: R's theta stops wherever it may
        steps.append(given("m", Code("m", call("glm", text, name("poisson"), D, **options).r)))
        return Case(d, [*steps, tabulates(call("tidy", M), **CLOSE), equals(LIKELIHOOD, **CLOSE)])
    # R's rule for aliased columns tightens with its control, so its tight fit is spared them.
    tight = "update(m, . ~ . - I(2 * x), control = glm.control(1e-12, 50))"
    steps += [
        given("m", Code("m", tight)),
        reaches(COUNT_LIKELIHOOD, decides=True),
        given("m", EXACT_SE),
        equals(Code("[m.theta, m.SE_theta]", "c(m$theta, m$SE.theta)"), **CLOSE),
        tabulates(call("tidy", M), **CLOSE),
        tabulates(call("glance", M), **CLOSE),
        equals(call("residuals", M), **CLOSE),
        equals(call("predict", M, NEW, type="response"), **CLOSE),
        Step("print", THETA_LINES, {}),
    ]
    other = "" if "I(" in right else pick(rng, "drop1", "confint", "")
    # R's drop1 counts each row of zero weight as a parameter.
    if other == "drop1" and right[0] != "1" and "weights" not in options:
        steps.append(tabulates(call("tidy", call("drop1", M, test="Chisq")), **CLOSE))
    elif other == "confint":
        steps.append(equals(PROFILED, **CLOSE))
    else:
        steps.append(equals(call("cooks_distance", M), **CLOSE))
    return Case(d, steps)


def known_theta(rng):
    family = call("negative_binomial", pick(rng, 0.7, 2, 25.5))
    text = f"y ~ {pick(rng, *RIGHT_SIDES)}{pick(rng, '', ' + offset(log(z))')}"
    steps = [given("m", call("glm", formula(text), family, D, **row_options(rng)))]
    steps += [reaches(LIKELIHOOD), reaches(LIKELIHOOD, decides=True), prints(M)]
    steps += [tabulates(call(verb, M), **CLOSE) for verb in ("tidy", "glance")]
    steps.append(tabulates(call("tidy", call("anova", M, test="Chisq")), **CLOSE))
    return Case(over_dispersed(rng), steps)


def classes(rng):
    d, k = predictors(rng), int(rng.integers(2, 5))
    logits = np.outer(d["x"], rng.normal(0, 0.6, k)) + np.outer(
        d["g"] == "q", rng.normal(0, 0.5, k)
    )
    codes = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    codes[:12] = np.arange(12) % 4 % k  # every group has every class, so the estimates are finite
    d["y"] = pick(rng, pd.Categorical.from_codes(codes, list("dcba"[:k])), codes * 5.0)
    counts = rng.poisson(np.exp(logits)) + (np.arange(k) == codes[:, None])
    d = d.assign(**{f"n{j}": counts[:, j] for j in range(k)})
    d.loc[12 + rng.choice(50, rng.integers(0, 3)), "x"] = np.nan
    left = pick(rng, "y", "y", "y", f"cbind({', '.join(f'n{j}' for j in range(k))})")
    right, options = pick(rng, *RIGHT_SIDES), {"trace": False, **row_options(rng)}
    if "subset" in options:
        d.loc[:11, "z"] = np.linspace(1, 2.7, 12)
    if "x" in right and (scale := pick(rng, "", "", "", "x * 1e-8", "x * 1e8", "x + 1e6")):
        d["plain"], d["x"] = d["x"], d.eval(scale)
    fit = call("multinom", formula(f"{left} ~ {right}"), D, **options)
    # R fails on badly scaled columns and keeps unused levels, so its tight fit is spared both.
    is_scaled = "plain" in d
    data = "droplevels(transform(d, x = plain))" if is_scaled else "droplevels(d)"
    steps = [
        given("m", fit),
        reaches(LIKELIHOOD),
        given("m", Code("m", f"update(m, data = {data}, reltol = 1e-16, maxit = 2000)")),
        reaches(LIKELIHOOD, decides=True),
        tabulates(call("glance", M), **CLOSE),
        equals(call("BIC", M), **CLOSE),
        equals(call("fitted", M), **CLOSE),
        equals(
            Code("predict(m, d[:5], type='probs')", f"predict(m, {data}[1:5, ], 'probs')"),
            **CLOSE,
        ),
    ]
    if "I(" in right:  # R shares an aliased effect between its columns
        return Case(d, steps)
    if is_scaled:
        ratios = "summary(m, Wald.ratios = TRUE)$Wald.ratios"
        last = Code("tidy(m)['statistic'].iloc[-1]", f"tail(c({ratios}), 1)")
        return Case(d, [*steps, equals(last, **CLOSE)])
    errors = Code("summary(m).standard_errors", "summary(m)$standard.errors")
    steps += [equals(call("coef", M), **CLOSE), equals(errors, **CLOSE)]
    if k > 2 and right != "1":  # broom mislabels or fails on the others
        steps.append(tabulates(call("tidy", M, conf_int=True), **CLOSE))
    columns = ["Resid. Dev", "Resid. df"][: k - 1]  # for two classes R's df are negative
    compared = Code(
        f"anova(m, update(m, '. ~ . + I(z^2)')).table[{columns}]",
        f"as.matrix(anova(m, update(m, . ~ . + I(z^2)))[{code(columns).r}])",
    )
    steps.append(equals(compared, **CLOSE))
    if "g" in right and left == "y" and d["y"].dtype == "category":
        means = Code("emmeans(m, '~ y | g')", "emmeans(m, ~ y | g, data = model.frame(m))")
        steps.append(tabulates(call("tidy", call("pairs", means, adjust="none")), **CLOSE))
    return Case(d, steps)


def r_breaks_down(step, answer):
    """As its iterations may under the sqrt and identity links, or far out on a profile."""
    is_lost = re.search("no valid set|NA/NaN/Inf in 'x'|profile ran away", answer.get("error", ""))
    return "R's iterations break down" if is_lost else None


@pytest.mark.parametrize("generate", [estimated_theta, known_theta, classes])
def test_agrees_with_r(generate, tmp_path):
    compare_family(generate, tmp_path, ["MASS", "nnet", "emmeans"], exempt=r_breaks_down)
