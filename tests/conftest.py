import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import broomish as br

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=200, database=None
)
settings.load_profile("seeded")


@pytest.fixture
def mtcars():
    return br.data("mtcars")


@pytest.fixture
def d():
    """Forty rows of exactly representable numbers, so that any type can hold them."""
    rng = np.random.default_rng(7)
    frame = pd.DataFrame(
        {
            "x": rng.integers(4, 400, 40) / 8,
            "k": rng.integers(1, 100, 40),
            "g": rng.choice(["a", "B", "c"], 40),
            "flag": rng.uniform(size=40) < 0.5,
            "w": rng.integers(1, 4, 40),
        }
    )
    return frame.assign(y=frame["x"] + rng.integers(0, 200, 40) / 4)
