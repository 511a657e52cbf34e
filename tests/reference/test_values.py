"""Single calls, and the numbers in the plots, against R's committed answers from values.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Annotation

import broomish as br
from tests.reference.calls import check_call, session
from tests.reference.frames import assert_close

REFERENCE = json.loads(Path(__file__).with_name("values.json").read_text(encoding="utf-8"))

# Which calls warn is tested elsewhere; R's warnings are turned off in values.R too.
pytestmark = pytest.mark.filterwarnings("ignore::broomish.BroomishWarning")


@pytest.fixture(scope="module")
def names():
    """The objects that values.R has under the same names."""
    mtcars, iris, airquality = br.data("mtcars"), br.data("iris"), br.data("airquality")
    warpbreaks, longley = br.data("warpbreaks"), br.data("longley")
    shift = br.factor(mtcars["am"], labels=["auto", "stick"])
    d = mtcars.assign(a=br.factor(mtcars["cyl"]), shift=shift)
    x = np.sin(np.arange(1, 31))
    y = x + 2 * np.cos(7 * np.arange(1, 31))
    airquality = airquality.astype({"Ozone": "Int64", "Solar.R": "Int64"})
    mixed = {
        "text": ["a", "b,c", None, "d"],
        "flag": [True, None, False, True],
        "n": [1, 20, 300, 4],
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta([0, 5, 9, 50], "D"),
        "tiny": [1e-8, 2e-7, 3e-9, 4e-9],
        "skewed": [0.0123, 1.5, 23.456, 1234567.8],
        "price": [95000.0, 450625, 540000, 1520001],
    }
    return {
        **session(d=d, mtcars=mtcars, iris=iris, longley=longley),
        **{"airquality": airquality, "warpbreaks": warpbreaks, "mixed": pd.DataFrame(mixed)},
        **{"mpg": d["mpg"], "wt": d["wt"], "x": x, "y": y, "x8": x[:8], "y8": y[:8]},
        "new": pd.DataFrame({"wt": [2, np.nan, 4], "hp": [100, 120, 250], "mpg": [25, 20, 15]}),
        "small": br.lm("mpg ~ wt", d),
        "middle": br.lm("mpg ~ wt + hp", d),
        "large": br.lm("mpg ~ wt * a + hp", d),
        "weighted": br.lm("mpg ~ wt + a", d, weights="carb"),
        "balanced": br.lm("breaks ~ wool * tension", warpbreaks),
        "logit0": br.glm("am ~ wt", "binomial", d),
        "logit": br.glm("am ~ wt + hp", "binomial", d),
        "gamma0": br.glm("mpg ~ wt", "Gamma", d),
        "gamma": br.glm("mpg ~ wt + a", "Gamma", d),
        "quasi": br.glm("carb ~ wt + a", "quasipoisson", d),
        "robust": br.rlm("mpg ~ wt + hp", d),
        "linear": br.linear_reg().fit("mpg ~ wt + hp", d),
        "logistic": br.logistic_reg().fit("shift ~ wt", d),
    }


@pytest.mark.parametrize("call", REFERENCE["calls"], ids=lambda call: call["python"])
def test_call_agrees_with_r(call, names):
    is_tail = call["python"][0] in "pq"  # tiny probabilities must be right in relative terms
    floor = 1e-15 * ("q" in call["python"]) if is_tail and "numbers" in call else None
    check_call(call["python"], {**call, "floor": floor}, dict(names))


@pytest.mark.parametrize("panel", REFERENCE["panels"], ids=lambda p: f"{p['model']}-{p['which']}")
def test_panel_has_rs_points_smooth_and_labels(panel, names):
    (ax,) = br.plot(names[panel["model"]], panel["which"]).axes
    if panel["which"] == 4:
        points = np.array([segment[1] for segment in ax.collections[0].get_segments()])
    else:
        points = np.asarray(ax.collections[0].get_offsets())
    expected = np.column_stack([panel["x"], panel["y"]])
    is_by_level = "Factor Levels" in ax.get_title()  # R spaces the cells in its own way
    for axis in [1] if is_by_level else [0, 1]:
        assert_close(np.sort(points[:, axis]), np.sort(expected[:, axis]))
    if panel["smooth"] and not is_by_level:
        (line,) = [line for line in ax.lines if line.get_label() == "_lowess"]
        assert_close(line.get_xdata(), panel["smooth"]["x"])
        assert_close(line.get_ydata(), panel["smooth"]["y"], floor=1e-8)
    labels = [text.get_text() for text in ax.texts if isinstance(text, Annotation)]
    assert sorted(labels) == sorted(panel["labels"])
