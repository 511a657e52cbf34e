"""The tidymodels way to fit: name a model, set its engine, then fit it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from broomish.checks import choose, public
from broomish.errors import BroomishError, listing
from broomish.generics import Pipeable, Printed
from broomish.models.glm import glm
from broomish.models.lm import lm
from broomish.models.model import Model

_ENGINES = {"regression": ("lm", "glm"), "classification": ("glm",)}


@dataclass(frozen=True, repr=False)
class ModelSpec(Printed):
    """A kind of model that has not met its data. R: a parsnip ``model_spec``."""

    mode: str
    engine: str

    @public
    def set_engine(self, engine: str) -> ModelSpec:
        """R: ``set_engine``."""
        if engine not in _ENGINES[self.mode]:
            raise BroomishError(
                f"The engine {engine!r} is not supported for {self.mode}. "
                f"Choose from {listing(_ENGINES[self.mode])}."
            )
        return replace(self, engine=engine)

    @public
    def set_mode(self, mode: str) -> ModelSpec:
        """R: ``set_mode``. Each kind of model here has just one."""
        choose("mode", mode, [self.mode])
        return self

    @public
    def fit(self, formula: str, data: Any) -> ModelFit:
        """R: ``fit``."""
        if self.mode == "regression":
            model = lm(formula, data) if self.engine == "lm" else glm(formula, "gaussian", data)
            return ModelFit(self, model)
        model = glm(formula, "binomial", data)
        response = model.frame.response
        classes = response.as_factor().drop_unused().labels
        if not (response.is_coded or response.kind == "logical") or len(classes) != 2:
            label = model.frame.terms.response.label
            raise BroomishError(
                f"logistic_reg() needs a factor with two levels as its outcome, but {label!r} has "
                f"the values {listing(classes)}. For two codes write factor({label}) ~ ..."
            )
        return ModelFit(self, model, classes)


@dataclass(frozen=True, eq=False, repr=False)
class ModelFit(Pipeable):
    """A fitted specification. `fit` is the model underneath. R: a parsnip ``model_fit``."""

    spec: ModelSpec
    fit: Model
    classes: tuple[str, ...] = ()

    def extract_fit_engine(self) -> Model:
        """R: ``extract_fit_engine``."""
        return self.fit


@public
def linear_reg(mode: str = "regression", engine: str = "lm") -> ModelSpec:
    """Specify a linear regression. R: ``parsnip::linear_reg``.

    Examples
    --------
    >>> fit = br.linear_reg().set_engine("lm").fit("mpg ~ wt", data=mtcars)
    >>> br.predict(fit, new_data={"wt": 3}).round(2)
       .pred
    0  21.25
    """
    return ModelSpec("regression", "lm").set_mode(mode).set_engine(engine)


@public
def logistic_reg(mode: str = "classification", engine: str = "glm") -> ModelSpec:
    """Specify a logistic regression for an outcome with two classes. R: ``parsnip::logistic_reg``.

    Examples
    --------
    >>> fit = br.logistic_reg().fit("factor(am) ~ wt", data=mtcars)
    >>> br.predict(fit, new_data={"wt": 3}, type="prob").round(2)
       .pred_0  .pred_1
    0     0.51     0.49
    """
    return ModelSpec("classification", "glm").set_mode(mode).set_engine(engine)
