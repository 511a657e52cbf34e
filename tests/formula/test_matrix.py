import numpy as np
import pandas as pd
import patsy
import pytest

import broomish as br


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("h * g", "h * g"),
        ("0 + g + x + g:x", "0 + g + x + g:x"),
        ("h + g:x:k", "h + g:x:k"),
        ("h + g + h:g:x", "h + g + h:g:x"),
    ],
)
def test_columns_are_patsys_across_several_blocks_of_rows(ours, theirs):
    rng, n = np.random.default_rng(1), 40_000
    d = pd.DataFrame(rng.normal(size=(n, 3)), columns=["y", "x", "k"])
    d = d.assign(
        g=pd.Categorical(rng.integers(3, size=n)), h=pd.Categorical(rng.integers(4, size=n))
    )
    expected, model = np.asarray(patsy.dmatrix(theirs, d)), br.lm(f"y ~ {ours}", d)
    actual = br.model_matrix(model).to_numpy()
    order = [np.argsort(d["y"].to_numpy() @ matrix) for matrix in (actual, expected)]
    np.testing.assert_allclose(actual[:, order[0]], expected[:, order[1]], rtol=1e-14)
    solution = np.linalg.lstsq(expected, d["y"], rcond=None)[0]
    np.testing.assert_allclose(br.fitted(model), expected @ solution, atol=1e-12)


def test_a_contrast_frame_is_aligned_by_level(d):
    contrast = pd.DataFrame({"c_vs_a": [1, -1, 0]}, index=["c", "a", "B"])
    matrix = br.model_matrix(br.lm("y ~ g", d, contrasts={"g": contrast}))
    assert matrix["gc_vs_a"].tolist() == d["g"].map(contrast["c_vs_a"]).tolist()
