"""The rows that deserve a look, and what the coefficients owe to them."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from broomish.checks import public
from broomish.diagnostics.influence import Influence
from broomish.errors import BroomishError, warn
from broomish.formula.evaluate import evaluate
from broomish.formula.operators import scalar
from broomish.formula.parser import parse
from broomish.formula.rows import rows_labelled
from broomish.formula.scope import Environment, Scope
from broomish.inference.wald import Wald
from broomish.inputs.convert import from_python
from broomish.models.model import Model, as_model
from broomish.models.update import refit_rows
from broomish.numerals import Array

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
    fit = as_model(model, "diagnose")
    columns, flagged = _flags(fit, std_resid, hat, cooksd)
    frame, table = fit.frame, fit.frame.table
    if table is not None and len(table) == len(frame.all_labels):
        data = table.frame.take(frame.positions[flagged])
    else:
        data = fit.model.take(flagged)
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
    fit = as_model(model, "sensitivity")
    positions = fit.frame.positions
    if drop is None:
        kept = np.delete(positions, _flags(fit, _STD_RESID, _HAT, _COOKSD)[1])
    else:
        kept = positions[~np.isin(positions, _rows_to_drop(fit, drop))]
    if len(kept) == 0:
        raise BroomishError("That would leave no rows. Name fewer in drop=.")
    refit = refit_rows(fit, kept)
    before, after = Wald.of(fit), Wald.of(refit)
    position = {name: j for j, name in enumerate(refit.design.names)}
    order = np.array([position.get(name, -1) for name in fit.design.names], dtype=int)
    if label := _recoded_factor(fit, refit):
        warn(
            f"Those rows hold a whole level of {label!r}, without which its contrasts mean "
            "something else, so the coefficients cannot be compared. Use relevel() first."
        )
        order = np.full(len(order), -1)
    table: dict[str, Any] = {"term": fit.design.names}
    for name in ("estimate", "std.error", "p.value"):
        table[name] = getattr(before, name.replace(".", "_"))
        table[f"{name}.without"] = np.append(getattr(after, name.replace(".", "_")), np.nan)[order]
    change = table["estimate.without"] - before.estimate
    with np.errstate(all="ignore"):
        return pd.DataFrame({**table, "change": change, "change.se": change / before.std_error})


def _recoded_factor(model: Model, refit: Model) -> str | None:
    """A factor whose columns changed their meaning when it lost a level."""
    for old, new in zip(model.design.blocks, refit.design.blocks):
        for (label, before), (_, after) in zip(old.parts, new.parts):
            if before is None or after is None:
                continue
            levels = model.design.predictors[label].labels
            left = [levels.index(level) for level in refit.design.predictors[label].labels]
            table = before.table[:, left]
            if not np.array_equal(table[table.any(axis=1)], after.table):
                return label
    return None


def _rows_to_drop(model: Model, drop: Any) -> Array:
    labels = model.frame.all_labels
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
    model: Model, std_resid: Cutoff, hat: Cutoff, cooksd: Cutoff
) -> tuple[dict[str, Array], Array]:
    influence = Influence(model)
    standardized, distance = influence.standardized(), influence.cooks_distance()
    flags = {
        ".outlier": np.abs(standardized) > _cutoff(std_resid, "std_resid", model),
        ".leverage": influence.hat > _cutoff(hat, "hat", model),
        # A row with leverage 1 has no Cook's distance, because it alone decides a coefficient.
        ".influential": (distance > _cutoff(cooksd, "cooksd", model)) | (influence.hat == 1),
    }
    measures = {".fitted": model.means, ".std.resid": standardized, ".hat": influence.hat}
    flagged = np.flatnonzero(np.any(list(flags.values()), axis=0))
    return {**measures, ".cooksd": distance, **flags}, flagged


def _cutoff(value: Cutoff, option: str, model: Model) -> float:
    if not isinstance(value, str):
        return np.inf if value in (None, np.inf) else scalar(from_python(value, option), option)
    node = parse(re.sub(r"(?<=\d)\s*(?=[a-df-z(])", "*", value))  # 3p is 3*p
    if not set(node.names()) <= {"n", "p"}:
        raise BroomishError(f"{option}={value!r} may use only n and p, as in '3p/n'.")
    return scalar(
        evaluate(node, Scope(None, Environment({"n": model.nobs, "p": model.rank}))), option
    )
