"""The settings of `glm`'s iterations, gathered as R gathers them."""

from __future__ import annotations

from typing import Any

from broomish.core.checks import check_count, check_positive, public, read_control
from broomish.core.errors import BroomishError
from broomish.models.glm.irls import DEFAULT_MAXIT
from broomish.text.numerals import as_character

DEFAULTS = {"epsilon": 1e-8, "maxit": DEFAULT_MAXIT}


class Control(dict[str, Any]):
    """A dict that a model's ``Call:`` line shows as a call of ``glm.control``."""

    @property
    def written(self) -> str:
        changed = (key for key in DEFAULTS if self.get(key, DEFAULTS[key]) != DEFAULTS[key])
        arguments = (f"{key} = {as_character(float(self[key]))}" for key in changed)
        return f"glm.control({', '.join(arguments)})"


@public
def glm_control(epsilon: float = 1e-8, maxit: int = DEFAULT_MAXIT, trace: bool = False) -> Control:
    """When `glm` stops iterating, as a dict for its `control`. R: ``glm.control``.

    Examples
    --------
    >>> br.glm_control(maxit=50)
    {'epsilon': 1e-08, 'maxit': 50}
    """
    check_positive("epsilon", epsilon)
    check_count("maxit", maxit)
    if trace:
        raise BroomishError("trace=True is not supported. A model's iter counts its iterations.")
    return Control(epsilon=epsilon, maxit=maxit)


def stopping_rule(control: Any, epsilon: float, maxit: int) -> Control:
    """From `control`, or else from the arguments of `glm` itself."""
    own = glm_control(epsilon, maxit)
    if control is None:
        return own
    given = read_control(control, glm_control)
    if own != DEFAULTS:
        raise BroomishError("Give maxit and epsilon in control or beside it, not both.")
    return Control(given)
