"""Text order as R has it in an English locale, whatever the locale of this process."""

import unicodedata

# These sort in this order, before all digits and letters.
_PUNCTUATION = "\t\n _-–—,;:!?.'’\"()[]{}@*/\\&#%`^°+±<=>|~−≤≥$£€"
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307"
_COMBINING = range(0x300, 0x370)

# Letters that sort as accented ones, though Unicode does not decompose them.
_DECOMPOSE = str.maketrans(
    {"ø": "o\u0338", "ł": "l\u0335", "đ": "d\u0335", "æ": "a\u036fe", "œ": "o\u036fe", "\xa0": " "}
)
_BY_LETTER = {ord(char): rank for rank, char in enumerate(_PUNCTUATION)} | dict.fromkeys(_COMBINING)
_BY_ACCENT = dict(zip(map(ord, _ACCENTS), _COMBINING))


def sort_key(text: str) -> tuple[str, str, str]:
    """Compare letters first, then accents, then case, with lower case before upper."""
    plain = unicodedata.normalize("NFD", text.casefold()).translate(_DECOMPOSE)
    return plain.translate(_BY_LETTER), plain.translate(_BY_ACCENT), text.swapcase()
