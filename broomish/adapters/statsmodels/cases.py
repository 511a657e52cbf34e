"""The rows that a statsmodels model was fitted to, and the nearest thing to R's model frame.

The values are read back from the model's own arrays, since the user may have edited the frame.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from broomish.adapters.statsmodels.design import ExogDesign
from broomish.adapters.statsmodels.term_names import r_expression, r_name
from broomish.core.arrays import Array, Columns
from broomish.core.errors import BroomishError, listing
from broomish.formula.language.syntax import Name
from broomish.inputs.cases import Cases
from broomish.inputs.convert import from_python
from broomish.inputs.vector import Vector


@dataclass(frozen=True, eq=False)
class ResultsCases(Cases):
    model: Any
    design: ExogDesign
    response: Columns
    extras: Columns  # such as weights and offsets

    @classmethod
    def of(cls, model: Any, design: ExogDesign, response: Columns, extras: Columns) -> ResultsCases:
        complete = None
        if len(dropped := getattr(model.data, "missing_row_idx", ())):
            complete = np.ones(len(model.endog) + len(dropped), dtype=bool)
            complete[dropped] = False
        return cls(model, design, response, extras, complete=complete)

    def __len__(self) -> int:
        return len(self.model.endog)

    @property
    def is_labelled(self) -> bool:
        return self.model.data.row_labels is not None

    @cached_property
    def all_labels(self) -> pd.Index:
        kept, n_rows = self.model.data.row_labels, len(self) + self.n_omitted
        if kept is None or self.complete is None:
            return pd.RangeIndex(n_rows) if kept is None else kept
        index = getattr(self._frame, "index", ())
        if len(index) == n_rows and index[self.complete].equals(kept):
            return index
        # The dropped rows' labels are lost, so each borrows its neighbour's.
        return kept.take(np.maximum(np.cumsum(self.complete) - 1, 0))

    @property
    def _frame(self) -> Any:
        return getattr(self.model.data, "frame", None)

    def columns(self, rows: Array | None) -> Columns:
        columns = dict(self.response)
        found, lost = self._variables
        written = "".join(str(getattr(self.model, "formula", "")).partition("~")[2].split())
        for code in sorted(found, key=lambda code: written.find("".join(code.split()))):
            columns |= self._as_columns(code, found[code])
        columns |= self.from_frame(lost) if lost else {}
        return {name: values.copy() for name, values in {**columns, **self.extras}.items()}

    def columns_read(self) -> dict[str, Vector]:
        read = dict(self.response) if self.is_labelled else {}
        for code, values in self._variables[0].items() if self.design.spec is not None else ():
            if isinstance(r_expression(code), Name) and values.ndim == 2:
                read |= self._as_columns(code, values)
        return {name: from_python(values, name) for name, values in read.items()}

    @cached_property
    def _variables(self) -> tuple[Columns, list[str]]:
        exog = self.model.exog
        return ({}, []) if exog is None else self.design.variables(np.asarray(exog, dtype=float))

    def _as_columns(self, code: str, values: Any) -> Columns:
        name = code if self.design.spec is None else r_name(code)
        if isinstance(values, pd.Categorical):
            kind = getattr(self._frame, "dtypes", {}).get(name, "category")
            return {
                name: values if kind == "category" else values.categories.array.take(values.codes)
            }
        if values.ndim == 1 or values.shape[1] == 1:
            return {name: values.ravel()}
        return {f"{name}{j + 1}": column for j, column in enumerate(values.T)}

    def from_frame(self, codes: Sequence[str]) -> Columns:
        """The frame's columns behind these variables, if they are unchanged."""
        frame = pd.DataFrame(self._frame)
        used = frame.take(self.positions) if len(frame) == len(self.all_labels) else frame[:0]
        with contextlib.suppress(BroomishError):
            if len(used) and np.allclose(self.design.matrix(used), self.model.exog, 1e-12, 0):
                return {name: used[name].array for name in mentioned(frame, codes)}
        raise BroomishError(
            f"The frame has changed since the model was fitted, so {listing(codes)} cannot be "
            "read. Fit the model again, or give augment() the fitted frame as data=."
        )


def mentioned(names: Iterable[str], codes: Sequence[str]) -> list[str]:
    """Those of the columns that the Python code of these variables reads."""
    text = " ".join(codes)
    return [
        name for name in names if re.search(rf"(?<![\w.]){re.escape(str(name))}(?![\w(])", text)
    ]
