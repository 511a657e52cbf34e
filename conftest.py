"""Names that the docstrings' examples share, and settings that every test needs."""

import matplotlib
import pytest
from matplotlib import pyplot

import broomish

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def _example_names(doctest_namespace):
    doctest_namespace.update(br=broomish, mtcars=broomish.data("mtcars"))
    broomish.set_seed(None)
    yield
    pyplot.close("all")
