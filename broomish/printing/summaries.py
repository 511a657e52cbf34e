"""`summary` of a model: R's components, and R's printout."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from broomish.errors import BroomishError, listing, suggestion
from broomish.generics import Printed, glance, render, summary, tidy
from broomish.inference.wald import Wald
from broomish.models.call import call_text
from broomish.models.glm import GeneralizedModel
from broomish.models.grouped import Groups
from broomish.models.lm import LinearModel
from broomish.models.model import Model
from broomish.models.parsnip import ModelFit
from broomish.models.rlm import RobustModel
from broomish.numerals import (
    Array,
    format_general,
    format_number,
    format_numbers,
    round_decimal,
    zap_small,
)
from broomish.printing import layout
from broomish.printing.coefficients import coefficient_table
from broomish.printing.models import deleted_line, significant
from broomish.printing.p_values import format_p_values


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Printed):
    """R's components, as ``s.r_squared`` or ``s["r.squared"]``."""

    model: Model
    components: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        key = name.replace(".", "_")
        # R's $ completes an abbreviation, as in s$coef.
        matches = (
            [key] if key in self.components else [k for k in self.components if k.startswith(key)]
        )
        if len(matches) != 1:
            raise BroomishError(
                f"This summary has no {name!r}.{suggestion(name, self.components)} "
                f"It has {listing(self.components, 20)}."
            )
        return self.components[matches[0]]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "components":
            raise AttributeError(name)
        try:
            return self[name]
        except BroomishError as error:
            raise AttributeError(str(error)) from None

    def __dir__(self) -> list[str]:
        return list(self.components)


def _test_columns(model: Model) -> dict[str, Array]:
    wald = Wald.of(model)
    columns = {"Estimate": wald.estimate, "Std. Error": wald.std_error}
    if isinstance(model, RobustModel):
        return {"Value": wald.estimate, "Std. Error": wald.std_error, "t value": wald.statistic}
    letter = "t" if np.isfinite(model.test_df) else "z"
    return {**columns, f"{letter} value": wald.statistic, f"Pr(>|{letter}|)": wald.p_value}


@summary.register(Model)
def summarise_model(x: Model) -> Summary:
    kept, names = x.solution.system.kept, x.design.index()
    residual_df = len(x.observed) - x.rank if isinstance(x, RobustModel) else x.residual_df
    columns = _test_columns(x)
    components = {
        "coefficients": pd.DataFrame(columns, names).take(kept),
        "aliased": pd.Series(np.isnan(x.estimates), names),
        "df": (x.rank, residual_df, len(names)),
        "cov_unscaled": pd.DataFrame(
            x.solution.unscaled_covariance.copy(), names[kept], names[kept]
        ),
    }
    if isinstance(x, GeneralizedModel):
        names = ("dispersion", "deviance", "null_deviance", "aic", "df_residual", "df_null", "iter")
        components |= {name: getattr(x, name) for name in names}
        components["deviance_resid"] = x.frame.series(x.weighted_residuals)
    else:
        components |= {"sigma": x.scale, "residuals": x.by_row(x.weighted_residuals)}
    if isinstance(x, LinearModel):
        fit = x.overall
        f = pd.Series([fit.statistic, fit.df, x.residual_df], ["value", "numdf", "dendf"])
        components |= {"r_squared": fit.r_squared, "adj_r_squared": fit.adj_r_squared}
        components["fstatistic"] = f if fit.df else None
    return Summary(x, components)


@tidy.register(Summary)
def tidy_summary(x: Summary, *args: Any, **options: Any) -> pd.DataFrame:
    return tidy(x.model, *args, **options).dropna(subset="estimate").reset_index(drop=True)


@glance.register(Summary)
def glance_summary(x: Summary) -> pd.DataFrame:
    return glance(x.model).drop(columns=["logLik", "AIC", "BIC", "deviance"])


@summary.register(ModelFit)
def summarise_fit(x: ModelFit) -> Summary:
    return summarise_model(x.fit)


@summary.register(Groups)
def summarise_groups(x: Groups) -> dict[Any, Summary]:
    return {group: summarise_model(model) for group, model in x.items()}


@render.register(Summary)
def render_summary(x: Summary) -> str:
    if isinstance(x.model, RobustModel):
        return _robust(x.model, x.coefficients)
    if isinstance(x.model, GeneralizedModel):
        return _generalized(x.model, x.coefficients)
    assert isinstance(x.model, LinearModel)
    return _linear(x.model, x.coefficients)


def _coefficients(model: Model, table: pd.DataFrame) -> str:
    names = model.design.names
    if not names:
        return "No Coefficients\n"
    lost = len(names) - model.rank
    note = f" ({lost} not defined because of singularities)" if lost else ""
    columns = {name: model.with_aliased(values.to_numpy()) for name, values in table.items()}
    return f"Coefficients:{note}\n{coefficient_table(names, columns, np.isnan(model.estimates))}"


def _residuals(model: Model, df: int, zapped: bool) -> str:
    residuals = model.weighted_residuals
    if df > 5:
        quartiles = np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1])
        cells = format_numbers(zap_small(quartiles, 5) if zapped else quartiles, 4)
        return layout.named_vector(("Min", "1Q", "Median", "3Q", "Max"), cells)
    if df == 0:
        return f"ALL {model.rank} residuals are 0: no residual degrees of freedom!\n"
    labels = list(map(str, model.frame.labels(model.frame.rows)))
    return layout.named_vector(labels, format_numbers(residuals, 4))


def _linear(model: LinearModel, table: pd.DataFrame) -> str:
    weighted = "Weighted " if model.prior is not None and np.ptp(model.prior) else ""
    fit, df = model.overall, model.residual_df
    text = (
        f"\nCall:\n{call_text(model.request)}\n\n"
        f"{weighted}Residuals:\n{_residuals(model, df, zapped=True)}\n"
        f"{_coefficients(model, table)}\n"
        f"Residual standard error: {significant(model.scale, 4)} "
        f"on {df} degrees of freedom\n{deleted_line(model)}"
    )
    if fit.df:
        # formatC pads a number to one more than its digits.
        r2, adjusted, f = (format_general(value, 4, 5) for value in fit[:3])
        text += (
            f"Multiple R-squared:  {r2},\tAdjusted R-squared:  {adjusted} \n"
            f"F-statistic: {f} on {fit.df} and {df} DF,  "
            f"p-value: {format_p_values([fit.p_value], 4)[0]}\n"
        )
    return text


def _robust(model: RobustModel, table: pd.DataFrame) -> str:
    df = len(model.observed) - model.rank
    cells = format_numbers(round_decimal(table.to_numpy().ravel("F"), 4), nan="NaN")
    columns = [(name, cells[j * len(table) : (j + 1) * len(table)]) for j, name in enumerate(table)]
    return (
        f"\nCall: {call_text(model.request)}\nResiduals:\n{_residuals(model, df, zapped=False)}\n"
        f"Coefficients:\n{layout.matrix(model.design.names, columns, flush_right=False)}\n"
        f"Residual standard error: {significant(model.s, 4)} on {df} degrees of freedom\n"
        f"{deleted_line(model)}"
    ).removesuffix("\n")


def _generalized(model: GeneralizedModel, table: pd.DataFrame) -> str:
    null, residual = format_numbers([model.null_deviance, model.deviance], 5, "NaN")
    null_df, residual_df = format_numbers([model.df_null, model.residual_df], 15)
    return (
        f"\nCall:\n{call_text(model.request)}\n\n{_coefficients(model, table)}\n"
        f"(Dispersion parameter for {model.family.family} family taken to be "
        f"{format_number(model.dispersion)})\n\n"
        f"    Null deviance: {null}  on {null_df}  degrees of freedom\n"
        f"Residual deviance: {residual}  on {residual_df}  degrees of freedom\n"
        f"{deleted_line(model)}AIC: {format_number(model.aic, 5, nan='NA')}\n\n"
        f"Number of Fisher Scoring iterations: {model.iter}\n"
    )
