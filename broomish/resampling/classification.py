"""yardstick's metrics for predicted classes and their probabilities."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import choose, public
from broomish.core.errors import BroomishError, listing, warn
from broomish.core.verbs import Pipeable
from broomish.inputs.convert import from_python, measurements
from broomish.inputs.frames import as_frame
from broomish.inputs.groups import RowGroups, column_of, frame_of
from broomish.resampling.metrics import scored
from broomish.text import layout


@dataclass(frozen=True, eq=False, repr=False)
class ConfusionMatrix(Pipeable):
    """`table` has a row for each predicted class, and a column for each true one."""

    table: pd.DataFrame

    def __repr__(self) -> str:
        levels = list(self.table.index)
        margin = max(len("Prediction"), layout.widest(levels) + 2)
        rows = (layout.right(layout.left(own, layout.widest(levels)), margin) for own in levels)
        lines = [layout.left("Prediction", margin), *rows]
        width = layout.widest([str(count) for count in self.table.to_numpy().flat])
        for level, counts in self.table.items():
            cells = [level, *map(str, counts)]
            own = max(width, layout.width_of(level))
            lines = [f"{line} {layout.right(cell, own)}" for line, cell in zip(lines, cells)]
        return "\n".join([f"{' ' * margin}Truth", *lines])


class _Classes(NamedTuple):
    """Each row's true class, counted from 0, with -1 for NA."""

    codes: Array
    levels: tuple[str, ...]

    @classmethod
    def of(cls, data: Any, truth: str) -> _Classes:
        vector = from_python(column_of(frame_of(data), truth, "truth"), truth)
        # A factor says which class is first, and so the event. Two codes or words do not.
        if not vector.is_factor or len(vector.labels) < 2:
            raise BroomishError(
                f"{truth!r} must be a factor of 2 or more levels, whose first is the event unless "
                f"event_level='second'. Make it one with br.factor()."
            )
        limits.CELLS.check(len(vector.labels) ** 2, "The table of the classes")
        return cls(vector.values, vector.labels)

    def counter(self, data: Any, estimate: str, na_rm: bool) -> Callable[[Any], Array]:
        """From some rows to their table of predicted by true classes."""
        guess = from_python(column_of(frame_of(data), estimate, "estimate"), estimate)
        if guess.kind == "matrix" or not set(guess.as_factor().drop_unused().labels) <= set(
            self.levels
        ):
            raise BroomishError(f"{estimate!r} must hold the classes {listing(self.levels)}.")
        guesses, k = guess.as_factor().with_levels(self.levels).values, len(self.levels)

        def count(rows: Any) -> Array:
            actual, predicted = self.codes[rows], guesses[rows]
            known = (actual >= 0) & (predicted >= 0)
            table = np.bincount(predicted[known] * k + actual[known], minlength=k * k)
            return table.reshape(k, k) * (1 if na_rm or known.all() else np.nan)

        return count

    def chances(self, data: Any, columns: Sequence[str], event_level: str) -> Array:
        """A row of probabilities for each class. Of two classes only the event's is given."""
        wanted = 1 if len(self.levels) == 2 else len(self.levels)
        if len(columns) != wanted:
            raise BroomishError(
                f"Name {wanted} column{'s' * (wanted > 1)} of probabilities for the classes "
                f"{listing(self.levels)}: the event's if there are two, and else each one's."
            )
        events = [_event(event_level)] if wanted == 1 else range(wanted)
        for name, j in zip(columns, events):
            if (
                str(name).startswith(".pred_")
                and name[6:] in self.levels
                and name[6:] != self.levels[j]
            ):
                raise BroomishError(
                    f"{name!r} is given as the probability of {self.levels[j]!r}. Name "
                    f"'.pred_{self.levels[j]}', or change event_level."
                )
        frame = frame_of(data)
        return np.array(
            [measurements(column_of(frame, name, "estimate"), name) for name in columns]
        )


def _event(event_level: str) -> int:
    return int(choose("event_level", event_level, ("first", "second")) == "second")


@public
def conf_mat(data: Any, truth: str, estimate: str) -> ConfusionMatrix:
    """Count the predicted classes against the true ones. R: ``yardstick::conf_mat``.

    Examples
    --------
    >>> d = {"y": br.factor(["a", "a", "b"]), "guess": ["a", "b", "b"]}
    >>> br.conf_mat(d, "y", "guess")
              Truth
    Prediction a b
             a 1 0
             b 1 1
    """
    classes = _Classes.of(frame := as_frame(data), truth)
    axes = (pd.Index(classes.levels, name=name) for name in ("Prediction", "Truth"))
    return ConfusionMatrix(pd.DataFrame(classes.counter(frame, estimate, True)(slice(None)), *axes))


@public
def accuracy(data: Any, truth: str, estimate: str, na_rm: bool = True) -> pd.DataFrame:
    """The share of classes predicted rightly, with the arguments of `rmse`. R: ``accuracy``.

    Examples
    --------
    >>> d = {"y": br.factor(["a", "a", "b", "b"]), "guess": ["a", "b", "b", "b"]}
    >>> br.accuracy(d, "y", "guess")
        .metric .estimator  .estimate
    0  accuracy     binary       0.75
    """
    classes = _Classes.of(data, truth)
    count = classes.counter(data, estimate, na_rm)

    @np.errstate(invalid="ignore")
    def score(rows: Any) -> float:
        return float(np.trace(table := count(rows)) / table.sum())

    return scored(data, "accuracy", "binary" if len(classes.levels) == 2 else "multiclass", score)


@public
def sens(
    data: Any, truth: str, estimate: str, na_rm: bool = True, event_level: str = "first"
) -> pd.DataFrame:
    """Sensitivity: the share of events that are predicted so. R: ``yardstick::sens``.

    The event is the factor's first level, unless `event_level` is "second". With more classes
    each is the event in turn, and the results are averaged.

    Examples
    --------
    >>> d = {"y": br.factor(["a", "a", "b", "b"]), "guess": ["a", "b", "b", "b"]}
    >>> br.sens(d, "y", "guess")[".estimate"].item()
    0.5
    """
    return _rate("sens", data, truth, estimate, na_rm, event_level)


@public
def spec(
    data: Any, truth: str, estimate: str, na_rm: bool = True, event_level: str = "first"
) -> pd.DataFrame:
    """Specificity: the share of other cases that are predicted so, as for `sens`. R: ``spec``.

    Examples
    --------
    >>> d = {"y": br.factor(["a", "a", "b", "b"]), "guess": ["a", "b", "b", "b"]}
    >>> br.spec(d, "y", "guess")[".estimate"].item()
    1.0
    """
    return _rate("spec", data, truth, estimate, na_rm, event_level)


def _rate(
    name: str, data: Any, truth: str, estimate: str, na_rm: bool, event_level: str
) -> pd.DataFrame:
    classes, event = _Classes.of(data, truth), _event(event_level)
    count, is_binary = classes.counter(data, estimate, na_rm), len(classes.levels) == 2

    def score(rows: Any) -> float:
        table = count(rows)
        hits, cases = table.diagonal(), table.sum(axis=0)
        if name == "spec":
            hits, cases = table.sum() - cases - table.sum(axis=1) + hits, table.sum() - cases
        hits, cases = (own[[event]] if is_binary else own for own in (hits, cases))
        if (cases == 0).any():
            warn(f"{name} is undefined for a class that has no cases, which is left out.")
        return float(np.mean(hits[cases != 0] / cases[cases != 0])) if cases.any() else math.nan

    return scored(data, name, "binary" if is_binary else "macro", score)


@public
def roc_auc(
    data: Any, truth: str, *estimates: str, na_rm: bool = True, event_level: str = "first"
) -> pd.DataFrame:
    """The area under the ROC curve. R: ``yardstick::roc_auc``.

    `estimates` names the event's probability; or with more than two classes each one's, for the
    measure of Hand and Till (2001).

    Examples
    --------
    >>> d = {"y": br.factor(["a", "a", "b", "b"]), "chance": [0.9, 0.4, 0.5, 0.1]}
    >>> br.roc_auc(d, "y", "chance")[".estimate"].item()
    0.75
    """
    classes = _Classes.of(data, truth)
    chances, k = classes.chances(data, estimates, event_level), len(classes.levels)

    def score(rows: Any) -> float:
        codes, own = classes.codes[rows], chances[:, rows]
        known = (codes >= 0) & ~np.isnan(own).any(axis=0)
        if len(present := np.unique(codes[known]).tolist()) < 2:
            warn("roc_auc is undefined, since only one class occurs.")
        if len(present) < 2 or not (na_rm or known.all()):
            return math.nan
        event, codes, own = _event(event_level), codes[known], own[:, known]
        pairs = [(event, 1 - event)] if k == 2 else itertools.permutations(present, 2)
        areas = [_area(*(own[i * (k > 2), codes == c] for c in (i, j))) for i, j in pairs]
        return float(np.mean(areas))

    return scored(data, "roc_auc", "binary" if k == 2 else "hand_till", score)


def _area(events: Array, others: Array) -> float:
    """The chance that an event scores above another case, with ties as a half."""
    others, events = np.sort(others), np.sort(events)
    beaten = sum(np.searchsorted(others, events, side).mean() for side in ("left", "right"))
    return float(beaten / 2 / len(others))


@public
def roc_curve(data: Any, truth: str, *estimates: str, event_level: str = "first") -> pd.DataFrame:
    """Sensitivity and specificity at every threshold, for `plot`. R: ``yardstick::roc_curve``.

    The arguments are those of `roc_auc`. With more than two classes, each `.level` has a curve.

    Examples
    --------
    >>> br.roc_curve({"y": br.factor(["a", "b"]), "chance": [0.9, 0.4]}, "y", "chance")
       .threshold  specificity  sensitivity
    0        -inf          0.0          1.0
    1         0.4          0.0          1.0
    2         0.9          1.0          1.0
    3         inf          1.0          0.0
    """
    classes = _Classes.of(data, truth)
    chances, curves = classes.chances(data, estimates, event_level), []
    events = [_event(event_level)] if len(chances) == 1 else range(len(chances))
    _, keys, groups = RowGroups.of(data)
    for i, rows in enumerate(groups):
        known = (classes.codes[rows] >= 0) & ~np.isnan(chances[:, rows]).any(axis=0)
        for event, own in zip(events, chances[:, rows][:, known]):
            is_event = classes.codes[rows][known] == event
            if is_event.all() or not is_event.any():
                raise BroomishError(
                    f"A ROC curve needs cases of {classes.levels[event]!r} and others."
                )
            cuts = np.concatenate([[-np.inf], np.unique(own), [np.inf]])
            missed, cleared = (
                np.searchsorted(np.sort(own[side]), cuts) / side.sum()
                for side in (is_event, ~is_event)
            )
            labels = {".level": classes.levels[event]} if len(chances) > 1 else {}
            curve = {".threshold": cuts, "specificity": cleared, "sensitivity": 1 - missed}
            curves.append(
                pd.DataFrame({**{k: v.iloc[i] for k, v in keys.items()}, **labels, **curve})
            )
    return pd.concat(curves, ignore_index=True)
