"""R's stream of uniform random numbers, on NumPy's Mersenne Twister.

``?Random`` names the generator. How a seed fills its state, and how its words become uniform
values, are read off R's outputs in tests/reference/examples/random.json.
"""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from broomish.core.arrays import Array
from broomish.core.checks import check_count
from broomish.core.errors import BroomishError

_AHEAD = 1024


class Stream:
    """Uniform values that can be looked at before they are used, as rejection methods need."""

    def __init__(self, seed: int | None = None) -> None:
        self._engine = np.random.MT19937()
        self._ahead, self._used = np.empty(0, dtype=np.uint32), 0
        self.is_seeded = seed is not None
        if seed is not None:
            if not abs(seed := int(seed)) < 2**31:
                raise BroomishError(f"seed={seed} must be under 2,147,483,648 in size, as in R.")
            # In .Random.seed each word is 69069 times the last, plus 1: the 52nd from the seed on.
            steps = itertools.accumulate(
                range(675), lambda x, _: (69069 * x + 1) % 2**32, initial=seed
            )
            key = np.array(list(steps)[52:], dtype=np.uint32)
            self._engine.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 624}}

    def peek_words(self, n: int) -> Array:
        """The next n values as 32 bits each, which stay in the stream."""
        if (short := n - (len(self._ahead) - self._used)) > 0:
            source = np.random.Generator(self._engine)
            fresh = source.integers(2**32, size=max(short, _AHEAD), dtype=np.uint32)
            self._ahead, self._used = np.concatenate([self._ahead[self._used :], fresh]), 0
        return self._ahead[self._used : self._used + n]

    def skip(self, n: int) -> None:
        """Use up n of the values that were peeked at."""
        self._used += n
        if self._used > 64 * _AHEAD:  # let go of a long run
            self._ahead, self._used = self._ahead[self._used :].copy(), 0

    def take(self, n: int) -> Array:
        """The next n values."""
        values = _uniform(self.peek_words(n))
        self.skip(n)
        return values

    def one_by_one(self) -> Iterator[float]:
        """The values as Python floats. Nothing else may draw while this is in use."""
        while True:
            for value in _uniform(self.peek_words(64)).tolist():
                self._used += 1
                yield value


def _uniform(words: Array) -> Array:
    values = words * 2.0**-32
    return np.maximum(values, 0.5 / (2**32 - 1), out=values)  # never quite 0


class _Current:
    lock = threading.RLock()
    stream = Stream()


@contextlib.contextmanager
def drawing() -> Iterator[Stream]:
    """The process's stream, which no other thread draws from meanwhile."""
    with _Current.lock:
        yield _Current.stream


def restart(seed: int | None) -> None:
    with _Current.lock:
        _Current.stream = Stream(seed)


def numpy_generator(seed: Any) -> np.random.Generator:
    """For draws that have no twin in R. With no `seed` it follows from the stream."""
    if seed is None:
        with drawing() as stream:
            return np.random.default_rng((stream.take(4) * 2**32).astype(np.uint32))
    if not isinstance(seed, np.random.Generator):
        check_count("seed", seed, least=0)
    return np.random.default_rng(seed)
