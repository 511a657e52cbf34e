"""Marginal means or their contrasts, and the intervals and tests that follow."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from broomish.core import limits
from broomish.core.arrays import Array, Columns
from broomish.core.errors import BroomishError, warn
from broomish.core.verbs import Pipeable, confint, contrast, pairs, summary
from broomish.means.functions import LinearFunctions
from broomish.means.grid import require_known
from broomish.means.multiplicity import TWO_SIDED_ONLY, Multiplicity
from broomish.means.notes import inference_notes, scale_notes
from broomish.means.options import SummaryOptions, names_of
from broomish.means.report import MeansSummary, groups_of, listed
from broomish.means.scales import Scale


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Pipeable):
    """The result of `emmeans`, `emtrends`, `contrast` and `pairs`. R: an ``emmGrid``."""

    labels: pd.DataFrame
    functions: LinearFunctions
    name: str  # of the estimates' column
    scale: Scale | None
    averaged: Sequence[str]
    options: SummaryOptions
    term: str | None = None  # the variables that were contrasted
    pairs_within: frozenset[str] | None = None  # the groups that each hold all pairs of some means
    stuck_on: Scale | None = None  # a scale that contrasts cannot be brought back from
    source: tuple[pd.DataFrame, Any] | None = None  # the means' labels, and the contrasts' weights

    contrast = contrast
    pairs = pairs

    def test(self, null: Any = 0, **options: Any) -> MeansSummary:
        """The tests without the intervals. R: ``emmeans::test``."""
        return self.configured("test", **{**options, "null": null, "infer": (False, True)}).report()

    @property
    def table(self) -> pd.DataFrame:
        return self.report().table

    def __getitem__(self, column: str) -> pd.Series:
        return self.report()[column]

    @property
    def coefficients(self) -> pd.DataFrame:
        """Of each contrast, beside the means that it combines."""
        if self.source is None:
            raise BroomishError("coef() needs one set of contrasts. For the estimates use tidy().")
        labels, weights = self.source
        limits.HELD.check(math.prod(weights.shape), "The table of coefficients")
        table = pd.DataFrame(weights.toarray().T).rename(columns=lambda j: f"c.{j + 1}")
        return pd.concat([labels, table], axis=1)

    def __repr__(self) -> str:
        return repr(self.report())

    def configured(self, verb: str, **changes: Any) -> Estimates:
        options = self.options.updated(verb, changes)
        require_known(names_of(options.by), dict.fromkeys(self.labels), "by")
        return replace(self, options=options)

    @np.errstate(all="ignore")
    def report(self) -> MeansSummary:
        options, by = self.options, names_of(self.options.by)
        estimates, std_errors, df = self.functions.summarised()
        if options.df is not None:
            df = np.where(np.isnan(estimates), np.nan, options.df)
        groups, back = groups_of(self.labels, by), self._back_scale
        families = self._families(groups, np.where(np.isnan(df), np.inf, df))
        values: Columns = {self.name: estimates, "SE": std_errors, "df": df}
        if back:
            means, slopes = back.back(estimates)
            values = {back.mean_name: means, "SE": std_errors * np.abs(slopes), "df": df}
        has_df = np.isfinite(df).any()
        if options.infer[0]:
            names = ("lower.CL", "upper.CL") if has_df else ("asymp.LCL", "asymp.UCL")
            values |= dict(zip(names, self._limits(estimates, std_errors, families)))
        if options.infer[1]:
            null = self._null(groups)
            if (shown_null := back.back(null)[0] if back else null).any():
                values["null"] = shown_null
            ratios, p_values = self._tests(estimates - null, std_errors, families)
            values |= {"t.ratio" if has_df else "z.ratio": ratios, "p.value": p_values}
        if clashes := values.keys() & set(self.labels):
            raise BroomishError(
                f"The variable {clashes.pop()!r} is also a result's name. Rename it."
            )

        adjusted = [family for _, family in families]
        is_moot = max(map(len, groups)) == 1 or (adjusted and all(own.is_moot for own in adjusted))
        is_adjusted = options.adjust != "none" and not is_moot
        method = self.functions.parts[0].method if options.df is None else "user-specified"
        notes = [
            *[f"Results are averaged over the levels of: {', '.join(self.averaged)}"]
            * bool(self.averaged),
            *[f"Degrees-of-freedom method: {method}"] * bool(method),
            *scale_notes(None if back else self.scale, self.stuck_on),
            *inference_notes(options, back, adjusted if is_adjusted else [], len(groups)),
        ]
        labels = self._as_ratios() if back and self.term else self.labels
        return MeansSummary(labels, pd.DataFrame(values), by, notes, is_adjusted, self.term)

    def _as_ratios(self) -> pd.DataFrame:
        words = self.labels.drop(columns=list(names_of(self.options.by)))
        words = words.select_dtypes(exclude=["number", "bool"])
        return self.labels.assign(**{k: own.str.replace(" - ", " / ") for k, own in words.items()})

    def _limits(
        self, estimates: Array, std_errors: Array, families: Sequence[tuple[Array, Multiplicity]]
    ) -> Array:
        margins, side = 0 * std_errors, self.options.side
        for rows, family in families:
            margins[rows] = family.critical_values(1 - self.options.level) * std_errors[rows]
        lower = estimates - (np.inf if side == -1 else margins)
        limits = np.array([lower, estimates + (np.inf if side == 1 else margins)])
        return self._back_scale.back_limits(estimates, limits) if self._back_scale else limits

    @property
    def _back_scale(self) -> Scale | None:
        return self.scale if self.options.type == "response" else None

    def _families(self, groups: Sequence[Array], df: Array) -> list[tuple[Array, Multiplicity]]:
        """The estimable rows of each group."""
        options, estimable, root = self.options, self.functions.is_estimable, self.functions.root
        method, tails = options.adjust, 1 if options.side else 2
        is_one_sided = options.side or (options.delta and options.infer[1])
        is_unpaired = method == "tukey" and self.pairs_within != frozenset(names_of(options.by))
        if is_unpaired or (is_one_sided and method in TWO_SIDED_ONLY):
            needs = "one set of all pairs" if is_unpaired else "two-sided tests"
            warn(f"adjust={method!r} is only for {needs}, so 'sidak' was used.")
            method = "sidak"
        if method == "none":
            groups = [np.arange(len(df))]
        kept = (rows[estimable[rows]] for rows in groups)
        return [
            (rows, Multiplicity(method, root[rows], df[rows], tails)) for rows in kept if len(rows)
        ]

    def _null(self, groups: Sequence[Array]) -> Array:
        given, null = self.options.null, np.empty(len(self.labels))
        for rows in groups:
            if np.size(given) not in (1, len(rows)) or not np.isfinite(given).all():
                raise BroomishError(
                    f"null needs one finite number, or one for each of {len(rows)}."
                )
            null[rows] = given
        return null

    def _tests(
        self, gaps: Array, std_errors: Array, families: Sequence[tuple[Array, Multiplicity]]
    ) -> tuple[Array, Array]:
        side, delta = int(self.options.side), self.options.delta
        if delta and not side:  # the weaker of two one-sided tests
            gaps, side = np.abs(gaps), -1
        ratios, p_values = (gaps + side * delta) / std_errors, np.full(len(gaps), np.nan)
        evidence = side * ratios if side else np.abs(ratios)
        for rows, family in families:
            p_values[rows] = replace(family, tails=1 if side else 2).p_values(evidence[rows])
        return ratios, p_values


class EstimatesList(Pipeable, dict[str, Any]):
    """Several results by name, as ``e["contrasts"]`` or ``e.contrasts``. R: an ``emm_list``."""

    update = dict.update

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"This list has no {name!r}. It has {', '.join(self)}.")
        return self[name]

    def __repr__(self) -> str:
        return listed(self)


def summarise_estimates(x: Estimates, **options: Any) -> MeansSummary:
    return x.configured("summary", **options).report()


def confint_estimates(x: Estimates, **options: Any) -> MeansSummary:
    return x.configured("confint", **{**options, "infer": (True, False)}).report()


def update_estimates(x: Estimates, **options: Any) -> Estimates:
    return x.configured("update", **options)


def summarise_list(x: EstimatesList, **options: Any) -> EstimatesList:
    return EstimatesList({name: summary(own, **options) for name, own in x.items()})


def confint_list(x: EstimatesList, **options: Any) -> EstimatesList:
    return EstimatesList({name: confint(own, **options) for name, own in x.items()})
