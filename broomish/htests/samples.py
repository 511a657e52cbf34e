"""The samples and groups of a test, read from vectors or from a formula."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.base.htest import data_name
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError, listing, shown
from broomish.formula.build import read_frame
from broomish.formula.frame import ModelFrame
from broomish.formula.language.deparser import deparse
from broomish.formula.language.factors import interaction
from broomish.formula.language.parser import parse_formula
from broomish.formula.language.syntax import Call
from broomish.formula.row_options import RowOptions
from broomish.inputs.convert import from_python, is_value, measurements
from broomish.inputs.frames import as_frame, is_table
from broomish.inputs.misreads import require_numbers, warn_of_odd_levels
from broomish.inputs.variable import CallerVariable, label_text, own_labels
from broomish.inputs.vector import Vector


class Source(NamedTuple):
    """The arguments that go with a formula."""

    data: Any
    subset: Any
    na_action: str
    env: Any

    def frame(self, formula: str, second: Any) -> ModelFrame:
        """After a formula, a test's `second` argument is the data."""
        if not (isinstance(formula, str) and "~" in formula):
            raise BroomishError(
                f"{shown(formula)} is not a formula. Write one, such as 'y ~ g', or pass the "
                "columns themselves, such as d['y']."
            )
        if second is not None and self.data is not None:
            raise BroomishError("After a formula give the data once, and name the other arguments.")
        options = RowOptions.of(self.subset, None, None, self.na_action)
        return read_frame(formula, self.data if second is None else second, options, self.env)

    def require_unused(self) -> None:
        given = [k for k in ("data", "subset", "env") if getattr(self, k) is not None]
        if given or self.na_action.removeprefix("na.") != "omit":
            raise BroomishError(
                f"{(*given, 'na_action')[0]}= goes only with a formula, such as 'y ~ g'. "
                "Write one, or leave it out."
            )


class Samples(NamedTuple):
    """One sample or two, with no missing values."""

    x: Array
    y: Array | None
    name: str
    paired: bool = False
    levels: tuple[str, ...] = ()  # of the factor that parted them

    def single(self) -> Array | None:
        """The one sample, or the differences of the pairs. None for independent samples."""
        return self.x if self.y is None else self.x - self.y if self.paired else None

    def both(self) -> dict[str, Array]:
        if self.y is None:
            raise BroomishError("This test needs two samples: x and y, or 'y ~ g'.")
        return dict(zip(self.levels or ("x", "y"), (self.x, self.y)))


class GroupedSample(NamedTuple):
    """The values of each level, in the levels' order."""

    samples: dict[str, Array]
    names: tuple[str, ...]  # of the values, and of what groups them
    joiner: str = " and "

    @classmethod
    def of(cls, values: Array, groups: Vector, names: tuple[str, ...]) -> GroupedSample:
        factor = groups.as_factor()
        shifted = factor.values + 1  # so that NA is a group, the first
        # NumPy sorts narrow integers in linear time.
        order = np.argsort(shifted.astype(np.min_scalar_type(len(factor.labels))), kind="stable")
        _, *parts = np.split(values[order], np.bincount(shifted).cumsum()[:-1])
        samples = {k: part for k, part in zip(factor.labels, parts) if len(part)}
        warn_of_odd_levels(tuple(samples), names[-1])
        return cls(samples, names)

    @property
    def name(self) -> str:
        return self.joiner.join(self.names)

    def complete(self) -> GroupedSample:
        """Without missing values, or the groups that have nothing else. Two must remain."""
        samples = {k: kept for k, v in self.samples.items() if len(kept := present(v))}
        if len(samples) < 2:
            raise BroomishError(
                f"There must be 2 or more groups with values to compare, but {self.names[-1]!r} "
                f"has {listing(samples) or 'none'}."
            )
        return self._replace(samples=samples)


def present(values: Array) -> Array:
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values


def read_samples(x: Any, y: Any, paired: bool, source: Source) -> Samples:
    """From one or two vectors, ``y ~ 1``, ``y ~ g`` or ``Pair(x, y) ~ 1``."""
    if isinstance(x, str):
        refuse_paired_formula(paired)
        return _formula_samples(x, y, source)
    source.require_unused()
    if paired:
        return Samples(*_vector_pairs(x, y), paired=True)
    first = data_name(x, "x")
    if y is None:
        return Samples(_sample(x, first), None, first)
    second = data_name(y, "y")
    return Samples(_sample(x, first), _sample(y, second), f"{first} and {second}")


def refuse_paired_formula(paired: bool) -> None:
    if paired:
        raise BroomishError(
            "paired=True cannot go with a formula, which does not say which rows are pairs. "
            "Pass vectors, or for two columns write 'Pair(before, after) ~ 1'."
        )


def read_pairs(x: Any, y: Any, source: Source) -> tuple[Array, Array, str]:
    """The complete pairs of two vectors or of ``~ x + y``, and their name."""
    if not isinstance(x, str):
        source.require_unused()
        return _vector_pairs(x, y)
    frame = source.frame(x, y)
    if frame.terms.has_response or frame.terms.terms != ((0,), (1,)):
        raise BroomishError(f"Write the two variables as '~ x + y', not as {shown(x)}.")
    return _numbers(frame, 0), _numbers(frame, 1), " and ".join(frame.used)


def read_groups(x: Any, g: Any, source: Source) -> GroupedSample:
    """From values and their groups, a list of samples, or ``y ~ g``. Values may be missing."""
    if isinstance(x, str):
        return frame_groups(source.frame(x, g))
    source.require_unused()
    if g is None:
        return _listed_groups(x)
    names = data_name(x, "x"), data_name(g, "g")
    values = measurements(x, names[0])
    return GroupedSample.of(values, paired_with(x, len(values), g, categories(g, names[1])), names)


def frame_groups(frame: ModelFrame, crossed: bool = False) -> GroupedSample:
    """The response by the factor on the right, or if `crossed` by the cells of several."""
    terms = frame.terms
    factors = [frame.variable(position) for position in terms.predictors]
    is_plain = terms.has_response and not terms.offsets and all(f.kind != "matrix" for f in factors)
    if not (is_plain and factors and (crossed or len(factors) == 1)):
        raise BroomishError(
            f"The formula must be 'response ~ group', not {deparse(terms.formula)!r}. "
            "For the cells of two factors write interaction(a, b)."
        )
    cells = factors[0] if len(factors) == 1 else interaction(*factors)
    names = terms.response.name, ":".join(terms.variables[i].name for i in terms.predictors)
    return GroupedSample.of(_numbers(frame, 0), cells, names)._replace(joiner=" by ")


def categories(value: Any, name: str) -> Vector:
    """One column of any kind, whose distinct values are to be levels."""
    vector = from_python(value, name)
    if vector.kind == "matrix":
        raise BroomishError(f"{name!r} must be one column of categories, but is a table.")
    return vector


def label_texts(labels: pd.Index) -> list[str]:
    """Labels as R writes levels."""
    if isinstance(labels, pd.MultiIndex):
        return list(map(label_text, labels))
    return from_python(labels, "the labels").strings()


def paired_with(x: Any, length: int, y: Any, vector: Vector) -> Vector:
    """The `vector` of y, in the order of x. Two Series are paired by their index."""
    if length != len(vector):
        raise BroomishError(
            f"The two vectors must be paired, but have {length} and {len(vector)} values."
        )
    return CallerVariable(vector, own_labels(y)).aligned(own_labels(x), data_name(y, "y"))


def _sample(value: Any, name: str) -> Array:
    values = present(measurements(value, name))
    if not len(values):
        raise BroomishError(f"{name!r} has no values. Check the filter that produced it.")
    return values


def _vector_pairs(x: Any, y: Any) -> tuple[Array, Array, str]:
    if y is None:
        raise BroomishError("y is missing. Pairs need two vectors, x and y.")
    names = data_name(x, "x"), data_name(y, "y")
    a = measurements(x, names[0])
    b = paired_with(x, len(a), y, Vector(measurements(y, names[1]))).values
    complete = ~(np.isnan(a) | np.isnan(b))
    if not complete.any():
        raise BroomishError(f"{names[0]!r} and {names[1]!r} have no complete pairs.")
    if not complete.all():
        a, b = a[complete], b[complete]
    return a, b, " and ".join(names)


def _numbers(frame: ModelFrame, position: int) -> Array:
    require_numbers(frame.variable(position), frame.terms.variables[position].name)
    return frame.variable(position).values


def _formula_samples(text: str, second: Any, source: Source) -> Samples:
    formula = parse_formula(text) if "Pair" in text and "~" in text else None
    if formula and isinstance(pair := formula.left, Call) and pair.function == "Pair":
        frame = source.frame(
            deparse(replace(formula, left=replace(pair, function="cbind"))), second
        )
        if frame.terms.terms or frame.response.values.shape[1:] != (2,):
            raise BroomishError(f"Write pairs as 'Pair(x, y) ~ 1', not as {shown(text)}.")
        x, y = frame.response.values.T
        return Samples(x, y, deparse(pair), paired=True)
    frame = source.frame(text, second)
    if frame.terms.has_response and len(frame.used) == 1:
        return Samples(_numbers(frame, 0), None, frame.terms.response.name)
    samples, names, _ = groups = frame_groups(frame)
    if len(samples) != 2:
        raise BroomishError(
            f"This test compares exactly 2 groups, but {names[1]!r} has {len(samples)}: "
            f"{listing(samples)}. Pick two with subset=, or for more use oneway_test(), "
            "kruskal_test() or bartlett_test()."
        )
    x, y = samples.values()
    return Samples(x, y, groups.name, levels=tuple(samples))


def _listed_groups(x: Any) -> GroupedSample:
    name = data_name(x, "x")
    if isinstance(x, list | tuple):
        x = dict(enumerate(x, 1))
    elif is_table(x) and not isinstance(x, Mapping):
        x = dict(as_frame(x).items())
    if not isinstance(x, Mapping) or not all(
        is_value(sample) and pd.api.types.is_list_like(sample) for sample in x.values()
    ):
        raise BroomishError(
            "The groups are missing. Pass values and their groups, a list of samples, or a "
            "formula such as 'y ~ g'."
        )
    labelled = zip(label_texts(pd.Index(list(x))), x.values())
    return GroupedSample({k: measurements(v, f"sample {k}") for k, v in labelled}, (name,))
