"""Seeded random cases: formulas rich in R's idioms, on mixed data with the usual blemishes."""

import numpy as np
import pandas as pd

from tests.reference.frames import encode

NUMERIC = [
    *["x", "z", "my.w", "`a b`", "k"] * 4,
    *["log(z)", "log(z, 2)", "log(z, base = 10)", "log10(z)", "log1p(k)", "sqrt(z)", "exp(x/4)"],
    *["I(x^2)", "I(x * z)", "I(1/z)", "I(-x^2 + 2^-z)", "I(k %% 3)", "I(k %/% 2)", "I(z**0.5)"],
    *[
        "abs(x)",
        "sign(x)",
        "round(x, 1)",
        "floor(z)",
        "ceiling(x)",
        "sin(x)",
        "atan(z)",
        "cos(pi * z)",
    ],
    *["pmin(x, 0.5)", "pmax(x, z - 2)", "rank(x)", "as.numeric(f)", "as.integer(z * 2)"],
    *["I(z - mean(z))", "I((x - median(x, na.rm = TRUE))/sd(x, na.rm = T))", "I(z/max(z))"],
    *["I(z/sum(z))", "I((z - min(z))^2/var(z))", "ifelse(x > 0, x, z)", "ifelse(g == 'a', z, 0)"],
    *[
        "scale(x)",
        "scale(z, scale = FALSE)",
        "scale(my.w, 1, 2)",
        "I(scale(z)^2)",
        "I((z > 2) * x)",
    ],
    *["scale(log(z))", "log(z/mean(z))", "exp(scale(k)/4)", "as.numeric(factor(g))", "cumsum(z)"],
    *["pmin(z, quantile(z, 0.8))", "I(scale(z - median(z))^3)", "as.numeric(cut(z, 4))"],
]
MATRICES = [
    *["poly(z, 2)", "poly(z, degree = 3)", "poly(x, 2, raw = TRUE)", "poly(z, k, degree = 2)"],
    *["bs(z, df = 4)", "bs(x, degree = 2, knots = c(-0.2, 0.3))", "splines::ns(z, 3)", "ns(k, 2)"],
    *[
        "ns(x, df = 2)",
        "ns(z, knots = quantile(z, c(0.3, 0.6)))",
        "cbind(x, z)",
        "cbind(u = x, z^2)",
    ],
    *["poly(scale(z), 2)", "poly(z - mean(z), 2, raw = TRUE)", "ns(scale(log(z)), 2)"],
]
FACTORS = [
    *["g", "h", "f", "o", "flag"] * 4,
    *["factor(code)", "as.factor(code)", "ordered(code)", "as.character(code)", "factor(flag)"],
    *["relevel(f, 'mid')", 'relevel(factor(g), ref = "B")', "interaction(h, flag)", "is.na(x)"],
    *[
        "factor(code, levels = c(8, 4, 6), labels = c('v8', 'four', 'six'))",
        "factor(o, ordered = F)",
    ],
    *[
        "I(x > 0)",
        "I(x > 0 & z < 3)",
        "I(!flag | x < -0.5)",
        "I(g %in% c('a', 'é'))",
        "I(k %in% 2:5)",
    ],
    *[
        "cut(z, 3)",
        "cut(x, c(-Inf, -0.25, 0.5, Inf))",
        "cut(k, c(0, 3, 6, 9), include.lowest = TRUE)",
    ],
    *[
        "cut(z, c(0, 2, 100), right = FALSE)",
        "ifelse(z > 2, 'big', 'small')",
        "I(o >= 'M')",
    ],
    *["I(z > median(z))", "cut(z, quantile(z), include.lowest = TRUE)", "cut(scale(z), 2)"],
    *["factor(k > mean(k))", "ifelse(z > mean(z), 'above', 'below')"],
]
SHAPES = [
    *["A", "A + B", "A + B + C", "A * B", "A * B + C", "A + B:C", "A:B", "A:B + B:C", "A + A:B"],
    *["A/B", "A/(B + C)", "A + B %in% A", "(A + B + C)^2", "(A + B) * C", "A * B * C - A:B:C"],
    *["A * B - A", "B:A + A + C", "A + B + # a comment\n C + D", "(A + B):C + D"],
]
SUBSETS = [
    "z < 4",
    "g != 'c'",
    "x > -1 | flag",
    "-c(2, 5)",
    "3:25",
    "!is.na(x) & k >= 1",
    "f != 'low'",
]
FAMILIES = {
    "gaussian": ["y", "z2"],
    'gaussian(link = "log")': ["z2"],
    "binomial": ["hit", "won", "factor(hit)", "cbind(s, n - s)", "I(y > 1)"],
    'binomial(link = "probit")': ["hit", "cbind(s, n - s)"],
    'binomial(link = "cloglog")': ["cbind(s, n - s)"],
    'binomial(link = "cauchit")': ["cbind(s, n - s)"],
    "quasibinomial": ["s/n", "cbind(s, n - s)"],
    "poisson": ["count"],
    'poisson(link = "sqrt")': ["I(count + 3)"],
    "quasipoisson": ["count"],
    "Gamma": ["z2"],
    'Gamma(link = "log")': ["z2", "skewed"],
    'inverse.gaussian(link = "log")': ["z2"],
    "inverse.gaussian": ["I(z2 + 10)"],
}


def random_data(rng, n, missing):
    def categories(levels, **options):
        return pd.Categorical(rng.choice(levels[:3], n), levels, **options)

    x, trials = rng.normal(size=n), rng.integers(3, 12, n)
    chance = 1 / (1 + np.exp(-x / 2))
    frame = pd.DataFrame(
        {
            "y": 1 + x + rng.standard_t(4, n),
            "x": x,
            "z": rng.gamma(4, 0.5, n) + 0.1,
            "my.w": rng.normal(50, 10, n) * rng.choice([1e-3, 1, 1e4]),
            "a b": rng.uniform(size=n),
            "k": rng.integers(0, 10, n),
            "code": rng.choice([4, 6, 8], n),
            "g": rng.choice(["a", "B", "c", "é"], n, p=[0.35, 0.3, 0.2, 0.15]),
            "h": rng.choice(["no way", "Yes"], n),
            "f": categories(["mid", "low", "high", "unused"]).reorder_categories(
                rng.permutation(["mid", "low", "high", "unused"])
            ),
            "o": categories(["S", "M", "L", "XL"], ordered=True),
            "flag": pd.array(rng.uniform(size=n) < 0.5, dtype="boolean"),
            "z2": rng.gamma(20, np.exp(x / 10) / 4),
            "skewed": rng.gamma(0.15, np.exp(1 + x)),  # on which R's iterations often fail
            "hit": (rng.uniform(size=n) < chance).astype(int),
            "won": rng.uniform(size=n) < chance,
            "n": trials,
            "s": rng.binomial(trials, chance),
            "count": rng.poisson(np.exp(1.5 + x / 3)),
            "w": rng.integers(1, 4, n),
            "w0": rng.choice([0, 1, 2], n, p=[0.1, 0.5, 0.4]),
        },
        index=[f"r{i + 1}" for i in range(n)],
    )
    for name in ("y", "x", "g", "flag", "my.w") if missing else ():
        frame[name] = frame[name].mask(rng.uniform(size=n) < 0.04)
    return frame


def random_case(rng, fit):
    def pick(choices):
        return choices[rng.integers(len(choices))]

    def chance(probability):
        return rng.uniform() < probability

    right = pick(SHAPES)
    pools = [NUMERIC] * 4 + [FACTORS] * 4 + [MATRICES]
    right = right.translate({ord(slot): pick(pick(pools)) for slot in "ABCD"})
    if fit == "rlm":  # MASS fails on backticks
        right = right.replace("`a b`", "my.w")
    right = pick(["{}"] * 12 + ["0 + {}", "{} - 1", "-1 + {}", "{} - 1 + 1", "1 + {}"]).format(
        right
    )
    options = {}
    response = pick(["y"] * 4 + ["log(z2)", "y^2", "y - k", "1/z2", "I(y * 1000)", "scale(y)"])
    if fit == "glm":
        options["family"] = pick(list(FAMILIES))
        response = pick(FAMILIES[options["family"]])
    if chance(0.1) and options.get("family") not in ("Gamma", "inverse.gaussian"):
        right += " + offset(log(n)/10)"
    if chance(0.25):
        options["weights"] = pick(["w", "w", "w0", "1/z^2"] if fit == "lm" else ["w", "w", "w0"])
    if fit == "rlm":
        options |= pick([{}, {}, {"psi": "bisquare"}, {"psi": "hampel"}, {"k": 2}])
        options |= pick([{}, {}, {"scale_est": "Huber"}])
    if chance(0.2):
        options["subset"] = pick(SUBSETS)
    if chance(0.1):
        options["na_action"] = "exclude"
    if chance(0.05) and fit == "lm":
        options["offset"] = "z/2"
    if " g " in f" {right} " and chance(0.5):
        options["contrasts"] = {
            "g": pick(["contr.sum", "contr.helmert", "contr.poly", "contr.SAS"])
        }

    n = int(rng.integers(25, 60) if fit == "lm" else rng.integers(80, 140))
    data = random_data(rng, n + 6, missing=chance(0.5))
    if chance(0.06):
        data = data[
            list(dict.fromkeys([*filter(response.__contains__, data), "x", "z", "g", "flag"]))
        ]
        right = pick([".", ". - z", ". + I(z^2)", "x * .", ". - 1", *[".^2"] * (data.shape[1] < 6)])
        options = {key: options[key] for key in options if key in ("family", "psi", "na_action")}
    return {
        "fit": fit,
        "formula": f"{response} ~ {right}",
        "options": options,
        "data": encode(data.iloc[:n]),
        "newdata": encode(data.iloc[n:]),
    }
