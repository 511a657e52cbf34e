"""The seed, and samples of values or of rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from broomish.core.arrays import Array
from broomish.core.checks import check_positive, public, read_count
from broomish.core.errors import BroomishError
from broomish.inputs.convert import as_series, is_value, measurements
from broomish.inputs.frames import is_table
from broomish.inputs.groups import RowGroups, column_of
from broomish.inputs.variable import CallerVariable, own_labels
from broomish.inputs.vector import Vector
from broomish.probability.sampling import sample_positions
from broomish.probability.stream import drawing, restart


@public
def set_seed(seed: int | None) -> None:
    """Start the stream of random numbers where R starts it. R: ``set.seed``.

    NumPy's own generators are not affected. None starts it afresh, at random.

    Examples
    --------
    >>> br.set_seed(1)
    >>> br.runif(2).round(7)
    array([0.2655087, 0.3721239])
    """
    restart(seed)


@public
def sample(x: Any, size: float | None = None, replace: bool = False, prob: Any = None) -> Any:
    """Draw values at random. R: ``sample``.

    Parameters
    ----------
    x : int or vector
        A number n stands for 1 to n. For rows of a frame, use ``d.iloc[sample(len(d)) - 1]``.
    size : int, optional
        All of them by default, which shuffles them.
    replace : bool
    prob : vector, optional
        A weight for each value.

    Returns
    -------
    array or Categorical
        With no index, so that pandas does not put a shuffled column back in order.

    Examples
    --------
    >>> br.set_seed(1)
    >>> br.sample(10, 3)
    array([9, 4, 7])
    """
    if is_table(x) or not is_value(x) or getattr(x, "ndim", 1) > 1:
        raise BroomishError("sample() takes a number or a vector. For rows use slice_sample().")
    values = as_series(x) if pd.api.types.is_list_like(x) else None
    n = read_count("x", x) if values is None else len(values)
    weights = None if prob is None else weights_for(prob, x)
    with drawing() as stream:
        positions = sample_positions(
            stream, n, n if size is None else read_count("size", size), replace, weights
        )
    if values is None:
        return positions + 1
    drawn = values.iloc[positions]
    return (
        drawn.array if isinstance(drawn.dtype, pd.CategoricalDtype) else drawn.to_numpy(copy=True)
    )


@public
def slice_sample(
    data: Any,
    *,
    n: float | None = None,
    prop: float | None = None,
    by: str | Sequence[str] | None = None,
    weight_by: Any = None,
    replace: bool = False,
) -> pd.DataFrame:
    """Draw rows at random, with their labels. R: ``dplyr::slice_sample``.

    Parameters
    ----------
    data : DataFrame or grouped DataFrame
    n, prop : number, optional
        How many rows of each group, or what share. One row by default, and without `replace` no
        more than there are.
    by : str or list of str, optional
        Columns to group by, in order of appearance. ``groupby`` sorts, as ``group_by`` does.
    weight_by : str or vector, optional
    replace : bool

    Examples
    --------
    >>> br.set_seed(1)
    >>> list(br.slice_sample(mtcars, n=2).index)
    ['Pontiac Firebird', 'Hornet 4 Drive']
    """
    if n is not None and prop is not None:
        raise BroomishError("Give n or prop, not both.")
    if prop is not None:
        check_positive("prop", prop, or_zero=True)
    frame, _, groups = RowGroups.of(data, by)
    given = column_of(frame, weight_by, "weight_by") if isinstance(weight_by, str) else weight_by
    weights = None if given is None else weights_for(given, frame)
    drawn = [np.empty(0, dtype=int)]
    with drawing() as stream:
        for rows in groups:
            size = read_count("n", prop * len(rows) if prop is not None else 1 if n is None else n)
            size = size if replace else min(size, len(rows))
            own = None if weights is None else weights[rows]
            drawn.append(rows[sample_positions(stream, len(rows), size, replace, own)])
    return frame.take(np.concatenate(drawn))


def weights_for(prob: Any, beside: Any) -> Array:
    """A Series is aligned with the values that it weighs."""
    labels = beside.index if isinstance(beside, pd.DataFrame) else own_labels(beside)
    weights = CallerVariable(Vector(measurements(prob, "prob")), own_labels(prob))
    aligned = weights.aligned(labels, "prob").values
    if labels is not None and len(aligned) != len(labels):
        raise BroomishError(f"There are {len(aligned)} weights for {len(labels)}. Give one each.")
    return aligned
