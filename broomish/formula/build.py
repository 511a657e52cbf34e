"""Builds a model frame: evaluates the variables, picks the rows, and checks the values."""

from __future__ import annotations

from typing import Any

import numpy as np

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, listing, warn
from broomish.formula.frame import OFFSET, WEIGHTS, ModelFrame
from broomish.formula.language.evaluate import evaluate
from broomish.formula.language.parser import parse_formula
from broomish.formula.language.scope import Environment, Scope
from broomish.formula.language.syntax import Dollar, Index, Keyword, Name, Node
from broomish.formula.row_options import RowOptions, per_row_numbers, select_rows
from broomish.formula.terms import Terms, Variable, is_bar, read_terms
from broomish.inputs.table import Table
from broomish.inputs.vector import Vector


def read_frame(
    formula: str, data: Any, options: RowOptions, env: Any = None, needs_response: bool = False
) -> ModelFrame:
    """The variables of a formula that is not to be fitted, as for a test."""
    parse_formula(formula)
    table = None if data is None else Table.of(data)
    terms = read_terms(formula, None if table is None else table.names, needs_response)
    return build_frame(terms, Scope(table, Environment.of(env)), options)


def build_frame(terms: Terms, scope: Scope, options: RowOptions) -> ModelFrame:
    """R's ``model.frame``."""
    evaluated = _evaluate_variables(terms, scope)
    n_rows = len(next(iter(evaluated.values()), scope.table or ()))
    for name, option in ((WEIGHTS, options.weights), (OFFSET, options.offset)):
        if option is not None:
            evaluated[name] = per_row_numbers(option, name[1:-1], scope, n_rows)
    selected, undecided = select_rows(options.subset, scope, n_rows)

    suspect = {name: vector for name, vector in evaluated.items() if not vector.is_finite()}
    missing = {
        name: vector.missing() if selected is None else vector.missing()[selected]
        for name, vector in suspect.items()
    }
    if undecided is not None:
        missing["subset"] = undecided
    missing = {name: rows for name, rows in missing.items() if rows.any()}
    complete = ~np.any(list(missing.values()), axis=0) if missing else None
    pads = options.na_action == "exclude"
    frame = ModelFrame(
        terms,
        scope.table,
        scope.sources(n_rows),
        scope.index,
        n_rows,
        evaluated,
        selected=selected,
        complete=complete,
        pads=pads,
    )
    if missing:
        _report_missing(frame, missing, scope, options.na_action)
    _check_values(frame, set(suspect))
    return frame


def _evaluate_variables(terms: Terms, scope: Scope) -> dict[str, Vector]:
    if scope.table is not None and len(scope.table) == 0:
        raise BroomishError("The data has no rows. Check the filter or file that produced it.")
    if terms.repeats_response:
        warn(f"The response {terms.response.label} is also on the right, and was dropped there.")
    if not terms.variables and scope.table is None:
        raise BroomishError("The formula has no variable to count the rows by. Pass data=.")
    if scope.table is not None:
        scope.table.prefetch(own.name for own in terms.variables if isinstance(own.node, Name))
    first = "the response" if terms.has_response else "the first variable"
    evaluated: dict[str, Vector] = {}
    width = 0
    for position, variable in enumerate(terms.variables):
        if is_bar(variable.node):
            _refuse_random_term(variable.node, scope)
        vector = evaluated[variable.name] = evaluate(variable.node, scope)
        n_rows = len(evaluated[terms.variables[0].name])
        if len(vector) != n_rows or n_rows == 0:
            raise variable.node.span.error(
                f"{variable.label} has {len(vector)} values, but {first} has {n_rows}. Each "
                f"variable needs one for every row.{_not_columns(scope)}"
            )
        is_plain = isinstance(variable.node, Name | Dollar | Index)
        if vector.kind == "text" and is_plain and position in terms.predictors:
            scope.check_text(variable.name, variable.label, vector)
        from_dot = not variable.node.span.text
        if from_dot and variable.name.startswith("Unnamed: ") and position in terms.predictors:
            warn(
                f"The dot brings in {variable.name!r}, which is probably a file's row numbers. "
                "Read it with index_col=0, or drop that column."
            )
        if vector.kind == "matrix":
            width += len(vector.labels)
            limits.WIDTH.check(width, "The model matrix")
            limits.HELD.check(width * n_rows, "The model frame")
    return evaluated


def _refuse_random_term(bar: Node, scope: Scope) -> None:
    """A bar between flags is a logical or. R takes any other for one too, and fits nonsense."""
    for side in bar.children:
        vector = evaluate(side, scope) if any(side.names()) else None
        if (
            vector is None
            or vector.is_coded
            or not np.isin(vector.values[~vector.missing()], (0, 1)).all()
        ):
            raise bar.span.error(
                "Random effects need lmer(). For a logical or, compare each side, as in "
                "I(a > 0 | b > 0)."
            )


def _not_columns(scope: Scope) -> str:
    if scope.table is None:
        return ""
    taken = scope.sources(0).values
    return f" Taken from your variables, not from the data: {listing(taken)}." if taken else ""


def _report_missing(
    frame: ModelFrame, missing: dict[str, Array], scope: Scope, na_action: str
) -> None:
    labels = frame.labels(frame.selected)
    counts = {name: int(rows.sum()) for name, rows in missing.items()}
    worst = max(counts, key=counts.__getitem__)
    if na_action == "fail":
        raise BroomishError(
            f"{worst!r} is missing in rows {listing(labels[missing[worst]])}, and na_action is "
            "'fail'. Fill those values, or use na_action='omit'."
        )
    for variable in frame.terms.variables:
        if variable.name in missing and not isinstance(variable.node, Name):
            made = missing[variable.name] & _had_values(variable, frame, scope)
            if made.any() and len(frame):
                warn(
                    f"{variable.label} is not a number in {made.sum()} of the rows that had "
                    f"values, which were dropped: {listing(labels[made])}."
                )
    if len(frame) == 0:
        raise BroomishError(
            f"No row is complete: {worst!r} is missing in {counts[worst]} of {len(labels)} rows. "
            f"{_why_empty(frame, worst)}"
        )


def _had_values(variable: Variable, frame: ModelFrame, scope: Scope) -> Array:
    """Where the inputs of an expression were present, unless it asks for NA itself."""
    present = np.ones(len(frame.all_labels), dtype=bool)
    for key in frame.sources.read_by(variable.node):
        absent = scope.as_read(key).missing()
        present &= ~absent if len(absent) == len(present) else not absent.any()
    if any(isinstance(n, Keyword) and n.word.startswith("NA") for n in variable.node.walk()):
        present[:] = False
    return present if frame.selected is None else present[frame.selected]


def _why_empty(frame: ModelFrame, name: str) -> str:
    for variable in frame.terms.variables:
        if variable.name == name and not isinstance(variable.node, Name):
            return "Check its inputs; a summary such as mean() needs na.rm = TRUE."
    return "Fill it in, or leave it out of the model."


def _check_values(frame: ModelFrame, suspect: set[str]) -> None:
    terms, response = frame.terms, range(frame.terms.has_response)
    in_use = {terms.variables[i].name for i in (*response, *terms.predictors, *terms.offsets)}
    for name in frame.used if suspect else ():
        vector = frame.used[name]
        if name in suspect and name in in_use | {WEIGHTS, OFFSET} and not vector.is_coded:
            frame.require(
                np.isfinite(vector.values),
                vector.values,
                f"{name!r} has infinite values",
                "They come from log(0), division by zero or the like: leave those rows out with "
                "subset=, or use another transform, such as log1p().",
            )
    if any(frame.variable(position).kind == "matrix" for position in terms.offsets):
        raise BroomishError("An offset must be a single column.")
    if (weights := frame.weights) is not None:
        frame.require(
            weights >= 0, weights, "There are negative weights", "Each must be 0 or more."
        )
        if not weights.any():
            raise BroomishError("All the weights are zero. At least one must be positive.")
