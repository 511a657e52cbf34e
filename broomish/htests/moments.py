"""The sizes, means and variances from which the normal-theory tests follow."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from broomish.core.arrays import EPSILON, Array
from broomish.core.errors import BroomishError, listing


class Moments(NamedTuple):
    """Each has a value for each sample."""

    sizes: Array
    means: Array
    squares: Array  # about the mean

    @classmethod
    def of(cls, samples: Iterable[Array]) -> Moments:
        return cls(*np.array([_moments(sample) for sample in samples]).T)

    @classmethod
    def of_varying(cls, samples: Mapping[str, Array]) -> Moments:
        """For a test that needs the variance of every sample."""
        moments = cls.of_several(samples)
        if constant := [name for name, own in zip(samples, moments.squares) if own == 0]:
            raise BroomishError(
                f"The values of {listing(constant)} are constant, and this test needs each "
                "group to vary."
            )
        return moments

    @classmethod
    def of_several(cls, samples: Mapping[str, Array]) -> Moments:
        if lone := [name for name, sample in samples.items() if len(sample) < 2]:
            raise BroomishError(
                f"There are too few values in {listing(lone)}: a variance needs 2 or more."
            )
        return cls.of(samples.values())

    @property
    def variances(self) -> Array:
        """0 for a lone value, which adds nothing to a pooled variance."""
        return np.asarray(self.squares / np.maximum(self.sizes - 1, 1))

    @property
    def df(self) -> float:
        return float((self.sizes - 1).sum())

    def pooled_variance(self) -> float:
        if self.df == 0:
            raise BroomishError("There are too few values: a variance needs a group of 2 or more.")
        require_spread(self.squares.sum())
        return float(self.squares.sum() / self.df)

    def one_way(self, var_equal: bool) -> tuple[float, float, float]:
        """F, its denominator's degrees of freedom and its p-value; Welch's unless `var_equal`."""
        from statsmodels.stats.oneway import anova_generic

        self.pooled_variance()  # refuses constant data
        result = anova_generic(
            self.means, self.variances, self.sizes, "equal" if var_equal else "unequal"
        )
        return float(result.statistic), float(result.df[1]), float(result.pvalue)


def require_spread(spread: float | Array) -> None:
    if np.any(spread == 0):
        raise BroomishError(
            "The data are constant, within groups or as differences, so there is no variation "
            "to test against."
        )


def require_varying_differences(x: Array, y: Array) -> None:
    """The differences of ``x + 0.1`` and x vary only by the rounding of x."""
    differences = x - y
    spread = np.nanmax(differences) - np.nanmin(differences)
    require_spread(spread > 4 * EPSILON * np.nanmax(np.abs(x) + np.abs(y)))


def _moments(sample: Array) -> tuple[int, float, float]:
    mean = sample.mean()
    deviations = sample - mean
    squares = np.einsum("i,i", deviations, deviations)
    is_rounding = squares <= len(sample) * (16 * EPSILON * mean) ** 2
    return len(sample), mean, 0.0 if is_rounding else squares
