"""What `print` shows of a model."""

from __future__ import annotations

from broomish.errors import listing
from broomish.formula.deparser import deparse
from broomish.formula.parser import parse
from broomish.generics import render
from broomish.models.call import call_text
from broomish.models.families import Family
from broomish.models.glm import GeneralizedModel
from broomish.models.grouped import Groups
from broomish.models.lm import LinearModel
from broomish.models.model import Model
from broomish.models.parsnip import ModelFit, ModelSpec
from broomish.models.rlm import RobustModel
from broomish.numerals import format_number, format_numbers, signif
from broomish.printing import layout


def deleted_line(model: Model) -> str:
    n = model.frame.n_omitted
    return f"  ({n} observation{'s' * (n > 1)} deleted due to missingness)\n" if n else ""


def significant(value: float, digits: int, nan: str = "NaN") -> str:
    return format_number(signif(value, digits), nan=nan)


def _coefficients(model: Model, digits: int, gap: int) -> str:
    cells = format_numbers(model.estimates, digits)
    return layout.named_vector(model.design.names, cells, gap)


@render.register(LinearModel)
def render_lm(x: LinearModel, call: str = "") -> str:
    body = f"Coefficients:\n{_coefficients(x, 4, 2)}" if x.design.names else "No coefficients\n"
    return f"\nCall:\n{call or call_text(x.request)}\n\n{body}"


@render.register(RobustModel)
def render_rlm(x: RobustModel) -> str:
    n = len(x.observed)
    outcome = f"Converged in {x.iter} iterations"
    return (
        f"Call:\n{call_text(x.request)}\n"
        f"{outcome if x.converged else f'Ran {x.iter} iterations without convergence'}\n\n"
        f"Coefficients:\n{_coefficients(x, 7, 1)}\n"
        f"Degrees of freedom: {n} total; {n - x.rank} residual\n{deleted_line(x)}"
        f"Scale estimate: {significant(x.s, 3)} "
    )


@render.register(GeneralizedModel)
def render_glm(x: GeneralizedModel, call: str = "") -> str:
    body = f"Coefficients:\n{_coefficients(x, 4, 2)}" if x.design.names else "No coefficients\n\n"
    return (
        f"\nCall:  {call or call_text(x.request)}\n\n{body}\n"
        f"Degrees of Freedom: {x.df_null} Total (i.e. Null);  {x.residual_df} Residual\n"
        f"{deleted_line(x)}"
        f"Null Deviance:\t    {significant(x.null_deviance, 4)} \n"
        f"Residual Deviance: {significant(x.deviance, 4)} \tAIC: {significant(x.aic, 4, 'NA')}"
    )


@render.register(Family)
def render_family(x: Family) -> str:
    return f"\nFamily: {x.family} \nLink function: {x.link} \n"


@render.register(Groups)
def render_groups(x: Groups) -> str:
    text = (
        f"{len(x)} models by {', '.join(x.by)}\n\nCall:\n{call_text(x.request)}\n\nCoefficients:\n"
    )
    shown = dict(zip(x, x.values())) if len(x) <= 20 else {k: x[k] for k in list(x)[:10]}
    rows = [dict(zip(model.design.names, model.estimates)) for model in shown.values()]
    terms = dict.fromkeys(term for row in rows for term in row)
    columns = [(t, format_numbers([row.get(t, float("nan")) for row in rows], 4)) for t in terms]
    text += layout.matrix(list(map(str, shown)), columns)
    if len(shown) < len(x):
        text += f"... and {len(x) - len(shown)} more: see tidy()\n"
    if x.failures:
        text += f"\nNot fitted: {listing(x.failures, 20)}\n"
    return text


@render.register(ModelSpec)
def render_spec(x: ModelSpec) -> str:
    kind = "Linear" if x.mode == "regression" else "Logistic"
    return (
        f"{kind} Regression Model Specification ({x.mode})\n\nComputational engine: {x.engine} \n"
    )


@render.register(ModelFit)
def render_fit(x: ModelFit) -> str:
    function = x.fit.function_name
    family = "stats::binomial" if x.classes else "stats::gaussian"
    formula = deparse(parse(x.fit.request.formula), 60)
    middle = f", family = {family}" if function == "glm" else ""
    call = f"stats::{function}(formula = {formula}{middle}, data = data)"
    return f"parsnip model object\n\n{render(x.fit, call)}"
