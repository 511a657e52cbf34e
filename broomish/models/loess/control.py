"""The settings of `loess`'s computation, gathered as R gathers them."""

from __future__ import annotations

from typing import Any

from broomish.core.checks import check_count, check_positive, choose, public


class Control(dict[str, Any]):
    """A dict that a model's ``Call:`` line shows as a call of ``loess.control``."""

    @property
    def written(self) -> str:
        defaults = loess_control()
        changed = (f"{k.replace('_', '.')} = {v!r}" for k, v in self.items() if v != defaults[k])
        return f"loess.control({', '.join(changed)})"


@public
def loess_control(
    surface: str = "interpolate",
    statistics: str = "approximate",
    trace_hat: str = "exact",
    cell: float = 0.2,
    iterations: int = 4,
) -> Control:
    """How `loess` computes, as a dict for its `control`. R: ``loess.control``.

    Parameters
    ----------
    surface : {"interpolate", "direct"}
        Only a direct surface goes beyond the range of the data.
    statistics : {"approximate", "exact"}
    trace_hat : {"exact", "approximate"}
    cell : float
        The most rows in a cell of the interpolation, as a share of a neighbourhood.
    iterations : int
        The number of fits with ``family="symmetric"``.

    Examples
    --------
    >>> br.loess_control(surface="direct")["surface"]
    'direct'
    """
    check_positive("cell", cell)
    check_count("iterations", iterations)
    return Control(
        surface=choose("surface", surface, ("interpolate", "direct")),
        statistics=choose("statistics", statistics, ("approximate", "exact")),
        trace_hat=choose("trace_hat", trace_hat, ("exact", "approximate")),
        cell=float(cell),
        iterations=int(iterations),
    )
