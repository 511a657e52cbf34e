"""The tidymodels way to fit: name a model, set its engine, fit it, and predict frames."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.base.formula_model import FormulaModel
from broomish.base.prediction import PredictOptions
from broomish.core.arrays import Columns
from broomish.core.checks import check_level, choose, public
from broomish.core.errors import BroomishError, listing, shown
from broomish.core.verbs import Pipeable
from broomish.formula.language.deparser import deparse
from broomish.formula.language.parser import parse
from broomish.formula.language.syntax import Argument, Call, Keyword, Name
from broomish.inputs.table import Table
from broomish.models.glm.model import glm
from broomish.models.lm.model import lm
from broomish.models.multinom.model import multinom


class _Kind(NamedTuple):
    mode: str
    engines: tuple[str, ...]
    family: str | None  # for the glm engine
    types: tuple[str, ...]  # of prediction, the default first


_KINDS = {
    "Linear": _Kind("regression", ("lm", "glm"), "gaussian", ("numeric", "conf_int", "pred_int")),
    "Poisson": _Kind("regression", ("glm",), "poisson", ("numeric",)),
    "Logistic": _Kind("classification", ("glm",), "binomial", ("class", "prob", "conf_int")),
    "Multinomial": _Kind("classification", ("nnet",), None, ("class", "prob")),
}
_INTERVALS = {"conf_int": "confidence", "pred_int": "prediction"}


@dataclass(frozen=True, repr=False)
class ModelSpec:
    """A kind of model that has not met its data. R: a parsnip ``model_spec``."""

    kind: str
    engine: str

    @property
    def mode(self) -> str:
        return _KINDS[self.kind].mode

    def __repr__(self) -> str:
        title = f"{self.kind} Regression Model Specification ({self.mode})"
        return f"{title}\n\nComputational engine: {self.engine} \n"

    @public
    def set_engine(self, engine: str) -> ModelSpec:
        """R: ``set_engine``."""
        if engine not in (engines := _KINDS[self.kind].engines):
            raise BroomishError(
                f"The engine {engine!r} is not supported for {self.kind.lower()} regression. "
                f"Choose from {listing(engines)}."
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
        if self.engine == "nnet":
            fitted = multinom(formula, data, trace=False)
            return ModelFit(self, fitted, self._classes(fitted, fitted.lev))
        family = _KINDS[self.kind].family
        model = lm(formula, data) if self.engine == "lm" else glm(formula, family, data)
        if self.mode == "regression":
            return ModelFit(self, model)
        classes = model.cases.response.as_factor().drop_unused().labels
        return ModelFit(self, model, self._classes(model, classes))

    def _classes(self, model: FormulaModel, classes: tuple[str, ...]) -> tuple[str, ...]:
        response, is_binary = model.cases.response, self.kind == "Logistic"
        if not (response.is_coded or response.kind == "logical") or (
            is_binary and len(classes) != 2
        ):
            needs = (
                "logistic_reg() needs a factor with two levels"
                if is_binary
                else "multinom_reg() needs a factor"
            )
            raise BroomishError(
                f"{needs} as its outcome, but {model.cases.terms.response.label!r} has the values "
                f"{listing(classes)}. For codes, make that column a factor with br.factor()."
            )
        return classes


@dataclass(frozen=True, eq=False, repr=False)
class ModelFit(Pipeable):
    """A fitted specification. `fit` is the model underneath. R: a parsnip ``model_fit``."""

    spec: ModelSpec
    fit: FormulaModel
    classes: tuple[str, ...] = ()

    def extract_fit_engine(self) -> FormulaModel:
        """R: ``extract_fit_engine``."""
        return self.fit

    def __repr__(self) -> str:
        engine, family = self.spec.engine, _KINDS[self.spec.kind].family
        arguments = (
            Argument("formula", parse(self.fit.prepared.call.formula)),
            *[Argument("family", Keyword(f"stats::{family}"))] * (engine == "glm"),
            Argument("data", Name("data")),
            *[Argument("trace", Keyword("FALSE"))] * (engine == "nnet"),
        )
        package, function = ("nnet", "multinom") if engine == "nnet" else ("stats", engine)
        call = deparse(Call(function, arguments, package), 60)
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
    return ModelSpec("Linear", "lm").set_mode(mode).set_engine(engine)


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
    return ModelSpec("Logistic", "glm").set_mode(mode).set_engine(engine)


@public
def multinom_reg(mode: str = "classification", engine: str = "nnet") -> ModelSpec:
    """Specify a multinomial regression, without a penalty. R: ``parsnip::multinom_reg``.

    Examples
    --------
    >>> fit = br.multinom_reg().fit("factor(gear) ~ mpg", data=mtcars)
    >>> br.predict(fit, new_data={"mpg": 21}, type="prob").round(2)
       .pred_3  .pred_4  .pred_5
    0     0.29     0.47     0.24
    """
    return ModelSpec("Multinomial", "nnet").set_mode(mode).set_engine(engine)


@public
def poisson_reg(mode: str = "regression", *, engine: str = "glm") -> ModelSpec:
    """Specify a Poisson regression, without a penalty. R: ``parsnip::poisson_reg``.

    Examples
    --------
    >>> br.predict(br.poisson_reg().fit("carb ~ hp", mtcars), new_data={"hp": 100}).round(2)
       .pred
    0   2.02
    """
    return ModelSpec("Poisson", "glm").set_mode(mode).set_engine(engine)


@public
def extract_fit_engine(x: Any) -> FormulaModel:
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
    kinds = _KINDS[fit.spec.kind].types
    kind = choose("type", kind or kinds[0], kinds)
    if fit.spec.engine == "nnet":
        options = PredictOptions("class" if kind == "class" else "probs")
        columns = fit.fit.predict_new(table, options)
        return (
            {".pred_class": columns["fit"]} if kind == "class" else options.in_brooms_names(columns)
        )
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
