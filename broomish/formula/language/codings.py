"""R's contrast matrices, and `C`, which gives one to a factor inside a formula."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from broomish.core import limits
from broomish.core.checks import choose
from broomish.core.errors import BroomishError, listing
from broomish.formula import contrasts
from broomish.formula.language import bases
from broomish.formula.language.arguments import count, flag
from broomish.formula.language.operators import numeric, scalar
from broomish.inputs.vector import Vector, numbers

NAMES = {name: scheme for scheme in contrasts.SCHEMES for name in (scheme, scheme[len("contr.") :])}
"""What may stand unquoted as the second argument of `C`."""


def read_levels(n: Vector) -> tuple[str, ...]:
    """The levels that a count or a vector of names stands for."""
    if len(n) == 1 and not n.is_coded:
        size = scalar(n, "n")
        limits.WIDTH.check(size, "The contrast matrix")
        levels = tuple(map(str, range(1, int(size) + 1))) if size.is_integer() else ()
    else:
        limits.WIDTH.check(len(n), "The contrast matrix")
        levels = () if n.kind == "matrix" else tuple(n.strings())
    if len(levels) < 2 or len(set(levels)) < len(levels):
        raise BroomishError("Contrasts need a whole number of levels, 2 or more, or their names.")
    return levels


def scheme_matrix(
    scheme: str,
    levels: tuple[str, ...],
    base: Vector | None = None,
    scores: Vector | None = None,
    in_full: bool = False,
) -> pd.DataFrame:
    """A row for each level. `in_full` is R's ``contrasts = FALSE``."""
    factor = Vector(np.empty(0), "factor", levels)
    table, suffixes = contrasts.contrast(factor, scheme, "x")
    if base is not None:
        position = scalar(base, "base")
        if scheme != "contr.treatment" or position not in range(1, len(levels) + 1):
            raise BroomishError(
                f"base is for contr.treatment, and is a level's position from 1 to {len(levels)}."
            )
        table = np.delete(np.eye(len(levels)), int(position) - 1, axis=0)
        suffixes = tuple(level for j, level in enumerate(levels, 1) if j != position)
    if scores is not None:
        if scheme != "contr.poly" or numeric(scores).shape != (len(levels),):
            raise BroomishError("scores are for contr.poly, which needs one for each level.")
        table = bases.poly(scores, degree=numbers(len(levels) - 1)).values.T.reshape(table.shape)
    if in_full and scheme == "contr.poly":
        table = np.vstack([np.ones(len(levels)), table])
        suffixes = ("^0", "^1", "^2", "^3", *suffixes[3:])[: len(levels)]
    elif in_full:
        table, suffixes = contrasts.dummies(factor)
    return pd.DataFrame(table.T, list(levels), list(suffixes), copy=True)


def in_formula(scheme: str) -> Callable[..., Vector]:
    """The function of that name, as in ``C(f, contr.treatment(3, base = 2))``."""

    def build(
        n: Vector,
        base: Vector | None = None,
        *,
        scores: Vector | None = None,
        contrasts: Vector | None = None,
    ) -> Vector:
        if scheme == "contr.poly" and scores is None:  # each has its own second argument
            base, scores = None, base
        table = scheme_matrix(scheme, read_levels(n), base, scores, not flag(contrasts, True))
        return Vector(table.to_numpy(), "matrix", tuple(table.columns))

    return build


def C(
    object: Vector,
    contr: Vector | None = None,
    how_many: Vector | None = None,
    *,
    base: Vector | None = None,
    scores: Vector | None = None,
    _contrast: pd.DataFrame | None = None,
) -> Vector:
    if object.kind == "matrix":
        raise BroomishError("C() needs a factor, not a matrix.")
    factor = object.as_factor()
    if _contrast is not None:  # new data, which the design codes
        return factor
    levels = read_levels(Vector(np.arange(len(factor.labels)), "text", factor.labels))
    if contr is None or contr.is_coded:
        name = contrasts.default_scheme(factor) if contr is None else " ".join(contr.strings())
        scheme = choose("contr", NAMES.get(name, name), contrasts.SCHEMES)
        table = scheme_matrix(scheme, levels, base, scores)
    elif len(contr) != len(levels) or not contr.is_finite():
        raise BroomishError(f"C() needs a row of finite numbers for each of {listing(levels)}.")
    else:
        table = pd.DataFrame(contr.values, columns=contr.labels or ["1"])
    width = len(levels) - 1 if how_many is None else count(how_many, "how.many", limits.WIDTH)
    table = contrasts.completed(table).iloc[:, :width].reset_index(drop=True)
    return replace(factor, learned={"_contrast": table})
