"""Positions drawn as R's ``sample`` draws them, but counted from 0.

``?sample`` and ``?Random`` give the methods. Their use of the stream is read off R's outputs.
"""

from __future__ import annotations

import array
import operator

import numpy as np
import pandas as pd

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.probability.stream import Stream

_BLOCK = 2**16
_FEW_BITS = 8
_MASKS = [2 ** (n - 1).bit_length() - 1 for n in range(2**_FEW_BITS + 1)]


def sample_positions(
    stream: Stream, n: int, size: int, replace: bool = False, weights: Array | None = None
) -> Array:
    limits.HELD.check(size, "The sample")
    if size and not n:
        raise BroomishError("There are no values to draw from.")
    if size > n and not replace:
        raise BroomishError(
            f"Cannot take {size:,} from {n:,} without replacement. Take fewer, or pass "
            "replace=True."
        )
    if size == 0:
        return np.empty(0, dtype=np.int64)
    if weights is not None:
        return _weighted(stream, _checked(weights, n, 1 if replace else size), size, replace)
    if replace:
        return with_replacement(stream, n, size)
    if n > 10**7 and size <= n / 2:
        return _without_repeats(stream, n, size)
    limits.SHUFFLED.check(n, "A sample of over half the values")
    return without_replacement(stream, n, size)[0]


def with_replacement(stream: Stream, n: int, size: int) -> Array:
    """A candidate is rejected if it is n or more."""
    bits = (n - 1).bit_length()
    width, positions, filled = bits // 16 + 1, np.empty(size, dtype=np.int64), 0
    while filled < size:
        wanted = min(size - filled, _BLOCK)
        candidates = _candidates(stream.peek_words((wanted * 2**bits // n + 16) * width), bits)
        accepted = np.flatnonzero(candidates < n)[:wanted]
        stream.skip(width * (accepted[-1] + 1 if len(accepted) == wanted else len(candidates)))
        positions[filled : filled + len(accepted)] = candidates.take(accepted)
        filled += len(accepted)
    return positions


def _candidates(words: Array, bits: int) -> Array:
    """Numbers of so many bits, made from the upper halves of one or more words each."""
    width, halves = bits // 16 + 1, words >> 16
    candidates = halves[::width]
    for j in range(1, width):
        candidates = candidates.astype(np.int64) << 16 | halves[j::width]
    return candidates & 2**bits - 1


def without_replacement(stream: Stream, n: int, size: int, reps: int = 1) -> Array:
    """A row for each sample. The last of those left moves into the place of each that is drawn."""
    places = _places(stream, n, size, reps)
    if reps < 16 or size < n // 16:
        return np.array([_moved(row.tolist(), n) for row in places])
    left, starts = np.tile(np.arange(n), reps), np.arange(reps) * n
    for step, column in enumerate(places.T, 1):  # all the samples at once
        at = starts + column
        column[:], left[at] = left[at], left[starts + n - step]
    return places


def by_rounding(stream: Stream, n: int, size: int, reps: int) -> Array:
    """As `without_replacement`, by the older rule that ``?Random`` calls Rounding."""
    places = (stream.take(reps * size).reshape(reps, size) * (n - np.arange(size))).astype(int)
    return np.array([_moved(row, n) for row in places.tolist()])


def _places(stream: Stream, n: int, size: int, reps: int) -> Array:
    """For each sample one under n, one under n - 1, and so on, by runs of one number of bits."""
    places = array.array("q")
    for _ in range(reps):
        left = n
        while left > n - size:
            bits = (left - 1).bit_length()
            if bits <= _FEW_BITS:
                left = _last_places(stream, places, left, n - size)
                continue
            width, stop = bits // 16 + 1, max(n - size, 2**bits // 2, left - _BLOCK)
            words = stream.peek_words(width * ((left - stop) * 7 // 4 + 8))
            candidates = _candidates(words, bits).astype(np.int64)
            accepted = _accepted(left - candidates)[: left - stop]
            stream.skip(
                width * (accepted[-1] + 1 if len(accepted) == left - stop else len(candidates))
            )
            places.frombytes(candidates.take(accepted).tobytes())
            left -= len(accepted)
    return np.frombuffer(places, np.int64).reshape(reps, size)


def _accepted(room: Array) -> Array:
    """The positions whose `room` exceeds the count of those accepted before them.

    A guess is corrected until it stands, which takes a few rounds.
    """
    before = np.arange(len(room)) * 2 // 3
    guess = before < room
    while True:
        np.add.accumulate(guess[:-1], out=before[1:])
        if (corrected := before < room).tobytes() == guess.tobytes():
            return guess.nonzero()[0]
        guess = corrected


def _last_places(stream: Stream, places: array.array[int], left: int, stop: int) -> int:
    """Where runs are too short for NumPy to pay, go one by one. Returns how many are left."""
    halves, accepted = iter((stream.peek_words(n := 2 * (left - stop)) >> 16).tolist()), []
    for half in halves:
        if (place := half & _MASKS[left]) < left:
            accepted.append(place)
            if (left := left - 1) == stop:
                break
    stream.skip(n - operator.length_hint(halves))
    places.fromlist(accepted)
    return left


def _moved(places: list[int], n: int) -> list[int]:
    moved: dict[int, int] = {}  # what is now at each place that has changed
    for step, place in enumerate(places):
        last = n - 1 - step
        places[step], moved[place] = moved.get(place, place), moved.pop(last, last)
    return places


def _without_repeats(stream: Stream, n: int, size: int) -> Array:
    """From a huge population, a position that comes again is simply drawn again."""
    drawn = np.empty(0, dtype=np.int64)
    while len(drawn) < size:
        drawn = pd.unique(np.append(drawn, with_replacement(stream, n, size - len(drawn))))
    return drawn


def _checked(weights: Array, n: int, needed: int) -> Array:
    if len(weights) != n:
        raise BroomishError(
            f"There are {len(weights)} probabilities for {n} values. Give one each."
        )
    if not ((weights >= 0) & (weights < 1e290)).all() or np.count_nonzero(weights) < needed:
        raise BroomishError(
            f"The probabilities must be finite and 0 or more, and {needed} or more must be "
            "positive."
        )
    return np.asarray(weights / weights.cumsum()[-1])


def _weighted(stream: Stream, chances: Array, size: int, replace: bool) -> Array:
    """By inversion, over the values in order of falling probability."""
    n = len(chances)
    if (replace or size == 1) and np.count_nonzero(n * chances > 0.1) > 200:
        raise BroomishError(
            "R's draws with prob from over 200 values cannot be reproduced. For other draws use "
            "np.random.default_rng(seed).choice(x, size, p=prob)."
        )
    limits.WEIGHED.check(n * (1 if replace else size), "A weighted sample without replacement")
    order = _falling_order(chances.tolist())
    chances, uniforms = chances[order], stream.take(size)
    if replace:
        return order[np.searchsorted(chances.cumsum()[:-1], uniforms)]
    drawn = np.empty(size, dtype=np.int64)
    for i, uniform in enumerate(uniforms):
        totals = chances.cumsum()
        drawn[i] = np.searchsorted(totals, uniform * totals[-1])
        chances[drawn[i]] = 0
    return order[drawn]


def _falling_order(values: list[float]) -> Array:
    """By the textbook heapsort, which leaves equal values in the order that R's draws show."""
    heap = list(range(len(values)))

    def sift_down(parent: int, end: int) -> None:
        while (child := 2 * parent + 1) < end:
            if child + 1 < end and values[heap[child + 1]] < values[heap[child]]:
                child += 1
            if values[heap[parent]] <= values[heap[child]]:
                return
            heap[parent], heap[child], parent = heap[child], heap[parent], child

    for parent in reversed(range(len(heap) // 2)):
        sift_down(parent, len(heap))
    for end in reversed(range(1, len(heap))):
        heap[0], heap[end] = heap[end], heap[0]
        sift_down(0, end)
    return np.array(heap)
