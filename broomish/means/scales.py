"""The scale of a model's linear predictor, and the way back from it to the response."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from broomish.base.prediction import Link
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.formula.language.deparser import deparse
from broomish.formula.language.syntax import Call, Chain, Node, Number, Parens, Unary
from broomish.text.numerals import format_number

# The inverse of each transformation of a response, and that inverse's derivative.
_INVERSES: dict[str, tuple[Callable[[Array], Array], ...]] = {
    "log": (np.exp, np.exp),
    "log1p": (np.expm1, np.exp),
    "log2": (np.exp2, lambda y: np.exp2(y) * math.log(2)),
    "log10": (lambda y: 10**y, lambda y: 10**y * math.log(10)),
    "sqrt": (lambda y: np.maximum(y, 0) ** 2, lambda y: 2 * np.maximum(y, 0)),
    "exp": (np.log, np.reciprocal),
    "inverse": (np.reciprocal, lambda y: -1 / y**2),
    "asin.sqrt": (
        lambda y: np.sin(np.clip(y, 0, np.pi / 2)) ** 2,
        lambda y: np.sin(2 * np.clip(y, 0, np.pi / 2)),
    ),
}
_LOGS = {2: "log2", 10: "log10"}
_CODINGS = ("cbind", "factor", "ordered", "cut", "ifelse", "relevel")
_MEANS = {"binomial": "prob", "poisson": "rate"}


@dataclass(frozen=True)
class Scale:
    """A linear predictor is `link` of the mean of ``times * function(response + plus)``."""

    function: str | None = None
    plus: float = 0
    times: float = 1
    link: Link | None = None
    mean_name: str = "response"  # heads the column of back-transformed estimates
    alias: str | None = None

    @classmethod
    def of(cls, response: Node | None, link: Link | None) -> Scale | None:
        """None if the linear predictor is on the response's own scale."""
        scale = _transformation(response)
        if link is None or link.link == "identity":
            return scale
        if scale is not None and "binomial" not in link.family:  # whose response is only a class
            return replace(scale, link=link)
        return cls(link=link, mean_name=_MEANS.get(link.family.removeprefix("quasi"), "response"))

    @property
    def name(self) -> str:
        """Of the linear predictor's own scale."""
        return self.alias or (self.link.link if self.link else self._function_name)

    @property
    def full_name(self) -> str:
        """Of all that is undone on the way back."""
        return f"{self._function_name}[{self.name}]" if self.link and self.function else self.name

    @property
    def _function_name(self) -> str:
        times = "" if self.times == 1 else f"{format_number(self.times)}*"
        plus = f"(mu {'+' if self.plus > 0 else '-'} {format_number(abs(self.plus))})" * bool(
            self.plus
        )
        return "asin(sqrt(mu))" if self.function == "asin.sqrt" else f"{times}{self.function}{plus}"

    def of_differences(self) -> Scale | None:
        """The scale on which differences turn into ratios, if there is one."""
        if self.full_name == "logit":
            return Scale("log", mean_name="odds.ratio", alias="log odds ratio")
        is_log = self.full_name in ("log", "log2", "log10")
        return Scale(self.full_name, mean_name="ratio") if is_log else None

    @np.errstate(all="ignore")
    def back(self, linear: Array) -> tuple[Array, Array]:
        """The values on the response's scale, and their derivatives."""
        values, slopes = linear, np.ones_like(linear)
        if self.link is not None:
            values, slopes = self.link.mean(linear), self.link.slope(linear)
        if self.function is None:
            return values, slopes
        if self.function not in _INVERSES:
            raise BroomishError(
                f"The response's transformation, {self.function}, cannot be undone. Leave type= "
                "out, or write the response with log, log2, log10, log1p, sqrt or 1/y."
            )
        inverse, derivative = _INVERSES[self.function]
        values = values / self.times
        return inverse(values) - self.plus, slopes * derivative(values) / self.times

    def back_limits(self, estimates: Array, limits: Array) -> Array:
        """Lower limits above upper ones, on the response's scale."""
        if self.name in ("inverse", "1/mu^2", "sqrt"):  # these turn back at 0
            limits = np.where(limits * estimates < 0, 0 * estimates, limits)
        return np.sort([self.back(own)[0] for own in limits], axis=0)


def _transformation(node: Node | None) -> Scale | None:
    """None for a response that is a variable, or plain arithmetic such as ``y/10`` or ``y - x``."""
    match node:
        case Parens(inner) | Call("I", ((_, inner),)):
            return _transformation(inner)
        case Chain((Number(1), inner), ("/",)) if _is_plain(inner):
            return Scale("inverse")
        case Chain((Number(times), inner) | (inner, Number(times)), ("*",)):
            scale = _transformation(inner)
            return scale and replace(scale, times=times * scale.times)
        case Call("asin", ((_, Call("sqrt", ((_, inner),))),)) if _is_plain(inner):
            return Scale("asin.sqrt")
        case Call("log", (first, (None | "base", Number(2 | 10 as base)))):
            return _transformation(Call(_LOGS[int(base)], (first,)))
        case Call(name, ((_, inner),)) if name in _INVERSES and _is_plain(inner):
            match inner:
                case Chain((_, Number(plus)) | (Number(plus), _), ("+",)):
                    return Scale(name, plus)
                case Chain((_, Number(minus)), ("-",)):
                    return Scale(name, -minus)
            return Scale(name)
    return None if node is None or _is_plain(node) else Scale(deparse(node))


def _is_plain(node: Node | None) -> bool:
    match node:
        case Call("I", ((_, inner),)):
            return _is_plain(inner)
        case Call(name):
            return name in _CODINGS or name.startswith("as.")
        case Chain(_, ("^",)) | Chain((Number() | Unary(Number()), _), ("/",)):
            return False
    return node is not None and all(map(_is_plain, node.children))
