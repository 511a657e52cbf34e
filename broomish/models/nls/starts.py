"""Starting values for the self-starting curves.

Each curve is linear in its first parameters. The others are tried on a grid, with the best linear
ones for each point of it.
"""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Iterable

import numpy as np

from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.formula.language.arguments import bind
from broomish.formula.language.curves import CURVES
from broomish.formula.language.syntax import Call, Name, Node
from broomish.models.nls.curve import Start

_MOST_ROWS = 500  # a start needs no more
_SCALES = np.geomspace(1 / 300, 10, 24)


def _middles_and_widths(x: Array) -> Array:
    middles = x.min() + np.ptp(x) * np.linspace(-0.25, 1.25, 19)
    widths = np.ptp(x) * np.geomspace(1 / 60, 1, 8)
    return np.array(list(itertools.product(middles, [*widths, *-widths])))


def _gompertz(x: Array) -> Array:
    middles, widths = _middles_and_widths(x).T
    return np.exp(np.column_stack([middles / widths, -1 / widths]))


def _log_rates(x: Array) -> Array:
    return -np.log(np.ptp(x) * _SCALES)[:, None]


_GRIDS: dict[str, Callable[[Array], Array]] = {
    "SSasymp": _log_rates,
    "SSasympOrig": _log_rates,
    # Swapping A and B reverses the sign of scal, so that R's is always positive.
    "SSfpl": lambda x: np.array([own for own in _middles_and_widths(x) if own[1] > 0]),
    "SSgompertz": _gompertz,
    "SSlogis": _middles_and_widths,
    "SSmicmen": lambda x: np.abs(x).max() * _SCALES[:, None],
}


def self_starter(right: Node) -> tuple[Node, list[str]] | None:
    """The input and the parameters' names, if the right side is one self-starting curve."""
    if not (isinstance(right, Call) and right.function in CURVES):
        return None
    x, *parameters = bind(right.function, CURVES[right.function], right.arguments).args
    names = [node.name for node in parameters if isinstance(node, Name)]
    if len(set(names)) < len(parameters):
        raise BroomishError(
            f"{right.function}() starts itself only if each parameter is a name of its own. "
            "Give start=."
        )
    return x, names


@np.errstate(all="ignore")
def find_start(function: str, names: Iterable[str], x: Array, y: Array, weights: Array) -> Start:
    curve, rows = CURVES[function], np.flatnonzero(weights * np.isfinite(x))
    n_parameters = len(inspect.signature(curve).parameters) - 1
    if len(np.unique(x[rows])) < n_parameters:
        raise BroomishError(f"{function}() needs {n_parameters} or more distinct input values.")
    if len(rows) > _MOST_ROWS:
        rows = rows[np.argsort(x[rows])[np.linspace(0, len(rows) - 1, _MOST_ROWS).astype(int)]]
    x, roots = x[rows], np.sqrt(weights[rows])
    grid, target = _GRIDS[function](x), (roots * y[rows])[:, None]
    units = np.eye(n_parameters - grid.shape[1])
    columns = np.stack([roots * curve(x, *unit, *grid.T[..., None]) for unit in units], axis=2)
    columns[~np.isfinite(columns).all(axis=(1, 2))] = 0
    linear = np.linalg.pinv(columns) @ target
    best = np.nanargmin(((target - columns @ linear) ** 2).sum(axis=(1, 2)))
    return {name: (float(v),) for name, v in zip(names, [*linear[best, :, 0], *grid[best]])}
