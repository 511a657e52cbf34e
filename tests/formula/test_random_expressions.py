"""Seeded nonsense: an expression is refused with our error, or replays on the fit's own rows."""

import random

import numpy as np
import pandas as pd
import pytest

import broomish as br
from broomish.formula.language.functions import FUNCTIONS

ATOMS = [
    *("wt", "wt", "hp", "am", "text", "level", "day", "holed", "(am == 1)", "cbind(wt, hp)"),
    *("1", "2", "0", "-1", "0.5", "NA", "TRUE", "NULL", "'a'", "Inf"),
    *("c()", "c(1, 2)", "cbind(1, 2)", "1:32"),
]
OPERATORS = ("+", "*", "/", "^", ">", "==", "&", "%in%", ":", "%%")


def expression(rng, depth):
    form = rng.random() if depth else 0
    if form < 0.2:
        return rng.choice(ATOMS)
    a, b, c = (expression(rng, depth - 1) for _ in range(3))
    if form < 0.75:
        arguments = [a, b, c][: rng.choice([1, 1, 1, 2, 2, 3])]
        return f"{rng.choice(list(FUNCTIONS))}({', '.join(arguments)})"
    return f"{a}[{b}]" if form < 0.85 else f"({a} {rng.choice(OPERATORS)} {b})"


@pytest.mark.filterwarnings("ignore::broomish.BroomishWarning")
def test_random_expressions(mtcars):
    d = mtcars.assign(
        text=mtcars["cyl"].astype(str),
        level=br.factor(mtcars["gear"]),
        day=pd.date_range("2020", periods=32),
        holed=mtcars["hp"].mask(mtcars["hp"] > 200),
    )
    rng, replayed = random.Random(1), 0
    for _ in range(4000):
        formula = f"mpg ~ I({expression(rng, 2)}{rng.choice(['', ' + wt'])})"
        try:
            model = br.lm(formula, d)
            fitted = br.fitted(model).iloc[3::-2]
            predicted = br.predict(model, d.loc[fitted.index])
        except br.BroomishError:
            continue
        np.testing.assert_allclose(predicted, fitted, err_msg=formula)
        replayed += 1
    assert replayed > 500
