"""Model frames of formulas that are not fitted."""

import numpy as np
import pytest

from broomish.formula.build import read_frame
from broomish.formula.row_options import RowOptions
from tests.support import refuses


@pytest.mark.parametrize(
    ("formula", "columns", "rows"),
    [("~ x + g", ["x", "g"], 39), ("~ 1", [], 40), ("~ offset(k) + x", ["offset(k)", "x"], 39)],
)
def test_a_formula_may_have_no_response(d, formula, columns, rows):
    d.loc[3, "x"] = np.nan
    frame = read_frame(formula, d, RowOptions())
    assert (list(frame.used), len(frame)) == (columns, rows)
    assert len(frame.terms.offsets) == formula.count("offset")


def test_something_must_count_the_rows():
    with refuses("no variable", "data="):
        read_frame("~ 1", None, RowOptions())
