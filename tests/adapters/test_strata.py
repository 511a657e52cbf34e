"""Fits whose likelihood is taken within strata."""

import numpy as np
import pytest
from statsmodels.discrete.conditional_models import ConditionalLogit

import broomish as br


@pytest.mark.filterwarnings("ignore:Dropped .* groups")
@pytest.mark.parametrize("labels", [[0.0, 1.0, np.nan], ["a", "b", None]])
@pytest.mark.parametrize("verb", [br.glance, br.augment, br.nobs])
def test_missing_groups_are_refused_by_name(labels, verb):
    x = np.random.default_rng(0).normal(size=(60, 2))
    fit = ConditionalLogit(np.arange(60) % 2, x, groups=np.repeat(labels, 20)).fit(disp=False)
    with pytest.raises(br.BroomishError, match="groups or strata are missing"):
        verb(fit)
