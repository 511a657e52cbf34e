"""T tests of every pair of groups."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import choose, public
from broomish.core.components import Components
from broomish.core.errors import BroomishError, listing
from broomish.core.verbs import Pipeable
from broomish.htests.adjust import ADJUSTMENTS, adjusted
from broomish.htests.means import difference_error
from broomish.htests.moments import Moments, require_spread, require_varying_differences
from broomish.htests.samples import Source, present, read_groups, refuse_paired_formula
from broomish.htests.tails import read_side
from broomish.text import layout
from broomish.text.p_values import format_p_values


@dataclass(frozen=True, eq=False, repr=False)
class PairwiseTests(Components, Pipeable):
    """Adjusted p-values for each later level against each earlier one. R: a ``pairwise.htest``."""

    method: str
    data_name: str
    p_adjust_method: str
    levels: tuple[str, ...]
    p_values: Array  # the lower triangle, by rows

    @property
    def p_value(self) -> pd.DataFrame:
        return pd.DataFrame(
            self._triangle(self.p_values, np.nan), list(self.levels[1:]), list(self.levels[:-1])
        )

    def _triangle(self, values: Array, blank: Any) -> Array:
        cells = np.full((len(self.levels) - 1,) * 2, blank, dtype=values.dtype)
        cells[np.tril_indices(len(cells))] = values
        return cells

    def __repr__(self) -> str:
        cells = self._triangle(np.array(format_p_values(self.p_values, 2)), "-")
        columns = list(zip(self.levels, cells.T.tolist()))
        return (
            f"\n\tPairwise comparisons using {self.method} \n\ndata:  {self.data_name} \n\n"
            f"{layout.matrix(self.levels[1:], columns, flush_right=False)}\n"
            f"P value adjustment method: {self.p_adjust_method} "
        )


@public
def pairwise_t_test(
    x: Any,
    g: Any = None,
    p_adjust_method: str = "holm",
    pool_sd: bool | None = None,
    paired: bool = False,
    alternative: str = "two.sided",
    *,
    var_equal: bool = False,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    env: Any = None,
) -> PairwiseTests:
    """Compare the means of every pair of groups. R: ``pairwise.t.test``.

    Parameters
    ----------
    x, g : vector
        Values and their groups; or ``"y ~ g"`` and its data.
    p_adjust_method : str
        A method of `p_adjust`.
    pool_sd : bool, optional
        Whether all the groups share one standard deviation, as they do unless `paired`.
    paired : bool
        Whether to pair the values by their order within each group.
    alternative : {"two.sided", "less", "greater"}
        Of the later level against the earlier.
    var_equal, data, subset, na_action, env
        As for `t_test`.

    Examples
    --------
    >>> br.pairwise_t_test(mtcars["mpg"], mtcars["gear"]).p_value.round(3)
           3      4
    4  0.000    NaN
    5  0.077  0.218
    """
    adjustment, side = (
        choose("p_adjust_method", p_adjust_method, ADJUSTMENTS),
        read_side(alternative),
    )
    if paired and pool_sd:
        raise BroomishError("Paired tests cannot pool the standard deviation. Leave pool_sd out.")
    refuse_paired_formula(paired and isinstance(x, str))
    given = read_groups(x, g, Source(data, subset, na_action, env))
    samples = given.complete().samples
    limits.COMPARED.check(len(samples), repr(given.names[-1]))
    i, j = np.tril_indices(len(samples), -1)
    if paired:
        method = "paired t tests"
        t, df = _paired([given.samples[level] for level in samples], i, j)
    elif pool_sd is None or pool_sd:
        method, moments = "t tests with pooled SD", Moments.of(samples.values())
        error = np.sqrt(moments.pooled_variance() * (1 / moments.sizes[i] + 1 / moments.sizes[j]))
        t, df = (moments.means[i] - moments.means[j]) / error, np.asarray(moments.df)
    else:
        method = "t tests with non-pooled SD"
        moments = Moments.of(samples.values()) if var_equal else Moments.of_several(samples)
        error, df = difference_error(moments, i, j, var_equal)
        t = (moments.means[i] - moments.means[j]) / error
    tail = special.stdtr(df, {"less": t, "greater": -t}.get(side, -np.abs(t)))
    p_values = adjusted(2 * tail if side == "two.sided" else tail, adjustment)
    return PairwiseTests(method, " and ".join(given.names), adjustment, tuple(samples), p_values)


def _paired(samples: list[Array], later: Array, earlier: Array) -> tuple[Array, Array]:
    """The t statistics and their degrees of freedom."""
    if len(sizes := sorted(set(map(len, samples)))) > 1:
        raise BroomishError(f"Paired groups must be of one size, but have {listing(sizes)} values.")
    moments = Moments.of(_differences(samples[i], samples[j]) for i, j in zip(later, earlier))
    require_spread(moments.squares)
    return moments.means / np.sqrt(moments.variances / moments.sizes), moments.sizes - 1


def _differences(x: Array, y: Array) -> Array:
    if len(differences := present(x - y)) < 2:
        raise BroomishError("There are too few complete pairs: a variance needs 2 or more.")
    require_varying_differences(x, y)
    return differences
