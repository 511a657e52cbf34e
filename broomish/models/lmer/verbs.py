"""The verbs that take lme4's and broom.mixed's options for a mixed model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from broomish.core.arrays import Columns
from broomish.core.checks import call_checked
from broomish.core.errors import BroomishError, listing, shown
from broomish.formula.language.parser import parse_formula
from broomish.formula.random import RandomTerm, mixed_terms
from broomish.inference.predict import predict_model
from broomish.models.lmer.model import MixedModel
from broomish.tidiers.augment import augment_model
from broomish.tidiers.models import tidy_columns


def predict_mixed(
    x: MixedModel,
    newdata: Any = None,
    re_form: Any = None,
    allow_new_levels: bool = False,
    type: str | None = None,
    se_fit: bool = False,
    interval: str = "none",
) -> pd.Series | pd.DataFrame:
    model = _for_groups(x, re_form, allow_new_levels)
    return predict_model(model, newdata, interval, se_fit=se_fit, type=type)


def augment_mixed(
    x: MixedModel,
    data: Any = None,
    newdata: Any = None,
    *args: Any,
    re_form: Any = None,
    allow_new_levels: bool = False,
    **options: Any,
) -> pd.DataFrame:
    if newdata is None and re_form is not None:
        raise BroomishError("re_form goes with newdata. The fixed part alone is the column .fixed.")
    model = x if newdata is None else _for_groups(x, re_form, allow_new_levels)
    return call_checked("augment", augment_model, (model, data, newdata, *args), options)


def tidy_mixed(
    x: MixedModel,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    vcov: Any = None,
    **own: Any,
) -> Columns:
    def table(
        effects: str | Sequence[str] = ("fixed", "ran_pars"), scales: str = "sdcor"
    ) -> Columns:
        return x.effects_table(fixed, effects, scales, conf_level if conf_int else None)

    fixed = tidy_columns.default(x, conf_int, conf_level, exponentiate, vcov)
    return call_checked("tidy", table, (), own)


def _for_groups(x: MixedModel, re_form: Any, allow_new_levels: bool) -> MixedModel:
    """The model, set to predict with just the random terms of `re_form`."""
    terms = x.problem.terms
    if re_form is None:
        wanted = {_identity(own.term) for own in terms}
    elif str(re_form) in ("NA", "nan", "<NA>"):
        wanted = set()
    elif isinstance(re_form, str) and re_form.lstrip().startswith("~"):
        wanted = set(map(_identity, mixed_terms(parse_formula(re_form)).random))
    else:
        raise BroomishError(
            f"re_form={shown(re_form)} must be a formula of random terms, such as '~ (1 | g)', or "
            "'~0' for none."
        )
    if unknown := wanted - {_identity(own.term) for own in terms}:
        groups = listing(":".join(sorted(names)) for names, *_ in unknown)
        raise BroomishError(f"The model has no such term for {groups}. Copy one from its formula.")
    ignored = [own for own in terms if _identity(own.term) not in wanted]
    return replace(x, ignored=ignored, allows_new_levels=bool(allow_new_levels))


def _identity(term: RandomTerm) -> tuple[frozenset[str], bool, frozenset[frozenset[str]]]:
    groups = frozenset(variable.label for variable in term.grouping.variables)
    return groups, term.effects.has_intercept, frozenset(term.effects.identities)
