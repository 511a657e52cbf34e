"""The variables of the code that called us, which R would find through the formula."""

from __future__ import annotations

import dis
import functools
import inspect
import itertools
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from broomish.core.errors import user_frame

OUT_OF_REACH = object()
"""Stands for a variable of an enclosing function that has returned, and so is lost."""


class Binding(NamedTuple):
    """One of the user's variables. It holds no reference to the scope in which that lives."""

    name: str
    home: int | None  # the id of that scope; None once pickled, for the scope of whoever asks

    def __reduce__(self) -> tuple[Any, ...]:
        return Binding, (self.name, None)

    def value(self) -> Any:
        """What the variable holds now, or None if it is gone."""
        if self.home is None:
            return caller_variables().get(self.name)
        for frame in _stack(user_frame()[0]):
            if _home(frame) == self.home:
                return frame.f_locals.get(self.name)
            if id(frame.f_globals) == self.home:
                return frame.f_globals.get(self.name)
        return None


def caller_variables() -> Mapping[str, Any]:
    """The caller's locals, then its globals. A model must never keep this mapping."""
    frames = _enclosing_frames()
    lost = dict.fromkeys(_lost_names(frames[-1]), OUT_OF_REACH)
    return ChainMap(*(frame.f_locals for frame in frames), lost, frames[0].f_globals)


def binding_named(name: str) -> Binding:
    frames = _enclosing_frames()
    holders = [frame for frame in frames if name in frame.f_locals]
    # A closure's variable belongs to the function around it, while that runs.
    owners = [frame for frame in holders if name not in frame.f_code.co_freevars] or holders
    return Binding(name, _home(owners[0]) if owners else id(frames[0].f_globals))


def binding_of(value: object) -> Binding | None:
    name = variable_name(value)
    return None if name is None else binding_named(name)


def variable_name(value: object) -> str | None:
    """The caller's name for an object. Of several, the one that the calling code read last."""
    frame = user_frame()[0]
    local, module, code = frame.f_locals, frame.f_globals, frame.f_code
    names = tuple(
        name
        for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars, *code.co_names)
        # Names such as _ and _12 are the prompt's history.
        if local.get(name, module.get(name)) is value
        and name.isidentifier()
        and name.strip("_0123456789")
    )
    if len(names) < 2:
        return names[0] if names else None
    read = (name for offset, _, name in reversed(_reads(code)) if offset <= frame.f_lasti)
    return next((name for name in read if name in names), names[0])


def names_in_call() -> list[str]:
    """The variables that the caller has read for the call that it is making, in order."""
    frame = user_frame()[0]
    return _names_before(frame.f_code, frame.f_lasti, frame.f_lineno)


@functools.lru_cache(maxsize=256)
def _names_before(code: CodeType, offset: int, line: int) -> list[str]:
    earlier = (read for read in reversed(_reads(code)) if read[0] <= offset)
    return [read[2] for read in itertools.takewhile(lambda read: read[1] >= line, earlier)][::-1]


@functools.lru_cache(maxsize=64)
def _reads(code: CodeType) -> list[tuple[int, int, str]]:
    """Each name that some code loads, after its place in the bytecode and its line."""
    lines = {at: line or 0 for start, end, line in code.co_lines() for at in range(start, end, 2)}
    loads = (i for i in dis.get_instructions(code) if i.opname.startswith("LOAD_"))
    return [
        (load.offset, lines.get(load.offset, 0), name)
        for load in loads
        if "CONST" not in load.opname and "ATTR" not in load.opname
        for name in (load.argval if isinstance(load.argval, tuple) else [load.argval])
    ]


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _home(frame: FrameType) -> int:
    is_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
    return id(frame.f_code if is_function else frame.f_locals)


def _is_nested(code: CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_NESTED)


def _enclosing_frames() -> list[FrameType]:
    """The caller's frame, and each running one in whose code the one before is written.

    A lambda or comprehension holds only the names that Python saw it use, and a formula's are
    hidden in a string.
    """
    frames = [user_frame()[0]]
    for outer in _stack(frames[0].f_back):
        inner = frames[-1].f_code
        if not (_is_nested(inner) or inner.co_name.endswith("comp>")):
            break
        if any(constant is inner for constant in outer.f_code.co_consts):
            frames.append(outer)
    return frames


def _lost_names(frame: FrameType) -> Iterable[str]:
    """The variables of the functions around a frame's code. If those cannot be found, any."""
    if not _is_nested(frame.f_code):
        return ()
    running = (outer.f_code for outer in _stack(frame.f_back))
    for candidates in (running, _functions(frame.f_globals.values())):
        for code in candidates:
            is_near = code.co_filename == frame.f_code.co_filename
            if is_near and (names := _names_around(frame.f_code, code)) is not None:
                return names
    return list(frame.f_globals)


def _functions(values: Iterable[Any], into_classes: bool = True) -> Iterator[CodeType]:
    for value in list(values):
        if type(value) in (FunctionType, staticmethod, classmethod):
            if isinstance(function := inspect.unwrap(value), FunctionType):
                yield function.__code__
        elif into_classes and issubclass(type(value), type):
            yield from _functions(vars(value).values(), into_classes=False)


def _names_around(inner: CodeType, outer: CodeType) -> tuple[str, ...] | None:
    """The variables of `outer` and of each function between; None if `inner` is not in it."""
    for code in outer.co_consts:
        if isinstance(code, CodeType):
            names = () if code is inner else _names_around(inner, code)
            if names is not None:
                return (*outer.co_varnames, *outer.co_cellvars, *names)
    return None
