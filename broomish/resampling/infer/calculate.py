"""A statistic of a specification's data, or of each of its replicates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError, listing, shown, warn
from broomish.core.verbs import calculate, hypothesize
from broomish.inputs.vector import Vector
from broomish.resampling.infer.specification import Specification, level_text, specify
from broomish.resampling.infer.statistics import STATISTICS, Batch, Statistic

_WORDS = {
    "": "no explanatory variable",
    "numeric": "numbers",
    "binary": "two levels, with success=",
    "two": "two levels",
    "categories": "a factor",
}


def calculate_statistic(x: Specification, stat: str, order: Any = None) -> pd.DataFrame:
    spelling = {name.lower(): name for name in STATISTICS}
    statistic = _form(spelling[choose("stat", stat.lower(), spelling)], x)
    (response, y), *others = x.variables.items()
    null = np.empty(0) if x.null is None else x.null.values
    if statistic.needs_null and not (x.null and x.null.parameter in ("mu", "p")):
        raise BroomishError(
            f"stat={stat!r} needs a null value. Give mu or p, to hypothesize() or observe()."
        )
    success = y.labels.index(x.success) if statistic.y == "binary" and x.success else None
    null = null[success] if success is not None and len(null) else null
    is_reversed = statistic.x == "two" and _is_reversed(order, others[0][1].labels)
    sizes = len(y.labels), len(others[0][1].labels) if others else 0

    def compute(values: Mapping[str, Array]) -> Array:
        ys = values[response] if success is None else (values[response] == success) * 1.0
        xs = values[others[0][0]] if others else np.empty(0)
        return statistic.compute(Batch(ys, xs, null, sizes, is_reversed))

    with np.errstate(all="ignore"):
        results = np.concatenate(list(map(compute, x.batches())))
    if lost := np.isnan(results).sum():
        warn(
            f"{lost} of {len(results)} statistics are NaN, as when a group is not drawn or is "
            "constant."
        )
    numbers = {"replicate": np.arange(1, len(results) + 1)} if x.replicates else {}
    return pd.DataFrame({**numbers, "stat": results})


def _form(name: str, x: Specification) -> Statistic:
    y, *others = x.variables.values()

    def kinds(own: Vector) -> set[str]:
        if not own.is_coded:
            return {"numeric"}
        two = {"two", *["binary"] * (x.success is not None)} if len(own.labels) == 2 else set()
        return two | ({"categories"} if len(own.labels) > 1 else set())

    if len(others) > 1:
        raise BroomishError(
            "calculate() takes one explanatory variable at most. For more use fit()."
        )
    for form in STATISTICS[name]:
        if form.y in kinds(y) and form.x in (kinds(others[0]) if others else {""}):
            limits.CELLS.check(
                256 * len(y.labels) * len(others[0].labels if others else ""), "The table"
            )
            return form
    needs = "; or ".join(f"{_WORDS[form.y]} ~ {_WORDS[form.x]}" for form in STATISTICS[name])
    raise BroomishError(
        f"stat={name!r} does not suit {x.formula}. It needs: {needs}. For a numeric code of "
        "groups, use br.factor()."
    )


def _is_reversed(order: Any, levels: Sequence[str]) -> bool:
    if order is None:
        warn(f"The statistic compares {levels[0]!r} with {levels[1]!r}. Give order= to choose.")
        return False
    given = list(map(level_text, order)) if isinstance(order, list | tuple) else []
    if sorted(given) != sorted(levels):
        raise BroomishError(f"order={shown(order)} must list the two levels, {listing(levels)}.")
    return given[0] != levels[0]


@public
def observe(
    x: Any,
    formula: str | None = None,
    response: str | None = None,
    explanatory: str | None = None,
    success: Any = None,
    null: str | None = None,
    p: Any = None,
    mu: float | None = None,
    med: float | None = None,
    stat: str = "mean",
    order: Any = None,
) -> pd.DataFrame:
    """The data's own statistic: `specify`, `hypothesize` and `calculate` in one. R: ``observe``.

    Examples
    --------
    >>> br.observe(mtcars, response="mpg", stat="median")
       stat
    0  19.2
    """
    own = specify(x, formula, response, explanatory, success)
    if any(given is not None for given in (null, p, mu, med)):
        own = hypothesize(own, null or "point", p, mu, med)
    return calculate(own, stat, order)
