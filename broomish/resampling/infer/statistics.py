"""infer's statistics, each computed for a whole batch of replicates at once."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from broomish.core.arrays import Array


class Batch(NamedTuple):
    """Each array has a row for each replicate. Categories are codes, counted from 0."""

    y: Array
    x: Array  # empty if there is no explanatory variable
    null: Array  # the mean, or each level's proportion, under a point null
    sizes: tuple[int, int]  # the numbers of levels of y and x
    is_reversed: bool = False  # whether `order` names the second of two groups first

    def in_order(self, values: Array) -> Array:
        """From a row for each of two groups."""
        return values[::-1] if self.is_reversed else values


class Statistic(NamedTuple):
    """`y` is "numeric", "binary" (1 for a success) or "categories"; `x` may be "" or "two" too."""

    y: str
    x: str
    compute: Callable[[Batch], Array]
    needs_null: bool = False


def _table(b: Batch, weights: Array | None = None) -> Array:
    """The count, or the total of `weights`, for each replicate and level of x."""
    reps, k = len(b.x), b.sizes[1]
    if b.x.strides[0] == 0 and k <= 32:  # every replicate has the same groups
        members = b.x[0] == np.arange(k)[:, None]
        if weights is None:
            return np.repeat(members.sum(axis=1, keepdims=True), reps, axis=1)
        return np.einsum("ki,ri->kr", members.astype(float), weights)
    cells = (b.x + k * np.arange(reps)[:, None]).ravel()
    totals = np.bincount(cells, None if weights is None else weights.ravel(), reps * k)
    return totals.reshape(reps, k).T


def _means(b: Batch) -> Array:
    return np.asarray(_table(b, b.y) / _table(b))


def _squares(b: Batch) -> Array:
    """Within each group, about its mean."""
    return _table(b, (b.y - np.take_along_axis(_means(b).T, b.x, axis=1)) ** 2)


def _medians(b: Batch) -> Array:
    medians = []
    for group, n in enumerate(_table(b)):
        ordered = np.sort(np.where(b.x == group, b.y, np.nan), axis=1)
        middle = np.column_stack([(n - 1) // 2, n // 2])
        medians.append(np.take_along_axis(ordered, middle, axis=1).mean(axis=1))
    return np.array(medians)


def _products(b: Batch) -> tuple[Array, ...]:
    x, y = (own - own.mean(axis=1, keepdims=True) for own in (b.x, b.y))
    return tuple(np.einsum("ij,ij->i", *pair) for pair in ((x, y), (x, x), (y, y)))


def _correlation(b: Batch) -> Array:
    xy, xx, yy = _products(b)
    return np.asarray(xy / np.sqrt(xx * yy))


def _one_t(b: Batch) -> Array:
    spread = np.where(np.ptp(b.y, axis=1) > 0, b.y.std(axis=1, ddof=1), np.nan)
    return np.asarray((b.y.mean(axis=1) - b.null) / spread * b.y.shape[1] ** 0.5)


def _welch_t(b: Batch) -> Array:
    n = _table(b)
    return np.asarray(
        np.subtract(*b.in_order(_means(b))) / np.sqrt(np.sum(_squares(b) / (n - 1) / n, axis=0))
    )


def _one_z(b: Batch) -> Array:
    return np.asarray((b.y.mean(axis=1) - b.null) / np.sqrt(b.null * (1 - b.null) / b.y.shape[1]))


def _two_z(b: Batch) -> Array:
    pooled = b.y.mean(axis=1)
    variance = pooled * (1 - pooled) * np.sum(1 / _table(b), axis=0)
    return np.asarray(np.subtract(*b.in_order(_means(b))) / np.sqrt(variance))


def _f(b: Batch) -> Array:
    n = _table(b)
    between, k = np.nansum(n * (_means(b) - b.y.mean(axis=1)) ** 2, axis=0), np.sum(n > 0, axis=0)
    return np.asarray(between / (k - 1) / (_squares(b).sum(axis=0) / (b.y.shape[1] - k)))


def _goodness_of_fit(b: Batch) -> Array:
    observed, expected = (
        _table(Batch(b.y, b.y, b.null, b.sizes[:1] * 2)),
        b.y.shape[1] * b.null[:, None],
    )
    return np.asarray(np.sum((observed - expected) ** 2 / expected, axis=0))


def _independence(b: Batch) -> Array:
    """With Yates's correction in a 2 by 2 table, as `chisq_test` has."""
    cells = b._replace(x=b.y * b.sizes[1] + b.x, sizes=(0, math.prod(b.sizes)))
    observed = _table(cells).reshape(*b.sizes, -1)
    expected = observed.sum(0, keepdims=True) * observed.sum(1, keepdims=True) / b.y.shape[1]
    gaps = np.maximum(np.abs(observed - expected) - 0.5 * (b.sizes == (2, 2)), 0)
    return np.asarray(np.nansum(gaps**2 / expected, axis=(0, 1)))


def _odds_ratio(b: Batch) -> Array:
    shares = b.in_order(_means(b))
    return np.asarray(np.divide(*(shares / (1 - shares))))


STATISTICS = {
    "mean": [Statistic("numeric", "", lambda b: b.y.mean(axis=1))],
    "median": [Statistic("numeric", "", lambda b: np.median(b.y, axis=1))],
    "sum": [Statistic("numeric", "", lambda b: b.y.sum(axis=1))],
    "sd": [Statistic("numeric", "", lambda b: b.y.std(axis=1, ddof=1))],
    "prop": [Statistic("binary", "", lambda b: b.y.mean(axis=1))],
    "count": [Statistic("binary", "", lambda b: b.y.sum(axis=1))],
    "diff in means": [Statistic("numeric", "two", lambda b: np.subtract(*b.in_order(_means(b))))],
    "diff in medians": [
        Statistic("numeric", "two", lambda b: np.subtract(*b.in_order(_medians(b))))
    ],
    "diff in props": [Statistic("binary", "two", lambda b: np.subtract(*b.in_order(_means(b))))],
    "ratio of means": [Statistic("numeric", "two", lambda b: np.divide(*b.in_order(_means(b))))],
    "ratio of props": [Statistic("binary", "two", lambda b: np.divide(*b.in_order(_means(b))))],
    "odds ratio": [Statistic("binary", "two", _odds_ratio)],
    "slope": [Statistic("numeric", "numeric", lambda b: np.divide(*_products(b)[:2]))],
    "correlation": [Statistic("numeric", "numeric", _correlation)],
    "t": [Statistic("numeric", "", _one_t, True), Statistic("numeric", "two", _welch_t)],
    "z": [Statistic("binary", "", _one_z, True), Statistic("binary", "two", _two_z)],
    "F": [Statistic("numeric", "categories", _f)],
    "Chisq": [
        Statistic("categories", "", _goodness_of_fit, True),
        Statistic("categories", "categories", _independence),
    ],
}
"""Each name, with its forms."""
