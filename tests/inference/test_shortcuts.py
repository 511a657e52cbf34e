"""The quick ways to many related fits give the answers of plain refits."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import broomish as br
from broomish.base.submodels import Submodels
from broomish.comparison.squares import SumsOfSquares
from broomish.linalg import matrix, stacks
from broomish.linalg.qr import drop_aliased, reduce

pytestmark = pytest.mark.filterwarnings("ignore::broomish.BroomishWarning")

NUMBERS = ["a", "b", "c", "total", "near", "tiny", "zero", "year", "I(year^2)", "poly(c, 2)"]
TERMS = [*NUMBERS, "f", "g", "copy", "f:g", "a:f", "a:b", "b:f:g"]


def awkward(rng, n):
    d = pd.DataFrame(rng.normal(size=(n, 5)), columns=["a", "b", "c", "e", "noise"])
    f, g = (rng.permutation(np.resize(list(levels), n)) for levels in ("pqr", "stuv"))
    return d.assign(
        y=d.a + (f == "p") + d.e,
        total=d.a + d.b,
        near=d.a + d.noise * 10.0 ** rng.integers(-10, -2),
        tiny=d.c * 1e-12,
        zero=0.0,
        year=2000.0 + rng.integers(20, size=n),
        f=f,
        g=g,
        copy=f == "q",
        w=rng.integers(0, 9, size=n),
        hit=(d.a + d.e > 0) * 1,
        count=rng.poisson(np.exp(1 + d.b / 2)),
    )


def assert_same_fits(ours, plain):
    assert [fit.rank for fit in ours] == [fit.rank for fit in plain]
    assert_allclose([fit.deviance for fit in ours], [fit.deviance for fit in plain], rtol=1e-7)


@pytest.mark.parametrize("seed", range(60))
def test_an_lms_neighbours_are_those_of_refits(seed):
    rng = np.random.default_rng(seed)
    d, terms = awkward(rng, rng.choice([12, 30, 80])), rng.permutation(TERMS)[: rng.integers(2, 12)]
    formula = f"y ~ {int(seed % 4 > 0)} + {' + '.join(terms)}"
    own = br.lm(formula, d, weights="w" if seed % 3 == 0 else None).submodels()
    blocks = own.prepared.design.blocks
    omissions = [{i} for i in range(len(blocks))]
    omissions += [set(rng.choice(len(blocks), 3).tolist()) for _ in range(4)]
    extras = rng.permutation(len(blocks))[: rng.integers(1, len(blocks) + 1)].tolist()
    assert_same_fits(
        own.fits_without(blocks, omissions), Submodels.fits_without(own, blocks, omissions)
    )
    assert_same_fits(own.fits_with(blocks, extras), Submodels.fits_with(own, blocks, extras))


def test_a_full_set_of_dummies_needs_no_refit(monkeypatch):
    d = pd.get_dummies(np.arange(200) % 50, prefix="is", dtype=float)
    m = br.lm("y ~ .", d.assign(x=np.cos(np.arange(200)), y=np.sin(np.arange(200))))
    monkeypatch.setattr(SumsOfSquares, "fit", None)
    assert br.drop1(m)["Df"].tolist()[1:] == [0] * 50 + [1]


def test_runs_of_aliased_columns_leave_the_fit_to_the_others():
    rng = np.random.default_rng(1)
    a, b, c, y = rng.normal(size=(4, 20))
    x = np.array([a, 2 * a, 0 * a, b, a + b, a - b, c, c + a])
    factor = drop_aliased(reduce(matrix.Dense(x), y), 1e-7)
    coefficients, (rss,), *_ = np.linalg.lstsq(x[[0, 3, 6]].T, y, rcond=None)
    assert factor.kept.tolist() == [0, 3, 6]
    assert_allclose([*factor.solve()[factor.kept], factor.rss], [*coefficients, rss])


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("hit ~ a + b + c + year + f", "binomial"),
        ("hit ~ a + b + total + c + noise", br.binomial("cloglog")),
        ("count ~ a + b + c + noise + offset(e / 9)", "quasipoisson"),
        ("I(count + 1) ~ a + b + c + noise", br.Gamma("log")),
        ("hit ~ a + b + c + e", "binomial"),  # separated
    ],
)
def test_a_small_glms_stacks_match_its_single_fits(formula, family, monkeypatch):
    m = br.glm(formula, family, awkward(np.random.default_rng(2), 60), weights="w")

    def answers():
        return br.confint(m), br.drop1(m)["Deviance"]

    stacked = answers()
    monkeypatch.setattr(stacks, "_MOST_REPEATED", 0)
    for ours, single in zip(stacked, answers()):
        assert_allclose(ours, single, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize(
    "fit",
    [
        lambda d: br.glm("count ~ a + level", "poisson", d),
        lambda d: br.rlm("y ~ a + level", d, weights="w + 1"),
    ],
)
def test_a_wide_fit_in_blocks_is_the_same_in_less_memory(fit, monkeypatch):
    d = awkward(np.random.default_rng(3), n := 40_000).assign(level=br.factor(np.arange(n) % 60))
    held = br.coef(fit(d))
    monkeypatch.setattr(matrix, "_WIDE", 10)
    monkeypatch.setattr(matrix, "_LARGE", 1000)
    tracemalloc.start()
    try:
        blocked, peak = fit(d), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_allclose(br.coef(blocked), held, rtol=1e-9)
    assert peak < 8 * n * len(held)
