"""statsmodels' term names in R's style: ``C(cyl)[T.6]`` becomes ``factor(cyl)6``."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from broomish.errors import BroomishError
from broomish.formula.deparser import deparse, quote_name
from broomish.formula.design import INTERCEPT
from broomish.formula.parser import parse
from broomish.formula.syntax import Call

_SUFFIXES = {"True": "TRUE", "False": "FALSE", ".Linear": ".L", ".Quadratic": ".Q", ".Cubic": ".C"}


def term_names(model: Any) -> list[str]:
    names = list(map(str, model.exog_names))
    if not has_formula(model):
        return [INTERCEPT if name in ("const", "Intercept") else name for name in names]
    return [":".join("".join(_column(part, names)) for part in _parts(name)) for name in names]


def variable_labels(model: Any) -> list[str]:
    """The variables on the right of the formula, in order of first use."""
    names = list(map(str, model.exog_names))
    labels = (_column(part, names)[0] for name in names for part in _parts(name))
    return [label for label in dict.fromkeys(labels) if label != INTERCEPT]


def has_formula(model: Any) -> bool:
    return getattr(model, "formula", None) is not None


def variable_label(code: str) -> str:
    """Python code for a variable as R would label it."""
    code = re.sub(r"""\bQ\((["'])(.*?)\1\)""", lambda found: quote_name(found[2]), code)
    code = re.sub(r"\b(np|numpy)\.", "", code)
    try:
        node = parse(code)
    except BroomishError:
        return code
    if isinstance(node, Call) and node.function == "C":
        node = Call("factor", node.arguments[:1])
    return deparse(node)


def _parts(name: str) -> list[str]:
    """Split at the colons that stand outside brackets."""
    parts, depth = [""], 0
    for char in name:
        depth += (char in "([") - (char in ")]")
        if char == ":" and depth == 0:
            parts.append("")
        else:
            parts[-1] += char
    return parts


def _column(part: str, names: Sequence[str]) -> tuple[str, str]:
    if part == "Intercept":
        return INTERCEPT, ""
    found = re.fullmatch(r"([^\[]+|.*\))\[(?:T\.)?(.*)\]|(.+)(\.Linear|\.Quadratic|\.Cubic)", part)
    if found is None:
        return variable_label(part), ""
    code, suffix = found[1] or found[3], found[4] or found[2]
    if re.match(r"(bs|cr|cc|te)\(", code) and any(f"{code}[0]" in name for name in names):
        suffix = str(int(suffix) + 1)  # patsy counts a spline's columns from 0
    elif re.match(r"[SHD]\.", suffix) and code.startswith("C("):
        suffix = f"[{suffix}]"  # a bare level would read as a treatment contrast
    return variable_label(code), _SUFFIXES.get(suffix, re.sub(r"^(-?\d+)\.0$", r"\1", suffix))
