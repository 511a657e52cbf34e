"""Every ordinary form of a column becomes the same `Vector`."""

from __future__ import annotations

import datetime
import numbers
import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.inputs.misreads import require_numbers
from broomish.inputs.vector import SECONDS_PER_DAY, Vector, matrix, relabel
from broomish.text.numerals import as_character


def library_of(value: object) -> str:
    """The package that defines a value's type, known without importing that package."""
    return type(value).__module__.partition(".")[0]


def composed(text: str) -> str:
    """The one spelling of text that Unicode has two for, such as é as e and an accent."""
    return unicodedata.normalize("NFC", text)


def is_value(value: object) -> bool:
    """Whether a Python object is data, as opposed to a function, a module or the like."""
    plain = (str, numbers.Number, datetime.date, list, tuple, range)
    is_array = hasattr(value, "__array__") and not isinstance(value, type)
    return isinstance(value, plain) or is_array


def from_python(value: Any, name: str) -> Vector:
    """Copy a scalar, a sequence or a two-dimensional array."""
    if isinstance(value, pd.DataFrame) or getattr(value, "ndim", 1) == 2:
        frame = pd.DataFrame(value)
        columns = [from_python(column, name) for _, column in frame.items()]
        if not columns or any(column.is_coded for column in columns):
            raise BroomishError(f"The matrix {name!r} must hold numbers only. Pass it as data=.")
        names = list(map(str, frame)) if isinstance(value, pd.DataFrame) else []
        return matrix(np.column_stack([column.values for column in columns]), names)
    if not is_value(value) or getattr(value, "ndim", 1) > 2:
        raise BroomishError(
            f"{name!r} must be a value or a vector, not {type(value).__name__}. "
            "Of a model, pass a part such as resid(m)."
        )
    return from_column(as_series(value).array.copy(), name)


def measurements(value: Any, name: str) -> Array:
    """One column of numbers, in which NaN is allowed."""
    vector = from_python(value, name)
    require_numbers(vector, name)
    if np.isinf(vector.values).any():
        raise BroomishError(f"{name!r} has infinite values. Leave them out, or set them to NaN.")
    return vector.values


def as_series(value: Any) -> pd.Series:
    """A scalar, or a column from any library, as a Series that may share its memory."""
    if isinstance(value, pd.Series):
        return value
    if library_of(value) == "pyarrow":
        return value.to_pandas(integer_object_nulls=True)
    if library_of(value) == "polars":
        return _from_polars(value)
    return pd.Series(value if pd.api.types.is_list_like(value) else [np.asarray(value)[()]])


def _from_polars(column: Any) -> pd.Series:
    """Its own to_pandas needs pyarrow, and makes an Enum an ordered factor."""
    dtype, kind = column.dtype, type(column.dtype).__name__
    if kind == "Enum":
        return pd.Series(pd.Categorical(column.to_numpy(), dtype.categories.to_list()))
    if dtype.is_nested() or "128" in kind:  # NumPy has no type for these
        return pd.Series(column.to_list(), dtype=object)
    if dtype.is_integer() and column.null_count():
        return pd.Series(
            pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
        )
    series, zone = pd.Series(column.to_numpy()), getattr(dtype, "time_zone", None)
    return series.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else series


def from_column(column: Any, name: str) -> Vector:
    """Convert a pandas array, sharing its memory where it already holds doubles."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        labels = [_label(level) for level in dtype.categories]
        # pd.cut orders its intervals unasked, where R's cut does not.
        is_ordered = dtype.ordered and not isinstance(dtype.categories, pd.IntervalIndex)
        kind = "ordered" if is_ordered else "factor"
        return relabel(column.codes.astype(np.intp), labels, kind)  # type: ignore[arg-type]
    if isinstance(dtype, pd.IntervalDtype):
        return from_column(pd.Categorical(column), name)
    if isinstance(dtype, pd.ArrowDtype) and dtype.kind != "U":
        return from_column(as_series(column.__arrow_array__()).array, name)
    if dtype.kind in "fiub":
        is_numpy = isinstance(column, pd.arrays.NumpyExtensionArray)
        values = column if is_numpy else column.to_numpy(dtype=float, na_value=np.nan)
        values = np.asarray(values, dtype=float)
        if dtype.kind == "f":
            return Vector(values)
        return Vector(values, "logical") if dtype.kind == "b" else _integers(values, column)
    if dtype.kind in "Mm":
        return _from_times(pd.Index(column))
    return _from_objects(column, name)


def _integers(values: Array, column: Any) -> Vector:
    """Doubles round a long identifier, so its digits are kept beside them."""
    largest = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
    if largest < 2**53:
        return Vector(values, "integer")
    codes, distinct = pd.factorize(pd.Series(column), sort=True)
    return Vector(values, "integer", exact=Vector(codes, "factor", tuple(map(str, distinct))))


def _from_times(times: pd.Index) -> Vector:
    """Days if all are whole days, since pandas has no other way to hold R's dates; else seconds."""
    zone = getattr(times, "tz", None)
    if isinstance(times, pd.DatetimeIndex):
        times = times - pd.Timestamp(0, tz=zone).as_unit("s")
    seconds = Vector(np.asarray(times.total_seconds()), "seconds")
    if zone is not None:
        # A fixed offset prints as UTC+09:00, which pandas reads back without the letters.
        return Vector(seconds.values, "seconds", (re.sub(r"^UTC(?=[+-])", "", str(zone)),))
    return seconds if (seconds.values % SECONDS_PER_DAY > 0).any() else seconds.in_unit("days")


def _from_objects(column: Any, name: str) -> Vector:
    """Text, or whatever else an object column turns out to hold."""
    try:
        codes, distinct = column.factorize()
    except TypeError:
        raise _unusable(next(v for v in column if not pd.api.types.is_hashable(v)), name) from None
    values = distinct.tolist()
    types = set(map(type, values))

    def all_are(*kinds: type) -> bool:
        return all(issubclass(found, kinds) for found in types)

    def expand(per_value: Any) -> Array:
        return np.append(np.asarray(per_value, dtype=float), np.nan)[codes]

    if types == {str}:
        return relabel(codes, list(map(composed, values)), "text")
    if values and all_are(bool, np.bool_):
        return Vector(expand(values), "logical")
    if all_are(numbers.Number, np.bool_) and not any(issubclass(t, complex) for t in types):
        doubles = expand(values)
        return _integers(doubles, column) if all_are(numbers.Integral) else Vector(doubles)
    if all_are(datetime.date, np.datetime64) or all_are(datetime.timedelta):
        is_span = all_are(datetime.timedelta)
        is_mixed = len({str(getattr(value, "tzinfo", None)) for value in values}) > 1
        times = _from_times(
            pd.to_timedelta(values) if is_span else pd.to_datetime(values, utc=is_mixed)
        )
        return Vector(expand(times.values), times.kind, times.labels)
    for value in values:
        if not isinstance(value, str | numbers.Real | np.bool_ | pd.Interval):
            raise _unusable(value, name)
    return relabel(codes, [_label(value) for value in values], "text")


def _label(level: object) -> str:
    if isinstance(level, bool | np.bool_):
        return "TRUE" if level else "FALSE"
    if isinstance(level, float | np.floating):
        return as_character(float(level))
    label = composed(str(level))
    return label.removesuffix(" 00:00:00") if isinstance(level, pd.Timestamp) else label


def _unusable(value: object, name: str) -> BroomishError:
    return BroomishError(
        f"{name!r} holds {value!r}, a {type(value).__name__}, which cannot enter a model. "
        "Convert the column to numbers, text, booleans or dates."
    )
