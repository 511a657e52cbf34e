"""The random part of a mixed model, as lme4 and broom.mixed show it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.base.parameters import Likelihood
from broomish.core.arrays import Array, Columns
from broomish.core.checks import choose
from broomish.core.errors import BroomishError, listing, suggestion
from broomish.text import layout
from broomish.text.numerals import format_numbers
from broomish.text.tables import lower_triangle, numeric_table


class Covariance(NamedTuple):
    """Of the effects of one random term."""

    group: str
    names: Sequence[str]
    matrix: Array

    @property
    def spreads(self) -> Array:
        return np.sqrt(self.matrix.diagonal())

    @property
    @np.errstate(invalid="ignore")
    def correlations(self) -> Array:
        return np.clip(self.matrix / self.spreads / self.spreads[:, None], -1, 1)

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Each variance and then each covariance, in lme4's order."""
        size = range(len(self.names))
        return [*zip(size, size), *itertools.combinations(size, 2)]


class ByFactor(dict[str, pd.DataFrame]):
    """A frame for each grouping factor, which prints as R's list of them."""

    std_errors: Callable[[], ByFactor] | None = None  # of random effects, for their plot

    def __missing__(self, name: str) -> pd.DataFrame:
        raise KeyError(f"No {name!r}.{suggestion(str(name), self)} There is {listing(self, 20)}.")

    def __repr__(self) -> str:
        tables = (
            f"${name if name.replace('.', '_').isidentifier() else f'`{name}`'}\n"
            + numeric_table(list(frame.index), dict(frame.items()), 7)
            for name, frame in self.items()
        )
        return "\n".join(tables)


@dataclass(frozen=True, eq=False, repr=False)
class VarianceComponents(Mapping[str, pd.DataFrame]):
    """The result of `VarCorr`: each term's covariance, under the name of its groups."""

    terms: Sequence[Covariance]
    sc: float  # the residual standard deviation, under R's name

    def __getitem__(self, group: str) -> pd.DataFrame:
        frames = {own.group: pd.DataFrame(own.matrix, own.names, own.names) for own in self.terms}
        return ByFactor(frames)[group].copy()

    def __iter__(self) -> Iterator[str]:
        return (own.group for own in self.terms)

    def __len__(self) -> int:
        return len(self.terms)

    @property
    def table(self) -> pd.DataFrame:
        """R's ``as.data.frame``."""
        return pd.DataFrame(self._rows(), columns=["grp", "var1", "var2", "vcov", "sdcor"])

    def _rows(self) -> list[tuple[str, str | None, str | None, float, float]]:
        rows: list[Any] = [
            (own.group, own.names[i], None, own.matrix[i, i], own.spreads[i])
            if i == j
            else (own.group, own.names[i], own.names[j], own.matrix[i, j], own.correlations[i, j])
            for own in self.terms
            for i, j in own.pairs
        ]
        return [*rows, ("Residual", None, None, self.sc**2, self.sc)]

    def tidy_columns(self, scales: str = "sdcor") -> Columns:
        is_vcov = choose("scales", scales, ("sdcor", "vcov")) == "vcov"
        lone, paired = ("var", "cov") if is_vcov else ("sd", "cor")
        groups, firsts, seconds, covariances, spreads = map(list, zip(*self._rows()))
        terms = [
            f"{paired}__{a}.{b}" if b else f"{lone}__{a or 'Observation'}"
            for a, b in zip(firsts, seconds)
        ]
        return {"group": groups, "term": terms, "estimate": covariances if is_vcov else spreads}

    def __repr__(self) -> str:
        return self.text(5).removesuffix("\n")

    def text(self, digits: int, with_variances: bool = False) -> str:
        terms = [*self.terms, Covariance("Residual", [""], np.array([[self.sc**2]]))]
        spreads = np.concatenate([own.spreads for own in terms])
        columns = [
            ("Groups", [own.group * (i == 0) for own in terms for i in range(len(own.names))]),
            ("Name", [name for own in terms for name in own.names]),
            *[("Variance", format_numbers(spreads**2, digits))] * with_variances,
            ("Std.Dev.", format_numbers(spreads, digits)),
        ]
        rows = [row for own in terms for row in lower_triangle(own.correlations, digits - 2)]
        for j in range(widest := max(map(len, rows))):
            columns.append(("Corr" * (j == 0), [row[j] if j < len(row) else "" for row in rows]))
        if widest:
            columns.append(("", [""] * len(rows)))
        return layout.matrix([""] * len(rows), columns, flush_right=False)


def stack_effects(
    parts: Mapping[str, Callable[[], Columns]], effects: str | Sequence[str]
) -> Columns:
    """broom.mixed's table of the chosen kinds of effect, from a function that makes each."""
    named = [effects] if isinstance(effects, str) else effects
    if not (wanted := {choose("effects", name, parts) for name in named}):
        raise BroomishError(f"effects is empty. Choose from {listing(parts)}.")
    frames = [pd.DataFrame({"effect": e, **make()}) for e, make in parts.items() if e in wanted]
    table = pd.concat(frames, ignore_index=True)
    leading = [name for name in ("effect", "group", "level") if name in table]
    return {name: table[name] for name in dict.fromkeys([*leading, *table])}


def mixed_glance(likelihood: Likelihood, sigma: float) -> dict[str, Any]:
    criterion = {"REMLcrit" if likelihood.restricted else "deviance": -2 * likelihood.value}
    first = {"nobs": likelihood.n, "sigma": sigma, **likelihood.glance_columns()}
    return {**first, **criterion, "df.residual": likelihood.n - likelihood.df}
