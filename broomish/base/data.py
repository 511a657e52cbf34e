"""A call carried through the formula machinery: all that a fit starts from."""

from __future__ import annotations

from dataclasses import dataclass

from broomish.base.call import ModelCall
from broomish.formula.build import build_frame
from broomish.formula.design import Design, check_contrasts, learn_design, read_predictors
from broomish.formula.frame import ModelFrame
from broomish.formula.language.scope import Environment, Scope
from broomish.formula.matrix import ModelMatrix


@dataclass(frozen=True, eq=False)
class ModelData:
    call: ModelCall
    frame: ModelFrame
    design: Design
    matrix: ModelMatrix


def prepare(call: ModelCall, environment: Environment) -> ModelData:
    scope = Scope(call.table, environment)
    frame = build_frame(call.terms(), scope, call.rows)
    predictors = read_predictors(frame)
    design = learn_design(frame.terms, predictors, call.contrasts)
    check_contrasts(call.contrasts, predictors)
    return ModelData(call, frame, design, ModelMatrix(design.blocks, predictors, len(frame)))
