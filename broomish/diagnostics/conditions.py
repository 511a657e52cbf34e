"""The four conditions of a linear model, each with a test and a careful sentence."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from broomish.checks import public
from broomish.errors import BroomishError
from broomish.generics import Pipeable, render_html
from broomish.inference import htests
from broomish.inference.htests import HypothesisTest
from broomish.models.lm import LinearModel
from broomish.models.model import as_model, weigh

_SENTENCES = {
    "Linearity": (
        "The test finds no curve in the residuals, though the plot may show a pattern it misses.",
        "The residuals bend with the fitted values, so a transformation or another term may help.",
    ),
    "Independence": (
        "Neighbouring rows show no clear correlation, but independence mostly rests on how the "
        "data was collected.",
        "Neighbouring rows have related residuals, which sorting alone can cause; independence "
        "mostly rests on how the data was collected.",
    ),
    "Normality": (
        "The test finds no clear departure from normality, which in a small sample says little.",
        "The residuals depart from normality, which matters most for prediction intervals and in "
        "small samples.",
    ),
    "Equal variance": (
        "The test finds no trend in the spread, though the plot may show a pattern it misses.",
        "The spread changes with the predictors, so consider a transformation, weights or "
        "vcov='HC3'.",
    ),
}
_UNTESTED = "This model leaves nothing for the test to judge, so rely on the plot."


class Check(NamedTuple):
    condition: str
    test: HypothesisTest

    @property
    def sentence(self) -> str:
        p_value = self.test.p_value
        return _UNTESTED if math.isnan(p_value) else _SENTENCES[self.condition][p_value < 0.05]


@dataclass(frozen=True, eq=False, repr=False)
class Conditions(Pipeable):
    """The result of `check_conditions`. A notebook shows its plots and its text."""

    model: LinearModel
    checks: tuple[Check, ...]

    def _repr_html_(self) -> str:
        return render_html(self)


@public
def check_conditions(model: Any) -> Conditions:
    """Check linearity, independence, normality and equal variance.

    In R this is ``plot(m)`` with ``resettest``, ``bgtest``, ``shapiro.test`` and ``bptest``. Past
    5,000 rows, normality has the Jarque-Bera test. The sentences speak at the 5% level.

    Returns
    -------
    Conditions
        `print` gives the sentences, `plot` the four panels, and `tidy` the tests.

    Examples
    --------
    >>> br.tidy(br.check_conditions(br.lm("mpg ~ wt", mtcars)))[["condition", "p.value"]].round(3)
            condition  p.value
    0       Linearity    0.013
    1    Independence    0.031
    2       Normality    0.104
    3  Equal variance    0.841
    """
    fit = as_model(model, "check_conditions", LinearModel)
    if fit.residual_df < 3 or fit.deviance == 0:
        raise BroomishError(
            "check_conditions() needs residuals with three or more degrees of freedom. "
            "Use more rows or fewer terms."
        )
    untested = HypothesisTest("studentized Breusch-Pagan test", "", "BP", math.nan, math.nan)
    spread = htests.bptest(fit) if fit.rank > 1 else untested
    tests = (_curvature(fit), htests.bgtest(fit), _normality(fit), spread)
    return Conditions(fit, tuple(map(Check, _SENTENCES, tests)))


def _curvature(model: LinearModel) -> HypothesisTest:
    """Ramsey's RESET: do the square and the cube of the fitted values add anything?"""
    fitted = model.means
    # Centring keeps the digits, and changes nothing if the columns span the fit and a constant.
    if model.design.terms.has_intercept and model.frame.offset is None:
        fitted = (fitted - fitted.mean()) * (model.rank > 1)
    powers = weigh(np.array([fitted**2, fitted**2 * fitted]), model.prior)
    system = htests.regress_residuals(model, powers[:, model.carrying_weight])
    return htests.added_columns_test(model, system, "RESET test", "", "RESET")


def _normality(model: LinearModel) -> HypothesisTest:
    residuals = model.weighted_residuals[model.carrying_weight]
    if len(residuals) <= htests.SHAPIRO_MOST:
        return htests.shapiro_test(residuals)
    statistic, p_value = map(float, stats.jarque_bera(residuals))
    return HypothesisTest("Jarque-Bera test", "", "JB", statistic, p_value, {"df": 2})
