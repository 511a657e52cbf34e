"""Sets with no record, which load if the catalogue's counts show that their values are intact."""

from __future__ import annotations

import pandas as pd

from broomish.core.errors import listing, warn
from broomish.datasets.catalogue import Entry
from broomish.datasets.dates import DATE, TIME, as_dates, as_times

_MOST_NAMED = 12


def vet(entry: Entry) -> pd.DataFrame:
    """The set with its logicals and dates put back. Its factors stay as text."""
    raw = entry.read()
    if raw.shape != entry.shape:
        raise entry.wrong_shape(entry.shape, raw.shape)
    if raw.index.hasnans or not raw.index.is_unique:
        raise entry.refusal("some of its row names were lost")

    kinds = pd.Series({name: _kind(values) for name, values in raw.items()})
    if entry.n_other == 0:
        kinds = kinds.replace({"date": "text", "time": "text"})
    text = kinds.index[kinds == "text"]
    _check_types(entry, raw, kinds)
    _check_missing(entry, raw, text)
    if entry.n_factor:
        warn(
            f"The order of the levels in {entry.name!r} is not known, so its factors are text "
            f"({_among(entry.n_factor, text)}), and a model may take another baseline than R "
            "does. Set the order with br.factor(x, levels=)."
        )
    return pd.concat([_convert(raw[name], kind) for name, kind in kinds.items()], axis=1)


def _kind(values: pd.Series) -> str:
    present = values.dropna()
    if present.empty:
        return "empty"
    if pd.api.types.infer_dtype(present) == "boolean":
        return "logical"
    if pd.api.types.is_numeric_dtype(present):
        return "number"
    distinct = present.drop_duplicates().astype(str)
    if distinct.str.fullmatch(DATE).all():
        return "date"
    return "time" if distinct.str.fullmatch(TIME).all() else "text"


def _check_types(entry: Entry, raw: pd.DataFrame, kinds: pd.Series) -> None:
    """Refuse a set whose columns are not of the kinds that R counted."""

    def of_kind(*wanted: str) -> pd.Index:
        return kinds.index[kinds.isin(wanted)]

    dated, text = of_kind("date", "time"), of_kind("text")
    if len(dated) > entry.n_other:
        raise entry.refusal(f"R has dates only in {_among(entry.n_other, dated)}")
    surplus = len(text) - entry.n_factor - entry.n_character
    if surplus > 0:
        raise entry.refusal(f"what came as text is not text in R, in {_among(surplus, text)}")
    if surplus < 0:
        suspects = of_kind("empty")
        if len(of_kind("logical", "empty")) > entry.n_logical:
            suspects = of_kind("logical", "empty")
        if len(of_kind("number", "empty")) > entry.n_numeric:
            suspects = suspects.append(of_kind("number"))
        likeliest_first = raw[suspects].nunique().sort_values(kind="stable").index
        raise entry.refusal(
            f"a factor or text came as numbers or logicals, in {_among(-surplus, likeliest_first)}"
        )


def _check_missing(entry: Entry, raw: pd.DataFrame, text: pd.Index) -> None:
    """Refuse text with missing cells, unless the counts show that they are missing in R too."""
    doubtful = text[raw[text].isna().any().to_numpy(bool)]
    if doubtful.empty:
        return
    # R counted the columns with two values. A lost third value would have taken one out of that
    # count, and only a column with a single value left could have made up for it.
    distinct = raw.nunique()
    if (distinct == 2).sum() == entry.n_binary and (distinct[doubtful] > 1).all():
        doubtful = doubtful[distinct[doubtful] > 2]
    if not doubtful.empty:
        raise entry.refusal(
            f"the missing cells of {listing(doubtful, _MOST_NAMED)} may be NA in R, or a value "
            "such as 'None' or '' that was read as NA"
        )


def _among(count: int, columns: pd.Index) -> str:
    names = listing(columns, _MOST_NAMED)
    return names if count >= len(columns) else f"{count} of {names}"


def _convert(values: pd.Series, kind: str) -> pd.Series:
    match kind:
        case "logical" if values.hasnans:
            return values.astype("boolean")
        case "date":
            return as_dates(values)
        case "time":
            return as_times(values)
        case _:
            return values.infer_objects()
