"""The settings of `nls`'s computation, gathered as R gathers them."""

from __future__ import annotations

from typing import Any

from broomish.core.checks import check_count, check_positive, public
from broomish.core.errors import BroomishError


@public
def nls_control(
    maxiter: int = 50,
    tol: float = 1e-5,
    minFactor: float = 1 / 1024,
    printEval: bool = False,
    warnOnly: bool = False,
    scaleOffset: float = 0,
    nDcentral: bool = False,
) -> dict[str, Any]:
    """When `nls` stops searching, as a dict for its `control`. R: ``nls.control``.

    `minFactor` and `nDcentral` tune R's own search, and have no effect here.

    Examples
    --------
    >>> br.nls_control(maxiter=200)
    {'maxiter': 200, 'tol': 1e-05, 'warnOnly': False, 'scaleOffset': 0}
    """
    check_count("maxiter", maxiter)
    check_positive("tol", tol)
    check_positive("scaleOffset", scaleOffset, or_zero=True)
    if printEval:
        raise BroomishError("printEval=True is not supported. See a model's convInfo.")
    return {"maxiter": maxiter, "tol": tol, "warnOnly": warnOnly, "scaleOffset": scaleOffset}
