"""The formula functions that make factors."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

import numpy as np

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, listing, suggestion
from broomish.formula.language.arguments import count, flag
from broomish.formula.language.operators import match, numeric, read_dates, scalar
from broomish.inputs.vector import Kind, Vector, numbers, relabel, text
from broomish.text.numerals import format_general

_TRUE = numbers(1, "logical")


def factor(
    x: Vector,
    levels: Vector | None = None,
    labels: Vector | None = None,
    *,
    ordered: Vector | None = None,
    _replayed: bool = False,
) -> Vector:
    kind: Kind = "ordered" if flag(ordered, x.kind == "ordered") else "factor"
    learned = None
    if levels is None:
        coded = x.as_factor().drop_unused()
        codes, names = coded.values, list(coded.labels)
        if labels is not None:  # new data may lack a level, and must not shift the labels
            learned = {
                "levels": Vector(np.arange(len(names)), "text", coded.labels),
                "_replayed": True,
            }
    else:
        limits.LEVELS.check(len(levels), "The factor")
        levels = levels.take(~levels.missing())
        codes, names = match(x, levels), levels.strings()
        if len(set(names)) < len(names):
            raise BroomishError(f"The levels {listing(names)} repeat. List each once.")
        if _replayed and (unknown := (codes < 0) & ~x.missing()).any():
            raise new_levels("It", x.take(unknown).coded().drop_unused().labels, levels.labels)
    if labels is not None:
        names = _labels(labels, len(names))
    return replace(relabel(codes, names, kind), learned=learned)


def ordered(
    x: Vector, levels: Vector | None = None, labels: Vector | None = None, _replayed: bool = False
) -> Vector:
    return factor(x, levels, labels, ordered=_TRUE, _replayed=_replayed)


def new_levels(subject: str, new: tuple[str, ...], known: tuple[str, ...]) -> BroomishError:
    return BroomishError(
        f"{subject} has the new level {listing(new)} in newdata.{suggestion(new[0], known)} "
        f"The model can predict only for the levels it was fitted to: {listing(known, 10)}."
    )


def with_fitted_levels(new: Vector, levels: tuple[str, ...], label: str) -> Vector:
    new = new.coded().drop_unused()
    if unknown := tuple(sorted(set(new.labels) - set(levels))):
        raise new_levels(repr(label), unknown, levels)
    return new.with_levels(levels)


def relevel(x: Vector, ref: Vector | None) -> Vector:
    if x.kind not in ("factor", "text"):
        raise BroomishError(
            "relevel() needs an unordered factor. Write relevel(factor(x, ordered = FALSE), ...)."
        )
    x = x.as_factor()
    if ref is None:
        return x
    if ref.is_coded:
        first = ref.strings()[0] if len(ref) == 1 else None
    else:
        position = int(scalar(ref, "ref"))
        first = x.labels[position - 1] if 1 <= position <= len(x.labels) else None
    if first is None or first not in x.labels:
        raise BroomishError(
            f"ref must be one of the levels {listing(x.labels, 10)}, in quotes, or its position; "
            f"not {listing(ref.strings())}."
        )
    moved = x.with_levels([first, *(level for level in x.labels if level != first)])
    # New data is recoded to the fitted levels, and need not hold the reference.
    return replace(moved, learned={"ref": None})


def interaction(
    first: Vector, *others: Vector, drop: Vector | None = None, sep: Vector | None = None
) -> Vector:
    parts = [x.as_factor() for x in (first, *others)]
    if len(set(map(len, parts))) > 1:
        raise BroomishError("The factors of interaction() must have the same length.")
    sizes = [len(part.labels) for part in parts]
    limits.LEVELS.check(math.prod(sizes), "The interaction")
    codes = sum(part.values * math.prod(sizes[:i]) for i, part in enumerate(parts))
    codes = np.where(np.any([part.missing() for part in parts], axis=0), -1, codes)
    separator = "." if sep is None else "".join(text(sep).strings())
    cells = itertools.product(*(part.labels for part in reversed(parts)))
    crossed = relabel(codes, [separator.join(reversed(cell)) for cell in cells], "factor")
    return crossed.drop_unused() if flag(drop, False) else crossed


def cut(
    x: Vector,
    breaks: Vector,
    labels: Vector | None = None,
    include_lowest: Vector | None = None,
    right: Vector | None = None,
    dig_lab: Vector | None = None,
    ordered_result: Vector | None = None,
    _spans_sample: bool = False,
) -> Vector:
    if x.is_time:
        breaks = _time_breaks(x, breaks)
    values = numeric(x).ravel()
    edges = _edges(values, breaks)
    closed_right, closed_end = flag(right, not x.is_time), flag(include_lowest, False)
    codes = np.searchsorted(edges, values, side="left" if closed_right else "right") - 1
    last = len(edges) - 2
    if closed_end:
        codes[values == edges[0 if closed_right else -1]] = 0 if closed_right else last
    codes[codes > last] = -1
    if _spans_sample and (outside := (codes < 0) & ~np.isnan(values)).any():
        raise BroomishError(
            f"newdata has the values {listing(values[outside])}, outside the intervals that cut() "
            f"made from {edges[0]:g} to {edges[-1]:g}. Fit with breaks such as c(-Inf, 3, Inf)."
        )
    learned = {
        "breaks": replace(breaks, values=edges) if x.is_time else numbers(edges),
        "_spans_sample": len(breaks) == 1,
    }
    if labels is None and x.is_time:  # as ?cut.Date says, an interval is named by its start
        names = Vector(edges[:-1], x.kind, x.labels).strings()
    elif labels is None:
        digits = 3 if dig_lab is None else count(dig_lab, "dig.lab", limits.DEGREE)
        names = _interval_names(edges, digits, closed_right, closed_end)
    elif labels.kind == "logical" and len(labels) == 1:
        return Vector(np.where(codes < 0, np.nan, codes + 1), "integer", learned=learned)
    else:
        names = _labels(labels, last + 1)
    kind: Kind = "ordered" if flag(ordered_result, False) else "factor"
    return replace(relabel(codes, names, kind), learned=learned)


def _time_breaks(x: Vector, breaks: Vector) -> Vector:
    if len(breaks) < 2 or not (breaks.is_time or breaks.is_coded):
        raise BroomishError(
            "cut() of dates takes only dates as its breaks. For years or months, make a column "
            "with pandas' .dt.to_period() and .astype(str)."
        )
    return read_dates(breaks, like=x) if breaks.is_coded else breaks.in_unit(x.kind)


def _labels(labels: Vector, n_levels: int) -> list[str]:
    if len(labels) == n_levels:
        return labels.strings()
    if len(labels) == 1:
        return [f"{labels.strings()[0]}{i + 1}" for i in range(n_levels)]
    raise BroomishError(f"There are {len(labels)} labels for {n_levels} levels. Give one for each.")


def _edges(values: Array, breaks: Vector) -> Array:
    if len(breaks) != 1 or breaks.is_coded:
        limits.LEVELS.check(len(breaks), "cut()")
        edges = np.sort(numeric(breaks)[~breaks.missing()].ravel())
        if len(edges) < 2 or (edges[1:] == edges[:-1]).any():
            raise BroomishError(f"cut() needs two or more distinct breaks, not {listing(edges)}.")
        return edges
    intervals = count(breaks, "breaks", limits.LEVELS)
    finite = values[np.isfinite(values)]
    if intervals < 2 or len(finite) == 0:
        raise BroomishError("cut() needs two or more intervals, and values that are not missing.")
    # As ?cut says, the ends move out by 0.1% of the range so that they hold the extremes.
    low, high = finite.min(), finite.max()
    margin = ((high - low) or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, intervals + 1)
    inner = np.linspace(low, high, intervals + 1)[1:-1]
    return np.concatenate([[low - margin], inner, [high + margin]])


def _interval_names(edges: Array, digits: int, closed_right: bool, closed_end: bool) -> list[str]:
    """As ?cut describes: `digits` significant digits, or as many as tell the breaks apart."""
    for precision in range(digits, max(digits, 17) + 1):
        ends = [format_general(edge, precision) for edge in edges]
        if len(set(ends)) == len(ends):
            break
    if (ends[0], ends[-1]) == ("-Inf", "Inf"):
        ends[-1] = " Inf"  # R pads the two to one width
    opener, closer = "(]" if closed_right else "[)"
    names = [f"{opener}{low},{high}{closer}" for low, high in itertools.pairwise(ends)]
    if closed_end:
        end = 0 if closed_right else -1
        names[end] = f"[{names[end][1:-1]}]"
    return names
