"""What the bootstrap and the permutation test share: a seed, batches and a progress bar."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from broomish.core import limits
from broomish.core.checks import check_count


def seeded_generator(reps: int, seed: Any) -> np.random.Generator:
    check_count("reps", reps)
    limits.REPS.check(reps, "reps")
    if not isinstance(seed, np.random.Generator | None):
        check_count("seed", seed, least=0)
    return np.random.default_rng(seed)


def batches(reps: int, n_rows: int) -> Iterator[range]:
    """Runs of replicates small enough to hold at once, with a progress bar if they take long."""
    from tqdm import tqdm

    size = max(1, min(32, 2**21 // n_rows))
    with tqdm(total=reps, delay=2, leave=False, unit="fit", disable=sys.stderr is None) as bar:
        for start in range(0, reps, size):
            batch = range(start, min(start + size, reps))
            yield batch
            bar.update(len(batch))
