"""Linear equations in a model's coefficients, read from text and written back as car does."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, listing, suggestion
from broomish.inputs.convert import measurements
from broomish.text.numerals import as_character

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def read_equations(given: Any, rhs: Any, names: Sequence[str]) -> tuple[Array, Array]:
    """L and c of ``L b = c``, from one or more texts, or from a matrix."""
    given = [given] if isinstance(given, str) else given
    if not is_list_like(given) or isinstance(given, Mapping) or not (cells := _cells(given)).size:
        raise BroomishError("Give the hypothesis as text, such as 'x1 = x2', or as a matrix.")
    if all(isinstance(cell, str) for cell in cells.flat):
        term = _term_pattern(names)
        rows = np.array([_read_equation(text, names, term) for text in cells.flat])
        matrix, constants = rows[:, :-1], 0 - rows[:, -1]
    else:
        matrix = _read_matrix(given, names)
        constants = np.zeros(len(matrix))
    if rhs is not None:
        if constants.any():
            raise BroomishError("The equations have right sides already. Leave rhs out.")
        constants = measurements(rhs if is_list_like(rhs) else [rhs], "rhs")
        if len(constants) != len(matrix):
            raise BroomishError(f"rhs needs one number for each of the {len(matrix)} equations.")
    if not (np.isfinite(matrix).all() and np.isfinite(constants).all()):
        raise BroomishError("The hypothesis has missing or infinite numbers. Replace them.")
    return matrix, constants


def _cells(given: Any) -> Array:
    return np.array(given if hasattr(given, "__array__") else list(given), dtype=object)


def _read_matrix(given: Any, names: Sequence[str]) -> Array:
    """Labels pick the columns if they are the coefficients' names."""
    if isinstance(given, pd.Series | pd.DataFrame) and set(given.keys()) == set(names):
        given = given[list(names)]
    cells = np.atleast_2d(_cells(given))
    if cells.shape[1:] != (len(names),) or not all(isinstance(c, Real) for c in cells.flat):
        raise BroomishError(
            f"The hypothesis matrix needs a column of numbers for each of the {len(names)} "
            f"coefficients: {listing(names, 12)}."
        )
    return cells.astype(float)


def _term_pattern(names: Sequence[str]) -> re.Pattern[str]:
    """A name may hold signs and spaces itself, so the longest that ends a term is taken."""
    longest = sorted(names, key=len, reverse=True)
    name = "|".join(r"\s*".join(map(re.escape, name.split())) for name in longest) or "(?!)"
    return re.compile(
        rf"\s*(?P<signs>(?:[-+]\s*)*)"
        rf"(?:(?:(?P<times>{_NUMBER})\s*\*?\s*)??(?P<name>{name})(?:\s*\*\s*(?P<by>{_NUMBER}))?"
        rf"|(?P<constant>{_NUMBER}))\s*(?=[-+=]|$)(?P<equals>=)?"
    )


def _read_equation(text: str, names: Sequence[str], term: re.Pattern[str]) -> Array:
    """The multiples of each coefficient, and last of 1, that add up to 0."""
    row, side, position = np.zeros(len(names) + 1), 1, 0
    while True:
        found = term.match(text, position)
        if found is None or (found["equals"] and side < 0):
            rest = text[position:].strip()
            word = re.split(r"[-+=]", rest.lstrip("-+ "))[0].strip()
            raise BroomishError(
                f"The hypothesis {text!r} cannot be read from {rest!r}.{suggestion(word, names)} "
                f"Write one linear equation, as in 'a - 2 * b = 1', in {listing(names, 12)}."
            )
        factors = (float(found[part] or 1) for part in ("times", "by", "constant"))
        column = _position(found["name"], names) if found["name"] else -1
        row[column] += side * (-1) ** found["signs"].count("-") * math.prod(factors)
        side, position = -1 if found["equals"] else side, found.end()
        if position == len(text) and not found["equals"]:
            return row


def _position(written: str, names: Sequence[str]) -> int:
    if written in names:
        return names.index(written)
    return ["".join(name.split()) for name in names].index("".join(written.split()))


def write_side(row: Array, names: Sequence[str]) -> str:
    """Such as ``wt - 2 hp``."""
    text = ""
    for j in np.flatnonzero(row).tolist():
        size = "" if abs(row[j]) == 1 else f"{as_character(abs(float(row[j])))} "
        text += f"{' - ' if row[j] < 0 else '  + '}{size}{names[j]}"
    return text.removeprefix("  + ").removeprefix(" ")


def write_constant(value: float) -> str:
    return "- " * (value < 0) + as_character(abs(value))
