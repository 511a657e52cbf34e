"""The sets that ship with broomish. `export.R` writes their files."""

from __future__ import annotations

import functools
import json
from importlib import resources

import pandas as pd

_FOLDER = resources.files("broomish.datasets")


def names() -> list[str]:
    return list(_types())


def read(name: str) -> pd.DataFrame:
    return _parse(name).copy()


@functools.cache
def _types() -> dict[str, dict[str, str | list[str]]]:
    """For each column of each set, its dtype or its levels."""
    return json.loads((_FOLDER / "types.json").read_text(encoding="utf-8"))


@functools.cache
def _parse(name: str) -> pd.DataFrame:
    types = {
        column: kind if isinstance(kind, str) else pd.CategoricalDtype(kind)
        for column, kind in _types()[name].items()
    }
    with (_FOLDER / f"{name}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file, index_col=0).astype(types)
