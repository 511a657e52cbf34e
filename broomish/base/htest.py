"""The result of a hypothesis test."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from scipy import special

from broomish.core.components import Components
from broomish.core.verbs import Pipeable
from broomish.inputs.caller import variable_name
from broomish.inputs.written import as_written
from broomish.text import layout
from broomish.text.numerals import format_number, format_numbers
from broomish.text.p_values import format_p_values

_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


@dataclass(frozen=True, repr=False)
class HypothesisTest(Components, Pipeable):
    """The result of a test. R: an ``htest``. One with no statistic has no `statistic_name`."""

    method: str
    data_name: str
    statistic_name: str
    statistic: float
    p_value: float
    parameters: Mapping[str, float] = field(default_factory=dict)
    estimates: Mapping[str, float] = field(default_factory=dict)
    null_values: Mapping[str, float] = field(default_factory=dict)
    alternative: str | None = None
    conf_int: tuple[float, float] | None = None
    conf_level: float = 0.95

    @property
    def parameter(self) -> Any:
        return _component(self.parameters)

    @property
    def estimate(self) -> Any:
        return _component(self.estimates)

    @property
    def null_value(self) -> Any:
        return _component(self.null_values)

    def result_line(self) -> str:
        (p_value,) = format_p_values([self.p_value], 4)
        cells = format_numbers(self.parameters.values(), 5)
        parts = [f"{name} = {cell.strip()}" for name, cell in zip(self.parameters, cells)]
        if self.statistic_name:
            parts.insert(0, f"{self.statistic_name} = {format_number(self.statistic, 5)}")
        return ", ".join([*parts, f"p-value {'' if p_value.startswith('<') else '= '}{p_value}"])

    def __repr__(self) -> str:
        title = "".join(f"\t{line}\n" for line in _wrap(self.method))
        text = f"\n{title}\ndata:  {self.data_name}\n"
        text += "".join(f"{line}\n" for line in _wrap(self.result_line()))
        if len(self.null_values) == 1:
            ((name, value),) = self.null_values.items()
            relation = f"{_RELATIONS[self.alternative or 'two.sided']} {format_number(value)}"
            text += f"alternative hypothesis: true {name} is {relation}\n"
        elif self.alternative:
            text += f"alternative hypothesis: {self.alternative}\n"
            text += _titled("null values", self.null_values)
        if self.conf_int is not None:
            text += f"{format_number(100 * self.conf_level)} percent confidence interval:\n"
            text += f" {' '.join(format_numbers(self.conf_int))}\n"
        return text + _titled("sample estimates", self.estimates)


def chi_squared_test(
    method: str, data_name: str, statistic_name: str, statistic: float, df: int
) -> HypothesisTest:
    p_value = float(special.chdtrc(df, statistic))
    return HypothesisTest(method, data_name, statistic_name, float(statistic), p_value, {"df": df})


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(" ".join(text.split()), 71, break_on_hyphens=False)


def _titled(title: str, values: Mapping[str, float]) -> str:
    cells = format_numbers(values.values(), nan="NaN")
    return f"{title}:\n{layout.named_vector(list(values), cells)}" if values else ""


def _component(values: Mapping[str, float]) -> Any:
    """None, the one number, or a Series of several."""
    return pd.Series(values) if len(values) > 1 else next(iter(values.values()), None)


def data_name(sample: Any, default: str) -> str:
    """What a test's printout calls a sample: the argument as R would have it, if that is known."""
    return as_written(sample) or name_of(sample, default)


def name_of(sample: Any, default: str) -> str:
    """A sample's variable, or its column."""
    column = getattr(sample, "name", None)
    return variable_name(sample) or (column if isinstance(column, str) and column else default)
