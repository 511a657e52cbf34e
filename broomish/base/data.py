"""A call carried through the formula machinery: all that a fit starts from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from broomish.base.call import ModelCall
from broomish.formula.build import build_frame
from broomish.formula.contrasts import Choice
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
    return ModelData(call, frame, *code_frame(frame, call.contrasts))


def code_frame(
    frame: ModelFrame, choices: Mapping[str | None, Choice], keep_unused: bool = False
) -> tuple[Design, ModelMatrix]:
    predictors = read_predictors(frame, keep_unused)
    design = learn_design(frame.terms, predictors, choices)
    check_contrasts(choices, predictors)
    return design, ModelMatrix(design.blocks, predictors, len(frame))
