"""Which adapter reads the results of each of statsmodels' models."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from broomish.adapters.by_name import classes_named, is_from
from broomish.adapters.statsmodels.discrete import (
    ByLikelihood,
    Counts,
    Multinomial,
    Ordered,
    TwoPart,
    negative_binomial,
)
from broomish.adapters.statsmodels.duration import ConditionalLogit, Cox
from broomish.adapters.statsmodels.generalized import Generalized
from broomish.adapters.statsmodels.mixed import Mixed
from broomish.adapters.statsmodels.other_regression import (
    Additive,
    Beta,
    CorrelatedErrors,
    EstimatingEquations,
    Instrumental,
    Penalised,
    Quantile,
)
from broomish.adapters.statsmodels.regression import LeastSquares, Robust
from broomish.adapters.statsmodels.results import Adapted
from broomish.adapters.statsmodels.survival_curve import glance_survival, tidy_survival
from broomish.adapters.statsmodels.tests import (
    augment_prediction,
    tidy_contrast,
    tidy_prediction,
    tidy_term_tests,
    tidy_tukey,
)
from broomish.adapters.statsmodels.time_series import Arima, Autoregression
from broomish.core.errors import BroomishError, Unsupported

ADAPTERS: dict[str, Callable[[Any], Adapted]] = {
    **dict.fromkeys(("OLS", "WLS"), LeastSquares),
    **dict.fromkeys(("GLS", "GLSAR"), CorrelatedErrors),
    "RLM": Robust,
    "QuantReg": Quantile,
    "IV2SLS": Instrumental,
    **dict.fromkeys(("GLM", "Logit", "Probit", "Poisson"), Generalized),
    "GEE": EstimatingEquations,
    "GLMGam": Additive,
    "BetaModel": Beta,
    "MixedLM": Mixed,
    **dict.fromkeys(("NegativeBinomial", "NegativeBinomialP"), negative_binomial),
    "GeneralizedPoisson": Counts,
    **dict.fromkeys(("TruncatedLFPoisson", "TruncatedLFNegativeBinomialP"), ByLikelihood),
    **dict.fromkeys(("ZeroInflatedPoisson", "ZeroInflatedNegativeBinomialP"), TwoPart),
    **dict.fromkeys(("ZeroInflatedGeneralizedPoisson", "HurdleCountModel"), TwoPart),
    "MNLogit": Multinomial,
    "OrderedModel": Ordered,
    "ConditionalLogit": ConditionalLogit,
    "PHReg": Cox,
    **dict.fromkeys(("ARIMA", "SARIMAX"), Arima),
    "AutoReg": Autoregression,
}
PENALISED = ("OLS", "WLS", "GLS", "GLM", "GEE", "Logit", "Probit", "Poisson")
"""The models whose ``fit_regularized`` has an adapter."""

_PREDICTIONS = (
    "PredictionResults",
    "PredictionResultsWrapper",
    "PredictionResultsMean",
    "PredictionResultsMonotonic",
    "PredictionResultsDelta",
)
OTHER_TIDIERS: dict[str, Callable[..., pd.DataFrame]] = {
    "SurvfuncRight": tidy_survival,
    "TukeyHSDResults": tidy_tukey,
    "ContrastResults": tidy_contrast,
    "WaldTestResults": tidy_term_tests,
    **dict.fromkeys(_PREDICTIONS, tidy_prediction),
}
OTHER_GLANCES = {"SurvfuncRight": glance_survival}
OTHER_AUGMENTS = dict.fromkeys(_PREDICTIONS, augment_prediction)
Margins = classes_named("statsmodels", "DiscreteMargins", "GEEMargins")


class StatsmodelsResults(abc.ABC):  # noqa: B024
    """The results of any model of statsmodels, including those that `adapt` refuses."""

    @classmethod
    def __subclasshook__(cls, kind: type) -> bool:
        name = kind.__name__
        return is_from(kind, "statsmodels") and "Results" in name and name not in OTHER_TIDIERS


def adapt(x: Any) -> Adapted:
    results = getattr(x, "_results", x)
    model, outcome = type(getattr(results, "model", results)), type(results)
    model = getattr(model, "adapts_as", model)  # an extension of ours, behind `m.results`
    is_penalised = outcome.__name__.startswith(("L1", "Regularized"))
    is_known = model.__name__ in (PENALISED if is_penalised else ADAPTERS)
    if not (is_known and is_from(model, "statsmodels") and is_from(outcome, "statsmodels")):
        raise Unsupported(
            f"does not support statsmodels' {outcome.__name__} of {model.__name__}. It takes the "
            f"results of {', '.join(ADAPTERS)}. To add a type, use @tidy.register."
        )
    if np.shape(results.model.endog)[1:] not in ((), (1,)):
        raise BroomishError("Several responses are not supported. Fit each alone.")
    return (Penalised if is_penalised else ADAPTERS[model.__name__])(results)
