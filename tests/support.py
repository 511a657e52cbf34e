"""Assertions that several test files share."""

import re

import pandas as pd
import pytest

import broomish as br


def _all_of(fragments):
    return "(?s)" + "".join(f"(?=.*{re.escape(fragment)})" for fragment in fragments)


def refuses(*fragments):
    """Expect our error, with each of these in its message."""
    return pytest.raises(br.BroomishError, match=_all_of(fragments))


def warns(*fragments):
    return pytest.warns(br.BroomishWarning, match=_all_of(fragments))


def assert_same_fit(actual, expected, names=True):
    ours, theirs = (br.tidy(model).iloc[:, 0 if names else 1 :] for model in (actual, expected))
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9, atol=1e-12)
