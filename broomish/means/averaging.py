"""From a specification such as ``pairwise ~ a | b`` to the averages that it asks for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from broomish.base.model import FittedModel
from broomish.core.errors import listing, warn
from broomish.core.verbs import contrast
from broomish.formula.language.parser import parse_formula
from broomish.formula.language.syntax import Chain, Name, Node
from broomish.means.estimates import Estimates, EstimatesList
from broomish.means.functions import LinearFunctions
from broomish.means.grid import ReferenceGrid, require_known
from broomish.means.options import SummaryOptions, names_of, spelt_out
from broomish.means.scales import Scale
from broomish.means.weights import averaging_matrix


class _Specs(NamedTuple):
    """What ``method ~ names | by`` asks for."""

    names: tuple[str, ...]
    by: tuple[str, ...] = ()
    method: str | None = None


class Averager(NamedTuple):
    verb: str
    model: FittedModel
    grid: ReferenceGrid
    weighting: str
    functions: Callable[[Any], LinearFunctions]  # from a matrix that averages the grid's rows
    name: str
    scale: Scale | None
    always_shown: Sequence[str] = ()

    def of(self, specs: str | Sequence[str], options: dict[str, Any]) -> Estimates | EstimatesList:
        if isinstance(specs, str) and specs == ".":
            terms = self.grid.predictors.terms
            sets = ([name for name in self.grid.levels if name in term] for term in terms)
            return EstimatesList(
                {f"emmeans of {', '.join(own)}": self.of(own, options) for own in sets}
            )
        names, by, method = _read_specs(specs)
        options = {"by": by, **spelt_out(self.verb, options)}
        if method is None:
            return self._means(names, options)
        adjust = {"adjust": options.pop("adjust")} if "adjust" in options else {}
        means = self._means(names, options)
        shared = {key: options[key] for key in options.keys() & {"infer", "side", "null", "delta"}}
        contrasts = contrast(means, method, **adjust, **shared)
        return EstimatesList({self.verb: means, "contrasts": contrasts})

    def _means(self, names: Sequence[str], options: dict[str, Any]) -> Estimates:
        grid, settings = self.grid, SummaryOptions().updated(self.verb, options)
        shown = [
            *(name for name in names if name not in names_of(settings.by)),
            *names_of(settings.by),
        ]
        require_known(shown, grid.levels, "specs")
        parents = [parent for name in shown for parent in grid.nesting.get(name, ())]
        shown = list(names_of([*shown, *parents, *self.always_shown]))
        averaged = [name for name, own in grid.levels.items() if len(own) > 1 and name not in shown]
        averaged.sort(key=lambda name: name not in grid.nesting)  # the innermost first
        averaging, rows = averaging_matrix(grid, shown, self.weighting, self.model.case_weights)
        for term in grid.predictors.terms:
            crossed = [name for name in averaged if name in term and name not in grid.nesting]
            if crossed and shown and term >= set(shown):
                warn(
                    f"{listing(shown)} interacts with {listing(crossed)}, so averages over it may "
                    f"mislead. Consider '~ {' * '.join(shown)} | {crossed[0]}'."
                )
                break
        if self.scale and settings.type == "response":
            self.scale.back(np.ones(1))  # a refusal comes now, and not at the printout
        functions = self.functions(averaging).without(averaging.sum(axis=1) == 0)
        return Estimates(
            grid.labels(shown, rows), functions, self.name, self.scale, averaged, settings
        )


def _read_specs(specs: str | Sequence[str]) -> _Specs:
    if not isinstance(specs, str) or "~" not in specs:
        return _Specs(() if isinstance(specs, str) and specs == "1" else names_of(specs))
    formula = parse_formula(specs)
    if not (formula.left is None or isinstance(formula.left, Name)):
        raise formula.left.span.error("The left side must name contrasts, as in pairwise ~ a.")
    method = None if formula.left is None else formula.left.name
    if isinstance(formula.right, Chain) and formula.right.operators == ("|",):
        names, by = map(_names, formula.right.operands)
        return _Specs(names, by, method)
    return _Specs(_names(formula.right), (), method)


def _names(node: Node) -> tuple[str, ...]:
    if any(isinstance(part, Chain) and set(part.operators) - set("+*:/") for part in node.walk()):
        raise node.span.error("Join the predictors with * or +, and put any groups after one |.")
    return names_of(node.names())
