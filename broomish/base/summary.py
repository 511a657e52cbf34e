"""`summary` of a model: R's components, and R's printout."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from broomish.base.grouped import Groups
from broomish.base.model import FittedModel, as_model
from broomish.core.checks import check_positive, completion
from broomish.core.errors import BroomishError, listing, suggestion
from broomish.core.verbs import summary


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """R's components, as ``s.r_squared`` or ``s["r.squared"]``."""

    model: FittedModel
    components: dict[str, Any]
    _postscript: str = ""

    def __getitem__(self, name: str) -> Any:
        # R's $ completes an abbreviation, as in s$coef.
        if (key := completion(str(name).replace(".", "_"), self.components)) is None:
            raise BroomishError(
                f"This summary has no {name!r}.{suggestion(str(name), self.components)} "
                f"It has {listing(self.components, 20)}."
            )
        return self.components[key]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "components":
            raise AttributeError(name)
        try:
            return self[name]
        except BroomishError as error:
            raise AttributeError(str(error)) from None

    def __dir__(self) -> list[str]:
        return list(self.components)

    def __repr__(self) -> str:
        return self.model.summary_text() + self._postscript


def summarise_model(
    x: Any, *, correlation: bool = False, dispersion: float | None = None
) -> Summary:
    model = as_model(x)
    if dispersion is not None:
        check_positive("dispersion", dispersion)
        model = model.with_dispersion(dispersion)
    components = model.summary_components()
    if not correlation:
        return Summary(model, components)
    if (covariance := components.get("cov_unscaled")) is None:
        raise model.lacks("correlations in its summary")
    spread = np.sqrt(np.diag(covariance))
    table = covariance / np.outer(spread, spread)
    text = model.correlation_text(table) if len(table) > 1 else ""
    return Summary(model, {**components, "correlation": table}, text)


def summarise_groups(x: Groups[FittedModel], **options: Any) -> dict[Any, Any]:
    return {group: summary(model, **options) for group, model in x.items()}
