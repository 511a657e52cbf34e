"""The columns of a statsmodels model, whether they came from patsy, formulaic or arrays."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import patsy

from broomish.adapters.statsmodels.term_names import r_column_name
from broomish.core.arrays import Array, Columns
from broomish.core.errors import BroomishError, listing
from broomish.formula.design import INTERCEPT
from broomish.inputs.convert import measurements

# Where statsmodels keeps the meaning of a formula, by version and by model.
_SPECS = ("model_spec", "design_info", "model_spec_linear", "design_info_linear")
_CONSTANTS = ("const", "Intercept", INTERCEPT)


class FormulaTerm(NamedTuple):
    codes: tuple[str, ...]  # the Python code of each variable
    names: Sequence[str]  # of its columns
    levels: Sequence[Any] = ()  # of a factor that stands alone
    coding: Array | None = None  # (levels, columns)


@dataclass(frozen=True, eq=False)
class ExogDesign:
    names: tuple[str, ...]
    spec: Any  # patsy's DesignInfo or formulaic's ModelSpec; None for arrays

    @classmethod
    def of(cls, model: Any, names: Sequence[str]) -> ExogDesign:
        places = itertools.product((model.data, model), _SPECS)
        spec = next(filter(None, (getattr(owner, name, None) for owner, name in places)), None)
        return cls(tuple(map(str, names)), spec)

    @property
    def is_patsy(self) -> bool:
        return isinstance(self.spec, patsy.DesignInfo)

    @cached_property
    def terms(self) -> list[FormulaTerm]:
        """All but the intercept."""
        if self.spec is None:
            return []
        terms = []
        for term, columns in self.spec.term_slices.items():
            codes = tuple(f.name() if self.is_patsy else f.expr for f in term.factors)
            if (names := self.spec.column_names[columns]) and codes not in ((), ("1",)):
                factor = self._coding(term, len(names)) if len(codes) == 1 else ()
                terms.append(FormulaTerm(codes, names, *factor))
        return terms

    @property
    def factor_codes(self) -> list[str]:
        """Of the variables that are coded by their levels."""
        if self.is_patsy:
            return [f.name() for f, info in self.spec.factor_infos.items() if info.categories]
        return [factor.expr for factor in self.spec.factor_contrasts]

    def _coding(self, term: Any, width: int) -> tuple[Any, ...]:
        (factor,) = term.factors
        if self.is_patsy:
            levels = self.spec.factor_infos[factor].categories
            contrasts = self.spec.term_codings[term][-1].contrast_matrices
            return (levels, contrasts[factor].matrix) if factor in contrasts else ()
        if (state := self.spec.factor_contrasts.get(factor)) is None:
            return ()
        return state.levels, np.asarray(state.get_coding_matrix(width < len(state.levels)), float)

    @cached_property
    def _r_names(self) -> dict[str, str]:
        return {
            name: r_column_name(name, term.codes, counts_from_zero=self.is_patsy)
            for term in self.terms
            for name in term.names
        }

    def r_name(self, name: str) -> str:
        return INTERCEPT if name in _CONSTANTS else self._r_names.get(name, name)

    def variables(self, exog: Array) -> tuple[Columns, list[str]]:
        """Each variable by its code, read back from `exog`; and the codes of any that cannot be."""
        positions = {name: j for j, name in enumerate(self.names)}
        if self.spec is None:
            return {name: exog[:, j] for name, j in positions.items() if name not in _CONSTANTS}, []
        found: Columns = {}
        for codes, names, levels, coding in self.terms:
            if len(codes) == 1 and positions.keys() >= set(names):
                block = exog[:, positions[names[0]] : positions[names[-1]] + 1]
                found[codes[0]] = block if coding is None else _decoded(block, levels, coding)
        used = dict.fromkeys(code for term in self.terms for code in term.codes)
        return found, [code for code in used if code not in found]

    def matrix(self, frame: pd.DataFrame) -> Array:
        """The columns for other rows, with NaN where a value is missing."""
        frame = frame.reset_index(drop=True)
        built = self._picked(frame) if self.spec is None else self._built(frame)
        return np.asarray(built[list(self.names)].reindex(frame.index), dtype=float)

    def _picked(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.rename(columns=str)
        frame = frame.assign(**{name: 1.0 for name in _CONSTANTS if name not in frame})
        if absent := [name for name in self.names if name not in frame]:
            raise BroomishError(
                f"newdata lacks the columns {listing(absent)}, which the model uses. If these are "
                "the results of a broomish model m, pass m itself, which has the formula."
            )
        return pd.DataFrame({name: measurements(frame[name], name) for name in self.names})

    def _built(self, frame: pd.DataFrame) -> pd.DataFrame:
        try:
            with warnings.catch_warnings():
                # formulaic only warns of a new level, and then predicts for the baseline.
                warnings.filterwarnings("error", message=".*categories outside.*")
                if self.is_patsy:
                    return patsy.dmatrix(self.spec, frame, return_type="dataframe")
                spec = self.spec.update(na_action="drop")
                return pd.DataFrame(spec.get_model_matrix(frame, context={"np": np, "pd": pd}))
        except Exception as error:
            raise BroomishError(f"newdata does not suit the model's formula: {error}") from error


def _decoded(block: Array, levels: Sequence[Any], coding: Array) -> pd.Categorical:
    """Each row's level, told by a weighted sum of its columns that differs between levels."""
    weights = np.log(np.arange(2, block.shape[1] + 2) + np.pi)
    sums = coding @ weights
    order = np.argsort(sums)
    between = (sums[order][1:] + sums[order][:-1]) / 2
    return pd.Categorical.from_codes(order[np.searchsorted(between, block @ weights)], list(levels))
