"""`summary` of `influence_measures`: the rows that have a star."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from broomish.diagnostics.measures import RULES, InfluenceRules
from broomish.text import layout
from broomish.text.numerals import format_numbers, round_decimal


@dataclass(frozen=True, eq=False, repr=False)
class InfluenceSummary:
    """`table` has the measures of the rows that may be influential."""

    rules: InfluenceRules
    table: pd.DataFrame

    @classmethod
    def of(cls, frame: pd.DataFrame) -> InfluenceSummary | None:
        """None unless the frame is the result of `influence_measures`, or some of its rows."""
        rules = InfluenceRules(**frame.attrs[RULES]) if RULES in frame.attrs else None
        if rules is None or list(frame) != [*rules.columns, "inf"]:
            return None
        measures = frame.drop(columns="inf")
        return cls(rules, measures[rules.stars(measures.to_numpy(float)).any(axis=1)])

    def __repr__(self) -> str:
        call = " ".join(self.rules.call.split("\n"))
        heading = f"Potentially influential observations of\n\t {call} :\n"
        if self.table.empty:
            return f"{heading}NONE"
        values = self.table.to_numpy(float)
        cells = np.reshape(
            format_numbers(round_decimal(values.ravel(), 2), nan="NaN"), values.shape
        )
        starred = np.char.add(cells, np.where(self.rules.stars(values), "_*", ""))
        columns = list(zip(self.table.columns, starred.T.tolist()))
        rows = list(map(str, self.table.index))
        return f"{heading}\n{layout.matrix(rows, columns, flush_right=False)}".removesuffix("\n")
