"""The three frames with which ModernDive teaches regression."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import as_model
from broomish.core.checks import check_count, public
from broomish.core.errors import BroomishError
from broomish.core.verbs import augment, glance, tidy
from broomish.formula.design import INTERCEPT
from broomish.inputs.frames import as_frame
from broomish.text.numerals import round_decimal


@public
def get_regression_table(
    model: Any,
    conf_level: float = 0.95,
    digits: int = 3,
    *,
    default_categorical_levels: bool = False,
) -> pd.DataFrame:
    """The coefficients of an `lm`, rounded. R: ``moderndive::get_regression_table``.

    A factor's level is named ``cyl: 6``, or ``cyl6`` with `default_categorical_levels`.

    Examples
    --------
    >>> br.get_regression_table(br.lm("mpg ~ wt", mtcars))["lower_ci"].tolist()
    [33.45, -6.486]
    """
    variables = _variables(model)
    table = tidy(model, conf_int=True, conf_level=conf_level)
    names = {INTERCEPT: "intercept"}
    if not default_categorical_levels:
        for name, column in variables.items():
            if column.dtype.kind not in "fiub":
                names |= {f"{name}{level}": f"{name}: {level}" for level in column.unique()}
    table["term"] = [
        names.get(term) or ":".join(names.get(part, part) for part in term.split(":"))
        for term in table["term"]
    ]
    table = table.rename(columns={"conf.low": "lower_ci", "conf.high": "upper_ci"})
    return _rounded(table.rename(columns=_snake_case), digits)


@public
def get_regression_points(
    model: Any, digits: int = 3, *, newdata: Any = None, ID: str | None = None
) -> pd.DataFrame:
    """Each row's fitted value and residual. R: ``moderndive::get_regression_points``.

    `ID` names a column of the data that identifies the rows, which are otherwise counted.

    Examples
    --------
    >>> br.get_regression_points(br.lm("mpg ~ wt", mtcars)).head(1)
       ID   mpg    wt  mpg_hat  residual
    0   1  21.0  2.62   23.283    -2.283
    """
    names = list(_variables(model))
    rows = augment(model, newdata=newdata)
    # New rows hold wt where the model frame holds log(wt), so then all their columns are shown.
    is_whole = all(name in rows for name in names[1:])
    shown = [n for n in names if n in rows] if is_whole else list(as_frame(newdata, "newdata"))
    points = rows[shown].copy()
    points[f"{names[0]}_hat"] = rows[".fitted"]
    if ".resid" in rows:
        points["residual"] = rows[".resid"]
    points = _rounded(points, digits)
    if ID is None:
        points.insert(0, "ID", np.arange(1, len(points) + 1), allow_duplicates=True)
    else:
        points.insert(0, ID, _identifiers(model, newdata, ID), allow_duplicates=True)
    return points.reset_index(drop=True)


@public
def get_regression_summaries(model: Any, digits: int = 3) -> pd.DataFrame:
    """The fit of an `lm` in one row. R: ``moderndive::get_regression_summaries``.

    Examples
    --------
    >>> br.get_regression_summaries(br.lm("mpg ~ wt", mtcars))[["r_squared", "rmse"]]
       r_squared   rmse
    0      0.753  2.949
    """
    _check_linear(model)
    mse = np.mean(as_model(model).residual_values("response") ** 2)
    row = glance(model).assign(mse=mse, rmse=np.sqrt(mse))
    shown = ["r.squared", "adj.r.squared", "mse", "rmse", "sigma", "statistic", "p.value", "df"]
    return _rounded(row[[*shown, "nobs"]].rename(columns=_snake_case), digits)


def _check_linear(model: Any) -> None:
    fitted = as_model(model)
    if "adj.r.squared" not in fitted.glance_row():
        raise fitted.lacks("adjusted R-squared, as lm() has. Use tidy(), augment() or glance()")


def _variables(model: Any) -> pd.DataFrame:
    """The response, then the predictors."""
    _check_linear(model)
    rows = augment(model)
    return rows[[name for name in rows if not str(name).startswith((".", "(weights)"))]]


def _identifiers(model: Any, newdata: Any, name: str) -> Any:
    data = getattr(model, "data", None) if newdata is None else newdata
    frame = as_frame(data, "the model's data")
    if name not in frame:
        raise BroomishError(f"ID must name a column of the data, and {name!r} does not.")
    if newdata is None:
        return frame[name].array[augment(model, data=frame)[".fitted"].notna().to_numpy()]
    return frame[name].array


def _snake_case(name: str) -> str:
    return name.replace(".", "_")


def _rounded(frame: pd.DataFrame, digits: int) -> pd.DataFrame:
    check_count("digits", digits, least=0)
    for name in frame.select_dtypes("floating"):
        frame[name] = round_decimal(frame[name].to_numpy(dtype=float, na_value=np.nan), digits)
    return frame
