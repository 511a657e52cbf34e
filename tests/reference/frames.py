"""Frames as the plain lists that report.R reads and writes, and their comparison."""

import numpy as np
import pandas as pd


def decode(encoded):
    columns, index = [], encoded["index"]
    index = list(map(int, index)) if all(map(str.isdigit, index)) else index
    for column in encoded["columns"]:
        kind, values = column["type"], column["values"]
        if kind in ("factor", "ordered"):
            values = pd.Categorical(values, column["levels"], ordered=kind == "ordered")
        elif kind == "double":
            values = np.array([np.nan if v in (None, "NA") else float(v) for v in values])
        elif kind in ("integer", "logical"):
            values = pd.array(values, dtype="Int64" if kind == "integer" else "boolean")
        columns.append(pd.Series(values, index, name=column["name"]))
    return pd.concat(columns, axis=1) if columns else pd.DataFrame(index=index)


def encode(frame):
    columns = []
    for name, series in frame.items():
        kind = {"f": "double", "i": "integer", "b": "logical"}.get(series.dtype.kind, "character")
        levels = []
        if isinstance(series.dtype, pd.CategoricalDtype):
            kind, levels = (
                "ordered" if series.cat.ordered else "factor",
                list(series.cat.categories),
            )
        values = [None if pd.isna(value) else value for value in series.tolist()]
        columns.append({"name": name, "type": kind, "values": values, "levels": levels})
    return {"index": list(map(str, frame.index)), "columns": columns}


def assert_close(actual, expected, tolerance=1e-8, floor=None, what=""):
    """Each value agrees in relative terms, but for rounding noise beside the largest one."""
    actual, expected = (pd.Series(np.ravel(v)).astype("Float64") for v in (actual, expected))
    actual, expected = (v.to_numpy(float, na_value=np.nan) for v in (actual, expected))
    if floor is None:
        floor = tolerance / 100 * np.abs(expected[np.isfinite(expected)]).max(initial=0) + 1e-13
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=floor, err_msg=what)


def assert_same_frame(actual, expected, tolerance=1e-8, labelled=False, floors=None):
    assert list(actual.columns) == list(expected.columns), (actual.columns, expected.columns)
    assert len(actual) == len(expected)
    if labelled:
        assert list(map(str, actual.index)) == list(map(str, expected.index))
    for (name, ours), (_, theirs) in zip(actual.items(), expected.items()):
        if theirs.dtype.kind in "fib":
            assert_close(ours, theirs, tolerance, (floors or {}).get(name), what=name)
        else:
            words = ([None if pd.isna(v) else str(v) for v in column] for column in (ours, theirs))
            assert next(words) == next(words), name
