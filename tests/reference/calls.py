"""Checks a Python call against R's answer, as calls.R records it."""

import contextlib
import io

import numpy as np
import pandas as pd

import broomish as br
from tests.reference.frames import assert_close, assert_same_frame, decode


def session(**variables):
    """The names that a call may use."""
    return {**{name: getattr(br, name) for name in br.__all__}, "np": np, "pd": pd, **variables}


def check_call(python, answer, names):
    """`answer` may set a `tolerance`, and with `floor` the size of rounding noise around 0."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        value = eval(python, names)
    tolerance, floor = answer.get("tolerance", 1e-8), answer.get("floor")
    if "print" in answer:
        assert output.getvalue() == answer["print"], f"\n{output.getvalue()}R:\n{answer['print']}"
    elif "table" in answer:
        expected = decode(answer["table"])
        assert_same_frame(value, expected, tolerance, floors=dict.fromkeys(expected, floor))
    else:
        expected = [np.nan if text == "NA" else float(text) for text in answer["numbers"]]
        assert_close(value, expected, tolerance, floor)
