"""Which adapter reads each of statsmodels' classes. They are known by name, and never imported."""

from __future__ import annotations

import abc
from typing import Any

import numpy as np

from broomish.adapters.statsmodels.generalized import Generalized
from broomish.adapters.statsmodels.regression import LeastSquares, Robust
from broomish.adapters.statsmodels.results import Adapted
from broomish.core.errors import BroomishError, Unsupported

ADAPTERS: dict[str, type[Adapted]] = {
    **dict.fromkeys(("OLS", "WLS"), LeastSquares),
    "RLM": Robust,
    **dict.fromkeys(("GLM", "Logit", "Probit", "Poisson"), Generalized),
}


class StatsmodelsResults(abc.ABC):  # noqa: B024
    """Any results of statsmodels, recognised without the cost of importing their classes."""

    @classmethod
    def __subclasshook__(cls, kind: type) -> bool:
        return _is_statsmodels(kind) and "Results" in kind.__name__


def _is_statsmodels(kind: type) -> bool:
    return kind.__module__.startswith("statsmodels.")


def adapt(x: Any) -> Adapted:
    results = getattr(x, "_results", x)
    model, outcome = type(getattr(results, "model", results)), type(results)
    is_penalized = "L1" in outcome.__name__ or "Regularized" in outcome.__name__
    is_known = _is_statsmodels(model) and _is_statsmodels(outcome) and model.__name__ in ADAPTERS
    if is_penalized or not is_known:
        raise Unsupported(
            f"does not support statsmodels' {outcome.__name__} of {model.__name__}. It takes those "
            f"of {', '.join(ADAPTERS)}. To add a type, use @tidy.register."
        )
    if np.ndim(results.model.endog) == 2:
        raise BroomishError("Several responses are not supported. Fit each alone.")
    return ADAPTERS[model.__name__](results)
