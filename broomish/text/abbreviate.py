"""R's ``abbreviate``, from the rules on its help page."""

from __future__ import annotations

import re


def abbreviate(names: list[str], least: int = 4) -> list[str]:
    """The `least` characters, or as many more as keep the names apart."""
    short = [_shortened(name, least) for name in names]
    for length in range(least + 1, max(map(len, names), default=0) + 1):
        short = [_shortened(n, length) if short.count(s) > 1 else s for n, s in zip(names, short)]
    return short


def _shortened(name: str, length: int) -> str:
    # From the right, and never a word's first character: vowels go, then lower case, then the rest.
    for droppable in (r"[aeiou](?!\S)", "[aeiou]", r"[a-z](?!\S)", "[a-z]", r"\S"):
        for match in reversed(list(re.finditer(rf"(?<=\S){droppable}", name))):
            if len(name.replace(" ", "")) > length:
                name = name[: match.start()] + name[match.end() :]
    while len(name) > length and " " in name:
        name = "".join(name.rsplit(" ", 1))
    return name
