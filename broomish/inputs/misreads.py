"""Signs that a file was read wrongly, which would otherwise give a plausible wrong model."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Sequence

import pandas as pd

from broomish.core.errors import BroomishError, listing, nearest, warn
from broomish.inputs.vector import DESCRIPTIONS, Vector

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# Decimal commas, thousands separators, currency, percent, typeset and accountants' minus signs.
_DRESSED = re.compile(
    r"['(]?[-+−–]?[$€£¥]?\s*[-−]?(\d{1,3}([,.'’\s]\d{3})+|\d+|(?=[.,]\d))([.,]\d+)?"
    r"([eE][+-]?\d+)?\s*[%$€£¥]?[-)]?"
)
_WITH_UNIT = re.compile(r"[<>~≈]?\s*[+-]?\d[\d.,]*\s*([^\d\s][^\d]{0,11}|'\s*\d+\"?)")
_PART = r"(\d{1,4}(st|nd|rd|th)?|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
_DATE = re.compile(rf"{_PART}([-/.,:T ]+{_PART})+ ?([ap]m|Z|UTC|[+-][\d:]+)?", re.I)
_BLANK = re.compile(r"\s*([.?]|NA|N/A|n/a|nan|NaN|#N/A)?\s*")
_NO_VALUE = re.compile(r"[-–—.?*_]*|na|n/a|n\.a\.?|nan|null|none|missing|<na>|#.+|[+-]?inf", re.I)
_MOST_CODES = 10
_SAMPLE = 5_000


def check_text(vector: Vector, name: str) -> None:
    """Refuse text that is a measurement, which R would fit as a factor with a level per value."""
    if problem := misread_measurement(vector, name):
        raise BroomishError(f"{problem} If they really are categories, write factor({name}).")


def require_numbers(vector: Vector, name: str) -> None:
    if vector.is_coded or vector.kind == "matrix":
        raise BroomishError(
            misread_measurement(vector, name)
            or f"{name!r} must be one column of numbers, but is {DESCRIPTIONS[vector.kind]}: "
            f"{listing(vector.labels)}."
        )


def misread_measurement(vector: Vector, name: str) -> str | None:
    """Why a text column looks like a measurement and how to convert it, if it does."""
    if not vector.is_coded:
        return None
    # Of very many values, a sample and the odd ones tell as much as all would.
    odd = itertools.filterfalse(_PLAIN.fullmatch, vector.labels[_SAMPLE:])
    labels = [label.strip() for label in (*vector.labels[:_SAMPLE], *itertools.islice(odd, 100))]
    plain = [label for label in labels if _PLAIN.fullmatch(label)]
    others = [label for label in labels if not _PLAIN.fullmatch(label)]
    dressed = [label for label in others if _DRESSED.fullmatch(label)]
    words = [label for label in others if not _DRESSED.fullmatch(label)]
    strays = [label for label in words if _NO_VALUE.fullmatch(label) or label == name.strip("`")]

    # Codes such as "4", "6", "8" are shared by many rows, and are few or number the groups.
    many = len(labels) > _MOST_CODES
    unrepeated = len(labels) > max(3, len(vector) / 2)
    numeric = len(plain) + len(dressed)
    measured = unrepeated or (many and (bool(others) or not _are_serial_numbers(plain)))

    column = f"df[{name.strip('`')!r}]"
    if numeric and (len(words) == len(strays) or (measured and numeric >= 2 * len(words))):
        start = f"{name!r} looks like numbers, but was read as text"
        if dressed:
            return (
                f"{start} because of values such as {dressed[0]!r}. Read the file with decimal=',' "
                f"or thousands=',' as it needs, or remove the symbols and use pd.to_numeric."
            )
        if words:
            return (
                f"{start} because it holds {listing(words)}. Correct those cells, or mark them as "
                f"missing with na_values= or pd.to_numeric({column}, errors='coerce')."
            )
        if measured:
            return f"{start}, such as {plain[0]!r}. Convert it with pd.to_numeric({column})."
    if unrepeated or len(labels) > 2 * _MOST_CODES:
        for pattern, what, remedy in (
            (_DATE, "dates or times", f"Convert it with pd.to_datetime({column})."),
            (_WITH_UNIT, "numbers with units", "Remove the units and use pd.to_numeric."),
        ):
            found = [label for label in words if pattern.fullmatch(label)]
            if len(found) > max(3, len(words) / 2) and len(found) + numeric > len(labels) / 2:
                return f"{name!r} looks like {what}, but is text, such as {found[0]!r}. {remedy}"
    return None


def _are_serial_numbers(labels: Sequence[str]) -> bool:
    """Whether whole numbers are zero-padded, count up from 0 or 1, or are a short unbroken run."""
    if not all(map(str.isdecimal, labels)):
        return False
    values = [float(label) for label in labels]
    coverage = len(values) / (max(values) - min(values) + 1)
    is_padded = any(len(label) > 1 and label[0] == "0" for label in labels)
    return (
        is_padded or (min(values) <= 1 and coverage > 0.9) or (coverage == 1 and len(values) <= 30)
    )


def blank_levels(levels: Sequence[str]) -> list[str]:
    """The levels that are how a file marks a missing value."""
    return list(filter(_BLANK.fullmatch, levels))


def warn_of_near_miss(wanted: Sequence[str], levels: Sequence[str]) -> None:
    """Warn where a comparison fails only by case, spaces or a trailing ".0"."""
    for value in wanted[:_MOST_CODES] if len(levels) <= _SAMPLE else ():
        spellings = (_loosely(value), _loosely(value) + ".0")
        if value not in levels and (near := [v for v in levels if _loosely(v) in spellings]):
            warn(f"No value equals {value!r}. Did you mean {near[0]!r}?")


def _loosely(level: str) -> str:
    return "".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".")


def warn_of_odd_levels(levels: Sequence[str], name: str) -> None:
    """Warn of a level that is probably a missing value, or another level typed differently."""
    if blanks := blank_levels(levels):
        warn(
            f"{name!r} has the level {listing(blanks)}, which is fitted as a group. If it marks "
            "missing values, replace it with NaN."
        )
    seen: dict[str, str] = {}
    for level in levels:
        twin = seen.setdefault(_loosely(level), level)
        if twin != level:
            warn(
                f"The levels {twin!r} and {level!r} of {name!r} differ only by case or spaces or "
                "the like, and are fitted as separate groups. To merge them use .replace(), or "
                ".str.strip().str.lower()."
            )
            return


def no_column(name: str, frame: pd.DataFrame, owner: str = "The data") -> BroomishError:
    return BroomishError(f"{owner} has no column {name!r}. {_explain_absence(name, frame)}")


def _explain_absence(name: str, frame: pd.DataFrame) -> str:
    """The likeliest reason, with its remedy."""
    columns = [str(label) for label in frame.columns]
    if name in frame.index.names:
        return f"It is the frame's index: use reset_index({name!r}) to make it a column."
    if len(columns) == 1:
        for separator in (";", "\t", "|", ",", " "):
            if name in (part.strip(" \"'") for part in columns[0].split(separator)):
                return (
                    f"The frame is one unsplit column, {columns[0]!r}: "
                    f"read the file with sep={separator!r}."
                )
    top = frame.iloc[:20, :200]
    for position, (label, *cells) in enumerate(top.itertuples()):
        cells += label if isinstance(label, tuple) else [label]
        if any(isinstance(cell, str) and cell.strip() == name for cell in cells):
            return (
                f"That name is a value in data row {position + 1}, so the header was read as "
                "data: read the file with skiprows= or header= set to the line of the names."
            )
    if (near := nearest(name, columns)) is not None:
        if near.strip() == name:
            return f"Did you mean {near!r}? Remove the spaces: df.columns = df.columns.str.strip()."
        quoting = "" if near.replace(".", "_").isidentifier() else f" Write it as `{near}`."
        return f"Did you mean {near!r}?{quoting}"
    if columns and all(_PLAIN.fullmatch(column) for column in columns[:2]):
        return f"The columns are {listing(columns)}: if the file has no header, give names=."
    return f"The columns are {listing(columns, 12)}."
