"""The power of a t test, and the design that gives a wanted power."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from scipy import special, stats

from broomish.core.checks import check_finite, check_positive, check_probability, choose, public
from broomish.core.components import Components
from broomish.core.errors import BroomishError
from broomish.core.verbs import Pipeable
from broomish.htests.roots import rising_root
from broomish.htests.tails import read_side
from broomish.text.numerals import format_number

# Each design's title, number of samples and note.
_DESIGNS = {
    "two.sample": ("Two-sample", 2, "n is number in *each* group"),
    "one.sample": ("One-sample", 1, None),
    "paired": ("Paired", 1, "n is number of *pairs*, sd is std.dev. of *differences* within pairs"),
}
# Each unknown, as a function of any real number that the power rises with.
_SCALES: dict[str, Callable[[float], float]] = {
    "n": lambda at: 1 + math.exp(at),
    "delta": math.exp,
    "sd": lambda at: math.exp(-at),
    "sig_level": lambda at: float(special.expit(at)),
}


@dataclass(frozen=True, repr=False)
class PowerCalculation(Components, Pipeable):
    """R: a ``power.htest``."""

    n: float
    delta: float
    sd: float
    sig_level: float
    power: float
    alternative: str
    note: str | None
    method: str

    @property
    def quantities(self) -> dict[str, float]:
        names = ("n", "delta", "sd", "sig_level", "power")
        return {name.replace("_", "."): getattr(self, name) for name in names}

    def __repr__(self) -> str:
        cells = {name: format_number(value) for name, value in self.quantities.items()}
        cells["alternative"] = self.alternative
        lines = "".join(f"{name:>15} = {cell}\n" for name, cell in cells.items())
        return f"\n     {self.method} \n\n{lines}" + (f"\nNOTE: {self.note}\n" if self.note else "")


@public
def power_t_test(
    n: float | None = None,
    delta: float | None = None,
    sd: float | None = 1,
    sig_level: float | None = 0.05,
    power: float | None = None,
    type: str = "two.sample",
    alternative: str = "two.sided",
    strict: bool = False,
) -> PowerCalculation:
    """Find whichever of the first five arguments is None. R: ``power.t.test``.

    Parameters
    ----------
    n, delta, sd, sig_level, power : float or None
        The size of each group, the true difference, the standard deviation, and the chances of
        rejecting a true and a false null hypothesis.
    type : {"two.sample", "one.sample", "paired"}
    alternative : {"two.sided", "one.sided"}
    strict : bool
        Whether a rejection in the wrong direction counts towards the power.

    Examples
    --------
    >>> round(br.power_t_test(delta=1, power=0.9).n, 2)
    22.02
    """
    title, samples, note = _DESIGNS[choose("type", type.replace("_", "."), _DESIGNS)]
    side = read_side(alternative, ("two.sided", "one.sided"))
    given = {"n": n, "delta": delta, "sd": sd, "sig_level": sig_level, "power": power}
    known = {name: value for name, value in given.items() if value is not None}
    if len(known) != 4:
        raise BroomishError(
            "Exactly one of n, delta, sd, sig_level and power must be None, for it to be found."
        )
    _check(known)
    if side == "two.sided" and delta is not None:
        known["delta"] = abs(delta)

    def power_of(n: float, delta: float, sd: float, sig_level: float) -> float:
        # statsmodels' power always counts both tails, as strict=True does.
        df, shift = (n - 1) * samples, math.sqrt(n / samples) * delta / sd
        critical = stats.t.isf(sig_level / (2 if side == "two.sided" else 1), df)
        shifts = [shift, -shift] if strict and side == "two.sided" else [shift]
        return float(stats.nct.sf(critical, df, shifts).sum())

    (unknown,) = given.keys() - known.keys()
    found = power_of(**known) if power is None else _solve(power_of, unknown, known)
    method = f"{title} t test power calculation"
    return PowerCalculation(**known, **{unknown: found}, alternative=side, note=note, method=method)


def _check(known: dict[str, float]) -> None:
    checks = {"sd": check_positive, "sig_level": check_probability, "power": check_probability}
    for name, value in known.items():
        checks.get(name, check_finite)(name, value)
    if known.get("n", 2) <= 1:
        raise BroomishError(f"n={known['n']!r} must be more than 1, for there to be a variance.")


def _solve(power_of: Callable[..., float], unknown: str, known: dict[str, float]) -> float:
    others, scale = {k: v for k, v in known.items() if k != "power"}, _SCALES[unknown]

    def excess(at: float) -> float:
        return power_of(**others, **{unknown: scale(at)}) - known["power"]

    # With no effect to detect the power is at its floor, whatever n and sd are.
    is_hopeless = unknown != "sig_level" and (
        known.get("delta", 1) <= 0 or power_of(2, 0, 1, known["sig_level"]) >= known["power"]
    )
    starts = {
        "delta": math.log(known.get("sd", 1)),
        "sd": -math.log(abs(known.get("delta", 1)) or 1),
    }
    root = math.nan if is_hopeless else rising_root(excess, starts.get(unknown, 0), 1)
    if math.isnan(root):
        raise BroomishError(
            f"No {unknown} gives power={known['power']!r}. The power must be above sig_level, "
            "and delta above 0."
        )
    return scale(root)
