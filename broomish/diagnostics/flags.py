"""The rows that deserve a look, and what the coefficients owe to them."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.linear import LinearFit
from broomish.base.model import FittedModel, as_model
from broomish.base.refit import refit_rows
from broomish.core.arrays import Array
from broomish.core.checks import public
from broomish.core.errors import BroomishError, warn
from broomish.formula.design import Design
from broomish.formula.language.evaluate import evaluate
from broomish.formula.language.operators import scalar
from broomish.formula.language.parser import parse
from broomish.formula.language.scope import Environment, Scope
from broomish.formula.row_options import rows_labelled
from broomish.inputs.convert import from_python

Cutoff = float | str | None
_STD_RESID, _HAT, _COOKSD = 2, "3p/n", 1


@public
def diagnose(
    model: Any,
    std_resid: float | str | None = _STD_RESID,
    hat: float | str | None = _HAT,
    cooksd: float | str | None = _COOKSD,
) -> pd.DataFrame:
    """The rows that are outliers, have high leverage, or are influential.

    In R this is ``augment`` followed by ``filter``. An `rlm` is judged by its robust scale.

    Parameters
    ----------
    model : model
    std_resid, hat, cooksd : float or str
        The cut-offs: numbers, or expressions in ``n`` (rows) and ``p`` (coefficients). Courses
        also teach ``std_resid=3``, ``hat="4/n"`` or ``"6/n"``, and ``cooksd="4/n"``. None
        turns a rule off.

    Returns
    -------
    DataFrame
        The flagged rows of the data, with their measures and the columns ``.outlier``,
        ``.leverage`` and ``.influential``.

    Examples
    --------
    >>> br.diagnose(br.lm("mpg ~ wt", mtcars), hat="6/n")[["wt", ".outlier", ".leverage"]]
                            wt  .outlier  .leverage
    Lincoln Continental  5.424     False       True
    Chrysler Imperial    5.345      True      False
    Fiat 128             2.200      True      False
    Toyota Corolla       1.835      True      False
    """
    fit = as_model(model)
    columns, flagged = _flags(fit, std_resid, hat, cooksd)
    frame, table = fit.prepared.frame, fit.prepared.frame.table
    if table is not None and len(table) == len(frame.all_labels):
        data = table.frame.take(frame.positions[flagged])
    else:
        data = frame.to_pandas().take(flagged)
    data = data.loc[:, [name not in columns for name in data.columns]]
    return data.assign(**{name: values[flagged] for name, values in columns.items()})


@public
def sensitivity(model: Any, drop: Any = None) -> pd.DataFrame:
    """The coefficients with and without some rows, side by side.

    In R this is ``update(m, subset = ...)`` and two calls of ``tidy``.

    Parameters
    ----------
    model : model
    drop : label or list of labels, optional
        The rows to leave out. By default, those that `diagnose` flags.

    Returns
    -------
    DataFrame
        ``term``; ``estimate``, ``std.error`` and ``p.value``, each followed by its value
        ``.without`` the rows; the ``change``; and ``change.se``, which is that in standard errors.

    Examples
    --------
    >>> table = br.sensitivity(br.lm("mpg ~ wt", mtcars), drop="Chrysler Imperial")
    >>> table[["term", "estimate", "estimate.without"]].round(2)
              term  estimate  estimate.without
    0  (Intercept)     37.29             38.75
    1           wt     -5.34             -5.87
    """
    fit = as_model(model)
    positions = fit.prepared.frame.positions
    if drop is None:
        kept = np.delete(positions, _flags(fit, _STD_RESID, _HAT, _COOKSD)[1])
    else:
        kept = positions[~np.isin(positions, _rows_to_drop(fit, drop))]
    if len(kept) == 0:
        raise BroomishError("That would leave no rows. Name fewer in drop=.")
    refit = refit_rows(fit, kept)
    before, after = fit.for_inference(), refit.for_inference()
    position = {name: j for j, name in enumerate(after.names)}
    order = np.array([position.get(name, -1) for name in before.names], dtype=int)
    if label := _recoded_factor(fit.prepared.design, refit.prepared.design):
        warn(
            f"Those rows hold a whole level of {label!r}, without which its contrasts mean "
            "something else, so the coefficients cannot be compared. Use relevel() first."
        )
        order = np.full(len(order), -1)
    table: dict[str, Any] = {"term": before.names}
    for name, old, new in (
        ("estimate", before.estimates, after.estimates),
        ("std.error", before.std_errors, after.std_errors),
        ("p.value", before.p_values, after.p_values),
    ):
        table[name], table[f"{name}.without"] = old, np.append(new, np.nan)[order]
    change = table["estimate.without"] - before.estimates
    with np.errstate(all="ignore"):
        return pd.DataFrame({**table, "change": change, "change.se": change / before.std_errors})


def _recoded_factor(design: Design, redesign: Design) -> str | None:
    """A factor whose columns changed their meaning when it lost a level."""
    for old, new in zip(design.blocks, redesign.blocks):
        for (label, before), (_, after) in zip(old.parts, new.parts):
            if before is None or after is None:
                continue
            levels = design.predictors[label].labels
            left = [levels.index(level) for level in redesign.predictors[label].labels]
            table = before.table[:, left]
            if not np.array_equal(table[table.any(axis=1)], after.table):
                return label
    return None


def _rows_to_drop(model: FittedModel, drop: Any) -> Array:
    labels = model.cases.all_labels
    if isinstance(drop, pd.DataFrame):
        drop = drop.index
    is_one = not pd.api.types.is_list_like(drop) or (isinstance(drop, tuple) and labels.nlevels > 1)
    given = [drop] if is_one else list(drop)
    if not all(map(pd.api.types.is_hashable, given)):
        raise BroomishError("drop takes a row label or a list of them, such as df.index[:3].")
    wanted = pd.Index(given)
    if wanted.dtype == bool and labels.dtype != bool:
        raise BroomishError("drop takes row labels, not booleans. Pass df.index[condition].")
    return rows_labelled(wanted, labels, "drop")


def _flags(
    model: FittedModel, std_resid: Cutoff, hat: Cutoff, cooksd: Cutoff
) -> tuple[dict[str, Array], Array]:
    influence = model.influence
    standardized, distance = influence.standardized(), influence.cooks_distance()
    flags = {
        ".outlier": np.abs(standardized) > _cutoff(std_resid, "std_resid", influence.fit),
        ".leverage": influence.hat > _cutoff(hat, "hat", influence.fit),
        # A row with leverage 1 has no Cook's distance, because it alone decides a coefficient.
        ".influential": (distance > _cutoff(cooksd, "cooksd", influence.fit))
        | (influence.hat == 1),
    }
    measures = {".fitted": influence.fit.means, ".std.resid": standardized, ".hat": influence.hat}
    flagged = np.flatnonzero(np.any(list(flags.values()), axis=0))
    return {**measures, ".cooksd": distance, **flags}, flagged


def _cutoff(value: Cutoff, option: str, fit: LinearFit) -> float:
    if not isinstance(value, str):
        return np.inf if value in (None, np.inf) else scalar(from_python(value, option), option)
    node = parse(re.sub(r"(?<=\d)\s*(?=[a-df-z(])", "*", value))  # 3p is 3*p
    if not set(node.names()) <= {"n", "p"}:
        raise BroomishError(f"{option}={value!r} may use only n and p, as in '3p/n'.")
    return scalar(evaluate(node, Scope(None, Environment({"n": fit.nobs, "p": fit.rank}))), option)
