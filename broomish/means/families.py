"""The named families of contrasts. Each is a function of the levels' labels."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from broomish.core import limits
from broomish.core.checks import choose, positions_of
from broomish.core.errors import BroomishError, listing
from broomish.inputs.convert import measurements

DEGREES = ("linear", "quadratic", "cubic", "quartic", "degree 5", "degree 6")
METHODS = (
    *("pairwise", "revpairwise", "tukey", "trt.vs.ctrl", "trt.vs.ctrl1", "trt.vs.ctrlk", "dunnett"),
    *("consec", "eff", "del.eff", "mean_chg", "poly", "helmert", "identity"),
)


class Contrasts(NamedTuple):
    labels: Sequence[str]
    weights: Any  # a sparse matrix, with a row for each contrast
    adjust: str = "none"


def contrasts_for(
    method: Any, levels: Sequence[str], ref: Sequence[int] | None = None, reverse: bool = False
) -> Contrasts:
    """`ref` has the positions of the controls."""
    if isinstance(method, Mapping):
        return _custom(method, levels)
    method, k = choose("method", method, METHODS), len(levels)
    if method == "identity":
        return Contrasts(levels, sparse.csr_array(sparse.identity(k)))
    if k < 2:
        raise BroomishError("Contrasts need two or more means in each group. Check specs and by.")
    if ref is not None and not method.startswith(("trt", "dunnett")):
        raise BroomishError(f"ref names a control, which method={method!r} does not have.")
    # A level such as a-b would otherwise read as part of the arithmetic.
    names = [f"({level})" if set(level) & set("-+/*") else level for level in levels]
    if method in ("pairwise", "revpairwise", "tukey"):
        limits.COMPARISONS.check(k * (k - 1) / 2, f"The family of all pairs of {k:,} means")
        is_reversed = method == "revpairwise" or reverse
        first, second = np.tril_indices(k, -1) if is_reversed else np.triu_indices(k, 1)
        return _differences(names, first, second, "tukey")
    if method == "consec":
        first, second = (np.arange(1, k), np.arange(k - 1))[:: -1 if reverse else 1]
        return _differences(names, first, second, "mvt")
    limits.COMPARISONS.check(k, "The family")
    limits.HELD.check(k * k, "The matrix of contrasts")
    if method.startswith(("trt", "dunnett")):
        return _against_control(names, ref or [k - 1 if method.endswith("k") else 0], reverse)
    if method in ("eff", "del.eff"):
        weights = (np.eye(k) - 1 / k) * (1 if method == "eff" else k / (k - 1))
        return Contrasts([f"{name} effect" for name in names], sparse.csr_array(weights), "fdr")
    before = np.tri(k - 1, k)
    if method == "mean_chg":
        after = 1 - before
        weights = after / after.sum(1, keepdims=True) - before / before.sum(1, keepdims=True)
        labels = [f"{a}|{b}" for a, b in itertools.pairwise(names)]
        return Contrasts(labels, sparse.csr_array(-weights if reverse else weights), "mvt")
    if method == "helmert":
        weights = np.eye(k)[1:] * np.arange(k) - before
        return Contrasts([f"{name} vs earlier" for name in names[1:]], sparse.csr_array(weights))
    return Contrasts(DEGREES[: k - 1], sparse.csr_array(_polynomials(k)))


def _differences(names: Sequence[str], first: Any, second: Any, adjust: str) -> Contrasts:
    picks = sparse.csr_array(sparse.identity(len(names)))
    labels = [f"{names[i]} - {names[j]}" for i, j in zip(first.tolist(), second.tolist())]
    return Contrasts(labels, picks[first] - picks[second], adjust)


def _against_control(names: Sequence[str], ref: Sequence[int], reverse: bool) -> Contrasts:
    is_control = np.isin(np.arange(len(names)), ref)
    if is_control.all():
        raise BroomishError("ref names every level, which leaves none to compare with it.")
    weights = np.eye(len(names))[~is_control] - is_control / is_control.sum()
    control = names[ref[0]] if len(ref) == 1 else f"avg({','.join(names[j] for j in ref)})"
    pairs = [
        (names[j], control)[:: -1 if reverse else 1] for j in np.flatnonzero(~is_control).tolist()
    ]
    labels = list(map(" - ".join, pairs))
    return Contrasts(labels, sparse.csr_array(-weights if reverse else weights), "mvt")


def _polynomials(k: int) -> list[list[float]]:
    """The orthogonal polynomials on k even steps, in the whole numbers that textbooks tabulate."""
    x = np.array([Fraction(2 * i - k + 1, 2) for i in range(k)])
    previous, current, rows = x**0, x, []
    for n in range(1, min(k, len(DEGREES) + 1)):
        whole = [int(value * math.lcm(*(v.denominator for v in current))) for value in current]
        rows.append([value / math.gcd(*whole) for value in whole])
        step = Fraction(n * n * (k * k - n * n), 4 * (4 * n * n - 1))
        previous, current = current, x * current - step * previous
    return rows


def _custom(given: Mapping[Any, Any], levels: Sequence[str]) -> Contrasts:
    rows = [
        measurements(_in_order(own, levels), f"The contrast {name!r}")
        for name, own in given.items()
    ]
    if not rows or any(len(row) != len(levels) or not np.isfinite(row).all() for row in rows):
        raise BroomishError(
            f"Each contrast needs a finite coefficient for each of the {len(levels)} means "
            f"{listing(levels)}."
        )
    return Contrasts(list(map(str, given)), sparse.csr_array(np.array(rows)))


def _in_order(weights: Any, levels: Sequence[str]) -> Any:
    """Coefficients that have labels go by them."""
    if isinstance(weights, pd.Series) and not isinstance(weights.index, pd.RangeIndex):
        weights = dict(weights.items())
    if not isinstance(weights, Mapping):
        return weights
    named = {
        levels[j]: own
        for j, own in zip(positions_of(list(map(str, weights)), levels, "level"), weights.values())
    }
    return [named.get(level, 0) for level in levels]
