"""A fit of every class of statsmodels that we adapt, and how each differs from R's."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.linalg import toeplitz
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.discrete.truncated_model import (
    HurdleCountModel,
    TruncatedLFNegativeBinomialP,
    TruncatedLFPoisson,
)
from statsmodels.gam.api import BSplines, GLMGam
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel
from statsmodels.sandbox.regression.gmm import IV2SLS

from tests.reference.frames import assert_close, decode

PATH = Path(__file__).parents[1] / "reference" / "counterparts.json"
REFERENCE = json.loads(PATH.read_text(encoding="utf-8"))
D = decode(REFERENCE["frames"]["d"])
D = D.astype({name: int for name in D if D[name].dtype == "Int64"})
POISSON, NEWTON = sm.families.Poisson(), {"method": "newton", "disp": 0}
SEARCH = {"method": "bfgs", "gtol": 1e-9, "maxiter": 999, "disp": 0}


class Case(NamedTuple):
    fit: object
    options: dict = {}  # noqa: RUF012 (of tidy, as in counterparts.R)
    lacks: str = ""  # R's columns that the results cannot supply
    own: str = ""  # the columns that are statsmodels' own estimates, by another method than R's
    tolerance: float = 1e-6
    order: object = slice(None)  # of statsmodels' parameters in our table
    has_rows: bool = True
    has_new_rows: bool = True
    drops_rows: bool = True  # whether statsmodels can leave out a row with a missing value


def columns(d, *names):
    return sm.add_constant(d[list(names)])


def gam(d):
    smoother = BSplines(d[["x"]], df=[4], degree=[3])
    return GLMGam.from_formula("y ~ g", d, smoother=smoother, alpha=[0]).fit()


def mixed(d, **options):
    reml = options.pop("reml", True)
    model = smf.mixedlm("y ~ x + g", d, groups="id", missing="drop", **options)
    return model.fit(reml=reml, method="bfgs", gtol=1e-9)


LIMITS, ERRORS = {"conf_int": True}, "std.error statistic p.value conf.low conf.high"
LME4 = ".mu .offset .sqrtXwt .sqrtrwt .weights .wtres"
ROBUST = "statistic.robust p.value.robust"
CASES = {
    "OLS": Case(lambda d: smf.ols("y ~ x + g", d).fit(), LIMITS),
    "OLS, arrays": Case(lambda d: sm.OLS(d["y"], columns(d, "x", "z"), missing="drop").fit()),
    "OLS, penalised": Case(
        lambda d: smf.ols("y ~ x + z", d).fit_regularized(
            alpha=[0, 0.1, 0.1], cnvrg_tol=1e-12, maxiter=999
        ),
        lacks="step lambda dev.ratio npasses",
    ),
    "OLS, selected": Case(
        lambda d: smf.ols("y ~ x + z", d).fit_regularized(alpha=[0, 0, 9], refit=True)
    ),
    "WLS": Case(lambda d: smf.wls("y ~ x + g", d, weights=d["w"]).fit(), LIMITS),
    "GLS": Case(
        lambda d: smf.gls("y ~ x + g", d, sigma=toeplitz(0.4 ** np.arange(len(d)))).fit(),
        LIMITS,
        own="sigma conf.low conf.high",
        drops_rows=False,
    ),
    "GLSAR": Case(lambda d: smf.glsar("y ~ x + g", d, rho=1).iterative_fit()),
    "RLM": Case(lambda d: smf.rlm("y ~ x + g", d).fit(), own=ERRORS, tolerance=1e-4),
    "QuantReg": Case(
        lambda d: smf.quantreg("y ~ x + g", d).fit(0.31, p_tol=1e-10, max_iter=9999),
        own=ERRORS,
        tolerance=1e-4,
    ),
    "IV2SLS": Case(
        lambda d: IV2SLS(d["y"], columns(d, "x"), columns(d, "z")).fit(),
        LIMITS,
        "z",
        "conf.low conf.high",
        drops_rows=False,
    ),
    "GLM": Case(lambda d: smf.glm("count ~ x + g", d, family=POISSON).fit(scale="X2", tol=1e-13)),
    "GLM, expanded": Case(lambda d: smf.glm("y ~ x + g", d, freq_weights=d["w"]).fit()),
    "GLM, constrained": Case(
        lambda d: smf.glm("count ~ x + z", d, family=POISSON).fit_constrained("z = 0")
    ),
    "GLM, penalised": Case(
        lambda d: smf.glm("count ~ x + z", d, family=POISSON).fit_regularized(alpha=0.1)
    ),
    "Logit": Case(lambda d: smf.logit("hit ~ x + g", d).fit(**NEWTON)),
    "Logit, penalised": Case(
        lambda d: smf.logit("hit ~ x + z", d).fit_regularized(alpha=5.0, disp=0)
    ),
    "Probit": Case(lambda d: smf.probit("hit ~ x + g", d).fit(**NEWTON), own=ERRORS),
    "Poisson": Case(lambda d: smf.poisson("count ~ x + g", d).fit(**NEWTON)),
    "GEE": Case(
        lambda d: smf.gee("count ~ x + g", "id", d, family=POISSON).fit(ctol=1e-10),
        lacks="alpha",
        own="statistic gamma",
    ),
    "GLMGam": Case(
        gam, lacks="ref.df .sigma", own="statistic p.value", order=None, drops_rows=False
    ),
    "BetaModel": Case(
        lambda d: BetaModel.from_formula("share ~ x + g", d).fit(**SEARCH),
        own=ERRORS,
        tolerance=1e-5,
        drops_rows=False,
    ),
    "MixedLM": Case(lambda d: mixed(d, re_formula="~ x"), LIMITS, LME4, ERRORS, 1e-4, slice(4)),
    "MixedLM, by ML": Case(
        lambda d: mixed(d, reml=False), {"effects": "ran_vals"}, LME4, "", 1e-4, slice(4)
    ),
    "MixedLM, components": Case(
        lambda d: mixed(d, re_formula="1", vc_formula={"cell": "0 + g"}),
        order=slice(4),
        has_new_rows=False,
    ),
    "NegativeBinomial": Case(
        lambda d: smf.negativebinomial("count ~ x + g", d).fit(**SEARCH), own=ERRORS
    ),
    "NegativeBinomial, geometric": Case(
        lambda d: smf.negativebinomial("count ~ x", d, loglike_method="geometric").fit(**SEARCH)
    ),
    "NegativeBinomialP": Case(
        lambda d: sm.NegativeBinomialP.from_formula("count ~ x", d, p=1).fit(**SEARCH)
    ),
    "GeneralizedPoisson": Case(
        lambda d: sm.GeneralizedPoisson.from_formula("count ~ x", d).fit(**SEARCH)
    ),
    "TruncatedLFPoisson": Case(
        lambda d: TruncatedLFPoisson(d["count"], columns(d, "x")).fit(**SEARCH), has_rows=False
    ),
    "TruncatedLFNegativeBinomialP": Case(
        lambda d: TruncatedLFNegativeBinomialP(d["count"], columns(d, "x")).fit(**SEARCH),
        has_rows=False,
    ),
    "ZeroInflatedPoisson": Case(
        lambda d: sm.ZeroInflatedPoisson.from_formula("count ~ x + g", d).fit(**SEARCH),
        own=ERRORS,
        tolerance=1e-5,
        order=[1, 2, 3, 4, 0],
    ),
    "ZeroInflatedNegativeBinomialP": Case(
        lambda d: sm.ZeroInflatedNegativeBinomialP(
            d["count"], columns(d, "x"), columns(d, "z")
        ).fit(**SEARCH),
        order=[2, 3, 4, 0, 1],
        drops_rows=False,
    ),
    "ZeroInflatedGeneralizedPoisson": Case(
        lambda d: sm.ZeroInflatedGeneralizedPoisson.from_formula("count ~ x", d).fit(**SEARCH),
        order=[1, 2, 3, 0],
    ),
    "HurdleCountModel": Case(
        lambda d: HurdleCountModel.from_formula("count ~ x + g", d).fit(**SEARCH),
        tolerance=1e-4,
        order=[4, 5, 6, 7, 0, 1, 2, 3],
    ),
    "MNLogit": Case(
        lambda d: sm.MNLogit(
            d["grade"],
            columns(d.assign(gb=(d["g"] == "b") * 1, gc=(d["g"] == "c") * 1), "x", "gb", "gc"),
        ).fit(**NEWTON),
        LIMITS,
        tolerance=1e-5,
        drops_rows=False,
        has_new_rows=False,
    ),
    "MNLogit, formula": Case(lambda d: smf.mnlogit("w ~ x + g", d).fit(**NEWTON)),
    "OrderedModel": Case(
        lambda d: OrderedModel.from_formula("grade ~ x + g", d, distr="logit").fit(**NEWTON),
        tolerance=1e-4,
        order=slice(4),
    ),
    "ConditionalLogit": Case(
        lambda d: ConditionalLogit.from_formula("hit ~ 0 + x + z", groups="id", data=d).fit(
            **NEWTON
        ),
        lacks=f"statistic.sc p.value.sc {ROBUST} concordance std.error.concordance",
        own="statistic.wald",
        tolerance=1e-5,
        has_new_rows=False,
        drops_rows=False,
    ),
    "PHReg": Case(
        lambda d: smf.phreg("time ~ x + g", d, status="hit", ties="efron").fit(),
        {**LIMITS, "exponentiate": True},
        ROBUST,
        "statistic.wald",
    ),
    "PHReg, stratified": Case(
        lambda d: smf.phreg("time ~ x + z", d, status="hit", strata="g").fit(),
        {},
        ROBUST,
        "statistic.wald",
        has_new_rows=False,
    ),
    "ARIMA": Case(
        lambda d: sm.tsa.ARIMA(d["series"], d[["x"]], (1, 0, 1)).fit(
            method_kwargs={"pgtol": 1e-9, "factr": 1}
        ),
        own="std.error",
        tolerance=1e-3,
        order=[2, 3, 0, 1],
        has_new_rows=False,
        drops_rows=False,
    ),
    "SARIMAX": Case(
        lambda d: sm.tsa.SARIMAX(d["series"], order=(0, 1, 1), seasonal_order=(1, 0, 0, 4)).fit(
            disp=0, pgtol=1e-9, factr=1
        ),
        own="std.error",
        tolerance=1e-3,
        order=slice(2),
        has_new_rows=False,
        drops_rows=False,
    ),
    "AutoReg": Case(
        lambda d: sm.tsa.AutoReg(d["series"], 2, exog=d[["x"]]).fit(),
        has_new_rows=False,
        drops_rows=False,
    ),
}


def assert_as_r(ours, encoded, lacks="", own="", tolerance=1e-6):
    """R's columns in R's order, less those that it `lacks`, with R's values but for its `own`."""
    theirs = decode(encoded)
    assert list(ours) == [name for name in theirs if name not in lacks.split()]
    assert len(ours) == len(theirs)
    for name in set(ours) - set(own.split()):
        if theirs[name].dtype.kind in "fib":
            assert_close(ours[name], theirs[name], tolerance, what=name)
        else:
            assert list(ours[name].astype(object).fillna("NA")) == list(
                theirs[name].astype(object).fillna("NA")
            ), name
