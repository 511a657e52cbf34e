"""`summary` of a model: R's components, and R's printout."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from broomish.base.grouped import Groups
from broomish.base.model import FittedModel, as_model
from broomish.core.checks import completion
from broomish.core.errors import BroomishError, listing, suggestion
from broomish.core.verbs import summary


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """R's components, as ``s.r_squared`` or ``s["r.squared"]``."""

    model: FittedModel
    components: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        # R's $ completes an abbreviation, as in s$coef.
        if (key := completion(str(name).replace(".", "_"), self.components)) is None:
            raise BroomishError(
                f"This summary has no {name!r}.{suggestion(name, self.components)} "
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
        return self.model.summary_text()


def summarise_model(x: Any) -> Summary:
    model = as_model(x)
    return Summary(model, model.summary_components())


def summarise_groups(x: Groups[FittedModel]) -> dict[Any, Any]:
    return {group: summary(model) for group, model in x.items()}
