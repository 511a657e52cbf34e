"""`predict` of a mixed model, with lme4's choice of which random effects count."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pandas as pd

from broomish.core.errors import BroomishError, listing, shown
from broomish.formula.language.parser import parse_formula
from broomish.formula.random import RandomTerm, mixed_terms
from broomish.inference.predict import predict_model
from broomish.models.lmer.model import MixedModel


def predict_mixed(
    x: MixedModel,
    newdata: Any = None,
    re_form: Any = None,
    allow_new_levels: bool = False,
    type: str | None = None,
    se_fit: bool = False,
    interval: str = "none",
) -> pd.Series | pd.DataFrame:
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
    model = replace(x, ignored=ignored, allows_new_levels=bool(allow_new_levels))
    return predict_model(model, newdata, interval, se_fit=se_fit, type=type)


def _identity(term: RandomTerm) -> tuple[frozenset[str], bool, frozenset[frozenset[str]]]:
    groups = frozenset(variable.label for variable in term.grouping.variables)
    return groups, term.effects.has_intercept, frozenset(term.effects.identities)
