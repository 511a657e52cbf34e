"""What a summary of marginal means shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from broomish.core.checks import check_arguments, check_level, check_positive, choose, spell_out
from broomish.core.errors import BroomishError, shown
from broomish.inputs.convert import measurements
from broomish.means.multiplicity import METHODS

_SIDES = {
    **dict.fromkeys(("<", "-", "-1", "left", "nonsuperiority"), -1),
    **dict.fromkeys(("=", "!=", "0", "2", "both", "two-sided", "equivalence"), 0),
    **dict.fromkeys((">", "+", "1", "right", "noninferiority"), 1),
}
_TYPES = ("link", "response", "lp", "linear.predictor")


@dataclass(frozen=True)
class SummaryOptions:
    """Any function that makes or summarises means takes these."""

    infer: Any = (True, False)  # intervals, and tests
    level: float = 0.95
    adjust: str = "none"
    by: str | Sequence[str] | None = ()
    type: str = "link"
    df: float | None = None
    null: Any = 0.0
    delta: float = 0.0
    side: str | int = 0

    def updated(self, verb: str, changes: Mapping[str, Any]) -> SummaryOptions:
        changes = spelt_out(verb, changes)
        check_arguments(verb, SummaryOptions, (), changes)
        new = replace(self, **changes)
        check_level("level", new.level)
        check_positive("delta", new.delta, or_zero=True)
        if new.df is not None and not new.df > 0:
            raise BroomishError(f"df={new.df!r} must be positive.")
        infer = new.infer if isinstance(new.infer, list | tuple) else [new.infer] * 2
        if len(infer) != 2 or not all(isinstance(flag, bool | np.bool_) for flag in infer):
            raise BroomishError(f"infer={shown(new.infer)} must be True, False or a pair of them.")
        # R's dunnettx approximates the distribution that mvt gives.
        adjust = "mvt" if new.adjust.lower().startswith("dun") else new.adjust
        return replace(
            new,
            infer=tuple(infer),
            adjust=choose("adjust", adjust if adjust.isupper() else adjust.lower(), METHODS),
            by=names_of(new.by),
            type=choose("type", new.type, _TYPES),
            null=measurements(new.null, "null").copy(),
            side=_SIDES[choose("side", str(new.side), _SIDES)],
        )


def names_of(names: str | Sequence[str] | None) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys([names] if isinstance(names, str) else () if names is None else names)
    )


def spelt_out(verb: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """With any abbreviated option under its full name."""
    return spell_out(verb, SummaryOptions, (), dict(options))
