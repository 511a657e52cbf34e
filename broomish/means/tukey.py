"""Tukey's honest significant differences between the levels of a model's factors."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.model import FittedModel, as_model
from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import check_level, public
from broomish.core.errors import BroomishError, listing, suggestion, warn
from broomish.core.verbs import Pipeable
from broomish.formula.language.deparser import deparse
from broomish.means.report import listed
from broomish.probability.tukey import range_quantile, range_tail
from broomish.text.numerals import format_number, round_decimal
from broomish.text.tables import numeric_table


@dataclass(frozen=True, eq=False, repr=False)
class TukeyDifferences(Pipeable, Mapping[str, pd.DataFrame]):
    """A frame of differences for each term, as ``t["a"]`` or ``t.a``."""

    _tables: Mapping[str, pd.DataFrame]
    call: str
    conf_level: float
    ordered: bool

    def __getitem__(self, term: str) -> pd.DataFrame:
        return self._tables[term].copy()

    def __getattr__(self, term: str) -> pd.DataFrame:
        if term.startswith("_") or term not in self._tables:
            raise AttributeError(term)
        return self[term]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        def text(table: pd.DataFrame) -> str:
            columns = {**table, "p adj": round_decimal(table["p adj"], 7)}
            return numeric_table(list(table.index), columns, 7).removesuffix("\n")

        return (
            "  Tukey multiple comparisons of means\n"
            f"    {format_number(100 * self.conf_level, 2)}% family-wise confidence level\n"
            + "    factor levels have been ordered\n" * self.ordered
            + f"\nFit: {self.call}\n\n"
            + listed({term: text(table) for term, table in self._tables.items()})
        )


@public
def TukeyHSD(
    model: Any,
    which: str | Sequence[str] | None = None,
    ordered: bool = False,
    conf_level: float = 0.95,
) -> TukeyDifferences:
    """Simultaneous intervals for the differences between levels. R: ``TukeyHSD``.

    Parameters
    ----------
    model : model
        From `aov` or `lm`, with no weights and no ``Error()``.
    which : str or list of str, optional
        The terms. By default, all that are made of factors.
    ordered : bool
        Sort the levels by their means first, so that every difference is positive.
    conf_level : float
        The chance that all of a term's intervals cover.

    Examples
    --------
    >>> br.TukeyHSD(br.aov("mpg ~ factor(cyl)", mtcars))["factor(cyl)"].round(3)
           diff     lwr    upr  p adj
    6-4  -6.921 -10.769 -3.072  0.000
    8-4 -11.564 -14.771 -8.356  0.000
    8-6  -4.643  -8.328 -0.958  0.011
    """
    check_level("conf_level", conf_level)
    fit = as_model(model)
    squares, design = fit.least_squares, fit.prepared.design
    if fit.case_weights is not None or not design.terms.has_intercept or squares.df_residual < 1:
        raise BroomishError(
            "TukeyHSD() needs an intercept, residual degrees of freedom and no weights. Use "
            "pairs(emmeans(...))."
        )
    fitted = set(design.assign[squares.factor.kept])
    terms = {
        label: j
        for j, (label, block) in enumerate(zip(design.terms.labels, design.term_blocks))
        if all(part.coding for part in block.parts) and j + 1 in fitted
    }
    wanted = list(terms) if which is None else [which] if isinstance(which, str) else list(which)
    for label in wanted or [""]:
        if label not in terms:
            raise BroomishError(
                f"TukeyHSD() compares the levels of factors. This model estimates "
                f"{listing(terms) or 'none'}.{suggestion(label, terms)} For a numeric code, fit "
                "factor(x)."
            )
    tables = {
        label: _differences(*_level_means(fit, terms[label]), fit, bool(ordered), conf_level)
        for label in wanted
    }
    return TukeyDifferences(
        tables, deparse(fit.prepared.call.as_recorded()), conf_level, bool(ordered)
    )


def _level_means(model: FittedModel, position: int) -> tuple[Array, Array, Array]:
    """Each cell's name, count, and mean of what the term and its margins add in their turns."""
    prepared, fit = model.prepared, model.least_squares
    design, factor = prepared.design, fit.factor
    term = design.terms.terms[position]
    factors = [
        prepared.matrix.predictors[part.label] for part in design.term_blocks[position].parts
    ]
    sizes = [len(own.labels) for own in factors]
    limits.COMPARISONS.check(math.comb(math.prod(sizes), 2), design.terms.labels[position])
    cells = np.ravel_multi_index([own.values for own in factors], sizes, order="F")
    counts = np.bincount(cells, minlength=math.prod(sizes))

    margins = [j + 1 for j, other in enumerate(design.terms.terms) if set(other) <= set(term)]
    is_own = np.isin(design.assign[factor.kept], [0, *margins])
    # In the orthonormal basis of the fit, each term has its own coordinates.
    effects = np.linalg.solve(factor.whitening[:, factor.kept].T, fit.coefficients[factor.kept])
    totals = np.bincount(cells, fit.matrix.times(effects * is_own @ factor.whitening), len(counts))
    observed = np.bincount(cells, fit.less_offset, len(counts))
    if not np.allclose(totals, observed, rtol=0, atol=1e-6 * fit.scale * counts.max()):
        warn(
            f"The design is unbalanced for {design.terms.labels[position]}, so TukeyHSD's "
            "differences depend on the order of the terms, as in R. Use pairs(emmeans(...))."
        )
    names = itertools.product(*(own.labels for own in reversed(factors)))
    with np.errstate(invalid="ignore"):
        return np.array([":".join(name[::-1]) for name in names], object), counts, totals / counts


@np.errstate(all="ignore")
def _differences(
    names: Array, counts: Array, means: Array, model: FittedModel, ordered: bool, level: float
) -> pd.DataFrame:
    k, df = len(means), model.df_residual
    order = np.argsort(means, kind="stable") if ordered else np.arange(k)
    first, second = (order[own] for own in np.triu_indices(k, 1))
    differences = means[second] - means[first]
    spread = model.residual_sd * np.sqrt((1 / counts[first] + 1 / counts[second]) / 2)
    margin = range_quantile(level, k, df, upper=False) * spread
    columns = {"diff": differences, "lwr": differences - margin, "upr": differences + margin}
    p_values = range_tail(np.abs(differences) / spread, k, df, upper=True)
    return pd.DataFrame({**columns, "p adj": p_values}, names[second] + "-" + names[first])
