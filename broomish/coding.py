"""Contrast matrices and bases outside a formula, computed as they are inside one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from broomish.core.checks import public
from broomish.core.errors import BroomishError
from broomish.formula.contrasts import default_scheme
from broomish.formula.language import bases, codings, splines
from broomish.inputs.convert import from_python
from broomish.inputs.frames import as_frame, is_table
from broomish.inputs.misreads import require_numbers
from broomish.inputs.variable import own_labels
from broomish.inputs.vector import Vector


@public
def contrasts(x: Any, contrasts: bool = True) -> pd.DataFrame:
    """The columns that a model gives a factor by default, for each level. R: ``contrasts``.

    Examples
    --------
    >>> br.contrasts(br.factor(mtcars["cyl"]))
         6    8
    4  0.0  0.0
    6  1.0  0.0
    8  0.0  1.0
    """
    vector = from_python(x, "x")
    if not (vector.is_coded or vector.kind == "logical"):
        raise BroomishError("contrasts() needs a factor. Write contrasts(factor(x)).")
    labels = (vector.as_factor() if vector.is_coded else vector.coded()).labels
    levels = codings.read_levels(Vector(np.arange(len(labels)), "text", labels))
    return codings.scheme_matrix(default_scheme(vector), levels, in_full=not contrasts)


@public
def contr_treatment(n: Any, base: int = 1, contrasts: bool = True) -> pd.DataFrame:
    """Each level against the `base`, counted from 1. R: ``contr.treatment``.

    `n` is the number of levels, or their names. ``contrasts=False`` gives a column for each.

    Examples
    --------
    >>> br.contr_treatment(["a", "b", "c"], base=2)
         a    c
    a  1.0  0.0
    b  0.0  0.0
    c  0.0  1.0
    """
    return _scheme("contr.treatment", n, contrasts, base=base)


@public
def contr_SAS(n: Any, contrasts: bool = True) -> pd.DataFrame:
    """Each level against the last. R: ``contr.SAS``.

    Examples
    --------
    >>> list(br.contr_SAS(["a", "b", "c"]))
    ['a', 'b']
    """
    return _scheme("contr.SAS", n, contrasts)


@public
def contr_sum(n: Any, contrasts: bool = True) -> pd.DataFrame:
    """Each level but the last against the mean of all levels. R: ``contr.sum``.

    Examples
    --------
    >>> br.contr_sum(3).to_numpy().tolist()
    [[1.0, 0.0], [0.0, 1.0], [-1.0, -1.0]]
    """
    return _scheme("contr.sum", n, contrasts)


@public
def contr_helmert(n: Any, contrasts: bool = True) -> pd.DataFrame:
    """Each level against the mean of those before it. R: ``contr.helmert``.

    Examples
    --------
    >>> br.contr_helmert(3).to_numpy().tolist()
    [[-1.0, -1.0], [1.0, -1.0], [0.0, 2.0]]
    """
    return _scheme("contr.helmert", n, contrasts)


@public
def contr_poly(n: Any, scores: Any = None, contrasts: bool = True) -> pd.DataFrame:
    """Orthogonal polynomials in the `scores`, evenly spaced by default. R: ``contr.poly``.

    Examples
    --------
    >>> br.contr_poly(3)[".Q"].round(3).tolist()
    [0.408, -0.816, 0.408]
    """
    return _scheme("contr.poly", n, contrasts, scores=scores)


@public
def poly(x: Any, degree: int = 1, *, coefs: Any = None, raw: bool = False) -> Any:
    """Orthogonal polynomials, or `raw` powers, of one or more columns. R: ``poly``.

    Returns
    -------
    DataFrame or array
        A frame if `x` has an index. Pass its ``attrs["coefs"]`` as `coefs` to put other values
        on the same basis.

    Examples
    --------
    >>> br.poly(mtcars["wt"], 2).head(1).round(3)
                  1      2
    Mazda RX4 -0.11 -0.043
    """
    known = None if coefs is None else _recurrences(coefs, degree)
    values = _numbers(x)
    if known is not None and len(known) != (len(values.labels) or 1):
        raise BroomishError("coefs must come from poly() of as many columns as x has.")
    basis = bases.poly(values, **_vectors(degree=degree, raw=raw), _recurrences=known)
    if raw or basis.learned is None:
        return _like(x, basis, {})
    return _like(x, basis, {"coefs": basis.learned["_recurrences"].tolist()})


@public
def bs(
    x: Any,
    df: int | None = None,
    knots: Any = None,
    degree: int = 3,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> Any:
    """A B-spline basis with `df` columns, or with these inner `knots`. R: ``splines::bs``.

    Returns
    -------
    DataFrame or array
        A frame if `x` has an index. Its ``attrs`` put other values on the same basis:
        ``bs(new, **basis.attrs)``.

    Examples
    --------
    >>> br.bs(mtcars["wt"], df=4).attrs["knots"]
    [3.325]
    """
    shape = {"degree": degree, "intercept": intercept}
    given = _vectors(df=df, knots=knots, Boundary_knots=Boundary_knots, **shape)
    basis = splines.bs(_column(x), **given)
    return _like(x, basis, _learned(basis) | shape)


@public
def ns(
    x: Any,
    df: int | None = None,
    knots: Any = None,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> Any:
    """A natural cubic spline basis, returned as `bs` returns its own. R: ``splines::ns``.

    Examples
    --------
    >>> basis = br.ns(mtcars["wt"], df=2)
    >>> br.ns([3.0], **basis.attrs).round(3).tolist()
    [[0.504, -0.251]]
    """
    given = _vectors(df=df, knots=knots, intercept=intercept, Boundary_knots=Boundary_knots)
    basis = splines.ns(_column(x), **given)
    return _like(x, basis, _learned(basis) | {"intercept": intercept})


@public
def scale(x: Any, center: Any = True, scale: Any = True) -> Any:
    """Subtract each column's mean and divide by its standard deviation. R: ``scale``.

    `center` and `scale` are True, False, or a number for each column.

    Returns
    -------
    Series, DataFrame or array
        In the form of `x`. Its ``attrs`` treat other rows alike: ``scale(new, **z.attrs)``.

    Examples
    --------
    >>> br.scale([1, 2, 3]).tolist()
    [-1.0, 0.0, 1.0]
    """
    if is_table(x):
        x = as_frame(x, "x")
        center, scale = (_by_column(setting, x.columns) for setting in (center, scale))
    with np.errstate(all="ignore"):
        scaled = bases.scale(_numbers(x), **_vectors(center=center, scale=scale))
    if isinstance(x, pd.DataFrame):
        result = pd.DataFrame(scaled.values, x.index.view(), x.columns.view(), copy=False)
    elif isinstance(x, pd.Series):
        result = pd.Series(scaled.values, x.index.view(), name=x.name, copy=False)
    else:
        return scaled.values.reshape(np.shape(x) or 1)
    result.attrs = _learned(scaled)
    if isinstance(x, pd.DataFrame) and x.columns.is_unique:  # new rows may order them otherwise
        for key, values in result.attrs.items():
            result.attrs[key] = dict(zip(x.columns, np.resize(values, x.shape[1]).tolist()))
    return result


def _by_column(setting: Any, columns: pd.Index) -> Any:
    """Numbers with labels, such as ``train.mean()``, in the order of the columns."""
    if not isinstance(setting, pd.Series | Mapping):
        return setting
    if not all(column in setting for column in columns):
        raise BroomishError("center and scale must have a value under the name of each column.")
    return [setting[column] for column in columns]


def _scheme(scheme: str, n: Any, contrasts: bool, **options: Any) -> pd.DataFrame:
    given = from_python(n, "n")
    levels, own = codings.read_levels(given), _vectors(**options)
    table = codings.scheme_matrix(scheme, levels, own.get("base"), own.get("scores"), not contrasts)
    # Rows that are merely counted go to a factor's levels by position, and never by name.
    return table.set_axis(pd.RangeIndex(1, len(table) + 1)) if len(given) == 1 else table


def _vectors(**given: Any) -> dict[str, Vector]:
    return {key: from_python(value, key) for key, value in given.items() if value is not None}


def _numbers(x: Any) -> Vector:
    vector = from_python(as_frame(x, "x") if is_table(x) else x, "x")
    if vector.kind != "matrix":
        require_numbers(vector, "x")
    if len(vector) == 0:
        raise BroomishError("x has no values. Check the filter that produced it.")
    return vector


def _column(x: Any) -> Vector:
    if (vector := _numbers(x)).kind == "matrix":
        raise BroomishError("x must be one column, such as df['age'].")
    return vector


def _recurrences(coefs: Any, degree: int) -> Any:
    try:
        return np.array(coefs, dtype=float).reshape(len(coefs), 2, degree + 1)
    except (TypeError, ValueError):
        raise BroomishError("coefs must be attrs['coefs'] of a poly() of this degree.") from None


def _learned(result: Vector) -> dict[str, Any]:
    """As lists, since pandas compares the `attrs` of the frames that it combines."""
    return {key: value.values.tolist() for key, value in (result.learned or {}).items()}


def _like(x: Any, basis: Vector, attrs: dict[str, Any]) -> Any:
    values, labels = basis.values.reshape(len(basis), -1), own_labels(x)
    if labels is None:
        return values
    frame = pd.DataFrame(values, labels, list(basis.labels or ["1"]), copy=False)
    frame.attrs = attrs
    return frame
