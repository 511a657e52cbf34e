"""Checks a Python call against R's answer, as calls.R records it."""

import contextlib
import io

import numpy as np
import pandas as pd

import broomish as br
from tests.reference.frames import assert_close, assert_same_frame, decode


class Drawn:
    """What a figure's panel shows, in the form that drawn.R gives it."""

    def __init__(self, figure, panel=0):
        ax = figure.axes[panel]
        kinds = [(type(own).__name__, own) for own in ax.collections]
        self.points = [own.get_offsets().data for kind, own in kinds if kind == "PathCollection"]
        self.segments = [own.get_segments() for kind, own in kinds if kind == "LineCollection"]
        # An outline repeats its ends, so its distinct corners are kept.
        outlines = [own.get_paths()[0].vertices for kind, own in kinds if "Poly" in kind]
        self.bands = [np.sort(np.unique(own, axis=0)[:, 1]) for own in outlines]
        self.lines = [own.get_xydata() for own in ax.lines if not hasattr(own, "_xy1")]
        ends = [np.transpose([own._xy1, own._xy2]) for own in ax.lines if hasattr(own, "_xy1")]
        self.slopes = np.ravel([np.polyfit(x, y, 1)[::-1] for x, y in ends])
        self.labels = [own.get_text() for own in ax.texts]


def session(**variables):
    """The names that a call may use."""
    return {
        **{name: getattr(br, name) for name in br.__all__},
        "np": np,
        "pd": pd,
        "drawn": Drawn,
        **variables,
    }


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
