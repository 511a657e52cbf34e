"""What infer's verbs pass along: the variables, a null hypothesis, and the replicates."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import check_finite, choose, public
from broomish.core.errors import BroomishError, listing, shown, warn
from broomish.core.verbs import Pipeable, calculate, fit, generate, hypothesize
from broomish.formula.build import read_frame
from broomish.formula.language.deparser import deparse
from broomish.formula.language.syntax import Formula, Name, Number
from broomish.formula.row_options import RowOptions
from broomish.inputs.convert import from_python, measurements
from broomish.inputs.frames import as_frame
from broomish.inputs.misreads import misread_measurement, warn_of_odd_levels
from broomish.inputs.vector import Vector
from broomish.resampling.replicates import Draws


class Null(NamedTuple):
    kind: str  # "independence", "paired independence" or "point"
    parameter: str = ""  # of a point null: "mu", "med" or "p"
    values: Array = np.empty(0)  # for "p", one for each level


class Replicates(NamedTuple):
    kind: str
    draws: Draws  # of the variables that change


@dataclass(frozen=True, eq=False, repr=False)
class Specification(Pipeable):
    """The result of `specify`, `hypothesize` and `generate`. `table` is it as a DataFrame."""

    variables: Mapping[str, Vector]  # the response first
    formula: str
    success: str | None = None
    null: Null | None = None
    replicates: Replicates | None = None

    hypothesize = hypothesise = hypothesize
    generate = generate
    calculate = calculate
    fit = fit

    @property
    def response(self) -> Vector:
        return next(iter(self.variables.values()))

    def batches(self) -> Iterator[dict[str, Array]]:
        """Each variable's values or codes, with a row for each replicate; or the data's own."""
        own = {name: vector.values[None] for name, vector in self.variables.items()}
        if self.replicates is None:
            yield own
            return
        for changed in self.replicates.draws:
            shape = next(iter(changed.values())).shape
            yield {name: np.broadcast_to(changed.get(name, own[name]), shape) for name in own}

    def frame(self, values: Mapping[str, Array]) -> pd.DataFrame:
        vectors = {
            name: replace(own, values=values[name].ravel()) for name, own in self.variables.items()
        }
        return pd.DataFrame({name: vector.to_pandas() for name, vector in vectors.items()})

    @property
    def table(self) -> pd.DataFrame:
        n, reps = len(self.response), self.replicates.draws.reps if self.replicates else 1
        limits.HELD.check(n * reps * len(self.variables), "The table of the replicates")
        table = pd.concat(map(self.frame, self.batches()), ignore_index=True)
        if self.replicates:
            table.insert(0, "replicate", np.repeat(np.arange(1, reps + 1), n))
        return table

    def __repr__(self) -> str:
        first, *others = (
            f"{name} ({'factor' if own.is_coded else 'numeric'})"
            for name, own in self.variables.items()
        )
        lines = [f"Response: {first}", *[f"Explanatory: {', '.join(others)}"] * bool(others)]
        lines += [f"Null Hypothesis: {self.null.kind}"] if self.null else []
        size = f"{len(self.response):,} rows"
        if self.replicates:
            size = f"{self.replicates.draws.reps:,} replicates of {size}, by {self.replicates.kind}"
        return "\n".join([*lines, size])


@public
def specify(
    x: Any,
    formula: str | None = None,
    response: str | None = None,
    explanatory: str | None = None,
    success: Any = None,
) -> Specification:
    """Name the variables of an inference by simulation. R: ``infer::specify``.

    Parameters
    ----------
    x : DataFrame
        Rows with a missing value in the variables are left out, with a warning.
    formula : str, optional
        Of plain columns: ``"y ~ x"``, ``"y ~ a + b"`` or ``"y ~ NULL"``.
    response, explanatory : str, optional
        The columns, in place of a formula.
    success : optional
        The level of a response with two that is counted.

    Examples
    --------
    >>> br.specify(mtcars, "mpg ~ wt").calculate(stat="slope").round(3)
        stat
    0 -5.344
    """
    if (formula is None) == (response is None) or (formula is not None and explanatory is not None):
        raise BroomishError("Give a formula, or else response= and any explanatory=.")
    if response is not None:
        formula = deparse(
            Formula(Name(response), Name(explanatory) if explanatory else Number(1.0))
        )
    assert formula is not None
    frame = read_frame(formula, as_frame(x), RowOptions(), {}, needs_response=True)
    terms = frame.terms
    used = [terms.variables[i] for i in (0, *terms.predictors, *terms.offsets)]
    for variable in used:
        if not isinstance(variable.node, Name) or frame.used[variable.name].kind == "matrix":
            raise BroomishError(f"specify() takes plain columns. Make {variable.label} one first.")
    if frame.n_omitted:
        warn(f"Removed {frame.n_omitted} rows containing missing values.")
    variables = {own.name: frame.used[own.name] for own in used}
    for name, own in variables.items():
        if own.is_coded or own.kind == "logical":
            if cause := own.kind == "text" and misread_measurement(own, name):
                raise BroomishError(cause)
            variables[name] = own.as_factor().drop_unused()
            warn_of_odd_levels(variables[name].labels, name)
    specification = Specification(variables, deparse(terms.formula))
    if success is None:
        return specification
    levels = specification.response.labels if specification.response.is_coded else ()
    if len(levels) != 2 or (level := level_text(success)) not in levels:
        raise BroomishError(
            f"success={shown(success)} must be one of the response's two levels, but it has "
            f"{listing(levels) or 'numbers: make it a factor with br.factor()'}."
        )
    return replace(specification, success=level)


def level_text(value: Any) -> str:
    return " ".join(from_python(value, "level").strings())


def hypothesize_specification(
    x: Specification, null: str, p: Any = None, mu: float | None = None, med: float | None = None
) -> Specification:
    kind = choose("null", null, ("independence", "paired independence", "point"))
    given = {key: own for key, own in {"p": p, "mu": mu, "med": med}.items() if own is not None}
    if x.replicates is not None:
        raise BroomishError("hypothesize() comes before generate().")
    if len(given) != (kind == "point"):
        raise BroomishError("null='point' takes one of p, mu and med, and other nulls take none.")
    if (len(x.variables) > 1) != (kind == "independence"):
        raise BroomishError(
            "null='independence' needs an explanatory variable, and the other nulls need none. "
            "Change specify(), or the null."
        )
    if kind != "independence" and x.response.is_coded != (p is not None):
        raise BroomishError("p is for a response of categories; mu, med and pairs are for numbers.")
    if p is not None:
        return replace(x, null=Null(kind, "p", _proportions(p, x)))
    for parameter, value in given.items():
        check_finite(parameter, value)
        return replace(x, null=Null(kind, parameter, np.array([value], dtype=float)))
    return replace(x, null=Null(kind))


def _proportions(p: Any, x: Specification) -> Array:
    levels = x.response.labels
    if isinstance(p, Mapping | pd.Series):
        named = {level_text(level): share for level, share in p.items()}
        values = measurements([named.get(level, math.nan) for level in levels], "p")
        is_whole = len(named) == len(levels) and math.isclose(values.sum(), 1, rel_tol=1e-8)
        if is_whole and (values > 0).all():
            return values
    elif isinstance(p, float) and 0 < p < 1 and x.success is not None:
        return np.where(np.array(levels) == x.success, p, 1 - p)
    raise BroomishError(
        f"p must be the proportion of the level that success= names in specify(), or a dict of "
        f"positive proportions for {listing(levels, 12)} that add up to 1."
    )
