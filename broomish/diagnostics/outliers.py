"""The Bonferroni test of the largest studentized residuals."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import as_model
from broomish.base.parameters import critical_value, t_tail
from broomish.core.checks import check_count, public
from broomish.core.errors import BroomishError
from broomish.core.verbs import Pipeable
from broomish.diagnostics.measures import rstudent
from broomish.inputs.variable import label_text
from broomish.text.numerals import format_number, signif
from broomish.text.tables import numeric_table


@dataclass(frozen=True, eq=False, repr=False)
class Outliers(Pipeable):
    """The result of `outlierTest`. As in car, `bonf_p` is NaN where it would pass 1."""

    rstudent: pd.Series
    p: pd.Series
    bonf_p: pd.Series
    signif: bool  # whether any row passed the cutoff
    cutoff: float

    def __repr__(self) -> str:
        columns = {
            "rstudent": self.rstudent.to_numpy(),
            "unadjusted p-value": np.array([signif(p, 5) for p in self.p]),
            "Bonferroni p": np.array([signif(p, 5) for p in self.bonf_p]),
        }
        table = numeric_table(list(map(label_text, self.p.index)), columns, 7).removesuffix("\n")
        if self.signif:
            return table
        return (
            f"No Studentized residuals with Bonferroni p < {format_number(self.cutoff)}\n"
            f"Largest |rstudent|:\n{table}"
        )


@public
def outlierTest(model: Any, cutoff: float = 0.05, n_max: int = 10, order: bool = True) -> Outliers:
    """Test whether any row is an outlier, allowing for their number. R: ``car::outlierTest``.

    Parameters
    ----------
    model : model
        From `lm`, `glm` or `rlm`.
    cutoff : float
        Report the rows whose Bonferroni p-value is at most this, or else the most extreme one.
    n_max : int
        The most rows to report.
    order : bool
        Put the most extreme first, rather than keep the data's order.

    Examples
    --------
    >>> br.outlierTest(br.lm("mpg ~ wt", mtcars)).bonf_p.round(3).to_dict()
    {'Fiat 128': 0.537}
    """
    fit = as_model(model)
    check_count("n_max", n_max)
    if not cutoff >= 0:
        raise BroomishError(f"cutoff={cutoff!r} must be a p-value, or math.inf for every row.")
    influence, residuals = fit.influence, rstudent(fit).dropna()
    if residuals.empty:
        raise BroomishError("No row has a studentized residual. Use more rows, or fewer terms.")
    sizes, n = np.abs(residuals.to_numpy()), len(residuals)
    df = influence.fit.df_residual - 1 if influence.has_normal_errors else math.inf
    # Only the rows past the critical value need a p-value.
    rows = np.flatnonzero(sizes >= critical_value(min(cutoff / n, 1), df))
    if not (is_found := len(rows) > 0):
        rows = sizes.argmax(keepdims=True)
    largest = rows[np.argsort(-sizes[rows], kind="stable")[:n_max]]
    chosen = residuals.iloc[largest if order else np.sort(largest)]
    p = pd.Series(2 * t_tail(chosen.abs(), df), chosen.index, name=chosen.name)
    return Outliers(chosen, p, (n * p).where(n * p <= 1), is_found, cutoff)
