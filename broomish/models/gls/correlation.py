"""`corAR1` and `corCompSymm`: what a user says of the errors, and what that means for the rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from broomish.core.arrays import Array
from broomish.core.checks import public
from broomish.core.errors import BroomishError, listing, warn
from broomish.formula.frame import ModelFrame
from broomish.formula.language.deparser import deparse
from broomish.formula.language.parser import parse_formula
from broomish.formula.language.syntax import Call, Chain, Dollar, Index, Name, Node, Number, String
from broomish.formula.terms import Variable
from broomish.inputs.vector import DESCRIPTIONS, Vector
from broomish.models.gls.whitening import Autoregressive, Errors, Exchangeable
from broomish.text.numerals import as_character


@dataclass(frozen=True, repr=False)
class Correlation(ABC):
    """The result of `corAR1` or `corCompSymm`. R: a ``corStruct``."""

    function: ClassVar[str]
    value: float
    form: str
    fixed: bool

    def __post_init__(self) -> None:
        if not -1 < self.value < 1:
            raise BroomishError(f"value={self.value} must be a correlation, between -1 and 1.")
        _read_form(self.form)

    @property
    def variables(self) -> list[Variable]:
        """Any time, and then the groups."""
        time, groups = _read_form(self.form)
        return [*time, *groups]

    @property
    def formula_text(self) -> str:
        return deparse(parse_formula(self.form))

    @property
    def written(self) -> str:
        """As it stands in a printed call."""
        given = [as_character(float(self.value))] if self.value else []
        given += [f"form = {deparse(String(self.formula_text))}"] if self.variables else []
        return f"{self.function}({', '.join([*given, *['fixed = TRUE'] * self.fixed])})"

    def __repr__(self) -> str:
        return self.written

    @abstractmethod
    def errors(self, frame: ModelFrame) -> Errors:
        """On the rows of a frame that has the `variables`."""

    def _groups(self, frame: ModelFrame) -> Array:
        """Each row's innermost group, counted from 0."""
        codes = np.zeros(len(frame), dtype=int)
        for variable in _read_form(self.form)[1]:
            vector = frame.used[variable.name]
            if vector.kind == "matrix":
                raise BroomishError(f"The group {variable.label!r} must be a single column.")
            own, distinct = pd.factorize((vector if vector.exact is None else vector.exact).values)
            codes = pd.factorize(codes * len(distinct) + own)[0]
        return codes


class AR1(Correlation):
    function = "corAR1"

    def errors(self, frame: ModelFrame) -> Errors:
        groups, (time, _) = self._groups(frame), _read_form(self.form)
        order = as_given = np.argsort(groups, kind="stable")
        is_first = np.diff(groups[order], prepend=-1) > 0
        if not time:
            _warn_of_closed_gaps(frame, order, is_first)
            return Autoregressive.of(order, np.where(is_first, np.inf, 1), is_regular=True)
        times = _times(frame.used[time[0].name], time[0].label)
        order = np.lexsort((times, groups))
        steps = _whole_steps(frame, times, order, is_first, time[0].label)
        is_regular = np.array_equal(order, as_given) and bool((steps[~is_first] == 1).all())
        return Autoregressive.of(order, steps, is_regular)


class CompoundSymmetry(Correlation):
    function = "corCompSymm"

    def errors(self, frame: ModelFrame) -> Errors:
        groups = self._groups(frame)
        errors = Exchangeable.of(np.argsort(groups, kind="stable"), np.bincount(groups))
        if self.value <= (least := -1 / (errors.size - 1)):
            raise BroomishError(
                f"value={self.value} is impossible in a group of {errors.size} rows. The "
                f"correlation must be above {least:.4g}."
            )
        return errors


@public
def corAR1(value: float = 0, form: str = "~ 1", fixed: bool = False) -> Correlation:
    """Errors whose correlation falls off as a power of the time apart. R: ``nlme::corAR1``.

    Parameters
    ----------
    value : float
        The correlation one step apart, if it is `fixed`. Otherwise the search needs no start.
    form : str
        ``"~ time"``, ``"~ time | group"``, or either with 1 for the order of the rows. Times are
        whole steps apart. Groups are independent, and may be nested as ``a/b``.
    fixed : bool
        Take `value` as known.

    Examples
    --------
    >>> m = br.gls("Employed ~ GNP", br.data("longley"), br.corAR1(form="~ Year"))
    >>> m.correlation.round(3).to_dict()
    {'Phi': 0.323}
    """
    return AR1(value, form, bool(fixed))


@public
def corCompSymm(value: float = 0, form: str = "~ 1", fixed: bool = False) -> Correlation:
    """Errors that are equally correlated within each group. R: ``nlme::corCompSymm``.

    Parameters
    ----------
    value, form, fixed
        As for `corAR1`. A time has no effect.

    Examples
    --------
    >>> m = br.gls("mpg ~ wt", mtcars, br.corCompSymm(form="~ 1 | cyl"))
    >>> m.correlation.round(3).to_dict()
    {'Rho': 0.552}
    """
    return CompoundSymmetry(value, form, bool(fixed))


def _read_form(form: str) -> tuple[list[Variable], list[Variable]]:
    """The time, if there is one, and the groups from the outermost."""
    formula = parse_formula(form)
    time, *rest = _operands(formula.right, "|")
    times = [] if time == Number(1.0) else [time]
    groups = [group for node in rest for group in _operands(node, "/")]
    are_variables = all(
        isinstance(node, Name | Call | Dollar | Index) and node != Name(".")
        for node in (*times, *groups)
    )
    if formula.left is not None or len(rest) > 1 or not are_variables:
        raise BroomishError(
            f"form={form!r} is not supported. Write '~ time', '~ 1 | group' or '~ time | a/b', "
            "with any arithmetic inside I()."
        )
    return list(map(Variable.of, times)), list(map(Variable.of, groups))


def _operands(node: Node, operator: str) -> tuple[Node, ...]:
    if isinstance(node, Chain) and set(node.operators) == {operator}:
        return node.operands
    return (node,)


def _times(vector: Vector, label: str) -> Array:
    if vector.is_coded or vector.kind == "matrix":
        raise BroomishError(
            f"The time {label!r} must be numbers or dates, but is {DESCRIPTIONS[vector.kind]}. "
            f"If it names the groups, write form='~ 1 | {label}'."
        )
    if not (np.abs(vector.values) < 2**53).all():
        raise BroomishError(
            f"The time {label!r} is infinite, or too large to count in steps of 1. Number the "
            "periods 1, 2, 3, ..."
        )
    return vector.values


def _whole_steps(
    frame: ModelFrame, times: Array, order: Array, is_first: Array, label: str
) -> Array:
    """From each sorted row back to the one before, or infinity for the first of a group."""
    exact = np.where(is_first, 1, np.diff(times[order], prepend=0))
    steps = np.round(exact)
    faults = {
        "repeats within a group": (
            exact == 0,
            f"If the rows are several series, name them as in form='~ {label} | id'.",
        ),
        "moves by a fraction of a step": (
            (np.abs(exact - steps) > 1e-6) | (steps == 0),
            f"Count it in whole steps, as in form='~ round(12 * {label})' for months.",
        ),
    }
    for problem, (is_wrong, remedy) in faults.items():
        if is_wrong.any():
            rows = frame.labels(frame.rows)[order[is_wrong]]
            raise BroomishError(f"The time {label!r} {problem}, in rows {listing(rows)}. {remedy}")
    return np.where(is_first, np.inf, steps)


def _warn_of_closed_gaps(frame: ModelFrame, order: Array, is_first: Array) -> None:
    """Where a dropped row lay between two neighbours in a series."""
    if frame.complete is None:
        return
    skips = np.diff(np.flatnonzero(frame.complete)[order])
    if (skips > 1)[~is_first[1:]].any():
        warn(
            "Rows with missing values were dropped, and corAR1() takes those on either side as "
            "one step apart. To keep the gaps, give it a time, as in form='~ year'."
        )
