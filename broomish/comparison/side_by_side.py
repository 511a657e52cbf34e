"""The coefficients of several models in one frame, for `modelsummary` and `modelplot`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from broomish.core import limits
from broomish.core.checks import check_level
from broomish.core.errors import BroomishError, listing, shown
from broomish.core.verbs import tidy
from broomish.inference.dependence import vcovCL

# The columns of tidy() that tell apart the rows of one term.
_QUALIFIERS = ("component", "response", "y.level", "group")
_NUMBERS = ["estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high"]


def named_models(models: Any) -> dict[str, Any]:
    """One model, a list or a dict of them, under their headings."""
    if not isinstance(models, Mapping):
        several = models if isinstance(models, list | tuple) else [models]
        models = {f"({i})": model for i, model in enumerate(several, 1)}
    limits.MODELS.check(len(models), "The table")
    named = {str(name): model for name, model in models.items()}
    if not named or len(named) < len(models):
        raise BroomishError("models must hold at least one model, each under its own name.")
    return named


def covariances(vcov: Any, n_models: int) -> list[Any]:
    """One choice for each model, with None for its own covariance."""
    choices = vcov if isinstance(vcov, list | tuple) else [vcov] * n_models
    if len(choices) != n_models:
        raise BroomishError(f"vcov has {len(choices)} choices. Give one, or one for each model.")
    return list(map(_covariance, choices))


def _covariance(choice: Any) -> Any:
    """Beside our own names, modelsummary's: "robust", "stata", and "~ g" for clusters."""
    if not isinstance(choice, str):
        return choice
    if choice.lstrip().startswith("~"):
        return partial(vcovCL, cluster=choice)
    return {"classical": None, "iid": None, "robust": "HC3", "stata": "HC1"}.get(choice, choice)


def omits(option: str, pattern: str | None, names: list[str]) -> list[bool]:
    """Whether a regular expression is found in each name."""
    try:
        return [pattern is not None and re.search(pattern, name) is not None for name in names]
    except re.error as error:
        raise BroomishError(f"{option} must be a regular expression: {error}.") from None


def labels_by_name(option: str, names: Any) -> dict[str, str]:
    """A dict of labels, or a list of names that are their own labels."""
    if isinstance(names, Mapping):
        return {str(name): str(label) for name, label in names.items()}
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        return dict(zip(names, names))
    raise BroomishError(f"{option} must be a dict of labels or list of names, not {shown(names)}.")


def side_by_side(
    models: dict[str, Any],
    *,
    conf_level: float | None,
    vcov: Any,
    exponentiate: bool,
    coef_map: Any,
    coef_omit: str | None,
    coef_rename: Any,
) -> pd.DataFrame:
    """A row for each model and label, in the order to show. No `conf_level` means no intervals."""
    if coef_map is not None and coef_rename is not None:
        raise BroomishError("Give coef_map or coef_rename, not both: coef_map also renames.")
    # Only what was asked for is passed on, so that a user's own tidy() need not take the rest.
    options: dict[str, Any] = {}
    if conf_level is not None:
        check_level("conf_level", conf_level)
        options = {"conf_int": True, "conf_level": conf_level}
    frames = [
        _coefficients(name, model, exponentiate, options, covariance)
        for (name, model), covariance in zip(models.items(), covariances(vcov, len(models)))
    ]
    rows = pd.concat(frames, ignore_index=True)
    terms = list(rows["term"].unique())
    rows = rows[~np.array(omits("coef_omit", coef_omit, list(rows["term"])), dtype=bool)]
    labels = {} if coef_rename is None else labels_by_name("coef_rename", coef_rename)
    if coef_map is not None:
        labels = labels_by_name("coef_map", coef_map)
        rank = {term: i for i, term in enumerate(labels)}
        rows = rows[rows["term"].isin(rank)]
        rows = rows.sort_values("term", key=lambda column: column.map(rank), kind="stable")
    if rows.empty:
        raise BroomishError(f"No coefficient is left to show. The terms are {listing(terms)}.")
    rows = rows.assign(
        label=[labels.get(t, t) + which for t, which in zip(rows["term"], rows["which"])]
    )
    if len(twice := rows[rows.duplicated(["model", "label"])]):
        raise BroomishError(
            f"Model {twice['model'].iloc[0]} has several rows named {twice['label'].iloc[0]!r}. "
            "Give each coefficient its own name."
        )
    return rows


def _coefficients(
    name: str, model: Any, exponentiate: bool, options: dict[str, Any], vcov: Any
) -> pd.DataFrame:
    chosen = {} if vcov is None else {"vcov": vcov}
    scale = {"exponentiate": True} if exponentiate else {}
    table = tidy(model, **options, **chosen, **scale)
    if not {"term", "estimate"} <= set(table):
        raise BroomishError(
            f"tidy() of model {name} has no term and estimate to show. For aov(), fit with lm()."
        )
    rows = table.reindex(columns=_NUMBERS).astype(float)
    if exponentiate:
        # The delta method, for the rows that tidy() exponentiated.
        is_ratio = rows["estimate"].to_numpy() != tidy(model, **chosen)["estimate"].to_numpy()
        rows["std.error"] *= np.where(is_ratio, rows["estimate"], 1)
    rows = rows.assign(model=name, term=table["term"].astype(str), which=_qualifiers(table))
    return rows[rows["estimate"].notna()]


def _qualifiers(table: pd.DataFrame) -> list[str]:
    """What follows each term's name, such as the group of a random effect."""
    columns = [column for column in _QUALIFIERS if column in table]
    # Fits of one quantile each belong on the same rows.
    if "tau" in table and table["tau"].nunique() > 1:
        columns.append("tau")
    rows = table[columns].to_numpy(dtype=object)
    texts = (", ".join(str(value) for value in row if pd.notna(value)) for row in rows)
    return [f" ({text})" if text else "" for text in texts]
