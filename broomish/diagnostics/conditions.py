"""The four conditions of a linear model, each with a test and a careful sentence."""

from __future__ import annotations

import base64
import html
import io
import math
import textwrap
from dataclasses import dataclass
from typing import Any, NamedTuple

from scipy import stats

from broomish.base.htest import HypothesisTest
from broomish.base.linear import LeastSquaresFit
from broomish.base.model import FittedModel, as_model
from broomish.core.checks import public
from broomish.core.errors import BroomishError
from broomish.core.verbs import Pipeable
from broomish.diagnostics.residual_tests import (
    bgtest,
    bptest,
    powers_test,
)
from broomish.htests.normality import SHAPIRO_MOST, shapiro_test
from broomish.text import layout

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

    model: FittedModel
    checks: tuple[Check, ...]

    def _repr_html_(self) -> str:
        from matplotlib import pyplot

        picture, figure = io.BytesIO(), self.plot()
        figure.savefig(picture, format="png")
        pyplot.close(figure)
        source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
        return f'<img alt="Residual plots" src="{source}"><pre>{html.escape(repr(self))}</pre>'

    def __repr__(self) -> str:
        indented = textwrap.TextWrapper(layout.WIDTH, initial_indent="  ", subsequent_indent="  ")
        return "\n\n".join(
            f"{check.condition}: {check.test.method}\n  {check.test.result_line()}\n"
            + indented.fill(check.sentence)
            for check in self.checks
        )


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
    model = as_model(model)
    fit, has_intercept = model.least_squares, model.prepared.design.terms.has_intercept
    if fit.df_residual < 3 or fit.deviance == 0:
        raise BroomishError(
            "check_conditions() needs residuals with three or more degrees of freedom. "
            "Use more rows or fewer terms."
        )
    untested = HypothesisTest("studentized Breusch-Pagan test", "", "BP", math.nan, math.nan)
    spread = bptest(model) if fit.rank > 1 else untested
    tests = (_curvature(fit, has_intercept), bgtest(model), _normality(fit), spread)
    return Conditions(model, tuple(map(Check, _SENTENCES, tests)))


def _curvature(fit: LeastSquaresFit, has_intercept: bool) -> HypothesisTest:
    """Ramsey's RESET: do the square and the cube of the fitted values add anything?"""
    fitted = fit.means
    # Centring keeps the digits, and changes nothing if the columns span the fit and a constant.
    if has_intercept and fit.offset is None:
        fitted = (fitted - fitted.mean()) * (fit.rank > 1)
    return powers_test(fit, fitted[None], (2, 3), "")


def _normality(fit: LeastSquaresFit) -> HypothesisTest:
    residuals = fit.deviance_residuals[fit.carrying_weight]
    if len(residuals) <= SHAPIRO_MOST:
        return shapiro_test(residuals)
    statistic, p_value = map(float, stats.jarque_bera(residuals))
    return HypothesisTest("Jarque-Bera test", "", "JB", statistic, p_value, {"df": 2})
