"""The tidymodels way to fit: name a model, set its engine, fit it, and predict frames."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Columns
from broomish.core.checks import check_level, choose, public
from broomish.core.errors import BroomishError, listing, shown
from broomish.core.verbs import Pipeable
from broomish.formula.language.deparser import deparse
from broomish.formula.language.parser import parse
from broomish.inputs.table import Table
from broomish.models.glm.model import glm
from broomish.models.lm.model import lm
from broomish.models.regression import RegressionModel

_ENGINES = {"regression": ("lm", "glm"), "classification": ("glm",)}
_TYPES = {
    "regression": ("numeric", "conf_int", "pred_int"),
    "classification": ("class", "prob", "conf_int"),
}
_INTERVALS = {"conf_int": "confidence", "pred_int": "prediction"}


@dataclass(frozen=True, repr=False)
class ModelSpec:
    """A kind of model that has not met its data. R: a parsnip ``model_spec``."""

    mode: str
    engine: str

    def __repr__(self) -> str:
        kind = "Linear" if self.mode == "regression" else "Logistic"
        title = f"{kind} Regression Model Specification ({self.mode})"
        return f"{title}\n\nComputational engine: {self.engine} \n"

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
        response = model.cases.response
        classes = response.as_factor().drop_unused().labels
        if not (response.is_coded or response.kind == "logical") or len(classes) != 2:
            label = model.cases.terms.response.label
            raise BroomishError(
                f"logistic_reg() needs a factor with two levels as its outcome, but {label!r} has "
                f"the values {listing(classes)}. For two codes, make that column a factor with "
                "br.factor()."
            )
        return ModelFit(self, model, classes)


@dataclass(frozen=True, eq=False, repr=False)
class ModelFit(Pipeable):
    """A fitted specification. `fit` is the model underneath. R: a parsnip ``model_fit``."""

    spec: ModelSpec
    fit: RegressionModel
    classes: tuple[str, ...] = ()

    def extract_fit_engine(self) -> RegressionModel:
        """R: ``extract_fit_engine``."""
        return self.fit

    def __repr__(self) -> str:
        family = "stats::binomial" if self.classes else "stats::gaussian"
        formula = deparse(parse(self.fit.prepared.call.formula), 60)
        middle = f", family = {family}" if self.spec.engine == "glm" else ""
        call = f"stats::{self.spec.engine}(formula = {formula}{middle}, data = data)"
        return f"parsnip model object\n\n{self.fit.printout(call)}"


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


@public
def extract_fit_engine(x: Any) -> RegressionModel:
    """The model underneath a tidymodels fit. R: ``extract_fit_engine``.

    Examples
    --------
    >>> br.nobs(br.extract_fit_engine(br.linear_reg().fit("mpg ~ wt", mtcars)))
    32
    """
    if not isinstance(x, ModelFit):
        raise BroomishError(f"extract_fit_engine() needs a tidymodels fit, not {shown(x)}.")
    return x.fit


def predict_fit(
    x: ModelFit, new_data: Any = None, type: str | None = None, level: float = 0.95
) -> pd.DataFrame:
    if new_data is None:
        raise BroomishError("predict() of a tidymodels fit needs new_data=.")
    table = Table.of(new_data, "new_data")
    return pd.DataFrame(_predictions(x, table, type, level), table.index.view())


def augment_fit(x: ModelFit, new_data: Any = None) -> pd.DataFrame:
    if new_data is None:
        raise BroomishError(
            "augment() of a tidymodels fit needs new_data=. For the fitted rows with their "
            "influence, use augment(fit.fit)."
        )
    table = Table.of(new_data, "new_data")
    columns = _predictions(x, table, None)
    if x.classes:
        columns |= _predictions(x, table, "prob")
    elif (response := x.fit.new_response(table)) is not None:
        columns[".resid"] = response - columns[".pred"]
    data = table.frame.drop(columns=[name for name in columns if name in table])
    return pd.concat([pd.DataFrame(columns, table.index), data], axis=1)


def _predictions(fit: ModelFit, table: Table, kind: str | None, level: float = 0.95) -> Columns:
    check_level("level", level)
    kinds = _TYPES[fit.spec.mode]
    kind = choose("type", kind or kinds[0], kinds)
    interval, df = _INTERVALS.get(kind, "none"), fit.fit.df_residual  # t for a glm too
    columns = fit.fit.predict_new(table, PredictOptions("response", interval, level, df=df))
    if not fit.classes:
        if kind == "numeric":
            return {".pred": columns["fit"]}
        return {".pred_lower": columns["lwr"], ".pred_upper": columns["upr"]}
    (first, second), chance = fit.classes, columns["fit"]
    if kind == "prob":
        return {f".pred_{first}": 1 - chance, f".pred_{second}": chance}
    if kind == "class":
        codes = np.where(np.isnan(chance), -1, chance >= 0.5)
        return {".pred_class": pd.Categorical.from_codes(codes, fit.classes)}
    return {
        f".pred_lower_{first}": 1 - columns["upr"],
        f".pred_upper_{first}": 1 - columns["lwr"],
        f".pred_lower_{second}": columns["lwr"],
        f".pred_upper_{second}": columns["upr"],
    }
