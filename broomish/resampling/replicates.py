"""What all resampling shares: a seed, batches and a progress bar."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from broomish.core import limits
from broomish.core.arrays import Columns
from broomish.core.checks import check_count
from broomish.probability.stream import Stream, drawing, numpy_generator

_MOST_KEPT = 2**23


def seeded_generator(reps: int, seed: Any) -> np.random.Generator:
    check_reps("reps", reps)
    return numpy_generator(seed)


def check_reps(option: str, reps: int) -> None:
    check_count(option, reps)
    limits.REPS.check(reps, option)


def batches(reps: int, n_rows: int, most: int = 32) -> Iterator[range]:
    """Runs of replicates small enough to hold at once, with a progress bar if they take long."""
    from tqdm import tqdm

    size = max(1, min(most, 2**21 // n_rows))
    with tqdm(total=reps, delay=2, leave=False, unit="fit", disable=sys.stderr is None) as bar:
        for start in range(0, reps, size):
            batch = range(start, min(start + size, reps))
            yield batch
            bar.update(len(batch))


def one_by_one(reps: int, n_rows: int, most: int = 32) -> Iterator[int]:
    """As ``range(reps)``, with the progress bar of `batches`."""
    return chain.from_iterable(batches(reps, n_rows, most))


class Draws:
    """Replicates that were taken from the stream, to be gone through a batch at a time.

    `draw` gives arrays with a row for each of so many replicates. If all of them would be too
    much to keep, they are drawn again when needed, from a copy of the stream as it was.
    """

    def __init__(self, reps: int, n_rows: int, draw: Callable[[Stream, int], Columns]) -> None:
        self.reps, self._n_rows, self._draw = reps, n_rows, draw
        self._kept: list[Columns] = []
        with drawing() as stream:
            self._start = copy.deepcopy(stream) if reps * n_rows > _MOST_KEPT else None
            for batch in self._from(stream):
                self._kept += [batch] if self._start is None else []

    def __iter__(self) -> Iterator[Columns]:
        return iter(self._kept) if self._start is None else self._from(copy.deepcopy(self._start))

    def _from(self, stream: Stream) -> Iterator[Columns]:
        for batch in batches(self.reps, self._n_rows, most=256):
            yield self._draw(stream, len(batch))
