"""Models side by side in a table for a report."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from broomish.comparison.side_by_side import (
    covariances,
    labels_by_name,
    named_models,
    omits,
    side_by_side,
)
from broomish.core.checks import check_count, choose, public
from broomish.core.errors import BroomishError, listing, warn
from broomish.core.verbs import glance
from broomish.tables.markup import Column, TextTable

_STATISTICS = ("std.error", "conf.int", "statistic", "p.value")
_STARS = {"+": 0.1, "*": 0.05, "**": 0.01, "***": 0.001}
# The columns of glance() that are shown by default, with their labels and decimals.
_FIT = {
    "nobs": ("Num.Obs.", 0),
    "r.squared": ("R2", 3),
    "adj.r.squared": ("R2 Adj.", 3),
    "AIC": ("AIC", 1),
    "BIC": ("BIC", 1),
    "logLik": ("Log.Lik.", 3),
    "F": ("F", 3),
}


@public
def modelsummary(
    models: Any,
    *,
    fmt: int = 3,
    statistic: Any = "std.error",
    vcov: Any = None,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    stars: Any = False,
    coef_map: Any = None,
    coef_omit: str | None = None,
    coef_rename: Any = None,
    gof_map: Any = None,
    gof_omit: str | None = None,
    title: str | None = None,
    notes: Any = None,
) -> TextTable:
    """Models side by side, as HTML, Markdown or LaTeX. R: ``modelsummary::modelsummary``.

    Parameters
    ----------
    models : model, or list or dict of models
        Anything that `tidy` and `glance` take.
    fmt : int
        The coefficients' decimals.
    statistic : str, list of str or None
        Under each estimate: "std.error", "conf.int", "statistic" or "p.value".
    vcov : optional
        As in `tidy`, or a list of one for each model.
    stars : bool or dict
        A dict gives each mark's threshold, such as ``{"*": 0.05}``.
    coef_map, gof_map : list or dict, optional
        The terms, or the columns of `glance`, to show in this order. A dict gives their labels.
    coef_omit, gof_omit : str, optional
        A regular expression for the rows to leave out.
    coef_rename : dict, optional
    notes : str or list of str, optional

    Examples
    --------
    >>> br.modelsummary(br.lm("mpg ~ wt", mtcars), coef_omit="Int", gof_map=["nobs"])
    |         |     (1)|
    |:--------|-------:|
    |wt       |  -5.344|
    |         | (0.559)|
    |Num.Obs. |      32|
    """
    check_count("fmt", fmt, least=0)
    named, marks = named_models(models), _marks(stars)
    statistics = [choose("statistic", name, _STATISTICS) for name in _several(statistic)]
    rows = side_by_side(
        named,
        conf_level=conf_level if "conf.int" in statistics else None,
        vcov=vcov,
        exponentiate=exponentiate,
        coef_map=coef_map,
        coef_omit=coef_omit,
        coef_rename=coef_rename,
    )
    if (marks or "p.value" in statistics) and (untested := _models_without(rows, "p.value")):
        warn(
            f"tidy() gives no p-values for {untested}, so a lack of stars there means nothing. "
            'Use statistic="conf.int".'
        )
    if "std.error" in statistics and (lacking := _models_without(rows, "std.error")):
        warn(
            f"tidy() gives no standard errors for {lacking}. Use statistic='conf.int', or for "
            "rq() vcov='nid'."
        )
    upper = _coefficient_rows(rows, list(named), statistics, marks, fmt)
    lower = _fit_rows(list(named.values()), covariances(vcov, len(named)), gof_map, gof_omit)
    columns = tuple(
        Column(heading, [row[j] for row in upper + lower], j > 0)
        for j, heading in enumerate(["", *named])
    )
    legend = [", ".join(f"{mark} p < {level:g}" for mark, level in marks.items())] if marks else []
    footer = (*legend, *map(str, _several(notes)))
    return TextTable(columns, title, footer, len(upper) if lower else None)


def _models_without(rows: pd.DataFrame, column: str) -> str:
    counts = rows.groupby("model", sort=False)[column].count()
    return listing(counts.index[counts == 0])


def _several(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _marks(stars: Any) -> dict[str, float]:
    """Each mark's threshold, the loosest first."""
    if isinstance(stars, bool):
        return _STARS if stars else {}
    if isinstance(stars, Mapping) and all(
        isinstance(mark, str) and isinstance(level, int | float) and 0 < level <= 1
        for mark, level in stars.items()
    ):
        return dict(sorted(stars.items(), key=lambda item: -item[1]))
    raise BroomishError('stars must be True, False or a dict of p-values, such as {"*": 0.05}.')


def _coefficient_rows(
    rows: pd.DataFrame, models: list[str], statistics: list[str], marks: dict[str, float], fmt: int
) -> list[list[str]]:
    blocks: dict[str, dict[str, list[str]]] = {}
    for row in rows.to_dict("records"):
        earned = [mark for mark, level in marks.items() if row["p.value"] < level]
        estimate = _fixed(row["estimate"], fmt) + (earned[-1] if earned else "")
        cells = [estimate, *(_statistic(row, name, fmt) for name in statistics)]
        blocks.setdefault(row["label"], {})[row["model"]] = cells
    lines = [
        ["" if i else label, *(block[model][i] if model in block else "" for model in models)]
        for label, block in blocks.items()
        for i in range(len(statistics) + 1)
    ]
    return [line for line in lines if any(line)]


def _statistic(row: Mapping[Any, Any], name: str, fmt: int) -> str:
    if name == "conf.int":
        limits = [_fixed(row[end], fmt) for end in ("conf.low", "conf.high")]
        return f"[{', '.join(limit or 'NA' for limit in limits)}]" if any(limits) else ""
    if name == "p.value" and row[name] < 10**-fmt:
        return f"(<{_fixed(10**-fmt, fmt)})"
    return "" if pd.isna(row[name]) else f"({_fixed(row[name], fmt)})"


def _fixed(value: Any, decimals: int) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.{decimals}f}" if isinstance(value, float) else str(value)


def _fit_rows(
    models: list[Any], vcovs: list[Any], gof_map: Any, gof_omit: str | None
) -> list[list[str]]:
    fits = [_fit(model, vcov) for model, vcov in zip(models, vcovs)]
    usual = {name: label for name, (label, _) in _FIT.items()} | {"vcov.type": "Std.Errors"}
    labels = usual if gof_map is None else labels_by_name("gof_map", gof_map)
    known = {name for fit in fits for name in fit} | set(usual)
    if unknown := [name for name in labels if name not in known]:
        raise BroomishError(
            f"gof_map names {listing(unknown)}, which glance() does not give. "
            f"Choose from {listing(sorted(known), len(known))}."
        )
    lines = []
    for name, label in labels.items():
        label = usual.get(name, name) if label == name else label
        cells = [_fixed(fit.get(name), _FIT[name][1] if name in _FIT else 3) for fit in fits]
        if any(cells) and not any(omits("gof_omit", gof_omit, [name, label])):
            lines.append([label, *cells])
    return lines


def _fit(model: Any, vcov: Any) -> dict[Any, Any]:
    rows = glance(model).to_dict("records")
    # A fit of several quantiles has no one value of anything.
    fit = rows[0] if len(rows) == 1 else {}
    if isinstance(vcov, partial) and isinstance(cluster := vcov.keywords.get("cluster"), str):
        fit["vcov.type"] = f"by: {cluster.strip('~ ')}"
    elif vcov is not None:
        fit["vcov.type"] = vcov if isinstance(vcov, str) else "Custom"
    elif "adj.r.squared" in fit:
        # This F assumes the model's own covariance, so it is not shown beside another.
        fit["F"] = fit.get("statistic")
    return fit
