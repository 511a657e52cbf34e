"""Confidence intervals from a `boot`, as in Davison and Hinkley (1997), chapter 5."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from broomish.base.call import as_code
from broomish.base.htest import name_of
from broomish.core.arrays import Array, spread
from broomish.core.checks import check_level, choose, public
from broomish.core.errors import BroomishError, shown
from broomish.core.verbs import Pipeable
from broomish.formula.language.deparser import deparse
from broomish.formula.language.syntax import Argument, Call, Name, Node
from broomish.inputs.convert import measurements
from broomish.linalg.matrix import Dense
from broomish.linalg.qr import factorize
from broomish.resampling.boot import Boot
from broomish.resampling.replicates import one_by_one
from broomish.text.numerals import format_number, format_numbers, round_decimal

# Each kind's component, its name in the printout, and its heading there.
_KINDS = {
    "norm": ("normal", "normal", "      Normal        "),
    "basic": ("basic", "basic", "      Basic         "),
    "perc": ("percent", "percentile", "     Percentile     "),
    "bca": ("bca", "BCa", "       BCa          "),
}


@dataclass(frozen=True, eq=False, repr=False)
class BootIntervals(Pipeable):
    """Each kind that was asked for has a row for each level, which ends with the two limits."""

    R: int
    t0: float
    call: str
    normal: Array | None = None
    basic: Array | None = None
    percent: Array | None = None
    bca: Array | None = None

    def __repr__(self) -> str:
        kinds: list[tuple[Any, ...]] = [
            (own, *words)
            for key, *words in _KINDS.values()
            if (own := getattr(self, key)) is not None
        ]
        ends = np.abs([own[:, -2:] for own, *_ in kinds])
        decimals = 4 - max(0, math.ceil(math.log10(ends.max(initial=1e-9))))
        text = (
            "BOOTSTRAP CONFIDENCE INTERVAL CALCULATIONS\n"
            f"Based on {self.R} bootstrap replicates\n\nCALL : \n{self.call}\n\nIntervals : "
        )
        for line in [kinds] if len(kinds) < 4 else [kinds[:2], kinds[2:]]:
            percents = 100 * line[0][0][:, 0]
            values = np.column_stack([percents, *(own[:, -2:] for own, *_ in line)])
            cells = np.reshape(
                format_numbers(round_decimal(values, decimals).ravel()), values.shape
            )
            rows = [
                f"{format_number(percent)}%   "
                + "   ".join(f"({low}, {high} )" for low, high in zip(row[1::2], row[2::2]))
                for percent, row in zip(percents, cells)
            ]
            text += (
                f"\nLevel{''.join(heading for *_, heading in line)}\n" + "   \n".join(rows) + "  \n"
            )
        text += "Calculations and Intervals on Original Scale"
        for own, name, _ in (kind for kind in kinds if kind[0].shape[1] == 5):
            low, high = own[:, 1:3].min(), own[:, 1:3].max()
            if low <= 1 or high >= self.R:
                text += f"\nWarning : {name[0].upper()}{name[1:]} Intervals used Extreme Quantiles"
            if low <= 10 or high >= self.R - 9:
                text += f"\nSome {name} intervals may be unstable"
        return text


@public
def boot_ci(
    boot_out: Any, conf: Any = 0.95, type: str | Sequence[str] = "all", index: int | str = 1
) -> BootIntervals:
    """Confidence intervals from the result of `boot`. R: ``boot::boot.ci``.

    Parameters
    ----------
    boot_out : Boot
    conf : float or list of float
    type : str or list of str
        "norm", "basic", "perc" or "bca". Studentized intervals are not supported.
    index : int or str
        Which of the statistic's values, by its name or counted from 1.

    Examples
    --------
    >>> br.set_seed(1)
    >>> b = br.boot(mtcars["mpg"].to_numpy(), lambda x, i: x[i].mean(), R=999)
    >>> br.boot_ci(b, type="perc").percent[0, -2:].round(2)
    array([18.03, 22.09])
    """
    if not isinstance(boot_out, Boot):
        raise BroomishError(f"boot_ci() needs the result of boot(), not {shown(boot_out)}.")
    levels = measurements(conf, "conf")
    for level in levels.tolist() or [0]:
        check_level("conf", level)
    wanted = [type] if isinstance(type, str) else list(type) or [""]
    kinds = list(_KINDS) if "all" in wanted else [choose("type", own, _KINDS) for own in wanted]
    column = boot_out.position(index)
    tables = {_KINDS[kind][0]: intervals(boot_out, column, kind, levels) for kind in kinds}
    given = {"conf": conf != 0.95, "type": type != "all", "index": index != 1}
    call = _call(boot_out, {k: v for k, v in zip(given, (conf, type, index)) if np.any(given[k])})
    count = int(np.isfinite(boot_out.t[:, column]).sum())
    return BootIntervals(count, float(np.ravel(boot_out.t0)[column]), call, **tables)


def _call(boot_out: Boot, given: dict[str, Any]) -> str:
    values: dict[str, Node] = {"boot.out": Name(name_of(boot_out, "boot.out"))}
    for key, value in given.items():
        values[key] = as_code(key, value if np.ndim(value) == 0 else tuple(value))
    return deparse(Call("boot.ci", tuple(Argument(*item) for item in values.items())), 70)


def intervals(x: Boot, column: int, kind: str, levels: Array) -> Array:
    """A row for each level: itself, the ranks of any order statistics used, and the limits."""
    t0, is_finite = float(np.ravel(x.t0)[column]), np.isfinite(x.t[:, column])
    t = np.sort(x.t[is_finite, column])
    if len(t) < 2 or t[0] == t[-1] or not math.isfinite(t0):
        raise BroomishError(
            "The statistic is missing or the same in every resample: it has no interval."
        )
    tails = (1 + np.outer(levels, [-1, 1])) / 2
    if kind == "norm":
        return np.column_stack([levels, 2 * t0 - t.mean() + t.std(ddof=1) * special.ndtri(tails)])
    if kind == "bca":
        bias = special.ndtri(np.mean(t < t0))
        if not math.isfinite(bias):
            raise BroomishError(
                "No BCa interval exists, since no replicate is on one side of the statistic. "
                "Use type='perc'."
            )
        influence, z = _influence(x, column, is_finite), bias + special.ndtri(tails)
        if not influence.any():
            raise BroomishError(
                "No row moves this statistic, so BCa is undefined. Use type='perc'."
            )
        acceleration = np.sum(influence**3) / (6 * np.sum(influence**2) ** 1.5)
        tails = special.ndtr(bias + z / (1 - acceleration * z))
    tails = tails[:, ::-1] if kind == "basic" else tails
    # Between two order statistics, the normal quantiles are interpolated.
    places = special.ndtri(np.arange(1, len(t) + 1) / (len(t) + 1))
    limits = np.interp(special.ndtri(tails), places, t)
    ranks = round_decimal((len(t) + 1) * tails, 2)
    return np.column_stack([levels, ranks, 2 * t0 - limits if kind == "basic" else limits])


def _influence(x: Boot, column: int, is_finite: Array) -> Array:
    """Each row's empirical influence: by regression on how often it was drawn, if there are
    enough resamples for that, and otherwise by the jackknife.
    """
    n = x.rows.shape[1]
    if is_finite.sum() > n:
        counts = np.array([np.bincount(rows, minlength=n) for rows in x.rows[is_finite]], float)
        free = np.concatenate([members[1:] for members in x.strata])
        design = Dense(np.vstack([np.ones(len(counts)), counts.T[free]]))
        effects = spread(factorize(design, x.t[is_finite, column]).solve()[1:], free, n, 0.0)
    else:
        left_out = (np.delete(np.arange(n), i) for i in one_by_one(n, n))
        effects = -np.array([x.statistic_of(rows)[column] for rows in left_out])
    for members in x.strata:
        effects[members] = (effects[members] - effects[members].mean()) * len(members)
    return np.asarray(effects)
