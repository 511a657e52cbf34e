"""Adjusted p-values."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from broomish.htests.adjust import adjusted, p_adjust
from tests.support import refuses

THEIRS = {"holm": "holm", "hochberg": "sh", "hommel": "hommel", "BH": "fdr_bh", "BY": "fdr_by"}


@pytest.mark.parametrize("method", THEIRS)
@pytest.mark.parametrize("decimals", [1, 2, 9])
def test_agrees_with_statsmodels(method, decimals):
    p = (np.random.default_rng(decimals).uniform(size=60) ** 4).round(decimals)
    np.testing.assert_allclose(adjusted(p, method), multipletests(p, method=THEIRS[method])[1])


def test_a_series_keeps_its_labels_and_missing_values():
    p = pd.Series([0.01, None, 0.03], list("abc"), name="p")
    pd.testing.assert_series_equal(p_adjust(p, "bonf"), 2 * p)


def test_refusals():
    with refuses("between 0 and 1", "1.5"):
        p_adjust([0.1, 1.5])
    with refuses("n=1", "2 or more"):
        p_adjust([0.1, 0.2], n=1)
    with refuses("Did you mean 'holm'"):
        p_adjust([0.1], "Holm")
