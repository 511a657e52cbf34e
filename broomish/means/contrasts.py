"""Contrasts among marginal means, within each of their groups."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from broomish.core import limits
from broomish.core.checks import call_checked, positions_of, spell_out
from broomish.core.errors import BroomishError, listing
from broomish.core.verbs import contrast
from broomish.inputs.convert import from_python
from broomish.means.estimates import Estimates, EstimatesList
from broomish.means.families import Contrasts, contrasts_for
from broomish.means.functions import LinearFunctions
from broomish.means.grid import require_known
from broomish.means.options import SummaryOptions, names_of, spelt_out
from broomish.means.report import groups_of


def contrast_estimates(
    x: Estimates, *args: Any, combine: bool = False, **options: Any
) -> Estimates | EstimatesList:
    options = spell_out("contrast", _contrast, (x, *args), spelt_out("contrast", options))
    if not (isinstance(options.get("simple"), str) and options["simple"] == "each"):
        return call_checked("contrast", _contrast, (x, *args), options)
    each = {name: contrast(x, *args, **{**options, "simple": name}) for name in x.labels}
    if not combine:
        return EstimatesList({f"simple contrasts for {name}": own for name, own in each.items()})
    labels = pd.concat([own.labels.astype(str) for own in each.values()], ignore_index=True)
    labels = labels.fillna(".")[[*labels.columns.drop("contrast"), "contrast"]]
    first, functions = next(iter(each.values())), [own.functions for own in each.values()]
    result = replace(
        first, labels=labels, functions=LinearFunctions.stacked(functions), source=None
    )
    result = replace(result, term="*".join(each), pairs_within=None)
    return result.configured("contrast", by=None, adjust=options.get("adjust", "bonferroni"))


def _contrast(
    x: Estimates,
    method: Any = "eff",
    interaction: Any = None,
    *,
    simple: str | Sequence[str] | None = None,
    ref: Any = None,
    reverse: bool = False,
    include: Any = None,
    exclude: Any = None,
    scale: float = 1,
    offset: float = 0,
    enhance_levels: Sequence[str] = (),
    **options: Any,
) -> Estimates:
    if simple is not None:
        require_known(names_of(simple), dict.fromkeys(x.labels), "simple")
        options["by"] = [name for name in x.labels if name not in names_of(simple)]
    by = names_of(x.options.updated("contrast", options).by)
    require_known([*by, *enhance_levels], dict.fromkeys(x.labels), "by")
    compared = [name for name in x.labels if name not in by]
    words = pd.DataFrame(
        {name: _words(x.labels[name], name in enhance_levels) for name in compared}
    )
    if not compared:
        raise BroomishError("Every variable is in by, which leaves no means to contrast.")

    def family(method: Any, levels: Sequence[str]) -> Contrasts:
        kept = _positions(include, levels) or range(len(levels))
        kept = [j for j in kept if j not in (_positions(exclude, levels) or ())]
        controls = _positions(ref, levels)
        if not set(controls or ()) <= set(kept):
            raise BroomishError("ref names a level that is left out. Include it.")
        own = contrasts_for(
            method, [levels[j] for j in kept], controls and list(map(kept.index, controls)), reverse
        )
        return own._replace(
            weights=own.weights @ sparse.csr_array(sparse.identity(len(levels)))[kept]
        )

    tables, blocks, groups = [], [], groups_of(x.labels, by)
    for rows in groups:
        if interaction is None or interaction is False:
            labels, weights, adjust = family(method, list(map(" ".join, words.to_numpy()[rows])))
            columns = {"contrast": labels}
        else:
            methods = _methods(method if interaction is True else interaction, compared)
            columns, weights = _crossed(words.take(rows), methods, family)
            adjust = "none"
        tables.append(columns | {k: [x.labels[k].iloc[rows[0]]] * weights.shape[0] for k in by})
        blocks.append(weights)
        limits.COMPARISONS.check(weights.shape[0] * len(groups), "The table of contrasts")
    if "contrast" in by and "contrast" in columns:
        raise BroomishError("Contrasts cannot be grouped by 'contrast'. Use interaction=.")
    weights = (
        scale * sparse.csc_array(sparse.block_diag(blocks))[:, np.argsort(np.concatenate(groups))]
    )
    table = pd.DataFrame({k: [v for own in tables for v in own[k]] for k in tables[0]})

    # Only a difference on a log scale has a meaning on the response's scale: a ratio.
    are_differences = np.allclose(weights.sum(axis=1), 0) and scale == 1 and offset == 0
    ratios = x.scale.of_differences() if x.scale and are_differences else None
    settings = SummaryOptions(
        (False, True), x.options.level, adjust, by, x.options.type, x.options.df
    )
    result = Estimates(
        table,
        x.functions.combined(weights).plus(offset),
        "estimate",
        ratios,
        x.averaged,
        settings,
        "*".join(compared),
        frozenset(by) if adjust == "tukey" else None,
        None if ratios else x.scale or x.stuck_on,
        (x.labels, weights),
    )
    return result.configured("contrast", **options)


def pairs_estimates(x: Estimates, reverse: bool = False, **options: Any) -> Estimates:
    return contrast(x, "revpairwise" if reverse else "pairwise", **options)


def contrast_list(x: EstimatesList, *args: Any, **options: Any) -> EstimatesList:
    means = {name: own for name, own in x.items() if own.term is None}
    return EstimatesList({name: contrast(own, *args, **options) for name, own in means.items()})


def _words(column: pd.Series, is_enhanced: bool) -> list[str]:
    """Levels that are numbers take their variable's name, so that 4 - 6 reads cyl4 - cyl6."""
    words = from_python(column, "level").strings()
    if is_enhanced or pd.notna(pd.to_numeric(words, errors="coerce")).all():
        return [f"{column.name}{word}" for word in words]
    return words


def _positions(chosen: Any, levels: Sequence[str]) -> list[int] | None:
    return None if chosen is None else positions_of(chosen, levels, "level") or None


def _methods(interaction: Any, names: Sequence[str]) -> dict[str, Any]:
    if isinstance(interaction, Mapping) and set(interaction) == set(names):
        return {name: interaction[name] for name in names}
    if isinstance(interaction, str) or (isinstance(interaction, list | tuple) and interaction):
        return dict(
            zip(
                names,
                itertools.cycle(
                    names_of(interaction) if isinstance(interaction, str) else interaction
                ),
            )
        )
    raise BroomishError(
        f"interaction must be a method's name, or one for each of {listing(names)}."
    )


def _crossed(
    words: pd.DataFrame, methods: Mapping[str, Any], family: Any
) -> tuple[dict[str, Any], Any]:
    """Contrasts of contrasts: every product of one contrast for each variable."""
    coded = {name: pd.factorize(words[name]) for name in methods}
    if len(words) != np.prod([len(levels) for _, levels in coded.values()]):
        raise BroomishError("Interaction contrasts need crossed factors, and these are nested.")
    own = {name: family(method, list(coded[name][1])) for name, method in methods.items()}
    limits.COMPARISONS.check(math.prod(len(c.labels) for c in own.values()), "The interaction")
    weights = functools.reduce(lambda a, b: sparse.kron(b, a), (c.weights for c in own.values()))
    cells = np.ravel_multi_index(
        [codes for codes, _ in coded.values()], [len(v) for _, v in coded.values()], order="F"
    )
    rows = itertools.product(*(c.labels for c in reversed(own.values())))
    headings = [f"{name}_{m if isinstance(m, str) else 'custom'}" for name, m in methods.items()]
    return dict(zip(headings, list(zip(*rows))[::-1])), sparse.csc_array(weights)[:, cells]
