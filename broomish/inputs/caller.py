"""The variables of the code that called us, which R would find through the formula."""

from __future__ import annotations

import inspect
from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from broomish.errors import user_frame


def caller_variables() -> Mapping[str, Any]:
    """The caller's locals, then its globals. A model must never keep this mapping."""
    frame = user_frame()[0]
    scopes = [frame.f_locals]
    # A lambda or comprehension holds only the names that Python saw it use, and a formula's are
    # hidden in a string. So add each running frame in whose code the one before is written.
    inner, outer = frame.f_code, frame.f_back
    while outer and (inner.co_flags & inspect.CO_NESTED or inner.co_name.endswith("comp>")):
        if any(constant is inner for constant in outer.f_code.co_consts):
            inner = outer.f_code
            scopes.append(outer.f_locals)
        outer = outer.f_back
    return ChainMap(*scopes, frame.f_globals)


def variable_name(value: object) -> str | None:
    """The caller's name for an object. Of several, one that the calling code mentions."""
    frame = user_frame()[0]
    local, module = frame.f_locals, frame.f_globals
    code = frame.f_code
    for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars, *code.co_names):
        # Names such as _ and _12 are the prompt's history.
        if (
            local.get(name, module.get(name)) is value
            and name.isidentifier()
            and name.strip("_0123456789")
        ):
            return name
    return None
