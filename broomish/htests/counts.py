"""Chi-squared tests of counts: Pearson's and McNemar's."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from broomish.base.htest import HypothesisTest, chi_squared_test
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import public
from broomish.core.errors import BroomishError, listing, warn
from broomish.htests.samples import label_texts
from broomish.htests.simulation import Simulation
from broomish.htests.tables import Counts, read_table
from broomish.inputs.convert import measurements


@dataclass(frozen=True, repr=False)
class ChiSquaredTest(HypothesisTest):
    """Pearson's test. Its tables have the labels of the counts, or are arrays if they had none."""

    counts: Counts = field(kw_only=True, compare=False)
    means: Array = field(kw_only=True, compare=False)  # under the null hypothesis

    @property
    def observed(self) -> Any:
        return self.counts.like(self.counts.values.astype(np.int64))

    @property
    def expected(self) -> Any:
        return self.counts.like(self.means.copy())

    @property
    def residuals(self) -> Any:
        return self.counts.like((self.counts.values - self.means) / np.sqrt(self.means))

    @property
    def stdres(self) -> Any:
        shares = self.means / self.means.sum()
        rest = 1 - shares if shares.ndim == 1 else np.outer(1 - shares.sum(1), 1 - shares.sum(0))
        return self.residuals / np.sqrt(rest)


@public
def chisq_test(
    x: Any,
    y: Any = None,
    correct: bool = True,
    p: Any = None,
    rescale_p: bool = False,
    simulate_p_value: bool = False,
    B: float = 2000,
    *,
    seed: Any = None,
) -> ChiSquaredTest:
    """Pearson's test of independence, or of goodness of fit. R: ``chisq.test``.

    Parameters
    ----------
    x, y
        A table of counts of one way or two; or two factors.
    correct : bool
        Whether a 2 by 2 table has Yates' correction.
    p : vector or dict, optional
        The probabilities of a one-way table, equal by default. Labels are matched to the counts'.
    rescale_p : bool
        Whether to scale `p` to add up to 1.
    simulate_p_value : bool
        Whether to take the p-value from `B` random tables, drawn with `seed`.

    Examples
    --------
    >>> round(br.chisq_test(mtcars["am"], mtcars["vs"]).p_value, 4)
    0.5555
    """
    table = read_table(x, y)
    table = _one_way_if_flat(table) if y is None else table
    observed = table.values
    if observed.ndim == 1:
        method, df = "Chi-squared test for given probabilities", len(observed) - 1
        expected = observed.sum() * _probabilities(p, table, rescale_p)
        statistic, p_value = stats.chisquare(observed, expected)
    else:
        if p is not None:
            raise BroomishError("p= goes only with a one-way table, such as value_counts().")
        _require_margins(table)
        corrects = bool(correct) and not simulate_p_value
        statistic, p_value, df, expected = stats.chi2_contingency(observed, corrects)
        is_corrected = corrects and df == 1 and (observed != expected).all()
        method = "Pearson's Chi-squared test" + " with Yates' continuity correction" * bool(
            is_corrected
        )
    parameters = {"df": float(df)}
    if simulate_p_value:
        simulation = Simulation.of(B, seed)
        method, parameters = method + simulation.wording, {"df": math.nan}
        p_value = simulation.p_value(observed, lambda o: (o - expected) ** 2 / expected, expected)
    else:
        warn_if_sparse(
            expected, "simulate_p_value=True" + ", or fisher_test()" * (observed.ndim > 1)
        )
    values = method, table.name, "X-squared", float(statistic), float(p_value), parameters
    return ChiSquaredTest(*values, counts=table, means=expected)


def warn_if_sparse(expected: Array, remedy: str) -> None:
    if expected.min() < 5:
        warn(
            "The chi-squared approximation may be incorrect, since an expected count is below 5. "
            f"Use {remedy}."
        )


def _one_way_if_flat(table: Counts) -> Counts:
    """A single row or column is a one-way table."""
    if table.values.size < 2:
        raise BroomishError(f"This test needs 2 or more counts, but {table.name!r} has one.")
    if table.values.ndim == 1 or min(table.values.shape) > 1:
        return table
    axes = table.axes and (max(table.axes, key=len),)
    return Counts(table.values.ravel(), table.name, axes)


def _probabilities(p: Any, table: Counts, rescale: bool) -> Array:
    size = len(table.values)
    if p is None:
        return np.full(size, 1 / size)
    values = measurements(list(p.values()) if isinstance(p, Mapping) else p, "p")
    if len(values) != size:
        raise BroomishError(
            f"There are {size} counts but {len(values)} probabilities in p. Give one for each "
            "count, with a count of 0 for a level that does not occur."
        )
    if not (values > 0).all():
        raise BroomishError(f"Each probability must be above 0, but p is {listing(values)}.")
    if table.axes and (labels := _labels_of(p, table.axes[0])) is not None:
        values = _by_label(dict(zip(label_texts(labels), values)), label_texts(table.axes[0]))
    elif np.ptp(values):
        table.require_order("Give p as a dict of the levels, or use sort_index() on the counts.")
    if not (rescale or math.isclose(values.sum(), 1, rel_tol=1e-8)):
        raise BroomishError(
            f"The probabilities in p must sum to 1, not {values.sum():.9g}. Or pass rescale_p=True."
        )
    return np.asarray(values / values.sum())


def _labels_of(p: Any, levels: pd.Index) -> pd.Index | None:
    """An index that only counts from 0 is no label, unless the levels are those numbers."""
    if isinstance(p, Mapping):
        return pd.Index(list(p))
    if not isinstance(p, pd.Series):
        return None
    is_default = p.index.equals(pd.RangeIndex(len(p)))
    return None if is_default and set(p.index) != set(levels) else p.index


def _by_label(probabilities: dict[str, float], levels: list[str]) -> Array:
    if sorted(probabilities) != sorted(levels):
        raise BroomishError(
            f"p names {listing(probabilities)}, but the counts are of {listing(levels)}."
        )
    return np.array([probabilities[level] for level in levels])


def _require_margins(table: Counts) -> None:
    table.require_two_ways()
    margins = table.values.sum(axis=1), table.values.sum(axis=0)
    for axis, way in enumerate(("row", "column")):
        if not margins[axis].all():
            raise BroomishError(
                f"The {way} {listing(table.labels(axis)[margins[axis] == 0])} of the table is "
                "empty, so it has no expected counts. Leave it out."
            )


@public
def mcnemar_test(x: Any, y: Any = None, correct: bool = True) -> HypothesisTest:
    """Test the symmetry of a square table, or of two paired factors. R: ``mcnemar.test``.

    Examples
    --------
    >>> round(br.mcnemar_test([[794, 150], [86, 570]]).statistic, 3)
    16.818
    """
    from statsmodels.stats.contingency_tables import SquareTable, mcnemar

    table = _matched(read_table(x, y))
    _require_square(table)
    rows, columns = np.triu_indices(len(table.values), 1)
    above, below = table.values[rows, columns], table.values[columns, rows]
    if not (changes := above + below).all():
        at, levels = changes.argmin(), table.labels(0)
        raise BroomishError(
            f"No pair changes between {listing(levels[[rows[at], columns[at]]])}, so McNemar's "
            "statistic is undefined."
        )
    corrects = bool(correct and len(above) == 1 and above[0] != below[0])
    if corrects:
        statistic = mcnemar(table.values, exact=False).statistic
    else:
        statistic = SquareTable(table.values, shift_zeros=False).symmetry().statistic
    method = "McNemar's Chi-squared test" + " with continuity correction" * corrects
    return chi_squared_test(method, table.name, "McNemar's chi-squared", statistic, len(above))


def _matched(table: Counts) -> Counts:
    """With the same levels in the same order both ways, where the labels tell what those are."""
    if table.axes is None or len(table.axes) != 2:
        return table
    rows, columns = (pd.Index(label_texts(axis)) for axis in table.axes)
    if not (rows.is_unique and columns.is_unique and rows.isin(columns).any()):
        return table
    if not (rows.isin(columns).all() or columns.isin(rows).all()):
        raise BroomishError(
            f"The rows ({listing(rows)}) and the columns ({listing(columns)}) must have the same "
            "levels."
        )
    levels = max(rows, columns, key=len)
    limits.CELLS.check(len(levels) ** 2, "The table")
    frame = pd.DataFrame(table.values, rows, columns)
    frame = frame.reindex(index=levels, columns=levels, fill_value=0)
    return Counts(frame.to_numpy(), table.name, (levels, levels))


def _require_square(table: Counts) -> None:
    table.require_two_ways()
    if len(set(table.values.shape)) > 1:
        raise BroomishError("The table must be square, with the same levels in rows and columns.")
