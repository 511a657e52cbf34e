"""Each tidier of statsmodels' results, beside the time that statsmodels took to fit them."""

import contextlib
import io
import time
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.discrete.truncated_model import HurdleCountModel
from statsmodels.gam.api import BSplines, GLMGam
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel
from statsmodels.sandbox.regression.gmm import IV2SLS

import broomish as br
from benchmarks.timing import header, make_data, row

RIGHT, X = "x1 + x2 + x3 + g", ["x1", "x2", "x3"]
FITS = {
    "OLS": lambda d: smf.ols(f"y ~ {RIGHT}", d).fit(),
    "OLS, from arrays": lambda d: sm.OLS(d["y"], sm.add_constant(d[X])).fit(),
    "OLS, penalised": lambda d: smf.ols(f"y ~ {RIGHT}", d).fit_regularized(alpha=0.1),
    "GLSAR": lambda d: smf.glsar(f"y ~ {RIGHT}", d, rho=1).iterative_fit(),
    "RLM": lambda d: smf.rlm(f"y ~ {RIGHT}", d).fit(),
    "QuantReg": lambda d: smf.quantreg(f"y ~ {RIGHT}", d).fit(),
    "IV2SLS": lambda d: IV2SLS(d["y"], *[sm.add_constant(d[X])] * 2).fit(),
    "GLM": lambda d: smf.glm(f"hit ~ {RIGHT}", d, family=sm.families.Binomial()).fit(),
    "Logit": lambda d: smf.logit(f"hit ~ {RIGHT}", d).fit(),
    "GEE": lambda d: smf.gee(f"y ~ {RIGHT}", "group", d).fit(),
    "GLMGam": lambda d: GLMGam.from_formula(
        "y ~ g", d, smoother=BSplines(d[X], [6] * 3, [3] * 3), alpha=[1] * 3
    ).fit(),
    "BetaModel": lambda d: BetaModel.from_formula(f"I(amount / (1 + amount)) ~ {RIGHT}", d).fit(),
    "MixedLM": lambda d: smf.mixedlm(f"I(y + np.sin(group)) ~ {RIGHT}", d, groups="group").fit(),
    "NegativeBinomial": lambda d: smf.negativebinomial(f"count ~ {RIGHT}", d).fit(),
    "ZeroInflatedPoisson": lambda d: sm.ZeroInflatedPoisson.from_formula(
        f"count ~ {RIGHT}", d
    ).fit(),
    "HurdleCountModel": lambda d: HurdleCountModel.from_formula(f"count ~ {RIGHT}", d).fit(),
    "MNLogit": lambda d: smf.mnlogit(f"grade ~ {RIGHT}", d).fit(),
    "OrderedModel": lambda d: OrderedModel(d["grade"], d[X]).fit(method="bfgs"),
    "ConditionalLogit": lambda d: ConditionalLogit(d["hit"], d[X], groups=d.index // 4).fit(),
    "PHReg": lambda d: smf.phreg(f"np.round(amount, 3) ~ {RIGHT}", d, status="hit").fit(),
    "ARIMA": lambda d: sm.tsa.ARIMA(d["y"], order=(1, 0, 0)).fit(),
    "AutoReg": lambda d: sm.tsa.AutoReg(d["y"], 3).fit(),
    "SurvfuncRight": lambda d: sm.SurvfuncRight(d["amount"], d["hit"]),
}


def timed(work, *args):
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        value = work(*args)
    return value, 1000 * (time.perf_counter() - start)


def run(r, only):
    """Each verb is timed on its first call, since statsmodels keeps what it has computed."""
    warnings.simplefilter("ignore")
    header("statsmodels' results", "100,000 rows", "Fit, ms", "`tidy`", "`glance`", "`augment`")
    d = make_data(100_000, 3, levels=5, group_size=100)
    d["count"] = np.random.default_rng(1).negative_binomial(2, 1 / (1 + d["amount"]))
    d["grade"] = pd.qcut(d["y"], 3, labels=False)
    for name, fit in FITS.items():
        if only in name:
            verbs = (br.tidy, br.glance, br.augment)[: 2 if name == "SurvfuncRight" else 3]
            warm = timed(fit, d.head(2000))[0]
            for verb in verbs:
                verb(warm)
            results, fitting = timed(fit, d)
            times = [timed(verb, results)[1] for verb in verbs]
            cells = [f"{ms:.1f}" if ms < max(1, fitting / 10) else f"**{ms:.1f}**" for ms in times]
            row(name, f"{fitting:,.0f}", *cells, *[""] * (3 - len(cells)))
