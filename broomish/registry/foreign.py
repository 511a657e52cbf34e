"""Which function answers each verb for the types of other libraries."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from broomish.adapters.by_name import by_name
from broomish.adapters.scipy import SCIPY_GLANCES, SCIPY_TIDIERS
from broomish.adapters.statsmodels.discrete import MarginalEffects
from broomish.adapters.statsmodels.table import (
    OTHER_AUGMENTS,
    OTHER_GLANCES,
    OTHER_TIDIERS,
    Margins,
    StatsmodelsResults,
    adapt,
)
from broomish.inference.confint import confint_model
from broomish.inference.predict import predict_model
from broomish.inputs.frames import ForeignTable
from broomish.plots.data import plot_formula, plot_frame, plot_vectors
from broomish.plots.diagnostic import plot_model
from broomish.tables.frame_summary import summarise_column, summarise_frame
from broomish.tidiers.augment import augment_model
from broomish.tidiers.models import (
    glance_model,
    tidy_model,
)

_RESULTS = StatsmodelsResults, Margins
_VECTORS = pd.Series, np.ndarray, pd.Categorical, list

METHODS: dict[str, dict[Any, Callable[..., Any]]] = {
    "as_model": {StatsmodelsResults: adapt, Margins: MarginalEffects},
    "tidy": {
        **dict.fromkeys(_RESULTS, tidy_model),
        **by_name("statsmodels", OTHER_TIDIERS),
        **by_name("scipy", SCIPY_TIDIERS),
    },
    "glance": {
        StatsmodelsResults: glance_model,
        **by_name("statsmodels", OTHER_GLANCES),
        **by_name("scipy", SCIPY_GLANCES),
    },
    "augment": {StatsmodelsResults: augment_model, **by_name("statsmodels", OTHER_AUGMENTS)},
    "summary": {
        **dict.fromkeys((pd.DataFrame, ForeignTable, dict), summarise_frame),
        **dict.fromkeys(_VECTORS, summarise_column),
    },
    "confint": dict.fromkeys(_RESULTS, confint_model),
    "predict": {StatsmodelsResults: predict_model},
    "plot": {
        StatsmodelsResults: plot_model,
        str: plot_formula,
        pd.DataFrame: plot_frame,
        **dict.fromkeys((*_VECTORS, range, pd.Index), plot_vectors),
    },
}
