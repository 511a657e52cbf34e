"""R's self-starting curves, as its help pages define them. `nls` finds their starting values."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable

import numpy as np
from scipy import special

from broomish.core.arrays import Array
from broomish.formula.language.operators import numeric, paired, shaped_like
from broomish.inputs.vector import Vector

CURVES: dict[str, Callable[..., Array]] = {
    "SSasymp": lambda input, Asym, R0, lrc: Asym + (R0 - Asym) * np.exp(-np.exp(lrc) * input),
    "SSasympOrig": lambda input, Asym, lrc: -Asym * np.expm1(-np.exp(lrc) * input),
    "SSfpl": lambda input, A, B, xmid, scal: A + (B - A) * special.expit((input - xmid) / scal),
    "SSgompertz": lambda x, Asym, b2, b3: Asym * np.exp(-b2 * b3**x),
    "SSlogis": lambda input, Asym, xmid, scal: Asym * special.expit((input - xmid) / scal),
    "SSmicmen": lambda input, Vm, K: Vm * input / (K + input),
}


def in_formula(curve: Callable[..., Array]) -> Callable[..., Vector]:
    """The curve as a function of R's vectors, with the same arguments."""
    signature = inspect.signature(curve)

    @functools.wraps(curve)
    def evaluated(*args: Vector, **kwargs: Vector) -> Vector:
        vectors = signature.bind(*args, **kwargs).args
        return shaped_like(curve(*paired(*map(numeric, vectors))), *vectors)

    return evaluated
