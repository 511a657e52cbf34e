"""The root error and warning, and the pieces that their messages are made of."""

from __future__ import annotations

import difflib
import itertools
import os
import sys
import warnings
from collections.abc import Iterable
from types import FrameType

# Libraries stand between the user and us in df.pipe(), decorators and cached properties.
_LIBRARIES = frozenset({"pandas", "polars", "numpy", "functools", "contextlib"})
_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


class BroomishError(ValueError):
    """Input that broomish cannot use. The message names the cause and the remedy."""

    __module__ = "broomish"


class CallError(BroomishError, TypeError):
    """An unknown or surplus argument, which Python code expects to be a TypeError."""


class Unsupported(BroomishError, AttributeError):
    """A model lacks what was asked of it. The verb that asked puts its own name in front."""

    def __str__(self) -> str:
        return f"That {self.args[0]}"

    def naming(self, verb: str) -> BroomishError:
        return BroomishError(f"{verb}() {self.args[0]}")


class BroomishWarning(UserWarning):
    """A result that stands, but may not be what was meant."""

    __module__ = "broomish"


def user_frame() -> tuple[FrameType, int]:
    """The nearest frame of the user's own code, and its distance from our caller."""
    frame, depth = sys._getframe(1), 0
    while frame.f_back and (
        frame.f_code.co_filename.startswith(_OUR_FOLDER)
        or str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES
    ):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def warn(message: str, category: type[Warning] = BroomishWarning) -> None:
    """Warn at the user's line, however deep the cause was found."""
    warnings.warn(message, category, stacklevel=user_frame()[1] + 1)


def shown(value: object) -> str:
    """A value for a message: itself if it is short, and else its type."""
    text = repr(value)
    return text if len(text) <= 60 and "\n" not in text else f"<{type(value).__name__}>"


def listing(values: Iterable[object], most: int = 5) -> str:
    """The first few values, as Python would write them."""
    first = [getattr(v, "item", lambda v=v: v)() for v in itertools.islice(values, most + 1)]
    return ", ".join(map(repr, first[:most])) + (", ..." if len(first) > most else "")


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is most likely a slip for."""

    def loosely(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    candidates = {loosely(candidate): candidate for candidate in known}
    close = difflib.get_close_matches(loosely(name), candidates, n=1, cutoff=0.65)
    return candidates[close[0]] if close else None


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that proposes the nearest known name, or nothing."""
    near = nearest(name, known)
    return "" if near is None else f" Did you mean {near!r}?"
