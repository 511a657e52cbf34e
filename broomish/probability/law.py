"""What all distributions share: logarithms, far tails, the ends of the support and point masses."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from broomish.core.arrays import EPSILON, Array
from broomish.core.errors import BroomishError, listing, warn
from broomish.probability.logarithms import mend

Formula = Callable[..., Any]

_UNDERFLOW, _OVERFLOW = 1e-280, 1e307
_FAR = 1e-30  # beyond this SciPy's inverses may not converge
_FUZZ = 1e-7  # a count may miss a whole number by this much, as in R


def is_whole(x: Array) -> Array:
    return ~(np.abs(x - np.rint(x)) > _FUZZ * np.maximum(1, np.abs(x)))


@dataclass(frozen=True)
class Law:
    """A distribution. Its formulas take arrays, and need be right only inside the support.

    Only the first three are required for a p and a q function.
    """

    tail: Formula  # (x, *parameters, upper)
    inverse: Formula  # (p, *parameters, upper)
    is_valid: Formula  # (*parameters)
    log_density: Formula | None = None  # (x, *parameters)
    far_tail: Formula | None = None  # as `tail`: its logarithm, where it underflows
    support: Formula = lambda *parameters: (0, np.inf)
    point_mass: Formula = lambda *parameters: np.nan  # its place, if there is no spread
    noncentral: Law | None = None  # with one more parameter

    def density(self, x: Array, *parameters: Array, log: bool) -> Array:
        assert self.log_density is not None
        (low, high), point = self.support(*parameters), self.point_mass(*parameters)
        logs = self.log_density(x, *parameters)
        logs = np.where((x < low) | (x > high) | np.isinf(x), -np.inf, logs)
        logs = mend(logs, ~np.isnan(point), lambda at: np.where(at, np.inf, -np.inf), x == point)
        return logs if log else np.exp(logs)

    def probability(self, x: Array, *parameters: Array, upper: bool, log: bool) -> Array:
        if log:
            logs = self._log_tail(x, *parameters, upper=upper)
            if self.far_tail is None and (np.isinf(logs) & self._is_inside(x, *parameters)).any():
                warn("A tail is too small for a double, so its logarithm is given as -inf.")
            return logs
        return self._tail(x, *parameters, upper=upper)

    def quantile(self, p: Array, *parameters: Array, upper: bool, log: bool) -> Array:
        x = self._inner_quantile(p, *parameters, upper=upper, log=log)
        x = mend(x, ~np.isnan(point := self.point_mass(*parameters)), np.positive, point)
        never, always = (-np.inf, 0) if log else (0, 1)
        first, last = self.support(*parameters)[:: -1 if upper else 1]
        x = mend(mend(x, p == never, np.positive, first), p == always, np.positive, last)
        return np.where((p >= never) & (p <= always), x + 0.0, np.nan)  # never -0.0

    def _is_inside(self, x: Array, *parameters: Array) -> Array:
        low, high = self.support(*parameters)
        return (x > low) & (x < high) & np.isnan(self.point_mass(*parameters))

    def _tail(self, x: Array, *parameters: Array, upper: bool) -> Array:
        (low, high), point = self.support(*parameters), self.point_mass(*parameters)
        tail = self.tail(x, *parameters, upper=upper)
        is_certain = (x < low) | (x >= high) | np.isinf(x) | ~np.isnan(point)
        return mend(tail, is_certain, np.not_equal, (x >= high) | (x >= point), upper)

    def _log_tail(self, x: Array, *parameters: Array, upper: bool) -> Array:
        def from_other_side(*arguments: Array) -> Array:
            return np.log1p(-self._tail(*arguments, upper=not upper)) + 0.0

        tail = self._tail(x, *parameters, upper=upper)
        logs = mend(np.log(tail), tail > 0.5, from_other_side, x, *parameters)
        if self.far_tail is None:
            return logs
        is_far = (tail < _UNDERFLOW) & self._is_inside(x, *parameters)
        return mend(logs, is_far, partial(self.far_tail, upper=upper), x, *parameters)

    def _inner_quantile(self, p: Array, *parameters: Array, upper: bool, log: bool) -> Array:
        if not log:
            return self._from_tail(p, np.log(p), *parameters, upper=upper)
        # The smaller tail holds the digits.
        x, rest = self._from_tail(np.exp(p), p, *parameters, upper=upper), -np.expm1(p)
        other_side = partial(self._from_tail, upper=not upper)
        return mend(x, rest < 0.5, other_side, rest, np.log(rest), *parameters)

    def _from_tail(self, p: Array, logs: Array, *parameters: Array, upper: bool) -> Array:
        x, is_far = self.inverse(p, *parameters, upper=upper), (p < _FAR) & np.isfinite(logs)
        if self.far_tail is not None:
            return mend(x, is_far, partial(self._bisect, upper=upper), logs, *parameters)
        if (is_far & (p == 0)).any():
            raise BroomishError(
                "A log probability below -745 is not supported for this distribution."
            )
        return x

    def _bisect(self, logs: Array, *parameters: Array, upper: bool) -> Array:
        """Doubles are in the order of their bits, so 64 halvings find any quantile."""

        def double(rank: Array) -> Array:
            return np.copysign(np.abs(rank).view(float), rank)

        high = np.full(len(logs), np.inf).view(np.int64)
        low = -high
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            found = self._log_tail(double(middle), *parameters, upper=upper)
            is_past = found <= logs if upper else found > logs
            low, high = np.where(is_past, low, middle), np.where(is_past, middle, high)
        x = double(high if upper else low)
        return np.where(np.abs(x) > _OVERFLOW, x * np.inf, x)


class Counts(Law):
    """A distribution on the whole numbers from 0, whose `inverse` need only be a guess."""

    def density(self, x: Array, *parameters: Array, log: bool) -> Array:
        if not (whole := is_whole(x)).all():
            warn(f"x should be whole numbers, so {listing(x[~whole])} has probability 0.")
        counts = np.where(whole, np.rint(x), -1)
        return _by_count(partial(super().density, log=log), counts, *parameters)

    def probability(self, x: Array, *parameters: Array, upper: bool, log: bool) -> Array:
        counts = np.where(x < 0, -1, np.floor(x + _FUZZ))
        return super().probability(counts, *parameters, upper=upper, log=log)

    def _tail(self, x: Array, *parameters: Array, upper: bool) -> Array:
        return _by_count(partial(super()._tail, upper=upper), x, *parameters)

    def _is_inside(self, x: Array, *parameters: Array) -> Array:
        return (x >= 0) & (x < self.support(*parameters)[1])

    def _inner_quantile(self, p: Array, *parameters: Array, upper: bool, log: bool) -> Array:
        chance, tail = (np.exp(p), self._log_tail) if log else (p, self._tail)
        # A probability that was computed another way must still find its own count.
        slack = EPSILON * (32 * -p if log else 32 * np.minimum(p, 1 - p) + p * (p < 1 - 1e-12))

        def is_enough(k: Array, target: Array, *own: Array) -> Array:
            found = tail(k, *own, upper=upper)
            return ~(found > target if upper else found < target)

        guess = self.inverse(np.clip(chance, 1e-300, 1 - EPSILON), *parameters, upper=upper)
        guess = np.clip(np.rint(guess), *self.support(*parameters))
        is_open = np.isfinite(guess) & np.isfinite(p) & (p < 0 if log else (p > 0) & (p < 1))
        target = p + slack if upper else p - slack
        return mend(guess, is_open, partial(_least_count, is_enough), guess, target, *parameters)


def _by_count(function: Formula, counts: Array, *parameters: Array) -> Array:
    """Many values of one distribution repeat a few counts, and each is computed just once."""
    is_long = counts.size > 1000 and all(own.shape in ((), counts.shape) for own in parameters)
    if is_long and all(np.ptp(own) == 0 for own in parameters):
        low, span = counts.min(), np.ptp(counts)
        if span < counts.size / 2 and low < 2**52:
            table = function(low + np.arange(span + 1), *(own.ravel()[:1] for own in parameters))
            return table[(counts - low).astype(np.intp)]
    return function(counts, *parameters)


def _least_count(is_enough: Formula, guess: Array, *arguments: Array) -> Array:
    """Stride out from the guess until the answer is bracketed, and then halve the bracket."""
    low, high = np.full_like(guess, -1), np.full_like(guess, np.inf)
    rows, trial, stride = np.arange(len(guess)), guess, 1.0
    while len(rows):
        enough = is_enough(trial, *(argument[rows] for argument in arguments))
        high[rows[enough]], low[rows[~enough]] = trial[enough], trial[~enough]
        below, above = low[rows], high[rows]
        middle = np.floor((below + above) / 2)
        step = np.maximum(stride, np.spacing(trial))
        trial = np.where(enough, np.maximum(above - step, middle), np.minimum(below + step, middle))
        is_open = (below < trial) & (trial < above)
        rows, trial, stride = rows[is_open], trial[is_open], 2 * stride
    return high
