"""The few R helpers for data that pandas has no twin of."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

import pandas as pd

from broomish.core.checks import public
from broomish.core.errors import BroomishError, listing, warn
from broomish.formula.language import factors
from broomish.inputs.convert import from_python
from broomish.inputs.frames import as_frame
from broomish.inputs.misreads import require_numbers
from broomish.inputs.variable import own_labels
from broomish.inputs.vector import Vector, numbers, text


@public
def factor(x: Any, levels: Any = None, labels: Any = None, ordered: bool = False) -> Any:
    """Categories with R's levels, which are text. R: ``factor``.

    Parameters
    ----------
    x : vector
    levels : sequence, optional
        The levels in order. Other values become NaN. By default the values, sorted as in R.
    labels : sequence, optional
        New names for the levels.
    ordered : bool
        An ordered factor gets polynomial contrasts.

    Returns
    -------
    Series or Categorical
        A Series keeps its index. Anything else gives a Categorical, which pandas assigns by
        position.

    Examples
    --------
    >>> list(br.factor(["Banana", "apple", "cherry"]).categories)
    ['apple', 'Banana', 'cherry']
    """
    values = _column(x)
    given = (
        None if v is None else _column(v, k)
        for k, v in {"levels": levels, "labels": labels}.items()
    )
    result = factors.factor(values, *given, ordered=numbers(ordered, "logical"))
    if (lost := result.missing() & ~values.missing()).any():
        unlisted = values.take(lost).coded().drop_unused().labels
        warn(f"The values {listing(unlisted)} are not among the levels, and became NaN.")
    return _like(x, result)


@public
def relevel(x: Any, ref: Any) -> Any:
    """Make one level the reference, by moving it to the front. R: ``relevel``.

    Parameters
    ----------
    x : vector
    ref : str or number
        The level. A number that is no level is a position, counted from 1.

    Examples
    --------
    >>> list(br.relevel(mtcars["cyl"], "8").cat.categories)
    ['8', '4', '6']
    """
    levels, wanted = _column(x).as_factor(), _column(ref, "ref")
    if not wanted.is_coded and len(wanted) == 1 and (label := wanted.strings()[0]) in levels.labels:
        position = wanted.values[0] if wanted.kind == "integer" else 0
        if 1 <= position <= len(levels.labels) and levels.labels[int(position) - 1] != label:
            raise BroomishError(
                f"ref={ref!r} could be a level or, as in R, a position. Write ref={label!r}."
            )
        wanted = text(wanted)
    return _like(x, factors.relevel(levels, wanted))


@public
def cut(
    x: Any,
    breaks: Any,
    labels: Any = None,
    include_lowest: bool = False,
    right: bool | None = None,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> Any:
    """Group numbers into intervals, with R's breaks and labels. R: ``cut``.

    Parameters
    ----------
    x : vector
    breaks : int or sequence of float
        The number of intervals, or their ends. A value outside them becomes NaN.
    labels : sequence or False, optional
        Names for the intervals, or False for their numbers.
    include_lowest : bool
        Close the one outer end that would be open.
    right : bool, optional
        Close each interval on the right, rather than on the left. True unless `x` holds dates.
    dig_lab : int
        The digits in the default labels.
    ordered_result : bool
        Make an ordered factor.

    Returns
    -------
    Series or Categorical
        As for `factor`.

    Examples
    --------
    >>> list(br.cut(mtcars["wt"], [0, 3, 4, 6]).cat.categories)
    ['(0,3]', '(3,4]', '(4,6]']
    """
    given = {"breaks": breaks, "labels": labels, "dig_lab": dig_lab, "right": right}
    given |= {"include_lowest": include_lowest, "ordered_result": ordered_result}
    given = {key: value for key, value in given.items() if value is not None or key == "breaks"}
    arguments = {key: _column(value, key) for key, value in given.items()}
    values = _column(x)
    require_numbers(values, "x")
    return _like(x, factors.cut(values, **arguments))  # type: ignore[arg-type]


def _column(x: Any, name: str = "x") -> Vector:
    vector = from_python(x, name)
    if vector.kind == "matrix":
        raise BroomishError(f"{name} must be one column, such as df['group'].")
    return vector


def _like(x: Any, result: Vector) -> Any:
    values, labels = result.to_pandas(), own_labels(x)
    return values if labels is None else pd.Series(values, labels, name=getattr(x, "name", None))


@public
def clean_names(df: Any) -> pd.DataFrame:
    """A copy whose column names work in ``query`` and ``aes``. R: ``janitor::clean_names``.

    Examples
    --------
    >>> list(br.clean_names({".std.resid": [1], "Sepal.Length": [2], "2.5 %": [3]}))
    ['std_resid', 'sepal_length', 'x2_5_percent']
    """
    frame = as_frame(df, "df")
    names: dict[str, None] = {}
    for label in frame.columns:
        name = base = _snake_case(str(label))
        copies = 1
        while name in names:
            copies += 1
            name = f"{base}_{copies}"
        names[name] = None
    return frame.set_axis(list(names), axis=1)


def _snake_case(name: str) -> str:
    name = re.sub("['\"\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    name = name.replace("%", "_percent_").replace("#", "_number_")
    name = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    name = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", name)).strip("_").lower()
    return name if name[:1].isalpha() else f"x{name}"
