"""The estimates change only as the mathematics says."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.outliers_influence import OLSInfluence

import broomish as br

pytestmark = pytest.mark.parametrize("seed", range(8))
FITS = {
    "lm": lambda d, **options: br.lm("y ~ x + z + g", d, **options),
    "rlm": lambda d, **options: br.rlm("y ~ x + z + g", d, maxit=200, **options),
    "glm": lambda d, **options: br.glm("n ~ x + z + g", "poisson", d, epsilon=1e-12, **options),
}


def sample(seed):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(30, 3)), columns=["x", "z", "y"])
    return rng, d.assign(
        g=np.resize(["a", "b", "c"], 30), n=rng.poisson(5, 30), w=rng.integers(1, 4, 30)
    )


@pytest.mark.parametrize("kind", FITS)
def test_rescaling_and_shifting_a_column(seed, kind):
    rng, d = sample(seed)
    scale, shift = 10.0 ** rng.integers(-60, 60), rng.normal() * 1e3
    expected = br.coef(FITS[kind](d))
    expected["(Intercept)"] -= shift * expected["z"]
    expected["x"] /= scale
    actual = br.coef(FITS[kind](d.assign(x=d["x"] * scale, z=d["z"] + shift)))
    np.testing.assert_allclose(actual, expected, rtol=1e-8)


@pytest.mark.parametrize("kind", FITS)
def test_permuting_rows(seed, kind):
    _, d = sample(seed)
    shuffled = br.augment(FITS[kind](d.sample(frac=1, random_state=seed))).drop(columns=".rownames")
    pd.testing.assert_frame_equal(shuffled.sort_index(), br.augment(FITS[kind](d)), rtol=1e-8)


@pytest.mark.parametrize("kind", ["lm", "glm"])
def test_integer_weights_are_repeated_rows(seed, kind):
    _, d = sample(seed)
    weighted, repeated = FITS[kind](d, weights="w"), FITS[kind](d.loc[d.index.repeat(d["w"])])
    np.testing.assert_allclose(br.coef(weighted), br.coef(repeated), rtol=1e-8)
    assert br.deviance(weighted) == pytest.approx(br.deviance(repeated), rel=1e-10)


def test_influence_equals_real_refits(seed):
    _, d = sample(seed)
    model = FITS["lm"](d, weights="w")
    rows, sigma = br.augment(model), br.sigma(model)
    for i in range(0, 30, 5):
        refit = FITS["lm"](d.drop(i), weights="w")
        moved = br.fitted(model) - br.predict(refit, d)
        own_error = br.sigma(refit) * np.sqrt(rows[".hat"][i] / d["w"][i])
        ratio = np.linalg.det(br.vcov(refit)) / np.linalg.det(br.vcov(model))
        np.testing.assert_allclose(br.dfbeta(model).loc[i], br.coef(model) - br.coef(refit))
        np.testing.assert_allclose(
            [rows[".sigma"][i], rows[".cooksd"][i], br.dffits(model)[i], br.covratio(model)[i]],
            [br.sigma(refit), d["w"] @ moved**2 / (5 * sigma**2), moved[i] / own_error, ratio],
        )


def test_influence_equals_statsmodels(seed):
    model = FITS["lm"](sample(seed)[1])
    theirs = OLSInfluence(model.results)
    np.testing.assert_allclose(br.rstudent(model), theirs.resid_studentized_external)
    np.testing.assert_allclose(br.dfbetas(model), theirs.dfbetas)


def test_a_wide_system_is_solved_as_a_whole_one_would_be(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(200, 70 + seed)), rng.normal(size=200)
    model = br.lm("y ~ 0 + X")
    np.testing.assert_allclose(br.coef(model), np.linalg.lstsq(X, y, rcond=None)[0], atol=1e-12)
    np.testing.assert_allclose(br.summary(model).cov_unscaled, np.linalg.inv(X.T @ X), atol=1e-14)
