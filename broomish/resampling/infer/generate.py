"""Replicates of a specification's data, drawn as infer draws them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from broomish.core import limits
from broomish.core.arrays import Columns
from broomish.core.checks import check_count, choose, positions_of, public
from broomish.core.errors import BroomishError
from broomish.draws.samples import weights_for
from broomish.inputs.frames import as_frame
from broomish.probability.sampling import sample_positions, with_replacement, without_replacement
from broomish.probability.stream import Stream, drawing
from broomish.resampling.infer.specification import Replicates, Specification
from broomish.resampling.replicates import Draws, check_reps


def generate_replicates(
    x: Specification,
    reps: int = 1,
    type: str | None = None,
    variables: str | Sequence[str] | None = None,
) -> Specification:
    check_reps("reps", reps)
    if x.replicates is not None:
        raise BroomishError("These replicates are already generated. Call generate() once.")
    suited = "bootstrap"
    if x.null is not None:
        suited = (
            "permute" if x.null.kind != "point" else "draw" if x.null.parameter == "p" else suited
        )
    kind = choose(
        "type", (type or suited).replace("simulate", "draw"), ("bootstrap", "permute", "draw")
    )
    if kind != suited:
        subject = f"the null {x.null.kind!r}" if x.null else "anything without hypothesize()"
        other = ", or for an interval leave hypothesize() out" * (kind == "bootstrap")
        raise BroomishError(
            f"type={kind!r} does not simulate {subject}. Use type={suited!r}{other}."
        )
    if variables is not None and (kind != "permute" or len(x.variables) == 1):
        raise BroomishError("variables= names what to permute, under null='independence'.")
    if kind == "permute" and len(x.variables) > 1:
        draw = partial(_permutations, _permuted(x, variables))
    else:
        draw = partial({"bootstrap": _resamples, "permute": _signs, "draw": _categories}[kind], x)
    return replace(
        x, replicates=Replicates(kind, Draws(reps, len(x.response) * len(x.variables), draw))
    )


# Each of these gives the variables that it changes, with a row for each replicate.


def _resamples(x: Specification, stream: Stream, reps: int) -> Columns:
    """Under a point null, the response is first shifted to have that mean or median."""
    values, n = {name: own.values for name, own in x.variables.items()}, len(x.response)
    if x.null is not None:
        ((name, y),) = values.items()
        values[name] = y - (np.mean if x.null.parameter == "mu" else np.median)(y) + x.null.values
    rows = with_replacement(stream, n, reps * n).reshape(reps, n)
    return {name: own[rows] for name, own in values.items()}


def _permutations(values: Columns, stream: Stream, reps: int) -> Columns:
    n = len(next(iter(values.values())))
    rows = without_replacement(stream, n, n, reps * len(values)).reshape(reps, -1, n)
    return {name: own[rows[:, j]] for j, (name, own) in enumerate(values.items())}


def _signs(x: Specification, stream: Stream, reps: int) -> Columns:
    ((name, y),) = x.variables.items()
    drawn = sample_positions(stream, 2, reps * len(y), True, np.ones(2))
    return {name: y.values * (2 * drawn.reshape(reps, -1) - 1)}


def _categories(x: Specification, stream: Stream, reps: int) -> Columns:
    """The levels are in the order in which the data first has them, which settles ties."""
    assert x.null is not None
    ((name, y),) = x.variables.items()
    levels = pd.unique(y.values)
    drawn = sample_positions(stream, len(levels), reps * len(y), True, x.null.values[levels])
    return {name: levels[drawn].reshape(reps, -1)}


def _permuted(x: Specification, variables: str | Sequence[str] | None) -> Columns:
    names = list(x.variables)
    chosen = [0] if variables is None else sorted(set(positions_of(variables, names, "variable")))
    if not chosen:
        raise BroomishError("variables is empty. Leave it out to permute the response.")
    return {names[j]: x.variables[names[j]].values for j in chosen}


@public
def rep_sample_n(
    tbl: Any, size: int, replace: bool = False, reps: int = 1, prob: Any = None
) -> pd.DataFrame:
    """Draw several samples of rows, numbered by `replicate`. R: ``infer::rep_sample_n``.

    Examples
    --------
    >>> br.set_seed(1)
    >>> br.rep_sample_n(mtcars, size=5, reps=2).groupby("replicate")["mpg"].mean().round(2).tolist()
    [19.38, 19.28]
    """
    frame = as_frame(tbl)
    check_count("size", size)
    check_reps("reps", reps)
    limits.HELD.check(size * reps * frame.shape[1], "The table of the samples")
    weights = None if prob is None else weights_for(prob, frame)
    with drawing() as stream:
        rows = [sample_positions(stream, len(frame), size, replace, weights) for _ in range(reps)]
    table = frame.drop(columns="replicate", errors="ignore").take(np.concatenate(rows))
    table = table.reset_index(drop=True)
    table.insert(0, "replicate", np.repeat(np.arange(1, reps + 1), size))
    return table
