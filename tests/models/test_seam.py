"""A model that declares only its parameters gets the verbs that follow, and no other."""

import inspect
import math
import pickle
from dataclasses import dataclass

import numpy as np
import pytest

import broomish as br
from broomish.base.formula_model import FormulaModel
from broomish.base.parameters import Parameters
from tests.support import refuses

FOLLOW = {"coef", "coefficients", "confint", "confint_default", "tidy", "vcov", "vif"}
OTHER_ARGUMENTS = {
    "emmeans": ["x"],
    "add1": ["~ . + w"],
    "permutation_test": ["x"],
    "sensitivity": [3],
}
FOLLOW |= {"formula", "model_frame", "model_matrix", "update", "coeftest", "linearHypothesis"}
FOLLOW |= {"confidenceEllipse"}
OF_OTHER_THINGS = {"contrast", "pairs", "hypothesize", "generate", "calculate", "fit"}
OF_OTHER_THINGS |= {"multinom", "gls"}  # whose model= is a flag or a formula, as in R
VERBS = [
    name
    for name in br.__all__
    if inspect.isfunction(function := getattr(br, name))
    and name not in OF_OTHER_THINGS
    and (hasattr(function, "register") or "model" in inspect.signature(function).parameters)
]


@dataclass(frozen=True, eq=False, repr=False)
class Bare(FormulaModel):
    @property
    def parameters(self):
        return Parameters(self.prepared.design.names, np.arange(3.0), np.eye(3), math.inf)


@pytest.fixture
def bare(d):
    return Bare(br.lm("y ~ x + k", d).prepared)


@pytest.mark.parametrize("name", sorted(set(VERBS) - FOLLOW - {"sensitivity"}))
def test_every_other_verb_refuses_by_name(bare, name):
    verb = getattr(br, name)
    with refuses(f"{verb.__name__}() is not supported for", "which has no"):
        verb(bare, *OTHER_ARGUMENTS.get(name, ()))


def test_what_follows_from_the_parameters(bare):
    assert br.tidy(bare)["statistic"].tolist() == br.coef(bare).tolist() == [0, 1, 2]
    assert br.confint(bare).loc["x"].tolist() == pytest.approx([1 - 1.959964, 1 + 1.959964])
    assert br.vif(bare).tolist() == [1, 1]
    assert "y ~ x + k" in repr(pickle.loads(pickle.dumps(bare)))
