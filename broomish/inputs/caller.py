"""The variables of the code that called us, which R would find through the formula."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from broomish.errors import user_frame

_COMPREHENSIONS = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")


def caller_variables() -> Mapping[str, Any]:
    """The caller's locals, then its globals. A model must never keep this mapping."""
    frame = user_frame()[0]
    scopes = [frame.f_locals]
    # A comprehension has a frame of its own, which holds only the names that Python saw it use.
    while frame.f_code.co_name in _COMPREHENSIONS and frame.f_back:
        frame = frame.f_back
        scopes.append(frame.f_locals)
    return ChainMap(*scopes, frame.f_globals)


def variable_name(value: object) -> str | None:
    """The caller's name for an object. Of several, one that the calling code mentions."""
    frame = user_frame()[0]
    local, module = frame.f_locals, frame.f_globals
    code = frame.f_code
    for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars, *code.co_names):
        # Names such as _ and _12 are the prompt's history.
        if local.get(name, module.get(name)) is value and name.strip("_0123456789"):
            return name
    return None
