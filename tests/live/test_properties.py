"""What must hold of any generated case. These need no R, so they run by default."""

import os
import re

import numpy as np
import pytest

import broomish as br
from tests.live.generate import random_case
from tests.reference.compare import fit
from tests.reference.frames import assert_close, decode

pytestmark = pytest.mark.filterwarnings("ignore::broomish.BroomishWarning")

CASES = int(os.environ.get("BROOMISH_CASES", 60))
SEED = int(os.environ.get("BROOMISH_SEED", 1))
# Why a case may be refused, and the largest share of such cases.
CAUSES = "has only the level|cannot fit a singular model|No valid set of coefficients"
MOST_REFUSED = {"lm": 0.02, "rlm": 0.25, "glm": 0.05}


@pytest.fixture(scope="module", params=["lm", "rlm", "glm"])
def fits(request):
    """Each case that can be fitted, with its data and model. The live test judges the refusals."""
    fits, refusals = [], []
    for number in range(CASES):
        case = random_case(np.random.default_rng([SEED, number]), request.param)
        data = decode(case["data"])
        try:
            fits.append((case, data, fit(case, data)))
        except br.BroomishError as error:
            refusals.append(str(error))
    assert [text for text in refusals if not re.search(CAUSES, text)] == []
    assert len(refusals) <= MOST_REFUSED[request.param] * CASES
    return fits


def describe(case):
    return f"{case['formula']!r} {case['options']}"


def test_any_rows_of_a_fit_predict_their_fitted_values(fits):
    rng = np.random.default_rng(SEED)
    for case, data, model in fits:
        fitted = br.fitted(model).dropna()
        if unreplayable := re.findall(r"(?:rank|cumsum)\(\w\)", case["formula"]):
            cause = f"({'|'.join(map(re.escape, unreplayable))}) depends on the other rows"
            with pytest.raises(br.BroomishError, match=cause):
                br.predict(model, data.loc[fitted.index[:3]])
            continue
        for size in (1, 1, 2, 5):
            rows = rng.choice(fitted.index, size, replace=False)
            # As if read from a file of their own, they know nothing of the other rows' levels.
            new = data.loc[rows].apply(without_unused_levels)
            predicted = br.predict(model, new, type="response")
            assert list(predicted.index) == list(rows)
            floor = 1e-10 * fitted.abs().max()
            assert_close(predicted, fitted[rows], 1e-8, floor, describe(case))


def without_unused_levels(column):
    return column.cat.remove_unused_categories() if column.dtype == "category" else column


def as_columns(case, model):
    """The same case over the model matrix, which holds what the transforms learned."""
    x = br.model_matrix(model).loc[:, br.coef(model).notna()]
    frame, options = br.model_frame(model), case["options"]
    columns = x.set_axis([f"c{j}" for j in range(x.shape[1])], axis=1)
    formula = " + ".join(["0", *columns])
    is_counts = case["formula"].startswith("cbind")
    response = frame.iloc[:, : 1 + is_counts].set_axis(["y", "failures"][: 1 + is_counts], axis=1)
    columns = columns.join(response).assign(
        w=frame.get("(weights)", 1), o=frame.filter(regex=r"^\(?offset").sum(axis=1).astype(float)
    )
    settings = {k: v for k, v in options.items() if k in ("family", "psi", "k", "scale_est")}
    twin = {
        "fit": case["fit"],
        "formula": f"{'cbind(y, failures)' if is_counts else 'y'} ~ {formula}",
        "options": settings | {"weights": "w", "offset": "o"},
    }
    return twin, columns[columns["w"] > 0]


def test_a_bootstrap_replicate_is_a_fresh_fit_to_its_rows(fits):
    compared = 0
    for case, _, model in fits:
        twin, columns = as_columns(case, model)
        draws = br.bootstrap(model, 3, seed=SEED).replicates.loc[:, br.coef(model).notna()]
        samples = np.random.default_rng(SEED).integers(len(columns), size=(3, len(columns)))
        for draw, rows in zip(draws.to_numpy(), samples):
            drawn = columns.iloc[rows].reset_index(drop=True)
            try:
                fresh = br.coef(fit(twin, drawn)).to_numpy()
            except br.BroomishError:
                fresh = np.full(len(draw), np.nan)
            # A lost column changes what others mean, and the bootstrap leaves those out too.
            assert np.isnan(draw[np.isnan(fresh)]).all(), describe(case)
            kept = ~np.isnan(draw) if np.isnan(fresh).any() else slice(None)
            assert_close(draw[kept], fresh[kept], 1e-7, what=describe(case))
            compared += not np.isnan(fresh).any()
    assert compared > 0.7 * 3 * len(fits)
